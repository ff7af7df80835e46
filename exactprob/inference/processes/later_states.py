"""Where a chain is after some time, or in the long run."""

import math

from exactprob import limits
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import Formula, Number, has, symbol
from exactprob.algebra.gamma import whole
from exactprob.errors import OutOfReachError
from exactprob.inference.processes import batches, births_and_deaths, markov, populations
from exactprob.inference.processes.lines import NumberLine
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.records import require_time
from exactprob.inference.processes.transitions import STATE, Steps
from exactprob.laws.discrete import Binomial, Poisson
from exactprob.laws.sums import Listed, Total
from exactprob.model.laws import Law, as_law, check_count, count, law_of
from exactprob.model.states import Computed


def after(steps: Steps, state: Computed, time: Number) -> Law:
    scope = steps.scope
    if steps.is_timed:
        require_time(time, scope)
    elif isinstance(time, Formula):
        scope.narrow(every(check_count(time, "the time")))
    elif not (isinstance(state, Formula) and scope.among([state])):
        return law_of(markov.advance(state, steps.chances, count(time, "a time")).items())
    if time == 0:
        return as_law(state)
    jumps = _jumps(steps)
    if jumps and not any(has(weight, STATE) for weight in jumps.values()):
        return as_law(state + _displacement(steps, jumps, time))
    line = NumberLine.of(steps)
    rows = _finite_rows(steps, line, state, limits.GENERAL_CHAIN_STATES)
    if rows is None:
        if jumps is not None and (law := populations.by_jumps(steps, jumps, state, time)):
            return law
        raise OutOfReachError(
            "at a time that is a symbol, or continuous, a chain needs at most "
            f"{limits.GENERAL_CHAIN_STATES} states, or jumps whose weights are linear in the state"
        )
    region = scope.region([time, *(weight for row in rows.values() for weight in row.values())])
    if not steps.is_timed:
        return law_of(markov.after_steps(rows, {state: 1}, time, region).items())
    rates = {s: {**row, s: -sum(row.values())} for s, row in rows.items()}
    return law_of(markov.after_time(rates, {state: 1}, time, region).items())


def _jumps(steps: Steps) -> Vector[int] | None:
    """The weight of each jump, if one rule gives them for every state."""
    jumps: Vector[int] = {}
    for target, weight in (steps.general or {}).items():
        if (jump := whole(target - symbol(STATE))) is None:
            return None
        markov.add(jumps, 1, {jump: weight})
    return jumps or None


def _displacement(steps: Steps, jumps: Vector[int], time: Number) -> Number:
    """How far a walk goes that is the same everywhere."""
    scope = steps.scope
    if steps.is_timed:
        scope.narrow(every(compare(rate, ">=") for rate in jumps.values()))
        return sum(
            jump * scope.variable(Poisson(rate * time), "count") for jump, rate in jumps.items()
        )
    low, high = min(jumps), max(jumps)
    if len(jumps) > 2:
        return scope.variable(Total(Listed.of(jumps.items()), time), "sum")
    return low * time + (high - low) * scope.variable(Binomial(time, jumps[high]), "count")


def _finite_rows(
    steps: Steps, line: NumberLine | None, start: Computed, most: float = math.inf
) -> dict[Computed, Vector[Computed]] | None:
    """The weights from every state that can be reached. None if those are endless, or too many."""
    seen = set[Computed]()

    def is_open(state: Computed) -> bool:
        reach = line.reach_of(state) if line else None
        seen.add(state)
        return len(seen) > most or (reach is not None and reach.is_open(state))

    rows = markov.reachable([start], steps.weights, is_open)
    return rows if rows and all(target in rows for row in rows.values() for target in row) else None


def in_the_long_run(steps: Steps, state: Computed) -> Law:
    scope, line = steps.scope, NumberLine.of(steps)
    if line and _finite_rows(steps, line, state) is None:
        law = batches.balance(line, state) or births_and_deaths.balance(line, state)
        may_cycle = not steps.is_timed
    else:
        shares = markov.long_run(state, steps.chances, steps.stay, scope)
        law = law_of(shares.items())
        may_cycle = not steps.is_timed and markov.is_periodic(shares, steps.chances)
    if may_cycle:
        scope.periodic.add(steps.process)
    if len(scope.periodic) > 1:  # they keep in step, so their shares do not multiply
        raise OutOfReachError("for the long run of two periodic chains, make them one chain")
    return law
