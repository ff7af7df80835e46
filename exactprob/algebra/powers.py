"""Powers, exponentials and logarithms, split into atoms so that equal ones come out alike.

An exponent is split into its terms, and a rational base into its primes. So 2^n, (1/2)^n and
4^(n + 1) all speak of the atom 2^n, and exp(x + 1/2) is exp(x)*exp(1/2). A base that could be
negative stays whole, since sqrt(x*y) need not be sqrt(x)*sqrt(y); `refining` splits it where the
signs are known.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache

from exactprob import limits
from exactprob.algebra.balls import sign_of
from exactprob.algebra.formula import (
    Ball,
    Call,
    Formula,
    Number,
    Rational,
    Root,
    Sympy,
    divide,
    factorised,
    is_constant,
    product,
    quotient,
    raised,
    simplest,
    symbol,
)
from exactprob.algebra.integer_polynomials import Polynomial, content
from exactprob.errors import NotRealError
from exactprob.libraries import flint, sympy

_FACTORED_BITS = 100  # longer numbers lose only their small primes


class Pi(Call):
    sympy_name, is_positive = "pi", True

    def ball(self, *args: Ball) -> Ball:
        ball: Ball = flint.acb.pi()
        return ball


def pi() -> Formula:
    return symbol(Pi())


class Exp(Root):
    """exp(unit/order), where the unit is one monomial, over any polynomial."""

    sympy_name, is_positive, is_increasing, ends = "exp", True, True, (0, None)

    def __init__(self, exponent: Number) -> None:
        super().__init__(exponent)
        self.exponent, self.order = exponent, _order_of(exponent)

    @classmethod
    def of(cls, *args: Number) -> Number:
        return exp(*args)

    @cached_property
    def family(self) -> Hashable:
        return Exp, self.exponent * self.order

    def with_order(self, order: int) -> Root:
        return self if order == self.order else Exp(self.exponent * Fraction(self.order, order))

    def slope(self, place: int) -> Number:
        return symbol(self)

    def ball(self, *args: Ball) -> Ball:
        return args[0].exp()


class Power(Root):
    """base^(unit/order). If the unit is 1, it is a radical."""

    sympy_name = "Pow"

    def __init__(self, base: Number, exponent: Number) -> None:
        super().__init__(base, exponent)
        self.base, self.exponent = base, exponent
        self.order = 1 if base == 0 else _order_of(exponent)

    @classmethod
    def of(cls, *args: Number) -> Number:
        return power(*args)

    @property
    def is_radical(self) -> bool:
        return not isinstance(self.exponent, Formula)

    @cached_property
    def family(self) -> Hashable:
        return Power, self.base, self.exponent * self.order

    @property
    def relation(self) -> tuple[int, Number] | None:
        return (self.order, self.base) if self.is_radical else None

    def with_order(self, order: int) -> Root:
        if order == self.order:
            return self
        return Power(self.base, self.exponent * Fraction(self.order, order))

    def slope(self, place: int) -> Number:
        if place == 0:
            return divide(symbol(self) * self.exponent, self.base)
        return 0 if self.base == 0 else symbol(self) * log(self.base)

    def ball(self, *args: Ball) -> Ball:
        base, exponent = args
        return base.sqrt() if self.exponent == Fraction(1, 2) else base**exponent

    def is_analytic(self, *args: Ball) -> bool:
        return is_off_the_cut(args[0])


class Log(Call):
    sympy_name, is_increasing = "log", True

    @classmethod
    def of(cls, *args: Number) -> Number:
        return log(*args)

    def slope(self, place: int) -> Number:
        return divide(1, self.args[0])

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        written: Sympy = sympy.log(write(self.args[0]), evaluate=False)
        return written

    def ball(self, *args: Ball) -> Ball:
        return args[0].log()

    def is_analytic(self, *args: Ball) -> bool:
        return is_off_the_cut(args[0])


def is_off_the_cut(ball: Ball) -> bool:
    """Whether a ball keeps clear of the negative reals and 0."""
    return bool(ball.real > 0 or ball.imag > 0 or ball.imag < 0)


def _order_of(exponent: Number) -> int:
    return content(exponent.bottom) if isinstance(exponent, Formula) else exponent.denominator


def size_in_bits(value: Number) -> float:
    if isinstance(value, Formula):
        return 1
    return math.log2(max(abs(value.numerator), value.denominator))


def require_bits(bits: float) -> None:
    limits.require(bits, limits.NUMBER_BITS, "this number takes {} bits", "use a smaller one")


def _capped(value: Rational) -> float:
    return float(min(max(value, -value), 10**300))


def _terms(exponent: Number) -> Iterator[tuple[Rational, Number]]:
    """An exponent as rational multiples of units."""
    if not isinstance(exponent, Formula):
        yield exponent, 1
        return
    scale, bottom = exponent.bottom.primitive()
    for powers, coefficient in exponent.top.terms():
        monomial = exponent.top.context().from_dict({powers: 1})
        yield divide(int(coefficient), int(scale)), quotient(exponent.atoms, monomial, bottom)


@lru_cache(maxsize=4096)
def exp(exponent: Number) -> Number:
    result: Number = 1
    for times, unit in _terms(exponent):
        if (logarithm := _lone_logarithm(unit)) is not None:
            result *= power(logarithm.args[0], divide(unit, symbol(logarithm)) * times)
        elif times:
            result *= symbol(Exp(divide(unit, times.denominator))) ** times.numerator
    return result


def _lone_logarithm(unit: Number) -> Log | None:
    """The logarithm in a unit such as a*log(x). There is none in log(x)^2 or in log(2)*log(x)."""
    if not isinstance(unit, Formula):
        return None
    degrees = zip(unit.atoms, unit.top.degrees(), strict=True)
    found = [atom for atom, degree in degrees if isinstance(atom, Log) for _ in range(degree)]
    return found[0] if len(found) == 1 else None


def sqrt(value: Number) -> Number:
    return power(value, Fraction(1, 2))


def power(base: Number, exponent: Number) -> Number:
    if not isinstance(exponent, Formula):
        if size_in_bits(base) and not isinstance(base, Formula):
            require_bits(size_in_bits(base) * _capped(exponent))
        if exponent.denominator == 1:
            return raised(base, int(exponent))
    return _power(base, exponent)


@lru_cache(maxsize=4096)
def _power(base: Number, exponent: Number) -> Number:
    if base == 0:
        if not is_constant(exponent):
            return symbol(Power(0, exponent))
        if sign_of(exponent) < 0:
            raise ZeroDivisionError
        return 0
    if is_constant(base) and is_constant(exponent) and sign_of(base) < 0:
        raise NotRealError("a negative number has no real root, nor a power that is not whole")
    scale, calls, rest = _positive_parts(base)
    result = product(_split(prime, exponent * times) for prime, times in _primes(scale))
    for call, times in calls:
        if isinstance(call, Exp):
            result *= exp(call.exponent * times * exponent)
        elif isinstance(call, Power):
            result *= power(call.base, call.exponent * times * exponent)
        else:
            result *= _split(symbol(call), exponent * times)
    if isinstance(rest, Formula) and is_constant(rest) and is_constant(exponent):
        for factor, times in factorised(rest)[1]:
            # So that the root of a variance is the sd that was squared.
            if abs(times) > 1 and not isinstance(factor.as_atom, Exp):
                size = factor * sign_of(factor)
                others = divide(rest, raised(size, times))
                return result * power(size, exponent * times) * power(others, exponent)
    return result if rest == 1 else result * _split(rest, exponent)


def _split(base: Number, exponent: Number) -> Number:
    result: Number = 1
    for times, unit in _terms(exponent):
        if unit == 1:
            whole = math.floor(times)
            result, times = result * power(base, whole), times - whole
        if times:
            result *= symbol(Power(base, divide(unit, times.denominator))) ** times.numerator
    return result


def _positive_parts(value: Number) -> tuple[Rational, list[tuple[Call, int]], Number]:
    """The value as a positive rational, powers of positive calls, and the rest."""
    if not isinstance(value, Formula):
        return max(value, -value), [], sign_of(value)
    (above, top), (below, bottom) = value.top.primitive(), value.bottom.primitive()
    calls = []
    for index, atom in enumerate(value.atoms):
        if isinstance(atom, Call) and _is_positive(atom):
            times = _common_power(top, index, atom) - _common_power(bottom, index, atom)
            calls.append((atom, times))
    scale = divide(abs(int(above)), int(below))
    taken = product(symbol(call) ** times for call, times in calls) * scale
    rest = divide(value, taken)
    if not isinstance(rest, Formula):  # radicals have multiplied out
        scale, rest = simplest(scale * max(rest, -rest)), sign_of(rest)
    return scale, [(call, times) for call, times in calls if times], rest


def _common_power(polynomial: Polynomial, index: int, call: Call) -> int:
    """Of an exponential the highest power goes, which leaves 1 - exp(-x) and not exp(x) - 1."""
    return int(
        (polynomial if isinstance(call, Exp) else polynomial.term_content()).degrees()[index]
    )


def _is_positive(call: Call) -> bool:
    if isinstance(call, Power):
        return is_constant(call.base) and sign_of(call.base) > 0
    return call.is_positive


def _primes(value: Rational) -> Iterator[tuple[int, int]]:
    for number, sign in ((value.numerator, 1), (value.denominator, -1)):
        whole = flint.fmpz(number)
        is_short = number.bit_length() <= _FACTORED_BITS
        for factor, times in whole.factor() if is_short else whole.factor_smooth(bits=20):
            while factor.is_square():
                factor, times = factor.isqrt(), 2 * times
            yield int(factor), sign * int(times)


@lru_cache(maxsize=4096)
def log(value: Number) -> Number:
    if value == 0:
        raise ZeroDivisionError
    if is_constant(value) and sign_of(value) < 0:
        raise NotRealError("only a positive number has a logarithm")
    scale, calls, rest = _positive_parts(value)
    result: Number = sum(symbol(Log(prime)) * times for prime, times in _primes(scale))
    for call, times in calls:
        if isinstance(call, Exp):
            result += call.exponent * times
        elif isinstance(call, Power):
            result += call.exponent * times * log(call.base)
        else:
            result += symbol(Log(symbol(call))) * times
    if rest == 1:
        return result
    if isinstance(rest, Formula) and _is_small_surd(rest):
        return result - log(1 / rest)
    return result + symbol(Log(rest))


def _is_small_surd(value: Formula) -> bool:
    """Whether it is like sqrt(2) - 1, whose inverse sqrt(2) + 1 is as simple, and above 1."""
    if value.symbols or not all(isinstance(a, Power) and a.order == 2 for a in value.atoms):
        return False
    inverse = 1 / value
    is_unit = isinstance(inverse, Formula) and inverse.bottom.is_one() and content(inverse.top) == 1
    return is_unit and sign_of(value - 1) < 0


def unrooted_factors(value: Formula) -> list[Formula]:
    """Its factors, and those of what stands under a root. It is 0 just where one of them is."""
    found = []
    for factor in value.factors():
        root = factor.as_atom
        if isinstance(root, Power) and root.is_radical and isinstance(root.base, Formula):
            found += unrooted_factors(root.base)
        else:
            found.append(factor)
    return found
