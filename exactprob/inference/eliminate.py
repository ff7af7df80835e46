"""Variable elimination: sum a product of tables one variable at a time.

The tables hold integers, or polynomials where there are symbols. Nothing is divided until the end.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.inference.factors import Array, Factor, Scope, Sizes, as_ints, contract
from exactprob.inference.plan import EFFORT, Plan, improved, quick_plan
from exactprob.inference.pruning import restrict
from exactprob.model.layouts import SMALL


class Job(NamedTuple):
    factors: Sequence[Factor]
    sizes: Sizes
    plan: Plan
    alive: dict[int, Array]  # for each variable that lost impossible states, those that remain


def prepare(factors: Sequence[Factor], sizes: Sizes, keep: Scope, prune: bool = True) -> Job:
    """A plan, with the factors that it is for. A job past the limits is refused here."""
    plan = quick_plan(factors, sizes, keep)
    alive: dict[int, Array] = {}
    if plan.work > EFFORT * len(factors):
        if prune:
            factors, sizes, alive = restrict(factors, sizes, keep)
            plan = quick_plan(factors, sizes, keep) if alive else plan
        if plan.work > 2 * EFFORT * len(factors):
            plan = improved(plan, factors, sizes, keep)
        plan.require_affordable()
    return Job(factors, sizes, plan, alive)


def eliminate(
    factors: Sequence[Factor], sizes: Sizes, keep: Scope, step: Callable[..., Factor] = contract
) -> Array:
    """The product of the factors with every variable but `keep` summed out."""
    factors, sizes, plan, _ = prepare(factors, sizes, keep)
    tables = dict(enumerate(factors))
    for position, (operands, scope, cells) in enumerate(plan.steps, len(factors)):
        result = tables[position] = step([tables.pop(o) for o in operands], scope, cells, sizes)
        if cells > SMALL or result[2] > 10_000:
            limits.time_left()
    return as_ints(result[1]) if result[2] < math.inf else result[1].astype(object, copy=False)
