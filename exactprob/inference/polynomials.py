"""Elimination when tables hold formulas.

One polynomial entry would slow every table that it touches. So with few symbols, a table becomes a
table of integers with one more axis, for its monomials, which is kept to the end. With more, the
entries are FLINT polynomials. If even those grow huge, the caller keeps the formula nested.

The table (p, 1 - p) has the monomials 1 and p, so it becomes ((0, 1), (1, -1)). The result is linear
in each table, so its coefficients come out of an elimination that sees only integers.
"""

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from exactprob import limits
from exactprob.algebra.formula import Atoms, Formula, align
from exactprob.algebra.integer_polynomials import Polynomial, ring
from exactprob.errors import LimitError
from exactprob.inference.eliminate import eliminate
from exactprob.inference.factors import Array, Link, Scope, Sizes, TableFactor, contract
from exactprob.model.expression import new_key

_MOST_MONOMIALS = 64
_UNCOUNTED_TERMS = 100

Exponents = tuple[int, ...]


class TooLongError(LimitError):
    """The expanded formula would be too long to be of use."""


def eliminate_formulas(
    factors: Sequence[TableFactor], sizes: Sizes, keep: Scope
) -> tuple[list[Any], Atoms, list[Polynomial]]:
    """The result's entries as polynomials, their atoms, and the denominators multiplied away."""
    symbolic = [position for position, (_, _, bits) in enumerate(factors) if bits == math.inf]
    factors, atoms, denominators = _cleared(factors, symbolic)
    few = symbolic if len(atoms) < _MOST_MONOMIALS else []
    monomials = [_monomials(table, len(atoms)) for table in _tables_at(factors, few)]
    if not (atoms and few) or math.prod(map(len, monomials)) > _MOST_MONOMIALS:
        return (
            eliminate(factors, sizes, keep, _contract_if_short).ravel().tolist(),
            atoms,
            denominators,
        )
    axes = {new_key(): len(among) for among in monomials}
    for position, among, axis in zip(symbolic, monomials, axes, strict=True):
        scope, table, _ = factors[position]
        table = _coefficients(table, among)
        factors[position] = (*scope, axis), table, math.log2(np.abs(table).sum() + 1)
    result = eliminate(factors, {**sizes, **axes}, (*keep, *axes))
    products = [
        tuple(map(sum, zip(*parts, strict=True))) for parts in itertools.product(*monomials)
    ]
    entries = []
    for coefficients in result.reshape(-1, len(products)).tolist():
        terms: dict[Exponents, int] = {}
        for monomial, coefficient in zip(products, coefficients, strict=True):
            terms[monomial] = terms.get(monomial, 0) + coefficient
        entries.append(ring(len(atoms)).from_dict(terms))
    return entries, atoms, denominators


def _tables_at(factors: Sequence[TableFactor], positions: Sequence[int]) -> list[Array]:
    return [table for _, table, _ in map(factors.__getitem__, positions)]


def _cleared(
    factors: Sequence[TableFactor], symbolic: Sequence[int]
) -> tuple[list[TableFactor], Atoms, list[Polynomial]]:
    """Each symbolic table times its common denominator, as polynomials in the same atoms."""
    entries = (entry for table in _tables_at(factors, symbolic) for entry in table.flat)
    formulas = list(dict.fromkeys(entry for entry in entries if type(entry) is Formula))
    atoms, pairs = align(formulas)
    parts = dict(zip(formulas, pairs, strict=True))
    result, denominators = list(factors), []
    for position in symbolic:
        scope, table, bits = factors[position]
        flat = table.ravel().tolist()
        bottoms = [parts[entry][1] for entry in flat if type(entry) is Formula]
        common: Any = reduce(lambda a, b: a * b / a.gcd(b), bottoms) if bottoms else 1
        denominators.append(common)
        scale = int(common.leading_coefficient()) if bottoms and common.is_constant() else common
        scaled = np.empty(len(flat), dtype=object)
        for index, entry in enumerate(flat):
            top, bottom = parts[entry] if type(entry) is Formula else (entry, None)
            scaled[index] = top * (scale if bottom is None else common / bottom)
        result[position] = (scope, scaled.reshape(table.shape), bits)
    return result, atoms, denominators


def _monomials(table: Array, atoms: int) -> list[Exponents]:
    found = (m for entry in table.flat if type(entry) is not int for m in entry.monoms())
    return list(dict.fromkeys([(0,) * atoms, *(tuple(map(int, m)) for m in found)]))


def _coefficients(table: Array, monomials: Sequence[Exponents]) -> Array:
    rows = np.zeros((table.size, len(monomials)), dtype=object)
    rows[:, 0] = [entry if type(entry) is int else 0 for entry in table.flat]
    for row, entry in zip(rows, table.flat, strict=True):
        if type(entry) is not int:
            row[:] = [int(entry[monomial]) for monomial in monomials]
    return rows.reshape(*table.shape, len(monomials))


def _contract_if_short(
    factors: Sequence[TableFactor], scope: Scope, cells: int, sizes: Sizes
) -> TableFactor:
    """`contract`, unless the polynomials could come out too long."""
    tables = [table for _, table, bits in factors if bits == math.inf and type(table) is not Link]
    longest = [
        max((e for e in table.flat if type(e) is not int), key=len, default=None)
        for table in tables
    ]
    parts = [part for part in longest if part is not None and len(part)]
    terms = math.prod(map(len, parts))
    if terms > _UNCOUNTED_TERMS:
        degrees = zip(*(part.degrees() for part in parts), strict=True)
        terms = min(terms, math.prod(int(sum(d)) + 1 for d in degrees))
        # Each term holds every symbol's exponent, so with many symbols it costs more.
        most = limits.ENTRY_TERMS // max(parts[0].context().nvars() // 32, 1)
        if terms > most or terms * math.prod(sizes[v] for v in scope) > limits.TABLE_TERMS:
            raise TooLongError(
                f"the expanded formula could have over {min(terms, most):,} terms in an entry; "
                "ask for one probability at a time, or give some symbols values"
            )
    limits.time_left()
    return contract(factors, scope, cells, sizes)
