"""Rows that only add up other rows. They are no events, states or cases."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from exactprob.errors import InputError, Place
from exactprob.formats.sheets import Sheet, decimal_places

TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?[:.]?|(sum|summe|gesamt)[:.]?", re.IGNORECASE)
# These may just as well be states, so only the arithmetic can show that they are totals.
_PERHAPS = re.compile(rf"{TOTAL.pattern}|(all|overall)[:.]?|.+ total|total .+", re.IGNORECASE)


def adds_up(sheet: Sheet, total: tuple[int, str], parts: Sequence[tuple[int, str]]) -> bool:
    """Whether a cell is the sum of others, each with its line, to within their rounding."""
    places = (decimal_places(cell) for _, cell in (total, *parts))
    slack = min(sum(Fraction(1, 2 * 10**n) for n in places if n), Fraction(1, 50))
    try:
        gap = sheet.number(total[1], total[0]) - sum(sheet.number(cell, n) for n, cell in parts)
    except InputError:
        return False
    return -slack <= gap <= slack


def without_totals(sheet: Sheet, column: int) -> Sheet:
    """Without each row that totals this column, over all the rows or those that match its other cells."""
    labels = [i for i in range(len(sheet.header)) if i != column]
    words = {
        cell
        for cell in {row[i] for _, row in sheet.rows for i in labels}
        if _PERHAPS.fullmatch(cell)
    }
    marked = {n: row for n, row in sheet.rows if any(row[i] in words for i in labels)}
    plain = [(n, row) for n, row in sheet.rows if n not in marked]
    sizes, wrong = {}, set()
    for line, row in marked.items():
        named = {i: row[i] for i in labels if row[i] and not _is_whole_word(row[i])}
        parts = [(n, r[column]) for n, r in plain if all(_names(c, r[i]) for i, c in named.items())]
        sizes[line] = len(parts)
        if not (parts and adds_up(sheet, (line, row[column]), parts)):
            wrong |= {(i, row[i]) for i in labels if row[i] in words}
            _require_state(sheet, line, column, parts)
    totals = {n for n, row in marked.items() if wrong.isdisjoint(enumerate(row))}
    if all(sizes[line] < 2 for line in totals):
        return sheet
    return sheet._replace(rows=[(n, row) for n, row in sheet.rows if n not in totals])


def _is_whole_word(cell: str) -> bool:
    return bool(_PERHAPS.fullmatch(cell)) and (" " not in cell or bool(TOTAL.fullmatch(cell)))


def _names(label: str, cell: str) -> bool:
    """`Sunny` and `Sunny total` both name the state `Sunny`."""
    return label.casefold() in (
        cell.casefold(),
        f"{cell.casefold()} total",
        f"total {cell.casefold()}",
    )


def _require_state(sheet: Sheet, line: int, column: int, parts: Sequence[tuple[int, str]]) -> None:
    """A last row that is called a total and outweighs all the others is no ordinary state."""
    last, row = sheet.rows[-1]
    if (
        line != last
        or len(parts) < max(2, len(sheet.rows) - 1)
        or not any(map(TOTAL.fullmatch, row))
    ):
        return
    if sheet.number(row[column], line) > max(sheet.number(cell, n) for n, cell in parts):
        raise InputError(
            "this looks like a totals row, but it is not the sum of the others; "
            "delete it, or move it up if it is a state",
            Place(sheet.file, line),
        )


def without_tally(sheet: Sheet) -> Sheet:
    """Cases, without a last row that counts them or adds up their columns."""
    if len(sheet.rows) < 3 or len(sheet.header) < 2:
        return sheet
    *cases, (line, last) = sheet.rows

    def is_label(i: int) -> bool:
        return bool(TOTAL.fullmatch(last[i])) and all(row[i] != last[i] for _, row in cases)

    def is_tally(i: int) -> bool:
        with suppress(InputError):
            sheet.number(last[i], line)
            return all(row[i] != last[i] for _, row in cases) or last[i] == str(len(cases))
        return not last[i]

    columns = range(len(last))
    is_total = any(map(is_label, columns)) and all(is_label(i) or is_tally(i) for i in columns)
    return sheet._replace(rows=cases) if is_total else sheet
