"""What an answer says, as a document."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Grid, Line, Span, Style
from exactprob.model.results import Result
from exactprob.model.states import State, spell_state
from exactprob.numbers.conditions import Condition, Sign, Whole
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Formula, Number, symbol

_LONG_DIGITS = 120
_LONG_TERMS = 200
_MANY_ROWS = 200


def document(question: str, result: Result, style: Style) -> list[Block]:
    blocks = list(_body(question, result, style))
    ranges = _ranges(result.symbols, result.domain)
    if ranges:
        blocks.append(Line(["for ", *joined(ranges)], "note"))
    if result.conditions and result.kind != "depends":
        blocks.append(Line(["provided that ", *joined([[c] for c in result.conditions])], "note"))
    return blocks + [Line(["note: ", note], "note") for note in result.notes]


def _body(question: str, result: Result, style: Style) -> Iterator[Block]:
    match result.kind:
        case "value":
            yield Line([question, *equals(result.value, style)], "answer")
        case "verdict":
            word = {True: "yes", False: "no", None: "undecided"}[result.value]
            yield Line([question, ": ", word], "answer")
        case "depends":
            conditions = joined([[condition] for condition in result.conditions], " and ")
            yield Line([question, ": yes exactly when ", *conditions], "answer")
        case "distribution":
            yield Line([question, ":"], "answer")
            rows = [[state(key), amount(p, style)] for key, p in result.value.items()]
            yield from grid([], rows, style)
        case "table":
            yield Line([question, ":"], "answer")
            yield from grid(*_table(result.rows, style), style)
        case _:
            yield Line([question, ": ", str(result.error)], "answer")


def joined(cells: Sequence[Cell], separator: str = ", ") -> list[Span]:
    return [span for cell in cells for span in (separator, *cell)][1:]


def state(value: State) -> Cell:
    return [value if isinstance(value, Formula | Fraction) else spell_state(value)]


def amount(value: State, style: Style) -> Cell:
    """A number as "12/29 ≈ 0.4138"."""
    if value is None:
        return ["undefined"]
    sign, *spans = equals(value, style)
    return spans if sign == " = " else [sign.lstrip(), *spans]


def equals(value: State, style: Style) -> list[Span]:
    """What follows a question: " = 12/29 ≈ 0.4138"."""
    if isinstance(value, str | tuple | bool):
        return [" = ", spell_state(value)]
    size = None if style.full else _size_if_long(value)
    near = decimal(value, style.digits)
    if near is None:
        return [" = ", f"{size}; --full shows it" if size else value]
    rounded = [" = " if near[1] else " ≈ ", near[0]]
    if size:
        return [*rounded, f" ({size}; --full shows it)"]
    return [" = ", value, *([] if getattr(value, "denominator", 0) == 1 else rounded)]


def _size_if_long(value: Number) -> str | None:
    if isinstance(value, Formula):
        terms = len(value.top) + len(value.bottom)
        return f"a formula of {terms:,} terms" if terms > _LONG_TERMS else None
    top, bottom = (_digits(abs(part)) for part in (value.numerator, value.denominator))
    if top + bottom <= _LONG_DIGITS:
        return None
    return f"exactly, {top:,} digits" + f" over {bottom:,}" * (value.denominator > 1)


def _digits(value: int) -> int:
    guess = round(math.log10(value or 1))
    return guess + 1 if value >= 10**guess else max(guess, 1)


def grid(header: Sequence[Cell], rows: Sequence[Sequence[Cell]], style: Style) -> list[Block]:
    if style.full or len(rows) <= _MANY_ROWS:
        return [Grid(header, rows)]
    more = f"{len(rows) - _MANY_ROWS:,} more rows; --full shows them"
    return [Grid(header, rows[:_MANY_ROWS]), Line([more], "note")]


def _table(rows: Sequence[dict[str, Any]], style: Style) -> tuple[list[Cell], list[list[Cell]]]:
    values = [row["value"] for row in rows]
    states = list(dict.fromkeys(s for value in values if isinstance(value, dict) for s in value))
    header: list[Cell] = [[name] for name in rows[0]["given"]]
    header += [state(key) for key in states] or [["probability"]]
    body = []
    for row, value in zip(rows, values, strict=True):
        cells = [value and value.get(key, 0) for key in states] or [value]
        body.append([*map(state, row["given"].values()), *(amount(c, style) for c in cells)])
    return header, body


def _ranges(names: Sequence[str], constraints: Sequence[Condition]) -> list[Cell]:
    """The domain as a person would write it: 0 <= p <= 1, whole n >= 1."""
    domain = Domain(constraints)
    whole = {c.formula for c in domain.others if isinstance(c, Whole)}
    cells: list[Cell] = []
    for atom, (low, high, low_closed, high_closed) in domain.spans.items():
        cell: list[Span] = ["whole "] * (symbol(atom) in whole)
        whole.discard(symbol(atom))
        if low is not None and high is not None:
            cell += [low, " <= " if low_closed else " < "]
        cell.append(symbol(atom))
        if high is not None:
            cell += [" <= " if high_closed else " < ", high]
        else:
            cell += [" >= " if low_closed else " > ", low]
        cells.append(cell)
    cells += [["whole ", formula] for formula in whole]
    box = Domain(c for c in constraints if c not in domain.others)
    others = (c for c in domain.others if not isinstance(c, Whole))
    cells += [[c] for c in others if not (isinstance(c, Sign) and box.decide(c))]
    bounded = {str(atom) for atom in domain.spans}
    return cells + [
        ["any ", symbol(name)] for name in names if name not in bounded and not domain.others
    ]
