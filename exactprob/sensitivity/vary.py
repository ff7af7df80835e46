"""Turning table entries into symbols. The rest of each row makes up the total."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.conditions import compare, is_zero
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Rational, Symbol, divide, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.errors import InputError, listing
from exactprob.inference.finite import evidence
from exactprob.model.expression import RANDOM, SYMBOLIC, Const, Expr, Values
from exactprob.model.knowledge import Knowledge, VariedRow
from exactprob.model.laws import check_probability
from exactprob.model.measures import Measure
from exactprob.model.states import Kind, State, spell_state
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Table, Variable, entries_of, name_row
from exactprob.sensitivity import priors
from exactprob.sensitivity.model_rows import inside


class Variation(NamedTuple):
    entry: Expr  # a term such as P(X = x | its parents)
    value: Number | None  # None for a symbol that has the entry's own name
    uniformly: bool = False
    doubt: Range | Expr | None = None  # the interval that it lies in, or a draw from its prior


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


def entry_name(variable: str, state: State, given: str) -> str:
    """As the language writes an entry: P(not A | B = high)."""
    own = f"{variable} = {spell_state(state)}"
    if isinstance(state, bool):
        own = variable if state else f"not {variable}"
    return f"P({own} | {given})" if given else f"P({own})"


def symbol_for(entry: Expr, knowledge: Knowledge) -> Symbol | None:
    """The symbol that an entry is, or that is named outright."""
    if isinstance(entry, Const):
        return _bare(entry.value)
    if not isinstance(entry, Measure):
        return None
    table, place, column = locate(rewritten([entry], knowledge.successors)[0])
    return _bare(divide(table.entries.weights[(*place, column)], table.entries.total))


def _bare(value: object) -> Symbol | None:
    if isinstance(value, Formula) and value.as_atom in value.bare_symbols:
        return value.bare_symbols[0]
    return None


def vary(knowledge: Knowledge, variations: Iterable[Variation]) -> Knowledge:
    named = [_with_symbol(variation, knowledge) for variation in variations]
    varied = _with_entries(knowledge, [v for v in named if not isinstance(v.entry, Const)])
    for _, value, _, doubt in named:
        if doubt is None:
            continue
        if (name := _bare(value)) is None:
            raise InputError("a prior or an interval is for one entry, or for one symbol")
        if name in varied.priors or name not in varied.symbols.values():
            fault = "is varied twice" if name in varied.priors else "is no symbol of the model"
            raise InputError(f"{name} {fault}")
        varied = (
            _in_range(varied, name, doubt)
            if isinstance(doubt, Range)
            else _with_prior(varied, name, doubt)
        )
    if any(isinstance(variation.doubt, Expr) for variation in named):
        priors.require_valid(varied.priors, varied.domain)
    return varied


def _with_symbol(variation: Variation, knowledge: Knowledge) -> Variation:
    entry, value, _, doubt = variation
    if value is None and doubt is None:
        raise InputError(
            "`vary` needs `as p`, an interval `in [0.1, 0.2]`, or a prior `~ beta(2, 8)`"
        )
    if isinstance(entry, Const) and value is None:
        return variation._replace(value=entry.value)
    table, place, column = locate(rewritten([entry], knowledge.successors)[0])
    given = name_row(table.args, [p.states[i] for p, i in zip(table.args, place, strict=True)])
    own = symbol(entry_name(repr(table), table.states[column], given))
    return variation._replace(value=own) if value is None else variation


def _in_range(knowledge: Knowledge, name: Symbol, span: Range) -> Knowledge:
    """It keeps the number that it replaced as its present value, if that is inside the range."""
    low, high = rational_ends(span)
    old = knowledge.present.get(name)
    is_kept = old is not None and compare(old, ">", low) is True and compare(old, "<", high) is True
    return replace(
        knowledge,
        assumptions=(*knowledge.assumptions, *inside(symbol(name), span)),
        present={**knowledge.present} | ({} if is_kept else {name: divide(low + high, 2)}),
        intervals=knowledge.intervals | {name},
    )


def rational_ends(span: Range) -> tuple[Rational, Rational]:
    low, high = span[:2]
    if not (
        isinstance(low, int | Fraction)
        and isinstance(high, int | Fraction)
        and 0 <= low <= high <= 1
    ):
        raise InputError(
            "an interval entry runs from one probability up to another, as in [0.1, 0.2]"
        )
    return low, high


def _with_prior(knowledge: Knowledge, name: Symbol, draw: Expr) -> Knowledge:
    has_parents = any(arg.flags & RANDOM for arg in draw.args)
    if draw.kind is not Kind.NUMBER or draw.flags & SYMBOLIC or has_parents:
        raise InputError("a prior is the law of one number, with numbers for its own parameters")
    own = {name: draw.fresh() if isinstance(draw, Variable) else draw}
    present = {**knowledge.present, name: priors.mean_of(name, own)}
    return replace(knowledge, priors={**knowledge.priors, **own}, present=present)


def _with_entries(knowledge: Knowledge, variations: Iterable[Variation]) -> Knowledge:
    rows = dict(knowledge.varied)
    touched: dict[Table, set[tuple[int, ...]]] = {}
    for entry, value, uniformly, _ in variations:
        assert value is not None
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
            if (name := _bare(value)) is not None and name not in knowledge.priors:
                old = None if _is_unknown(row.original) else row.original[column]
                replaced.setdefault(name, set()).add(old)
    return {
        name: old
        for name, olds in replaced.items()
        for old in olds
        if len(olds) == 1 and old is not None
    }


def _is_unknown(row: Sequence[Number]) -> bool:
    return all(map(is_zero, row))


def _with_rows(table: Table, rows: dict[tuple[int, ...], VariedRow]) -> Table:
    weights, total, _, constraints, divisors, _ = table.entries
    weights, ledger = weights.copy(), Ledger(Domain(constraints))
    for divisor in divisors:
        ledger.nonzero(divisor)
    for place, (original, entries, uniformly) in rows.items():
        left = 1 - sum(entries.values())
        others = [column for column in range(len(original)) if column not in entries]
        if not others and not is_zero(left):
            raise InputError(f"every entry of a row of {table!r} is varied; leave one to follow")
        for value in (*entries.values(), left):
            for condition in check_probability(value):
                ledger.narrow(condition)
        if _is_unknown(original) and len(others) > 1 and not (uniformly or is_zero(left)):
            continue  # nothing says how the others share what is left, so the row stays unknown
        rest = sum(original[column] for column in others)
        for column in others:
            even = uniformly or is_zero(rest)
            share = divide(1, len(others)) if even else ledger.divide(original[column], rest)
            weights[(*place, column)] = left * share * total
        for column, value in entries.items():
            weights[(*place, column)] = value * total
    changed = entries_of(weights.ravel().tolist(), weights.shape, total, ledger.domain)
    return Table(table.name, table.states, table.args, changed)
