"""Functions of random variables and events, beyond Python's operators."""

import itertools
from collections.abc import Iterable

from exactprob.errors import InputError
from exactprob.model import collections as bags
from exactprob.model import laws
from exactprob.model import operations as ops
from exactprob.model.expression import (
    Expr,
    Operand,
    all_of,
    any_of,
    apply,
    as_event,
    calculate,
    lift,
    require_some,
    spread,
)
from exactprob.model.sampling import each, folded, item
from exactprob.model.states import Kind


def if_(event: Expr, then: Operand, otherwise: Operand) -> Expr:
    """One value where the event happens, and another where it does not."""
    return apply(ops.IF, as_event(event), lift(then), lift(otherwise))


def implies(premise: Expr, conclusion: Expr) -> Expr:
    """The event that the premise fails or the conclusion holds."""
    return any_of(~as_event(premise), conclusion)


def exclusive(*events: Expr | Iterable[Expr]) -> Expr:
    """The event that no two of these happen together."""
    parts = [as_event(event) for event in spread(events)]
    earlier = itertools.accumulate(parts, any_of)
    return all_of(~(before & event) for before, event in zip(earlier, parts[1:], strict=False))


def _folded(op: ops.Op, whole: ops.Op, values: list[Operand]) -> Expr:
    only = values[0] if len(values) == 1 else None
    if isinstance(only, Expr) and (only.kind is Kind.TUPLE or only.is_process):
        return folded(op, whole, only)
    return calculate(op, *values)


def total(*values: Operand | Iterable[Operand]) -> Expr:
    """The sum of some values, or of a collection."""
    return _folded(ops.ADD, bags.SUM, spread(values) or [0])


def _each_of(values: list[Operand], function: str) -> list[Operand]:
    only = require_some(values, function)[0]
    if len(values) > 1 or not isinstance(only, Expr) or only.kind is not Kind.TUPLE:
        return values
    if (size := bags.length(only)) is None:
        raise InputError(f"{function} takes a collection of a fixed size")
    return [item(only, place) for place in range(1, laws.require_states(size) + 1)]


def average(*values: Operand | Iterable[Operand]) -> Expr:
    """The sum of some values, or of a collection, over their number. For an expectation, see `E`."""
    parts = require_some(spread(values), "mean")
    if len(parts) > 1:
        return total(parts) / len(parts)
    return total(parts) / total(each(parts[0], lambda member: 1))


def product(*values: Operand | Iterable[Operand]) -> Expr:
    return calculate(ops.MULTIPLY, *_each_of(spread(values), "product"))


def maximum(*values: Operand | Iterable[Operand]) -> Expr:
    return _folded(ops.MAXIMUM, bags.LARGEST, require_some(spread(values), "max"))


def minimum(*values: Operand | Iterable[Operand]) -> Expr:
    return _folded(ops.MINIMUM, bags.SMALLEST, require_some(spread(values), "min"))


def floor(value: Operand) -> Expr:
    return calculate(ops.FLOOR, value)


def ceil(value: Operand) -> Expr:
    return calculate(ops.CEILING, value)


def sqrt(value: Operand) -> Expr:
    return calculate(ops.ROOT, value)


def exp(value: Operand) -> Expr:
    return calculate(ops.EXPONENTIAL, value)


def log(value: Operand, base: Operand | None = None) -> Expr:
    """The logarithm: natural, unless a base is given."""
    return calculate(ops.LOGARITHM, value, *([] if base is None else [base]))


def factorial(value: Operand) -> Expr:
    return calculate(ops.FACTORIAL, value)


def choose(size: Operand, taken: Operand) -> Expr:
    """The number of ways to take some things out of `size`."""
    return calculate(ops.CHOOSE, size, taken)
