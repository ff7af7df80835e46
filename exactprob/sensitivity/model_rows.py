"""The rows of numbers that a term rests on: in tables, in chains, and in the branches of laws."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np

from exactprob import limits
from exactprob.algebra.branches import smaller
from exactprob.algebra.conditions import Condition, compare, conjuncts, every
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, divide, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.errors import OutOfReachError
from exactprob.model import laws, operations as ops
from exactprob.model.collections import Sample
from exactprob.model.distributions import paired
from exactprob.model.expression import (
    RANDOM,
    Apply,
    Const,
    Expr,
    all_of,
    apply,
    constant,
    is_negation,
    operands,
    plain_state,
)
from exactprob.model.laws import Law
from exactprob.model.processes import Process
from exactprob.model.states import ClosedForm, State
from exactprob.model.traversal import rewrite, rewritten, walk
from exactprob.model.variables import Draw, Table, Variable, entries_of
from exactprob.results.rows import Entry

_V = TypeVar("_V", bound=Variable)


@dataclass(frozen=True, eq=False)
class ModelRow:
    """A distribution, and where in the model it stands."""

    variable: str
    parents: dict[str, State]
    states: Sequence[State]
    chances: Sequence[Number]
    owners: Sequence[Expr]  # a variable, with the copies that actions made of it
    place: tuple[int, ...]  # in its table, or among the branches of its law

    def entry(self, column: int) -> Entry:
        return Entry(self.variable, self.states[column], self.parents, self.chances[column])

    def with_entry(self, column: int, value: Number) -> list[Number]:
        """The rest keeps its proportions, or shares evenly if it is all 0."""
        rest, others = 1 - self.chances[column], len(self.chances) - 1
        parts = (divide(1, others) if rest == 0 else divide(old, rest) for old in self.chances)
        return [value if i == column else (1 - value) * part for i, part in enumerate(parts)]


def plausible(chance: Number, share: Fraction) -> Range:
    """A probability give or take a share of its distance from 0 or from 1, whichever is nearer."""
    margin = share * smaller(chance, 1 - chance)
    return Range(chance - margin, chance + margin)


def inside(value: Number, span: Range) -> tuple[Condition, ...]:
    ends = ((">=", span.low), ("<=", span.high))
    return conjuncts(every(compare(value, sign, end) for sign, end in ends if end is not None))


def interval_row(
    names: Sequence[str], spans: Sequence[Range]
) -> tuple[list[Number], list[Condition]]:
    """A row with each entry in its range, and what that asks of the symbols with these names.

    The last entry that is not fixed takes what the others leave, so it needs no symbol.
    """
    chances: list[Number] = [
        span.low if span.low is not None and span.low == span.high else symbol(name)
        for name, span in zip(names, spans, strict=True)
    ]
    last = max((i for i, span in enumerate(spans) if span.low != span.high), default=0)
    chances[last] += 1 - sum(chances)
    return chances, [c for pair in zip(chances, spans, strict=True) for c in inside(*pair)]


def is_adjustable(node: Expr) -> bool:
    """Whether it is a table of parameters, and not one of logic or of a formula's values."""
    return (
        isinstance(node, Table)
        and len(node.states) > 1
        and not (node.derived or node.entries.is_computed)
    )


def is_numeric(chances: Sequence[Number]) -> bool:
    """Whether a row is known, and holds no symbol."""
    return not symbols_of(chances) and any(chance != 0 for chance in chances)


def rows_in(term: Expr) -> list[ModelRow]:
    """Those that are all numbers. A row that holds a symbol moves with that symbol."""
    return [*table_rows(term), *drawn_rows(term)]


def table_rows(term: Expr) -> Iterator[ModelRow]:
    for tables in _copies(n for n in walk([term]) if isinstance(n, Table) and is_adjustable(n)):
        table = tables[0]
        weights, total, *_ = table.entries
        for place, key in zip(np.ndindex(weights.shape[:-1]), table.rows(), strict=True):
            if is_numeric(chances := [divide(weight, total) for weight in weights[place]]):
                parents = dict(zip(map(repr, table.args), key, strict=True))
                yield ModelRow(repr(table), parents, table.states, chances, tables, place)


def drawn_rows(term: Expr) -> Iterator[ModelRow]:
    """Of the draws that are not kept as tables, such as the step of a chain."""
    nodes = list(walk([term]))
    chains = {node.args[-1]: node for node in nodes if type(node) is Process}
    for draws in _copies(n for n in nodes if isinstance(n, Draw) and not n.is_definition):
        variable, names = repr(draws[0]), {}
        if (chain := chains.get(draws[0])) is not None:
            variable, names = f"{chain!r}[t + 1]", {chain.args[1]: f"{chain!r}[t]"}
        for place, (path, law) in enumerate(_branches(_law_of(draws[0]))):
            if (
                isinstance(law, Law)
                and _is_listed(law)
                and len(law.states) > 1
                and is_numeric(law.weights)
            ):
                if len({_shape(draw) for draw in draws}) > 1:
                    raise OutOfReachError(f"an action changes which rows {variable} has")
                states, chances = zip(*law.chances(), strict=True)
                yield ModelRow(variable, _settings(path, names), states, chances, draws, (place,))


