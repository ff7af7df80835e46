"""Proved bounds on the law of a posterior probability, when several of its entries have priors.

Such a formula is N/D, with both linear in each symbol. On any box it is therefore a weighted mean of
its values at the corners. Linear interpolation L is another, with weights that differ only as D does:
if D varies by a factor r over the box, the two are within (sqrt(r) - 1)/(sqrt(r) + 1) of the corners'
spread. That falls with the square of the box's size. The moments of L over a grid of boxes need only
the priors' first two moments over each interval, which the calculus gives.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.algebra.balls import approximate, enclosures, sign_of
from exactprob.algebra.conditions import compare
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Formula,
    Number,
    Rational,
    Symbol,
    divide,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.intervals import Span
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.summands import substitute
from exactprob.errors import OutOfReachError
from exactprob.inference.evaluate import evaluate
from exactprob.inference.factors import Array
from exactprob.model.expression import LAZY, Expr, constant
from exactprob.model.functions import if_
from exactprob.model.measures import Mean
from exactprob.sensitivity.float_bounds import FloatEnds
from exactprob.sensitivity.priors import Priors, is_affine

_MOST_INTERVALS = 1000  # of one symbol
_FEWEST_INTERVALS = 12
_PILOT_INTERVALS, _PILOTS = 32, 3
_NODE_BITS = 40
_SLACK = 1e-10  # of the values' whole spread, and of a probability


class _Axis(NamedTuple):
    """A prior on [0, 1], cut into intervals. Each node has a hat function, which is 1 only there."""

    nodes: Array
    masses: Array  # of each interval
    means: Array  # of each hat
    squares: Array  # the mean of each hat's square
    overlaps: Array  # and of its product with the next

    def smeared(self, values: Array, axis: int) -> Array:
        """Along one axis, each node's value as the mean of (the interpolant × that node's hat)."""
        values = np.moveaxis(values, axis, -1)
        result = values * self.squares
        result[..., 1:] += values[..., :-1] * self.overlaps
        result[..., :-1] += values[..., 1:] * self.overlaps
        return np.moveaxis(result, -1, axis)


def _axis(share: Expr, count: int) -> _Axis:
    x = symbol("x")
    inside = Domain([compare(x, ">"), compare(x, "<", 1)])
    partials = [
        evaluate(Mean(if_(share <= constant(x), share**k, 0)), Ledger(inside)) for k in range(3)
    ]
    wholes = [evaluate(Mean(share**k), Ledger()) for k in range(3)]

    def rises(order: int, nodes: Sequence[Fraction]) -> Array:
        inner = (substitute(partials[order], {x.bare_symbols[0]: node}) for node in nodes[1:-1])
        return np.diff(np.array([0, *map(_close, inner), _close(wholes[order])], dtype=object))

    nodes = [Fraction(i, _PILOT_INTERVALS) for i in range(_PILOT_INTERVALS + 1)]
    for size in [_PILOT_INTERVALS] * _PILOTS + [count]:
        limits.time_left()
        # The error on an interval is its mass times its width squared, so that is evened out.
        places = np.array(nodes, dtype=float)
        shares = np.cbrt(np.abs(rises(0, nodes).astype(float)) * np.diff(places) ** 2)
        levels = np.cumsum([0, *(shares + shares.mean() / 1000)])
        even = np.interp(np.linspace(0, levels[-1], size + 1), levels, places)
        nodes = sorted({Fraction(round(place * 2**_NODE_BITS), 2**_NODE_BITS) for place in even})
    starts = np.array(nodes[:-1], dtype=object)
    widths = np.diff(np.array(nodes, dtype=object))
    mass, first, second = (rises(order, nodes) for order in range(3))
    # The moments of the way along each interval, from 0 to 1.
    second = (second - 2 * starts * first + starts**2 * mass) / widths**2
    first = (first - starts * mass) / widths

    def at_nodes(left: Array, right: Array) -> Array:
        return (np.append(left, 0) + np.insert(right, 0, 0)).astype(float)

    return _Axis(
        np.array(nodes, dtype=float),
        np.maximum(mass.astype(float), 0),
        at_nodes(mass - first, first),
        at_nodes(mass - 2 * first + second, second),
        (first - second).astype(float),
    )


def _close(value: Number) -> Rational:
    """A constant, to far more digits than dividing by a width squared can lose."""
    if not isinstance(value, Formula):
        return value
    for low, high in enclosures(value, 256):
        if high - low < Fraction(1, 2 ** (4 * _NODE_BITS)):
            return low
    raise OutOfReachError("the digits of a prior's moments could not be proved")


class PriorGrid:
    """A formula at the nodes of a grid. Its values are kept as their rise above the least."""

    def __init__(
        self, names: Sequence[Symbol], shares: Sequence[Expr], tops: Array, bottoms: Array
    ) -> None:
        self.names, self._shares = names, shares
        ratios = [
            divide(top, bottom)
            for top, bottom in zip(tops.flat, bottoms.flat, strict=True)
            if bottom != 0
        ]
        least = min(ratios, key=approximate)
        self._least = approximate(least)
        self._spread = max(approximate(ratio - least) for ratio in ratios)
        scale = max(bottoms.flat, key=approximate)
        self._corners = [
            np.array([approximate(divide(x, scale)) for x in part.flat]).reshape(part.shape)
            for part in (tops - bottoms * least, bottoms)
        ]
        self._slack = _SLACK * (self._spread + abs(self._least))

    @cached_property
    def _axes(self) -> list[_Axis]:
        count = min(_MOST_INTERVALS, _intervals(len(self.names)))
        return [_axis(share, count) for share in self._shares]

    def _at_nodes(self, corners: Array) -> Array:
        for axis in self._axes:
            corners = np.tensordot(corners, np.stack([1 - axis.nodes, axis.nodes]), (0, 0))
        return corners

    @cached_property
    def _values(self) -> Array:
        """Where D is 0 the formula has no value, and any will do."""
        top, bottom = map(self._at_nodes, self._corners)
        return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)

    @cached_property
    def _errors(self) -> tuple[float, float]:
        """Bounds on the mean of |N/D - L|, and on the root of its mean square."""
        bottom = self._at_nodes(self._corners[1])
        least, most = (np.sqrt(_over_boxes(pick, bottom)) for pick in (np.minimum, np.maximum))
        error = (most - least) / np.maximum(most + least, 1e-300)
        error *= _over_boxes(np.maximum, self._values) - _over_boxes(np.minimum, self._values)
        masses = [axis.masses for axis in self._axes]
        # The rounding of a variance shows in its root, at half as many digits.
        return (
            _contracted(error, masses) + self._slack,
            math.sqrt(_contracted(error**2, masses)) + 1e-6 * self._spread,
        )

    def mean(self) -> FloatEnds:
        middle = self._least + _contracted(self._values, [axis.means for axis in self._axes])
        return middle - self._errors[0], middle + self._errors[0]

    def variance(self) -> FloatEnds:
        return self._variance(self._centred(range(len(self._axes))), self._axes)

    def explained(self, name: Symbol) -> FloatEnds:
        """The variance of the mean given this symbol."""
        index = self.names.index(name)
        others = [axis.means for axis in self._axes if axis is not self._axes[index]]
        given = np.moveaxis(self._centred(range(len(self._axes))), index, -1)
        return self._variance(reduce(_summed, others, given), [self._axes[index]])

    def unexplained(self, name: Symbol) -> FloatEnds:
        """The mean of the variance given all the other symbols."""
        return self._variance(self._centred([self.names.index(name)]), self._axes)

    def _centred(self, axes: Iterable[int]) -> Array:
        mean = self._values
        for index in axes:
            mean = np.expand_dims(np.tensordot(mean, self._axes[index].means, (index, 0)), index)
        return self._values - mean

    def _variance(self, centred: Array, axes: Sequence[_Axis]) -> FloatEnds:
        """Centring and averaging can only shrink the root mean square of an error."""
        smeared = centred
        for index, axis in enumerate(axes):
            limits.time_left()
            smeared = axis.smeared(smeared, index)
        spread = math.sqrt(max(float((centred * smeared).sum()), 0))
        return max(spread - self._errors[1], 0) ** 2, (spread + self._errors[1]) ** 2

    def below(self, level: float) -> FloatEnds:
        """Bounds on the chance of a value under this one, which also hold for one at it or under."""
        masses, rise = [axis.masses for axis in self._axes], level - self._least
        surely = _over_boxes(np.maximum, self._values) < rise - self._slack
        perhaps = _over_boxes(np.minimum, self._values) <= rise + self._slack
        return max(_contracted(surely, masses) - _SLACK, 0), min(
            _contracted(perhaps, masses) + _SLACK, 1
        )

    def quantile(self, share: float) -> FloatEnds:
        masses = reduce(np.multiply.outer, [axis.masses for axis in self._axes]).ravel()
        ends = []
        for pick, side in ((np.minimum, -1), (np.maximum, 1)):
            values = _over_boxes(pick, self._values).ravel()
            turns = np.argsort(values)
            place = np.searchsorted(np.cumsum(masses[turns]), share + 10 * side * _SLACK)
            ends.append(
                self._least + values[turns[min(int(place), len(turns) - 1)]] + side * self._slack
            )
        return ends[0], ends[1]


def _intervals(symbols: int) -> int:
    return int(limits.GRID_NODES ** (1 / symbols)) - 1


def _over_boxes(pick: Callable[[Array, Array], Array], values: Array) -> Array:
    """The least or the greatest value at the corners of each box."""
    for _ in range(values.ndim):
        values = np.moveaxis(pick(values[:-1], values[1:]), 0, -1)
    return values


def _summed(values: Array, weights: Array) -> Array:
    return np.tensordot(weights, values, (0, 0))


def _contracted(values: Array, weights: Sequence[Array]) -> float:
    return float(reduce(_summed, weights, values))


def grid_for(value: Number, priors: Priors, domain: Domain) -> PriorGrid | None:
    """None unless it is such a ratio, in a few symbols with continuous priors on bounded ranges."""
    names = sorted(symbols_of([value]), key=str)
    if not isinstance(value, Formula) or not names or not priors.keys() >= set(names):
        return None
    parts = value.numerator, value.denominator
    if _intervals(len(names)) < _FEWEST_INTERVALS or not all(
        is_affine(part, name) and priors[name].flags & LAZY for part in parts for name in names
    ):
        return None
    ends, shares = [], []
    for name in names:
        low, high, _, _ = domain.spans.get(name, Span())
        if low is None or high is None or evaluate(Mean(priors[name] == low), Ledger()) != 0:
            return None
        ends.append((low, high))
        shares.append((priors[name] - low) / (high - low))
    corners = [dict(zip(names, corner, strict=True)) for corner in itertools.product(*ends)]
    tops, bottoms = (
        np.array([replaced(part, corner) for corner in corners], dtype=object).reshape(
            [2] * len(names)
        )
        for part in parts
    )
    signs = set(map(sign_of, bottoms.flat))
    if {-1, 1} <= signs or (tops[bottoms == 0] != 0).any():
        return None
    return PriorGrid(names, shares, *((-tops, -bottoms) if -1 in signs else (tops, bottoms)))
