"""The laws of a function of one variable, and of the order statistics of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactprob.algebra.branches import Case
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import Truth, Whole, compare, every
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    divide,
    has_dummy,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Factorial
from exactprob.algebra.pieces import overlaid
from exactprob.algebra.powers import exp, power
from exactprob.algebra.special import BetaCdf
from exactprob.calculus.elimination import total
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Factor, Integrand, requiring, weighing
from exactprob.calculus.observations import observe
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError


@dataclass(frozen=True)
class Image(Family):
    """The law of `value`, a formula in a variable `name` that has the law `source`."""

    name: Symbol
    source: Family
    value: Number
    counts: bool = False

    @property
    def is_whole(self) -> bool:
        return self.counts

    @property
    def symbols(self) -> frozenset[Symbol]:
        return super().symbols - {self.name}

    def _integrand(self, *factors: Factor) -> Integrand:
        return Integrand(factors, {self.name: self.source})

    def support(self, x: Number) -> Truth:
        low, high, _, _ = Region([self.source.support(symbol(self.name))]).span(self.value)
        return every([low is None or compare(x, ">=", low), high is None or compare(x, "<=", high)])

    def cases(self, x: Number, region: Region) -> Sequence[Case]:
        at = Dummy("at")
        terms: list[Case] = []
        if self.is_whole:
            region = region.narrowed(Whole(symbol(at)))
            terms = total(self._integrand(*requiring(compare(self.value, "=", symbol(at)))), region)
        else:
            region = Region(region.constraints, {*region.continuous, at})
            inside = self._integrand().region(region).narrowed(*self._integrand().known())
            for part, value in by_branch(self.value, inside):
                for order, found in observe(
                    self._integrand(*requiring(part.beyond(inside))), [value - symbol(at)], region
                ):
                    if not order:
                        raise OutOfReachError(
                            "these members have atoms beside a density, so only their moments are in reach"
                        )
                    terms += total(found, region)
        return Factor(terms).at({at: x}).terms

    def moment(self, order: int, rate: Number, region: Region) -> Number:
        weight = raised(self.value, order) * exp(rate * self.value)
        return overlaid(total(self._integrand(weighing(weight)), region), region)


def cdf_of(law: Family, x: Number, region: Region) -> Number:
    """P(X <= x) for x in the support, by any means."""
    if (found := law.cdf(x)) is not None:
        return found
    name, end = Dummy("x"), Dummy("end")
    if law.is_whole:
        inside = region.narrowed(Whole(symbol(end)))
    else:
        inside = Region([*region.constraints, law.support(symbol(end))], {*region.continuous, end})
    below = Integrand(requiring(compare(symbol(name), "<=", symbol(end))), {name: law})
    return replaced(overlaid(total(below, inside), inside), {end: x})


@dataclass(frozen=True)
class Ranked(Family):
    """The `rank`-th smallest of `count` draws. With `after`, they are all known to lie above that.

    Its density is that of one draw being at x, rank - 1 of them below, and the rest above.
    """

    source: Family
    count: Number
    rank: Number
    after: Number | None = None

    @property
    def is_whole(self) -> bool:
        return self.source.is_whole

    def support(self, x: Number) -> Truth:
        return every([self.source.support(x), self.after is None or compare(x, ">", self.after)])

    def cdf(self, x: Number) -> Number | None:
        below = self.source.cdf(x) if self.after is None else None
        return None if below is None else self._reaches(below)

    def has_moments(self, is_fixed: bool) -> bool:
        return self.source.has_moments(is_fixed) and not has_dummy([self.count])

    def _reaches(self, share: Number) -> Number:
        return BetaCdf.of(self.rank, self.count - self.rank + 1, share)

    def density(self, x: Number) -> Number:
        return self._reaches(cdf_of(self.source, x, Region())) - self._reaches(
            cdf_of(self.source, x - 1, Region())
        )

    def cases(self, x: Number, region: Region) -> Sequence[Case]:
        if self.is_whole:
            return [(self.support(x), self.density(x))]
        below, above = cdf_of(self.source, x, region), self.count - self.rank
        start = 0 if self.after is None else cdf_of(self.source, self.after, region)
        ways = divide(
            Factorial.of(self.count + 1), Factorial.of(self.rank) * Factorial.of(above + 1)
        )
        share = (
            ways
            * power(below - start, self.rank - 1)
            * power(1 - below, above)
            * power(1 - start, -self.count)
        )
        return [
            (every([guard, self.support(x)]), weight * share)
            for guard, weight in self.source.cases(x, region)
        ]
