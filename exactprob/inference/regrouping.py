"""Improving a plan by moving its brackets: (A B) C may be far cheaper as (A C) B.

An order of elimination looks only at the sizes of tables, but the time also depends on the length of
the integers in them. This is simulated annealing on the tree of products, priced in time.
"""

import math
import random
from collections.abc import Mapping, Sequence

from exactprob import limits
from exactprob.inference.factors import Scope, Sizes, nanoseconds

# A variable gets this many bits of a mask for each doubling, so that counting bits gives a size.
_GRAIN = 6
_MOST_ROUNDS = 300
_HEAT = 0.3  # at first, the share by which a move may typically make things worse


def regrouped(
    pairs: Mapping[int, Sequence[int]],
    scopes: Sequence[Scope],
    bits: Sequence[float],
    sizes: Sizes,
    moves: int,
) -> dict[int, Sequence[int]]:
    """Other operands for these products of two tables. The outermost ones keep their results."""
    members = {*pairs, *(operand for pair in pairs.values() for operand in pair)}
    marks, width = {}, 0
    for v in {v for member in members for v in scopes[member]}:
        length = max(1, round(_GRAIN * math.log2(sizes[v])))
        marks[v], width = ((1 << length) - 1) << width, width + length
    mask = {member: sum(map(marks.__getitem__, scopes[member])) for member in members}
    size = [2 ** min(count / _GRAIN, 200) for count in range(width + 1)]
    long = {member: bits[member] for member in members}

    def time(a: int, b: int, result: int, a_bits: float, b_bits: float) -> float:
        entries = size[a.bit_count()], size[b.bit_count()], size[result.bit_count()]
        cells, count = size[(a | b).bit_count()], size[(a & b & result).bit_count()]
        return min(nanoseconds(cells, count, *entries, a_bits, b_bits)) + 5000

    found = dict(pairs)
    cost = {p: time(mask[a], mask[b], mask[p], long[a], long[b]) for p, (a, b) in pairs.items()}
    best, least, total = dict(found), *[sum(cost.values())] * 2
    chance, products = random.Random(0).random, list(pairs)
    rounds = min(moves // len(products), _MOST_ROUNDS)
    for remaining in reversed(range(rounds)):
        heat = _HEAT * remaining / rounds
        for outer in products:
            inner, c = found[outer] if chance() < 0.5 else found[outer][::-1]
            if inner not in found:
                inner, c = c, inner
                if inner not in found:
                    continue
            a, b = found[inner] if chance() < 0.5 else found[inner][::-1]
            joined, joined_bits = (mask[a] | mask[c]) & (mask[b] | mask[outer]), long[a] + long[c]
            first = time(mask[a], mask[c], joined, long[a], long[c])
            second = time(joined, mask[b], mask[outer], joined_bits, long[b])
            before = cost[inner] + cost[outer]
            if first + second < before * (1 - chance()) ** -heat:
                found[inner], found[outer] = (a, c), (inner, b)
                mask[inner], long[inner] = joined, joined_bits
                cost[inner], cost[outer] = first, second
                total += first + second - before
        if total < least:
            best, least = dict(found), total
        limits.time_left()
    return best
