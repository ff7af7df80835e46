"""The one linear program that every linear question comes down to.

Over weights on worlds that give the `norm` the value 1, make t as large as it can be, where each
constraint says `form >= margin * t`, or `form = 0`. With no margins, it asks only for a solution.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob.algebra.formula import Number
from exactprob.beliefs.statements import Form, LinearClaim
from exactprob.beliefs.worlds import Codes, Worlds
from exactprob.inference.factors import Array


class Constraint(NamedTuple):
    form: Form
    equal: bool = False
    margin: bool = False


def weakly(rows: Iterable[LinearClaim]) -> list[Constraint]:
    """The rows, with each strict one allowed to hold with equality."""
    return [Constraint(row.form, row.relation == "=") for row in rows]


class ProgramSolution(NamedTuple):
    """`weights` is None if there is no solution, and `t` is None if there is no largest t."""

    weights: dict[Codes, Number] | None
    t: Number | None
    # One for each constraint, and then the norm's. In no world is their combination above 0.
    multipliers: list[Number]


class SimplexColumn(NamedTuple):
    """An unknown: a world's weight, a constraint's slack, a part of t, or a temporary excess."""

    kind: str  # "world", "slack", "t" or "excess"
    which: Codes | int  # the world, the row, or the sign of t


class LinearProgram:
    def __init__(self, worlds: Worlds, constraints: Sequence[Constraint], norm: Form) -> None:
        self.worlds, self.constraints = worlds, constraints
        self.size = len(constraints) + 1
        self.matrix = np.zeros((self.size, len(worlds.masses)), dtype=object)
        self.scales = []  # that made each row whole
        for row, form in zip(self.matrix, [*(c.form for c in constraints), norm], strict=True):
            row[:], scale = integer_weights(form, worlds)
            self.scales.append(scale)
        margins = [-scale * c.margin for scale, c in zip(self.scales, constraints, strict=False)]
        self.margins = np.array([*margins, 0], dtype=object)
        self.slacks = [row for row, constraint in enumerate(constraints) if not constraint.equal]

    def in_floats(self) -> tuple[Array, Array]:
        """The matrix and the margins, at the rows' own scale."""
        scales = np.array(self.scales, dtype=object)
        return (self.matrix / scales[:, None]).astype(float), (self.margins / scales).astype(float)

    def column(self, column: SimplexColumn) -> Array:
        kind, which = column
        if isinstance(which, tuple):
            return self.matrix[:, self.worlds.truths([which])[:, 0]].sum(axis=1)
        if kind == "t":
            return self.margins * which
        unit = np.zeros(self.size, dtype=object)
        unit[which] = -1 if kind == "slack" else 1
        return unit


def integer_weights(form: Form, worlds: Worlds) -> tuple[Array, int]:
    """A form as a whole weight for each mass, and the factor that made them whole."""
    scale = math.lcm(*(Fraction(c).denominator for c in form.values()))  # type: ignore[arg-type]
    weights = np.zeros(len(worlds.masses), dtype=object)
    for mass, coefficient in form.items():
        weights[worlds.position[mass]] = int(coefficient * scale)  # type: ignore[arg-type]
    return weights, scale
