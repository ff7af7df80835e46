"""The named laws on the real line."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, Self

from exactprob.algebra.branches import absolute, either
from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    derivative,
    divide,
    has_dummy,
    raised,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import Factorial, beta, choose, gamma, rising
from exactprob.algebra.powers import exp, log, pi, power, sqrt
from exactprob.algebra.rounding import ceiling
from exactprob.algebra.special import Atan, BetaCdf, GammaCdf, normal_cdf
from exactprob.algebra.summands import line
from exactprob.algebra.unevaluated import End, series
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.laws.named import Named, Spellings
from exactprob.libraries import flint

if TYPE_CHECKING:
    from numpy.random import Generator

_HALF = Fraction(1, 2)


def _positive(*values: Number) -> Truth:
    return every(compare(value, ">") for value in values)


def _line(value: Number, x: Formula) -> tuple[Number, Number] | None:
    [name] = x.symbols
    return line(value, name)


@dataclass(frozen=True, eq=False, repr=False)
class Uniform(Named):
    name, rule, is_light, is_scaled = "interval", "an interval runs upward", True, True
    low: Number
    high: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return compare(given["low"], "<", given["high"])

    def support(self, x: Number) -> Truth:
        return every([compare(x, ">=", self.low), compare(x, "<=", self.high)])

    def density(self, x: Number) -> Number:
        return divide(1, self.high - self.low)

    def cdf(self, x: Number) -> Number:
        return divide(x - self.low, self.high - self.low)

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        rise = raised(self.high, order + 1) - raised(self.low, order + 1)
        return divide(rise, (self.high - self.low) * (order + 1)) if rate == 0 else None

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.uniform(parameters[0], parameters[1])

    def scaled(self, factor: Number) -> Family:
        ends = self.low * factor, self.high * factor
        return Uniform(*ends) if compare(factor, ">") else Uniform(*reversed(ends))

    def cdf_of_sum(self, count: Number, x: Number) -> Number:
        """Irwin and Hall's formula."""
        z, name = divide(x - count * self.low, self.high - self.low), Dummy("k")
        if z == count:
            return 1
        k = symbol(name)
        term = power(-1, k) * choose(count, k) * power(z - k, count)
        return divide(series(term, name, 0, ceiling(z) - 1), Factorial.of(count + 1))

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        return None if low is None or high is None else cls(low, high)

    def described(self) -> tuple[str, dict[str, Number]]:
        return "uniform", {"[": self.low, "]": self.high}


@dataclass(frozen=True, eq=False, repr=False)
class Normal(Named):
    name, rule = "normal", "a normal law's spread is positive"
    is_disputed, is_light, is_scaled = True, True, True
    spellings: ClassVar[Spellings] = {
        ("mean", "sd"): lambda mean, sd: (mean, sd * sd),
        ("mean", "var"): lambda mean, var: (mean, var),
    }
    mean: Number
    var: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return _positive(given["sd"] if "sd" in given else given["var"])

    def support(self, x: Number) -> Truth:
        return True

    def density(self, x: Number) -> Number:
        return exp(divide(-raised(x - self.mean, 2), 2 * self.var)) * power(
            2 * pi() * self.var, -_HALF
        )

    def cdf(self, x: Number) -> Number:
        return normal_cdf((x - self.mean) * power(self.var, -_HALF))

    def moment(self, order: int, rate: Number, region: Region) -> Number:
        centre = self.mean + self.var * rate
        moments: list[Number] = [1, centre]
        for k in range(2, order + 1):
            moments.append(centre * moments[-1] + (k - 1) * self.var * moments[-2])
        return moments[order] * exp(self.mean * rate + self.var * rate * rate * _HALF)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.normal(parameters[0], math.sqrt(parameters[1]))

    def scaled(self, factor: Number) -> Family:
        return Normal(self.mean * factor, self.var * factor * factor)

    def plus(self, other: Family) -> Family | None:
        return (
            Normal(self.mean + other.mean, self.var + other.var) if type(other) is Normal else None
        )

    def times(self, count: Number) -> Family:
        return Normal(self.mean * count, self.var * count)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        steepness, offset = _line(slope, x) or (0, 0)
        return cls(divide(-offset, steepness), divide(-1, steepness)) if steepness != 0 else None

    def described(self) -> tuple[str, dict[str, Number]]:
        return self.name, {"0": self.mean, "var": self.var}


