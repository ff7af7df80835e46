"""The larger Markov chain whose state is a chain's own, with what its watches remember."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from exactprob.algebra.conditions import Truth, compare, formulas_in, some, truth_at
from exactprob.algebra.formula import Formula, Number, symbol
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import OutOfReachError
from exactprob.inference.processes.lines import NumberLine, unordered
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.transitions import STATE, Steps
from exactprob.inference.processes.walks import Walk
from exactprob.inference.processes.watches import Agenda, Contribution, Fired, Waiting, Watch
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import unnamed
from exactprob.model.expression import Apply, constant, plain_state
from exactprob.model.processes import BEFORE
from exactprob.model.states import Computed, Kind

Memories = tuple[Waiting | Fired, ...]


class Position(NamedTuple):
    state: Computed
    memories: Memories
    folds: tuple[tuple[Computed, ...], ...]
    doubt: Truth = False  # where the symbols make a watch fire here, though it is still waiting

    @property
    def waiting(self) -> tuple[bool, ...]:
        return tuple([isinstance(memory, Waiting) for memory in self.memories])


class Positions:
    def __init__(self, steps: Steps, agenda: Agenda) -> None:
        self.steps, self.agenda, self.known = steps, agenda, steps.known
        self.step = cache(self._step)
        self._levels = cache(self._levels_of)
        self._line = cache(self._line_for)

    @property
    def unborn(self) -> Position:
        """Before the first state is seen."""
        memories = (Waiting(watch.wait, ((),) * len(watch.views)) for watch in self.agenda.watches)
        return Position(BEFORE, tuple(memories), ((),) * len(self.agenda.folds))

    def seen(self, before: Position, state: Computed) -> Position:
        memories: list[Waiting | Fired] = []
        doubt: Truth = False
        for place, memory in enumerate(before.memories):
            if isinstance(memory, Waiting):
                memory, holds = self._watched(place, memory, state, memories)
                if holds is True:
                    memory = Fired(state if place in self.agenda.recalled else None)
                elif holds is not False:
                    doubt = holds
            memories.append(memory)
        folds = list(before.folds)
        for place, window in enumerate(self.agenda.folds):
            if state != BEFORE and (
                window.is_open(memories) or window.closes(before.memories, memories)
            ):
                view = window.view
                folds[place] = view.after(folds[place], state, self.known) if view else (state,)
        return Position(state, tuple(memories), tuple(folds), doubt)

    def _watched(
        self, place: int, memory: Waiting, state: Computed, earlier: Sequence[Waiting | Fired]
    ) -> tuple[Waiting, Truth]:
        """A watch's memory once this state is seen, and whether it then fires."""
        watch, (wait, pasts) = self.agenda.watches[place], memory
        if state != BEFORE and pasts:
            pairs = zip(watch.views, pasts, strict=True)
            pasts = tuple(
                [self._shortened(watch, v, v.after(p, state, self.known)) for v, p in pairs]
            )
        if watch.after is not None and isinstance(earlier[watch.after], Waiting):
            return Waiting(wait, pasts), False
        if wait or state == BEFORE:
            return Waiting(max(wait - 1, 0), pasts), False
        holds = watch.holds(state, pasts, earlier, self.known)
        if not isinstance(holds, bool):
            verdict = self.steps.scope.region(formulas_in(holds)).decide(holds)
            holds = holds if verdict is None else verdict
        return Waiting(0, pasts), holds

    def _shortened(
        self, watch: Watch, view: Contribution, past: tuple[Computed, ...]
    ) -> tuple[Computed, ...]:
        if view.op is not bags.SUM or isinstance(past[0], Formula):
            return past
        modulus, level = self._levels(watch, view)
        return (
            (past[0] % modulus,) if modulus else past if level is None else (min(past[0], level),)
        )

    def _levels_of(self, watch: Watch, view: Contribution) -> tuple[int, int | None]:
        """A sum that only rises need not be followed past the last level that matters."""
        modulus, level = watch.levels(view, self.known) or (0, None)
        if level is None or _is_count(view):
            return modulus, level
        start = self.steps.process.args[0]
        states = self.steps.process.states
        if start is constant(BEFORE):
            states = tuple(self.steps.chances(BEFORE))
        only_rises = states and all(compare(view.of(s, self.known), ">=") is True for s in states)
        return 0, level if only_rises else None

    def require_certain(self, position: Position) -> None:
        doubt = position.doubt
        if (
            doubt is not False
            and self.steps.scope.region(formulas_in(doubt)).decide(doubt) is not False
        ):
            raise OutOfReachError(
                f"when this stops turns on whether {as_sympy(position.doubt)}; "
                "give the symbols values, or settle that with `assume`"
            )

    def _step(self, position: Position) -> Vector[Position]:
        self.require_certain(position)
        return {self.seen(position, s): p for s, p in self.steps.chances(position.state).items()}

    def amounts(self, position: Position, state: Computed) -> tuple[Number, ...]:
        """What a visit to a state adds to each sum, with the memories of this position."""
        return tuple(
            [
                window.view.of(state, self.known) + 0
                if window.view and state != BEFORE and window.is_open(position.memories)
                else 0
                for window in self.agenda.sums
            ]
        )

    def walk_from(self, position: Position) -> Walk | None:
        """The walk across the stretch of numbers that this position is in, if that is the way to go."""
        if not isinstance(position.state, int | Formula) or isinstance(position.state, bool):
            return None
        found = self._line(position._replace(state=None, doubt=False))
        reach = found and found[0].reach_of(position.state)
        if not (found and reach):
            return None
        here = some(truth_at(test, {STATE: position.state}) for test in found[1])
        if (
            position.doubt is False
            and self.steps.scope.region(formulas_in(here)).decide(here) is not False
        ):
            return None  # the event may hold here, and does not count since it comes too early
        amounts = self.amounts(position, symbol(STATE))
        is_quiet = all(reach.region.decide(test) is False for test in found[1])
        if not is_quiet or None in map(reach.plain, amounts):
            return None
        walk = Walk.of(reach, position.state, self.steps.scope)
        if walk:
            for side, end in ((-1, reach.low), (1, reach.high)):
                # Its formulas hold at an end that it can come to, but not at one that it leaves.
                if (
                    end is not None
                    and side not in walk.ends
                    and not found[0].is_sure(end, "!=", position.state)
                ):
                    raise unordered(position.state, end)
            found[0].require_positive(reach, walk.divisors(self.steps.is_timed))
        return walk

    def _line_for(self, position: Position) -> tuple[NumberLine, list[Truth]] | None:
        """The line, and the events that are being tested, if nothing else changes along it."""
        memories, tests = position.memories, []
        if self.steps.general is None or any(w.is_open(memories) for w in self.agenda.folds):
            return None
        for watch, memory in zip(self.agenda.watches, memories, strict=True):
            if isinstance(memory, Waiting):
                is_active = watch.after is None or isinstance(memories[watch.after], Fired)
                if watch.views or (is_active and memory.wait):
                    return None
                if is_active:
                    tests.append(watch.holds(symbol(STATE), (), memories, self.known))
        line = NumberLine.of(self.steps, tests, self.amounts(position, symbol(STATE)))
        return None if line is None else (line, tests)


def _is_count(view: Contribution) -> bool:
    """Whether each state adds 1 or 0, as an event holds or not."""
    node = unnamed(view.statistic.args[0])
    while isinstance(node, Apply) and node.op is bags.EACH:
        rule = plain_state(node.args[1])
        body = (
            rule.body.args[0]
            if isinstance(rule.body, Apply) and rule.body.op is ops.NUMBER
            else rule.body
        )
        if body is not rule.element:
            return bool(body.kind is Kind.EVENT)
        node = unnamed(node.args[0])
    return node.kind is Kind.EVENT
