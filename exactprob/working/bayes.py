"""Four views of reasoning from an effect back to its cause."""

import math
from contextlib import suppress
from typing import NamedTuple, cast

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.model import operations as ops
from exactprob.model.collections import SUM, Sample
from exactprob.model.expression import RANDOM, STATED, TRUE, Expr
from exactprob.questions.shapes import Density
from exactprob.questions.stages import put
from exactprob.results.working import Equation, Listing, Step, calc
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    both,
    counts_behind,
    name,
    named_in,
    number_of,
    only,
    op_of,
    opposite,
    require,
)
from exactprob.working.known_laws import known_law
from exactprob.working.positions import is_place, parts_of
from exactprob.working.problem import Goal, Problem, is_one_formula
from exactprob.working.wording import said

_MOST_PEOPLE = 10**9
_MOST_KINDS = 4


class Hypothesis(NamedTuple):
    event: Expr
    prior: Number
    likelihood: Number

    @property
    def product(self) -> Number:
        return self.prior * self.likelihood


def is_diagnostic(target: Expr, given: Expr) -> bool:
    """Whether the condition is an effect of what is asked about."""
    causes, effects = named_in(target), named_in(given)
    if not effects or causes & effects:
        return False
    is_stated = bool((target.flags | given.flags) & STATED)
    return is_stated or (len(causes) == 1 and causes <= ancestry(given))


def hypotheses(problem: Problem, variable: Expr, given: Expr) -> list[Hypothesis]:
    require(given is not TRUE)
    cases = problem.cases(variable).items()
    return [Hypothesis(case, prior, problem.chance(given, case)) for case, prior in cases]


def rivals(
    problem: Problem, target: Expr, given: Expr
) -> tuple[list[Hypothesis], list[Hypothesis]]:
    """Cases that cover everything, and those of them in which the target holds."""
    variables = parts_of(target)
    is_listed = len(variables) == 1 and not isinstance(variables[0], Sample)
    cause = variables[0] if is_listed else target
    if is_place(cause) and len(cause.states or ()) > _MOST_KINDS:  # such as a card
        cause = target
    compared = [part for part in target.args if part.flags & RANDOM]
    if not is_listed and list(map(op_of, compared)) == [SUM] and counts_behind(given):
        cause = compared[0]
    cases = hypotheses(problem, cause, given)
    itself = [case for case in cases if case.event is target]
    return cases, itself or [case for case in cases if problem.is_possible(target, case.event)]


def _evidence(cases: list[Hypothesis], given: Expr) -> Equation:
    numbers = calc("+", *(calc("*", case.prior, case.likelihood) for case in cases))
    general = calc("+", *(calc("*", name(case.event), name(given, case.event)) for case in cases))
    return Equation("total probability", name(given), numbers, general if len(cases) < 3 else None)


def _products(cases: list[Hypothesis], given: Expr) -> list[Step]:
    rows = [[said(c.event), c.prior, c.likelihood, c.product] for c in cases]
    return [
        f"The Bayes table, where each likelihood is the probability of {said(given)}:",
        Listing(["hypothesis", "prior", "likelihood", "product"], rows),
        Equation(
            "total probability adds the products",
            name(given),
            calc("+", *(case.product for case in cases)),
        ),
    ]


def _with_posteriors(cases: list[Hypothesis]) -> Listing:
    total = sum(case.product for case in cases)
    rows = [
        [said(c.event), c.prior, c.likelihood, c.product, divide(c.product, total)] for c in cases
    ]
    header = ["hypothesis", "prior", "likelihood", "product", "posterior"]
    return Listing(header, [*rows, ["total", 1, "", total, 1]])


def table_of(cases: list[Hypothesis], given: Expr) -> list[Step]:
    """The whole posterior distribution."""
    return [
        f"The Bayes table, where each likelihood is the probability of {said(given)}, "
        "and each posterior is its product over the total:",
        _with_posteriors(cases),
    ]


