"""The backward pass: how the result of an elimination depends on every entry of every table.

The result is linear in each table, so its derivative there is the product of all the others, summed
down to that table's variables. Running the plan in reverse shares that work, and gives all of them
for about twice the cost of the elimination (Darwiche, "A differential approach to inference in
Bayesian networks", 2003). A table times its derivative is the joint distribution of its variables.

For Z = sum over a and b of f(a) * g(a, b) * h(b), the way up makes m(b) = sum over a of f(a) * g(a, b).
On the way down dZ/dm(b) = h(b), and from that dZ/df(a) = sum over b of g(a, b) * dZ/dm(b).
"""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from exactprob import limits
from exactprob.inference.eliminate import Contractor, Job
from exactprob.inference.factors import Scope, Sizes, TableFactor, contract
from exactprob.model.layouts import SMALL

_FEW_OPERANDS = 3


def forward(job: Job, step: Contractor = contract) -> list[TableFactor]:
    """The factors and then every step's result, all kept."""
    what = "keeping every step for the backward pass needs {} bytes"
    limits.require(job.plan.kept, limits.BACKWARD_BYTES, what, "ask about one thing at a time")
    tables = list(job.factors)
    for operands, scope, cells in job.plan.steps:
        tables.append(step([tables[operand] for operand in operands], scope, cells, job.sizes))
        limits.time_left()
    return tables


def backward(
    job: Job,
    tables: list[TableFactor],
    seed: TableFactor,
    wanted: Collection[int],
    sizes: Sizes,
    step: Contractor = contract,
) -> Iterator[tuple[int, TableFactor]]:
    """The derivative of (result × seed) for each wanted position in `tables`, which it uses up.

    The seed may have variables of its own. They stay, as the last axes of each derivative. Its bits
    must be over 62: these sums can outgrow the tables' totals, so they may not use machine words.
    """
    first, steps = len(job.factors), job.plan.steps
    seed_scope, _, _ = seed
    own = tuple(v for v in seed_scope if v not in steps[-1].scope)
    needed = set(wanted)
    for position, (operands, _, _) in enumerate(steps, first):
        if not needed.isdisjoint(operands):
            needed.add(position)

    def shared_out(
        slope: TableFactor, operands: Sequence[int]
    ) -> Iterator[tuple[int, TableFactor]]:
        """An operand's derivative is the product's times the other operands.

        Long integers are dear to multiply, so with many operands each half shares that work.
        """
        if len(operands) > _FEW_OPERANDS and step is contract:
            groups = [operands[: len(operands) // 2], operands[len(operands) // 2 :]]
        else:
            groups = [[operand] for operand in operands]
        for group in (group for group in groups if not needed.isdisjoint(group)):
            scope = tuple(dict.fromkeys(v for operand in group for v in tables[operand][0]))
            others = [tables[other] for other in operands if other not in group]
            found = _product([slope, *others], scope + own, sizes, step)
            yield from shared_out(found, group) if len(group) > 1 else [(group[0], found)]

    slopes = {len(tables) - 1: seed}
    for position in reversed(range(first, len(tables))):
        operands = steps[position - first].operands
        slope = slopes.pop(position, None)
        tables.pop()
        for operand, found in shared_out(slope, operands) if slope else ():
            slopes[operand] = found
            if operand in wanted:  # only a step's result has to pass its derivative further down
                yield operand, slopes[operand] if operand >= first else slopes.pop(operand)
        limits.time_left()


def _product(
    factors: Sequence[TableFactor], scope: Scope, sizes: Sizes, step: Contractor
) -> TableFactor:
    """Like `contract`, for any number of factors and a scope that may have other variables."""
    present = {v for variables, _, _ in factors for v in variables}
    cells = math.prod([sizes[v] for v in present])
    while len(factors) > 2 and cells > SMALL:
        *factors, a, b = factors
        joined = tuple({v for variables, _, _ in (a, b) for v in variables})
        factors = [*factors, step([a, b], joined, math.prod([sizes[v] for v in joined]), sizes)]
    if present.issuperset(scope):
        return step(factors, scope, cells, sizes)
    _, table, bits = step(factors, tuple(v for v in scope if v in present), cells, sizes)
    table = table.reshape([sizes[v] if v in present else 1 for v in scope])
    return scope, np.broadcast_to(table, [sizes[v] for v in scope]), bits
