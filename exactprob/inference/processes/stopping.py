"""From a position of a chain until the next of its watches fires: where it then is, and its totals."""

import math
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from exactprob.algebra.conditions import Truth, compare, is_zero
from exactprob.algebra.formula import Formula, Number, Symbol, divide, has, symbol, symbols_of
from exactprob.algebra.gamma import whole
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.refining import refine
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.passage import Duration, WholeTotal, unchanged
from exactprob.inference.processes.path_totals import Edge, Exit, Gain, Paths, SingleStep
from exactprob.inference.processes.transitions import STATE
from exactprob.inference.processes.walks import Walk
from exactprob.inference.processes.watched_chain import Position, Positions
from exactprob.model.states import Computed


class Ending(NamedTuple):
    """Where a stage ends, with the time that it took and what it added to each sum."""

    position: Position
    time: Number
    sums: tuple[Number, ...]


Share = tuple[int, Number]  # a sum, and a unit in which a part of it is counted


class Stage:
    def __init__(self, positions: Positions, start: Position) -> None:
        self.positions, self.start, self.scope = positions, start, positions.steps.scope
        self.is_timed = positions.steps.is_timed
        self._has_ended = cache(self._is_an_end)
        self.walks: dict[Position, Walk] = {}
        self.rows = markov.reachable([start], self._moves, self._has_ended)
        self._course = markov.course(
            start, lambda p: {} if self._has_ended(p) else positions.step(p)
        )
        self._exits = {target for row in self.rows.values() for target in row}
        self._timings: list[Vector[Hashable]] = []

    def _is_an_end(self, position: Position) -> bool:
        return position.waiting != self.start.waiting

    def _moves(self, position: Position) -> Vector[Position]:
        """A walk's chances are not known until its drift is."""
        if (walk := self.positions.walk_from(position)) is None:
            return self.positions.step(position)
        self.walks[position] = walk
        return {self.positions.seen(position, end): 1 for end in walk.targets}

    def _timing(self, steps: int) -> Vector[Hashable]:
        """The chance of each way to end at just this step."""
        while len(self._timings) <= steps:
            weights, total = next(self._course)
            ends: Vector[Hashable] = {}
            for place, weight in weights.items():
                self.positions.require_certain(place)
                if self._has_ended(place):
                    ends[place] = divide(weight, total)
            if not ends.keys() <= self._exits:
                raise OutOfReachError("where this stops at each step turns on its symbols")
            self._timings.append(ends)
        return self._timings[steps]

    def endings(self) -> Iterator[tuple[Truth, Ending | None, Number]]:
        """Each with where it applies and its chance. None is for a chain that goes on for ever."""
        live = markov.escaping(self.rows)
        if self.start not in live:
            yield True, None, 1
            return
        cases = dict.fromkeys(tuple(w.cases()) for place, w in self.walks.items() if place in live)
        everywhere = self.scope.region(map(symbol, self._symbols))
        regions = [everywhere]
        for tests in cases:
            regions = [
                region.narrowed(region.simplify(test))
                for region in regions
                for test in tests
                if region.decide(test) is not False
            ]
        shares, amounts = self._counted(live)
        may_leak = len(live) < len(self.rows) or any(w.may_stray for w in self.walks.values())
        for region in regions:
            edges: dict[Hashable, dict[Hashable, Edge]] = {
                place: self._edges(place, amounts[place], region, live) for place in live
            }
            guard = region.beyond(everywhere)
            ledger = self.scope if guard is True else Ledger(region)
            paths = Paths(
                edges, 1 + len(shares), None if self.is_timed else self._timing, ledger, region
            )
            ends = paths.ends((0,) * paths.size)
            for end, chance in ends.items():
                if chance != 0:
                    yield guard, self._ending(paths, end, shares), chance
            if may_leak and not is_zero(
                lost := refine(
                    1 - sum(ends.values()), region.narrowed(*self.scope.outer.domain.constraints)
                )
            ):
                yield guard, None, lost

    def _edges(
        self,
        place: Position,
        amounts: tuple[Number, ...],
        region: Region,
        live: Container[Position],
    ) -> dict[Hashable, Edge]:
        edges: dict[Position, Edge]
        if walk := self.walks.get(place):
            crossings = walk.edges(amounts, self.is_timed, region)
            edges = {self.positions.seen(place, end): edge for end, edge in crossings.items()}
        else:
            gain = Gain(amounts, self.positions.steps.rate(place.state))
            edges = {
                target: SingleStep(chance, gain) for target, chance in self.rows[place].items()
            }
        return {to: edge for to, edge in edges.items() if to in live or to not in self.rows}

    def _counted(
        self, live: Iterable[Position]
    ) -> tuple[list[Share], dict[Position, tuple[Number, ...]]]:
        """Each sum as whole numbers of a few units, and how many of each a visit adds, after its time."""
        parts = {place: dict(self._parts(place)) for place in live}
        scales: dict[Share, int] = {}
        for found in parts.values():
            for share, amount in found.items():
                scales[share] = math.lcm(scales.get(share, 1), whole(amount.denominator) or 1)
        amounts = {
            place: (1, *(divide(found.get(share, 0) * scale, 1) for share, scale in scales.items()))
            for place, found in parts.items()
        }
        return [(index, divide(unit, scale)) for (index, unit), scale in scales.items()], amounts

    def _parts(self, place: Position) -> Iterator[tuple[Share, Number]]:
        walk = self.walks.get(place)
        for index, amount in enumerate(
            self.positions.amounts(place, symbol(STATE) if walk else place.state)
        ):
            amount = (walk.reach.plain(amount) or 0) if walk else amount
            if amount == 0:
                continue
            if isinstance(amount, Formula) and not has(amount, STATE):
                yield (index, amount), 1
                continue
            region = walk.reach.region if walk else Region()
            signs = [sign for sign in (1, -1) if region.decide(compare(amount * sign, ">="))]
            if not (signs and region.is_whole(amount.numerator) and whole(amount.denominator)):
                raise OutOfReachError("along this walk, a sum needs whole terms that keep one sign")
            yield (index, signs[0]), amount * signs[0]

    @cached_property
    def _symbols(self) -> frozenset[Symbol]:
        values: list[Computed] = [p for row in self.rows.values() for p in row.values()]
        values += [
            self.positions.steps.rate(place.state) for place in self.rows if place not in self.walks
        ]
        for walk in self.walks.values():
            values += [
                walk.state,
                *walk.targets,
                *walk.reach.jumps.values(),
                *walk.reach.resets.values(),
            ]
            values += self.positions.amounts(self.start, symbol(STATE))
        return symbols_of(values) - {STATE}

    def _ending(self, paths: Paths, end: Hashable, shares: Sequence[Share]) -> Ending:
        assert isinstance(end, Position)
        totals, images = Exit(paths, end), unchanged(self._symbols)
        spans: Sequence[tuple[Number, Number | None]] = paths.spans.get(end) or [
            (int(self.start.doubt is False), None),
            *[(0, None)] * len(shares),
        ]
        values: list[Number] = []
        for index, (low, high) in enumerate(spans):
            if self.is_timed:
                values.append(self.scope.variable(Duration(totals, index, images), "time"))
            elif low == high:
                values.append(low)
            else:
                values.append(
                    self.scope.variable(WholeTotal(totals, index, images, low, high), "steps")
                )
        sums: list[Number] = [0] * len(self.positions.agenda.sums)
        for (index, unit), value in zip(shares, values[1:], strict=True):
            sums[index] += unit * value
        return Ending(end, values[0], tuple(sums))
