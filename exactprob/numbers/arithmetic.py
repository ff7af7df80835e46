"""Functions on exact numbers. Each stays rational when it can, and asks sympy when it cannot."""

import math
from fractions import Fraction

from exactprob.errors import InputError
from exactprob.libraries import sympy
from exactprob.numbers.exact import require_bits, spell
from exactprob.numbers.formula import (
    Formula,
    Number,
    Rational,
    divide,
    from_sympy,
    simplest,
    to_sympy,
)


def whole(value: Number) -> int | None:
    """The value as an int, if it is one."""
    if isinstance(value, Formula) or value.denominator != 1:
        return None
    return int(value.numerator)


def size_in_bits(value: Number) -> float:
    if isinstance(value, Formula):
        return 1
    return math.log2(max(abs(value.numerator), value.denominator))


def _capped(value: Rational) -> float:
    return float(min(max(value, -value), 10**300))


def times(a: Number, b: Number) -> Number:
    if type(a) is not int or a.bit_length() > 64:
        require_bits(size_in_bits(a) + size_in_bits(b))
    return a * b


def power(base: Number, exponent: Number) -> Number:
    if not isinstance(exponent, Formula) and size_in_bits(base):
        require_bits(size_in_bits(base) * _capped(exponent))
    integer = whole(exponent)
    if integer is None:
        return _by_sympy("Pow", base, exponent)
    return base**integer if isinstance(base, Formula) else simplest(Fraction(base) ** integer)


def root(value: Number) -> Number:
    return power(value, Fraction(1, 2))


def exponential(value: Number) -> Number:
    if not isinstance(value, Formula):
        require_bits(_capped(value) * 1.5)
    return _by_sympy("exp", value)


def logarithm(value: Number, base: Number | None = None) -> Number:
    if not isinstance(value, Formula) and value <= 0:
        raise InputError(f"only a positive number has a logarithm, not {spell(value)}")
    natural = from_sympy(sympy.expand_log(sympy.log(to_sympy(value)), factor=True))
    return natural if base is None else divide(natural, logarithm(base))


def floor(value: Number) -> Number:
    return _by_sympy("floor", value) if isinstance(value, Formula) else math.floor(value)


def ceiling(value: Number) -> Number:
    return -floor(-value)


def remainder(a: Number, b: Number) -> Number:
    if isinstance(a, Formula) or isinstance(b, Formula):
        return _by_sympy("Mod", a, b)
    return a % b


def absolute(value: Number) -> Number:
    return _by_sympy("Abs", value) if isinstance(value, Formula) else max(value, -value)


def larger(a: Number, b: Number) -> Number:
    if isinstance(a, Formula) or isinstance(b, Formula):
        return _by_sympy("Max", a, b)
    return max(a, b)


def smaller(a: Number, b: Number) -> Number:
    if isinstance(a, Formula) or isinstance(b, Formula):
        return _by_sympy("Min", a, b)
    return min(a, b)


def factorial(value: Number) -> Number:
    if isinstance(value, Formula):
        return _by_sympy("factorial", value)
    n = natural(value, "the argument of factorial")
    require_bits(n * n.bit_length())
    return math.factorial(n)


def choose(total: Number, taken: Number) -> Number:
    if isinstance(taken, Formula):
        return _by_sympy("binomial", total, taken)
    k = natural(taken, "the number chosen")
    if isinstance(total, Formula):
        require_bits(k * k * k.bit_length())
        return divide(math.prod([total - i for i in range(k)]), factorial(k))
    n = natural(total, "the number to choose from")
    require_bits(min(n, min(k, max(n - k, 0)) * n.bit_length()))
    return math.comb(n, k)


def harmonic(value: Number) -> Number:
    if not isinstance(value, Formula):
        require_bits(3 * natural(value, "the argument of harmonic"))
    return _by_sympy("harmonic", value)


def natural(value: Number, what: str, least: int = 0) -> int:
    """The value as an int, or an error that says what it was for."""
    n = whole(value)
    if n is None or n < least:
        raise InputError(f"{what} must be a whole number, {least} or more, not {spell(value)}")
    return n


def _by_sympy(function: str, *values: Number) -> Number:
    return from_sympy(getattr(sympy, function)(*map(to_sympy, values)))
