"""Variable elimination: sum a product of tables one variable at a time.

The tables hold integers, or polynomials where there are symbols. Nothing is divided until the end.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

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


def is_cheap(plan: Plan, factors: Sequence[Factor]) -> bool:
    """Whether a plan costs too little to repay a search for a better one."""
    return plan.work <= 2 * EFFORT * len(factors)


def prepare(factors: Sequence[Factor], sizes: Sizes, keep: Scope, prune: bool = True) -> Job:
    """A plan, with the factors that it is for. A job past the limits is refused here."""
    plan = quick_plan(factors, sizes, keep)
    alive: dict[int, Array] = {}
    if not is_cheap(plan, factors):
        if prune:
            factors, sizes, alive = restrict(factors, sizes, keep)
            plan = quick_plan(factors, sizes, keep) if alive else plan
        plan = improved(plan)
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


def is_possible(factors: Iterable[Factor], sizes: Sizes) -> bool:
    """Whether the product is anywhere above 0. Truth values do for that, and they never grow."""

    def truth(factor: Factor) -> Factor:
        return factor[0], np.asarray(factor[1], dtype=bool), 0

    masks = [factor for factor in map(truth, factors) if not factor[1].all()]
    return not masks or bool(eliminate(masks, sizes, (), lambda *step: truth(contract(*step))))
