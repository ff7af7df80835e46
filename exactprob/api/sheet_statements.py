"""A CSV sheet as the statements that it makes: forecasts, or a joint or conditional table."""

from collections.abc import Iterator

from exactprob.algebra.exact import spell
from exactprob.api.forecast_events import Events, with_bar_read
from exactprob.errors import InputError, Place, listing
from exactprob.formats.assembly import rescaled_note
from exactprob.formats.csv_tables import SheetTable, is_table_header, read_table
from exactprob.formats.forecasts import Forecast, is_header, is_joint_table, read_forecasts
from exactprob.formats.sheets import Sheet, read_sheet
from exactprob.language import tokens
from exactprob.language.statements import Program, parse_statement
from exactprob.language.syntax import Statement
from exactprob.language.tokens import quoted, written_name


def sheet_program(text: str, file: str) -> Program:
    wanted = "`event` and `probability` or `odds`, or with variables and then `probability`"
    sheet = read_sheet(text, file, lambda row: is_header(row) or is_table_header(row), wanted)
    if is_header(sheet.header) and not is_joint_table(sheet):
        return _forecasts(sheet)
    return _table(read_table(sheet), file)


def _table(table: SheetTable, file: str) -> Program:
    names = [written_name(name) for name in (*table.parents, *table.subjects)]
    split, first = len(table.parents), Place(file, table.cells[0].line)
    lines = []
    if table.rescaled:
        lines.append(Statement("note", first, text=rescaled_note(table.rescaled, file)))
    if not split:
        cells = ", ".join(
            f"{_tupled(list(map(quoted, cell.states)))}: {spell(cell.chance)}"
            for cell in table.cells
        )
        return Program([*lines, _statement(f"{_tupled(names)} ~ {{{cells}}}", first)], [])
    for line, states, chance in table.cells:
        *given, own = (
            f"{name} = {quoted(state)}" for name, state in zip(names, states, strict=True)
        )
        row = _statement(f"P({own} | {', '.join(given)}) = {spell(chance)}", Place(file, line))
        lines.append(row._replace(form="row"))
    return Program(lines, [])


def _tupled(words: list[str]) -> str:
    return f"({', '.join(words)})" if len(words) > 1 else words[0]


def _forecasts(sheet: Sheet) -> Program:
    forecasts, notes = read_forecasts(sheet)
    cells = [
        (row.event, row.condition) if row.market else with_bar_read(row.event, row.condition)
        for row in forecasts
    ]
    events = Events(cell for pair in cells for cell in pair if cell)
    lines = []
    for row, (own, given) in zip(forecasts, cells, strict=True):
        event = _outcome(row) if row.market else events.read(own, row.line)
        term = f"P({event} | {events.read(given, row.line)})" if given else f"P({event})"
        for relation, style, quote in row.bounds:
            price = f"{style}({spell(quote)})" if style else spell(quote)
            lines.append((row.line, f"{term} {relation} {price}"))
    markets = _markets(forecasts, sheet.file)
    lines = [*map(_states, markets), *lines, *events.thresholds(sheet), *_aliases(markets, events)]
    if events.unsplit:
        notes.append(f"read as one event: {listing(events.unsplit)}")
    statements = [_statement(text, Place(sheet.file, n)) for n, text in [*lines, (1, "coherent?")]]
    return Program(
        [*statements, *(Statement("note", Place(sheet.file), text=n) for n in notes)], []
    )


def _outcome(row: Forecast) -> str:
    return f"{written_name(row.market)} = {written_name(row.event)}"


def _markets(forecasts: list[Forecast], file: str) -> list[list[Forecast]]:
    """For each market, the first row of each of its outcomes."""
    markets: dict[str, dict[str, Forecast]] = {}
    for row in (row for row in forecasts if row.market):
        markets.setdefault(row.market.casefold(), {}).setdefault(row.event.casefold(), row)
    for only, *others in (outcomes.values() for outcomes in markets.values()):
        if not others:
            raise InputError(
                f"the market {only.market} has only one outcome; name the market on each of its rows",
                Place(file, only.line),
            )
    return [list(outcomes.values()) for outcomes in markets.values()]


def _states(market: list[Forecast]) -> tuple[int, str]:
    listed = ", ".join(written_name(row.event) for row in market)
    return 1, f"{written_name(market[0].market)} in {{{listed}}}"


def _aliases(markets: list[list[Forecast]], events: Events) -> Iterator[tuple[int, str]]:
    """Outside the markets, the name of an outcome of just one of them means that outcome."""
    outcomes: dict[str, list[Forecast]] = {}
    for row in (row for market in markets for row in market):
        outcomes.setdefault(row.event.casefold(), []).append(row)
    for name, line in events.lines.items():
        if len(rows := outcomes.get(name.casefold(), [])) == 1:
            yield line, f"{written_name(name)} iff {_outcome(rows[0])}"


def _statement(text: str, place: Place) -> Statement:
    [line] = tokens.token_lines(text, place.file)
    return parse_statement([token._replace(place=place) for token in line], text)
