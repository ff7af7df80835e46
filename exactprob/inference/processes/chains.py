"""Replacing what is read off a process by a few finite variables.

The chain is run together with a memory for each `until`, which makes a larger Markov chain. That is
drawn at each fixed time that the question names, and then from one stop to the next. The steps
between stops are one more endless variable, a `Passage`.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

from exactprob.algebra.balls import infinity
from exactprob.algebra.conditions import compare, is_zero
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.endless.scope import StandIns
from exactprob.inference.finite import Evidence, weigh_finite
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.passage import Passage
from exactprob.model import collections as bags
from exactprob.model import operations as ops
from exactprob.model.collections import Element, Rule, outside, unnamed
from exactprob.model.expression import LAZY, RANDOM, Apply, Const, Expr, constant
from exactprob.model.laws import check_count, count, law_of
from exactprob.model.operations import Op
from exactprob.model.processes import BEFORE, NEVER, Comes, LongRun, Process, StateAt, Stop
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, pinned

_READINGS = (StateAt, LongRun, Stop, Comes)
_RUNNING = (bags.SUM, bags.LARGEST, bags.SMALLEST, bags.DISTINCT, bags.LAST)
_CALL = Op("call", lambda function, *values: function(*values), Kind.MIXED)
_CALL_FOR_LAW = Op("call for a law", _CALL.function, Kind.LAW)


def lower_processes(roots: Sequence[Expr], scope: StandIns) -> Sequence[Expr]:
    while True:
        nodes = list(walk(roots, lambda node: node.flags & LAZY))
        process = next((node for node in nodes if isinstance(node, Process)), None)
        if process is None:
            return roots
        readings = [n for n in nodes if isinstance(n, _READINGS) and n.args[0] is process]
        roots = rewritten(roots, _lowered(process, readings, scope) if readings else {})
        if process in set(walk(roots, lambda node: node.flags & LAZY)):
            raise InputError(
                f"{process!r} has a state at each time; write {process!r}[3], or use it in until( )"
            )


class _Watch:
    """One `until`: what it has to remember of the past, and when it fires."""

    def __init__(self, stop: Stop) -> None:
        process, event, earliest = stop.args
        self.earliest = count(_fixed(earliest), "the earliest time")
        nodes = walk([event], lambda node: not isinstance(node, Process))
        self.running = [
            n for n in nodes if isinstance(n, Apply) and n.op in _RUNNING and _root(n) is process
        ]
        history = Element(Kind.TUPLE, None)
        slots = {
            n: Apply(ops.ITEM, (history, constant(i + 1)))
            for i, n in enumerate([process, *self.running])
        }
        self.test = Rule(history, rewritten([event], slots)[0])
        views = (rewritten([node.args[0]], {process: history})[0] for node in self.running)
        self.views = [Rule(history, view) for view in views]
        self.inputs = [node for rule in (self.test, *self.views) for node in rule.outside]
        self.start = (self.earliest, *[()] * len(self.running))

    def after(
        self, memory: Computed, state: Computed, known: dict[Expr, Computed]
    ) -> Computed | None:
        """The memory once this state is seen, or None if it fires."""
        wait, *pasts = memory
        if state != BEFORE:
            news = (view((state,), *(known[n] for n in view.outside)) for view in self.views)
            pasts = [
                _compact(node, past + new)
                for node, past, new in zip(self.running, pasts, news, strict=True)
            ]
            values = (
                p if n.op is bags.LAST else n.op.function(p)
                for n, p in zip(self.running, pasts, strict=True)
            )
            is_full = all(
                len(past) >= _fixed(node.args[1])
                for node, past in zip(self.running, pasts, strict=True)
                if node.op is bags.LAST
            )
            if (
                is_full
                and not wait
                and self.test((state, *values), *(known[n] for n in self.test.outside))
            ):
                return None
        return (max(wait - 1, 0), *pasts)


def _root(node: Expr) -> Expr:
    node = unnamed(node.args[0])
    while isinstance(node, Apply) and node.op is bags.EACH:
        node = unnamed(node.args[0])
    return node


def _compact(statistic: Apply, past: tuple[Computed, ...]) -> tuple[Computed, ...]:
    """A short past that the statistic cannot tell from this one."""
    if statistic.op is bags.LAST:
        return tuple(bags.LAST.function(past, _fixed(statistic.args[1])))
    if statistic.op is bags.DISTINCT:
        return tuple(sorted(set(past), key=repr))
    return (statistic.op.function(past),)


def _fixed(node: Expr) -> Computed:
    if not isinstance(node, Const):
        raise OutOfReachError(f"{node!r} must be a fixed number here, or a time from `until`")
    return node.value


class _Position(NamedTuple):
    """The larger chain's state."""

    state: Computed
    memories: tuple[Computed, ...]  # None for each watch that has fired


