"""Bounds on a polynomial over a box, with no solver.

Put x = (low + high*t)/(1 + t), which runs over [low, high) as t runs from 0 upward, and clear the
denominator. If the coefficients in t all have one sign, so has the polynomial over the whole box.
They are its Bernstein coefficients up to positive factors, and those at the corners are, up to the
same factors, its values there (Farouki, "The Bernstein polynomial basis", 2012).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactprob.algebra.formula import Rational
from exactprob.algebra.integer_polynomials import Polynomial
from exactprob.algebra.intervals import Span
from exactprob.libraries import flint

_MOST_COEFFICIENTS = 70_000


def coefficients(
    polynomial: Polynomial, spans: Sequence[Span], degrees: Sequence[int]
) -> NDArray[Any] | None:
    """The coefficients in t, one axis for each symbol; None if unbounded below, or too many."""
    shape = [int(degree) + 1 for degree in degrees]
    if math.prod(shape) * max(shape) > 2 * _MOST_COEFFICIENTS:
        return None
    grid = np.zeros(shape, dtype=object)
    for powers, coefficient in polynomial.terms():
        grid[tuple(map(int, powers))] = int(coefficient)
    for span, size in zip(spans, shape, strict=True):
        if span.low is None:
            return None
        grid = np.tensordot(grid, _substitution(span.low, span.high, size), axes=(0, 0))
    return grid


def _substitution(low: Rational, high: Rational | None, size: int) -> NDArray[Any]:
    if high is None:  # x = low + t
        top, bottom = [low.numerator, low.denominator], [low.denominator]
    else:
        scale = math.lcm(low.denominator, high.denominator)
        top, bottom = [int(low * scale), int(high * scale)], [scale, scale]
    above, below = flint.fmpz_poly(top), flint.fmpz_poly(bottom)
    rows = (above**power * below ** (size - 1 - power) for power in range(size))
    return np.array([[int(row[column]) for column in range(size)] for row in rows], dtype=object)


def _closed_ends(span: Span) -> list[int]:
    """The places, along an axis of the coefficients, of those ends that the span includes."""
    ends = [0] if span.low_closed else []
    return [*ends, -1] if span.high_closed and span.high is not None else ends


def possible_signs(polynomial: Polynomial, spans: Sequence[Span]) -> tuple[set[int], set[int]]:
    """The signs that the polynomial may take over the box, and those that it surely takes."""
    grid = coefficients(polynomial, spans, polynomial.degrees())
    if grid is None:
        return {-1, 0, 1}, set()
    signs = np.sign(grid)
    seen = set(signs.flat)
    ends = list(map(_closed_ends, spans))
    sure = set(signs[np.ix_(*(np.array(end, dtype=int) for end in ends))].flat)
    if {-1, 1} <= seen:
        return {-1, 0, 1}, sure | {0} if {-1, 1} <= sure else sure
    # With one sign only, it can vanish only on a face of the box that the spans include.
    for axis, end in enumerate(ends):
        faces = [signs.take([index], axis) for index in end]
        signs = np.concatenate([signs.sum(axis, keepdims=True), *faces], axis)
        if signs.size > _MOST_COEFFICIENTS:
            return seen, sure
    return (seen if (signs == 0).any() else seen - {0}), sure
