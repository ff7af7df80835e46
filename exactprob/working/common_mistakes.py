"""The mistakes that commonly lie behind a wrong probability."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from exactprob import limits
from exactprob.algebra.formula import Number, divide
from exactprob.errors import ExactProbError
from exactprob.model import operations as ops
from exactprob.model.expression import TRUE, Expr, operands
from exactprob.model.measures import Measure
from exactprob.questions.base import question_of
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Result
from exactprob.working.bayes import rivals
from exactprob.working.problem import Problem, both, name, require

_SECONDS = 5


def slip(result: Result, matches: Callable[[Number], bool]) -> str | None:
    """The first mistake that leads to an answer that `matches`."""
    question = question_of(result)
    term = question.expression if isinstance(question, ValueOf) else None
    if not (result.origin and isinstance(term, Measure) and term.symbol == "P"):
        return None
    for words, value in _slips(Problem(result.origin.knowledge), term.target, term.given):
        with suppress(ExactProbError), limits.time_limit(_SECONDS):
            if matches(value()):
                return words
    return None


def _slips(
    problem: Problem, target: Expr, given: Expr
) -> Iterator[tuple[str, Callable[[], Number]]]:
    chance, ands, ors = problem.chance, operands(ops.AND, target), operands(ops.OR, target)

    def with_equal_priors() -> Number:
        cases, chosen = rivals(problem, target, given)
        require(any(c.likelihood != 0 for c in cases))
        return divide(sum(c.likelihood for c in chosen), sum(c.likelihood for c in cases))

    if given is not TRUE:
        yield (
            f"the reversed conditional: that is {name(given, target)}",
            lambda: chance(given, target),
        )
        yield (
            "the base rate ignored: that takes the hypotheses to be equally likely",
            with_equal_priors,
        )
        yield (
            f"independence assumed: that is {name(target)}, without the condition",
            lambda: chance(target),
        )
        yield (
            f"not divided by {name(given)}: that is {name(both(target, given))}",
            lambda: chance(both(target, given)),
        )
    if len(ands) > 1:
        yield (
            "independence assumed: that is the product of the separate probabilities",
            lambda: math.prod(chance(e, given) for e in ands),
        )
    if len(ors) > 1:
        yield (
            "independence assumed: these events are not independent",
            lambda: 1 - math.prod(1 - chance(e, given) for e in ors),
        )
        yield (
            "the overlap counted twice: that is the sum of the separate probabilities",
            lambda: sum(chance(e, given) for e in ors),
        )
    yield (
        "the complement: that is the probability that it does not happen",
        lambda: 1 - chance(target, given),
    )