class _Record(NamedTuple):
    position: _Position
    now: Number
    stops: tuple[
        tuple[Number, Computed] | None, ...
    ]  # the time and the state of each that has fired

    def moved(self, position: _Position, now: Number) -> "_Record":
        pairs = zip(self.stops, position.memories, strict=True)
        stops = (stop or (None if memory else (now, position.state)) for stop, memory in pairs)
        return _Record(position, now, tuple(stops))


class _Run:
    """The process with given values for the variables that it depends on."""

    def __init__(
        self,
        process: Process,
        watches: Sequence[_Watch],
        known: dict[Expr, Computed],
        scope: StandIns,
    ) -> None:
        self.process, self.watches, self.known, self.scope = process, watches, known, scope
        self.next_states = cache(self._next_states)
        self.step = cache(self._step)

    def _next_states(self, state: Computed) -> Vector[Computed]:
        _, now, step = self.process.args
        fixed = {node: pinned(node, value) for node, value in {**self.known, now: state}.items()}
        [moved] = rewritten([step], fixed)
        if moved.flags & LAZY:
            raise OutOfReachError(
                "each step needs a fixed, finite list of outcomes: no collection, chain or symbolic size"
            )
        ledger = Ledger(self.scope.outer.constraints)
        weights = weigh_finite([moved], Evidence({}), ledger)
        self.scope.absorb(ledger)
        total = sum(weights.cells.values())
        return {s: weights.number(w, total) for (s,), w in weights.cells.items() if w != 0}

    def seen(self, memories: Sequence[Computed], state: Computed) -> _Position:
        pairs = zip(self.watches, memories, strict=True)
        return _Position(
            state, tuple(m and watch.after(m, state, self.known) for watch, m in pairs)
        )

    def _step(self, position: Computed) -> Vector[Computed]:
        steps = self.next_states(position.state).items()
        return {self.seen(position.memories, state): chance for state, chance in steps}

    def begin(self, state: Computed) -> _Record:
        position = self.seen([watch.start for watch in self.watches], state)
        return _Record(position, 0, (None,) * len(self.watches)).moved(position, 0)

    def advance(self, record: _Record, steps: Number) -> Computed:
        if isinstance(steps, Formula):
            found = markov.advance_in_general(record.position, self.step, steps)
            if markov.is_singular(markov.reachable([record.position], self.step, lambda _: False)):
                self.scope.outer.suppose(compare(steps, ">=", 1))  # the formula fails at time 0
            moves = ((record.moved(position, steps), p) for position, p in found.items())
            return law_of(moves, check_count(steps, "the time"))

        def step(before: Computed) -> Vector[Computed]:
            now = before.now + bool(self.watches)  # with nothing to time, all moments are alike
            return {
                before.moved(p, now): chance for p, chance in self.step(before.position).items()
            }

        return law_of(markov.advance(record, step, count(steps, "a time")).items())

    def long_run(self, record: _Record) -> Computed:
        shares = markov.long_run(record.position.state, self.next_states, self.scope)
        if markov.is_periodic(shares, self.next_states):
            self.scope.periodic.add(self.process)
        if len(self.scope.periodic) > 1:  # they keep in step, so their shares do not multiply
            raise OutOfReachError("for the long run of two periodic chains, make them one chain")
        return law_of(shares.items())

    def to_next_stop(self, record: _Record) -> Computed:
        start = record.position
        waiting = [bool(memory) for memory in start.memories]
        if not any(waiting):
            return record
        rows = markov.reachable(
            [start], self.step, lambda p: list(map(bool, p.memories)) != waiting
        )
        live = markov.escaping(rows)

        times = markov.visits(live, {start: 1}, self.scope) if start in live else {}
        ends = {end: p for end, p in markov.exits(live, times).items() if end not in rows}
        place = {state: index for index, state in enumerate(live)}  # the start comes first
        inner = {
            place[state]: {place[target]: p for target, p in row.items() if target in place}
            for state, row in live.items()
        }
        exits: dict[Hashable, Vector[int]] = {end: {} for end in ends}
        for state, row in live.items():
            for end in row.keys() & ends.keys():
                exits[end][place[state]] = row[end]
        outcomes, visits = [], [{place[state]: time for state, time in times.items()}]
        for end, chance in ends.items():
            steps = self.scope.variable(Passage(inner, exits[end], chance, visits), "steps")
            outcomes.append((record.moved(end, record.now + steps), chance))
        if not is_zero(lost := 1 - sum(ends.values())):
            outcomes.append(
                (record.moved(_Position(NEVER, (None,) * len(waiting)), infinity()), lost)
            )
        return law_of(outcomes)


