"""Rows that read alike, but that another column shows to be about different things.

Such rows get a *scope*, which goes before every name in them: `5 July: Temperature above 20`. All other
rows keep their names.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactprob.api.forecast_events import Events
from exactprob.formats.context_columns import Context
from exactprob.formats.forecasts import Forecast


class Scoped(NamedTuple):
    rows: list[Forecast]
    sure: list[str]  # the headings of the columns that set rows apart
    doubtful: dict[str, list[int]]  # likewise those that may, each with the lines of those rows


def scoped(
    rows: Sequence[Forecast],
    events: Events,
    columns: Sequence[Context],
    by: Sequence[str],
    may_guess: bool = False,
) -> Scoped:
    """`events` has read all the rows together. Those that differ in `by` are never compared.

    With `may_guess`, a column that leaves it open is taken to make no difference.
    """
    found = Scoped(list(rows), [], {})
    for positions in _linked(rows, events) if columns else ():
        scopes: dict[int, list[str]] = {i: [] for i in positions}
        # The cell of `A and B` may just sum up those of A and of B.
        is_plain = all(len(_topics(rows[i], events)) == 1 for i in positions)
        for column in columns:
            cells = {i: column.of(_cells(rows[i]), rows[i].event) for i in positions}
            groups = {i: tuple(_cells(rows[i]).get(h) for h in by) for i in positions}
            if len({(groups[i], cells[i]) for i in positions}) == len(set(groups.values())):
                continue
            if (
                is_plain
                and all(cells.values())
                and column.is_sure([rows[i].event for i in positions])
            ):
                found.sure.append(column.heading)
            elif may_guess:
                continue
            else:
                found.doubtful.setdefault(column.heading, []).extend(
                    rows[i].line for i in positions
                )
            for i in positions:
                scopes[i].append(cells[i])
        for i, parts in scopes.items():
            found.rows[i] = rows[i]._replace(scope=", ".join(filter(None, parts)))
    return found


def _cells(row: Forecast) -> Mapping[str, str]:
    return row.bounds[0].cells


def _topics(row: Forecast, events: Events) -> set[object]:
    return {t for cell in filter(None, (row.event, row.condition)) for t in events.topics(cell)}


def _linked(rows: Sequence[Forecast], events: Events) -> list[list[int]]:
    """The positions of the rows that shared names and ladders join, directly or through others."""
    groups: dict[object, tuple[set[object], list[int]]] = {}  # for each topic, its group's
    for position, row in enumerate(rows):
        if row.market or not row.bounds:
            continue
        topics = _topics(row, events)
        met = {id(groups[topic]): groups[topic] for topic in topics if topic in groups}
        largest, *others = sorted([(topics, [position]), *met.values()], key=lambda g: -len(g[1]))
        for topics_met, positions in others:
            largest[0].update(topics_met)
            largest[1].extend(positions)
            groups |= dict.fromkeys(topics_met, largest)
        groups |= dict.fromkeys(topics, largest)
    distinct = {id(group): sorted(group[1]) for group in groups.values()}
    return [positions for positions in distinct.values() if len(positions) > 1]
