"""The rows of a sensitivity analysis: how an answer moves with each parameter by itself."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.branches import absolute, smaller
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.algebra.intervals import Span
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.solutions import Range
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import (
    InputError,
    LimitError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.evaluate import evaluate
from exactprob.model.constraints import constraints_of
from exactprob.model.expression import Expr, Values
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Table
from exactprob.results.kinds import Ranking
from exactprob.results.rows import Entry, LazyRows, SlopeRow
from exactprob.sensitivity.derivatives import derivative_at
from exactprob.sensitivity.effects import Effect, effects_on, reach_of
from exactprob.sensitivity.model_rows import inside, is_adjustable, plausible, without_rows


def sensitivity(
    term: Expr,
    knowledge: Knowledge,
    values: Values,
    within: Fraction | None = None,
    tie_breaks: Sequence[Expr] = (),
) -> Ranking:
    """A row for each symbol, and if they all have present values, for each table entry.

    A parameter is left out if its effect on the term and on one of the `tie_breaks` differs.
    """
    names, ledger = sorted(symbols_in([term]), key=str), knowledge.ledger()
    present = {
        name: value for name, value in {**knowledge.present, **values}.items() if name in names
    }
    if tied := sorted(str(name) for name, value in present.items() if symbols_of([value])):
        raise InputError(
            f"`sensitivity` moves one symbol at a time, so give {listing(tied)} a number"
        )
    spans = {} if within is None else plausible_symbols(term, knowledge, values, within)
    rows = [_symbol_row(term, name, present, spans.get(name), ledger) for name in names]
    if missing := [str(name) for name in names if name not in present]:
        if within is not None:
            raise OpenSymbolError(f"`within` needs a value for {listing(missing)}; add `with`")
        note = "give every symbol a value with `with` to rank the tables' entries too"
        return Ranking(rows, notes=[note, *ledger.domain.notes])
    value = evaluate(rewritten([term], {}, present)[0], ledger) if rows else None
    try:
        with limits.time_limit(limits.time_left() / (2 if rows else 1)):
            value, effects = effects_on(term, present, ledger)
    except (LimitError, OutOfReachError) as error:
        if not rows or tie_breaks:
            raise
        notes = [f"table entries cannot be ranked: {error.message}", *ledger.domain.notes]
        return Ranking(_in_order(rows, [], within), value, repr(term), within, notes=notes)
    untabled = without_rows(term)
    if untabled and not (rows or effects):
        raise OutOfReachError(
            f"{listing(untabled)} has no table whose entries could be ranked; "
            "put a symbol in place of a number"
        )
    notes = [f"{name} has no table of its own, so its numbers are not listed" for name in untabled]
    if disputed := _disputed(term, tie_breaks, present, ledger):
        effects = [effect for effect in effects if _key(effect.entry) not in disputed]
        rows = [row for row in rows if _key(row.entry) not in disputed]
        variables = listing(dict.fromkeys(entry.variable for entry in disputed.values()))
        notes.append(
            f"{len(disputed):,} entries of {variables} are left out, "
            "since policies that are equally good differ on their effect"
        )
    listed = sum(e.is_tabled for e in effects) + sum(e.state != "" for e in disputed.values())
    if (idle := _entries_in([*knowledge.roots(), term]) - listed) > 0:
        notes.insert(0, f"{idle:,} other parameters cannot change the answer")
    return Ranking(
        _in_order(rows, effects, within),
        value,
        repr(term),
        within,
        notes=[*notes, *ledger.domain.notes],
    )


def plausible_symbols(
    term: Expr, knowledge: Knowledge, values: Values, share: Fraction
) -> dict[Symbol, Range]:
    """The range of each symbol that has a present value, and no assumed range of its own."""
    present = {**knowledge.present, **values}
    domain = Domain([*knowledge.constraints, *constraints_of([term])])
    assumed, spans = Domain(knowledge.assumptions).spans, {}
    for name in sorted(symbols_in([term]).intersection(present), key=str):
        if None in assumed.get(name, Span())[:2]:
            others = {other: value for other, value in present.items() if other != name}
            whole = Range(*domain.at(others).spans.get(name, Span()))
            spans[name] = _near(present[name], whole, share)
    return spans


def _in_order(
    rows: Sequence[SlopeRow], effects: Sequence[Effect], within: Fraction | None
) -> Sequence[SlopeRow]:
    """Symbols by their reach and then entries by their slope, or `within` a share, all by reach."""

    def moved(effect: Effect) -> Range:
        return Range(0, 1) if within is None else plausible(effect.value, within)

    def width(item: SlopeRow | Effect) -> float:
        if isinstance(item, Effect):
            return item.swing(moved(item))
        low, high, *_ = item.reach or Range(0, 0)
        return float("inf") if low is None or high is None else approximate(high - low)

    items: list[SlopeRow | Effect] = [*sorted(rows, key=width, reverse=True), *effects]
    if within is not None:
        items.sort(key=width, reverse=True)

    def row(index: int) -> SlopeRow:
        item = items[index]
        return item.row(moved(item)) if isinstance(item, Effect) else item

    return LazyRows(len(items), row)


def _entries_in(roots: Sequence[Expr]) -> int:
    """Of tables, but for the rows that hold a symbol."""
    # `do` and decisions leave copies of tables, under the same names.
    tables = {n.name or n: n for n in walk(roots) if isinstance(n, Table) and is_adjustable(n)}
    count = 0
    for table in tables.values():
        weights = table.entries.weights
        rows = weights.reshape(-1, len(table.states)) if table.entries.formulas else ()
        count += weights.size - sum(len(row) for row in rows if symbols_of(row))
    return count


def _key(entry: Entry) -> object:
    return entry.variable, entry.state, *entry.parents.values()


def _disputed(
    term: Expr, others: Sequence[Expr], present: Values, ledger: Ledger
) -> dict[object, Entry]:
    """The parameters to which some other term responds differently."""

    def functions(term: Expr) -> dict[object, tuple[Entry, Number]]:
        found = [(effect.entry, effect.function) for effect in effects_on(term, present, ledger)[1]]
        for name, value in present.items():
            rest = {other: v for other, v in present.items() if other != name}
            function = evaluate(rewritten([term], {}, rest)[0], Ledger(ledger.domain.at(rest)))
            found += [(Entry(str(name), "", {}, value), function)] if symbols_of([function]) else []
        return {_key(entry): (entry, function) for entry, function in found}

    own, disputed = functions(term) if others else {}, {}
    for other in others:
        limits.time_left()
        try:
            theirs = functions(other)
        except OpenSymbolError:
            raise
        except UndefinedError:  # this policy never meets the condition
            continue
        for key, (entry, _) in (own | theirs).items():
            if key not in own or key not in theirs or own[key][1] != theirs[key][1]:
                disputed[key] = entry
    return disputed


def _symbol_row(
    term: Expr,
    name: Symbol,
    present: Mapping[Symbol, Number],
    near: Range | None,
    ledger: Ledger,
) -> SlopeRow:
    others = {other: value for other, value in present.items() if other != name}
    [term], line = rewritten([term], {}, others), ledger.domain.at(others)
    function, provisos = with_provisos(line, evaluate, term)
    slope = derivative_at(term, [name], present, Ledger(line))
    for condition in provisos.supposed:
        ledger.note(f"the function of {name} holds where {as_sympy(condition)}")
    entry = Entry(str(name), "", {}, present.get(name))
    if symbols_of([function]) - {name}:
        return SlopeRow(entry, slope, function)
    moved = Range(*Domain(provisos.given).spans.get(name, Span()))
    if near is not None:
        moved, line = near, line.narrowed(*inside(symbol(name), near))
    return SlopeRow(entry, slope, function, reach_of(term, name, Ledger(line)), moved=moved)


def _near(value: Number, span: Range, share: Fraction) -> Range:
    """Give or take a share of the distance to the nearer end of its range, or else to 0."""
    gaps = [absolute(value - end) for end in span[:2] if end is not None] or [absolute(value)]
    margin = share * reduce(smaller, gaps)
    return Range(value - margin, value + margin)
