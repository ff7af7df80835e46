"""The long run of a queue that may grow by several at once, but falls by 1 at most.

Above some state its steps are the same everywhere, and it can leave there only through that state.
So the states up to it make a finite chain. The balance of flows then gives the generating function
of the rest, as in the Pollaczek-Khinchine formula.
"""

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import (
    Dummy,
    Number,
    divide,
    has,
    raised,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.inference.processes import markov
from exactprob.inference.processes.births_and_deaths import never_settles, require_settling
from exactprob.inference.processes.lines import NumberLine
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.passage import WholeTotal, unchanged
from exactprob.inference.processes.path_totals import Transformed
from exactprob.inference.processes.transitions import STATE
from exactprob.model.laws import Law, as_law


def balance(line: NumberLine, start: Number) -> Law | None:
    """None unless the chain is such a queue, and does grow by several at once."""
    steps, tail, bottom = line.steps, line.reach(len(line.cuts)), line.reach(0)
    numbers = [n for n in (start, *line.cuts) if isinstance(n, int)]
    if not (tail and bottom and line.cuts) or len(numbers) <= len(line.cuts) or tail.resets:
        return None
    if min(tail.jumps) != -1 or any(has(weight, STATE) for weight in tail.jumps.values()):
        return None
    top = max(numbers)

    def folded(state: int) -> Vector[int]:
        row: Vector[int] = {}
        for target, chance in steps.chances(state).items():
            markov.add(row, chance, {min(target, top): 1})
        return row

    rows = markov.reachable([top], folded, lambda state: state < min(numbers) - 1)
    leaps = [*tail.jumps, *(to - state for state in rows for to in steps.weights(state))]
    is_closed = all(target in rows for row in rows.values() for target in row)
    if max(leaps) <= 1 or not is_closed or start not in rows or not markov.is_connected(rows):
        return None
    settles = compare(sum(jump * weight for jump, weight in tail.jumps.items()), "<")
    if settles is False:
        raise never_settles(steps.process)
    line.require_positive(tail, tail.jumps.values())
    require_settling(settles, line.scope)
    shares = markov.long_run(top, folded, steps.stay, line.scope)
    z, low = Dummy("z"), min(rows)

    def power(state: int) -> Number:
        return raised(symbol(z), state - low)

    outflow = sum(
        share * weight * (power(to) - power(state))
        for state, share in shares.items()
        for to, weight in steps.weights(state).items()
    )
    spread = sum(weight * (1 - raised(symbol(z), jump)) for jump, weight in tail.jumps.items())
    pgf = sum(share * power(state) for state, share in shares.items()) + divide(outflow, spread)
    names = symbols_of([pgf]) - {z}
    totals = Transformed(
        divide(pgf, replaced(pgf, {z: 1})), z, line.scope.region(map(symbol, names))
    )
    return as_law(low + line.scope.variable(WholeTotal(totals, 0, unchanged(names)), "state"))
