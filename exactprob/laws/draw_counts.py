"""The laws of counts and positions among a general number of draws."""

from dataclasses import dataclass

from exactprob.algebra.branches import either
from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Dummy, Number, divide, symbol
from exactprob.algebra.gamma import choose, factorial, rising, whole
from exactprob.algebra.powers import power
from exactprob.algebra.unevaluated import series
from exactprob.laws.discrete import Counting
from exactprob.libraries import flint


def falling(start: Number, steps: int) -> Number:
    return rising(start - steps + 1, steps)


def _between(low: Number, x: Number, high: Number) -> Truth:
    return every([compare(x, ">=", low), compare(x, "<=", high)])


def _if_enough(things: Number, order: int, top: Number, bottom: Number) -> Number:
    """top/bottom, or 0 where there are fewer things than the order, and both of them vanish."""
    enough = compare(things, ">=", order)
    return 0 if enough is False else either(enough, divide(top, bottom), 0)


@dataclass(frozen=True, eq=False, repr=False)
class Hypergeometric(Counting):
    """The marked things among some that are drawn without replacement."""

    draws: Number
    marked: Number
    total: Number

    def support(self, x: Number) -> Truth:
        others = self.total - self.marked
        return every([_between(0, x, self.marked), _between(0, self.draws - x, others)])

    def density(self, x: Number) -> Number:
        ways = choose(self.marked, x) * choose(self.total - self.marked, self.draws - x)
        return divide(ways, choose(self.total, self.draws))

    def falling_moment(self, order: int) -> Number:
        top = falling(self.draws, order) * falling(self.marked, order)
        return _if_enough(self.total, order, top, falling(self.total, order))


@dataclass(frozen=True, eq=False, repr=False)
class NegativeHypergeometric(Counting):
    """The position of the `rank`-th marked thing, when all the things are shuffled."""

    rank: Number
    marked: Number
    total: Number

    def support(self, x: Number) -> Truth:
        return _between(self.rank, x, self.total - self.marked + self.rank)

    def density(self, x: Number) -> Number:
        ways = choose(x - 1, self.rank - 1) * choose(self.total - x, self.marked - self.rank)
        return divide(ways, choose(self.total, self.marked))

    def cdf(self, x: Number) -> Number | None:
        if self.rank != self.marked:
            return None
        return divide(choose(x, self.marked), choose(self.total, self.marked))

    def least(self) -> Number:
        return self.rank

    def falling_moment(self, order: int) -> Number:
        top = falling(self.total - self.marked, order) * rising(self.rank, order)
        return divide(top, rising(self.marked + 1, order))


@dataclass(frozen=True, eq=False, repr=False)
class FirstSuccess(Counting):
    """The first of some trials to succeed, or one past the last if none does."""

    trials: Number
    p: Number

    def support(self, x: Number) -> Truth:
        return _between(1, x, self.trials + 1)

    def density(self, x: Number) -> Number:
        return power(1 - self.p, x - 1) * either(compare(x, "<=", self.trials), self.p, 1)

    def moment(self, order: int, rate: Number, region: object) -> None:
        return None


class BySieve(Counting):
    """How many of some events happen, from the chance that any j given ones all do.

    This is inclusion and exclusion (Feller, "An Introduction to Probability Theory", volume 1, IV.3).
    """

    events: Number

    def together(self, j: Number) -> Number:
        raise NotImplementedError

    def _sieved(self, least: Number, offset: int) -> Number:
        """Exactly `least` of them happen, or with an offset of 1, at least so many."""
        name = Dummy("j")
        j = least + symbol(name)
        term = choose(j - offset, least - offset) * choose(self.events, j) * self.together(j)
        return series(power(-1, symbol(name)) * term, name, 0, self.events - least)

    def density(self, x: Number) -> Number:
        return self._sieved(x, 0)

    def cdf(self, x: Number) -> Number:
        if x in (-1, self.events):
            return 0 if x == -1 else 1
        return (
            self.density(0) if x == 0 else either(compare(x, ">="), 1 - self._sieved(x + 1, 1), 0)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Matches(BySieve):
    """How many positions of a shuffle hold their own thing, among `events` that are looked at."""

    events: Number
    total: Number

    def support(self, x: Number) -> Truth:
        return _between(0, x, self.events)

    def together(self, j: Number) -> Number:
        return divide(factorial(self.total - j), factorial(self.total))

    def falling_moment(self, order: int) -> Number:
        top, bottom = falling(self.events, order), falling(self.total, order)
        return _if_enough(self.events, order, top, bottom)


@dataclass(frozen=True, eq=False, repr=False)
class EmptyCells(BySieve):
    """How many of `events` equally likely values never come up, in one draw or more."""

    events: Number
    draws: Number

    def support(self, x: Number) -> Truth:
        return every([_between(0, x, self.events - 1), compare(x, ">=", self.events - self.draws)])

    def together(self, j: Number) -> Number:
        return divide(power(self.events - j, self.draws), power(self.events, self.draws))

    def _repeats(self, x: Number) -> int | None:
        """How many draws show nothing new, if x cells stay empty."""
        return whole(x - self.events + self.draws)

    def density(self, x: Number) -> Number:
        repeats, seen = self._repeats(x), whole(self.events - x)
        if seen is not None and repeats is not None:
            ways = int(flint.fmpz.stirling_s2(seen + repeats, seen)) * falling(self.events, seen)
        elif repeats in (0, 1):
            pairs = choose(self.draws, 2) if repeats else 1
            ways = pairs * divide(factorial(self.events), factorial(x))
        else:
            return super().density(x)
        return divide(ways, power(self.events, self.draws))

    def cdf(self, x: Number) -> Number:
        repeats = self._repeats(x)
        if repeats is not None and (repeats < 2 or isinstance(self.draws, int)):
            return sum(self.density(x - fewer) for fewer in range(repeats + 1))
        return 1 if x == self.events - 1 else super().cdf(x)

    def falling_moment(self, order: int) -> Number:
        return falling(self.events, order) * self.together(order)
