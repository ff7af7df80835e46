"""CSV tables: a joint distribution, a conditional table, or plain cases to count."""

import re
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.exact import spell
from exactprob.errors import InputError, Place
from exactprob.formats.sheets import COUNTS, GROUPED, Sheet, decimal_places, read_sheet
from exactprob.formats.spellings import one_spelling
from exactprob.formats.table_rows import is_rounded_one
from exactprob.formats.total_rows import adds_up, without_tally, without_totals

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
    """The table with each distribution in it scaled to total 1."""
    sheet = _counted(_numbers_last(sheet), len(sheet.header) - 1)
    *names, last = sheet.header
    parents = _parents_named(last)
    if parents and (len(names) != len(parents) + 1 or not set(parents) <= set(names)):
        raise InputError(
            f"{last} needs a column for its variable and for each parent", Place(sheet.file)
        )
    order = sorted(range(len(names)), key=lambda column: names[column] not in parents)
    names, split = [names[column] for column in order], len(parents)
    rows: dict[tuple[str, ...], list[TableEntry]] = {}
    for entry in _entries(sheet, order):
        rows.setdefault(entry.states[:split], []).append(entry)
    if not rows:
        raise InputError("there are no rows under the header", Place(sheet.file))
    are_chances = bool(_CHANCE.fullmatch(last))  # or else counts, which may have any total
    # A spreadsheet drops trailing zeros, so 0.5 beside 0.125 has three places too.
    places = max(decimal_places(cells[-1]) for _, cells in sheet.rows)
    scaled, rescaled = [], 0
    for row in rows.values():
        total = sum(entry.chance for entry in row)
        if not total or (are_chances and not is_rounded_one(Fraction(total), [places] * len(row))):
            message = f"these probabilities total {spell(total)}, not 1"
            if not parents and len(names) > 1:
                heading = f"P({names[-1]} | {', '.join(names[:-1])})"
                message += f"; for a conditional table, head the last column {heading}"
            elif not parents:
                message += "; if the rows are separate forecasts, head their column `event`"
            raise InputError(message, Place(sheet.file, row[0].line))
        if are_chances and total != 1:
            rescaled += 1
        scaled += [entry._replace(chance=entry.chance / total) for entry in row]
    return SheetTable(names[:split], names[split:], scaled, rescaled)


def _parents_named(heading: str) -> list[str]:
    """A and B, in the heading `P(C | A, B)`."""
    match = _CHANCE.fullmatch(heading)
    if not match or not match[1]:
        return []
    _, _, given = match[1].partition("|")
    return [name.strip() for name in re.split("[,;]", given) if name.strip()]


def _entries(sheet: Sheet, order: list[int]) -> list[TableEntry]:
    entries = [
        TableEntry(line, tuple(row[c] for c in order), Fraction(sheet.number(row[-1], line)))
        for line, row in sheet.rows
    ]
    seen: dict[tuple[str, ...], int] = {}
    for line, states, chance in entries:
        place = Place(sheet.file, line)
        if "" in states:
            raise InputError("this row has an empty cell", place)
        if chance < 0:
            raise InputError("this row has a negative number", place)
        if seen.setdefault(states, line) != line:
            raise InputError(f"this row has the same states as line {seen[states]}", place)
    return entries


def _counted(sheet: Sheet, column: int) -> Sheet:
    """With one spelling for each state, the amounts checked, and no row that only totals them."""
    for line, cells in sheet.rows:
        if sheet.header[column].casefold() in COUNTS and GROUPED.fullmatch(cells[column]):
            raise InputError(
                f"{cells[column]} could have decimals or thousands; write it without a separator",
                Place(sheet.file, line),
            )
    sheet = sheet.respelled((i for i in range(len(sheet.header)) if i != column), one_spelling)
    amounts = [(line, row[column]) for line, row in sheet.rows]
    if _CHANCE.fullmatch(sheet.header[column]) and adds_up(sheet, (1, "1"), amounts):
        return sheet  # so `Total` is a state, as in a total loss
    return without_totals(sheet, column)


def read_cases(
    text: str, file: str, wanted: list[str]
) -> tuple[list[str], Counter[tuple[str | None, ...]]]:
    """The columns, and how often each row occurs. A missing value is None."""
    folded = {name.casefold() for name in wanted}
    sheet = read_sheet(
        text,
        file,
        f"the columns {', '.join(wanted)}",
        lambda cells: folded <= {c.casefold() for c in cells},
    )
    counts = COUNTS - folded
    column = max((i for i, c in enumerate(sheet.header) if c.casefold() in counts), default=None)
    cases: Counter[tuple[str | None, ...]] = Counter()
    if column is None:
        sheet = without_tally(sheet.respelled(range(len(sheet.header)), one_spelling))
    else:
        sheet = _counted(sheet, column)
    for line, row in sheet.rows:
        times = 1 if column is None else sheet.number(row.pop(column), line)
        if type(times) is not int or times < 0:
            raise InputError("a count is a whole number, 0 or more", Place(file, line))
        cases[tuple([None if cell.casefold() in _MISSING else cell for cell in row])] += times
    return [name for i, name in enumerate(sheet.header) if i != column], cases
