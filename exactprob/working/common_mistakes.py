"""The mistakes that commonly lie behind a wrong answer."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from exactprob import limits
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.errors import ExactProbError
from exactprob.model import operations as ops
from exactprob.model.expression import TRUE, Expr, operands
from exactprob.model.measures import Measure
from exactprob.questions.base import question_of
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Result
from exactprob.working.anatomy import UnsuitedError, both, name, require
from exactprob.working.bayes import rivals
from exactprob.working.changed_questions import changed_questions
from exactprob.working.problem import Problem

_SECONDS = 5


Slip: TypeAlias = tuple[str, Callable[[], Number]]  # its name, and the value that it leads to


class Mistakes:
    """Those that could be made on one question. Each is worked out once, and only if it is needed."""

    def __init__(self, result: Result) -> None:
        question = question_of(result)
        self._slips: list[Slip] = []
        if result.origin and isinstance(question, ValueOf):
            with suppress(ExactProbError):
                self._slips.extend(_slips(Problem(result.origin.knowledge), question.expression))
        self._values: dict[int, Number | None] = {}

    def leading_to(self, matches: Callable[[Number], bool]) -> str | None:
        """The first mistake whose answer `matches`."""
        for number, (words, work_out) in enumerate(self._slips):
            with suppress(ExactProbError), limits.time_limit(_SECONDS):
                if number not in self._values:
                    self._values[number] = None  # if it fails, it is not tried again
                    self._values[number] = work_out()
                if (value := self._values[number]) is not None and matches(value):
                    return words
        return None


def _slips(problem: Problem, term: Expr) -> Iterator[Slip]:
    if isinstance(term, Measure) and term.symbol == "P":
        yield from _of_chances(problem, term.target, term.given)
    for words, changed in changed_questions(term):
        yield words, partial(_answer, problem, changed)


def _answer(problem: Problem, changed: Callable[[], Expr]) -> Number:
    value = put(ValueOf(changed()), problem.knowledge).value
    if not isinstance(value, int | Fraction | Formula):
        raise UnsuitedError("the changed question has no single value")
    return value


def _of_chances(problem: Problem, target: Expr, given: Expr) -> Iterator[Slip]:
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
