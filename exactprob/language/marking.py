"""Whether a recorded answer agrees with a result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TypeVar

from exactprob.algebra.balls import infinity
from exactprob.algebra.branches import Pieces
from exactprob.algebra.conditions import (
    Condition,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    is_zero,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Symbol, Sympy, SympySet, symbol, symbols_of
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import exp, pi
from exactprob.algebra.solutions import Range
from exactprob.errors import (
    ExactProbError,
    InfiniteError,
    InputError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference.evaluate import extended
from exactprob.language.equivalence import (
    are_equal,
    are_equivalent,
    as_range,
    gives,
    has_infinity,
    inside,
    is_about,
    is_at,
    membership,
    names_a_point_outside,
)
from exactprob.language.recorded import (
    Nameless,
    condition_said,
    infinity_said,
    number_said,
    rounded_throughout,
    rounding_to,
    value_said,
)
from exactprob.language.syntax import Node
from exactprob.language.translate import Translator
from exactprob.libraries import sympy
from exactprob.model.expression import Expr, state_at
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import odds_of
from exactprob.model.states import Computed, State, find_state, truth_of
from exactprob.questions.base import question_of
from exactprob.questions.searches import Best
from exactprob.questions.sensitivity import Maximum, Solve
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import (
    Choice,
    Depends,
    Estimated,
    Extremum,
    Failure,
    Found,
    Interval,
    Mode,
    Result,
    Shape,
    Solution,
    Tabulated,
    Value,
    Verdict,
)
from exactprob.results.rows import CaseRow, StateRow

T = TypeVar("T")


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
        node = rounded_throughout(node.parts[0])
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
            said = number_said(node.parts[0] if node.kind == "rounded" else node)
            return said is not None and domain.decide(inside(said, result.interval)) is True
        case Solution():
            return _is_listed(node, result.value, domain) or _is_solution(node, result)
        case Tabulated():
            return _is_table(node, result, domain)
    domain = domain.narrowed(every(result.scope.conditions))
    if isinstance(result, Shape) and result.form == "density":
        domain = domain.narrowed(_off_the_edges([result.value, value_said(node)], result.names))
    best = _ties(result) or [result.value]
    named = node.parts if len(best) > 1 and node.kind in ("set", "or") else ()
    return all(
        any(_same(part, value, domain) for value in best) or _is_as_good(part, result)
        for part in named or [node]
    )


def _off_the_edges(densities: Sequence[object], names: Sequence[Symbol]) -> Truth:
    """Where one piece ends and the next begins, a density may be given either value."""
    parts = (part for value in densities if isinstance(value, Formula) for part in value.parts)
    guards = (guard for part in parts if isinstance(part, Pieces) for guard, _ in part.cases)
    edges = (edge for guard in guards for edge in formulas_in(guard) if edge.is_plain)
    return every(compare(edge, "!=") for edge in edges if not edge.symbols.isdisjoint(names))


def _is_subject(node: Node, result: Result) -> bool:
    """Whether it names what was asked for, as the n of `n = 23` does."""
    question = question_of(result)
    is_place = isinstance(result, Found | Solution) or (
        isinstance(result, Extremum) and result.is_place
    )
    names = list(map(str, question.unknowns())) if question and is_place else []
    if isinstance(result, Mode):
        names += result.settings[0]
    return node.kind == "name" and node.text in names


def _ties(result: Result) -> list[Computed]:
    """The outcomes, places or actions that the result lists as equally good."""
    match result:
        case Choice():
            best = next(row.utility for row in result.rows if row.action == result.value)
            return [row.action for row in result.rows if row.utility == best]
        case Extremum(is_place=True):
            settings: list[tuple[State, ...]] = [tuple(point.values()) for point in result.at]
        case Mode():
            settings = [tuple(setting.values()) for setting in result.settings]
        case _:
            return []
    return [setting if len(setting) > 1 else setting[0] for setting in settings]


def _is_as_good(node: Node, result: Result) -> bool:
    """Whether it is another place where the extreme is reached. A result lists only a few."""
    question = question_of(result)
    if not (isinstance(result, Extremum) and result.is_place and result.origin):
        return False
    if not isinstance(question, Best | Maximum):
        return False
    said = [number_said(part) for part in (node.parts if node.kind == "tuple" else [node])]
    if len(said) != len(question.bound) or None in said or symbols_of(said):
        return False
    given = result.value if isinstance(result.value, tuple) else [result.value]
    height, best = (_height(question, place, result.origin.knowledge) for place in (said, given))
    return height is not None and best is not None and are_equal(height, best, Domain())


def _height(
    question: Best | Maximum, place: Sequence[Computed], knowledge: Knowledge
) -> Number | None:
    """The value that is to be made extreme, if the question allows this place."""
    point = dict(zip(question.bound, place, strict=True))
    if truth_at(every(knowledge.constraints), point) is False:
        return None

    def there(term: Expr) -> Computed:
        known = {*knowledge.symbols.values(), *symbols_in([term])}
        return put(ValueOf(term), knowledge, {n: v for n, v in point.items() if n in known}).value

    try:
        if isinstance(question, Best):
            pairs = zip(place, question.ranges, strict=True)
            if not all(type(x) is int and x in among for x, among in pairs):
                return None
            if there(question.where) is not True:
                return None
        height: Number = there(question.expression)
    except OpenSymbolError:
        raise
    except (InputError, UndefinedError):
        return None
    return height


def _is_table(node: Node, result: Tabulated, domain: Domain) -> bool:
    chances: dict[State, Computed] = {}
    for row in result.rows:
        if isinstance(row, StateRow):
            chances[row.state] = row.value
        elif isinstance(row, CaseRow):
            given = tuple(row.given.values())
            chances[given if len(given) > 1 else given[0]] = row.value
    if node.kind == "map" and chances:
        return _same(node, chances, domain)
    values = [row.main() for row in result.rows]
    if len(values) == 1 and _same(node, values[0], domain):
        return True
    parts = node.parts if node.kind in ("tuple", "set") else (node,)
    if node.kind == "set" and all(isinstance(value, str) for value in values):
        return _same_members(parts, values, domain)
    return _same_in_order(parts, values, domain)


def _same_in_order(nodes: Sequence[Node], values: Sequence[Computed], domain: Domain) -> bool:
    pairs = zip(nodes, values, strict=True)
    return len(nodes) == len(values) and all(_same(n, value, domain) for n, value in pairs)


def _same_members(nodes: Sequence[Node], values: Sequence[Computed], domain: Domain) -> bool:
    return _pair_off(nodes, values, lambda node, value: _same(node, value, domain))


def _pair_off(nodes: Sequence[Node], values: Sequence[T], fits: Callable[[Node, T], bool]) -> bool:
    """Whether each value has a node of its own. A rounded node may fit several."""
    if len(nodes) != len(values):
        return False
    partners: dict[int, T] = {}

    def place(value: T, tried: set[int]) -> bool:
        for index, node in enumerate(nodes):
            if index not in tried and fits(node, value):
                tried.add(index)
                if index not in partners or place(partners[index], tried):
                    partners[index] = value
                    return True
        return False

    return all(place(value, set()) for value in values)


def _same(node: Node, value: Computed, domain: Domain) -> bool:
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
    if getattr(value, "is_infinite", False):
        value = infinity() if value is sympy.oo else -infinity()
    if isinstance(value, Condition | bool) and (truth := condition_said(node)) is not None:
        return are_equivalent(truth, value, domain)
    if isinstance(value, Condition):
        return False
    if isinstance(value, str | bool):
        state = node.text if node.is_word else number_said(node)
        return state is not None and find_state(state, [value]) is not None
    return _same_number(node, value, domain)


def _same_range(node: Node, span: Range, domain: Domain) -> bool:
    brackets = ("[" if span.low_attained else "(") + ("]" if span.high_attained else ")")
    ends = [
        -sympy.oo if span.low is None else span.low,
        sympy.oo if span.high is None else span.high,
    ]
    return node.text == brackets and _same_in_order(node.parts, ends, domain)


def _same_distribution(node: Node, chances: dict[State, Number], domain: Domain) -> bool:
    left = dict(chances)
    for key, chance in (pair.parts for pair in node.parts):
        state = _state_meant(key, list(chances), domain)
        if not _same(chance, chances.get(state, 0), domain):
            return False
        left.pop(state, None)
    return all(not isinstance(p, Range) and is_zero(p) for p in left.values())


def _state_meant(key: Node, states: list[State], domain: Domain) -> Computed:
    [written] = Translator(Nameless()).states([key])
    state = find_state(extended(written, Ledger(domain)), states)
    formulas = (s for s in states if isinstance(s, Formula) and _same(key, s, domain))
    return next(formulas, None) if state is None else state


def _same_number(node: Node, value: Computed, domain: Domain) -> bool:
    if node.kind == "rounded":
        span = rounding_to(node.parts[0])
        if span is None or has_infinity(value):
            return False
        if span.low == span.high:  # a formula has no digits to be right to
            return _same_number(node.parts[0], value, domain)
        return domain.decide(inside(value, span)) is True
    said = value_said(node)
    if isinstance(said, Formula):  # where the answer has no such symbols, these are the constants
        for letter, number in ((symbol("e"), exp(1)), (symbol("pi"), pi()), (symbol("π"), pi())):
            if letter.symbols <= symbols_of([said]) - symbols_of([value]):
                said = state_at(said, {letter.bare_symbols[0]: number})
    return isinstance(said, int | Fraction | Formula) and gives(said, value, domain)


def _is_listed(node: Node, found: SympySet, domain: Domain) -> bool:
    """Whether it gives a solution's own intervals and sets, joined by `or`. They may be rounded."""
    parts = found.args if isinstance(found, sympy.Union) else [found]
    said = node.parts if node.kind == "or" else [node]

    def number(point: Sympy) -> State:
        return (
            tuple(map(from_sympy, point)) if isinstance(point, sympy.Tuple) else from_sympy(point)
        )

    def matches(piece: Node, part: SympySet) -> bool:
        if part.is_Interval:
            return _same(piece, as_range(part), domain)
        if not (part.is_FiniteSet or part is sympy.EmptySet):
            return False
        members = piece.parts if piece.kind == "set" else [piece]
        return _same_members(members, list(map(number, part.args)), domain)

    return _pair_off(said, parts, matches)


