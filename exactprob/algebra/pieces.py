"""The normal form of a value in pieces: as few as can be, each with the shortest guard.

Arithmetic leaves pieces inside one another. Here the domain is cut until each part has one formula.
Neighbours then merge if one's formula also gives the other's values, as (n - 1)/n does the 0 at
n = 1. Two parts make one if the guards that hold on both let in nothing else (Bemporad, Fukuda and
Torrisi, "Convexity recognition of the union of polyhedra", 2001).
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactprob.algebra.balls import Held
from exactprob.algebra.branches import Case, Pieces, piecewise
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import (
    Condition,
    Junction,
    Sign,
    Truth,
    compare,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain, is_linear
from exactprob.algebra.formula import (
    Formula,
    Number,
    Rational,
    Symbol,
    Values,
    calls_in,
    factorised,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import Regularised
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.powers import Log, Power
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.errors import NotRealError

_FEW_POINTS = 6


class _Part(NamedTuple):
    guards: tuple[Condition, ...]
    value: Number
    points: Sequence[Values]  # that cover it, if it is so thin; each gives some symbols values


def has_pieces(value: object) -> bool:
    return isinstance(value, Formula) and any(isinstance(part, Pieces) for part in value.parts)


def in_pieces(value: Number, domain: Domain) -> Number:
    """The value in its simplest form for this domain."""
    value = refine(value, domain)
    if not has_pieces(value):
        return value
    return piecewise(_merged(by_branch(value, domain, Pieces), domain))


def overlaid(terms: Iterable[Case], domain: Domain) -> Number:
    """The sum of some values, each of which counts only where its guard holds."""
    cells: list[tuple[Domain, Number]] = [(domain, 0)]
    for written, value in terms:
        guard = _where_defined(written)
        inside = [(p, total + value) for cell, total in cells for p in split(guard, cell)]
        outside = [(p, total) for cell, total in cells for p in split(negate(guard), cell)]
        cells = inside + outside
    if len(cells) == 1:
        return in_pieces(cells[0][1], domain)
    branches = (found for cell, total in cells for found in by_branch(total, cell, Pieces))
    return piecewise(_merged(branches, domain))


def _where_defined(truth: Truth) -> Truth:
    """Each comparison after what it needs to have a value, so that its negation covers the rest."""
    if isinstance(truth, Junction):
        return (every if truth.every else some)(map(_where_defined, truth.parts))
    return every([*(need for formula in formulas_in(truth) for need in _needs(formula)), truth])


def _needs(value: Number) -> Iterator[Truth]:
    for call in calls_in(value):
        if call.symbols and not isinstance(call, Pieces | Held):
            yield from (need for arg in call.args for need in _needs(arg))
            if isinstance(call, Log) or (isinstance(call, Power) and call.is_radical):
                yield compare(call.args[0], ">" if isinstance(call, Log) else ">=")
    yield compare(value.denominator, "!=")


def has_value(value: Number) -> Truth:
    """Where its divisors, roots and logarithms allow it one."""
    return every(_needs(value))


def is_total(truth: Truth) -> bool:
    """Whether it has a value everywhere. If not, it cannot stand for the guards that it rests on."""
    return all(need is True for formula in formulas_in(truth) for need in _needs(formula))


def plainest(truth: Truth, domain: Domain) -> Truth:
    """An equal condition on this domain, with no pieces inside it, and solved if that is easy."""
    if isinstance(truth, bool):
        return truth
    if next(_solved(split(negate(truth), domain, Pieces), domain), None) is None:
        return True
    parts = [_part(cell, 1, domain) for cell in _solved(split(truth, domain, Pieces), domain)]
    return some(every(part.guards) for part in _joined(parts, domain))


def _merged(cells: Iterable[tuple[Domain, Number]], domain: Domain) -> list[Case]:
    parts = []
    for cell, value in cells:
        for smaller in _solved([cell], domain):
            with suppress(ZeroDivisionError, NotRealError):
                parts.append(_part(smaller, value, domain))
    parts = _joined(parts, domain)
    guards: dict[Number, list[Truth]] = {}
    for part in sorted(parts, key=lambda part: (part.value == 0, _position(part, domain))):
        guards.setdefault(part.value, []).append(every(part.guards))
    if len(guards) == 1:
        return [(True, value) for value in guards]
    return [(some(options), value) for value, options in guards.items()]


def _own(cell: Domain, domain: Domain) -> tuple[Condition, ...]:
    return cell.constraints[len(domain.constraints) :]


def _solved(cells: Iterable[Domain], domain: Domain) -> Iterator[Domain]:
    """The cells that are not empty, with each guard on one symbol turned into bounds."""
    for cell in cells:
        guards = _own(cell, domain)
        if all(map(is_linear, guards)):
            yield cell
            continue
        parts = [domain]
        for guard in sorted(guards, key=lambda guard: not is_linear(guard)):
            parts = [p for part in parts for p in split(_as_bounds(guard, part), part, Pieces)]
        for part in parts:
            own = _own(part, domain)
            if all(map(is_linear, own)) or domain.decide(every(own)) is not False:
                yield part


def _as_bounds(guard: Condition, domain: Domain) -> Truth:
    if not isinstance(guard, Sign) or is_linear(guard):
        return guard
    if len(guard.formula.symbols) == 1:
        with suppress(UnsolvedError):
            return isolate(guard, next(iter(guard.formula.symbols)), domain)
    simpler = domain.without_sure_factors(guard)
    if isinstance(simpler, Sign) and simpler.relation not in ("=", "!="):
        factors = [Sign(factor, ">") for factor, _ in factorised(simpler.formula)[1]]
        if len(factors) == 2 and all(map(is_linear, factors)):  # x*y > 0, by the sign of each
            with suppress(UnsolvedError):
                return isolate(simpler, max(simpler.formula.symbols, key=str), domain)
    return simpler


def _part(cell: Domain, value: Number, domain: Domain) -> _Part:
    guards = [_tightened(guard, domain) for guard in _own(cell, domain)]
    points = _points(cell, guards)
    if len(points) == 1:
        value = substitute(value, points[0])
        pins = (compare(symbol(name), "=", only) for name, only in points[0].items())
        guards = [*guards, *(pin for pin in pins if isinstance(pin, Sign))]
    return _Part(_needed(guards, domain), refine(value, cell), points)


def _tightened(guard: Condition, domain: Domain) -> Condition:
    """On whole numbers, n > 2 as n >= 3."""
    if not (isinstance(guard, Sign) and is_linear(guard) and guard.relation in ("<", ">")):
        return guard
    whole = guard.formula.numerator
    tighter = compare(whole, guard.relation + "=", 1 if guard.relation == ">" else -1)
    return tighter if domain.is_whole(whole) and isinstance(tighter, Sign) else guard


def _whole_points(cell: Domain, guards: Sequence[Condition]) -> list[Values]:
    """Those of a small cell in several counts, such as b + r <= 3."""
    names = sorted(symbols_of(formulas_in(every(guards))), key=str)
    if len(names) < 2 or not all(map(cell.is_count, names)):
        return []
    ranges = []
    for low, high, _, _ in (cell.span(symbol(name)).rounded() for name in names):
        if low is None or high is None:
            return []
        ranges.append(range(math.ceil(low), math.floor(high) + 1))
    if math.prod(span.stop - span.start for span in ranges) > _FEW_POINTS**2:
        return []
    points = (dict(zip(names, point, strict=True)) for point in itertools.product(*ranges))
    return [point for point in points if truth_at(every(cell.constraints), point) is not False]


def _points(cell: Domain, guards: Sequence[Condition]) -> list[Values]:
    if few := _whole_points(cell, guards):
        return few
    for guard in guards:
        if isinstance(guard, Sign) and guard.relation == "=":
            for name in sorted(guard.formula.symbols, key=str, reverse=True):
                if found := bound_in(guard, name):
                    return [{name: found[1]}]
    for name in sorted(symbols_of(formulas_in(every(guards))), key=str):
        low, high, _, _ = cell.span(symbol(name))
        if low is not None and low == high:
            return [{name: low}]
        if (
            isinstance(low, int)
            and isinstance(high, int)
            and cell.is_count(name)
            and high - low < _FEW_POINTS
        ):
            return [{name: number} for number in range(low, high + 1)]
    for guard in guards:
        if isinstance(guard, Sign) and is_linear(guard) and cell.signs(guard.formula) == {0}:
            return _points(cell, [Sign(guard.formula, "=")])
    return []


def _needed(guards: Sequence[Condition], domain: Domain) -> tuple[Condition, ...]:
    kept = list(dict.fromkeys(_made_strict(guard, guards) for guard in guards))
    for guard in list(kept):
        others = [other for other in kept if other != guard]
        if domain.narrowed(*filter(is_total, others)).plainly(guard):
            kept = others
    return tuple(kept)


def _made_strict(guard: Condition, guards: Sequence[Condition]) -> Condition:
    """x <= 1 beside x != 1 is x < 1."""
    if isinstance(guard, Sign) and guard.relation in ("<=", ">="):
        holes = (Sign(guard.formula, "!="), Sign(-guard.formula, "!="))
        if any(hole in guards for hole in holes):
            return Sign(guard.formula, guard.relation[0])
    return guard


def _joined(parts: list[_Part], domain: Domain) -> list[_Part]:
    parts = sorted(parts, key=lambda part: len(part.points) > 0)
    while True:
        for a, b in itertools.permutations(parts, 2):
            if _also_gives(a.value, b, domain) and (union := _union(a, b, domain)) is not None:
                points = [*a.points, *b.points] if a.points and b.points else []
                parts = [
                    _Part(union, a.value, points),
                    *(p for p in parts if p is not a and p is not b),
                ]
                break
        else:
            break
    wide = [part.value for part in parts if not part.points]
    return [
        part._replace(value=next((v for v in wide if _also_gives(v, part, domain)), part.value))
        for part in parts
    ]


def _also_gives(value: Number, part: _Part, domain: Domain) -> bool:
    if value == part.value or not part.points:
        return value == part.value
    cdfs = [call for call in calls_in(value) if isinstance(call, Regularised)]
    shapes = [shape for call in cdfs for shape in call.args[:-1]]
    try:
        if any(substitute(shape, point) == 0 for shape in shapes for point in part.points):
            return False  # written out, such a cdf would have Gamma(0) in it
        gaps = (substitute(value, point) - substitute(part.value, point) for point in part.points)
        return all(refine(gap, domain.narrowed(*part.guards)) == 0 for gap in gaps)
    except (ZeroDivisionError, NotRealError):
        return False


def _union(a: _Part, b: _Part, domain: Domain) -> tuple[Condition, ...] | None:
    shared: list[Condition] = []
    for own, other in ((a, b), (b, a)):
        there = domain.narrowed(*other.guards)
        for guard in own.guards:
            shared += [g for g in _weakenings(guard) if _holds_on(g, there)][:1]
    outside = every([*shared, negate(every(a.guards)), negate(every(b.guards))])
    if next(split(outside, domain, Pieces), None) is not None:
        return None
    return _needed(shared, domain)


def _holds_on(guard: Condition, domain: Domain) -> bool:
    """All over it, and not only where the guard's roots happen to be real."""
    return domain.plainly(guard if guard in domain.constraints else _where_defined(guard)) is True


def _weakenings(guard: Condition) -> list[Condition]:
    if not isinstance(guard, Sign) or guard.relation not in ("<", ">", "="):
        return [guard]
    weaker = ("<=", ">=") if guard.relation == "=" else (guard.relation + "=",)
    return [guard, *(Sign(guard.formula, relation) for relation in weaker)]


def _position(part: _Part, domain: Domain) -> list[tuple[float, float]]:
    """From left to right, in each symbol."""
    cell = domain.narrowed(*part.guards)
    names: list[Symbol] = sorted(symbols_of(formulas_in(every(part.guards))), key=str)
    spans = (cell.span(symbol(name)) for name in names)
    return [
        (-1e300 if low is None else _capped(low), 1e300 if high is None else _capped(high))
        for low, high, _, _ in spans
    ]


def _capped(end: Rational) -> float:
    return float(min(max(end, -(10**299)), 10**299))
