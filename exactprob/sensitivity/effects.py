"""An answer as a function of each entry x of each row, with the rest of that row in proportion.

Arithmetic over probabilities and means needs one backward pass for each of them. Anything else, such
as a chain or a table that holds exp(-1), is asked again with a symbol in each entry in turn.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    derivative,
    divide,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.algebra.pieces import has_pieces
from exactprob.algebra.solutions import Range
from exactprob.errors import NotRealError, OutOfReachError
from exactprob.inference.boundary_cases import pieces
from exactprob.inference.evaluate import evaluate
from exactprob.model.expression import Expr, Values, constant
from exactprob.model.measures import Measure
from exactprob.model.traversal import rewrite, rewritten, walk
from exactprob.model.variables import Draw, Table
from exactprob.results.rows import Entry, Response, SlopeRow
from exactprob.sensitivity.derivatives import derivative_at
from exactprob.sensitivity.model_rows import ModelRow, drawn_rows, inside, rows_in, with_rows
from exactprob.sensitivity.parameters import Analysis, Parameter, plain_measures, require_matched
from exactprob.sensitivity.robustness import constant_of, extremes_over


class Effect(ABC):
    """What one entry does to an answer."""

    is_tabled = True

    @property
    @abstractmethod
    def entry(self) -> Entry: ...

    @property
    @abstractmethod
    def value(self) -> Number:
        """Of the entry, now."""

    @property
    @abstractmethod
    def slope(self) -> Number: ...

    @property
    @abstractmethod
    def term(self) -> Expr:
        """The answer, with the symbol x for the entry."""

    @cached_property
    def function(self) -> Number:
        return evaluate(self.term, over(Range(0, 1)))

    def at(self, x: Number) -> Number:
        return replaced(self.function, {entry_symbol(): x})

    def swing(self, moved: Range) -> float:
        """Roughly how far the answer moves, for putting rows in order."""
        try:
            heights = [self.at(x) for x in (moved.low, self.value, moved.high) if x is not None]
        except (ZeroDivisionError, NotRealError):
            return math.inf
        return max(abs(approximate(a - b)) for a in heights for b in heights)

    def row(self, moved: Range) -> SlopeRow:
        reach = reach_of(self.term, entry_symbol(), over(moved))
        return SlopeRow(self.entry, self.slope, self.function, reach, moved=moved)


def entry_symbol() -> Symbol:
    return symbol("x").bare_symbols[0]


def over(span: Range) -> Ledger:
    return Ledger(Domain(inside(symbol("x"), span)))


def reach_of(term: Expr, name: Symbol, ledger: Ledger) -> Range | None:
    """The range of a term in one symbol. None if that is out of reach, as it may be for a count."""
    with suppress(OutOfReachError):
        parts = pieces(term, [name], ledger)
        if (value := constant_of(parts)) is not None:
            return Range(value, value)
        low, high = extremes_over(parts, ledger.domain)
        return Range(low.value, high.value)
    return None


def _in_x(response: Response) -> Expr:
    a, b, c, d = response
    return constant(a * symbol("x") + b) / constant(c * symbol("x") + d)


class _OfParameter(Effect):
    parameter: Parameter

    @property
    def entry(self) -> Entry:
        return self.parameter.describe()

    @property
    def value(self) -> Fraction:
        return self.parameter.value


class _OnMeasure(_OfParameter):
    """On one probability or mean, which is a ratio of two lines."""

    def __init__(self, parameter: Parameter, analysis: Analysis) -> None:
        self.parameter, self._analysis = parameter, analysis

    @cached_property
    def _response(self) -> Response:
        return self._analysis.response(self.parameter)

    @property
    def slope(self) -> Number:
        return self._response.slope(self.value)

    @property
    def term(self) -> Expr:
        return _in_x(self._response)

    def at(self, x: Number) -> Number:
        a, b, c, d = self._response
        return divide(a * x + b, c * x + d)

    def row(self, moved: Range) -> SlopeRow:
        slope = self._response.slope(self.value)
        ends = [self.at(x) for x in moved[:2] if x is not None]
        stable = None if self._analysis.is_mean else self._analysis.stable(self.parameter)
        reach = Range(ends[0], ends[1]) if slope > 0 else Range(ends[1], ends[0])
        return SlopeRow(self.entry, slope, self._response, reach, stable, moved)


class _Combination:
    """Arithmetic over some probabilities and means."""

    def __init__(self, term: Expr, analyses: Mapping[Measure, Analysis]) -> None:
        self.term, self.analyses = term, analyses
        self.names = {measure: Dummy("term") for measure in analyses}
        stand_ins: dict[Expr, Expr] = {m: constant(symbol(name)) for m, name in self.names.items()}
        self.formula = evaluate(rewritten([term], stand_ins)[0], Passive())
        if has_pieces(self.formula):
            raise OutOfReachError("this may have a corner")
        now: Values = {self.names[m]: divide(a.top, a.bottom) for m, a in analyses.items()}
        self.partials = {
            m: replaced(derivative(self.formula, n), now) for m, n in self.names.items()
        }


class _OnCombination(_OfParameter):
    def __init__(self, parameter: Parameter, whole: _Combination) -> None:
        self.parameter, self._whole = parameter, whole
        self._responses = {
            m: analysis.response(parameter) for m, analysis in whole.analyses.items()
        }

    @cached_property
    def slope(self) -> Number:
        partials = self._whole.partials
        return sum(
            partials[m] * response.slope(self.value) for m, response in self._responses.items()
        )

    @property
    def term(self) -> Expr:
        return rewritten([self._whole.term], {m: _in_x(r) for m, r in self._responses.items()})[0]

    def at(self, x: Number) -> Number:
        pairs = ((self._whole.names[m], response) for m, response in self._responses.items())
        values: Values = {name: divide(a * x + b, c * x + d) for name, (a, b, c, d) in pairs}
        return replaced(self._whole.formula, values)


class _ByAsking(Effect):
    def __init__(self, term: Expr, present: Values, row: ModelRow, column: int) -> None:
        self._row, self._column = row, column
        self.is_tabled = isinstance(row.owners[0], Table)
        spare = symbol(_unused_name(present))
        varied = with_rows(term, {row: row.with_entry(column, spare)})
        [fixed] = rewritten([varied], {}, present)
        [self._term] = rewritten([fixed], {}, {spare.bare_symbols[0]: symbol("x")})

    @property
    def entry(self) -> Entry:
        return self._row.entry(self._column)

    @property
    def value(self) -> Number:
        return self._row.chances[self._column]

    @property
    def term(self) -> Expr:
        return self._term

    @cached_property
    def slope(self) -> Number:
        x = entry_symbol()
        return derivative_at(self.term, [x], {x: self.value}, over(Range(0, 1)))


def _unused_name(present: Values) -> str:
    return "x" + "'" * max((len(str(name)) for name in present), default=0)


def effects_on(term: Expr, present: Values, ledger: Ledger) -> tuple[Number, Sequence[Effect]]:
    """The term's value, and the entries that can change it, steepest first."""
    changed = rewrite([term], {}, present)
    fixed, rows = changed.get(term, term), list(drawn_rows(term))
    found: list[Effect] = []
    try:
        value, found = _by_backward_pass(fixed, _symbolic_rows(term, changed), ledger)
        if not rows:
            return value, found
    except OutOfReachError:
        value, rows = evaluate(fixed, ledger), rows_in(term)
    what = "this needs a formula for each of {} entries"
    count = sum(len(row.states) for row in rows)
    limits.require(count, limits.VARIED_ENTRIES, what, "`vary` those that matter")
    asked = (_ByAsking(term, present, row, i) for row in rows for i in range(len(row.states)))
    found += (effect for effect in asked if symbols_of([effect.function]))
    return value, _steepest_first(found)


