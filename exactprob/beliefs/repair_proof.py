"""Proved digits for the nearest coherent prices, where the coherent ones are no convex set.

At a local best, the slopes of the cost are the stakes of a book that no coherent prices lose. That
bounds the cost of all other prices from below, but for an error that grows with how far they move the
probabilities of the conditions. Linear programs bound that movement over a box of prices, and so a
smaller box must hold all that is as cheap; the smaller box moves the conditions less, and so on down.
The same is done with the book at the middle of the box. A box that will not shrink is split, and one
with cheaper prices in it starts a new descent.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactprob import limits
from exactprob.beliefs.event_probabilities import WHOLE, Mass
from exactprob.beliefs.linear_claims import Form, combined
from exactprob.beliefs.linear_programs import Constraint, integer_weights, rational
from exactprob.beliefs.projection import TangentBook, WorldShares, descend, tangent_step
from exactprob.beliefs.scores import Brier, Target
from exactprob.beliefs.simplex import maximise
from exactprob.beliefs.worlds import Worlds
from exactprob.errors import OutOfReachError

# The least and greatest change to each price.
ChangeBox: TypeAlias = list[tuple[Fraction, Fraction]]

RADIUS = Fraction(1, 10**10)  # each price is proved to lie so near the best
# It covers the logarithms' error, and other groups' cost above their least.
_SLACK = Fraction(1, 10**28)
_GRID = 2**48
_SHRUNK = Fraction(9, 10)


class _Survey(NamedTuple):
    """The mixtures whose prices lie in a box, scaled so that the masses in `norm` total 1."""

    norm: list[Mass]
    ranges: dict[Mass, list[Fraction]]  # the extremes of each condition
    middle: WorldShares


class _Parabola(NamedTuple):
    """curvature·d² + slope·d, for d from `low` to `high`."""

    curvature: Fraction
    slope: Fraction
    low: Fraction
    high: Fraction

    def lowest(self) -> Fraction:
        d = min(max(-self.slope / (2 * self.curvature), self.low), self.high)
        return (self.curvature * d + self.slope) * d

    def below(self, height: Fraction) -> list[Fraction]:
        """The ends of an interval outside which it is higher; none if it is higher everywhere."""
        if self.lowest() > height:
            return []
        bottom = -self.slope / (2 * self.curvature)
        square = math.ceil((bottom**2 + height / self.curvature) * _GRID**2)
        reach = Fraction(math.isqrt(square) + 1, _GRID)
        return [max(self.low, bottom - reach), min(self.high, bottom + reach)]


class _Floor(NamedTuple):
    """One price's part of a lower bound: curvature·d² + slope·d - error·|d|, at d from the centre."""

    centre: Fraction
    curvature: Fraction
    slope: Fraction
    error: Fraction

    def sides(self, low: Fraction, high: Fraction) -> Iterator[_Parabola]:
        low, high, zero = low - self.centre, high - self.centre, Fraction(0)
        if low <= 0:
            yield _Parabola(self.curvature, self.slope + self.error, low, min(high, zero))
        if high >= 0:
            yield _Parabola(self.curvature, self.slope - self.error, max(low, zero), high)


def nearest_prices(targets: Sequence[Target], worlds: Worlds, score: Brier) -> list[Fraction]:
    """Coherent prices within RADIUS of the cheapest. In each world, some condition must hold."""
    best = descend(targets, worlds, score)
    whole = [
        (-t.low, 1 - t.high) if t.low == t.high else (-1 - abs(t.high), 1 + abs(t.low))
        for t in targets
    ]
    splits = _splits(targets, worlds)
    waiting, settled = [(Fraction(0), whole)], []
    for _ in range(limits.REPAIR_BOXES):
        if not waiting:
            return best.prices
        box = _affordable(heapq.heappop(waiting)[1], targets, best.cost, score)
        if box is None:
            continue
        if _is_settled(box, best):
            settled.append(box)
            continue
        survey = _survey(box, targets, worlds)
        if survey is None:
            continue
        here, _ = tangent_step(targets, survey.middle, worlds, score)
        if here.cost < best.cost - _SLACK:
            best = descend(targets, worlds, score, survey.middle)
            waiting, settled = sorted([*waiting, *((Fraction(0), own) for own in settled)]), []
        smaller = _shrunk(box, survey, splits, targets, best, best.cost, score)
        smaller = smaller and _shrunk(smaller, survey, splits, targets, here, best.cost, score)
        if smaller:
            for part in [smaller] if _size(smaller) < _SHRUNK * _size(box) else _halves(smaller):
                heapq.heappush(waiting, (_least_cost(part, targets, score), part))
    raise OutOfReachError(
        "no one repair of these conditional prices could be proved the nearest; "
        "several may be equally near, or the nearest may make a condition null"
    )


def _splits(targets: Sequence[Target], worlds: Worlds) -> dict[Mass, list[int]]:
    """The conditions that their single prices split into exclusive cases, with those prices."""
    found = {}
    for condition in dict.fromkeys(t.condition for t in targets if t.condition != WHOLE):
        own = [i for i, target in enumerate(targets) if target.condition == condition]
        cases: Form = {targets[i].event: 1 for i in own}
        excess = combined((-1, {condition: 1}), (1, cases))
        weights = integer_weights(excess, worlds)[0]
        is_split = worlds.beyond(weights) is None and worlds.beyond(-weights) is None
        if (
            is_split
            and len(cases) == len(own)
            and all(targets[i].low == targets[i].high for i in own)
        ):
            found[condition] = own
    return found


