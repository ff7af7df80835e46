"""The long run of a chain that moves by steps of 1 among endless states, or a symbolic number of them.

In the long run as much probability flows up from each state as flows down to it. So each share is
the one below times a ratio of two rates, and the product of those ratios is made of powers and
factorials. There is a long run just where the products have a finite sum.
The same holds if the chain falls back to its lowest state, and never by 1.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import Case, cases_of, piecewise
from exactprob.algebra.conditions import Truth, Whole, compare, every, formulas_in, negate, some
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    divide,
    has,
    replaced,
    symbol,
)
from exactprob.algebra.pieces import in_pieces, overlaid, plainest
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import Factor, Integrand
from exactprob.errors import OutOfReachError, UndefinedError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.lines import NumberLine
from exactprob.inference.processes.markov import Vector
from exactprob.inference.processes.series import running_product
from exactprob.inference.processes.transitions import STATE
from exactprob.laws.given import GivenLaw
from exactprob.model.expression import Expr
from exactprob.model.laws import Law, as_law


def balance(line: NumberLine, start: Number) -> Law:
    scope, name, line = line.scope, Dummy("state"), _with_ends(line)
    cases = list(_products(line, start, symbol(name)))
    outside = scope.region(value for _, value in cases)
    mass = overlaid(total(Integrand([Factor(cases)], {}, {name: True}), outside), outside)
    settles = some(guard for guard, value in cases_of(mass) if not has(value, Infinity()))
    if settles is False:
        raise never_settles(line.steps.process)
    require_settling(settles, scope)
    region = scope.region([mass]).narrowed(settles, Whole(symbol(name)))
    mass = in_pieces(mass, region)
    shares = [(guard, divide(value, mass)) for guard, value in cases]
    body = piecewise([*shares, (negate(some(guard for guard, _ in cases)), 0)])
    return as_law(scope.variable(GivenLaw(name, in_pieces(body, region), True), "state"))


def never_settles(process: Expr) -> UndefinedError:
    return UndefinedError(f"{process!r} drifts off and never settles, so it has no long run")


def require_settling(settles: Truth, scope: StandIns) -> None:
    if scope.among(formulas_in(settles)):
        scope.narrow(settles)
    else:
        scope.suppose(plainest(settles, scope.region([])))


def _with_ends(line: NumberLine) -> NumberLine:
    """With a cut at each state beside a cut from which the chain can only turn back."""
    ends = []
    for (place, cut), side in itertools.product(enumerate(line.cuts), (-1, 1)):
        reach = line.reach(place + max(side, 0))
        with suppress(UndefinedError):  # a rate may have no value at a state that is never reached
            if reach and side not in reach.jumps and cut + side in line.steps.weights(cut):
                ends.append(cut + side)
    return NumberLine(line.steps, line.general, [*line.cuts, *ends])


def _unsolved() -> OutOfReachError:
    return OutOfReachError(
        "the long run among endless states is found for a chain that has a lowest state, and from "
        "every other can go up by 1, and either down by 1 or back to the lowest"
    )


def _up_and_down(jumps: Vector[Number], resets: Number, is_reset: bool) -> tuple[Number, Number]:
    """A state's weight for going up, and the one by which it gives back what flows up into it."""
    if not jumps.keys() <= ({0, 1} if is_reset else {-1, 0, 1}):
        raise _unsolved()
    return jumps.get(1, 0), jumps.get(1, 0) + resets if is_reset else jumps.get(-1, 0)


def _products(line: NumberLine, start: Number, x: Formula) -> Iterator[Case]:
    """A multiple of each state's share."""

    top = line.reach(len(line.cuts))
    homes = list(top.resets) if top else []

    def at_cut(cut: Number) -> tuple[Number, Number]:
        weights = dict(line.steps.weights(cut))
        resets = sum(weights.pop(home, 0) for home in homes)
        return _up_and_down({to - cut: w for to, w in weights.items()}, resets, bool(homes))

    lower = [place for place, cut in enumerate(line.cuts) if line.is_sure(cut, "<=", start)]
    floors = (
        p
        for p in reversed(lower)
        if ([line.cuts[p]] == homes if homes else at_cut(line.cuts[p])[1] == 0)
    )
    lowest = next(floors, None)
    if lowest is None:
        raise _unsolved()
    flow: Number = 1  # up into the next state
    for place in range(lowest, len(line.cuts)):
        cut = line.cuts[place]
        up, down = at_cut(cut)
        is_stuck = up == 0 and (place == lowest or not line.is_sure(start, "<=", cut))
        if is_stuck or (down == 0 and place > lowest):
            raise _unsolved()
        share = flow if place == lowest else divide(flow, down)
        yield compare(x, "=", cut), share
        if up == 0:
            return
        flow = share * up
        following = line.cuts[place + 1 : place + 2]
        if following == [cut + 1]:
            continue
        if following:
            line.scope.suppose(compare(following[0], ">", cut))
        if (reach := line.reach(place + 1)) is None:
            raise _unsolved()
        up, down = _up_and_down(dict(reach.jumps.items()), sum(reach.resets.values()), bool(homes))
        if up == 0 or down == 0 or not reach.resets.keys() <= set(homes):
            raise _unsolved()
        line.require_positive(reach, (up, down, *reach.resets.values()))
        ratio = divide(up, down)
        within = every([compare(x, ">", cut), reach.high is None or compare(x, "<", reach.high)])
        if replaced(up.numerator, {STATE: cut}) != 0 != replaced(up.denominator, {STATE: cut}):
            # This way the factorials come out as books write them.
            rises = divide(replaced(up, {STATE: symbol(STATE) - 1}), down)
            yield (
                within,
                divide(flow, replaced(up, {STATE: cut})) * running_product(rises, cut, x, reach),
            )
        else:
            yield (
                within,
                divide(
                    flow * running_product(ratio, cut, x - 1, reach), replaced(down, {STATE: x})
                ),
            )
        if reach.high is not None:
            flow *= running_product(ratio, cut, reach.high - 1, reach)
