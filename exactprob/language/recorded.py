"""The answer recorded after `=>`, and whether a result agrees with it."""

from collections.abc import Collection

from exactprob.errors import UndefinedError
from exactprob.inference.evaluate import evaluate
from exactprob.language.syntax import Node
from exactprob.language.translate import Translator
from exactprob.model.expression import Expr, constant
from exactprob.model.results import Range, Result
from exactprob.model.states import Kind, State, find_state, truth_of
from exactprob.numbers.conditions import compare, every, is_zero, negate, some
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import symbol


class _Symbols:
    """In a recorded answer, every name is a symbol."""

    def exactly(self, word: str) -> Expr | None:
        return None

    loosely = exactly

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        return constant(symbol(node.text))

    def is_numeric(self, word: str) -> bool:
        return True

    def known(self) -> Collection[str]:
        return ()


def _value(node: Node) -> State:
    return evaluate(Translator(_Symbols()).value(node), Domain())


def agrees(node: Node, result: Result) -> bool:
    if node.kind == "name" and node.text.casefold() == "undefined":
        return isinstance(result.error, UndefinedError)
    domain = Domain(result.domain)
    match result.kind:
        case "verdict":
            if result.value is None:
                return node.text.casefold() == "undecided" and not result.out_of_time
            return node.kind == "name" and truth_of(node.text) is result.value
        case "depends":
            said, found = _value(node), every(result.conditions)
            if node.kind in ("number", "name"):
                return False
            differ = some([every([said, negate(found)]), every([found, negate(said)])])
            return domain.decide(differ) is False
        case "table":
            values = node.parts if node.kind in ("tuple", "set") else (node,)
            rows = [row["repaired" if "repaired" in row else "value"] for row in result.rows]
            return len(values) == len(rows) and all(map(_same, values, rows, [domain] * len(rows)))
    return result.error is None and _same(node, result.value, domain)


def _same(node: Node, value: State, domain: Domain) -> bool:
    if value is None:
        return node.kind == "name" and node.text.casefold() == "undefined"
    if isinstance(value, Range):
        brackets = "[("[not value.low_attained] + "])"[not value.high_attained]
        if node.text != brackets or len(node.parts) != 2:
            return False
        ends = zip(node.parts, value, strict=False)
        return all(_is_infinite(n) if end is None else _same(n, end, domain) for n, end in ends)
    if isinstance(value, dict):
        if node.kind != "map":
            return False
        keys = Translator(_Symbols()).states([pair.parts[0] for pair in node.parts])
        states = [find_state(evaluate(key, domain), list(value)) for key in keys]
        given = zip(states, (pair.parts[1] for pair in node.parts), strict=True)
        listed = all(_same(p, value.get(state, 0), domain) for state, p in given)
        return listed and all(is_zero(p) for state, p in value.items() if state not in states)
    if isinstance(value, str | tuple):
        said = evaluate(Translator(_Symbols()).states([node])[0], domain)
        return find_state(said, [value]) is not None
    if node.kind in ("map", "set", "interval", "tuple", "string", "compare"):
        return False
    return domain.decide(compare(_value(node), "=", value)) is True


def _is_infinite(node: Node) -> bool:
    return any(part.text in ("oo", "infinity") for part in node.descendants())
