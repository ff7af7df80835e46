"""The size of a population after some time, where it can be any whole number.

If the mean of each power of the next state is a polynomial of no higher degree in the present one,
the moments follow a small linear system, whatever the number of states.

If one member's descendants are either none or geometric in number, they stay so for ever. That is
the case for geometric families, and for births and deaths at a fixed rate for each member
(Grimmett and Stirzaker, "Probability and Random Processes", sections 5.4 and 6.11).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Number, divide, raised, symbol, symbols_of
from exactprob.algebra.gamma import Factorial, gamma, rising, whole
from exactprob.algebra.powers import exp, power
from exactprob.algebra.summands import coefficients, line
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.passage import WholeTotal, unchanged
from exactprob.inference.processes.path_totals import Orders, formula_of, mass_of
from exactprob.inference.processes.records import guarded
from exactprob.inference.processes.transitions import STATE, Steps
from exactprob.laws.discrete import Binomial, Counting, NegativeBinomial, Poisson
from exactprob.model.laws import Law, as_law, check_count

# Each value, with where it applies and its chance.
Generations = Iterator[tuple[Truth, Number, Number]]


@dataclass(frozen=True)
class Evolved:
    """The state after some time, as the one total of a `Passage`."""

    change: Callable[[int], Number]  # the mean of a power of the next state, or its rate of change
    is_rate: bool
    start: Number
    time: Number
    region: Region
    pgf: Callable[[Number], Number] | None = None
    size = 1
    is_timed = False

    def moment(self, orders: Orders) -> Number:
        rows: dict[int, Vector[int]] = {order: {} for order in range(orders[0] + 1)}
        for order in rows:
            parts = coefficients(self.change(order), STATE)
            if parts is None or len(parts) > order + 1:
                raise OutOfReachError(
                    "this moment has no formula in the time; ask about a given time"
                )
            for lower, part in enumerate(parts):
                markov.add(rows[lower], 1, {order: part} if part != 0 else {})
        moments = {order: raised(self.start, order) for order in rows}
        if self.is_rate:
            return markov.after_time(rows, moments, self.time, self.region)[orders[0]]
        if (steps := whole(self.time)) is None:
            return markov.after_steps(rows, moments, self.time, self.region)[orders[0]]
        for _ in range(steps):
            moments = markov.stepped(moments, rows.__getitem__)
        return moments.get(orders[0], 0)

    def transform(self, point: Sequence[Number]) -> Number:
        if self.pgf is None:
            raise OutOfReachError(
                "at this time the state has a mean and a variance, but no formula was found for "
                "its probabilities"
            )
        return self.pgf(point[0])

    def mass(self, index: int, value: int) -> Number:
        return mass_of(self, index, value) if value else self.transform([0])

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        return formula_of(self, index, value, self.region)


@dataclass(frozen=True, eq=False)
class _Families(Counting):
    """Newcomers with their descendants: a negative binomial from 0, whose shape need not be whole."""

    shape: Number
    odds: Number

    def support(self, x: Number) -> Truth:
        return compare(x, ">=")

    def density(self, x: Number) -> Number:
        ways = divide(gamma(self.shape + x), gamma(self.shape) * Factorial.of(x + 1))
        ending = divide(1, 1 + self.odds)
        return ways * power(ending, self.shape) * power(1 - ending, x)

    def falling_moment(self, order: int) -> Number:
        return rising(self.shape, order) * raised(self.odds, order)


def by_jumps(steps: Steps, jumps: Vector[int], start: Number, time: Number) -> Law | None:
    """For weights that are linear in the state, with none for going below 0."""
    scope, x = steps.scope, symbol(STATE)
    lines = {jump: line(weight, STATE) for jump, weight in jumps.items() if jump}
    found = {jump: pair for jump, pair in lines.items() if pair}
    (birth, influx), (death, outflow) = found.get(1, (0, 0)), found.get(-1, (0, 0))
    if len(found) < len(lines) or min(found) < -1 or outflow != 0:
        return None
    scope.narrow(every(check_count(start, "the start")))
    names = symbols_of([start, time, *jumps.values()]) - {STATE}
    if steps.is_timed:
        rates = symbols_of(jumps.values()) - {STATE}
        scope.narrow(every(compare(symbol(name), ">") for name in rates))
    region = scope.region(map(symbol, names))
    if not all(
        region.decide(compare(part, ">=")) for part in (death, *(c for _, c in found.values()))
    ):
        return None
    for slope, offset in found.values():  # a weight that falls must stop the chain as it reaches 0
        if not region.decide(compare(slope, ">=")):
            top = divide(-offset, slope)
            if (
                max(found) > 1
                or top.denominator != 1
                or not region.narrowed(*check_count(top, "the top")).decide(
                    compare(start, "<=", top)
                )
            ):
                return None
            scope.narrow(every(check_count(top, "the largest state")))
    if steps.is_timed and max(found) <= 1:
        if region.decide(compare(birth, ">=")):
            return guarded(_births_and_deaths(birth, death, influx, start, time, scope))
        return as_law(_switching(-birth, death, divide(-influx, birth), start, time, scope))

    def change(order: int) -> Number:
        kept = 0 if steps.is_timed else raised(x, order)
        return kept + sum(
            w * (raised(x + jump, order) - raised(x, order)) for jump, w in jumps.items()
        )

    totals = Evolved(change, steps.is_timed, start, time, region)
    return as_law(scope.variable(WholeTotal(totals, 0, unchanged(names)), "state"))


def _switching(
    on: Number, off: Number, size: Number, start: Number, time: Number, scope: StandIns
) -> Number:
    """How many of some independent switches are on."""
    memory, share = exp(-(on + off) * time), divide(on, on + off)
    groups = ((start, share + (1 - share) * memory), (size - start, share * (1 - memory)))
    return sum(scope.variable(Binomial(n, p), "count") for n, p in groups if n != 0 and p != 0)


def _births_and_deaths(
    birth: Number, death: Number, influx: Number, start: Number, time: Number, scope: StandIns
) -> Generations:
    for guard, is_level in level_or_not(birth - death, scope):
        mean = 1 if is_level else exp((birth - death) * time)
        exposure = time if is_level else divide(mean - 1, birth - death)
        newcomers: Number = 0
        if influx != 0:
            law: Family = Poisson(influx * exposure)
            if birth != 0:
                law = _Families(divide(influx, birth), birth * exposure)
            newcomers = scope.variable(law, "count")
        for where, size, chance in lines_of(start, mean, birth * exposure, scope):
            yield every([guard, where]), size + newcomers, chance


def level_or_not(growth: Number, scope: StandIns) -> Iterator[tuple[Truth, bool]]:
    """Where a growth rate is 0, and where it is not."""
    region = scope.region([growth])
    for relation in ("=", "!="):
        if region.decide(test := compare(growth, relation)) is not False:
            yield region.simplify(test), relation == "="


def lines_of(start: Number, mean: Number, excess: Number, scope: StandIns) -> Generations:
    """The descendants of some members. Each line has this mean, and if it lives, 1 + `excess`."""
    alive, ending = divide(mean, 1 + excess), divide(1, 1 + excess)
    if start == 0 or excess == 0:
        yield True, 0 if start == 0 else scope.variable(Binomial(start, alive), "count"), 1
    elif start == 1 or alive == 1:
        yield True, scope.variable(NegativeBinomial(start, ending), "count"), alive
        yield True, 0, 1 - alive
    else:
        lines = scope.variable(Binomial(start, alive), "count")
        yield compare(lines, ">=", 1), scope.variable(NegativeBinomial(lines, ending), "count"), 1
        yield compare(lines, "<", 1), 0, 1
