"""Expressions as the user would have typed them: `count(Hand, ace)`, and not the sum that it is."""

import re
from collections.abc import Sequence
from fractions import Fraction

from exactprob.algebra.conditions import OPPOSITE
from exactprob.algebra.exact import terminating
from exactprob.algebra.formula import Number
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Element, Sample, Urn
from exactprob.model.expression import (
    RANDOM,
    TRUE,
    Apply,
    Const,
    Expr,
    apply,
    constant,
    is_negation,
    operands,
    plain_state,
)
from exactprob.model.loops import Loop, image
from exactprob.model.measures import Measure, Term
from exactprob.model.sampling import RANKS, deck
from exactprob.model.states import Kind, State, kind_of, spell_state
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table, Variable

_DEPTH = 12
_PLACES = 10**6
_MOST_KINDS = 6
_FEWEST_IN_A_LOOP = 4
_NUMERAL = re.compile(r"(?<![\w.])(\d+)(?![\w.])")
_RANK_NAMES = {rank: word for word, rank in RANKS.items()}
_COLOURS = {"{diamonds, hearts}": "red", "{clubs, spades}": "black"}


def said(node: Expr) -> str:
    shown: dict[Expr, Expr] = {}
    for part in walk([node], lambda part: not isinstance(part, Variable)):
        if (text := _phrase(part)) is not None:
            shown[part] = Element(part.kind, part.states, text)
        elif not isinstance(part, Variable):
            args = tuple(
                Element(arg.kind, arg.states, f"({said(arg)})")
                if _needs_brackets(arg, part)
                else shown.get(arg, arg)
                for arg in part.args
            )
            if any(new is not old for new, old in zip(args, part.args, strict=True)):
                shown[part] = part.rebuilt(args, {})
    return (
        shown.get(node, node)
        .describe(_DEPTH)
        .replace(" ^ ", "^")
        .replace(" * ", "*")
        .replace(" / ", "/")
    )


def _needs_brackets(part: Expr, whole: Expr) -> bool:
    """An `and` inside an `or`, and a comparison inside arithmetic."""
    if _is(whole, ops.OR):
        return _is(part, ops.AND)
    is_arithmetic = _is(whole, ops.ADD) or _is(whole, ops.MULTIPLY)
    return is_arithmetic and _is(part, ops.NUMBER) and " " in said(part)


def kind_said(test: Expr, many: Number = 2) -> str | None:
    """What a test of one value picks out, as in "4 are aces", "1 is an ace" or "3 are red"."""
    found = _options(test)
    is_place = (
        found is not None and _is(found[0], ops.ITEM) and isinstance(found[0].args[0], Sample)
    )
    if found is None or not (is_place or isinstance(found[0], Variable)):
        return None
    words = found[1].strip("{}").split(", ")
    if is_card(found[0]) and found[1] not in _COLOURS.values():
        ones = [word.removesuffix("s") for word in words]
        article = "an" if ones[0] in ("ace", "8") else "a"
        return (
            f"{article} {listed(ones, 'or')}"
            if many == 1
            else listed([f"{one}s" for one in ones], "or")
        )
    return listed(words, "or")


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def state_said(state: State) -> str:
    if isinstance(state, tuple) and state in deck:
        return f"{_RANK_NAMES.get(state[0], state[0])} of {state[1]}"
    return spell_state(state)


def covariance_in(node: Expr) -> tuple[Measure, Measure] | None:
    """The two means, if this is E(X*Y) - E(X)*E(Y)."""
    if not (_is(node, ops.ADD) and len(node.args) == 2 and _is(node.args[1], ops.NEGATE)):
        return None
    joint, apart = node.args[0], node.args[1].args[0]
    terms = [part for part in (joint, *apart.args) if isinstance(part, Measure)]
    if not _is(apart, ops.MULTIPLY) or [term.symbol for term in terms] != ["E"] * 3:
        return None
    whole, x, y = terms
    is_alike = whole.given is x.given is y.given
    return (x, y) if is_alike and whole.target is x.target * y.target else None


def membership(event: Expr) -> tuple[Expr, Expr] | None:
    """The thing and the collection, if this is `thing in collection`."""
    if not (
        _is(event, ops.COMPARISONS[">="])
        and event.args[1] is constant(1)
        and _is(event.args[0], bags.SUM)
    ):
        return None
    if not _is(event.args[0].args[0], bags.EACH):
        return None
    source, member, body = _seen(event.args[0].args[0])
    body = body.args[0] if _is(body, ops.NUMBER) else body
    others = [side for side in body.args if side is not member]
    is_plain = _is(body, ops.EQUAL) and len(others) == 1 and member not in set(walk(others))
    return (others[0], source) if is_plain else None


def _is(node: Expr, op: ops.Op) -> bool:
    return isinstance(node, Apply) and node.op is op


