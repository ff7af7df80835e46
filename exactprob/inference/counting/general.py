"""Statistics of a general number of draws, from how many there are of each kind.

The counts are taken in turn: each is binomial, or hypergeometric, among the draws that are left.
"""

import math
from collections.abc import Sequence
from functools import reduce

from exactprob import limits
from exactprob.algebra.branches import either, indicator, larger, smaller
from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number, divide
from exactprob.errors import OutOfReachError
from exactprob.inference.counting.statistics import Kinds, Statistics
from exactprob.inference.counting.tallies import DrawPool
from exactprob.inference.counting.uses import Use
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.laws.discrete import Binomial
from exactprob.laws.draw_counts import (
    EmptyCells,
    FirstSuccess,
    Hypergeometric,
    NegativeHypergeometric,
    falling,
)
from exactprob.model import collections as bags, operations as ops
from exactprob.model.laws import AnyLaw, law_of
from exactprob.model.states import Computed, Either

_FEW_THINGS = 2


def of_kinds(sample: Kinds, scope: StandIns) -> Computed:
    """The statistics' values, in new stand-ins."""
    uses, pool, size = sample.uses, sample.pool, sample.size
    if not all(use.covers(size) and use.keep is None for use in uses):
        raise _refusal(size)
    if [use.op for use in uses] == [bags.FIRST]:
        return _first(pool, size, scope)
    if pool.is_urn and all(use.op is bags.FIRST for use in uses):
        return _places(sample)
    is_even = len(set(pool.weights)) == 1 and not pool.is_urn
    if [use.op for use in uses] == [bags.DISTINCT] and is_even:
        return distinct(len(pool.weights), size, scope)
    what, remedy = "this counts {} kinds among a general number of draws", "give it a value"
    limits.require(len(pool.weights), limits.COUNTED_KINDS, what, remedy)
    # Listed counts come first. A kind that no statistic sees goes last, and is just what is left.
    kinds = sorted(
        zip(pool.images, pool.weights, strict=True),
        key=lambda k: (not isinstance(k[1], int), set(k[0]) == {0}),
    )
    outcomes = []
    for counts, chance in _counts([weight for _, weight in kinds], size, pool.is_urn, scope):
        found = [
            _statistic(use, [images[place] for images, _ in kinds], counts, size)
            for place, use in enumerate(uses)
        ]
        outcomes.append((tuple(found) if len(found) > 1 else found[0], chance))
    if all(use.op not in (bags.LARGEST, bags.SMALLEST) for use in uses):
        return law_of(outcomes)
    return unless_empty(size, ops.compute(bags.LARGEST, [()], scope), law_of(outcomes), scope)


def unless_empty(size: Number, empty: Computed, law: Computed, scope: StandIns) -> AnyLaw:
    is_some = compare(size, ">=", 1)
    return law if scope.is_sure(is_some) else Either(is_some, law, empty)


def distinct(values: Number, size: Number, scope: StandIns) -> AnyLaw:
    """Among independent draws from so many equally likely values."""
    return unless_empty(size, 0, values - scope.variable(EmptyCells(values, size), "empty"), scope)


def _counts(
    weights: Sequence[Number], size: Number, is_urn: bool, scope: StandIns
) -> list[tuple[list[Number], Number]]:
    """The count of each kind, with its chance. Where a kind has few things, its counts are listed."""
    found: list[tuple[list[Number], Number]] = [([], 1)]
    for place, weight in enumerate(weights[:-1]):
        among = sum(weights[place:])
        found = [
            ([*counts, count], so_far * chance)
            for counts, so_far in found
            for count, chance in _count(size - sum(counts), weight, among, is_urn, scope)
        ]
    return [([*counts, size - sum(counts)], chance) for counts, chance in found]


def _count(
    draws: Number, weight: Number, among: Number, is_urn: bool, scope: StandIns
) -> list[tuple[Number, Number]]:
    if not is_urn:
        return [(scope.variable(Binomial(draws, divide(weight, among)), "count"), 1)]
    if not isinstance(weight, int) or weight > _FEW_THINGS:
        return [(scope.variable(Hypergeometric(draws, weight, among), "count"), 1)]
    ways = (falling(draws, k) * falling(among - draws, weight - k) for k in range(weight + 1))
    return [
        (k, math.comb(weight, k) * divide(w, falling(among, weight))) for k, w in enumerate(ways)
    ]


def _statistic(use: Use, images: list[Computed], counts: list[Number], size: Number) -> Number:
    if use.op is bags.SUM:
        return sum(image * count for image, count in zip(images, counts, strict=True))
    by_image: dict[Computed, Number] = {}
    for image, count in zip(images, counts, strict=True):
        by_image[image] = by_image.get(image, 0) + count
    if use.op is bags.DISTINCT:
        return sum(indicator(compare(count, ">=", 1)) for count in by_image.values())
    if use.op is bags.MOST:
        return reduce(larger, by_image.values())
    if use.op not in (bags.LARGEST, bags.SMALLEST):
        raise _refusal(size)
    order = bags.LOWEST if use.op is bags.LARGEST else bags.HIGHEST
    values: Sequence[Number] = order.function(by_image, len(by_image))
    found, *better = values
    for image in better:
        found = either(compare(by_image[image], ">=", 1), image, found)
    return found


def _first(pool: DrawPool, size: Number, scope: StandIns) -> Computed:
    hits = sum(w for w, (is_hit,) in zip(pool.weights, pool.images, strict=True) if is_hit)
    total = sum(pool.weights)
    if hits in (0, total):
        return size + 1 if hits == 0 else 1
    if not pool.is_urn:
        return scope.variable(FirstSuccess(size, divide(hits, total)), "first")
    position = scope.variable(NegativeHypergeometric(1, hits, total), "first")
    found = position if size == total else smaller(position, size + 1)
    return unless_empty(hits, size + 1, found, scope)


def _refusal(size: Number) -> OutOfReachError:
    return OutOfReachError(
        f"for a general number of draws ({size}), this statistic has no formula; "
        "give that number a value"
    )


def _places(sample: Kinds) -> AnyLaw:
    """The places of some single things in a shuffle are themselves draws without replacement."""
    pool = sample.pool
    sought = [(seen, n) for seen, n in zip(pool.images, pool.weights, strict=True) if any(seen)]
    is_single = all(sum(seen) == 1 and n == 1 for seen, n in sought)
    if not is_single or sample.size != sum(pool.weights):
        raise _refusal(sample.size)
    slots = [[seen[place] for seen, _ in sought] for place in range(len(sample.uses))]
    if not all(sum(slot) == 1 for slot in slots):
        raise _refusal(sample.size)
    uses = [Use(ops.ITEM, (), at, at) for at in (slot.index(True) + 1 for slot in slots)]
    return Statistics(uses, len(sought), bags.NumberedUrn(1, sample.size), {}, ())
