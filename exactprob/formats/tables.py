"""CSV tables: a joint distribution, a conditional table, or plain cases to count."""

import re
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.exact import spell
from exactprob.errors import InputError, Place
from exactprob.formats.assembly import is_rounding
from exactprob.formats.sheets import COUNTS, Sheet, read_sheet
from exactprob.model.states import truth_of

_CHANCE = re.compile(r"(?:p|pr|prob|probability)\s*(?:\((.*)\))?", re.IGNORECASE)
_COUNT = re.compile(r"counts?|frequency|weight", re.IGNORECASE)
_MISSING = frozenset(("", "?", "na", "n/a", "#n/a", "nan", "null"))


class TableEntry(NamedTuple):
    line: int
    states: tuple[str, ...]  # of the parents, and then of the subjects
    chance: Fraction


class SheetTable(NamedTuple):
    parents: list[str]
    subjects: list[str]  # several, in a joint table
    cells: list[TableEntry]
    rescaled: int


def is_table_header(cells: list[str]) -> bool:
    named = [cell for cell in cells if cell]
    return len(named) > 1 and bool(_number_columns(named))


def _number_columns(header: list[str]) -> list[int]:
    return [i for i, name in enumerate(header) if _CHANCE.fullmatch(name) or _COUNT.fullmatch(name)]


def _numbers_last(sheet: Sheet) -> Sheet:
    column = _number_columns(sheet.header)[-1]

    def moved(row: list[str]) -> list[str]:
        return [*row[:column], *row[column + 1 :], row[column]]

    return sheet._replace(header=moved(sheet.header), rows=[(n, moved(r)) for n, r in sheet.rows])


def read_table(sheet: Sheet) -> SheetTable:
    sheet = _numbers_last(sheet).counted(-1)
    *names, last = sheet.header
    head = _CHANCE.fullmatch(last)
    parents = [
        name.strip()
        for name in re.split("[,;]", ((head and head[1]) or "").partition("|")[2])
        if name.strip()
    ]
    if parents and (len(names) != len(parents) + 1 or not set(parents) <= set(names)):
        raise InputError(
            f"{last} needs a column for its variable and for each parent", Place(sheet.file)
        )
    order = sorted(range(len(names)), key=lambda column: names[column] not in parents)
    cells = [
        TableEntry(line, tuple(row[c] for c in order), Fraction(sheet.number(row[-1], line)))  # type: ignore[arg-type]
        for line, row in _respelled(sheet)
    ]
    seen: dict[tuple[str, ...], int] = {}
    for line, states, chance in cells:
        fault = "an empty cell" if "" in states else "a negative number" if chance < 0 else None
        if fault or seen.setdefault(states, line) != line:
            raise InputError(
                f"this row has {fault or f'the same states as line {seen[states]}'}",
                Place(sheet.file, line),
            )
    names, split = [names[column] for column in order], len(parents)
    rows: dict[tuple[str, ...], list[TableEntry]] = {}
    for cell in cells:
        rows.setdefault(cell.states[:split], []).append(cell)
    places = max(
        (
            len(re.sub(r"^[^.,]*[.,]?|\D", "", row[-1])) + 2 * ("%" in row[-1])
            for _, row in sheet.rows
        ),
        default=0,
    )
    scaled, rescaled = [], 0
    for row in rows.values():
        total = sum(cell.chance for cell in row)
        if not total or (head and not is_rounding(Fraction(total), len(row), places)):
            hint = (
                f"; for a conditional table, head the last column P({names[-1]} | {', '.join(names[:-1])})"
                * (not parents and len(names) > 1)
            )
            raise InputError(
                f"these probabilities total {spell(total)}, not 1{hint}",
                Place(sheet.file, row[0].line),
            )
        rescaled += bool(head) and total != 1
        scaled += [cell._replace(chance=cell.chance / total) for cell in row]
    if not scaled:
        raise InputError("there are no rows under the header", Place(sheet.file))
    return SheetTable(names[:split], names[split:], scaled, rescaled)


def _respelled(sheet: Sheet) -> list[tuple[int, list[str]]]:
    """With each column's "TRUE", "Yes" and the like spelled as it first spells them."""
    first: dict[tuple[int, str], str] = {}
    return [
        (
            line,
            [
                c if truth_of(c) is None else first.setdefault((i, c.casefold()), c)
                for i, c in enumerate(row)
            ],
        )
        for line, row in sheet.rows
    ]


def read_cases(
    text: str, file: str, wanted: list[str]
) -> tuple[list[str], Counter[tuple[str | None, ...]]]:
    """The columns, and how often each row occurs. A missing value is None."""
    folded = {name.casefold() for name in wanted}
    sheet = read_sheet(
        text,
        file,
        lambda cells: folded <= {c.casefold() for c in cells},
        f"the columns {', '.join(wanted)}",
    )
    counts = COUNTS - folded
    column = max((i for i, c in enumerate(sheet.header) if c.casefold() in counts), default=None)
    cases: Counter[tuple[str | None, ...]] = Counter()
    for line, row in _respelled(sheet if column is None else sheet.counted(column)):
        times = 1 if column is None else sheet.number(row.pop(column), line)
        if type(times) is not int or times < 0:
            raise InputError("a count is a whole number, 0 or more", Place(file, line))
        cases[tuple([None if cell.casefold() in _MISSING else cell for cell in row])] += times
    return [name for i, name in enumerate(sheet.header) if i != column], cases
