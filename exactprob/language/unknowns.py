"""The events and variables that statements bring in just by mentioning them."""

from collections.abc import Callable, Iterable
from typing import cast

from exactprob.algebra.exact import read_decimal
from exactprob.algebra.formula import Number, divide
from exactprob.language.quantity_words import MOMENTS, real_words
from exactprob.language.syntax import Node, arguments
from exactprob.model.laws import require_states
from exactprob.model.quantities import Quantity
from exactprob.model.states import OTHER, State, is_yes_no, same_but_for_case, truth_of
from exactprob.model.variables import Unknown, Variable

_CONNECTIVES = ("and", "or", "not", "implies", "iff", "group", "given")
_TAKE_EVENTS = ("p", "pr", "odds", "independent", "exclusive")
_MEASURES = (*_TAKE_EVENTS[:-1], "e", "var", "sd", "cov", "corr")


def folded(name: str) -> str:
    """The key under which all the letter cases of a name meet."""
    return name.casefold() if len(name) > 1 else name


def states_listed(claim: Node) -> Node | None:
    """The set or range of a claim such as `Weather in {sunny, rainy}`."""
    if claim.kind == "in" and claim.parts[0].is_word and claim.parts[1].kind in ("set", ".."):
        is_endless = any(node.is_infinity for node in claim.parts[1].descendants())
        return None if is_endless and claim.parts[1].kind == ".." else claim.parts[1]
    return None


class Mentions:
    def __init__(self, is_defined: Callable[[str], bool]) -> None:
        self.is_defined = is_defined
        self.spellings: dict[str, str] = {}
        self.states: dict[str, list[State]] = {}
        self.closed: set[str] = set()
        self.events: set[str] = set()  # the names that stand alone where only an event can
        self.symbols: set[str] = set()  # words that stand as numbers, outside any P( )
        self._plain_events: set[str] = set()  # those that do so other than after a moment's bar
        self._comparisons: list[Node] = []
        self._numbers: list[Node] = []  # words that stand where only a random number can

    def claims(self, claims: Iterable[Node]) -> None:
        for claim in claims:
            among = states_listed(claim)
            if (
                among
                and self._is_new(claim.parts[0])
                and self._name(claim.parts[0]) not in self.closed
            ):
                name = self._name(claim.parts[0])
                self.closed.add(name)
                self.states[name] = _range(among) if among.kind == ".." else []
                self._add_states(name, among.parts if among.kind == "set" else ())
            else:
                if claim.is_word:
                    self.events.add(folded(claim.text))
                    self._plain_events.add(folded(claim.text))
                self._note_events(claim)
                self._numbers += filter(self._is_new, real_words(claim))
                self._scan(claim, True, not any(n.is_call(*_MEASURES) for n in claim.descendants()))

    def unknowns(self, elsewhere: Iterable[Node] = ()) -> dict[str, Variable]:
        """The variables. Comparisons `elsewhere` may add states, but no names."""
        named = dict.fromkeys(map(self._name, self._numbers))
        unlisted = [name for name in named if name not in self.closed]
        reals = [name for name in unlisted if folded(name) not in self.events]
        # Then a name after the bar of E(Y | X) is real too, unless it is plainly an event.
        if reals:
            reals = [name for name in unlisted if folded(name) not in self._plain_events]
        for node in self._comparisons:
            if self._is_new(subject := _sides(node)[0]) and self._name(subject) not in reals:
                self._compared(self._name(subject), node)
        bodies = list(elsewhere) if self.states else []
        for body in bodies:
            self._note_events(body)
        for node in (inner for root in bodies for inner in root.descendants()):
            name = self.spellings.get(folded(_sides(node)[0].text)) if _is_test(node) else None
            if name in self.states:
                self._compared(name, node)
        return {
            name: Quantity(name) if name in reals else self._unknown(name)
            for name in self.spellings.values()
        }

    def _note_events(self, root: Node) -> None:
        moments = (node for node in root.descendants() if node.is_call(*MOMENTS))
        after_bars = {part for node in moments for part in arguments(node).after}
        for node in root.descendants():
            for index, part in enumerate(node.parts):
                is_event = node.kind != "group" and _takes_event(node, index, False)
                if part.is_word and is_event and not node.is_call("independent"):
                    self.events.add(folded(part.text))
                    if part not in after_bars:
                        self._plain_events.add(folded(part.text))

    def _unknown(self, name: str) -> Unknown:
        states = self.states.get(name)
        if not states:
            return Unknown(name)
        # A vote may be yes, no or something else, unless it is also used as an event.
        is_event = folded(name) in self.events or any(isinstance(s, bool) for s in states)
        if is_event and name not in self.closed and None not in map(truth_of, states):
            return Unknown(name)
        complete = name in self.closed and (is_yes_no(states) or str not in map(type, states))
        # Even a listed variable gets OTHER: its list is then a fact that a conflict can cite.
        return Unknown(name, tuple(states) if complete else (*states, OTHER))

    def _is_new(self, node: Node) -> bool:
        keyword = node.kind == "name" and node.text.casefold() in ("true", "false")
        return node.is_word and not keyword and not self.is_defined(node.text)

    def _name(self, node: Node) -> str:
        name = self.spellings.setdefault(folded(node.text), node.text)
        if name != node.text and not _is_one_word(name, node.text):
            raise node.error(
                f"{name} and {node.text} differ only in letter case; "
                "spell them alike if they are one, or rename one of them"
            )
        return name

    def _scan(self, node: Node, is_event: bool, is_random: bool) -> None:
        if node.is_word:
            if is_event and self._is_new(node):
                self._name(node)
            elif not (is_event or is_random) and node.text[:1].islower():
                self.symbols.add(node.text)
        elif is_random and _is_test(node):
            self._comparisons.append(node)
            for part in filter(_is_under, node.parts):
                self._scan(part.parts[0], True, True)
            other = _sides(node)[1]
            if node.kind == "compare" and not other.is_word:
                self._scan(other, other.kind in _CONNECTIVES, True)
        else:
            inside = is_random or node.is_call(*_MEASURES)
            for index, part in enumerate(node.parts):
                self._scan(part, _takes_event(node, index, is_event), inside)

    def _compared(self, name: str, test: Node) -> None:
        other = _sides(test)[1]
        if other.is_word and other.text in self.spellings.values():
            if (
                other.text not in self.states.get(name, ())
                and name in self.states.keys() - self.closed
            ):
                raise test.error(f"to compare two variables, list their states: {name} in {{a, b}}")
            if name not in self.states and other.text not in self.states:
                return
        if name not in self.closed:
            self.states.setdefault(name, [])
            self._add_states(name, other.parts if test.kind == "in" else [other])

    def _add_states(self, name: str, nodes: Iterable[Node]) -> None:
        states = self.states[name]
        for node in nodes:
            state = _state(node)
            if state is None and not states and _is_arithmetic(node):
                raise node.error(
                    f"write this as one number, or list the values: {name} in {{1, 2}}"
                )
            if state is None or state in states:
                continue
            is_open = isinstance(state, str) and name not in self.closed
            twin = is_open and same_but_for_case(str(state), states)
            if twin and truth_of(state) is None:
                raise node.error(
                    f"{twin} and {state} differ only in letter case; spell them alike if they are "
                    f"one state, or list the states, as in `{name} in {{{twin}, {state}, ...}}`"
                )
            states.append(state)


