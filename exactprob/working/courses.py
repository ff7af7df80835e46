"""A process up to the time at which it stops, as a chain with few states."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import UnionType
from typing import Any, NamedTuple

from exactprob.algebra.formula import Formula, Number
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import markov
from exactprob.inference.processes.transitions import Steps
from exactprob.model import collections as bags, operations as ops
from exactprob.model.expression import RANDOM, TRUE, Expr, constant, operands
from exactprob.model.processes import (
    BEFORE,
    Chain,
    JumpChain,
    StateAt,
    Stop,
    with_running,
)
from exactprob.model.states import State, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import Equation, calc, signed_sum
from exactprob.working.anatomy import number_of, only, op_of, require, spelled_out
from exactprob.working.known_laws import one_trial
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

MOST_STATES = 12
_MOST_RUNS = 256
_OF_PATHS = (bags.SUM, bags.EACH, bags.LAST, bags.DISTINCT, bags.LARGEST, bags.SMALLEST, bags.MOST)

Onward = Callable[[Any], dict[Any, Number]]


class Course(NamedTuple):
    starts: dict[Any, Number]
    moves: Onward  # chances, or in continuous time rates
    events: Sequence[Expr]  # that stop it
    fires: Callable[[Expr, Any], bool]  # whether such an event holds in a state
    label: Callable[[Any], str]
    meaning: str  # of s, as the end of a sentence
    is_timed: bool = False

    def is_end(self, state: Any) -> bool:
        return any(self.fires(event, state) for event in self.events)

    def named(self, states: Iterable[Any]) -> str:
        return " or ".join(map(self.label, states))


def readings(event: Expr, kind: type[Expr] | UnionType) -> list[Expr]:
    nodes = walk([event], lambda node: op_of(node) is not None)
    leaves = [node for node in nodes if node.flags & RANDOM and op_of(node) is None]
    require(leaves and all(isinstance(node, kind) for node in leaves))
    return leaves


def moves_of(problem: Problem, process: Expr) -> Onward:
    require(isinstance(process, Chain | JumpChain))
    inner = walk([process.args[2]])
    require(not any(n.flags & RANDOM and n.key < process.args[1].key for n in inner))
    return Steps(process, {}, StandIns(problem.knowledge.ledger())).weights


def few_states(
    starts: Iterable[Any], moves: Onward, is_end: Callable[[Any], bool], most: int = MOST_STATES
) -> dict[Any, dict[Any, Number]]:
    counter = itertools.count(1)

    def counted(state: Any) -> dict[Any, Number]:
        require(next(counter) <= most and not isinstance(state, Formula))
        return moves(state)

    return markov.reachable(starts, counted, is_end)


def latest_known(process: Expr, given: Expr) -> tuple[Any, State] | None:
    """The last time and state that a condition gives, which by the Markov property is all that counts."""
    if given is TRUE:
        return None
    tests = operands(ops.AND, given)
    require(all(op_of(t) is ops.EQUAL and isinstance(t.args[0], StateAt) for t in tests))
    require(all(test.args[0].args[0] is process for test in tests))
    known = {number_of(test.args[0].args[1]): number_of(test.args[1]) for test in tests}
    require(len(known) == 1 or not any(isinstance(time, Formula) for time in known))
    return max(known), known[max(known)]


def starts_of(problem: Problem, process: Expr, given: Expr = TRUE) -> dict[Any, Number]:
    start = process.args[0]
    if (known := latest_known(process, given)) is not None:
        require(known[0] == 0)
        return {known[1]: 1}
    if start.flags & RANDOM:
        return dict(problem.outcomes([start], TRUE, MOST_STATES))
    return {number_of(start): 1}


def course_of(problem: Problem, stops: Sequence[Expr], given: Expr) -> Course:
    process, events = stops[0].args[0], [stop.args[1] for stop in stops]
    require(all(stop.args[0] is process and stop.args[2] is constant(0) for stop in stops))
    if process.args[0] is constant(BEFORE):
        require(given is TRUE)
        is_pattern = any(op_of(node) is bags.LAST for node in walk(events[:1]))
        return (_patterns if is_pattern else _running_totals)(problem, process, events)
    require(not any(op_of(node) in _OF_PATHS for node in walk(events, lambda n: not n.is_process)))

    def fires(event: Expr, state: State) -> bool:
        holds = number_of(with_running(event, {process: constant(state)}))
        require(isinstance(holds, bool))
        return bool(holds)

    return _of_states(problem, process, given, events, fires)


def absorbed(problem: Problem, process: Expr, given: Expr) -> Course:
    """A chain up to a state that it never leaves, if it is sure to come to one."""
    moves = moves_of(problem, process)
    course = _of_states(problem, process, given, [TRUE], lambda _, s: set(moves(s)) <= {s})
    rows = few_states(course.starts, moves, course.is_end)
    require(len(markov.escaping(rows)) == len(rows))
    return course


def _of_states(
    problem: Problem,
    process: Expr,
    given: Expr,
    events: Sequence[Expr],
    fires: Callable[[Expr, Any], bool],
) -> Course:
    moves, starts = moves_of(problem, process), starts_of(problem, process, given)
    is_timed = isinstance(process, JumpChain)
    return Course(starts, moves, events, fires, spell_state, ", starting from state s", is_timed)


def _patterns(problem: Problem, process: Expr, events: Sequence[Expr]) -> Course:
    """The state is the longest run of latest draws that begins a pattern."""

    chances = problem.outcomes([one_trial(process)], TRUE, MOST_STATES)

    @cache
    def wanted(event: Expr) -> list[tuple[State, ...]]:
        tests = operands(ops.OR, event)
        if all(op_of(t) is ops.EQUAL and op_of(t.args[0]) is bags.LAST for t in tests):
            require(all(t.args[0].args[0] is process for t in tests))
            return [number_of(test.args[1]) for test in tests]
        latest = only(node for node in walk([event], op_of) if op_of(node) is bags.LAST)
        length = number_of(latest.args[1])
        require(
            latest.args[0] is process
            and type(length) is int
            and len(chances) ** length <= _MOST_RUNS
        )
        runs = itertools.product(chances, repeat=length)
        return [run for run in runs if number_of(rewritten([event], {latest: constant(run)})[0])]

    patterns = [pattern for event in events for pattern in wanted(event)]
    begun = {pattern[:length] for pattern in patterns for length in range(len(pattern) + 1)}

    def moves(run: tuple[State, ...]) -> dict[Any, Number]:
        found: dict[Any, Number] = {}
        for draw, chance in chances.items():
            tails = ((*run, draw)[skipped:] for skipped in range(len(run) + 2))
            after = next(tail for tail in tails if tail in begun)
            found[after] = found.get(after, 0) + chance
        return found

    gap = "" if all(isinstance(draw, str) and len(draw) == 1 for draw in chances) else " "
    return Course(
        {(): 1},
        moves,
        events,
        lambda event, run: any(run[-len(pattern) :] == pattern for pattern in wanted(event)),
        lambda run: gap.join(map(spell_state, run)) or "start",
        ", when the latest draws have matched the part s of a pattern",
    )


def _running_totals(problem: Problem, process: Expr, events: Sequence[Expr]) -> Course:
    """The state is the value so far of each sum or count that the stops look at."""
    nodes = walk(events, lambda node: op_of(node) is not bags.SUM)
    sums = [node for node in nodes if op_of(node) is bags.SUM]
    require(sums)
    chances = problem.outcomes([one_trial(process)], TRUE, MOST_STATES)
    gains = {
        draw: [number_of(with_running(total, {process: constant((draw,))})) for total in sums]
        for draw in chances
    }

    def moves(totals: tuple[Number, ...]) -> dict[Any, Number]:
        found: dict[Any, Number] = {}
        for draw, chance in chances.items():
            after = tuple(a + b for a, b in zip(totals, gains[draw], strict=True))
            found[after] = found.get(after, 0) + chance
        return found

    def fires(event: Expr, totals: tuple[Number, ...]) -> bool:
        values = dict(zip(sums, map(constant, totals), strict=True))
        return number_of(rewritten([event], values)[0]) is True

    meaning = f", where s is the value so far of {' and '.join(map(said, sums))}"
    return Course(
        {(0,) * len(sums): 1},
        moves,
        events,
        fires,
        lambda s: ", ".join(map(spell_state, s)),
        meaning,
    )


def in_order(states: Iterable[Any]) -> list[Any]:
    listed = list(states)
    return sorted(listed) if all(isinstance(state, int) for state in listed) else listed


def over_states(
    goal: Goal, reads: Sequence[Expr], chances: dict[Any, Number], names: dict[Any, str]
) -> Equation:
    """A probability or a mean, from the distribution of the state that it reads."""
    formula = spelled_out(goal.target)
    values = {
        s: number_of(rewritten([formula], dict.fromkeys(reads, constant(s)))[0]) for s in chances
    }
    if goal.symbol == "E":
        numbers = calc("+", *(calc("*", values[state], p) for state, p in chances.items()))
        return Equation("each value times its probability", goal.name, numbers)
    counted = [state for state in chances if values[state]]
    general = calc("+", *(names[state] for state in counted)) if names and counted else None
    return Equation("so", goal.name, calc("+", *(chances[state] for state in counted)), general)


def one_reading(value: Expr, kind: type[Expr]) -> list[Expr]:
    """The nodes by which a value reads one state of one process."""
    reads = readings(spelled_out(value), kind)
    only({read.args for read in reads})
    return reads


def by_stopping_times(event: Expr) -> tuple[Expr, list[tuple[Number, int | None]]]:
    """A comparison of a stop T with a whole number, as multiples of some P(T <= t). None stands for 1."""
    require(op_of(event) in ops.COMPARISONS.values() and isinstance(event.args[0], Stop))
    stop, n = event.args[0], number_of(event.args[1])
    require(type(n) is int and n > 0)
    early, now, late = (
        int(number_of(rewritten([event], {stop: constant(n + d)})[0])) for d in (-1, 0, 1)
    )
    terms: list[tuple[Number, int | None]] = [(late, None), (now - late, n), (early - now, n - 1)]
    return stop, [term for term in terms if term[0] != 0]


def from_goals(
    problem: Problem, rule: str, title: str, terms: Sequence[tuple[Number, Goal | None]]
) -> Equation:
    numbers = signed_sum([(scale, goal and problem.use(goal)) for scale, goal in terms])
    return Equation(
        rule, title, numbers, signed_sum([(scale, goal and goal.name) for scale, goal in terms])
    )
