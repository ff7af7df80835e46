"""The range of an answer when its parameters lie in intervals.

With few symbols it is read off the formula. With many, the formula is never made, and the network is
searched. Where neither proves an end, the answer has an outer range that no value leaves, and an
inner one whose ends are reached.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cmp_to_key
from itertools import islice
from typing import TypeAlias

import numpy as np

from exactprob import limits
from exactprob.algebra.balls import order
from exactprob.algebra.conditions import every
from exactprob.algebra.domain import Domain, as_bound
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.intervals import Span
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.solutions import Range
from exactprob.algebra.summands import substitute
from exactprob.errors import (
    InputError,
    LimitError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.boundary_cases import Piece, pieces
from exactprob.inference.eliminate import eliminate
from exactprob.inference.evaluate import evaluate
from exactprob.inference.factors import TableFactor
from exactprob.inference.finite import compiled, evidence
from exactprob.model.expression import Expr
from exactprob.model.knowledge import symbols_in
from exactprob.model.measures import Measure
from exactprob.model.traversal import rewritten
from exactprob.results.kinds import Interval, SymbolPoint, Value
from exactprob.sensitivity.branch_and_bound import Reached, search
from exactprob.sensitivity.credal_networks import CredalNetwork
from exactprob.sensitivity.float_bounds import outward
from exactprob.sensitivity.model_rows import (
    ModelRow,
    drawn_rows,
    interval_row,
    plausible,
    rows_in,
    table_rows,
    with_rows,
    without_rows,
)
from exactprob.sensitivity.monotone import direction
from exactprob.sensitivity.optimum import extremes_of
from exactprob.sensitivity.robustness import constant_of, extremes_over

Ranged: TypeAlias = Interval | Value

ENCLOSURE = "an enclosure: every value lies inside it, but its ends may be further out than any"
_FEW = 8  # symbols, whose formula is quicker than a search
_FEW_WIDE = 16  # where some can make an entry 0, which slows a search


def range_within(term: Expr, share: Fraction, ledger: Ledger) -> Ranged:
    """With every row of numbers moving at once, and each symbol over its own range."""
    fixed = without_rows(term)
    is_drawn = next(drawn_rows(term), None) is not None
    tabled = list(islice(table_rows(term), _FEW + 1))
    if not (is_drawn or tabled or symbols_in([term])):
        raise InputError(
            "`within` moves the entries of tables, and this rests on none; "
            "put a symbol in place of a number, and `assume` a range for it"
        )
    note = f"the numbers of {listing(fixed)} are in no table; only symbols among them move"
    notes = [note] if fixed else []
    size = sum(len(row.states) - 1 for row in tabled) + len(symbols_in([term]))
    if (
        size > _FEW
        and not (is_drawn or fixed)
        and (network := _as_network(term, share, ledger.domain))
    ):
        return _by_search(network, term, ledger.domain, has_points=False)
    changes: dict[ModelRow, Sequence[Number]] = {}
    for index, row in enumerate(row for row in rows_in(term) if 1 not in row.chances):
        spans = [plausible(chance, share) for chance in row.chances]
        changes[row], needs = interval_row([f"{index}:{state}" for state in row.states], spans)
        ledger.narrow(every(needs))
    found = range_of(with_rows(term, changes), ledger)
    return (replace(found, at=()) if isinstance(found, Interval) else found).noting(*notes)


def range_of(term: Expr, ledger: Ledger) -> Ranged:
    names = symbols_in([term])
    spans = [ledger.domain.spans.get(name, Span()) for name in names]
    is_wide = any(span.low == 0 or span.high == 1 for span in spans)
    if len(names) > 1 and (network := _as_network(term, None, ledger.domain)):
        if len(names) <= (_FEW_WIDE if is_wide else _FEW):
            with suppress(LimitError, OutOfReachError), limits.time_limit(limits.PROOF_SECONDS):
                found, provisos = with_provisos(ledger.domain, _by_formula, term)
                if not (isinstance(found, Interval) and found.is_enclosure):
                    ledger.absorb(provisos)
                    return found
        return _by_search(network, term, ledger.domain)
    try:
        found = _by_formula(term, ledger)
    except LimitError:
        if not isinstance(term, Measure) or term.symbol != "P":
            raise
        found = Interval(_by_entries(term, ledger), is_enclosure=True, notes=[ENCLOSURE])
    if isinstance(found, Interval) and found.is_enclosure:
        return replace(found, inner=_climbed(term, ledger.domain))
    return found


def span_of(found: Ranged) -> Range:
    return found.value if isinstance(found, Interval) else Range(found.value, found.value)


def _as_network(term: Expr, share: Fraction | None, domain: Domain) -> CredalNetwork | None:
    try:
        return CredalNetwork(term, share, domain)
    except (OutOfReachError, OpenSymbolError):
        return None


def _by_formula(term: Expr, ledger: Ledger) -> Ranged:
    parts = pieces(term, symbols_in([term]), ledger)
    if (value := constant_of(parts)) is not None:
        return Value(value)
    if len(parts) == 1 and (found := _by_slopes(parts[0], ledger.domain)):
        return found
    low, high = extremes_over(parts, ledger.domain)
    exact = low.exact and high.exact
    if exact and low.value is not None and low.value == high.value:
        return Value(low.value)
    span = Range(
        low.value,
        high.value,
        bool(low.points) or not low.exact,
        bool(high.points) or not high.exact,
    )
    points = [end.points[0] for end in (low, high) if end.points]
    return Interval(span, points, is_enclosure=not exact, notes=[] if exact else [ENCLOSURE])


def _by_slopes(piece: Piece, domain: Provisos) -> Interval | None:
    """For a formula with `exp` or the like, in several symbols that each move it one way."""
    value = piece.value
    if not isinstance(value, Formula) or value.is_plain or len(value.symbols) < 2:
        return None
    needs = [*domain.about(value.symbols), *domain.conditions(), piece.where]
    box = Domain(c for c in domain.about(value.symbols) if as_bound(c))
    if not box.decide(every(needs)):
        return None
    lowest: SymbolPoint = {}
    highest: SymbolPoint = {}
    for name in sorted(value.symbols, key=str):
        low, high, _, _ = box.spans.get(name, Span())
        if low is None or high is None or not (side := direction(value, name, box)):
            return None
        lowest[name], highest[name] = (low, high) if side > 0 else (high, low)
    if box.broken_by(lowest) or box.broken_by(highest):
        return None
    return Interval(Range(substitute(value, lowest), substitute(value, highest)), [lowest, highest])


def _by_search(
    network: CredalNetwork, term: Expr, domain: Provisos, has_points: bool = True
) -> Ranged:
    low, high = ends = search(network)
    points = [network.blocks.values(end.point) for end in ends]
    inner: Range | None = Range(low.value, high.value)
    outer = Range(_outer(low, -1), _outer(high, 1))
    is_exact = low.bound is None and high.bound is None
    if not all(map(domain.allows, points)):  # the search takes every range to have its ends
        inner, is_exact = _climbed(term, domain) if has_points else None, False
    if not is_exact:
        return Interval(outer, is_enclosure=True, inner=inner, notes=[ENCLOSURE])
    if low.value == high.value:
        return Value(low.value)
    return Interval(outer, points if has_points else ())


def _outer(end: Reached, side: int) -> Number | None:
    return end.value if end.bound is None else outward(end.bound, side)


def _climbed(term: Expr, domain: Provisos) -> Range | None:
    """Two values that the term takes, found by moving each symbol in turn to its better end."""
    spans = {name: domain.spans.get(name, Span()) for name in sorted(symbols_in([term]), key=str)}
    options = {
        name: [divide(low + high, 2), low, high]
        for name, (low, high, _, _) in spans.items()
        if low is not None and high is not None
    }
    values: list[Number] = []

    def value_at(point: SymbolPoint) -> Number | None:
        if not domain.allows(point):
            return None
        try:
            values.append(evaluate(rewritten([term], {}, point)[0], Ledger()))
        except UndefinedError:
            return None
        return values[-1]

    with suppress(LimitError), limits.time_limit(min(limits.PROOF_SECONDS, limits.time_left() / 2)):
        for side in (-1, 1) if len(options) == len(spans) else ():
            point: SymbolPoint = {name: among[0] for name, among in options.items()}
            best = value_at(point)
            for name, end in [(n, x) for n, among in options.items() for x in among[1:]]:
                value = value_at(point | {name: end})
                if value is not None and (best is None or side * order(value, best) > 0):
                    best, point = value, point | {name: end}
    values.sort(key=cmp_to_key(order))
    return Range(values[0], values[-1]) if values else None


def _by_entries(term: Measure, ledger: Ledger) -> Range:
    """No weight is negative, so with each entry at its least, every outcome is at its least."""
    network = compiled([term.target], evidence(term.given), ledger)
    key, states = network.variable(term.target)
    least, most = (
        dict(
            zip(
                states,
                eliminate(_at_end(network.factors, ledger.domain, side), network.sizes, (key,)),
                strict=True,
            )
        )
        for side in (0, 1)
    )
    ledger.keep_divisors(())

    def share(yes: Number, no: Number, if_none: int) -> Number:
        return divide(yes, yes + no) if yes + no else if_none

    return Range(
        share(least.get(True, 0), most.get(False, 0), 0),
        share(most.get(True, 0), least.get(False, 0), 1),
    )


def _at_end(factors: Sequence[TableFactor], domain: Provisos, side: int) -> list[TableFactor]:
    def end(entry: Number) -> Number:
        value = extremes_of(entry, domain)[side].value if isinstance(entry, Formula) else entry
        if value is None or isinstance(value, Formula):
            raise LimitError("no bound was found; give each symbol a closed range")
        return value

    return [
        (scope, np.array(list(map(end, table.flat)), dtype=object).reshape(table.shape), bits)
        if bits == math.inf
        else (scope, table, bits)
        for scope, table, bits in factors
    ]
