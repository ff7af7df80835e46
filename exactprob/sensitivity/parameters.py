"""An answer as a function of each table entry, for all entries at once.

If one entry is x and the rest of its row keeps its proportions, then the weight of each outcome is
linear in x, so any probability or mean is (a·x + b)/(c·x + d) (Coupé and van der Gaag 2002). One
backward pass gives every such line.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from exactprob.algebra.formula import Formula, Rational, divide
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.backward_pass import backward, forward
from exactprob.inference.eliminate import prepare
from exactprob.inference.evaluate import settled
from exactprob.inference.factors import Array, as_ints
from exactprob.inference.finite import Evidence, compiled, evidence
from exactprob.inference.posterior import require_possible, weigh
from exactprob.inference.pruning import bearing
from exactprob.inference.updates import interventions
from exactprob.model import operations as ops
from exactprob.model.actions import Update
from exactprob.model.expression import MEASURE, Apply, Const, Expr, new_key
from exactprob.model.measures import Mean, Measure, Term
from exactprob.model.operations import Undefined
from exactprob.model.states import State
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Table
from exactprob.results.rows import Entry, Response
from exactprob.sensitivity.model_rows import is_adjustable


class Parameter(NamedTuple):
    table: Table
    position: int  # among the table's entries, own state fastest

    @property
    def value(self) -> Fraction:
        return Fraction(self.table.entries.weights.flat[self.position], self.table.entries.total)

    @property
    def identity(self) -> tuple[str | Table, int]:
        """`do` and decisions leave copies of tables under the same names, whose entries are one."""
        return self.table.name or self.table, self.position

    def describe(self) -> Entry:
        table = self.table
        *row, column = np.unravel_index(self.position, table.entries.weights.shape)
        parents = {repr(p): p.states[index] for p, index in zip(table.args, row, strict=True)}
        state = table.states[column]
        return Entry(repr(table), state, parents, self.value)


class Lines(NamedTuple):
    """For each entry of a table (a row) and each outcome (a column): slope·x + intercept.

    Each row is also multiplied by its `scale`, to keep it whole.
    """

    slopes: Array
    intercepts: Array
    scales: Array


class Analysis:
    """The lines of one probability or mean, for every table that it depends on."""

    def __init__(self, measure: Expr, ledger: Ledger) -> None:
        if not isinstance(measure, Measure) or measure.symbol == "Var":
            raise InputError("this takes a probability or a mean, such as P(A | B) or E(X)")
        if any(isinstance(part, Update) for part in interventions(measure.given)[1]):
            raise InputError(
                "under Jeffrey's rule an answer is no simple ratio in each entry; "
                "`vary` the entry, and then use `derivative`, `range` or `solve`"
            )
        require_unnested(measure)
        measure = Measure(measure.symbol, *settled(measure.args, ledger))
        self.is_mean = measure.symbol == "E"
        target, given = _subject(measure), evidence(measure.given)
        tables = [n for n in walk([target, *given.events]) if isinstance(n, Table)]
        given = relevant(tables, given, ledger)
        # Naming every table keeps a sum of dice from being folded into one.
        network = compiled([target, *tables], given, ledger)
        key, states = network.variable(target)
        if any(isinstance(state, Undefined | Formula) for state in states):
            raise OutOfReachError(f"{target!r} is not a rational number in every case")
        if any(bits == math.inf for _, _, bits in network.factors):
            raise OutOfReachError("some probability in this is not a rational number")
        seed = self._outcomes(measure, target, states)
        job = prepare(network.factors, network.sizes, (key,), prune=False)
        results = forward(job)
        self.weights = as_ints(results[-1][1]) @ seed
        self.top, self.bottom = self.weights @ self.above, self.weights @ self.below
        require_possible(self.bottom, given, ledger)
        axis, self.lines = new_key(), {}
        wanted = {i: t for i, t in enumerate(network.tables) if is_adjustable(t)}
        sizes = {**job.sizes, axis: seed.shape[1]}
        for position, (_, slope, _) in backward(
            job, results, ((key, axis), seed, 63), wanted, sizes
        ):
            table = wanted[position]
            whole = np.zeros((*table.entries.weights.shape, seed.shape[1]), dtype=object)
            seen = whole[tuple(given.findings.get(t, slice(None)) for t in (*table.args, table))]
            seen[...] = as_ints(slope).reshape(seen.shape)
            self.lines[table] = _lines(table, whole, self.weights)
        self._by_name = {table.name: lines for table, lines in self.lines.items() if table.name}

    def _outcomes(self, measure: Measure, target: Expr, states: Sequence[Any]) -> Array:
        """What each state adds to each outcome; `above` and `below` make the answer from those."""
        if self.is_mean:
            scale = math.lcm(*(state.denominator for state in states))
            self.above, self.below = np.eye(2, dtype=int).astype(object)
            return np.array([[int(state * scale), scale] for state in states], dtype=object)
        wanted: State = True
        if target is not measure.target and isinstance(state := measure.target.args[1], Const):
            wanted = state.value
        self.above = np.array([int(state == wanted) for state in states], dtype=object)
        self.below = np.ones(len(states), dtype=object)
        return np.eye(len(states), dtype=int).astype(object)

    def ranked(self) -> list[Parameter]:
        """The parameters that can change the answer, steepest first."""
        found: list[tuple[float, Table, int]] = []
        for table, (slopes, _, scales) in self.lines.items():
            rises = slopes @ (self.above * self.bottom - self.below * self.top)
            moving = np.flatnonzero(rises != 0)
            sizes = (
                _log_size(r) - math.log2(s)
                for r, s in zip(rises[moving], scales[moving], strict=True)
            )
            found += zip(sizes, [table] * len(moving), moving.tolist(), strict=True)
        found.sort(key=lambda item: (-round(item[0], 9), item[1].key))
        return [Parameter(table, position) for _, table, position in found]

    def response(self, parameter: Parameter) -> Response:
        lines = self.lines.get(parameter.table) or self._by_name.get(parameter.table.name or "")
        if lines is None:
            return Response(0, self.top, 0, self.bottom)
        slopes, intercepts = (part[parameter.position] for part in lines[:2])
        parts = [line @ side for side in (self.above, self.below) for line in (slopes, intercepts)]
        common = math.gcd(*parts)
        return Response(*(part // common for part in parts))

    def with_sure_entries(self, table: Table) -> tuple[list[Rational], list[Rational]]:
        """The answer's top and bottom with each entry at 1 in turn, where its bottom is now 1."""
        lines = self.lines.get(table) or self._by_name.get(table.name or "")
        if lines is None:
            size = table.entries.weights.size
            return [divide(self.top, self.bottom)] * size, [1] * size
        sure, scales = lines.slopes + lines.intercepts, (lines.scales * self.bottom).tolist()
        tops, bottoms = (
            list(map(divide, sure @ side, scales)) for side in (self.above, self.below)
        )
        return tops, bottoms

    def stable(self, parameter: Parameter) -> Range:
        """How far the parameter can move with the likeliest state still likeliest, or tied."""
        slopes, intercepts = (part[parameter.position] for part in self.lines[parameter.table][:2])
        best, low, high = self.weights.argmax(), Fraction(0), Fraction(1)
        for gain, lead in zip(slopes[best] - slopes, intercepts[best] - intercepts, strict=True):
            if lead < 0 < gain:
                low = max(low, Fraction(-lead, gain))
            elif lead + gain < 0:
                high = min(high, Fraction(-lead, gain))
        return Range(low, high)


