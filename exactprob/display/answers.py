"""What an answer says, as a document."""

from collections.abc import Iterator, Sequence
from typing import Any

from exactprob.display.amounts import amount, equals, grid, joined, state
from exactprob.display.beliefs import evidence
from exactprob.display.document import Block, Cell, Line, Span, Style
from exactprob.model.results import Result
from exactprob.numbers.conditions import Condition, Sign, Whole, paired
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import symbol


def document(question: str, result: Result, style: Style) -> list[Block]:
    blocks = [*_body(question, result, style), *evidence(result, style)]
    ranges = _ranges(result.symbols * (result.kind != "depends"), result.domain)
    if ranges:
        blocks.append(Line(["for ", *joined(ranges)], "note"))
    if result.conditions and result.kind != "depends":
        blocks.append(Line(["provided that ", *joined([[c] for c in result.conditions])], "note"))
    return blocks + [Line(["note: ", note], "note") for note in result.notes]


def _body(question: str, result: Result, style: Style) -> Iterator[Block]:
    match result.kind:
        case "value":
            yield Line([question, *equals(result.value, style)], "answer")
        case "interval":
            yield Line([question, " is in ", *amount(result.value, style)], "answer")
        case "verdict":
            word = {True: "yes", False: "no", None: "undecided"}[result.value]
            yield Line([question, ": ", word], "answer")
        case "depends":
            conditions = joined([[condition] for condition in paired(result.conditions)], " and ")
            yield Line([question, ": yes exactly when ", *conditions], "answer")
        case "distribution":
            yield Line([question, ":"], "answer")
            rows = [[state(key), amount(p, style)] for key, p in result.value.items()]
            yield from grid([], rows, style)
        case "table":
            yield Line([question, ":"], "answer")
            yield from grid(*_table(result.rows, style), style)
        case _:
            yield Line([question, ": ", str(result.error)], "answer")


def _table(rows: Sequence[dict[str, Any]], style: Style) -> tuple[list[Cell], list[list[Cell]]]:
    if not rows or "given" not in rows[0]:
        names = list(rows[0]) if rows else []
        return [[name] for name in names], [[amount(row[n], style) for n in names] for row in rows]
    values = [row["value"] for row in rows]
    states = list(dict.fromkeys(s for value in values if isinstance(value, dict) for s in value))
    header: list[Cell] = [[name] for name in rows[0]["given"]]
    header += [state(key) for key in states] or [["probability"]]
    body = []
    for row, value in zip(rows, values, strict=True):
        cells = [value and value.get(key, 0) for key in states] or [value]
        body.append([*map(state, row["given"].values()), *(amount(c, style) for c in cells)])
    return header, body


def _ranges(names: Sequence[str], constraints: Sequence[Condition]) -> list[Cell]:
    """The domain as a person would write it: 0 <= p <= 1, whole n >= 1."""
    domain = Domain(constraints)
    whole = {c.formula for c in domain.others if isinstance(c, Whole)}
    cells: list[Cell] = []
    for atom, (low, high, low_closed, high_closed) in domain.spans.items():
        cell: list[Span] = ["whole "] * (symbol(atom) in whole)
        whole.discard(symbol(atom))
        if low is not None and high is not None:
            cell += [low, " <= " if low_closed else " < "]
        cell.append(symbol(atom))
        if high is not None:
            cell += [" <= " if high_closed else " < ", high]
        else:
            cell += [" >= " if low_closed else " > ", low]
        cells.append(cell)
    cells += [["whole ", formula] for formula in whole]
    box = Domain(c for c in constraints if c not in domain.others)
    others = (c for c in domain.others if not isinstance(c, Whole))
    cells += [[c] for c in others if not (isinstance(c, Sign) and box.decide(c))]
    bounded = {str(atom) for atom in domain.spans}
    return cells + [
        ["any ", symbol(name)] for name in names if name not in bounded and not domain.others
    ]
