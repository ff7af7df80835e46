"""Answers that are tables, as grids and as CSV."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from exactprob.display.amounts import amount, grid, rough, state
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Grid, Line, Style
from exactprob.model.results import Response, Result
from exactprob.model.states import spell_state
from exactprob.numbers.exact import spell
from exactprob.numbers.formula import Formula
from exactprob.numbers.solutions import Range

Row = dict[str, Any]
_TOP = 10
_HEADINGS = {
    "stable": "likeliest state holds for",
    "new": "change to",
    "allowed": "meets the target for",
}


def table(result: Result, style: Style) -> list[Block]:
    if not result.rows:
        return []
    if "parents" in result.rows[0]:
        return _parameters(result.rows, style)
    if "given" in result.rows[0]:
        return _conditional(result.rows, style)
    if list(result.rows[0]) == ["variable", "value"]:
        cells = [(row["variable"], *pair) for row in result.rows for pair in row["value"].items()]
        return grid([], [[[name], state(key), rough(p, style)] for name, key, p in cells], style)
    names = list(result.rows[0])
    show = rough if "finding" in names else amount
    return grid(
        [[n] for n in names], [[show(row[n], style) for n in names] for row in result.rows], style
    )


def _conditional(rows: Sequence[Row], style: Style) -> list[Block]:
    values = [row["value"] for row in rows]
    states = list(dict.fromkeys(s for value in values if isinstance(value, dict) for s in value))
    header: list[Cell] = [[name] for name in rows[0]["given"]]
    header += [state(key) for key in states] or [[rows[0].get("of", "probability")]]
    body = []
    for row, value in zip(rows, values, strict=True):
        cells = [value and value.get(key, 0) for key in states] or [value]
        body.append([*map(state, row["given"].values()), *(amount(c, style) for c in cells)])
    return grid(header, body, style)


def parameter_name(row: Row) -> str:
    if row["state"] == "":
        return str(row["variable"])
    own, *parents = (
        f"{'' if value else 'not '}{name}"
        if isinstance(value, bool)
        else f"{name} = {spell_state(value)}"
        for name, value in [(row["variable"], row["state"]), *row["parents"].items()]
    )
    return f"P({own}{' | ' * bool(parents)}{', '.join(parents)})"


def distinct_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Without the second entry of a row of two, which only mirrors the first."""
    seen = set()
    for row in rows:
        place = row["variable"], *row["parents"].values()
        reach = row.get("low"), row.get("high"), row.get("distance")
        if row["value"] is None or (place, reach, 1 - row["value"]) not in seen:
            seen.add((place, reach, row["value"]))
            yield row


def _parameters(rows: Sequence[Row], style: Style) -> list[Block]:
    shown = list(rows if style.full else itertools.islice(distinct_rows(rows), _TOP))
    skipped = ("variable", "state", "parents", *(["function"] * (shown[0]["value"] is not None)))
    names = [name for name in dict.fromkeys(n for row in shown for n in row) if name not in skipped]
    names = [name for name in names if any(row.get(name) is not None for row in shown)]
    body = [
        [
            [parameter_name(row)],
            *(rough(row[n], style) if row.get(n) is not None else [""] for n in names),
        ]
        for row in shown
    ]
    blocks: list[Block] = [Grid([["parameter"], *([_HEADINGS.get(n, n)] for n in names)], body)]
    if len(shown) < len(rows):
        blocks.append(Line([f"--json and --csv give all {len(rows):,} rows, exactly"], "note"))
    return blocks


def as_csv(question: str, result: Result, digits: int) -> str:
    """Each number as a decimal, and beside it exactly, as text that no spreadsheet will convert."""
    rows = result.rows
    if result.kind == "distribution":
        rows = [{"state": spell_state(key), "probability": p} for key, p in result.value.items()]
    elif result.kind != "table":
        rows = [{"value": result.value}]
    flat = [{"question": _text(question)} | dict(_cells("", row, digits)) for row in rows]
    output = io.StringIO()
    writer = csv.DictWriter(
        output, list(dict.fromkeys(n for row in flat for n in row)), lineterminator="\n"
    )
    writer.writerow({name: _text(name) for name in writer.fieldnames})
    writer.writerows(flat)
    return output.getvalue()


def _cells(name: str, value: Any, digits: int) -> Iterator[tuple[str, str]]:
    if name == "parents":
        yield name, _text(", ".join(f"{n} = {spell_state(s)}" for n, s in value.items()))
    elif isinstance(value, dict | Range):
        parts = value if isinstance(value, dict) else {"low": value.low, "high": value.high}
        for key, part in parts.items():
            yield from _cells(f"{name} {spell_state(key)}".strip(), part, digits)
    elif type(value) in (int, Fraction, Formula) and name not in ("state", "line"):
        near = decimal(value, digits)
        yield from ((name, near[0] if near else ""), (f"{name} exactly", f"({spell(value)})"))
    else:
        plain = isinstance(value, str | bool | tuple) and not isinstance(value, Response)
        yield name, "" if value is None else _text(spell_state(value) if plain else str(value))


def _text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text.lstrip()[:1] in tuple("=+-@") or text[:1] in tuple("\t\r") else text
