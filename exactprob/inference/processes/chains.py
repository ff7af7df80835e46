"""Replacing what is read off a chain by a few variables.

The chain is run together with a memory for each `until`, which makes a larger Markov chain. That is
drawn at each fixed time that the question names, and then from one stop to the next. The steps
between stops, and any sums along them, are further endless variables.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import NamedTuple

from exactprob.algebra.balls import infinity
from exactprob.algebra.formula import Formula, Number
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import deadlines, later_states, markov
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.records import drawn, guarded, in_order, read
from exactprob.inference.processes.stopping import Ending, Stage
from exactprob.inference.processes.transitions import Steps
from exactprob.inference.processes.watched_chain import Position, Positions
from exactprob.inference.processes.watches import (
    Agenda,
    Contribution,
    Fired,
    offset_of,
    statistics_of,
)
from exactprob.model import collections as bags
from exactprob.model.collections import outside
from exactprob.model.expression import RANDOM, Expr, constant
from exactprob.model.laws import Law, count, law_of
from exactprob.model.operations import Undefined
from exactprob.model.processes import (
    NEVER,
    Comes,
    JumpChain,
    LongRun,
    StateAt,
    Stop,
    is_reading,
)
from exactprob.model.states import Computed


class _Record(NamedTuple):
    position: Position
    now: Number
    stops: tuple[tuple[Number, Computed] | None, ...]  # the time and state of each that has fired
    sums: tuple[Computed, ...]


Extractor = Callable[[_Record], Computed]


class _Run:
    """The process with given values for the variables that it depends on."""

    def __init__(self, steps: Steps, agenda: Agenda) -> None:
        self.steps, self.agenda, self.positions = steps, agenda, Positions(steps, agenda)
        self._stage = cache(lambda start: Stage(self.positions, start))

    def _moved(self, record: _Record, ending: Ending) -> _Record:
        position, now = ending.position, record.now + ending.time
        pairs = zip(record.stops, position.waiting, strict=True)
        stops = (stop or (None if waits else (now, position.state)) for stop, waits in pairs)
        sums = []
        for window, before, more in zip(self.agenda.sums, record.sums, ending.sums, strict=True):
            if window.view and window.closes(record.position.memories, position.memories):
                more += window.view.of(position.state, self.steps.known)
            sums.append(before + more)
        return _Record(position, now, tuple(stops), tuple(sums))

    def _lost(self, record: _Record) -> _Record:
        """The record of a chain that never comes to another stop."""
        memories, agenda = record.position.memories, self.agenda
        stops = (stop or (infinity(), NEVER) for stop in record.stops)
        pairs = zip(agenda.sums, record.sums, strict=True)
        sums = (NEVER if window.is_open(memories) else value for window, value in pairs)
        pasts = zip(agenda.folds, record.position.folds, strict=True)
        folds = ((NEVER,) if window.is_open(memories) else past for window, past in pasts)
        position = Position(NEVER, (Fired(None),) * len(memories), tuple(folds))
        return _Record(position, infinity(), tuple(stops), tuple(sums))

    def begin(self, state: Computed) -> _Record:
        unborn, zeros = self.positions.unborn, (0,) * len(self.agenda.sums)
        record = _Record(unborn, 0, (None,) * len(self.agenda.watches), zeros)
        return self._moved(record, Ending(self.positions.seen(unborn, state), 0, zeros))

    def advance(self, record: _Record, steps: Number) -> Law:
        if not self.agenda.watches:
            found = later_states.after(self.steps, record.position.state, steps)
            return replace(found, states=tuple(map(self.begin, found.states)))
        if self.steps.is_timed and len(self.agenda.watches) == 1:
            return law_of(
                (reduce(self._moved, (Ending(*leg, ()) for leg in legs), record), chance)
                for legs, chance in deadlines.routes(self.positions, record.position, steps)
            )
        if isinstance(steps, Formula) or self.steps.is_timed:
            raise OutOfReachError(
                "a state at this time cannot be in one question with these times from `until`; "
                "ask about them apart"
            )

        def step(before: _Record) -> Vector[_Record]:
            amounts = self.positions.amounts(before.position, before.position.state)
            moves = self.positions.step(before.position).items()
            return {self._moved(before, Ending(to, 1, amounts)): chance for to, chance in moves}

        return law_of(markov.advance(record, step, count(steps, "a time")).items())

    def long_run(self, record: _Record) -> Law:
        return later_states.in_the_long_run(self.steps, record.position.state)

    def to_next_stop(self, record: _Record) -> Computed:
        if not any(record.position.waiting):
            return record
        return guarded(
            (guard, self._moved(record, ending) if ending else self._lost(record), chance)
            for guard, ending, chance in self._stage(record.position).endings()
        )


def lowered(process: Expr, nodes: Sequence[Expr], scope: StandIns) -> dict[Expr, Expr]:
    """What replaces each reading of a chain among these nodes."""
    start, now, step = process.args
    readings = [node for node in nodes if is_reading(node) and node.args[0] is process]
    times = [
        n for n in readings if isinstance(n, StateAt) and offset_of(n.args[1], process)[0] is None
    ]
    far = [node for node in readings if isinstance(node, LongRun)]
    agenda = Agenda(process)
    readers = _readers(agenda, [n for n in readings if n not in {*times, *far}], nodes)
    shared = [node for node in outside(step, now) if node.flags & RANDOM]
    inputs = list(dict.fromkeys([*shared, *agenda.inputs]))

    @cache
    def run(*values: Computed) -> _Run:
        return _Run(Steps(process, dict(zip(inputs, values, strict=True)), scope), agenda)

    def then(method: Callable[..., Computed], *operands: Expr) -> Expr:
        size = len(inputs)
        return drawn(lambda *v: method(run(*v[:size]), *v[size:]), *inputs, *operands)

    record, at, replaced = then(_Run.begin, start), constant(0), {}
    for node in in_order(times, scope):
        if node.args[1] is not at:
            record, at = then(_Run.advance, record, node.args[1] - at), node.args[1]
        replaced[node] = read(lambda record: record.position.state, record, node)
    if far and agenda.watches:
        raise OutOfReachError("ask about the long run and about `until` in separate questions")
    replaced |= dict.fromkeys(far, then(_Run.long_run, record))
    for _ in agenda.watches:
        record = then(_Run.to_next_stop, record)
    return replaced | {node: read(reader, record, node) for node, reader in readers.items()}


def _readers(
    agenda: Agenda, readings: Sequence[Expr], nodes: Sequence[Expr]
) -> dict[Expr, Extractor]:
    """How to read each value off the last record. What that needs goes on the agenda."""
    readers: dict[Expr, Extractor] = {}
    for node in readings:
        if isinstance(node, Stop | Comes):
            readers[node] = _stop_reader(
                agenda.watch(node if isinstance(node, Stop) else node.args[1]), node
            )
        elif isinstance(node, StateAt) and offset_of(node.args[1], agenda.process)[
            1
        ] is not constant(-1):
            readers[node] = _stop_reader(agenda.watch(node.args[1]), node)
        elif isinstance(node, StateAt):
            readers[node] = _window_reader(agenda, None, constant(0), node.args[1])
        else:
            statistics = statistics_of(node, nodes)
            if not statistics:
                raise OutOfReachError(
                    "of a path up to a random time, ask for its sum, count, mean, max, min, "
                    "distinct, most or last"
                )
            readers |= {
                n: _window_reader(agenda, Contribution(n), *node.args[1:]) for n in statistics
            }
    return readers


def _stop_reader(place: int, node: Expr) -> Extractor:
    def reader(record: _Record) -> Computed:
        stop = record.stops[place]
        assert stop is not None
        time, state = stop
        if isinstance(node, Comes):
            return state != NEVER
        return state if isinstance(node, StateAt) else time

    return reader


def _window_reader(agenda: Agenda, view: Contribution | None, first: Expr, last: Expr) -> Extractor:
    if isinstance(agenda.process, JumpChain):
        raise OutOfReachError("in continuous time there is no step before a time")
    is_sum = view is not None and view.op is bags.SUM
    windows = agenda.sums if is_sum else agenda.folds
    place = len(windows)
    windows.append(agenda.window(view, first, last))

    def reader(record: _Record) -> Computed:
        if is_sum:
            return record.sums[place]
        past = record.position.folds[place]
        if past == (NEVER,):
            return NEVER
        if view is None:
            return past[0] if past else Undefined(InputError, "there is no state before the first")
        return view.value(past)

    return reader
