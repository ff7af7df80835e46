"""Random variables: a `Table` where the numbers can be written out, and otherwise a `Draw`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactprob.algebra.conditions import Condition, conjuncts, truth_at
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.writing import as_sympy
from exactprob.errors import InputError, OpenSymbolError
from exactprob.model import laws
from exactprob.model import operations as ops
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    STATED,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    Values,
    constant,
    look_up,
    members,
    new_key,
    plain_state,
)
from exactprob.model.graph import Function, walk
from exactprob.model.laws import Law, as_law
from exactprob.model.layouts import layout, trimmed, with_stand_ins
from exactprob.model.operations import Undefined
from exactprob.model.states import ClosedForm, Kind, State, common_kind, kind_of, spell_state

# A draw is written out as a table at once if that is this cheap, and otherwise only when asked.
_EAGER_ROWS = 512
_EAGER_CELLS = 100_000
_EAGER_DEFINITION_ROWS = 64


class Variable(Expr):
    """A node with an identity of its own: it can have a name, parents, and be set by `do`."""

    __slots__ = ("name",)
    name: str | None

    def describe(self, depth: int) -> str:
        return self.name or "<variable>"


class Unknown(Variable):
    """A variable with no distribution. Only statements say anything about it."""

    __slots__ = ()
    states: tuple[State, ...]

    def __init__(self, name: str, states: tuple[State, ...] = (True, False)) -> None:
        super().__init__((), kind_of(states), states, RANDOM | STATED)
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return Unknown, (self.name, self.states)


class Entries(NamedTuple):
    """A conditional table, free of fractions: one axis for each parent, then its own.

    A row of zeros is unknown: nothing fixes it, and no answer may depend on it.
    """

    weights: NDArray[Any]
    total: int  # of each row
    formulas: bool = False  # whether any weight is a Formula; the others are ints
    constraints: tuple[Condition, ...] = ()
    divisors: tuple[Formula, ...] = ()


class Table(Variable):
    """A variable with a distribution for each combination of its parents' states."""

    __slots__ = ("derived", "entries", "index", "law", "trimmed", "unknown", "whole")
    args: tuple[Table, ...]
    states: tuple[State, ...]

    def __init__(
        self,
        name: str | None,
        states: tuple[State, ...],
        parents: tuple[Table, ...],
        entries: Entries,
        derived: bool = False,
    ) -> None:
        symbolic = entries.formulas or bool(entries.constraints or entries.divisors)
        super().__init__(parents, kind_of(states), states, RANDOM | SYMBOLIC * symbolic)
        unknown = _zero_rows(entries)
        if unknown is not None and entries.total < len(states):  # too coarse for a stand-in
            entries = entries._replace(
                weights=entries.weights * len(states), total=entries.total * len(states)
            )
        entries.weights.flags.writeable = False
        self.name = name
        self.entries = entries
        self.law: Expr | None = None  # that it was drawn from, so that it can be repeated
        self.derived = derived  # named with `=`: its zeros and ones are logic, not parameters
        self.index = {state: index for index, state in enumerate(states)}
        self.whole = layout(parents, states, *entries[:3])
        self.unknown: tuple[tuple[State, ...], ...] = ()  # the parents' states for each such row
        if unknown is not None:
            self.unknown = tuple(itertools.compress(self.rows(), unknown.flat))
            self.whole = with_stand_ins(self.whole, unknown)
        self.trimmed = trimmed(self.whole, bool(self.flags & SYMBOLIC or self.unknown))

    def rows(self) -> itertools.product[tuple[State, ...]]:
        """The parents' states for each row, the last parent changing fastest."""
        return itertools.product(*(parent.states for parent in self.args))

    def row(self, parents: Sequence[State]) -> list[Number]:
        """The probability of each state, given these states of the parents."""
        place = tuple(p.index[state] for p, state in zip(self.args, parents, strict=True))
        row = [divide(weight, self.entries.total) for weight in self.entries.weights[place]]
        if self.unknown and all(chance == 0 for chance in row):
            raise unknown_row(self, parents)
        return row

    def _law_at(self, parents: Sequence[State]) -> Law:
        try:
            return laws.law_of(zip(self.states, self.row(parents), strict=True))
        except InputError as error:  # an unknown row is an error only where it is reached
            return as_law(Undefined(InputError, error.message))

    def rebuilt(self, args: tuple[Expr, ...], values: Values) -> Expr:
        if not all(isinstance(parent, Table) for parent in args):
            rows = {key: self._law_at(key) for key in self.rows()}
            drawn = Draw(look_up(repr(self), args, rows), self.name)
            drawn.kind, drawn.states = self.kind, self.states
            return drawn
        entries = _entries_at(self, values) if values else self.entries
        return Table(self.name, self.states, args, entries, self.derived)  # type: ignore[arg-type]

    def fresh(self, name: str | None = None) -> Table:
        """Another draw from the same table."""
        twin = object.__new__(Table)
        twin.name, twin.key = name, new_key()
        for slot in ("args", "flags", "kind", "states", *Table.__slots__):
            setattr(twin, slot, getattr(self, slot))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.name, self.states, self.args, self.entries, self.derived)


