"""Arithmetic, the connectives and `if`."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from exactprob.errors import InputError, UndefinedError
from exactprob.language import ambiguity
from exactprob.language.reader import Reader
from exactprob.language.syntax import Node
from exactprob.model import operations as ops
from exactprob.model.expression import (
    Expr,
    all_of,
    any_of,
    apply,
    calculate,
    constant,
    is_event,
)
from exactprob.model.functions import if_, implies
from exactprob.model.states import Kind, find_state
from exactprob.model.variables import outcomes

_PRODUCTS = {"*": ops.MULTIPLY, "/": ops.DIVIDE, "%": ops.REMAINDER, "mod": ops.REMAINDER}


def percent(reader: Reader, node: Node, want: Kind | None) -> Expr:
    return reader.number(node.parts[0]) / 100


def negative(reader: Reader, node: Node, want: Kind | None) -> Expr:
    return -reader.number(node.parts[0])


def terms(reader: Reader, node: Node, want: Kind | None) -> Expr:
    signed = zip(["+", *node.text.split()], map(reader.number, node.parts), strict=True)
    return calculate(ops.ADD, *(term if sign == "+" else -term for sign, term in signed))


def factors(reader: Reader, node: Node, want: Kind | None) -> Expr:
    if want is Kind.EVENT and node.text == "/":
        a, b = (reader.value(part, want) for part in node.parts)
        if is_event(a) and is_event(b):
            raise node.error(f"`/` divides; for a condition, write {a!r} | {b!r}")
    result = reader.number(node.parts[0])
    for sign, part in zip(node.text.split(), node.parts[1:], strict=True):
        result = apply(_PRODUCTS[sign], result, reader.number(part))
    return result


def power(reader: Reader, node: Node, want: Kind | None) -> Expr:
    left, right = node.parts
    marked = right.kind == "name" and right.text in "cC" and reader.lookup(right) is None
    base = reader.value(left, Kind.EVENT if marked and want is not Kind.NUMBER else Kind.NUMBER)
    if is_event(base) and (marked or (right.kind == "name" and right.text == "c")):
        return ~base
    if is_event(base) and is_event(
        exponent := reader.value(right, Kind.EVENT if want is Kind.EVENT else Kind.NUMBER)
    ):
        a, b = repr(base), repr(exponent)
        raise node.error(f"`^` is a power; write `{a} and {b}`, or `{a} != {b}` for just one")
    return base ** reader.number(right)


def negation(reader: Reader, node: Node, want: Kind | None) -> Expr:
    return ~reader.event(node.parts[0])


def connective(reader: Reader, node: Node, want: Kind | None) -> Expr:
    for before, part in itertools.pairwise(node.parts):
        bare = part.kind == "number" or (part.is_word and reader.lookup(part) is None)
        if bare and before.kind == "compare" and before.parts[0].is_word:
            name, first = before.parts[0].text, before.parts[-1]
            if part.kind == "number" or _is_state_of(reader, before.parts[0], part):
                raise part.error(
                    f"`{node.kind}` joins events, and {part.text} is not one; write "
                    f"`{name} in {{{first.text or '...'}, {part.text}}}`, "
                    f"or `{name} = {part.text}`"
                )
    events = [reader.event(part) for part in node.parts]
    if node.kind == "iff":
        return events[0] == events[1]
    if node.kind == "implies":
        return implies(*events)
    return all_of(events) if node.kind == "and" else any_of(events)


def _is_state_of(reader: Reader, owner: Node, word: Node) -> bool:
    found = reader.lookup(owner)
    return found is not None and find_state(word.text, found.states or ()) is not None


def choice(reader: Reader, node: Node, want: Kind | None) -> Expr:
    branches = [*node.parts[1::2], node.parts[-1]]
    try:
        values = _branches(reader, branches, want)
    except (InputError, UndefinedError):  # x*log(x) need have no value where x > 0 is plainly false
        for part, branch in zip(node.parts[:-1:2], branches, strict=False):
            if (known := reader.event(part)) is constant(True):
                return _branches(reader, [branch], want)[0]
            if known is not constant(False):
                raise
        return _branches(reader, branches[-1:], want)[0]
    result = values.pop()
    for test in reversed([reader.event(test) for test in node.parts[:-1:2]]):
        result = if_(test, values.pop(), result)
    return result


def _branches(reader: Reader, nodes: Sequence[Node], want: Kind | None) -> list[Expr]:
    """An unknown word in a branch is a symbol if its fellows are numbers, and else a label."""

    def is_open(node: Node) -> bool:
        known = node.kind == "name" and reader.names.exactly(node.text) is not None
        return want is None and node.is_word and not known

    def is_numeric(value: Expr) -> bool:
        return outcomes(value)[0] is Kind.NUMBER

    values = {i: reader.anything(n, want) for i, n in enumerate(nodes) if not is_open(n)}
    numeric = any(map(is_numeric, values.values())) or any(
        reader.names.is_numeric(node.text)
        for node in nodes
        if node.kind == "name" and is_open(node)
    )
    for index, node in enumerate(nodes):
        if index not in values:
            as_name = numeric and node.kind == "name"
            values[index] = reader.anything(node, Kind.NUMBER if as_name else Kind.LABEL)
    if any(is_open(node) and values[i].kind is Kind.LABEL for i, node in enumerate(nodes)):
        for index, node in enumerate(nodes):
            if node.kind == "name" and values[index].flags and values[index].kind is Kind.EVENT:
                raise ambiguity.label_or_variable(node)
    return [values[index] for index in range(len(nodes))]
