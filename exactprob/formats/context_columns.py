"""The spare columns of a sheet that may say what a row is about, or when.

`Above 20` with the date 5 July says nothing of `Above 10` with the date 5 January. A column of
notes or of volumes makes no such difference. For a column that is neither, the sheet leaves it open.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from exactprob.formats.deadline_words import names_a_time
from exactprob.formats.price_cells import NO_PRICE
from exactprob.formats.sheets import Sheet
from exactprob.formats.spellings import key_of
from exactprob.model.states import truth_of


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})s?\b")


_REMARK = _any_of(
    r"id slug url link note comment remark rationale reason\w* why description details? rules? "
    r"criteria category categories topic theme tag section type source volume liquidity size weight "
    r"stake confidence score brier result resolved outcome created opened open start row"
)
_SUBJECT = _any_of(
    "player team club city town location place station country state province region district "
    "county constituency basin asset stock coin commodity currency pair company symbol party "
    "candidate person driver horse runner indicator metric variable index match fixture game race "
    "matchup home away stat league tournament scenario"
)
_DUE = _any_of(
    r"expir\w+ resolves? resolution close[sd]? closing end deadline due settle\w* maturity "
    "horizon target period year quarter month week season meeting"
)
_DATED = _any_of("date day asof made")
_CLOCK = _any_of("time timestamp updated")
_YEAR = re.compile(r"\b(?:19|20)\d\d(?:[-/]\d\d)?\b")
_NUMBER = re.compile(r"[-+−$€£]?[\d.,' ]+ ?[%¢kmb]?", re.IGNORECASE)


class Context(NamedTuple):
    heading: str
    says: Literal["what", "when it is due", "when it was priced", "either time", "unknown"]

    def of(self, cells: Mapping[str, str], event: str) -> str:
        """What a row's cell adds to the wording of its event."""
        cell = cells.get(self.heading, "")
        if cell.casefold() in NO_PRICE:
            return ""
        if re.search(rf"(?<!\w){re.escape(key_of(cell))}(?!\w)", key_of(event)):
            return ""
        gives_year = _YEAR.fullmatch(cell) and not _YEAR.search(event)
        is_repeated = self.says == "when it is due" and names_a_time(event) and not gives_year
        return "" if is_repeated else cell

    def is_sure(self, events: Iterable[str]) -> bool:
        """Whether events that differ in it plainly cannot be compared."""
        if self.says == "either time":  # if they name their own, it may only repeat that
            return not any(map(names_a_time, events))
        return self.says != "unknown"


def context_columns(sheet: Sheet, spare: Iterable[int]) -> list[Context]:
    found = (_context(sheet.header[column], sheet.column(column)) for column in spare)
    return [context for context in found if context]


def _context(heading: str, column: Sequence[str]) -> Context | None:
    cells = {cell for cell in column if cell.casefold() not in NO_PRICE}
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).casefold().replace("as of", "asof")
    if len(cells) < 2 or not words.strip():
        return None
    is_prose = any(len(cell.split()) > 6 for cell in cells)
    if is_prose or all(truth_of(cell) is not None for cell in cells):
        return None
    are_numbers = all(map(_NUMBER.fullmatch, cells))
    if _REMARK.search(words) and not re.search(r"\b(match|game|race) id\b", words):
        return None
    if _DUE.search(words) and all(map(_is_time, cells)):
        return Context(heading, "when it is due")
    if _DATED.search(words) and all(map(_is_time, cells)):
        # A bare `date` may be the day on which the question closes.
        is_bare = words.strip() in ("date", "day")
        return Context(heading, "either time" if is_bare else "when it was priced")
    if _SUBJECT.search(words) and (not are_numbers or len(words.split()) == 1):
        return Context(heading, "what")
    if "ticker" in words:  # AAPL is a subject, and KXBTC-T100 only numbers a contract
        return Context(heading, "what") if all(map(str.isalpha, cells)) else None
    return None if are_numbers and not _CLOCK.search(words) else Context(heading, "unknown")


def _is_time(cell: str) -> bool:
    """Rather than a closing price, say."""
    return not _NUMBER.fullmatch(cell) or bool(re.fullmatch(r"\d+|\d+\.\d+\.\d+", cell))
