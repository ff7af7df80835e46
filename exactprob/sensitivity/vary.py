"""Turning table entries into symbols. The rest of each row makes up the total."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Formula, Number, Symbol, divide
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, listing
from exactprob.inference.finite import evidence
from exactprob.model.expression import Expr, Values
from exactprob.model.knowledge import Knowledge, VariedRow
from exactprob.model.laws import check_probability
from exactprob.model.measures import Measure
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Table, entries_of


class Variation(NamedTuple):
    entry: Expr  # a term such as P(X = x | its parents)
    value: Number
    uniformly: bool = False


def locate(entry: Expr) -> tuple[Table, tuple[int, ...], int]:
    """The table, row and column that a term names."""
    is_chance = isinstance(entry, Measure) and entry.symbol == "P"
    own, given = map(evidence, entry.args) if is_chance else (None, None)
    if not (own and given) or own.events or len(own.findings) != 1:
        raise InputError("`vary` takes one entry of a table, such as P(X = high | A, not B)")
    [(table, column)] = own.findings.items()
    if table.derived:
        raise InputError(
            f"{table!r} is worked out from other variables, and has no table to vary; "
            "put a symbol in its definition instead"
        )
    if given.events or given.findings.keys() != set(table.args):
        parents = (
            f"a state for each of {listing(map(repr, table.args))}" if table.args else "nothing"
        )
        raise InputError(f"an entry of {table!r} has, after its bar, {parents}")
    return table, tuple(given.findings[parent] for parent in table.args), column


def vary(knowledge: Knowledge, variations: Iterable[Variation]) -> Knowledge:
    rows = dict(knowledge.varied)
    touched: dict[Table, set[tuple[int, ...]]] = {}
    for entry, value, uniformly in variations:
        table, place, column = locate(rewritten([entry], knowledge.successors)[0])
        before = [divide(weight, table.entries.total) for weight in table.entries.weights[place]]
        row = rows.get((repr(table), place), VariedRow(before, {}, False))
        if column in row.entries:
            raise InputError(f"{entry!r} is varied twice")
        entries = {**row.entries, column: value}
        rows[repr(table), place] = VariedRow(row.original, entries, uniformly or row.uniformly)
        touched.setdefault(table, set()).add(place)
    new = {t: _with_rows(t, {p: rows[repr(t), p] for p in places}) for t, places in touched.items()}
    return replace(
        knowledge.changed(edits=new), varied=rows, present=_present(knowledge, rows.values())
    )


def _present(knowledge: Knowledge, rows: Iterable[VariedRow]) -> Values:
    """The number that each symbol replaced. One that replaced several, or an unknown, has none."""
    replaced: dict[Symbol, set[Number | None]] = {
        name: {value} for name, value in knowledge.present.items()
    }
    for row in rows:
        for column, value in row.entries.items():
            if isinstance(value, Formula) and value.as_atom in value.bare_symbols:
                old = None if _is_unknown(row.original) else row.original[column]
                replaced.setdefault(value.bare_symbols[0], set()).add(old)
    return {
        name: old
        for name, olds in replaced.items()
        for old in olds
        if len(olds) == 1 and old is not None
    }


def _is_unknown(row: Sequence[Number]) -> bool:
    return all(map(is_zero, row))


def _with_rows(table: Table, rows: dict[tuple[int, ...], VariedRow]) -> Table:
    weights, total, _, constraints, divisors = table.entries
    weights, domain = weights.copy(), Ledger(constraints)
    for divisor in divisors:
        domain.nonzero(divisor)
    for place, (original, entries, uniformly) in rows.items():
        left = 1 - sum(entries.values())
        others = [column for column in range(len(original)) if column not in entries]
        if not others and not is_zero(left):
            raise InputError(f"every entry of a row of {table!r} is varied; leave one to follow")
        for value in (*entries.values(), left):
            for condition in check_probability(value):
                domain.narrow(condition)
        if _is_unknown(original) and len(others) > 1 and not (uniformly or is_zero(left)):
            continue  # nothing says how the others share what is left, so the row stays unknown
        rest = sum(original[column] for column in others)
        for column in others:
            even = uniformly or is_zero(rest)
            share = divide(1, len(others)) if even else domain.divide(original[column], rest)
            weights[(*place, column)] = left * share * total
        for column, value in entries.items():
            weights[(*place, column)] = value * total
    changed = entries_of(weights.ravel().tolist(), weights.shape, total, domain)
    return Table(table.name, table.states, table.args, changed)
