"""Many distributions under one condition, from one pass up the plan and one back down."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import LimitError
from exactprob.inference import invariants
from exactprob.inference.backward_pass import backward, forward
from exactprob.inference.eliminate import Contractor, Job, prepare
from exactprob.inference.factors import Array, Link, TableFactor, contract
from exactprob.inference.finite import Evidence, compiled
from exactprob.inference.network import Network
from exactprob.inference.posterior import joint, require_possible
from exactprob.model.expression import LAZY, SYMBOLIC, Expr
from exactprob.model.layouts import SMALL, WORD_BITS
from exactprob.model.operations import Undefined
from exactprob.model.states import Computed, State

Cells = dict[tuple[State, ...], Number]


def marginals(targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> list[Cells]:
    if not any(
        node.flags & (LAZY | SYMBOLIC) for node in (*targets, *given.findings, *given.events)
    ):
        try:
            if (found := _in_one_pass(targets, given, ledger)) is not None:
                return found
        except LimitError:  # one target at a time leaves out much more of the network
            pass
    return [joint([target], given, ledger) for target in targets]


def _in_one_pass(targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> list[Cells] | None:
    network = compiled(targets, given, ledger, trim=True)
    variables = [network.variable(target) for target in targets]
    if not suits_one_pass(network, variables):
        return None
    job = prepare(network.factors, network.sizes, ())
    tables = forward(job)
    total = int(tables[-1][1][()])
    require_possible(total, given, ledger)
    keys, seed = {key for key, _ in variables}, ((), np.array(1, dtype=object), WORD_BITS + 1)
    weights = {key: own for key, own, _, _ in weights_of(job, tables, keys, seed, contract)}
    found: list[Cells] = []
    for key, states in variables:
        own = list(map(int, weights[key]))
        invariants.distribution(own, total, ledger.domain)
        pairs = zip(outcomes_left(job, key, states), own, strict=True)
        found.append({outcome: Fraction(weight, total) for outcome, weight in pairs})
    return found


def suits_one_pass(network: Network, variables: Sequence[tuple[int, Sequence[Computed]]]) -> bool:
    if any(type(state) is Undefined for _, states in variables for state in states):
        return False
    return bool(network.factors) and all(factor[2] != math.inf for factor in network.factors)


def outcomes_left(job: Job, key: int, states: Sequence[Computed]) -> list[tuple[State, ...]]:
    possible = [states[index] for index in job.alive[key]] if key in job.alive else states
    return [(state,) for state in possible]


class MarginalWeights(NamedTuple):
    key: int
    weights: Array
    position: int  # of the table whose derivative they were read from
    operations: int  # in a row, at most, that led from there to each weight


def weights_of(
    job: Job, tables: list[TableFactor], keys: set[int], seed: TableFactor, step: Contractor
) -> Iterator[MarginalWeights]:
    """Each variable's weights: those of a table that it is in, times that table's derivative."""
    last, sources = len(tables) - 1, _sources(job, tables, keys)
    for v in keys.difference(v for found in sources.values() for v, _, _ in found):
        if job.sizes[v] > 1:
            raise LimitError("a variable is only in links")
        yield MarginalWeights(v, tables[last][1].reshape(1), last, 0)
    slopes = backward(job, tables, seed, set(sources), job.sizes, step)
    for position, slope in itertools.chain([(last, seed)], slopes):
        for v, factors, cells in sources.pop(position, ()):
            _, weights, _ = step([*factors, slope], (v,), cells, job.sizes)
            yield MarginalWeights(v, weights, position, len(factors) + cells // job.sizes[v])


def _sources(
    job: Job, tables: Sequence[TableFactor], keys: set[int]
) -> dict[int, list[tuple[int, list[TableFactor], int]]]:
    """By position, the variables to read there, each with the factors to multiply and their cells.

    A variable is read from the step that sums it out if that is small, or else from its least table.
    """
    sources = defaultdict(list)
    left = set(keys)
    for position, (operands, scope, cells) in enumerate(job.plan.steps, len(job.factors)):
        if cells <= SMALL:
            factors = [tables[operand] for operand in operands]
            for v in {v for own, _, _ in factors for v in own if v in left and v not in scope}:
                sources[position].append((v, factors, cells))
                left.remove(v)
    least: dict[int, int] = {}
    for position, (scope, table, _) in enumerate(tables if left else ()):
        for v in left.intersection(scope) if type(table) is not Link else ():
            if v not in least or table.size < tables[least[v]][1].size:
                least[v] = position
    for v, position in least.items():
        sources[position].append((v, [tables[position]], tables[position][1].size))
    return sources
