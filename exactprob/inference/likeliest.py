"""The most probable joint setting of some variables: sum out the rest, then maximise."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from exactprob import limits
from exactprob.algebra.conditions import compare
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import OpenSymbolError
from exactprob.inference.eliminate import eliminate
from exactprob.inference.elimination_orders import by_fill, by_size
from exactprob.inference.factors import Array, Scope, Sizes, TableFactor
from exactprob.inference.finite import Evidence, compiled
from exactprob.inference.posterior import joint, require_possible
from exactprob.inference.pruning import restrict
from exactprob.model.expression import LAZY, SYMBOLIC, Expr
from exactprob.model.operations import Undefined
from exactprob.model.states import State

S = TypeVar("S", bound=State)

MOST_TIES = 20


class BestSettings(NamedTuple):
    settings: list[tuple[State, ...]]  # that tie; one more than MOST_TIES means that there are more
    probability: Number


def likeliest(targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> BestSettings:
    if any(node.flags & (LAZY | SYMBOLIC) for node in (*targets, *given.findings, *given.events)):
        return _from_joint(targets, given, ledger)
    network = compiled(targets, given, ledger, trim=True)
    variables = [network.variable(target) for target in targets]
    exact = all(factor[2] != math.inf for factor in network.factors)
    if not exact or any(isinstance(s, Undefined) for _, states in variables for s in states):
        return _from_joint(targets, given, ledger)
    total = eliminate(network.factors, network.sizes, ())[()]
    require_possible(total, given, ledger)
    factors, sizes, alive = restrict(network.factors, network.sizes, ())
    best, choices = _maximised(list(_summed(factors, sizes, {key for key, _ in variables})), sizes)
    settings = [
        tuple(
            states[alive[key][chosen.get(key, 0)] if key in alive else chosen[key]]
            for key, states in variables
        )
        for chosen in itertools.islice(_ties(choices), MOST_TIES + 1)
    ]
    return BestSettings(settings, Fraction(best, total))


def _from_joint(targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> BestSettings:
    cells = joint(targets, given, ledger)
    for states in zip(*cells, strict=True):
        ledger.tell_apart(states)
    tied = best_states(cells, ledger.domain)
    return BestSettings(tied[: MOST_TIES + 1], cells[tied[0]])


def best_states(cells: Mapping[S, Number], domain: Domain) -> list[S]:
    for chance in dict.fromkeys(cells.values()):
        if all(domain.decide(compare(chance, ">=", other)) for other in cells.values()):
            return [state for state, p in cells.items() if compare(p, "=", chance) is True]
    raise OpenSymbolError("which is likeliest depends on the symbols; give them values with `with`")


def _summed(factors: Sequence[TableFactor], sizes: Sizes, keep: set[int]) -> Iterator[TableFactor]:
    """Factors over `keep` alone. Each connected lot of other variables is summed out by itself."""
    holders: dict[int, list[int]] = {}
    for position, factor in enumerate(factors):
        for v in set(factor[0]) - keep:
            holders.setdefault(v, []).append(position)
    seen: set[int] = set()
    for start in range(len(factors)):
        lot = [] if start in seen else [start]
        seen.add(start)
        for position in lot:
            new = {other for v in factors[position][0] for other in holders.pop(v, ())} - seen
            seen |= new
            lot += new
        if lot:
            scope = tuple({v for position in lot for v in factors[position][0]} & keep)
            bits = sum(factors[position][2] for position in lot)
            yield scope, eliminate([factors[position] for position in lot], sizes, scope), bits


# A variable, those it depends on, and which of its states are best.
Argmax = tuple[int, Scope, Array]


def _maximised(factors: list[TableFactor], sizes: Sizes) -> tuple[int, list[Argmax]]:
    scopes = [factor[0] for factor in factors]
    order = by_fill(scopes, sizes, (), None) if len(scopes) < 2000 else by_size(scopes, sizes, ())
    rank = {v: place for place, v in enumerate(order)}
    buckets: list[list[TableFactor]] = [[] for _ in range(len(order) + 1)]
    for factor in factors:
        buckets[min(map(rank.__getitem__, factor[0]), default=-1)].append(factor)
    choices = []
    for v, bucket in zip(order, buckets, strict=False):
        limits.time_left()
        others = tuple({u for factor in bucket for u in factor[0]} - {v})
        table, bits = eliminate(bucket, sizes, (*others, v)), sum(factor[2] for factor in bucket)
        best = np.asarray(table.max(axis=-1), dtype=object)
        choices.append((v, others, table == best[..., None]))
        buckets[min(map(rank.__getitem__, others), default=-1)].append((others, best, bits))
    return math.prod(factor[1][()] for factor in buckets[-1]), choices[::-1]


def _ties(choices: Sequence[Argmax]) -> Iterator[dict[int, int]]:
    """Every best setting, by going back through the choices depth first."""
    chosen: dict[int, int] = {}
    pending: list[list[int]] = []
    while True:
        if len(pending) == len(choices):
            yield chosen
            while pending and not pending[-1]:
                pending.pop()
            if not pending:
                return
        else:
            _, others, best = choices[len(pending)]
            pending.append(np.flatnonzero(best[tuple(chosen[u] for u in others)]).tolist()[::-1])
        chosen[choices[len(pending) - 1][0]] = pending[-1].pop()
