"""Syntax to expressions. A bare word may be a variable, a state or a symbol; context decides."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Protocol

from exactprob.algebra.exact import read_decimal
from exactprob.errors import ExactProbError, InputError, suggestion
from exactprob.language import ambiguity
from exactprob.language.builtins import call
from exactprob.language.collections import collection, comprehension, whole_numbers
from exactprob.language.syntax import Node
from exactprob.model import laws, processes, sampling
from exactprob.model import operations as ops
from exactprob.model.collections import element_of
from exactprob.model.distributions import paired
from exactprob.model.expression import (
    Const,
    Expr,
    all_of,
    any_of,
    apply,
    as_event,
    as_number,
    calculate,
    compare,
    constant,
    is_event,
    members,
)
from exactprob.model.functions import if_, implies
from exactprob.model.sampling import RANKS
from exactprob.model.states import Kind, State, find_state, match_state, same_but_for_case
from exactprob.model.variables import outcomes, variable

_PRODUCTS = {"*": ops.MULTIPLY, "/": ops.DIVIDE, "%": ops.REMAINDER, "mod": ops.REMAINDER}
_BOOLEANS = {"true": True, "false": False}


class Names(Protocol):
    """Where a translator looks words up."""

    def exactly(self, word: str) -> Expr | None:
        """The variable or known symbol spelled just so."""

    def loosely(self, word: str) -> Expr | None:
        """The variable that it matches if letter case is ignored."""

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        """What an unknown word stands for where this kind is needed, if new names are allowed."""

    def is_numeric(self, word: str) -> bool:
        """Whether the file uses this word as a number somewhere."""

    def known(self) -> Collection[str]: ...

    def when_built(self, words: Collection[str], check: Callable[[ambiguity.Find], None]) -> None:
        """Run a check on these words once every variable has its value."""

    def is_used_elsewhere(self, word: str) -> bool:
        """Whether a line uses this name, other than the one that is being read."""

    def indices(self, word: str) -> Collection[int]:
        """The indices of the variables X[i] of this name, in order; none if it is no such name."""


class _Within:
    """Names, with one more that hides any other of its spelling."""

    def __init__(self, outer: Names, word: str, value: Expr) -> None:
        self.outer, self.word, self.value = outer, word, value
        self.loosely, self.invent, self.is_numeric = outer.loosely, outer.invent, outer.is_numeric
        self.known, self.indices = outer.known, outer.indices
        self.when_built, self.is_used_elsewhere = outer.when_built, outer.is_used_elsewhere

    def is_local(self, word: str) -> bool:
        return word == self.word or (isinstance(self.outer, _Within) and self.outer.is_local(word))

    def exactly(self, word: str) -> Expr | None:
        return self.value if word == self.word else self.outer.exactly(word)


class Translator:
    def __init__(self, names: Names, drawing: bool = False, subject: str = "") -> None:
        self.subject = subject  # the name being defined
        self.names = names
        self.drawing = drawing  # on the right of `~`
        self._labels: dict[str, list[str]] = {}
        self._only_states = False

    def of_states(self) -> Translator:
        """A translator for a place where a state cannot be a variable's value."""
        inner = copy.copy(self)
        inner._only_states = True
        return inner

    def within(self, word: str, value: Expr) -> Translator:
        inner = copy.copy(self)
        inner.names = _Within(self.names, word, value)
        return inner

    def anything(self, node: Node, want: Kind | None = None) -> Expr:
        """A value, or a distribution. `want` is the kind that the context needs, if it knows."""
        try:
            if node.is_word:
                return self._word(node, want)
            return getattr(self, _METHODS.get(node.kind, f"_{node.kind}"))(node, want)  # type: ignore[no-any-return]
        except ExactProbError as error:
            error.place = error.place or node.place
            raise

    def value(self, node: Node, want: Kind | None = None) -> Expr:
        found = self.anything(node, want)
        if found.kind is not Kind.LAW:
            return found
        if not self.drawing:
            raise node.error("a distribution needs a name of its own, given with `~`: X ~ die(6)")
        return variable(found)

    def number(self, node: Node) -> Expr:
        return self._as(node, Kind.NUMBER)

    def event(self, node: Node) -> Expr:
        return self._as(node, Kind.EVENT)

    def _as(self, node: Node, kind: Kind) -> Expr:
        found = sampling.lone(self.value(node, kind))
        try:
            return as_event(found) if kind is Kind.EVENT else as_number(found)
        except InputError as error:
            raise node.error(error.message) from None

    def lookup(self, node: Node) -> Expr | None:
        """What a word already stands for."""
        found = self.names.exactly(node.text)
        if found is None and node.kind == "name" and node.text.casefold() in _BOOLEANS:
            return constant(_BOOLEANS[node.text.casefold()])
        return self.names.loosely(node.text) if found is None else found

    def _word(self, node: Node, want: Kind | None) -> Expr:
        found = None if want is Kind.LABEL else self.lookup(node)
        if want is Kind.LABEL or (found is None and node.kind == "string" and want is None):
            return self.label(node)
        if found is not None and want is not Kind.EVENT and self.names.exactly(node.text) is None:
            self._require_variable(node, found, want)
        if found is None and node.text.casefold() in RANKS:
            return constant(RANKS[node.text.casefold()])
        found = self.names.invent(node, want) if found is None else found
        if found is None:
            hint = suggestion(node.text, self.names.known())
            if want is Kind.NUMBER and len(node.text) == 1 and node.text.islower():
                hint = f"; to make it a symbol, add a line such as `assume {node.text} >= 1`"
            if len(node.text) > 1 and set(node.text) <= set(self.names.known()):
                hint = f"; did you mean {' and '.join(node.text)}?"
            if want is Kind.NUMBER and not hint and not node.text[:1].islower():
                hint = (
                    f"; list its values ({node.text} in {{1, 2, 3}}), or for a symbol use a "
                    "lower-case name or `assume`"
                )
            raise node.error(f"{node.text} is not defined{hint}")
        return found

    def _require_variable(self, word: Node, found: Expr, want: Kind | None) -> None:
        """Refuse a name in another letter case, where that spelling has a meaning of its own."""
        if word.text.casefold() in RANKS:
            raise ambiguity.rank_or_variable(word, repr(found))
        is_open = found.flags and ambiguity.could_be_symbol(word, found)
        if is_open and self.names.invent(word, want) is not None:
            raise ambiguity.symbol_or_variable(word, found)

    def _is_local(self, node: Node) -> bool:
        names = self.names
        return node.kind == "name" and isinstance(names, _Within) and names.is_local(node.text)

    def _is_rank(self, word: Node, others: Sequence[Expr]) -> bool:
        """Whether a word such as `jack` is a rank, since it is compared with a card's rank."""
        if not _names_rank(word) or self._is_local(word) or not any(map(sampling.is_rank, others)):
            return False
        named = self.names.exactly(word.text)
        if named is not None and named.flags:
            raise ambiguity.rank_or_variable(word, f"({word.text})")
        return named is None

    def _beside(self, others: Sequence[Expr], node: Node) -> Expr:
        """A number that is compared with these others."""
        is_rank = self._is_rank(node, others)
        return constant(RANKS[node.text.casefold()]) if is_rank else self.number(node)

    def label(self, node: Node, siblings: Collection[str] = ()) -> Expr:
        """A word as a state, spelled as this definition first spelled it."""
        if node.kind == "name" and node.text.casefold() in _BOOLEANS:
            return constant(_BOOLEANS[node.text.casefold()])
        seen = self._labels.setdefault(node.text.casefold(), [])
        if node.text not in seen:
            earlier = same_but_for_case(node.text, seen)
            if earlier is not None and earlier not in siblings:
                return constant(earlier)
            seen.append(node.text)
        return constant(node.text)

    def states(self, nodes: Sequence[Node]) -> list[Expr]:
        """The keys of a table or the members of a set, where a bare word is always a label."""
        siblings = {part.text for node in nodes for part in (node, *node.parts) if part.is_word}

        def state(node: Node) -> Expr:
            if node.kind == "tuple":
                return apply(ops.TUPLE, *map(state, node.parts))
            if self._is_local(node):
                return self.value(node)
            return self.label(node, siblings) if node.is_word else self.value(node, Kind.NUMBER)

        values = [state(node) for node in nodes]
        if not self._only_states:
            self._vet_labels(nodes, values)
        return values

    def _vet_labels(self, nodes: Sequence[Node], values: Sequence[Expr]) -> None:
        """Check a set's members and, where those are tuples, each place in them."""
        words = [node.text for node in nodes if node.kind == "name"]
        self.names.when_built(words, partial(ambiguity.require_labels, nodes, values))
        if all(node.kind == "tuple" for node in nodes):
            columns = zip(*(node.parts for node in nodes), strict=False)
            held = zip(*(members(value) or () for value in values), strict=False)
            for column, parts in zip(columns, held, strict=False):
                self._vet_labels(column, parts)

    def pairs(self, node: Node) -> list[tuple[Expr, Expr]]:
        if node.kind != "map":
            raise node.error("expected states with their numbers, as in {red: 2, green: 1}")
        keys = self.states([pair.parts[0] for pair in node.parts])
        seen: set[State] = set()
        for key, pair in zip(keys, node.parts, strict=True):
            if isinstance(key, Const):
                if key.value in seen:
                    raise pair.error(f"{key!r} is listed twice")
                seen.add(key.value)
        return [
            (key, self.number(pair.parts[1])) for key, pair in zip(keys, node.parts, strict=True)
        ]

    def _numeral(self, node: Node, want: Kind | None) -> Expr:
        return constant(read_decimal(node.text))

    def _percent(self, node: Node, want: Kind | None) -> Expr:
        return self.number(node.parts[0]) / 100

    def _group(self, node: Node, want: Kind | None) -> Expr:
        return self.anything(node.parts[0], want)

    def _tuple(self, node: Node, want: Kind | None) -> Expr:
        return apply(ops.TUPLE, *(self.value(part, want) for part in node.parts))

    def _index(self, node: Node, want: Kind | None) -> Expr:
        if len(node.parts) != 2:
            raise node.error("one index stands in square brackets, as in Rolls[1] or Rolls[1..3]")
        base, place = node.parts
        if base.is_word and (indices := self.names.indices(base.text)):
            return self._indexed(base, place, indices)
        whole = self.value(base)
        if isinstance(whole, processes.Process) and place.kind != "..":
            endless = place.kind == "name" and place.text.casefold() in ("oo", "infinity")
            return processes.long_run(whole) if endless else whole[self.number(place)]
        if place.kind == "..":
            return sampling.part(whole, *map(self.number, place.parts))
        return sampling.item(whole, self.number(place))

    def _indexed(self, base: Node, place: Node, indices: Collection[int]) -> Expr:
        def member(index: State) -> Expr:
            found = self.names.exactly(f"{base.text}[{index}]")
            if found is None:
                span = f"{min(indices)} to {max(indices)}"
                raise place.error(f"there is no {base.text}[{index}]; its indices run from {span}")
            return found

        if place.kind == "..":
            return apply(ops.TUPLE, *map(member, whole_numbers(self, place)))
        index = self.number(place)
        if isinstance(index, Const) and not index.flags:
            return member(index.value)
        no_member = constant(ops.Lookup(base.text, {}))  # any other index is an error
        result = apply(ops.LOOK_UP, no_member, index, declared=member(min(indices)).signature)
        for option in indices:
            result = if_(index == option, member(option), result)
        return result

    def _for(self, node: Node, want: Kind | None) -> Expr:
        return comprehension(self, node)

    def _map(self, node: Node, want: Kind | None) -> Expr:
        return paired(laws.LISTED, self.pairs(node))

    def _misplaced(self, node: Node, want: Kind | None) -> Expr:
        raise node.error(
            "a set, range or interval stands after `in`, or inside uniform( ), as in "
            "X ~ uniform({1, 2, 3})"
        )

    def _to(self, node: Node, want: Kind | None) -> Expr:
        raise node.error("odds are compared with odds, as in odds(A) = 3 to 1 against")

    def _call(self, node: Node, want: Kind | None) -> Expr:
        return call(self, node)

    def _negative(self, node: Node, want: Kind | None) -> Expr:
        return -self.number(node.parts[0])

    def _sum(self, node: Node, want: Kind | None) -> Expr:
        signed = zip(["+", *node.text.split()], map(self.number, node.parts), strict=True)
        return calculate(ops.ADD, *(term if sign == "+" else -term for sign, term in signed))

    def _product(self, node: Node, want: Kind | None) -> Expr:
        if want is Kind.EVENT and node.text == "/":
            a, b = (self.value(part, want) for part in node.parts)
            if is_event(a) and is_event(b):
                raise node.error(f"`/` divides; for a condition, write {a!r} | {b!r}")
        result = self.number(node.parts[0])
        for sign, part in zip(node.text.split(), node.parts[1:], strict=True):
            result = apply(_PRODUCTS[sign], result, self.number(part))
        return result

    def _power(self, node: Node, want: Kind | None) -> Expr:
        left, right = node.parts
        marked = right.kind == "name" and right.text in "cC" and self.lookup(right) is None
        base = self.value(left, Kind.EVENT if marked and want is not Kind.NUMBER else Kind.NUMBER)
        if is_event(base) and (marked or (right.kind == "name" and right.text == "c")):
            return ~base
        if is_event(base) and is_event(
            exponent := self.value(right, Kind.EVENT if want is Kind.EVENT else Kind.NUMBER)
        ):
            a, b = repr(base), repr(exponent)
            raise node.error(f"`^` is a power; write `{a} and {b}`, or `{a} != {b}` for just one")
        return base ** self.number(right)

    def _not(self, node: Node, want: Kind | None) -> Expr:
        return ~self.event(node.parts[0])

    def _connective(self, node: Node, want: Kind | None) -> Expr:
        for before, part in itertools.pairwise(node.parts):
            bare = part.kind == "number" or (part.is_word and self.lookup(part) is None)
            if bare and before.kind == "compare" and before.parts[0].is_word:
                name, first = before.parts[0].text, before.parts[-1]
                if part.kind == "number" or self._is_state_of(before.parts[0], part):
                    raise part.error(
                        f"`{node.kind}` joins events, and {part.text} is not one; write "
                        f"`{name} in {{{first.text or '...'}, {part.text}}}`, "
                        f"or `{name} = {part.text}`"
                    )
        events = [self.event(part) for part in node.parts]
        if node.kind == "iff":
            return events[0] == events[1]
        if node.kind == "implies":
            return implies(*events)
        return all_of(events) if node.kind == "and" else any_of(events)

    def _is_state_of(self, owner: Node, word: Node) -> bool:
        found = self.lookup(owner)
        return found is not None and find_state(word.text, found.states or ()) is not None

    def _compare(self, node: Node, want: Kind | None) -> Expr:
        relations, parts = node.text.split(), node.parts
        if node.text == "<" and parts[1].text == "oo" and self.lookup(parts[1]) is None:
            return processes.ever(self.value(parts[0]))
        if any(part.is_call("odds") for part in parts):
            parts = tuple(
                p._replace(kind="product", text="/") if p.kind == "to" else p for p in parts
            )
        if node.text in ("=", "!="):
            left, right = parts
            if self._is_backwards(left, right):
                left, right = right, left
            subject = self.value(left, None if right.is_word or left.is_word else _guess(right))
            if subject.kind is not Kind.TUPLE:
                return compare(subject, node.text, self.against(subject, right))
            same = self._equals(subject, right)
            return same if node.text == "=" else ~same
        if set(relations) <= {"=", "!="}:
            first = self.value(parts[0])
            values = [first, *(self.against(first, part) for part in parts[1:])]
        else:
            others = {i: self.number(p) for i, p in enumerate(parts) if not _names_rank(p)}
            values = [
                others[index] if index in others else self._beside(list(others.values()), part)
                for index, part in enumerate(parts)
            ]
        return all_of(map(compare, values, relations, values[1:]))

    def _is_backwards(self, left: Node, right: Node) -> bool:
        """Whether an equality names the state first, as in `red = Colour`."""
        if left.kind != "number" and not (left.is_word and self.names.exactly(left.text) is None):
            return False
        named = self.lookup(right) if right.is_word else None
        if named is not None and left.text in (named.states or ()):
            return True
        is_literal = left.kind == "number" or self.lookup(left) is None
        return is_literal and (right.kind == "index" or named is not None)

    def _equals(self, subject: Expr, node: Node) -> Expr:
        """Equality as people mean it: one ball drawn is that ball, and a card is its rank or suit."""
        subject = sampling.lone(subject)
        if node.kind == "group" and node.parts[0].kind == "number" and subject.kind is Kind.TUPLE:
            return subject == (self.value(node),)  # as in groups(Rolls) = (5)
        other = sampling.lone(self.against(subject, node))
        is_half = subject.kind is Kind.TUPLE and other.kind is not Kind.TUPLE
        return sampling.matches(subject, other) if is_half else subject == other

    def against(self, subject: Expr, node: Node) -> Expr:
        """The other side of an equality, where a word is first of all a state of the subject."""
        if node.kind == "tuple" and subject.kind is Kind.TUPLE:
            return self._against_tuple(subject, node)
        if not node.is_word:
            return self.value(node, Kind.NUMBER if subject.kind is Kind.NUMBER else None)
        if subject.kind is Kind.NUMBER and node.kind == "name":
            is_rank = self._is_rank(node, [subject])
            return self._beside([subject], node) if is_rank else self.value(node, Kind.NUMBER)
        if self._is_local(node):
            return self.value(node)
        states = subject.states or ()
        if node.kind == "name" and node.text in states and not self._only_states:
            self.names.when_built([node.text], partial(ambiguity.require_state, subject, node))
        found = None if node.text in states else self.names.exactly(node.text)
        if found is None and find_state(node.text, states) is None:
            found = self.lookup(node)
        return constant(node.text) if found is None else found

    def _against_tuple(self, subject: Expr, node: Node) -> Expr:
        size = len(node.parts)
        if subject.states:
            parts = [sampling.item(subject, place + 1) for place in range(size)]
        else:
            parts = list(members(subject) or [element_of(subject)] * size)
        if len(parts) != size:
            raise node.error(f"this compares {len(parts)} values with {size}")
        values = map(self.against, parts, node.parts)
        return apply(ops.TUPLE, *map(_respelled, parts, values))

    def _in(self, node: Node, want: Kind | None) -> Expr:
        left, among = node.parts
        if among.kind == "set":
            subject = self.value(left)
            return any_of(self._equals(subject, part) for part in among.parts)
        if among.is_word or among.kind in ("index", "call"):
            whole = collection(self, among)
            return sampling.some(
                whole, lambda member: sampling.matches(member, self.against(member, left))
            )
        return self.inside(self.number(left), among)

    def inside(self, subject: Expr, among: Node) -> Expr:
        if among.kind not in ("interval", "tuple", "..") or len(among.parts) != 2:
            raise among.error("after `in` comes a set {1, 2}, a range 1..6 or an interval [0, 1]")
        low, high = (self._beside([subject], end) for end in among.parts)
        is_whole = subject.states and all(type(state) is int for state in subject.states)
        if among.kind == "tuple" and is_whole:
            raise among.error(
                "on whole numbers this is ambiguous; write {a, b} for a set, or a < X < b"
            )
        brackets = among.text or "[]"
        above = compare(subject, ">=" if brackets[0] == "[" else ">", low)
        below = compare(subject, "<=" if brackets[1] == "]" else "<", high)
        return all_of(above, below, *([subject % 1 == 0] if among.kind == ".." else []))

    def _if(self, node: Node, want: Kind | None) -> Expr:
        branches = [*node.parts[1::2], node.parts[-1]]
        values = self._branches(branches, want)
        result = values.pop()
        for test in reversed([self.event(test) for test in node.parts[:-1:2]]):
            result = if_(test, values.pop(), result)
        return result

    def _branches(self, nodes: Sequence[Node], want: Kind | None) -> list[Expr]:
        """An unknown word in a branch is a symbol if its fellows are numbers, and else a label."""

        def is_open(node: Node) -> bool:
            known = node.kind == "name" and self.names.exactly(node.text) is not None
            return want is None and node.is_word and not known

        def is_numeric(value: Expr) -> bool:
            return outcomes(value)[0] is Kind.NUMBER

        values = {i: self.anything(n, want) for i, n in enumerate(nodes) if not is_open(n)}
        numeric = any(map(is_numeric, values.values())) or any(
            self.names.is_numeric(node.text)
            for node in nodes
            if node.kind == "name" and is_open(node)
        )
        for index, node in enumerate(nodes):
            if index not in values:
                as_name = numeric and node.kind == "name"
                values[index] = self.anything(node, Kind.NUMBER if as_name else Kind.LABEL)
        if any(is_open(node) and values[i].kind is Kind.LABEL for i, node in enumerate(nodes)):
            for index, node in enumerate(nodes):
                if node.kind == "name" and values[index].flags and values[index].kind is Kind.EVENT:
                    raise ambiguity.label_or_variable(node)
        return [values[index] for index in range(len(nodes))]


def _names_rank(node: Node) -> bool:
    return node.kind == "name" and node.text.casefold() in RANKS


def _respelled(subject: Expr, value: Expr) -> Expr:
    if isinstance(value, Const) and subject.states and subject.kind is not Kind.NUMBER:
        return constant(match_state(value.value, subject.states, "a member"))
    return value


def _guess(other: Node) -> Kind | None:
    return Kind.NUMBER if other.kind in ("number", "sum", "product", "percent") else None


_METHODS = {"number": "_numeral", "^": "_power"}
_METHODS |= dict.fromkeys(("and", "or", "implies", "iff"), "_connective")
_METHODS |= dict.fromkeys(("set", "interval", "..", "except"), "_misplaced")
