"""What bears an answer out: example distributions, Dutch books and proofs."""

from collections.abc import Sequence
from typing import NamedTuple

from exactprob.algebra.conditions import Condition
from exactprob.algebra.formula import Number
from exactprob.model.knowledge import Fact
from exactprob.model.states import State


class World(NamedTuple):
    states: dict[str, State]
    probability: Number


class Example(NamedTuple):
    """A distribution that shows something to be possible. Worlds of probability 0 are left out."""

    role: str  # "coherent", "low", "high", "counterexample", "holds" or "given null"
    worlds: list[World]
    symbols: dict[str, Number] | None = None


class Bet(NamedTuple):
    """The believer pays stake × price, and gets the stake if the event happens."""

    fact: Fact
    event: str
    condition: str | None  # the bet is called off if this fails
    price: Number
    stake: Number

    @property
    def line(self) -> int:
        return self.fact.place.line


class Payoff(NamedTuple):
    happens: list[bool | None]  # for each bet; None if it is called off
    gains: list[Number]


class Book(NamedTuple):
    """Bets at the believer's own prices that lose whatever happens."""

    bets: list[Bet]
    loss: Number  # the least, over the outcomes in which any bet is on
    payoffs: list[Payoff]  # empty if there are too many outcomes to list
    unless: Condition | None = None  # with symbols: the book wins wherever this fails


class Derived(NamedTuple):
    """One line of a proof, in the notation of the language."""

    claim: str
    reason: str


class Grounds(NamedTuple):
    examples: Sequence[Example] = ()
    null_conditions: Sequence[str] = ()
    conflict: Sequence[Fact] = ()
    rule: str | None = None  # that the conflict breaks
    books: Sequence[Book] = ()
    proof: Sequence[Derived] = ()

    @property
    def conflict_lines(self) -> list[int]:
        return list(dict.fromkeys(fact.place.line for fact in self.conflict if fact.place.line))
