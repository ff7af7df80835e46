"""From expressions to a network of factors.

A table becomes a factor, cut down to the findings. Any other expression becomes a `CodedValue`: its value
for each combination of a few of the network's variables. Operations on the same variables just make
another view. Otherwise their operands become variables, two at a time for a sum or a long `or`, so
no table ever spans all the inputs.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np

from exactprob import limits
from exactprob.algebra.conditions import Sign
from exactprob.algebra.formula import Formula, Number, has_dummy, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.errors import MisuseError, OutOfReachError
from exactprob.inference import dice_sums
from exactprob.inference.eliminate import is_possible
from exactprob.inference.factors import Array, Link, Scope, TableFactor
from exactprob.inference.pruning import bearing
from exactprob.inference.unknown_rows import Gap, require_irrelevant
from exactprob.model import laws, operations as ops
from exactprob.model.expression import RANDOM, SYMBOLIC, Apply, Const, Expr, new_key
from exactprob.model.laws import Law, as_law
from exactprob.model.layouts import SMALL, Layout
from exactprob.model.operations import Op, outcome
from exactprob.model.states import ClosedForm, Computed, Kind
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table, Unknown

_ALL = slice(None)
_TRIMMED, _WHOLE = attrgetter("trimmed"), attrgetter("whole")
_KEY, _UNKNOWN = attrgetter("key"), attrgetter("unknown")
Opener = Callable[[Draw, ClosedForm], Law]  # gives a few values, which hold stand-ins


class CodedValue(NamedTuple):
    """An expression's value: `states[codes[i, j]]` where the variables in scope are at i and j."""

    scope: Scope
    codes: Array
    states: Sequence[Computed]


def _fixed(state: Computed) -> CodedValue:
    return CodedValue((), np.zeros((), dtype=np.intp), (state,))


def _identity(key: int, states: Sequence[Computed]) -> CodedValue:
    return CodedValue((key,), np.arange(len(states)), states)


