"""The functions of the language that make collections and processes, or take statistics of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from exactprob import limits
from exactprob.language.syntax import Node, plain
from exactprob.model import collections as bags
from exactprob.model import functions, laws, processes, sampling
from exactprob.model import operations as ops
from exactprob.model.distributions import paired
from exactprob.model.expression import (
    TRUE,
    Const,
    Expr,
    any_of,
    apply,
    as_number,
    calculate,
    constant,
    members,
)
from exactprob.model.states import Kind

if TYPE_CHECKING:
    from exactprob.language.translate import Translator

Builtin = Callable[["Translator", Node], Expr]


def whole_numbers(translator: Translator, node: Node) -> range:
    """A range such as 1..6 whose ends are known."""
    ends = [translator.number(part) for part in node.parts] if node.kind == ".." else []
    values = [end.value for end in ends if isinstance(end, Const) and type(end.value) is int]
    if len(values) != 2:
        raise node.error("expected a range between two fixed whole numbers, such as 1..6")
    return range(values[0], values[1] + 1)


def _listed(translator: Translator, node: Node) -> list[Expr] | None:
    if node.kind == "set":
        return translator.states(node.parts)
    if node.kind == "..":
        numbers = whole_numbers(translator, node)
        laws.require_states(numbers.stop - numbers.start)
        return list(map(constant, numbers))
    return None


def _generated(translator: Translator, node: Node) -> Iterator[tuple[Expr, Expr]]:
    """Each value of `body for name in source if test`, with its test, where the source is listed."""
    body, name, source, test = node.parts
    for member in _listed(translator, source) or members(collection(translator, source)) or ():
        inner = translator.within(name.text, member)
        passes = TRUE if test.kind == "absent" else inner.event(test)
        if passes is not constant(False):
            yield inner.value(body), passes


def comprehension(translator: Translator, node: Node) -> Expr:
    body, name, source, test = node.parts
    if source.kind in ("set", "..") or members(collection(translator, source)) is not None:
        pairs = list(_generated(translator, node))
        if all(passes is TRUE for _, passes in pairs):
            return apply(ops.TUPLE, *(value for value, _ in pairs))
    elif test.kind == "absent":
        return sampling.each(
            collection(translator, source),
            lambda member: translator.within(name.text, member).value(body),
        )
    raise test.error(
        "a random `if` cannot drop members; put it in the value, as in count(x > 2 and x < 5 for ...)"
    )


def collection(translator: Translator, node: Node) -> Expr:
    listed = _listed(translator, node)
    try:
        return sampling.as_collection(translator.value(node) if listed is None else listed)
    except TypeError as error:
        raise node.error(getattr(error, "message", "")) from None


def counted(translator: Translator, node: Node) -> list[tuple[Expr, Expr]] | None:
    """A set with its members' counts: {a, b}, {x for x in 1..3 if x != Y}, or 1..3 except {Y}."""
    if node.kind == "set" and len(node.parts) == 1 and node.parts[0].kind == "for":
        return [
            (value, as_number(passes)) for value, passes in _generated(translator, node.parts[0])
        ]
    if node.kind == "except":
        kept, gone = counted(translator, node.parts[0]), node.parts[1]
        if kept is None:
            raise node.error("`except` takes members out of a set or a range")
        others = gone.parts if gone.kind == "set" else (gone,)
        labels = [v.value for v, _ in kept if isinstance(v, Const) and v.kind is Kind.LABEL]
        for other in others:
            if (
                other.is_word
                and other.text in labels
                and translator.names.exactly(other.text) is None
            ):
                label = constant(other.text)
                kept = [(v, count * ~apply(ops.EQUAL, v, label)) for v, count in kept]
            else:
                kept = [(v, count * ~_among(translator, v, other)) for v, count in kept]
        return kept
    listed = _listed(translator, node)
    return None if listed is None else [(value, constant(1)) for value in listed]


def _among(translator: Translator, value: Expr, node: Node) -> Expr:
    other = (
        translator.label(node)
        if node.is_word and translator.lookup(node) is None and value.kind is Kind.LABEL
        else translator.value(node, Kind.NUMBER)
    )
    if other.kind is Kind.TUPLE and value.kind is not Kind.TUPLE:
        return sampling.some(other, lambda member: apply(ops.EQUAL, member, value))
    return apply(ops.EQUAL, other, value)


def _urn(translator: Translator, node: Node) -> Expr:
    if node.kind == "group":
        return _urn(translator, node.parts[0])
    if node.kind == "if":
        result = _urn(translator, node.parts[-1])
        for test, branch in reversed(list(zip(node.parts[:-1:2], node.parts[1::2], strict=True))):
            result = functions.if_(translator.event(test), _urn(translator, branch), result)
        return result
    if node.kind == "name" and node.text.casefold() == "deck":
        return sampling.urn(sampling.deck)
    if node.kind == "..":
        return calculate(bags.NUMBERED, *map(translator.number, node.parts))
    pairs = translator.pairs(node) if node.kind == "map" else counted(translator, node)
    if pairs is None:
        raise node.error("draw from counts such as {red: 3, blue: 2}, a set, a range, or `deck`")
    return paired(bags.URN, pairs)


def _fresh(translator: Translator, node: Node) -> None:
    if not translator.drawing:
        raise node.error(
            f"{node.text} makes a fresh draw, so it is named with `~`: X ~ {node.text}(...)"
        )


