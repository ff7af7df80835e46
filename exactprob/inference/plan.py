"""A plan: which tables to combine, in what order, and what that will cost."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.inference import orders
from exactprob.inference.factors import Factor, Link, Scope, Sizes
from exactprob.model.layouts import SMALL

# Finding an order costs about as much as this many multiplications for each table.
EFFORT = 600
_MOST_TRIES = 60
_MOST_OPERANDS = 6


class Step(NamedTuple):
    operands: Sequence[int]  # positions in the list of factors, to which each result is added
    scope: Scope
    cells: int  # of the product, before anything is summed out


class Plan(NamedTuple):
    steps: list[Step]
    work: float  # in multiplications of short integers
    memory: float  # bytes, for the largest step
    largest: int  # entries in the largest table
    kept: float  # bytes, if every table is kept

    def require_affordable(self) -> None:
        remedy = "observe more variables, or sample with `estimate P(...)?`"
        what = f"the best plan found builds a table of {limits.rough(self.largest)} entries"
        limits.require(self.memory, limits.MEMORY_BYTES, what + " in {} bytes", remedy)
        limits.require(self.work, limits.WORK, what + " and takes {} multiplications", remedy)


def quick_plan(factors: Sequence[Factor], sizes: Sizes, keep: Scope) -> Plan:
    order = orders.by_size([factor[0] for factor in factors], sizes, keep)
    return schedule(factors, sizes, keep, order)


def improved(plan: Plan, factors: Sequence[Factor], sizes: Sizes, keep: Scope) -> Plan:
    """Try other orders for as long as planning stays cheap beside the plan itself."""
    fruitless = 0
    for tries, order in enumerate(_candidates(factors, sizes, keep), 1):
        other = schedule(factors, sizes, keep, order)
        fruitless = 0 if other.work < 0.8 * plan.work else fruitless + 1
        plan = min(plan, other, key=lambda p: (p.memory > limits.MEMORY_BYTES, p.work))
        hopeless = tries > 1 and plan.work > limits.WORK * 10_000
        spent = (4 * tries + fruitless**2) * EFFORT * len(factors)
        if hopeless or tries == _MOST_TRIES or plan.work < spent:
            break
    return plan


def _candidates(factors: Sequence[Factor], sizes: Sizes, keep: Scope) -> Iterator[list[int]]:
    scopes = [factor[0] for factor in factors]
    yield orders.by_fill(scopes, sizes, keep, None)
    yield orders.by_last_use(scopes, keep)
    noise = random.Random(0)
    while True:
        yield orders.by_fill(scopes, sizes, keep, noise)


def schedule(factors: Sequence[Factor], sizes: Sizes, keep: Scope, order: Sequence[int]) -> Plan:
    """The steps that eliminate variables in this order. The last one leaves just `keep`."""
    scopes = [factor[0] for factor in factors]
    bits = [min(factor[2], 1000.0) if factor[2] == math.inf else factor[2] for factor in factors]
    holders: dict[int, set[int]] = {v: set() for v in itertools.chain(order, keep)}
    for position, scope in enumerate(scopes):
        for v in scope:
            holders[v].add(position)
    size_of = sizes.__getitem__
    loose = [position for position, scope in enumerate(scopes) if not scope]
    steps: list[Step] = []
    work = memory = kept = 0.0
    largest = 1

    def combine(group: Sequence[int], variables: set[int], cells: int) -> int:
        nonlocal work, memory, largest, kept
        result, scope = len(scopes), []
        for v in variables:
            holding = holders[v]
            holding.difference_update(group)
            if holding or v in keep:
                holding.add(result)
                scope.append(v)
        scopes.append(tuple(scope))
        bits.append(sum([bits[position] for position in group]))
        steps.append(Step(group, scopes[result], cells))
        if cells > SMALL:
            entries = math.prod(map(size_of, scope))
            multiplications, held = _demands(group, cells, entries, factors)
            held += sum(math.prod(map(size_of, scopes[p])) for p in group if p >= len(factors))
            each, width = _price(bits[group[0]], bits[result])
            work += min(multiplications, 10**300) * each
            kept += min(entries, 10**300) * width
            memory, largest = max(memory, min(held, 10**300) * width), max(largest, entries)
        return result

    def merge(group: list[int]) -> int:
        """Combine a group into one table: at a stroke if that is small, else pair by pair."""
        variables = {v for position in group for v in scopes[position]}
        cells = math.prod(map(size_of, variables))
        if len(group) <= 2 or (cells <= SMALL and len(group) <= _MOST_OPERANDS):
            return combine(group, variables, cells)
        if len(group) > _MOST_OPERANDS:  # halves, so that the integers multiplied are alike in size
            group.sort(key=lambda position: sorted(scopes[position]))
            return merge([merge(group[: len(group) // 2]), merge(group[len(group) // 2 :])])
        pair = min(
            itertools.combinations(group, 2),
            key=lambda p: math.prod(map(size_of, {*scopes[p[0]], *scopes[p[1]]})),
        )
        return merge([*(position for position in group if position not in pair), merge(list(pair))])

    for v in order:
        if holders[v]:
            result = merge(list(holders[v]))
            if not scopes[result]:
                loose.append(result)
            elif largest > 10**30:
                return Plan([], work, memory, largest, kept)
    rest = [*loose, *set().union(*(holders[v] for v in keep))]
    if len(rest) > 1 or not steps:
        merge(rest)
    steps[-1] = steps[-1]._replace(scope=keep)
    return Plan(steps, work, memory, largest, kept)


def _demands(
    group: Sequence[int], cells: int, entries: int, factors: Sequence[Factor]
) -> tuple[int, int]:
    """The multiplications of a step, and the entries that it makes."""
    links = [factors[p][1] for p in group if p < len(factors) and type(factors[p][1]) is Link]
    if not links:
        return cells, entries
    picked = cells // math.prod(links[0].shape) * links[0].size
    made_dense = sum(math.prod(link.shape) for link in links[1:])
    return picked + entries + made_dense, entries + picked // 4 + made_dense


def _price(first_bits: float, bits: float) -> tuple[float, float]:
    """The cost of one multiplication, and the bytes of one entry."""
    if bits <= 62:
        return 0.1, 16
    return 1 + bits / 2000 + first_bits * (bits - first_bits) / 400_000, 48 + bits / 7.5
