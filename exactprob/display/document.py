"""A page, apart from the medium: lines and grids of text and exact mathematics.

Text stays a `str` and everything else is mathematics, so a renderer knows what to escape.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactprob.algebra.conditions import Truth
from exactprob.algebra.formula import Formula, Number, Sympy
from exactprob.algebra.to_sympy import to_sympy
from exactprob.display.decimals import DIGITS
from exactprob.results.working import Calc


class Style(NamedTuple):
    digits: int = DIGITS
    full: bool = False  # show fractions and formulas of any length
    steps: bool = False


class Digits(NamedTuple):
    """A number that is exactly this decimal."""

    text: str


# What comes from sympy is a set of solutions, an infinity, or an exported formula.
Inline: TypeAlias = str | Number | Digits | Calc | Truth | Sympy
Cell: TypeAlias = Sequence[Inline]


def brackets(low_closed: bool, high_closed: bool) -> tuple[str, str]:
    """What opens and closes an interval."""
    return "[" if low_closed else "(", "]" if high_closed else ")"


def needs_brackets(whole: Calc, index: int, stacked: bool = False) -> bool:
    """Whether a part of some arithmetic does. `stacked` is for fractions written one above another."""
    part = whole.parts[index]
    if isinstance(part, Calc):
        op = part.op
    elif isinstance(part, Formula):
        if len(part.top) > 1 or part.top.leading_coefficient() < 0:
            op = "+"
        else:
            op = "" if part.atoms == (to_sympy(part),) else "/"
    elif isinstance(part, int | Fraction | Digits):
        negative = part.text[0] == "-" if isinstance(part, Digits) else part < 0
        op = "/" if isinstance(part, Fraction) and part.denominator > 1 else ""
        if negative:
            op = "+"
        if negative and whole.op == "+":
            return index > 0
    else:
        op = ""
    if op in ("", "choose") or whole.op in ("+", "choose"):
        return False
    if whole.op == "^":
        return True
    if op in "+-":
        return whole.op != "-" or index > 0
    return whole.op == "/" and (op == "/" or (op == "*" and index > 0)) and not stacked


@dataclass(frozen=True)
class Line:
    spans: Cell
    role: str = "body"  # or "answer", "note", "equation", and "continued" for its second line


@dataclass(frozen=True)
class Grid:
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]


class Cases(Grid):
    """The pieces of the value that the line before leads up to, each beside its guard."""


Block: TypeAlias = Line | Grid
