"""What a question reads off each sample: its statistics, and the positions that each one covers."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Element, Rule, Sample, unnamed
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    constant,
    plain_state,
)
from exactprob.model.operations import Op
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import fixed_value, walk
from exactprob.model.variables import Variable

_STATISTICS = (
    bags.SUM,
    bags.LARGEST,
    bags.SMALLEST,
    bags.DISTINCT,
    bags.GROUPS,
    bags.MOST,
    bags.FIRST,
)
_ORDERS = (bags.HIGHEST, bags.LOWEST)
FOLDS = {bags.SUM: ops.ADD, bags.LARGEST: ops.MAXIMUM, bags.SMALLEST: ops.MINIMUM}


class Use(NamedTuple):
    """One statistic: `op` of what `rules` make of the members from `first` to `last`."""

    op: Op
    rules: tuple[tuple[Rule, tuple[Expr, ...]], ...] = ()
    first: Number = 1
    last: Number | None = None  # None for the end
    keep: int | None = None
    from_top: bool = True

    @property
    def inputs(self) -> list[Expr]:
        """What its rules name besides a member."""
        return [node for _, more in self.rules for node in more]

    @property
    def is_member(self) -> bool:
        return self.op is ops.ITEM and self.keep is None

    @property
    def is_empty(self) -> bool:
        return self.last is not None and compare(self.last, "<", self.first) is True

    def of_nothing(self) -> Expr:
        """The statistic of an empty run."""
        if self.op is ops.ITEM:
            return Apply(ops.ITEM, (constant(()), constant(1)))
        return constant(()) if self.op is ops.TUPLE else Apply(self.op, (constant(()),))

    def covers(self, size: Number | None) -> bool:
        return self.first == 1 and self.last in (None, size)

    def span(self, size: int) -> tuple[int, int]:
        """Its first and last positions, where those are plain numbers."""
        last = size if self.last is None else self.last
        assert isinstance(self.first, int) and isinstance(last, int)
        return self.first, last

    def of_kept(self, members: Sequence[Computed], ledger: Ledger) -> Computed:
        """The statistic, from just the members that it is taken over."""
        if self.op is ops.ITEM:
            return members[-1]
        if self.op is ops.TUPLE:
            return tuple(members)
        return ops.compute(self.op, [tuple(members)], ledger)


Uses = dict[Expr, Use]


def uses_in(roots: Sequence[Expr]) -> dict[Sample, Uses | None]:
    """Each sample's statistics, or None if it is also used in a way that needs its order.

    A sample comes after those that it depends on.
    """
    nodes = list(walk(roots, lambda node: node.flags & LAZY))
    uses: dict[Sample, Uses | None] = {node: {} for node in nodes if isinstance(node, Sample)}
    reached = set(roots)
    for node in reversed(nodes if uses else []):
        if node not in reached:
            continue
        found = _recognised(node) if node.flags & LAZY else None
        if found:
            sample, use = found
            if (mine := uses[sample]) is not None:
                mine[node] = use
            reached.update(sample.args, use.inputs)
        else:
            if isinstance(node, Sample):
                uses[node] = None
            reached.update(node.args)
    return uses


def is_alone(statistic: Expr, roots: Sequence[Expr]) -> bool:
    """Whether nothing else in the roots depends on what it does."""
    causes = {n for n in walk([statistic]) if isinstance(n, Variable) and n.flags & RANDOM}
    return causes.isdisjoint(walk(roots, lambda node: node is not statistic))


def _recognised(node: Expr) -> tuple[Sample, Use] | None:
    if not isinstance(node, Apply):
        return None
    if node.op in _ORDERS:
        return _view(node, Use(ops.TUPLE))
    if node.op in _STATISTICS:
        found = _view(node.args[0], Use(node.op))
        return None if found and node.op is bags.FIRST and found[1].keep is not None else found
    place = position(node.args[1]) if node.op is ops.ITEM else None
    if place is not None and (found := _view(node.args[0], Use(ops.ITEM))):
        sample, use = found
        is_endless = sample.args[1].flags & LAZY and use.covers(None)
        size = sample.args[0]
        room = use.keep if size.flags == SYMBOLIC else min(use.keep or 0, plain_count(size) or 0)
        if is_endless and isinstance(place, int) and 0 < place <= (room or 0):
            return sample, use._replace(keep=place)  # the last one kept
        if use.keep is None and _lies_within(place, use):
            place += use.first - 1
            return sample, use._replace(first=place, last=place)
    return _of_one_member(node)


def _lies_within(place: Number, use: Use) -> bool:
    """Whether a position is surely in the run. That it is in the sample is checked later."""
    if isinstance(place, Formula):
        return use.covers(None)
    room = None if use.last is None else use.last - use.first + 1
    return place > 0 and (room is None or (isinstance(room, int) and place <= room))


def _of_one_member(node: Apply) -> tuple[Sample, Use] | None:
    """Where only `Cards[1] = 7` is asked, the other values need not be told apart."""
    random = [arg for arg in node.args if arg.flags & RANDOM]
    if len(random) != 1 or not (node.kind is Kind.EVENT or node.op is ops.ITEM):
        return None
    inner = unnamed(random[0])
    found = _recognised(inner) if isinstance(inner, Apply) and inner.op is ops.ITEM else None
    if not (found and found[1].is_member):
        return None
    # A range that is known by its ends can also be cut at a symbol.
    allowed = SYMBOLIC if found[0].args[1].flags & LAZY else 0
    for other in (arg for arg in node.args if arg is not random[0]):
        if other.flags & ~allowed or not (other.flags or isinstance(other, Const)):
            return None
    element = Element(inner.kind, inner.states)
    rule = Rule(element, Apply(node.op, tuple(element if a is random[0] else a for a in node.args)))
    return found[0], found[1]._replace(rules=(*found[1].rules, (rule, tuple(rule.outside))))


def plain_count(node: Expr) -> int | None:
    is_count = isinstance(node, Const) and type(node.value) is int and node.value >= 0
    return plain_state(node) if is_count else None


def position(node: Expr) -> Number | None:
    """A position or a size, if it is a whole number or a formula in symbols."""
    value = None if node.flags & ~SYMBOLIC else fixed_value(node)
    is_formula = isinstance(value, Formula) and value.symbols
    return value if type(value) is int or is_formula else None


def _view(node: Expr, use: Use) -> tuple[Sample, Use] | None:
    """Follow a collection down to its sample, noting the maps, slices and choice of top members."""
    node = unnamed(node)
    if isinstance(node, Apply) and node.op in _ORDERS:
        use = use._replace(keep=plain_count(node.args[1]), from_top=node.op is bags.HIGHEST)
        if use.keep is None:
            return None
        node = unnamed(node.args[0])
    while isinstance(node, Apply):
        if node.op is bags.EACH:
            use = use._replace(rules=((plain_state(node.args[1]), node.args[2:]), *use.rules))
        elif node.op is bags.SLICE:
            first, last = map(position, node.args[1:])
            if first is None or last is None or (isinstance(first, int) and first < 1):
                return None
            if use.last is not None and not _lies_within(use.last, Use(ops.ITEM, (), first, last)):
                return None
            end = last if use.last is None else first + use.last - 1
            use = use._replace(first=first + use.first - 1, last=end)
        else:
            return None
        node = unnamed(node.args[0])
    if not isinstance(node, Sample):
        return None
    is_to_the_end = isinstance(use.last, Formula) and use.last == position(node.args[0])
    return node, use._replace(last=None) if is_to_the_end and not use.is_member else use


def segments(uses: Sequence[Use], size: int) -> Iterator[tuple[int, int]]:
    """The stretches of positions that the uses cover, cut wherever one begins or ends."""
    spans = [use.span(size) for use in uses]
    if (furthest := max(last for _, last in spans)) > size:
        raise InputError(f"there is no position {furthest} among {size}")
    cuts = sorted({cut for first, last in spans for cut in (first, last + 1)})
    for first, after in itertools.pairwise(cuts):
        if any(start <= first and after - 1 <= end for start, end in spans):
            yield first, after - 1
