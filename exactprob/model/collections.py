"""Collections: several draws at once, and what can be counted in them.

A collection's value is a tuple, and each statistic is an ordinary function of tuples. That is all
that the enumerator needs. The tuned engine recognises the statistics, and never lists the tuples.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cmp_to_key, reduce
from typing import Any, cast

from exactprob import limits
from exactprob.algebra import branches
from exactprob.algebra.conditions import Condition, Truth, compare, conjuncts, formulas_in
from exactprob.algebra.formula import Number, divide, has_dummy, symbols_of
from exactprob.algebra.ledger import Ledger, Open
from exactprob.errors import InputError, OpenSymbolError, OutOfReachError
from exactprob.model import laws, operations as ops
from exactprob.model.closed_forms import Copies
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    Apply,
    Const,
    Expr,
    Signature,
    Values,
    apply,
    members,
    plain_state,
    set_field,
)
from exactprob.model.laws import AnyLaw, as_law
from exactprob.model.operations import Op, Undefined
from exactprob.model.states import ClosedForm, Computed, Either, Kind, State, kind_of, spell_state
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Draw, Variable, outcomes


@dataclass(frozen=True)
class Urn:
    """Things to draw without replacement: how many there are of each kind."""

    states: tuple[Computed, ...]
    counts: tuple[Number, ...]
    constraints: tuple[Condition, ...] = ()


def _urn(*pairs: Computed) -> Urn:
    counts: dict[Computed, Number] = {}
    constraints: list[Condition] = []
    for state, count in zip(pairs[::2], pairs[1::2], strict=True):
        constraints += laws.check_count(count, f"the number of {spell_state(state)}")
        counts[state] = counts.get(state, 0) + count
    return Urn(tuple(counts), tuple(counts.values()), tuple(constraints))


@dataclass(frozen=True)
class NumberedUrn(ClosedForm):
    """One thing for each whole number in a range, which is known by its ends alone."""

    low: Number
    high: Number
    constraints: tuple[Condition, ...] = ()

    @property
    def counts(self) -> tuple[Number, ...]:
        return (self.high - self.low + 1,)


def _numbered(low: Number, high: Number) -> Urn | NumberedUrn:
    if symbols_of([low, high]):
        return NumberedUrn(low, high, laws.check_count(high - low + 1, "the size of the range", 1))
    size = laws.require_states(laws.count(high - low + 1, "the size of the range", least=1))
    if compare(low, "<") is True:
        first = -laws.count(-low, "the start of the range")
    else:
        first = laws.count(low, "the start of the range")
    return Urn(tuple(range(first, first + size)), (1,) * size)


def _remaining(urn: Urn, *lots: tuple[Computed, ...]) -> Urn:
    """Each lot lists states, each followed by how many of it are taken."""
    counts = dict(zip(urn.states, urn.counts, strict=True))
    for pairs in lots:
        for state, taken in zip(pairs[::2], pairs[1::2], strict=True):
            counts[state] -= taken
            if compare(counts[state], "<") is True:
                raise InputError(f"there are not so many of {spell_state(state)} to draw")
    return Urn(urn.states, tuple(counts.values()), urn.constraints)


URN = Op("urn", _urn, Kind.LAW)
NUMBERED = Op("numbered", _numbered, Kind.LAW, closed_form=True)
REMAINING = Op("remaining", _remaining, Kind.LAW)
SIZE = Op("size", lambda urn: sum(urn.counts))


def is_urn(source: Expr) -> bool:
    """Whether things are drawn from it without replacement."""
    return any(
        isinstance(node.value, Urn | NumberedUrn)
        if isinstance(node, Const)
        else isinstance(node, Apply) and node.op in (URN, NUMBERED)
        for node in walk([source], lambda node: node.kind is Kind.LAW)
    )


def enough(size: Number, urn: Urn | NumberedUrn) -> tuple[Condition, ...]:
    """Refuse to draw more than there is; with symbols, say when there is enough."""
    fits = compare(size, "<=", sum(urn.counts))
    if fits is False:
        raise InputError(f"cannot draw {size} from only {sum(urn.counts)} without replacement")
    return (*urn.constraints, *conjuncts(fits))


def _orderings(size: Number, source: Computed) -> AnyLaw:
    """Every tuple that the sample can be. Only the enumerator and odd questions need this."""
    n = laws.count(size, "the number of draws")
    if isinstance(source, NumberedUrn):
        laws.count(source.counts[0], "the size of the range")
        return _orderings(size, _numbered(source.low, source.high))
    if isinstance(source, ClosedForm):
        limits.require(n, limits.LISTED_DRAWS, "this lists {} draws", "ask about one statistic")
        return Copies(n, source)
    is_taken = isinstance(source, Urn)
    law: Computed = source if is_taken else as_law(source)
    sizes = dict(zip(law.states, law.counts if is_taken else law.weights, strict=True))
    constraints = enough(n, source) if is_taken else law.constraints
    found: dict[Computed, Number] = {(): 1}
    for taken in range(n):
        remedy = "ask about its counts, sums or single positions, which need no list"
        limits.require(
            len(found) * len(sizes), limits.STATES, "this lists {} orderings or more", remedy
        )
        left = sum(sizes.values()) - (taken if is_taken else 0)
        found = {
            (*so_far, state): divide(chance * ways, left)
            for so_far, chance in found.items()
            for state, size in sizes.items()
            if (ways := size - (so_far.count(state) if is_taken else 0)) != 0
        }
    return laws.law_of(found.items(), constraints)


ORDERINGS = Op("orderings", _orderings, Kind.LAW)


class Sample(Variable):
    """Draws from a distribution, independently, or from an urn, without replacement."""

    __slots__ = ()

    def __init__(self, size: Expr, source: Expr, name: str | None = None) -> None:
        super().__init__(name, (size, source), (Kind.TUPLE, None), RANDOM | LAZY)

    def vet(self, parts: Sequence[Expr]) -> None:
        _vet(self, parts)

    def listed(self) -> Expr:
        return Draw(Apply(ORDERINGS, self.args), self.name)

    def rebuilt(self, args: tuple[Expr, ...], values: Values) -> Expr:
        return Sample(args[0], args[1], self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample, (*self.args, self.name)


class Indexed(Apply):
    """The variables X[i] as a collection, where their indices are not their positions 1, 2, 3, ..."""

    __slots__ = ("indices",)
    indices: tuple[int, ...]

    def __init__(self, indices: tuple[int, ...], args: tuple[Expr, ...]) -> None:
        super().__init__(ops.TUPLE, args)
        set_field(self, "indices", indices)

    def rebuilt(self, args: tuple[Expr, ...], values: Values) -> Expr:
        return Indexed(self.indices, args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Indexed, (self.indices, self.args)


def indexed(indices: Sequence[int] | None, parts: Sequence[Expr]) -> Expr:
    """The collection of these members, under these indices if they have any."""
    if indices is None or list(indices) == list(range(1, len(parts) + 1)):
        return apply(ops.TUPLE, *parts)
    return Indexed(tuple(indices), tuple(parts))


def indices_of(collection: Expr) -> tuple[int, ...] | None:
    """Its members' indices, if those are not their positions."""
    node = unnamed(collection)
    if isinstance(node, Apply) and node.op is EACH:
        return indices_of(node.args[0])
    if isinstance(node, Apply) and node.op is ops.IF:
        first, second = map(indices_of, node.args[1:])
        if first != second:
            raise InputError(
                f"the branches of {collection!r} have different indices; take a range of each, "
                "as in X[0..2], whose positions count from 1"
            )
        return first
    return node.indices if isinstance(node, Indexed) else None