class Network:
    """The factors for some expressions and everything that they depend on.

    With `trim`, impossible states are left out. With `relative` too, so are findings that tell
    nothing about the roots, and the product of the factors is only in proportion to the probability.
    With `in_doubles`, a table that has its probabilities as doubles may give those.
    """

    def __init__(
        self,
        roots: Sequence[Expr],
        findings: Mapping[Table, int],
        ledger: Ledger,
        open_up: Opener | None = None,
        trim: bool = False,
        relative: bool = False,
        in_doubles: bool = False,
    ) -> None:
        self._in_doubles = in_doubles
        self.ledger, self._open_up = ledger, open_up
        self._roots = roots
        self._product: list[TableFactor] = []
        self._gaps: list[Gap] = []
        self.sizes: dict[int, int] = {}
        self.totals: list[int] = []  # the product of the factors is too large by their product
        self._tables: list[Table] = []
        self._findings = {table: table.states[index] for table, index in findings.items()}
        trim = trim and all(state in t.trimmed.states for t, state in self._findings.items())
        self.is_relative = relative and trim
        self._layout: Callable[[Table], Layout] = _TRIMMED if trim else _WHOLE
        self._views: dict[Expr, CodedValue] = {}
        self._variables: dict[tuple[Scope, bytes], int] = {}
        if all(type(root) is Table for root in roots):
            self._add_tables(cast(Sequence[Table], roots))
        else:
            self._add_expressions(roots)

    @property
    def factors(self) -> list[TableFactor]:
        """Read these once the condition is observed, since that can rule out an unknown row."""
        if self._gaps:
            keep = tuple(dict.fromkeys(self.variable(root)[0] for root in self._roots))
            require_irrelevant(self._gaps, self._product, self.sizes, keep, self.is_relative)
        return self._product

    @property
    def tables(self) -> list[Table]:
        """Those of the first factors, in order. To show or vary their entries, all must be known."""
        if self._gaps:
            raise self._gaps[0].fail()
        return self._tables

    def _add_tables(self, roots: Sequence[Table]) -> None:
        layout, findings = self._layout, self._findings
        tables, doubtful = bearing(
            roots if self.is_relative else (*roots, *findings), findings, layout
        )
        self._tables = sorted(tables, key=_KEY)
        is_known = not any(map(_UNKNOWN, tables))  # else the check needs integers
        in_doubles = self._in_doubles and is_known
        self._product += self._factors(self._tables, in_doubles)
        layouts = map(layout, self._tables)
        self.totals += [1 if in_doubles and own.doubles else own.total for own in layouts]
        for position, table in enumerate(self._tables):
            if table.unknown and (gap := self._gap(table, position)).rows:
                self._gaps.append(gap)
        if doubtful and not is_possible(self._factors(doubtful), self.sizes):
            self._product.append(((), np.zeros((), dtype=object), 0))

    def _gap(self, table: Table, position: int) -> Gap:
        """The table's unknown rows that are left in its factor."""
        scope = self._product[position][0]
        options = [
            [self._findings[parent]] if parent in self._findings else self._layout(parent).states
            for parent in table.args
        ]
        axes = [axis for axis, parent in enumerate(table.args) if parent.key in scope]
        rows = {
            tuple(options[axis].index(row[axis]) for axis in axes): row
            for row in table.unknown
            if all(state in among for state, among in zip(row, options, strict=True))
        }
        found = table.index[self._findings[table]] if table in self._findings else None
        return Gap(table, position, rows, found, self._layout(table).total)

    def _factors(self, tables: Sequence[Table], in_doubles: bool = False) -> Iterator[TableFactor]:
        layout = self._layout
        observed = {t.key: layout(t).states.index(state) for t, state in self._findings.items()}
        for table in tables:
            parents, states, weights, _, bits, _, doubles = layout(table)
            if in_doubles and doubles:
                weights, bits = doubles
            scope = (*[parent.key for parent in parents], table.key)
            if not observed.keys().isdisjoint(scope):
                weights = weights[(*[observed.get(v, _ALL) for v in scope], ...)]
                scope = tuple([v for v in scope if v not in observed])
            if table.flags & SYMBOLIC:
                for constraint in table.entries.constraints:
                    self.ledger.narrow(constraint)
                for divisor in table.entries.divisors:
                    self.ledger.nonzero(divisor)
            self.sizes[table.key] = len(states)
            if len(states) == 1:  # as good as observed; such axes could outnumber numpy's
                observed[table.key] = 0
            yield scope, weights, bits

    def _add_expressions(self, roots: Sequence[Expr]) -> None:
        nodes = list(walk([*roots, *self._findings]))
        self._nodes = nodes
        uses = Counter(arg for node in nodes for arg in node.args)
        uses.update([*roots, *self._findings])
        terms = _flattened(nodes, uses)
        private = {
            node: [term for term in parts if _is_private(term, uses)]
            for node, parts in terms.items()
            if node.op is ops.ADD
        }
        alone = {node: self._alone(parts) for node, parts in private.items() if len(parts) > 1}
        for total, found in alone.items():
            terms[total] = [term for term in terms[total] if term not in found]
        needed = list(_reachable(roots, terms))
        self._add_tables([node for node in needed if isinstance(node, Table)])
        for node in needed:
            if isinstance(node, Apply) and node in terms:
                views = [self.view(term) for term in terms[node]]
                if alone.get(node):
                    views.append(
                        self._draw(_fixed(dice_sums.convolve(Counter(alone[node].values()))))
                    )
                self._views[node] = self._fold(node.op, views)
            elif isinstance(node, Apply):
                self._views[node] = self._apply(node.op, [self.view(arg) for arg in node.args])
            elif isinstance(node, Unknown):
                raise MisuseError(
                    f"{node!r} has no distribution, only statements; this question needs a model"
                )
            elif isinstance(node, Draw):
                law = self.view(node.law)
                self._views[node] = (
                    law if node.is_definition else self._draw(self._finite(node, law))
                )
            elif not isinstance(node, Table | Const):
                raise OutOfReachError(
                    f"this question needs tables, and {node!r} is not made of them"
                )

    def _finite(self, draw: Draw, law: CodedValue) -> CodedValue:
        if not any(isinstance(state, ClosedForm) for state in law.states):
            return law
        if self._open_up is None:
            raise OutOfReachError(f"{draw!r} has too many values for this question")
        opened = [self._open_up(draw, s) if isinstance(s, ClosedForm) else s for s in law.states]
        return law._replace(states=opened)

    def _alone(self, terms: Iterable[Expr]) -> dict[Expr, Law]:
        """The law of each private term that a polynomial can carry."""
        found: dict[Expr, Law] = {}
        for term in terms:
            *steps, table = _spine(term)
            assert isinstance(table, Table)
            states: Sequence[Computed] = table.states
            for step in reversed(steps):
                if isinstance(step, Apply):
                    rows = (
                        [a.value if isinstance(a, Const) else s for a in step.args] for s in states
                    )
                    states = [outcome(step.op, row, self.ledger) for row in rows]
            law = Law(tuple(states), tuple(table.entries.weights.tolist()), table.entries.total)
            if dice_sums.is_dense(law):
                found[term] = law
        return found

    def view(self, node: Expr) -> CodedValue:
        if isinstance(node, Const):
            return _fixed(node.value)
        if not isinstance(node, Table):
            return self._views[node]
        if node in self._findings:
            return _fixed(self._findings[node])
        return _identity(node.key, self._layout(node).states)

    def variable(self, node: Expr) -> tuple[int, Sequence[Computed]]:
        """A variable of the network that carries this expression's value, and its states."""
        if isinstance(node, Table) and node not in self._findings:
            return node.key, self._layout(node).states
        view = self._as_variable(self.view(node))
        return view.scope[0], view.states

    def observe(self, event: Expr) -> None:
        """Keep only the outcomes in which the event happens."""
        scope, codes, states = self.view(event)
        truth = np.array([int(state is True) for state in states], dtype=object)
        self._product.append((scope, truth[codes.ravel()].reshape(codes.shape), 0))

    def _as_variable(self, view: CodedValue) -> CodedValue:
        scope, codes, states = view
        if len(scope) == 1 and len(states) == len(codes):  # one to one, so the variable will do
            return _identity(scope[0], [states[code] for code in codes.tolist()])
        identity = (scope, codes.tobytes())
        if identity not in self._variables:
            key = self._variables[identity] = self._new_variable(len(states))
            inputs = np.indices(codes.shape).reshape(len(scope), codes.size)
            link = Link([*inputs, codes.ravel()], (*codes.shape, len(states)))
            small = codes.size * len(states) <= SMALL
            self._product.append(((*scope, key), link.dense() if small else link, 0))
        return _identity(self._variables[identity], states)

    def _new_variable(self, size: int) -> int:
        key = new_key()
        self.sizes[key] = laws.require_states(size)
        return key

    def _fold(self, op: Op, views: list[CodedValue]) -> CodedValue:
        result = views[0]
        for view in views[1:]:
            result = self._apply(op, [result, view])
        return result

    def _apply(self, op: Op, views: list[CodedValue]) -> CodedValue:
        limits.time_left()
        scope = max((view.scope for view in views), key=len)
        if not all(v in scope for view in views for v in view.scope):
            views = [self._as_variable(view) if view.scope else view for view in views]
            scope = tuple(dict.fromkeys(v for view in views for v in view.scope))
        shape = [self.sizes[v] for v in scope]
        laws.require_cells(math.prod(shape))
        columns = [_values(view, scope, shape) for view in views]
        ledger = self.ledger
        code: dict[Computed, int] = {}
        codes = [
            code.setdefault(outcome(op, row, ledger), len(code))
            for row in zip(*columns, strict=True)
        ]
        if op.needs and op is not ops.DIVIDE:
            for row in zip(*columns, strict=True):
                is_open = symbols_of(row) and all(isinstance(v, Number) for v in row)
                if is_open and not has_dummy(row) and not self._may_skip(is_random=bool(scope)):
                    ledger.suppose(op.needs(*row))
        if len(code) == 1:
            return _fixed(*code)
        return CodedValue(scope, np.array(codes).reshape(shape), list(code))

    def _may_skip(self, is_random: bool) -> bool:
        """Whether some test may keep a root or logarithm from the values at which it has none."""
        has_branches, has_symbolic_tests = self._tests
        return has_symbolic_tests or (has_branches and is_random)

    @cached_property
    def _tests(self) -> tuple[bool, bool]:
        applied = [node for node in self._nodes if isinstance(node, Apply)]
        branches = [node.args[0] for node in applied if node.op is ops.IF]
        fixed = [node for node in applied if node.kind is Kind.EVENT and not node.flags & RANDOM]
        parts = walk([*branches, *fixed], lambda node: not isinstance(node, Table))
        return bool(branches), any(isinstance(p, Const) and p.flags & SYMBOLIC for p in parts)

    def _draw(self, law: CodedValue) -> CodedValue:
        if law.codes.size > len(law.states):
            law = self._as_variable(law)
        options = [as_law(state) for state in law.states]
        for option in options:
            for constraint in option.constraints:
                if isinstance(constraint, Sign) and constraint.relation == "!=":
                    self.ledger.nonzero(constraint.formula)
                else:
                    self.ledger.narrow(constraint)
        if self._open_up and all(option.weights == (option.total,) for option in options):
            values = [option.states[0] for option in options]
            if len(set(values)) == len(values):  # nothing is left to chance
                return law._replace(states=values)
        states, rows, total = laws.stack(options)
        formulas = any(Formula in map(type, option.weights) for option in options)
        key = self._new_variable(len(states))
        bits = math.inf if formulas else math.log2(total)
        self._product.append(((*law.scope, key), rows[law.codes], bits))
        self.totals.append(total)
        return _identity(key, states)