@dataclass(frozen=True, eq=False, repr=False)
class GammaLaw(Named):
    name, rule, is_disputed, is_light = "gamma", "a Gamma law's parameters are positive", True, True
    spellings: ClassVar[Spellings] = {
        ("shape", "rate"): lambda shape, rate: (shape, rate),
        ("shape", "scale"): lambda shape, scale: (shape, divide(1, scale)),
    }
    shape: Number
    rate: Number

    def support(self, x: Number) -> Truth:
        return compare(x, ">=" if self.shape == 1 else ">")

    def density(self, x: Number) -> Number:
        kernel = power(x, self.shape - 1) * exp(-self.rate * x)
        return divide(power(self.rate, self.shape) * kernel, gamma(self.shape))

    def cdf(self, x: Number) -> Number | None:
        # With a random shape, the density is the easier to sum over.
        return None if has_dummy([self.shape]) else GammaCdf.of(self.shape, self.rate * x)

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        left = self.rate - rate
        if rate != 0 and region.signs(left) != {1}:
            return None
        return divide(
            rising(self.shape, order) * power(divide(self.rate, left), self.shape),
            raised(left, order),
        )

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.gamma(parameters[0], 1 / parameters[1])

    def scaled(self, factor: Number) -> Family | None:
        return GammaLaw(self.shape, divide(self.rate, factor)) if compare(factor, ">") else None

    def plus(self, other: Family) -> Family | None:
        is_alike = isinstance(other, GammaLaw) and other.rate == self.rate
        return (
            GammaLaw(self.shape + other.shape, self.rate)
            if is_alike and isinstance(other, GammaLaw)
            else None
        )

    def times(self, count: Number) -> Family:
        return GammaLaw(self.shape * count, self.rate)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        found = _line(slope * x, x)
        return cls(found[1] + 1, -found[0]) if found and found[0] != 0 else None

    def described(self) -> tuple[str, dict[str, Number]]:
        if self.shape == 1:
            return "exponential", {"rate": self.rate}
        if (
            self.rate == _HALF
            and not isinstance(self.shape, Formula)
            and self.shape.denominator == 2
        ):
            return "chi_squared", {"0": 2 * self.shape}
        return "gamma", {"0": self.shape, "rate": self.rate}


class Exponential(GammaLaw):
    name, rule, is_disputed = "exponential", "an exponential law's rate or mean is positive", False
    spellings: ClassVar[Spellings] = {
        ("rate",): lambda rate: (1, rate),
        ("mean",): lambda mean: (1, divide(1, mean)),
    }


class ChiSquared(GammaLaw):
    name, rule, is_disputed = "chi_squared", "the degrees of freedom are positive", False
    spellings: ClassVar[Spellings] = {("df",): lambda df: (df * _HALF, _HALF)}


@dataclass(frozen=True, eq=False, repr=False)
class Beta(Named):
    name, rule = "beta", "the shapes of a Beta distribution are positive"
    is_light, is_scaled = True, True
    a: Number
    b: Number

    def support(self, x: Number) -> Truth:
        return every(
            [compare(x, ">=" if self.a == 1 else ">"), compare(x, "<=" if self.b == 1 else "<", 1)]
        )

    def density(self, x: Number) -> Number:
        return divide(power(x, self.a - 1) * power(1 - x, self.b - 1), beta(self.a, self.b))

    def cdf(self, x: Number) -> Number | None:
        return None if has_dummy([self.a, self.b]) else BetaCdf.of(self.a, self.b, x)

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        return divide(rising(self.a, order), rising(self.a + self.b, order)) if rate == 0 else None

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.beta(parameters[0], parameters[1])

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        found = _line(slope * x * (1 - x), x)
        return found and cls(found[1] + 1, 1 - found[0] - found[1])


