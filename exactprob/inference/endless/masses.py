"""Totals under a condition that may observe continuous values, and the ratios of such totals."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import Case, Pieces, cases_of, piecewise
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import (
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    negate,
    signs_in,
    some,
)
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    calls_in,
    divide,
    factorised,
    has,
    symbols_of,
    without,
)
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces, overlaid, plainest
from exactprob.algebra.powers import Power
from exactprob.algebra.summands import coefficients, substitute
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import requiring, weighing
from exactprob.calculus.observations import observe
from exactprob.calculus.regions import Region
from exactprob.calculus.trace import Reduction
from exactprob.errors import NotRealError, OutOfReachError
from exactprob.inference.endless.convolution import merged
from exactprob.inference.endless.gaussian import PendingIntegral, conditioned
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.joint_totals import untied

# A total for each number of continuous values that were observed: see `calculus.observations`.
Graded = dict[int, Number]


class MassTerm(NamedTuple):
    """A product of weights where a guard holds, and where each of some formulas is 0."""

    guard: Truth
    weights: tuple[Number, ...]
    observed: tuple[Number, ...] = ()  # by the question's condition
    gaps: tuple[Number, ...] = ()  # by a question about a density

    def times(self, *weights: Number, where: Truth = True) -> "MassTerm":
        return self._replace(guard=every([self.guard, where]), weights=(*self.weights, *weights))


def observations(given: Truth, scope: StandIns) -> Iterator[tuple[Truth, tuple[Number, ...]]]:
    """The cases of a condition, each with the continuous formulas that it says are 0."""

    def is_observed(truth: Truth) -> bool:
        is_equation = isinstance(truth, Sign) and truth.relation == "="
        return is_equation and isinstance(truth, Sign) and scope.is_spread(truth.formula)

    if not any(map(is_observed, signs_in(given))):
        yield given, ()
        return
    plain = [c for c in conjuncts(given) if is_observed(c) and isinstance(c, Sign)]
    plain = [c for c in plain if c.formula.is_plain]  # these need no cases
    for part in split(every(c for c in conjuncts(given) if c not in plain), Region()):
        guards = [*plain, *part.constraints]
        equations = [c for c in guards if is_observed(c) and isinstance(c, Sign)]
        yield every(c for c in guards if not is_observed(c)), tuple(c.formula for c in equations)


def _problems(
    terms: Iterable[MassTerm], scope: StandIns, region: Region
) -> Iterator[tuple[PendingIntegral, tuple[Number, ...]]]:
    for guard, weights, observed, gaps in terms:
        if guard is False or 0 in weights:
            continue
        factors = [*requiring(guard), *(weighing(weight) for weight in weights if weight != 1)]
        for integrand in untied(
            scope.integrand(factors, [*observed, *gaps]), [*observed, *gaps], region
        ):
            yield PendingIntegral(integrand, gaps), observed


def graded(terms: Iterable[MassTerm], scope: StandIns, region: Region, is_relative: bool) -> Graded:
    found: dict[int, list[Case]] = {}
    for problem, observed in _problems(terms, scope, region):
        used, fewer = conditioned(problem, observed, region, is_relative)
        fewest = merged(fewer, region)
        steps = [
            Reduction("normals", (), problem.integrand, fewer.integrand),
            Reduction("convolution", (), fewer.integrand, fewest.integrand),
        ]
        for order, integrand in observe(*fewest, region):
            for step in (*steps, Reduction("observation", (), fewest.integrand, integrand)):
                left = step.after.variables
                if gone := [name for name in step.before.variables if name not in left]:
                    scope.trace.append(step._replace(names=gone))
            steps = []
            found.setdefault(used + order, []).extend(total(integrand, region, scope.trace))
    return {order: overlaid(cases, region) for order, cases in found.items()}


def ratio(top: Graded, bottom: Graded, region: Region, ledger: Ledger) -> Number | None:
    """At the lowest order at which the bottom is not 0. None if there is no such order.

    The top is never negative where it is infinite.
    """
    cases: list[Case] = []
    null = [region]
    for order in sorted(bottom):
        masses = [found for cell in null for found in by_branch(bottom[order], cell, Pieces)]
        null = [cell for cell, mass in masses if mass == 0]
        for cell, mass in (found for found in masses if found[1] != 0):
            if has(mass, Infinity()):
                null.append(cell)
                continue
            may_vanish = 0 in cell.signs(mass) or any(map(_is_general_power, calls_in(mass)))
            factors = _vanishing(mass) if may_vanish else ()
            zeros = [factor for factor in factors if 0 in cell.signs(factor)]
            for part, value in by_branch(top.get(order, 0), cell, Pieces):
                for where, share in _shares(value, mass, part):
                    cases.append((where.beyond(region), share))
                    # A proviso covers every piece, so a piece that shows its own divisor needs none.
                    shown = share.denominator if len(masses) - len(null) > 1 else 1
                    for factor in zeros:
                        if factor.is_plain or not without(shown, factor)[1]:
                            ledger.nonzero(factor)
    if not cases:
        return None
    region = _supposing_none_of(null, region, ledger)
    found = in_pieces(piecewise(cases), region)
    for guard, value in cases_of(found):
        for factor in _poles(value, region.narrowed(guard)):
            ledger.nonzero(factor)
    return found


def _poles(value: Number, region: Region) -> Iterator[Formula]:
    """The divisors at whose zeros the formula has no value, though the region allows them."""
    for factor in _vanishing(value.denominator):
        if (
            factor.is_plain
            and region.continuous.isdisjoint(factor.symbols)
            and 0 in region.signs(factor)
        ):
            try:
                for _, values in region.zeros(factor):
                    substitute(value, values)
            except (ZeroDivisionError, OutOfReachError, NotRealError):
                yield factor


def _supposing_none_of(cells: Sequence[Region], region: Region, ledger: Ledger) -> Region:
    if not cells:
        return region
    elsewhere = plainest(negate(some(cell.beyond(region) for cell in cells)), region)
    ledger.suppose(elsewhere)
    return region.narrowed(elsewhere)


def _vanishing(mass: Number) -> Iterator[Formula]:
    """Factors, one of which is 0 wherever the mass is."""
    for factor, times in factorised(mass)[1]:
        call = factor.as_atom
        if isinstance(call, Power) and (times > 0 or _is_general_power(call)):
            yield from _vanishing(call.base)
        elif times > 0:
            yield factor


def _is_general_power(call: Call) -> bool:
    """Such as (1 - p)^k, which may stand below the line with an exponent that is negative."""
    return isinstance(call, Power) and bool(symbols_of([call.exponent]))


def _shares(value: Number, mass: Number, region: Region) -> Iterator[tuple[Region, Number]]:
    """An infinite mean counts for nothing where its case has probability 0."""
    finite, *weights = coefficients(value, Infinity()) or [0, 1]
    is_infinite = some(region.without_sure_factors(compare(weight, "!=")) for weight in weights)
    yield from ((part, infinity()) for part in split(is_infinite, region))
    yield from ((part, divide(finite, mass)) for part in split(negate(is_infinite), region))
