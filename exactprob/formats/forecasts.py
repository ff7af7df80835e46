"""A sheet of forecasts, market prices or odds, with a row for each event."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from exactprob.errors import InputError, Place, listing
from exactprob.formats import forecast_columns as columns
from exactprob.formats.context_columns import Context, context_columns
from exactprob.formats.forecast_labels import match_of, settled_roles, without_lone_subtitles
from exactprob.formats.price_cells import (
    NO_PRICE,
    PriceCell,
    PriceReader,
    bare_numbers,
    is_out_of_100,
)
from exactprob.formats.sheets import Sheet
from exactprob.formats.spellings import key_of, one_spelling
from exactprob.formats.threshold_words import thresholds_in
from exactprob.formats.total_rows import TOTAL, adds_up
from exactprob.model.states import truth_of

_RELATIONS = {"low": ">=", "bid": ">=", "no bid": ">=", "lay": ">="}
_RELATIONS |= {"high": "<=", "ask": "<=", "no ask": "<=", "back": "<="}
_BLANK = re.compile(r" ?(?:_{2,}|\.{3}|…) ?")
_OPEN_END = re.compile(
    r"\b(?:by|before|above|below|over|under|than|least|most|reach)$", re.IGNORECASE
)
_REMARKS = re.compile(
    r"id|#|no|row|notes?|comments?|remarks?|rationale|url|link|volume|liquidity|size|weight",
    re.IGNORECASE,
)
WITHDRAWN = re.compile(
    r"n/?r|non[ -]?runner|wd|withdrawn|scr|scratched|removed|void(ed)?|annulled", re.IGNORECASE
)
_IN_USE = (
    "event",
    "market",
    "condition",
    "bookmaker",
    "venue",
    "forecaster",
    "line",
    "exclusive",
    "complete",
    *columns.PRICES,
)
_SUBJECTS = re.compile(
    r"(player|team|city|location|country|state|region|asset|stock|company)([ _]?name)?|description",
    re.IGNORECASE,
)


class RowPrice(NamedTuple):
    relation: str
    cell: PriceCell
    cells: Mapping[str, str]  # of its row, by heading
    bookmaker: str = ""
    is_against: bool = False  # whether it prices the event's not happening


class Forecast(NamedTuple):
    line: int
    event: str
    condition: str
    market: str  # of which the event is one outcome
    bounds: list[RowPrice]
    forecaster: str = ""
    weight: str = "1"
    # If the row says whether only one of its market's outcomes can happen.
    exclusive: bool | None = None
    complete: bool | None = None  # likewise, whether they are all listed
    scope: str = ""  # what sets it apart from rows that read alike


class Forecasts(NamedTuple):
    rows: list[Forecast]
    notes: list[str]
    by: list[str]  # the columns whose values are checked one at a time
    contexts: Sequence[Context] = ()


def is_joint_table(sheet: Sheet) -> bool:
    """Whether a heading such as `Outcome` is just a variable's name, and the rows total 1."""
    roles = columns.roles_in(sheet.header)
    if "probability" not in roles or roles.keys() & {"forecaster", "bookmaker", "condition"}:
        return False
    rows = [(n, row) for n, row in sheet.rows if not any(map(TOTAL.fullmatch, row))]
    named = [roles[role] for role in ("event", "outcome") if role in roles]
    named = [column for column in named if sheet.header[column].casefold() != "prediction"]
    if named and (len(named) > 1 or "market" in roles or len(sheet.header) < 3):
        return False
    if (
        "event" not in roles
        and not named
        and len(roles) < len(sheet.header)
        and "option" not in roles
    ):
        labels = [roles[role] for role in ("title", "market") if role in roles]
        if len({tuple(row[i] for i in labels) for _, row in rows}) < len(rows):
            return True  # so that a wrong total is an error
    if named and len({key_of(row[named[0]]) for _, row in rows}) == len(rows):
        return False
    return adds_up(sheet, (1, "1"), [(n, row[roles["probability"]] or "0") for n, row in rows])


