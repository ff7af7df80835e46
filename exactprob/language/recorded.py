"""The answer recorded after `=>`, and whether a result agrees with it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fractions import Fraction

from exactprob.algebra.conditions import Condition, Truth, Whole, every, is_zero, some
from exactprob.algebra.exact import decimal_parts
from exactprob.algebra.formula import Formula, Sympy, symbol, symbols_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.powers import exp as exponential
from exactprob.algebra.reading import from_sympy
from exactprob.algebra.solutions import Range
from exactprob.errors import (
    ExactProbError,
    InfiniteError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference.evaluate import evaluate
from exactprob.language.ambiguity import Find
from exactprob.language.equivalence import (
    are_equal,
    are_equivalent,
    as_range,
    inside,
    is_about,
    is_at,
    membership,
)
from exactprob.language.syntax import Node
from exactprob.language.translate import Translator
from exactprob.libraries import sympy
from exactprob.model.expression import Expr, constant
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import odds_of
from exactprob.model.states import Kind, State, find_state, truth_of
from exactprob.questions.analysis import Solve
from exactprob.questions.base import question_of
from exactprob.results.kinds import (
    Choice,
    Depends,
    Estimated,
    Extremum,
    Failure,
    Interval,
    Mode,
    Result,
    Solution,
    Tabulated,
    Value,
    Verdict,
)
from exactprob.results.rows import StateRow

_CONDITIONS = ("compare", "in", "and", "or", "not", "implies", "iff")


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


def _condition(node: Node) -> Truth | None:
    """What a node says of the symbols, if it is a condition on them."""
    while node.kind == "group":
        node = node.parts[0]
    if node.kind not in _CONDITIONS or not any(
        part.kind in ("compare", "in") for part in node.descendants()
    ):
        return None
    truth: Truth = _value(node)
    return truth


def _is_word(node: Node, word: str) -> bool:
    return node.kind == "name" and node.text.casefold() == word


def agrees(node: Node, result: Result) -> bool:
    if isinstance(result, Interval) and result.is_enclosure:
        raise OutOfReachError("the exact range is out of reach, so no answer to it can be marked")
    is_chain = node.kind == "compare" and set(node.text.split()) == {"="}
    if node.kind == "restated" or (is_chain and isinstance(result, Value | Interval)):
        parts = node.parts[1:] if _is_subject(node.parts[0], result) else node.parts
        return all(agrees(part, result) for part in parts)
    if node.kind == "rounded":
        node = _rounded_throughout(node.parts[0])
    if node.kind == "to":
        question = question_of(result)
        asked = question.expressions() if question else []
        is_odds = len(asked) == 1 and odds_of(asked[0]) is not None
        return is_odds and agrees(node._replace(kind="product", text="/"), result)
    domain = Domain(result.scope.domain)
    match result:
        case Failure():
            # An answer that is infinite, out of reach or waiting for a symbol's value is still one.
            has_answer = isinstance(result.error, OpenSymbolError | InfiniteError)
            is_undefined = isinstance(result.error, UndefinedError) and not has_answer
            return is_undefined and _is_word(node, "undefined")
        case Verdict():
            if result.value is None:
                return _is_word(node, "undecided") and not result.out_of_time
            return node.kind == "name" and truth_of(node.text) is result.value
        case Depends():
            return _same(node, every(result.scope.conditions), domain)
        case Estimated():
            said = _number(node.parts[0] if node.kind == "rounded" else node)
            return said is not None and domain.decide(inside(said, result.interval)) is True
        case Solution():
            return _is_listed(node, result.value, domain) or _is_solution(node, result)
        case Tabulated():
            return _is_table(node, result, domain)
    domain.narrow(every(result.scope.conditions))
    best = _ties(result) or [result.value]
    named = node.parts if len(best) > 1 and node.kind in ("set", "or") else ()
    return all(any(_same(part, value, domain) for value in best) for part in named or [node])


def _is_subject(node: Node, result: Result) -> bool:
    """Whether it names what was asked for, as the n of `n = 23` does."""
    question = question_of(result)
    names = list(map(str, question.unknowns())) if question else []
    if isinstance(result, Mode):
        names += result.settings[0]
    return node.kind == "name" and node.text in names


def _ties(result: Result) -> list[State]:
    """Every outcome, place or action that is as good as the one that the result gives."""
    match result:
        case Choice():
            best = next(row.utility for row in result.rows if row.action == result.value)
            return [row.action for row in result.rows if row.utility == best]
        case Extremum(is_place=True):
            settings = [tuple(point.values()) for point in result.at]
        case Mode():
            settings = [tuple(setting.values()) for setting in result.settings]
        case _:
            return []
    return [setting if len(setting) > 1 else setting[0] for setting in settings]


def _is_table(node: Node, result: Tabulated, domain: Domain) -> bool:
    chances = {row.state: row.value for row in result.rows if isinstance(row, StateRow)}
    if node.kind == "map" and chances:
        return _same(node, chances, domain)
    values = [row.main() for row in result.rows]
    if len(values) == 1 and _same(node, values[0], domain):
        return True
    parts = node.parts if node.kind in ("tuple", "set") else (node,)
    if node.kind == "set" and all(isinstance(value, str) for value in values):
        return _same_members(parts, values, domain)
    return _same_in_order(parts, values, domain)


def _same_in_order(nodes: Sequence[Node], values: Sequence[State], domain: Domain) -> bool:
    pairs = zip(nodes, values, strict=True)
    return len(nodes) == len(values) and all(_same(n, value, domain) for n, value in pairs)


def _same_members(nodes: Sequence[Node], values: Sequence[State], domain: Domain) -> bool:
    return len(nodes) == len(values) and all(
        any(_same(node, value, domain) for node in nodes) for value in values
    )


def _same(node: Node, value: State, domain: Domain) -> bool:
    if node.kind == "group":
        return _same(node.parts[0], value, domain)
    if value is None:
        return _is_word(node, "undefined")
    if isinstance(value, Range):
        return _same_range(node, value, domain)
    if isinstance(value, dict):
        return node.kind == "map" and _same_distribution(node, value, domain)
    if isinstance(value, tuple):
        return node.kind == "tuple" and _same_in_order(node.parts, value, domain)
    if infinity(node) or getattr(value, "is_infinite", False):
        return infinity(node) is value
    if isinstance(value, Condition | bool) and (truth := _condition(node)) is not None:
        return are_equivalent(truth, value, domain)
    if isinstance(value, Condition):
        return False
    if isinstance(value, str | bool):
        state = node.text if node.is_word else _number(node)
        return state is not None and find_state(state, [value]) is not None
    return _same_number(node, value, domain)


def _same_range(node: Node, span: Range, domain: Domain) -> bool:
    brackets = ("[" if span.low_attained else "(") + ("]" if span.high_attained else ")")
    ends = [
        -sympy.oo if span.low is None else span.low,
        sympy.oo if span.high is None else span.high,
    ]
    return node.text == brackets and _same_in_order(node.parts, ends, domain)


def _same_distribution(node: Node, chances: dict[State, State], domain: Domain) -> bool:
    left = dict(chances)
    for key, chance in (pair.parts for pair in node.parts):
        state = _state_meant(key, list(chances), domain)
        if not _same(chance, chances.get(state, 0), domain):
            return False
        left.pop(state, None)
    return all(not isinstance(p, Range) and is_zero(p) for p in left.values())


def _state_meant(key: Node, states: list[State], domain: Domain) -> State | None:
    [written] = Translator(Nameless()).states([key])
    state = find_state(evaluate(written, domain), states)
    formulas = (s for s in states if isinstance(s, Formula) and _same(key, s, domain))
    return next(formulas, None) if state is None else state


def _number(node: Node) -> State | None:
    """The number or formula that a node is, if it is one."""
    others = ("map", "set", "interval", "tuple", "string", "rounded", "..", *_CONDITIONS)
    return None if node.kind in others else _value(node)


def _same_number(node: Node, value: State, domain: Domain) -> bool:
    if node.kind == "rounded":
        said, margin = _value(node.parts[0]), _half_unit(node.parts[0])
        if said in (0, 1) and 2 * margin == 1:  # or one of the two would pass for any probability
            margin /= 100
        return domain.decide(inside(value, Range(said - margin, said + margin))) is True
    said, e = _number(node), symbol("e")
    if isinstance(said, Formula) and e.symbols <= said.symbols - symbols_of([value]):
        said = said.at({e.atoms[0]: exponential(1)})
    return said is not None and are_equal(said, value, domain)


def _rounded_throughout(node: Node) -> Node:
    """With each written number in a list, a range or a distribution marked as rounded."""
    if node.kind in ("number", "percent", "negative", "product") and not infinity(node):
        return Node("rounded", node.place, "", (node,))
    if node.kind not in ("map", "pair", "interval", "tuple", "set", "or"):
        return node
    kept = 1 if node.kind == "pair" else 0  # its key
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


def _is_listed(node: Node, found: Sympy, domain: Domain) -> bool:
    """Whether it gives a solution's own intervals and sets, joined by `or`. They may be rounded."""
    parts = found.args if found.is_Union else [found]
    said = node.parts if node.kind == "or" else [node]

    def number(point: Sympy) -> State:
        return (
            tuple(map(from_sympy, point)) if isinstance(point, sympy.Tuple) else from_sympy(point)
        )

    def matches(piece: Node, part: Sympy) -> bool:
        if part.is_Interval:
            return _same(piece, as_range(part), domain)
        if not (part.is_FiniteSet or part is sympy.EmptySet):
            return False
        members = piece.parts if piece.kind == "set" else [piece]
        return _same_members(members, list(map(number, part)), domain)

    return len(said) == len(parts) and all(any(matches(n, part) for n in said) for part in parts)