def posterior(chosen: list[Hypothesis], total: Number, target: Expr, given: Expr) -> Equation:
    top = calc("+", *(calc("*", case.prior, case.likelihood) for case in chosen))
    events = [case.event for case in chosen] if chosen[1:] else [target]
    products = calc("+", *(calc("*", name(event), name(given, event)) for event in events))
    general = calc("/", products, name(given))
    return Equation("Bayes' rule", name(target, given), calc("/", top, total), general)


def table(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    cases, chosen = rivals(problem, target, given)
    total = sum(case.product for case in cases)
    return [*_products(cases, given), posterior(chosen, total, target, given)]


def rule(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    cases, chosen = rivals(problem, target, given)
    evidence = _evidence(cases, given)
    return [evidence, posterior(chosen, evidence.value, target, given)]


def direct(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Where the probability of the evidence is known, and needs no working out."""
    case = Hypothesis(target, problem.chance(target), problem.chance(given, target))
    return [posterior([case], problem.chance(given), target, given)]


def odds(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is not TRUE)
    other = opposite(target)

    def ratio(rule: str, title: str, top: tuple[Expr, ...], bottom: tuple[Expr, ...]) -> Equation:
        require(not is_zero(problem.chance(*bottom)))
        numbers = calc("/", problem.chance(*top), problem.chance(*bottom))
        return Equation(rule, title, numbers, calc("/", name(*top), name(*bottom)))

    prior = ratio("the odds before the evidence", "prior odds", (target,), (other,))
    factor = ratio(
        "the weight of the evidence", "likelihood ratio", (given, target), (given, other)
    )
    product = calc("*", prior.value, factor.value)
    after = Equation(
        "Bayes' rule for odds", "posterior odds", product, calc("*", prior.name, factor.name)
    )
    chance = calc("/", after.value, calc("+", 1, after.value))
    return [prior, factor, after, Equation("from odds to probability", name(target, given), chance)]


def frequencies(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    cases, chosen = rivals(problem, target, given)
    shares = [share for case in cases for share in (case.prior, case.product)]
    numbers = [share for share in shares if not isinstance(share, Formula)]
    require(len(numbers) == len(shares))
    least = math.lcm(*(number.denominator for number in numbers))
    require(least <= _MOST_PEOPLE)
    size = next((10**k for k in range(3, 10) if 10**k % least == 0), least)

    def many(share: Number) -> str:
        return f"{int(spell(share * size)):,}"

    hits = calc("+", *(case.product * size for case in chosen))
    seen = calc("+", *(case.product * size for case in cases))
    return [
        f"Picture {size:,} cases.",
        *(
            f"{many(c.prior)} have {said(c.event)}, and {many(c.product)} of those have {said(given)}."
            for c in cases
        ),
        f"So {many(sum(c.product for c in cases))} have {said(given)}, and "
        f"{many(sum(c.product for c in chosen))} of those have {said(both(target))}.",
        Equation("natural frequencies", name(target, given), calc("/", hits, seen)),
    ]


def by_density(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An observed continuous value has probability 0, so each case is weighed by its density."""
    cause = only(named_in(target))
    require(op_of(given) is ops.EQUAL and is_zero(problem.peek(Goal("P", given))))
    seen, at = given.args[0], number_of(given.args[1])
    cases, steps = [], list[Step]()
    for case, prior in problem.cases(cause).items():
        height = put(Density(seen, at=at, given=case), problem.knowledge).value
        require(is_one_formula(height))
        cases.append(Hypothesis(case, prior, cast(Number, height)))
        with suppress(UnsuitedError):
            steps += known_law(problem, seen, case).stated(seen, case)
    chosen = [case for case in cases if problem.is_possible(target, case.event)]
    total = calc("+", *(case.product for case in cases))
    numbers = calc("/", calc("+", *(case.product for case in chosen)), total)
    return [
        *steps,
        f"{said(given)} has probability 0, so each case is weighed by its density there.",
        _with_posteriors(cases),
        Equation("Bayes' rule", name(target, given), numbers),
    ]
