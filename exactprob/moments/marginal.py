"""One real variable, with any stated events, as a moment program."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from exactprob.algebra.conditions import (
    Condition,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    truth_at,
)
from exactprob.algebra.domain import wholes_in
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    collect,
    has,
    product,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import remainder
from exactprob.algebra.solutions import Range
from exactprob.beliefs.critical_regions import one_formula
from exactprob.beliefs.parametric import Tracer, cover, needs_values
from exactprob.errors import UndefinedError, listing
from exactprob.model.expression import Expr
from exactprob.model.states import State
from exactprob.model.variables import Unknown
from exactprob.moments import moment_bounds
from exactprob.moments.programs import (
    MomentProgram,
    in_whole_numbers,
    is_piecewise_polynomial,
    segments_of,
)
from exactprob.moments.stated_moments import Cluster, Statements, variables_of
from exactprob.moments.univariate import coefficients, is_polynomial
from exactprob.moments.unknown_means import Average, Coordinate, Deviation, averages_in
from exactprob.moments.witnesses import Bounded, JointMasses
from exactprob.results.grounds import Derived

_RELATIONS = {"=": (1, "="), ">=": (1, ">="), ">": (1, ">"), "<=": (-1, ">="), "<": (-1, ">")}


class MomentRow(NamedTuple):
    function: Number  # of the coordinates
    relation: str  # of its mean to 0


class Marginal:
    """What a cluster says of one of its real variables, as far as that is linear in its law."""

    def __init__(self, statements: Statements, cluster: Cluster, variable: Expr) -> None:
        self.statements, self.averages, self.variable = statements, statements.averages, variable
        [self.x] = self.averages.coordinates(variable)
        own = [v for v in cluster.variables if v is variable or isinstance(v, Unknown)]
        self.worlds = list(self.averages.worlds(own))
        self.is_whole_story = not statements.independence_in(own)
        self._mean = self.averages.reduced(self.averages.mean(symbol(self.x)))
        supports = [c for c in cluster.supports if variables_of(c) <= set(own)]
        x = symbol(self.x)
        wholes = [c for c in supports if c in (Whole(x), compare(remainder(x, 1), "="))]
        self.is_whole = bool(wholes)
        supports = [c for c in supports if c not in wholes]
        usable = [c for c in supports if self._is_usable(c)]
        self.support = every(usable)
        self.claims = [c for c in cluster.claims if variables_of(c) <= set(own)]
        self.is_whole_story &= len(usable) == len(supports)
        others = [
            c for c in (*cluster.claims, *cluster.supports) if not variables_of(c) <= set(own)
        ]
        self.is_whole_story &= all(variables_of(c).isdisjoint(own) for c in others)

    def _is_usable(self, truth: Truth) -> bool:
        formulas = list(formulas_in(truth))
        is_real = not wholes_in(truth) and not averages_in(formulas)
        return is_real and all(is_piecewise_polynomial(f, self.x) for f in formulas)

    def _function(self, value: Number, shift: Number) -> Number | None:
        """The function of x - shift whose mean is this polynomial in averages, if there is one."""
        x = symbol(self.x)
        is_centred = shift != 0 or not averages_in([self._mean])
        # Each average becomes the mean of something, so a variance needs a mean to be taken about.
        unknowns = [a for a in averages_in([value]) if a not in averages_in([shift])]
        if not is_polynomial(value, unknowns) or any(isinstance(a, Deviation) for a in unknowns):
            return None
        if not is_centred and any(a.is_central for a in unknowns):
            return self._uncentred(value)
        total: Number = 0
        for powers, coefficient in collect(value, unknowns).items():
            if sum(powers) > 1:
                return None
            part = product(self._meant(a) for a, k in zip(unknowns, powers, strict=True) if k)
            total += coefficient * part
        total = replaced(total, {self.x: x + shift})
        is_plain = not averages_in([total]) and is_piecewise_polynomial(total, self.x)
        return total if is_plain else None

    def _meant(self, average: Average) -> Number:
        if average.is_central:
            return (symbol(self.x) - self._mean) ** 2
        return self.averages.reduced(average.of)

    def _uncentred(self, value: Number) -> Number | None:
        """With the mean left open, Var(X) + E(X)^2 is still the mean of X^2."""
        [variance] = (a for a in averages_in([value]) if a.is_central)
        square = Dummy("square")
        terms = collect(replaced(value, {variance: symbol(square) - self._mean**2}), [square])
        rest = self._function(terms.get((0,), 0), 0)
        if rest is None or max(terms) > (1,) or averages_in([terms[1,]]):
            return None
        return rest + terms[1,] * variance.of

    def _rows(self, shift: Number) -> tuple[list[MomentRow], bool]:
        """The rows, and whether they say all that the claims do."""
        rows, is_all = [], self.is_whole_story
        for claim in self.claims:
            row = self._row(claim, shift)
            rows += [row] if row else []
            is_all &= row is not None
        if averages_in([shift]):
            rows.append(MomentRow(symbol(self.x), "="))
        return rows, is_all

    def _row(self, claim: Condition, shift: Number) -> MomentRow | None:
        if not isinstance(claim, Sign) or claim.relation not in _RELATIONS:
            return None
        side, relation = _RELATIONS[claim.relation]
        value: Number = claim.formula
        if averages_in([value.denominator]):
            turn = self._sign(value.denominator) if relation != "=" else 1
            value = turn * value.numerator
        function = self._function(value, shift) if value != 0 else None
        return None if function is None else MomentRow(side * function, relation)

    def _sign(self, divisor: Number) -> int:
        """That of a condition's probability, which is stated to be above 0. Of anything else, 0."""
        return next((s for s in (1, -1) if compare(s * divisor, ">") in self.claims), 0)

    def _program(
        self, rows: Sequence[MomentRow], norm: Number, gain: Number, shift: Number, tracer: Tracer
    ) -> MomentProgram:
        functions = [*(row.function for row in rows), norm, gain]
        support = truth_at(self.support, {self.x: symbol(self.x) + shift})
        points = [self.averages.point(world) for world in self.worlds]
        segments = segments_of(functions, support, self.x, points, tracer)
        if self.is_whole and shift == 0 and not tracer.point:
            segments = [part for segment in segments for part in in_whole_numbers(segment)]
        return MomentProgram(segments, [row.relation for row in rows])

    def _symbols(self, rows: Sequence[MomentRow], shift: Number, *more: Number) -> list[Symbol]:
        support = truth_at(self.support, {self.x: symbol(self.x) + shift})
        names = symbols_of([*(row.function for row in rows), *formulas_in(support), *more])
        return sorted((name for name in names if not isinstance(name, Coordinate)), key=str)

    def _witness(self, masses: moment_bounds.PointMasses, shift: Number) -> JointMasses:
        worlds: list[dict[Expr, State]] = self.worlds
        return [({self.variable: x + shift} | worlds[world], p) for world, x, p in masses]

    def has_symbols(self) -> bool:
        return bool(self._symbols(self._rows(0)[0], 0))

    def example(self) -> JointMasses | None:
        """A distribution that meets the rows, or None if there is none."""
        inside = moment_bounds.interior(self._program(self._rows(0)[0], 1, 0, 0, Tracer()))
        return self._witness(moment_bounds.distribution(inside), 0) if inside else None

    def bounds(self, value: Number, weight: Number) -> Bounded | None:
        """The range of a value that is linear in the law once it is multiplied by this weight."""
        # A mean that is a symbol, or is left open, is taken off x, and then it often drops out.
        shifts = [self._mean, 0] if symbols_of([self._mean]) else [0]
        for shift in sorted(shifts, key=lambda shift: not self._rows(shift)[1]):
            gain, norm = (self._function(part, shift) for part in (value * weight, weight))
            if gain is None or norm is None:
                continue
            rows, is_all = self._rows(shift)
            names = self._symbols(rows, shift, gain, norm)
            if averages_in(map(symbol, names)):
                continue
            is_all &= not (self.is_whole and (bool(names) or shift != 0))
            if names:
                return Bounded(self._formulas(rows, norm, gain, shift, names), {}, is_all)
            program = self._program(rows, norm, gain, shift, Tracer())
            return self._numbers(program, rows if norm == 1 else (), shift, is_all)
        return None

    def _numbers(
        self, program: MomentProgram, rows: Sequence[MomentRow], shift: Number, is_tight: bool
    ) -> Bounded:
        inside = moment_bounds.interior(program)
        if inside is None:
            raise UndefinedError("the condition has probability 0, so the answer is undefined")
        high = moment_bounds.highest(inside)
        low = moment_bounds.highest(inside._replace(program=inside.program.with_gain(-1)))
        least = None if low.value is None else -low.value
        span = Range(least, high.value, bool(low.reached_by), bool(high.reached_by))
        ends = {"low": low.reached_by, "high": high.reached_by}
        is_tight &= low.is_exact and high.is_exact
        origin = 0 if averages_in([shift]) else shift  # a mean that is left open may as well be 0
        witnesses = {end: self._witness(masses, origin) for end, masses in ends.items() if masses}
        is_plain = shift == 0 and inside.program == program
        proof = [*self._dual(low, rows, -1), *self._dual(high, rows, 1)] if is_plain else []
        return Bounded(span, witnesses, is_tight, proof=proof)

    def _dual(
        self, end: moment_bounds.MomentBound, rows: Sequence[MomentRow], side: int
    ) -> list[Derived]:
        """The dual polynomial, where it is one polynomial and no constant."""
        if not (rows and end.multipliers) or len(self.worlds) > 1:
            return []
        functions = [*(row.function for row in rows), 1]
        dual = side * sum(y * f for y, f in zip(end.multipliers, functions, strict=True))
        if not (has(dual, self.x) and is_polynomial(dual, [self.x])):
            return []
        written = spell_plainly(replaced(dual, {self.x: symbol("x")}))
        where = "above" if side > 0 else "below"
        claim = (
            f"{written} lies on or {where} what is averaged, at each value x of {self.variable!r}"
        )
        return [Derived(claim, "the dual polynomial")]

    def _formulas(
        self, rows: list[MomentRow], norm: Number, gain: Number, shift: Number, names: list[Symbol]
    ) -> Range:
        ledger = self.statements.ledger
        if norm != 1 or not self._suppose_inside(rows, shift, ledger):
            raise needs_values(listing(map(str, names)), "no formula is known for these bounds")
        ends: list[Number | None] = []
        for side in (-1, 1):

            def run(tracer: Tracer, side: int = side) -> Number | None:
                program = self._program(rows, 1, side * gain, shift, tracer)
                found = moment_bounds.highest_formula(program, tracer)
                return None if found is None else refine(side * found, ledger.domain)

            regions = cover(names, ledger.domain, run)
            endless = [region.result is None for region in regions]
            if any(endless) and not all(endless):
                raise needs_values(
                    listing(map(str, names)), "this has a bound only for some values"
                )
            ends.append(None if all(endless) else one_formula(regions, ledger))
        low, high = ends
        return Range(low, high, low is not None, high is not None)

    def _suppose_inside(self, rows: Sequence[MomentRow], shift: Number, ledger: Ledger) -> bool:
        """Keep to symbols for which the means are inside the possible ones, if it is known which."""
        if not self._symbols(rows, shift):
            program = self._program(rows, 1, 0, shift, Tracer())
            inside = moment_bounds.interior(program)
            return inside is not None and inside.program == program
        stated = [symbol(a) for a in averages_in(f for c in self.claims for f in formulas_in(c))]
        variance = self.averages.covariance(symbol(self.x), symbol(self.x))
        known = {self.averages.mean(symbol(self.x)), variance}
        is_fixed = not averages_in(map(self.averages.reduced, stated))
        sides = [linear_side(support, self.x) for support in conjuncts(self.support)]
        if len(self.worlds) > 1 or not is_fixed or not known >= set(stated) or None in sides:
            return False
        gaps = [side for side in sides if side is not None]
        means = [*map(self.averages.mean, gaps), variance]
        means += [self.averages.mean(a * b) for a, b in itertools.combinations(gaps, 2)]
        for mean in map(self.averages.reduced, means):
            if averages_in([mean]):
                continue
            if ledger.domain.decide(compare(mean, ">")) is False:
                return False
            for factor in mean.factors() if isinstance(mean, Formula) else ():
                if ledger.domain.decide(compare(factor, ">=")):
                    ledger.suppose(compare(factor, ">"))
            ledger.suppose(compare(mean, ">"))
        return True


def linear_side(support: Condition, x: Symbol) -> Number | None:
    """The x - 3 of x >= 3."""
    if not isinstance(support, Sign) or support.relation in ("=", "!="):
        return None
    if not is_polynomial(support.formula, [x]) or len(coefficients(support.formula, x)) != 2:
        return None
    return _RELATIONS[support.relation][0] * support.formula