def read_forecasts(sheet: Sheet) -> Forecasts:
    columns.require_one_each(sheet)
    notes: list[str] = []
    roles = columns.roles_in(sheet.header)
    if roles.keys() & columns.TWO_SIDED:  # the last trade is history, and cannot be bet at
        roles = {
            r: c for r, c in roles.items() if r not in (*columns.POINT_PRICES, "no", "low", "high")
        }
    sheet = _without_totals(_respelled(sheet, roles), roles, notes)
    sheet = _without_non_runners(sheet, roles, notes)
    if not sheet.rows:
        raise InputError("there are no rows under the header", Place(sheet.file))
    sheet = without_lone_subtitles(sheet, roles)
    roles = settled_roles(sheet, roles, notes)
    readers = _readers(sheet, roles, notes)
    rows = [_forecast(sheet, roles, readers, line, row) for line, row in sheet.rows]
    if "line" in roles:
        rows = list(_with_lines(rows, [row[roles["line"]] for _, row in sheet.rows]))
    for column, name in enumerate(sheet.header):
        if column not in (roles["event"], roles.get("market")) and _SUBJECTS.fullmatch(name):
            rows = _with_subjects(rows, sheet.column(column), name.casefold() == "description")
    by = _parting_columns(sheet, roles, rows)
    if by:
        notes.append(
            f"`coherent by {', '.join(by)}?` keeps apart the rows that differ there; "
            "other questions take them to be about the same events"
        )
    taken = {roles.get(role) for role in _IN_USE}
    spare = (i for i, name in enumerate(sheet.header) if i not in taken and name not in by)
    return Forecasts(rows, notes, by, context_columns(sheet, spare))


def _without_non_runners(sheet: Sheet, roles: Mapping[str, int], notes: list[str]) -> Sheet:
    """Bets on a runner that is withdrawn are void, so its price can be in no book."""
    said = [roles[role] for role in ("status", *columns.PRICES) if role in roles]
    gone = {n for n, row in sheet.rows if any(WITHDRAWN.fullmatch(row[i]) for i in said)}
    if gone:
        notes.append(f"left out as withdrawn: line {listing(sorted(gone))}")
    return sheet._replace(rows=[(line, row) for line, row in sheet.rows if line not in gone])


def _respelled(sheet: Sheet, roles: Mapping[str, int]) -> Sheet:
    prices = {roles[role] for role in columns.PRICES if role in roles}
    return sheet.respelled([i for i in range(len(sheet.header)) if i not in prices], one_spelling)


def _without_totals(sheet: Sheet, roles: Mapping[str, int], notes: list[str]) -> Sheet:
    """`Total` may name a market, as in goals, so only a row's last label makes it a totals row."""
    naming = ("option", "outcome", "event", "title", "market", "match")
    labels = [*(roles[role] for role in naming if role in roles), *range(len(sheet.header))]
    price = next(roles[role] for role in columns.PRICES if role in roles)
    kept: list[tuple[int, list[str]]] = []
    dropped, start = [], 0
    for line, row in sheet.rows:
        label = next((row[i] for i in labels if row[i]), "")
        is_total = bool(TOTAL.fullmatch(label))
        if re.fullmatch(r"(all|overall|.+ total|total .+):?", label, re.IGNORECASE):
            spans = ([(n, r[price]) for n, r in span] for span in (kept[start:], kept))
            is_total |= any(len(s) > 1 and adds_up(sheet, (line, row[price]), s) for s in spans)
        if is_total:
            dropped.append(line)
            start = len(kept)
        else:
            kept.append((line, row))
    if dropped:
        notes.append(f"left out as totals: line {listing(dropped)}")
    return sheet._replace(rows=kept)


def is_open(market: str) -> bool:
    return bool(_BLANK.search(market) or _OPEN_END.search(market.rstrip("?: ")))


