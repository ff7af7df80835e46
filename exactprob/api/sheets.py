"""A CSV sheet as the statements that it makes: forecasts, or a joint or conditional table."""

import itertools
import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Any

from exactprob.errors import ExactProbError, Place
from exactprob.formats.assembly import rescaled_note
from exactprob.formats.forecasts import Forecast, is_header, read_forecasts
from exactprob.formats.sheets import read_sheet
from exactprob.formats.tables import Stated, is_table_header, read_table
from exactprob.language import tokens
from exactprob.language.expressions import Parser
from exactprob.language.statements import Program, parse_statement
from exactprob.language.syntax import Statement
from exactprob.language.tokens import quoted, written_name
from exactprob.numbers.exact import spell
from exactprob.numbers.formula import Number

_CONNECTIVE = re.compile(r"(\b(?:and|or|not)\b|[()])", re.IGNORECASE)
_BAR = re.compile(r"[|∣]|\bgiven\b")
_TERM = re.compile(r"Pr?\s*\((.*)\)")
_THRESHOLD = re.compile(
    r"([^<>≤≥]+?)\s*([<>]=?|[≤≥])\s*([$€£]?)(-?\d{1,30}(?:,\d{3})*(?:\.\d{1,30})?)\s*((?![\d.,])[^<>≤≥]*)"
)
_LOGIC = {
    "name",
    "string",
    "and",
    "or",
    "not",
    "implies",
    "iff",
    "group",
    "compare",
    "in",
    "set",
    "number",
}


def sheet_program(text: str, file: str) -> Program:
    wanted = "`event` and `probability` or `odds`, or with variables and then `probability`"
    sheet = read_sheet(text, file, lambda row: is_header(row) or is_table_header(row), wanted)
    return (
        _forecasts(read_forecasts(sheet), file)
        if is_header(sheet.header)
        else _table(read_table(sheet), file)
    )


def _table(table: Stated, file: str) -> Program:
    names = [written_name(name) for name in (*table.parents, *table.subjects)]
    split, first = len(table.parents), Place(file, table.cells[0].line)
    lines = [Statement("note", first, text=rescaled_note(table.rescaled, file))] * (
        table.rescaled > 0
    )
    if not split:
        form = "({})" if len(names) > 1 else "{}"
        left, *keys = (
            form.format(", ".join(words))
            for words in (names, *(map(quoted, cell.states) for cell in table.cells))
        )
        cells = [
            f"{key}: {spell(cell.chance)}" for key, cell in zip(keys, table.cells, strict=True)
        ]
        return Program([*lines, _statement(f"{left} ~ {{{', '.join(cells)}}}", first)], [])
    for line, states, chance in table.cells:
        *given, own = (
            f"{name} = {quoted(state)}" for name, state in zip(names, states, strict=True)
        )
        row = _statement(f"P({own} | {', '.join(given)}) = {spell(chance)}", Place(file, line))
        lines.append(row._replace(form="row"))
    return Program(lines, [])


def _forecasts(forecasts: list[Forecast], file: str) -> Program:
    forecasts = list(map(_with_bar_read, forecasts))
    cells = {cell.casefold() for row in forecasts for cell in (row.event, row.condition) if cell}
    markets: dict[str, dict[str, int]] = {}
    lines = []
    for row in forecasts:
        event = _event(row.event, cells)
        if row.market:
            markets.setdefault(row.market.casefold(), {}).setdefault(row.event.casefold(), row.line)
            event = f"{written_name(row.market)} = {written_name(row.event)}"
        term = f"P({event} | {_event(row.condition, cells)})" if row.condition else f"P({event})"
        for relation, style, quote in row.bounds:
            meant = spell(_fraction_meant(quote))
            price = f"{style}({meant})" if style else meant
            lines.append((row.line, f"{term} {relation} {price}"))
    lines += _thresholds(forecasts, cells)
    by_line = {row.line: row for row in forecasts}
    for outcomes in markets.values():
        rows = [by_line[line] for line in outcomes.values()]
        listed = ", ".join(written_name(row.event) for row in rows)
        lines.insert(0, (1, f"{written_name(rows[0].market)} in {{{listed}}}"))
    statements = [_statement(text, Place(file, line)) for line, text in [*lines, (1, "coherent?")]]
    if cut := sum(_fraction_meant(q) != q for row in forecasts for *_, q in row.bounds):
        note = f"{cut:,} long decimals were read as the simple fractions that they round"
        statements.append(Statement("note", Place(file), text=note))
    return Program(statements, [])


