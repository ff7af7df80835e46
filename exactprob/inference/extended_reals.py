"""Arithmetic on values that may be infinite, or not real, for some values of their symbols."""

import math
from collections.abc import Callable
from typing import cast

from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import cases_of, either, piecewise, undefined
from exactprob.algebra.conditions import (
    Sign,
    Truth,
    compare,
    every,
    negate,
    some,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, has, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.algebra.powers import Power
from exactprob.errors import (
    InfiniteError,
    UndefinedError,
)
from exactprob.model import operations as ops
from exactprob.model.expression import (
    Apply,
    operands,
)
from exactprob.model.measures import Measure
from exactprob.model.operations import Op, Undefined, compute
from exactprob.model.states import Computed

NOT_REAL = "this takes a root or a logarithm of a negative number"


def usable_operands(op: Op, args: list[Computed], ledger: Ledger) -> list[Computed]:
    """Without the pieces on which the operation has no value."""
    if not any(isinstance(operand, Formula) for operand in args):
        return args
    is_order = op in ops.COMPARISONS.values() and not all(map(_may_be_infinite, args))
    if not (is_order or op is ops.IF or _keeps_infinity(op, args)):
        args = [finite_part(operand, ledger) for operand in args]
    if op is ops.DIVIDE and has_pieces(args[1]):
        error = UndefinedError("division by zero")
        bottom = _only_where(args[1], lambda piece: piece != 0, error, ledger)
        args = [in_pieces(args[0], ledger.domain) if has_pieces(args[0]) else args[0], bottom]
    for operand in args if op in ops.COMPARISONS.values() else ():
        _note_edges(operand, ledger)
    return args


def _keeps_infinity(op: Op, args: list[Computed]) -> bool:
    """Whether it has a value at an infinite mean, as E(X) - 2 has, and E(X) - E(X) has not."""
    finite = [operand for operand in args if not _may_be_infinite(operand)]
    if len(finite) != len(args) - 1 or not all(isinstance(operand, Number) for operand in args):
        return False
    if op is ops.DIVIDE:
        return _may_be_infinite(args[0])
    return op in (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.MINIMUM, ops.MAXIMUM, ops.ROOT)


def applied(op: Op, args: list[Computed], ledger: Ledger) -> Computed:
    if not (any(map(_may_be_infinite, args)) and _keeps_infinity(op, args)):
        return compute(op, args, ledger)
    [place] = (index for index, operand in enumerate(args) if _may_be_infinite(operand))
    others = [*args[:place], *args[place + 1 :]]

    def at(guard: Truth, piece: Number) -> Number:
        if not has(piece, Infinity()):
            value = compute(op, [*args[:place], piece, *args[place + 1 :]], ledger)
            if isinstance(value, Undefined):
                raise value.fail()
            return cast(Number, value)
        is_above = piece != -infinity()
        if op is ops.ROOT and not is_above:
            raise UndefinedError(NOT_REAL)
        if op is (ops.MINIMUM if is_above else ops.MAXIMUM):
            return cast(Number, compute(op, others, ledger) if len(others) > 1 else others[0])
        if op in (ops.MULTIPLY, ops.DIVIDE):
            scale = math.prod(others)
            needs = plainest(some([negate(guard), compare(scale, "!=")]), ledger.domain)
            if needs is False:
                raise InfiniteError("this mean is infinite")
            ledger.suppose(needs)
            return either(compare(scale, ">"), piece, -piece)
        return -piece if op is ops.NEGATE else piece

    cases = cases_of(in_pieces(args[place], ledger.domain))
    return piecewise([(guard, at(guard, piece)) for guard, piece in cases])


def where_operands_are_real(op: Op, args: list[Computed], real: list[Truth]) -> Truth:
    """Where the operands that decide its value are real. `c > 0 and log(c) < 1` is so everywhere."""
    if all(needs is True for needs in real):
        return True
    if op is ops.IF and isinstance(args[0], Truth):
        taken = some([every([args[0], real[1]]), every([negate(args[0]), real[2]])])
        return every([real[0], taken])
    if op in (ops.AND, ops.OR) and all(isinstance(operand, Truth) for operand in args):
        decisive = args if op is ops.OR else list(map(negate, args))
        return some([every(real), *map(every, zip(real, decisive, strict=True))])
    return every(real)


def _note_edges(value: Computed, ledger: Ledger) -> None:
    """Algebra on (1 - p)^n takes 1 - p to be positive, so p = 1 has to be asked about by itself."""
    for part in value.parts if isinstance(value, Formula) else ():
        if (
            isinstance(part, Power)
            and symbols_of([part.exponent])
            and 0 in ledger.domain.signs(part.base)
        ):
            ledger.nonzero(part.base)


def where_real(node: Apply, args: list[Computed], domain: Domain) -> Truth:
    """Where a root or a logarithm has a real value."""
    is_open = any(isinstance(operand, Formula) and operand.symbols for operand in args)
    if not (node.op.needs and is_open and all(isinstance(operand, Number) for operand in args)):
        return True
    inner = node.args[0]
    is_spread = all(
        isinstance(n, Measure) and n.symbol == "Var" for n in operands(ops.MULTIPLY, inner)
    )
    if node.op is ops.ROOT and is_spread:
        return True
    needs = node.op.needs(*args)
    return True if isinstance(needs, Sign) and needs.relation == "!=" else domain.simplify(needs)


def _may_be_infinite(value: Computed) -> bool:
    return isinstance(value, Formula) and has(value, Infinity())


def finite_part(value: Computed, ledger: Ledger) -> Computed:
    if not _may_be_infinite(value):
        return value
    error = InfiniteError("this mean is infinite")
    return _only_where(value, lambda piece: not has(piece, Infinity()), error, ledger)


def defined_part(value: Number, ledger: Ledger) -> Number:
    if not has(value, undefined()):
        return value
    error = UndefinedError(NOT_REAL)
    return _only_where(value, lambda piece: not has(piece, undefined()), error, ledger)


def _only_where(
    value: Number, is_kept: Callable[[Number], bool], error: UndefinedError, ledger: Ledger
) -> Number:
    """The value without some of its pieces. The answer then holds only on the others."""
    kept = [case for case in cases_of(in_pieces(value, ledger.domain)) if is_kept(case[1])]
    if not kept:
        raise error
    ledger.suppose(plainest(some(guard for guard, _ in kept), ledger.domain))
    return in_pieces(piecewise(kept), ledger.domain)
