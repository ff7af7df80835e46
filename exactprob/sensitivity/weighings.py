"""One probability or mean while blocks of shares move: its value at a point, and bounds over a box."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from exactprob import limits
from exactprob.algebra.balls import approximate, sign_of
from exactprob.algebra.branches import larger, smaller
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Formula,
    Number,
    divide,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger
from exactprob.inference.eliminate import eliminate, prepare
from exactprob.inference.factors import Array, Link, TableFactor
from exactprob.inference.finite import compiled, evidence
from exactprob.model.expression import new_key
from exactprob.model.measures import Measure
from exactprob.model.traversal import walk
from exactprob.model.variables import Table
from exactprob.sensitivity.blocks import Blocks, NotLinearError, Placement, as_floats, closed_ends
from exactprob.sensitivity.parameters import relevant
from exactprob.sensitivity.shares import Shares, weighted
from exactprob.sensitivity.slope_bounds import BoundedPlan
from exactprob.sensitivity.zonotopes import MOST_FLOATS, SLACK, TooWideError, Zonotope

# For each free block, low and high bounds on the gain when one share takes a unit from another.
Gains: TypeAlias = dict[int, Array]


class Enclosure(NamedTuple):
    low: float
    high: float
    gains: Gains


class _Cells(NamedTuple):
    """A factor while its shares move."""

    low: Array
    high: Array
    logarithm: Zonotope | None  # None if a cell may or may not be 0


class Weighing:
    """A probability or a mean, as least + (most - least)·a/(a + b) for two weights a and b."""

    def __init__(
        self, measure: Measure, blocks: Blocks, share: Fraction | None, ledger: Ledger
    ) -> None:
        target, given = measure.target, evidence(measure.given)
        tables = [n for n in walk([target, *given.events]) if isinstance(n, Table)]
        given = relevant(tables, given, ledger)
        network = compiled([target, *tables], given, ledger)
        key, states = network.variable(target)
        self.least, self.most = _span_of(states, blocks.domain)
        scores = [[value - self.least, self.most - value] for value in map(_number, states)]
        self._side = new_key()
        self._sizes = {**network.sizes, self._side: 2}
        factors = [*network.factors, ((key, self._side), np.array(scores, dtype=object), 0)]
        job = prepare(factors, self._sizes, (self._side,), prune=False)
        cells = sum(step.cells for step in job.plan.steps)
        what = "bounding this range goes through {} products"
        limits.require(cells, limits.BOUNDED_CELLS, what, "observe more variables")
        self._plan, self._scopes = BoundedPlan(job), [scope for scope, _, _ in factors]
        self._bases = [_flat(table) for _, table, _ in factors]
        self.placements: dict[int, list[Placement]] = {}
        for position, base in enumerate(self._bases):
            found = list(blocks.of_symbols(base))
            if share and position < len(network.tables):
                found += blocks.of_rows(network.tables[position], given.findings, base, share)
            if found:
                self.placements[position] = found
        remembered = lru_cache(maxsize=16 * len(factors))
        self._cells, self._whole = remembered(self._moving), remembered(self._at)

    def weights(self, point: Sequence[Shares]) -> Sequence[Number]:
        """The two weights, where no share is free."""
        return self._eliminated([self._whole(*own) for own in self._own(point)])

    def crude_range(self, box: Sequence[Shares]) -> tuple[Number, Number]:
        """No cell is negative, so each weight is least with every cell at its least."""
        (a_low, b_low), (a_high, b_high) = self._crude_weights(box)
        return (
            self.value(a_low, b_high) if b_high != 0 else self.most,
            self.value(a_high, b_low) if a_high != 0 else self.least,
        )

    def certain(self, box: Sequence[Shares]) -> Number | None:
        """Its value, if one weight is always 0 and the other never is."""
        low, high = self._crude_weights(box)
        return self.value(*low) if 0 in high and sum(low) != 0 else None

    def _crude_weights(self, box: Sequence[Shares]) -> list[Sequence[Number]]:
        cells = [self._cells(*own) for own in self._own(box)]
        scaled = [_whole_numbers(np.stack([part.low, part.high])) for part in cells]
        return [self._eliminated([both[side] for both in scaled]) for side in (0, 1)]

    def value(self, a: Number, b: Number) -> Number:
        return self.least + (self.most - self.least) * divide(a, a + b)

    def bounds(self, box: Sequence[Shares]) -> Enclosure | None:
        """On its value and its derivatives, if floats can give any."""
        logarithms = [self._cells(*own).logarithm for own in self._own(box)]
        known = [logarithm for logarithm in logarithms if logarithm is not None]
        if len(known) < len(logarithms):
            return None
        free = [(i, p) for i, own in self.placements.items() for p in own if box[p.block].free]
        least, width = approximate(self.least), approximate(self.most - self.least)
        gains: Gains = {}
        try:
            low, high, slopes = self._plan.bounds(known, {position for position, _ in free})
            for position, placement in free:
                gain = gains.setdefault(placement.block, np.zeros((2, *placement.gains.shape[:2])))
                if position in slopes:
                    gain += width * slopes[position].along(placement.cells, placement.gains)
        except TooWideError:
            return None
        error = 1e-11 * (abs(least) + width * high)
        return Enclosure(least + width * low - error, least + width * high + error, gains)

    def _own(self, box: Sequence[Shares]) -> Iterator[tuple[int, tuple[Shares, ...]]]:
        for position in range(len(self._bases)):
            yield position, tuple(box[p.block] for p in self.placements.get(position, ()))

    def _eliminated(self, tables: Sequence[Array]) -> Sequence[Number]:
        is_whole = all(type(cell) is int for table in tables for cell in table)
        factors: list[TableFactor] = [
            (
                scope,
                table.reshape([self._sizes[v] for v in scope]),
                math.log2(table.sum() + 1) if is_whole else math.inf,
            )
            for scope, table in zip(self._scopes, tables, strict=True)
        ]
        weights: list[Number] = eliminate(factors, self._sizes, (self._side,)).tolist()
        return weights

    def _middle(self, position: int, own: Sequence[Shares]) -> Array:
        cells = self._bases[position].copy()
        for placement, shares in zip(self.placements.get(position, ()), own, strict=True):
            cells[placement.cells] += [weighted(shares.middle, c) for c in placement.columns]
        return cells

    def _at(self, position: int, own: Sequence[Shares]) -> Array:
        return _whole_numbers(self._middle(position, own))

    def _moving(self, position: int, own: Sequence[Shares]) -> _Cells:
        middle = self._middle(position, own)
        low, high = middle.copy(), middle.copy()
        free = [
            (p, s) for p, s in zip(self.placements.get(position, ()), own, strict=True) if s.free
        ]
        for placement, shares in free:
            for cell, column in zip(placement.cells, placement.columns, strict=True):
                (least, most), now = shares.ends(column), weighted(shares.middle, column)
                low[cell] += least - now
                high[cell] += most - now
        if any(sign_of(cell) < 0 for cell in low):
            raise NotLinearError("the symbols' ranges leave some probability negative")
        if ((as_floats(low) < _SMALLEST) & (high != 0)).any():
            return _Cells(low, high, None)
        return _Cells(
            low, high, _logarithm(as_floats(low), as_floats(middle), as_floats(high), free)
        )


_SMALLEST = 1e-100  # of a cell whose logarithm is taken


def _logarithm(
    low: Array, middle: Array, high: Array, free: Sequence[tuple[Placement, Shares]]
) -> Zonotope:
    """A cell is middle·(1 + u), with u linear in the shares. Its logarithm is a little under u."""
    scale = np.where(middle > 0, middle, 1)
    ends = np.where(middle > 0, np.stack([low, high]) / scale, 1)
    with np.errstate(divide="ignore"):
        centre = np.log(middle)
    count = sum(len(shares.free) for _, shares in free)
    if count * len(middle) > MOST_FLOATS:
        least, most = np.log(ends)
        return Zonotope(centre + (least + most) / 2, np.zeros((len(low), 0)), (most - least) / 2)
    generators, first = np.zeros((len(middle), count)), 0
    for placement, shares in free:
        room = [
            max(shares.high[i] - shares.middle[i], shares.middle[i] - shares.low[i])
            for i in shares.free
        ]
        reach = np.array(list(map(float, room)))
        # What one share gains, all give up in proportion to their room.
        gains = placement.gains[np.ix_(shares.free, shares.free)]
        own = np.einsum("i,ijc,j->ci", reach, gains, reach / reach.sum())
        if len(placement.cells) == 1:  # its own range is then all that there is to say
            (least, most), now = (
                shares.ends(column := placement.columns[0]),
                weighted(shares.middle, column),
            )
            own = np.eye(1, len(reach)) * max(approximate(most - now), approximate(now - least))
        generators[placement.cells, first : first + len(reach)] = own
        first += len(reach)
    generators /= scale[:, None]
    sag = (ends - 1 - np.log(ends)).max(0)
    return Zonotope(centre - sag / 2, generators, sag / 2 + SLACK * np.abs(generators).sum(1))


def _number(state: object) -> Number:
    if not isinstance(state, int | Fraction | Formula):
        raise NotLinearError("a value is undefined in some cases")
    return int(state) if isinstance(state, bool) else state


def _span_of(states: Sequence[object], domain: Domain) -> tuple[Number, Number]:
    """Numbers that hold every value. If a value moves they are wider, so that no score can be 0."""
    ends: list[Number] = []
    for value in map(_number, states):
        if symbols_of([value]):
            low, high = closed_ends(domain.span(value))
            ends += [2 * low - high - 1, 2 * high - low + 1]
        else:
            ends.append(value)
    least = most = ends[0]
    for end in ends:
        least, most = smaller(least, end), larger(most, end)
    return (least, most) if least != most else (least - 1, most + 1)


def _flat(table: Array) -> Array:
    dense = table.dense() if isinstance(table, Link) else table
    return np.array(dense.ravel().tolist(), dtype=object)


def _whole_numbers(cells: Array) -> Array:
    """The cells in the same proportions, with no fractions."""
    scale = math.lcm(*(cell.denominator for cell in cells.flat if not isinstance(cell, Formula)))
    scaled = [c * scale if isinstance(c, Formula) else int(c * scale) for c in cells.flat]
    return np.array(scaled, dtype=object).reshape(cells.shape)
