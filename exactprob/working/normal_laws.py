"""What stays normal: linear combinations, sample means and conditionals; and sums of squares."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exactprob.algebra.formula import Number, divide
from exactprob.algebra.summands import line
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.finite import evidence
from exactprob.laws.continuous import GammaLaw, Normal
from exactprob.model import operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import (
    LAZY,
    TRUE,
    Expr,
    constant,
    operands,
)
from exactprob.model.states import Kind
from exactprob.model.variables import Draw
from exactprob.results.working import (
    Equation,
    Premise,
    Step,
    calc,
    raised,
    signed_sum,
    times,
)
from exactprob.working.anatomy import are_unrelated, draws_in, number_of, op_of, require
from exactprob.working.combinations import summed
from exactprob.working.law_formulas import (
    KnownLaw,
    described,
    family_of,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said


def given_a_normal(problem: Problem, y: Expr, given: Expr) -> KnownLaw:
    """One of two joint normals, given the other."""
    require(op_of(given) is ops.EQUAL and y.kind is Kind.NUMBER and y.flags & given.flags & LAZY)
    x, at = given.args[0], number_of(given.args[1])
    require(x.kind is Kind.NUMBER and all(is_gaussian(problem, part) for part in (x, y)))
    goals = [Goal("E", y), Goal("E", x), Goal("Var", y), Goal("Var", x), Goal("cov", y, TRUE, x)]
    means, variances = [], []
    for my, mx, vy, vx, shared in (list(map(problem.use, goals)), [goal.name for goal in goals]):
        means.append(calc("+", my, calc("*", calc("/", shared, vx), calc("-", at, mx))))
        variances.append(calc("-", vy, calc("/", calc("^", shared, 2), vx)))
    centre = Equation("for joint normals", Goal("E", y, given).name, *means)
    spread = Equation("", Goal("Var", y, given).name, *variances)
    return replace(described(Normal(centre.value, spread.value)), earlier=[centre, spread])


def of_sample_mean(value: Expr, total: Expr, scale: Number) -> KnownLaw | None:
    """The mean of a normal sample, if that is what this multiple of a total is."""
    sample = summed(total)
    if not isinstance(sample, Sample) or is_urn(sample.args[1]):
        return None
    n, one = number_of(sample.args[0]), family_of(sample.args[1])
    if not isinstance(one, Normal) or n * scale != 1:
        return None
    rule = "a sample mean has the mean of one draw, and its variance over the sample size"
    centre = Equation(rule, Goal("E", value).name, one.mean)
    spread = Equation("", Goal("Var", value).name, calc("/", one.var, n))
    return replace(
        described(Normal(one.mean, spread.value)),
        reason=[" averages independent normals"],
        earlier=[
            Premise([f"Each member of {said(sample)} is ", *described(one).title, "."]),
            centre,
            spread,
        ],
    )


def of_squares(node: Expr) -> KnownLaw | None:
    """The squared distance from the origin of some like normals."""
    squares = operands(ops.ADD, node)
    if len(squares) < 2 or not all(
        op_of(s) is ops.POWER and s.args[1] is constant(2) for s in squares
    ):
        return None
    draws = [square.args[0] for square in squares]
    require(all(isinstance(draw, Draw) for draw in draws) and are_unrelated(draws))
    first, *others = (family_of(draw.args[0]) for draw in draws)
    if not isinstance(first, Normal) or first.mean != 0 or any(law != first for law in others):
        return None
    scaled: list[Any] = [] if first.var == 1 else [first.var, " times "]
    reason = [
        " adds squares of independent centred normals, and is ",
        *scaled,
        f"a chi-squared with {len(draws)} degrees of freedom",
    ]
    return replace(
        described(GammaLaw(divide(len(draws), 2), divide(1, 2 * first.var))), reason=reason
    )


def is_gaussian(problem: Problem, node: Expr) -> bool:
    """Whether it is linear in normals whose means are linear in each other."""
    if not all(isinstance(draw, Draw) and draw.flags & LAZY for draw in draws_in(node)):
        return False
    posterior = Posterior([node], evidence(TRUE), problem.knowledge.ledger())
    [((value,), _), *others] = posterior.outcomes
    laws = posterior.scope.laws
    normals = [law for law in laws.values() if isinstance(law, Normal)]
    if others or posterior.scope.joints or len(normals) < len(laws):
        return False
    forms = [value, *(law.mean for law in normals)]
    lines = [line(form, name) for form in forms for name in laws]
    fixed = [*(found[0] for found in lines if found), *(law.var for law in normals)]
    return None not in lines and not posterior.scope.among(fixed)


def linear_in(
    node: Expr,
    parts: dict[Expr, Normal],
    scales: dict[Expr, Number],
    shift: Number,
    earlier: list[Step],
) -> KnownLaw:
    """A linear combination of independent normals."""
    normals = list(parts.values())

    def linear(means: Iterable[Any]) -> Any:
        terms = list(zip(scales.values(), means, strict=True))
        return signed_sum([*terms, (shift, None)] if shift != 0 else terms)

    def squared(spreads: Iterable[Any]) -> Any:
        terms = zip(scales.values(), spreads, strict=True)
        return calc("+", *(times(1 if a in (1, -1) else raised(a, 2), v) for a, v in terms))

    centre = Equation(
        "linearity of expectation",
        Goal("E", node).name,
        linear(law.mean for law in normals),
        linear(Goal("E", part).name for part in parts),
    )
    spread = Equation(
        "the variances of independent terms add" if normals[1:] else "a factor is squared",
        Goal("Var", node).name,
        squared(law.var for law in normals),
        squared(Goal("Var", part).name for part in parts),
    )
    law = described(Normal(centre.value, spread.value))
    reason = [
        " is a linear combination of independent normals"
        if normals[1:]
        else " is a linear function of a normal"
    ]
    return replace(law, reason=reason, earlier=[*earlier, centre, spread])
