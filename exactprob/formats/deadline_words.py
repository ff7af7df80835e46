"""The deadline in an event's name, as people write it: `by 31 March`, `before Q3 2026`, `by 2030`.

A deadline is the first day that is too late. `by June` can mean its start or its end, so a deadline
has an earliest and a latest reading, and two are put in order only if every reading agrees.
"""

import calendar
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from exactprob.errors import InputError, Place

_MONTHS = [
    "jan(?:uary)?",
    "feb(?:ruary)?",
    "mar(?:ch)?",
    "apr(?:il)?",
    "may",
    "june?",
    "july?",
    "aug(?:ust)?",
    "sep(?:t|tember)?",
    "oct(?:ober)?",
    "nov(?:ember)?",
    "dec(?:ember)?",
]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|2[01])\d\d|['’]\d\d)\b"
_DATES = [
    re.compile(rf"{pattern}(?![\w%/]|[-.,]\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4}|\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)",
        rf"{_DAY}-{_MONTH}-(?P<year>\d{{4}}|\d\d)",
        rf"{_DAY}\.?(?: of)?[ -]{_MONTH}(?:,? {_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH}(?:(?:,| of)?[ -]{_YEAR})?",
        rf"{_YEAR}[ -]?(?P<part>q[1-4]|h[12])",
        rf"(?P<part>q[1-4]|h[12])(?:(?: of)?[ -]{_YEAR})?",
        rf"{_YEAR}(?! (?:votes|points|jobs|units|people|seats))",
        r"(?P<whole>(?:this )?year|year[ -]end|eoy)",
    )
]
_LEAD = re.compile(
    r"\b(?P<word>by or before|on or before|no later than|by|before|prior to) (?:the )?"
    r"(?:11:59 ?pm(?: [a-z]{2,3})?,?(?: on)? )?(?:(?P<stretch>early|mid|late)[ -](?=\d{4}))?"
    r"(?:(?P<end>(?:end|close)(?: of(?: the)?)?(?: year(?= \d))?|year[ -]end(?= \d)|eoy(?= \d))[ -]"
    r"|(?P<start>(?:start|beginning) of) )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?",
    re.IGNORECASE,
)
_TIME_LEAD = re.compile(r"\b(?:in|on|at|for|during|of|the|end)[ -]$", re.IGNORECASE)
_ANY_YEAR = 2000  # a leap year, for dates that give none


class Deadline(NamedTuple):
    text: str
    span: tuple[int, int]  # in the event's name
    edge: str  # "start" or "end" of the day, month or year; "" if it could be either
    fields: dict[str, str]


class Cutoff(NamedTuple):
    earliest: date
    latest: date


def find_deadline(name: str) -> Deadline | None:
    for lead in _LEAD.finditer(name):
        if match := next(filter(None, (form.match(name, lead.end()) for form in _DATES)), None):
            fields = {field: text for field, text in match.groupdict().items() if text}
            if lead["stretch"]:
                fields["stretch"] = lead["stretch"].casefold()
            is_before = lead["word"].casefold() in ("before", "prior to")
            edge = "end" if fields.keys() & {"day", "first", "whole"} else ""
            if lead["end"] or "whole" in fields:
                edge = "end"
            elif is_before or lead["start"]:
                edge = "start"
            elif lead["word"].casefold() != "by":
                edge = "end"
            edge = "" if lead["stretch"] else edge
            span = lead.start(), match.end()
            return Deadline(name[span[0] : span[1]], span, edge, fields)
    return None


def names_a_time(name: str) -> bool:
    starts = (word.start() for word in re.finditer(r"(?<![\w$€£.,])\w", name))
    led = (start for start in starts if _TIME_LEAD.search(name[:start]))
    return bool(find_deadline(name)) or any(
        form.match(name, start) for start in led for form in _DATES
    )


def day_orders(deadlines: Iterable[Deadline]) -> set[bool]:
    """Whether the day comes first, by each date that can be read in only one way."""
    pairs = (
        (int(d.fields["first"]), int(d.fields["second"])) for d in deadlines if "first" in d.fields
    )
    return {first > 12 for first, second in pairs if max(first, second) > 12}


def cutoffs(deadlines: Sequence[tuple[Deadline, Place]], orders: set[bool]) -> list[Cutoff]:
    """The deadlines of one event, in the order of their rows."""
    found = [_cutoff(deadline, place, orders) for deadline, place in deadlines]
    undated = [(d, place) for d, place in deadlines if "year" not in d.fields]
    ends = list(dict.fromkeys(cutoff.latest for cutoff in found))
    is_in_order = ends == sorted(ends) or (len(ends) > 2 and ends == sorted(ends, reverse=True))
    if undated and (len(undated) < len(deadlines) or not is_in_order):
        deadline, place = undated[-1]
        raise InputError(
            f"`{deadline.text}` could be in one year or the next; give the year", place
        )
    for (vague, place), a in zip(deadlines, found, strict=True):
        for (other, _), b in zip(deadlines, found, strict=True):
            if a != b and (a.earliest < b.earliest < a.latest or a.earliest < b.latest < a.latest):
                period = vague.text.split(" ", 1)[1]
                raise InputError(
                    f"`{vague.text}` could be earlier or later than `{other.text}`; "
                    f"write `before {period}` or `by the end of {period}`",
                    place,
                )
    return found


def _cutoff(deadline: Deadline, place: Place, orders: set[bool]) -> Cutoff:
    fields = dict(deadline.fields)
    if "first" in fields:
        first, second = int(fields["first"]), int(fields["second"])
        if max(first, second) <= 12 and first != second and len(orders) != 1:
            raise InputError(
                f"`{deadline.text}` could be {first} {calendar.month_name[second]} or "
                f"{second} {calendar.month_name[first]}; write the month as a word, or as in 2025-03-31",
                place,
            )
        is_day_first = first > 12 or (second <= 12 and orders == {True})
        day, month = (first, second) if is_day_first else (second, first)
        fields |= {"day": str(day), "month": str(month)}
    try:
        start, after = _period(fields)
    except ValueError:
        raise InputError(f"`{deadline.text}` has no real date", place) from None
    return Cutoff(
        after if deadline.edge == "end" else start, start if deadline.edge == "start" else after
    )


def _period(fields: dict[str, str]) -> tuple[date, date]:
    """Its first day, and the day after its last."""
    year = int(fields.get("year", "0").lstrip("'’"))
    year += _ANY_YEAR if year < 100 else 0
    month, months = 1, 12
    if part := fields.get("part", "").casefold():
        months = 3 if part[0] == "q" else 6
        month = months * (int(part[1]) - 1) + 1
    elif "stretch" in fields:
        month, months = 1 + 4 * ("early", "mid", "late").index(fields["stretch"]), 4
    elif word := fields.get("month", "").casefold():
        named = (number for number, name in enumerate(_MONTHS, 1) if re.fullmatch(name, word))
        month, months = int(word) if word.isdigit() else next(named), 1
    start = date(year, month, int(fields.get("day", 1)))
    if "day" in fields:
        return start, start + timedelta(days=1)
    years, month = divmod(month + months - 1, 12)
    return start, date(year + years, month + 1, 1)
