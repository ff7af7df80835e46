"""Which rows of a sheet are the outcomes of a market, so that exactly one of them happens.

Not every market is such a list. One with the outcomes `Yes` and `No` is one event, and one with
`above 100k` and `above 120k` is a ladder. Their rows become plain events, with the market in the name.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactprob.api.forecast_events import with_bar_read
from exactprob.api.ladders import Ladders
from exactprob.api.market_totals import parted, require_one_winner
from exactprob.errors import InputError, Place
from exactprob.formats.deadline_words import find_deadline
from exactprob.formats.forecasts import Forecast, Forecasts, is_open, worded
from exactprob.formats.sheets import Sheet
from exactprob.formats.spellings import one_spelling
from exactprob.formats.threshold_words import thresholds_in
from exactprob.model.states import truth_of

_TOUCHING = re.compile(r"^(?!when).*\b(hits?|reach(es)?|touch(es)?)\b", re.IGNORECASE)
# Several teams make the playoffs, and several players score.
_SEVERAL_WINNERS = re.compile(
    r"\b(any ?time|double chance|each.way|to (be )?(place|score|show)d?$|^place$|top[ -]?\d+ finish"
    r"|finish(es)? (in )?(the )?top[ -]?\d+|^top[ -]?\d+$|podium|relegat\w+|promot(ed|ion)"
    r"|(make|makes|reach|reaches) (the )?(play-?offs?|post-?season|cut|(semi|quarter)?[ -]?finals?)"
    r"|which of (these|the following) will happen|which \w+[^\Ws]s(?<!series) will|nominations)\b",
    re.IGNORECASE,
)
# In a single tie only one side goes through, so these show several winners only among three or more.
_GOING_THROUGH = re.compile(r"\b(qualify|qualifies|advances?)\b", re.IGNORECASE)
_SCORE = re.compile(r"(.+ )?\d\d? ?[-–:] ?\d\d?")
_WHOLE_LINE = re.compile(
    r"(?:over|under|more than|fewer than) (\d{1,3})(?:\.0)?(?: \w+)?", re.IGNORECASE
)
_SCORES = re.compile(r"\b(correct|exact) score\b", re.IGNORECASE)


class Market(NamedTuple):
    outcomes: list[Forecast]  # the first row of each
    rest: str | None  # a name for whatever else can happen


class SortedRows(NamedTuple):
    rows: list[Forecast]
    markets: list[Market]
    worded: list[str]  # the events that were named here


def sorted_into_markets(forecasts: Forecasts, sheet: Sheet) -> SortedRows:
    spelled = one_spelling(row.market for row in forecasts.rows)
    rows = [row._replace(market=spelled[row.market]) for row in forecasts.rows]
    renamed = {market: iter(parted(own, forecasts)) for market, own in _by_market(rows).items()}
    rows = [next(renamed[row.market]) if row.market else row for row in rows]
    markets = _by_market(rows)
    outcomes: dict[str, dict[str, Forecast]] = {}
    for row in (row for row in rows if row.market):
        outcomes.setdefault(row.market, {}).setdefault(row.event, row)
    lists = {
        name: Market(list(among.values()), _rest(markets[name]))
        for name, among in outcomes.items()
        if _is_list(among, markets[name], sheet) and not _are_set_apart(markets[name], forecasts)
    }
    for name, market in lists.items():
        require_one_winner(markets[name], forecasts.by, market.rest is None, sheet.file)
    found = SortedRows([], list(lists.values()), [])
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        if not row.market:
            event, condition = with_bar_read(row.event, row.condition)
            row = row._replace(event=event, condition=condition)
        elif row.market in lists:
            pass
        elif (truth := truth_of(row.event)) is not None:
            bounds = [b._replace(is_against=b.is_against == truth) for b in row.bounds]
            row = row._replace(event=row.market, market="", bounds=bounds)
        elif len(outcomes[row.market]) == 1 and following and not following.market:
            raise InputError(
                f"the market {row.market} has only one outcome; name the market on each of its rows",
                Place(sheet.file, row.line),
            )
        else:
            row = row._replace(event=worded(row.market, row.event), market="")
            found.worded.append(row.event)
        found.rows.append(row)
    return found


def _by_market(rows: Sequence[Forecast]) -> dict[str, list[Forecast]]:
    markets: dict[str, list[Forecast]] = {}
    for row in (row for row in rows if row.market):
        markets.setdefault(row.market, []).append(row)
    return markets


def _is_list(outcomes: dict[str, Forecast], rows: Sequence[Forecast], sheet: Sheet) -> bool:
    if len(outcomes) == 1 or all(truth_of(outcome) is not None for outcome in outcomes):
        return False
    market = next(iter(outcomes.values())).market
    said = {row.exclusive for row in rows}
    if False in said or (True not in said and _has_several_winners(market, len(outcomes))):
        return False
    if not any(re.search(r"\d|\b(?:by|before)\b", name, re.IGNORECASE) for name in outcomes) and (
        not is_open(market)
    ):
        return True
    names = {worded(row.market, row.event): row.line for row in outcomes.values()}
    return not (_is_ladder(outcomes) or Ladders(names, sheet).nested)


def _are_set_apart(rows: Sequence[Forecast], forecasts: Forecasts) -> bool:
    """`Above 220k` for one week and `220k or below` for another are not the outcomes of one thing."""
    priced = [(row.event, row.bounds[0].cells) for row in rows if row.bounds]
    groups = {tuple(cells.get(heading) for heading in forecasts.by) for _, cells in priced}
    for column in forecasts.contexts:
        parts = {
            (*(cells.get(h) for h in forecasts.by), column.of(cells, e)) for e, cells in priced
        }
        is_parted = len(parts) > len(groups) and all(part[-1] for part in parts)
        if is_parted and column.is_sure(event for event, _ in priced):
            return all(any(t.form != "bare" for t in thresholds_in(e)) for e, _ in priced)
    return False


def _has_several_winners(market: str, outcomes: int) -> bool:
    words = market.rstrip("?: ").replace("_", " ")
    return bool(_SEVERAL_WINNERS.search(words) or (outcomes > 2 and _GOING_THROUGH.search(words)))


def _rest(rows: Sequence[Forecast]) -> str | None:
    names, said = {row.event for row in rows}, {row.complete for row in rows}
    if said & {True, False}:
        return "any other outcome" if False in said else None
    if _SCORES.search(rows[0].market.replace("_", " ")) and all(map(_SCORE.fullmatch, names)):
        return "any other score"  # no list of scores is complete, unless it has a row for the rest
    # A total can land on a whole line. A bookmaker then returns the stakes, so its odds ignore that.
    sides = [match for name in names if (match := _WHOLE_LINE.fullmatch(name))]
    is_offered = any(bound.bookmaker for row in rows for bound in row.bounds)
    if len(sides) == len(names) == 2 and sides[0][1] == sides[1][1] and not is_offered:
        return f"exactly {sides[0][1]}"
    return None


def _is_ladder(outcomes: dict[str, Forecast]) -> bool:
    """Whether several can plainly happen, even if their wording does not show which imply which."""
    market = next(iter(outcomes.values())).market
    names = [worded(market, outcome) if is_open(market) else outcome for outcome in outcomes]
    if len({deadline.text for deadline in map(find_deadline, names) if deadline}) > 1:
        return True
    if _TOUCHING.search(market) and all(re.search(r"\d", outcome) for outcome in outcomes):
        return True
    open_ended = {
        (own.before, own.form[0], own.after, tuple(own.amounts))
        for name in names
        for own in thresholds_in(name)
        if own.form[0] in "<>"
    }
    return len({end[:3] for end in open_ended}) < len(open_ended)
