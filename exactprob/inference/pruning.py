"""Leaving out what cannot matter: impossible states, and parts cut off by the evidence."""

from collections.abc import Collection, Sequence

import numpy as np

from exactprob.inference.factors import Array, Factor, Link, Sizes


def possible_states(factors: Sequence[Factor], sizes: Sizes) -> dict[int, Array]:
    """For each variable with impossible states, the positions of the others.

    A state is impossible if some table is zero wherever it holds. Dropping it can empty slices of
    the neighbouring tables, so this repeats until nothing changes (arc consistency).
    """
    masks = [
        (scope, table != 0) for scope, table, _ in factors if scope and type(table) is not Link
    ]
    masks = [(scope, mask) for scope, mask in masks if not mask.all()]
    holders: dict[int, list[int]] = {}
    for position, (scope, _) in enumerate(masks):
        for v in scope:
            holders.setdefault(v, []).append(position)
    alive: dict[int, Array] = {}
    pending = dict.fromkeys(range(len(masks)))
    while pending:
        position, _ = pending.popitem()
        scope, mask = masks[position]
        found = np.nonzero(_restricted(scope, mask, alive))
        for v, hits in zip(scope, found, strict=True):
            before = alive[v] if v in alive else np.arange(sizes[v])
            hit = np.bincount(hits, minlength=len(before)) > 0
            if not hit.all():
                # With nothing left the evidence is impossible, which elimination will report.
                if not hit.any():
                    return {}
                alive[v] = before[hit]
                pending.update((other, None) for other in holders[v] if other != position)
    return alive


def _restricted(scope: Sequence[int], table: Array, alive: dict[int, Array]) -> Array:
    for axis, v in enumerate(scope):
        if v in alive:
            table = table.take(alive[v], axis)
    return table


def restrict(
    factors: Sequence[Factor], sizes: Sizes, keep: Collection[int]
) -> tuple[list[Factor], dict[int, int], dict[int, Array]]:
    """The factors without their impossible states, and without variables that have one left."""
    untouched = {*keep, *(v for scope, table, _ in factors if type(table) is Link for v in scope)}
    alive = {
        v: states for v, states in possible_states(factors, sizes).items() if v not in untouched
    }
    smaller: list[Factor] = []
    for scope, table, bits in factors:
        if not alive.keys().isdisjoint(scope):
            table = _restricted(scope, table, alive)
            scope = tuple(v for v in scope if v not in alive or len(alive[v]) > 1)
            table = table.reshape([len(alive[v]) if v in alive else sizes[v] for v in scope])
        smaller.append((scope, table, bits))
    return smaller, {**sizes, **{v: len(states) for v, states in alive.items()}}, alive
