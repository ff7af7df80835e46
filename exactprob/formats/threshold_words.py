"""The values of a quantity that an event's name picks out: `above $120k`, `2% to 3%`, `3+`, `= 0`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exactprob.algebra.formula import Rational
from exactprob.errors import InputError, Place
from exactprob.formats.sheets import GROUPED, Sheet

_SIZES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "mn": 10**6, "mm": 10**6, "million": 10**6}
_SIZES |= dict.fromkeys(("b", "bn", "billion"), 10**9)
_SIZES |= dict.fromkeys(("t", "tn", "trillion"), 10**12)
_ALSO_UNITS = ("m", "mm", "t", "b")  # metres, millimetres, tonnes and bytes
_CURRENCIES = {"us$": "$", "usd": "$", "dollars": "$", "eur": "€", "euros": "€", "gbp": "£"}
_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_AMOUNT = (
    r"(?:(?P<sign#>[-−+]?)(?P<currency#>(?:us)?[$€£¥₹]|usd|eur|gbp)? ?(?P<later#>[-−]?)"
    r"(?P<number#>\d{1,3}(?:[ ']\d{3})+(?!\d)|\d{1,30}(?:[.,]\d{1,30}){0,9}|\.\d{1,30})"
    rf"|(?P<word#>{'|'.join(_WORDS)})\b)"
    rf"(?: ?(?P<size#>{'|'.join(sorted(_SIZES, key=len, reverse=True))})\b)?"
    r"(?: ?(?P<unit#>%|°[cf]?|[$€£]|(?:per ?cent|pct|bps?|usd|eur|gbp|dollars|euros|[ck]m|kg|mph|ppm)\b))?"
    r"(?!\w|[.,:/]\d)"
)
_A, _B = _AMOUNT.replace("#", "1"), _AMOUNT.replace("#", "2")
_MORE, _LESS = "more|greater|higher|larger|bigger", "less|fewer|lower|smaller"
# In `reaches 50 or less`, the later words say which way.
_REACH = rf"reach(?:es)?(?! \S+(?: \w+){{0,3}}? (?:or|and) (?:{_MORE}|{_LESS}|above|over|up|below|under)\b)"
_BEFORE = {
    ">=": rf">=|≥|⩾|=>|at least|(?:at or|equal to or) above|(?:no|not) (?:{_LESS}) than"
    rf"|(?:{_MORE}) than or equal to|{_REACH}|↑",
    "<=": rf"<=|≤|⩽|=<|at most|(?:at or|equal to or) below|(?:no|not) (?:{_MORE}) than"
    rf"|(?:{_LESS}) than or equal to|dips? to|↓",
    ">": rf">|above|over|(?:{_MORE}) than|exceeds?|tops|exceeding|surpass(?:es)?|in excess of",
    "<": rf"<|below|under|(?:{_LESS}) than",
    "=": r"==?|exactly|equals?|equal to",
}
_AFTER = {
    ">=": rf"\+| (?:or|and) (?:{_MORE}|above|over|up)\b",
    "<=": rf" (?:or|and) (?:{_LESS}|below|under)\b",
}
_START = r"(?<![\w.,$€£/:+−-])"
_PLACE_END = (
    r"(?=[?.]?$| (?:in|of|at|on) (?:the )?[^.]*$)"  # `top 4` is a place; `top 4 banks` is not
)
_FORMS = [
    (form, re.compile(pattern, re.IGNORECASE))
    for form, pattern in (
        ("chain", rf"^{_A} ?(?P<left><=?|≤) ?(?P<noun>[^<>≤≥=]+?) ?(?P<right><=?|≤) ?{_B}"),
        ("between", rf"\bbetween {_A}(?: and | to | ?[-–] ?){_B}(?P<closed>,? \(?inclusive\)?)?"),
        *(
            (relation, rf"(?:{_START}|(?=[<>≤≥⩽⩾=]))(?<![<>!=])(?P<words>{words}) ?{_A}")
            for relation, words in _BEFORE.items()
        ),
        *(
            (
                relation,
                rf"{_START}(?:(?:at|of) )?{_A}(?P<noun>(?: [a-z]+){{0,3}}?)(?P<words>{words})",
            )
            for relation, words in _AFTER.items()
        ),
        (
            "<=",
            rf"(?P<words>\b(?:in (?:the )?|the |(?<=finish )|(?<=finishes ))top)[ -]{_A}{_PLACE_END}",
        ),
        ("dashed", rf"(?<!from ){_START}{_A}(?: to | ?[-–] ?){_B}"),
        ("bare", rf"{_START}{_A}(?= ?$| [a-z])"),
    )
]
# Phrases in which `and`, `or` and `not` join no events.
PHRASE = re.compile(
    "|".join(
        [
            r"\bbetween \S+(?: \w+)? and(?= \S*\d)",
            r"\b(?:than|at|on|by|to) or (?:equal|above|below|before)\b",
            rf"\bnot (?:{_MORE}|{_LESS}) than\b",
            rf"\b(?:or|and) (?:{_MORE}|{_LESS}|above|over|below|under|up|later|earlier|better|worse)"
            r"\b(?! than| \S*\d(?<!\d{4}))",
        ]
    ),
    re.IGNORECASE,
)


class Amount(NamedTuple):
    number: str
    size: str  # such as "k"
    unit: str

    def value(self, sheet: Sheet, line: int) -> Rational:
        """Without its size."""
        number = self.number.replace("'", "")
        if re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3}){2,}", number):
            number = number.replace(".", "")
        is_doubtful = GROUPED.fullmatch(number) and self.unit not in ("%", "$", "£")
        if is_doubtful and sheet.has_decimal_commas:
            raise InputError(f"{number} could have decimals or thousands", Place(sheet.file, line))
        if self.unit != "%" and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?", number):
            number = number.replace(",", "")
        return sheet.number(number, line)

    @property
    def factor(self) -> int:
        return _SIZES.get(self.size, 1)

    @property
    def is_size_doubtful(self) -> bool:
        return self.size in _ALSO_UNITS and not self.unit


class Threshold(NamedTuple):
    """`form` is a relation, or "between", or "dashed" or "bare" for what may be no quantity at all."""

    form: str
    words: str
    before: str
    after: str
    amounts: list[Amount]
    closed: tuple[bool, bool] | None = None  # whether a range holds its ends, if it says


def thresholds_in(name: str) -> Iterator[Threshold]:
    """Each way to read the name as being about a quantity, the plainest first."""
    taken: list[range] = []
    for form, pattern in _FORMS:
        for match in pattern.finditer(name):
            if any(match.start() < span.stop and span.start < match.end() for span in taken):
                continue
            taken.append(range(*match.span()))
            parts = match.groupdict("")
            amounts = [_amount(parts, n) for n in "12" if f"number{n}" in parts]
            before, after = name[: match.start()], f"{parts.get('noun', '')} {name[match.end() :]}"
            closed = (True, True) if parts.get("closed") else None
            if form == "chain":
                before, after = parts["noun"], name[match.end() :]
                closed = parts["left"] != "<", parts["right"] != "<"
            kind = "between" if form == "chain" else form
            words = parts.get("words", "").casefold().strip()
            yield Threshold(kind, words, before.strip(), after.strip(), _shared(amounts), closed)


def _amount(parts: dict[str, str], n: str) -> Amount:
    word = parts[f"word{n}"].casefold()
    number = str(_WORDS.index(word)) if word else parts[f"number{n}"]
    is_negative = parts[f"sign{n}"] in ("-", "−") or parts[f"later{n}"]
    unit = (parts[f"currency{n}"] or parts[f"unit{n}"]).casefold()
    unit = "%" if re.fullmatch("per ?cent|pct", unit) else _CURRENCIES.get(unit, unit)
    return Amount(
        f"-{number}" if is_negative else number,
        parts[f"size{n}"].casefold(),
        unit.removesuffix("s"),
    )


def _shared(amounts: list[Amount]) -> list[Amount]:
    """In `$90-100k`, both ends are thousands of dollars; in `900 to 2k`, only one is."""
    if len(amounts) == 1:
        return amounts
    low, high = amounts
    digits = [len(re.split(r"\.", amount.number)[0]) for amount in amounts]
    size = low.size or (high.size if digits[0] <= digits[1] else "")
    return [
        Amount(low.number, size, low.unit or high.unit),
        high._replace(unit=high.unit or low.unit),
    ]
