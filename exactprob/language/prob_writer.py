"""A network as a .prob program, with its exact numbers, symbols and constants."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from exactprob.algebra.conditions import Condition, Junction, Sign, sides
from exactprob.algebra.exact import spell, terminating
from exactprob.algebra.formula import Formula, Number, divide, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.errors import ExactProbError, InputError, listing
from exactprob.inference.evaluate import evaluate
from exactprob.language import constants
from exactprob.language.tokens import quoted, written_name
from exactprob.model.actions import Decision
from exactprob.model.expression import MEASURE, RANDOM, Expr
from exactprob.model.flat_network import Flat, Utility
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import Kind, State, spell_state
from exactprob.model.variables import Table


def write_program(flat: Flat, knowledge: Knowledge) -> tuple[str, list[str]]:
    """The text, and a note on any names that it could not hold."""
    writer = _Writer(flat, knowledge)
    note = f"these names for calculations were left out: {listing(writer.left_out)}"
    return "\n".join(writer.lines()) + "\n", [note] if writer.left_out else []


def _constant(node: Expr) -> Number:
    if node.flags & MEASURE:  # as a number, it would no longer follow the tables
        raise InputError("this is no constant")
    number: Number = evaluate(node, Ledger())
    return number


def written_state(state: State) -> str:
    if isinstance(state, tuple):
        return f"({', '.join(map(written_state, state))})"
    return written_name(state) if isinstance(state, str) else spell_state(state)


def _number(value: Number) -> str:
    if not isinstance(value, Formula):
        return terminating(value) or spell(value)
    is_named = "E" in map(str, value.symbols)
    return spell(value) if is_named else re.sub(r"\bE\b", "exp(1)", spell(value))


def _condition(condition: Condition) -> str:
    if isinstance(condition, Junction):
        return (
            f"({(' and ' if condition.every else ' or ').join(map(_condition, condition.parts))})"
        )
    if isinstance(condition, Sign):
        left, relation, right = sides(condition)
        return f"{spell(left)} {relation} {spell(right)}"
    return f"{spell(condition.formula)} mod 1 = 0"


class _Writer:
    def __init__(self, flat: Flat, knowledge: Knowledge) -> None:
        self.flat, self.knowledge = flat, knowledge
        self.constants, self.left_out = dict[str, Number](), list[str]()
        for name, node in knowledge.names.items():
            if node.kind is Kind.NUMBER and not node.flags & RANDOM:
                try:
                    self.constants[name] = _constant(node)
                except ExactProbError:
                    self.left_out.append(name)
        names = [t.name for t in flat.tables] + [u.name for u in flat.utilities]
        self._cases = Counter(str(name).casefold() for name in names)

    def name(self, node: Table | Utility) -> str:
        """Quotes keep apart two names that differ only in letter case."""
        written = written_name(str(node.name))
        return f'"{written}"' if self._cases[written.casefold()] > 1 else written

    def lines(self) -> Iterator[str]:
        numbers = [
            w for t in self.flat.tables if t.entries.formulas for w in t.entries.weights.flat
        ]
        numbers += [value for utility in self.flat.utilities for value in utility.values]
        numbers += self.constants.values()
        for name in sorted(map(str, symbols_of(numbers))):
            if not name[0].islower() or name in constants.WORDS or name.casefold() in self._cases:
                yield f"assume {name} = {name}  # a symbol"
        yield from (f"assume {_condition(condition)}" for condition in self.knowledge.assumptions)
        yield from (f"{written_name(name)} = {_number(v)}" for name, v in self.constants.items())
        yield "network"
        for table in self.flat.tables:
            yield from (f"  {line}" for line in self._table(table))
        yield "end"
        yield from self._variations()
        for utility in self.flat.utilities:
            yield f"{self.name(utility)} = {self._cases_of(utility.args, utility.values, '  ')}"
            yield f"maximise {self.name(utility)}"

    def _table(self, table: Table) -> Iterator[str]:
        name, states = self.name(table), list(map(written_state, table.states))
        if isinstance(table, Decision):
            # In a flat network, a decision sees only tables.
            seen = ", ".join(map(self.name, cast("tuple[Table, ...]", table.seen)))
            bar = f" | {seen}" if seen else ""
            yield f"{name} ~ decide({{{', '.join(states)}}}{bar})"
            return
        if len(states) == 1:
            yield f"{name} in {{{states[0]}}}"
        rows = table.entries.weights.reshape(-1, len(states)).tolist()
        places = np.ndindex(table.entries.weights.shape[:-1])
        for case, place, row in zip(self._conditions(table.args, ", "), places, rows, strict=True):
            varied = self.knowledge.varied.get((repr(table), place))
            numbers = varied.original if varied else [divide(w, table.entries.total) for w in row]
            chances = (f"{s}: {_number(p)}" for s, p in zip(states, numbers, strict=True))
            yield f"P({name}{' | ' * bool(case)}{case}) = {{{', '.join(chances)}}}"

    def _variations(self) -> Iterator[str]:
        tables = {repr(table): table for table in self.flat.tables}
        for (name, place), row in self.knowledge.varied.items():
            table = tables[name]
            case = ", ".join(map(self._test, table.args, place))
            for column, value in row.entries.items():
                entry = f"P({self._test(table, column)}{' | ' * bool(case)}{case})"
                yield f"vary {entry} as {_number(value)}{' uniformly' * row.uniformly}"

    def _test(self, table: Table, index: int) -> str:
        state = table.states[index]
        is_name_too = state in self.knowledge.names
        return f"{self.name(table)} = {quoted(str(state)) if is_name_too else written_state(state)}"

    def _cases_of(self, parents: Sequence[Table], values: Sequence[Number], indent: str) -> str:
        """A table of numbers as nested `if`s, one level for each parent that matters."""
        if len(set(values)) == 1:
            return _number(values[0])
        states = parents[0].states
        size = len(values) // len(states)
        parts = [
            self._cases_of(parents[1:], values[start : start + size], indent + "  ")
            for start in range(0, len(values), size)
        ]
        if len(set(parts)) == 1:
            return parts[0]
        tests = [f"if {case} then " for case in self._conditions(parents[:1], "")]
        lines = [*map("{}{} else".format, tests[:-1], parts), parts[-1]]
        return "(" + "".join(f"\n{indent}{line}" for line in lines) + ")"

    def _conditions(self, parents: Sequence[Table], joiner: str) -> Iterator[str]:
        tests = ([self._test(p, index) for index in range(len(p.states))] for p in parents)
        return map(joiner.join, itertools.product(*tests))
