"""The functions of the language for decisions, interventions, uncertain evidence and noisy causes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from exactprob.language.collections import Builtin, counted
from exactprob.language.syntax import Node, arguments, plain
from exactprob.model import causes, choices
from exactprob.model.expression import Const, Expr, plain_state

if TYPE_CHECKING:
    from exactprob.language.translate import Translator


def arcs(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """From `A -> B -> C, D`: each name with the nodes that point at it."""
    parents: dict[str, list[Node]] = {}
    for node in nodes:
        before = None
        while True:
            name, rest = node.parts if node.kind == "implies" else (node, None)
            if not name.is_word:
                raise name.error("expected arcs between names, such as A -> B, C -> B")
            parents.setdefault(name.text, []).extend([before] if before else [])
            if rest is None:
                break
            before, node = name, rest
    return parents


def _fixed_states(translator: Translator, node: Node) -> list[object]:
    states = [state for state, _ in counted(translator.of_states(), node) or ()]
    if not states or not all(isinstance(state, Const) and not state.flags for state in states):
        raise node.error("expected a set of plain states, such as {yes, no}")
    return list(map(plain_state, states))


def _decide(translator: Translator, node: Node) -> Expr:
    before, after = arguments(node)
    if len(before) != 1 or not translator.drawing:
        raise node.error("a decision is written Drill ~ decide({yes, no} | Report)")
    return choices.decision(_fixed_states(translator, before[0]), map(translator.value, after))


def _do(translator: Translator, node: Node) -> Expr:
    return choices.do(*map(translator.event, plain(node, "X = x", 1, 10**9)))


def _uncertain(update: Callable[..., Expr]) -> Builtin:
    def builtin(translator: Translator, node: Node) -> Expr:
        subject, numbers = plain(node, "X, {a: 0.2, b: 0.8}", 2)
        return update(translator.value(subject), dict(translator.of_states().pairs(numbers)))

    return builtin


def _causes(translator: Translator, node: Node) -> list[tuple[Expr, Node]]:
    if node.kind != "map" or not translator.drawing:
        raise node.error(
            "expected each cause with its effect, as in Fever ~ noisy_or({Cold: 0.4, Flu: 0.8})"
        )
    pairs = [(translator.event(pair.parts[0]), pair.parts[1]) for pair in node.parts]
    if len(dict(pairs)) < len(pairs):
        raise node.error("a cause is listed twice")
    return pairs


def _noisy_or(translator: Translator, node: Node) -> Expr:
    listed, *leak = plain(node, "{Cold: 0.4, Flu: 0.8}, leak", 1, 2)
    chances = {cause: translator.number(p) for cause, p in _causes(translator, listed)}
    return causes.noisy_or(chances, *map(translator.number, leak), name=translator.subject)


def _noisy_max(translator: Translator, node: Node) -> Expr:
    levels, listed, *leak = plain(
        node, "{none, mild, high}, {Cold: {none: 0.6, mild: 0.4}}, leak", 2, 3
    )
    order = _fixed_states(translator, levels)
    rows = {
        cause: dict(translator.of_states().pairs(row)) for cause, row in _causes(translator, listed)
    }
    leaks = (dict(translator.of_states().pairs(row)) for row in leak)
    return causes.noisy_max(order, rows, *leaks, name=translator.subject)


BUILTINS: dict[str, Builtin] = {
    "decide": _decide,
    "do": _do,
    "likelihood": _uncertain(choices.likelihood),
    "jeffrey": _uncertain(choices.jeffrey),
    "noisy_or": _noisy_or,
    "noisy_max": _noisy_max,
}
