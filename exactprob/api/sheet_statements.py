"""A CSV sheet as the statements that it makes: forecasts, or a joint or conditional table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from exactprob.algebra.exact import spell
from exactprob.api.doubts import Doubt, require_no_difference
from exactprob.api.forecast_events import Events
from exactprob.api.markets import Market, SortedRows, sorted_into_markets
from exactprob.api.scopes import scoped
from exactprob.errors import Place, listing
from exactprob.formats.assembly import rescaled_note
from exactprob.formats.csv_tables import SheetTable, is_table_header, read_table
from exactprob.formats.forecast_columns import is_header
from exactprob.formats.forecasts import Forecast, Forecasts, is_joint_table, read_forecasts
from exactprob.formats.named_columns import is_named_header, read_named_columns
from exactprob.formats.sheets import Sheet, read_sheet
from exactprob.formats.spellings import key_of
from exactprob.formats.wide_odds import is_wide_header, read_wide_odds
from exactprob.language import tokens
from exactprob.language.statements import Program, parse_statement
from exactprob.language.syntax import Statement
from exactprob.language.tokens import quoted, written_name
from exactprob.model.quotes import Quote, best_of


def sheet_program(text: str, file: str) -> Program:
    wanted = (
        "`event` and `probability` or `odds`, with `market` and `outcome` in place of `event`, "
        "or with variables and then `probability`"
    )
    kinds = (is_header, is_table_header, is_wide_header)
    sheet = read_sheet(text, file, wanted, lambda row: any(k(row) for k in kinds), is_named_header)
    is_table = is_table_header(sheet.header)
    if is_header(sheet.header) and not (is_table and is_joint_table(sheet)):
        return _forecasts(read_forecasts(sheet), sheet)
    if is_table:
        return _table(read_table(sheet), file)
    read = read_wide_odds if is_wide_header(sheet.header) else read_named_columns
    return _forecasts(read(sheet), sheet)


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


def _forecasts(forecasts: Forecasts, sheet: Sheet) -> Program:
    found = sorted_into_markets(forecasts, sheet)
    together = _events(found, sheet, may_guess=True)[""]
    rows, sure, doubtful = scoped(found.rows, together, forecasts.contexts, forecasts.by)
    doubts = [
        Doubt(
            lines,
            f"rows that differ in the column `{heading}` are about the same thing",
            "add `notes` to that heading if they are, and otherwise put its words into the events",
        )
        for heading, lines in doubtful.items()
    ]
    events = {"": together}
    if sure or doubts or together.ladders.guessed:
        events = _events(found._replace(rows=rows), sheet, may_guess=False)
    doubts += [
        Doubt(
            lines,
            "`reach` means a rise",
            "write `reach 100 or more` for a rise, and `reach 100 or less` for a fall",
        )
        for own in events.values()
        for lines in own.ladders.guessed
    ]
    notes = list(forecasts.notes)
    if sure:
        notes.append(f"rows are not tied if they differ in: {listing(dict.fromkeys(sure))}")
    notes += dict.fromkeys(f"it is not assumed that {doubt.claim}" for doubt in doubts)
    program = _program(found._replace(rows=rows), events, forecasts._replace(notes=notes), sheet)
    if doubts:
        bold = found._replace(
            rows=scoped(found.rows, together, forecasts.contexts, forecasts.by, may_guess=True).rows
        )
        guessed = _program(bold, _events(bold, sheet, may_guess=True), forecasts, sheet)
        require_no_difference(program, guessed, doubts, sheet.file)
    return program


def _events(found: SortedRows, sheet: Sheet, may_guess: bool) -> dict[str, Events]:
    """For each scope."""
    scopes: dict[str, dict[str, int]] = {"": {}}
    for row in found.rows:
        for cell in filter(None, (row.condition,) if row.market else (row.event, row.condition)):
            scopes.setdefault(row.scope, {}).setdefault(cell, row.line)
    whole = set(found.worded)
    return {
        scope: Events(cells, sheet, [c for c in cells if c in whole], scope, may_guess)
        for scope, cells in scopes.items()
    }


def _program(
    found: SortedRows, events: Mapping[str, Events], forecasts: Forecasts, sheet: Sheet
) -> Program:
    logic = [
        *map(_states, found.markets),
        *(line for own in events.values() for line in (*own.ladders.lines, *own.codes())),
        *_aliases(found.markets, events[""]),
    ]
    statements = [_statement(text, Place(sheet.file, line)) for line, text in logic]
    for quotes in _quotes(found.rows, events):
        best = best_of(quotes)
        statement = _statement(best.text, Place(sheet.file, best.line))
        statements.append(statement._replace(quotes=(best, *(q for q in quotes if q is not best))))
    notes = list(forecasts.notes)
    if counts := dict.fromkeys(name for own in events.values() for name in own.ladders.counts):
        notes.append(f"taken to be 0, 1, 2 and so on: {listing(counts)}")
    if unsplit := dict.fromkeys(cell for own in events.values() for cell in own.unsplit):
        notes.append(f"read as one event: {listing(unsplit)}")
    by = f" by {', '.join(map(written_name, forecasts.by))}" if forecasts.by else ""
    statements.append(_statement(f"coherent{by}?", Place(sheet.file)))
    return Program(
        [*statements, *(Statement("note", Place(sheet.file), text=n) for n in notes)], []
    )


def _quotes(rows: Sequence[Forecast], events: Mapping[str, Events]) -> Iterable[list[Quote]]:
    """The prices of each statement. Offers on one event share one, since the best implies the rest."""
    found: dict[object, list[Quote]] = {}
    for row in rows:
        event = _outcome(row) if row.market else events[row.scope].read(row.event)
        bar = f" | {events[row.scope].read(row.condition)}" if row.condition else ""
        terms = {False: f"P({event}{bar})", True: f"P(not ({event}){bar})"}
        for relation, (written, price), cells, bookmaker, is_against in row.bounds:
            quote = Quote(
                terms[is_against],
                relation,
                written,
                price,
                row.line,
                cells,
                bookmaker,
                row.forecaster,
                row.weight,
            )
            key = (quote.term, relation) if bookmaker and relation != "=" else len(found)
            found.setdefault(key, []).append(quote)
    return found.values()


def _outcome(row: Forecast) -> str:
    return f"{written_name(row.market)} = {written_name(row.event)}"


def _states(market: Market) -> tuple[int, str]:
    first, names = market.outcomes[0], [row.event for row in market.outcomes]
    listed = ", ".join(map(written_name, [*names, market.rest] if market.rest else names))
    return first.line, f"{written_name(first.market)} in {{{listed}}}"


def _aliases(markets: list[Market], events: Events) -> Iterator[tuple[int, str]]:
    """Outside the markets, the name of an outcome of just one of them means that outcome."""
    outcomes: dict[str, list[Forecast]] = {}
    for row in (row for market in markets for row in market.outcomes):
        outcomes.setdefault(key_of(row.event), []).append(row)
    for name, line in events.lines.items():
        if len(rows := outcomes.get(key_of(name), [])) == 1:
            yield line, f"{written_name(name)} iff {_outcome(rows[0])}"


def _statement(text: str, place: Place) -> Statement:
    [line] = tokens.token_lines(text, place.file)
    return parse_statement([token._replace(place=place) for token in line], text)