def _is_solution(node: Node, result: Solution) -> bool:
    """Whether it holds at just the same values, however it is put."""
    question = question_of(result)
    if not (result.origin and isinstance(question, Solve)):
        return False
    names, allowed = question.bound, _allowed(result, question, result.origin.knowledge)
    said = condition_said(node)
    counts = [Whole(symbol(name)) for name in names]
    is_count = counts[0] in allowed.constraints
    if not is_count and any(part.kind == ".." for part in node.descendants()):
        return False
    is_condition = said is not None and is_about(said, names)
    if not is_condition:
        said = _members(node, names)
    if said is None or names_a_point_outside(said, names, allowed):
        return False
    if is_condition:
        bounds = (c for c in allowed.constraints if c not in counts)
        said = every([said, *bounds])  # p >= 1/2 need not add that p <= 1
    # A count is whole whatever the answer says, and the other symbols keep to their domain.
    others = (c for c in allowed.constraints if c in counts or not is_about(c, names))
    domain = Domain([*others, *(c for c in result.scope.conditions if not is_about(c, names))])
    return are_equivalent(said, membership(names, result.value), domain)


def _allowed(result: Solution, question: Solve, knowledge: Knowledge) -> Domain:
    """The domain in which a claim was solved. Some of it shows only as the claim is worked out."""
    ledger = knowledge.ledger()
    with suppress(ExactProbError):
        extended(question.expression, ledger)
    counts = [Whole(symbol(question.bound[0]))] if result.value.has(sympy.Range) else []
    return Domain([*counts, *ledger.domain.given])


def _members(node: Node, names: Sequence[Symbol]) -> Truth | None:
    """Sets and intervals, joined by `or`, as a condition on the unknowns."""
    if node.kind in ("or", "set"):
        read = _members if node.kind == "or" else _point
        parts = [read(part, names) for part in node.parts]
        return None if None in parts else some(part for part in parts if part is not None)
    if node.kind not in ("interval", "tuple", "..") or len(names) > 1 or len(node.parts) != 2:
        return _point(node, names)
    endless = [infinity_said(node.parts[0]) is -sympy.oo, infinity_said(node.parts[1]) is sympy.oo]
    ends = [None if infinity_said(end) else number_said(end) for end in node.parts]
    if [end is None for end in ends] != endless:
        return None
    span = Range(ends[0], ends[1], not node.text.startswith("("), not node.text.endswith(")"))
    return inside(symbol(names[0]), span)


def _point(node: Node, names: Sequence[Symbol]) -> Truth | None:
    parts = node.parts if node.kind == "tuple" else [node]
    point = [number for number in map(number_said, parts) if number is not None]
    return is_at(names, point) if len(point) == len(parts) == len(names) else None