def _steepest_first(effects: Sequence[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: -abs(approximate(effect.slope)))


def _symbolic_rows(term: Expr, changed: Mapping[Expr, Expr]) -> set[tuple[str | Expr, int]]:
    """The identities of the entries in rows that held a symbol before it was given its value."""
    found: set[tuple[str | Expr, int]] = set()
    for table in walk([term]):
        if isinstance(table, Table) and table.entries.formulas:
            width = len(table.states)
            for index, row in enumerate(table.entries.weights.reshape(-1, width)):
                places = range(index * width, (index + 1) * width) if symbols_of(row) else ()
                found.update((table.name or changed[table], place) for place in places)
        elif isinstance(table, Draw) and isinstance(made := changed.get(table), Table):
            # A law such as binomial(n, p) is ranked through its symbols, or its written rows.
            found.update((made.name or made, place) for place in range(made.entries.weights.size))
    return found


def _by_backward_pass(
    term: Expr, skipped: set[tuple[str | Expr, int]], ledger: Ledger
) -> tuple[Number, list[Effect]]:
    term, measures = plain_measures(term)
    analyses = {measure: Analysis(measure, ledger) for measure in measures}
    if isinstance(term, Measure):
        analysis = analyses[term]
        ranked = analysis.ranked()
        ranked = [p for p in ranked if p.identity not in skipped] if skipped else ranked
        return divide(analysis.top, analysis.bottom), [_OnMeasure(p, analysis) for p in ranked]
    parameters = {p.identity: p for analysis in analyses.values() for p in analysis.ranked()}
    require_matched(term, [parameter.table for parameter in parameters.values()])
    values: dict[Expr, Expr] = {m: constant(divide(a.top, a.bottom)) for m, a in analyses.items()}
    value, whole = evaluate(rewritten([term], values)[0], ledger), _Combination(term, analyses)
    effects = (_OnCombination(p, whole) for key, p in parameters.items() if key not in skipped)
    return value, _steepest_first([e for e in effects if e.slope != 0 or symbols_of([e.function])])
