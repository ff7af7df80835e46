"""Functions, named sets, and products such as p(1 - p): all written out before a line is read."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from exactprob import limits
from exactprob.errors import InputError, located
from exactprob.language.fresh import may_be_symbol
from exactprob.language.syntax import ArityError, Node, Statement, arguments

_SETS = ("set", "..", "except", "interval", "map", "matrix")
_MEASURES = ("p", "pr", "e", "var", "sd", "odds", "table", "cov", "corr")
_SUMMARIES = (*_MEASURES, "density", "cdf", "mgf", "quantile", "median", "likeliest")


class Shorthand(NamedTuple):
    parameters: tuple[str, ...] | None  # None for a set
    body: Node
    text: str  # the line that defines it


Shorthands = Mapping[str, Shorthand]


def _defined(statement: Statement) -> tuple[str, Shorthand] | None:
    if statement.form == "function":
        head, body = statement.parts
        return head.text, Shorthand(tuple(part.text for part in head.parts), body, statement.text)
    if statement.form == "=" and len(statement.parts) == 2 and statement.parts[1].kind in _SETS:
        targets, body = statement.parts
        if targets.kind == "list" and not targets.parts[0].parts:
            return targets.parts[0].text, Shorthand(None, body, statement.text)
    return None


def gathered(layers: Sequence[Sequence[Statement]]) -> tuple[Shorthands, list[list[Statement]]]:
    """The shorthands of a file, and its other statements with those written out."""
    found: dict[str, Shorthand] = {}
    for layer in layers:  # a scenario may define a name afresh
        lines: dict[str, int] = {}
        variables = {t.text for s in layer if _is_variable(s) for t in s.parts[0].parts}
        found = {name: one for name, one in found.items() if name not in variables}
        for statement in layer:
            if (pair := _defined(statement)) is not None:
                name, found[pair[0]] = pair
                if name in lines or name in variables:
                    raise InputError(f"{name} is defined twice", statement.place)
                lines[name] = statement.place.line
    _require_no_recursion(found)
    others = ([s for s in layer if _defined(s) is None] for layer in layers)
    return found, [[s if s.is_question else expanded(s, found) for s in layer] for layer in others]


def _require_no_recursion(shorthands: Shorthands) -> None:
    calls = {
        name: [n.text for n in one.body.descendants() if n.kind == "call" and n.text in shorthands]
        for name, one in shorthands.items()
    }
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        loop = error.args[1]
        raise _recursion(shorthands[loop[0]].body, loop) from None


def _recursion(node: Node, loop: Sequence[str]) -> InputError:
    return node.error(f"a function or set cannot rest on itself: {' -> '.join(loop)}")


def _is_variable(statement: Statement) -> bool:
    return statement.form in ("~", "=") and _defined(statement) is None


def expanded(statement: Statement, shorthands: Shorthands) -> Statement:
    if not shorthands and not any(map(_is_product, _all_nodes(statement))):
        return statement
    writer = _Writer(shorthands, statement.form == "~", statement.form in ("~", "="))
    with located(statement.place):
        return statement._replace(parts=tuple(writer.written(part) for part in statement.parts))


def _all_nodes(statement: Statement) -> Iterator[Node]:
    if "(" in statement.text and (
        "-" in statement.text or "+" in statement.text or "−" in statement.text
    ):
        yield from (node for part in statement.parts for node in part.descendants())


def with_products(node: Node) -> Node:
    return _Writer({}, False).written(node)


def _is_product(node: Node) -> bool:
    """p(1 - p) or n(n + 1). The letters e to h are left to functions."""
    is_factor = node.kind == "call" and may_be_symbol(node.text) and node.text not in "efgh"
    return is_factor and [part.kind for part in node.parts] == ["sum"] and _has_numeral(node)


def _has_numeral(call: Node) -> bool:
    """Not so for p(A + B), which is a slip for P(A or B)."""
    words = (part for part in call.parts[0].descendants() if part.is_word)
    return call.text != "p" or all(word.text[:1].islower() for word in words)


class _Writer:
    def __init__(
        self, shorthands: Shorthands, is_drawing: bool, may_be_random: bool = False
    ) -> None:
        self.may_be_random = may_be_random  # as in a definition, or inside P( ) or E( )
        self.shorthands, self.is_drawing = shorthands, is_drawing
        self._count = itertools.count(1)

    def written(
        self, node: Node, inside: tuple[str, ...] = (), hidden: frozenset[str] = frozenset()
    ) -> Node:
        what, remedy = "written out, this has {} parts or more", "give its steps names"
        if inside and node.parts:
            limits.require(next(self._count), limits.WRITTEN_OUT, what, remedy)
        limits.require(len(inside), limits.LATER_DEFINITIONS, "this rests on {} functions", remedy)
        if node.kind == "for":
            hidden |= {part.text for part in node.parts if part.kind == "local"}
        self._require_one_reading(node)
        outside = self.may_be_random
        self.may_be_random |= node.is_call(*_SUMMARIES)
        parts = tuple(
            part
            if part.is_word and not self._stands_for_set(node, place, hidden)
            else self.written(part, inside, hidden)
            for place, part in enumerate(node.parts)
        )
        self.may_be_random = outside
        one = self.shorthands.get(node.text) if node.kind in ("name", "call") else None
        if one is not None and (one.parameters is None) == (node.kind == "name"):
            return self._used(node._replace(parts=parts), one, inside, hidden)
        if (moved := self._product_first(node, parts)) is not None:
            return moved
        return node._replace(parts=parts)

    def _is_product(self, node: Node) -> bool:
        return _is_product(node) and node.text not in self.shorthands

    def _product_first(self, node: Node, parts: tuple[Node, ...]) -> Node | None:
        if self._is_product(node):
            factors = (Node("name", node.place, node.text), Node("group", node.place, "()", parts))
            return Node("product", node.place, "*", factors)
        if (
            (node.kind == "^" or node.is_call("factorial"))
            and parts
            and self._is_product(node.parts[0])
        ):
            factor, bracket = parts[0].parts  # p(1 - p)^2 is p*(1 - p)^2
            if node.kind == "^" or node.place == factor.place:
                return parts[0]._replace(parts=(factor, node._replace(parts=(bracket, *parts[1:]))))
        return None

    def _require_one_reading(self, node: Node) -> None:
        after = node.parts[1:] if node.kind == "^" else ()
        if node.kind == "product":
            after = tuple(
                p for s, p in zip(node.text.split(), node.parts[1:], strict=True) if s != "*"
            )
        for part in after:
            while part.kind in ("negative", "^") or (part.is_call("factorial") and part.parts):
                if part.kind == "call" and part.parts[0].place != part.place:
                    break
                part = part.parts[0]
            if self._is_product(part):
                raise part.error(
                    f"after `/` or `^`, write {part.text}*(...), in brackets if need be"
                )

    def _stands_for_set(self, parent: Node, place: int, hidden: frozenset[str]) -> bool:
        word = parent.parts[place]
        one = self.shorthands.get(word.text) if word.kind == "name" else None
        if one is None or one.parameters is not None or word.text in hidden:
            return False
        is_subject = parent.kind in ("compare", "in") and not place
        if is_subject or parent.is_call(*_MEASURES):
            law = "{...}" if one.body.kind == "map" else "uniform(...)"
            raise word.error(
                f"{word.text} names a set; a draw from a distribution needs a name of its own, "
                f"given with `~`: {word.text} ~ {law}"
            )
        return parent.kind not in ("set", "compare", "tuple") and (
            parent.kind != "pair" or place > 0
        )

    def _used(
        self, use: Node, one: Shorthand, inside: tuple[str, ...], hidden: frozenset[str]
    ) -> Node:
        if use.text in inside:
            raise _recursion(use, [*inside[inside.index(use.text) :], use.text])
        parameters = one.parameters or ()
        if len(use.parts) != len(parameters) or arguments(use).after:
            raise ArityError(
                f"{use.text} is written {use.text}({', '.join(parameters)})", use.place
            )
        free = {node.text for node in one.body.free() if node.kind == "name"} - set(parameters)
        for name in free & hidden:
            raise use.error(
                f"{use.text} names {name}, which a `for` here hides; rename one of them"
            )
        values, drawn = dict(zip(parameters, use.parts, strict=True)), list[Node]()
        for name, value in values.items():
            # A draw is made once, however often the function uses it.
            if self.is_drawing and any(n.kind in ("call", "map") for n in value.descendants()):
                values[name] = Node("name", value.place, self._hidden_name(name))
                drawn += [values[name]._replace(kind="local"), value]
        body = self.written(self._filled(one.body, values), (*inside, use.text))
        if one.parameters is None:
            return body
        if self.may_be_random and (averaged := _averaged_beside_others(one, values)):
            body = Node("fixed", use.place, use.text, (body, *averaged))
        return Node("let", use.place, "", (body, *drawn)) if drawn else _bracketed(body)

    def _hidden_name(self, name: str) -> str:
        return f"_{name} {next(self._count)}"

    def _filled(self, node: Node, values: Mapping[str, Node]) -> Node:
        if node.kind in ("name", "local") and node.text in values:
            value = values[node.text]
            return value._replace(kind="local") if node.kind == "local" else _bracketed(value)
        if node.kind == "for":  # its own names must not catch those of the arguments
            taken = {n.text for value in values.values() for n in value.descendants()} | {*values}
            own = (part for part in node.parts if part.kind == "local" and part.text in taken)
            renamed = {n.text: Node("name", n.place, self._hidden_name(n.text)) for n in own}
            values = {**values, **renamed}
        return node._replace(parts=tuple(self._filled(part, values) for part in node.parts))


def _averaged_beside_others(one: Shorthand, values: Mapping[str, Node]) -> list[Node]:
    """The arguments that land in a P( ) or E( ) with something else, as that of F(x) = P(X <= x)."""
    found: dict[str, Node] = {}
    for term in (node for node in one.body.descendants() if node.is_call(*_SUMMARIES)):
        names = {node.text for node in term.free() if node.kind == "name"}
        if names - set(values):
            found |= {name: value for name, value in values.items() if name in names}
    return [value for value in found.values() if any(n.is_word for n in value.descendants())]


def _bracketed(node: Node) -> Node:
    is_single = node.is_word or node.kind in (*_SETS, "number", "call", "index", "tuple", "group")
    return node if is_single else Node("group", node.place, "()", (node,))
