"""Where a condition on one symbol holds: a union of intervals with algebraic ends."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.libraries import flint, sympy
from exactprob.numbers.conditions import RELATIONS, Junction, Sign, Truth, formulas_in
from exactprob.numbers.formula import Number, Polynomial, Sympy, divide, to_sympy
from exactprob.numbers.solver import real_root


class Range(NamedTuple):
    """All the values that something can take. An end of None is infinite."""

    low: Number | None
    high: Number | None
    low_attained: bool = True
    high_attained: bool = True


class _Root(NamedTuple):
    """The only root of an irreducible polynomial between two fractions."""

    low: Fraction
    high: Fraction
    polynomial: Any
    index: int  # type: ignore[assignment]

    def value(self) -> Number:
        if self.low == self.high:
            return divide(self.low, 1)
        return real_root(list(map(int, self.polynomial.coeffs())), self.index)

    def narrowed(self) -> "_Root":
        middle = (self.low + self.high) / 2
        if _sign(self.polynomial, middle) == _sign(self.polynomial, self.low):
            return self._replace(low=middle)
        return self._replace(high=middle)


def where(truth: Truth) -> list[Range]:
    """The solutions of a polynomial condition on one symbol, from left to right.

    Nothing changes sign between neighbouring roots, so one point stands for each gap.
    """
    parts = (part for formula in formulas_in(truth) for part in (formula.top, formula.bottom))
    factors = {str(f): f for part in parts for f, _ in _univariate(part).factor()[1]}
    roots = _separated([root for factor in factors.values() for root in _roots(factor)])
    gaps = [(a.high + b.low) / 2 for a, b in itertools.pairwise(roots)]
    gaps = [roots[0].low - 1, *gaps, roots[-1].high + 1] if roots else [Fraction(0)]
    ranges: list[Range] = []
    start: tuple[Number | None, bool] | None = (None, False) if _holds(truth, gaps[0]) else None
    for root, after in zip(roots, gaps[1:], strict=True):
        on, beyond = _holds(truth, after, root.polynomial), _holds(truth, after)
        if start is None and on:
            start = root.value(), True
        if start is not None and not (on and beyond):
            ranges.append(Range(start[0], root.value(), start[1], on))
            start = None
        if start is None and beyond:
            start = root.value(), False
    return ranges if start is None else [*ranges, Range(start[0], None, start[1], False)]


def _univariate(polynomial: Polynomial) -> Any:
    terms = {int(powers[0]): coefficient for powers, coefficient in polynomial.terms()}
    return flint.fmpz_poly([terms.get(power, 0) for power in range(max(terms) + 1)])


def _roots(factor: Any) -> Iterator[_Root]:
    coefficients = list(map(int, factor.coeffs()))
    if len(coefficients) == 2:
        root = Fraction(-coefficients[0], coefficients[1])
        yield _Root(root, root, factor, 0)
        return
    spans = sympy.Poly(coefficients[::-1], sympy.Dummy()).intervals(sqf=True)
    for index, ends in enumerate(spans):
        low, high = (Fraction(int(end.p), int(end.q)) for end in ends)
        yield _Root(low, high, factor, index)


def _separated(roots: list[_Root]) -> list[_Root]:
    while True:
        roots.sort(key=lambda root: root.low)
        if all(a.high < b.low for a, b in itertools.pairwise(roots)):
            return roots
        roots = [root if root.low == root.high else root.narrowed() for root in roots]


def _sign(polynomial: Any, point: Fraction) -> int:
    value = polynomial(flint.fmpq(point.numerator, point.denominator))
    return int(value > 0) - int(value < 0)


def _holds(truth: Truth, point: Fraction, vanishing: Any = None) -> bool:
    """The truth at a point; or, given `vanishing`, at that factor's root just before the point."""
    if isinstance(truth, Junction):
        parts = (_holds(part, point, vanishing) for part in truth.parts)
        return all(parts) if truth.every else any(parts)
    if not isinstance(truth, Sign):
        return bool(truth)  # being whole is for the caller to apply
    top, bottom = (
        0 if vanishing is not None and p.gcd(vanishing).degree() > 0 else _sign(p, point)
        for p in map(_univariate, (truth.formula.top, truth.formula.bottom))
    )
    return bool(bottom and RELATIONS[truth.relation](top * bottom, 0))


def as_set(ranges: list[Range]) -> Sympy:
    intervals = (
        sympy.Interval(
            -sympy.oo if low is None else to_sympy(low),
            sympy.oo if high is None else to_sympy(high),
            not low_attained,
            not high_attained,
        )
        for low, high, low_attained, high_attained in ranges
    )
    return sympy.Union(*intervals)
