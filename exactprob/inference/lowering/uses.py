"""How a question uses each variable that has endless values, which says where to cut it."""

import itertools
from collections.abc import Sequence

from exactprob.algebra.conditions import OPPOSITE
from exactprob.algebra.formula import Dummy, Formula, Number, divide, symbol
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.powers import power
from exactprob.algebra.rounding import remainder
from exactprob.inference.finite import Evidence, weigh_finite
from exactprob.inference.lowering.cells import Marks
from exactprob.model import operations as ops
from exactprob.model.collections import unnamed
from exactprob.model.expression import LAZY, RANDOM, Apply, Expr, any_of, compare, constant
from exactprob.model.graph import Function, walk
from exactprob.model.laws import Law, law_of
from exactprob.model.operations import Op, Undefined
from exactprob.model.processes import Stop
from exactprob.model.states import Kind
from exactprob.model.variables import Draw

_RELATIONS = frozenset(ops.COMPARISONS.values())
_COMPARING = _RELATIONS | {ops.MAXIMUM, ops.MINIMUM}


def marks_in(roots: Sequence[Expr], domain: Domain) -> dict[Expr, Marks]:
    """What each lazy variable is compared with directly."""
    marks: dict[Expr, Marks] = {}
    for node in walk(roots, lambda node: node.flags & LAZY):
        if isinstance(node, Apply) and node.op in _COMPARING and len(node.args) == 2:
            for subject, other in (node.args, node.args[::-1]):
                subject = unnamed(subject)
                if subject.flags & LAZY and isinstance(subject, Draw | Stop):
                    found = marks.setdefault(subject, Marks([], []))
                    values = _values(other, domain)
                    # X >= 1 needs only the values below 1, and a formula for fewer supposes less.
                    if node.op.name in ("<", ">=") and other is node.args[1]:
                        values = [v - 1 if type(v) is int else v for v in values]
                    found[node.op.name not in ("=", "!=")].extend(values)  # type: ignore[attr-defined]
    return marks


def rivals_in(roots: Sequence[Expr]) -> dict[Expr, set[Expr]]:
    """The lazy variables that each one is compared with directly."""
    rivals: dict[Expr, set[Expr]] = {}
    for node in walk(roots, lambda node: node.flags & LAZY):
        if isinstance(node, Apply) and node.op in _COMPARING:
            for a, b in itertools.permutations(set(map(unnamed, node.args)), 2):
                rivals.setdefault(a, set()).add(b)
    return rivals


def _parity(value: Number) -> Number | Law:
    """A latent whole number is odd with "probability" (1 - (-1)^value)/2, which can be averaged."""
    atom = value.atoms[0] if isinstance(value, Formula) else None
    if not (isinstance(atom, Dummy) and atom.name == "count" and value == symbol(atom)):
        return remainder(value, 2)
    sign = power(-1, value)
    return law_of([(0, divide(1 + sign, 2)), (1, divide(1 - sign, 2))])


_PARITY = Op("parity", _parity, Kind.LAW)


def simplified(roots: Sequence[Expr]) -> Sequence[Expr]:
    """With `X mod 2` and `max(X, Y) < c` in forms that can be averaged over endless values."""
    new: dict[Expr, Expr] = {}
    for node in walk(roots, lambda node: node.flags & LAZY):
        args, op = tuple(new.get(arg, arg) for arg in node.args), getattr(node, "op", None)
        if not node.flags & LAZY:
            continue
        if op is ops.REMAINDER and args[1] is constant(2):
            new[node] = Draw(Apply(_PARITY, args[:1]), repr(node))
        elif op in _RELATIONS and (event := _by_members(op.name, *args)) is not None:
            new[node] = event
        elif any(arg in new for arg in node.args):
            new[node] = node.rebuilt(args, {})
    return [new.get(root, root) for root in roots]


def _by_members(relation: str, extreme: Expr, bound: Expr) -> Expr | None:
    extreme = unnamed(extreme)
    is_extreme = isinstance(extreme, Apply) and extreme.op in (ops.MAXIMUM, ops.MINIMUM)
    if not is_extreme or bound.flags & RANDOM:
        return None
    past = ">" if extreme.op is ops.MAXIMUM else "<"  # type: ignore[attr-defined]
    beyond, reached = (
        any_of(compare(member, test, bound) for member in extreme.args)
        for test in (past, past + "=")
    )
    events = {past: beyond, past + "=": reached, "=": reached & ~beyond}
    return events[relation] if relation in events else ~events[OPPOSITE[relation]]


def _values(node: Expr, domain: Domain) -> list[Number]:
    """The numbers that an expression can be, if that is plain to see."""
    if not node.flags & RANDOM:
        values = [Function(node)((), domain)]
    elif node.flags & LAZY:
        values = []
    else:
        values = [state for (state,) in weigh_finite([node], Evidence({}), domain).cells]
    return [value for value in values if not isinstance(value, Undefined | str | tuple)]
