"""One run of a model, read straight off its definition.

A collection is drawn member by member, and a chain is stepped. Nothing is drawn until its value is
needed, so the branch of an `if` that is not taken costs nothing.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from statistics import NormalDist

from exactprob.algebra.balls import approximate
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Sample, Urn, unnamed
from exactprob.model.expression import Apply, Const, Expr
from exactprob.model.laws import Law, law_of
from exactprob.model.operations import Op, Undefined, outcome
from exactprob.model.processes import (
    BEFORE,
    NEVER,
    Chain,
    Comes,
    LongRun,
    StateAt,
    Stop,
    is_reading,
)
from exactprob.model.states import ClosedForm, Computed, Kind
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table
from exactprob.verification.long_run import long_run
from exactprob.verification.samplers import Chance, Enumeration, SpentError, Trials
from exactprob.verification.verdict import NoRouteError

_LONGEST_WAIT = 5_000  # steps of one `until`
_FORMULA_STEPS = 50  # what arithmetic on roots and the like costs
_LONG_RUN_STEPS = 5_000
_FROM_FLOAT = 2**40  # a denominator this large comes from a continuous draw
_IN_FLOATS: dict[Op, Callable[..., float]] = {
    ops.ROOT: math.sqrt,
    ops.EXPONENTIAL: math.exp,
    ops.LOGARITHM: math.log,
    ops.POWER: math.pow,
    ops.SINE: math.sin,
    ops.COSINE: math.cos,
    ops.TANGENT: math.tan,
    ops.ARCSINE: math.asin,
    ops.ARCCOSINE: math.acos,
    ops.ARCTANGENT: math.atan,
    ops.GAMMA: math.gamma,
    ops.ERF: math.erf,
    ops.INVERSE_PHI: NormalDist().inv_cdf,
    ops.PHI: lambda z: math.erfc(-z / math.sqrt(2)) / 2,
}
# Inside `until`, these read the whole past of a process, where all else reads its latest state.
_OF_THE_PAST = (
    *(bags.EACH, bags.SUM, bags.LARGEST, bags.SMALLEST),
    *(bags.DISTINCT, bags.MOST, bags.LAST),
)


class UnfinishedError(Exception):
    """The run was given up, so its outcome could be anything."""


class Experiment:
    """What all the runs share: their source of chance, and what need not be worked out twice."""

    def __init__(self, chance: Chance) -> None:
        self.chance, self._ledger = chance, Ledger()
        self.row = cache(self._row)
        self.law = cache(self.apply)
        self.following = cache(_following)
        self.long_runs: dict[tuple[Computed, ...], Law] = {}
        self._is_far: dict[Expr, bool] = {}

    def read(self, process: Expr, is_far: bool) -> None:
        if self._is_far.setdefault(process, is_far) != is_far:
            raise NoRouteError("no one run of a chain shows both a fixed time and the long run")

    def _row(self, table: Table, *parents: Computed) -> Law:
        return law_of(zip(table.states, table.row(parents), strict=True))

    def apply(self, op: Op, *values: Computed) -> Computed:
        if op in _IN_FLOATS and not self.chance.is_exact and any(map(_is_sampled, values)):
            try:
                return Fraction(_IN_FLOATS[op](*map(approximate, values)))
            except (ValueError, OverflowError, TypeError):
                raise UnfinishedError from None
        if not self.chance.is_exact and any(map(_is_sampled, values)):
            # Beside a float, a constant such as pi may as well be one.
            values = tuple(
                Fraction(approximate(v)) if isinstance(v, Formula) else v for v in values
            )
        if op is laws.BINOMIAL and _is_sampled(values[1]) and not self.chance.is_exact:
            return Trials(_count(values[0]), values[1])
        result = outcome(op, values, self._ledger)
        if isinstance(result, Formula):
            self.chance.spend(_FORMULA_STEPS)
        return result


def _is_sampled(value: Computed) -> bool:
    return type(value) is Fraction and value.denominator > _FROM_FLOAT


def _following(expression: Expr, source: Expr) -> frozenset[Expr]:
    """The parts of an expression that change when a chain's present state, `source`, does."""
    found = {source}
    for node in walk([expression]):
        if not found.isdisjoint(node.args) and not (source.is_process and _reads(node, source)):
            found.add(node)
    return frozenset(found)


def _reads(node: Expr, process: Expr) -> bool:
    return is_reading(node) and node.args[0] is process


