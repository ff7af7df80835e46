"""Searches over whole numbers, which may shape the model itself."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from exactprob import limits
from exactprob.algebra.conditions import (
    Condition,
    Whole,
    compare,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.algebra.domain import wholes_in
from exactprob.algebra.eventually import tail
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.algebra.intervals import Span
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.solutions import whole_ranges
from exactprob.errors import (
    ExactProbError,
    InfiniteError,
    InputError,
    LimitError,
    MisuseError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.boundary_cases import pieces
from exactprob.inference.evaluate import number_or_truth
from exactprob.inference.roots import where
from exactprob.model.expression import TRUE, Expr, Operand, as_event, as_number
from exactprob.model.knowledge import Knowledge
from exactprob.model.traversal import rewritten
from exactprob.questions.base import AboutFormula, Change
from exactprob.questions.sensitivity import as_one_symbol, as_symbols
from exactprob.results.kinds import Extremum, Found, Result

_FEW = 40  # tried in turn before looking for a formula
_STAGES = (_FEW, 200, 1000)  # a formula may hold only from some number on


def _at(
    terms: list[Expr], values: dict[Symbol, Number], ledger: Ledger, *, finite: bool = False
) -> list[Any] | None:
    """The terms' values, or None where the model or the question makes no sense."""
    limits.time_left()
    if truth_at(every(ledger.domain.constraints), values) is False:
        return None
    try:
        there = Ledger(ledger.domain.at(values))
        found = [number_or_truth(term, there) for term in rewritten(terms, {}, values)]
    except (OpenSymbolError, MisuseError):
        raise
    except InfiniteError:
        if finite:
            raise
        return None
    except (InputError, UndefinedError):
        return None
    if symbols_of(found) or any(isinstance(value, Condition) for value in found):
        raise OpenSymbolError("a search needs every other symbol to have a value; add `with`")
    ledger.require(there.domain)
    return found


def _rising(numbers: range) -> range:
    """The same numbers from the least up, which is the order that a search relies on."""
    if not isinstance(numbers, range):
        raise MisuseError(f"a search is over a range, such as range(1, 31), not {numbers!r}")
    return numbers if numbers.step > 0 else numbers[::-1]


class Smallest(AboutFormula):
    """The least positive whole number, or the least in a range, at which a claim holds.

    >>> import sympy
    >>> n = sympy.Symbol("n")
    >>> ep.ask(ep.Smallest(n, ep.Prob(ep.binomial(n, 0.5) >= 1) > 0.9)).value
    Fraction(4, 1)
    """

    among: range | None

    step: ClassVar[int] = 1

    def __init__(self, name: Symbol, claim: Expr, among: range | None = None) -> None:
        among = None if among is None else _rising(among)
        self._fill(bound=as_one_symbol(name), expression=as_event(claim), among=among)

    def __repr__(self) -> str:
        return (
            f"{'smallest' if self.step > 0 else 'largest'} {self.bound[0]} with {self.expression!r}"
        )

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if self.among is not None:
            found = next(filter(lambda n: self._holds(n, ledger), self.among[:: self.step]), None)
            if found is None:
                raise UndefinedError(f"{self._searched(self.among)}, and the claim holds for none")
            return Found(found, notes=[self._searched(self.among)])
        return Found(self._search(ledger))

    def _search(self, ledger: Ledger) -> int:
        for n in range(1, limits.SEARCH_TRIES + 1):
            if n in _STAGES and (later := self._by_formula(ledger, n)) is not None:
                return self._proved(later)
            try:
                if self._holds(n, ledger):
                    return n
            except limits.OutOfTimeError as error:
                raise LimitError(
                    f"{self._searched(range(1, n))}, and then found {error.message}"
                ) from None
        raise LimitError(
            f"{self._searched(range(1, n + 1))} with no end in sight; name a range to search"
        )

    def _proved(self, found: int) -> int:
        if not found:
            raise UndefinedError("the claim holds for no positive whole number")
        return found

    def _holds(self, n: int, ledger: Ledger) -> bool:
        return _at([self.expression], {self.bound[0]: n}, ledger) == [True]

    def _searched(self, among: range) -> str:
        return f"searched {self.bound[0]} from {among.start} to {among.stop - 1}"

    def _by_formula(self, ledger: Ledger, start: int) -> int | None:
        """The answer from `start` on, or 0 if there is none. None if no formula proves either."""
        [name] = self.bound
        later = ledger.domain.narrowed(Whole(symbol(name)), compare(symbol(name), ">=", start))
        if later.is_empty():
            return 0
        try:
            with limits.time_limit(limits.PROOF_SECONDS):
                parts, provisos = with_provisos(later, pieces, self.expression, self.bound)
        except ExactProbError:
            limits.time_left()
            return None
        claim = some(every([piece.where, piece.value]) for piece in parts)
        truth, needs = (
            every([claim, *provisos.about(self.bound)]),
            every(provisos.conditions()),
        )
        formulas = [*formulas_in(truth), *formulas_in(needs)]
        if symbols_of(formulas) - {name}:
            return None
        is_polynomial = all(formula.is_plain for formula in formulas)
        settled, valid = tail(truth, name), tail(needs, name)
        is_counted = needs is True and set(wholes_in(truth)) <= {Whole(symbol(name))}
        if is_counted and (is_polynomial or settled is None):
            try:
                runs = whole_ranges(where(truth, name))
            except OutOfReachError:
                return None
            if not runs:
                return 0
            return runs[0][0] if self.step > 0 else _last(runs[-1][1])
        if settled is None or valid is None or not valid.holds:
            return None
        end = max(start, settled.start, valid.start)
        if settled.holds and self.step < 0:
            return _last(None)

        def holds(n: int) -> bool:
            limits.time_left()
            if truth_at(needs, {name: n}) is True:
                return truth_at(truth, {name: n}) is True
            return self._holds(n, ledger)

        return next(filter(holds, range(start, end + 1)[:: self.step]), 0)


