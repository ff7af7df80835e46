"""Whether the runs of a model fit a claimed quantile, cdf, mass function or density."""

import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cmp_to_key

from exactprob.algebra.balls import approximate, order
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Number, divide
from exactprob.verification.run_totals import DisagreementError, Frequencies, in_floats
from exactprob.verification.verdict import NoRouteError

_PLACES = 8  # at which a cdf or a mass function is checked
_CELLS = 100  # of equal weight, over which a density is added up
_CELLS_AT_ONCE = 24


def check_quantile(found: Frequencies, share: Number, claimed: Number, name: str) -> None:
    if found.is_exact:
        least = _quantiles(found, [share])[0]
        if order(least, claimed):
            raise DisagreementError(f"{name} is {spell_plainly(least)}")
        return
    # An atom may hold the quantile, so each side of it is a bound only.
    place = in_floats(claimed)
    for side in (-1, 1):
        counted = _event(found, _up_to(place + side * abs(place) * 1e-12, side > 0))
        if order(divide(counted.weights.get((True,), 0), counted.total), share) == -side:
            counted.check_probability((True,), share, f"the share up to {name}")


def _up_to(place: float, is_included: bool) -> Callable[[Number], bool]:
    return lambda value: approximate(value) < place or (is_included and approximate(value) == place)


def check_cdf(found: Frequencies, claimed: Callable[[Number], Number]) -> None:
    for place in _spread(found):
        counted = _between(found, None, place)
        counted.check_probability((True,), claimed(place), f"the cdf at {approximate(place):.4g}")


def check_mass(found: Frequencies, claimed: Callable[[Number], Number]) -> None:
    for place in _spread(found):
        found.check_probability((place,), claimed(place), f"the probability of {place}")


def check_density(found: Frequencies, claimed: Callable[[Number], Number]) -> None:
    """By the midpoint rule, on cells that are narrow where the density is high."""
    if found.size < 20 * _CELLS:
        raise NoRouteError("too few runs meet the condition to show a density")
    shares = [Fraction(k, _CELLS) for k in range(2, _CELLS - 1)]
    edges = [Fraction(approximate(edge)) for edge in _quantiles(found, shares)]
    for start in range(0, len(edges) - 1, _CELLS_AT_ONCE):
        some = edges[start : start + _CELLS_AT_ONCE + 1]
        cells = itertools.pairwise(some)
        area = sum(float(b - a) * in_floats(claimed((a + b) / 2)) for a, b in cells)
        name = f"the probability from {float(some[0]):.4g} to {float(some[-1]):.4g}"
        _between(found, some[0], some[-1]).check_probability((True,), Fraction(area), name)


def _event(found: Frequencies, holds: Callable[[Number], bool]) -> Frequencies:
    return found.grouped(lambda outcome: (holds(outcome[0]),))


def _between(found: Frequencies, low: Number | None, high: Number) -> Frequencies:
    return _event(found, lambda x: (low is None or order(x, low) > 0) and order(x, high) <= 0)


def _spread(found: Frequencies) -> list[Number]:
    shares = [Fraction(2 * k + 1, 2 * _PLACES) for k in range(_PLACES)]
    return list(dict.fromkeys(_quantiles(found, shares)))


def _quantiles(found: Frequencies, shares: Sequence[Number]) -> list[Number]:
    """The least value with each of these rising shares at or below it."""
    if not found.weights:
        raise DisagreementError("the condition never holds")
    key = cmp_to_key(order) if found.is_exact else approximate
    values = iter(sorted((value for (value,) in found.weights), key=key))
    value, total = next(values), found.total
    reached, places = found.weights[value,], []
    for share in shares:
        while order(reached, share * total) < 0:
            value = next(values)
            reached += found.weights[value,]
        places.append(value)
    return places
