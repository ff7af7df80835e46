"""What the rules read off an expression, and how a rule says that it does not fit."""

import itertools
from collections.abc import Iterable, KeysView, Sequence
from typing import Any, TypeVar

from exactprob.algebra.conditions import OPPOSITE
from exactprob.beliefs.event_probabilities import event_for
from exactprob.errors import ExactProbError
from exactprob.model import operations as ops
from exactprob.model.collections import SLICE, SUM, Sample, is_urn, unnamed
from exactprob.model.expression import (
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Const,
    Expr,
    all_of,
    any_of,
    apply,
    constant,
    is_event,
    is_negation,
    operands,
)
from exactprob.model.measures import Prob
from exactprob.model.states import State, truth_of
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw, Table, Variable
from exactprob.working.wording import said

T = TypeVar("T")


class UnsuitedError(ExactProbError):
    """This view does not fit this problem."""


def require(fits: object) -> None:
    if not fits:
        raise UnsuitedError("this view does not fit")


def case_of(variable: Expr, state: State) -> Expr:
    if is_event(variable) and isinstance(state, bool):
        return variable if truth_of(state) else opposite(variable)
    return event_for(variable, state)


def opposite(event: Expr) -> Expr:
    return event.args[0] if is_negation(event) else ~event


def opposite_comparison(event: Expr) -> Expr:
    """As X <= 2 for X > 2, which reads better than a `not`."""
    if isinstance(event, Apply) and event.op.name in OPPOSITE and len(event.args) == 2:
        return apply(ops.COMPARISONS[OPPOSITE[event.op.name]], *event.args)
    return opposite(event)


def both(*events: Expr) -> Expr:
    parts = [part for event in events for part in operands(ops.AND, event) if part is not TRUE]
    return all_of(dict.fromkeys(parts)) if parts else TRUE


def name(event: Expr, given: Expr = TRUE) -> str:
    return said(Prob(event, given))


def named_in(*expressions: Expr) -> KeysView[Expr]:
    """The variables that these mention. In a list, `in` would compare their values."""
    nodes = walk(expressions, lambda node: isinstance(node, Apply))
    return dict.fromkeys(node for node in nodes if not isinstance(node, Apply | Const)).keys()


def ancestry(*expressions: Expr) -> KeysView[Expr]:
    """Every variable that these depend on, parents first."""
    nodes = walk(expressions, lambda node: node.flags & RANDOM)
    return (
        dict[Expr, None]
        .fromkeys(n for n in nodes if isinstance(n, Variable) and n.flags & RANDOM)
        .keys()
    )


def op_of(node: Expr) -> ops.Op | None:
    return node.op if isinstance(node, Apply) else None


def is_defined(variable: Expr) -> bool:
    """Whether it only names an expression."""
    return (isinstance(variable, Table) and variable.derived) or (
        isinstance(variable, Draw) and variable.is_definition
    )


def definition_of(node: Expr) -> Expr:
    """The expression that a name stands for; anything else as it is."""
    while isinstance(node := unnamed(node), Table) and node.derived and node.law is not None:
        node = node.law
    return node


def spelled_out(node: Expr) -> Expr:
    """With its definition in place of every name that has one."""
    while names := {v: d for v in named_in(node) if (d := definition_of(v)) is not v}:
        [node] = rewritten([node], names)
    return node


def draws_in(*expressions: Expr) -> KeysView[Expr]:
    """The variables that these depend on, without those that only name something."""
    return dict.fromkeys(v for v in ancestry(*expressions) if not is_defined(v)).keys()


def is_dealt(*expressions: Expr) -> bool:
    """Whether these turn on an urn, and otherwise only on listed states, so that no calculus applies."""
    draws = draws_in(*expressions)
    hands = [draw for draw in draws if isinstance(draw, Sample) and is_urn(draw.args[1])]
    return bool(hands) and len(hands) + sum(bool(draw.states) for draw in draws) >= len(draws)


