"""A walk that steps down by at most 1, from some height until it first comes to 0.

From the height y it comes there with probability q^y, where q is the least root of E(q^J) = 1 for
its jump J. Each moment of what it gains on the way solves a linear recurrence in y with constant
coefficients, and so is q^y times a polynomial. With a second barrier there is such a term for each
of two roots (Feller, volume 1, chapter XIV).
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from exactprob.algebra.balls import infinity
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    factorised,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.powers import power, sqrt
from exactprob.algebra.real_roots import real_roots
from exactprob.algebra.summands import coefficients
from exactprob.algebra.unevaluated import Crossing
from exactprob.calculus.division import listed
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes.path_totals import Orders, below
from exactprob.inference.processes.transforms import is_rational_in

HEIGHT = Dummy("height")


class Tilt(NamedTuple):
    """A root q of E(q^J) = 1, with E(q^J * J^k) for each k."""

    root: Number
    moment: Callable[[int], Number]

    def shifted(self, value: Number) -> Number:
        """E(q^J * g(y + J)), for a polynomial g."""
        found: Number = 0
        for order in range(len(listed(value, HEIGHT))):
            found += divide(value * self.moment(order), math.factorial(order)) if order else value
            value = derivative(value, HEIGHT)
        return found

    def solved(self, wanted: Number) -> Number:
        """A polynomial g that is 0 at 0, and exceeds its shift by this one."""
        found: Number = 0
        lift = 2 if self.moment(1) == 0 else 1
        while parts := listed(wanted, HEIGHT):
            term = raised(symbol(HEIGHT), len(parts) - 1 + lift)
            excess = term - self.shifted(term)
            scale = divide(parts[-1], listed(excess, HEIGHT)[-1])
            found, wanted = found + scale * term, wanted - scale * excess
        return found


class Descent:
    """The moments of the totals, counted only if the walk comes to 0 before it comes to `top`.

    `gain` gives those of what one step adds, as formulas in HEIGHT.
    """

    def __init__(
        self, tilts: Sequence[Tilt], top: Number | None, gain: Callable[[Orders], Number]
    ) -> None:
        self.tilts, self.top, self.gain = tilts, top, gain
        self._terms = cache(self._solution)

    def moment(self, orders: Orders, height: Number) -> Number:
        terms = self._terms(orders)
        return infinity() if terms is None else self._at(terms, height)

    def _at(self, terms: Sequence[Number], height: Number) -> Number:
        pairs = zip(self.tilts, terms, strict=True)
        return sum(power(tilt.root, height) * replaced(g, {HEIGHT: height}) for tilt, g in pairs)

    def _solution(self, orders: Orders) -> list[Number] | None:
        """The polynomial for each tilt. None if the moment is infinite."""
        wanted: list[Number] = [0] * len(self.tilts)
        for part, rest, ways in below(orders):
            if (gain := self.gain(rest)) == 0:
                continue
            if coefficients(gain, HEIGHT) is None:
                raise OutOfReachError(
                    "this walk's pace changes with its place, so only where it stops is within reach"
                )
            if self.top is None and self.tilts[0].moment(1) == 0:
                return None  # with no drift it comes back, but not in a finite mean time
            terms = self._terms(part)
            assert terms is not None
            for place, tilt in enumerate(self.tilts):
                wanted[place] += ways * gain * tilt.shifted(terms[place])
        terms = [tilt.solved(part) for tilt, part in zip(self.tilts, wanted, strict=True)]
        terms[0] += int(not any(orders))
        if self.top is None:
            return terms
        free: list[Number] = [symbol(HEIGHT)] if len(self.tilts) == 1 else [1, -1]  # 0 at 0
        scale = divide(self._at(terms, self.top), self._at(free, self.top))
        return [term - scale * part for term, part in zip(terms, free, strict=True)]


def least_fixed_point(pgf: Number, z: Symbol, region: Region) -> Number:
    """The root of f(z) = z in [0, 1), for a generating function whose mean is above 1."""
    if replaced(pgf, {z: 0}) == 0:
        return 0
    gap = divide(symbol(z) - pgf, 1 - symbol(z))  # it rises through 0, since f is convex
    if not is_rational_in(gap, z):
        return symbol(Crossing.over(gap, z, 0, 1))
    roots: list[Number] = []
    for parts in (listed(factor, z) for factor, _ in factorised(gap.numerator)[1]):
        if len(parts) == 2:
            roots.append(divide(-parts[0], parts[1]))
        elif len(parts) > 2 and not any(isinstance(part, Formula) for part in parts):
            roots += real_roots(parts)
        elif len(parts) == 3:
            c, b, a = parts
            roots += [divide(sign * sqrt(b * b - 4 * a * c) - b, 2 * a) for sign in (1, -1)]
    for root in roots:
        if len(roots) == 1 == len(listed(gap.numerator, z)) - 1:
            return root
        inside = region.narrowed(compare(root.denominator, "!="))
        if inside.decide(every([compare(root, ">="), compare(root, "<", 1)])):
            return root
    return symbol(Crossing.over(gap, z, 0, 1))
