"""Answers that are tables, as grids and as CSV."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell, spell_sympy
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.solutions import Range
from exactprob.algebra.writing import as_sympy
from exactprob.display.amounts import amount, grid, rough, state
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Grid, Line, Style
from exactprob.model.results import Response, Result
from exactprob.model.states import spell_state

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


def as_csv(question: str, result: Result, digits: int, scenario: str = "") -> str:
    """Each number as a decimal, and beside it exactly, as text that no spreadsheet will convert.

    What qualifies the answer is on every row, so that a row means the same when sorted or copied.
    """
    before = dict(_cells("", {"question": question} | _filled(scenario=scenario), digits))
    after = dict(_cells("", _qualifiers(result), digits))
    cells = [dict(_cells("", row, digits)) for row in _csv_rows(result)] or [{}]
    columns = dict.fromkeys([*before, *(name for row in cells for name in row), *after])
    output = io.StringIO()
    writer = csv.DictWriter(output, list(columns), lineterminator="\n")
    writer.writerow({name: _text(name) for name in writer.fieldnames})
    writer.writerows(before | row | after for row in cells)
    return output.getvalue()


def _csv_rows(result: Result) -> Sequence[Row]:
    match result.kind:
        case "distribution":
            return [{"state": spell_state(s), "probability": p} for s, p in result.value.items()]
        case "table":
            return [_with_undefined(row) for row in result.rows]
        case "verdict":
            return [{"verdict": {True: "yes", False: "no", None: "undecided"}[result.value]}]
        case "depends":
            return [{"verdict": "depends", "yes exactly when": _conditions(result.conditions)}]
        case "estimate" if result.error_range:
            low, high, *_ = result.error_range
            numbers = {"estimate": result.value, "95% low": low, "95% high": high}
            return [{name: _Inexact(number) for name, number in numbers.items()}]
        case "error":
            return [{"error": str(result.error)}]
    if result.settings:
        return [{"value": s, "probability": result.probability} for s in result.settings]
    details = result.rows or [{"reached at": {str(n): v for n, v in p.items()}} for p in result.at]
    return [{"value": result.value} | row for row in details or [{}]]


def _with_undefined(row: Row) -> Row:
    """In a conditional table, no value means that the row's condition is impossible."""
    return row | {"value": "undefined"} if "given" in row and row["value"] is None else row


def _qualifiers(result: Result) -> Row:
    return _filled(
        **{
            "for": _conditions(result.domain),
            "provided that": "" if result.kind == "depends" else _conditions(result.conditions),
            "open path": result.path or "",
            "conflict": "; ".join(fact.text for fact in result.conflict),
            "notes": "; ".join(result.notes),
        }
    )


def _filled(**cells: str) -> Row:
    return {name: text for name, text in cells.items() if text}


def _conditions(conditions: Iterable[Condition]) -> str:
    return " and ".join(f"({spell_sympy(as_sympy(condition))})" for condition in conditions)


class _Inexact(NamedTuple):
    """A number from sampling, which has no exact value to show."""

    value: Number


def _cells(name: str, value: Any, digits: int) -> Iterator[tuple[str, str]]:
    if name in ("parents", "knowing") and isinstance(value, dict):
        yield name, _text(", ".join(f"{n} = {spell_state(s)}" for n, s in value.items()))
    elif isinstance(value, dict | Range):
        for key, part in (value if isinstance(value, dict) else _ends(value)).items():
            yield from _cells(f"{name} {spell_state(key)}".strip(), part, digits)
    elif isinstance(value, _Inexact):
        yield name, _decimal(value.value, digits)
    elif type(value) in (int, Fraction, Formula) and name not in ("state", "line"):
        yield from ((name, _decimal(value, digits)), (f"{name} exactly", f"({spell(value)})"))
    else:
        yield name, _text(_words(value))


def _ends(span: Range) -> Row:
    return {
        "low": "-oo" if span.low is None else span.low,
        "low included": span.low is not None and span.low_attained,
        "high": "oo" if span.high is None else span.high,
        "high included": span.high is not None and span.high_attained,
    }


def _decimal(value: Number, digits: int) -> str:
    near = decimal(value, digits)
    return near[0] if near else ""


def _words(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, Condition):
        return _conditions([value])
    if isinstance(value, list):
        return " or ".join(map(spell_state, value))
    if isinstance(value, str | bool | tuple) and not isinstance(value, Response):
        return spell_state(value)
    return str(value)


def _text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text.lstrip()[:1] in tuple("=+-@") or text[:1] in tuple("\t\r") else text
