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
    symbols_of,
)
from exactprob.algebra.powers import Exp, Power, exp, log
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import coefficients, line, substitute, summands_in
from exactprob.algebra.unevaluated import integral
from exactprob.calculus.antiderivatives import antiderivative, of_polynomial
from exactprob.calculus.asymptotics import Endpoint, convergence, limit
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
        leaders = [term for end in ends for term in convergence(weight, x, end, region)]
    except NoClosedFormError:
        yield region, _held(weight, stretch, may_hold)
        return
    # A divergent term may vanish for some values of the symbols, or an end may reach a pole.
    sizes = [size for size, is_finite in leaders if is_finite is not True]
    for size in (*sizes, *_gaps_to_poles(weight, stretch)):
        if 0 in region.signs(size):
            with suppress(ZeroDivisionError):
                yield from at_zeros(integrate, size, weight, stretch, region, may_hold)
            if region.plainly(compare(size, "=")):
                return
            region = region.narrowed(region.plainly(compare(size, "!=")) or compare(size, "!="))
    finite = every(is_finite for _, is_finite in leaders)
    yield from ((part, infinity()) for part in split(negate(finite), region))
    for part in split(finite, region):
        try:
            area, divisors = _closed(weight, stretch, part)
        except (NoClosedFormError, ZeroDivisionError, NotRealError):
            yield part, _held(weight, stretch, may_hold)
        else:
            yield from where_defined(integrate, area, divisors, weight, stretch, part, may_hold)


def _gaps_to_poles(weight: Number, stretch: Stretch) -> Iterator[Number]:
    x, low, high, _ = stretch
    bases = [c.base for c in calls_in(weight) if isinstance(c, Power) and not c.is_radical]
    for whole in (weight.denominator, *bases) if symbols_of([low, high]) else ():
        for factor, _ in factorised(whole)[1]:
            if factor.is_plain and x in factor.symbols:
                gaps = (
                    replaced(factor, {x: end})
                    for end in (low, high)
                    if symbols_of([end]) and end is not None
                )
                yield from (gap for gap in gaps if symbols_of([gap]))


def _held(weight: Number, stretch: Stretch, may_hold: bool) -> Number:
    if not may_hold:
        raise NoClosedFormError
    x, low, high, _ = stretch
    outer: list[Exp] = [p for p in getattr(weight, "parts", ()) if isinstance(p, Exp)]
    inner = sorted(
        {q for p in outer for q in p.parts if isinstance(q, Exp) and x in q.symbols}, key=str
    )
    found = line(inner[0].exponent, x) if inner else None
    slope = found[0] if found else 0
    if isinstance(slope, Formula) or not slope:
        return integral(weight, x, low, high)
    # exp(-exp(x)) dies too fast for its tail to be bounded, so exp(x) becomes the variable.
    ends = (low, high) if slope > 0 else (high, low)
    start, stop = (None if end is None else exp(slope * end) for end in ends)
    moved = divide(
        replaced(weight, {x: divide(log(symbol(x)), slope)}), max(slope, -slope) * symbol(x)
    )
    return integral(moved, x, start or 0, stop)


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
    # n*q^(n - 1) is held as n*q^n/q, though it does not divide by q.
    old = (old - _in_powers(weight)) | _in_powers(total)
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


def _in_powers(value: Number) -> set[Formula]:
    powers = [call for call in calls_in(value) if isinstance(call, Power) and not call.is_radical]
    return {*map(symbol, powers), *(f for call in powers for f, _ in factorised(call.base)[1])}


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
