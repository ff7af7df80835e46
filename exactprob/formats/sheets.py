"""CSV as spreadsheets save it: any usual separator, titles above the header, empty rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.exact import exact, read_decimal
from exactprob.algebra.formula import Rational, divide
from exactprob.errors import InputError, Place, listing, located
from exactprob.formats.files import suffix
from exactprob.formats.readers import WORKBOOKS
from exactprob.formats.workbooks import FRAME, WORKSHEET

_SEPARATORS = "\t;,|"
_SAMPLE = 20_000  # characters enough to tell the separator by
GROUPED = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")  # 1.200 is 1200 in much of the world
COUNTS = frozenset(("count", "counts", "frequency"))
_DATE = re.compile(r"\d[-/. ]\w+[-/. ]\d|\d-[A-Za-z]{3}|[A-Za-z]{3}-\d")


class Sheet(NamedTuple):
    file: str
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line, and as wide as the header
    separator: str

    def number(self, cell: str, line: int) -> Rational:
        """A cell such as 0.25, 25%, 1/4 or, where it can mean only one thing, 0,25."""
        text = "".join(cell.split()).replace("−", "-").lstrip("'")
        if text.endswith("%") and text.count("%") == 1:
            return divide(self.number(text[:-1], line), 100)
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) and self.separator != ";":
            raise self._unreadable(cell, line, ": its comma could mark decimals or thousands")
        if self.file == FRAME and re.fullmatch(r"-?\d\.\d{11,}(e-\d+)?", text):
            with located(Place(self.file, line)):
                exact(float(text))  # refuses one that was rounded, as everywhere in Python
        top, slash, bottom = text.replace(",", ".").partition("/")
        try:
            return divide(read_decimal(top), read_decimal(bottom) if slash else 1)
        except (InputError, ZeroDivisionError):
            raise self._unreadable(cell, line) from None

    def column(self, index: int) -> list[str]:
        return [row[index] for _, row in self.rows]

    @property
    def has_decimal_commas(self) -> bool:
        """By its first probabilities, or else by its separator."""
        cells = (cell for _, row in self.rows[: limits.HEADER_ROW] for cell in row)
        marks = (match[1] for cell in cells if (match := re.fullmatch(r"0([.,])\d+", cell)))
        return next(marks, "," if self.separator == ";" else ".") == ","

    def _unreadable(self, cell: str, line: int, why: str = "") -> InputError:
        if _DATE.search(cell):
            why += "; a spreadsheet seems to have turned it into a date"
        return InputError(f"cannot read {cell!r} as a number{why}", Place(self.file, line))

    def respelled(
        self, columns: Iterable[int], spelling: Callable[[Iterable[str]], Mapping[str, str]]
    ) -> "Sheet":
        """With the cells of each of these columns spelled as `spelling` says for that column."""
        changes = {}
        for column in columns:
            spelled = spelling(row[column] for _, row in self.rows)
            if any(old != new for old, new in spelled.items()):
                changes[column] = spelled
        if not changes:
            return self
        rows = [
            (line, [changes[i][cell] if i in changes else cell for i, cell in enumerate(row)])
            for line, row in self.rows
        ]
        return self._replace(rows=rows)


def decimal_places(cell: str) -> int:
    """3 for 0.125, 12.5% and 1.25e-1; 0 for a whole number or a fraction."""
    match = re.search(r"\d*(?:[.,](\d+))?(?:[eE]([-+]?\d{1,3}))? ?(%?)$", cell)
    if match is None or "/" in cell:
        return 0
    return max(0, len(match[1] or "") - int(match[2] or 0) + (2 if match[3] else 0))


def read_sheet(text: str, file: str, wanted: str, *tests: Callable[[list[str]], bool]) -> Sheet:
    """The table that starts at the first row that passes the first test; or else the next test."""
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")
    pages = {"": text}
    if text.startswith(WORKSHEET) and suffix(file) in WORKBOOKS:
        pages = dict(page.split("\n", 1) for page in text.split(WORKSHEET)[1:])
    tables = (
        {name: table for name, page in pages.items() if (table := _find(page, file, test))}
        for test in tests
    )
    found = next(filter(None, tables), {})
    if len(found) > 1:
        raise InputError(
            f"several worksheets hold such a table: {listing(found)}; hide all but one", Place(file)
        )
    if not found:
        hint = "; if it is not UTF-8, name its encoding with --encoding" if "\0" in text else ""
        raise InputError(f"found no header row with {wanted}{hint}", Place(file))
    return found.popitem()[1]


def _find(text: str, file: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    for separator in sorted(
        _SEPARATORS, key=lambda s: -_evenness(_records(text[:_SAMPLE], file, s))
    ):
        records = _records(text, file, separator)
        for start, (_, cells) in enumerate(records[: limits.HEADER_ROW]):
            if is_header(cells):
                return _table(records[start:], file, separator)
    return None


def _records(text: str, file: str, separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    records, line = [], 1
    try:
        for cells in reader:
            cells = [" ".join(cell.split()) for cell in cells]
            if any(cells):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read this row: {error}", Place(file, line)) from None
    return records


def _evenness(records: Sequence[tuple[int, list[str]]]) -> int:
    """How many rows have the commonest width. The right separator makes most of them alike."""
    return max(Counter(len(cells) for _, cells in records if len(cells) > 1).values(), default=0)


def _table(records: list[tuple[int, list[str]]], file: str, separator: str) -> Sheet:
    (header_line, header), rows = records[0], []
    named = [column for column, name in enumerate(header) if name]
    for name, count in Counter(header[column].casefold() for column in named).items():
        if count > 1:
            raise InputError(f"two columns are named {name}", Place(file, header_line))
    for line, cells in records[1:]:
        if any(cells[named[-1] + 1 :]):
            raise InputError(
                f"this row has more cells than the header; a cell with `{separator}` in it, "
                "such as a decimal comma, goes in double quotes",
                Place(file, line),
            )
        if len(cells) == 1 < len(named):  # a footnote, perhaps, which must not count as a case
            raise InputError(
                f"this row has one cell, and the header has {len(named)}", Place(file, line)
            )
        if cells != header:  # a header may be repeated on each printed page
            cells += [""] * (len(header) - len(cells))
            rows.append((line, [cells[column] for column in named]))
    return Sheet(file, [header[column] for column in named], rows, separator)
