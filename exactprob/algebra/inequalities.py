"""Solving a condition for one symbol, so that it becomes bounds on that symbol.

x^2 + y^2 < 1 becomes "1 - y^2 > 0, x > -sqrt(1 - y^2) and x < sqrt(1 - y^2)". A product is solved
factor by factor, and a function that can be inverted is peeled off.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.conditions import (
    MIRRORED,
    OPPOSITE,
    RELATIONS,
    Junction,
    Sign,
    Truth,
    compare,
    every,
    negate,
    signs_in,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Symbol,
    collect,
    divide,
    factorised,
    has,
    raised,
    symbol,
)
from exactprob.algebra.powers import Exp, Log, Power, exp, log, pi, power, sqrt
from exactprob.algebra.real_roots import real_roots
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import Floor, ceiling, floor
from exactprob.algebra.special import Asin, Atan, Cos, Erf, InverseErf, Sin, tan
from exactprob.algebra.summands import Summand, coefficients, line, polynomial, summands_in
from exactprob.errors import NotRealError, OutOfReachError


class UnsolvedError(OutOfReachError):
    def __init__(
        self, message: str = "a comparison in this cannot be solved for its variables"
    ) -> None:
        super().__init__(message)


def bound_in(condition: Sign, x: Symbol) -> tuple[str, Number] | None:
    """The condition as "x relation bound", if x stands in it with a plain number for its slope."""
    found = line(condition.formula, x)
    slope, offset = found or (0, 0)
    if isinstance(slope, Formula) or not slope:
        return None
    relation = condition.relation if slope > 0 else MIRRORED[condition.relation]
    return relation, divide(-offset, slope)


def isolate(condition: Truth, x: Symbol, domain: Domain) -> Truth:
    """An equal condition, each of whose comparisons is a bound on x, or is free of x."""
    if isinstance(condition, Junction):
        parts = (isolate(part, x, domain) for part in condition.parts)
        return every(parts) if condition.every else some(parts)
    if isinstance(condition, Sign) and x in condition.formula.symbols:
        return _Isolator(x, domain).solve(condition.formula, condition.relation)
    return condition


def solutions_of(equation: Truth, x: Symbol, domain: Domain) -> list[tuple[Truth, Number]]:
    """Each formula for x that solves it, with where it does."""
    solved = isolate(equation, x, domain)
    bounds = (bound_in(sign, x) for sign in signs_in(solved) if sign.relation == "=")
    roots = dict.fromkeys(root for _, root in filter(None, bounds))
    found = ((truth_at(solved, {x: root}), root) for root in roots)
    return [(guard, root) for guard, root in found if guard is not False]


def floor_bounds(value: Number, relation: str, level: Number, domain: Domain) -> Truth:
    """Where `floor(value) relation level`."""
    below, above = (level, level) if domain.is_whole(level) else (floor(level), ceiling(level))
    sides = {">=": compare(value, ">=", above), ">": compare(value, ">=", below + 1)}
    sides["="] = every([compare(above, "=", below), sides[">="], negate(sides[">"])])
    return sides[relation] if relation in sides else negate(sides[OPPOSITE[relation]])


def _holds(sign: int, relation: str) -> bool:
    return bool(RELATIONS[relation](sign, 0))


class _Isolator:
    def __init__(self, x: Symbol, domain: Domain) -> None:
        self.x, self.domain = x, domain

    def by_sign(self, value: Number, then: Callable[[int], Truth]) -> Truth:
        """Each sign that the value may have, with what follows from it."""
        signs = self.domain.signs(value)
        if len(signs) == 1:
            return then(min(signs))
        relations = {1: ">", -1: "<", 0: "="}
        cases = []
        for sign in (s for s in relations if s in signs):
            try:
                follows = then(sign)
            except (ZeroDivisionError, NotRealError):
                continue
            if follows is not False:
                cases.append(every([self.solve(value, relations[sign]), follows]))
        return some(cases)

    def solve(self, value: Number, relation: str) -> Truth:
        """Where `value relation 0`."""
        if not (isinstance(value, Formula) and self.x in value.symbols):
            return compare(value, relation)
        if bound_in(Sign(value, relation), self.x):
            return Sign(value, relation)
        verdicts = {_holds(sign, relation) for sign in self.domain.signs(value)}
        if len(verdicts) < 2:
            return True in verdicts
        scale, factors = factorised(value)
        relation = relation if scale > 0 else MIRRORED[relation]
        if len(factors) == 1 and factors[0][1] == 1:
            return self._irreducible(factors[0][0], relation)
        return self._product(sorted(factors, key=lambda pair: has(pair[0], self.x)), relation)

    def _product(self, factors: Sequence[tuple[Number, int]], relation: str) -> Truth:
        if not factors:
            return _holds(1, relation)
        (factor, times), *rest = factors
        if not rest and times > 0 and times % 2:
            return self.solve(factor, relation)

        def then(sign: int) -> Truth:
            if sign == 0:
                return times > 0 and _holds(0, relation)
            return self._product(rest, MIRRORED[relation] if sign < 0 and times % 2 else relation)

        return self.by_sign(factor, then)

    def _irreducible(self, value: Formula, relation: str) -> Truth:
        if (parts := coefficients(value, self.x)) is not None:
            return self._polynomial(parts, relation)
        calls = [call for call in value.calls if self.x in call.symbols]
        if len(calls) == 1 and self.x not in value.atoms:
            if isinstance(calls[0], Exp) and max(collect(value, calls)) > (2,):
                with suppress(UnsolvedError):  # exp(500*x) < y, without the 500th root of y
                    return self._by_logarithms(value, relation)
            return self._through(calls[0], value, relation)
        for call in calls:
            if isinstance(call, Power) and call.is_radical and call.order == 2:
                return self._squared(call, value, relation)
        if self.x not in value.atoms:
            if all(isinstance(call, Log) for call in calls):
                return self._exponentiated(value, calls, relation)
            if {type(call) for call in calls} == {Sin, Cos} and len(calls) == 2:
                return self._by_tangent(value, calls, relation)
        return self._by_logarithms(value, relation)

    def _polynomial(self, parts: list[Number], relation: str) -> Truth:
        *lower, leading = parts
        while lower and leading == 0:
            leading = lower.pop()
        parts = [*lower, leading]
        if not lower:
            return compare(leading, relation)

        def then(sign: int) -> Truth:
            if sign == 0:
                return self._polynomial(lower, relation)
            monic = [divide(part, leading) for part in parts]
            return self._monic(monic, relation if sign > 0 else MIRRORED[relation])

        return self.by_sign(leading, then)

    def _monic(self, parts: list[Number], relation: str) -> Truth:
        x, degree = symbol(self.x), len(parts) - 1
        if degree == 1:
            return compare(x + parts[0], relation)
        if degree == 2:
            middle = divide(-parts[1], 2)
            return self._even(middle, middle * middle - parts[0], 2, relation)
        if not any(part != 0 for part in parts[1:-1]):
            if degree % 2 == 0:
                return self._even(0, -parts[0], degree, relation)
            return self.by_sign(
                -parts[0], lambda s: compare(x, relation, s * self._root(-s * parts[0], degree))
            )
        shift = divide(parts[-2], degree)  # it may be a pure power of x + shift
        level = parts[0] - raised(shift, degree)
        if polynomial(parts, x) == raised(x + shift, degree) + level:
            pure = self._monic([level, *[0] * (degree - 1), 1], relation)
            return truth_at(pure, {self.x: x + shift})
        if any(isinstance(part, Formula) for part in parts):
            raise UnsolvedError
        return self._product([(x - root, 1) for root in real_roots(parts)], relation)

    def _root(self, value: Number, degree: int) -> Number:
        return refine(power(value, Fraction(1, degree)), self.domain.narrowed(compare(value, ">=")))

    def _even(self, middle: Number, level: Number, degree: int, relation: str) -> Truth:
        """Where (x - middle)^degree - level has a sign."""
        x = symbol(self.x)

        def then(sign: int) -> Truth:
            if sign < 0:
                return _holds(1, relation)
            radius = self._root(level, degree) if sign else 0
            low, high = middle - radius, middle + radius
            if relation in ("<", "<="):
                return every([compare(x, MIRRORED[relation], low), compare(x, relation, high)])
            sides = [compare(x, MIRRORED[relation], low), compare(x, relation, high)]
            return every(sides) if relation == "!=" else some(sides)

        return self.by_sign(level, then)

    def _through(self, call: Call, value: Formula, relation: str) -> Truth:
        """Solve for the call, and then each bound on the call for its argument."""
        stand_in = Dummy("call")
        signs = self.domain.signs(symbol(call))
        known = (
            [compare(symbol(stand_in), ">" if 0 not in signs else ">=")] if -1 not in signs else []
        )
        inner = _Isolator(stand_in, self.domain.narrowed(*known))

        def peeled(truth: Truth) -> Truth:
            if isinstance(truth, Junction):
                return (every if truth.every else some)(map(peeled, truth.parts))
            if isinstance(truth, Sign) and stand_in in truth.formula.symbols:
                found = bound_in(truth, stand_in)
                assert found is not None
                return self._inverted(call, *found)
            return truth

        return peeled(inner.solve(value.at({call: symbol(stand_in)}), relation))

    def _inverted(self, call: Call, relation: str, level: Number) -> Truth:
        """Where `call relation level`."""
        if isinstance(call, Sin | Cos):
            angle = call.args[0] if isinstance(call, Sin) else call.args[0] + divide(pi(), 2)
            return self._between(
                -1, 1, level, relation, lambda: self._sine(angle, relation, level), True
            )
        if isinstance(call, Floor):
            bounds = floor_bounds(call.args[0], relation, level, self.domain)
            return isolate(bounds, self.x, self.domain)
        if isinstance(call, Log):
            return self.solve(call.args[0] - exp(level), relation)
        if isinstance(call, InverseErf):
            return self.solve(call.args[0] - Erf.of(level), relation)
        if isinstance(call, Erf):
            return self._between(
                -1,
                1,
                level,
                relation,
                lambda: self.solve(call.args[0] - InverseErf.of(level), relation),
            )
        if isinstance(call, Asin | Atan):
            inverse, end = Sin.of if isinstance(call, Asin) else tan, divide(pi(), 2)
            return self._between(
                -end,
                end,
                level,
                relation,
                lambda: self.solve(call.args[0] - inverse(level), relation),
                isinstance(call, Asin),
            )
        if isinstance(call, Exp):
            return self._between(
                0, None, level, relation, lambda: self.solve(call.exponent - log(level), relation)
            )
        if not isinstance(call, Power) or (
            -1 in self.domain.signs(call.base) and not call.is_radical
        ):
            raise UnsolvedError
        base, exponent = call.base, call.exponent
        if has(exponent, self.x):
            return self._between(
                0,
                None,
                level,
                relation,
                lambda: self.solve(exponent * log(base) - log(level), relation),
            )

        def then(sign: int) -> Truth:
            if sign == 0:
                return compare(1, relation, level)
            return self.solve(
                base - power(level, divide(1, exponent)),
                relation if sign > 0 else MIRRORED[relation],
            )

        return self._between(
            0, None, level, relation, lambda: self.by_sign(exponent, then), call.is_radical
        )

    def _between(
        self,
        low: Number,
        high: Number | None,
        level: Number,
        relation: str,
        inside: Callable[[], Truth],
        is_reached: bool = False,
    ) -> Truth:
        """`inside` holds where the level is one of the function's values, from low to high."""

        def above_low(sign: int) -> Truth:
            if sign < 0 or (sign == 0 and not is_reached):
                return _holds(1, relation)
            return inside() if high is None else self.by_sign(high - level, below_high)

        def below_high(sign: int) -> Truth:
            return _holds(-1, relation) if sign < 0 or (sign == 0 and not is_reached) else inside()

        return self.by_sign(level - low, above_low)

    def _turns(self, angle: Number, period: Number) -> range:
        low, high, _, _ = self.domain.span(angle).times(self.domain.span(period).inverse())
        if low is None or high is None or high - low > limits.TURNS:
            raise UnsolvedError("a sine or cosine can be compared only over a few turns")
        return range(math.floor(low) - 1, math.ceil(high) + 1)

    def _arcs(
        self, angle: Number, period: Number, start: Number, end: Number, relation: str
    ) -> Truth:
        """For a periodic function that is above its level just from `start` to `end`."""
        if relation in ("<", "<="):
            start, end = end, start + period
        cases = []
        for turn in self._turns(angle, period):
            after, before = angle - start - period * turn, end + period * turn - angle
            if relation in ("=", "!="):
                cases += [self.solve(after, relation), self.solve(before, relation)]
            else:
                side = ">=" if "=" in relation else ">"
                cases.append(every([self.solve(after, side), self.solve(before, side)]))
        return every(cases) if relation == "!=" else some(cases)

    def _sine(self, angle: Number, relation: str, level: Number) -> Truth:
        first = Asin.of(level)
        return self._arcs(angle, 2 * pi(), first, pi() - first, relation)

    def _by_tangent(self, value: Formula, calls: Sequence[Call], relation: str) -> Truth:
        """a*sin + b*cos is a sine with another phase."""
        sine, cosine = sorted(calls, key=lambda call: isinstance(call, Cos))
        terms = collect(value, [sine, cosine])
        if sine.args != cosine.args or not terms.keys() <= {(1, 0), (0, 1), (0, 0)}:
            raise UnsolvedError
        a, b, c = (terms.get(key, 0) for key in ((1, 0), (0, 1), (0, 0)))

        def then(sign: int) -> Truth:
            if sign == 0:
                return self.solve(b * symbol(cosine) + c, relation)
            shifted = Sin(sine.args[0] + Atan.of(divide(b, a)))
            level = divide(-c, sqrt(a * a + b * b)) * sign
            return self._inverted(shifted, relation if sign > 0 else MIRRORED[relation], level)

        return self.by_sign(a, then)

    def _squared(self, radical: Power, value: Formula, relation: str) -> Truth:
        """a + b*sqrt(r): where a and b differ in sign, the one with the larger square wins."""
        terms = collect(value, [radical])
        a, b = terms.get((0,), 0), terms[1,]

        def then(first: int, second: int) -> Truth:
            if first == 0:
                return self.solve(radical.base * second, relation)
            if first * second >= 0:
                return _holds(first, relation)
            return self.solve((a * a - b * b * radical.base) * first, relation)

        return self.by_sign(a, lambda first: self.by_sign(b, lambda second: then(first, second)))

    def _exponentiated(self, value: Formula, logs: Sequence[Call], relation: str) -> Truth:
        terms = collect(value, logs)
        slopes = [slope for powers, slope in terms.items() if any(powers)]
        ratios = [r for slope in slopes if not isinstance(r := divide(slope, slopes[0]), Formula)]
        if any(sum(powers) > 1 for powers in terms) or len(ratios) < len(slopes):
            raise UnsolvedError
        scale = math.lcm(*(ratio.denominator for ratio in ratios))

        def then(sign: int) -> Truth:
            if sign == 0:
                return compare(terms.get((0,) * len(logs), 0), relation)
            return self.solve(
                exp(divide(value * scale, slopes[0])) - 1,
                relation if sign > 0 else MIRRORED[relation],
            )

        return self.by_sign(slopes[0], then)

    def _by_logarithms(self, value: Formula, relation: str) -> Truth:
        """Two products of exponentials and powers are compared by their logarithms."""
        parts = summands_in(value, self.x) or []
        if len(parts) != 2 or any(part.others or has(part.scale, self.x) for part in parts):
            raise UnsolvedError
        if any(-1 in self.domain.signs(base) for part in parts for base in part.powers):
            raise UnsolvedError
        a, b = parts
        gap = _logarithm(a) - _logarithm(b)

        def then(first: int, second: int) -> Truth:
            if first * second >= 0:
                return _holds(first or second, relation)
            return self.solve((gap + log(divide(-a.scale, b.scale))) * first, relation)

        return self.by_sign(a.scale, lambda s: self.by_sign(b.scale, lambda t: then(s, t)))


def _logarithm(part: Summand) -> Number:
    return part.exponent + sum(exponent * log(base) for base, exponent in part.powers.items())
