"""Where a chain is after some steps, and whether it has stopped by then."""

from collections.abc import Callable, Iterable
from typing import Any

from exactprob.algebra.formula import Number, symbols_of
from exactprob.inference.processes import markov
from exactprob.model import operations as ops
from exactprob.model.expression import RANDOM, TRUE, Expr, constant, operands
from exactprob.model.processes import (
    BEFORE,
    Chain,
    JumpChain,
    StateAt,
)
from exactprob.model.states import spell_state
from exactprob.model.traversal import rewritten
from exactprob.results.working import (
    Equation,
    Listing,
    Step,
    calc,
    signed_sum,
    worked_out,
)
from exactprob.working.anatomy import name, named_in, number_of, only, op_of, require, spelled_out
from exactprob.working.courses import (
    MOST_STATES,
    by_stopping_times,
    course_of,
    in_order,
    latest_known,
    moves_of,
    one_reading,
    over_states,
    starts_of,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_TIMES = 10
_MOST_WORKED = 4  # entries of the last row
_MATRIX = "is the row before it times the transition matrix"


def _history(
    places: dict[Any, Number], moves: Callable[[Any], dict[Any, Number]], count: int
) -> tuple[list[dict[Any, Number]], list[Any]]:
    require(0 <= count <= _MOST_TIMES)
    history = [places]
    for _ in range(count):
        history.append(markov.stepped(history[-1], moves))
        require(len(history[-1]) <= MOST_STATES)
    states = in_order(dict.fromkeys(state for row in history for state in row))
    require(len(states) <= MOST_STATES)
    return history, states


def distribution(problem: Problem, read: Expr, given: Expr) -> tuple[list[Step], dict[Any, Number]]:
    """The working, which ends with an equation for each state if they are few, and the chances."""
    process, time = read.args[0], number_of(read.args[1])
    require(isinstance(process, Chain) and process.args[0] is not constant(BEFORE))
    known = latest_known(process, given)
    begun = known[0] if known else 0
    places: dict[Any, Number] = {known[1]: 1} if known else starts_of(problem, process)
    require(isinstance(time - begun, int) and time != begun)
    moves = moves_of(problem, process)
    history, states = _history(places, moves, time - begun)
    last = {state: history[-1][state] for state in states if state in history[-1]}
    steps: list[Step] = []
    if len(operands(ops.AND, given)) > 1:
        steps.append(f"By the Markov property, only the state at time {begun} matters.")
    if len(places) == 1 and time - begun <= 2:
        start = spell_state(only(places))
        steps.append(
            f"Write p(i, j) for the probability of a step from i to j. At time {begun} the state is {start}."
        )
        return [*steps, *_by_paths(read, given, only(places), moves, last, time - begun)], last
    rows = [[begun + t, *(row.get(s, 0) for s in states)] for t, row in enumerate(history)]
    steps += [
        f"The distribution of {said(process)} at each time {_MATRIX}:",
        Listing(["time", *map(spell_state, states)], rows),
    ]
    for state in last if len(last) <= _MOST_WORKED else ():
        terms = (calc("*", p, moves(s)[state]) for s, p in history[-2].items() if state in moves(s))
        steps.append(Equation("", name(read == constant(state), given), calc("+", *terms)))
    return steps, last


def _by_paths(
    read: Expr,
    given: Expr,
    start: Any,
    moves: Callable[[Any], dict[Any, Number]],
    ends: Iterable[Any],
    count: int,
) -> list[Step]:
    def entry(pair: tuple[Any, Any]) -> str:
        return f"p({spell_state(pair[0])}, {spell_state(pair[1])})"

    steps: list[Step] = []
    for end in ends:
        between = [s for s in in_order(moves(start)) if end in moves(s)]
        paths = [[(start, s), (s, end)] for s in between] if count == 2 else [[(start, end)]]
        numbers = calc("+", *(calc("*", *(moves(s)[t] for s, t in path)) for path in paths))
        general = calc("+", *(calc("*", *map(entry, path)) for path in paths))
        rule = "adding over the state in between" if count == 2 else ""
        steps.append(Equation(rule, name(read == constant(end), given), numbers, general))
    return steps


def _at_a_time(problem: Problem, goal: Goal) -> list[Step]:
    reads = one_reading(goal.target, StateAt)
    steps, chances = distribution(problem, reads[0], goal.given)
    last = over_states(goal, reads, chances, {})
    if goal.symbol == "E":
        return [*steps, last]
    event = spelled_out(goal.target)
    wanted = {
        name(reads[0] == constant(state), goal.given)
        for state in chances
        if number_of(rewritten([event], dict.fromkeys(reads, constant(state)))[0])
    }
    steps = [step for step in steps if not isinstance(step, Equation) or step.name in wanted]
    return steps if wanted == {goal.name} and isinstance(steps[-1], Equation) else [*steps, last]


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _at_a_time(problem, Goal("P", target, given))


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _at_a_time(problem, Goal("E", value, given))


def at_the_start(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    read = one_reading(target, StateAt)[0]
    require(given is TRUE and read.args[1] is constant(0))
    goal = Goal("P", target)
    return [Equation("from the distribution of the start", goal.name, problem.peek(goal))]


def one_path(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """States at several times, by the Markov property."""
    tests = operands(ops.AND, target)
    require(all(op_of(t) is ops.EQUAL and isinstance(t.args[0], StateAt) for t in tests))
    process = only({test.args[0].args[0] for test in tests})
    times_of = {test: number_of(test.args[0].args[1]) for test in tests}
    require(len(tests) > 1 and isinstance(process, Chain | JumpChain))
    require(not symbols_of(times_of.values()) and process.args[0] is not constant(BEFORE))
    tests.sort(key=times_of.__getitem__)
    links = list(zip(tests, [given, *tests], strict=False))
    numbers = calc("*", *(problem.chance(*link) for link in links))
    general = calc("*", *(name(*link) for link in links))
    require(worked_out(numbers) == problem.peek(Goal("P", target, given)))
    problem.asked = [goal for goal in problem.asked if not _is_in_the_model(goal)]
    return [Equation("the Markov property", name(target, given), numbers, general)]


def _is_in_the_model(goal: Goal) -> bool:
    """Whether it is an entry of the transition matrix, or of the start."""
    read = goal.target.args[0]
    process, time = read.args[0], number_of(read.args[1])
    known = latest_known(process, goal.given)
    if known is None and (time == 0 or process.args[0].flags & RANDOM):
        return bool(time == 0)
    return isinstance(process, Chain) and time - (known[0] if known else 0) == 1


def stopped_by(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """When a chain first comes to some states, with those made absorbing."""
    stop, terms = by_stopping_times(spelled_out(target))
    course = course_of(problem, [stop], given)
    require(not course.is_timed)
    done = "stopped"

    def merged(chances: dict[Any, Number]) -> dict[Any, Number]:
        found: dict[Any, Number] = {}
        for state, p in chances.items():
            key = done if course.is_end(state) else (state,)
            found[key] = found.get(key, 0) + p
        return found

    history, states = _history(
        merged(course.starts),
        lambda key: {done: 1} if key == done else merged(course.moves(key[0])),
        max(t or 0 for _, t in terms),
    )
    keys = [*((s,) for s in in_order(key[0] for key in states if key != done)), done]
    rows = [[t, *(row.get(key, 0) for key in keys)] for t, row in enumerate(history)]
    waited = said(next(iter(named_in(target)), stop))
    numbers = signed_sum([(a, None if t is None else history[t].get(done, 0)) for a, t in terms])
    general = signed_sum([(a, None if t is None else f"P({waited} <= {t})") for a, t in terms])
    return [
        f"Stop the chain at the time {waited}. Its distribution at each time {_MATRIX}:",
        Listing(["time", *(course.label(key[0]) for key in keys[:-1]), done], rows),
        Equation("from the last column", name(target, given), numbers, general),
    ]
