"""A value as a constant plus multiples of some random parts."""

from typing import NamedTuple

from exactprob.algebra.formula import Number, divide, product
from exactprob.model import collections as bags, operations as ops
from exactprob.model.expression import MEASURE, RANDOM, Expr
from exactprob.working.anatomy import definition_of, number_of, op_of
from exactprob.working.problem import Problem


class Combination(NamedTuple):
    scales: dict[Expr, Number]
    shift: Number

    @property
    def is_bare(self) -> bool:
        return self.shift == 0 and list(self.scales.values()) == [1]


def combination(problem: Problem, value: Expr, is_deep: bool = False) -> Combination:
    """Only the outermost name is replaced by its definition, unless `is_deep`."""
    scales: dict[Expr, Number] = {}
    shifts: list[Number] = []

    def fixed(node: Expr) -> Number:
        found: Number = problem.value(node) if node.flags & MEASURE else number_of(node)
        return found

    def add(node: Expr, scale: Number) -> None:
        inner = definition_of(node) if is_deep or node is value else node
        op, random = op_of(inner), [arg for arg in inner.args if arg.flags & RANDOM]
        if not node.flags & RANDOM:
            shifts.append(scale * fixed(node))
        elif op is ops.ADD:
            for arg in inner.args:
                add(arg, scale)
        elif op is ops.NEGATE:
            add(inner.args[0], -scale)
        elif op is ops.MULTIPLY and len(random) == 1:
            add(random[0], scale * product(fixed(a) for a in inner.args if a is not random[0]))
        elif op is ops.DIVIDE and not inner.args[1].flags & RANDOM:
            add(inner.args[0], divide(scale, fixed(inner.args[1])))
        else:
            scales[node] = scales.get(node, 0) + scale

    add(value, 1)
    return Combination({part: scale for part, scale in scales.items() if scale != 0}, sum(shifts))


def summed(value: Expr) -> Expr | None:
    """The collection whose sum this is."""
    node = definition_of(value)
    return node.args[0] if op_of(node) is bags.SUM else None


def is_a_mean(value: Expr) -> bool:
    """Whether it is the total of a sample over its size."""
    sample = summed(value.args[0]) if op_of(value) is ops.DIVIDE else None
    return isinstance(sample, bags.Sample) and sample.args[0] is value.args[1]
