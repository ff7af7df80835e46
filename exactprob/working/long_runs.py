"""The long run of a chain, from its balance equations."""

import itertools
from typing import Any

from exactprob.algebra.conditions import Whole, compare, every
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.powers import power
from exactprob.inference.processes import markov
from exactprob.model.expression import TRUE, Expr
from exactprob.model.processes import (
    JumpChain,
    LongRun,
)
from exactprob.model.states import spell_state
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Step,
    calc,
    say,
    times,
    worked_out,
)
from exactprob.working.anatomy import definition_of, name, only, require
from exactprob.working.by_law import guard_of, ranges_of, subjects
from exactprob.working.courses import (
    MOST_STATES,
    few_states,
    in_order,
    moves_of,
    one_reading,
    over_states,
    starts_of,
)
from exactprob.working.problem import Goal, Problem

_FAR = 10**6  # a state beyond any that a model is likely to treat apart


def balance(problem: Problem, read: Expr) -> tuple[list[Step], dict[Any, Number], dict[Any, str]]:
    """The working, the shares, and their names."""
    process = read.args[0]
    rows = few_states(starts_of(problem, process), moves_of(problem, process), lambda state: False)
    found = problem.outcomes([read], TRUE, MOST_STATES)
    require(len(found) > 1 and markov.is_connected({state: rows[state] for state in found}))
    order = in_order(state for state in rows if state in found)
    share = {state: f"π({spell_state(state)})" for state in order}
    solution = {share[state]: found[state] for state in order}
    why, equations = _flows(rows, share, isinstance(process, JumpChain))
    first, *others = order
    ratios = {state: divide(found[state], found[first]) for state in others}
    total = calc("*", calc("+", 1, *ratios.values()), share[first])
    steps: list[Step] = [
        f"Let π(s) be the long-run share of time in state s. {why}:",
        LinearSystem(equations, solution, ()),
        f"In terms of {share[first]}, that gives:",
        LinearSystem([(share[s], times(r, share[first])) for s, r in ratios.items()], solution, ()),
        "The shares total 1:",
        LinearSystem([(total, 1)], solution, list(solution)),
    ]
    return steps, {state: found[state] for state in order}, share


def _flows(
    rows: dict[Any, dict[Any, Number]], share: dict[Any, str], is_timed: bool
) -> tuple[str, list[tuple[Any, Any]]]:
    order = list(share)
    if (is_timed or len(order) > 2) and all(
        abs(order.index(s) - order.index(t)) <= 1 for s in order for t in rows[s]
    ):
        why = (
            "The chain moves only between neighbours, so the flow each way between two is the same"
        )
        pairs = itertools.pairwise(order)
        return why, [(times(rows[s][t], share[s]), times(rows[t][s], share[t])) for s, t in pairs]
    inward = {
        t: calc("+", *(times(rows[s][t], share[s]) for s in order if t in rows[s])) for t in order
    }
    if is_timed:
        why = "The flow out of each state equals the flow in"
        return why, [(times(sum(rows[s].values()), share[s]), inward[s]) for s in order]
    return "One more step leaves these shares as they are", [(share[s], inward[s]) for s in order]


def _by_balance(problem: Problem, goal: Goal) -> list[Step]:
    reads = one_reading(goal.target, LongRun)
    require(goal.given is TRUE)
    steps, shares, names = balance(problem, reads[0])
    return [*steps, over_states(goal, reads, shares, names)]


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _by_balance(problem, Goal("P", target, given))


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _by_balance(problem, Goal("E", value, given))


def _queue(problem: Problem, read: Expr) -> tuple[list[Step], Number]:
    """The long run of a count that rises and falls by 1 at fixed rates, with their ratio."""
    require(isinstance(read, LongRun))
    moves = moves_of(problem, read.args[0])
    require(set(moves(1)) == {0, 2})
    up, down = moves(1)[2], moves(1)[0]
    require(moves(0).get(1) == up and set(moves(0)) <= {0, 1})
    require(all(moves(k) == {k + 1: up, k - 1: down} for k in (2, 3, _FAR)))
    ratio, k = worked_out(calc("/", up, down)), problem.letter("kjim", read)
    require(problem.peek(Goal("P", read == 0)) == 1 - ratio)
    here, above = f"π({k})", f"π({k} + 1)"
    shares = {here: (1 - ratio) * power(ratio, k), above: (1 - ratio) * power(ratio, k + 1)}
    return [
        f"Let {here} be the long-run share of state {k}. The flow up from it equals the flow back down:",
        LinearSystem([(times(up, here), times(down, above))], shares, ()),
        say(
            "So the shares fall by a factor of ",
            ratio,
            f". As they total 1, {here} = ",
            calc("*", 1 - ratio, calc("^", ratio, k)),
            ".",
        ),
    ], ratio


def queue(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    read, event = only(list(subjects(target))[-1:])
    require(given is TRUE)
    steps, ratio = _queue(problem, read)
    k = problem.letter("kjim", read)
    region = problem.region().narrowed(Whole(k))
    _, low, high, _ = only(
        ranges_of(every([guard_of(event, read, k), compare(k, ">=")]), k, region)
    )
    if low == high:
        return [*steps, Equation("", name(target), calc("*", 1 - ratio, calc("^", ratio, low)))]
    tail = calc("^", ratio, low)
    numbers = tail if high is None else calc("-", tail, calc("^", ratio, high + 1))
    return [*steps, Equation("adding this geometric series", name(target), numbers)]


def queue_mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    steps, ratio = _queue(problem, definition_of(value))
    numbers = calc("/", ratio, calc("-", 1, ratio))
    return [*steps, Equation("the mean of this geometric law", Goal("E", value).name, numbers)]
