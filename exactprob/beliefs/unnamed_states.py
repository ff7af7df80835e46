"""Where it matters that a variable may have states that no statement names.

One stand-in state serves for all of those, and a value that a question names is split off from it.
That is exact until the variable is used as a number, is compared with another or with a symbol, or is
said to be independent in each of its states.

After `P(N = 1) = 0.3`, N is 1 or the stand-in. Asking `P(N = 2)?` makes it 1, 2 or the stand-in.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from exactprob.beliefs.bounds import bounds
from exactprob.beliefs.premises import premises_of
from exactprob.errors import InputError, Place
from exactprob.model import operations as ops
from exactprob.model.expression import STATED, SYMBOLIC, Apply, Const, Expr, apply, constant
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Independence, Prob
from exactprob.model.states import OTHER, Kind, State, spell_state
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Unknown

_PASSING_ON = (ops.TUPLE, ops.ITEM, ops.IF)


def widened(roots: Sequence[Expr]) -> dict[Expr, Expr]:
    """Each variable that is compared with new values, as one that has those among its states."""
    new: dict[Unknown, dict[State, None]] = {}
    for value, states in _meetings(roots):
        for part in _open_variables(value):
            for state in states:
                if state not in part.states:
                    new.setdefault(part, {})[state] = None
    return {
        old: Unknown(repr(old), (*(s for s in old.states if s != OTHER), *states, OTHER))
        for old, states in new.items()
    }


def _meetings(roots: Sequence[Expr]) -> Iterator[tuple[Expr, Sequence[State]]]:
    """Each value whose stand-in has to be told from some states, with those states."""
    for node in walk(roots, lambda node: node.flags & STATED):
        if _is_equality(node):
            for literal in (a for a in node.args if _is_literal(a) and isinstance(a, Const)):
                yield from ((arg, _members(literal.value)) for arg in node.args)
    # A distribution tells all its outcomes apart, as the X and the 7 of `if A then X else 7`.
    for target in (part for root in roots if root.flags & STATED for part in _components(root)):
        if _open_variables(target):
            states = target.states or [s for part in _sources(target) for s in _own_states(part)]
            yield target, states


def _members(state: State) -> list[State]:
    return [m for part in state for m in _members(part)] if isinstance(state, tuple) else [state]


def _own_states(node: Expr) -> Sequence[State]:
    if isinstance(node, Const) and _is_literal(node) and node.kind is not Kind.LAW:
        return _members(node.value)
    return node.states or ()


def _components(value: Expr) -> list[Expr]:
    if isinstance(value, Draw) and value.is_definition and value.kind is Kind.TUPLE:
        return _components(value.law)
    if isinstance(value, Apply) and value.op is ops.TUPLE:
        return [part for arg in value.args for part in _components(arg)]
    return [value]


def _sources(value: Expr) -> Iterable[Expr]:
    """The nodes whose states can become this one's, or members of it."""
    return walk(
        [value], lambda node: isinstance(node, Apply | Draw) and node.kind is not Kind.EVENT
    )


def _open_variables(value: Expr) -> list[Unknown]:
    return [part for part in _sources(value) if isinstance(part, Unknown) and OTHER in part.states]


def _is_equality(node: Expr) -> bool:
    return isinstance(node, Apply) and node.op.name in ("=", "!=")


def _is_number(node: Expr) -> bool:
    return isinstance(node, Apply) and node.op is ops.NAMED_NUMBER


def _is_literal(node: Expr) -> bool:
    return isinstance(node, Const) and not node.flags & SYMBOLIC


def require_listed(roots: Sequence[Expr], knowledge: Knowledge) -> None:
    """Refuse such a use, unless the other facts leave no probability for the unnamed states."""
    used = {fact: list(_used_whole([fact.claim], is_asked=False)) for fact in knowledge.facts}
    variables = dict.fromkeys(
        [*_used_whole(roots, is_asked=True), *(v for vs in used.values() for v in vs)]
    )
    if not variables:
        return
    for fact in (fact for fact in used if used[fact]):
        # A conflict would leave out the prices that close the list, so a statement needs the list.
        for node in filter(_is_number, walk([fact.claim])):
            raise _unlisted(node.args[0], fact.place)
    others = tuple(fact for fact in used if not used[fact])
    premises = premises_of(replace(knowledge, facts=others) if any(used.values()) else knowledge)
    if premises.verdict().value is False:
        return
    for variable in variables:
        ledger = knowledge.ledger()
        if bounds(Prob(apply(ops.EQUAL, variable, constant(OTHER))), premises, ledger).value != 0:
            raise _unlisted(variable)


def _unlisted(variable: Expr, place: Place | None = None) -> InputError:
    named = (spell_state(state) for state in variable.states or () if state != OTHER)
    return InputError(
        f"{variable!r} may have states that no statement names, and that matters here; "
        f"list them all, as in `{variable!r} in {{{', '.join(named)}, ...}}`",
        place,
    )


def _used_whole(roots: Iterable[Expr], is_asked: bool) -> Iterator[Expr]:
    """The variables with a stand-in that are used state by state."""
    for node in walk(roots, lambda node: node.flags & STATED):
        parts: Sequence[Expr] = ()
        if isinstance(node, Independence):
            parts = [*node.each, *(node.members if is_asked else ())]
        elif _is_number(node):
            parts = node.args[:1]
        elif _is_equality(node) and not any(map(_is_literal, node.args)):
            parts = node.args
        elif isinstance(node, Apply) and not _is_equality(node) and node.op not in _PASSING_ON:
            parts = [arg for arg in node.args if arg.kind is Kind.TUPLE]  # as in distinct((V, W))
        for part in parts:
            yield from [part] if OTHER in (part.states or ()) else _open_variables(part)
