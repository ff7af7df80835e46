"""Crossing a stretch of the whole numbers in one move, however long or endless it is."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from exactprob.algebra.branches import either
from exactprob.algebra.conditions import Truth, compare
from exactprob.algebra.formula import Dummy, Number, divide, has, raised, replaced, symbol
from exactprob.algebra.gamma import factorial, whole
from exactprob.algebra.powers import power, sqrt
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.descents import HEIGHT, Descent, Tilt, least_fixed_point
from exactprob.inference.processes.lines import Reach
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.one_way import Ladder, Leap, no_transform
from exactprob.inference.processes.path_totals import Edge, Gain, Orders
from exactprob.inference.processes.series import Climb, Return
from exactprob.inference.processes.transitions import STATE

_LONG = 60  # states, above which a stretch is quicker to cross by formula


class Walk:
    """From a state inside a stretch until the chain comes to one of its ends."""

    def __init__(self, reach: Reach, state: Number, scope: StandIns) -> None:
        self.reach, self.state, self.scope = reach, state, scope
        moves = {jump: weight for jump, weight in reach.jumps.items() if jump}
        self.pace = sum(moves.values()) + sum(reach.resets.values())
        self.chances = {jump: divide(weight, self.pace) for jump, weight in moves.items()}
        sides = {-1: reach.low, 1: reach.high}
        self.ends = {
            side: end
            for side, end in sides.items()
            if end is not None and any(jump * side > 0 for jump in moves)
        }

    @classmethod
    def of(cls, reach: Reach, state: Number, scope: StandIns) -> "Walk | None":
        """None where the chain is better followed one step at a time."""
        walk = cls(reach, state, scope)
        lengths = [(end - state) * side for side, end in walk.ends.items()]
        is_long = (
            len(lengths) == 2 and not reach.is_open(state) and compare(sum(lengths), ">", _LONG)
        )
        if not (is_long or reach.is_open(state)):
            return None
        lands = all(jump * side <= 1 for jump in walk.chances for side in walk.ends)
        if reach.resets:
            if walk.chances.keys() == {1} and not is_long:
                return walk
        elif not walk.ends or (lands and walk.is_even) or walk.is_births_and_deaths or walk.leaps:
            return walk
        if is_long:
            return None
        raise OutOfReachError(
            "among endless states, or between barriers that are symbols, a walk must have the "
            "same odds everywhere and go towards a barrier by steps of 1, or else be a chain of "
            "births and deaths above its barrier"
        )

    @property
    def is_even(self) -> bool:
        """Whether its odds are the same everywhere."""
        return not any(has(chance, STATE) for chance in self.chances.values())

    @property
    def is_births_and_deaths(self) -> bool:
        return self.chances.keys() == {1, -1} and self.reach.high is None

    @property
    def may_stray(self) -> bool:
        """Whether it can go towards an end that is not there."""
        ends = (self.reach.high if jump > 0 else self.reach.low for jump in self.chances)
        return any(end is None for end in ends)

    @property
    def targets(self) -> list[Number]:
        return list(dict.fromkeys([*self.ends.values(), *self.leaps, *self.reach.resets]))

    @property
    def leaps(self) -> dict[Number, int]:
        """For a walk that only goes one way, the states past its end, each with how far past."""
        sides = {1 if jump > 0 else -1 for jump in self.chances}
        if len(sides) != 1 or not (self.ends and self.is_even):
            return {}
        [side] = sides
        return {
            self.ends[side] + side * past: past for past in range(1, max(map(abs, self.chances)))
        }

    def divisors(self, is_timed: bool) -> list[Number]:
        """The weights that its formulas need to be positive."""
        is_ratio = (len(self.ends) == 2 or self.leaps) and self.reach.is_open(self.state)
        if is_timed or is_ratio or has(self.pace, STATE) or self.reach.resets or not self.is_even:
            jumps = (weight for jump, weight in self.reach.jumps.items() if jump)
            return [*jumps, *self.reach.resets.values()]
        return [self.pace] if self.ends else []

    def cases(self) -> list[Truth]:
        """The signs of its drift, as far as its formulas turn on that."""
        if len(self.ends) < 2:
            signs = "<=>" if self.ends and self.is_even and self._goes_both_ways else ""
            return [compare(self._mean, sign) for sign in signs] or [True]
        if not self.reach.is_open(self.state):  # the divisor that vanishes with the drift cancels
            return [True]
        return [compare(self._mean, "="), compare(self._mean, "!=")]

    @property
    def _goes_both_ways(self) -> bool:
        return min(self.chances) < 0 < max(self.chances)

    @property
    def _mean(self) -> Number:
        return sum(jump * chance for jump, chance in self.chances.items())

    def edges(
        self, amounts: tuple[Number, ...], is_timed: bool, region: Region
    ) -> dict[Number, Edge]:
        """To each end, where the drift has one sign. The amounts are what a step adds to the totals."""
        gain = Gain(amounts, self.pace) if is_timed else Gain(amounts, None, self.pace)
        if self.reach.resets:
            return {to: Climb(self.reach, self.state, to, gain, region) for to in self.targets}
        if self.leaps:
            [(side, end)] = self.ends.items()
            sizes = {abs(jump): chance for jump, chance in self.chances.items()}
            height = (end - self.state) * side
            landings = {end: 0, **self.leaps}.items()
            return {to: Leap(sizes, past, gain, height, region) for to, past in landings}
        is_paced = self.is_births_and_deaths and has(self.pace, STATE) and -1 in self.ends
        is_near = is_paced and whole(self.state - self.ends[-1]) is not None
        if self.ends and (
            not self.is_even or (is_near and region.decide(compare(self._mean, "<=")))
        ):
            return {self.ends[-1]: Return(self.reach, self.state, gain, region)}
        if len(self.ends) == 2:
            self.scope.suppose(compare(self.ends[1], ">", self.ends[-1]))
        return {end: self._edge(side, gain, region) for side, end in self.ends.items()}

    def _edge(self, side: int, gain: Gain, region: Region) -> Edge:
        end, other = self.ends[side], self.ends.get(-side)
        height, top = (end - self.state) * side, None if other is None else (end - other) * side
        chances = {-jump * side: chance for jump, chance in self.chances.items()}
        place = {STATE: end - side * symbol(HEIGHT)}
        if len(chances) == 1:
            return Ladder(gain, place, height, region)
        drift = -side * self._mean
        is_flat = region.decide(compare(drift, "=")) is True
        if top is not None:
            chances = {1: _HALF, -1: _HALF} if is_flat else chances
            roots = [1] if is_flat else [1, divide(chances[-1], chances[1])]
        elif region.decide(compare(drift, "<=")):
            roots = [1]
        else:
            z = Dummy("z")
            pgf = sum(chance * raised(symbol(z), jump + 1) for jump, chance in chances.items())
            roots = [least_fixed_point(pgf, z, region)]
        if is_flat and top is None:
            self.scope.suppose(compare(height, ">=", 1))
        tilts = [_tilt(root, chances, is_flat) for root in roots]
        descent = Descent(tilts, top, lambda orders: replaced(gain.moment(orders), place))
        return _Crossing(descent, chances, gain, height)


_HALF = divide(1, 2)


def _tilt(root: Number, chances: Vector[int], is_flat: bool) -> Tilt:
    @cache
    def moment(order: int) -> Number:
        if order == 1 and is_flat:
            return 0
        return sum(chance * raised(root, jump) * jump**order for jump, chance in chances.items())

    return Tilt(root, moment)


class _Crossing(NamedTuple):
    descent: Descent
    chances: Vector[int]
    gain: Gain
    height: Number

    def moment(self, orders: Orders) -> Number:
        return self.descent.moment(orders, self.height)

    def at_step(self, steps: Number) -> Number | None:
        """By the hitting time theorem, height/steps of the paths that end at 0 are first there then."""
        is_simple = (
            self.chances.keys() == {1, -1} and self.gain.rate is None and self.gain.leaving == 1
        )
        if not is_simple or self.descent.top is not None:
            return None
        ups, downs = divide(steps - self.height, 2), divide(steps + self.height, 2)
        ways = divide(self.height * factorial(steps - 1), factorial(ups) * factorial(downs))
        chance = ways * power(self.chances[1], ups) * power(self.chances[-1], downs)
        parity = divide(1 + power(-1, steps - self.height), 2)
        return either(compare(ups, ">="), parity * chance, 0)

    def transform(self, point: Sequence[Number]) -> Number:
        """The recurrence has the two roots of u*r^2 - r + d = 0, each chance times a step's transform."""
        step, top = self.gain.transform(point), self.descent.top
        if step == 1:
            return self.moment((0,) * len(point))
        if has(step, STATE) or self.chances.keys() != {1, -1}:
            raise no_transform()
        up, down = self.chances[1] * step, self.chances[-1] * step
        small = divide(2 * down, 1 + sqrt(1 - 4 * up * down))
        if top is None:
            return power(small, self.height)
        ratio = divide(small * small * up, down)  # of the small root to the large one
        return power(small, self.height) * divide(
            1 - power(ratio, top - self.height), 1 - power(ratio, top)
        )