def _zero_rows(entries: Entries) -> NDArray[Any] | None:
    """A mark for each row that is all zeros, if there are any."""
    given = entries.weights != 0 if entries.formulas else entries.weights.astype(bool)
    known = np.asarray(given.any(axis=-1))
    return None if known.all() else np.asarray(~known)


def unknown_row(table: Table, parents: Sequence[State]) -> InputError:
    bar = f" | {name_row(table.args, parents)}" if parents else ""
    return InputError(
        f"this needs P({table!r}{bar}), which is unknown: no case or number fixes that row; "
        "give it numbers, or fit with a prior"
    )


def _entries_at(table: Table, values: Values) -> Entries:
    weights, total, formulas, constraints, divisors = table.entries
    domain = Domain()
    for constraint in constraints:
        remains = truth_at(constraint, values)
        if remains is False:
            raise InputError(f"the distribution of {table!r} needs {as_sympy(constraint)}")
        domain.narrow(remains)
    for divisor in divisors:
        domain.divide(1, divisor.at(values))
    if formulas:
        flat = [w.at(values) if isinstance(w, Formula) else w for w in weights.flat]
        return entries_of(flat, weights.shape, total, domain)
    return Entries(weights, total, False, tuple(domain.constraints), tuple(domain.divisors))


def entries_of(flat: Sequence[Number], shape: Sequence[int], total: int, domain: Domain) -> Entries:
    """Entries from weights that may be fractions."""
    scale = math.lcm(*(w.denominator for w in flat if not isinstance(w, Formula)))
    scaled = [w * scale if isinstance(w, Formula) else int(w * scale) for w in flat]
    return Entries(
        np.array(scaled, dtype=object).reshape(shape),
        total * scale,
        any(isinstance(w, Formula) for w in scaled),
        tuple(domain.constraints),
        tuple(domain.divisors),
    )


def table_of(
    name: str | None,
    parents: Sequence[Table],
    rows: Sequence[Law],
    domain: Domain | None = None,
    derived: bool = False,
) -> Table:
    """The table with these rows, the last parent changing fastest."""
    states, weights, total = laws.stack(rows)
    constraints = tuple(dict.fromkeys(c for row in rows for c in row.constraints))
    entries = Entries(
        weights.reshape([*(len(parent.states) for parent in parents), len(states)]),
        total,
        any(Formula in map(type, row.weights) for row in rows),
        constraints,
        tuple(domain.divisors) if domain else (),
    )
    return Table(name, states, tuple(parents), entries, derived)


class Draw(Variable):
    """A draw from the distribution that an expression gives. A plain value is drawn for sure."""

    __slots__ = ()

    def __init__(self, law: Expr, name: str | None) -> None:
        kind, states = outcomes(law)
        super().__init__((law,), kind, states, RANDOM * (law.kind is Kind.LAW))
        self.name = name

    @property
    def law(self) -> Expr:
        return self.args[0]

    @property
    def is_definition(self) -> bool:
        """Whether it only gives a name to an expression."""
        return self.law.kind is not Kind.LAW

    def vet(self, parts: Sequence[Expr]) -> None:
        self.law.vet(parts)

    def rebuilt(self, args: tuple[Expr, ...], values: Values) -> Expr:
        if args[0].kind is Kind.LAW and self.states is None:
            return variable(args[0], self.name)
        drawn = Draw(args[0], self.name)
        if self.states is not None and not self.flags & SYMBOLIC:
            drawn.kind, drawn.states = self.kind, self.states
        return drawn

    def __reduce__(self) -> tuple[Any, ...]:
        return Draw, (self.law, self.name)


def outcomes(law: Expr) -> tuple[Kind, tuple[State, ...] | None]:
    """The kind of what a law gives, and its states where they are plain to see."""
    if law.kind is not Kind.LAW:
        return law.kind, law.states
    kinds: list[Kind] = []
    lists: list[Sequence[State] | None] = []
    stack = [law]
    while stack:
        node = stack.pop()
        if isinstance(node, Const) and not node.flags & LAZY:
            lists.append(as_law(node.value).states)
            kinds.append(kind_of(as_law(node.value).states))
        elif node.kind is not Kind.LAW:
            kinds.append(node.kind)
            lists.append(node.states)
        elif not isinstance(node, Apply):
            kinds.append(Kind.NUMBER)
            lists.append(None)
        elif node.op is ops.LOOK_UP:
            stack += map(constant, reversed(plain_state(node.args[0]).entries.values()))
        elif node.op in _BRANCHES:
            stack += reversed(node.args[_BRANCHES[node.op]])
        else:
            kinds.append(Kind.EVENT if node.op is laws.BERNOULLI else Kind.NUMBER)
            lists.append((True, False) if node.op is laws.BERNOULLI else None)
    if None in lists:
        return common_kind(kinds), None
    return common_kind(kinds), tuple(dict.fromkeys(s for part in lists for s in part or ()))


