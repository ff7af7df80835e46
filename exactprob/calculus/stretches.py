"""The ranges of one variable in a region.

Each guard is solved for the variable. Where there are several lower or upper bounds, each is the
tightest somewhere. With 0 < x < 1 and x < y, x runs from 0 to y where 0 < y < 1, and from 0 to 1
where y > 1.
"""

from collections.abc import Iterator, Sequence

from exactprob.algebra.branches import best_of
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import (
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
    is_whole,
)
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    factorised,
    has,
    replaced,
    symbols_of,
)
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.powers import Log, Power
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import ceiling, floor
from exactprob.algebra.special import Wave
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region


def _mentions(guard: Truth, x: Symbol) -> bool:
    return any(x in formula.symbols for formula in formulas_in(guard))


def stretches(
    guard: Truth, x: Symbol, outside: Region, weight: Number = 1
) -> Iterator[tuple[Region, Stretch]]:
    """Where the guard holds, as parts of a region that is free of x, each with the range of x.

    For a continuous x the ranges are cut where the weight may be singular.
    """
    if guard is False:
        return
    guards = conjuncts(guard)
    hard = [g for g in guards if _mentions(g, x) and not (isinstance(g, Sign) and bound_in(g, x))]
    cases: list[tuple[Region, tuple[Truth, ...]]] = [
        (outside.narrowed(*(g for g in guards if g not in hard)), ())
    ]
    for condition in hard:
        cases = [found for case in cases for found in _solved(condition, x, *case)]
    for factor in _singular(weight, x) if x in outside.continuous else ():
        cases = [found for case in cases for found in _cut(factor, x, *case)]
    for part, facts in cases:
        own = conjuncts(part.beyond(outside))
        free = outside.narrowed(*(g for g in own if not _mentions(g, x)))
        bounds = [bound_in(g, x) if isinstance(g, Sign) else None for g in own if _mentions(g, x)]
        if None in bounds:
            raise UnsolvedError
        kind = _continuous if x in outside.continuous else _whole
        for smaller, low, high in kind([b for b in bounds if b], x, free):
            yield smaller, Stretch(x, low, high, facts)


def _solved(
    condition: Truth, x: Symbol, region: Region, facts: tuple[Truth, ...]
) -> Iterator[tuple[Region, tuple[Truth, ...]]]:
    solved = isolate(condition, x, region.narrowed(*facts))
    return ((part, (*facts, condition)) for part in split(solved, region))


def _cut(
    factor: Formula, x: Symbol, region: Region, facts: tuple[Truth, ...]
) -> Iterator[tuple[Region, tuple[Truth, ...]]]:
    signs = region.narrowed(*facts).signs(factor)
    # 1 - sin(x) touches 0 inside a range, without changing its sign.
    if {1, -1} <= signs or (0 in signs and any(isinstance(p, Wave) for p in factor.parts)):
        for relation in "<>":
            yield from _solved(compare(factor, relation), x, region, facts)
    else:
        yield region, facts


def _singular(weight: Number, x: Symbol) -> list[Formula]:
    """The factors of its divisors, its logarithms' arguments and its powers' bases."""
    if not isinstance(weight, Formula):
        return []
    calls = sorted(
        (p for p in weight.parts if isinstance(p, Power | Log) and x in p.symbols), key=str
    )
    wholes = [weight.denominator, *(call.args[0] for call in calls)]
    factors = (f for value in wholes if has(value, x) for f, _ in factorised(value)[1])
    return [factor for factor in dict.fromkeys(factors) if x in factor.symbols]


Bound = tuple[str, Number]
RegionWithEnds = tuple[Region, Number | None, Number | None]


def _continuous(bounds: Sequence[Bound], x: Symbol, region: Region) -> Iterator[RegionWithEnds]:
    lows = [end for relation, end in bounds if ">" in relation]
    highs = [end for relation, end in bounds if "<" in relation]
    return _tightest(lows, highs, "<", region)


def _whole(bounds: Sequence[Bound], x: Symbol, region: Region) -> Iterator[RegionWithEnds]:
    for relation, end in bounds:
        if relation == "=":
            others = [compare(end, r, other) for r, other in bounds]
            fits = region.is_whole(end) or _is_whole(end, region)
            yield from ((part, end, end) for part in split(every([fits, *others]), region))
            return
    for place, (relation, end) in enumerate(bounds):
        if relation == "!=":
            for side in "<>":
                yield from _whole([*bounds[:place], (side, end), *bounds[place + 1 :]], x, region)
            return
    lows, highs = [], []
    for relation, end in bounds:
        below, above = (
            (end, end)
            if region.is_whole(end)
            else (refine(f(end), region) for f in (floor, ceiling))
        )
        if ">" in relation:
            lows.append(above if relation == ">=" else below + 1)
        else:
            highs.append(below if relation == "<=" else above - 1)
    yield from _tightest(lows, highs, "<=", region)


def _is_whole(value: Number, region: Region) -> Truth:
    """A lone symbol is simply said to be whole. With a floor, a variable can be summed out."""
    rest = value - refine(floor(value), region)  # free of whatever is whole already
    names = symbols_of([rest])
    if len(names) == 1 and not any(map(region.is_count, names)):
        return is_whole(replaced(value, dict.fromkeys(symbols_of([value]) - names, 0)))
    return compare(rest, "=")


def _tightest(
    lows: list[Number], highs: list[Number], relation: str, region: Region
) -> Iterator[RegionWithEnds]:
    for first, low in _best(lows, ">", region):
        for second, high in _best(highs, "<", first):
            is_open = low is None or high is None or compare(low, relation, high)
            yield from ((part, low, high) for part in split(is_open, second))


def _best(ends: list[Number], beats: str, region: Region) -> Iterator[tuple[Region, Number | None]]:
    kept: list[Number] = []
    for end in dict.fromkeys(ends):
        if not any(region.plainly(compare(old, beats + "=", end)) for old in kept):
            kept = [
                *(old for old in kept if not region.plainly(compare(end, beats + "=", old))),
                end,
            ]
    if not kept:
        yield region, None
    for guard, end in best_of(kept, beats):
        yield from ((part, end) for part in split(guard, region))
