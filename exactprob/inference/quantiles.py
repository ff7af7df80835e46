"""The least value that has a given share of the probability at or below it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key

from exactprob import limits
from exactprob.algebra.balls import order
from exactprob.algebra.branches import Case, piecewise
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import Truth, compare, every, negate, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Dummy, Formula, Number, Rational, Symbol, symbol, symbols_of
from exactprob.algebra.inequalities import UnsolvedError
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces, plainest
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import Floor
from exactprob.algebra.summands import substitute
from exactprob.algebra.unevaluated import Crossing
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.errors import EndlessError, InputError, OpenSymbolError, OutOfReachError
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.finite import Evidence, weigh_finite
from exactprob.inference.posterior import require_possible
from exactprob.model.expression import LAZY, SYMBOLIC, Expr


def quantile(value: Expr, share: Number, given: Evidence, ledger: Ledger) -> Number:
    is_share = every([compare(share, ">"), compare(share, "<=", 1)])
    if is_share is False:
        raise InputError(f"a quantile's share is above 0 and at most 1, not {share}")
    ledger.narrow(is_share)
    parts = (value, *given.findings, *given.events)
    if not isinstance(share, Formula) and not any(p.flags & (LAZY | SYMBOLIC) for p in parts):
        weights = weigh_finite([value], given, ledger, trim=True)
        if not weights.atoms and not any(isinstance(v, Formula) for (v,) in weights.cells):
            return _by_counting({v: w for (v,), w in weights.cells.items()}, share, given, ledger)
    posterior = Posterior([value], given, ledger)

    def below(point: Number) -> Number:
        return posterior.probability(lambda state: compare(state, "<=", point))

    if not any(posterior.scope.among(states) for states, _ in posterior.outcomes):
        with suppress(EndlessError):
            return _by_listing(
                {v: p for (v,), p in posterior.distribution().items()}, share, ledger.domain
            )
    if (grid := posterior.grid()) is not None:
        start, step = grid
        count = _by_halving(
            lambda k: ledger.simplify(compare(below(start + k * step), ">=", share))
        )
        return start + count * step
    x = Dummy("x")
    return _by_solving(below(symbol(x)), x, share, ledger)


def _by_counting(
    weights: dict[Rational, int], share: Rational, given: Evidence, ledger: Ledger
) -> Number:
    """In whole weights, since each fraction of a long table would need a greatest common divisor."""
    total, reached = sum(weights.values()), 0
    require_possible(total, given, ledger)
    for value in sorted(weights):
        reached += weights[value]
        if reached * share.denominator >= total * share.numerator:
            break
    return value


def _by_listing(chances: dict[Number, Number], share: Number, domain: Domain) -> Number:
    if symbols_of(chances):
        raise OpenSymbolError("these values cannot be put in order until their symbols have values")
    cases: list[Case] = []
    reached: Number = 0
    is_short: Truth = True
    for value in sorted(chances, key=cmp_to_key(order)):
        reached += chances[value]
        is_enough = domain.simplify(compare(reached, ">=", share))
        cases.append((every([is_short, is_enough]), value))
        if (is_short := negate(is_enough)) is False:
            break
    return in_pieces(piecewise(cases), domain)


def _by_halving(is_enough: Callable[[int], Truth]) -> int:
    """The least whole number that is enough."""

    def holds(k: int) -> bool:
        limits.time_left()
        if abs(k).bit_length() > 200:
            raise OutOfReachError("no finite value has that share at or below it")
        if not isinstance(verdict := is_enough(k), bool):
            raise OpenSymbolError("this quantile of a count needs values for its symbols")
        return verdict

    low, high = -1, 1
    while holds(low):
        low, high = 2 * low, low
    while not holds(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _by_solving(cdf: Number, x: Symbol, share: Number, ledger: Ledger) -> Number:
    """Each piece of the cdf gives the quantile where the share falls in it, or in the jump before."""
    line, cases = Region(ledger.domain.constraints, [x]), list[Case]()
    pieces = [
        (part, stretch, refine(height, stretch.inside(part)))
        for cell, height in by_branch(cdf, line)
        for part, stretch in stretches(cell.beyond(line), x, line, height)
    ]
    tops = {}
    for part, stretch, height in pieces:
        tops[part.beyond(line), stretch.high] = tends_to(
            height, x, Endpoint(stretch.high, -1), part
        )
    for part, stretch, height in pieces:
        start = tends_to(height, x, Endpoint(stretch.low, 1), part)
        end = tops[part.beyond(line), stretch.high]
        for (guard, point), before in tops.items():
            if point is not None and point == stretch.low and before != start:
                jump = every([guard, compare(before, "<", share), compare(share, "<=", start)])
                cases += [(cell.beyond(line), point) for cell in split(jump, part)]
        if any(isinstance(p, Floor) and x in p.symbols for p in getattr(height, "parts", ())):
            if symbols_of([height, share]) == {x}:
                raise OutOfReachError(
                    "no exact way is known to a quantile of this cdf, which has a floor"
                )
            raise OpenSymbolError("this quantile of a count needs values for its symbols")
        rising = compare(start, "<", share)
        if stretch.high is not None:
            topmost = split(every([rising, compare(share, "=", end)]), part)
            cases += [(cell.beyond(line), stretch.high) for cell in topmost]
        for cell in split(every([rising, compare(share, "<", end)]), part):
            cases += [(c.beyond(line), root) for c, root in _roots(height, share, stretch, cell)]
    if not cases:
        raise OutOfReachError("no finite value has that share at or below it")
    ledger.suppose(plainest(some(guard for guard, _ in cases), ledger.domain))
    return in_pieces(piecewise(cases), ledger.domain)


def _roots(
    height: Number, share: Number, stretch: Stretch, region: Region
) -> Iterator[tuple[Region, Number]]:
    x, low, high, _ = stretch
    for guess in _guesses(low, high):
        with suppress(ZeroDivisionError):
            if substitute(height, {x: guess}) == share:
                return iter([(region, guess)])
    enough = every([stretch.inside(region).beyond(region), compare(height, ">", share)])
    with suppress(UnsolvedError):
        found = [(part, s.low) for part, s in stretches(enough, x, region) if s.low is not None]
        if found and (len(found) == 1 or all(part is not region for part, _ in found)):
            return iter(found)
    return iter([(region, symbol(Crossing.over(height - share, x, low, high)))])


def _guesses(low: Number | None, high: Number | None) -> list[Number]:
    """The centre of a symmetric law may solve what no formula can."""
    if low is None or high is None:
        return [0] if low is None and high is None else []
    return [(low + high) * Fraction(1, 2)]