def _lowered(process: Process, readings: Sequence[Expr], scope: StandIns) -> dict[Expr, Expr]:
    start, now, step = process.args
    stops = [node for node in readings if isinstance(node, Stop)]
    watches = [_Watch(stop) for stop in stops]
    shared = [node for node in outside(step, now) if node.flags & RANDOM]
    inputs = list(dict.fromkeys([*shared, *(node for watch in watches for node in watch.inputs)]))
    runs = cache(
        lambda *values: _Run(process, watches, dict(zip(inputs, values, strict=True)), scope)
    )

    def then(before: Expr, method: Callable[..., Computed], *more: object) -> Expr:
        function = constant(lambda record, *values: method(runs(*values), record, *more))
        return Draw(Apply(_CALL_FOR_LAW, (function, before, *inputs)), None)

    def read(record: Expr, part: Callable[[Computed], Computed]) -> Expr:
        return Apply(_CALL, (constant(part), record))

    fixed = {
        n: _fixed(n.args[1])
        for n in readings
        if isinstance(n, StateAt) and unnamed(n.args[1]) not in set(stops)
    }
    times = list(dict.fromkeys(fixed.values()))
    if any(isinstance(time, Formula) for time in times) and (len(set(times) - {0}) > 1 or stops):
        raise OutOfReachError("a general time works only on its own; give its symbols values")
    times.sort(key=lambda time: math.inf if isinstance(time, Formula) else time)
    record, at, records = then(start, _Run.begin), 0, {}
    for time in times:
        record = records[time] = then(record, _Run.advance, time - at)
        at = time
    replaced: dict[Expr, Expr] = {
        node: read(records[time], lambda r: r.position.state) for node, time in fixed.items()
    }
    if far := [node for node in readings if isinstance(node, LongRun)]:
        if stops:
            raise OutOfReachError("ask about the long run and about `until` in separate questions")
        replaced |= dict.fromkeys(far, then(record, _Run.long_run))
    for _ in stops:
        record = then(record, _Run.to_next_stop)
    place: dict[Expr, int] = {stop: index for index, stop in enumerate(stops)}
    for node in readings:
        if node not in replaced:
            index = place[node if isinstance(node, Stop) else unnamed(node.args[1])]
            replaced[node] = read(record, _stop_reader(index, node))
    return replaced


def _stop_reader(index: int, node: Expr) -> Callable[[Computed], Computed]:
    if isinstance(node, Comes):
        return lambda record: record.stops[index][1] != NEVER
    return lambda record: record.stops[index][isinstance(node, StateAt)]
