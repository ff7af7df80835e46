"""A sheet of forecasts or bookmakers' odds, as one probability for each row."""

import re
from typing import NamedTuple

from exactprob.errors import InputError, Place
from exactprob.formats.sheets import Sheet
from exactprob.numbers.formula import Number, divide

_NAMES = {
    "event": "event outcome selection statement question proposition runner",
    "condition": "condition given if",
    "market": "market",
    "bookmaker": "bookmaker book bookie",
    "probability": "probability prob p price forecast chance",
    "percent": "percent % probability% prob% chance% forecast%",
    "odds": "odds",
    "decimal": "decimal decimalodds oddsdecimal",
    "fractional": "fractional fractionalodds oddsfractional",
    "american": "american americanodds oddsamerican moneyline",
    "low": "low lower min",
    "high": "high upper max",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_PRICES = ("probability", "percent", "odds", "decimal", "fractional", "american")
_RATIO = re.compile(r"([\d.]+) ?(?:[/:-]|to) ?([\d.]+) ?(on|against)?", re.IGNORECASE)


class Forecast(NamedTuple):
    line: int
    event: str
    condition: str
    market: str  # whose events are exclusive and exhaustive
    bounds: list[tuple[str, str, Number]]  # a relation, a way of quoting, and the quote


def _role(name: str) -> str | None:
    return _ROLES.get(re.sub(r"[^\w%]|_", "", name.casefold()))


def is_header(cells: list[str]) -> bool:
    roles = set(map(_role, cells))
    return "event" in roles and bool(roles & {*_PRICES, "low", "high"})


def read_forecasts(sheet: Sheet) -> list[Forecast]:
    file = sheet.file
    roles = [_role(name) for name in sheet.header]
    for role in filter(None, roles):
        if roles.count(role) > 1:
            raise InputError(f"two columns give the {role}; keep one", Place(file))
    rows = [(line, dict(zip(roles, cells, strict=True))) for line, cells in sheet.rows]
    style = _odds_style([row["odds"] for _, row in rows if row.get("odds")])
    forecasts = []
    for line, row in rows:
        quoted = [role for role in _PRICES if row.get(role)]
        if not row["event"] or len(quoted) > 1 or not (quoted or row.get("low") or row.get("high")):
            fault = "two prices" if len(quoted) > 1 else "no price" if row["event"] else "no event"
            raise InputError(f"this row has {fault}", Place(file, line))
        # A bookmaker only sells tickets, so its odds cap the probability and no more.
        relation = "<=" if row.get("bookmaker") else "="
        bounds = [(relation, *_quote(sheet, role, row[role], line, style)) for role in quoted]
        for role, side in (("low", ">="), ("high", "<=")):
            bounds += [(side, "", sheet.number(row[role], line))] if row.get(role) else []
        forecasts.append(
            Forecast(line, row["event"], row.get("condition", ""), row.get("market", ""), bounds)
        )
    if not forecasts:
        raise InputError("there are no rows under the header", Place(file))
    return forecasts


def _odds_style(cells: list[str]) -> str | None:
    """How to read a bare number in an `odds` column, if the other cells leave no doubt."""
    if any(cell[0] in "+-−" for cell in cells):
        return "american"
    return "decimal" if any(re.fullmatch(r"\d+[.,]\d+", cell) for cell in cells) else None


def _quote(sheet: Sheet, role: str, cell: str, line: int, style: str | None) -> tuple[str, Number]:
    if role in ("probability", "percent"):
        value = sheet.number(cell, line)
        return "", divide(value, 100) if role == "percent" and "%" not in cell else value
    if role in ("odds", "fractional"):
        if cell.casefold() in ("evens", "even", "evs"):
            return "fractional", 1
        if ratio := _RATIO.fullmatch(cell):
            a, b = ratio.group(2, 1) if (ratio[3] or "").casefold() == "on" else ratio.group(1, 2)
            return "fractional", sheet.number(f"{a}/{b}", line)
    value = sheet.number(cell, line)
    if role == "odds" and (style is None or "%" in cell):
        raise InputError(
            f"odds of {cell} can be read in several ways; head the column `decimal`, "
            "`fractional` or `american`",
            Place(sheet.file, line),
        )
    return (style or role) if role == "odds" else role, value
