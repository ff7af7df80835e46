"""The mixture of worlds whose prices are nearest to some targets.

With one condition, each price is linear in the mixture, and Wolfe's algorithm ("Finding the nearest
point in a polytope", 1976) finds the nearest in finitely many exact steps. With several, a price is a
ratio. It is then replaced by its tangent at the present mixture, again and again (Gauss and Newton's
method). That ends near a local best, which `repair_proof` has still to show is the best of all.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from exactprob import limits
from exactprob.beliefs.event_probabilities import WHOLE, Mass
from exactprob.beliefs.linear_claims import Form, combined
from exactprob.beliefs.linear_programs import integer_weights, rational
from exactprob.beliefs.scores import Brier, Target, short
from exactprob.beliefs.worlds import Codes, Worlds
from exactprob.inference.factors import Array
from exactprob.libraries import flint

WorldShares: TypeAlias = dict[Codes, Fraction]

_NULL = Fraction(1, 2**70)  # stands for the probability of a null condition, in a tangent
_CLOSE = Fraction(1, 10**26)
# A smaller share is dropped, or it would set the prices on a null condition.
_TRACE = Fraction(1, 2**56)
_HALVINGS = 40
_ROUNDS = 2000

_untested: WeakKeyDictionary[Worlds, dict[tuple[Target, ...], list[Fraction]]] = WeakKeyDictionary()


class Tangent(NamedTuple):
    """At one mixture: what the nearest point of the tangent problem says of one price."""

    condition: Fraction  # the probability of the price's condition
    change: Fraction  # from the end of the target that the price is pushed past
    stake: Fraction  # the slope of the cost at that nearest point
    step: Fraction  # from that point back to the price


class TangentBook(NamedTuple):
    prices: list[Fraction]  # exactly coherent
    cost: Fraction
    tangents: list[Tangent]
    gap: Fraction  # the stakes' gain from the nearest point to these prices; 0 at a local best


def masses_of(mixture: WorldShares, worlds: Worlds) -> dict[Mass, Fraction]:
    totals = worlds.truths(list(mixture)).astype(object) @ np.array(list(mixture.values()))
    return dict(zip(worlds.masses, map(Fraction, totals), strict=True))


def prices_of(
    targets: Sequence[Target], mixture: WorldShares, worlds: Worlds, score: Brier
) -> list[Fraction]:
    """Prices whose conditions are null need only cohere among themselves."""
    masses = masses_of(mixture, worlds)
    null = tuple(target for target in targets if not masses[target.condition])
    if null and null not in _untested.setdefault(worlds, {}):
        inside = worlds.within([target.condition for target in null])
        _untested[worlds][null] = descend(null, inside, score).prices
    others = iter(_untested[worlds][null] if null else ())
    return [
        masses[t.event] / masses[t.condition] if masses[t.condition] else next(others)
        for t in targets
    ]


def cost_of(targets: Sequence[Target], prices: Sequence[Fraction], score: Brier) -> Fraction:
    pairs = zip(targets, prices, strict=True)
    return sum((score.cost(t, price - t.nearest(price)) for t, price in pairs), Fraction(0))


def descend(
    targets: Sequence[Target], worlds: Worlds, score: Brier, start: WorldShares | None = None
) -> TangentBook:
    """From a mixture, to one that no small step improves."""
    mixture = start or _spread(targets, worlds)
    for _ in range(_ROUNDS):
        found, goal = tangent_step(targets, mixture, worlds, score)
        tangents, gap = found.tangents, found.gap
        slips = (
            score.slope(t, own.change) - own.stake for t, own in zip(targets, tangents, strict=True)
        )
        if gap + sum(slip**2 for slip in slips) < _CLOSE:
            break
        steps = (_towards(mixture, goal, Fraction(1, 2**n)) for n in range(_HALVINGS))
        costs = ((cost_of(targets, prices_of(targets, s, worlds, score), score), s) for s in steps)
        # Asking for a fair part of what the slopes promise prevents a slow zigzag.
        promised = gap + _squared_step(targets, tangents, score)
        fair = (
            s for n, (cost, s) in enumerate(costs) if cost < found.cost - promised / 2 ** (n + 2)
        )
        better = next(fair, None)
        if better is None:
            break
        mixture = better
    return found


def _squared_step(targets: Sequence[Target], tangents: Sequence[Tangent], score: Brier) -> Fraction:
    """With the gap, how fast the cost falls on the way to the tangent problem's nearest point."""
    pairs = zip(targets, tangents, strict=True)
    return sum(
        ((score.slope(t, own.change) - own.stake) * own.step for t, own in pairs), Fraction(0)
    )


def _towards(mixture: WorldShares, goal: WorldShares, step: Fraction) -> WorldShares:
    shares = {w: (1 - step) * mixture.get(w, 0) + step * goal.get(w, 0) for w in mixture | goal}
    kept = {world: short(share) for world, share in shares.items() if share > _TRACE}
    total = sum(kept.values())
    return {world: share / total for world, share in kept.items()}