def _least_cost(box: ChangeBox, targets: Sequence[Target], score: Brier) -> Fraction:
    pairs = zip(box, targets, strict=True)
    return sum(
        (score.cost(t, min(max(low, Fraction(0)), high)) for (low, high), t in pairs), Fraction(0)
    )


def _size(box: ChangeBox) -> Fraction:
    return sum((high - low for low, high in box), Fraction(0))


def _halves(box: ChangeBox) -> list[ChangeBox]:
    widest = max(range(len(box)), key=lambda i: box[i][1] - box[i][0])
    low, high = box[widest]
    middle = (low + high) / 2
    return [[*box[:widest], half, *box[widest + 1 :]] for half in ((low, middle), (middle, high))]


def _is_settled(box: ChangeBox, best: TangentBook) -> bool:
    pairs = zip(box, best.tangents, strict=True)
    return all(abs(end - own.change) <= RADIUS / 2 for ends, own in pairs for end in ends)


def _affordable(
    box: ChangeBox, targets: Sequence[Target], cost: Fraction, score: Brier
) -> ChangeBox | None:
    """The part of the box in which the changes can cost no more than this."""
    if _least_cost(box, targets, score) > cost + _SLACK:
        return None
    zero = Fraction(0)
    pairs = zip(targets, box, strict=True)
    floors = [_Floor(zero, score.curvature(t, [zero, *ends]), zero, zero) for t, ends in pairs]
    return _within(box, floors, cost + _SLACK)


def _rows(box: ChangeBox, targets: Sequence[Target]) -> list[Constraint]:
    rows = []
    for (least, most), target in zip(box, targets, strict=True):
        low = (target.high if least > 0 else target.low) + least
        high = (target.low if most < 0 else target.high) + most
        event: Form = {target.event: 1}
        condition: Form = {target.condition: 1}
        rows.append(Constraint(combined((1, event), (-low, condition))))
        rows.append(Constraint(combined((-1, event), (high, condition))))
    return rows


def _survey(box: ChangeBox, targets: Sequence[Target], worlds: Worlds) -> _Survey | None:
    """None if no mixture has prices in the box."""
    rows, conditions = _rows(box, targets), dict.fromkeys(t.condition for t in targets)
    norm: Form = {WHOLE: 1} if WHOLE in conditions else dict.fromkeys(conditions, 1)
    ranges = {mass: [Fraction(1)] if norm.keys() == {mass} else [] for mass in conditions}
    middle: WorldShares = {}
    for mass in [c for c in conditions if not ranges[c]] or conditions:
        for sign in (1, -1):
            weights, most, _ = maximise(
                worlds, [*rows, Constraint({mass: sign}, margin=True)], norm
            )
            if weights is None or most is None:
                return None
            ranges[mass].append(Fraction(sign * rational(most)))
            for world, share in weights.items():
                middle[world] = middle.get(world, 0) + Fraction(rational(share))
    null = [i for i, target in enumerate(targets) if not any(ranges[target.condition])]
    if null:  # the rows ask nothing of these prices, but they must cohere among themselves
        inside = worlds.within([targets[i].condition for i in null])
        if _survey([box[i] for i in null], [targets[i] for i in null], inside) is None:
            return None
    total = sum(middle.values())
    return _Survey(list(norm), ranges, {world: share / total for world, share in middle.items()})


def _shrunk(
    box: ChangeBox,
    survey: _Survey,
    splits: Mapping[Mass, Sequence[int]],
    targets: Sequence[Target],
    at: TangentBook,
    cost: Fraction,
    score: Brier,
) -> ChangeBox | None:
    """The part of the box that the book at some prices leaves as cheap as this cost."""
    pairs = list(zip(targets, at.tangents, strict=True))
    sizes = {target.condition: own.condition for target, own in pairs}
    # Any scale will do for a mixture, so it is the one that gives the norm the same value as there.
    scale = sum(sizes[mass] for mass in survey.norm)
    drifts = {c: max(abs(end * scale / sizes[c] - 1) for end in survey.ranges[c]) for c in sizes}
    # Where the prices total 1, their changes cancel, so an equal stake on each has no error.
    even = {
        c: sum((at.tangents[i].stake for i in own), Fraction(0)) / len(own)
        for c, own in splits.items()
    }
    floors = [
        _Floor(
            own.change,
            score.curvature(t, [own.change, *ends]),
            score.slope(t, own.change) - own.stake,
            abs(own.stake - even.get(t.condition, Fraction(0))) * drifts[t.condition],
        )
        for (t, own), ends in zip(pairs, box, strict=True)
    ]
    there = sum(score.cost(t, own.change) for t, own in pairs)
    for condition, split in splits.items():  # but for the rounding of the prices there
        total = sum(targets[i].low + at.tangents[i].change for i in split)
        there -= abs(even[condition] * (total - 1)) * drifts[condition]
    return _within(box, floors, cost - there + max(at.gap, Fraction(0)) * scale + _SLACK)


def _within(box: ChangeBox, floors: Sequence[_Floor], spare: Fraction) -> ChangeBox | None:
    """A box round the points of this one at which the floors total at most `spare`."""
    sides = [list(floor.sides(*ends)) for floor, ends in zip(floors, box, strict=True)]
    lowest = [min(side.lowest() for side in own) for own in sides]
    spare -= sum(lowest)
    if spare < 0:
        return None
    smaller = []
    for (low, high), floor, own, least in zip(box, floors, sides, lowest, strict=True):
        ends = [end + floor.centre for side in own for end in side.below(spare + least)]
        outer = math.floor(min(ends) * _GRID), math.ceil(max(ends) * _GRID)
        smaller.append((max(low, Fraction(outer[0], _GRID)), min(high, Fraction(outer[1], _GRID))))
    return smaller