class Element(Variable):
    """Stands for one member of a collection, or for a chain's present state, inside a function."""

    __slots__ = ()

    def __init__(self, kind: Kind, states: tuple[Computed, ...] | None, name: str = "it") -> None:
        super().__init__(name, (), (kind, states), RANDOM)

    def __reduce__(self) -> tuple[Any, ...]:
        return Element, (self.kind, self.states, self.name)


class Rule:
    """A function of one element and of any other values that its body names."""

    def __init__(self, element: Element, body: Expr) -> None:
        self.element, self.body = element, body
        self.outside = outside(body, element)
        standing = {node: Element(node.kind, node.states) for node in self.outside}
        self._function = Function(rewritten([body], standing)[0])
        slots: dict[Expr, int] = {
            node: index for index, node in enumerate([element, *standing.values()])
        }
        if not slots.keys() >= set(self._function.inputs):
            raise InputError("a function of a collection's members cannot make draws of its own")
        self._slots = [slots[node] for node in self._function.inputs]

    def __call__(self, member: Computed, *inputs: Computed) -> Computed:
        return self.images([member], inputs)[0]

    def images(self, members: Sequence[Computed], inputs: Sequence[Computed]) -> list[Computed]:
        parts = (part for v in (*members, *inputs) for part in (v if type(v) is tuple else [v]))
        formulas = (f for p in parts for f in (formulas_in(p) if isinstance(p, Condition) else [p]))
        ledger = Open() if has_dummy(formulas) else Ledger()
        columns = [members, *([value] * len(members) for value in inputs)]
        found = self._function.over([columns[slot] for slot in self._slots], len(members), ledger)
        for result in found:
            if type(result) is Undefined:
                raise result.fail()
        return found

    def openly(self, *values: Computed) -> Computed:
        """Its value in pieces, where that turns on symbols."""
        return self._value(values, Open())

    def _value(self, values: Sequence[Computed], ledger: Ledger) -> Computed:
        result = self._function([values[slot] for slot in self._slots], ledger)
        if isinstance(result, Undefined):
            raise result.fail()
        return result


