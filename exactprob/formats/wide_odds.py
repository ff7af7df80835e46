"""Odds with a row for each match, and a column for each bookmaker and outcome.

football-data.co.uk heads them B365H, B365D, B365A and B365>2.5, and puts a C after the bookmaker for
closing odds. Others write `Pinnacle Home` or `odds_1`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from exactprob.errors import InputError, Place, listing
from exactprob.formats.forecast_columns import roles_in
from exactprob.formats.forecast_labels import match_of
from exactprob.formats.forecasts import Forecast, Forecasts, RowPrice
from exactprob.formats.price_cells import NO_PRICE, PriceReader, is_out_of_100
from exactprob.formats.sheets import Sheet
from exactprob.formats.total_rows import TOTAL

_RESULTS = (
    {"home": "Home", "draw": "Draw", "tie": "Draw", "away": "Away"},
    {"h": "Home", "d": "Draw", "a": "Away"},
    {"1": "Home", "x": "Draw", "draw": "Draw", "tie": "Draw", "2": "Away"},
    {"w": "Winner", "l": "Loser"},
)
_GOALS = re.compile(r"(.*?)(>|<|over|under) ?(\d+[. ]5)(.*)", re.IGNORECASE)
_FILLER = re.compile(r"\b(odds?|price|win|decimal|team|goals)\b", re.IGNORECASE)
_SUMMARY = re.compile(r"(max|avg|bbmx|bbav|average|mean|best)c?", re.IGNORECASE)
_CHANCE = re.compile(r"\bp\b|prob|chance|%", re.IGNORECASE)
_STATISTIC = re.compile(
    r"|.*(ah|score|goal|point|pts|shot|corner|card|foul|rank|elo|spi|xg|name|id|spread|line|set|player).*",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"\bclos(e|ing)\b", re.IGNORECASE)
_KNOWN = frozenset(("b365", "ps", "p", "bw", "iw", "wh", "vc", "bf", "bfe", "1xb", "max", "avg"))


class _OddsColumn(NamedTuple):
    column: int
    bookmaker: str
    market: str  # "" for the result
    outcome: str


def is_wide_header(cells: Sequence[str]) -> bool:
    return bool(_odds_columns(cells))


def _odds_columns(header: Sequence[str]) -> list[_OddsColumn]:
    names = [re.sub(r"[\W_](?<![<>%])(?<!\d\.)", " ", name).strip() for name in header]
    sets = [found for words in _RESULTS for found in _results(names, words)]
    results = [found for found in sets if len(found) == 3]
    roles = roles_in(header)
    if not results and match_of(roles, header):  # two outcomes alone could be any pair of columns
        results = [
            found
            for found in sets
            if len(found) == 2
            and all(c.outcome != "Draw" for c in found)
            and _is_priced(names[found[0].column], found[0].bookmaker)
        ]
    goals: dict[tuple[str, str], list[_OddsColumn]] = {}
    for column, name in enumerate(names):
        if match := _GOALS.fullmatch(name):
            side = "Over" if match[2].casefold() in (">", "over") else "Under"
            owner, line = _owner(f"{match[1]} {match[4]}"), match[3].replace(" ", ".")
            own = _OddsColumn(column, owner, f"goals {line}", side)
            goals.setdefault((owner, line), []).append(own)
    found = [c for among in (*results, *(g for g in goals.values() if len(g) == 2)) for c in among]
    owners = {c.bookmaker.casefold() for c in found} | _KNOWN
    return sorted({c.column: _timed(c, owners) for c in found}.values())


def _is_priced(heading: str, owner: str) -> bool:
    return bool(re.search("odds|price|moneyline", heading, re.IGNORECASE)) or not (
        _STATISTIC.fullmatch(owner)
    )


def _results(names: Sequence[str], words: Mapping[str, str]) -> Iterator[list[_OddsColumn]]:
    """The columns whose headings differ only in the word for an outcome."""
    either = "|".join(words)
    pattern = re.compile(rf"(.*?)({either})()|(.*?)\b({either})\b(.*)", re.IGNORECASE)
    found: dict[str, dict[str, _OddsColumn]] = {}
    for column, name in enumerate(names):
        # The spaces split HomeOdds, but not B365H.
        if match := pattern.fullmatch(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)):
            before, word, after = (part for part in match.groups() if part is not None)
            own = _OddsColumn(column, _owner(f"{before} {after}"), "", words[word.casefold()])
            stem = re.sub(r"\bwin\b|\s", "", f"{before} {after}".casefold())
            found.setdefault(stem, {}).setdefault(own.outcome, own)
    return (list(among.values()) for among in found.values())


def _owner(text: str) -> str:
    return " ".join(_FILLER.sub(" ", text).split())


def _timed(own: _OddsColumn, owners: set[str]) -> _OddsColumn:
    """Closing odds were never on offer beside the earlier ones, so they are a market apart."""
    name = own.bookmaker
    if name[-1:].casefold() == "c" and name[:-1].casefold() in owners:
        return own._replace(bookmaker=name[:-1], market=f"{own.market} closing".strip())
    if _CLOSING.search(name):
        return own._replace(
            bookmaker=_owner(_CLOSING.sub("", name)), market=f"{own.market} closing".strip()
        )
    return own


def read_wide_odds(sheet: Sheet) -> Forecasts:
    every = _odds_columns(sheet.header)
    named = {c.market for c in every if not _SUMMARY.fullmatch(c.bookmaker)}
    used = [c for c in every if not (_SUMMARY.fullmatch(c.bookmaker) and c.market in named)]
    others = [
        name if i not in {c.column for c in every} else "" for i, name in enumerate(sheet.header)
    ]
    roles = roles_in(others)
    rows = [(n, row) for n, row in sheet.rows if not TOTAL.fullmatch(row[0])]
    if not rows:
        raise InputError("there are no rows under the header", Place(sheet.file))
    readers = _readers(sheet._replace(rows=rows), used)
    chances = {
        c.bookmaker for c in used if readers[c.bookmaker].style in ("probability", "percent")
    }
    forecasts = []
    for (line, row), match in zip(rows, _matches(rows, roles), strict=True):
        cells = {name: cell for name, cell in zip(others, row, strict=True) if name} | {
            "match": match
        }
        seller = row[roles["bookmaker"]] if "bookmaker" in roles else ""
        labels: dict[str, dict[str, str]] = {}
        bounds: dict[tuple[str, str], list[RowPrice]] = {}
        for column, owner, market, outcome in used:
            if owner in chances:  # a model's figures are no offers, and are checked by themselves
                market = f"{market} {owner}".strip()
            among = bounds.setdefault((market, outcome), [])
            if row[column].casefold() in NO_PRICE or (row[column] == "0" and owner not in chances):
                continue
            name = seller or owner or "the bookmaker"
            if market not in labels:
                labels[market] = cells | {"market": market or "result"}
            price = readers[owner](row[column], line)
            among.append(
                RowPrice("=", price, labels[market])
                if owner in chances
                else RowPrice("<=", price, labels[market], name)
            )
        priced = {market for (market, _), among in bounds.items() if among}
        forecasts += [
            Forecast(line, outcome, "", f"{match}, {market}" if market else match, among)
            for (market, outcome), among in bounds.items()
            if market in priced
        ]
    return Forecasts(forecasts, _notes(sheet, every, used), [])


def _readers(sheet: Sheet, used: Sequence[_OddsColumn]) -> dict[str, PriceReader]:
    readers: dict[str, PriceReader] = {}
    by_style: dict[str, PriceReader] = {}  # so that each price is read only once
    for owner in {c.bookmaker for c in used}:
        cells = list({row[c.column] for c in used if c.bookmaker == owner for _, row in sheet.rows})
        if _CHANCE.search(owner) and owner != "P" and is_out_of_100(cells):
            style = "percent"
        elif any("%" in cell for cell in cells) or _are_chances(cells):
            style = "probability"
        elif any(re.match(r"[-+−]\d", cell) for cell in cells):
            style = "american"
        else:
            style = "fractional" if any(re.match(r"\d+/\d", cell) for cell in cells) else "decimal"
        readers[owner] = by_style.setdefault(style, PriceReader(sheet, style, cells))
    return readers


def _are_chances(cells: Sequence[str]) -> bool:
    priced = [cell for cell in cells if cell.casefold() not in NO_PRICE and cell != "0"]
    return bool(priced) and all(re.fullmatch(r"0?[.,]\d+|1([.,]0+)?", cell) for cell in priced)


def _matches(rows: Sequence[tuple[int, list[str]]], roles: Mapping[str, int]) -> list[str]:
    """A name for each row's match. Two rows share one only if each has its own bookmaker."""
    named = next((roles[role] for role in ("event", "title", "market") if role in roles), None)
    names = [
        match_of(roles, row) or (row[named] if named is not None else "") or f"line {line}"
        for line, row in rows
    ]
    dates = [row[roles["date"]] if "date" in roles else "" for _, row in rows]
    meetings = Counter(name for name, _ in set(zip(names, dates, strict=True)))
    names = [f"{n} {date}" if meetings[n] > 1 else n for n, date in zip(names, dates, strict=True)]
    sellers = [row[roles["bookmaker"]] if "bookmaker" in roles else "" for _, row in rows]
    times = Counter(zip(map(str.casefold, names), sellers, strict=True))
    repeated = {name for (name, _), count in times.items() if count > 1}
    return [
        f"{name} (line {line})" if name.casefold() in repeated else name
        for name, (line, _) in zip(names, rows, strict=True)
    ]


def _notes(sheet: Sheet, every: Sequence[_OddsColumn], used: Sequence[_OddsColumn]) -> list[str]:
    notes = []
    if summaries := dict.fromkeys(c.bookmaker for c in every if c not in used):
        notes.append(f"not used, since no one bookmaker offers them: {listing(summaries)}")
    if any(re.fullmatch(r".*AH[HA]", name) for name in sheet.header):
        notes.append("Asian handicaps are not checked, since their stakes can be returned")
    return notes