def _fraction_meant(quote: Any) -> Number:
    """A spreadsheet saves =1/3 as 0.333333333333333, and three of those would be incoherent."""
    simple = Fraction(quote).limit_denominator(1000)
    return simple if abs(simple - quote) < abs(quote) / 10**8 and simple.denominator > 1 else quote


def _with_bar_read(row: Forecast) -> Forecast:
    """An event cell may hold its own condition: `B | A`, `B given A` or `P(B | A)`."""
    term = _TERM.fullmatch(row.event)
    event, *given = (part.strip() for part in _BAR.split(term[1] if term else row.event))
    if row.market or len(given) > 1 or not (event and all(given)):
        return row
    conditions = list(filter(None, (*given, row.condition)))
    condition = "({}) and ({})".format(*conditions) if conditions[1:] else "".join(conditions)
    return row._replace(event=event, condition=condition)


def _thresholds(forecasts: list[Forecast], cells: Collection[str]) -> Iterator[tuple[int, str]]:
    """The logic that ties together events such as `GDP > 2%` and `GDP <= 3%`."""
    cuts: dict[tuple[str, ...], dict[str, tuple[Fraction, bool, int]]] = {}
    for row in (row for row in forecasts if not row.market):
        for part in _CONNECTIVE.split(f"{row.event} and {row.condition}"):
            match, name = _THRESHOLD.fullmatch(part.strip()), written_name(part.strip())
            if match and any(name in _event(c, cells) for c in (row.event, row.condition) if c):
                subject, relation, currency, number, unit = match.groups()
                above = name if relation[0] in ">≥" else f"not {name}"
                cut = Fraction(number.replace(",", "")), relation in (">", "<=", "≤"), row.line
                scale = subject.casefold(), currency, unit.casefold()
                cuts.setdefault(scale, {}).setdefault(above, cut)
    for events in cuts.values():
        for low, high in itertools.pairwise(sorted(events, key=events.__getitem__)):
            link = "iff" if events[low][:2] == events[high][:2] else "implies"
            yield events[high][2], f"{high} {link} {low}"


def _statement(text: str, place: Place) -> Statement:
    [line] = tokens.statements(text, place.file)
    return parse_statement([token._replace(place=place) for token in line], text)


def _event(cell: str, others: Collection[str]) -> str:
    """A cell as an event: logic over names if it reads as that, and otherwise one name."""
    if _is_logic(cell):
        return f"({cell})" if "," in cell else cell
    parts = [part.strip() for part in _CONNECTIVE.split(cell) if part.strip()]
    names = [part for part in parts if not _CONNECTIVE.fullmatch(part)]
    joined = " ".join(written_name(part) if part in names else part for part in parts)
    if len(parts) > 1 and any(name.casefold() in others for name in names) and _is_logic(joined):
        return joined
    return written_name(cell)


def _is_logic(text: str) -> bool:
    lines = list(tokens.statements(text, ""))
    if len(lines) != 1 or "#" in text:
        return False
    parser = Parser(lines[0])
    try:
        root = parser.expression()
    except ExactProbError:
        return False
    nodes = list(root.descendants())
    ordered = any(n.kind == "compare" and n.text not in ("=", "!=") for n in nodes)
    listed = all(n.parts[1].kind == "set" for n in nodes if n.kind == "in")
    plain = all(node.kind in _LOGIC for node in nodes) and root.kind != "number"
    return parser.next.kind == "end" and plain and listed and not ordered
