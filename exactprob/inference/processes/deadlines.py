"""A chain in continuous time at a given time, with when its one watch fired, if it has.

Its path to that time either has not fired, or fired at some moment and then ran on freely. The
density of that moment is the product of the two parts' formulas.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Dummy, Number, Symbol, derivative, divide, replaced, symbol
from exactprob.algebra.pieces import overlaid
from exactprob.calculus.elimination import total
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Integrand, requiring, weighing
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.records import require_time
from exactprob.inference.processes.watched_chain import Position, Positions

_END = Dummy("end")
Leg = tuple[Position, Number]  # where the chain comes to, and the time that this takes


@dataclass(frozen=True)
class _Moment(Family):
    """A time before a deadline. `area` is its cdf at _END, times `mass`."""

    area: Number
    mass: Number
    deadline: Number

    @property
    def symbols(self) -> frozenset[Symbol]:
        return super().symbols - {_END}

    def support(self, x: Number) -> Truth:
        return every([compare(x, ">"), compare(x, "<", self.deadline)])

    def density(self, x: Number) -> Number:
        return divide(replaced(derivative(self.area, _END), {_END: x}), self.mass)

    def cdf(self, x: Number) -> Number:
        return divide(replaced(self.area, {_END: x}), self.mass)


def routes(
    positions: Positions, start: Position, time: Number
) -> Iterator[tuple[list[Leg], Number]]:
    """Each way to be somewhere at the time, with its chance."""
    scope, moment = positions.steps.scope, Dummy("time")
    require_time(time, scope)

    def rates(position: Position) -> Vector[Position]:
        rate = positions.steps.rate(position.state) or 1
        row = {to: chance * rate for to, chance in positions.step(position).items()}
        markov.add(row, -rate, {position: 1})
        return row

    def running(first: Position, until: Number) -> Vector[Position]:
        """Where it is, counted only while nothing more has fired."""
        rows = markov.reachable(
            [first],
            rates,
            lambda position: position.waiting != first.waiting,
            is_for_formula=True,
        )
        region = scope.region(rate for row in rows.values() for rate in row.values())
        return markov.after_time(rows, {first: 1}, until, region)

    s, firing = symbol(moment), Vector[Position]()
    for position, chance in running(start, s).items():
        yield [(position, time)], replaced(chance, {moment: time})
        markov.add(
            firing,
            chance,
            {to: q for to, q in rates(position).items() if to.waiting != start.waiting},
        )
    for fired, density in firing.items():
        for last, chance in running(fired, time - s).items():
            region = scope.region([time, density, chance]).narrowed(compare(symbol(_END), ">"))
            within = requiring(every([compare(s, ">"), compare(s, "<", symbol(_END))]))
            both = Integrand([*within, weighing(density * chance)], {}, {moment: False})
            area = overlaid(total(both, region), region)
            if (mass := replaced(area, {_END: time})) != 0:
                when = scope.variable(_Moment(area, mass, time), "time")
                yield [(fired, when), (last, time - when)], mass