def counts_behind(event: Expr) -> list[Expr]:
    """The counts in earlier samples that set the laws of the event's own variables."""
    laws = [arg for variable in named_in(spelled_out(event)) for arg in variable.args]
    nodes = walk(laws, lambda n: op_of(n) is not SUM and (is_defined(n) or op_of(n) is not None))
    return [node for node in nodes if op_of(node) is SUM and node.flags & RANDOM]


def are_unrelated(parts: Sequence[Expr]) -> bool:
    """Whether they share no draw, and so are independent."""
    if any(part.flags & STATED for part in parts):
        return False
    used = [_footprint(part) for part in parts]
    for one, other in itertools.combinations(used, 2):
        for draw in one.keys() & other.keys():
            mine, theirs = one[draw], other[draw]
            if mine is None or theirs is None or mine & theirs:
                return False
    return True


def _footprint(value: Expr) -> dict[Expr, set[int] | None]:
    """Each draw that it depends on; for a `repeat`, with the places if it uses only some."""
    found: dict[Expr, set[int] | None] = {}
    for node in walk([value], lambda node: _places(node) is None):
        if (places := _places(node)) is not None:
            if (earlier := found.setdefault(node.args[0], set())) is not None:
                earlier |= places
        elif isinstance(node, Variable) and node.flags & RANDOM and not is_defined(node):
            found[node] = None
    return found


def _places(node: Expr) -> set[int] | None:
    if op_of(node) not in (ops.ITEM, SLICE) or not isinstance(sample := node.args[0], Sample):
        return None
    ends = [end.value for end in node.args[1:] if isinstance(end, Const) and type(end.value) is int]
    is_free = not (is_urn(sample.args[1]) or any(arg.flags & RANDOM for arg in sample.args))
    return (
        set(range(ends[0], ends[-1] + 1)) if is_free and len(ends) == len(node.args) - 1 else None
    )


def only(items: Iterable[T]) -> T:
    """The one item, where a rule fits only if there is just one."""
    found = list(items)
    require(len(found) == 1)
    return found[0]


def is_settled_by(value: Expr, given: Expr) -> bool:
    """Whether the condition only fixes some variables, and tells nothing else about the value."""
    fixed = pins(given)
    if len(fixed) < len(operands(ops.AND, given)) and given is not TRUE:
        return False
    above = walk([value], lambda node: node not in fixed)
    free = {n for n in above if isinstance(n, Variable) and n not in fixed and not is_defined(n)}
    return free.isdisjoint(ancestry(given))


def with_states(event: Expr, states: dict[Expr, Expr]) -> Expr:
    """The event with some variables at these states, and without the parts that this settles."""
    [changed] = rewritten([event], states)
    op = op_of(changed)
    if op not in (ops.AND, ops.OR):
        return changed
    neutral = constant(op is ops.AND)
    parts = [part for arg in changed.args if (part := with_states(arg, {})) is not neutral]
    settled = [part for part in parts if isinstance(part, Const)]
    return settled[0] if settled else (all_of if op is ops.AND else any_of)(parts)


def number_of(node: Expr) -> Any:
    """The value of an expression with nothing random in it."""
    require(not node.flags & (RANDOM | MEASURE))
    value = fixed_value(node)
    require(not isinstance(value, ops.Undefined))
    return value


def pins(given: Expr) -> dict[Expr, Expr]:
    """The state at which a condition holds each of some variables."""
    found: dict[Expr, Expr] = {}
    for part in operands(ops.AND, given):
        if op_of(part) is ops.EQUAL and isinstance(part.args[1], Const):
            found[part.args[0]] = part.args[1]
        elif isinstance(part, Variable):
            found[part] = TRUE
        elif is_negation(part) and isinstance(part.args[0], Variable):
            found[part.args[0]] = constant(False)
    return {node: state for node, state in found.items() if isinstance(node, Variable)}
