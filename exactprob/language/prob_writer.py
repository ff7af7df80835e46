"""A finite model as a .prob program, with its exact numbers, symbols, formulas and mechanisms."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from exactprob.algebra.conditions import Condition, Junction, Sign, sides
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.errors import ExactProbError, InputError, listing
from exactprob.inference.evaluate import evaluate
from exactprob.language import constants
from exactprob.language.formula_writer import FormulaWriter, UnwritableError, written_number
from exactprob.language.statements import parse_program
from exactprob.language.tokens import quoted, written_name
from exactprob.model import operations as ops
from exactprob.model.actions import Decision
from exactprob.model.expression import MEASURE, RANDOM, Apply, Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import Kind, State, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Table, Variable, has_own_chance, unknown_row
from exactprob.networks.d_separation import graph_of
from exactprob.networks.flattening import hidden_chance, names_in, tabulated


def write_program(knowledge: Knowledge) -> tuple[str, list[str]]:
    """The text, and notes on whatever it could not hold as it was."""
    writer = _Writer(knowledge)
    text = "\n".join(writer.lines()) + "\n"
    remarks = {
        "these names for calculations were left out": writer.left_out,
        "these are written as tables, without the way in which they were made": writer.as_tables,
        "these parts of a mechanism are now variables of their own": [
            writer.formulas.names[node] for node in writer.formulas.added
        ],
    }
    return text, [f"{remark}: {listing(names)}" for remark, names in remarks.items() if names]


def _constant(node: Expr) -> Number:
    if node.flags & MEASURE:  # as a number, it would no longer follow the tables
        raise InputError("this is no constant")
    number: Number = evaluate(node, Ledger())
    return number


def written_state(state: State) -> str:
    if isinstance(state, tuple):
        return f"({', '.join(map(written_state, state))})"
    return written_name(state) if isinstance(state, str) else spell_state(state)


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
    def __init__(self, knowledge: Knowledge) -> None:
        self.constants, self.left_out = dict[str, Number](), list[str]()
        for name, node in knowledge.names.items():
            if node.kind is Kind.NUMBER and not node.flags & RANDOM:
                try:
                    self.constants[name] = _constant(node)
                except ExactProbError:
                    self.left_out.append(name)
        self.knowledge = knowledge
        self.graph = graph_of(knowledge, knowledge.utilities)
        names: dict[Expr, str] = {
            n: name for n, name in names_in(self.graph).items() if isinstance(n, Variable)
        }
        self.formulas = FormulaWriter(names, [*self.constants, *knowledge.shorthands])
        self.as_tables: list[str] = []
        self._stand_ins: dict[Expr, Table] = {}  # for the parents that are no tables
        self._tables: dict[str, Table] = {}  # those that are written as rows

    def name(self, node: Expr) -> str:
        """A stand-in is not the model's own, but has its name."""
        return self.formulas.name(self.formulas.names.get(node) or repr(node))

    def lines(self) -> Iterator[str]:
        rows, definitions = list[str](), list[str]()
        own = list(self.formulas.names)
        goals = list(map(self._goal, self.knowledge.utilities))
        for node in itertools.chain(own, self.formulas.added):  # the second grows on the way
            if isinstance(node, Decision):
                rows.append(self._decision(node))
            elif line := self._definition(node):
                definitions.append(line)
            else:
                rows += self._table(node)
        taken = {name.casefold() for name in self.formulas.names.values()}
        for name in self.knowledge.symbols:
            if not name[0].islower() or name in constants.WORDS or name.casefold() in taken:
                yield f"assume {name} = {name}  # a symbol"
        yield from (f"assume {_condition(condition)}" for condition in self.knowledge.assumptions)
        yield from (f"{written_name(n)} = {written_number(v)}" for n, v in self.constants.items())
        yield from (shorthand.text for shorthand in self.knowledge.shorthands.values())
        yield from ("network", *(f"  {row}" for row in rows), "end")
        yield from (*definitions, *self._variations(), *goals)

    def _definition(self, node: Expr) -> str | None:
        """Its line, unless a table says all that there is to say, or is all that can be written."""
        name = self.formulas.names[node]
        if node in self.graph:
            is_drawn = not self.graph.pred[node]
            if is_drawn and node.kind is Kind.TUPLE and name in self.knowledge.names:
                self.as_tables.append(name)  # a sample becomes a plain list of its outcomes
            if is_drawn or (has_own_chance(node) and not hidden_chance(node, self.graph)):
                return None
        if isinstance(node, Table) and not node.derived:
            self.formulas.name_all(node.args, name)
            return None
        try:
            formula = self._formula(node, name)
        except UnwritableError:
            self.as_tables.append(name)
            return None
        return f"{self.name(node)} {'~' if self.formulas.draws else '='} {formula}"

    def _formula(self, node: Expr, owner: str) -> str:
        return self.formulas.of(node, owner, _can_be_read)

    def _goal(self, utility: Expr) -> str:
        word = "maximise"
        if isinstance(utility, Apply) and utility.op is ops.NEGATE:
            word, [utility] = "minimise", utility.args
        return f"{word} {self._part(utility, 'Utility')}"

    def _part(self, node: Expr, owner: str) -> str:
        """An expression for a line that may not draw."""
        if node in self.formulas.names:
            return self.name(node)
        draws = (
            n for n in walk([node], lambda n: n not in self.formulas.names) if has_own_chance(n)
        )
        self.formulas.name_all(list(draws), owner)
        try:
            return self._formula(node, owner)
        except UnwritableError:
            raise InputError(f"{node!r} needs a name of its own to be written out") from None

    def _decision(self, decision: Decision) -> str:
        known = rewritten(decision.seen, self.knowledge.successors)
        seen = ", ".join(self._part(part, repr(decision)) for part in known)
        bar = f" | {seen}" if seen else ""
        return f"{self.name(decision)} ~ decide({{{', '.join(map(self._state, decision.states))}}}{bar})"

    def _tabulated(self, node: Expr) -> Table:
        """Its table over the nearest variables that have names."""
        names = self.formulas.names
        below = walk([node], lambda part: part is node or part not in names)
        parents = {p: self._stand_in(p) for p in below if p in names and p is not node}
        return tabulated(node, names[node], parents, self.knowledge.ledger())

    def _stand_in(self, node: Expr) -> Table:
        if isinstance(node, Table):
            return node
        if node not in self._stand_ins:
            self._stand_ins[node] = self._tabulated(node)
        return self._stand_ins[node]

    def _table(self, node: Expr) -> Iterator[str]:
        own = self.formulas.names[node]
        is_ready = isinstance(node, Table) and all(p in self.formulas.names for p in node.args)
        table = node if isinstance(node, Table) and is_ready else self._tabulated(node)
        if table.unknown:
            raise unknown_row(table, table.unknown[0])
        self._tables[own] = table
        name, states = self.name(table), list(map(self._state, table.states))
        if len(states) == 1:
            yield f"{name} in {{{states[0]}}}"
        rows = table.entries.weights.reshape(-1, len(states)).tolist()
        places = np.ndindex(table.entries.weights.shape[:-1])
        for case, place, row in zip(self._conditions(table.args), places, rows, strict=True):
            varied = self.knowledge.varied.get((own, place))
            numbers = varied.original if varied else [divide(w, table.entries.total) for w in row]
            chances = (f"{s}: {written_number(p)}" for s, p in zip(states, numbers, strict=True))
            yield f"{_term(name, case)} = {{{', '.join(chances)}}}"

    def _variations(self) -> Iterator[str]:
        for (name, place), row in self.knowledge.varied.items():
            table = self._tables[name]
            case = ", ".join(map(self._test, table.args, place))
            for column, value in row.entries.items():
                how = " uniformly" if row.uniformly else ""
                yield f"vary {_term(self._test(table, column), case)} as {written_number(value)}{how}"

    def _state(self, state: State) -> str:
        return quoted(str(state)) if state in self.knowledge.shorthands else written_state(state)

    def _test(self, table: Table, index: int) -> str:
        state = table.states[index]
        is_name_too = state in self.knowledge.names
        return f"{self.name(table)} = {quoted(str(state)) if is_name_too else self._state(state)}"

    def _conditions(self, parents: Sequence[Table]) -> Iterator[str]:
        tests = ([self._test(p, index) for index in range(len(p.states))] for p in parents)
        return map(", ".join, itertools.product(*tests))


def _term(event: str, case: str) -> str:
    return f"P({event} | {case})" if case else f"P({event})"


def _can_be_read(formula: str) -> bool:
    """A formula may be nested more deeply than a file is allowed to be."""
    try:
        parse_program(f"X = {formula}", "")
    except ExactProbError:
        return False
    return True
