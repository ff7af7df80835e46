"""Gaussian elimination on rows whose entries may be formulas.

A row is its coefficients and then a constant, so [1, 1, -a] stands for x + y - a. Whether a formula
can be a pivot is judged by its value at one point, so a solution holds around that point.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from exactprob.algebra.formula import Number, divide
from exactprob.beliefs.linear_programs import rational


def echelon(
    rows: Sequence[list[Number]], here: Callable[[Number], Number]
) -> dict[int, list[Number]]:
    """Independent rows by their leading column, where each has 1. `here` evaluates an entry."""
    pivots: dict[int, list[Number]] = {}
    for row in rows:
        for column, pivot in pivots.items():
            row = [a - row[column] * b for a, b in zip(row, pivot, strict=True)]
        lead = next((i for i, entry in enumerate(row[:-1]) if here(entry) != 0), None)
        if lead is not None:
            pivots[lead] = [divide(entry, row[lead]) for entry in row]
    return pivots


def solution_near(pivots: dict[int, list[Number]], start: Sequence[Number]) -> list[Number]:
    """The solution of these rows that agrees with `start` in the columns that they leave free."""
    values = list(start)
    for column, row in reversed(pivots.items()):
        values[column] -= row_value(row, values)
    return values


def vertex(rows: Sequence[list[Number]], values: list[Number]) -> list[Number]:
    """Slide a solution of `rows <= 0` until its tight rows fix it.

    A value left free would stay a constant, and could serve only a sliver of the symbols' domain.
    """
    for free in range(len(values)):
        pivots = echelon([row for row in rows if row_value(row, values) == 0], lambda entry: entry)
        if free not in pivots:
            moved = solution_near(pivots, [v + 1 if i == free else v for i, v in enumerate(values)])
            changes = ((row_value(row, values), row_value(row, moved)) for row in rows)
            steps = [Fraction(rational(divide(a, a - b))) for a, b in changes if a != b]
            step = min(steps, key=abs, default=0)
            values = [v + step * (m - v) for v, m in zip(values, moved, strict=True)]
    return values


def row_value(row: Sequence[Number], values: Sequence[Number]) -> Number:
    return sum((a * b for a, b in zip(row, values, strict=False) if a != 0), row[-1])
