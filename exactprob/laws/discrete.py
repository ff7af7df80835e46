"""The named laws on whole numbers whose values are endless, or too many to list."""

import math
import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Formula, Number, divide, has_dummy, raised
from exactprob.algebra.gamma import Factorial, choose, rising
from exactprob.algebra.powers import exp, power
from exactprob.algebra.special import BetaCdf, GammaCdf
from exactprob.algebra.summands import line
from exactprob.algebra.unevaluated import End
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.laws.named import Named, Spellings
from exactprob.libraries import flint

if TYPE_CHECKING:
    from numpy.random import Generator


class Counting(Named):
    is_light = True

    @property
    def is_whole(self) -> bool:
        return True

    def falling_moment(self, order: int) -> Number:
        """E(Y*(Y - 1)*...), with so many factors, where Y is X less its least value."""
        raise NotImplementedError

    def least(self) -> Number:
        return 0

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        if rate != 0:
            return None
        falling = [self.falling_moment(j) for j in range(order + 1)]
        return sum(
            math.comb(order, k)
            * raised(self.least(), order - k)
            * sum(int(flint.fmpz.stirling_s2(k, j)) * falling[j] for j in range(k + 1))
            for k in range(order + 1)
        )


def _line(value: Number, x: Formula) -> tuple[Number, Number]:
    [name] = x.symbols
    return line(value, name) or (0, 0)


@dataclass(frozen=True, eq=False, repr=False)
class Integers(Counting):
    name, rule, counts, is_scaled = "integers", "a range runs upward", 2, True
    low: Number
    high: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return compare(given["low"], "<=", given["high"])

    def support(self, x: Number) -> Truth:
        return every([compare(x, ">=", self.low), compare(x, "<=", self.high)])

    def density(self, x: Number) -> Number:
        return divide(1, self.high - self.low + 1)

    def cdf(self, x: Number) -> Number:
        return (x - self.low + 1) * self.density(x)

    def least(self) -> Number:
        return self.low

    def falling_moment(self, order: int) -> Number:
        return divide(rising(self.high - self.low + 1 - order, order), order + 1)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        assert isinstance(self.low, int) and isinstance(self.high, int)
        return random.Random(generator.bytes(16)).randint(self.low, self.high)


@dataclass(frozen=True, eq=False, repr=False)
class Binomial(Counting):
    name, rule, counts, is_scaled = "binomial", "a probability lies between 0 and 1", 1, True
    trials: Number
    p: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return every([compare(given["p"], ">="), compare(given["p"], "<=", 1)])

    @property
    def certain(self) -> Number | None:
        return self.trials * self.p if self.p in (0, 1) else None

    def support(self, x: Number) -> Truth:
        return every([compare(x, ">="), compare(x, "<=", self.trials)])

    def density(self, x: Number) -> Number:
        return choose(self.trials, x) * power(self.p, x) * power(1 - self.p, self.trials - x)

    def cdf(self, x: Number) -> Number | None:
        if has_dummy([self.trials]):
            return None
        if x == -1 or x == self.trials:
            return 0 if x == -1 else 1
        return BetaCdf.of(self.trials - x, x + 1, 1 - self.p)

    def falling_moment(self, order: int) -> Number:
        return rising(self.trials - order + 1, order) * raised(self.p, order)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.binomial(int(parameters[0]), parameters[1])

    def plus(self, other: Family) -> Family | None:
        return (
            Binomial(self.trials + other.trials, self.p)
            if type(other) is Binomial and other.p == self.p
            else None
        )

    def times(self, count: Number) -> Family:
        return Binomial(self.trials * count, self.p)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        odds = -_line(slope * (x + 1), x)[0]
        return None if high is None else cls(high, divide(odds, 1 + odds))


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomial(Counting):
    """The trials up to and including so many successes."""

    name, rule, counts = (
        "negative_binomial",
        "a chance of success is above 0, or the wait never ends, and at most 1",
        1,
    )
    successes: Number
    p: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        enough = compare(given.get("successes", 1), ">=", 1)
        return every([enough, compare(given["p"], ">"), compare(given["p"], "<=", 1)])

    @property
    def certain(self) -> Number | None:
        return self.successes if self.p == 1 else None

    def support(self, x: Number) -> Truth:
        return compare(x, ">=", self.successes)

    def density(self, x: Number) -> Number:
        ways = choose(x - 1, self.successes - 1)
        return ways * power(self.p, self.successes) * power(1 - self.p, x - self.successes)

    def cdf(self, x: Number) -> Number | None:
        if has_dummy([self.successes]):
            return None
        return (
            0
            if x + 1 == self.successes
            else BetaCdf.of(self.successes, x + 1 - self.successes, self.p)
        )

    def least(self) -> Number:
        return self.successes

    def falling_moment(self, order: int) -> Number:
        return rising(self.successes, order) * raised(divide(1 - self.p, self.p), order)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return int(parameters[0]) + generator.negative_binomial(parameters[0], parameters[1])

    def plus(self, other: Family) -> Family | None:
        if isinstance(other, NegativeBinomial) and other.p == self.p:
            return NegativeBinomial(self.successes + other.successes, self.p)
        return None

    def times(self, count: Number) -> Family:
        return NegativeBinomial(self.successes * count, self.p)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        return None if low is None else cls(low, 1 - _line(slope * (x + 1 - low), x)[0])

    def described(self) -> tuple[str, dict[str, Number]]:
        if self.successes == 1:
            return "geometric", {"0": self.p}
        return "negative_binomial", {"0": self.successes, "1": self.p}


class Geometric(NegativeBinomial):
    name, counts = "geometric", 0
    spellings: ClassVar[Spellings] = {("p",): lambda p: (1, p)}


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(Counting):
    name, rule, is_scaled = "poisson", "a Poisson mean is 0 or more", True
    spellings: ClassVar[Spellings] = {
        ("mean",): lambda mean: (mean,),
        ("rate",): lambda rate: (rate,),
    }
    mean: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return every(compare(value, ">=") for value in given.values())

    @property
    def certain(self) -> Number | None:
        return 0 if self.mean == 0 else None

    def support(self, x: Number) -> Truth:
        return compare(x, ">=")

    def density(self, x: Number) -> Number:
        return divide(exp(-self.mean) * power(self.mean, x), Factorial.of(x + 1))

    def cdf(self, x: Number) -> Number:
        return 0 if x == -1 else 1 - GammaCdf.of(x + 1, self.mean)

    def falling_moment(self, order: int) -> Number:
        return raised(self.mean, order)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.poisson(parameters[0])

    def plus(self, other: Family) -> Family | None:
        return Poisson(self.mean + other.mean) if type(other) is Poisson else None

    def times(self, count: Number) -> Family:
        return Poisson(self.mean * count)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        return cls(slope * (x + 1))
