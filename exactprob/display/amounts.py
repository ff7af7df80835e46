"""Numbers, ranges and states as the cells of a document."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import cast

from exactprob.algebra.balls import is_held
from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Call, Formula, Number, SympyExpr
from exactprob.algebra.from_sympy import is_nested
from exactprob.algebra.real_roots import RealRoot, long_root_in
from exactprob.algebra.significant import Rounding
from exactprob.algebra.solutions import Range
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Grid, Inline, Line, Style, brackets
from exactprob.model.states import State, spell_state
from exactprob.results.rows import Response

_LONG_WORKED = 10**20  # a denominator, above working
_LONG_DIGITS = 120
_LONG_TERMS = 200
_LONG_FORMULA = 2000  # digits in all
_LONG_HELD = 120  # characters
_MANY_PIECES = 40
_MANY_ROWS = 200
_SIMPLE = 10_000  # the largest denominator of a simple fraction


def state(value: State) -> Cell:
    return [value if isinstance(value, Formula | Fraction) else spell_state(value)]


def amount(value: object, style: Style) -> Cell:
    """A number as "12/29 ≈ 0.4138"."""
    if value is None:
        return ["undefined"]
    if isinstance(value, Range):
        return _range(value, style)
    if isinstance(value, Decimal):
        return [f"≈ {_proved(value)}"]
    if isinstance(value, Condition):
        return [value]
    if isinstance(value, list):
        return [" or ".join(map(spell_state, value))]
    if isinstance(value, dict):
        return [", ".join(f"{name} = {spell_state(state)}" for name, state in value.items())]
    sign, *spans = equals(cast(State, value), style)
    return spans if sign == " = " else ["≈ ", *spans]


def _proved(value: Decimal) -> str:
    """A number that came as its digits alone, all of them proved."""
    is_plain = not value or -6 <= value.adjusted() < 15
    return f"{value:f}" if is_plain else f"{value:e}".replace("e+", "e")


def as_shown(digits: int) -> Rounding:
    """The digits that would be shown for any number between two ends.

    None if a short decimal or a simple fraction lies between them, since that may be the number.
    """

    def rounding(low: float | Fraction, high: float | Fraction) -> Decimal | None:
        low, high = Fraction(low), Fraction(high)
        near = decimal(low, digits)
        if near is None or near != decimal(high, digits):
            return None
        simple = Fraction(near[0]), low.limit_denominator(_SIMPLE)
        return None if any(low <= value <= high for value in simple) else Decimal(near[0])

    return rounding


def equals(value: State | SympyExpr | Decimal, style: Style) -> list[Inline]:
    """What follows a question: " = 12/29 ≈ 0.4138"."""
    if isinstance(value, str | tuple | bool):
        return [" = ", spell_state(value)]
    if isinstance(value, Decimal):
        return [" ≈ ", _proved(value)]
    if not isinstance(value, int | Fraction | Formula):  # infinity
        return [" = ", value]
    size = None if style.full else size_if_long(value)
    near = decimal(value, style.digits)
    if near is None:
        if isinstance(value, Formula) and is_nested(value):
            return [
                " = ",
                f"a formula in {len(value.symbols):,} symbols, kept nested; `with` evaluates it",
            ]
        return [" = ", f"{size}; --full shows it" if size else value]
    rounded = [" = " if near[1] else " ≈ ", near[0]]
    if (
        not (size or style.full)
        and has_no_closed_form(value)
        and len(spell_plainly(value)) > _LONG_HELD
    ):
        size = "it has no closed form"
    is_unwieldy = (
        isinstance(value, Fraction) and value.denominator > _LONG_WORKED and not style.full
    )
    if style.steps and (size or is_unwieldy):  # the working has the exact form
        return [*rounded]
    if size:
        return [*rounded, f" ({size}; --full shows it)"]
    if has_no_closed_form(value):
        return [*rounded, ", which is ", value]
    is_whole = not isinstance(value, Formula) and value.denominator == 1
    return [" = ", value] if is_whole else [" = ", value, *rounded]


def has_no_closed_form(value: Number) -> bool:
    """Whether it is held, or has in it a polynomial's root that is known only by its equation."""
    parts = value.parts if isinstance(value, Formula) else ()
    return is_held(value) or any(isinstance(part, RealRoot) for part in parts)