def applied(rule: Rule, member: Expr, inputs: Sequence[Expr]) -> Expr:
    """The rule's body for this member, and with these in place of the other values that it names."""
    places = {old: new for old, new in zip(rule.outside, inputs, strict=True) if old is not new}
    kept = {old: old for old in rule.outside}
    return rewritten([rule.body], {**kept, **places, rule.element: member})[0]


def outside(body: Expr, element: Expr) -> list[Expr]:
    """The largest parts of an expression that do not depend on the element, bar plain constants."""
    inner = {element}
    found: dict[Expr, None] = {}
    for node in walk([body], lambda node: node.key > element.key):  # older ones cannot
        if not inner.isdisjoint(node.args):
            inner.add(node)
            found |= {arg: None for arg in node.args if arg not in inner and arg.flags}
    return list(found) if body in inner or not body.flags else [body]


def _ordered(values: Sequence[Computed]) -> list[Computed]:
    if has_dummy(values):
        what = "this puts {} endless values in order"
        limits.require(len(values), limits.SORTED_FORMULAS, what, "make them with one `repeat`")
        return [
            reduce(branches.smaller, (reduce(branches.larger, group) for group in groups))
            for groups in (itertools.combinations(values, k + 1) for k in range(len(values)))
        ]

    def order(a: Number, b: Number) -> int:
        smaller = compare(a, "<", b)
        if not isinstance(smaller, bool):
            raise OpenSymbolError(
                "these values cannot be put in order until their symbols have values"
            )
        return -1 if smaller else 1

    return sorted((value + 0 for value in values), key=cmp_to_key(order))


def _slice(values: tuple[Computed, ...], first: Number, last: Number) -> tuple[Computed, ...]:
    if compare(last, "<", first) is True:
        return ()
    start, stop = laws.count(first, "a position", least=1), laws.count(last, "a position")
    if stop > len(values):
        raise InputError(f"there is no position {stop} among {len(values)}")
    return values[start - 1 : stop]


def _some(values: tuple[Computed, ...]) -> tuple[Computed, ...]:
    if not values:
        raise InputError("an empty collection has no highest or lowest member")
    return values


def _first(hits: tuple[Truth, ...]) -> Number:
    found: Number = len(hits) + 1
    for place in range(len(hits), 0, -1):
        found = branches.either(hits[place - 1], place, found)
    return found


