"""Sets, ranges and `for`: the ways to list values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from exactprob.errors import MisuseError
from exactprob.language.reader import Reader
from exactprob.language.syntax import Node, loop_of
from exactprob.model import laws, sampling
from exactprob.model import operations as ops
from exactprob.model.collections import indexed, indices_of
from exactprob.model.expression import (
    TRUE,
    Const,
    Expr,
    apply,
    as_number,
    constant,
    members,
)
from exactprob.model.states import Kind


def whole_numbers(reader: Reader, node: Node) -> range:
    """A range such as 1..6 whose ends are known."""
    ends = [reader.number(part) for part in node.parts] if node.kind == ".." else []
    values = [end.value for end in ends if isinstance(end, Const) and type(end.value) is int]
    if len(values) != 2:
        raise node.error("expected a range between two fixed whole numbers, such as 1..6")
    return range(values[0], values[1] + 1)


def _listed(reader: Reader, node: Node) -> list[Expr] | None:
    if node.kind == "set":
        return reader.states(node.parts)
    if node.kind == "..":
        numbers = whole_numbers(reader, node)
        laws.require_states(numbers.stop - numbers.start)
        return list(map(constant, numbers))
    return None


def _generated(reader: Reader, node: Node) -> Iterator[tuple[Expr, Expr]]:
    """Each value of `body for name in source if test`, with its test, where the source is listed."""
    body, ranges, test = loop_of(node)
    readers = [reader]
    for name, source in ranges:
        nested: list[Reader] = []
        for outer in readers:
            listed: Sequence[Expr] | None = _listed(outer, source)
            listed = members(collection(outer, source)) if listed is None else listed
            if listed is None:
                raise source.error("here `for` goes through a set, a range or listed values")
            nested += (outer.within(name.text, member) for member in listed)
            laws.require_states(len(nested))
        readers = nested
    for inner in readers:
        passes = TRUE if test.kind == "absent" else inner.event(test)
        if passes is not constant(False):
            yield inner.value(body), passes


def comprehension(reader: Reader, node: Node) -> Expr:
    body, [(name, source), *others], test = loop_of(node)
    whole = None if others or source.kind in ("set", "..") else collection(reader, source)
    if whole is None or members(whole) is not None:
        pairs = list(_generated(reader, node))
        if all(passes is TRUE for _, passes in pairs):
            indices = indices_of(whole) if whole is not None and test.kind == "absent" else None
            return indexed(indices, [value for value, _ in pairs])
    elif test.kind == "absent":
        return sampling.each(whole, lambda member: reader.within(name.text, member).value(body))
    raise test.error(
        "a random `if` cannot drop members; put it in the value, as in count(x > 2 and x < 5 for ...)"
    )


def collection(reader: Reader, node: Node) -> Expr:
    listed = _listed(reader, node)
    try:
        return sampling.as_collection(reader.value(node) if listed is None else listed)
    except MisuseError as error:
        raise node.error(error.message) from None


def counted(reader: Reader, node: Node) -> list[tuple[Expr, Expr]] | None:
    """A set with its members' counts: {a, b}, {x for x in 1..3 if x != Y}, or 1..3 except {Y}."""
    if node.kind == "set" and len(node.parts) == 1 and node.parts[0].kind == "for":
        return [(value, as_number(passes)) for value, passes in _generated(reader, node.parts[0])]
    if node.kind == "except":
        kept, gone = counted(reader, node.parts[0]), node.parts[1]
        if kept is None:
            raise node.error("`except` takes members out of a set or a range")
        others = gone.parts if gone.kind == "set" else (gone,)
        labels = [v.value for v, _ in kept if isinstance(v, Const) and v.kind is Kind.LABEL]
        for other in others:
            if other.is_word and other.text in labels and reader.names.exactly(other.text) is None:
                label = constant(other.text)
                kept = [(v, count * ~apply(ops.EQUAL, v, label)) for v, count in kept]
            else:
                kept = [(v, count * ~_among(reader, v, other)) for v, count in kept]
        return kept
    listed = _listed(reader, node)
    return None if listed is None else [(value, constant(1)) for value in listed]


def _among(reader: Reader, value: Expr, node: Node) -> Expr:
    other = (
        reader.label(node)
        if node.is_word and reader.lookup(node) is None and value.kind is Kind.LABEL
        else reader.value(node, Kind.NUMBER)
    )
    if other.kind is Kind.TUPLE and value.kind is not Kind.TUPLE:
        return sampling.some(other, lambda member: apply(ops.EQUAL, member, value))
    return apply(ops.EQUAL, other, value)