def has_inner_term(expression: Expr) -> bool:
    """Whether a probability or a mean lies inside another, perhaps in a variable's definition."""
    return any(arg.flags & MEASURE for term in terms_in(expression) for arg in term.args)


def require_unnested(expression: Expr) -> None:
    if has_inner_term(expression):
        raise OutOfReachError(
            "with one probability or mean inside another, an answer is no simple ratio in each "
            "entry; `vary` the entry, and then use `derivative`, `range` or `solve`"
        )


def plain_measures(term: Expr) -> tuple[Expr, list[Measure]]:
    """The term as arithmetic over probabilities and means that one elimination gives, and those."""
    require_unnested(term)
    variances: dict[Expr, Expr] = {
        node: Mean(node.target**2, node.given) - Mean(node.target, node.given) ** 2
        for node in terms_in(term)
        if isinstance(node, Measure) and node.symbol == "Var"
    }
    [term] = rewritten([term], variances)
    measures = []
    for node in terms_in(term):
        if not isinstance(node, Measure):
            raise OutOfReachError(f"{node!r} is no probability or mean")
        if any(isinstance(part, Update) for part in interventions(node.given)[1]):
            raise OutOfReachError("under Jeffrey's rule an answer is no simple ratio in each entry")
        measures.append(node)
    return term, measures


def terms_in(expression: Expr) -> list[Term]:
    """The outermost ones."""
    nodes = walk([expression], lambda node: not isinstance(node, Term))
    return [node for node in nodes if isinstance(node, Term)]


def _log_size(value: int) -> float:
    return math.log2(abs(value))


def _subject(measure: Measure) -> Expr:
    """The variable whose state is asked about, or else the event itself."""
    event = measure.target
    if measure.symbol == "P" and isinstance(event, Apply) and event.op is ops.EQUAL:
        variable, state = event.args
        if isinstance(variable, Table) and isinstance(state, Const) and len(variable.states) <= 100:
            return variable
    return event


def relevant(roots: Sequence[Table], given: Evidence, ledger: Ledger) -> Evidence:
    """Without the findings that no change to any table could tie to these."""
    states = {table: table.states[index] for table, index in given.findings.items()}
    tables, doubtful = bearing(roots, states, attrgetter("whole"))
    if doubtful:
        require_possible(weigh([], given, ledger, trim=True).mass(), given, ledger)
    near = {*tables, *(parent for table in tables for parent in table.args)}
    return given._replace(findings={t: i for t, i in given.findings.items() if t in near})


def _lines(table: Table, slope: Array, weights: Array) -> Lines:
    total, width = table.entries.total, len(table.states)
    own = table.entries.weights.reshape(-1, width, 1)
    slope = slope.reshape(len(own), width, -1)
    share = slope * own
    row = share.sum(axis=1, keepdims=True)
    # What a unit of the rest of the row is worth; where the rest is all 0, it shares evenly.
    certain = own == total
    others = np.where(certain, slope.sum(axis=1, keepdims=True) - slope, row - share)
    scales = np.where(certain, width - 1, total - own)
    slopes, intercepts = (
        total * (slope * scales - others),
        (weights - row) * scales + total * others,
    )
    return Lines(slopes.reshape(own.size, -1), intercepts.reshape(own.size, -1), scales.ravel())


def require_matched(goal: Expr, tables: Sequence[Table]) -> None:
    """An entry has to move in every copy that an action makes of its table."""
    nodes = list(walk([goal]))
    drawn = {node.name for node in nodes if isinstance(node, Draw) and node.name}
    nameless = [node for node in nodes if isinstance(node, Table) and node.args and not node.name]
    for table in dict.fromkeys(tables):
        if table.name in drawn or any(
            t is not table and t.entries is table.entries for t in nameless
        ):
            raise OutOfReachError(
                f"the entries of {table!r} cannot be matched between the terms; "
                "`vary` an entry, and use `solve`"
            )
