"""Conditional densities: the joint over the marginal, and prior times likelihood."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from exactprob.algebra.branches import either
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Number,
    Symbol,
    divide,
    factorised,
    has,
    symbol,
)
from exactprob.algebra.refining import refine
from exactprob.calculus.integration import apart
from exactprob.laws.continuous import Normal
from exactprob.laws.named import Named
from exactprob.laws.recognition import named_law
from exactprob.model import operations as ops
from exactprob.model.collections import Sample
from exactprob.model.expression import LAZY, RANDOM, Expr, constant, operands
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Draw
from exactprob.results.working import (
    Calc,
    Equation,
    Premise,
    Step,
    calc,
    joined,
    say,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    draws_in,
    name,
    named_in,
    number_of,
    only,
    op_of,
    pins,
    require,
    spelled_out,
)
from exactprob.working.combinations import combination, summed
from exactprob.working.integration_steps import log_slope
from exactprob.working.law_formulas import KnownLaw, bell, described, family_of
from exactprob.working.nested_integrals import Patch, between, limits_of, parts_of, total
from exactprob.working.problem import Problem
from exactprob.working.setting import IntegralSetting, for_where, function_of
from exactprob.working.wording import said

_MOST_DATA = 6  # whose probabilities are multiplied one by one


class Conditioned(NamedTuple):
    steps: list[Step]
    mass: Number  # the probability or the density of the condition
    title: str  # its name
    function: str | None = None  # the conditional density, if the steps have found it


class Mixture(NamedTuple):
    """A weight as one variable's own density, times the likelihood of an event at its value."""

    stand_in: Symbol
    prior: Number
    likelihood: Number


def mixture(setting: IntegralSetting, cells: Sequence[Patch]) -> Mixture | None:
    """None unless one variable is left, and something other than its own law weighs on it."""
    if len(cells) != 1 or len(left := setting.left_in(cells[0])) != 1:
        return None
    [cell], law = cells, setting.scope.laws.get(left[0])
    if law is None or setting.scope.among(law.formulas()) or len(setting.pieces(left[0])) != 1:
        return None
    title = setting.titles[left[0]]
    draws = [draw for draw in draws_in(*setting.roots) if said(draw) == title]
    if len(draws) != 1 or draws[0].args[0].flags & RANDOM:
        return None
    prior = setting.pieces(left[0])[0][1]
    likelihood = refine(divide(cell.weight, prior), cell.region.narrowed(cell.guard))
    return Mixture(left[0], prior, likelihood) if has(likelihood, cell.names[0]) else None


def likelihood_name(setting: IntegralSetting, found: Mixture, event: Expr) -> str:
    at = f"{setting.titles[found.stand_in]} = {setting.letters[found.stand_in]}"
    if any(term.observed for term in setting.terms):
        return f"density({said(event)} | {at})"
    return f"P({said(event)} | {at})"


def _of_statistic(problem: Problem, statistic: Expr, one: KnownLaw) -> KnownLaw:
    """The law of the total or the mean of a sample."""
    scales, shift = combination(problem, statistic)
    added, scale = only(scales.items())
    sample = summed(added)
    if shift != 0 or not isinstance(sample, Sample) or not isinstance(one.family, Named):
        raise UnsuitedError("this is no total of a sample")
    law = one.family.times(number_of(sample.args[0]))
    if scale != 1:
        law = law.scaled(scale) if isinstance(law, Named) else None
    if law is None:
        raise UnsuitedError("the total has no named law")
    return described(law)


def likelihood_of(setting: IntegralSetting, found: Mixture, event: Expr, rule: str) -> list[Step]:
    """With the law of the data at that value, if it has a name."""
    x, title = setting.letters[found.stand_in], setting.titles[found.stand_in]
    steps: list[Step] = []
    forms = []
    with suppress(UnsuitedError):
        data = only(named_in(spelled_out(event)))
        require(isinstance(data, Draw | Sample))
        cause = only(v for v in named_in(*data.args) if said(v) == title)
        law = described(family_of(rewritten([data.args[-1]], {cause: constant(x)})[0]))
        subject = f"each of {said(data)}" if isinstance(data, Sample) else said(data)
        steps.append(say(f"Given {title} = {x}, {subject} is ", *law.title, "."))
        seen = number_of(pins(event)[data]) if data in pins(event) else None
        if seen is None:
            require(op_of(event) is ops.EQUAL and isinstance(data, Sample))
            law, seen = _of_statistic(setting.problem, event.args[0], law), number_of(event.args[1])
            steps.append(say(f"So {said(event.args[0])} is ", *law.title, "."))
        values = seen if isinstance(seen, tuple) else (seen,)
        if law.family is not None and len(values) <= _MOST_DATA:
            form = calc("*", *map(law.mass or law.family.density, values))
            forms = [form] if worked_out(form) == found.likelihood else []
    name_of = likelihood_name(setting, found, event)
    return [*steps, Equation(rule, name_of, found.likelihood, forms=forms)]


