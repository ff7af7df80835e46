"""What a question comes to, as exact data. `display` turns it into text."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from exactprob.errors import ExactProbError, UndefinedError
from exactprob.model.knowledge import Fact
from exactprob.model.states import State
from exactprob.numbers.conditions import Condition
from exactprob.numbers.formula import Number

ResultKind = Literal[
    "value", "interval", "distribution", "verdict", "depends", "solution", "table", "error"
]


class Range(NamedTuple):
    """All the values that something can take. An end of None is infinite."""

    low: Number | None
    high: Number | None
    low_attained: bool = True
    high_attained: bool = True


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


@dataclass
class Result:
    kind: ResultKind
    value: Any = None
    notes: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)  # under which it holds, or is "yes"
    symbols: list[str] = field(default_factory=list)
    domain: list[Condition] = field(default_factory=list)  # of those symbols
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: ExactProbError | None = None
    examples: list[Example] = field(default_factory=list)
    null_conditions: list[str] = field(default_factory=list)
    conflict: list[Fact] = field(default_factory=list)
    rule: str | None = None  # that the conflict breaks
    books: list[Book] = field(default_factory=list)
    proof: list[Derived] = field(default_factory=list)
    out_of_time: bool = False


class IncoherentError(UndefinedError):
    """The premises contradict each other, so nothing follows. `verdict` has the Dutch book."""

    def __init__(self, message: str, verdict: Result | None = None) -> None:
        super().__init__(message)
        self.verdict = verdict


def failure(error: ExactProbError) -> Result:
    """An error as a result. Contradictory premises keep their conflict and their book."""
    verdict = error.verdict if isinstance(error, IncoherentError) else None
    return (
        replace(verdict, kind="error", value=None, error=error)
        if verdict
        else Result("error", error=error)
    )
