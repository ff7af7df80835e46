"""A sum or a count over a chain's first n steps, for a general n.

With each step weighed by z, and each unit that it adds by w, the visits to all the states make the
series in z whose n-th coefficient is E(w^total) after n steps.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from exactprob.algebra.conditions import every
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    divide,
    raised,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import markov, transforms
from exactprob.inference.processes.passage import WholeTotal, unchanged
from exactprob.inference.processes.path_totals import Orders
from exactprob.inference.processes.records import drawn, read
from exactprob.inference.processes.transitions import Steps
from exactprob.inference.processes.watches import Contribution, statistics_of
from exactprob.model import collections as bags
from exactprob.model.collections import outside
from exactprob.model.expression import RANDOM, Apply, Expr, constant
from exactprob.model.laws import as_law, check_count
from exactprob.model.processes import BEFORE
from exactprob.model.states import Computed

_STEP, _UNIT = Dummy("z"), Dummy("w")


@dataclass(frozen=True)
class _Horizon:
    series: Number
    steps: Number
    region: Region
    size = 1
    is_timed = False

    def _then(self, series: Number) -> Number:
        return transforms.coefficient(series, _STEP, self.steps, self.region)

    def moment(self, orders: Orders) -> Number:
        return self._then(replaced(transforms.tilted(self.series, _UNIT, orders[0]), {_UNIT: 1}))

    def transform(self, point: Sequence[Number]) -> Number:
        return self._then(replaced(self.series, {_UNIT: point[0]}))

    def mass(self, index: int, value: int) -> Number:
        return self._then(transforms.taylor(self.series, _UNIT, value + 1)[-1])

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        raise OutOfReachError(
            "over a general number of steps, ask for given values, or for moments"
        )


def lowered(
    process: Expr, readings: Sequence[Expr], nodes: Sequence[Expr], scope: StandIns
) -> dict[Expr, Expr]:
    """What replaces the sum, if that is all that is read off the chain."""
    [path, *others], (start, now, step) = readings, process.args
    statistics = statistics_of(path, nodes)
    if others or not isinstance(path, Apply) or [node.op for node in statistics] != [bags.SUM]:
        return {}
    if path.args[1] not in {constant(0), constant(1)}:
        return {}
    view = Contribution(statistics[0])
    inputs = [*(node for node in outside(step, now) if node.flags & RANDOM), *view.rule.outside]

    def law(first: Computed, time: Number, *values: Computed) -> Computed:
        known = dict(zip(inputs, values, strict=True))
        scope.narrow(every(check_count(time, "the time")))
        rows = markov.reachable(
            [first],
            Steps(process, known, scope).chances,
            lambda _: False,
            is_for_formula=True,
        )
        gains = {state: view.of(state, known) + 0 for state in rows if state != BEFORE}
        if any(isinstance(gain, Formula) for gain in gains.values()):
            raise OutOfReachError("over a general number of steps, the terms of a sum are numbers")
        least, scale = min(gains.values()), math.lcm(*(gain.denominator for gain in gains.values()))
        weights = {
            s: symbol(_STEP) * raised(symbol(_UNIT), int((g - least) * scale))
            for s, g in gains.items()
        }
        marked = {s: {t: p * weights[t] for t, p in row.items()} for s, row in rows.items()}
        series = sum(markov.visits(marked, {first: 1}, Ledger()).values())
        names = symbols_of([series, time]) - {_STEP, _UNIT}
        totals = _Horizon(series, time, scope.region(map(symbol, names)))
        units = scope.variable(WholeTotal(totals, 0, unchanged(names)), "sum")
        head = gains.get(first, 0) if path.args[1] is constant(0) else 0
        return as_law(head + least * time + divide(units, scale))

    return {
        statistics[0]: read(
            lambda value: value, drawn(law, start, path.args[2], *inputs), statistics[0]
        )
    }
