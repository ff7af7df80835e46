"""Showing that a result does not depend on the rows of tables that nothing fixes.

In a factor, such a row has a stand-in that gives every state some weight. So if the row's case has
no weight in the product, it has none whatever the row holds. The rows that are left become symbols,
and the result has to be free of them.

With P(B | A) unknown, P(B | not A) never reaches the row. P(A or B) reaches it, but the row's
symbols sum to 1 there. P(B) keeps them, and is refused.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactprob.algebra.formula import Formula, Symbol, quotient, symbol, symbols_of
from exactprob.errors import InputError
from exactprob.inference.eliminate import eliminate
from exactprob.inference.factors import Array, Link, Scope, Sizes, TableFactor
from exactprob.inference.polynomials import TooLongError, eliminate_formulas
from exactprob.model.states import State
from exactprob.model.variables import Table, unknown_row

# Past these sizes, a row that can be reached is taken to matter.
_MOST_SYMBOLS = 24
_MOST_OUTCOMES = 10_000


class Gap(NamedTuple):
    """The unknown rows in one factor."""

    table: Table
    position: int  # of the factor
    # Each row's place in the factor, and its parents' states.
    rows: dict[tuple[int, ...], tuple[State, ...]]
    found: int | None  # the table's own state, if that is a finding
    total: int  # of each row

    def fail(self) -> InputError:
        return unknown_row(self.table, next(iter(self.rows.values())))


def require_irrelevant(
    gaps: Sequence[Gap], factors: Sequence[TableFactor], sizes: Sizes, keep: Scope, relative: bool
) -> None:
    """Refuse unless the weights of `keep`, or if `relative` their ratios, are free of these rows."""
    gaps = list(_reached(gaps, factors, sizes))
    if not gaps:
        return
    count = sum(len(gap.rows) * (len(gap.table.states) - 1) for gap in gaps)
    if count > _MOST_SYMBOLS or math.prod(sizes[v] for v in keep) > _MOST_OUTCOMES:
        raise gaps[0].fail()
    factors = list(factors)
    owners: dict[frozenset[Symbol], tuple[Table, tuple[State, ...]]] = {}
    for gap in gaps:
        scope, weights, _ = factors[gap.position]
        weights = np.array(weights, dtype=object)
        for place, parents in gap.rows.items():
            free = [symbol(f"unknown {len(owners)} {k}") for k in range(len(gap.table.states) - 1)]
            owners[symbols_of(free)] = gap.table, parents
            row = [chance * gap.total for chance in (*free, 1 - sum(free))]
            weights[place] = row if gap.found is None else row[gap.found]
        factors[gap.position] = scope, weights, math.inf
    try:
        entries, atoms, _ = eliminate_formulas(factors, sizes, keep)
    except TooLongError:
        raise gaps[0].fail() from None
    total = sum(entries) if relative else 1
    left = symbols_of(quotient(atoms, entry, total) for entry in entries)
    for names, (table, parents) in owners.items():
        if names & left:
            raise unknown_row(table, parents)


def _reached(gaps: Sequence[Gap], factors: Sequence[TableFactor], sizes: Sizes) -> Iterator[Gap]:
    """Each gap without the rows whose case cannot happen."""
    supports = list(map(_support, factors))
    for gap in gaps:
        parents = tuple(v for v in factors[gap.position][0] if v != gap.table.key)
        ways = np.asarray(eliminate(supports, sizes, parents))
        if rows := {place: states for place, states in gap.rows.items() if ways[place]}:
            yield gap._replace(rows=rows)


def _support(factor: TableFactor) -> TableFactor:
    """The factor with 1 for each weight that is not 0."""
    scope, weights, _ = factor
    if isinstance(weights, Link):
        return factor
    marks = [int(isinstance(weight, Formula) or weight != 0) for weight in weights.flat]
    support: Array = np.array(marks, dtype=object).reshape(weights.shape)
    return scope, support, math.log2(weights.size)
