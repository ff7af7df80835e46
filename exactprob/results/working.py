"""The working behind an answer, as exact data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from exactprob.algebra.formula import Number, divide
from exactprob.algebra.gamma import choose, gamma
from exactprob.algebra.powers import exp, power, sqrt
from exactprob.algebra.special import normal_cdf

_OPERATORS: dict[str, Any] = {
    "+": lambda *parts: sum(parts),
    "-": lambda left, right: left - right,
    "*": lambda *parts: math.prod(parts),
    "/": divide,
    "^": power,
    "choose": choose,
    "factorial": lambda n: gamma(n + 1),
    "exp": exp,
    "sqrt": sqrt,
    "Phi": normal_cdf,
}


SCORE_PLACES = 3  # of a z-score, as a table has it


@dataclass(frozen=True)
class Calc:
    """Arithmetic left undone, so that it can be shown. A part is a number, a name or a Calc.

    Three more operations are only shown: "integral", "series", and "between" for an antiderivative.
    Their parts are a body, its variable and two ends, where None is an infinite one.
    """

    op: str
    parts: tuple[Any, ...]


def calc(op: str, *parts: Any) -> Any:
    return Calc(op, parts) if len(parts) > 1 else parts[0] if parts else int(op == "*")


def call(function: str, argument: Any) -> Calc:
    return Calc(function, (argument,))


SCORE = Calc("score", ())  # stands for z, which is wanted in digits for a table


def times(*parts: Any) -> Any:
    """A product without its factors of 1."""
    return calc("*", *(part for part in parts if isinstance(part, Calc | str) or part != 1))


def raised(base: Any, exponent: Any) -> Any:
    return base if exponent == 1 else calc("^", base, exponent)


def signed_sum(terms: Sequence[tuple[Number, Any]]) -> Any:
    """The sum of multiples of some parts, with a minus sign for a negative multiple.

    A part that is None leaves its multiple as a constant.
    """

    def is_negative(term: tuple[Number, Any]) -> bool:
        return isinstance(term[0], int | Fraction) and term[0] < 0

    total = None
    for scale, part in sorted(terms, key=is_negative) if terms and is_negative(terms[0]) else terms:
        is_taken = total is not None and is_negative((scale, part))
        size = -scale if is_taken else scale
        term = size if part is None else part if size == 1 else calc("*", size, part)
        total = term if total is None else calc("-" if is_taken else "+", total, term)
    return 0 if total is None else total


def worked_out(part: Any) -> Any:
    return _OPERATORS[part.op](*map(worked_out, part.parts)) if isinstance(part, Calc) else part


class Equation(NamedTuple):
    """`name` = `general` = each of `forms` = `numbers` = its value, by `rule`."""

    rule: str
    name: str
    numbers: Any
    general: Any = None
    forms: Sequence[Any] = ()  # such as an integral, and its antiderivative between the limits

    @property
    def value(self) -> Any:
        return worked_out(self.numbers)


class Listing(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]  # of text, numbers and Calcs


class Sentence(NamedTuple):
    parts: Sequence[Any]  # text, numbers, conditions and Calcs


class Opening(Sentence):
    """A sentence that sets out the plan, and so comes before the working of the numbers used."""

    __slots__ = ()


class Premise(Sentence):
    """What the model says of a variable. A document says it once."""

    __slots__ = ()


def say(*parts: Any) -> Sentence:
    return Sentence(list(parts))


def joined(phrases: Iterable[Iterable[Any]], separator: str = ", ") -> list[Any]:
    """Like `str.join`, for phrases that hold formulas as well as words."""
    return [part for phrase in phrases for part in (separator, *phrase)][1:]


class LinearSystem(NamedTuple):
    """Equations in some named unknowns, with the values that solve them."""

    equations: Sequence[tuple[Any, Any]]
    solution: Mapping[str, Number]
    shown: Sequence[str]  # the unknowns whose values are worth printing


class Synopsis(NamedTuple):
    """The method and its sizes, for a calculation that is not written out."""

    text: str


Step: TypeAlias = Equation | Listing | Sentence | LinearSystem | Synopsis | str


def renamed(part: Any, old: str, new: str) -> Any:
    """Working with a shorter name for something."""
    if isinstance(part, Calc):
        return Calc(part.op, tuple(renamed(list(part.parts), old, new)))
    if isinstance(part, list | Equation | Listing | Sentence | Synopsis):
        parts = [renamed(inner, old, new) for inner in part]
        return parts if isinstance(part, list) else type(part)(*parts)
    return part.replace(old, new) if isinstance(part, str) else part
