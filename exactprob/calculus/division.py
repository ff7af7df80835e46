"""Polynomials in one variable, as lists of coefficients from the constant up.

The coefficients are any exact numbers, formulas included, so these divide where FLINT's cannot.
"""

from collections.abc import Iterator, Sequence

from exactprob.algebra.formula import (
    Number,
    Symbol,
    divide,
    factorised,
    has,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.summands import coefficients
from exactprob.calculus.regions import NoClosedFormError

Coefficients = list[Number]


def listed(value: Number, x: Symbol) -> Coefficients:
    found = coefficients(value, x)
    if found is None:
        raise NoClosedFormError
    return trimmed(found)


def trimmed(parts: Sequence[Number]) -> Coefficients:
    kept = list(parts)
    while kept and kept[-1] == 0:
        kept.pop()
    return kept


def plus(a: Sequence[Number], b: Sequence[Number], scale: Number = 1) -> Coefficients:
    """a + scale*b."""
    total: Coefficients = [*a, *[0] * (len(b) - len(a))]
    for power, part in enumerate(b):
        if part != 0:
            total[power] += part * scale
    return trimmed(total)


def times(a: Sequence[Number], b: Sequence[Number]) -> Coefficients:
    total: Coefficients = []
    for power, part in enumerate(a):
        if part != 0:
            total = plus(total, [*[0] * power, *b], part)
    return total


def slope(parts: Sequence[Number]) -> Coefficients:
    return [part * power for power, part in enumerate(parts)][1:]


def divided(a: Sequence[Number], b: Sequence[Number]) -> tuple[Coefficients, Coefficients]:
    """The quotient and the remainder."""
    rest = list(a)
    quotient: Coefficients = [0] * max(len(a) - len(b) + 1, 0)
    while len(rest) >= len(b):
        power, share = len(rest) - len(b), divide(rest[-1], b[-1])
        quotient[power] = share
        rest = plus(rest[:-1], [*[0] * power, *b[:-1]], -share)
    return quotient, rest


def ratio_modulo(
    a: Sequence[Number], b: Sequence[Number], modulus: Sequence[Number]
) -> Coefficients:
    """The c of lower degree than the modulus with b*c = a, by Euclid's algorithm."""
    before, now = list(modulus), divided(b, modulus)[1]
    old: Coefficients = []
    new: Coefficients = [1]
    while len(now) > 1:
        quotient, rest = divided(before, now)
        before, now, old, new = now, rest, new, plus(old, times(quotient, new), -1)
    if not now:
        raise NoClosedFormError
    return plus([], divided(times(divided(a, modulus)[1], new), modulus)[1], divide(1, now[0]))


def series_ratio(top: Sequence[Number], bottom: Sequence[Number], count: int) -> Coefficients:
    """The first terms of the power series of a quotient whose bottom does not start with 0."""
    found: Coefficients = []
    for power in range(count):
        known = sum(b * c for b, c in zip(bottom[1:], reversed(found), strict=False))
        found.append(divide((top[power] if power < len(top) else 0) - known, bottom[0]))
    return found


def partial_fractions(value: Number, x: Symbol) -> Iterator[tuple[Number, int, Number]]:
    """Each c/(x - root)^k of a rational function, as root, k and c. Its poles must be linear."""
    for factor, power in factorised(value.denominator)[1]:
        if not has(factor, x):
            continue
        line = listed(factor, x)
        if len(line) > 2:
            raise NoClosedFormError
        root = divide(-line[0], line[1])
        near = replaced(value * raised(symbol(x) - root, power), {x: symbol(x) + root})
        series = series_ratio(listed(near.numerator, x), listed(near.denominator, x), power)
        yield from ((root, power - k, c) for k, c in enumerate(series) if c != 0)
