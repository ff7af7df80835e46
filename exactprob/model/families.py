"""Distributions known by formulas, since their states cannot be listed.

They are infinite (Poisson), depend on a symbol (n trials), are huge, or are continuous.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from exactprob import limits
from exactprob.algebra.conditions import Condition
from exactprob.algebra.formula import Formula, Number, divide, symbol
from exactprob.algebra.formula import derivative as derivative_of
from exactprob.algebra.gamma import choose, factorial, whole
from exactprob.algebra.powers import exp as exponential
from exactprob.algebra.powers import power
from exactprob.errors import OutOfReachError
from exactprob.libraries import flint
from exactprob.model.expression import MOST_LISTED
from exactprob.model.states import ClosedForm


def _count() -> Formula:
    return symbol("the number of trials")


@dataclass(frozen=True)
class Family(ClosedForm):
    """A distribution on the whole numbers from `low` to `high`, which is None if there is no end."""

    constraints: tuple[Condition, ...]
    low: Number
    high: Number | None
    # Whether `chance` is 0, as it should be, at a number that a symbolic end puts out of range.
    vanishes_outside: ClassVar[bool] = False

    def chance(self, k: Number) -> Number:
        raise NotImplementedError

    def generating(self, z: Number) -> Number:
        """E(z^X)."""
        raise NotImplementedError

    def moment(self, order: int, base: Number = 1) -> Number:
        """E(X^order * base^X)."""
        z = symbol("the generating function's argument")
        value = self.generating(z)
        for _ in range(order):
            value = z * derivative_of(value, z.atoms[0]) if isinstance(value, Formula) else 0
        # The count goes in last, or a power of a polynomial in z would be multiplied out.
        for name, image in ((z, base), (_count(), self.trials())):
            value = value.at({name.atoms[0]: image}) if isinstance(value, Formula) else value
        return value

    def trials(self) -> Number:
        return 0

    def upward(self, order: int, start: Number, base: Number = 1) -> Number | None:
        """The sum of k^order * base^k * chance(k) from `start` up, if it has a closed form."""
        return None

    def growth(self, base: Number) -> Number:
        """The ratio of one such term to the last, far out. The sum needs it to be below 1."""
        return 0


@dataclass(frozen=True)
class Uniform(Family):
    high: Number

    def chance(self, k: Number) -> Number:
        return divide(1, self.high - self.low + 1)

    def generating(self, z: Number) -> Number:
        return divide(power(z, self.high + 1) - power(z, self.low), z - 1) * self.chance(0)

    def moment(self, order: int, base: Number = 1) -> Number:
        return self.upward(order, self.low) if base == 1 else super().moment(order, base)

    def upward(self, order: int, start: Number, base: Number = 1) -> Number:
        """By Faulhaber's formula, for a plain power."""
        if base != 1:
            if self.high - start + 1 == 0:
                return 0
            tail = Uniform((), start, self.high)
            return divide(tail.moment(order, base) * self.chance(0), tail.chance(0))
        terms = enumerate(flint.fmpq_poly.bernoulli_poly(order + 1).coeffs())
        rise = sum(divide(int(c.p), int(c.q)) * ((self.high + 1) ** k - start**k) for k, c in terms)
        return divide(rise, order + 1) * self.chance(0)


@dataclass(frozen=True)
class Binomial(Family):
    high: Number
    p: Number
    vanishes_outside = True

    def chance(self, k: Number) -> Number:
        others = self.high - k
        ways = choose(
            self.high, others if isinstance(k, Formula) and not isinstance(others, Formula) else k
        )
        return ways * power(self.p, k) * power(1 - self.p, others)

    def generating(self, z: Number) -> Number:
        return power(1 - self.p + self.p * z, _count())

    def trials(self) -> Number:
        return self.high


@dataclass(frozen=True)
class Waiting(Family):
    """The trials up to and including success number `low`."""

    p: Number

    def chance(self, k: Number) -> Number:
        return (
            choose(k - 1, self.low - 1) * power(self.p, self.low) * power(1 - self.p, k - self.low)
        )

    def generating(self, z: Number) -> Number:
        return power(divide(self.p * z, 1 - (1 - self.p) * z), self.low)

    def growth(self, base: Number) -> Number:
        return (1 - self.p) * base

    def upward(self, order: int, start: Number, base: Number = 1) -> Number | None:
        if self.low != 1:
            return None
        # Having waited so long, one starts afresh.
        parts = (
            math.comb(order, j) * (start - 1) ** (order - j) * self.moment(j, base)
            for j in range(order + 1)
        )
        return power(1 - self.p, start - 1) * power(base, start - 1) * sum(parts)


@dataclass(frozen=True)
class Poisson(Family):
    mean: Number

    def chance(self, k: Number) -> Number:
        return divide(exponential(-self.mean) * power(self.mean, k), factorial(k))

    def generating(self, z: Number) -> Number:
        return exponential(self.mean * (z - 1))


@dataclass(frozen=True)
class Total(Family):
    """The sum of `times` draws of some whole numbers."""

    times: Number
    chances: tuple[tuple[int, Number], ...]

    def chance(self, k: Number) -> Number:
        remedy = "its mean and variance need no list of its values"
        limits.require(whole(self.times) or 0, MOST_LISTED, "this adds up {} draws", remedy)
        raise OutOfReachError(
            "a sum of an unfixed number of draws has a mean and a variance, but its probabilities have no "
            "closed form; ask with a smaller number of draws"
        )

    def generating(self, z: Number) -> Number:
        return power(sum(p * power(z, value) for value, p in self.chances), _count())

    def trials(self) -> Number:
        return self.times


@dataclass(frozen=True)
class Continuous(ClosedForm):
    """A Beta distribution stretched over [low, high]. With both shapes 1, it is uniform."""

    constraints: tuple[Condition, ...]
    low: Number
    high: Number
    shapes: tuple[Number, Number] = (1, 1)