def worded(market: str, outcome: str) -> str:
    """`Ceasefire by...?` with the outcome `June 30` is `Ceasefire by June 30`."""
    market = market.rstrip("?: ")
    if _BLANK.search(market):
        return _BLANK.sub(lambda _: f" {outcome} ", market, count=1).strip()
    return f"{market} {outcome}" if is_open(market) else f"{market}: {outcome}"


def _readers(sheet: Sheet, roles: Mapping[str, int], notes: list[str]) -> dict[str, PriceReader]:
    priced = [role for role in columns.PRICES if role in roles]
    chances = [r for r in priced if r not in (*columns.ODDS, "back", "lay")]
    headed = {role for role in chances if columns.is_in_hundredths(sheet.header[roles[role]])}
    cells = [cell for role in chances if role not in headed for cell in sheet.column(roles[role])]
    styles = {role: "decimal" if role in ("back", "lay") else role for role in priced}
    styles |= {role: "percent" if role in headed else "probability" for role in chances}
    numbers = bare_numbers(cells)
    is_signed = any(re.fullmatch(r"[-+−]\d{3,}", cell) for cell in cells)
    if chances == ["price"] and not headed and (is_signed or (numbers and min(numbers) > 1)):
        is_cents = not is_signed and all(type(n) is int and n <= 100 for n in numbers)
        if "bookmaker" in roles or is_signed:
            styles["price"], cells = "odds", []
        elif not is_cents:
            raise InputError(
                "these prices could be cents or decimal odds; head the column `cents` or `decimal`",
                Place(sheet.file, sheet.rows[0][0]),
            )
    if is_out_of_100(cells) or (headed and cells and max(numbers, default=0) > 1):
        styles |= dict.fromkeys(chances, "percent")
        if not headed:
            notes.append("the prices are read as out of 100")
    return {r: PriceReader(sheet, style, sheet.column(roles[r])) for r, style in styles.items()}


def _forecast(
    sheet: Sheet,
    roles: Mapping[str, int],
    readers: Mapping[str, PriceReader],
    line: int,
    row: list[str],
) -> Forecast:
    own, place = {role: row[column] for role, column in roles.items()}, Place(sheet.file, line)
    quoted = [role for role in readers if own[role].casefold() not in NO_PRICE]
    for role in [role for role in quoted if role in columns.ODDS][1:]:
        quoted.remove(role)  # the same odds, in another style
    if len([role for role in quoted if role in columns.POINT_PRICES]) > 1:
        raise InputError("this row has two prices", place)
    if not own["event"] and own.get("market") and "option" in roles:
        own["event"] = "Yes"  # a question with no options, among some that have them
    if not own["event"]:
        raise InputError("this row has no event", place)
    if not (quoted or own.get("bookmaker") or roles.keys() & columns.TWO_SIDED):
        raise InputError("this row has no price", place)
    match = match_of(roles, row)
    cells = dict(zip(sheet.header, row, strict=True))
    if match and not any(name.casefold() == "match" for name in cells):
        cells["match"] = match
    seller, bounds = own.get("bookmaker") or own.get("venue", ""), []
    for role in quoted:
        if role in columns.TWO_SIDED and bare_numbers([own[role]]) == [0]:
            continue  # nobody is bidding, or offering
        # A bookmaker only sells tickets, so its odds cap the probability and no more.
        is_odds = readers[role].style not in ("probability", "percent")
        is_offer = own.get("bookmaker") or (seller and is_odds)
        relation = _RELATIONS.get(role, "<=" if is_offer else "=")
        price = readers[role](own[role], line)
        bounds.append(RowPrice(relation, price, cells, seller, is_against=role.startswith("no")))
    market = (
        match if "winner" in roles else own.get("market") and f"{match} {own['market']}".strip()
    )
    exclusive, complete = (_said(own.get(role, "")) for role in ("exclusive", "complete"))
    weight = own.get("weight", "1")
    forecaster = own.get("forecaster") or own.get("source") or seller
    return Forecast(
        line,
        own["event"],
        own.get("condition", ""),
        market or "",
        bounds,
        forecaster,
        weight,
        exclusive,
        complete,
    )


