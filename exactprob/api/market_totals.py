"""Whether a market's prices bear out that exactly one of its listed outcomes happens.

Prices that total 1.1 are a slip. Prices that total 3 are more likely for a question with three winners,
and prices that total 0.5 for a list of the favourites. A Dutch book on those would rest on a guess.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from exactprob.algebra.formula import Rational
from exactprob.errors import InputError, Place
from exactprob.formats.context_columns import Context
from exactprob.formats.forecasts import Forecast, Forecasts
from exactprob.formats.threshold_words import thresholds_in

# Totals from the first up to the second are taken for slips.
_SLIPS = Fraction(3, 4), Fraction(3, 2)
# `Who will leave?` may as well have several answers or none, so there it takes a nearer total.
_SLIPS_OF_AN_OPEN_QUESTION = Fraction(9, 10), Fraction(9, 8)
_OPEN_QUESTION = re.compile(r"\b(who|what|which|where|how many)\b", re.IGNORECASE)
_ONE_WINNER = re.compile(
    r"\b(winner|champion|outright|result|decision|1x2|h2h|moneyline|(second|third) place|nominee"
    r"|top (goal ?)?scorer|(correct|exact) score|how (many|much)|(will win|wins)(?! an?y? | at least)"
    r"|(be|have|get|score) the (first|next|last|most|best|top|\w+est)(?! \d))\b"
    r"|^(when|(first|next|last|most)\b(?! \d| round))|\b(first|last) (goal ?)?scorer|\b(next|first)$",
    re.IGNORECASE,
)
_DRAW = re.compile(r"(the )?draw|tie|x", re.IGNORECASE)
_REST = re.compile(
    r"(any |all |the )?(others?( .+)?|field|rest|none( of .+)?|neither|nobody|no one|\w+ else)",
    re.IGNORECASE,
)
_SIDE = re.compile(r"over|under|above|below|higher|lower|exactly|push", re.IGNORECASE)


def parted(rows: Sequence[Forecast], forecasts: Forecasts) -> list[Forecast]:
    """One market's rows. If a column parts them into several that each total about 1, it names those."""
    least = _least(rows, forecasts.by)
    if least < _SLIPS[1] and _most(rows, forecasts.by) < 2:
        return list(rows)
    for column in forecasts.contexts:
        parts: dict[str, list[Forecast]] = {}
        for row in rows:
            parts.setdefault(_cell(row, column), []).append(row)
        if (
            len(parts) > 1
            and "" not in parts
            and all(_is_whole(p, forecasts.by) for p in parts.values())
        ):
            return [row._replace(market=f"{_cell(row, column)}: {row.market}") for row in rows]
    return list(rows)


def _cell(row: Forecast, column: Context) -> str:
    return row.bounds[0].cells.get(column.heading, "") if row.bounds else ""


def _is_whole(rows: Sequence[Forecast], by: Sequence[str]) -> bool:
    is_near = _least(rows, by) < _SLIPS[1] and _most(rows, by) >= _SLIPS[0]
    return is_near and len({row.event for row in rows}) > 1


def require_one_winner(
    rows: Sequence[Forecast], by: Sequence[str], is_closed: bool, file: str
) -> None:
    """`is_closed` if the outcomes are all that is taken to be possible."""
    market, place = rows[0].market, Place(file, rows[0].line)
    outcomes = {row.event for row in rows}
    words = market.replace("_", " ").rstrip("?: ")
    has_draw = any(map(_DRAW.fullmatch, outcomes))
    is_exclusive = has_draw or bool(_ONE_WINNER.search(words)) or all(map(_is_value, outcomes))
    low, high = _SLIPS
    if _OPEN_QUESTION.search(words) and (not is_exclusive or all(map(str.isdigit, outcomes))):
        low, high = _SLIPS_OF_AN_OPEN_QUESTION
    if not is_exclusive and any(own.form[0] in "<>" for own in thresholds_in(words)):
        # `Over 25 points` is asked of each player, whatever the prices total.
        low = high = Fraction(1)
    is_said = any(row.exclusive for row in rows)
    if not (is_exclusive or is_said) and (total := _least(rows, by)) > high:
        raise InputError(
            f"the prices of `{market}` total {float(total):.3g}, so several of its outcomes may be able "
            "to happen; add a column `exclusive`, with `no` if they can and `yes` if only one can",
            place,
        )
    is_complete = (
        has_draw
        or any(map(_REST.fullmatch, outcomes))
        or _has_both_tails(outcomes)
        or any(row.complete for row in rows)
    )
    if is_closed and not is_complete and (total := _most(rows, by)) < low:
        raise InputError(
            f"the prices of `{market}` total only {float(total):.3g}, so some of its outcomes may be "
            "missing; add a column `complete`, with `no` if so and `yes` if all are listed",
            place,
        )


def _is_value(outcome: str) -> bool:
    """`Over` and `2-3%` are values of one quantity, and `Apollo 13` is a name."""
    owns = thresholds_in(outcome)
    return bool(_SIDE.fullmatch(outcome)) or any(
        own.form != "bare" or not own.before for own in owns
    )


def _has_both_tails(outcomes: Iterable[str]) -> bool:
    owns = [own for outcome in outcomes for own in thresholds_in(outcome)]
    is_from_zero = any(own.amounts[0].number == "0" for own in owns)
    sides = {own.form[0] for own in owns}
    return ">" in sides and ("<" in sides or is_from_zero)


def _least(rows: Sequence[Forecast], by: Sequence[str]) -> Rational:
    """What the prices total at least, for every forecaster. One who is far out proves nothing."""
    return min(_totals(rows, by, "<="), default=0)


def _most(rows: Sequence[Forecast], by: Sequence[str]) -> Rational:
    return max(_totals(rows, by, ">="), default=1)


def _totals(rows: Sequence[Forecast], by: Sequence[str], unused: str) -> Iterator[Rational]:
    """For each set of prices that is checked together, the total of its best bounds on one side."""
    best, default = (max, 0) if unused == "<=" else (min, 1)
    groups: dict[tuple[str, ...], dict[str, Rational]] = {}
    outcomes = dict.fromkeys((row.event for row in rows), default)
    for row in rows:
        for bound in row.bounds:
            key = (row.condition, *(bound.cells.get(heading, "") for heading in by))
            prices = groups.setdefault(key, dict(outcomes))
            if bound.relation != unused and not bound.is_against:
                prices[row.event] = best(prices[row.event], bound.cell.price.value)
    return (sum(prices.values()) for prices in groups.values())