def _spread(targets: Sequence[Target], worlds: Worlds) -> WorldShares:
    """A mixture in which each event, given its condition, both happens and fails if it can."""
    forms: list[Form] = [{t.event: 1} for t in targets]
    forms += [combined((1, {t.condition: 1}), (-1, {t.event: 1})) for t in targets]
    found = (worlds.beyond(integer_weights(form, worlds)[0]) for form in forms)
    chosen = [world for world in dict.fromkeys(found) if world is not None]
    return dict.fromkeys(chosen, Fraction(1, len(chosen)))


def tangent_step(
    targets: Sequence[Target], mixture: WorldShares, worlds: Worlds, score: Brier
) -> tuple[TangentBook, WorldShares]:
    """The tangent problem at a mixture, and the mixture that solves it.

    Near a price m whose condition has probability c, the price is m + (event - m·condition)/c.
    """
    prices, masses = prices_of(targets, mixture, worlds, score), masses_of(mixture, worlds)
    centres = [score.inside(short(price)) for price in prices]
    sizes = [short(masses[target.condition]) or _NULL for target in targets]
    squares = [score.squared(target, m) for target, m in zip(targets, centres, strict=True)]
    forms = [
        combined((m, {WHOLE: 1}), (1 / c, {t.event: 1}), (-m / c, {t.condition: 1}))
        for t, m, c in zip(targets, centres, sizes, strict=True)
    ]
    goal, misses = nearest_mixture(forms, squares, worlds)
    tangents, gap = [], Fraction(0)
    for target, square, m, c, miss in zip(targets, squares, centres, sizes, misses, strict=True):
        stake = 2 * square.weight * miss
        step = m - _end(square, miss, m) - miss
        tangents.append(Tangent(c, m - _end(target, miss, m), stake, step))
        gap += stake * step
    return TangentBook(prices, cost_of(targets, prices, score), tangents, gap), goal


def _end(target: Target, miss: Fraction, price: Fraction) -> Fraction:
    if miss == 0:
        return target.nearest(price)
    return target.high if miss > 0 else target.low


def nearest_mixture(
    forms: Sequence[Form], targets: Sequence[Target], worlds: Worlds
) -> tuple[WorldShares, Array]:
    """The mixture for which the forms miss their targets by the least squares, and those misses."""
    weights = np.array([target.weight for target in targets], dtype=object)
    corners: list[tuple[Codes, Array]] = []
    shares: Array = np.zeros(0, dtype=object)
    misses: Array = np.zeros(len(forms), dtype=object)
    while corner := _opposing(
        forms, targets, worlds, misses * weights, misses if corners else None
    ):
        corners, shares = [*corners, corner], np.array([*shares, Fraction(0)])
        while min(goal := _affine_nearest([vector for _, vector in corners], weights)) <= 0:
            # Walk towards the affine hull's nearest point until some corner drops out.
            step = min(s / (s - g) for s, g in zip(shares, goal, strict=True) if g <= 0)
            shares = shares + step * (goal - shares)
            corners = [corner for corner, share in zip(corners, shares, strict=True) if share]
            shares = shares[shares != 0]
        shares = goal
        misses = shares @ np.array([vector for _, vector in corners])
    mixture: WorldShares = {}
    for (world, _), share in zip(corners, shares, strict=True):
        mixture[world] = mixture.get(world, 0) + share
    return mixture, misses


def _opposing(
    forms: Sequence[Form], targets: Sequence[Target], worlds: Worlds, pulls: Array, misses: Array
) -> tuple[Codes, Array] | None:
    """A world, with its own misses, that would bring the mixture's nearer to 0. At first, any."""
    limits.time_left()
    ends = [t.high if pull > 0 else t.low for t, pull in zip(targets, pulls, strict=True)]
    bar = 1 if misses is None else pulls @ (misses + np.array(ends))
    gain = combined((bar, {WHOLE: 1}), *zip(-pulls, forms, strict=True))
    world = worlds.beyond(integer_weights(gain, worlds)[0])
    if world is None:
        return None
    truths = worlds.truths([world])[:, 0]
    values = (sum(c for mass, c in form.items() if truths[worlds.position[mass]]) for form in forms)
    return world, np.array(
        [rational(v) - end for v, end in zip(values, ends, strict=True)], dtype=object
    )


def _affine_nearest(vectors: Sequence[Array], weights: Array) -> Array:
    """The shares, which total 1, of the shortest combination of these vectors."""
    plain, weighed = (
        flint.fmpq_mat(
            [[1, *(flint.fmpq(x.numerator, x.denominator) for x in v * w)] for v in vectors]
        )
        for w in (1, weights)
    )
    solution = (weighed * plain.transpose()).solve(flint.fmpq_mat([[1]] * len(vectors))).entries()
    total = sum(solution)
    return np.array(
        [Fraction(int((x / total).p), int((x / total).q)) for x in solution], dtype=object
    )