@dataclass(frozen=True, eq=False, repr=False)
class LogNormal(Named):
    name, rule, is_disputed, is_light = (
        "lognormal",
        "a lognormal law's spread is positive",
        True,
        True,
    )
    spellings: ClassVar[Spellings] = {
        ("mu", "sd"): lambda mu, sd: (mu, sd * sd),
        ("mu", "var"): lambda mu, var: (mu, var),
    }
    mu: Number
    var: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return Normal.needs(**given)

    def support(self, x: Number) -> Truth:
        return compare(x, ">")

    def density(self, x: Number) -> Number:
        return divide(Normal(self.mu, self.var).density(log(x)), x)

    def cdf(self, x: Number) -> Number:
        return 0 if x == 0 else Normal(self.mu, self.var).cdf(log(x))

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        return Normal(self.mu, self.var).moment(0, order, region) if rate == 0 else None

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.lognormal(parameters[0], math.sqrt(parameters[1]))

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        normal = Normal.guess(
            x, replaced(slope * x + 1, dict.fromkeys(x.symbols, exp(x))), None, None
        )
        return None if normal is None else cls(normal.mean, normal.var)

    def described(self) -> tuple[str, dict[str, Number]]:
        return self.name, {"0": self.mu, "var": self.var}


@dataclass(frozen=True, eq=False, repr=False)
class StudentT(Named):
    name, rule = "student_t", "the degrees of freedom are positive"
    df: Number

    def support(self, x: Number) -> Truth:
        return True

    def density(self, x: Number) -> Number:
        kernel = power(divide(self.df + x * x, self.df), -(self.df + 1) * _HALF)
        return divide(kernel, sqrt(self.df) * beta(self.df * _HALF, _HALF))

    def cdf(self, x: Number) -> Number | None:
        if isinstance(self.df, int) and self.df < 7:  # the integral is then short, and elementary
            return None
        within = BetaCdf.of(_HALF, self.df * _HALF, divide(x * x, self.df + x * x))
        return (1 + either(compare(x, ">="), within, -within)) * _HALF

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.standard_t(parameters[0])

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        ratio = replaced(divide(slope, x), dict.fromkeys(x.symbols, 0))
        return cls(divide(-1, ratio + 1)) if ratio != -2 else None


@dataclass(frozen=True, eq=False, repr=False)
class FisherF(Named):
    name, rule = "fisher_f", "the degrees of freedom are positive"
    m: Number
    n: Number

    def support(self, x: Number) -> Truth:
        return compare(x, ">")

    def density(self, x: Number) -> Number:
        a, b = self.m * _HALF, self.n * _HALF
        kernel = power(x, a - 1) * power(self.n + self.m * x, -a - b)
        return divide(power(self.m, a) * power(self.n, b) * kernel, beta(a, b))

    def cdf(self, x: Number) -> Number:
        return BetaCdf.of(self.m * _HALF, self.n * _HALF, divide(self.m * x, self.m * x + self.n))

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.f(parameters[0], parameters[1])


@dataclass(frozen=True, eq=False, repr=False)
class Located(Named):
    """A law on the whole line, with a centre and a scale."""

    rule = "a scale is positive"
    centre: Number
    scale: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        return _positive(given["scale"])

    def support(self, x: Number) -> Truth:
        return True

    def standard(self, x: Number) -> Number:
        return divide(x - self.centre, self.scale)

    def scaled(self, factor: Number) -> Family:
        return type(self)(self.centre * factor, self.scale * absolute(factor))


class Cauchy(Located):
    name = "cauchy"

    def density(self, x: Number) -> Number:
        return divide(1, pi() * self.scale * (1 + raised(self.standard(x), 2)))

    def cdf(self, x: Number) -> Number:
        return _HALF + divide(Atan.of(self.standard(x)), pi())

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return parameters[0] + parameters[1] * generator.standard_cauchy()

    def plus(self, other: Family) -> Family | None:
        return (
            Cauchy(self.centre + other.centre, self.scale + other.scale)
            if type(other) is Cauchy
            else None
        )

    def times(self, count: Number) -> Family:
        return Cauchy(self.centre * count, self.scale * count)

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        steepness, offset = _line(slope.numerator, x) or (0, 0)
        centre = divide(-offset, steepness)
        [name] = x.symbols
        return cls(centre, sqrt(divide(-2, replaced(derivative(slope, name), {name: centre}))))


class Laplace(Located):
    name, is_light, is_scaled = "laplace", True, True

    def density(self, x: Number) -> Number:
        z = self.standard(x)
        return divide(either(compare(x, "<", self.centre), exp(z), exp(-z)), 2 * self.scale)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.laplace(parameters[0], parameters[1])


