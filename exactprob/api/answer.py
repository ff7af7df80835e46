"""An answer as Python users get it."""

from fractions import Fraction
from typing import Any

from exactprob.display.answers import document
from exactprob.display.data import as_data
from exactprob.display.document import Style
from exactprob.display.text import plain
from exactprob.errors import ExactProbError
from exactprob.libraries import sympy
from exactprob.model.results import Result, ResultKind
from exactprob.model.states import public_state
from exactprob.numbers.conditions import Condition, as_sympy, every
from exactprob.numbers.domain import Domain
from exactprob.numbers.exact import public
from exactprob.numbers.formula import Formula, Number, Sympy, to_sympy


def exported(part: Any) -> Any:
    """Data with its numbers as Fractions and its formulas as sympy expressions."""
    if type(part) is Fraction:
        return part
    if isinstance(part, dict):
        return {public_state(key): exported(value) for key, value in part.items()}
    if isinstance(part, list):
        return [exported(item) for item in part]
    if isinstance(part, Condition):
        return as_sympy(part)
    if isinstance(part, int | Formula) and not isinstance(part, bool):
        return public(part)
    return public_state(part)


def guarded(value: Any, domain: Domain) -> Any:
    """A bare value, which has no `conditions` beside it to say where it holds.

    A formula shows its own denominator. What cancelled would be lost, so it becomes a Piecewise.
    """
    if not domain.divisors:
        return exported(value)
    needs = domain.conditions()

    def guard(number: Number) -> Any:
        bottom = number.denominator
        shown = bottom.factors() if isinstance(bottom, Formula) else []
        lost = [need for need in needs if need.formula not in shown]
        if not lost:
            return public(number)
        return sympy.Piecewise((to_sympy(number), as_sympy(every(lost))))

    if isinstance(value, dict):
        return {public_state(key): guard(number) for key, number in value.items()}
    return guard(value)


class Answer:
    """The answer to one question. `kind` says which attributes are filled."""

    def __init__(self, question: str, result: Result) -> None:
        self.question = question
        self.result = result

    @property
    def kind(self) -> ResultKind:
        return self.result.kind

    @property
    def value(self) -> Any:
        """A Fraction or formula, a mapping of states to those, or a verdict's True or False."""
        return exported(self.result.value)

    @property
    def conditions(self) -> list[Sympy]:
        """Where a formula holds, or where a verdict that depends on symbols is yes."""
        return list(exported(self.result.conditions))

    @property
    def symbols(self) -> list[str]:
        return self.result.symbols

    @property
    def domain(self) -> list[Sympy]:
        """The values that the symbols range over."""
        return list(exported(self.result.domain))

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(exported(self.result.rows))

    @property
    def notes(self) -> list[str]:
        return self.result.notes

    @property
    def error(self) -> ExactProbError | None:
        """Why a question of `solve` went unanswered."""
        return self.result.error

    @property
    def message(self) -> str | None:
        return str(self.error) if self.error else None

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints for this answer."""
        return as_data(self.question, self.result)

    def __repr__(self) -> str:
        return plain(document(self.question, self.result, Style()))

    def __bool__(self) -> bool:
        if self.kind != "verdict" or self.result.value is None:
            raise TypeError(f"this answer is not a plain yes or no: {self!r}")
        return bool(self.result.value)