def _taken(count: Number) -> int:
    return laws.count(count, "the number to keep")


def length(collection: Expr) -> int | None:
    """How many members it has, where that is a plain number."""
    node = unnamed(collection)
    op = node.op if isinstance(node, Apply) else None
    if (listed := members(node)) is not None:
        return len(listed)
    if op is EACH:
        return length(node.args[0])
    if node.states and all(isinstance(state, tuple) for state in node.states):
        return _common(map(len, cast(Sequence[tuple[State, ...]], node.states)))
    if op is ops.IF:
        return _common(map(length, node.args[1:]))
    numbers: list[Any] = [getattr(arg, "value", None) for arg in node.args]
    if isinstance(node, Sample):
        return numbers[0] if type(numbers[0]) is int else None
    if op in (SLICE, HIGHEST, LOWEST, LAST) and all(type(n) is int for n in numbers[1:]):
        size: int = max(numbers[2] - numbers[1] + 1, 0) if op is SLICE else numbers[1]
        return min(size, length(node.args[0]) or size)
    return None


def size_of(collection: Expr) -> Expr | None:
    """How many members a sample has, or a run or an image of one."""
    node = unnamed(collection)
    if isinstance(node, Apply) and node.op is EACH:
        return size_of(node.args[0])
    if isinstance(node, Apply) and node.op is SLICE:
        return None if size_of(node.args[0]) is None else node.args[2] - node.args[1] + 1
    return node.args[0] if isinstance(node, Sample) else None


def _common(lengths: Iterable[int | None]) -> int | None:
    different = set(lengths)
    return different.pop() if len(different) == 1 else None


def _vet(node: Expr, parts: Sequence[Expr]) -> None:
    if length(node) not in (None, len(parts)):
        raise InputError(f"this compares {length(node)} values with {len(parts)}")
    for part in parts:
        if part.kind is Kind.TUPLE and element_of(node).kind in (
            Kind.NUMBER,
            Kind.LABEL,
            Kind.EVENT,
        ):
            raise InputError(
                f"{part!r} is a collection, and each member of {node!r} is a single value; "
                "pick a member, as in C[1]"
            )
    op = node.op if isinstance(node, Apply) else None
    values = [p.value for p in parts if isinstance(p, Const) and type(p.value) is int]
    if op not in (HIGHEST, LOWEST, GROUPS) or len(values) < len(parts):
        return
    meant, rule = sorted(values, reverse=op is not LOWEST), "in order"
    if op is GROUPS and (size := length(node.args[0])):
        meant, rule = meant + [1] * min(size - sum(values), 20), f"largest first, for all {size}"
        if sum(meant) != size:
            raise InputError(f"the groups of {size} members add up to {size}")
    if meant != values:
        raise InputError(f"{op.name} lists them {rule}; did you mean {spell_state(tuple(meant))}?")


def _collection(name: str, function: Callable[..., tuple[Computed, ...]], **more: Any) -> Op:
    return Op(name, function, Kind.TUPLE, vet=_vet, **more)


def _each(values: tuple[Computed, ...], rule: Rule, *more: Computed) -> tuple[Computed, ...]:
    images = tuple(rule.images(values, more))
    if Either in map(type, images):
        raise OutOfReachError(
            "labels that turn on continuous members are out of reach; use numbers"
        )
    return images


def _describe_each(node: Apply, depth: int) -> str:
    source, rule = node.args[0].describe(depth), plain_state(node.args[1])
    body, name = rule.body.describe(depth), rule.element.name
    if body == name:
        return source
    return f"{body} for {name} in {f'({source})' if ' for ' in source else source}"


def _describe_sum(node: Apply, depth: int) -> str:
    """A sum of events is a count, and one of matches with a state is count(Rolls, 6)."""
    [whole] = node.args
    match whole:
        case Apply(
            args=(events, Const(value=Rule(body=Apply(op=ops.NUMBER, args=(Element() as term,)))))
        ):
            if term.kind is Kind.EVENT:
                return f"count({_describe_matches(events, depth) or whole.describe(depth)})"
    return f"sum({whole.describe(depth)})"