class Logistic(Located):
    name, is_light, is_scaled = "logistic", True, True

    def density(self, x: Number) -> Number:
        return divide(self.cdf(x) * (1 - self.cdf(x)), self.scale)

    def cdf(self, x: Number) -> Number:
        return divide(1, 1 + exp(-self.standard(x)))

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        """From its mgf, which is exp(centre*t) * pi*scale*t/sin(pi*scale*t)."""
        if rate != 0:
            return None
        bernoulli = (flint.fmpq.bernoulli(k) for k in range(0, order + 1, 2))
        return sum(
            math.comb(order, 2 * j)
            * abs((4**j - 2) * Fraction(int(b.p), int(b.q)))
            * raised(pi() * self.scale, 2 * j)
            * raised(self.centre, order - 2 * j)
            for j, b in enumerate(bernoulli)
        )

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.logistic(parameters[0], parameters[1])


@dataclass(frozen=True, eq=False, repr=False)
class Pareto(Named):
    name, rule = "pareto", "a Pareto law's minimum and shape are positive"
    minimum: Number
    shape: Number

    def support(self, x: Number) -> Truth:
        return compare(x, ">=", self.minimum)

    def density(self, x: Number) -> Number:
        return self.shape * power(self.minimum, self.shape) * power(x, -self.shape - 1)

    def cdf(self, x: Number) -> Number:
        return 1 - power(self.minimum, self.shape) * power(x, -self.shape)

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return parameters[0] * (1 + generator.pareto(parameters[1]))

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        return None if low is None else cls(low, -slope * x - 1)


@dataclass(frozen=True, eq=False, repr=False)
class Weibull(Named):
    name, rule, is_light = "weibull", "a Weibull law's shape and scale are positive", True
    shape: Number
    scale: Number

    def support(self, x: Number) -> Truth:
        return compare(x, ">")

    def density(self, x: Number) -> Number:
        return divide(self.shape * self._hazard(x), x) * exp(-self._hazard(x))

    def _hazard(self, x: Number) -> Number:
        return power(x, self.shape) * power(self.scale, -self.shape)

    def cdf(self, x: Number) -> Number:
        return 0 if x == 0 else 1 - exp(-self._hazard(x))

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        return (
            raised(self.scale, order) * gamma(1 + divide(order, self.shape)) if rate == 0 else None
        )

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return parameters[1] * generator.weibull(parameters[0])

    @classmethod
    def guess(cls, x: Formula, slope: Number, low: End, high: End) -> Self | None:
        [name] = x.symbols
        rise = derivative(slope * x, name) * x
        shape = divide(derivative(rise, name) * x, rise)
        if name in symbols_of([shape]):  # a power with that exponent can be slow to build
            return None
        return cls(
            shape, power(divide(-replaced(rise, {name: 1}), shape * shape), divide(-1, shape))
        )

    def described(self) -> tuple[str, dict[str, Number]]:
        if self.shape == 2:
            return "rayleigh", {"0": divide(self.scale, sqrt(2))}
        return "weibull", {"0": self.shape, "scale": self.scale}


class Rayleigh(Weibull):
    name, rule = "rayleigh", "a scale is positive"
    spellings: ClassVar[Spellings] = {("scale",): lambda scale: (2, scale * sqrt(2))}


@dataclass(frozen=True, eq=False, repr=False)
class Triangular(Named):
    name, rule = "triangular", "a triangular law's peak lies between its low and its high"
    is_light, is_scaled = True, True
    low: Number
    peak: Number
    high: Number

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        low, peak, high = given.values()
        return every([compare(low, "<=", peak), compare(peak, "<=", high), compare(low, "<", high)])

    def support(self, x: Number) -> Truth:
        return Uniform(self.low, self.high).support(x)

    def density(self, x: Number) -> Number:
        ends = [end for end in (self.low, self.high) if end != self.peak]
        heights = [
            divide(2 * (x - end), (self.peak - end) * (self.high - self.low)) for end in ends
        ]
        return either(compare(x, "<", self.peak), heights[0], heights[-1])

    def sample(self, generator: "Generator", *parameters: float) -> float:
        return generator.triangular(parameters[0], parameters[1], parameters[2])
