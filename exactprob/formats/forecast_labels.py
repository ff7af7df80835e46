"""Which of a sheet's columns name the match, the market and the event.

Headings do not settle it. `Outcome` may be what is priced or what happened, and an `event` may hold
markets as well as lie in one. So the cells decide.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from exactprob.errors import InputError, Place
from exactprob.formats.price_cells import NO_PRICE
from exactprob.formats.sheets import Sheet
from exactprob.model.states import truth_of

_SIDE_TAKEN = re.compile(
    r"side|position|direction|(my )?(answer|guess|pick|call|bet)", re.IGNORECASE
)
_SIDES = frozenset(("home", "draw", "away", "tie", "1", "x", "2", "h", "d", "a"))


def settled_roles(sheet: Sheet, roles: Mapping[str, int], notes: list[str]) -> dict[str, int]:
    """The roles, with the columns that name things sorted into a match, a market and an event."""
    roles = {**roles, **_side_taken(sheet, roles)}
    is_result = _is_result(sheet, roles)
    question = roles.pop("event", roles.pop("title", None))
    outcome, option = roles.pop("outcome", None), roles.pop("option", None)
    market = roles.pop("market", None)
    wider = [column for column in (question, market) if column is not None]
    if outcome is not None and is_result:
        notes.append(
            f"the column {sheet.header[outcome]} is taken to say what happened, and is not used"
        )
        outcome = None
    if outcome is None and (len(wider) < 2 or _is_yes_no(sheet, option)):
        outcome = option
    if outcome is not None:
        names = [*wider, outcome]
        if outcome == option:
            roles["option"] = outcome
    else:  # a market holds events, unless each market is one question about an event
        names = wider[::-1]
        markets = sheet.column(wider[1]) if len(wider) == 2 else []
        if len(set(markets)) == len(markets) > len(set(sheet.column(names[-1]))) and markets:
            names = wider
    roles["event"] = names.pop()
    if names:
        roles["market"] = names.pop()
    if names and "match" not in roles:
        roles["match"] = names.pop()
    if "market" not in roles and _are_sides(sheet, roles, is_named=outcome is not None):
        roles["winner"] = roles["event"]
    return roles


def _side_taken(sheet: Sheet, roles: Mapping[str, int]) -> dict[str, int]:
    """A column of Yes and No may say which side of each question the price is for."""
    for column, name in enumerate(sheet.header):
        if "option" in roles or not (_SIDE_TAKEN.fullmatch(name) and _is_yes_no(sheet, column)):
            continue
        if name.casefold() in ("side", "position"):
            return {"option": column}
        for line, row in sheet.rows:
            if truth_of(row[column]) is False:
                raise InputError(
                    f"this price could be for the event, or for the `{row[column]}` under `{name}`; add "
                    "`notes` to that heading for the first, or head it `side` for the second",
                    Place(sheet.file, line),
                )
    return {}


def without_lone_subtitles(sheet: Sheet, roles: Mapping[str, int]) -> Sheet:
    """A subtitle is an outcome where rows share a title. Elsewhere it only repeats the title."""
    if "subtitle" not in roles:
        return sheet
    column = roles["subtitle"]
    title = next((roles[role] for role in ("event", "title", "market") if role in roles), column)
    counts = Counter(name for name, _ in {(row[title], row[column]) for _, row in sheet.rows})
    rows = [
        (line, row if counts[row[title]] > 1 else [*row[:column], "", *row[column + 1 :]])
        for line, row in sheet.rows
    ]
    return sheet._replace(rows=rows)


def _is_yes_no(sheet: Sheet, column: int | None) -> bool:
    return column is not None and all(truth_of(cell) is not None for cell in sheet.column(column))


def _is_result(sheet: Sheet, roles: Mapping[str, int]) -> bool:
    """Whether `outcome` says how each question turned out, as it does in a record of forecasts."""
    wider = [roles[role] for role in ("event", "title", "market") if role in roles]
    if "outcome" not in roles or not wider:
        return False
    results = {(*(row[i] for i in wider), row[roles["outcome"]]) for _, row in sheet.rows}
    if len({result[:-1] for result in results}) < len(results):
        return False
    if "option" in roles:
        return True
    if _is_yes_no(sheet, roles["outcome"]):  # in a market, it is the side that is priced
        return "probability" in roles and "market" not in roles
    said = {result[-1].casefold() for result in results} - NO_PRICE
    return all(cell in ("0", "1") or truth_of(cell) is not None for cell in said)


def _are_sides(sheet: Sheet, roles: Mapping[str, int], is_named: bool) -> bool:
    """Whether, with no market named, the events are the ways in which a match can end."""
    matches = [(match_of(roles, row), row[roles["event"]].casefold()) for _, row in sheet.rows]
    if not all(match for match, _ in matches):
        return False
    is_race = is_named and not any(side in _SIDES for _, side in matches)
    return is_race or all(side in _SIDES or side in match.casefold() for match, side in matches)


def match_of(roles: Mapping[str, int], row: Sequence[str]) -> str:
    if "home" in roles and "away" in roles:
        return f"{row[roles['home']]} v {row[roles['away']]}"
    return row[roles["match"]] if "match" in roles else ""
