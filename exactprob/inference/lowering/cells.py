"""Cutting a distribution that has endless values down to the cases that a question tells apart."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cmp_to_key
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import Truth, compare, every, is_zero
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.gamma import whole
from exactprob.algebra.powers import power
from exactprob.algebra.rounding import floor
from exactprob.errors import InfiniteError, OutOfReachError
from exactprob.inference.lowering.latents import Latent, Latents
from exactprob.model.families import Continuous, Family
from exactprob.model.laws import Law, law_of

_MOST_POINTS = 20_000
_MOST_SUMMED = 5000


class Marks(NamedTuple):
    """The values that a variable is compared with."""

    equal: Sequence[Number] = ()
    ordered: Sequence[Number] = ()


def continuous(law: Continuous, owner: str, latents: Latents) -> Formula:
    a, b = law.shapes

    def moment(order: int, base: Number) -> Number:
        return math.prod([divide(a + step, a + b + step) for step in range(order)])

    return latents.fresh(lambda value: Latent(owner, cache(moment), shapes=law.shapes), False)


def finite(family: Family, marks: Marks, head: int, owner: str, latents: Latents) -> Law:
    """The marked values and the first `head` as states, and a latent for each stretch between."""
    cuts = [_whole_part(mark) for mark in marks.ordered]
    has_tails = bool(cuts) and family.upward(0, family.low) is not None
    wanted = [family.low + step for step in range(head)]
    wanted += [mark for mark in marks.equal if isinstance(mark, Formula) or whole(mark) is not None]
    wanted += cuts if has_tails else [p for cut in cuts for p in _from_an_end(family, cut, owner)]
    points = [point for point in dict.fromkeys(wanted) if _inside(family, point, latents)]
    for a, b in (
        itertools.combinations(points, 2) if any(isinstance(p, Formula) for p in points) else ()
    ):
        latents.suppose(compare(a, "!=", b))
    cells = [(point, family.chance(point)) for point in points]
    stretches = _gaps(family, points, latents) if has_tails else [_rest(family, points)]
    for low, high, holes in stretches:
        size = _sum_over(family, low, high, holes, has_tails, 0, 1)
        if not is_zero(size):
            cells.append((_latent(family, low, high, holes, has_tails, size, owner, latents), size))
    return law_of(cells, family.constraints)


def _whole_part(mark: Number) -> Number:
    return mark if isinstance(mark, Formula) and mark.symbols else floor(mark)


def _from_an_end(family: Family, cut: Number, owner: str) -> list[Number]:
    """The values up to a cut, or down to it, whichever are a known few."""
    runs = [(whole(cut - family.low), family.low, 1)]
    runs += [(whole(family.high - cut), family.high, -1)] if family.high is not None else []
    known = [run for run in runs if run[0] is not None]
    if not known:
        raise OutOfReachError(f"P({owner} <= {cut}) has no closed form; give its symbols values")
    length, end, step = min(known, key=lambda run: run[0] or 0)
    limits.require(
        length or 0, _MOST_POINTS, "this adds up {} probabilities", "use smaller numbers"
    )
    return [end + step * offset for offset in range((length or 0) + 1)]


def _inside(family: Family, point: Number, latents: Latents) -> bool:
    ends = [compare(point, ">=", family.low)]
    ends += [compare(point, "<=", family.high)] if family.high is not None else []
    if any(latents.decide(end) is False for end in ends):
        return False
    near_an_end = not isinstance(point, Formula) or whole((family.high or 0) - point) is not None
    if not (family.vanishes_outside and near_an_end):
        latents.suppose(every(ends))
    if isinstance(point, Formula) and not latents.among(point):
        latents.suppose_whole(point)
    return True


Stretch = tuple[Number, Number | None, Sequence[Number]]  # its ends, and the points left out of it


def _rest(family: Family, points: Sequence[Number]) -> Stretch:
    return family.low, family.high, points


def _gaps(family: Family, points: Sequence[Number], latents: Latents) -> Iterator[Stretch]:
    def order(a: Number, b: Number) -> int:
        return latents.sign(a - b)

    ordered = sorted(points, key=cmp_to_key(order))
    starts, ends = [family.low, *(p + 1 for p in ordered)], [*(p - 1 for p in ordered), family.high]
    return ((start, end, ()) for start, end in zip(starts, ends, strict=True))


def _sum_at(family: Family, points: Iterable[Number], order: int, base: Number) -> Number:
    return sum(p**order * power(base, p) * family.chance(p) for p in points)


def _sum_over(
    family: Family,
    low: Number,
    high: Number | None,
    holes: Sequence[Number],
    has_tails: bool,
    order: int,
    base: Number,
) -> Number:
    if not has_tails:
        whole_sum = family.moment(order, base) if order or base != 1 else 1
        return whole_sum - _sum_at(family, holes, order, base)
    above = 0 if high is None else family.upward(order, high + 1, base)
    return family.upward(order, low, base) - above  # type: ignore[operator]


def _require_finite(growth: Number, is_endless: bool, latents: Latents) -> None:
    shrinks = compare(growth * growth, "<", 1)
    if is_endless and latents.decide(compare(growth, ">=", 1)):
        raise InfiniteError("this mean is infinite")
    if latents.decide(shrinks) is False:
        raise OutOfReachError("the mean of this power is out of reach")
    latents.suppose(every([compare(growth, "<", 1), compare(growth, ">", -1)]))


def _latent(
    family: Family,
    low: Number,
    high: Number | None,
    holes: Sequence[Number],
    has_tails: bool,
    size: Number,
    owner: str,
    latents: Latents,
) -> Formula:
    count = 0 if high is None else whole(high - low + 1) or 0

    def moment(order: int, base: Number) -> Number:
        if base != 1 and 0 < count <= _MOST_SUMMED:
            points = (low + step for step in range(count) if low + step not in holes)
            return divide(_sum_at(family, points, order, base), size)
        if base != 1:
            _require_finite(family.growth(base), high is None, latents)
        return divide(_sum_over(family, low, high, holes, has_tails, order, base), size)

    def build(value: Formula) -> Latent:
        left, first, last = set(holes), low, high
        while first in left:
            left.remove(first)
            first += 1
        while last in left:
            left.remove(last)
            last -= 1
        facts: list[Truth] = [compare(value, ">=", first), *(compare(value, "!=", p) for p in left)]
        return Latent(
            owner,
            cache(moment),
            facts + ([] if last is None else [compare(value, "<=", last)]),
            count,
            has_open_end=isinstance(high, Formula),
        )

    return latents.fresh(build)