def _draw(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    size, things = plain(node, "2, {red: 3, blue: 2}", 2)
    return sampling.draw(translator.number(size), _urn(translator, things))


def _shuffle(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    return sampling.shuffle(_urn(translator, plain(node, "1..10")[0]))


def _deal(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    hands, size, things = plain(node, "4, 13, deck", 3)
    count = translator.number(hands)
    if (
        not isinstance(count, Const)
        or not 0 < laws.count(count.value, "the number of hands") <= limits.HANDS
    ):
        raise hands.error(f"the number of hands is a fixed number from 1 to {limits.HANDS}")
    return apply(
        ops.TUPLE, *sampling.deal(count.value, translator.number(size), _urn(translator, things))
    )


def _repeat(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    times, trial = plain(node, "4, die(6)", 2)
    law = translator.anything(trial)
    if law.kind is not Kind.LAW and trial.is_word:
        raise trial.error(
            f"{trial.text} is one draw, and would be the same each time; write its distribution"
        )
    if times.kind == "name" and times.text.casefold() in ("oo", "infinity"):
        return processes.forever(lambda: translator.anything(trial))
    return sampling.repeat(
        translator.number(times), law if law.kind is Kind.LAW else lambda: translator.value(trial)
    )


def _hypergeometric(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    return sampling.hypergeometric(*map(translator.number, plain(node, "draws, marked, total", 3)))


def _multinomial(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    trials, chances = plain(node, "10, {a: 0.2, b: 0.8}", 2)
    return apply(
        ops.TUPLE,
        *sampling.multinomial(
            translator.number(trials), dict(translator.of_states().pairs(chances))
        ),
    )


def _chain(translator: Translator, node: Node) -> Expr:
    _fresh(translator, node)
    start, step = plain(node, "start, next", 2)
    # A state that the step spells just so is no variable's name in another letter case.
    in_step = any(part.is_word and part.text == start.text for part in step.descendants())
    is_label = (
        start.is_word
        and (translator.names.exactly(start.text) if in_step else translator.lookup(start)) is None
        and not translator.names.is_numeric(start.text)
    )
    first = translator.label(start) if is_label else translator.value(start)

    def after(now: Expr) -> Expr:
        inner = translator.within(translator.subject, now)
        if step.kind == "map" and all(pair.parts[1].kind == "map" for pair in step.parts):
            keys = inner.states([pair.parts[0] for pair in step.parts])
            return processes.by_rows(
                now, keys, [inner.anything(pair.parts[1]) for pair in step.parts]
            )
        return inner.anything(step)

    process = processes.built_chain(first, after, translator.subject)
    reused = processes.reused_draws(process)
    bracketed = {part.parts[0] for part in step.descendants() if part.kind == "group"}
    for word in step.descendants() if reused else ():
        if word.kind != "name" or word in bracketed or word.text == translator.subject:
            continue
        drawn = next((d for d in reused if repr(d).casefold() == word.text.casefold()), None)
        if drawn is not None and not translator.names.is_used_elsewhere(word.text):
            raise word.error(
                f"{drawn!r} is one draw, and would be the same at every step; write its "
                f"distribution here for a fresh draw each time, or ({drawn!r}) to keep the one draw"
            )
    return process


def _until(translator: Translator, node: Node) -> Expr:
    event, *earliest = plain(node, "event), or until(event, earliest", 1, 2)
    return processes.until(translator.event(event), *map(translator.number, earliest))


def _tested(statistic: Callable[..., Expr]) -> Builtin:
    def builtin(translator: Translator, node: Node) -> Expr:
        whole, *wanted = plain(node, "Hand, red), or " + node.text + "(x > 4 for x in Rolls", 1, 2)

        def test(member: Expr) -> Expr:
            if wanted[0].kind in ("..", "interval"):
                return translator.inside(member, wanted[0])
            options = wanted[0].parts if wanted[0].kind == "set" else wanted
            return any_of(sampling.matches(member, translator.against(member, o)) for o in options)

        return statistic(collection(translator, whole), test if wanted else None)

    return builtin


def _folding(function: Callable[..., Expr]) -> Builtin:
    def builtin(translator: Translator, node: Node) -> Expr:
        parts = plain(node, "x, y, ...", 1, 10**9)
        if len(parts) == 1:
            return function(collection(translator, parts[0]))
        return function(*map(translator.number, parts))

    return builtin


def _of_collection(function: Callable[[Expr], Expr]) -> Builtin:
    return lambda translator, node: function(collection(translator, plain(node, "Rolls")[0]))


def _of_value(function: Callable[[Expr], Expr], usage: str) -> Builtin:
    return lambda translator, node: function(translator.value(plain(node, usage)[0]))


def _some_of(function: Callable[[Expr, Expr], Expr]) -> Builtin:
    def builtin(translator: Translator, node: Node) -> Expr:
        size, whole = plain(node, "3, Rolls", 2)
        return function(translator.number(size), collection(translator, whole))

    return builtin


BUILTINS: dict[str, Builtin] = {
    "draw": _draw,
    "shuffle": _shuffle,
    "deal": _deal,
    "repeat": _repeat,
    "hypergeometric": _hypergeometric,
    "multinomial": _multinomial,
    "chain": _chain,
    "until": _until,
    "ever": _of_value(processes.ever, "Stop"),
    "count": _tested(sampling.count),
    "any": _tested(sampling.some),
    "all": _tested(sampling.every),
    "first": _tested(sampling.first),
    "sum": _folding(functions.total),
    "mean": _folding(functions.average),
    "product": _folding(functions.product),
    "max": _folding(functions.maximum),
    "min": _folding(functions.minimum),
    "distinct": _of_collection(sampling.distinct),
    "groups": _of_collection(sampling.groups),
    "most": _of_collection(sampling.most),
    "highest": _some_of(sampling.highest),
    "lowest": _some_of(sampling.lowest),
    "last": _some_of(sampling.last),
    "rank": _of_value(sampling.rank, "Hand"),
    "suit": _of_value(sampling.suit, "Hand"),
}
