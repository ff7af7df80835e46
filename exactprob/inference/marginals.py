"""Many distributions under one condition, from one pass up the plan and one back down."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import LimitError
from exactprob.inference import invariants
from exactprob.inference.backward_pass import backward, forward
from exactprob.inference.eliminate import Job, prepare
from exactprob.inference.factors import Array, Link
from exactprob.inference.finite import Evidence, compiled
from exactprob.inference.posterior import joint, require_possible
from exactprob.model.expression import LAZY, SYMBOLIC, Expr
from exactprob.model.operations import Undefined
from exactprob.model.states import State

Cells = dict[tuple[State, ...], Number]


def marginals(targets: Sequence[Expr], given: Evidence, domain: Ledger) -> list[Cells]:
    if not any(
        node.flags & (LAZY | SYMBOLIC) for node in (*targets, *given.findings, *given.events)
    ):
        try:
            if (found := _in_one_pass(targets, given, domain)) is not None:
                return found
        except LimitError:  # one target at a time leaves out much more of the network
            pass
    return [joint([target], given, domain) for target in targets]


def _in_one_pass(targets: Sequence[Expr], given: Evidence, domain: Ledger) -> list[Cells] | None:
    network = compiled(targets, given, domain, trim=True)
    variables = [network.variable(target) for target in targets]
    plain = network.factors and all(factor[2] != math.inf for factor in network.factors)
    if not plain or any(type(state) is Undefined for _, states in variables for state in states):
        return None
    job = prepare(network.factors, network.sizes, ())
    weights, total = _weights(job, {key for key, _ in variables})
    require_possible(total, given, domain)
    found: list[Cells] = []
    for key, states in variables:
        possible = [states[index] for index in job.alive[key]] if key in job.alive else states
        own = weights.get(key, [total])
        invariants.distribution(own, total, domain)
        pairs = zip(possible, own, strict=True)
        found.append({(state,): Fraction(weight, total) for state, weight in pairs})
    return found


def _weights(job: Job, keys: set[int]) -> tuple[dict[int, list[int]], int]:
    """Each variable's weights, read off the smallest table that it is in; and their total."""
    tables = forward(job)
    smallest: dict[int, int] = {}
    for position, (scope, table, _) in enumerate(tables):
        for v in keys.intersection(scope) if type(table) is not Link else ():
            if v not in smallest or table.size < tables[smallest[v]][1].size:
                smallest[v] = position
    wanted = {position: tables[position] for position in smallest.values()}
    total, weights = tables[-1][1][()], {}
    for position, (scope, slope, _) in backward(
        job, tables, ((), np.array(1, dtype=object), 63), wanted, job.sizes
    ):
        belief: Array = slope * wanted[position][1].astype(object, copy=False)
        for axis, v in enumerate(scope):
            if smallest.get(v) == position:
                weights[v] = list(
                    map(int, belief.sum(tuple(a for a in range(len(scope)) if a != axis)))
                )
    if any(job.sizes[v] > 1 for v in keys - weights.keys()):
        raise LimitError("a variable is only in links")
    return weights, int(total)
