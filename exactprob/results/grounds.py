"""What bears an answer out: example distributions, Dutch books and proofs."""

from collections.abc import Sequence
from typing import NamedTuple

from exactprob.algebra.balls import looks_negative
from exactprob.algebra.conditions import Condition
from exactprob.algebra.formula import Number, divide, symbols_of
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

    @property
    def bookmaker(self) -> str:
        return self.fact.quotes[0].bookmaker if self.fact.quotes else ""


class Payoff(NamedTuple):
    happens: list[bool | None]  # for each bet; None if it is called off
    gains: list[Number]


class Book(NamedTuple):
    """Bets at the believer's own prices that lose whatever happens."""

    bets: list[Bet]
    loss: Number  # the least, over the outcomes in which any bet is on
    payoffs: list[Payoff]  # empty if there are too many outcomes to list
    unless: Condition | None = None  # with symbols: the book wins wherever this fails

    @property
    def is_numeric(self) -> bool:
        return not symbols_of([self.loss, *(bet.stake for bet in self.bets)])

    @property
    def staked(self) -> Number:
        """The sum of the stakes, whether bought or sold."""
        return sum(-bet.stake if looks_negative(bet.stake) else bet.stake for bet in self.bets)

    @property
    def loss_per_unit(self) -> Number:
        """What makes books comparable: the loss grows with the stakes, and this does not."""
        return divide(self.loss, self.staked)


class Tie(NamedTuple):
    """Rows of a sheet that bear on one another, and the names that they have between them."""

    lines: list[int]
    names: list[str]


class Ties(NamedTuple):
    groups: list[Tie]
    alone: list[int]  # the lines of the rows that are tied to no other

    @property
    def tied(self) -> int:
        return len({line for group in self.groups for line in group.lines})


ON_A_SOLVERS_WORD = "a solver found that no counterexample exists; there is no short derivation"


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
    others: Sequence["Grounds"] = ()  # conflicts among unrelated statements, none of them larger
    ties: Ties | None = None  # of a sheet

    @property
    def blamed(self) -> list[Fact]:
        """The conflict, and any other prices that its book bets at."""
        staked = (bet.fact for book in self.books for bet in book.bets)
        return list(dict.fromkeys([*self.conflict, *staked]))

    @property
    def conflict_lines(self) -> list[int]:
        return list(dict.fromkeys(fact.place.line for fact in self.conflict if fact.place.line))