def _phrase(node: Expr) -> str | None:
    if isinstance(node, Variable):
        return None if node.name else _nameless(node)
    # It was most likely typed as a decimal.
    if isinstance(node, Const) and isinstance(node.value, Fraction):
        is_decimal = node.value.denominator % 10 == 0 and _PLACES % node.value.denominator == 0
        return terminating(node.value) if is_decimal else None
    if not isinstance(node, Apply):
        return None
    if (means := covariance_in(node)) is not None:
        x, y = means
        bar = "" if x.given is TRUE else f" | {said(x.given)}"
        return f"cov({said(x.target)}, {said(y.target)}{bar})"
    if (inside := membership(node)) and not isinstance(inside[0], Const):
        return f"{said(inside[0])} in {said(inside[1])}"
    is_some = node.op is ops.COMPARISONS[">="] and node.args[1] is constant(1)
    if is_some and _is(node.args[0], bags.SUM) and (test := _test(node.args[0].args[0])):
        return f"any({test})"
    if node.op is bags.EACH:
        return _members(*_seen(node))
    if statistic := _statistic(node):
        return statistic
    if node.op is bags.SLICE:
        return "{}[{}..{}]".format(*map(said, node.args))
    if node.op in (bags.HIGHEST, bags.LOWEST, bags.LAST):
        return f"{node.op.name}({said(node.args[1])}, {said(node.args[0])})"
    if node.op is bags.FIRST and (test := _test(node.args[0])):
        return f"first({test})"
    if node.op is bags.SUM and (test := _test(node.args[0])):
        return f"count({test})"
    if (
        node.op is ops.ITEM
        and isinstance(node.args[0], Sample)
        and node.args[0].args[0] is constant(1)
    ):
        return said(node.args[0])
    if node.op is ops.ITEM and is_card(node.args[0]):
        return f"{'rank' if node.args[1] is constant(1) else 'suit'}({said(node.args[0])})"
    if node.op is ops.EQUAL and node.args[1] is constant(0) and _is(node.args[0], bags.SUM):
        test = _test(node.args[0].args[0], is_negated=True)
        return test and f"all({test})"
    if node.op is ops.NEGATE and _is(node.args[0], ops.MULTIPLY):  # with no brackets, as in 2 - 5*X
        return f"-{said(node.args[0])}"
    if is_negation(node):
        return _denial(node.args[0])
    return _one_of(node) or _between(node) or _as_a_loop(node)


def _between(event: Apply) -> str | None:
    """As `0 < X < 40`."""
    signs = [arg.op.name for arg in event.args if isinstance(arg, Apply)]
    if event.op is not ops.AND or len(signs) != len(event.args) or len(signs) != 2:
        return None
    if not {*signs} <= {"<", "<="}:
        return None
    (low, middle), (same, high) = (arg.args for arg in event.args)
    if middle is not same or not middle.flags & RANDOM:
        return None
    return f"{said(low)} {signs[0]} {said(middle)} {signs[1]} {said(high)}"


