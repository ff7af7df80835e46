"""The joint law of some totals along a chain's path, until it leaves a set of states by one exit.

The first total is the time. Every other adds a whole number, 0 or more, at each step.

Let v(a) hold, for each state, the sum over all paths that end there of their probability times the
product of the totals to the powers a. Let Q(a) hold the same for single steps. By the binomial
theorem v(a) (I - Q(0)) is the sum of C(a, b) v(b) Q(a - b) over the b below a, so each moment takes
one more solution of the same sparse system.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, Protocol, runtime_checkable

from exactprob import limits
from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import larger, smaller
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    divide,
    has,
    has_dummy,
    product,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import power
from exactprob.calculus.regions import Region
from exactprob.inference.processes import markov, transforms
from exactprob.inference.processes.markov import Vector

Orders = tuple[int, ...]  # a power for each total


class Gain(NamedTuple):
    """What one visit to a state adds to each total.

    In continuous time the visit ends at a `rate`. Otherwise it takes one step, or with a chance
    of `leaving` below 1, as many as it takes to leave.
    """

    amounts: tuple[Number, ...]
    rate: Number | None = None
    leaving: Number = 1

    def moment(self, orders: Orders) -> Number:
        order = sum(orders)
        if self.rate is not None:
            return divide(math.factorial(order), raised(self.rate, order))
        steps: list[Number] = [1]  # the moments of a geometric count, from its first step
        for k in range(1, order + 1 if self.leaving != 1 else 0):
            again = sum(math.comb(k, j) * steps[j] for j in range(k))
            steps.append(1 + divide((1 - self.leaving) * again, self.leaving))
        return steps[-1] * product(map(raised, self.amounts, orders))

    def transform(self, point: Sequence[Number]) -> Number:
        """The mean of the product of each z to its amount; in continuous time, of exp(-s*time)."""
        if self.rate is not None:
            return divide(self.rate, self.rate + point[0])
        once = product(power(z, amount) for z, amount in zip(point, self.amounts, strict=True))
        return divide(self.leaving * once, 1 - (1 - self.leaving) * once)


class Edge(Protocol):
    """A way from one state to another. Its moments and transform count only when it is taken."""

    def moment(self, orders: Orders) -> Number: ...

    def transform(self, point: Sequence[Number]) -> Number: ...


@runtime_checkable
class Timed(Protocol):
    """An edge that may have a formula for the chance of being taken in just so many steps."""

    def at_step(self, steps: Number) -> Number | None: ...


class SingleStep(NamedTuple):
    chance: Number
    gain: Gain

    def moment(self, orders: Orders) -> Number:
        return self.chance * self.gain.moment(orders) if any(orders) else self.chance

    def transform(self, point: Sequence[Number]) -> Number:
        return self.chance * self.gain.transform(point)


def below(orders: Orders) -> Iterator[tuple[Orders, Orders, int]]:
    """Each way to write the orders as a sum of two, the second not all 0, with its coefficient."""
    for part in itertools.product(*(range(order + 1) for order in orders)):
        if part != orders:
            rest = tuple(a - b for a, b in zip(orders, part, strict=True))
            yield part, rest, math.prod(map(math.comb, orders, part))


class Totals(Protocol):
    """The law of some totals, given the exit. The transform is as for a `Gain`."""

    @property
    def size(self) -> int: ...

    @property
    def region(self) -> Region:
        """Where its formulas apply."""

    @property
    def is_timed(self) -> bool:
        """Whether the first total is a continuous time."""

    def moment(self, orders: Orders) -> Number: ...

    def transform(self, point: Sequence[Number]) -> Number: ...

    def mass(self, index: int, value: int) -> Number: ...

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        """The least value from which one formula gives the mass or density, and that formula."""


class Paths:
    """All paths from the start, which is the first state of `edges`, until they leave those states."""

    def __init__(
        self,
        edges: Mapping[Hashable, Mapping[Hashable, Edge]],
        size: int,
        timing: Callable[[int], Vector[Hashable]] | None,
        ledger: Ledger,
        region: Region,
    ) -> None:
        """`timing` gives the chance of each exit at a given step. It is None in continuous time."""
        self.edges, self.size, self.timing = edges, size, timing
        self.start, self.region = next(iter(edges)), region
        self.rows = cache(self._rows)
        self.ends = cache(self._ends)
        self.transforms = cache(self._transforms)
        self._none = (0,) * size
        self._visits = {self._none: markov.visits(self.rows(self._none), {self.start: 1}, ledger)}

    def _rows(self, orders: Orders) -> dict[Hashable, Vector[Hashable]]:
        return {s: {t: e.moment(orders) for t, e in row.items()} for s, row in self.edges.items()}

    def _arriving(self, orders: Orders) -> Vector[Hashable]:
        found: Vector[Hashable] = {}
        for part, rest, ways in below(orders):
            rows = self.rows(rest)
            for state, weight in self._visited(part).items():
                markov.add(found, ways * weight, rows[state])
        return found

    def _visited(self, orders: Orders) -> Vector[Hashable]:
        if orders not in self._visits:
            self.ends(orders)
        return self._visits[orders]

    def _ends(self, orders: Orders) -> Vector[Hashable]:
        """The mean of the totals' product, counted only when the chain leaves by each exit."""
        rows, arriving = self.rows(self._none), self._arriving(orders)
        if any(orders):
            self._visits[orders] = markov.visits(rows, arriving, Ledger())
        found = markov.exits(rows, self._visits[orders])
        markov.add(found, 1, {end: w for end, w in arriving.items() if end not in rows})
        return found

    def _transforms(self, *point: Number) -> Vector[Hashable]:
        rows = {s: {t: e.transform(point) for t, e in row.items()} for s, row in self.edges.items()}
        return markov.exits(rows, markov.visits(rows, {self.start: 1}, Ledger()))

    @cached_property
    def spans(self) -> dict[Hashable, list[tuple[Number, Number]]]:
        """The least and the greatest of each total at each exit, if no state can come twice."""
        edges = [edge for row in self.edges.values() for edge in row.values()]
        if self.timing is None or not all(isinstance(edge, SingleStep) for edge in edges):
            return {}
        try:
            order = list(TopologicalSorter(self.edges).static_order())
        except CycleError:
            return {}
        spans: dict[Hashable, list[tuple[Number, Number]]] = {self.start: [(0, 0)] * self.size}
        for state in reversed(order):
            for target, edge in self.edges.get(state, {}).items():
                assert isinstance(edge, SingleStep)
                pairs = zip(spans[state], edge.gain.amounts, strict=True)
                new = [(low + amount, high + amount) for (low, high), amount in pairs]
                both = zip(new, spans.get(target, new), strict=True)
                spans[target] = [(smaller(a, c), larger(b, d)) for (a, b), (c, d) in both]
        return spans


