"""The answer recorded after `=>`, and whether a result agrees with it."""

from collections.abc import Callable, Collection
from fractions import Fraction

from exactprob.errors import UndefinedError
from exactprob.inference.evaluate import evaluate
from exactprob.language.ambiguity import Find
from exactprob.language.syntax import Node
from exactprob.language.translate import Translator
from exactprob.libraries import sympy
from exactprob.model.expression import Expr, constant
from exactprob.model.measures import odds_of
from exactprob.model.results import Result
from exactprob.model.states import Kind, State, find_state, truth_of
from exactprob.numbers.arithmetic import exponential
from exactprob.numbers.conditions import (
    Condition,
    Truth,
    compare,
    every,
    formulas_in,
    is_zero,
    negate,
    some,
)
from exactprob.numbers.domain import Domain
from exactprob.numbers.exact import decimal_parts
from exactprob.numbers.formula import Formula, Sympy, from_sympy, symbol, symbols_of
from exactprob.numbers.solutions import Range, as_set, where

_MAIN_COLUMNS = ("repaired", "derivative", "new", "value", "best when", "variables")


class Nameless:
    """Where there is no model, as in a recorded answer, every name is a symbol."""

    def exactly(self, word: str) -> Expr | None:
        return None

    loosely = exactly

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        return constant(symbol(node.text))

    def is_numeric(self, word: str) -> bool:
        return True

    def known(self) -> Collection[str]:
        return ()

    def when_built(self, words: Collection[str], check: Callable[[Find], None]) -> None:
        """No word is a variable, so there is nothing to check."""

    def is_used_elsewhere(self, word: str) -> bool:
        return True

    def indices(self, word: str) -> Collection[int]:
        return ()


def _value(node: Node) -> State:
    return evaluate(Translator(Nameless()).value(node), Domain())


def agrees(node: Node, result: Result) -> bool:
    is_chain = node.kind == "compare" and set(node.text.split()) == {"="}
    if node.kind == "restated" or (is_chain and result.kind in ("value", "interval")):
        return all(agrees(part, result) for part in node.parts)
    if node.kind == "rounded":
        node = _rounded_throughout(node.parts[0])
    if node.kind == "to":
        asked = result.origin[0].expressions() if result.origin else []
        is_odds = len(asked) == 1 and odds_of(asked[0]) is not None
        return is_odds and agrees(node._replace(kind="product", text="/"), result)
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
        case "estimate" if result.error_range:
            low, high, _, _ = result.error_range
            return bool(low <= _value(node) <= high)
        case "solution" if node.kind == "compare" or (
            node.parts[:1] and node.parts[0].kind == "compare"
        ):
            return _is_condition_for(_value(node), result)
        case "solution":
            return _is_set(node, result.value, domain)
        case "table":
            values = node.parts if node.kind in ("tuple", "set") else (node,)
            rows = [next(row[name] for name in _MAIN_COLUMNS if name in row) for row in result.rows]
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
        return all(bool(infinity(n)) if end is None else _same(n, end, domain) for n, end in ends)
    if isinstance(value, dict):
        if node.kind != "map":
            return False
        keys = Translator(Nameless()).states([pair.parts[0] for pair in node.parts])
        states = [find_state(evaluate(key, domain), list(value)) for key in keys]
        given = zip(states, (pair.parts[1] for pair in node.parts), strict=True)
        listed = all(_same(p, value.get(state, 0), domain) for state, p in given)
        return listed and all(is_zero(p) for state, p in value.items() if state not in states)
    if isinstance(value, tuple):
        parts = node.parts if node.kind == "tuple" else ()
        return len(parts) == len(value) and all(map(_same, parts, value, [domain] * len(value)))
    if infinity(node) or getattr(value, "is_infinite", False):
        return infinity(node) is value
    if isinstance(value, Condition):
        return agrees(node, Result("depends", conditions=[value], domain=list(domain.constraints)))
    if isinstance(value, str | bool):
        said = evaluate(Translator(Nameless()).states([node])[0], domain)
        return find_state(said, [value]) is not None
    if node.kind in ("map", "set", "interval", "tuple", "string", "compare"):
        return False
    if node.kind == "rounded":
        said, margin = _value(node.parts[0]), _half_unit(node.parts[0])
        if said in (0, 1) and 2 * margin == 1:  # or one of the two would pass for any probability
            margin /= 100
        near = every([compare(said - margin, "<=", value), compare(value, "<=", said + margin)])
        return domain.decide(near) is True
    said, e = _value(node), symbol("e") if "e" in (n.text for n in node.descendants()) else None
    if isinstance(said, Formula) and e is not None and not e.symbols & symbols_of([value]):
        said = said.at({e.atoms[0]: exponential(1)})
    return domain.decide(compare(said, "=", value)) is True


def _is_condition_for(said: Truth, result: Result) -> bool:
    """Whether a solution is the values in the domain that meet a condition such as p >= 1/2."""
    names = symbols_of(formulas_in(said))
    if not result.origin or len(names) != 1 or names != set(result.origin[0].bound):
        return False
    knowledge = result.origin[1]
    if symbols_of(formulas_in(every(bounds := knowledge.domain().about(names)))) - names:
        return False
    return bool(as_set(where(every([said, *bounds]))) == result.value)


def _rounded_throughout(node: Node) -> Node:
    """With each written number in a list, a range or a distribution marked as rounded."""
    if node.kind in ("number", "percent", "negative", "product") and not infinity(node):
        return Node("rounded", node.place, "", (node,))
    if node.kind not in ("map", "pair", "interval", "tuple", "set"):
        return node
    kept = node.kind == "pair"  # its key
    return node._replace(parts=(*node.parts[:kept], *map(_rounded_throughout, node.parts[kept:])))


def _half_unit(node: Node) -> Fraction:
    """How far rounding to the digits written can move a number."""
    if node.kind in ("percent", "negative"):
        return _half_unit(node.parts[0]) / (100 if node.kind == "percent" else 1)
    if node.kind == "product" and node.text == "*" and node.parts[1].kind == "^":  # 9.5 * 10^-7
        scale = _value(node.parts[1])
        return _half_unit(node.parts[0]) * (0 if isinstance(scale, Formula) else scale)
    return (
        Fraction(1, 2 * 10 ** decimal_parts(node.text)[1]) if node.kind == "number" else Fraction(0)
    )


def infinity(node: Node) -> Sympy | None:
    """sympy's infinity, with its sign, if that is what this says."""
    if node.kind == "negative":
        positive = infinity(node.parts[0])
        return positive and -positive
    return sympy.oo if node.kind == "name" and node.text.casefold() in ("oo", "infinity") else None


def _is_set(node: Node, found: Sympy, domain: Domain) -> bool:
    """Whether a solution is these intervals and sets, joined by `or`."""
    parts = found.args if found.is_Union else [found] * (found is not sympy.EmptySet)
    said = node.parts if node.kind == "or" else [node] * bool(node.parts)

    def number(end: Sympy) -> State:
        if isinstance(end, sympy.Tuple):
            return tuple(map(from_sympy, end))
        return None if end.is_infinite else from_sympy(end)

    def matches(piece: Node, part: Sympy) -> bool:
        if part.is_Interval:
            span = Range(
                number(part.start), number(part.end), not part.left_open, not part.right_open
            )
            return _same(piece, span, domain)
        members = [number(member) for member in part] if part.is_finite_set else []
        listed = piece.kind == "set" and len(piece.parts) == len(members)
        return listed and all(any(_same(n, m, domain) for n in piece.parts) for m in members)

    return len(said) == len(parts) and all(any(matches(n, part) for n in said) for part in parts)
