"""Which moments of an unknown law a mean needs.

The mean of a polynomial of degree 2 in each draw from a law is the same for every law with that mean and
variance. So the degree is checked, and the engine is then given a normal law in place of the unknown one.
"""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeAlias

from exactprob.algebra.formula import Formula, Number
from exactprob.errors import OutOfReachError
from exactprob.model import collections as bags, laws_by_formula, loops, operations as ops
from exactprob.model.expression import (
    MEASURE,
    RANDOM,
    STATED,
    Apply,
    Const,
    Expr,
    constant,
    plain_state,
)
from exactprob.model.measures import Measure
from exactprob.model.quantities import UnknownLaw
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, walk
from exactprob.model.variables import Draw, Variable

# The degree in each source of unknown draws: in its member at one place, or with None, in any member.
Degrees: TypeAlias = Counter[tuple[Expr, Number | None]]

_ADDING = (ops.ADD, ops.NEGATE, ops.TUPLE, ops.NUMBER, bags.SUM, loops.KEPT)
_PICKING = (ops.ITEM, loops.MEMBER)


def stand_ins(value: Expr) -> dict[Expr, Expr]:
    """A normal law for each unknown one, if that leaves the mean of this value as it is."""
    for (source, _), needed in _degrees(value, {}).most_common():
        if needed > (known := min(len(law.args) for law in _unknown_laws(source))):
            raise OutOfReachError(
                f"this is of degree {needed} in {source!r}, and only its "
                f"{'mean is' if known == 1 else 'mean and variance are'} known"
            )
    normals: dict[Expr, Expr] = {}
    for law in walk([value], lambda node: node.flags & STATED):
        if isinstance(law, UnknownLaw):
            spread = {law.spread: law.args[1]} if law.spread else {"sd": constant(1)}
            normals[law] = laws_by_formula.named_law("normal", [law.mean], spread)
    return normals


def stand_ins_given(term: Measure, by: Sequence[Expr]) -> dict[Expr, Expr]:
    """Likewise for a mean or a variance, given the values of some variables of the model."""
    if any(part.flags & STATED for part in (*by, term.given)):
        raise OutOfReachError(f"stated moments do not fix {term!r} for each value of {by[0]!r}")
    return stand_ins(term.target**2 if term.symbol == "Var" else term.target)


def _unknown_laws(source: Expr) -> list[UnknownLaw]:
    nodes = walk(source.args, lambda node: node.kind is Kind.LAW)
    return [node for node in nodes if isinstance(node, UnknownLaw)]


def _degrees(root: Expr, elements: Mapping[Expr, Degrees]) -> Degrees:
    """Bounds on the degree of a value, or of each member of a collection."""
    found: dict[Expr, Degrees] = {}
    for node in walk([root]):
        found[node] = elements[node] if node in elements else _degree(node, found, elements)
    return found[root]


def _degree(node: Expr, found: Mapping[Expr, Degrees], elements: Mapping[Expr, Degrees]) -> Degrees:
    parts = [found[arg] for arg in node.args]
    if not any(parts):
        is_source = isinstance(node, Variable) and _unknown_laws(node)
        return Counter([(node, None)] if is_source else [])
    op = node.op if isinstance(node, Apply) else None
    if op in _ADDING or (op in (ops.IF, loops.WHEN) and not parts[0]):
        return reduce(operator.or_, parts)
    if op is ops.MULTIPLY:
        return _of_product(parts)
    if op is bags.EACH:
        rule = plain_state(node.args[1])
        outside = dict(zip(rule.outside, parts[2:], strict=True))
        return _degrees(rule.body, {**elements, **outside, rule.element: parts[0]})
    if not any(parts[1:]) and (own := _of_first(node, parts[0])) is not None:
        return own
    [source, *_] = (source for part in parts for source, _ in part)
    raise OutOfReachError(f"the moments of {source!r} do not fix those of {node!r}")


def _of_first(node: Expr, inner: Degrees) -> Degrees | None:
    """Where only its first operand has unknown draws."""
    if isinstance(node, loops.Loop):
        return Counter({(s, None): d for (s, _), d in reversed(inner.most_common())})
    if not isinstance(node, Apply):
        return inner if isinstance(node, Draw) and node.is_definition else None
    whole, last = bags.unnamed(node.args[0]), node.args[-1]
    if (
        node.op is ops.POWER
        and isinstance(last, Const)
        and type(last.value) is int
        and last.value >= 0
    ):
        return +Counter({key: degree * last.value for key, degree in inner.items()})
    is_placed = node.op in _PICKING and len(node.args) == 2 and not last.flags & (RANDOM | MEASURE)
    if is_placed and list(inner) == [(whole, None)]:
        return Counter([(whole, fixed_value(last))])
    return inner if node.op in (ops.DIVIDE, bags.SLICE, bags.LAST, *_PICKING) else None


def _of_product(factors: Sequence[Degrees]) -> Degrees:
    def most(factor: Degrees, source: Expr, place: Number | None) -> int:
        same = (d for (s, at), d in factor.items() if s is source and _may_be(at, place))
        return max(same, default=0)

    keys = {key: None for factor in factors for key in factor}
    return Counter({key: sum(most(factor, *key) for factor in factors) for key in keys})


def _may_be(at: Number | None, place: Number | None) -> bool:
    """As a place to ask about, None is a member that no other place names."""
    if at is None or place is None:
        return at is None
    return at == place or isinstance(at - place, Formula)
