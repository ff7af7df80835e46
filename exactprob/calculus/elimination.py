"""Summing and integrating out an integrand's variables, one at a time.

Only the factors that hold a variable are multiplied, as in a finite network. Whether a closed form
is found can turn on the order: exp(-y^2) over 0 < x < y is easy with x first. So another order is
tried when one fails, and only when all have failed is an integral held as it stands.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from exactprob import limits
from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import Case
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import (
    Condition,
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
    signs_in,
)
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    divide,
    has,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import Regularised, constant_term, whole
from exactprob.algebra.inequalities import UnsolvedError
from exactprob.algebra.pieces import is_total
from exactprob.algebra.powers import exp, log
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import coefficients, line, summands_in
from exactprob.algebra.unevaluated import series
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Factor, Integrand, requiring
from exactprob.calculus.integration import Outcome, Stretch, apart, integrate
from exactprob.calculus.regions import NoClosedFormError, Region
from exactprob.calculus.stretches import stretches
from exactprob.calculus.summation import add_up
from exactprob.calculus.trace import Reduction
from exactprob.errors import LimitError, OutOfReachError

_MOST_RETRIES = 24  # failed eliminations, before the best order so far is taken
_FEW_VALUES = 12  # whose masses are easier to sum further than a difference of cdfs is
_MOST_APART = 12  # terms that are each given an order of their own


def total(
    integrand: Integrand, outside: Region, trace: list[Reduction] | None = None
) -> list[Case]:
    """The sum and integral over all the variables, as terms in the outer region's symbols."""
    integrand = integrand.without_floors(outside)
    results = [
        _Search(outside, [] if trace is None else trace).result(part)
        for part in _components(integrand)
    ]
    return _merged(multiplied(results, outside), outside)


def _components(integrand: Integrand) -> Iterator[Integrand]:
    """Parts that share no variable, and so can be worked out alone."""
    variables = integrand.variables
    groups = {name: {name} for name in variables}
    scopes = [factor.symbols for factor in integrand.factors]
    for scope in (*scopes, *(law.symbols | {name} for name, law in integrand.laws.items())):
        joined = {name: groups[name] for name in scope if name in groups}
        largest = max(joined.values(), key=len, default=set())
        for group in joined.values():
            if group is not largest:
                largest |= group
                groups |= dict.fromkeys(group, largest)
    yield Integrand([f for f in integrand.factors if f.symbols.isdisjoint(variables)])
    for group in {id(group): group for group in groups.values()}.values():
        yield Integrand(
            [factor for factor in integrand.factors if not factor.symbols.isdisjoint(group)],
            {name: law for name, law in integrand.laws.items() if name in group},
            {name: is_whole for name, is_whole in integrand.free.items() if name in group},
        )


def multiplied(factors: Iterable[Factor], region: Region) -> list[Outcome]:
    """The product, in parts of the region, each with one formula."""
    cells: list[Outcome] = [(region, 1)]
    for factor in sorted(factors, key=lambda factor: len(factor.terms)):
        cells = [
            (smaller, so_far * chosen)
            for cell, so_far in cells
            for guard, weight in factor.terms
            for part in split(guard, cell)
            for smaller, chosen in by_branch(weight, part)
            if chosen != 0
        ]
        what, remedy = (
            "this has {} regions to sum or integrate over",
            "compare fewer variables at once",
        )
        limits.require(len(cells), limits.REGIONS, what, remedy)
    return cells


def _merged(outcomes: Iterable[Outcome], region: Region) -> list[Case]:
    totals: dict[frozenset[Condition], Case] = {}
    for part, weight in outcomes:
        guards = _needed(conjuncts(part.beyond(region)), region)
        guard, before = totals.get(frozenset(guards), (every(guards), 0))
        totals[frozenset(guards)] = guard, before + weight
    return [(guard, weight) for guard, weight in totals.values() if weight != 0]


