"""Formulas for sympy, as a textbook would write them.

They are factored where that is no longer. Powers and binomial coefficients are made whole again:
the normal form of choose(n, k)*p^k*(1 - p)^(n - k) has three factorials and three powers.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cmp_to_key, lru_cache
from operator import getitem
from typing import Any

from exactprob.algebra.conditions import Truth, relation_of
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Sympy,
    SympyExpr,
    divide,
    factorised,
    product,
    raised,
    symbol,
    without,
    written_atom,
)
from exactprob.algebra.gamma import Factorial, Gamma, rising, whole
from exactprob.algebra.integer_polynomials import Polynomial, polynomial_factors, terms_of
from exactprob.algebra.powers import Exp, Power, exp
from exactprob.algebra.summands import Summand, summands
from exactprob.libraries import sympy

_MOST_SUMMANDS = 60  # past this, only one way of writing is tried
# A factor is given the sign that makes it positive at typical values of its symbols. Most of those
# lie in [0, 1], but these letters are by custom counts.
_HALF = Fraction(1, 2)
_COUNTS = dict(zip("ijkmnN", map(Fraction, (4, 6, 8, 16, 32, 64)), strict=True))


def to_sympy(value: Number) -> SympyExpr:
    if isinstance(value, Formula):
        return _written(value)
    number: SympyExpr = sympy.Rational(value.numerator, value.denominator)
    return number


def as_sympy(truth: Truth) -> Sympy:
    return relation_of(truth, to_sympy)


def _is_grouped(call: Call) -> bool:
    return isinstance(call, Exp | Power | Gamma)


@lru_cache(maxsize=1024)
def _written(value: Formula) -> SympyExpr:
    if not any(map(_is_grouped, value.calls)):
        return _rational(value)
    parts = summands(value, _is_grouped)
    if parts is not None and (len(parts) == 1 or len(parts) > _MOST_SUMMANDS):
        return _sum(parts)
    forms = [_sum(parts)] if parts else []
    return min([*forms, _in_factors(value)], key=_length)


def _length(written: Sympy) -> int:
    """Roughly the number of characters. sympy's own `count_ops` is slower, and counts no digits."""
    if isinstance(written, sympy.Rational):
        return (
            1
            + (int(written.p).bit_length() + int(written.q).bit_length()) // 6
            + int(written.q != 1)
        )
    return 1 + sum(map(_length, written.args))


def _sum(parts: list[Summand]) -> SympyExpr:
    total: SympyExpr = sympy.Add(*(_product(part, len(parts) > 1) for part in parts))
    return total


def _in_factors(value: Formula) -> SympyExpr:
    """A product of sums. The exponentials of each sum are made to fall, as in 1 - exp(-x).

    They stay as they are if none stands outside the sums, as in the mgf (1 + exp(t))^3/8.
    """
    factors = list(_factors(value))
    outside = [factor for factor, _ in factors if len(factor.top) == 1]
    is_falling = not value.symbols or any(_exponentials(factor) != 1 for factor in outside)
    sums = []
    single: Number = factorised(value)[0]
    for factor, times in factors:
        if len(factor.top) == 1 or not any(map(_is_grouped, factor.calls)):
            single *= factor**times
            continue
        highest = _exponentials(factor) if is_falling else 1
        single *= raised(highest, times)
        sums.append(sympy.Pow(_sum(summands(factor / highest, _is_grouped) or []), times))
    parts = summands(single, _is_grouped)
    written: SympyExpr = sympy.Mul(_sum(parts) if parts else _rational(single), *sums)
    return written


def _exponentials(polynomial: Formula) -> Number:
    """The highest power of each exponential in it."""
    degrees = zip(polynomial.atoms, polynomial.top.degrees(), strict=True)
    return product(symbol(a) ** int(d) for a, d in degrees if isinstance(a, Exp))


def _factors(value: Formula) -> Iterator[tuple[Formula, int]]:
    """Its factors, except that those with exponentials stay together: 1 - exp(-3) is short enough."""
    together: dict[int, list[Formula]] = {}
    for factor, times in factorised(value)[1]:
        if len(factor.top) > 1 and any(isinstance(c, Exp | Power) for c in factor.calls):
            together.setdefault(times, []).append(factor)
        else:
            yield factor, times
    for times, factors in together.items():
        joined = product(factors)
        terms = sum(len(factor.top) for factor in factors)
        if isinstance(joined, Formula) and (abs(times) == 1 or len(joined.top) < terms):
            yield joined, times
        else:
            yield from ((factor, times) for factor in factors)


