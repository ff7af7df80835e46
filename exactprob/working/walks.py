"""Where a random walk is, as a sum of independent steps."""

from typing import cast

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Dummy, Number, symbol, symbols_of
from exactprob.laws.discrete import Binomial
from exactprob.model import operations as ops
from exactprob.model.collections import Element
from exactprob.model.expression import TRUE, Expr, constant
from exactprob.model.processes import (
    BEFORE,
    Chain,
    StateAt,
    Stop,
)
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    say,
    signed_sum,
)
from exactprob.working import by_law
from exactprob.working.anatomy import (
    both,
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.courses import (
    latest_known,
    moves_of,
    one_reading,
)
from exactprob.working.law_formulas import described
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_LISTED = 200


def steps_of(problem: Problem, process: Expr) -> dict[Number, Number]:
    """The law of a step, if that is the same from every state."""
    require(isinstance(process, Chain) and process.kind is Kind.NUMBER)
    require(process.args[0] is not constant(BEFORE))
    here = symbol(Dummy("s"))
    steps = {after - here: p for after, p in moves_of(problem, process)(here).items()}
    require(not here.symbols & symbols_of([*steps, *steps.values()]))
    return steps


def _position(
    problem: Problem, value: Expr, given: Expr
) -> tuple[Number, Number, dict[Number, Number]]:
    """The start, the number of steps, and their law."""
    read = definition_of(value)
    require(isinstance(read, StateAt))
    process, time = read.args[0], number_of(read.args[1])
    steps = steps_of(problem, process)
    begun, start = latest_known(process, given) or (0, number_of(process.args[0]))
    require(compare(time, ">=", begun) is not False)
    return cast(Number, start), time - begun, steps


def drift_of(steps: dict[Number, Number]) -> Equation:
    numbers = calc("+", *(calc("*", size, p) for size, p in steps.items()))
    return Equation("the mean of one step", "E(step)", numbers)


def spread_of(steps: dict[Number, Number]) -> Equation:
    squares = calc("+", *(calc("*", calc("^", size, 2), p) for size, p in steps.items()))
    numbers = calc("-", squares, calc("^", drift_of(steps).value, 2))
    return Equation(
        "the variance of one step",
        "Var(step)",
        numbers,
        calc("-", "E(step^2)", calc("^", "E(step)", 2)),
    )


def mean_position(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    start, n, steps = _position(problem, value, given)
    drift, begun = drift_of(steps), [start] if start != 0 else []
    numbers, general = (calc("+", *begun, calc("*", n, m)) for m in (drift.value, drift.name))
    rule = f"the position is the start plus {said(constant(n))} steps"
    return [drift, Equation(rule, Goal("E", value, given).name, numbers, general)]


def _independent_steps(steps: dict[Number, Number], n: Number, rule: str, title: str) -> list[Step]:
    spread = spread_of(steps)
    numbers, general = (calc("*", n, v) for v in (spread.value, spread.name))
    return [drift_of(steps), spread, Equation(rule, title, numbers, general)]


def spread_of_position(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    _, n, steps = _position(problem, value, given)
    rule = "the steps are independent, so their variances add"
    return _independent_steps(steps, n, rule, Goal("Var", value, given).name)


def covariance(problem: Problem, goal: Goal) -> list[Step]:
    (_, m, steps), (_, n, _) = (
        _position(problem, v, goal.given) for v in (goal.target, goal.other)
    )
    only({definition_of(value).args[0] for value in (goal.target, goal.other)})
    is_sooner = problem.region().decide(compare(m, "<=", n))
    require(is_sooner is not None)
    shared = m if is_sooner else n
    rule = f"the two share their first {said(constant(shared))} steps, and the rest are independent of those"
    return _independent_steps(steps, shared, rule, goal.name)


def position(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Where a walk with two kinds of step is, from the number of steps up."""
    reads = one_reading(target, StateAt)
    start, n, steps = _position(problem, reads[0], given)
    require(len(steps) == 2 and not symbols_of([start, *steps]) and isinstance(n, int))
    assert isinstance(n, int)
    require(1 < n <= _MOST_LISTED)
    (down, q), (up, p) = sorted(steps.items())
    event, title = spelled_out(target), name(target, given)
    counts = [
        k
        for k in range(n + 1)
        if number_of(
            rewritten([event], dict.fromkeys(reads, constant(start + k * up + (n - k) * down)))[0]
        )
    ]
    if len(counts) == 1:
        [k] = counts
        paths = calc("*", calc("choose", n, k), calc("^", p, k), calc("^", q, n - k))
        rule = f"of the {n} steps, {k} must be up and {n - k} down, in any order"
        return [Equation(rule, title, paths)]
    require(0 < len(counts) <= n and counts[-1] - counts[0] == len(counts) - 1)
    ups = Element(Kind.NUMBER, None, "Ups")
    sides = [ups >= counts[0] if counts[0] else TRUE, ups <= counts[-1] if counts[-1] < n else TRUE]
    law, same = described(Binomial(n, p)), both(*sides)
    place = signed_sum(
        [term for term in [(up - down, "Ups"), (start + n * down, None)] if term[0] != 0]
    )
    return [
        say("Let Ups be the number of steps up. It is ", *law.title, "."),
        say(f"Then {said(reads[0])} = ", place, f", so the event is {said(same)}."),
        *by_law.under_law(problem, law, ups, same, title, TRUE),
    ]


def first_passage(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """When a walk by steps of 1 first comes to a level."""
    event = spelled_out(target)
    require(given is TRUE and op_of(event) is ops.EQUAL and isinstance(event.args[0], Stop))
    (process, test, earliest), n = event.args[0].args, number_of(event.args[1])
    steps = steps_of(problem, process)
    require(set(steps) == {1, -1} and op_of(test) is ops.EQUAL and test.args[0] is process)
    gap = number_of(test.args[1]) - number_of(process.args[0])
    require(type(n) is int and type(gap) is int and earliest is constant(int(gap == 0)))
    require((n + gap) % 2 == 0 and abs(gap) <= n and n > 1)
    ups = (n + gap) // 2
    paths = calc(
        "*", calc("choose", n, ups), calc("^", steps[1], ups), calc("^", steps[-1], n - ups)
    )
    share = calc("/", abs(gap), n) if gap else calc("/", 1, n - 1)
    return [
        f"To be there at time {n} takes {ups} steps up and {n - ups} down, in any order.",
        say(
            "By the reflection principle, a share ", share, " of those paths are not there sooner."
        ),
        Equation("", name(target), calc("*", share, paths)),
    ]
