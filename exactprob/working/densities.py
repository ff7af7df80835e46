"""Probabilities and means of continuous and endless variables, as integrals and sums."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import negate, truth_at
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Dummy,
    Number,
    divide,
    symbol,
)
from exactprob.algebra.summands import substitute
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.errors import UndefinedError
from exactprob.inference.endless.masses import MassTerm
from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, TRUE, Expr, constant, operands
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    say,
    signed_sum,
    worked_out,
)
from exactprob.working import cdf_method, posteriors
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    draws_in,
    is_dealt,
    name,
    number_of,
    only,
    op_of,
    opposite_comparison,
    pins,
    require,
)
from exactprob.working.by_law import guard_of, ranges_of, subjects
from exactprob.working.nested_integrals import (
    THEN,
    Patch,
    between,
    by_area,
    convergence,
    divergent,
    limits_of,
    part_count,
    parts_of,
    span_of,
    total,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.setting import IntegralSetting, cdf_pieces, function_of, in_words, typed_cdf
from exactprob.working.wording import said


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require((target.flags | given.flags) & LAZY)
    require(not is_dealt(target, given))
    with suppress(UnsuitedError):
        require(given is TRUE)
        return _from_its_cdf(problem, target)
    setting = IntegralSetting(problem, [target], given)
    outcomes, title = setting.posterior.outcomes, name(target, given)
    inside = [term.times(where=holds) for (holds,), term in outcomes]
    if given is not TRUE:
        return _given(setting, target, inside)
    cells = setting.cells(inside)
    if len(setting.scope.wholes) == 2 and (count := part_count(cells)) > 1:
        rest = setting.cells(term.times(where=negate(holds)) for (holds,), term in outcomes)
        if 0 < part_count(rest) < count:
            other = opposite_comparison(target)
            *steps, last = _over_the_event(
                setting, rest, other, f"The opposite event, {said(other)},"
            )
            assert isinstance(last, Equation)
            numbers, general = calc("-", 1, last.value), calc("-", 1, last.name)
            return [*steps, last, Equation("the complement", title, numbers, general)]
    return _over_the_event(setting, cells, target, f"The event {said(target)}")


def _over_the_event(
    setting: IntegralSetting, cells: list[Patch], event: Expr, subject: str
) -> list[Step]:
    if (found := posteriors.mixture(setting, cells)) is not None:
        chance = posteriors.likelihood_name(setting, found, event)
        rule = f"total probability, over {setting.titles[found.stand_in]}"
        return [
            *setting.law_of(found.stand_in),
            *posteriors.likelihood_of(setting, found, event, ""),
            total(
                parts_of(cells),
                rule,
                name(event),
                calc("*", chance, setting.function(found.stand_in)),
            ),
        ]
    with suppress(UnsuitedError):
        return [*setting.introduced(), *by_area(cells, name(event), subject)]
    parts = parts_of(cells)
    rule = "" if setting.integrand(cells) else f"{_verb(setting)} over the event"
    last = total(parts, rule, name(event), setting.integrand(cells))
    limits, span = limits_of(parts, subject), span_of(parts)
    if span and len(setting.letters) == 1 and len(operands(ops.AND, event)) > 2:
        sign = "<=" if any(setting.scope.wholes.values()) else "<"
        words = between(span.low, only(setting.titles.values()), span.high, sign)
        limits = [say("Together, these conditions say that ", *words, ".")]
    return [*setting.introduced(), *limits, last]


def _verb(setting: IntegralSetting) -> str:
    return "summing" if all(setting.scope.wholes.values()) else "integrating"


def _given(setting: IntegralSetting, target: Expr, inside: Sequence[MassTerm]) -> list[Step]:
    problem, given = setting.problem, setting.given
    setting.where_possible()
    cells, title = setting.cells(inside), name(target, given)
    require(cells)
    is_observed = any(term.observed for term in setting.terms)
    if not (is_observed or posteriors.mixture(setting, setting.cells(setting.terms))):
        with suppress(UndefinedError):  # the event may have no meaning outside the condition
            return [_as_a_ratio(problem, target, given)]
    below = posteriors.conditioned(setting)
    if below.function:
        shares = [cell._replace(weight=divide(cell.weight, below.mass)) for cell in cells]
        return [*below.steps, *_under(setting, target, shares, below)]
    above = total(
        parts_of(cells), f"{_verb(setting)} over the event, where the condition holds", "I"
    )
    numbers, general = calc("/", above.value, below.mass), calc("/", "I", below.title)
    return [*below.steps, above, Equation("dividing", title, numbers, general)]


def _as_a_ratio(problem: Problem, target: Expr, given: Expr) -> Equation:
    common, rule = both(target, given), "conditional probability"
    if problem.peek(Goal("P", target)) == problem.peek(Goal("P", common)):
        common, rule = target, f"{rule}, where the event implies the condition"
    numbers, general = (calc("/", *map(each, (common, given))) for each in (problem.chance, name))
    return Equation(rule, name(target, given), numbers, general)


def _under(
    setting: IntegralSetting, event: Expr, cells: Sequence[Patch], below: posteriors.Conditioned
) -> list[Step]:
    """The probability of an event under the conditional density of the one variable that is left."""
    title, whole = name(event, setting.given), only(setting.cells(setting.terms))
    chances = {divide(cell.weight * below.mass, whole.weight) for cell in cells}
    if chances == {1}:
        return [total(parts_of(cells), THEN, title, below.function)]
    if len(cells) > 1 or cells[0].names != whole.names:
        return [total(parts_of(cells), "total probability", title)]
    [left] = setting.left_in(whole)
    at = f"{setting.titles[left]} = {setting.letters[left]}"
    others = {said(draw) for draw in draws_in(event) & draws_in(setting.given)}
    if others - {setting.titles[left]}:  # or else the condition tells nothing more
        at += f", {said(setting.given)}"
    chance = Equation("by the model", f"P({said(event)} | {at})", only(chances))
    body = calc("*", chance.name, below.function)
    return [chance, total(parts_of(cells), "total probability", title, body)]


def _from_its_cdf(problem: Problem, target: Expr) -> list[Step]:
    """Differences of a cdf that the user gave."""
    subject, event = only(list(subjects(target))[-1:])
    require(cdf_pieces(subject, symbol(Dummy("x"))))
    x = IntegralSetting(problem, [subject], TRUE).fresh("xtu", said(subject))
    guard, cdf = guard_of(event, subject, x), partial(function_of, "F", said(subject))

    def side(end: Number, is_inside: bool) -> tuple[Number, str]:
        """P(X <= end) if the end is inside, and else the limit from below."""
        point = constant(end)
        at, below = (problem.peek(Goal("P", part)) for part in (subject <= point, subject < point))
        if is_inside or at == below:
            return at, cdf(spell_plainly(end))
        return below, cdf(f"{spell_plainly(end)}-")

    if op_of(event) is ops.EQUAL and event.args[0] is subject:
        ranges = [Stretch(only(x.symbols), *[number_of(event.args[1])] * 2)]
    else:
        ranges = ranges_of(guard, x, Region(problem.region().constraints, x.symbols))
    terms: list[tuple[int, tuple[Number, Any]]] = []
    for letter, low, high, _ in ranges:
        terms.append(
            (1, (1, 1) if high is None else side(high, truth_at(guard, {letter: high}) is True))
        )
        if low is not None:
            terms.append((-1, side(low, truth_at(guard, {letter: low}) is False)))
    numbers, general = (signed_sum([(sign, pair[i]) for sign, pair in terms]) for i in (0, 1))
    require(terms and worked_out(numbers) == problem.peek(Goal("P", target)))
    has_jump = any(
        problem.peek(Goal("P", subject == constant(end))) != 0
        for s in ranges
        for end in s[1:3]
        if end is not None
    )
    rule = f"writing {cdf('a-')} for its limit from below a" if has_jump else ""
    premise = typed_cdf(subject, x)
    assert premise is not None
    return [premise, Equation(rule, name(target), numbers, general)]


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require((value.flags | given.flags) & LAZY)
    with suppress(UnsuitedError):
        return cdf_method.extreme_mean(problem, value, given)
    setting, title = IntegralSetting(problem, [value], given), Goal("E", value, given).name
    outcomes = setting.posterior.outcomes
    if given is not TRUE:
        setting.where_possible()
    cells = setting.cells(term.times(state) for (state,), term in outcomes)
    formulas = {setting.shown(_observed_in(setting, state)) for (state,), _ in outcomes}
    pieces = cases_of(only(formulas)) if len(formulas) == 1 else []
    averaged = pieces[0][1] if len(pieces) == 1 else None
    weight = "probability" if _verb(setting) == "summing" else "density"
    rule = f"{_verb(setting)} the value times its {weight}"
    if given is TRUE:
        steps, density = setting.introduced(), setting.integrand(cells)
    else:
        steps, mass, called, density = posteriors.conditioned(setting)
        if density is None:
            above = total(parts_of(cells), f"{rule}, where the condition holds", "I")
            return [
                *steps,
                above,
                Equation("dividing", title, calc("/", above.value, mass), calc("/", "I", called)),
            ]
        cells = [cell._replace(weight=divide(cell.weight, mass)) for cell in cells]
    if len(pieces) > 1:
        at = ", ".join(f"{setting.titles[n]} = {x}" for n, x in setting.letters.items())
        steps.append(say(f"At {at}, {said(value)} is ", *in_words(pieces), "."))
    body = calc("*", averaged, density) if density and averaged is not None else None
    parts = parts_of(cells)
    if len(parts) > 1:
        steps += limits_of(parts, "The range")
    if body is not None:
        rule = THEN if isinstance(steps[-1], Equation) else ""
    return [*steps, *convergence(parts), total(parts, rule, title, body)]


def _observed_in(setting: IntegralSetting, value: Number) -> Number:
    """With each variable that the condition fixes at its value."""
    seen = {said(variable): state for variable, state in pins(setting.given).items()}
    return substitute(
        value, {n: number_of(seen[t]) for n, t in setting.titles.items() if t in seen}
    )


def divergence(problem: Problem, value: Expr) -> list[Step]:
    """The sum or integral for a mean that is infinite."""
    setting = IntegralSetting(problem, [value], TRUE)
    cell = only(setting.cells(term.times(state) for (state,), term in setting.posterior.outcomes))
    sides = [side for form in divergent(cell) for side in (" = ", form)]
    return [
        *setting.introduced(),
        say(f"{Goal('E', value).name} = ", *sides[1:], ", which diverges."),
    ]


def single_value(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(op_of(target) is ops.EQUAL and problem.peek(Goal("P", target, given)) == 0)
    setting = IntegralSetting(problem, [target.args[0]], given)
    require(all(setting.scope.is_spread(value) for (value,), _ in setting.posterior.outcomes))
    return [
        Equation("a continuous variable gives no one value any probability", name(target, given), 0)
    ]
