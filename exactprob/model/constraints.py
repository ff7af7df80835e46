"""What a model asks of its symbols, whichever of its variables a question is about."""

from collections.abc import Iterator, Sequence

from exactprob.algebra.conditions import Condition, Whole, conjuncts
from exactprob.algebra.formula import symbol, symbols_of
from exactprob.model import laws
from exactprob.model import operations as ops
from exactprob.model.collections import NUMBERED, URN, Sample
from exactprob.model.expression import SYMBOLIC, Apply, Const, Expr
from exactprob.model.graph import walk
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
_KEEPING_WHOLE = (ops.ADD, ops.NEGATE, ops.MULTIPLY)


def constraints_of(roots: Sequence[Expr]) -> tuple[Condition, ...]:
    """Each table among these nodes and their ancestors is valid, and each count is whole."""
    found: list[Condition] = []
    for node in walk(roots, lambda node: node.flags & SYMBOLIC):
        if isinstance(node, Table):
            found += (part for c in node.entries.constraints for part in conjuncts(c))
        elif isinstance(node, Sample):
            found += _whole_symbols(node.args[:1])
        elif isinstance(node, Apply) and node.op in _COUNTS:
            found += _whole_symbols(node.args[_COUNTS[node.op]])
    return tuple(dict.fromkeys(found))


def _whole_symbols(counts: Sequence[Expr]) -> Iterator[Whole]:
    """The n of die(n) or die(2*n + 1), but not the x of die(floor(x)) or of die(X*x)."""
    fixed = [count for count in counts if count.flags == SYMBOLIC]
    parts = walk(fixed, lambda node: isinstance(node, Apply) and node.op in _KEEPING_WHOLE)
    names = symbols_of(part.value for part in parts if isinstance(part, Const))
    return (Whole(symbol(name)) for name in sorted(names, key=str))