def _describe_matches(events: Expr, depth: int) -> str | None:
    match events:
        case Apply(args=(source, Const(value=Rule(body=Apply(op=ops.EQUAL)) as rule))):
            member, state = rule.body.args
            if isinstance(member, Apply) and member.op is ops.ITEM and rule.element.name == "it":
                member = member.args[0]  # a card matches its rank and its suit
            if member is rule.element and isinstance(state, Const):
                return f"{source.describe(depth)}, {state!r}"
    return None


def _described(node: Apply, depth: int) -> str:
    return f"{node.op.name.removesuffix(' of')}({node.args[0].describe(depth)})"


EACH = _collection("each", _each, describe=_describe_each)
SLICE = _collection("slice", _slice)
HIGHEST = _collection("highest", lambda values, k: tuple(_ordered(values)[::-1][: _taken(k)]))
LOWEST = _collection("lowest", lambda values, k: tuple(_ordered(values)[: _taken(k)]))
LAST = _collection("last", lambda values, k: values[max(len(values) - _taken(k), 0) :])
GROUPS = _collection(
    "groups", lambda values: tuple(sorted(Counter(values).values())[::-1]), tells_apart=True
)
SUM = Op("sum", lambda values: sum(values), describe=_describe_sum)
PRODUCT = Op("product", lambda values: math.prod(values))
LARGEST = Op("max of", lambda values: reduce(branches.larger, _some(values)), describe=_described)
SMALLEST = Op("min of", lambda values: reduce(branches.smaller, _some(values)), describe=_described)
DISTINCT = Op("distinct", lambda values: len(set(values)), tells_apart=True)
MOST = Op("most", lambda values: max(Counter(values).values(), default=0), tells_apart=True)
FIRST = Op("first", _first)


def unnamed(node: Expr) -> Expr:
    while isinstance(node, Draw) and node.is_definition:
        node = node.law
    return node


def element_of(collection: Expr) -> Element:
    """A stand-in for any one member, which knows the states that a member can have."""
    node = unnamed(collection)
    while isinstance(node, Apply) and node.op in (SLICE, HIGHEST, LOWEST, LAST):
        node = unnamed(node.args[0])
    if isinstance(node, Apply) and node.op is EACH:
        node = plain_state(node.args[1]).body
    elif isinstance(node, Sample):
        return Element(*_contents(node.args[1]))
    elif isinstance(node, Apply) and node.op is GROUPS:
        return Element(Kind.NUMBER, None)
    elif isinstance(node, Apply) and node.op is ops.IF and node.kind is Kind.TUPLE:
        return Element(*_either([_of_members(branch) for branch in node.args[1:]]))
    elif node.kind is Kind.TUPLE and (isinstance(node, Element) or not isinstance(node, Variable)):
        return Element(Kind.MIXED, None)
    return Element(node.kind, node.states)


def _of_members(collection: Expr) -> Signature:
    if listed := members(collection):
        return _either([member.signature for member in listed])
    return element_of(collection).signature


def _either(options: Sequence[Signature]) -> Signature:
    kinds = {kind for kind, _ in options}
    kind = kinds.pop() if len(kinds) == 1 else Kind.MIXED
    if not all(states for _, states in options):
        return kind, None
    return kind, tuple(dict.fromkeys(state for _, states in options for state in states or ()))


def _contents(source: Expr) -> Signature:
    if isinstance(source, Const) and isinstance(source.value, Urn):
        return kind_of(source.value.states), source.value.states
    if isinstance(source, Apply) and source.op is ops.IF:
        return _either([_contents(branch) for branch in source.args[1:]])
    if isinstance(source, Apply) and source.op is REMAINING:
        return _contents(source.args[0])
    if isinstance(source, Apply) and source.op is URN:
        return outcomes(Apply(laws.LISTED, source.args))
    return outcomes(source)
