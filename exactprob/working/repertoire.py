"""The rules for a probability, a mean and a variance, in the order that they are tried."""

from collections.abc import Iterator, Sequence

from exactprob.model.closed_forms import ByFormula
from exactprob.model.expression import (
    LAZY,
    STATED,
    TRUE,
    Const,
)
from exactprob.model.states import Kind
from exactprob.model.variables import Draw
from exactprob.working import (
    bayes,
    by_law,
    claims,
    coincidences,
    conditioning,
    counting,
    densities,
    from_statements,
    hands,
    indicators,
    listed_outcomes,
    matching,
    means,
    neighbours,
    positions,
    process_rules,
    reliability,
    rules,
    sample_statistics,
    streams,
    variances,
    venn,
)
from exactprob.working.anatomy import ancestry, draws_in, named_in, spelled_out
from exactprob.working.factor_steps import elimination
from exactprob.working.multistage import View, in_each_case
from exactprob.working.problem import Goal

_FEW_VARIABLES = 4
_MANY_VARIABLES = 12


# These need no other number, so they also serve once a condition has fixed what is drawn from.
_ABOUT_A_SAMPLE: Sequence[View] = (
    positions.one_place,
    positions.in_turn,
    positions.one_order,
    positions.matching_pair,
    positions.some_place,
    positions.first_hit,
    positions.extreme,
    coincidences.patterns,
    counting.counting,
)


def for_probability(goal: Goal) -> Iterator[View]:
    target, given = goal.target, goal.given
    variables = ancestry(target, given)
    is_diagnostic = bayes.is_diagnostic(target, given)
    if not (target.flags | given.flags) & STATED:
        yield rules.with_a_part_known
    yield rules.any_cause
    if (target.flags | given.flags) & STATED:
        yield from_statements.left_over
        if len(named_in(spelled_out(target))) > 2:
            yield from (rules.independent_parts, reliability.shared_parts)
        if is_diagnostic and not target.flags & STATED:
            yield bayes.table
        yield from (
            from_statements.derived,
            from_statements.in_ratio,
            venn.by_regions,
            rules.alike_count,
            listed_outcomes.of_independent_events,
            claims.forced,
            claims.from_a_mean,
        )
        return
    if len(variables) > _MANY_VARIABLES and len(named_in(target)) == 1:
        yield elimination
    if any(variable.is_process for variable in variables):
        yield from process_rules.PROBABILITIES
    yield from conditioning.PROBABILITIES
    if is_diagnostic and len(draws_in(target)) == 1:
        yield from (rules.implying, bayes.by_density, bayes.table)
    yield from (
        rules.irrelevant,
        rules.alike_trials,
        rules.alike_count,
        listed_outcomes.of_two_trials,
        counting.all_or_none,
        in_each_case(counting.all_or_none),
        positions.some_place,
        hands.one_thing,
        rules.overlapping,
        positions.one_place,
        positions.in_turn,
        positions.two_couples,
        positions.extreme,
    )
    yield from (
        positions.one_order,
        positions.first_hit,
        positions.relative_order,
        positions.in_order_of_size,
        matching.matches,
        neighbours.side_by_side,
        hands.in_turn,
        hands.together,
        hands.the_rest,
        coincidences.patterns,
        coincidences.by_ranks,
        coincidences.sharing_with_one,
        streams.later_arrival,
        by_law.probability,
        listed_outcomes.one_variable,
    )
    yield from (
        streams.as_a_count,
        sample_statistics.chi_squared,
        sample_statistics.polar_probability,
        sample_statistics.order_probability,
    )
    yield from (
        counting.counting,
        rules.independent_parts,
        reliability.shared_parts,
        rules.about_one_value,
    )
    yield from (hands.what_is_left, positions.agreeing, positions.matching_pair)
    yield from map(in_each_case, _ABOUT_A_SAMPLE)
    is_finite = not any(variable.flags & LAZY for variable in variables)
    if is_finite and len(variables) > _FEW_VARIABLES and given is not TRUE and not is_diagnostic:
        yield elimination
    if not is_finite or any(variable.kind is Kind.EVENT for variable in named_in(given)):
        yield rules.substituted
    yield from (
        sample_statistics.total_of_uniforms,
        in_each_case(sample_statistics.total_of_uniforms),
    )
    yield from (
        rules.complement,
        rules.common_cause,
        rules.total,
        rules.within_a_table,
        listed_outcomes.joint,
    )
    if all(isinstance(draw, Draw) and _is_count(draw) for draw in draws_in(given)):
        yield rules.definition
    yield from (
        densities.single_value,
        densities.probability,
        positions.few_places,
        positions.two_things,
    )
    yield from (
        listed_outcomes.conditional_count,
        listed_outcomes.arrangements,
        rules.addition,
        rules.none_of,
        rules.product,
    )
    yield from (
        rules.definition,
        rules.substituted,
        rules.first_of_two,
        listed_outcomes.few_values,
        listed_outcomes.values,
        elimination,
        sample_statistics.total_of_dice,
    )


def _is_count(draw: Draw) -> bool:
    law = draw.law.value if isinstance(draw.law, Const) else None
    return isinstance(law, ByFormula) and law.family.is_whole


FOR_MEANS: Sequence[View] = (
    means.of_indicator,
    *conditioning.MEANS,
    means.larger_of_normals,
    sample_statistics.distance_apart,
    by_law.mean,
    indicators.of_events,
    means.linearity,
    means.of_product,
    means.expanded,
    means.of_square,
    means.of_stated_product,
    indicators.of_members,
    indicators.of_loop,
    indicators.of_distinct,
    indicators.of_first,
    sample_statistics.squared_deviations,
    sample_statistics.polar_mean,
    *conditioning.LATER_MEANS,
    means.of_one_variable,
    means.joint_table,
    means.weighted,
    densities.mean,
    sample_statistics.order_mean,
)
FOR_VARIANCES: Sequence[View] = (
    variances.of_indicator,
    *conditioning.VARIANCES,
    by_law.variance,
    indicators.spread_of_loop,
    indicators.spread_of_distinct,
    variances.of_sum,
    indicators.spread_of_members,
    *conditioning.LATER_VARIANCES,
    variances.by_squares,
)
