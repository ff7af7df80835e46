"""The tight range of any arithmetic over stated probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from exactprob.algebra.conditions import compare, every, some
from exactprob.algebra.extremes import Climber, UndecidedError
from exactprob.algebra.formula import Formula, Number, Symbol, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.beliefs import certify, nonlinear
from exactprob.beliefs.conflicts import suspect_rows
from exactprob.beliefs.credal_sets import CredalSet, WorldWeights, defined
from exactprob.beliefs.critical_regions import describe, one_formula
from exactprob.beliefs.event_probabilities import WHOLE
from exactprob.beliefs.linear_claims import (
    Belief,
    Form,
    LinearClaim,
    combined,
    is_linear_number,
    linear,
    symbols_in,
)
from exactprob.beliefs.linear_programs import Constraint, rational, weakly
from exactprob.beliefs.parametric import Tracer, cover
from exactprob.beliefs.premises import Premises, distribution, example
from exactprob.beliefs.simplex import maximise
from exactprob.beliefs.translation import Reading
from exactprob.beliefs.worlds import SearchedWorlds, is_flow, worlds_for
from exactprob.errors import UndefinedError, listing
from exactprob.libraries import sympy
from exactprob.model.expression import Expr
from exactprob.model.measures import Prob
from exactprob.results.grounds import Grounds
from exactprob.results.kinds import Interval, Value

POSITIVE = "over the distributions in which every condition used has a positive probability"


class RangeEnd(NamedTuple):
    value: Number | None
    witness: WorldWeights | None  # None if the end is only approached


def bounds(expression: Expr, premises: Premises, ledger: Ledger) -> Value | Interval:
    def is_ruled_out(event: Expr) -> bool:
        chance = bounds(Prob(event), premises, ledger)
        return isinstance(chance, Value) and chance.value == 0

    reading, beliefs = Reading(expression, ledger, is_ruled_out), premises.about(expression)
    names = symbols_in(beliefs, *(piece.value for piece in reading.pieces), *reading.conditions)
    if names:
        result = _with_symbols(reading, beliefs, names, ledger)
    else:
        space = premises.space(beliefs, reading.masses())
        space.require_settled()
        ends = _ends(space, reading)
        if ends is None:
            raise _undefined(reading)
        low, high = ends
        result = _result(Range(low.value, high.value, bool(low.witness), bool(high.witness)))
        examples = [
            example(role, _checked(space, reading, witness, value))
            for role, (value, witness) in zip(("low", "high"), ends, strict=True)
            if witness is not None
        ]
        if isinstance(result, Interval):
            result = replace(result, grounds=Grounds(examples))
        if space.rest is not True:
            result = result.noting("that nothing lies beyond these bounds is z3's word")
    if isinstance(result, Interval) and any(
        r and r.conditions for r in (reading, *(b.reading for b in beliefs))
    ):
        result = result.noting(POSITIVE)
    return result


def _result(span: Range) -> Value | Interval:
    if span.low is not None and span.high is not None and compare(span.low, "=", span.high) is True:
        return Value(span.low)
    return Interval(span)


def _undefined(reading: Reading) -> UndefinedError:
    conditions = listing(map(repr, reading.conditions.values()))
    if reading.divisors:
        return UndefinedError(
            "by the statements, this divides by zero or has a condition of probability 0"
        )
    return UndefinedError(
        f"the condition ({conditions}) has probability 0, so the answer is undefined"
    )


def _checked(
    space: CredalSet, reading: Reading, witness: WorldWeights, value: Number | None
) -> certify.WeightedWorlds:
    found = distribution(space.worlds, witness)
    certify.check_distribution(found, space.beliefs, {})
    masses = certify.masses_under(found, reading.masses())
    values = [
        p.value.at(masses) if isinstance(p.value, Formula) else p.value for p in reading.pieces
    ]
    certify.require(value is not None and any(compare(v, "=", value) is True for v in values))
    return found


def _ends(space: CredalSet, reading: Reading) -> tuple[RangeEnd, RangeEnd] | None:
    """The two ends, or None if the statements leave the question undefined."""
    needs = space.needs(reading)
    if needs is not None and space.find(needs) is None:
        return None
    ratio = None if needs is None else _as_ratio(space, reading, needs)
    if ratio is not None and needs is not None:
        low, high = (_linear_end(space, *ratio, needs, sign) for sign in (-1, 1))
        if space.rest is True:
            return low, high
    if space.tracer.point:
        raise space.tracer.refusal("this is not linear in the probabilities, and has symbols")
    if nonlinear.find(space.worlds, every([space.truth(), defined(reading)])) is None:
        return None
    return _polynomial_end(space, reading, -1), _polynomial_end(space, reading, 1)


def _as_ratio(
    space: CredalSet, reading: Reading, needs: Sequence[LinearClaim]
) -> tuple[Form, Form] | None:
    """The question as one linear form over another that is positive."""
    if len(reading.pieces) != 1 or space.rest is not True:
        return None
    value = reading.pieces[0].value
    for values in space.pinnings(reading):
        value = value.at(values) if isinstance(value, Formula) else value
        top = linear(value)
        bottom: Form | None = {WHOLE: 1}
        if top is None:
            top, bottom = linear(value.numerator), linear(value.denominator)
        if (
            top is None
            or bottom is None
            or not all(map(is_linear_number, [*top.values(), *bottom.values()]))
        ):
            continue
        for sign in (1, -1):
            is_needed = combined((sign, bottom)) in [row.form for row in needs]
            below = LinearClaim(combined((-sign, bottom)), ">=")
            if bottom == {WHOLE: 1} or is_needed or space.find([*needs, below]) is None:
                return combined((sign, top)), combined((sign, bottom))
    return None


def _linear_end(
    space: CredalSet, top: Form, bottom: Form, needs: Sequence[LinearClaim], sign: int
) -> RangeEnd:
    is_large = isinstance(space.worlds, SearchedWorlds) and not space.tracer.point
    if is_large and (end := _end_from_few(space, combined((sign, top)), bottom, needs)):
        return RangeEnd(sign * end[0], end[1])
    found = space.highest(combined((sign, top)), bottom, needs)
    if found.t is None:
        return RangeEnd(None, None)
    value = sign * found.t
    strict = [row for row in (*space.rows, *needs) if row.relation == ">"]
    if not strict or (is_flow(space.worlds) and _meets(space, found.weights or {}, strict)):
        return RangeEnd(value, found.weights)
    return RangeEnd(
        value, space.find([*needs, LinearClaim(combined((1, top), (-value, bottom)), "=")])
    )


def _meets(space: CredalSet, weights: WorldWeights, strict: Sequence[LinearClaim]) -> bool:
    """Whether some world makes each of these rows positive, and none makes it negative."""
    values = (space.worlds.values(row.form, list(weights)) for row in strict)
    return all(any(own) and min(map(rational, own)) >= 0 for own in values)


def _end_from_few(
    space: CredalSet, top: Form, bottom: Form, needs: Sequence[LinearClaim]
) -> tuple[Number, WorldWeights] | None:
    """The highest value by a few of many statements, if a distribution that meets all reaches it.

    An end usually rests on a few, and this is far quicker than to optimise under them all.
    """
    few: list[LinearClaim] = []
    while len(few) < len(space.rows) / 2:
        constraints = [*weakly([*few, *needs]), Constraint(top, margin=True)]
        masses = [*bottom, *(mass for constraint in constraints for mass in constraint.form)]
        bound = maximise(worlds_for(masses, space.logic), constraints, bottom).t
        if bound is None:
            return None
        extra = [*needs, LinearClaim(combined((1, top), (-bound, bottom)), ">=")]
        blamed = suspect_rows(space.worlds, [*space.rows, *extra], bottom)
        more = [row for row in space.rows if row in blamed and row not in few]
        if not more:
            witness = space.find(extra)
            return None if witness is None else (bound, witness)
        few += more
    return None


def _polynomial_end(space: CredalSet, reading: Reading, sign: int) -> RangeEnd:
    height = symbol(sympy.Symbol("the height"))
    tied = some(
        every([guard, compare(height, "=", sign * value)]) for guard, value in reading.pieces
    )
    truth = every([space.truth(), defined(reading), tied])
    for chart, seconds in nonlinear.attempts(nonlinear.listed(space.worlds)):
        climber = Climber(chart.solver(truth), height, seconds)
        try:
            top, attained = climber.supremum()
            if top is None or not attained:
                return RangeEnd(None if top is None else sign * top, None)
            climber.reaches("=", top)
            return RangeEnd(sign * top, chart.found(climber.solver, True).weights)
        except UndecidedError:
            continue
    raise AssertionError("the attempts never end")


def _with_symbols(
    reading: Reading, beliefs: list[Belief], names: list[Symbol], ledger: Ledger
) -> Value | Interval:
    def run(tracer: Tracer) -> tuple[RangeEnd, RangeEnd] | None:
        space = CredalSet(beliefs, tracer, reading.masses())
        return _ends(space, reading) if space.solve() else None

    regions = cover(names, ledger.domain, run)
    good = [region for region in regions if region.result]
    if not good:
        raise _undefined(reading)
    conditions = describe(good, [r for r in regions if not r.result], ledger)
    ends = [[region._replace(result=region.result[side]) for region in good] for side in (0, 1)]
    low, high = (
        one_formula([r._replace(result=r.result.value) for r in end], ledger) for end in ends
    )
    reached = [[region.result.witness is not None for region in end] for end in ends]
    result = _result(Range(low, high, any(reached[0]), any(reached[1])))
    result = result.provided(conditions)
    if isinstance(result, Interval) and any(len(set(flags)) > 1 for flags in reached):
        result = result.noting(
            "whether an end is attained changes with the symbols; fix them to see"
        )
    return result
