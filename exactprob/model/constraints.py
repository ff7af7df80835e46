"""What a model asks of its symbols, whichever of its variables a question is about."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from exactprob.algebra.conditions import Condition, Sign, Whole, conjuncts, formulas_in
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, has_dummy, symbol, symbols_of
from exactprob.algebra.rounding import floor
from exactprob.errors import InputError, UndefinedError
from exactprob.model import laws, operations as ops
from exactprob.model.collections import NUMBERED, URN, Sample
from exactprob.model.expression import LAZY, SYMBOLIC, Apply, Const, Expr
from exactprob.model.loops import IndexedDraws, Loop
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, walk
from exactprob.model.variables import Table

# The operands of each operation that must be whole numbers.
_COUNTS = {
    laws.DIE: slice(1),
    laws.BINOMIAL: slice(1),
    laws.NEGATIVE_BINOMIAL: slice(1),
    laws.INTEGERS: slice(2),
    NUMBERED: slice(2),
    URN: slice(1, None, 2),
}
_LAWS = {laws.LISTED, laws.WEIGHTED, laws.BERNOULLI, *laws.NAMED.values()}
_KEEPING_WHOLE = (ops.ADD, ops.NEGATE, ops.MULTIPLY)


def constraints_of(roots: Sequence[Expr]) -> tuple[Condition, ...]:
    """Each table among these nodes and their ancestors is valid, and each count is whole."""
    found: list[Condition] = []
    for node in walk(roots, lambda node: node.flags & SYMBOLIC):
        if isinstance(node, Table):
            found += (part for c in node.entries.constraints for part in conjuncts(c))
        elif isinstance(node, Loop | IndexedDraws):
            found += _wholes([end for one in node.ranges for end in (one.low, one.high)])
        elif isinstance(node, Sample):
            found += _wholes(node.args[:1])
        elif isinstance(node, Apply) and node.op in _COUNTS:
            found += _wholes(node.args[_COUNTS[node.op]])
    found += _of_laws(roots)
    simple = Domain(c for c in found if isinstance(c, Whole) and c.formula.as_atom is not None)
    return tuple(
        c
        for c in dict.fromkeys(found)
        if not has_dummy(formulas_in(c))
        and not (isinstance(c, Whole) and c.formula.as_atom is None and simple.is_whole(c.formula))
    )


def said_whole(condition: Condition) -> Condition:
    """`n = floor(n)` as the condition that marks a count. Any other is left as it is."""
    if isinstance(condition, Sign) and condition.relation == "=":
        for name in map(symbol, condition.formula.symbols):
            if condition.formula in (name - floor(name), floor(name) - name):
                return Whole(name)
    return condition


def _of_laws(roots: Sequence[Expr]) -> Iterator[Condition]:
    """What each law that is not kept as a table needs, unless the symbols decide whether it is used."""

    def enter(node: Expr) -> bool:
        if isinstance(node, Apply) and node.op is ops.IF:
            parts = walk(node.args[:1], lambda part: isinstance(part, Apply))
            return not any(isinstance(part, Const) and part.flags & SYMBOLIC for part in parts)
        return True

    for node in walk(roots, lambda node: node.flags & SYMBOLIC and enter(node)):
        if isinstance(node, Apply) and _is_law(node.op) and node.flags & ~LAZY == SYMBOLIC:
            with suppress(InputError, UndefinedError):  # a question that uses it will say so
                yield from getattr(fixed_value(node), "constraints", ())


def _wholes(counts: Sequence[Expr]) -> list[Whole]:
    """That their symbols are whole, and each count itself where that is not enough, as for n/2."""
    fixed = [count for count in counts if count.flags == SYMBOLIC]
    found = list(_whole_symbols(fixed))
    for value in map(fixed_value, fixed):
        if isinstance(value, Formula) and value.symbols and not Domain(found).is_whole(value):
            found.append(Whole(value))
    return found


def _whole_symbols(counts: Sequence[Expr]) -> Iterator[Whole]:
    """The n of die(n) or die(2*n + 1), but not the x of die(floor(x)) or of die(X*x)."""
    parts = walk(counts, lambda node: isinstance(node, Apply) and node.op in _KEEPING_WHOLE)
    names = symbols_of(part.value for part in parts if isinstance(part, Const))
    return (Whole(symbol(name)) for name in sorted(names, key=str))


def _is_law(op: ops.Op) -> bool:
    """One with a name, or with a formula that the user typed."""
    return op in _LAWS or (op.endless and op.kind is Kind.LAW)