class Exit:
    """The totals of the paths that leave by one exit."""

    def __init__(self, paths: Paths, end: Hashable) -> None:
        self.paths, self.end, self.region = paths, end, paths.region
        self.size, self.is_timed = paths.size, paths.timing is None
        self.chance = paths.ends((0,) * paths.size)[end]

    def moment(self, orders: Orders) -> Number:
        found = self.paths.ends(orders)[self.end]
        return infinity() if has(found, Infinity()) else divide(found, self.chance)

    def transform(self, point: Sequence[Number]) -> Number:
        what, remedy = (
            "this needs a formula for a chain of {} states",
            "ask for a mean or a variance",
        )
        if has_dummy(point):
            limits.require(len(self.paths.edges), limits.TRANSFORMED_STATES, what, remedy)
        return divide(self.paths.transforms(*point)[self.end], self.chance)

    def mass(self, index: int, value: int) -> Number:
        if index or self.paths.timing is None:
            return mass_of(self, index, value)
        return divide(self.paths.timing(value).get(self.end, 0), self.chance)

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        if (
            not (index or self.is_timed)
            and (mass := self._at_step(self.paths.start, value)) is not None
        ):
            return 1, divide(mass, self.chance)
        return formula_of(self, index, value, self.paths.region)

    def _at_step(self, state: Hashable, steps: Number, may_step: bool = True) -> Number | None:
        """If every path is one crossing, after one step at most."""
        found: Number = 0
        for target, edge in self.paths.edges[state].items():
            mass: Number | None = None
            if isinstance(edge, Timed) and target == self.end:
                mass = edge.at_step(steps)
            elif isinstance(edge, SingleStep) and may_step and target in self.paths.edges:
                later = self._at_step(target, steps - 1, may_step=False)
                mass = None if later is None else edge.chance * later
            if mass is None:
                return None
            found += mass
        return found


VARIABLE = Dummy("z")  # of the transform of one total


def transform_of(totals: Totals, index: int, at: Number) -> Number:
    """That of one total alone."""
    point: list[Number] = [0] if totals.is_timed else [1] * totals.size
    point[index] = at
    return totals.transform(point)


def mass_of(totals: Totals, index: int, value: int) -> Number:
    return transforms.taylor(transform_of(totals, index, symbol(VARIABLE)), VARIABLE, value + 1)[-1]


def formula_of(totals: Totals, index: int, value: Number, region: Region) -> tuple[int, Number]:
    transform = transform_of(totals, index, symbol(VARIABLE))
    if totals.is_timed:
        return 0, transforms.in_time(transform, VARIABLE, value, region)
    return transforms.in_steps(transform, VARIABLE, value, region)


@dataclass(frozen=True)
class Transformed:
    """One total, by its generating function."""

    body: Number
    z: Symbol
    region: Region
    size = 1
    is_timed = False

    def moment(self, orders: Orders) -> Number:
        return replaced(transforms.tilted(self.body, self.z, orders[0]), {self.z: 1})

    def transform(self, point: Sequence[Number]) -> Number:
        return replaced(self.body, {self.z: point[0]})

    def mass(self, index: int, value: int) -> Number:
        return mass_of(self, index, value)

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        return formula_of(self, index, value, self.region)
