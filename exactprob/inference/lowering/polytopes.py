"""Exact integrals over the part of a unit cube that some linear inequalities leave.

The region is kept as simplices. A hyperplane cuts a simplex by cutting, in turn, each edge that
crosses it, and a monomial's mean over a simplex is a ratio of factorials.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.formula import Formula, Number, Sympy, collect, divide, symbol

MOST_DIMENSIONS = 5


class Simplex(NamedTuple):
    corners: tuple[tuple[Number, ...], ...]
    volume: Number


class Polytope:
    """Where each of `sides` is positive. `sign` decides numbers that have other symbols in them."""

    def __init__(
        self, names: Sequence[Sympy], sides: Sequence[Number], sign: Callable[[Number], int]
    ):
        what = "this compares {} continuous variables"
        limits.require(len(names), MOST_DIMENSIONS, what, "only a few can be integrated exactly")
        self.names, self.sign = names, sign
        size = len(names)
        self.simplices = [
            Simplex(
                tuple(
                    tuple(int(order[axis] < step) for axis in range(size))
                    for step in range(size + 1)
                ),
                divide(1, math.factorial(size)),
            )
            for order in itertools.permutations(range(size))
        ]
        for side in sides:
            self.simplices = self._cut(side)

    def _heights(self, side: Number) -> Callable[[tuple[Number, ...]], Number]:
        terms = collect(side, self.names)
        slopes = [
            terms.get(tuple(int(a == axis) for a in range(len(self.names))), 0)
            for axis in range(len(self.names))
        ]
        level = terms.get((0,) * len(self.names), 0)
        return lambda corner: sum((s * x for s, x in zip(slopes, corner, strict=True)), level)

    def signs(self, side: Number) -> set[int]:
        """The signs that a linear formula takes inside the region."""
        height = self._heights(side)
        corners = {corner for simplex in self.simplices for corner in simplex.corners}
        return {self.sign(height(corner)) for corner in corners} - {0}

    def _cut(self, side: Number) -> list[Simplex]:
        height, kept, stack = self._heights(side), [], list(self.simplices)
        while stack:
            limits.time_left()
            corners, volume = simplex = stack.pop()
            signs = [self.sign(height(corner)) for corner in corners]
            if 1 in signs and -1 in signs:
                up, down = signs.index(1), signs.index(-1)
                share = divide(height(corners[up]), height(corners[up]) - height(corners[down]))
                crossing = tuple(
                    a + share * (b - a) for a, b in zip(corners[up], corners[down], strict=True)
                )
                for lost, part in ((down, share), (up, 1 - share)):
                    stack.append(
                        Simplex((*corners[:lost], crossing, *corners[lost + 1 :]), volume * part)
                    )
            elif 1 in signs:
                kept.append(simplex)
        return kept

    def integral(self, value: Number) -> Number:
        if not isinstance(value, Formula) or value.symbols.isdisjoint(self.names):
            return value * sum(simplex.volume for simplex in self.simplices)
        size, total = len(self.names), 0
        for (origin, *others), volume in self.simplices:
            limits.time_left()
            steps = list(zip(others, map(symbol, self.names), strict=True))
            moved = {
                name: sum(
                    ((corner[axis] - origin[axis]) * step for corner, step in steps), origin[axis]
                )
                for axis, name in enumerate(self.names)
            }
            for powers, coefficient in collect(value.at(moved), self.names).items():
                ways = math.prod(map(math.factorial, (size, *powers)))
                total += volume * coefficient * divide(ways, math.factorial(size + sum(powers)))  # type: ignore[assignment]
        return total