def _needed(guards: Sequence[Condition], region: Region) -> list[Condition]:
    """Without those that the later ones imply, so that equal regions are seen to be equal."""
    kept: list[Condition] = []
    for guard in reversed(guards):
        if not (kept and region.narrowed(*filter(is_total, kept)).plainly(guard)):
            kept.append(guard)
    return kept[::-1]


class _Search:
    def __init__(self, outside: Region, trace: list[Reduction]) -> None:
        self.outside, self.trace, self.retries = outside, trace, 0

    def result(self, integrand: Integrand) -> Factor:
        path = self._best_path(integrand)
        self.trace += path
        left = path[-1].after if path else integrand
        if _is_finished(left):
            return Factor(_merged(multiplied(left.factors, self.outside), self.outside))
        return self._by_terms(left) or self._holding(left)

    def _best_path(self, integrand: Integrand) -> list[Reduction]:
        """Depth first over the orders: one that finishes, or else the one that leaves least."""
        stack = [(integrand, iter(_candidates(integrand)))]
        path: list[Reduction] = []
        best, least = list(path), _cost_to_hold(integrand)
        while stack and self.retries < _MOST_RETRIES:
            now, names = stack[-1]
            del path[len(stack) - 1 :]
            if _is_finished(now):
                return path
            if (cost := _cost_to_hold(now)) < least:
                best, least = list(path), cost
            if (x := next(names, None)) is None or len(stack) > 2 * len(integrand.variables) + 4:
                stack.pop()
                continue
            try:
                step = eliminated(now, x, self.outside, may_hold=False)
            except (NoClosedFormError, UnsolvedError):
                self.retries += 1
            else:
                if len(step.after.variables) >= len(now.variables):  # it has left a floor
                    self.retries += 1
                path.append(step)
                stack.append((step.after, iter(_candidates(step.after))))
        return best

    def _by_terms(self, integrand: Integrand) -> Factor | None:
        """Each region may have an order that suits it."""
        if len(integrand.variables) < 2:
            return None
        region = integrand.region(self.outside)
        region = region.narrowed(*replace(integrand, factors=[]).known())
        cells = multiplied(integrand.factors, region)
        if not 1 < len(cells) <= _MOST_APART:
            return None
        terms: list[Case] = []
        for part, weight in cells:
            factors = [*requiring(part.beyond(region)), Factor([(True, weight)])]
            terms += total(replace(integrand, factors=factors), self.outside, self.trace)
        return Factor(terms)

    def _holding(self, integrand: Integrand) -> Factor:
        failure: OutOfReachError = NoClosedFormError()
        for x in _candidates(integrand):
            try:
                step = eliminated(integrand, x, self.outside, may_hold=True)
            except (NoClosedFormError, UnsolvedError) as error:
                failure = error
            else:
                if len(step.after.variables) < len(integrand.variables):
                    self.trace.append(step)
                    return _Search(self.outside, self.trace).result(step.after)
        raise failure


def _is_finished(integrand: Integrand) -> bool:
    return not integrand.variables or any(not factor.terms for factor in integrand.factors)


def _cost_to_hold(integrand: Integrand) -> tuple[int, int, bool]:
    """A sum is cheaper than an integral, and Arb is slow to integrate a Beta or Gamma cdf."""
    parts = (part for formula in integrand.formulas() for part in formula.parts)
    wholes = list(integrand.variables.values())
    return len(wholes), wholes.count(False), any(isinstance(part, Regularised) for part in parts)


def _candidates(integrand: Integrand) -> list[Symbol]:
    """The variables, those first that are likeliest to be easy."""
    variables = integrand.variables
    parents = frozenset().union(*(law.symbols for law in integrand.laws.values()))
    holding: dict[Symbol, list[Factor]] = {name: [] for name in variables}
    for factor in integrand.factors:
        for name in factor.symbols.intersection(variables):
            holding[name].append(factor)
    costs = {}
    for place, (name, is_whole) in enumerate(variables.items()):
        guards = [
            g
            for f in holding[name]
            for guard, _ in f.terms
            for g in signs_in(guard)
            if name in g.formula.symbols
        ]
        lines = [line(g.formula.numerator if is_whole else g.formula, name) for g in guards]
        is_pinned = is_whole and any(_pins(guard, name, variables) for guard in guards)
        is_mixed = any(not variables.get(n, True) for g in guards for n in g.formula.symbols)
        if is_whole and is_mixed and not is_pinned:
            continue  # its bounds would be floors of continuous variables
        difficulty = max((_difficulty(found, is_whole) for found in lines), default=0)
        neighbours = frozenset().union(*(f.symbols for f in holding[name])).intersection(variables)
        costs[name] = not is_pinned, name in parents, difficulty, len(neighbours), -place
    return sorted(costs, key=costs.__getitem__)


