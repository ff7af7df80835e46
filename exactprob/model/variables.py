"""Random variables: a `Table` where the numbers can be written out, and otherwise a `Draw`."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactprob.algebra.conditions import Condition, truth_at
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import InputError, MisuseError, OpenSymbolError
from exactprob.model import laws, operations as ops
from exactprob.model.closed_forms import JointByFormula
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    STATED,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    Signature,
    Values,
    constant,
    look_up,
    members,
    new_key,
    plain_state,
    set_field,
)
from exactprob.model.laws import Law, as_law
from exactprob.model.layouts import Layout, layout, trimmed, with_stand_ins
from exactprob.model.operations import Undefined
from exactprob.model.states import (
    ClosedForm,
    Kind,
    NumberedLabels,
    State,
    common_kind,
    kind_of,
    spell_state,
)
from exactprob.model.traversal import Function, walk

# A draw is written out as a table at once if that is this cheap, and otherwise only when asked.
_EAGER_ROWS = 512
_EAGER_CELLS = 100_000
_EAGER_DEFINITION_ROWS = 64


class Variable(Expr):
    """A node with an identity of its own: it can have a name, parents, and be set by `do`."""

    __slots__ = ("own_name",)
    own_name: str | None

    def __init__(
        self, name: str | None, args: tuple[Expr, ...], signature: Signature, flags: int
    ) -> None:
        super().__init__(args, *signature, flags)
        set_field(self, "own_name", name)

    @property
    def name(self) -> str | None:
        return self.own_name or _captions.get(self.key)

    def fresh(self, name: str | None = None) -> Self:
        """Another variable with the same parents and distribution."""
        twin = object.__new__(type(self))
        cls: type = type(self)
        for field in _fields(cls):
            set_field(twin, field, getattr(self, field))
        set_field(twin, "key", new_key())
        set_field(twin, "own_name", name)
        return twin

    def describe(self, depth: int) -> str:
        return self.name or "<variable>"


@cache
def _fields(cls: type) -> list[str]:
    slots = (slot for base in cls.__mro__ for slot in vars(base).get("__slots__", ()))
    return [slot for slot in slots if slot != "__weakref__"]


_captions: dict[int, str] = {}  # by the variable's key


def caption(nameless: Variable, name: str) -> None:
    """Show a variable that was built without a name under this one, in messages and tables.

    A named copy would not do: it would be a second draw, independent of the one the user holds.
    """
    if nameless.name is None:
        _captions[nameless.key] = name
        weakref.finalize(nameless, _captions.pop, nameless.key)


class Unknown(Variable):
    """A variable with no distribution. Only statements say anything about it."""

    __slots__ = ()
    states: tuple[State, ...]

    def __init__(self, name: str, states: tuple[State, ...] = (True, False)) -> None:
        super().__init__(name, (), (kind_of(states), states), RANDOM | STATED)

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
    is_computed: bool = False  # as for a `Law`


class Table(Variable):
    """A variable with a distribution for each combination of its parents' states."""

    __slots__ = ("derived", "entries", "index", "law", "trimmed", "unknown", "whole")
    args: tuple[Table, ...]
    states: tuple[State, ...]
    entries: Entries
    law: Expr | None  # that it was drawn from, so that it can be repeated
    derived: bool  # named with `=`: its zeros and ones are logic, not parameters
    index: dict[State, int]
    unknown: tuple[tuple[State, ...], ...]  # the parents' states for each unknown row
    whole: Layout
    trimmed: Layout

    own_flags = RANDOM

    def __init__(
        self,
        name: str | None,
        states: tuple[State, ...],
        parents: tuple[Table, ...],
        entries: Entries,
        derived: bool = False,
        law: Expr | None = None,
    ) -> None:
        flags = self.own_flags
        if entries.formulas or entries.constraints or entries.divisors:
            flags |= SYMBOLIC
        super().__init__(name, parents, (kind_of(states), states), flags)
        unknown = _zero_rows(entries)
        if unknown is not None and entries.total < len(states):  # too coarse for a stand-in
            entries = entries._replace(
                weights=entries.weights * len(states), total=entries.total * len(states)
            )
        entries.weights.flags.writeable = False
        whole = layout(parents, states, entries.weights, entries.total, entries.formulas)
        unknown_rows: tuple[tuple[State, ...], ...] = ()
        if unknown is not None:
            unknown_rows = tuple(itertools.compress(self.rows(), unknown.flat))
            whole = with_stand_ins(whole, unknown)
        set_field(self, "entries", entries)
        set_field(self, "law", law)
        set_field(self, "derived", derived)
        set_field(self, "index", {state: index for index, state in enumerate(states)})
        set_field(self, "unknown", unknown_rows)
        set_field(self, "whole", whole)
        set_field(self, "trimmed", trimmed(whole, bool(self.flags & SYMBOLIC or unknown_rows)))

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
            law = laws.law_of(zip(self.states, self.row(parents), strict=True))
            return replace(law, is_computed=self.entries.is_computed)
        except InputError as error:  # an unknown row is an error only where it is reached
            return as_law(Undefined(InputError, error.message))

    def rebuilt(self, args: tuple[Expr, ...], values: Values) -> Expr:
        parents = tuple([parent for parent in args if isinstance(parent, Table)])
        if len(parents) < len(args):
            rows = {key: self._law_at(key) for key in self.rows()}
            return Draw(look_up(repr(self), args, rows), self.name, self.signature)
        entries = _entries_at(self, values) if values else self.entries
        return Table(self.name, self.states, parents, entries, self.derived)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.states, self.args, self.entries, self.derived)


