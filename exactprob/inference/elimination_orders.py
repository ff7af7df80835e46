"""Choosing the order in which variables are summed out.

Eliminating a variable joins its neighbours into one table. Both heuristics are greedy: take the
variable whose table is smallest, or the one that joins the fewest strangers, weighted by their
states (Koller and Friedman, Probabilistic Graphical Models, section 9.4.3).

With tables over (A, B), (B, C) and (C, D), taking B first would join the strangers A and C in a new
table. Taking A first joins nobody, and leaves a shorter chain.

Scores wait in a heap. A variable whose score changes is pushed again, and its old entry is skipped.
"""

import math
import random
from collections.abc import Collection, Iterable
from heapq import heapify, heappop, heappush

from exactprob import limits
from exactprob.inference.factors import Scope, Sizes

# A table this large can never be built, so there is no use in planning past it.
_HOPELESS_BITS = 100
_WIDEST = 34  # variables in one table; past this, the fill of the rest is slow to score too


def neighbours(scopes: Iterable[Scope]) -> dict[int, set[int]]:
    """Each variable with those that share a table with it, itself included."""
    near: dict[int, set[int]] = {}
    for scope in scopes:
        for v in scope:
            if v in near:
                near[v].update(scope)
            else:
                near[v] = set(scope)
    return near


def by_size(scopes: Iterable[Scope], sizes: Sizes, keep: Collection[int]) -> list[int]:
    """Least weight: next is the variable whose neighbours have the fewest joint states."""
    near = neighbours(scopes)
    bits = {v: math.log2(sizes[v]) for v in near}
    weigh = bits.__getitem__
    # Updated by differences, since a hub may have thousands of neighbours.
    score = {v: sum(map(weigh, around)) - bits[v] for v, around in near.items() if v not in keep}
    heap = [(size, v) for v, size in score.items()]
    heapify(heap)
    order: list[int] = []
    while score:
        size, v = heappop(heap)
        if score.get(v) != size:
            continue
        if size > _HOPELESS_BITS:
            return order + sorted(score, key=score.__getitem__)
        del score[v]
        order.append(v)
        clique = near[v]
        clique.discard(v)
        for u in clique:
            if u in score:
                around = near[u]
                around.discard(v)
                size = score[u] - bits[v]
                if not clique <= around:
                    size += sum(map(weigh, clique - around))
                    around |= clique
                score[u] = size
                heappush(heap, (size, u))
    return order


def by_fill(
    scopes: Iterable[Scope], sizes: Sizes, keep: Collection[int], noise: random.Random | None
) -> list[int]:
    """Weighted least fill. `noise` shakes the scores, so that each call finds another order."""
    near = neighbours(scopes)
    size_of = sizes.__getitem__

    def fill(v: int) -> float:
        around = near[v]
        if len(around) > _HOPELESS_BITS:
            return math.inf
        added = sum([sizes[u] * sum(map(size_of, around - near[u])) for u in around])
        return added * (0.5 + noise.random()) if noise else added

    score = {v: fill(v) for v in near if v not in keep}
    heap = [(added, v) for v, added in score.items()]
    heapify(heap)
    order: list[int] = []
    while score:
        added, v = heappop(heap)
        if score.get(v) != added:
            continue
        if added == math.inf or len(near[v]) > _WIDEST:
            return order + list(score)
        del score[v]
        order.append(v)
        clique = touched = near[v]
        clique.discard(v)
        for u in clique:
            near[u].discard(v)
        if added:
            limits.time_left()
            for u in clique:
                # Whoever knows both ends of a new edge has one pair of strangers fewer.
                for w in clique - near[u]:
                    if w < u:
                        touched = touched | (near[u] & near[w])
                near[u] |= clique
        for u in touched:
            if u in score:
                score[u] = fill(u)
                heappush(heap, (score[u], u))
    return order


def by_last_use(scopes: Iterable[Scope], keep: Collection[int]) -> list[int]:
    """Run the model forwards, forgetting each variable once nothing later needs it."""
    last = {v: position for position, scope in enumerate(scopes) for v in scope}
    return sorted((v for v in last if v not in keep), key=lambda v: (last[v], -v))