# The operands that an operation's outcome comes from.
_BRANCHES = {
    ops.IF: slice(1, None),
    laws.ANEW: slice(0, 1),
    laws.UNIFORM: slice(None),
    laws.LISTED: slice(0, None, 2),
    laws.WEIGHTED: slice(0, None, 2),
}


_step: ContextVar[Expr | None] = ContextVar("step", default=None)


@contextmanager
def drawn_anew(state: Expr) -> Iterator[None]:
    """Make every draw in this block part of the step of a chain whose present state this is."""
    token = _step.set(state)
    try:
        yield
    finally:
        _step.reset(token)


def inside_step() -> bool:
    return _step.get() is not None


def variable(law: Expr, name: str | None = None) -> Expr:
    """A fresh draw from a distribution, or a name for an expression."""
    if law.kind is Kind.LAW and (state := _step.get()) is not None:
        return Draw(Apply(laws.ANEW, (law, state)), name)
    if law.kind is Kind.LAW:
        table = tabulate(law, name, _EAGER_ROWS, _EAGER_CELLS)
    elif not law.flags & RANDOM or law.is_process or members(law) is not None:
        return law
    elif law.kind is Kind.NUMBER:  # kept as it is, for the engine to see the sums in it
        table = None
    else:
        table = tabulate(law, name, _EAGER_DEFINITION_ROWS, _EAGER_CELLS)
    if table is None:
        return Draw(law, name)
    table.law = law
    return table


def pinned(node: Expr, state: State) -> Expr:
    """What stands for a node that is known to be in one state. A table's children need a table."""
    if not isinstance(node, Table):
        return constant(state)
    weights = np.array([int(other == state) for other in node.states], dtype=object)
    return Table(node.name, node.states, (), Entries(weights, 1), derived=True)


def tabulate(law: Expr, name: str | None, most_rows: int, most_cells: int) -> Table | None:
    """The table of a draw, if the variables that its law names are tables and it is small."""
    size = 1
    for node in walk([law], lambda node: isinstance(node, Apply)):
        if isinstance(node, Table):
            size *= len(node.states)
        if size > most_rows or not isinstance(node, Table | Apply | Const):
            return None
    function, domain = Function(law), Domain()
    parents = [node for node in function.inputs if isinstance(node, Table)]
    rows = []
    for states in itertools.product(*(parent.states for parent in parents)):
        value = function(states, domain)
        if isinstance(value, Undefined):
            if not parents and not issubclass(value.error, OpenSymbolError):
                raise value.fail()
            return None
        if isinstance(value, ClosedForm):
            return None
        rows.append(as_law(value))
        if parents and len(rows[-1].states) * size > most_cells:
            return None
    if any(_is_formula(state) for row in rows for state in row.states):
        return None
    # A state that no row happens to give can still be asked about.
    unused = [s for s in outcomes(law)[1] or () if isinstance(s, str | bool)]
    rows[-1] = _with_states(rows[-1], unused)
    return table_of(name, parents, rows, domain, derived=law.kind is not Kind.LAW)


def _is_formula(state: State) -> bool:
    return any(map(_is_formula, state)) if isinstance(state, tuple) else isinstance(state, Formula)


def _with_states(law: Law, states: Sequence[State]) -> Law:
    present = set(law.states)
    extra = tuple(state for state in states if state not in present)
    return Law(law.states + extra, law.weights + (0,) * len(extra), law.total, law.constraints)


def name_row(parents: Sequence[Expr], states: Sequence[State]) -> str:
    """A row's condition as the language writes it: "Pollution = high, not Smoker"."""
    parts = [
        f"{'' if state else 'not '}{parent!r}"
        if isinstance(state, bool)
        else f"{parent!r} = {spell_state(state)}"
        for parent, state in zip(parents, states, strict=True)
    ]
    return ", ".join(parts)


def constraints_of(roots: Sequence[Expr]) -> tuple[Condition, ...]:
    """What the tables among these nodes and their ancestors ask of the symbols."""
    nodes = walk(roots, lambda node: node.flags & SYMBOLIC)
    found = (c for node in nodes if isinstance(node, Table) for c in node.entries.constraints)
    return tuple(dict.fromkeys(part for c in found for part in conjuncts(c)))