class Undirected(Table):
    """A variable of a Markov network. Its parents are not its causes."""

    __slots__ = ()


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
    weights, total, formulas, constraints, divisors, is_computed = table.entries
    ledger = Ledger()
    for constraint in constraints:
        remains = truth_at(constraint, values)
        if remains is False:
            raise InputError(f"the distribution of {table!r} needs {as_sympy(constraint)}")
        ledger.narrow(remains)
    for divisor in divisors:
        ledger.divide(1, divisor.at(values))
    if formulas:
        flat = [w.at(values) if isinstance(w, Formula) else w for w in weights.flat]
        return entries_of(flat, weights.shape, total, ledger.domain)._replace(
            is_computed=is_computed
        )
    return table.entries._replace(
        constraints=tuple(ledger.domain.constraints), divisors=tuple(ledger.domain.divisors)
    )


def entries_of(
    flat: Sequence[Number], shape: Sequence[int], total: int, domain: Provisos
) -> Entries:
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
    ledger: Ledger | None = None,
    derived: bool = False,
    law: Expr | None = None,
) -> Table:
    """The table with these rows, the last parent changing fastest."""
    states, weights, total = laws.stack(rows)
    constraints = tuple(dict.fromkeys(c for row in rows for c in row.constraints))
    entries = Entries(
        weights.reshape([*(len(parent.states) for parent in parents), len(states)]),
        total,
        any(Formula in map(type, row.weights) for row in rows),
        constraints,
        tuple(ledger.domain.divisors) if ledger else (),
        any(row.is_computed for row in rows),
    )
    return Table(name, states, tuple(parents), entries, derived, law)


class Draw(Variable):
    """A draw from the distribution that an expression gives. A plain value is drawn for sure."""

    __slots__ = ()

    def __init__(self, law: Expr, name: str | None, declared: Signature | None = None) -> None:
        flags = RANDOM if law.kind is Kind.LAW else 0
        super().__init__(name, (law,), declared or outcomes(law), flags)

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
        if self.states is None or self.flags & SYMBOLIC:
            return Draw(args[0], self.name)
        return Draw(args[0], self.name, self.signature)

    def __reduce__(self) -> tuple[Any, ...]:
        return Draw, (self.law, self.name, self.signature)


def has_own_chance(node: Expr) -> bool:
    if isinstance(node, Table):
        return not node.derived
    return isinstance(node, Draw) and not node.is_definition


def outcomes(law: Expr) -> Signature:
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
            is_joint = isinstance(node, Const) and isinstance(node.value, JointByFormula)
            kinds.append(Kind.TUPLE if is_joint else Kind.NUMBER)
            lists.append(None)
        elif node.op is ops.LOOK_UP:
            stack += map(constant, reversed(plain_state(node.args[0]).entries.values()))
        elif node.op in _BRANCHES:
            stack += reversed(node.args[_BRANCHES[node.op]])
        else:
            kinds.append(node.op.gives)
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
    elif law.kind is Kind.NUMBER or isinstance(law.states, NumberedLabels):
        table = None  # kept as it is, for the engine to see the sums and the states' numbers in it
    else:
        table = tabulate(law, name, _EAGER_DEFINITION_ROWS, _EAGER_CELLS)
    return Draw(law, name) if table is None else table


def require_fresh(trial: Expr, again: Expr) -> None:
    """Refuse to repeat an experiment that draws nothing anew."""
    if trial is again and trial.flags & RANDOM and trial.kind is not Kind.LAW:
        raise MisuseError(
            f"{trial!r} is one draw, and would be the same each time; make the draw inside the "
            "experiment that is repeated"
        )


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
    function, ledger = Function(law), Ledger()
    parents = [node for node in function.inputs if isinstance(node, Table)]
    rows = []
    for states in itertools.product(*(parent.states for parent in parents)):
        value = function(states, ledger)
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
    return table_of(name, parents, rows, ledger, derived=law.kind is not Kind.LAW, law=law)


def _is_formula(state: State) -> bool:
    return any(map(_is_formula, state)) if isinstance(state, tuple) else isinstance(state, Formula)


def _with_states(law: Law, states: Sequence[State]) -> Law:
    present = set(law.states)
    extra = tuple(state for state in states if state not in present)
    if not extra:
        return law
    return replace(law, states=law.states + extra, weights=law.weights + (0,) * len(extra))


def name_row(parents: Sequence[Expr], states: Sequence[State]) -> str:
    """A row's condition as the language writes it: "Pollution = high, not Smoker"."""
    parts = [
        f"{'' if state else 'not '}{parent!r}"
        if isinstance(state, bool)
        else f"{parent!r} = {spell_state(state)}"
        for parent, state in zip(parents, states, strict=True)
    ]
    return ", ".join(parts)
