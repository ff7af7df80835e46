"""A page, apart from the medium: lines and grids of text and exact mathematics.

Text stays a `str` and everything else is mathematics, so a renderer knows what to escape.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from exactprob.display.decimals import DIGITS

Span: TypeAlias = Any  # text, a Number, a Condition or a sympy object
Cell: TypeAlias = Sequence[Span]


class Style(NamedTuple):
    digits: int = DIGITS
    full: bool = False  # show fractions and formulas of any length
    steps: bool = False


@dataclass(frozen=True)
class Line:
    spans: Cell
    role: str = "body"  # "answer" for the headline, "note" for an aside


@dataclass(frozen=True)
class Grid:
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]


Block: TypeAlias = Line | Grid