def _statistic(node: Apply) -> str | None:
    """The mean or the median of a sample."""
    if node.op is ops.DIVIDE and _is(total := node.args[0], bags.SUM):
        whole = total.args[0]
        is_mean = bags.size_of(whole) is node.args[1] and not _test(whole)
        return f"mean({said(whole)})" if is_mean else None
    if node.op is ops.ITEM and _is(kept := node.args[0], bags.LOWEST):
        size = bags.length(kept.args[0])
        if size and size % 2 and node.args[1] is kept.args[1] is constant((size + 1) // 2):
            return f"median({said(kept.args[0])})"
    return None


def _denial(event: Expr) -> str | None:
    """`Ball = blue` or `X <= 2`, which read better than a `not` before a comparison."""
    if not (isinstance(event, Apply) and event.op.name in OPPOSITE and event.flags & RANDOM):
        return None
    if membership(event) or _phrase(event):
        found = _options(event)
        return found and f"{said(found[0])} != {found[1]}"
    value, bound = event.args
    if event.op is ops.EQUAL and isinstance(bound, Const) and len(value.states or ()) == 2:
        others = [state for state in value.states or () if state != bound.value]
        if len(others) == 1:
            return f"{said(value)} = {state_said(others[0])}"
    return said(apply(ops.COMPARISONS[OPPOSITE[event.op.name]], value, bound))


def _as_a_loop(node: Apply) -> str | None:
    """A short `for` is written out when it is read. This puts it back."""
    word = {ops.AND: "all", ops.OR: "any", ops.ADD: "sum"}.get(node.op)
    if word is None or len(node.args) < _FEWEST_IN_A_LOOP:
        return None
    if all(_is(arg, ops.NUMBER) for arg in node.args):
        word = "count"
    if len(texts := set(map(said, node.args))) == 1:  # the copies of an experiment
        return f"{word}({texts.pop()}, in {len(node.args)} trials)"
    loop = pattern_in(node.args)
    return loop and "{}({} for {} in {})".format(word, *loop)


def pattern_in(parts: Sequence[Expr]) -> tuple[str, str, str] | None:
    """A typical one of these, its index and that index's range, if they differ only so."""
    terms = [_NUMERAL.split(said(part)) for part in parts]
    first = terms[0]
    if any(term[::2] != first[::2] for term in terms) or not any("[" in text for text in first):
        return None
    columns = [[int(term[at]) for term in terms] for at in range(1, len(first), 2)]
    start = next((column[0] for column in columns if len(set(column)) > 1), None)
    if start is None:
        return None
    index = next(i for i in ("i", "j", "k", "index") if i not in re.findall(r"\w+", "".join(first)))
    for at, column in enumerate(columns):
        if column == list(range(column[0], column[0] + len(column))):
            shift = column[0] - start
            moved = f"{index} {'+' if shift > 0 else '-'} {abs(shift)}"
            is_alone = first[2 * at].endswith("[") and first[2 * at + 2].startswith("]")
            first[2 * at + 1] = index if not shift else moved if is_alone else f"({moved})"
        elif len(set(column)) > 1:
            return None
    return "".join(first), index, f"{start}..{start + len(terms) - 1}"


def _nameless(node: Variable) -> str:
    if isinstance(node, Draw) and node.is_definition:
        return f"({said(node.law)})"
    if isinstance(node, Table) and node.derived and node.law is not None:
        return f"({said(node.law)})"
    if isinstance(node, Table) and not node.args:
        sides = len(node.states)
        if node.states == tuple(range(1, sides + 1)) and len(set(node.row(()))) == 1:
            return f"die({sides})"
    return "the draws" if node.kind is Kind.TUPLE else "the draw"


def is_card(node: Expr) -> bool:
    states = node.states
    if states is None and _is(node, ops.ITEM):  # a place whose number was a symbol
        states = bags.element_of(node.args[0]).states
    return bool(states) and all(state in deck for state in states or ())


def _seen(collection: Expr) -> tuple[Expr, Expr, Expr]:
    """The collection that it is made from, a member of that, and what becomes of the member."""
    if not _is(collection, bags.EACH):
        only = Element(*bags.element_of(collection).signature, "x")
        return collection, only, only
    source, member, inner = _seen(collection.args[0])
    return source, member, image(collection, inner)


def _members(source: Expr, member: Expr, body: Expr) -> str:
    if _is(body, ops.NUMBER):
        body = body.args[0]
    if body is member:
        return said(source)
    if _is(body, ops.ITEM) and is_card(member) and body.args[0] is member:
        return f"{'rank' if body.args[1] is constant(1) else 'suit'}({said(source)})"
    return f"{said(body)} for x in {said(source)}"


def _test(hits: Expr, is_negated: bool = False) -> str | None:
    """What goes inside `count( )`, if these are events."""
    source, member, body = (hits, hits, hits.body) if isinstance(hits, Loop) else _seen(hits)
    body = body.args[0] if _is(body, ops.NUMBER) else body
    if body.kind is not Kind.EVENT or (is_negated and not is_negation(body)):
        return None
    body = body.args[0] if is_negated else body
    if isinstance(hits, Loop):
        return said(hits.with_body(body))
    if (found := _options(body)) is not None and found[0] is member:
        return f"{said(source)}, {found[1]}"
    halves = [found for part in operands(ops.AND, body) if (found := _options(part))]
    if _is(body, ops.AND) and is_card(member) and len(halves) == len(body.args) == 2:
        return f"{said(source)}, ({halves[0][1]}, {halves[1][1]})"
    return _members(source, member, body)


def _options(event: Expr) -> tuple[Expr, str] | None:
    """The one value that an event tests, and what it may be."""
    tests = operands(ops.OR, event)
    if not all(_is(test, ops.EQUAL) and isinstance(test.args[1], Const) for test in tests):
        return None
    [value, *others] = dict.fromkeys(test.args[0] for test in tests)
    if others or not value.flags & RANDOM or isinstance(value, Term):
        return None
    states = [plain_state(test.args[1]) for test in tests]
    is_half = _is(value, ops.ITEM) and is_card(value.args[0])
    words = [(_RANK_NAMES.get(s) if is_half else None) or spell_state(s) for s in states]
    text = words[0] if len(words) == 1 else f"{{{', '.join(words)}}}"
    return (value.args[0], _COLOURS.get(text, text)) if is_half else (value, text)


def _one_of(event: Apply) -> str | None:
    if event.op not in (ops.OR, ops.EQUAL) or (found := _options(event)) is None:
        return None
    value, text = found
    if event.op is ops.EQUAL and value is event.args[0]:
        return None
    return f"{said(value)} {'in' if text.startswith('{') else '='} {text}"


def contents_said(urn: object) -> str | None:
    """As "3 red and 4 blue", for an urn with a few kinds of thing."""
    if (
        not isinstance(urn, Urn)
        or len(urn.states) > _MOST_KINDS
        or kind_of(urn.states) is not Kind.LABEL
    ):
        return None
    kinds = zip(urn.states, urn.counts, strict=True)
    return listed([f"{said(constant(n))} {state_said(state)}" for state, n in kinds if n != 0])
