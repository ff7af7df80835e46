"""Independent trials until something happens: which of two results comes first, and coupons."""

import itertools
from typing import Any

from exactprob.algebra.formula import Number
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample
from exactprob.model.expression import RANDOM, TRUE, Const, Expr, any_of, apply, constant
from exactprob.model.laws import equally_likely
from exactprob.model.processes import (
    StateAt,
    Stop,
    trial_of,
    with_running,
)
from exactprob.model.states import Kind, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Variable
from exactprob.results.working import (
    Calc,
    Equation,
    Listing,
    Step,
    calc,
    say,
    signed_sum,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    case_of,
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
    with_states,
)
from exactprob.working.courses import (
    by_stopping_times,
    from_goals,
    one_reading,
)
from exactprob.working.known_laws import one_trial
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_CASES = 12
_MOST_RESULTS = 60
_MOST_KINDS = 4
_MOST_WAITS = 10
_PLAIN = (*ops.COMPARISONS.values(), ops.AND, ops.OR, ops.NOT, ops.ADD, ops.REMAINDER)


def _race(event: Expr) -> tuple[Expr, Expr, Expr]:
    """One trial, the event that it ends the wait, and the event that it then wins."""
    if op_of(event) in (ops.COMPARISONS["<"], ops.COMPARISONS[">"]) and all(
        isinstance(a, Stop) for a in event.args
    ):
        stops = event.args if op_of(event) is ops.COMPARISONS["<"] else event.args[::-1]
        process = only({stop.args[0] for stop in stops})
        trial = one_trial(process)
        first, second = (with_running(stop.args[1], {process: trial}) for stop in stops)
        ends, wins = any_of([first, second]), both(first, ~second)
    else:
        reads = one_reading(event, StateAt)
        process, stops = reads[0].args[0], (definition_of(reads[0].args[1]),)
        require(isinstance(stops[0], Stop) and stops[0].args[0] is process)
        trial = one_trial(process)
        ends = with_running(stops[0].args[1], {process: trial})
        [wins] = rewritten([event], dict.fromkeys(reads, trial))
    require(all(stop.args[2] is constant(0) for stop in stops))
    looked_at = walk([stop.args[1] for stop in stops], op_of)
    require(all(op_of(n) in _PLAIN or n is process or not n.flags & RANDOM for n in looked_at))
    return trial, ends, wins


def _sides(
    chances: dict[Any, Number], trial: Expr, ends: Expr, wins: Expr
) -> tuple[list[Any], list[Any]]:
    """The results of a trial that win, and those that lose."""

    def holds(event: Expr, state: Any) -> bool:
        return bool(number_of(rewritten([event], {trial: constant(state)})[0]))

    ending = [state for state in chances if holds(ends, state)]
    return [s for s in ending if holds(wins, s)], [s for s in ending if not holds(wins, s)]


