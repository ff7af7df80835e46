"""The least change to a whole table that meets a target.

The size of a change is the largest Chan-Darwiche distance of any row. Within a distance of log k, a
row does the most for the target if the states that are worth more than the new row's average have
their odds multiplied by k. So one equation in k is left (Chan and Darwiche, "Sensitivity analysis
in Bayesian networks: from single to multiple parameters", 2004, where each row has two states).
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Rational,
    divide,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.algebra.powers import Log
from exactprob.algebra.solutions import where
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.evaluate import evaluate, where_true
from exactprob.libraries import sympy
from exactprob.model import operations as ops
from exactprob.model.expression import Apply, Expr, constant
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Table
from exactprob.results.kinds import Result, Tabulated
from exactprob.results.rows import TuningRow
from exactprob.sensitivity.model_rows import is_adjustable
from exactprob.sensitivity.parameters import Analysis, Parameter, plain_measures, require_matched


class _Row(NamedTuple):
    chances: Sequence[Rational]
    gains: Sequence[Rational]  # to the target, if the row were all on one state

    def raised(self, level: Number) -> list[bool]:
        return [compare(gain, ">", level) is True for gain in self.gains]

    def best(self) -> list[bool]:
        top = max(gain for gain, chance in zip(self.gains, self.chances, strict=True) if chance)
        return [gain == top for gain in self.gains]

    def moved(self, raised: Sequence[bool], shrink: Number) -> list[Number]:
        """With the odds of the other states multiplied by `shrink`, which is 1/k."""
        sizes = [p if up else p * shrink for p, up in zip(self.chances, raised, strict=True)]
        return [divide(size, sum(sizes)) for size in sizes]

    def gain(self, raised: Sequence[bool], shrink: Number) -> Number:
        return sum(p * gain for p, gain in zip(self.moved(raised, shrink), self.gains, strict=True))


def tune_table(goal: Expr, variable: Expr, ledger: Ledger) -> Result:
    if not (isinstance(variable, Table) and is_adjustable(variable)):
        raise InputError(f"`tune ... by` takes a variable with a table, and {variable!r} has none")
    if where_true(goal, ledger) is True:
        return Tabulated([], notes=["the target is already met"])
    require_matched(goal, [variable])
    shortfall, gains = _linear_form(goal, variable, ledger)
    width = len(variable.states)
    entries = [Parameter(variable, position) for position in range(len(gains))]
    rows = [
        _Row([entry.value for entry in entries[i : i + width]], gains[i : i + width])
        for i in range(0, len(gains), width)
    ]
    raised = [row.best() for row in rows]
    if compare(_gain(rows, raised, 0), "<", shortfall):
        zeros = " that keeps its zeros" if any(0 in row.chances for row in rows) else ""
        return Tabulated(
            [], notes=[f"no change to the table of {variable!r}{zeros} meets the target"]
        )
    shrink = _root(rows, raised, shortfall)
    while shrink != 1 and (better := _improved(rows, raised, shrink)) != raised:
        limits.time_left()
        raised, shrink = better, _root(rows, better, shortfall)
    distance = sympy.oo
    if shrink != 0:
        distance = 0 if shrink == 1 else symbol(Log(divide(1, shrink)))
    new = [p for row, up in zip(rows, raised, strict=True) for p in row.moved(up, shrink)]
    changed = ((e, p) for e, p in zip(entries, new, strict=True) if p != e.value)
    return Tabulated(
        [TuningRow(entry.describe(), p, distance) for entry, p in changed],
        notes=["these changes, made together, bring the answer just to the target"],
    )


def _gain(rows: Sequence[_Row], raised: Sequence[Sequence[bool]], shrink: Number) -> Number:
    return sum(row.gain(up, shrink) for row, up in zip(rows, raised, strict=True))


def _root(rows: Sequence[_Row], raised: Sequence[Sequence[bool]], shortfall: Rational) -> Number:
    """The gentlest move of these states that makes up the shortfall."""
    shrink = symbol("x")
    enough = compare(_gain(rows, raised, shrink), ">=", shortfall)
    spans = where(every([enough, compare(shrink, ">="), compare(shrink, "<=", 1)]))
    return spans[-1].high or 0


def _improved(
    rows: Sequence[_Row], raised: Sequence[list[bool]], shrink: Number
) -> list[list[bool]]:
    """Each row with the states raised that beat its average, if that gains anything."""
    found = []
    for row, up in zip(rows, raised, strict=True):
        other = row.raised(row.gain(up, shrink))
        is_better = shrink != 0 and any(other) and other != up
        found.append(
            other
            if is_better and compare(row.gain(other, shrink), ">", row.gain(up, shrink))
            else up
        )
    return found


def _linear_form(goal: Expr, table: Table, ledger: Ledger) -> tuple[Rational, list[Rational]]:
    """The target is met once the rows' average gains, summed over the rows, reach the shortfall."""
    if not (isinstance(goal, Apply) and goal.op in ops.COMPARISONS.values()):
        raise InputError("`tune ... by` takes one comparison, as in tune P(A | B) >= 0.9 by X")
    gap, measures = plain_measures(goal.args[0] - goal.args[1])
    weight = Dummy("condition")
    # Each probability or mean is a weight over that of its condition. Both are linear in the table.
    now: dict[Dummy, Rational] = {weight: 1}
    moved: dict[Dummy, list[Rational]] = {}
    ratios: dict[Expr, Expr] = {}
    size = table.entries.weights.size
    for measure in measures:
        analysis = Analysis(measure, ledger)
        tops, bottoms = analysis.with_sure_entries(table)
        value = divide(analysis.top, analysis.bottom)
        if all(top == value * bottom for top, bottom in zip(tops, bottoms, strict=True)):
            ratios[measure] = constant(value)
            continue
        if moved.setdefault(weight, bottoms) != bottoms:
            raise _not_linear(table)
        now[top := Dummy("weight")], moved[top] = value, tops
        ratios[measure] = constant(symbol(top) / symbol(weight))
    formula = evaluate(rewritten([gap], ratios)[0], Passive())
    if not isinstance(formula, Formula):
        return 1, [0] * size
    is_positive = symbols_of([formula.denominator]) <= {weight} or all(
        m.symbol == "P" for m in measures
    )
    if not (
        formula.is_plain
        and formula.top.total_degree() <= 1
        and len(formula.bottom) == 1
        and is_positive
    ):
        raise _not_linear(table)
    here, *others = (
        _rational(formula.numerator, point) for point in (now, *_points(now, moved, size))
    )
    side = -1 if here > 0 or (here == 0 and goal.op is ops.COMPARISONS["<"]) else 1
    return -side * here, [side * (other - here) for other in others]


def _points(
    now: Mapping[Dummy, Rational], moved: Mapping[Dummy, Sequence[Rational]], size: int
) -> Iterator[dict[Dummy, Rational]]:
    return ({name: moved[name][position] for name in now} for position in range(size))


def _rational(value: Number, point: Mapping[Dummy, Rational]) -> Rational:
    number = replaced(value, point)
    assert isinstance(number, int | Fraction)
    return number


def _not_linear(table: Table) -> OutOfReachError:
    return OutOfReachError(
        f"this target is not linear in the table of {table!r}, as a sum or a ratio of probabilities "
        "with one condition is; leave out `by` to change one entry"
    )
