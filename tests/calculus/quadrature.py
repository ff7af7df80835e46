"""Means and probabilities under scipy's laws, by quadrature and direct sums."""

import itertools
import math

import numpy as np
from scipy import integrate, optimize

from .questions import UNDEFINED

TERMS = 250  # every endless count here has a negligible tail beyond this


class UnsureError(Exception):
    """The quadrature did not settle, so it can judge nothing."""


def integral(function, low, high, cuts=()):
    """The cuts are the places where the function may jump or bend."""
    if low >= high:
        return 0.0
    ends = sorted({low, high, *(cut for cut in cuts if low < cut < high)})
    total = 0.0
    for start, end in itertools.pairwise(ends):
        part, error, *_ = integrate.quad(
            function, start, end, epsabs=1e-10, epsrel=1e-9, limit=100, full_output=True
        )
        if not error < 1e-7 * max(1, abs(part)):
            raise UnsureError
        total += part
    return total


def is_count(law):
    return hasattr(law.dist, "pmf")


def mean(law, function, cuts=()):
    if is_count(law):
        masses = enumerate(law.pmf(np.arange(TERMS)))
        return sum(mass * function(np.float64(k)) for k, mass in masses if mass > 1e-40)

    def weighted(x):
        density = law.pdf(x)
        return density and density * function(np.float64(x))

    return integral(weighted, *law.support(), [law.median(), *cuts])


def chance(law, event, cuts):
    """The probability of an event whose truth changes only at the cuts."""
    if is_count(law):
        values = np.arange(TERMS, dtype=float)
        return law.pmf(values) @ event(values)
    inner = np.unique([0, *(cut for cut in cuts if math.isfinite(cut))])
    probes = np.array([inner[0] - 1, *(inner[1:] + inner[:-1]) / 2, inner[-1] + 1])
    return np.diff([0, *law.cdf(inner), 1]) @ event(probes)


def crossings(function, level):
    """Where a function passes a level, by a root or by a jump."""
    grid = np.sinh(np.linspace(-6.0001, 6, 20_000))
    below = function(grid) < level
    return [
        optimize.bisect(lambda x: 0.5 - (function(np.float64(x)) < level), grid[i], grid[i + 1])
        for i in np.flatnonzero(below[1:] != below[:-1])
    ]


def ratio(part, whole):
    if whole == 0:
        return UNDEFINED
    if whole < 1e-4:
        raise UnsureError
    return part / whole
