"""Means, variances and covariances by conditioning on a variable.

A draw whose law names another variable, a sum of a random number of terms, and a Poisson count at a
random time are alike: given one variable, the mean and the variance are formulas in it.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from exactprob.algebra.formula import Dummy, Number, symbol
from exactprob.algebra.summands import coefficients, line
from exactprob.laws.discrete import NegativeBinomial
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import LAZY, RANDOM, TRUE, Expr, constant, operands
from exactprob.model.measures import Measure, Regression
from exactprob.model.processes import Arrivals, StateAt, Stop, with_running
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Draw, Table
from exactprob.questions.values import ByCase
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    say,
    times,
    worked_out,
)
from exactprob.working import rules, thinning
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    both,
    case_of,
    definition_of,
    is_defined,
    name,
    named_in,
    number_of,
    only,
    op_of,
    require,
)
from exactprob.working.combinations import summed
from exactprob.working.known_laws import arrival_rate, known_law, member_of, one_trial
from exactprob.working.law_formulas import described, family_of
from exactprob.working.means import by_variance, mean_name, part_of
from exactprob.working.problem import Goal, GoalRule, Problem, TargetRule
from exactprob.working.variances import added, squared, variance_name
from exactprob.working.wording import said

_MOST_CASES = 6
_MOST_NAMED = 3


class _Given(NamedTuple):
    """A value's mean and variance, as formulas in a symbol for its parent."""

    value: Expr
    parent: Expr
    x: Dummy
    words: Sequence[Any]  # after "Given the parent, the value"
    mean: Number
    variance: Number

    @property
    def inner(self) -> str:
        return f"{said(self.value)} | {said(self.parent)}"

    def _shown(self, formula: Number) -> Any:
        """A multiple of the parent keeps its factor apart, as in 0.7 × N."""
        found = line(formula, self.x)
        return (
            times(found[0], symbol(self.x))
            if found and found[0] != 0 and found[1] == 0
            else formula
        )

    def stated(self, *symbols: str) -> Step:
        moments = {"E": self._shown(self.mean), "Var": self._shown(self.variance)}
        parts = [p for s in symbols for p in (" and ", f"{s}({self.inner}) = ", moments[s])]
        start = f"Given {said(self.parent)}, {said(self.value)} "
        return say(start, *self.words, ". So ", *parts[1:], ".")

    def averaged(self, formula: Number) -> list[tuple[Number, Goal | None]]:
        """The mean of a polynomial in the parent, as multiples of the parent's moments."""
        scales = coefficients(formula, self.x)
        require(scales is not None)
        powers = (self.parent if k == 1 else self.parent**k for k in range(len(scales or ())))
        terms = enumerate(zip(scales or (), powers, strict=True))
        return [(a, Goal("E", power) if k else None) for k, (a, power) in terms if a != 0][::-1]

    def slope(self, formula: Number) -> Number:
        found = line(formula, self.x)
        if found is None:
            raise UnsuitedError("it is not linear in its condition")
        return found[0]


def _given(problem: Problem, value: Expr, is_spread_needed: bool) -> _Given:
    node = definition_of(value)
    if (collection := summed(node)) is not None:
        return _random_sum(problem, value, collection, is_spread_needed)
    if isinstance(node, StateAt) and isinstance(node.args[0], Arrivals):
        return _random_count(value, *node.args)
    if not isinstance(value, Draw | Table) or value.law is None or is_defined(value):
        raise UnsuitedError("this is no draw")
    parent = only(named_in(value.law))
    require(parent.kind is Kind.NUMBER)
    x = Dummy(said(parent))
    law = described(family_of(rewritten([value.law], {parent: constant(symbol(x))})[0]))
    if law.mean is None or law.variance is None:
        raise UnsuitedError("this law has no formulas for its moments")
    mean, variance = worked_out(law.mean[1]), worked_out(law.variance[1])
    return _Given(value, parent, x, ["is ", *law.title], mean, variance)


