"""The values that a variable takes, and how a typed value finds the state that it means."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Any, Self, TypeAlias, cast

from exactprob.algebra.conditions import Truth
from exactprob.algebra.exact import exact, numeral, public, spell
from exactprob.algebra.formula import Formula, Number
from exactprob.errors import InputError, listing, suggestion

State: TypeAlias = bool | str | Number | tuple["State", ...]  # a str is a label
# Whatever an expression can come to: a state, a law, a condition on symbols, `Undefined`, or a
# lookup table. The expression's `Kind` says which, so a type checker cannot.
Computed: TypeAlias = Any

OTHER = "(other)"  # stands for all the states of a stated variable that no statement names
_LETTER_NAMES = re.compile(r".|(?:(.)\1)+")  # a letter, or pairs of one as in AaBb
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Kind(Enum):
    """What an expression's values are. Each member's value is its name in messages."""

    EVENT = "an event"
    NUMBER = "a number"
    LABEL = "a label"
    TUPLE = "a tuple"
    MIXED = "a mixture of kinds"
    LAW = "a distribution"

    __hash__ = object.__hash__  # Enum's own is written in Python, and slow


class ClosedForm:
    """A distribution that is known by formulas, and not by a list of its states."""


@dataclass(frozen=True)
class Either(ClosedForm):
    """One state or distribution where a condition on stand-ins holds, and another elsewhere."""

    test: Truth
    then: Computed
    otherwise: Computed


class NumberedLabels(tuple[State, ...]):
    """The states of a variable that has a number for each label, such as 10 for low."""

    numbers: Sequence[Number]

    def __new__(cls, labels: Iterable[State], numbers: Sequence[Number] = ()) -> Self:
        states = super().__new__(cls, labels)
        states.numbers = numbers
        return states


_KINDS = {bool: Kind.EVENT, str: Kind.LABEL, tuple: Kind.TUPLE}
_KINDS |= dict.fromkeys((int, Fraction, Formula), Kind.NUMBER)


def kind_of(states: Iterable[Computed]) -> Kind:
    return _kind_of_types(frozenset(map(type, states)))


@cache
def _kind_of_types(types: frozenset[type]) -> Kind:
    return common_kind(_KINDS.get(cls, Kind.LAW) for cls in types)


def common_kind(kinds: Iterable[Kind]) -> Kind:
    seen = set(kinds)
    if len(seen) == 1:
        return seen.pop()
    if Kind.LAW in seen:
        return Kind.LAW
    return Kind.NUMBER if seen == {Kind.EVENT, Kind.NUMBER} else Kind.MIXED


def as_state(value: object) -> State:
    """A Python value as a state."""
    if isinstance(value, bool) or type(value) in (int, str):
        return cast(State, value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, tuple):
        return tuple(map(as_state, value))
    if type(value).__name__ == "bool":  # numpy's
        return bool(value)
    return exact(value)


def public_state(state: State) -> Any:
    """For Python users: its formulas become sympy expressions."""
    if isinstance(state, tuple):
        return tuple(map(public_state, state))
    return public(state) if isinstance(state, Formula) else state


def spell_state(state: State) -> str:
    if isinstance(state, tuple):
        parts = (f'"{p}"' if isinstance(p, str) and "," in p else spell_state(p) for p in state)
        return f"({', '.join(parts)})"
    if isinstance(state, bool):
        return str(state).lower()
    return state if isinstance(state, str) else spell(exact(state))


def truth_of(state: State) -> bool | None:
    """What a state such as "yes" or "FALSE" says, if it is one of those."""
    if isinstance(state, str):
        return _TRUTH.get(state.casefold())
    return state if isinstance(state, bool) else None


def is_yes_no(states: Sequence[State]) -> bool:
    truths = [truth_of(state) for state in states[:3]]
    return None not in truths and len(set(truths)) == len(states)


def same_but_for_case(word: str, options: Iterable[State]) -> str | None:
    """The one option that a word matches when case is ignored.

    Case is all that tells A from a, or the genotype Aa from aa, so such a word matches only itself.
    """
    word = unicodedata.normalize("NFC", word)  # as files are read
    folded = word.casefold()
    matches = [o for o in options if isinstance(o, str) and o.casefold() == folded]
    if len(matches) != 1 or (matches[0] != word and _LETTER_NAMES.fullmatch(folded)):
        return None
    return matches[0]


def find_state(value: State, states: Sequence[State]) -> State | None:
    """The state that a value means: itself, another case of it, "1" for 1, or "yes" for true."""
    if value in states:
        return states[states.index(value)]
    if isinstance(value, tuple):
        fits = (s for s in states if isinstance(s, tuple) and len(s) == len(value))
        pairs = ((s, zip(value, s, strict=True)) for s in fits)
        found: list[State] = [
            s for s, parts in pairs if all(find_state(v, [p]) is not None for v, p in parts)
        ]
    elif isinstance(value, str) and (other_case := same_but_for_case(value, states)):
        return other_case
    else:
        meaning = _meaning(value)
        found = [s for s in states if meaning is not None and _meaning(s) == meaning]
    return found[0] if len(found) == 1 else None


def _meaning(state: State) -> Hashable:
    if not isinstance(state, str):
        itself: Hashable = state
        return itself
    truth = truth_of(state)
    return numeral(state) if truth is None else truth


def match_state(value: State, states: Sequence[State], owner: str) -> State:
    """Like `find_state`, but an error names the states that there are."""
    state = find_state(value, states)
    if state is None:
        names, word = [spell_state(state) for state in states], spell_state(value)
        raise InputError(
            f"{owner} has no state {word}; its states are {listing(names)}"
            + suggestion(word, names[:1000])
        )
    return state


def in_order(states: Iterable[State]) -> list[State]:
    """Numbers ascending, true before false, and labels as they came."""
    states = list(states)
    kinds = set(map(type, states))
    if kinds <= {int, Fraction, bool}:
        return sorted(cast(list[Any], states), reverse=kinds == {bool})
    return states
