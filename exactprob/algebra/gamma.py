"""Factorials, binomial coefficients and the Gamma function, which are all one kind of atom.

Where Gamma(x) and Gamma(x + 3) meet, the lower is written in terms of the higher. That way round,
no pole is introduced that was not there, so 1/(k - 1)! is still 0 at k = 0.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cached_property

from exactprob.algebra.formula import (
    Ball,
    Call,
    Formula,
    Number,
    Sympy,
    divide,
    product,
    simplest,
    symbol,
)
from exactprob.algebra.powers import is_off_the_cut, pi, require_bits, sqrt
from exactprob.errors import InputError
from exactprob.libraries import flint, sympy

_NEAR = 500  # further apart than this, the product between two of them is not worth writing out


class Gamma(Call):
    sympy_name = "gamma"

    @classmethod
    def of(cls, *args: Number) -> Number:
        [x] = args
        if isinstance(x, Formula):
            return symbol(cls(x))
        steps = math.ceil(x) - 1
        require_bits(abs(steps) * abs(steps).bit_length())
        if x.denominator == 1:
            if x <= 0:
                raise ZeroDivisionError
            return math.factorial(steps)
        first = x - steps
        core = sqrt(pi()) if first == Fraction(1, 2) else symbol(Gamma(first))
        return core * rising(first, steps)

    @cached_property
    def shift(self) -> int:
        return math.floor(constant_term(self.args[0]))

    @cached_property
    def family(self) -> Hashable:
        return Gamma, self.args[0] - self.shift, (self.shift + _NEAR // 2) // _NEAR

    def rewritten(self, relatives: Sequence[Call]) -> Number:
        top = max(call.shift for call in relatives if isinstance(call, Gamma))
        kind = Factorial if any(isinstance(call, Factorial) for call in relatives) else Gamma
        steps = top - self.shift
        return divide(symbol(kind(self.args[0] + steps)), rising(self.args[0], steps))

    def slope(self, place: int) -> Number:
        return symbol(self) * Polygamma.of(0, self.args[0])

    def ball(self, *args: Ball) -> Ball:
        return args[0].gamma()


class Factorial(Gamma):
    """Gamma(n + 1) of a whole n, which is written n!."""

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        written: Sympy = sympy.factorial(write(self.args[0] - 1))
        return written


def constant_term(value: Number) -> int | Fraction:
    if not isinstance(value, Formula):
        return value
    if not value.bottom.is_constant():
        return 0
    return divide(int(value.top[(0,) * len(value.atoms)]), int(value.bottom.leading_coefficient()))


def rising(start: Number, steps: int) -> Number:
    """start * (start + 1) * ..., which is Gamma(start + steps)/Gamma(start)."""
    if steps < 0:
        return divide(1, rising(start + steps, -steps))
    if steps > 16:  # by halves, which is much quicker once the numbers are long
        return rising(start, steps // 2) * rising(start + steps // 2, steps - steps // 2)
    result = product(start + step for step in range(steps))
    return result if isinstance(result, Formula) else simplest(result)


def gamma(value: Number) -> Number:
    return Gamma.of(value)


def beta(a: Number, b: Number) -> Number:
    return divide(gamma(a) * gamma(b), gamma(a + b))


def whole(value: Number) -> int | None:
    """The value as an int, if it is one."""
    if isinstance(value, Formula) or value.denominator != 1:
        return None
    return int(value.numerator)


def natural(value: Number, what: str, least: int = 0) -> int:
    """The value as an int, or an error that says what it was for."""
    n = whole(value)
    if n is None or n < least:
        shown = "" if isinstance(value, Formula) else f", not {value}"
        raise InputError(f"{what} must be a whole number, {least} or more{shown}")
    return n


def factorial(value: Number) -> Number:
    if not isinstance(value, Formula):
        natural(value, "the argument of factorial")
    return Factorial.of(value + 1)


def choose(total: Number, taken: Number) -> Number:
    if isinstance(taken, Formula):
        if (left := whole(total - taken)) is not None:
            return choose(total, left) if left >= 0 else 0
        return divide(factorial(total), factorial(taken) * factorial(total - taken))
    k = natural(taken, "the number chosen")
    if isinstance(total, Formula):
        require_bits(k * k * k.bit_length())
        return divide(rising(total - k + 1, k), math.factorial(k))
    n = natural(total, "the number to choose from")
    require_bits(min(n, min(k, max(n - k, 0)) * n.bit_length()))
    return math.comb(n, k)


class Euler(Call):
    sympy_name, is_positive = "EulerGamma", True

    def ball(self, *args: Ball) -> Ball:
        ball: Ball = flint.acb(flint.arb.const_euler())
        return ball


class Polygamma(Call):
    """A derivative of log Gamma(x). The sums of 1/k^m are written with these."""

    sympy_name = "polygamma"

    @classmethod
    def of(cls, *args: Number) -> Number:
        order, x = args
        assert isinstance(order, int)
        if isinstance(x, Formula):
            return symbol(cls(order, x))
        steps = math.ceil(x) - 1
        require_bits(3 * abs(steps) * (order + 1))
        first = simplest(x - steps)
        core = -symbol(Euler()) if (order, first) == (0, 1) else symbol(cls(order, first))
        return core + _steps(order, first, steps)

    @cached_property
    def shift(self) -> int:
        return math.floor(constant_term(self.args[1]))

    @cached_property
    def family(self) -> Hashable:
        order, x = self.args
        return Polygamma, order, x - self.shift, (self.shift + _NEAR // 2) // _NEAR

    def rewritten(self, relatives: Sequence[Call]) -> Number:
        order, x = self.args
        assert isinstance(order, int)
        steps = max(call.shift for call in relatives if isinstance(call, Polygamma)) - self.shift
        return symbol(Polygamma(order, x + steps)) - _steps(order, x, steps)

    def slope(self, place: int) -> Number:
        return Polygamma.of(self.args[0] + 1, self.args[1])

    def ball(self, *args: Ball) -> Ball:
        return args[1].polygamma(args[0])

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        order, x = self.args
        if order == 0 and isinstance(x, Formula):
            harmonic: Sympy = sympy.harmonic(write(x - 1)) - sympy.EulerGamma
            return harmonic
        return super().written(write)


def _steps(order: int, x: Number, steps: int) -> Number:
    """How much a polygamma function rises from x to x + steps."""
    if steps < 0:
        return -_steps(order, x + steps, -steps)
    if steps > 16:
        return _steps(order, x, steps // 2) + _steps(order, x + steps // 2, steps - steps // 2)
    scale = math.factorial(order) * (-1 if order % 2 else 1)
    return sum(divide(scale, product([x + step] * (order + 1))) for step in range(steps))


def harmonic(value: Number) -> Number:
    if not isinstance(value, Formula):
        natural(value, "the argument of harmonic")
    return Polygamma.of(0, value + 1) + symbol(Euler())


class Regularised(Call):
    """A function from 0 to 1 of its last argument, such as the cdf of a Gamma distribution."""

    is_increasing, ends = True, (0, 1)

    def is_analytic(self, *args: Ball) -> bool:
        return is_off_the_cut(args[-1])