def _random_sum(problem: Problem, value: Expr, collection: Expr, is_spread_needed: bool) -> _Given:
    sample, member = member_of(collection)
    size, source = sample.args
    require(size.flags & RANDOM and not source.flags & RANDOM and not is_urn(source))
    # There may be no first member.
    one = Sample(constant(1), source, sample.name and f"{sample.name}[i]")
    [member] = rewritten([member], {sample: one})
    x, mean = Dummy(said(size)), problem.use(part_of(member))
    words = [f"adds {said(size)} independent terms, each with mean ", mean]
    spread = problem.variance(member) if is_spread_needed else 0
    if is_spread_needed:
        words += [" and variance ", spread]
    return _Given(value, size, x, words, mean * symbol(x), spread * symbol(x))


def _random_count(value: Expr, process: Expr, time: Expr) -> _Given:
    """The arrivals by a random time, or at a random rate."""
    if time.flags & RANDOM:
        require(are_unrelated([process, time]))
        parent, scale = time, arrival_rate(process)
    else:
        parent, scale = process.args[1], number_of(time)
        require(len(process.args) == 2 and isinstance(parent, Draw | Table))
    x = Dummy(said(parent))
    mean = scale * symbol(x)
    return _Given(value, parent, x, ["is Poisson, with mean ", mean], mean, mean)