def _values(view: CodedValue, scope: Scope, shape: list[int]) -> list[Computed]:
    """The view's value in each cell of a table over a wider scope."""
    order = [view.scope.index(v) for v in scope if v in view.scope]
    axes = [size if v in view.scope else 1 for v, size in zip(scope, shape, strict=True)]
    codes = np.broadcast_to(view.codes.transpose(order).reshape(axes), shape)
    return list(map(view.states.__getitem__, codes.ravel().tolist()))


def _flattened(nodes: Sequence[Expr], uses: Mapping[Expr, int]) -> dict[Apply, list[Expr]]:
    """Each outermost sum, product, `and` and the like, with the terms of those nested in it."""
    terms: dict[Apply, list[Expr]] = {}
    inner: set[Expr] = set()
    for node in reversed(nodes):
        if isinstance(node, Apply) and node.op.associative and node not in inner:
            parts = terms[node] = []
            stack = list(reversed(node.args))
            while stack:
                part = stack.pop()
                same = isinstance(part, Apply) and part.op is node.op
                if uses[part] == 1 and (same or (isinstance(part, Draw) and part.is_definition)):
                    inner.add(part)
                    stack += reversed(part.args)
                else:
                    parts.append(part)
    return terms


def _reachable(roots: Sequence[Expr], terms: Mapping[Apply, list[Expr]]) -> Iterable[Expr]:
    return walk(
        roots, lambda node: not isinstance(node, Table), cast(Mapping[Expr, list[Expr]], terms)
    )


def _spine(term: Expr) -> list[Expr]:
    """A term, and those below it for as long as each is a function of just one other."""
    spine = [term]
    while isinstance(term, Apply) or (isinstance(term, Draw) and term.is_definition):
        inputs = [arg for arg in term.args if not isinstance(arg, Const)]
        if len(inputs) != 1:
            break
        spine.append(term := inputs[0])
    return spine


def _is_private(term: Expr, uses: Mapping[Expr, int]) -> bool:
    """Whether a term is a function of one numeric draw on which nothing else depends."""
    spine = _spine(term)
    table = spine[-1]
    plain = isinstance(table, Table) and not (table.args or table.entries.formulas or table.unknown)
    return plain and all(uses[node] == 1 for node in spine)
