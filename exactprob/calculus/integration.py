"""One definite integral, by cases on whatever else its integrand depends on.

Convergence comes first, and is a guard: the integral of x^-a from 1 on is 1/(a - 1) where a > 1,
and infinite elsewhere. A value of a symbol at which the general formula would divide by 0 gets a
case of its own. The integrand must not change sign at an end where it diverges.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from exactprob.algebra.balls import infinity
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Truth, compare, every, negate
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    Values,
    calls_in,
    divide,
    factorised,
    has,
    product,
    replaced,
    symbol,
)
from exactprob.algebra.powers import Power
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import coefficients, substitute, summands_in
from exactprob.algebra.unevaluated import integral
from exactprob.calculus.antiderivatives import antiderivative, of_polynomial
from exactprob.calculus.asymptotics import Endpoint, converges, limit
from exactprob.calculus.kernels import known_integral
from exactprob.calculus.regions import NoClosedFormError, Region
from exactprob.errors import NotRealError

Outcome = tuple[Region, Number]


class Stretch(NamedTuple):
    """A variable between two ends, which are None if infinite, and what else is known of it there."""

    name: Symbol
    low: Number | None
    high: Number | None
    facts: tuple[Truth, ...] = ()

    def at(self, values: Values) -> "Stretch":
        low, high = (
            None if end is None else replaced(end, values) for end in (self.low, self.high)
        )
        return Stretch(self.name, low, high)

    def inside(self, region: Region, relation: str = "<") -> Region:
        x = symbol(self.name)
        above = self.low is None or compare(self.low, relation, x)
        return region.narrowed(
            above, self.high is None or compare(x, relation, self.high), *self.facts
        )


IntegrationRule = Callable[[Number, Stretch, Region, bool], Iterable[Outcome]]


def integrate(
    weight: Number, stretch: Stretch, region: Region, may_hold: bool
) -> Iterator[Outcome]:
    x, low, high, _ = stretch
    if low is not None and high is not None and (simple := of_polynomial(weight, x)) is not None:
        yield region, replaced(simple, {x: high}) - replaced(simple, {x: low})
        return
    weight = refine(weight, stretch.inside(region))
    for value in _deciding(weight, stretch):
        signs = region.signs(value)
        if len(signs) > 1 and (len(signs - {0}) > 1 or any(region.zeros(value))):
            for part in (p for r in "<>" for p in split(compare(value, r), region)):
                if len(part.signs(value)) > 1:
                    raise NoClosedFormError
                yield from integrate(weight, stretch, part, may_hold)
            with suppress(ZeroDivisionError):  # then the weight itself is undefined there
                yield from at_zeros(integrate, value, weight, stretch, region, may_hold)
            return
    ends = Endpoint(low, 1), Endpoint(high, -1)
    try:
        finite = every(converges(weight, x, end, region) for end in ends)
    except NoClosedFormError:
        yield region, _held(weight, stretch, may_hold)
        return
    yield from ((part, infinity()) for part in split(negate(finite), region))
    for part in split(finite, region):
        try:
            area, divisors = _closed(weight, stretch, part)
        except (NoClosedFormError, ZeroDivisionError, NotRealError):
            yield part, _held(weight, stretch, may_hold)
        else:
            yield from where_defined(integrate, area, divisors, weight, stretch, part, may_hold)


def _held(weight: Number, stretch: Stretch, may_hold: bool) -> Number:
    if not may_hold:
        raise NoClosedFormError
    return integral(weight, *stretch[:3])


def _deciding(weight: Number, stretch: Stretch) -> Iterator[Number]:
    """The coefficients whose signs decide which rule applies, and whether the integral converges."""
    x, is_endless = stretch.name, stretch.low is None or stretch.high is None
    for part in summands_in(weight, x) or ():
        exponent = coefficients(part.exponent, x) or [0]
        if len(exponent) > 2 or (len(exponent) == 2 and (is_endless or part.powers)):
            yield exponent[-1]
    radicands = [
        p.base for p in getattr(weight, "parts", ()) if isinstance(p, Power) and p.is_radical
    ]
    for base in (*radicands, *(factor for factor, _ in factorised(weight.denominator)[1])):
        parts = coefficients(base, x) or []
        if len(parts) == 3:
            yield parts[2]
            if base not in radicands:
                yield parts[1] * parts[1] - 4 * parts[0] * parts[2]


def _closed(weight: Number, stretch: Stretch, region: Region) -> tuple[Number, Number]:
    """The integral, and what its antiderivative divides by."""
    x, inside = stretch.name, stretch.inside(region)
    found, rest = antiderivative(weight, x, inside)
    try:
        area = known_integral(rest, x, stretch.low, stretch.high, region)
    except NoClosedFormError:  # by parts may have spoilt what was a known integral as it stood
        if found == 0:
            raise
        area, found = known_integral(weight, x, stretch.low, stretch.high, region), 0
    area += limit(found, x, Endpoint(stretch.high, -1), region) - limit(
        found, x, Endpoint(stretch.low, 1), region
    )
    return refine(area, region), area.denominator


def where_defined(
    rule: IntegrationRule,
    total: Number,
    divisor: Number,
    weight: Number,
    stretch: Stretch,
    region: Region,
    may_hold: bool,
) -> Iterator[Outcome]:
    """The total where it holds, and the rule again at each value that makes a new divisor 0."""
    known = [weight, *(end for end in stretch[1:3] if end is not None)]
    old = (
        {f for value in known for f, _ in factorised(value.denominator)[1]}
        if isinstance(divisor, Formula)
        else set()
    )
    # n*q^(n - 1) is held as n*q^n/q, but q = 0 is no special case.
    powers = [call for call in calls_in(total) if isinstance(call, Power) and not call.is_radical]
    old |= {*map(symbol, powers), *(f for call in powers for f, _ in factorised(call.base)[1])}
    for factor, _ in factorised(divisor)[1]:
        if factor not in old and factor.symbols and 0 in region.signs(factor):
            try:
                special = list(at_zeros(rule, factor, weight, stretch, region, may_hold))
            except ZeroDivisionError:  # the weight has no value there either
                continue
            yield from special
            parts = list(split(compare(factor, "!="), region))
            region = parts[0] if len(parts) == 1 else region.narrowed(compare(factor, "!="))
    yield region, total


def at_zeros(
    rule: IntegrationRule,
    value: Number,
    weight: Number,
    stretch: Stretch,
    region: Region,
    may_hold: bool,
) -> Iterator[Outcome]:
    for part, values in region.zeros(value):
        yield from rule(substitute(weight, values), stretch.at(values), part, may_hold)


def apart(weight: Number, x: Symbol) -> tuple[Number, Number]:
    """The calls and powers of symbols that can be taken out of an integral, and the rest."""
    if not isinstance(weight, Formula):
        return weight, 1
    monomials = (weight.top.term_content().degrees(), weight.bottom.term_content().degrees())
    outside = product(
        symbol(atom) ** int(up - down)
        for atom, up, down in zip(weight.atoms, *monomials, strict=True)
        if up != down and not has(symbol(atom), x)
    )
    return outside, divide(weight, outside)