def tower(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    found = _given(problem, value, False)
    rule = f"by total expectation, {mean_name(value)} = E(E({found.inner}))"
    sums = added(problem, found.averaged(found.mean))
    return [found.stated("E"), Equation(rule, mean_name(value), *sums)]


def total_variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    found = _given(problem, value, True)
    parts = [added(problem, found.averaged(found.variance))]
    if (slope := found.slope(found.mean)) != 0:
        parts.append(added(problem, [(squared(slope), Goal("Var", found.parent))]))
    sums = (calc("+", *side) for side in zip(*parts, strict=True))
    title = variance_name(value)
    rule = f"by total variance, {title} = E(Var({found.inner})) + Var(E({found.inner}))"
    return [found.stated("E", "Var"), Equation(rule, title, *sums)]


def of_square(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE and op_of(value) is ops.POWER and value.args[1] is constant(2))
    _given(problem, value.args[0], False)
    problem.asked = []
    return by_variance(problem, value, given)


def _with_its_parent(problem: Problem, one: Expr, other: Expr) -> _Given:
    for value, parent in ((one, other), (other, one)):
        with suppress(UnsuitedError):
            problem.asked = []
            if said((found := _given(problem, value, False)).parent) == said(parent):
                return found
    raise UnsuitedError("neither is drawn given the other")


def covariance(problem: Problem, goal: Goal) -> list[Step]:
    require(goal.given is TRUE)
    found = _with_its_parent(problem, goal.target, goal.other)
    parent = said(found.parent)
    rule = f"by total expectation, {goal.name} = cov({parent}, E({found.inner}))"
    sums = added(problem, [(found.slope(found.mean), Goal("Var", found.parent))])
    return [found.stated("E"), Equation(rule, goal.name, *sums)]


def of_product(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    factors = operands(ops.MULTIPLY, definition_of(value))
    require(given is TRUE and len(factors) == 2)
    found, title = _with_its_parent(problem, *factors), mean_name(value)
    rule = f"by total expectation, {title} = E({said(found.parent)} × E({found.inner}))"
    sums = added(problem, found.averaged(found.mean * symbol(found.x)))
    return [found.stated("E"), Equation(rule, title, *sums)]


def _regression(problem: Problem, value: Expr, given: Expr) -> tuple[_Given, Step, Number]:
    """A mean or a variance given a variable: the sentence that gives its formula, and that formula."""
    node = definition_of(value)
    require(given is TRUE and isinstance(node, Regression))
    term, by = node.args[0], only(node.args[1:])
    if not isinstance(term, Measure) or term.symbol == "P" or term.given is not TRUE:
        raise UnsuitedError("this is no plain conditional moment")
    found = _given(problem, term.target, term.symbol == "Var")
    require(found.parent is by)
    return found, found.stated(term.symbol), found.mean if term.symbol == "E" else found.variance


def mean_of_regression(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    found, intro, formula = _regression(problem, value, given)
    return [intro, Equation("", mean_name(value), *added(problem, found.averaged(formula)))]


def spread_of_regression(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    found, intro, formula = _regression(problem, value, given)
    sums = added(problem, [(squared(found.slope(formula)), Goal("Var", found.parent))])
    return [intro, Equation("", variance_name(value), *sums)]


def for_each(problem: Problem, question: ByCase) -> list[Step]:
    """A mean or a variance as a function of what is given: by its law, case by case, or at a letter."""
    value, by, given = only(question.targets), only(question.by), question.given
    with suppress(UnsuitedError):
        found = _given(problem, value, question.symbol == "Var")
        require(found.parent is by and given is TRUE and question.symbol != "P")
        return [found.stated(question.symbol)]
    problem.asked = []
    try:
        cases = [case_of(by, state) for state in problem.outcomes([by], given, _MOST_CASES)]
        last = "The answer lists all of these."
    except UnsuitedError:
        x = problem.letter("xtu", value)
        cases, last = [by == constant(x)], f"Now put {said(by)} in place of {x}."
    for case in cases:
        problem.use(Goal(question.symbol, value, both(case, given)))
    return [last]


def of_random_sum(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(summed(value) is not None)
    return tower(problem, value, given)


def spread_of_random_sum(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(summed(value) is not None)
    return total_variance(problem, value, given)


def by_cases(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """Total expectation, over a finite cause or the test of an `if`."""
    inner = definition_of(value)
    found = rules.causes(problem, value, given)
    if (
        op_of(inner) is ops.IF
        and not inner.flags & LAZY
        and all(not a.flags & RANDOM for a in inner.args[1:])
    ):
        found = [inner.args[0]]
    require(found)
    cases = problem.cases(found[0], given)
    require(1 < len(cases) <= _MOST_CASES)
    parts = (calc("*", p, problem.mean(value, both(given, case))) for case, p in cases.items())
    names = (calc("*", name(c, given), mean_name(value, both(given, c))) for c in cases)
    general = calc("+", *names) if len(cases) <= _MOST_NAMED else None
    rule = f"total expectation, over {said(found[0])}"
    return [Equation(rule, mean_name(value, given), calc("+", *parts), general)]


def up_to_a_success(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The total of independent draws, up to the first of some kind."""
    path = summed(value)
    if path is None or op_of(path) is not bags.SLICE or given is not TRUE:
        raise UnsuitedError("this is no sum along a path")
    process, first, last = path.args
    stop, trial = definition_of(last), one_trial(process)
    require(first is constant(1) and isinstance(stop, Stop) and stop.args[0] is process)
    law = known_law(problem, stop, TRUE).family
    require(
        isinstance(law, NegativeBinomial)
        and law.successes == 1
        and summed(stop.args[1].args[0]) is None
    )
    success = with_running(stop.args[1], {process: trial})
    goals = [
        Goal("E", last),
        Goal("Var", trial, ~success),
        Goal("Var", last),
        Goal("E", trial, ~success),
        Goal("Var", trial, success),
    ]
    numbers, general = (
        calc("+", calc("*", calc("-", n, 1), v), calc("*", w, calc("^", m, 2)), end)
        for n, v, w, m, end in (list(map(problem.use, goals)), [goal.name for goal in goals])
    )
    rule = "total variance, for a random number of failures and then one success"
    return [Equation(rule, variance_name(value), numbers, general)]


PROBABILITIES: tuple[TargetRule, ...] = (thinning.probability,)
MEANS: tuple[TargetRule, ...] = (mean_of_regression, of_random_sum, of_product, thinning.mean)
LATER_MEANS: tuple[TargetRule, ...] = (tower, of_square, by_cases)
VARIANCES: tuple[TargetRule, ...] = (
    spread_of_regression,
    spread_of_random_sum,
    up_to_a_success,
    thinning.variance,
)
LATER_VARIANCES: tuple[TargetRule, ...] = (total_variance,)
COVARIANCES: tuple[GoalRule, ...] = (covariance,)
