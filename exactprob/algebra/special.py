"""The error function, the cdfs of the Gamma and Beta distributions, and trigonometry."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TypeGuard, cast

from exactprob import limits
from exactprob.algebra.balls import approximate, looks_negative, sign_of, unbounded
from exactprob.algebra.formula import (
    Ball,
    Call,
    Formula,
    Number,
    Sympy,
    collect,
    divide,
    is_constant,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Regularised, beta, gamma, rising, whole
from exactprob.algebra.long_tails import binomial_at_least, poisson_at_least
from exactprob.algebra.powers import Pi, exp, is_off_the_cut, pi, power, size_in_bits, sqrt
from exactprob.errors import InputError, NotRealError, OutOfReachError
from exactprob.libraries import flint, sympy

_HALF = Fraction(1, 2)
_MOST_TERMS = 300  # of a cdf that is written out as a finite sum
_ARB_SHAPE = 50  # past this, Arb's series for a Gamma cdf loses most of its bits near the mean


class Odd(Call):
    """A function with f(-x) = -f(x), whose atoms are all of the one sign."""

    is_increasing = True

    @classmethod
    def of(cls, *args: Number) -> Number:
        [x] = args
        if x == 0:
            return 0
        if looks_negative(x):
            return -cls.of(-x)
        special = cls.special(x)
        return symbol(cls(x)) if special is None else special

    @classmethod
    def special(cls, x: Number) -> Number | None:
        """The value, where it is simpler than the call."""
        return None


def _argument(value: Number, kind: type[Call]) -> Number | None:
    """x, if the value is just kind(x)."""
    atom = value.as_atom if isinstance(value, Formula) else None
    return atom.args[0] if isinstance(atom, kind) else None


class Erf(Odd):
    sympy_name, ends = "erf", (-1, 1)

    @classmethod
    def special(cls, x: Number) -> Number | None:
        return _argument(x, InverseErf)

    def slope(self, place: int) -> Number:
        return divide(2 * exp(-raised(self.args[0], 2)), sqrt(pi()))

    def ball(self, *args: Ball) -> Ball:
        return args[0].erf()

    @property
    def bits_to_one(self) -> float:
        size = min(abs(approximate(self.args[0])), 1e100)
        return 1.5 * size**2


class InverseErf(Odd):
    sympy_name = "erfinv"

    @classmethod
    def special(cls, x: Number) -> Number | None:
        if x == 1:
            raise ZeroDivisionError
        return _argument(x, Erf)

    def slope(self, place: int) -> Number:
        return divide(sqrt(pi()) * exp(symbol(self) ** 2), 2)

    def ball(self, *args: Ball) -> Ball:
        return flint.acb(args[0].real.erfinv()) if args[0].imag.is_zero() else unbounded()

    def is_analytic(self, *args: Ball) -> bool:
        return False


def normal_cdf(z: Number) -> Number:
    return (1 + Erf.of(divide(z, sqrt(2)))) * _HALF


def normal_quantile(share: Number) -> Number:
    if is_constant(share) and sign_of(share * (1 - share)) <= 0:
        raise InputError("InversePhi takes a probability strictly between 0 and 1")
    return sqrt(2) * InverseErf.of(2 * share - 1)


class Phi(Call):
    """The standard normal cdf. It is for display only: the normal form has erf."""

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        written: Sympy = sympy.Function(type(self).__name__)(*map(write, self.args))
        return written


class InversePhi(Phi):
    pass


def with_phi(value: Number) -> Number:
    """The value with erf and its inverse in terms of Phi."""
    parts = value.parts if isinstance(value, Formula) else ()
    images: dict[Call, Number] = {}
    for call in (part for part in parts if isinstance(part, Erf | InverseErf)):
        [x] = call.args
        if isinstance(call, Erf):
            images[call] = 2 * symbol(Phi(x * sqrt(2))) - 1
        else:
            images[call] = symbol(InversePhi(divide(1 + x, 2))) / sqrt(2)
    return replaced(value, images)


def _is_long(shape: Number) -> TypeGuard[int]:
    return isinstance(shape, int) and shape > _MOST_TERMS


class GammaCdf(Regularised):
    """P(X <= x) for a Gamma variable of this shape and rate 1."""

    sympy_name = "lowergamma"

    @classmethod
    def of(cls, *args: Number) -> Number:
        shape, x = args
        if shape == 0:  # a sum of no waits is 0
            return 1
        if x == 0:
            return 0
        if isinstance(shape, Formula) or shape.denominator > 2 or not 0 < shape <= _MOST_TERMS:
            return symbol(cls(shape, x))
        # Each integration by parts lowers the shape by 1, down to 1 or 1/2.
        first = Fraction(1, shape.denominator)
        series: Number = 0
        for step in range(int(shape - first), 0, -1):
            limits.time_left()
            series = divide(1 + x * series, first + step - 1)
        start = 1 - exp(-x) if first == 1 else Erf.of(sqrt(x))
        return start - divide(series * power(x, first) * exp(-x), gamma(first))

    def slope(self, place: int) -> Number:
        shape, x = self.args
        if place == 0:
            raise OutOfReachError("a Gamma cdf has no formula for its slope in the shape")
        return divide(power(x, shape - 1) * exp(-x), gamma(shape))

    def ball(self, *args: Ball) -> Ball:
        x = args[1]
        # A whole shape is recognised inside a sum too.
        shape = int(args[0].real.unique_fmpz() or 0) if args[0].is_exact() else 0
        if shape > _ARB_SHAPE and x.imag.is_zero() and x.real > 0:
            ball: Ball = flint.acb(poisson_at_least(shape, x.real))
            return ball
        return x.gamma_lower(args[0], regularized=1)

    @property
    def bits_to_one(self) -> float:
        return 1.5 * abs(approximate(self.args[1]))

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        shape, x = map(write, self.args)
        written: Sympy = sympy.lowergamma(shape, x, evaluate=False) / sympy.gamma(
            shape, evaluate=False
        )
        return written


class BetaCdf(Regularised):
    """P(X <= x) for a Beta variable with shapes a and b."""

    sympy_name = "betainc_regularized"

    @classmethod
    def of(cls, *args: Number) -> Number:
        a, b, x = args
        if 0 in (a, b):  # all of it lies at one end
            return 1 if a == 0 else 0
        if x in (0, 1):
            return x
        longest = max(whole(a) or 0, whole(b) or 0)
        if not isinstance(x, Formula) and longest * size_in_bits(x) > limits.NUMBER_BITS:
            return _HALF if a == b and x == _HALF else symbol(cls(a, b, x))
        if 0 < (whole(b) or 0) <= _MOST_TERMS:
            terms = range(whole(b) or 0)
            return power(x, a) * sum(
                divide(rising(a, k) * raised(1 - x, k), math.factorial(k)) for k in terms
            )
        if 0 < (whole(a) or 0) <= _MOST_TERMS:
            return 1 - cls.of(b, a, 1 - x)
        return _HALF if a == b and x == _HALF else symbol(cls(a, b, x))

    def slope(self, place: int) -> Number:
        a, b, x = self.args
        if place < 2:
            raise OutOfReachError("a Beta cdf has no formula for its slope in a shape")
        return divide(power(x, a - 1) * power(1 - x, b - 1), beta(a, b))

    def ball(self, *args: Ball) -> Ball:
        (a, b, _), x = self.args, args[2]
        is_count = isinstance(a, int) and isinstance(b, int) and _is_long(max(a, b))
        if is_count and x.imag.is_zero() and 0 < x.real < 1:
            ball: Ball = flint.acb(binomial_at_least(cast(int, a), cast(int, a + b - 1), x.real))
            return ball
        return x.beta_lower(args[0], args[1], regularized=1)

    @property
    def bits_to_one(self) -> float:
        _, b, x = map(approximate, self.args)
        return -b * math.log2(1 - x) if 0 < x < 1 else 0

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        a, b, x = map(write, self.args)
        written: Sympy = sympy.betainc_regularized(a, b, 0, x)
        return written

    def is_analytic(self, *args: Ball) -> bool:
        return is_off_the_cut(args[2]) and is_off_the_cut(1 - args[2])


@cache
def _sines() -> dict[Fraction, Number]:
    """The sines that a course knows by heart, of these multiples of pi."""
    roots = {6: 1, 4: 2, 3: 3, 2: 4}
    return {Fraction(1, part): divide(sqrt(square), 2) for part, square in roots.items()}


class Wave(Call):
    """A sine or a cosine, of an angle with no quarter turns in it."""

    ends = (-1, 1)


class Sin(Wave):
    sympy_name = "sin"

    @classmethod
    def of(cls, *args: Number) -> Number:
        return _sine_and_cosine(*args)[0]

    def slope(self, place: int) -> Number:
        return Cos.of(*self.args)

    def ball(self, *args: Ball) -> Ball:
        return args[0].sin()


class Cos(Wave):
    sympy_name = "cos"

    @classmethod
    def of(cls, *args: Number) -> Number:
        return _sine_and_cosine(*args)[1]

    @property
    def relation(self) -> tuple[int, Number]:
        return 2, 1 - symbol(Sin(*self.args)) ** 2

    def slope(self, place: int) -> Number:
        return -Sin.of(*self.args)

    def ball(self, *args: Ball) -> Ball:
        return args[0].cos()


def _sine_and_cosine(angle: Number) -> tuple[Number, Number]:
    turns = collect(angle, [Pi()]).get((1,), 0) if _is_polynomial(angle) else 0
    quarters = 0 if isinstance(turns, Formula) else math.floor(2 * turns)
    angle -= pi() * Fraction(quarters, 2)
    is_reduced = not isinstance(turns, Formula) and turns % _HALF != 0  # then its sign must stay
    if looks_negative(angle) and not is_reduced:
        sine, cosine = _of_small_angle(-angle)
        sine = -sine
    else:
        sine, cosine = _of_small_angle(angle)
    for _ in range(quarters % 4):
        sine, cosine = cosine, -sine
    return sine, cosine


def _is_polynomial(value: Number) -> bool:
    return isinstance(value, Formula) and value.bottom.is_constant()


def _of_small_angle(angle: Number) -> tuple[Number, Number]:
    if angle == 0:
        return 0, 1
    if isinstance(turns := divide(angle, pi()), Fraction) and turns in _sines():
        return _sines()[turns], _sines()[_HALF - turns]
    if (sine := _argument(angle, Asin)) is not None:
        return sine, sqrt(1 - sine * sine)
    if (slope := _argument(angle, Atan)) is not None:
        cosine = power(1 + slope * slope, -_HALF)
        return slope * cosine, cosine
    if (
        _argument(divide(angle, 2), Asin) is not None
        or _argument(divide(angle, 2), Atan) is not None
    ):
        sine, cosine = _of_small_angle(divide(angle, 2))
        return 2 * sine * cosine, 1 - 2 * sine * sine
    return symbol(Sin(angle)), symbol(Cos(angle))


class Asin(Odd):
    sympy_name, ends = "asin", (-2, 2)

    @classmethod
    def special(cls, x: Number) -> Number | None:
        if is_constant(x) and looks_negative(1 - x):
            raise NotRealError("only a number from -1 to 1 is a sine or a cosine")
        return next((pi() * turns for turns, sine in _sines().items() if sine == x), None)

    def slope(self, place: int) -> Number:
        return power(1 - raised(self.args[0], 2), -_HALF)

    def ball(self, *args: Ball) -> Ball:
        return args[0].asin()

    def is_analytic(self, *args: Ball) -> bool:
        return is_off_the_cut(1 - args[0]) and is_off_the_cut(1 + args[0])


class Atan(Odd):
    sympy_name, ends = "atan", (-2, 2)

    @classmethod
    def special(cls, x: Number) -> Number | None:
        if not is_constant(x):
            return None
        for turns, sine in _sines().items():
            if turns != _HALF and sine == x * _sines()[_HALF - turns]:
                return pi() * turns
        return None

    def slope(self, place: int) -> Number:
        return divide(1, 1 + raised(self.args[0], 2))

    def ball(self, *args: Ball) -> Ball:
        return args[0].atan()

    def is_analytic(self, *args: Ball) -> bool:
        return bool(abs(args[0].real) > 0 or abs(args[0].imag) < 1)


def tan(angle: Number) -> Number:
    return divide(Sin.of(angle), Cos.of(angle))


def acos(value: Number) -> Number:
    return pi() * _HALF - Asin.of(value)
