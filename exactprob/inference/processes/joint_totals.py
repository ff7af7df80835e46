"""Several totals along one path, such as the number of rolls and their sum, are not independent.

The calculus takes each variable's law to stand alone, so all but one of them are summed out first.
Where a total is only raised to powers, that takes mixed moments. Where it is compared with numbers,
its few smallest values are read off the joint generating function, and the rest is one more case.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactprob.algebra.balls import Infinity
from exactprob.algebra.conditions import Truth, formulas_in, mapped, signs_in
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    collect,
    divide,
    has,
    raised,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.summands import coefficients, line
from exactprob.calculus.elimination import multiplied
from exactprob.calculus.integrands import Factor, Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes.passage import Passage
from exactprob.inference.processes.path_totals import Transformed
from exactprob.inference.processes.transforms import taylor, tilted


def untied(integrand: Integrand, others: Sequence[Number], region: Region) -> Iterator[Integrand]:
    """Integrands with the same total, in each of which no two variables come from one path."""
    groups: dict[int, dict[Symbol, Passage]] = {}
    for name, law in integrand.laws.items():
        if isinstance(law, Passage):
            groups.setdefault(id(law.totals), {})[name] = law
    tied = next((group for group in groups.values() if len(group) > 1), None)
    if tied is None:
        yield integrand
        return
    rest = {name: law for name, law in integrand.laws.items() if name not in tied}
    if not symbols_of(others).union(*(law.symbols for law in rest.values())).isdisjoint(tied):
        raise _out_of_reach()
    own = [factor for factor in integrand.factors if not factor.symbols.isdisjoint(tied)]
    apart = [factor for factor in integrand.factors if factor.symbols.isdisjoint(tied)]
    inside = integrand.region(region)
    for cell, weight in multiplied(own, inside):
        for factors, last in _summed_out(tied, cell.beyond(inside), weight, region):
            yield from untied(
                Integrand([*apart, *factors], rest | last, integrand.free), others, region
            )


def _out_of_reach() -> OutOfReachError:
    return OutOfReachError(
        "of several totals along one path, only products of powers and comparisons with numbers "
        "are within reach; write them as one sum if you can, or ask about one at a time"
    )


Left = tuple[list[Factor], dict[Symbol, Passage]]  # some factors, and at most one total


def _summed_out(
    tied: dict[Symbol, Passage], guard: Truth, weight: Number, region: Region
) -> Iterator[Left]:
    totals = next(iter(tied.values())).totals
    is_polynomial = all(coefficients(weight, name) is not None for name in tied)
    if is_polynomial and symbols_of(formulas_in(guard)).isdisjoint(tied):
        mean: Number = 0
        for powers, scale in collect(weight, list(tied)).items():
            orders = dict(zip((law.index for law in tied.values()), powers, strict=True))
            moment = totals.moment(tuple(orders.get(i, 0) for i in range(totals.size)))
            if has(moment, Infinity()) and region.signs(scale) != {1}:
                raise OutOfReachError("this is a difference of totals whose means are infinite")
            mean += scale * moment
        yield [*requiring(guard), weighing(mean)], {}
        return
    points = {law.index: Dummy("z") for law in tied.values()}
    body = totals.transform([symbol(points[i]) if i in points else 1 for i in range(totals.size)])
    yield from _by_transform(
        body, {n: (law, points[law.index]) for n, law in tied.items()}, guard, weight, region
    )


def _by_transform(
    body: Number,
    tied: dict[Symbol, tuple[Passage, Symbol]],
    guard: Truth,
    weight: Number,
    region: Region,
) -> Iterator[Left]:
    """`body` is the generating function of the totals that are left, and need not total 1."""
    if guard is False or body == 0 or weight == 0:
        return
    if len(tied) == 1:
        [(name, (law, z))] = tied.items()
        mass = replaced(body, {z: 1})
        alone = replace(law, totals=Transformed(divide(body, mass), z, region), index=0)
        yield [*requiring(guard), weighing(weight * mass)], {name: alone}
        return
    levels = {
        name: _last_level(guard, name) for name in tied if coefficients(weight, name) is not None
    }
    known = {name: level for name, level in levels.items() if level is not None}
    if not known:
        raise _out_of_reach()
    name = min(known, key=known.__getitem__)
    z, rest = tied[name][1], {other: pair for other, pair in tied.items() if other != name}

    def at(value: int) -> Truth:
        return mapped(guard, lambda formula: formula.at({name: value}))

    for value, part in enumerate(taylor(body, z, known[name] + 1)):
        yield from _by_transform(part, rest, at(value), replaced(weight, {name: value}), region)
        body -= part * raised(symbol(z), value)
    for order, scale in enumerate(coefficients(weight, name) or ()):
        tail = replaced(tilted(body, z, order), {z: 1})
        yield from _by_transform(tail, rest, at(known[name] + 1), scale, region)


def _last_level(guard: Truth, name: Symbol) -> int | None:
    """A number above which the guard cannot tell one value of a total from another."""
    level = -1
    for sign in (sign for sign in signs_in(guard) if has(sign.formula, name)):
        slope, offset = line(sign.formula, name) or (0, 0)
        if slope == 0 or isinstance(root := divide(-offset, slope), Formula):
            return None
        level = max(level, math.floor(root))
    return level