def _is_solution(node: Node, result: Solution) -> bool:
    """Whether it holds at just the same values, however it is put."""
    question = question_of(result)
    if not (result.origin and isinstance(question, Solve)):
        return False
    names, allowed = question.bound, _allowed(result, question, result.origin.knowledge)
    said = _condition(node)
    is_count = Whole(symbol(names[0])) in allowed.constraints
    if not is_count and any(part.kind == ".." for part in node.descendants()):
        return False
    if said is not None and is_about(said, names):
        bounds = (c for c in allowed.constraints if not isinstance(c, Whole))
        said = every([said, *bounds])  # p >= 1/2 need not add that p <= 1
    elif (said := _members(node, names)) is None:
        return False
    # A count is whole whatever the answer says, and the other symbols keep to their domain.
    others = (c for c in allowed.constraints if isinstance(c, Whole) or not is_about(c, names))
    domain = Domain([*others, *(c for c in result.scope.conditions if not is_about(c, names))])
    return are_equivalent(said, membership(names, result.value), domain)


def _allowed(result: Solution, question: Solve, knowledge: Knowledge) -> Domain:
    """The domain in which a claim was solved. Some of it shows only as the claim is worked out."""
    domain = knowledge.domain()
    with suppress(ExactProbError):
        evaluate(question.expression, domain)
    counts = [Whole(symbol(question.bound[0]))] if result.value.has(sympy.Range) else []
    return Domain([*counts, *(c for c in domain.constraints if c not in domain.supposed)])


def _members(node: Node, names: Sequence[Sympy]) -> Truth | None:
    """Sets and intervals, joined by `or`, as a condition on the unknowns."""
    if node.kind in ("or", "set"):
        read = _members if node.kind == "or" else _point
        parts = [read(part, names) for part in node.parts]
        return None if None in parts else some(part for part in parts if part is not None)
    if node.kind not in ("interval", "tuple", "..") or len(names) > 1 or len(node.parts) != 2:
        return _point(node, names)
    endless = [infinity(node.parts[0]) is -sympy.oo, infinity(node.parts[1]) is sympy.oo]
    ends = [None if infinity(end) else _number(end) for end in node.parts]
    if [end is None for end in ends] != endless:
        return None
    span = Range(ends[0], ends[1], not node.text.startswith("("), not node.text.endswith(")"))
    return inside(symbol(names[0]), span)


def _point(node: Node, names: Sequence[Sympy]) -> Truth | None:
    parts = node.parts if node.kind == "tuple" else [node]
    point = [number for number in map(_number, parts) if number is not None]
    return is_at(names, point) if len(point) == len(parts) == len(names) else None
