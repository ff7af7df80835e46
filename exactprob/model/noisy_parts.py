"""The causes of a noisy-OR or noisy-MAX, read back from the tables that `noisy_max` makes of it."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from exactprob.model import operations as ops
from exactprob.model.expression import Apply, Expr
from exactprob.model.states import State
from exactprob.model.variables import Table


class NoisyCause(NamedTuple):
    effect: Table  # what it brings about when it is present
    parents: Sequence[Table]
    present: Sequence[tuple[State, ...]]  # the parents' states in which it is
    event: Expr | None  # the same as it was written, if that is still known


def results_of(table: Table) -> dict[tuple[State, ...], State] | None:
    """The state for each row, if every row is sure of one."""
    rows = table.entries.weights.reshape(-1, len(table.states)).tolist()
    if table.entries.formulas or not all(table.entries.total in row for row in rows):
        return None
    states = (table.states[row.index(table.entries.total)] for row in rows)
    return dict(zip(table.rows(), states, strict=True))


def highest_among(table: Table, named: Container[Expr]) -> tuple[list[State], list[Table]] | None:
    """If it was made by `highest_of`: the levels from off upward, and the effects."""
    if not _is_step(table) or (results := results_of(table)) is None:
        return None
    wins = Counter(results.values())
    levels = sorted(table.states, key=wins.__getitem__)
    effects: list[Table] = []
    while _is_step(table) and not (effects and table in named) and _is_highest(table, levels):
        table, effect = table.args
        effects.append(effect)
    return (levels, [table, *reversed(effects)]) if effects else None


def _is_step(table: Table) -> bool:
    return table.derived and table.law is None and len(table.args) == 2


def _is_highest(table: Table, levels: Sequence[State]) -> bool:
    results = results_of(table)
    if results is None or any({*part.states} != {*levels} for part in table.args):
        return False
    return all(result == max(pair, key=levels.index) for pair, result in results.items())


def causes_of(
    effects: Sequence[Table], levels: Sequence[State], named: Container[Expr]
) -> list[NoisyCause] | None:
    """If the first effect is a leak, and each other is off unless its cause is present: the causes."""
    leak, *others = effects
    if not _is_inner_draw(leak, named):
        return None
    causes = [cause for table in others if (cause := _cause(table, levels[0], named))]
    return causes if len(causes) == len(others) else None


def _is_inner_draw(table: Table, named: Container[Expr]) -> bool:
    return bool(table.name) and not (table.derived or table.args or table in named)


def _cause(table: Table, off: State, named: Container[Expr]) -> NoisyCause | None:
    draws = [part for part in table.args if _is_inner_draw(part, named)]
    if table in named or not table.derived or len(draws) != 1:
        return None
    place = next(i for i, part in enumerate(table.args) if part is draws[0])
    cases: dict[tuple[State, ...], list[tuple[State, State]]] = {}
    for row, result in (results_of(table) or {}).items():
        cases.setdefault((*row[:place], *row[place + 1 :]), []).append((row[place], result))
    present = [row for row, pairs in cases.items() if all(a == b for a, b in pairs)]
    absent = [row for row, pairs in cases.items() if all(b == off for _, b in pairs)]
    if not cases or len(present) + len(absent) != len(cases):
        return None
    law = table.law
    event = law.args[0] if isinstance(law, Apply) and law.op is ops.IF else None
    return NoisyCause(draws[0], [*table.args[:place], *table.args[place + 1 :]], present, event)
