"""A sheet with a row for each event, and a column of prices for each forecaster or bookmaker."""

import re
from collections.abc import Sequence

from exactprob.errors import InputError, Place, listing
from exactprob.formats.forecast_columns import names_events, roles_in
from exactprob.formats.forecasts import WITHDRAWN, Forecasts, read_forecasts
from exactprob.formats.price_cells import NO_PRICE
from exactprob.formats.sheets import Sheet
from exactprob.formats.total_rows import TOTAL

_CHANCE = re.compile(r"\$?(0?[.,]\d+|0|1([.,]0+)?)|[\d.,]+ ?[%¢]")
_ODDS = re.compile(r"\d+([.,/]\d+)?|[-+−]\d{3,}|evens?|evs", re.IGNORECASE)
_NO_PRICES = re.compile(
    r".*(brier|score|error|resol|result|actual|volume|liquid|change|spread|stake|year|\bid\b).*",
    re.IGNORECASE,
)


def is_named_header(cells: Sequence[str]) -> bool:
    return names_events(roles_in(cells)) and len(list(filter(None, cells))) > 1


def read_named_columns(sheet: Sheet) -> Forecasts:
    """As the sheet with a row for each price that it stands for."""
    roles = roles_in(sheet.header)
    rows = [
        row
        for _, row in sheet.rows
        if not any(TOTAL.fullmatch(c) or WITHDRAWN.fullmatch(c) for c in row)
    ]
    cells = {
        column: {row[column] for row in rows if row[column].casefold() not in NO_PRICE}
        for column, name in enumerate(sheet.header)
        if column not in roles.values() and not _NO_PRICES.fullmatch(name)
    }
    cells = {column: own for column, own in cells.items() if own - {"0", "1"}}
    priced = [column for column, own in cells.items() if all(map(_CHANCE.fullmatch, own))]
    heads = ["forecaster", "probability"]
    if not priced and "market" in roles:
        priced = [column for column, own in cells.items() if _are_odds(own)]
        heads = ["bookmaker", "odds"]
    if not priced or heads[0] in roles:
        raise InputError(
            "found no column of prices; head it `probability`, `percent`, `decimal`, `bid` or `ask`",
            Place(sheet.file),
        )
    kept = [column for column in range(len(sheet.header)) if column not in priced]
    long = [
        (line, [*(row[i] for i in kept), sheet.header[column], row[column]])
        for line, row in sheet.rows
        for column in priced
        if row[column].casefold() not in NO_PRICE or heads[0] == "bookmaker"
    ]
    found = read_forecasts(
        sheet._replace(header=[*(sheet.header[i] for i in kept), *heads], rows=long)
    )
    note = f"read as {heads[1]}, each of one {heads[0]}: {listing(sheet.header[i] for i in priced)}"
    return found._replace(notes=[note, *found.notes])


def _are_odds(cells: set[str]) -> bool:
    """Whole numbers, or tenths that are all large, could as well be percentages."""
    is_plain = (re.fullmatch(r"\d+/\d+|[-+−]\d+|\d[.,]\d+", cell) for cell in cells)
    return all(map(_ODDS.fullmatch, cells)) and 2 * sum(map(bool, is_plain)) >= len(cells)
