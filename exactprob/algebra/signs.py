"""The signs that a formula can take under some conditions, found quickly and with no solver.

Each monomial counts as an unknown of its own, with the bounds that its atoms give it. Then every
polynomial condition is linear. So from 0 < y < x < 1 follow 1 - y > 0 and x*y < 1. A product takes
its signs from its factors. All of this errs on one side only: a sign left out is impossible.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from exactprob.algebra.balls import enclosures, sign_of
from exactprob.algebra.bernstein import possible_signs
from exactprob.algebra.conditions import Condition, Sign, Whole
from exactprob.algebra.formula import (
    Atom,
    Call,
    Formula,
    Number,
    Rational,
    divide,
    factorised,
    symbol,
)
from exactprob.algebra.gamma import Factorial, Gamma, Regularised
from exactprob.algebra.integer_polynomials import terms_of
from exactprob.algebra.intervals import Inequality, Span, inequalities_of, linear_span
from exactprob.algebra.powers import Exp, Power
from exactprob.algebra.rounding import Floor
from exactprob.algebra.special import Erf, GammaCdf
from exactprob.errors import ExactProbError

Signs = frozenset[int]
ANY: Signs = frozenset((-1, 0, 1))
_MOST_TERMS = 40  # of a polynomial that is treated as a linear form
_HIGHEST_POWER = 64  # whose bounds are worked out; past it, only signs are kept
_GRAIN = 2**60  # irrational bounds are rounded outward to multiples of one over this


class Monomial:
    def __init__(self, *powers: tuple[Atom, int]) -> None:
        self.powers = powers
        self.is_symbol = (
            len(powers) == 1 and powers[0][1] == 1 and not isinstance(powers[0][0], Call)
        )


_monomial = lru_cache(maxsize=20_000)(Monomial)  # so that each is one object, and quick to look up


class _Form(NamedTuple):
    """scale * (each monomial times its slope, plus the offset). The slopes share no factor."""

    scale: Rational
    slopes: dict[Hashable, int]
    offset: Rational
    monomials: list[Monomial]


@lru_cache(maxsize=8192)
def _form(polynomial: Formula) -> _Form:
    terms = terms_of(polynomial.top)
    offset = terms.pop((0,) * len(polynomial.atoms), 0)
    common = math.gcd(*terms.values())
    monomials = [
        _monomial(*((a, p) for a, p in zip(polynomial.atoms, powers, strict=True) if p))
        for powers in terms
    ]
    slopes: dict[Hashable, int] = {
        m: c // common for m, c in zip(monomials, terms.values(), strict=True)
    }
    scale = divide(common, int(polynomial.bottom.leading_coefficient()))
    return _Form(scale, slopes, divide(offset, common), monomials)


def _is_short(value: Formula) -> bool:
    return value.bottom.is_constant() and len(value.top) <= _MOST_TERMS


def _primitive(value: Formula) -> Number:
    top = value.top.primitive()[1]
    return value.with_polynomial(top if top.leading_coefficient() > 0 else -top)


class SignFinder:
    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.wholes = {c.formula for c in conditions if isinstance(c, Whole)}
        self._whole_atoms = {formula.as_atom for formula in self.wholes}
        self._nonzero: set[Number] = set()
        self._bounds: dict[Hashable, Span] = {}  # from the conditions on one monomial
        self._ties: list[Inequality] = []  # the others
        self._signs: dict[Formula, Signs] = {}
        self._spans: dict[Hashable, Span] = {}
        signs = [c for c in conditions if isinstance(c, Sign)]
        for condition in signs:
            if condition.formula.bottom.is_constant():
                self._learn(condition.formula, condition.relation)
        for condition in signs:
            top, bottom = condition.formula.numerator, condition.formula.denominator
            if isinstance(bottom, Formula):
                self._learn_quotient(top, bottom, condition.relation)

    def _learn_quotient(self, top: Number, bottom: Formula, relation: str) -> None:
        below = {1} if relation in ("=", "!=") else self.signs(bottom) - {0}
        self._nonzero.add(_primitive(bottom))
        if len(below) == 1 and isinstance(top, Formula):
            self._learn(top if 1 in below else -top, relation)
        elif len(below) > 1 and (above := self.signs(top)) in ({1}, {-1}):  # 1/y > 0 just if y > 0
            self._learn(bottom if 1 in above else -bottom, relation[0])
        self._signs.clear()
        self._spans.clear()

    def _learn(self, polynomial: Formula, relation: str) -> None:
        if relation == "!=":
            self._nonzero.add(_primitive(polynomial))
        elif _is_short(polynomial):
            _, slopes, offset, monomials = _form(polynomial)
            if relation in (">", ">=", "="):
                self._add(Inequality(slopes, offset, relation == ">"), monomials)
            if relation in ("<", "<=", "="):
                negated = {unknown: -slope for unknown, slope in slopes.items()}
                self._add(Inequality(negated, -offset, relation == "<"), monomials)

    def _add(self, row: Inequality, monomials: Iterable[Monomial]) -> None:
        if self._are_whole(monomials):
            offset = math.ceil(row.offset) - 1 if row.is_strict else math.floor(row.offset)
            row = Inequality(row.slopes, offset, False)
        if len(row.slopes) > 1:
            self._ties.append(row)
        else:
            [unknown] = row.slopes
            self._bounds[unknown] = self._bounds.get(unknown, Span()).meet(row.span())

    def _are_whole(self, monomials: Iterable[Monomial]) -> bool:
        return all(self._is_whole_atom(atom) for m in monomials for atom, _ in m.powers)

    def _is_whole_atom(self, atom: Atom) -> bool:
        if isinstance(atom, Power):
            return (
                self.is_whole(atom.base)
                and self.is_whole(atom.exponent)
                and (atom.base == -1 or -1 not in self.signs(atom.exponent))
            )
        if isinstance(atom, Factorial):
            return self.is_whole(atom.args[0])
        return atom in self._whole_atoms or isinstance(atom, Floor)

    def is_whole(self, value: Number) -> bool:
        if not isinstance(value, Formula):
            return value.denominator == 1
        if value in self.wholes or -value in self.wholes:
            return True
        return value.bottom.is_one() and all(map(self._is_whole_atom, value.atoms))

    def signs(self, value: Number) -> Signs:
        """The signs that it may have wherever it is defined."""
        if not (isinstance(value, Formula) and value.symbols):
            return frozenset([sign_of(value)])
        if value not in self._signs:
            self._signs[value] = ANY  # an atom's own bounds may ask for this again
            self._signs[value] = self._worked_out(value)
        return self._signs[value]

    def _worked_out(self, value: Formula) -> Signs:
        if not value.bottom.is_constant():
            return _times(self.signs(value.numerator), self.signs(value.denominator) - {0})
        signs = ANY
        if _is_short(value):
            signs = self.span(value).signs()
            _, _, offset, monomials = _form(value)
            if offset.denominator > 1 and self._are_whole(monomials):
                signs -= {0}
        if len(signs) > 1 and self._nonzero and _primitive(value) in self._nonzero:
            signs -= {0}
        if len(signs) < 2 or value.top.total_degree() == 1:
            return signs
        if value.is_plain:
            spans = [self._span_of(_monomial((atom, 1))) for atom in value.atoms]
            if not any(span.is_empty for span in spans):
                signs &= possible_signs(value.top, spans)[0]
        if len(signs) > 1 and _is_short(value):
            scale, factors = factorised(value)
            if len(factors) > 1 or factors[0][1] > 1:
                total = self.signs(scale)
                for factor, power in factors:
                    total = _times(total, frozenset(s**power for s in self.signs(factor)))
                signs &= total
        return signs

    def span(self, value: Number) -> Span:
        """An interval that holds all its values."""
        if not isinstance(value, Formula):
            return Span(value, value)
        if not value.symbols:
            return _around(value)
        if not value.bottom.is_constant():
            return self.span(value.numerator).times(self.span(value.denominator).inverse())
        if not _is_short(value):
            return Span()
        scale, slopes, offset, monomials = _form(value)
        if rows := self._tied_to(slopes):
            unknowns = {unknown for row in rows for unknown in row.slopes} | slopes.keys()
            rows += [r for u in unknowns for r in inequalities_of(u, self._own_span(u))]
            span = linear_span(slopes, rows)
        else:
            span = Span(0, 0)
            for unknown, slope in slopes.items():
                span = span.plus(self._own_span(unknown).scaled(slope))
        if self._are_whole(monomials):
            span = span.rounded()
        return span.plus(Span(offset, offset)).scaled(scale)

    def _tied_to(self, unknowns: Iterable[Hashable]) -> list[Inequality]:
        reached, rows, left = set(unknowns), [], self._ties
        while near := [row for row in left if not reached.isdisjoint(row.slopes)]:
            left = [row for row in left if reached.isdisjoint(row.slopes)]
            reached.update(*(row.slopes for row in near))
            rows += near
        return rows

    def _own_span(self, unknown: Hashable) -> Span:
        """From a monomial's own conditions, and from its atoms."""
        assert isinstance(unknown, Monomial)
        span = self._bounds.get(unknown, Span())
        if unknown.is_symbol:
            return span
        if unknown not in self._spans:
            self._spans[unknown] = span
            self._spans[unknown] = span.meet(self._from_atoms(unknown))
        return self._spans[unknown]

    def _from_atoms(self, monomial: Monomial) -> Span:
        (first, degree), *others = monomial.powers
        if isinstance(first, Call) and degree == 1 and not others:
            return self._of_call(first)
        span = Span(1, 1)
        for atom, power in monomial.powers:
            own = self._span_of(_monomial((atom, 1)))
            if own.is_empty:
                return own
            span = span.times((own if power <= _HIGHEST_POWER else _coarse(own)).raised(power))
        return span

    def _span_of(self, monomial: Monomial) -> Span:
        """One atom's values, with what other atoms say of it."""
        key = "tied", monomial
        if key not in self._spans:
            self._spans[key] = self._own_span(monomial)
            if rows := self._tied_to([monomial]):
                unknowns = {unknown for row in rows for unknown in row.slopes}
                rows += [r for u in unknowns for r in inequalities_of(u, self._own_span(u))]
                self._spans[key] = linear_span({monomial: 1}, rows)
        return self._spans[key]

    def _of_call(self, call: Call) -> Span:
        if not call.symbols:
            return _around(symbol(call))
        if isinstance(call, Power):
            return self._of_power(call)
        if isinstance(call, Gamma):
            return Span(0, None, False) if self.signs(call.args[0]) == {1} else Span()
        span = Span(*call.ends)
        if isinstance(call, Exp | Erf):
            span = span._replace(low_closed=False, high_closed=False)
        elif isinstance(call, Regularised):
            x = call.args[-1]
            is_below = isinstance(call, GammaCdf) or self.signs(1 - x) == {1}
            span = Span(0, 1, self.signs(x) != {1}, not is_below)
        if call.is_increasing:
            span = span.meet(self._image(call, call.args[:-1], self.span(call.args[-1]), ()))
        return span

    def _of_power(self, call: Power) -> Span:
        base = self.span(call.base)
        if call.is_radical:
            inside = base.meet(Span(0))
            is_positive = self.signs(call.base) <= {1, -1}
            return Span(0, None, not is_positive).meet(self._image(call, (), inside, call.args[1:]))
        signs = self.signs(call.base)
        if -1 in signs:
            is_small = base.meet(Span(-1, 1)) == base and -1 not in self.signs(call.exponent)
            return Span(-1, 1) if is_small else Span()
        span = Span(0, None, 0 in signs)
        # It is above 1 where base - 1 and the exponent have one sign.
        rise = _times(self.signs(call.base - 1), self.signs(call.exponent))
        if 1 not in rise:
            span = span.meet(Span(None, 1, True, 0 in rise))
        if -1 not in rise:
            span = span.meet(Span(1, None, 0 in rise))
        return span

    def _image(
        self, call: Call, before: Sequence[Number], span: Span, after: Sequence[Number]
    ) -> Span:
        """The values of a function that increases with one argument, which lies in a span."""

        def at(end: Rational | None) -> Span:
            if end is None or any(isinstance(arg, Formula) and arg.symbols for arg in before):
                return Span()
            if max(end, -end) > 10**4 or end.denominator > 10**4:  # not worth its long numbers
                return Span()
            try:
                return self.span(call.of(*before, end, *after))
            except (ZeroDivisionError, ExactProbError):
                return Span()

        is_step = isinstance(call, Floor)
        return Span(
            at(span.low).low,
            at(span.high).high,
            span.low_closed or is_step,
            span.high_closed or is_step,
        )


def _times(a: Iterable[int], b: Iterable[int]) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _coarse(span: Span) -> Span:
    """A span around this one whose ends are 0, 1, -1 or infinite."""
    low = max((e for e in (-1, 0, 1) if span.low is not None and e <= span.low), default=None)
    high = min((e for e in (-1, 0, 1) if span.high is not None and e >= span.high), default=None)
    return Span(
        low, high, low == span.low and span.low_closed, high == span.high and span.high_closed
    )


@lru_cache(maxsize=1024)
def _around(constant: Number) -> Span:
    if not isinstance(constant, Formula):
        return Span(constant, constant)
    for low, high in enclosures(constant):
        below = Fraction(math.floor(low * _GRAIN), _GRAIN)
        above = Fraction(math.ceil(high * _GRAIN), _GRAIN)
        return Span(below, above, below == low, above == high)
    return Span()