class Run:
    """The values of one run. One step of a chain is a world of its `own` nodes, inside an `outer`."""

    def __init__(
        self,
        experiment: Experiment,
        outer: "Run | None" = None,
        own: frozenset[Expr] = frozenset(),
    ) -> None:
        self._experiment, self._chance = experiment, experiment.chance
        self._outer, self._own = outer, own
        self._values: dict[Expr, Computed] = {}
        self._paths: dict[Expr, list[Computed]] = {}
        self._pasts: dict[Expr, tuple[Computed, ...]] = {}
        self._stuck: set[Expr] = set()  # the chains that can no longer move
        self._draws = 0

    def value(self, node: Expr) -> Computed:
        if type(node) is Const:
            return node.value
        if self._outer and node not in self._own:
            return self._outer.value(node)
        if node not in self._values:
            self._chance.spend(1)
            self._values[node] = self._find(node)
        return self._values[node]

    def _find(self, node: Expr) -> Computed:
        if isinstance(node, Apply) and is_reading(node):
            first, last = (_count(self.value(end)) for end in node.args[1:])
            states = (self._state(node.args[0], time) for time in range(first, last + 1))
            return tuple(state for state in states if state != BEFORE)
        if isinstance(node, Apply):
            return self._apply(node)
        if isinstance(node, Table):
            return self._draw(self._experiment.row(node, *map(self.value, node.args)))
        if isinstance(node, Draw):
            return self._draw(self.value(node.law))
        if isinstance(node, Sample):
            return self._sample(*map(self.value, node.args))
        if is_reading(node) and not isinstance(node.args[0], Chain):
            raise NoRouteError("no run is made of a process in continuous time")
        if isinstance(node, StateAt):
            time = self.value(node.args[1])
            return NEVER if time == math.inf else self._state(node.args[0], _count(time))
        if isinstance(node, Stop):
            return self._wait(*node.args)
        if isinstance(node, Comes):
            return self.value(node.args[1]) != math.inf
        if isinstance(node, LongRun):
            return self._far_ahead(node.args[0])
        raise NoRouteError(f"{node!r} is not something that a run of the model gives")

    def _apply(self, node: Apply) -> Computed:
        if node.op is ops.IF:
            test = self.value(node.args[0])
            if isinstance(test, Undefined):
                return test
            return self.value(node.args[1] if test else node.args[2])
        if node.op in (ops.AND, ops.OR):
            decisive = node.op is ops.OR
            if any(self.value(arg) is decisive for arg in node.args):
                return decisive
        values = [self.value(arg) for arg in node.args]
        if self._pasts and node.op in _OF_THE_PAST:
            values[0] = self._pasts.get(unnamed(node.args[0]), values[0])
        if values and type(values[0]) is tuple:
            self._chance.spend(len(values[0]) if node.op is bags.EACH else len(values[0]) // 20)
        if float in map(type, values) and node.op not in ops.COMPARISONS.values():
            raise UnfinishedError  # arithmetic on a time that never comes
        if node.kind is Kind.LAW:
            return self._experiment.law(node.op, *values)
        return self._experiment.apply(node.op, *values)

    def _draw(self, law: Computed) -> Computed:
        if not isinstance(law, Law | ClosedForm):
            return law
        if isinstance(law, Law) and len(law.states) == 1:
            return law.states[0]
        if not isinstance(law, Law) or law.total not in law.weights:
            self._draws += 1
        return self._chance.draw(law)

    def _sample(self, size: Computed, source: Computed) -> Computed:
        for part in (size, source):
            if isinstance(part, Undefined):
                return part
        self._chance.spend(_count(size))
        if not isinstance(source, Urn):
            return tuple(self._draw(source) for _ in range(size))
        left, taken = [_count(count) for count in source.counts], []
        if size > sum(left):
            raise UnfinishedError
        for _ in range(size):
            place = self._chance.take(left)
            self._draws += 1
            left[place] -= 1
            taken.append(source.states[place])
        return tuple(taken)

    def _state(self, process: Expr, time: int) -> Computed:
        if self._outer and process not in self._own:
            return self._outer._state(process, time)
        start, _, step = process.args
        if process not in self._paths:
            self._experiment.read(process, is_far=False)
            self._paths[process] = [self._draw(self.value(start))]
        path = self._paths[process]
        while len(path) <= time and process not in self._stuck:
            moment = self._moment(self._experiment, process, path[-1])
            self._chance.spend(1)
            path.append(moment.value(step))
            if isinstance(path[-1], Undefined):
                raise UnfinishedError
            if not moment._draws and path[-1] == path[-2]:
                self._stuck.add(process)
        return path[min(time, len(path) - 1)]

    def _far_ahead(self, process: Expr) -> Computed:
        if self._chance.is_exact:
            raise SpentError
        start, now, step = process.args
        self._experiment.read(process, is_far=True)
        first = self._draw(self.value(start))
        key = (process, first, *map(self.value, bags.outside(step, now)))
        if key not in self._experiment.long_runs:
            listing = Enumeration()
            inner = Experiment(listing)

            def steps(state: Computed) -> Iterator[tuple[Computed, Number]]:
                return listing.outcomes(lambda: self._moment(inner, process, state).value(step))

            self._chance.spend(_LONG_RUN_STEPS)
            self._experiment.long_runs[key] = long_run(first, steps)
        return self._draw(self._experiment.long_runs[key])

    def _moment(self, experiment: Experiment, process: Expr, state: Computed) -> "Run":
        """The world of one step from this state."""
        _, now, step = process.args
        moment = Run(experiment, self, experiment.following(step, now))
        moment._values[now] = state
        return moment

    def _wait(self, process: Expr, event: Expr, earliest: Expr) -> Computed:
        """The first time at which the event holds; infinity if the chain is stuck where it does not."""
        own, first = self._experiment.following(event, process), _count(self.value(earliest))
        remembers = any(isinstance(node, Apply) and node.op in _OF_THE_PAST for node in own)
        past: tuple[Computed, ...] = ()
        for time in range(_LONGEST_WAIT):
            state = self._state(process, time)
            if state == BEFORE:
                continue
            if remembers:
                past += (state,)
            if time < first:
                continue
            moment = Run(self._experiment, self, own)
            moment._values[process], moment._pasts[process] = state, past
            holds = moment.value(event)
            if isinstance(holds, Undefined):
                break
            if holds:
                return time
            if not remembers and process in self._stuck and time >= len(self._paths[process]):
                return math.inf
        raise UnfinishedError

    def observe(self, targets: Sequence[Expr], given: Expr) -> tuple[Computed, ...] | None:
        """The targets' values, or None if the condition fails."""
        holds = self.value(given)
        if holds is False:
            return None
        values = tuple(map(self.value, targets))
        if any(isinstance(value, Undefined | float) for value in (holds, *values)):
            raise UnfinishedError
        return values


def _count(value: Computed) -> int:
    if not isinstance(value, int) or value < 0:
        raise UnfinishedError
    return value
