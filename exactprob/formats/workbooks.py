"""Excel workbooks and pandas DataFrames, as the text of a sheet that `sheets` then reads."""

import csv
import datetime
import io
import re
import sys
import warnings
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from exactprob import limits
from exactprob.errors import ExactProbError, InputError, Place, located
from exactprob.libraries import Deferred

openpyxl: Any = Deferred("openpyxl")
zipfile: Any = Deferred("zipfile")
DataFrame: TypeAlias = Any  # pandas is no dependency

FRAME = "<DataFrame>"  # stands for its file name
WORKSHEET = "\f"  # starts each worksheet of a workbook's text, before a line with its name


def workbook_text(data: bytes, file: str) -> str:
    """The visible worksheets, with a line for each row."""
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        with located(Place(file)), warnings.catch_warnings():
            limits.require(size, limits.FILE_BYTES, "this file unzips to {} bytes", "split it")
            warnings.simplefilter("ignore")  # of styles and extensions, which hold no cells
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
            return "".join(f"{WORKSHEET}{page.title}\n{_page_text(page)}" for page in pages)
    except (ExactProbError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(f"this is not a workbook that can be read: {error}", Place(file)) from None


def _page_text(page: Any) -> str:
    size = page.max_row * page.max_column
    limits.require(size, limits.CELLS, "a worksheet spans {} cells", "delete the empty ones")
    rows = [[_shown(cell.value, cell.number_format) for cell in row] for row in page.iter_rows()]
    for merged in page.merged_cells.ranges:  # one label beside several rows belongs to each
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return _text(rows)


def _shown(value: object, style: str) -> str:
    """A number has the 15 digits that Excel keeps, and any % and trailing zeros that it shows."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _written(value)
    style = re.sub(r'"[^"]*"|\\.', "", style)
    if "?/" in style:  # shown as a fraction, as odds may be
        near = Fraction(value).limit_denominator(1000)
        if f"{float(near):.15g}" == f"{value:.15g}":
            return f"{near.numerator}/{near.denominator}"
    sign = "%" if "%" in style else ""
    number = Decimal(f"{value:.15g}").scaleb(2 if sign else 0).normalize()
    zeros = re.search(r"\.(0+)", style)
    places = max(len(zeros[1]) if zeros else 0, len(f"{number:f}".partition(".")[2]))
    return f"{number:.{places}f}{sign}"


def _written(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def frame_text(frame: DataFrame) -> str:
    """An index counts as columns if it has names. The header is line 1, as in a file."""
    if names := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(names)
    header = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    columns = []
    for _, column in frame.items():
        # pandas turns whole numbers into floats when a column has a gap.
        is_float = column.dtype.kind == "f"
        cells = (str(v).removesuffix(".0") if is_float else _written(v) for v in column.array)
        columns.append(["" if gap else c for c, gap in zip(cells, column.isna(), strict=True)])
    return _text([header, *zip(*columns, strict=True)])


def _text(rows: Iterable[Iterable[str]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows([" ".join(cell.split()) for cell in row] for row in rows)
    return output.getvalue()
