"""The distribution of a sum of independent integers, as a product of polynomials.

A die is x + x^2 + ... + x^6, and the coefficients of its 300th power count the ways for 300 dice to
make each total. (Feller, "An Introduction to Probability Theory and Its Applications", volume 1,
chapter XI, on generating functions.)
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from exactprob import limits
from exactprob.libraries import flint
from exactprob.model.laws import Law

if TYPE_CHECKING:
    from flint import fmpz_poly

# A polynomial stores the gaps between values too, so widely spaced ones go term by term.
_SPARSEST = 50


def is_dense(law: Law) -> bool:
    integers = all(type(state) is int for state in law.states)
    return integers and max(law.states) - min(law.states) <= _SPARSEST * len(law.states)


def convolve(laws: Mapping[Law, int]) -> Law:
    """The sum of so many draws from each law."""
    repeats = laws.items()
    span = sum((max(law.states) - min(law.states)) * times for law, times in repeats)
    bits = sum(math.log2(law.total) * times for law, times in repeats)
    remedy = "its mean needs no table, so E(...) still works"
    limits.require(span * bits // 8, limits.TABLE_BYTES, "this sum needs {} bytes", remedy)
    product = _product([_polynomial(law) ** times for law, times in repeats])
    lowest = sum(min(law.states) * times for law, times in repeats)
    terms = [(lowest + offset, int(ways)) for offset, ways in enumerate(product.coeffs()) if ways]
    states, weights = zip(*terms, strict=True)
    return Law(states, weights, math.prod(law.total**times for law, times in repeats))


def _polynomial(law: Law) -> fmpz_poly:
    lowest = min(law.states)
    coefficients: list[int] = [0] * (max(law.states) - lowest + 1)
    for state, weight in zip(law.states, law.weights, strict=True):
        coefficients[state - lowest] += weight
    polynomial: fmpz_poly = flint.fmpz_poly(coefficients)
    return polynomial


def _product(parts: list[fmpz_poly]) -> fmpz_poly:
    """By halves, since FLINT is quickest on operands of like size."""
    middle = len(parts) // 2
    return _product(parts[:middle]) * _product(parts[middle:]) if middle else parts[0]