def _pins(guard: Sign, name: Symbol, wholes: Mapping[Symbol, bool]) -> bool:
    """Whether it says that this whole variable equals a whole formula in the others."""
    found = line(guard.formula.numerator, name) if guard.relation == "=" else None
    is_whole = all(wholes.get(other, True) for other in guard.formula.symbols)
    return is_whole and found is not None and found[0] in (1, -1)


def _difficulty(found: tuple[Number, Number] | None, is_whole: bool) -> int:
    if found is None:
        return 2
    slope, offset = found
    if isinstance(slope, Formula) or not slope:
        return 1
    bound = divide(offset, slope)
    return int(is_whole and (bound - constant_term(bound)).denominator != 1)  # it needs a floor


def eliminated(integrand: Integrand, x: Symbol, outside: Region, may_hold: bool) -> Reduction:
    limits.time_left()
    everywhere = integrand.region(outside)
    children = [name for name, law in integrand.laws.items() if x in law.symbols]
    integrand = integrand.opened(
        children, everywhere.narrowed(*integrand.known()) if children else everywhere
    )
    law, own = (
        integrand.laws.get(x),
        [factor for factor in integrand.factors if x in factor.symbols],
    )
    rest = Integrand(
        [factor for factor in integrand.factors if x not in factor.symbols],
        {name: other for name, other in integrand.laws.items() if name != x},
        {name: is_whole for name, is_whole in integrand.free.items() if name != x},
    )
    near = frozenset().union(*(f.symbols for f in own), law.symbols if law else ())
    region = everywhere.narrowed(*_about(rest.known(), near))
    outcomes = _by_moments(own, x, law, region) if law else None
    by_moments = outcomes is not None
    if outcomes is None:
        outcomes = list(_by_stretches(own, x, law, region, may_hold))
    terms = _merged(outcomes, region)
    shared = (
        [g for g in conjuncts(terms[0][0]) if all(g in conjuncts(guard) for guard, _ in terms)]
        if terms
        else []
    )
    terms = [
        (every(g for g in conjuncts(guard) if g not in shared), weight) for guard, weight in terms
    ]
    weights = [] if terms == [(True, 1)] else [Factor(terms)]
    after = rest.times(*requiring(every(shared)), *weights)
    after = after if may_hold else after.without_floors(outside)
    if by_moments:
        return Reduction("moments", [x], integrand, after)
    return Reduction("integral" if x in region.continuous else "sum", [x], integrand, after)


def _about(known: Sequence[Truth], names: frozenset[Symbol]) -> list[Truth]:
    """The guards on these symbols, and on their neighbours."""
    reached = set(names)
    for _ in range(2):
        found = [c for c in known if any(not reached.isdisjoint(f.symbols) for f in formulas_in(c))]
        reached.update(*(f.symbols for c in found for f in formulas_in(c)))
    return found


def _by_moments(
    factors: Sequence[Factor], x: Symbol, law: Family, region: Region
) -> list[Outcome] | None:
    """If the variable is in no guard, and only in polynomials and exponentials."""
    if any(
        x in f.symbols
        for factor in factors
        for guard, _ in factor.terms
        for f in formulas_in(guard)
    ):
        return None
    outcomes = []
    for part, weight in multiplied(factors, region):
        if any(x in f.symbols for f in formulas_in(part.beyond(region))):
            return None
        if (mean := _mean(weight, x, law, part)) is None:
            return None
        outcomes += list(by_branch(mean, part))
    return outcomes


