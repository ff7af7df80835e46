"""What a question comes to, as exact data. `display` turns it into text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Number, Sympy
from exactprob.algebra.solutions import Range
from exactprob.algebra.spans import Span
from exactprob.errors import ExactProbError, UndefinedError
from exactprob.model.knowledge import Fact
from exactprob.model.states import State

ResultKind = Literal[
    "value",
    "interval",
    "distribution",
    "verdict",
    "depends",
    "solution",
    "table",
    "estimate",
    "error",
]


class Response(NamedTuple):
    """An answer as a function of one parameter x: (a·x + b)/(c·x + d)."""

    a: int
    b: int
    c: int
    d: int

    def __call__(self, x: Fraction | int) -> Fraction:
        return Fraction(self.a * x + self.b, self.c * x + self.d)

    def slope(self, x: Fraction) -> Fraction:
        return (self.a * self.d - self.b * self.c) / (self.c * x + self.d) ** 2

    def ends(self) -> list[Fraction]:
        """Its least and greatest values for x in [0, 1]."""
        return sorted([self(0), self(1)])

    def __str__(self) -> str:
        a, b, c, d = map(spell, self)
        return f"({a}*x + {b})/({c}*x + {d})".replace("+ -", "- ")


class Rows(Sequence[dict[str, Any]]):
    """The rows of a long table, each worked out when it is read."""

    def __init__(self, count: int, row: Callable[[int], dict[str, Any]]) -> None:
        self._positions, self._row = range(count), row

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._positions[index]
        return self._row(chosen) if isinstance(chosen, int) else list(map(self._row, chosen))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class Chart(NamedTuple):
    """What a picture of an answer needs, beyond the answer."""

    kind: Literal["formula", "tornado"]
    title: str
    spans: Mapping[Sympy, Span] = {}
    present: Mapping[Sympy, Number] = {}
    threshold: Number | None = None
    allowed: Sequence[Condition] = ()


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
    rows: Sequence[dict[str, Any]] = field(default_factory=list)
    error: ExactProbError | None = None
    examples: list[Example] = field(default_factory=list)
    null_conditions: list[str] = field(default_factory=list)
    conflict: list[Fact] = field(default_factory=list)
    rule: str | None = None  # that the conflict breaks
    books: list[Book] = field(default_factory=list)
    proof: list[Derived] = field(default_factory=list)
    out_of_time: bool = False
    enclosure: bool = False  # an interval that may be wider than the true range
    at: list[dict[Sympy, Number]] = field(default_factory=list)  # where extremes are reached
    settings: list[dict[str, State]] = field(default_factory=list)  # the likeliest, with any ties
    probability: Number | None = None  # of each of those
    path: str | None = None  # that is open between two variables
    error_range: Range | None = None  # of an estimate
    chart: Chart | None = None
    origin: Any = field(default=None, compare=False, repr=False)  # the question and the knowledge
    is_changed: bool = False  # whether `do` or a decision has changed the model in `origin`

    def __getstate__(self) -> dict[str, Any]:
        """An answer sent to another process does not take its whole model along."""
        return vars(self) | {"origin": None}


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
