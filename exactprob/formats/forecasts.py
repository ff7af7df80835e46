"""A sheet of forecasts or bookmakers' odds, as one probability for each row."""

import re
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import terminating
from exactprob.algebra.formula import Rational, divide
from exactprob.errors import InputError, Place
from exactprob.formats.sheets import Sheet

_NAMES = {
    "event": "event outcome selection statement question proposition runner",
    "condition": "condition given if",
    "market": "market",
    "match": "match fixture game race",
    "bookmaker": "bookmaker book bookie",
    "probability": "probability prob p price forecast chance",
    "percent": "percent % probability% prob% chance% forecast%",
    "odds": "odds",
    "decimal": "decimal decimalodds oddsdecimal",
    "fractional": "fractional fractionalodds oddsfractional",
    "american": "american americanodds oddsamerican moneyline",
    "low": "low lower min low% lower% min%",
    "high": "high upper max high% upper% max%",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_PRICES = ("probability", "percent", "odds", "decimal", "fractional", "american")
_RATIO = re.compile(r"([\d.]+) ?(?:[/:-]|to) ?([\d.]+) ?(on|against)?", re.IGNORECASE)


class Forecast(NamedTuple):
    line: int
    event: str
    condition: str
    market: str  # whose events are exclusive and exhaustive
    bounds: list[tuple[str, str, Rational]]  # a relation, a way of quoting, and the quote


def _role(name: str) -> str | None:
    return _ROLES.get(re.sub(r"[^\w%]|_", "", name.casefold()))


def is_header(cells: list[str]) -> bool:
    roles = set(map(_role, cells))
    return "event" in roles and bool(roles & {*_PRICES, "low", "high"})


def is_joint_table(sheet: Sheet) -> bool:
    """Whether `Outcome` is just one variable of several: its states repeat, and the rows total 1."""
    roles = [_role(name) for name in sheet.header]
    if sorted(filter(None, roles)) != ["event", "probability"] or None not in roles:
        return False
    event, chance = roles.index("event"), roles.index("probability")
    repeats = len({cells[event] for _, cells in sheet.rows}) < len(sheet.rows)
    return repeats and sum(sheet.number(cells[chance] or "0", n) for n, cells in sheet.rows) == 1


def read_forecasts(sheet: Sheet) -> tuple[list[Forecast], list[str]]:
    """The rows, and notes on how they were read."""
    file = sheet.file
    roles = [_role(name) for name in sheet.header]
    for role in filter(None, roles):
        if roles.count(role) > 1:
            raise InputError(f"two columns give the {role}; keep one", Place(file))
    rows = [(line, dict(zip(roles, cells, strict=True))) for line, cells in sheet.rows]
    style = _odds_style([row["odds"] for _, row in rows if row.get("odds")])
    forecasts, scales = [], _scales(sheet, roles)
    for line, row in rows:
        quoted = [role for role in _PRICES if row.get(role)]
        if len(quoted) > 1:
            raise InputError("this row has two prices", Place(file, line))
        if not row["event"]:
            raise InputError("this row has no event", Place(file, line))
        if not (quoted or row.get("low") or row.get("high")):
            raise InputError("this row has no price", Place(file, line))
        # A bookmaker only sells tickets, so its odds cap the probability and no more.
        relation = "<=" if row.get("bookmaker") else "="
        bounds = [(relation, *_quote(sheet, role, row[role], line, style)) for role in quoted]
        for role, side in (("low", ">="), ("high", "<=")):
            if cell := row.get(role):
                scale = 1 if "%" in cell else scales[role]
                bounds.append((side, "", divide(sheet.number(cell, line), scale)))
        market = row.get("market", "") and f"{row.get('match', '')} {row['market']}".strip()
        forecasts.append(Forecast(line, row["event"], row.get("condition", ""), market, bounds))
    if not forecasts:
        raise InputError("there are no rows under the header", Place(file))
    meant = _fractions_meant([quote for row in forecasts for *_, quote in row.bounds])
    notes = _ignored(sheet, roles)
    if meant:
        notes.append("long decimals were read as the simple fractions that they round")
        for *_, bounds in forecasts:
            bounds[:] = [(sign, way, meant.get(quote, quote)) for sign, way, quote in bounds]
    return forecasts, notes


def _scales(sheet: Sheet, roles: list[str | None]) -> dict[str, int]:
    """Bounds are in percent if their heading says so, or if the price is and they pass 1."""
    columns = {role: roles.index(role) for role in ("low", "high") if role in roles}
    cells = [(row[c], n) for n, row in sheet.rows for c in columns.values() if row[c]]
    follow = "percent" in roles and any(compare(sheet.number(*cell), ">", 1) for cell in cells)
    return {role: 100 if follow or "%" in sheet.header[c] else 1 for role, c in columns.items()}


def _fractions_meant(quotes: list[Rational]) -> dict[Rational, Rational]:
    """A spreadsheet saves =1/3 as 0.333333333, and three of those would be incoherent.

    If any long decimal is no such rounding, they may have been made to add up, so all stay.
    """
    digits = {q: len((terminating(q) or "").partition(".")[2]) for q in quotes}
    meant = {q: Fraction(q).limit_denominator(1000) for q in digits if digits[q] >= 8}
    is_rounding = all(round(simple, digits[q]) == q for q, simple in meant.items())
    return {q: simple for q, simple in meant.items() if is_rounding and simple != q}


def _ignored(sheet: Sheet, roles: list[str | None]) -> list[str]:
    """A note for each unused column that tells apart rows which are otherwise about the same thing."""
    used = {"event", "condition", "market", "bookmaker"}
    if "market" in roles:
        used.add("match")
    keys = [tuple(c for c, r in zip(row, roles, strict=True) if r in used) for _, row in sheet.rows]
    return [
        f"the column {name} is ignored, so rows that differ only there are about the same event"
        for column, name in enumerate(sheet.header)
        if roles[column] in (None, "match")
        and len({(key, row[column]) for key, (_, row) in zip(keys, sheet.rows, strict=True)})
        > len(set(keys))
    ]


def _odds_style(cells: list[str]) -> str | None:
    """How to read a bare number in an `odds` column, if the other cells leave no doubt."""
    if any(cell[0] in "+-−" for cell in cells):
        return "american"
    return "decimal" if any(re.fullmatch(r"\d+[.,]\d+", cell) for cell in cells) else None


def _quote(
    sheet: Sheet, role: str, cell: str, line: int, style: str | None
) -> tuple[str, Rational]:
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
    if role != "odds":
        return role, value
    if style is None or "%" in cell:
        raise InputError(
            f"odds of {cell} can be read in several ways; head the column `decimal`, "
            "`fractional` or `american`",
            Place(sheet.file, line),
        )
    return style, value
