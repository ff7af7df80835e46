"""Searches over whole numbers, which may shape the model itself."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from exactprob import limits
from exactprob.errors import (
    ExactProbError,
    InputError,
    LimitError,
    OpenSymbolError,
    UndefinedError,
    listing,
)
from exactprob.inference.evaluate import evaluate
from exactprob.model.expression import TRUE, Expr, Operand, as_event, as_number
from exactprob.model.graph import rewritten
from exactprob.model.knowledge import Knowledge
from exactprob.model.results import Result
from exactprob.numbers.conditions import Condition, compare, every, formulas_in, truth_at
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number, Sympy, symbol, symbols_of, to_sympy
from exactprob.numbers.solutions import where
from exactprob.questions.analysis import as_symbols
from exactprob.questions.base import Question

_MOST_TRIES = 100_000
_FEW = 40  # tried in turn before looking for a formula
_STAGES = (_FEW, 200, 1000)  # a formula may hold only from some number on
_FORMULA_SECONDS = 3


def _at(terms: list[Expr], values: dict[Sympy, Number], domain: Domain) -> list[Any] | None:
    """The terms' values, or None where the model or the question makes no sense."""
    limits.time_left()
    if truth_at(every(domain.constraints), values) is False:
        return None
    try:
        found = [evaluate(term, domain.at(values)) for term in rewritten(terms, {}, values)]
    except OpenSymbolError:
        raise
    except (InputError, UndefinedError):
        return None
    if symbols_of(found) or any(isinstance(value, Condition) for value in found):
        raise OpenSymbolError("a search needs every other symbol to have a value; add `with`")
    return found


class Smallest(Question):
    """The least positive whole number, or the least in a range, at which a claim holds."""

    needs_formulas = True
    step = 1

    def __init__(self, name: Sympy, claim: Expr, among: range | None = None) -> None:
        self.bound, self.claim, self.among = as_symbols(name), as_event(claim), among

    def __repr__(self) -> str:
        return f"{'smallest' if self.step > 0 else 'largest'} {self.bound[0]} with {self.claim!r}"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        if self.among is not None:
            found = next(filter(lambda n: self._holds(n, domain), self.among[:: self.step]), None)
            return self._result(found, self.among, partial=True)
        tried, found = 0, None
        for tried in range(1, _MOST_TRIES + 1):
            if (
                tried in _STAGES
                and (later := self._by_formula(knowledge.domain(), tried)) is not None
            ):
                if not (later or found):
                    raise UndefinedError("the claim holds for no positive whole number")
                return Result("value", later or found)
            try:
                found = tried if self._holds(tried, domain) else found
            except limits.OutOfTimeError as error:
                raise LimitError(
                    f"{self._searched(range(1, tried))}, and then found {error.message}"
                ) from None
            if found and (self.step > 0 or tried > 2 * found + _FEW):
                return self._result(found, range(1, tried + 1), partial=self.step < 0)
        raise LimitError(
            f"{self._searched(range(1, tried + 1))} with no end in sight; name a range to search"
        )

    def _holds(self, n: int, domain: Domain) -> bool:
        return _at([self.claim], {self.bound[0]: n}, domain) == [True]

    def _searched(self, among: range) -> str:
        return f"searched {self.bound[0]} from {among.start} to {among.stop - 1}"

    def _result(self, found: int | None, among: range, partial: bool) -> Result:
        if found is None:
            raise UndefinedError(f"{self._searched(among)}, and the claim holds for none")
        return Result("value", found, [self._searched(among)] * partial)

    def _by_formula(self, domain: Domain, start: int) -> int | None:
        """The answer from `start` on, or 0 if there is none, where one polynomial covers all that."""
        domain.narrow(compare(symbol(self.bound[0]), ">=", start))
        try:
            with limits.time_limit(_FORMULA_SECONDS):
                truth = every([evaluate(self.claim, domain), *domain.about(self.bound)])
        except ExactProbError:
            return None
        if domain.conditions():
            return None
        if any(formula.atoms != self.bound for formula in formulas_in(truth)):
            return None
        for low, high, low_closed, high_closed in where(truth)[:: self.step]:
            if high is None and self.step < 0:
                raise UndefinedError("the claim holds for numbers however large")
            first = math.ceil(to_sympy(low)) if low_closed else math.floor(to_sympy(low)) + 1  # type: ignore[arg-type]
            last = (
                first
                if high is None
                else math.floor(to_sympy(high))
                if high_closed
                else math.ceil(to_sympy(high)) - 1
            )
            if first <= last:
                return int(first if self.step > 0 else last)
        return 0


class Largest(Smallest):
    """The greatest whole number at which a claim holds. The answer names any range it rests on."""

    step = -1


class Best(Question):
    """The greatest or least value of a term over ranges of whole numbers, among those `where` allows."""

    needs_formulas = True

    def __init__(
        self,
        term: Operand,
        over: Mapping[Sympy, range],
        *,
        where: Expr = TRUE,
        least: bool = False,
        place: bool = False,
    ) -> None:
        self.term, self.where = as_number(term), as_event(where)
        self.bound, self.ranges = as_symbols(list(over)), list(over.values())
        self.least, self.place = least, place

    def __repr__(self) -> str:
        return f"{'minimum' if self.least else 'maximum'} {self.term!r} over {listing(self.bound)}"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        cases = math.prod(map(len, self.ranges))
        limits.require(cases, 10 * _MOST_TRIES, "this search has {} cases", "narrow its ranges")
        best: Any = None
        points: list[dict[Sympy, Number]] = []
        for numbers in itertools.product(*self.ranges):
            point: dict[Sympy, Number] = dict(zip(self.bound, numbers, strict=True))
            found = _at([self.term], point, domain)
            worse = found is None or (
                best is not None and compare(found[0], ">" if self.least else "<", best)
            )
            if found is not None and not worse and _at([self.where], point, domain) == [True]:
                best, points = (
                    found[0],
                    [*points * (best is not None and compare(found[0], "=", best) is True), point],
                )
        searched = listing(
            f"{n} from {r.start} to {r.stop - 1}"
            for n, r in zip(self.bound, self.ranges, strict=True)
        )
        if best is None:
            raise UndefinedError(f"searched {searched}, and no case is allowed")
        result = Result("value", best, [f"searched {searched}"], at=points[:10])
        if self.place:
            first = tuple(points[0].values())
            result.value, result.at = (
                first if len(first) > 1 else first[0],
                result.at * (len(points) > 1),
            )
        return result