def _product(part: Summand, is_added: bool) -> SympyExpr:
    scale, exponent, powers, others = part.absorbed()
    exponent, powers = _rising(exponent, powers)
    is_added = is_added and bool(powers or others or exponent != 0)
    scale, factorials = _factorials(scale, others)
    exponential = sympy.exp(_rational(exponent)) if exponent != 0 else 1
    raised_bases = (sympy.Pow(to_sympy(b), to_sympy(e)) for b, e in _joined(powers))
    written: SympyExpr = sympy.Mul(
        _rational(scale, is_added), *factorials, *raised_bases, exponential
    )
    return written


def _rising(
    exponent: Number, powers: Mapping[Number, Number]
) -> tuple[Number, Mapping[Number, Number]]:
    """exp(n*t)*(p + q*exp(-t))^n as (q + p*exp(t))^n, where that takes in the whole exponential."""
    for base, times in powers.items() if exponent != 0 else ():
        if isinstance(base, Formula) and isinstance(below := base.denominator, Formula):
            growth = _exponentials(below)
            inside = base * growth
            if growth == exp(divide(exponent, times)) and inside not in powers:
                return 0, {inside if other == base else other: n for other, n in powers.items()}
    return exponent, powers


def _joined(powers: Mapping[Number, Number]) -> Iterator[tuple[Number, Number]]:
    """5^n/(2^n*3^n) as (5/6)^n, and sqrt(1 - x)*sqrt(1 + x) as sqrt(1 - x^2)."""
    primes: dict[Number, list[tuple[int, Number]]] = {}
    roots: dict[Number, list[Formula]] = {}
    for base, exponent in powers.items():
        if isinstance(base, int) and base > 1 and isinstance(exponent, Formula):
            scale = factorised(exponent)[0]
            primes.setdefault(exponent / scale, []).append((base, scale))
        elif isinstance(base, Formula) and not isinstance(exponent, Formula):
            roots.setdefault(exponent, []).append(base)
        else:
            yield base, exponent
    for unit, pairs in primes.items():
        if all(whole(times) is not None for _, times in pairs):
            yield product(raised(prime, whole(times) or 0) for prime, times in pairs), unit
        else:
            yield from ((prime, unit * times) for prime, times in pairs)
    for exponent, bases in roots.items():
        together = product(bases)
        is_shorter = isinstance(together, Formula) and len(together.top) < sum(
            len(b.top) for b in bases
        )
        yield from [(together, exponent)] if is_shorter else ((b, exponent) for b in bases)


def _factorials(scale: Number, others: Mapping[Call, int]) -> tuple[Number, list[SympyExpr]]:
    """Gamma functions as binomial coefficients where they make one, with what is left of the scale."""
    left, written = Counter(others), []
    for side in (1, -1):
        while found := _binomial(left, side):
            total, taken, correction, used = found
            written.append(sympy.binomial(to_sympy(total), to_sympy(taken), evaluate=False) ** side)
            scale *= raised(correction, side)
            left.subtract(used)
    for call, times in left.items():
        x, side = call.args[0], 1 if times > 0 else -1
        for _ in range(abs(times)):
            shifted = x
            while without(scale, shifted)[1] * side > 0:
                scale, shifted = scale * raised(shifted, -side), shifted + 1
            while without(scale, shifted - 1)[1] * side < 0:
                scale, shifted = scale * raised(shifted - 1, side), shifted - 1
            written.append(sympy.Pow(type(call)(shifted).written(to_sympy), side))
    return scale, written


def _binomial(
    left: Counter[Call], side: int
) -> tuple[Number, Number, Number, Counter[Call]] | None:
    """n, k, the factor by which choose(n, k) is off, and the calls that it stands for."""
    factorials = [call for call in left if isinstance(call, Factorial)]
    below = [call for call in factorials for _ in range(min(-left[call] * side, 2))]
    for a, b in itertools.combinations(below, 2):
        total = a.args[0] + b.args[0] - 2
        taken = min(a.args[0] - 1, b.args[0] - 1, key=lambda k: len(str(k)))
        used: Counter[Call] = Counter({a: -side})
        used[b] -= side
        if (count := whole(total)) is not None and count >= 0:
            return total, taken, divide(1, Factorial.of(count + 1)), used
        for top in (call for call in factorials if left[call] * side > 0):
            if (gap := whole(top.args[0] - total - 1)) is not None and abs(gap) < 10:
                used[top] += side
                return total, taken, rising(total + 1, gap), used
    return None