def _is_one_word(a: str, b: str) -> bool:
    """Whether they differ just as a word does at the start of a sentence. Aa and aa are no word."""
    return len(a) > 2 and a[1:] == b[1:] and a[1:].islower() and a[0].lower() != a[1]


def _is_test(node: Node) -> bool:
    """Whether it asks if a named variable is in some state."""
    equality = node.kind == "compare" and node.text in ("=", "!=")
    membership = node.kind == "in" and node.parts[1].kind == "set"
    return (equality or membership) and _sides(node)[0].is_word


def _sides(test: Node) -> tuple[Node, Node]:
    """The variable and what it is compared with, for `3 = X` as for `X = 3`."""
    left, right = (part.parts[-1] if _is_under(part) else part for part in test.parts)
    return (right, left) if not left.is_word and _state(left) is not None else (left, right)


def _is_under(node: Node) -> bool:
    return node.is_call("under") and len(node.parts) == 2


def _is_arithmetic(node: Node) -> bool:
    """Whether it works out a number from numbers alone."""
    kinds = {part.kind for part in node.descendants()}
    return "number" in kinds and not any(part.is_word for part in node.descendants())


def _takes_event(node: Node, index: int, is_event: bool) -> bool:
    if node.kind == "group" or (node.kind == "^" and index == 0):
        return is_event
    if node.is_call("under"):
        return is_event or not index
    if node.kind == "if":
        return index % 2 == 0 and index < len(node.parts) - 1
    # In P(A + B) they are taken for events, so that the message can suggest `or`.
    slip = is_event and node.kind in ("sum", "product", "^") and node.parts[index].text != "c"
    return (
        slip
        or node.kind in _CONNECTIVES
        or node.is_call(*_TAKE_EVENTS, "do")
        or (node.is_call("gain") and not index)
    )


def _state(node: Node) -> State | None:
    if node.kind == "negative" and _is_arithmetic(node):
        size = _state(node.parts[0])
        return None if size is None else -cast(Number, size)
    if node.kind == "product" and node.text == "/" and _is_arithmetic(node):
        top, bottom = map(_state, node.parts)
        return (
            divide(cast(Number, top), cast(Number, bottom)) if top is not None and bottom else None
        )
    if node.kind == "name" and node.text.casefold() in ("true", "false"):
        return node.text.casefold() == "true"
    return read_decimal(node.text) if node.kind == "number" else node.text if node.is_word else None


def _range(node: Node) -> list[State]:
    low, high = map(_state, node.parts)
    if type(low) is not int or type(high) is not int or high < low:
        raise node.error("a range of states runs up between two whole numbers, as in 1..6")
    require_states(high - low + 1)
    return list(range(low, high + 1))