def without_rows(term: Expr) -> list[str]:
    """The variables whose law is not all written out in rows, such as a normal one."""
    found = []
    for node in walk([term]):
        if isinstance(node, Draw) and not node.is_definition:
            if not all(_is_listed(law) for _, law in _branches(_law_of(node))):
                found.append(repr(node))
        elif isinstance(node, Sample) or (isinstance(node, Table) and node.entries.is_computed):
            found.append(repr(node))
    return list(dict.fromkeys(found))


def _is_listed(law: object) -> bool:
    if isinstance(law, Law):
        return not law.is_computed
    return not isinstance(law, Expr | ClosedForm) or (
        isinstance(law, Apply)
        and law.op in (laws.LISTED, laws.BERNOULLI)
        and not law.flags & RANDOM
    )


def _copies(variables: Iterable[_V]) -> Iterable[list[_V]]:
    """`do` and decisions leave copies of a variable under the same name, whose entries are one."""
    groups: dict[object, list[_V]] = {}
    for variable in variables:
        groups.setdefault(variable.name or variable, []).append(variable)
    return groups.values()


def _is_anew(law: Expr) -> bool:
    return isinstance(law, Apply) and law.op is laws.ANEW


def _law_of(draw: Draw) -> Expr:
    return draw.law.args[0] if _is_anew(draw.law) else draw.law


def _shape(draw: Draw) -> tuple[object, ...]:
    return tuple(law for _, law in _branches(_law_of(draw)) if isinstance(law, Law))


def _branches(law: Expr) -> Iterator[tuple[tuple[Expr, ...], object]]:
    """Each law that `if` or a table of cases can choose, after the tests that lead to it."""
    stack: list[tuple[Expr, tuple[Expr, ...]]] = [(law, ())]
    while stack:
        limits.time_left()
        law, path = stack.pop()
        if not isinstance(law, Apply):
            yield path, law.value if isinstance(law, Const) else law
        elif law.op is ops.LOOK_UP:
            for key, row in plain_state(law.args[0]).entries.items():
                tests = (part == constant(s) for part, s in zip(law.args[1:], key, strict=True))
                yield (*path, *tests), row
        elif (choice := next(filter(_is_choice, (law, *law.args)), None)) is None:
            yield path, law
        else:
            test, *options = choice.args
            for option, holds in zip(options[::-1], (~test, test), strict=True):
                stack.append((rewritten([law], {choice: option})[0], (*path, holds)))


def _is_choice(node: Expr) -> bool:
    return isinstance(node, Apply) and node.op is ops.IF


def _settings(path: Sequence[Expr], names: Mapping[Expr, str]) -> dict[str, State]:
    """The tests as the states of parents. Where one gives a state, the others on it are idle."""
    tests = [part for test in path for part in operands(ops.AND, test)]
    states = {
        test.args[0]: plain_state(test.args[1])
        for test in tests
        if isinstance(test, Apply) and test.op is ops.EQUAL and isinstance(test.args[1], Const)
    }
    settings = {names.get(parent, repr(parent)): state for parent, state in states.items()}
    for test in tests:
        event = test.args[0] if is_negation(test) else test
        if not any(states.keys() & part.args for part in operands(ops.AND, event)):
            settings[repr(event)] = event is test
    return settings


def with_rows(term: Expr, changes: Mapping[ModelRow, Sequence[Number]]) -> Expr:
    """The term in the model that has these rows. The caller sees to it that they are valid."""
    rows: dict[Expr, dict[tuple[int, ...], Sequence[Number]]] = {}
    for row, chances in changes.items():
        for owner in row.owners:
            rows.setdefault(owner, {})[row.place] = chances
    # Children first, which leaves their parents as they are.
    for draw in reversed(list(walk([term]))):
        if isinstance(draw, Draw) and draw in rows:
            [term] = rewritten([term], {draw: _redrawn(draw, rows[draw])})
    edits: dict[Expr, Expr] = {t: _edited(t, rows[t]) for t in rows if isinstance(t, Table)}
    return rewrite([term], {}, None, edits).get(term, term)


def _redrawn(draw: Draw, rows: Mapping[tuple[int, ...], Sequence[Number]]) -> Draw:
    law = _law_of(draw)
    for place, (path, old) in enumerate(_branches(law)):
        if isinstance(old, Law) and (place,) in rows:
            pairs = zip(map(constant, old.states), map(constant, rows[place,]), strict=True)
            law = apply(ops.IF, all_of(path), paired(laws.LISTED, pairs), law)
    if _is_anew(draw.law):
        law = Apply(laws.ANEW, (law, draw.law.args[1]))
    return Draw(law, draw.name, draw.signature)


def _edited(table: Table, rows: Mapping[tuple[int, ...], Sequence[Number]]) -> Table:
    weights, total, _, constraints, divisors, _ = table.entries
    weights, ledger = weights.copy(), Ledger(Domain(constraints))
    for divisor in divisors:
        ledger.nonzero(divisor)
    for place, chances in rows.items():
        weights[place] = [chance * total for chance in chances]
    entries = entries_of(weights.ravel().tolist(), weights.shape, total, ledger.domain)
    return Table(table.name, table.states, table.args, entries)