def which_first(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    trial, ends, wins = _race(spelled_out(target))
    sides = _sides(problem.outcomes([trial], TRUE, _MOST_RESULTS), trial, ends, wins)
    require(all(sides))
    goals = [Goal("P", any_of([case_of(trial, state) for state in side])) for side in sides]
    numbers, general = (
        calc("/", won, calc("+", won, lost))
        for won, lost in (list(map(problem.use, goals)), [goal.name for goal in goals])
    )
    deciding = said(any_of([case_of(trial, state) for side in sides for state in side]))
    return [
        f"The first trial with one of these results decides it. So condition on {deciding}:",
        Equation("", name(target), numbers, general),
    ]


def after_a_first_draw(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A race whose terms are set by an earlier draw, as in craps."""
    require(given is TRUE)
    event = definition_of(target)
    nodes = walk(
        [event], lambda n: op_of(n) is not None or isinstance(n, StateAt | Stop) or _is_timed(n)
    )
    first = only(
        n
        for n in nodes
        if isinstance(n, Variable) and n.flags & RANDOM and not n.is_process and not _is_timed(n)
    )
    require(_is_timed(event) and first.kind is not Kind.EVENT)
    rows: list[list[Any]] = []
    results: dict[Any, Number] = {}
    for state, p in problem.outcomes([first], TRUE, _MOST_CASES).items():
        left = with_states(event, {first: constant(state)})
        chance: Any = int(left is TRUE)
        if not isinstance(left, Const):
            trial, ends, wins = _race(spelled_out(left))
            results = problem.outcomes([trial], TRUE, _MOST_RESULTS)
            won, lost = (
                sum(results[s] for s in side) for side in _sides(results, trial, ends, wins)
            )
            chance = calc("/", won, calc("+", won, lost))
        rows.append([spell_state(state), p, chance, p * worked_out(chance)])
    require(results)
    header = [
        said(first),
        "probability",
        f"P({said(target)} | {said(first)})",
        "the two multiplied",
    ]
    return [
        f"Condition on {said(first)}. Where the trials go on, only the first that wins or loses matters. "
        "If a trial wins with probability w and loses with probability l, the chance is then w / (w + l).",
        Listing(header, rows),
        Equation(
            "total probability", name(target), calc("+", *(row[-1] for row in rows if row[-1] != 0))
        ),
    ]


def _is_timed(node: Expr) -> bool:
    """Whether it is read off a process."""
    return any(part.is_process for part in walk([node])) and not node.is_process


def _waits(problem: Problem, goal: Goal) -> list[Step]:
    """The wait for some number of different values, as a sum of geometric waits."""
    stop = definition_of(goal.target)
    require(goal.given is TRUE and isinstance(stop, Stop))
    process, event, _ = stop.args
    require(
        op_of(event) in (ops.EQUAL, ops.COMPARISONS[">="]) and op_of(event.args[0]) is bags.DISTINCT
    )
    law = trial_of(process)
    kinds = None if law is None else equally_likely(number_of(law))
    if kinds is None or event.args[0].args[0] is not process:
        raise UnsuitedError("these are not equally likely coupons")
    wanted, k = number_of(event.args[1]), problem.letter("kjim", goal.target)

    def wait(seen: Number) -> Any:
        if goal.symbol == "E":
            return calc("/", kinds, kinds - seen)
        return calc("/", calc("*", kinds, seen), calc("^", kinds - seen, 2))

    moment = "mean 1/p = " if goal.symbol == "E" else "variance (1 - p)/p^2 = "
    intro = say(
        f"With {k} different values seen, a draw is new with probability p = ",
        calc("/", kinds - k, kinds),
        f". So the wait for the next new one is geometric, with {moment}",
        wait(k),
        ".",
    )
    rule = (
        "adding the waits"
        if goal.symbol == "E"
        else "the waits are independent, so their variances add"
    )
    if isinstance(wanted, int) and wanted <= _MOST_WAITS:
        return [intro, Equation(rule, goal.name, calc("+", *map(wait, range(wanted))))]
    form = Calc("series", (wait(k), k, 0, wanted - 1))
    return [intro, Equation(rule, goal.name, problem.peek(goal), forms=[form])]


def collecting(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _waits(problem, Goal("E", value, given))


def spread_of_collecting(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _waits(problem, Goal("Var", value, given))


def unequal_coupons(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The wait for a full set, as the longest of the waits for each kind."""
    stop = definition_of(value)
    require(given is TRUE and isinstance(stop, Stop))
    process, event, _ = stop.args
    require(
        op_of(event) in (ops.EQUAL, ops.COMPARISONS[">="]) and op_of(event.args[0]) is bags.DISTINCT
    )
    chances = list(problem.outcomes([one_trial(process)], TRUE, _MOST_KINDS).values())
    require(event.args[0].args[0] is process and number_of(event.args[1]) == len(chances))
    terms = [
        ((-1) ** (size + 1), calc("/", 1, calc("+", *some)))
        for size in range(1, len(chances) + 1)
        for some in itertools.combinations(chances, size)
    ]
    return [
        "The set is full after the longest of the waits for each kind. The shortest wait among some "
        "kinds is geometric, and its mean is 1 over the sum of their probabilities.",
        Equation(
            "inclusion and exclusion, over the sets of kinds",
            Goal("E", value).name,
            signed_sum(terms),
        ),
    ]


def collected_by(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """When a collection is complete, from the number of different values in the first draws."""
    stop, terms = by_stopping_times(spelled_out(target))
    process, event, _ = stop.args
    require(
        op_of(event) in (ops.EQUAL, ops.COMPARISONS[">="]) and op_of(event.args[0]) is bags.DISTINCT
    )
    law, wanted = trial_of(process), number_of(event.args[1])
    if (
        law is None
        or given is not TRUE
        or event.args[0].args[0] is not process
        or type(wanted) is not int
    ):
        raise UnsuitedError("these are no coupons")

    def by(time: int) -> Goal:
        draws = Sample(constant(time), law, f"{said(process)}[1..{time}]")
        return Goal("P", apply(bags.DISTINCT, draws) >= wanted)

    goals = [(a, None if t is None else by(t)) for a, t in terms if t is None or t >= wanted]
    rule = f"the wait is over by some time just when the draws up to then have {wanted} different values"
    return [from_goals(problem, rule, name(target), goals)]
