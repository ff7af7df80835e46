"""What means and covariances can be, and the range of a formula in them.

A covariance matrix can be any one whose principal minors are at least 0, since a normal law has it and
also meets every claim of independence. A support adds that whatever is never negative, such as
(X - a)(b - X), has a mean that is not negative. Those conditions are necessary, but need not be enough.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.branches import larger, smaller
from exactprob.algebra.conditions import (
    RELATIONS,
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.algebra.extremes import Climber, UndecidedError
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    collect,
    divide,
    product,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.powers import sqrt
from exactprob.algebra.refining import refine
from exactprob.algebra.solutions import Range
from exactprob.algebra.solver import Solver
from exactprob.beliefs.parametric import needs_values
from exactprob.errors import UndefinedError, listing
from exactprob.moments.stated_moments import Cluster, Statements
from exactprob.moments.univariate import coefficients, is_polynomial
from exactprob.moments.unknown_means import Average, Deviation, averages_in, coordinates_in
from exactprob.moments.witnesses import Bounded, JointMasses, meets, values_under, with_moments

_MINORS = {
    1: "that a variance is never negative",
    2: "that a correlation lies between -1 and 1",
}
_LARGER_MINOR = "that no combination of the variables has a negative variance"
_IN_SUPPORT = "that a mean lies among the values that are allowed"
_SPREAD = "that the variance on [a, b] is at most (mean - a)(b - mean)"
_PRODUCT = "that a product of values that are never negative has no negative mean"
_AT_AN_END = "that a variable whose mean is its least or greatest value is constant"


class Requirement(NamedTuple):
    truth: Truth
    rule: str


class Covariances:
    def __init__(self, statements: Statements, cluster: Cluster) -> None:
        self.statements, self.cluster, self.averages = statements, cluster, statements.averages
        self.ledger = statements.ledger
        self.values = [symbol(self.averages.coordinates(v)[0]) for v in cluster.reals]
        self.matrix = [[self._covariance(a, b) for b in self.values] for a in self.values]

    def _mean(self, value: Number) -> Number:
        return self.averages.reduced(self.averages.mean(value))

    def _covariance(self, a: Number, b: Number) -> Number:
        return self.averages.reduced(self.averages.covariance(a, b))

    def is_all(self, *more: Number) -> bool:
        """Whether the requirements are enough, as they are if only means and covariances come up."""
        formulas = [*formulas_in(every(self.cluster.claims)), *more]
        is_real = len(self.cluster.reals) == len(self.cluster.variables)
        return (
            is_real
            and not self.cluster.supports
            and all(a.is_low_order for a in averages_in(formulas))
        )

    def requirements(self) -> Iterator[Requirement]:
        """The plainest first."""
        sides = list(self._sides())
        sizes = [a for a in self.free() if compare(symbol(a), ">") in self.cluster.claims]
        plain = self.averages.with_deviations(map(symbol, sizes), ">").without_sure_factors
        for side, relation in sides:
            yield Requirement(compare(self._mean(side), relation), _IN_SUPPORT)
        for places in self._principal():
            block = [[self.matrix[i][j] for j in places] for i in places]
            if not _is_workable(block):
                continue
            minor = _determinant(block)
            yield Requirement(plain(compare(minor, ">=")), _MINORS.get(len(places), _LARGER_MINOR))
        linear = [side for side, _ in sides if _is_linear(side)]
        for a, b in itertools.combinations(linear, 2):
            is_one = len(coordinates_in([a, b])) == 1
            yield Requirement(compare(self._mean(a * b), ">="), _SPREAD if is_one else _PRODUCT)
        for side in linear:
            is_constant = compare(self._covariance(side, side), "=")
            yield Requirement(some([compare(self._mean(side), ">"), is_constant]), _AT_AN_END)

    def _sides(self) -> Iterator[tuple[Number, str]]:
        for support in self.cluster.supports:
            if not isinstance(support, Sign) or support.relation in ("=", "!="):
                continue
            if is_polynomial(support.formula, coordinates_in([support.formula])):
                side = 1 if RELATIONS[support.relation](1, 0) else -1
                yield side * support.formula, support.relation.replace("<", ">")

    def _principal(self) -> Iterator[tuple[int, ...]]:
        """The sets of variables whose minors are no products of smaller ones."""
        level = {frozenset([place]) for place in range(len(self.values))}
        count = 0
        while level:
            count += len(level)
            remedy = "say which of the variables are independent"
            limits.require(count, limits.MINORS, "the covariances have {} minors or more", remedy)
            yield from sorted(tuple(sorted(places)) for places in level)
            level = {
                places | {other}
                for places in level
                for place in places
                for other, entry in enumerate(self.matrix[place])
                if entry != 0 and other not in places
            }

    def truth(self) -> Truth:
        """All that the averages which are still free have to meet."""
        stated = self.statements.reduced(every(self.cluster.claims))
        signs = self.averages.with_deviations(self.free(), ">=").constraints
        sizes = (sign for sign in signs if averages_in(formulas_in(sign)))
        return every([stated, *sizes, *(truth for truth, _ in self.requirements())])

    def is_possible(self, values: Mapping[Symbol, Number]) -> bool:
        """Whether these values of the free averages leave no minor below 0."""
        matrix = [[replaced(entry, values) for entry in row] for row in self.matrix]
        blocks = ([[matrix[i][j] for j in places] for i in places] for places in self._principal())
        return all(compare(_determinant(block), ">=") is True for block in blocks)

    def witness(self, values: Mapping[Symbol, Number]) -> JointMasses | None:
        """A distribution in which the free averages have these values, if a simple one will do."""
        means = [replaced(self._mean(value), values) for value in self.values]
        matrix = [[replaced(entry, values) for entry in row] for row in self.matrix]
        if symbols_of([*means, *itertools.chain(*matrix)]) or not self.is_possible(values):
            return None
        options = with_moments(self.cluster.reals, means, matrix)
        return next((w for w in options if meets(w, self.statements, self.cluster)), None)

    def free(self, *more: Number) -> list[Average]:
        means = map(self._mean, self.values)
        return averages_in([*means, *itertools.chain(*self.matrix), *more])

    def completed(self, truth: Truth, seconds: float) -> dict[Symbol, Number] | bool | None:
        """Values of the free averages that meet a condition; False if there are none."""
        free = self.free(*formulas_in(truth))
        guess: dict[Symbol, Number] = {a: int(a.is_central and len(a.variables) == 1) for a in free}
        if (simple := truth_at(truth, guess)) is True or not free:
            return guess if simple is True else False
        solver = Solver([truth])
        for average in free:
            solver.unknown(average)
        verdict = solver.satisfiable(seconds)
        return {a: solver.value(symbol(a)) for a in free} if verdict else verdict

    def bounds(self, value: Number, defined: Truth) -> Bounded:
        unitless, truth = self._without_units(value, every([self.truth(), defined]))
        truth = _bearing_on(unitless, truth)
        span, notes = self._by_roots(unitless, truth), []
        if span is None:
            span = self._by_solver(unitless, truth)
            notes.append("that nothing lies beyond these bounds is z3's word")
        witnesses, is_tight = {}, self.is_all(value) and _is_workable(self.matrix)
        ends = {"low": span.low_attained and span.low, "high": span.high_attained and span.high}
        for role, end in ends.items():
            if (
                end is not None
                and end is not False
                and (witness := self._reaching(value, end, defined))
            ):
                witnesses[role] = witness
        return Bounded(span, witnesses, is_tight or len(witnesses) == 2, notes)

    def _without_units(self, value: Number, truth: Truth) -> tuple[Number, Truth]:
        """Let each free covariance stand for itself over the deviations, which then often cancel."""
        free = averages_in([value, *formulas_in(truth)])
        sizes = {
            variable: symbol(a)
            for a in free
            if isinstance(a, Deviation) and compare(symbol(a), ">") in conjuncts(truth)
            for variable in a.variables
        }
        scaled = {
            a: symbol(a) * product(sizes.get(variable, 1) for variable in a.variables)
            for a in free
            if a.is_central and len(a.variables) == 2
        }
        positive = self.averages.with_deviations(sizes.values(), ">")
        plain = positive.without_sure_factors(truth_at(truth, scaled)) if sizes else truth
        signs = (compare(size, ">") for size in sizes.values())
        return replaced(value, scaled), every([plain, *signs])

    def _reaching(self, value: Number, end: Number, defined: Truth) -> JointMasses | None:
        truth = every([self.truth(), defined, compare(value, "=", end)])
        if symbols_of(formulas_in(truth)) - set(self.free(*formulas_in(truth))):
            return None
        values = self.completed(truth, limits.WITNESS_SECONDS)
        witness = self.witness(values) if isinstance(values, dict) else None
        if witness is None:
            return None
        reached = replaced(value, values_under(witness, self.averages, [value]))
        return witness if compare(reached, "=", end) is True else None

    def _by_roots(self, value: Number, truth: Truth) -> Range | None:
        """Where one average is free, each condition keeps it between two roots, or beyond one."""
        [name, *others] = averages_in([value, *formulas_in(truth)])
        if others or not is_polynomial(value, [name]) or len(coefficients(value, name)) != 2:
            return None
        lows, highs = [], []
        for condition in conjuncts(truth):
            if not isinstance(condition, Sign) or condition.relation not in (">=", "<="):
                return None
            if not is_polynomial(condition.formula, [name]):
                return None
            side = 1 if condition.relation == ">=" else -1
            *lower, leading = coefficients(side * condition.formula, name)
            if len(lower) == 1 and self.ledger.domain.decide(compare(leading, ">")):
                lows.append(divide(-lower[0], leading))
            elif len(lower) > 2 or not self.ledger.domain.decide(compare(leading, "<")):
                return None
            elif len(lower) == 1:
                highs.append(divide(-lower[0], leading))
            else:
                middle = divide(-lower[1], 2 * leading)
                reach = sqrt(middle * middle - divide(lower[0], leading))
                lows.append(middle - reach)
                highs.append(middle + reach)
        start, rate = coefficients(value, name)
        is_rising = self.ledger.domain.decide(compare(rate, ">="))
        if not is_rising and not self.ledger.domain.decide(compare(rate, "<=")):
            return None
        low, high = (
            refine(start + rate * reduce(best, ends), self.ledger.domain) if ends else None
            for best, ends in ((larger, lows), (smaller, highs))
        )
        low, high = (low, high) if is_rising else (high, low)
        return Range(low, high, low is not None, high is not None)

    def _by_solver(self, value: Number, truth: Truth) -> Range:
        formulas = [value, *formulas_in(truth)]
        if names := symbols_of(formulas).difference(averages_in(formulas)):
            raise needs_values(listing(sorted(map(str, names))), "several moments are left open")
        height = symbol(Dummy("height"))
        ends = []
        for side in (-1, 1):
            solver = Solver([truth, compare(height, "=", side * value)])
            if solver.satisfiable() is False:
                raise UndefinedError("by the statements, this divides by zero")
            try:
                top, is_attained = Climber(solver, height, limits.time_left()).supremum()
            except UndecidedError:
                raise limits.out_of_time() from None
            ends.append((None if top is None else side * top, is_attained))
        (low, has_low), (high, has_high) = ends
        return Range(low, high, has_low, has_high)


def _bearing_on(value: Number, truth: Truth) -> Truth:
    reached = set(averages_in([value]))
    scopes = {c: set(averages_in(formulas_in(c))) for c in conjuncts(truth)}
    while more := set().union(*(s for s in scopes.values() if s & reached)) - reached:
        reached |= more
    return every(c for c, scope in scopes.items() if scope & reached)


def _is_workable(matrix: Sequence[Sequence[Number]]) -> bool:
    """A minor with more open covariances is left out, which can only widen a range."""
    free = averages_in(itertools.chain(*matrix))
    return sum(len(average.variables) == 2 for average in free) <= limits.OPEN_COVARIANCES


def _is_linear(value: Number) -> bool:
    names = coordinates_in([value])
    return all(name.is_real for name in names) and max(map(sum, collect(value, names))) == 1


def _determinant(matrix: Sequence[Sequence[Number]]) -> Number:
    """By elimination. A pivot that is a formula cancels again, so it may be 0 at some points."""
    place = next((i for i, row in enumerate(matrix) if row[0] != 0), None)
    if place is None or len(matrix) == 1:
        return matrix[0][0]
    pivot, *top = matrix[place]
    rest = [
        [entry - divide(first * above, pivot) for entry, above in zip(row, top, strict=True)]
        for index, (first, *row) in enumerate(matrix)
        if index != place
    ]
    return (-pivot if place % 2 else pivot) * _determinant(rest)
