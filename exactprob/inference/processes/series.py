"""Ways out of an endless stretch in which the odds change from state to state.

Their chances and means are sums of running products of the weights (Norris, "Markov Chains",
sections 1.3 and 1.7). Each product is made of powers and factorials, and the calculus sums them.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from exactprob.algebra.balls import Infinity, is_held
from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import (
    Dummy,
    Number,
    divide,
    factorised,
    has,
    product,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Factorial, gamma, whole
from exactprob.algebra.pieces import has_pieces, overlaid
from exactprob.algebra.powers import power
from exactprob.algebra.summands import line
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes.lines import Reach
from exactprob.inference.processes.path_totals import Gain, Orders
from exactprob.inference.processes.transitions import STATE


def running_product(ratio: Number, low: Number, last: Number, reach: Reach) -> Number:
    """The product of a formula in STATE over the whole numbers above `low`, up to `last`."""
    found: Number = 1
    for factor, times in factorised(ratio)[1]:
        if not has(factor, STATE):
            continue
        slope, offset = line(factor, STATE) or (0, 0)
        if slope == 0:
            raise OutOfReachError(
                "among endless states, each weight must be made of linear factors"
            )
        shift = divide(offset, slope)
        function = Factorial.of if reach.region.is_whole(shift) else gamma
        term = symbol(STATE) + shift
        if reach.region.decide(compare(term, ">")):
            ways = divide(function(last + shift + 1), function(low + shift + 1))
        else:
            term, ways = -term, divide(function(-low - shift), function(-last - shift))
        ratio, found = ratio * raised(term, -times), found * raised(ways, times)
    return found * power(ratio, last - low)


def _sum_from(first: Number, term: Number, region: Region, end: Number | None = None) -> Number:
    """Of a formula in STATE, for ever or to just before an end."""
    name = Dummy("state")
    factors = [
        *requiring(compare(symbol(name), ">=", first)),
        *requiring(end is None or compare(symbol(name), "<", end)),
        weighing(replaced(term, {STATE: symbol(name)})),
    ]
    found = overlaid(total(Integrand(factors, {}, {name: True}), region), region)
    if has_pieces(found) and has(found, Infinity()):
        raise OutOfReachError("whether this chain comes back turns on its symbols; add `assume`")
    return found


def _out_of_reach() -> OutOfReachError:
    return OutOfReachError(
        "this walk's odds or pace change with its place, so only the chance that it stops is "
        "within reach, and its mean time if it is sure to"
    )


class Return:
    """Down to the stretch's lower end, by steps of 1 either way."""

    def __init__(self, reach: Reach, state: Number, gain: Gain, region: Region) -> None:
        assert reach.low is not None
        if reach.high is not None or (height := whole(state - reach.low)) is None:
            raise _out_of_reach()
        self.reach, self.gain, self.region = reach, gain, region
        self.low, self.height, self.up, self.down = (
            reach.low,
            height,
            reach.jumps[1],
            reach.jumps[-1],
        )

    @cached_property
    def _chance(self) -> Number:
        term = running_product(divide(self.down, self.up), self.low, symbol(STATE), self.reach)
        if has(whole_sum := _sum_from(self.low, term, self.region), Infinity()):
            return 1
        return 1 - divide(
            sum(replaced(term, {STATE: self.low + k}) for k in range(self.height)), whole_sum
        )

    def moment(self, orders: Orders) -> Number:
        if not any(orders):
            return self._chance
        if sum(orders) > 1 or self._chance != 1:
            raise _out_of_reach()
        each_visit = self.gain.moment(orders) * divide(self.up + self.down, self.up)
        return sum(  # one level at a time
            _sum_from(
                below + 1,
                each_visit
                * running_product(divide(self.up, self.down), below, symbol(STATE), self.reach),
                self.region,
            )
            for below in (self.low + k for k in range(self.height))
        )

    def transform(self, point: Sequence[Number]) -> Number:
        raise _out_of_reach()


class Climb:
    """Up by steps of 1, until the chain is reset or comes to the top. One of those is the target."""

    def __init__(
        self, reach: Reach, state: Number, target: Number, gain: Gain, region: Region
    ) -> None:
        self.reach, self.state, self.target, self.gain, self.region = (
            reach,
            state,
            target,
            gain,
            region,
        )
        pace = reach.jumps[1] + sum(reach.resets.values())
        self._rises = divide(reach.jumps[1], pace)
        self._falls = divide(reach.resets.get(target, 0), pace)

    def _mean(self, function: Callable[[Number], Number]) -> Number:
        """Of a function of the number of moves."""
        x, top = symbol(STATE), self.reach.high
        comes = running_product(self._rises, self.state - 1, x - 1, self.reach)
        falls = comes * self._falls * function(x - self.state + 1)
        found = _sum_from(self.state, falls, self.region, top)
        if top is not None and top == self.target:
            found += replaced(comes, {STATE: top}) * function(top - self.state)
        return found

    def moment(self, orders: Orders) -> Number:
        is_plain = self.gain.rate is None and self.gain.leaving == 1
        scale = product(map(raised, self.gain.amounts, orders))
        if any(orders) and (not is_plain or has(scale, STATE)):
            raise _out_of_reach()
        found = self._mean(lambda moves: raised(moves, sum(orders)))
        if is_held(found) and not any(orders) and self.reach.high is None:
            raise OutOfReachError("whether this chain is sure to be reset could not be settled")
        return scale * found

    def transform(self, point: Sequence[Number]) -> Number:
        step = self.gain.transform(point)
        if (
            has(step, STATE)
            or has(self._rises, STATE)
            or has(self._falls, STATE)
            or self.reach.high is not None
        ):
            raise _out_of_reach()
        return divide(self._falls * step, 1 - self._rises * step)
