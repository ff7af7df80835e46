"""Variances and covariances."""

import itertools
from collections.abc import Sequence
from typing import Any

from exactprob.algebra.formula import Number
from exactprob.model.expression import TRUE, Expr
from exactprob.model.measures import Correlation
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    call,
    raised,
    say,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.anatomy import are_unrelated, definition_of, name, require
from exactprob.working.combinations import combination
from exactprob.working.known_laws import event_counted
from exactprob.working.means import (
    mean_name,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_PARTS = 4
_MOST_INDEPENDENT = 12


def variance_name(value: Expr, given: Expr = TRUE) -> str:
    return Goal("Var", value, given).name


def by_squares(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    numbers = calc("-", problem.mean(value**2, given), calc("^", problem.mean(value, given), 2))
    general = calc("-", mean_name(value**2, given), calc("^", mean_name(value, given), 2))
    problem.asked.reverse()
    rule = "the mean square, less the squared mean"
    return [Equation(rule, variance_name(value, given), numbers, general)]


def of_indicator(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    event = event_counted(definition_of(value))
    require(event is not None)
    assert event is not None
    p, called = problem.chance(event, given), name(event, given)
    numbers, general = (calc("*", part, calc("-", 1, part)) for part in (p, called))
    return [Equation("the variance of an indicator", variance_name(value, given), numbers, general)]


def added(problem: Problem, terms: Sequence[tuple[Any, Goal | None]]) -> tuple[Any, Any]:
    """Multiples of some moments, in numbers and by name. A multiple may be arithmetic left undone."""

    def total(parts: list[Any]) -> Any:
        pairs = zip((scale for scale, _ in terms), parts, strict=True)
        return signed_sum([(s, p) if isinstance(s, Number) else (1, times(s, p)) for s, p in pairs])

    numbers = total([goal and problem.use(goal) for _, goal in terms])
    return numbers, total([goal and goal.name for _, goal in terms])


def squared(scale: Number) -> Any:
    return 1 if scale in (1, -1) else raised(scale, 2)


def of_sum(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    found = combination(problem, value)
    parts = list(found.scales.items())
    is_apart = given is TRUE and are_unrelated(list(found.scales))
    require(
        not found.is_bare and 0 < len(parts) <= (_MOST_INDEPENDENT if is_apart else _MOST_PARTS)
    )
    terms = [(squared(a), Goal("Var", x, given)) for x, a in parts]
    if len(parts) == 1:
        effects = {
            "a factor is squared": parts[0][1] != 1,
            "adding a constant changes nothing": found.shift != 0,
        }
        rule = ", and ".join(effect for effect, applies in effects.items() if applies)
    elif is_apart:
        rule = "the variances of independent terms add"
    else:
        rule = "the variance of a sum"
        pairs = itertools.combinations(parts, 2)
        terms += [
            (times(2, a, b) if a * b not in (1, -1) else 2 * a * b, Goal("cov", x, given, y))
            for (x, a), (y, b) in pairs
        ]
    numbers, general = added(problem, terms)
    return [
        Equation(
            rule,
            variance_name(value, given),
            numbers,
            general if len(parts) <= _MOST_PARTS else None,
        )
    ]


def bilinearity(problem: Problem, goal: Goal) -> list[Step]:
    left, right = (combination(problem, part) for part in (goal.target, goal.other))
    require(not (left.is_bare and right.is_bare) or goal.target is goal.other)
    found: dict[frozenset[Expr], tuple[Number, Goal]] = {}
    written: list[tuple[Number, str]] = []
    is_any_apart = False
    for (x, a), (y, b) in itertools.product(left.scales.items(), right.scales.items()):
        part = Goal("Var", x, goal.given) if x is y else Goal("cov", x, goal.given, y)
        written.append((a * b, part.name))
        if goal.given is TRUE and are_unrelated([x, y]):
            is_any_apart = True
        else:
            scale, part = found.get(frozenset((x, y)), (0, part))
            found[frozenset((x, y))] = scale + a * b, part
    require(len(found) <= 2 * _MOST_PARTS)
    kept = [term for term in found.values() if term[0] != 0]
    numbers, general = added(problem, kept)
    linear = "covariance is linear in each argument"
    if len(kept) == len(written):
        return [Equation(linear, goal.name, numbers, general)]
    apart = "independent terms have the covariance 0"
    if len(written) > 2 * _MOST_PARTS:
        return [
            Equation(
                f"{linear}, and {apart}" if is_any_apart else linear, goal.name, numbers, general
            )
        ]
    return [
        say(f"{linear.capitalize()}, so {goal.name} = ", signed_sum(written), "."),
        Equation(apart if is_any_apart else "collecting like terms", goal.name, numbers, general),
    ]


def unrelated(problem: Problem, goal: Goal) -> list[Step]:
    require(goal.given is TRUE and are_unrelated([goal.target, goal.other]))
    return [Equation("they are independent", goal.name, 0)]


def by_products(problem: Problem, goal: Goal) -> list[Step]:
    x, y, given = goal.target, goal.other, goal.given
    apart = calc("*", problem.mean(x, given), problem.mean(y, given))
    numbers = calc("-", problem.mean(x * y, given), apart)
    general = calc(
        "-", mean_name(x * y, given), calc("*", mean_name(x, given), mean_name(y, given))
    )
    return [
        Equation("the mean product, less the product of the means", goal.name, numbers, general)
    ]


def from_the_sum(problem: Problem, goal: Goal) -> list[Step]:
    """Where the variance of their sum is known."""
    x, y = goal.target, goal.other
    parts = [Goal("Var", part, goal.given) for part in (x + y, x, y)]

    def halved(each: list[Any]) -> Any:
        return calc("/", signed_sum(list(zip((1, -1, -1), each, strict=True))), 2)

    numbers, general = halved(list(map(problem.use, parts))), halved([part.name for part in parts])
    return [Equation("from the variance of their sum", goal.name, numbers, general)]


def from_the_correlation(problem: Problem, goal: Goal) -> list[Step]:
    x, y = goal.target, goal.other
    stated = {said(fact.claim.args[0]) for fact in problem.knowledge.facts if fact.claim.args}
    require(goal.given is TRUE and stated & {said(Correlation(x, y)), said(Correlation(y, x))})
    roots = {f"sd({said(part)})": call("sqrt", problem.variance(part)) for part in (x, y)}
    spreads = (worked_out(root) if called in stated else root for called, root in roots.items())
    numbers = calc("*", problem.value(Correlation(x, y)), *spreads)
    general = calc("*", f"corr({said(x)}, {said(y)})", *roots)
    return [Equation("from the correlation", goal.name, numbers, general)]
