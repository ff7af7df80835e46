"""Improving a plan by moving its brackets: (A B) C may be far cheaper as (A C) B.

An order of elimination looks only at the sizes of tables, but the time also depends on the length of
the integers in them. This is simulated annealing on the tree of products, priced in time.
A move swaps B and C in one such pair of products. It is kept if it saves time, and now and then if
it does not, less often as the search cools (Kirkpatrick, Gelatt and Vecchi, "Optimization by
simulated annealing", 1983).

A scope is held as a bit mask, so that pricing a move takes a few operations on integers.
"""

import math
import random
from collections.abc import Mapping, Sequence

from exactprob import limits
from exactprob.inference.factors import Scope, Sizes, nanoseconds

# A variable gets this many bits of a mask for each doubling, so that counting bits gives a size.
_GRAIN = 6
_MOST_ROUNDS = 300
_OVERHEAD = 5000  # nanoseconds, for a product of any size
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
    bits_of = {member: bits[member] for member in members}

    def time(a: int, b: int, result: int, a_bits: float, b_bits: float) -> float:
        entries = size[a.bit_count()], size[b.bit_count()], size[result.bit_count()]
        cells, count = size[(a | b).bit_count()], size[(a & b & result).bit_count()]
        return min(nanoseconds(cells, count, *entries, a_bits, b_bits)) + _OVERHEAD

    operands = dict(pairs)
    cost = {
        p: time(mask[a], mask[b], mask[p], bits_of[a], bits_of[b]) for p, (a, b) in pairs.items()
    }
    total = sum(cost.values())
    best, least = dict(operands), total
    chance, products = random.Random(0).random, list(pairs)
    rounds = min(moves // len(products), _MOST_ROUNDS)
    for remaining in reversed(range(rounds)):
        heat = _HEAT * remaining / rounds
        for outer in products:
            inner, c = operands[outer] if chance() < 0.5 else operands[outer][::-1]
            if inner not in operands:
                inner, c = c, inner
                if inner not in operands:
                    continue
            a, b = operands[inner] if chance() < 0.5 else operands[inner][::-1]
            # From (a b) c to (a c) b. The new product keeps what b or the result still needs.
            joined = (mask[a] | mask[c]) & (mask[b] | mask[outer])
            joined_bits = bits_of[a] + bits_of[c]
            first = time(mask[a], mask[c], joined, bits_of[a], bits_of[c])
            second = time(joined, mask[b], mask[outer], joined_bits, bits_of[b])
            before = cost[inner] + cost[outer]
            if first + second < before * (1 - chance()) ** -heat:
                operands[inner], operands[outer] = (a, c), (inner, b)
                mask[inner], bits_of[inner] = joined, joined_bits
                cost[inner], cost[outer] = first, second
                total += first + second - before
        if total < least:
            best, least = dict(operands), total
        limits.time_left()
    return best