def conditioned(setting: IntegralSetting) -> Conditioned:
    """The densities, the total weight under the condition, and then the conditional density."""
    given, cells = setting.given, setting.cells(setting.terms)
    parts, is_observed = parts_of(cells), any(term.observed for term in setting.terms)
    seen = {
        stand_in: number_of(state)
        for variable, state in pins(given).items()
        for stand_in, title in setting.titles.items()
        if title == said(variable) and len(operands(ops.AND, given)) == 1
    }
    title, rule, body = name(given), "the probability of the condition", None
    if is_observed and len(seen) == 1 and (body := setting.joint(seen)):
        [(stand_in, point)] = seen.items()
        title = function_of("f", setting.titles[stand_in], spell_plainly(point))
        steps, rule = setting.introduced(), f"the marginal density of {setting.titles[stand_in]}"
    elif (found := mixture(setting, cells)) is not None:
        body = calc("*", setting.function(found.stand_in), likelihood_name(setting, found, given))
        steps = [
            *setting.law_of(found.stand_in),
            *likelihood_of(setting, found, given, "the likelihood"),
        ]
        rule = "total probability"
    else:
        steps, body = setting.introduced(), setting.integrand(cells)
    if is_observed and title == name(given):
        title, rule = f"density({said(given)})", "the density of what is observed"
    below = total(parts, rule, title, body)
    require(below.value != 0)
    steps += [*limits_of(parts, "The condition"), below]
    if len(cells) > 1 or len(cells[0].names) != 1 or body is None:
        return Conditioned(steps, below.value, title)
    [cell], [left] = cells, setting.left_in(cells[0])
    x, subject = setting.letters[left], setting.titles[left]
    function = function_of("f", subject, x, given)
    if setting.scope.wholes[left]:
        function = f"P({subject} = {x} | {said(given)})"
    weight = refine(cell.weight, cell.region.narrowed(cell.guard))
    kind = "probability" if setting.scope.wholes[left] else "density"
    how = "Bayes' rule gives" if isinstance(body, Calc) else f"the conditional {kind} is"
    ranges = [part.ranges[0] for part in parts if part.layers]
    spans = (
        between(low, x, high, "<=" if setting.scope.wholes[left] else "<")
        for _, low, high, _ in ranges
    )
    where = joined(spans, " and for ")
    require(where)
    last = Equation("", function, calc("/", weight, below.value), calc("/", body, title))
    return Conditioned(
        [*steps, say("For ", *where, f", {how}:"), last], below.value, title, function
    )


def _kernel(weight: Number, x: Symbol) -> Number:
    """Without its constant factors."""
    varying = apart(weight, x)[1]
    scale = factorised(varying)[0]
    return divide(varying, max(scale, -scale))


def posterior(problem: Problem, cause: Expr, given: Expr) -> KnownLaw:
    """The law of a parameter given the data, where the shape of prior times likelihood names it."""
    require(isinstance(cause, Draw) and cause.flags & LAZY)
    require(cause in ancestry(given) and cause not in named_in(spelled_out(given)))
    setting = IntegralSetting(problem, [cause], given)
    cell = only(setting.cells(setting.terms))
    found, name_of = mixture(setting, [cell]), only(cell.names)
    inside, x = cell.region.narrowed(cell.guard), symbol(name_of)
    weight = refine(cell.weight, inside)
    family = named_law(either(cell.guard, weight, 0), name_of, cell.region)
    if family is None or found is None or setting.titles[found.stand_in] != said(cause):
        raise UnsuitedError("this is no posterior with a named law")
    steps = [
        *setting.law_of(found.stand_in),
        *likelihood_of(setting, found, given, "the likelihood"),
    ]
    start = "The posterior is proportional to prior × likelihood, and so to "
    prior = setting.scope.laws[found.stand_in]
    data = Normal.guess(x, log_slope(found.likelihood, name_of, inside), None, None)
    if isinstance(prior, Normal) and data is not None:
        steps.append(Premise([start, calc("*", bell(prior, x), bell(data, x)), "."]))
        steps += _completed(prior, data)
    else:
        kernels = [_kernel(part, name_of) for part in (found.prior, found.likelihood)]
        factors = [] if 1 in kernels else [calc("*", *kernels), " = "]
        steps.append(
            Premise([start, *factors, kernels[0] * kernels[1], *for_where(cell.guard), "."])
        )
    return replace(described(family), earlier=steps, reason=[" has a distribution of that shape"])


def _completed(prior: Normal, data: Normal) -> list[Step]:
    precision = calc("+", *(calc("/", 1, law.var) for law in (prior, data)))
    rule = (
        "completing the square gives a normal shape, in which the reciprocals of the variances add"
    )
    spread = Equation(rule, "σ^2", calc("/", 1, precision))
    weighted = calc("+", *(calc("/", law.mean, law.var) for law in (prior, data)))
    return [spread, Equation("", "μ", calc("*", spread.value, weighted))]