def _rational(value: Number, is_added: bool = False) -> SympyExpr:
    """A quotient of polynomials in its atoms."""
    if not isinstance(value, Formula):
        return to_sympy(value)
    atoms = [written_atom(atom, to_sympy) for atom in value.atoms]
    combine = not value.is_plain
    typical = [
        _HALF if isinstance(atom, Call) else _COUNTS.get(str(atom), _HALF) for atom in value.atoms
    ]
    (above, tops), (below, bottoms) = (
        _factored(value.top, typical),
        _factored(value.bottom, typical),
    )
    parts = [*tops, *((part, -power) for part, power in bottoms)]
    scale = Fraction(above, below)
    if scale < 0 and not is_added:  # a difference can take the sign: (1 - p)/2, not -(p - 1)/2
        for index, (part, power) in enumerate(parts):
            used = [size for size, degree in zip(typical, part.degrees(), strict=True) if degree]
            is_count = len(used) == 1 and used[0] > 1  # n - 1 keeps its sign
            if power % 2 and min(part.coeffs()) < 0 and not is_count:
                parts[index], scale = (-part, power), -scale
                break
    powers = [_expanded(atoms, part, combine) ** power for part, power in parts]
    # sympy would multiply a lone number into a lone sum.
    keeps_sign = is_added and scale < 0 and len(powers) == 1
    written: SympyExpr = sympy.Mul(to_sympy(scale), *powers, evaluate=not keeps_sign)
    if combine and not is_added and len(value.bottom) == 1 and 1 < len(value.top) < _MOST_SUMMANDS:
        bottom = _expanded(atoms, value.bottom, combine)
        terms = sympy.Add.make_args(_expanded(atoms, value.top, combine))
        return min(sympy.Add(*(term / bottom for term in terms)), written, key=_length)
    return written


def _factored(
    polynomial: Polynomial, typical: list[Fraction]
) -> tuple[int, list[tuple[Polynomial, int]]]:
    if polynomial.is_constant():
        return int(polynomial.leading_coefficient()), []
    content, primitive = polynomial.primitive()
    scale, parts = int(content), [(primitive, 1)]
    if len(polynomial) > 1:
        common, factors = polynomial_factors(polynomial)
        is_linear = len(polynomial) > 2 and all(
            part.total_degree() == 1 and len(part) < 3 for part, _ in factors
        )
        if is_linear or sum(len(part) for part, _ in factors if len(part) > 1) <= len(polynomial):
            scale, parts = common, factors
    for index, (part, power) in enumerate(parts):
        if _is_negative(part, typical):
            parts[index], scale = (-part, power), scale * (-1) ** power
    return scale, parts


def _is_negative(polynomial: Polynomial, point: list[Fraction]) -> bool:
    """Its value at the point, over a common denominator so that only integers are multiplied."""
    powers = [
        [x.numerator**k * x.denominator ** (degree - k) for k in range(degree + 1)]
        for x, degree in zip(point, map(int, polynomial.degrees()), strict=True)
    ]
    terms = terms_of(polynomial).items()
    return sum(c * math.prod(map(getitem, powers, exponents)) for exponents, c in terms) < 0


def _expanded(atoms: list[Any], polynomial: Polynomial, combine: bool) -> Any:
    # With plain symbols nothing can combine, so sympy need not look; it only expects its own order.
    in_order = cmp_to_key(sympy.Basic.compare)
    rows = [
        (c, [(i, p) for i, p in enumerate(powers) if p])
        for powers, c in terms_of(polynomial).items()
    ]
    factors = {(i, p): atoms[i] ** p for i, p in {pair for _, pairs in rows for pair in pairs}}
    rank = {pair: r for r, pair in enumerate(sorted(factors, key=lambda f: in_order(factors[f])))}
    terms = []
    # Roughly in sympy's order already, so that its slow comparison is needed once for each term.
    ranked = [(c, sorted(pairs, key=rank.__getitem__)) for c, pairs in rows]
    ranked.sort(key=lambda row: (len(row[1]) + (row[0] != 1), row[0]))
    for coefficient, pairs in ranked:
        ordered = [factors[pair] for pair in pairs]
        terms.append(
            sympy.Mul(*(ordered if coefficient == 1 else [coefficient, *ordered]), evaluate=combine)
        )
    return sympy.Add(*sorted(terms, key=lambda t: (not t.is_Number, in_order(t))), evaluate=combine)