def _said(cell: str) -> bool | None:
    return {"1": True, "y": True, "0": False, "n": False}.get(cell.casefold(), truth_of(cell))


def _with_lines(rows: Sequence[Forecast], lines: Sequence[str]) -> Iterator[Forecast]:
    """`Over` at a line of 2.5 is `Over 2.5`. A handicap of -3.5 is in one market with the other +3.5."""
    first: dict[str, str] = {}
    is_signed = any(line.startswith(("-", "−")) for line in lines)
    for row, line in zip(rows, lines, strict=True):
        if line.casefold() in NO_PRICE:
            yield row
        elif re.search(r"(over|under|above|below|[<>]=?)$", row.event.casefold()):
            yield row._replace(event=f"{row.event} {line}")
        elif not (row.market and is_signed):
            yield row
        else:
            size, is_minus = line.lstrip("+-−"), line[0] in "-−"
            favourite = first.setdefault(row.market, row.event)
            if row.event != favourite and truth_of(row.event) is None:
                is_minus = not is_minus
            sign = "-" if is_minus and size.strip("0.") else ""
            yield row._replace(market=f"{row.market} {sign}{size}")


def _with_subjects(
    rows: list[Forecast], subjects: Sequence[str], may_be_prose: bool
) -> list[Forecast]:
    """`Over 25.5` for one player says nothing of `Over 27.5` for another, so each gets the name."""
    if not any(row.market for row in rows) and len({row.event for row in rows}) < len(rows):
        return rows  # the events repeat, so they are checked for one subject at a time
    alike: dict[tuple[str, ...], list[int]] = {}
    for position, row in enumerate(rows):
        own = next((t for t in thresholds_in(row.event) if t.form not in ("bare", "dashed")), None)
        if own:
            alike.setdefault((row.market, key_of(own.before), key_of(own.after)), []).append(
                position
            )
        elif row.market and truth_of(row.event) is not None:
            alike.setdefault((row.market,), []).append(position)
    named = list(rows)
    for positions in alike.values():
        count = len({subjects[i] for i in positions} - {""})
        if count < 2 or (may_be_prose and count > len(positions) / 2):
            continue
        for i in (i for i in positions if subjects[i]):
            if rows[i].market:
                named[i] = rows[i]._replace(market=f"{subjects[i]}: {rows[i].market}")
            else:
                named[i] = rows[i]._replace(event=f"{subjects[i]}: {rows[i].event}")
    return named


def _parting_columns(sheet: Sheet, roles: Mapping[str, int], rows: Sequence[Forecast]) -> list[str]:
    """The forecaster, and the fewest other columns that tell apart two prices of one event."""
    used = {"event", "market", "condition", "bookmaker", *columns.PRICES}
    if any(bound.relation != "=" for row in rows for bound in row.bounds):
        used.add("venue")  # offers on different venues can be taken together
    spare = [
        column
        for column, name in enumerate(sheet.header)
        if column not in [roles.get(role) for role in used] and not _REMARKS.fullmatch(name)
    ]
    sellers = [roles[role] for role in ("bookmaker", "venue") if role in roles and role in used]
    things = [(key_of(row.event), row.condition, row.market) for row in rows]

    def count(by: Sequence[int]) -> int:
        pairs = zip(things, sheet.rows, strict=True)
        return len({(thing, *(row[i] for i in (*sellers, *by))) for thing, (_, row) in pairs})

    def values(column: int) -> int:
        return len(set(sheet.column(column)))

    by = [column for column in spare if column == roles.get("forecaster") and values(column) > 1]
    while spare and count(by) < len(rows):
        telling = [column for column in spare if count([*by, column]) > count(by)]
        if not telling:
            break
        by.append(min(telling, key=lambda column: (column != roles.get("source"), values(column))))
    for column in [column for column in by if column != roles.get("forecaster")]:
        if count([other for other in by if other != column]) == count(by):
            by.remove(column)
    return [sheet.header[column] for column in by]