def _formula_size(value: Formula) -> str | None:
    if is_nested(value):
        return None
    if root := long_root_in(value):
        return f"from a polynomial of degree {root.degree:,}"
    inner = (arg for part in value.parts if isinstance(part, Call) for arg in part.args)
    formulas = {value, *(arg for arg in inner if isinstance(arg, Formula))}
    lengths = [
        _digits(abs(int(c))) for f in formulas for p in (f.top, f.bottom) for c in p.coeffs()
    ]
    pieces = len(cases_of(value))
    if pieces > 1:
        is_long = pieces > _MANY_PIECES or sum(lengths) > _LONG_FORMULA
        return f"a formula in {pieces:,} pieces" if is_long else None
    terms = len(value.top) + len(value.bottom)
    if terms > _LONG_TERMS:
        return f"a formula of {terms:,} terms"
    # A constant's digits say all that its numerals would, so it is cut short sooner.
    if sum(lengths) > (_LONG_FORMULA if value.symbols else _LONG_DIGITS):
        if max(lengths) > _LONG_DIGITS:
            return f"a formula with a number of {max(lengths):,} digits"
        return f"a formula with {sum(lengths):,} digits in it"
    return None


def size_if_long(value: Number) -> str | None:
    if isinstance(value, Formula):
        return _formula_size(value)
    top, bottom = (_digits(abs(part)) for part in (value.numerator, value.denominator))
    if top + bottom <= _LONG_DIGITS:
        return None
    over = f" over {bottom:,}" if value.denominator > 1 else ""
    return f"exactly, {top:,} digits{over}"


def _digits(value: int) -> int:
    guess = round(math.log10(value or 1))
    return guess + 1 if value >= 10**guess else max(guess, 1)


def grid(header: Sequence[Cell], rows: Sequence[Sequence[Cell]], style: Style) -> list[Block]:
    if style.full or len(rows) <= _MANY_ROWS:
        return [Grid(header, rows)]
    more = f"{len(rows) - _MANY_ROWS:,} more rows; --full shows them"
    return [Grid(header, rows[:_MANY_ROWS]), Line([more], "note")]


def _range(span: Range, style: Style) -> Cell:
    opening, closing = brackets(span.low_attained, span.high_attained)
    low: Number | str = "-oo" if span.low is None else span.low
    high: Number | str = "oo" if span.high is None else span.high
    cell: list[Inline] = [opening, low, ", ", high, closing]
    lower, upper = (
        (end, True) if isinstance(end, str) else decimal(end, style.digits) for end in (low, high)
    )
    if not (lower and upper):
        return cell
    near = f"{opening}{lower[0]}, {upper[0]}{closing}"
    ends = [end for end in (span.low, span.high) if end is not None]
    if not style.full and any(map(size_if_long, ends)):
        return [f"≈ {near}" if style.steps else f"≈ {near} (--full shows it exactly)"]
    if any(isinstance(end, Formula) or end.denominator > 1 for end in ends):
        cell.append(f" = {near}" if lower[1] and upper[1] else f" ≈ {near}")
    return cell


def rough(value: object, style: Style) -> Cell:
    """Just the decimal, for a crowded table; --full gives the fraction."""
    if isinstance(value, Decimal):
        return [f"≈{_proved(value)}"]
    if isinstance(value, Range) and None not in value[:2]:
        low, high = (rough(end, style) for end in value[:2])
        opening, closing = brackets(value.low_attained, value.high_attained)
        return [opening, *low, ", ", *high, closing]
    near = (
        decimal(cast(Number, value), style.digits)
        if type(value) in (int, Fraction, Formula)
        else None
    )
    if near is None or style.full:
        return [str(value)] if isinstance(value, Response) else amount(value, style)
    return [near[0] if near[1] else f"≈{near[0]}"]
