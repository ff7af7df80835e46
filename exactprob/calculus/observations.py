"""Conditioning on the value of a continuous formula.

To observe g = 0 is to keep |g| < e, for a small e. That has a probability of about 2e times the
integrand at the root, over the slope of g there. So each observed equation takes away one variable,
and raises the result's *order* in e by one. In a ratio only the lowest order counts, which is why an
atom outweighs a density.
"""

from collections.abc import Iterator, Sequence

from exactprob.algebra.balls import infinity
from exactprob.algebra.branches import absolute
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import (
    Sign,
    compare,
    every,
    formulas_in,
    truth_at,
)
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    replaced,
    symbols_of,
)
from exactprob.algebra.inequalities import UnsolvedError, solutions_of
from exactprob.algebra.summands import line
from exactprob.calculus.integrands import Factor, Integrand, requiring
from exactprob.calculus.regions import Region


def observe(
    integrand: Integrand, equations: Sequence[Number], outside: Region
) -> Iterator[tuple[int, Integrand]]:
    """Integrands that add up to this one where each of some formulas is 0, each with its order."""
    pending = [(0, integrand, list(equations))]
    while pending:
        order, integrand, left = pending.pop()
        if not left:
            yield order, integrand
            continue
        gap, *left = left
        kinds = integrand.variables
        names = [
            n
            for n in reversed(kinds)
            if not kinds[n] and isinstance(gap, Formula) and n in gap.symbols
        ]
        if not names:
            pending.append((order, integrand.times(*requiring(compare(gap, "="))), left))
            continue
        always = (
            integrand.region(outside).reduced(Sign(gap, "=")) if isinstance(gap, Formula) else False
        )
        if always is not False and not any(
            n in f.symbols for f in formulas_in(always) for n in names
        ):
            # It can be always true, as c*X = 0 is at c = 0.
            pending.append((order, integrand.times(*requiring(always)), left))
        for x, root, solved in _solved(integrand, gap, names, outside):
            pending.append((order + 1, solved, [replaced(other, {x: root}) for other in left]))


def _solved(
    integrand: Integrand, gap: Number, names: list[Symbol], outside: Region
) -> list[tuple[Symbol, Number, Integrand]]:
    def difficulty(name: Symbol) -> int:
        found = line(gap, name)
        if found is None:
            return 2 if line(gap.numerator, name) else 3
        return int(isinstance(found[0], Formula))

    for x in sorted(names, key=difficulty):
        try:
            return [(x, *found) for found in _roots(integrand, gap, x, outside)]
        except UnsolvedError:
            continue
    raise UnsolvedError("an observed value in this cannot be solved for its variables")


def _roots(
    integrand: Integrand, gap: Number, x: Symbol, outside: Region
) -> Iterator[tuple[Number, Integrand]]:
    everywhere = integrand.region(outside)
    zero = compare(gap, "=")
    assert isinstance(zero, Sign)
    exact = Region([*everywhere.constraints, *integrand.known()])  # in which single points count
    for guard, root in solutions_of(zero, x, exact):
        if next(split(guard, everywhere), None) is None:
            continue  # it needs another variable to be at one point
        within = root.symbols if isinstance(root, Formula) else frozenset()
        tied = [
            n for n, law in integrand.laws.items() if n == x or (n in within and x in law.symbols)
        ]
        opened = integrand.opened(
            tied, everywhere.narrowed(*integrand.known()) if tied else everywhere
        )
        try:
            jacobian = divide(1, absolute(replaced(derivative(gap, x), {x: root})))
            yield root, opened.at({x: root}).times(*requiring(guard), Factor([(True, jacobian)]))
        except ZeroDivisionError:
            if not symbols_of(formulas_in(guard)).isdisjoint(integrand.variables):
                raise UnsolvedError from None
            if truth_at(every(integrand.known()), {x: root}) is not False:
                yield root, Integrand([Factor([(guard, infinity())])])  # the density has a pole
