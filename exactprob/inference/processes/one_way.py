"""Crossing a stretch of the whole numbers, for a chain that only ever goes one way."""

from collections.abc import Sequence
from functools import cache

from exactprob.algebra.balls import is_held
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import Dummy, Number, divide, has, raised, replaced, symbol
from exactprob.algebra.pieces import overlaid
from exactprob.algebra.powers import power
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes import transforms
from exactprob.inference.processes.descents import HEIGHT
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.path_totals import Gain, Orders, below
from exactprob.inference.processes.transitions import STATE


def no_transform() -> OutOfReachError:
    return OutOfReachError("for this walk, the moments are within reach but the whole law is not")


class Ladder:
    """A chain that only goes one way, by steps of 1. Its stays are independent, so cumulants add."""

    def __init__(
        self, gain: Gain, place: dict[Dummy, Number], height: Number, region: Region
    ) -> None:
        self.gain, self.place, self.height, self.region = gain, place, height, region
        self._moments = cache(self._moment)
        self._cumulants = cache(self._cumulant)
        self._added = cache(self._sum)

    def _cumulant(self, orders: Orders) -> Number:
        """Of one stay."""
        lower = _splits(orders)
        known = sum(
            ways * self._cumulants(a) * self.gain.moment(b) for a, b, ways in lower if any(b)
        )
        return self.gain.moment(orders) - known

    def _sum(self, orders: Orders) -> Number:
        y = symbol(HEIGHT)
        within = requiring(every([compare(y, ">=", 1), compare(y, "<=", self.height)]))
        term = replaced(self._cumulants(orders), self.place)
        for weight in (term, replaced(term, {HEIGHT: self.height + 1 - y})):  # from either end
            terms = total(Integrand([*within, weighing(weight)], {}, {HEIGHT: True}), self.region)
            if not is_held(found := overlaid(terms, self.region)):
                break
        return found

    def _moment(self, orders: Orders) -> Number:
        if not any(orders):
            return 1
        return sum(ways * self._added(a) * self._moments(b) for a, b, ways in _splits(orders))

    def moment(self, orders: Orders) -> Number:
        return self._moments(orders)

    def transform(self, point: Sequence[Number]) -> Number:
        if has(step := self.gain.transform(point), STATE):
            raise no_transform()
        return power(step, self.height)


def _splits(orders: Orders) -> list[tuple[Orders, Orders, int]]:
    """A moment is the sum of each coefficient times a cumulant times a lower moment."""
    first = next(place for place, order in enumerate(orders) if order)
    fewer = tuple(order - int(place == first) for place, order in enumerate(orders))
    parts = [*below(fewer), (fewer, (0,) * len(orders), 1)]
    return [(tuple(n + int(i == first) for i, n in enumerate(a)), b, ways) for a, b, ways in parts]


class Leap:
    """By jumps of several sizes, to a state that lies so far past the end.

    With g(z) for a jump, the paths of each length make the series 1/(1 - g(z)). A last jump from
    there lands on the state, and the coefficient of z^height is wanted.
    """

    def __init__(
        self, sizes: Vector[int], past: int, gain: Gain, height: Number, region: Region
    ) -> None:
        self.gain, self.height, self.region = gain, height, region
        self._z, self._step = Dummy("z"), Dummy("step")
        z, step = symbol(self._z), symbol(self._step)
        jump = sum(chance * raised(z, size) for size, chance in sizes.items())
        last = sum(chance * raised(z, size - past) for size, chance in sizes.items() if size > past)
        self._series = int(not past) + divide(step * last, 1 - step * jump)

    def _coefficient(self, series: Number) -> Number:
        return transforms.coefficient(series, self._z, self.height, self.region)

    def moment(self, orders: Orders) -> Number:
        scale = self.gain.moment(orders) if any(orders) else 1
        is_plain = self.gain.rate is None and self.gain.leaving == 1
        if has(scale, STATE) or not (is_plain or sum(orders) <= 1):
            raise OutOfReachError(
                "for this walk, the chances and means are within reach, but no more"
            )
        series = transforms.tilted(self._series, self._step, sum(orders))
        return scale * self._coefficient(replaced(series, {self._step: 1}))

    def transform(self, point: Sequence[Number]) -> Number:
        if has(step := self.gain.transform(point), STATE):
            raise no_transform()
        return self._coefficient(replaced(self._series, {self._step: step}))
