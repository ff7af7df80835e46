"""The path of some independent Poisson streams, filled in one point at a time.

A knot is a time at which every stream's count is known. After the last knot the streams start
afresh: counts are Poisson, and waits are Gamma. Between two knots the arrivals that must lie there
are spread independently: counts are binomial, and waits are Beta (Kingman, "Poisson Processes",
1993, chapters 2 and 4). So counts and arrival times can be asked for in any order.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import cases_of, either
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import Truth, compare, conjuncts, every, formulas_in
from exactprob.algebra.formula import Dummy, Number, divide, has, replaced, symbol
from exactprob.algebra.gamma import choose
from exactprob.algebra.pieces import in_pieces, overlaid
from exactprob.calculus.elimination import total
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.laws.continuous import Beta, GammaLaw
from exactprob.laws.discrete import Binomial, Poisson
from exactprob.laws.given import GivenLaw

TIME = Dummy("t")  # in a rate that varies


class Knot(NamedTuple):
    time: Number
    counts: tuple[Number, ...]
    stream: int | None = None  # that has an arrival just then


class Trail(NamedTuple):
    """The knots so far, in order; what their order supposes; and the one that was last asked for."""

    knots: tuple[Knot, ...]
    guard: Truth
    latest: Knot

    @classmethod
    def begun(cls, streams: int) -> "Trail":
        origin = Knot(0, (0,) * streams)
        return cls((origin,), True, origin)

    def gaps(self) -> Iterator[tuple[Knot, Knot | None]]:
        return itertools.zip_longest(self.knots, self.knots[1:])

    def with_knot(self, left: Knot, knot: Knot, guard: Truth) -> "Trail":
        place = self.knots.index(left) + 1
        knots = (
            self.knots if knot in self.knots else (*self.knots[:place], knot, *self.knots[place:])
        )
        return Trail(knots, every([self.guard, guard]), knot)


Outcomes = Iterator[tuple[Truth, Trail, Number]]


@dataclass(frozen=True)
class _Marked(Family):
    """How many of the `marked` are among those `taken` from `size` things."""

    taken: Number
    marked: Number
    size: Number

    @property
    def is_whole(self) -> bool:
        return True

    def support(self, x: Number) -> Truth:
        cells = (x, self.taken - x, self.marked - x, self.size - self.marked - self.taken + x)
        return every(compare(cell, ">=") for cell in cells)

    def density(self, x: Number) -> Number:
        ways = choose(self.marked, x) * choose(self.size - self.marked, self.taken - x)
        return divide(ways, choose(self.size, self.taken))


class Streams:
    def __init__(self, rates: Sequence[Number], scope: StandIns) -> None:
        self.rates, self.scope = rates, scope
        self._means = [self._mean_by(rate, symbol(TIME)) for rate in rates]

    def _mean_by(self, rate: Number, end: Number | None) -> Number:
        """The mean count by a time, or for ever."""
        if not has(rate, TIME):
            return rate * (infinity() if end is None else end)
        s = Dummy("s")
        within = every([compare(symbol(s), ">"), end is None or compare(symbol(s), "<", end)])
        weight = weighing(replaced(rate, {TIME: symbol(s)}))
        region = self.scope.region([rate]).narrowed(compare(symbol(TIME), ">="))
        terms = total(Integrand([*requiring(within), weight], {}, {s: False}), region)
        return overlaid(terms, region)

    def _mean(self, stream: int, start: Number, end: Number) -> Number:
        mean = self._means[stream]
        return replaced(mean, {TIME: end}) - replaced(mean, {TIME: start})

    def _region(self, trail: Trail, value: Number) -> Region:
        values = [value, *(v for knot in trail.knots for v in (knot.time, *knot.counts))]
        return self.scope.region([*values, *formulas_in(trail.guard)]).narrowed(trail.guard)

    def counted(self, trail: Trail, time: Number) -> Outcomes:
        """With a knot at this time."""
        region = self._region(trail, time)
        for (part, when), (left, right) in itertools.product(by_branch(time, region), trail.gaps()):
            before = right is None or compare(when, "<", right.time)
            guard = _open_part(every([compare(when, ">=", left.time), before]), part)
            if guard is not False:
                counts = (self._count(i, left, right, when) for i in range(len(self.rates)))
                knot = left if when == left.time else Knot(when, tuple(counts))
                guard = every([part.beyond(region), guard])
                yield guard, trail.with_knot(left, knot, guard), 1

    def _count(self, stream: int, left: Knot, right: Knot | None, time: Number) -> Number:
        mean = self._mean(stream, left.time, time)
        if mean == 0:
            return left.counts[stream]
        if right is None:
            return left.counts[stream] + self.scope.variable(Poisson(mean), "count")
        share = divide(mean, self._mean(stream, left.time, right.time))
        return left.counts[stream] + self._binomial(_between(stream, left, right), share)

    def _binomial(self, trials: Number, share: Number) -> Number:
        if trials == 0 or share in (0, 1):
            return trials * share
        return self.scope.variable(Binomial(trials, share), "count")

    def arrived(self, trail: Trail, streams: Sequence[int], level: Number) -> Outcomes:
        """With a knot where some streams' total count first reaches a level."""
        region = self._region(trail, level)
        if (at_once := _open_part(compare(level, "<="), region)) is not False:
            yield at_once, trail.with_knot(trail.knots[0], trail.knots[0], at_once), 1
        for left, right in trail.gaps():
            wanted = level - sum(left.counts[i] for i in streams)
            inside = compare(wanted, ">=", 1)
            if right is not None:
                room = sum(_between(i, left, right) for i in streams)
                inside = every([inside, compare(wanted, "<=", room)])
                is_last = right.stream in streams and _open_part(
                    compare(wanted, "=", room + 1), region
                )
                if is_last is not False:
                    yield is_last, trail.with_knot(left, right, is_last), 1
            if (guard := _open_part(inside, region)) is not False:
                for knot, chance in self._arrival(streams, wanted, left, right):
                    yield guard, trail.with_knot(left, knot, guard), chance

    def _arrival(
        self, streams: Sequence[int], wanted: Number, left: Knot, right: Knot | None
    ) -> Iterator[tuple[Knot, Number]]:
        """The `wanted`-th arrival after the left knot, for each stream that it may belong to."""
        rate = sum(self.rates[i] for i in streams)
        shares = {i: divide(self.rates[i], rate) for i in streams}
        if any(has(share, TIME) for share in shares.values()):
            raise OutOfReachError("the arrival times of a sum need rates that vary in step")
        if right is not None:
            shares = {i: _between(i, left, right) for i in streams}
        size = sum(shares.values())
        law = GammaLaw(wanted, 1) if right is None else Beta(wanted, size - wanted + 1)
        time = self._time(law, streams, left, right)
        others = {
            i: self._count(i, left, right, time) for i in range(len(self.rates)) if i not in shares
        }
        for stream, share in shares.items():
            if share == 0:
                continue
            counts, earlier = dict(others), wanted - 1
            weights = shares if right is None else {**shares, stream: share - 1}
            rest = sum(weights.values())
            for i, weight in weights.items():
                if weight == rest or earlier == 0:
                    own = earlier
                elif right is None:
                    own = self._binomial(earlier, divide(weight, rest))
                else:
                    own = self.scope.variable(_Marked(earlier, weight, rest), "count")
                counts[i] = left.counts[i] + own + int(i == stream)
                earlier, rest = earlier - own, rest - weight
            yield Knot(time, tuple(counts[i] for i in sorted(counts)), stream), divide(share, size)

    def _time(self, law: Family, streams: Sequence[int], left: Knot, right: Knot | None) -> Number:
        """The time at which the mean count since the left knot, or its share, has this law."""
        rate = sum(self.rates[i] for i in streams)
        if not has(rate, TIME):
            if isinstance(law, GammaLaw):
                if not self.scope.among([rate]):  # at 0 the arrival never comes: say so
                    self.scope.outer.suppose(compare(rate, ">"))
                self.scope.narrow(compare(rate, ">"))
                return left.time + self.scope.variable(GammaLaw(law.shape, rate), "wait")
            assert right is not None
            return left.time + (right.time - left.time) * self.scope.variable(law, "share")
        if not all(has(mean, Infinity()) for _, mean in cases_of(self._mean_by(rate, None))):
            raise OutOfReachError(
                "at this rate the arrival may never come; compare its time with a number, or "
                "ask about counts"
            )
        name = Dummy("time")
        time = symbol(name)
        scale = 1 if right is None else sum(self._mean(i, left.time, right.time) for i in streams)
        mean = divide(sum(self._mean(i, left.time, time) for i in streams), scale)
        density = law.density(mean) * divide(replaced(rate, {TIME: time}), scale)
        inside = every(
            [compare(time, ">", left.time), right is None or compare(time, "<", right.time)]
        )
        density = in_pieces(density, self.scope.region([density]).narrowed(inside))
        return self.scope.variable(GivenLaw(name, either(inside, density, 0)), "time")


def _between(stream: int, left: Knot, right: Knot) -> Number:
    """How many of a stream's arrivals lie strictly between two knots."""
    return right.counts[stream] - left.counts[stream] - int(right.stream == stream)


def _open_part(truth: Truth, region: Region) -> Truth:
    """What the region leaves open of a conjunction."""
    verdicts = (
        {part: region.plainly(part) for part in conjuncts(truth)} if truth is not False else {}
    )
    if truth is False or False in verdicts.values():
        return False
    return every(part for part, verdict in verdicts.items() if verdict is None)