def _last(number: int | None) -> int:
    if number is None:
        raise UndefinedError("the claim holds for numbers however large")
    return number


class Largest(Smallest):
    """The greatest whole number at which a claim holds. Without a range, it has to be proved.

    >>> import sympy
    >>> n = sympy.Symbol("n")
    >>> ep.ask(ep.Largest(n, ep.Prob(ep.binomial(n, 0.1) == 0) > 0.5, range(1, 20))).value
    Fraction(6, 1)
    """

    step = -1

    def _search(self, ledger: Ledger) -> int:
        [name] = self.bound
        for start in _STAGES:
            if (later := self._by_formula(ledger, start)) is not None:
                return self._proved(later or self._last_before(start, ledger))
        high = ledger.domain.spans.get(name, Span()).high
        if high is not None and high <= limits.SEARCH_TRIES:
            return self._proved(self._last_before(math.floor(high) + 1, ledger))
        self._holds(1, ledger)  # raises if the fault lies in the question itself
        raise OutOfReachError(
            f"no formula shows what happens for every large {name}; name a range to search, "
            f"as in `largest {name} in 1..100 with ...`"
        )

    def _last_before(self, end: int, ledger: Ledger) -> int:
        return next((n for n in range(end - 1, 0, -1) if self._holds(n, ledger)), 0)


class Best(AboutFormula):
    """The greatest value of a term over ranges of whole numbers, or with `least` the least.

    Only the numbers that meet `where` count. With `place`, the answer is where the value is
    reached.

    >>> import sympy
    >>> n = sympy.Symbol("n")
    >>> ep.ask(ep.Best(ep.Prob(ep.binomial(n, 0.4) == 1), {n: range(1, 6)})).value
    Fraction(12, 25)
    """

    where: Expr
    ranges: tuple[range, ...]
    least: bool
    place: bool

    def __init__(
        self,
        term: Operand,
        over: Mapping[Symbol, range],
        *,
        where: Expr = TRUE,
        least: bool = False,
        place: bool = False,
    ) -> None:
        if not isinstance(over, Mapping):
            raise MisuseError("give each symbol its range, as in {n: range(1, 31)}")
        self._fill(
            expression=as_number(term),
            where=as_event(where),
            bound=as_symbols(list(over)),
            ranges=tuple(map(_rising, over.values())),
            least=least,
            place=place,
        )

    def expressions(self) -> list[Expr]:
        return [self.expression, self.where]

    def mapped(self, change: Change) -> Self:
        return super().mapped(change)._replace(where=change(self.where))

    def __repr__(self) -> str:
        return f"{'minimum' if self.least else 'maximum'} {self.expression!r} over {listing(self.bound)}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        cases = math.prod(map(len, self.ranges))
        limits.require(cases, limits.SEARCH_CASES, "this search has {} cases", "narrow its ranges")
        best: Any = None
        points: list[dict[Symbol, Number]] = []
        for numbers in itertools.product(*self.ranges):
            point: dict[Symbol, Number] = dict(zip(self.bound, numbers, strict=True))
            try:
                found = _at([self.expression], point, ledger, finite=True)
            except InfiniteError:  # no number is the extreme, unless this case is ruled out
                if _at([self.where], point, ledger) == [True]:
                    raise
                continue
            worse = found is None or (
                best is not None and compare(found[0], ">" if self.least else "<", best)
            )
            if found is not None and not worse and _at([self.where], point, ledger) == [True]:
                is_tie = best is not None and compare(found[0], "=", best) is True
                best, points = found[0], [*points, point] if is_tie else [point]
        searched = listing(
            f"{n} from {r.start} to {r.stop - 1}"
            for n, r in zip(self.bound, self.ranges, strict=True)
        )
        if best is None:
            raise UndefinedError(f"searched {searched}, and no case is allowed")
        points = points[:10]
        if self.place:
            first = tuple(points[0].values())
            best = first if len(first) > 1 else first[0]
            points = points if len(points) > 1 else []
        return Extremum(
            best, points, self.place, self.where is not TRUE, notes=[f"searched {searched}"]
        )
