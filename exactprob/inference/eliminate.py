"""Variable elimination: sum a product of tables one variable at a time.

The tables hold integers, or polynomials where there are symbols. Nothing is divided until the end.
"""

import math
from collections.abc import Sequence

from exactprob import limits
from exactprob.inference.factors import SMALL, Array, Factor, Scope, Sizes, contract
from exactprob.inference.plan import EFFORT, Plan, improved, quick_plan
from exactprob.inference.pruning import restrict
from exactprob.numbers.formula import require_terms


def prepare(
    factors: Sequence[Factor], sizes: Sizes, keep: Scope
) -> tuple[Sequence[Factor], Sizes, Plan]:
    """A plan, with the factors that it is for. A job past the limits is refused here."""
    plan = quick_plan(factors, sizes, keep)
    if plan.work > EFFORT * len(factors):
        factors, sizes = restrict(factors, sizes, keep)
        plan = quick_plan(factors, sizes, keep)
        if plan.work > EFFORT * len(factors):
            plan = improved(plan, factors, sizes, keep)
        plan.require_affordable()
    return factors, sizes, plan


def eliminate(factors: Sequence[Factor], sizes: Sizes, keep: Scope) -> Array:
    """The product of the factors with every variable but `keep` summed out."""
    factors, sizes, plan = prepare(factors, sizes, keep)
    tables = dict(enumerate(factors))
    for position, (operands, scope, cells) in enumerate(plan.steps, len(factors)):
        inputs = [tables.pop(operand) for operand in operands]
        result = tables[position] = contract(inputs, scope, cells, sizes)
        if result[2] == math.inf:
            require_terms(sum(len(entry) for entry in result[1].flat if type(entry) is not int))
        if cells > SMALL or result[2] > 10_000:
            limits.time_left()
    return result[1].astype(object, copy=False)
