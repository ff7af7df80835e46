"""Moment generating functions: from the definition, and as products for independent terms."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
)
from exactprob.algebra.powers import exp
from exactprob.algebra.summands import substitute
from exactprob.laws.discrete import Binomial
from exactprob.model import operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import RANDOM, TRUE, Expr, calculate, constant
from exactprob.model.sampling import item
from exactprob.model.variables import Variable
from exactprob.results.working import Calc, Equation, Step, calc, times
from exactprob.working import densities, means
from exactprob.working.anatomy import UnsuitedError, are_unrelated, number_of, only, require
from exactprob.working.combinations import combination, summed
from exactprob.working.known_laws import known_law
from exactprob.working.problem import Goal, Problem
from exactprob.working.setting import function_of
from exactprob.working.wording import said


def mgf(problem: Problem, value: Expr, given: Expr, t: Formula) -> list[Step]:
    """The last step is an equation for it."""
    grown = calculate(ops.EXPONENTIAL, constant(t) * value)
    title = Goal("E", grown, given).name
    if isinstance(value, Variable):
        title = f"{function_of('M', said(value), t, given)} = {title}"
    for rule in (_of_a_binomial, _of_copies, _of_a_sum) if given is TRUE else ():
        with suppress(UnsuitedError):
            return rule(problem, value, t, title)
    try:
        *steps, last = densities.mean(problem, grown, given)
    except UnsuitedError:
        *steps, last = means.of_one_variable(problem, grown, given)
    assert isinstance(last, Equation)
    return [*steps, last._replace(name=title)]


def _value(steps: Sequence[Step]) -> Number:
    assert isinstance(steps[-1], Equation)
    found: Number = steps[-1].value
    return found


def _of_a_binomial(problem: Problem, value: Expr, t: Formula, title: str) -> list[Step]:
    law = known_law(problem, value, TRUE)
    if not isinstance(law.family, Binomial) or law.mass is None:
        raise UnsuitedError("this is no binomial")
    n, p, k = law.family.trials, law.family.p, problem.letter("kjim", value)
    gathered = calc("*", calc("choose", n, k), calc("^", p * exp(t), k), calc("^", 1 - p, n - k))
    forms = [
        Calc("series", (term, k, 0, n)) for term in (calc("*", exp(t * k), law.mass(k)), gathered)
    ]
    numbers = calc("^", calc("+", 1 - p, p * exp(t)), n)
    return [
        *law.stated(value, TRUE),
        Equation("by the binomial theorem", title, numbers, forms=forms),
    ]


def _of_copies(problem: Problem, value: Expr, t: Formula, title: str) -> list[Step]:
    sample = summed(value)
    if not isinstance(sample, Sample) or is_urn(sample.args[1]) or sample.args[1].flags & RANDOM:
        raise UnsuitedError("this is no sum of independent copies")
    n, steps = number_of(sample.args[0]), mgf(problem, item(sample, 1), TRUE, t)
    rule = "the mgfs of independent terms multiply"
    return [*steps, Equation(rule, title, calc("^", _value(steps), n))]


def _of_a_sum(problem: Problem, value: Expr, t: Formula, title: str) -> list[Step]:
    found = combination(problem, value)
    require(not found.is_bare and found.scales and are_unrelated(list(found.scales)))
    require(all(isinstance(part, Variable) for part in found.scales))
    steps: list[Step] = []
    factors: list[Any] = [exp(found.shift * t)]
    names = list(factors)
    for part, scale in found.scales.items():
        steps += mgf(problem, part, TRUE, t)
        factors.append(substitute(_value(steps), {only(t.symbols): scale * t}))
        names.append(function_of("M", said(part), spell_plainly(scale * t)))
    rule = "the mgfs of independent terms multiply" if len(found.scales) > 1 else ""
    return [*steps, Equation(rule, title, times(*factors), times(*names))]
