"""Variables that carry a record of a process, each drawn from the record before."""

from collections.abc import Callable, Iterable, Sequence
from functools import cmp_to_key

from exactprob.algebra.branches import either
from exactprob.algebra.conditions import Truth, compare
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Number, symbol, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.model.expression import Apply, Expr, constant
from exactprob.model.laws import Law, law_of
from exactprob.model.operations import Op
from exactprob.model.processes import JumpChain
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import Function
from exactprob.model.variables import Draw

_CALL = Op("call", lambda function, *values: function(*values), Kind.MIXED)
_CALL_FOR_LAW = Op("call for a law", _CALL.function, Kind.LAW)


def drawn(law: Callable[..., Computed], *operands: Expr) -> Expr:
    """A draw from the law that a function makes of the operands' values."""
    return Draw(Apply(_CALL_FOR_LAW, (constant(law), *operands)), None)


def read(part: Callable[..., Computed], record: Expr, like: Expr, *more: Expr) -> Expr:
    """A part of a record, to stand for the expression `like`."""
    return Apply(_CALL, (constant(part), record, *more), (like.kind, None))


def guarded(outcomes: Iterable[tuple[Truth, Computed, Number]]) -> Law:
    """The law in which each outcome has its chance where its guard holds, and is 0 elsewhere."""
    return law_of((state, either(guard, chance, 0)) for guard, state, chance in outcomes)


def require_time(time: Number, scope: StandIns) -> None:
    if (has_begun := compare(time, ">=")) is False:
        raise InputError(f"a process starts at time 0, so it has no state at time {spell(time)}")
    scope.narrow(has_begun)


def in_order(states: Sequence[Expr], scope: StandIns) -> list[Expr]:
    """The states of one chain, from the earliest time to the latest."""

    def position(a: Expr, b: Expr) -> int:
        gap = a.args[1] - b.args[1]
        known = Function(gap)
        if a.args[1] is b.args[1] or b.args[1] is constant(0):
            return int(a.args[1] is not b.args[1])
        if a.args[1] is constant(0):
            return -1
        if not known.inputs:
            size = known([], Open())
            for relation, sign in (("<=", -1), (">=", 1)):
                counts = (
                    ()
                    if isinstance(a.args[0], JumpChain)
                    else [compare(symbol(n), ">=", 1) for n in symbols_of([size])]
                )
                if scope.outer.domain.narrowed(*counts).decide(compare(size, relation)):
                    return sign
        raise OutOfReachError(
            f"this turns on which of the times {a.args[1]!r} and {b.args[1]!r} is the later; "
            "for symbols, say so with `assume`"
        )

    return sorted(states, key=cmp_to_key(position))
