"""Where a chain is at a general time, and how long a series of games lasts."""

from collections.abc import Callable
from typing import Any

from exactprob.algebra.conditions import Whole, compare
from exactprob.algebra.formula import Formula, Number, derivative, divide, symbol
from exactprob.algebra.summands import substitute
from exactprob.model import collections as bags
from exactprob.model.expression import RANDOM, TRUE, Expr, constant
from exactprob.model.processes import BEFORE, JumpChain, StateAt, Stop, with_running
from exactprob.model.states import State, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Listing,
    Step,
    calc,
    call,
    raised,
    say,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.courses import few_states, moves_of, readings, starts_of
from exactprob.working.known_laws import one_trial
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_SOLVED = 5  # states, each with a formula in the time
_FEW_STEPS = 4  # which are quicker to take one by one
_MOST_DRAWS = 14


def forward_equations(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    read = only(readings(event, StateAt))
    process, time = read.args[0], number_of(read.args[1])
    is_timed = isinstance(process, JumpChain)
    require(given is TRUE and process.args[0] is not constant(BEFORE))
    starts = starts_of(problem, process)
    rows = few_states(starts, moves_of(problem, process), lambda state: False, _MOST_SOLVED)
    require(is_timed or isinstance(time, Formula) or (len(rows) == 2 and time > _FEW_STEPS))
    t = time if isinstance(time, Formula) else problem.letter("tsu" if is_timed else "nmk", target)
    letter = only(t.symbols)
    require(t == symbol(letter))
    later = problem.assuming(compare(t, ">", 0), is_timed or Whole(t))
    chances = {s: later.peek(Goal("P", StateAt(process, constant(t)) == constant(s))) for s in rows}
    now = {s: f"p({spell_state(s)}, {t})" for s in rows}
    solution = {now[s]: chances[s] for s in rows}
    equations: list[tuple[Any, Any]] = []
    for s, row in rows.items():
        inward = [(rows[r][s], now[r]) for r in rows if s in rows[r]]
        if is_timed:
            left, value = f"p'({spell_state(s)}, {t})", derivative(chances[s], letter)
            right = signed_sum(inward)
            if row:
                right = calc("-", right, times(sum(row.values()), now[s]))
        else:
            left, value = f"p({spell_state(s)}, {t} + 1)", substitute(chances[s], {letter: t + 1})
            right = signed_sum(inward)
        equations.append((left, right))
        solution[left] = value
    why = (
        "Its rate of change is the flow in, less the flow out"
        if is_timed
        else "Conditioning on the state one step earlier"
    )
    counted = [s for s in rows if number_of(rewritten([event], {read: constant(s)})[0])]
    numbers = calc("+", *(substitute(chances[s], {letter: time}) for s in counted))
    general = calc("+", *(f"p({spell_state(s)}, {said(read.args[1])})" for s in counted))
    if len(rows) == 2 and len(counted) == 1:
        [state], [other] = counted, rows.keys() - counted
        flows = rows[other].get(state, 0), rows[state].get(other, 0)
        require(sum(flows) != 0)
        steps, formula = _two_states(
            t, spell_state(state), flows, starts.get(state, 0), chances[state], is_timed
        )
        return [*steps, Equation("so", name(target), formula(time), f"p({said(read.args[1])})")]
    start = spell_state(only(starts))
    return [
        f"Let p(s, {t}) be the chance of state s at time {t}, with p({start}, 0) = 1. {why}:",
        LinearSystem(equations, solution, list(now.values())),
        Equation("", name(target), numbers, general),
    ]


def _two_states(
    t: Formula,
    state: str,
    flows: tuple[Number, Number],
    first: Number,
    chance: Number,
    is_timed: bool,
) -> tuple[list[Step], Callable[[Number], Any]]:
    """One equation of the first order, from the flows in and out of the state, and its solution."""
    inward, outward = flows
    letter, now, limit = only(t.symbols), f"p({t})", divide(inward, inward + outward)
    entering = times(inward, calc("-", 1, now))
    if is_timed:
        why = "Its rate of change is the flow in, less the flow out"
        left, value = f"p'({t})", derivative(chance, letter)
        right = calc("-", entering, times(outward, now))
        how = ["decays at the rate ", inward + outward]
    else:
        why = "Conditioning on the state one step earlier"
        left, value = f"p({t} + 1)", substitute(chance, {letter: t + 1})
        right = calc("+", times(1 - outward, now), entering)
        how = ["is multiplied at each step by ", 1 - inward - outward]

    def formula(at: Number) -> Any:
        total = inward + outward
        decay = call("exp", -total * at) if is_timed else calc("^", 1 - total, at)
        if first == 0 or compare(first, "<", limit) is True:
            return calc("-", limit, times(limit - first, decay))
        return calc("+", limit, times(first - limit, decay))

    return [
        say(
            f"Let {now} be the probability of state {state} at time {t}, so that p(0) = ",
            first,
            f". {why}:",
        ),
        LinearSystem([(left, right)], {now: chance, left: value}, ()),
        say(
            "The constant ",
            limit,
            f" solves this, and the difference between {now} and that ",
            *how,
            ":",
        ),
        LinearSystem([(now, formula(t))], {now: chance}, ()),
    ], formula


def _endings(problem: Problem, goal: Goal) -> list[Step]:
    """Each way for a short series of two-way trials to end, with the orders that lead to it."""
    formula = spelled_out(goal.target)
    stop = only(node for node in walk([formula]) if isinstance(node, Stop))
    process, event, earliest = stop.args
    require(goal.given is TRUE and earliest is constant(0))
    chances = problem.outcomes([one_trial(process)], TRUE, 2)
    looked_at = list(walk([event], lambda node: op_of(node) not in (None, bags.SUM)))
    require(len(chances) == 2 and all(op_of(n) for n in looked_at if n.flags & RANDOM))
    require(all(op_of(n) is bags.SUM or process not in set(n.args) for n in looked_at))
    first, second = chances
    reads = [n for n in walk([formula], op_of) if isinstance(n, StateAt)]
    require(all(r.args[0] is process and definition_of(r.args[1]) is stop for r in reads))
    going: dict[int, int] = {0: 1}  # by the number of draws of the first kind
    rows: list[list[Any]] = []
    for length in range(1, _MOST_DRAWS + 1):
        onward: dict[int, int] = {}
        for count, orders in going.items():
            for draw in chances:
                k = count + int(draw == first)
                run: tuple[State, ...] = (first,) * k + (second,) * (length - k)
                if number_of(with_running(event, {process: constant(run)})) is not True:
                    onward[k] = onward.get(k, 0) + orders
                    continue
                ended: dict[Expr, Expr] = {
                    stop: constant(length),
                    **dict.fromkeys(reads, constant(draw)),
                }
                value = number_of(rewritten([formula], ended)[0])
                is_free = orders == worked_out(ways := calc("choose", length - 1, count))
                each = (raised(chances[d], j) for d, j in ((first, k), (second, length - k)) if j)
                product = calc("*", ways if is_free else orders, *each)
                rows.append([k, length - k, spell_state(draw), value, product, worked_out(product)])
        going = onward
    require(not going)
    header = [
        spell_state(first),
        spell_state(second),
        "last",
        said(goal.target),
        "formula",
        "probability",
    ]
    intro = "The series ends at its last draw, and those before it can come in several orders."
    if goal.symbol == "E":
        numbers = calc("+", *(calc("*", row[3], row[-1]) for row in rows))
        return [
            intro,
            Listing(header, rows),
            Equation("each value times its probability", goal.name, numbers),
        ]
    rows = [[*row[:3], *row[4:]] for row in rows if row[3]]
    require(rows)
    total: Number = calc("+", *(row[-1] for row in rows))
    return [
        f"{intro} These endings count:",
        Listing([*header[:3], *header[4:]], rows),
        Equation("adding these", goal.name, total),
    ]


def ending(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _endings(problem, Goal("P", target, given))


def mean_ending(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _endings(problem, Goal("E", value, given))
