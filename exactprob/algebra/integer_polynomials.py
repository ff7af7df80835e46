"""FLINT's polynomials over the integers: their rings, terms and factors, and products of safe size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from exactprob import limits
from exactprob.libraries import flint

if TYPE_CHECKING:
    from flint import fmpz_mpoly, fmpz_mpoly_ctx

    Polynomial: TypeAlias = fmpz_mpoly
else:  # FLINT is not loaded until it is used
    Polynomial = object

Terms: TypeAlias = dict[tuple[int, ...], int]

WORTH_FACTORING = 400  # terms or degree; past it, factors are slow to find and no easier to read


@lru_cache(maxsize=256)
def ring(size: int) -> fmpz_mpoly_ctx:
    context: fmpz_mpoly_ctx = flint.fmpz_mpoly_ctx.get(("x", size), "lex")
    return context


def terms_of(polynomial: Polynomial) -> Terms:
    """Each monomial's powers with its coefficient, as Python's own integers."""
    return {tuple(map(int, powers)): int(c) for powers, c in polynomial.terms()}


def content(polynomial: Polynomial) -> int:
    """The greatest common divisor of its coefficients."""
    return int(polynomial.term_content().leading_coefficient())


def polynomial_text(polynomial: Polynomial, names: Sequence[str]) -> str:
    terms = []
    for powers, coefficient in polynomial.terms():
        factors = [n if p == 1 else f"{n}^{p}" for n, p in zip(names, powers, strict=True) if p]
        terms.append(
            "*".join(factors if factors and coefficient == 1 else [str(coefficient), *factors])
        )
    return " + ".join(terms).replace("+ -", "- ")


def lowest_terms(
    top: Polynomial, bottom: Polynomial, fully: bool = True
) -> tuple[Polynomial, Polynomial]:
    common = top.gcd(bottom if fully else bottom.term_content())
    if bottom.leading_coefficient() < 0:
        common = -common
    return (top, bottom) if common.is_one() else (top / common, bottom / common)


def polynomial_factors(polynomial: Polynomial) -> tuple[int, list[tuple[Polynomial, int]]]:
    if polynomial.is_constant():
        return int(polynomial.leading_coefficient()), []
    monomial = polynomial.term_content()
    if len(polynomial) == 1:
        pairs = zip(polynomial.context().gens(), polynomial.degrees(), strict=True)
        return int(polynomial.leading_coefficient()), [
            (x, int(power)) for x, power in pairs if power
        ]
    if polynomial.total_degree() == 1:
        common = content(polynomial) * (1 if polynomial.leading_coefficient() > 0 else -1)
        return common, [(polynomial / common, 1)]
    rest = polynomial / monomial
    if len(rest) > WORTH_FACTORING or rest.total_degree() > WORTH_FACTORING:
        common, factors = polynomial_factors(monomial)
        return common, [*factors, (rest, 1)]
    # Over the rationals, since python-flint 0.9 overflows as it sorts factors over the integers.
    scale, parts = flint.fmpq_mpoly(polynomial).factor()
    context = polynomial.context()
    return int(scale.p), [
        (context.from_dict({powers: c.p for powers, c in part.terms()}), int(power))
        for part, power in parts
    ]


def require_terms(count: float) -> None:
    limits.require(
        count, limits.TERMS, "the formula could have {} terms", "give some of its symbols values"
    )


def multiply(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > limits.TERMS:
        box = math.prod(int(i + j) + 1 for i, j in zip(a.degrees(), b.degrees(), strict=True))
        require_terms(min(len(a) * len(b), box))
    return a * b


def polynomial_power(base: Polynomial, exponent: int) -> Polynomial:
    if len(base) > 1:
        require_terms(exponent)
    box = math.prod(int(degree) * exponent + 1 for degree in base.degrees())
    terms = box if box < 100 else min(box, math.comb(exponent + len(base) - 1, len(base) - 1))
    require_terms(terms)
    bits = exponent * (int(sum(map(abs, base.coeffs()))) - 1).bit_length()
    limits.require(
        terms * bits // 8, limits.MEMORY_BYTES, "this power needs {} bytes", "use a smaller one"
    )
    return base**exponent