def _mean(weight: Number, x: Symbol, law: Family, region: Region) -> Number | None:
    parts = summands_in(weight, x)
    if parts is None:
        return None
    mean: Number = 0
    for part in parts:
        exponent = part.exponent + sum(
            e * log(b) for b, e in part.powers.items() if region.signs(b) == {1}
        )
        growth, polynomial = line(exponent, x), coefficients(part.scale, x)
        if growth is None or polynomial is None or part.others:
            return None
        if any(has(base, x) or region.signs(base) != {1} for base in part.powers):
            return None
        for order, scale in enumerate(polynomial):
            moment = (
                law.moment(order, growth[0], region)
                if scale != 0 and (order or growth[0] != 0)
                else 1
            )
            if moment is None:
                return None
            mean += scale * moment * exp(growth[1])
    return refine(mean, region)


def _by_stretches(
    factors: Sequence[Factor], x: Symbol, law: Family | None, region: Region, may_hold: bool
) -> Iterator[Outcome]:
    is_whole = x not in region.continuous
    is_flat = not any(has(weight, x) for factor in factors for _, weight in factor.terms)
    if law and (law.is_stepwise or (is_flat and law.has_cdf(symbol(x)))):
        factors = [Factor([(law.support(symbol(x)), 1)]), *factors]
    elif law:
        factors, law = [Factor(law.cases(symbol(x), region)), *factors], None
    for cell, weight in multiplied(factors, region):
        outer, inner = apart(weight, x)
        for part, stretch in stretches(cell.beyond(region), x, region, inner):
            if law and law.is_stepwise:
                found: Iterable[Outcome] = _by_steps(law, inner, stretch, part, may_hold)
            elif law:
                found = by_branch(inner * _between(law, stretch), part)
            else:
                found = (add_up if is_whole else integrate)(inner, stretch, part, may_hold)
            for smaller, value in found:
                # Infinite parts all count as positive, so that they cannot cancel.
                scale = (
                    outer * outer
                    if has(value, Infinity()) and not has(outer, Infinity())
                    else outer
                )
                yield from by_branch(refine(scale * value, smaller), smaller)


def _between(law: Family, stretch: Stretch) -> Number:
    _, low, high, _ = stretch
    if law.is_whole and low is not None:
        count = None if high is None else whole(high - low + 1)
        is_huge = isinstance(low, int) and low > limits.LISTED_COUNT  # its factorial is too long
        if (
            count is not None
            and not is_huge
            and (count == 1 or (count <= _FEW_VALUES and symbols_of([low])))
        ):
            with suppress(LimitError):  # a power may be too long to write out, where a cdf is not
                return sum(law.density(low + step) for step in range(count))
        low -= 1
    above = 1 if high is None else law.cdf(high)
    below = 0 if low is None else law.cdf(low)
    assert above is not None and below is not None
    return above - below


def _by_steps(
    law: Family, weight: Number, stretch: Stretch, region: Region, may_hold: bool
) -> Iterator[Outcome]:
    """A short range is added up, and a tail is the mean less its head. Only the rest needs a formula."""
    x, low, high, _ = stretch
    assert low is not None
    terms, last = weight * law.density(symbol(x)), low - 1 if high is None else high
    is_short = region.span(last).high is not None and all(
        isinstance(name, Dummy) for name in symbols_of([low, last])
    )
    if is_short and high is not None:
        yield region, series(terms, x, low, high)
    elif is_short and (mean := _mean(weight, x, law, region)) is not None:
        yield region, mean - series(terms, x, 0, last)
    else:
        first, mass = law.formula(symbol(x))
        early = [(compare(symbol(x), "=", k), weight * law.density(k)) for k in range(first)]
        masses = Factor([*early, (compare(symbol(x), ">=", first), weight * mass)])
        within = requiring(stretch.inside(Region(), "<=").beyond(Region()))
        yield from _by_stretches([masses, *within], x, None, region, may_hold)
