"""Integrals, sums and inverses with no closed form. They stay as they are, and give proved digits.

Arb integrates where a function is analytic. An infinite or singular end is first moved to u = oo,
by x = exp(u) or x = exp(-u). The part beyond some u is then bounded by `tails`, and added to the
ball's radius.
"""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

from exactprob import limits
from exactprob.algebra.balls import Held, Point, ball_of, fraction_of, unbounded
from exactprob.algebra.formula import (
    Atom,
    Ball,
    Dummy,
    Formula,
    Number,
    Replacements,
    Symbol,
    Sympy,
    derivative,
    divide,
    factorised,
    has,
    product,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Gamma, rising, whole
from exactprob.algebra.powers import Exp
from exactprob.algebra.summands import Summand, line, substitute, summands, summands_in
from exactprob.algebra.tails import Growth, NoBoundError, Tail, upper_end
from exactprob.errors import NotRealError, OutOfReachError
from exactprob.libraries import flint, sympy

if TYPE_CHECKING:
    from flint import arb

End = Number | None  # None is infinite

_LETTERS = "uvws"
_LAST_START = 2**17  # of a tail
_SAMPLES = 64  # that show how large an integrand gets
_MOST_TERMS = 40  # of an integrand that is also evaluated term by term
_MOST_EVALUATIONS = 200_000


@cache
def _bound_symbol(letter: str) -> Symbol:
    return Dummy(letter)


class Binder(Held):
    """Something about `body` as `name` runs from `low` to `high`."""

    letters = _LETTERS

    def __init__(self, body: Number, name: Symbol, low: End, high: End) -> None:
        self.body, self.name, self.low, self.high = body, name, low, high
        super().__init__(body, *(end for end in (low, high) if end is not None))

    @classmethod
    def over(cls, body: Number, name: Symbol, low: End, high: End) -> Self:
        """With a standard name for its variable, so that equal ones are one atom."""
        inner = body.parts if isinstance(body, Formula) else ()
        depth = max((part.depth for part in inner if isinstance(part, Binder)), default=0)
        standard = _bound_symbol(
            cls.letters[depth % len(cls.letters)] + "'" * (depth // len(cls.letters))
        )
        return cls(replaced(body, {name: symbol(standard)}), standard, low, high)

    @cached_property
    def depth(self) -> int:
        inner = self.body.parts if isinstance(self.body, Formula) else ()
        return 1 + max((part.depth for part in inner if isinstance(part, Binder)), default=0)

    @cached_property
    def parts(self) -> frozenset[Atom]:
        found = frozenset().union(*(arg.parts for arg in self.args if isinstance(arg, Formula)))
        return frozenset(p for p in found if not has(symbol(p), self.name) or isinstance(p, Binder))

    def _moved(self, values: Replacements) -> tuple[Number, Symbol, End, End]:
        low, high = (
            None if end is None else replaced(end, values) for end in (self.low, self.high)
        )
        return replaced(self.body, values), self.name, low, high

    def _written(self, write: Callable[[Number], Sympy]) -> tuple[Any, Any, Any, Any]:
        """The body, the variable and its ends. The variable takes no letter that is in use."""
        letter = self.name.name.replace("'", "_")
        while letter in map(str, self.symbols):
            letter += "_"
        name = symbol(letter)
        low = -sympy.oo if self.low is None else write(self.low)
        high = sympy.oo if self.high is None else write(self.high)
        return write(replaced(self.body, {self.name: name})), write(name), low, high

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        body, *ends = self._written(write)
        written: Sympy = getattr(sympy, self.sympy_name)(body, tuple(ends))
        return written

    def __eq__(self, other: object) -> bool:
        return (
            super().__eq__(other)
            and isinstance(other, Binder)
            and (other.low is None) == (self.low is None)
        )

    __hash__ = Held.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).over, (self.body, self.name, self.low, self.high)


def _apart(body: Number, name: Symbol) -> tuple[Number, Number]:
    """The factors that are free of a symbol, and the others."""
    scale, factors = factorised(body)
    outside = product(factor**times for factor, times in factors if not has(factor, name)) * scale
    return outside, divide(body, outside) if outside != 0 else 0


def integral(body: Number, name: Symbol, low: End, high: End) -> Number:
    outside, inside = _apart(body, name)
    if outside == 0 or (low is not None and low == high):
        return 0
    return outside * symbol(Integral.over(inside, name, low, high))


class Integral(Binder):
    sympy_name = "Integral"

    def at(self, values: Replacements) -> Number:
        return integral(*self._moved(values))

    def derivative(self, name: Symbol) -> Number:
        total = integral(derivative(self.body, name), self.name, self.low, self.high)
        for end, sign in ((self.low, -1), (self.high, 1)):
            if end is not None and has(end, name):
                total += substitute(self.body, {self.name: end}) * derivative(end, name) * sign
        return total

    def enclosure(self, point: Point) -> Ball:
        # Inside another integral, whose variable is a complex ball.
        if point.balls and self.symbols:
            return self._nested(point)
        middle = self._middle()
        halves = [
            _Half(self.body, self.name, middle, end, side)
            for end, side in ((self.low, -1), (self.high, 1))
        ]
        tolerance = max(half.size() for half in halves) * flint.arb(2) ** -flint.ctx.prec
        return halves[0].enclosure(tolerance) + halves[1].enclosure(tolerance)

    def _middle(self) -> Number:
        if self.low is None:
            return 0 if self.high is None else self.high - 1
        return self.low + 1 if self.high is None else divide(self.low + self.high, 2)

    def _nested(self, point: Point) -> Ball:
        if self.low is None or self.high is None:
            raise OutOfReachError("this needs an integral over an endless range inside another one")
        low = point(self.low)
        width = point(self.high) - low

        def height(t: Ball, analytic: bool) -> Ball:
            limits.time_left()
            return point.within(self.name, low + width * t, analytic)(self.body)

        if point.analytic or any(ball.rel_accuracy_bits() < 20 for ball in point.balls.values()):
            # Only a rough bound is wanted here.
            parts = (
                height(flint.acb(flint.arb((2 * i + 1) / 16, 1 / 16)), False) for i in range(8)
            )
            mean: Ball = sum(parts, ball_of(0)) / 8
        else:
            mean = _by_arb(height, 0, 1, eval_limit=_MOST_EVALUATIONS // 100)
        mean *= width
        return mean


class _Half:
    """An integral from an inner point to one end, as an integral over u from 0."""

    def __init__(self, body: Number, name: Symbol, middle: Number, end: End, side: int) -> None:
        self.name, s = name, symbol(name)
        if end is None:
            self.rate, self.body = 1, replaced(body, {name: middle + (s - 1) * side})
        else:
            width = (end - middle) * side
            self.rate, self.body = -1, replaced(body, {name: end - width * s * side}) * width
        parts = summands(self.body, lambda call: isinstance(call, Exp) and name in call.symbols)
        self.terms = parts if parts and len(parts) <= _MOST_TERMS else []
        near_the_end = flint.acb(flint.arb(0, 2**-30), flint.arb(0, 2**-30))
        self.is_regular = end is not None and self._in_s(near_the_end, True).is_finite()

    def _in_s(self, s: Ball, analytic: bool) -> Ball:
        limits.time_left()
        point = Point({self.name: s}, analytic)
        value = point(self.body)
        if self.terms and not (value.is_finite() and value.rel_accuracy_bits() > 0):
            # exp(-x) is held as 1/exp(x), which over a wide ball may seem to divide by 0.
            spread = sum((point(t.scale) * point(t.exponent).exp() for t in self.terms), ball_of(0))
            if not value.is_finite() or spread.rad() < value.rad():
                return spread
        return value

    def _in_u(self, u: Ball, analytic: bool) -> Ball:
        s = (u * self.rate).exp()
        return self._in_s(s, analytic) * s

    def size(self) -> "arb":
        """Roughly how large the integral is, which sets the tolerance."""
        reach = 16 if self.rate > 0 else 8
        heights = (self._in_u(flint.acb(reach * i / _SAMPLES), False) for i in range(_SAMPLES))
        return max((abs(h).lower() for h in heights if h.is_finite()), default=flint.arb(0)).max(
            flint.arb(0)
        )

    def enclosure(self, tolerance: "arb") -> Ball:
        options = {"abs_tol": tolerance, "eval_limit": _MOST_EVALUATIONS, "use_heap": True}
        total: Ball = flint.acb(0)
        if self.is_regular:
            area: Ball = _by_arb(self._in_s, 0, 1, **options)
            return area
        reached = 0
        for start in _starts(1):
            total += _by_arb(self._in_u, reached, start, **options)
            options["abs_tol"] = tolerance = tolerance.max(
                abs(total).lower() * flint.arb(2) ** -flint.ctx.prec
            )
            reached = start
            if not total.is_finite():
                break
            tail = Tail(self.name, Growth(self.rate, 0, flint.arb(1)), start, Point())
            try:
                rest = _least_area(tail, self.body * symbol(self.name))
            except NoBoundError:
                if start > 100:
                    break
                continue
            if rest <= tolerance or start == _LAST_START:
                return _widened(total, rest)
        return unbounded()


def _by_arb(height: Callable[[Ball, bool], Ball], low: int, high: int, **options: Any) -> Ball:
    """An error inside Arb's callback comes out wrapped, and is raised as itself."""
    try:
        area: Ball = flint.acb.integral(height, low, high, **options)
    except SystemError as error:
        limits.time_left()
        raise (error.__cause__ or error) from None
    return area


def _least_area(tail: Tail, body: Number) -> "arb":
    try:
        return tail.area(tail.of(body))
    except NoBoundError:
        tail, body = tail.without_erf(body)
        return tail.area(tail.of(body))


def _widened(ball: Ball, margin: "arb") -> Ball:
    wider: Ball = ball + flint.arb(0, margin.upper())
    return wider


def _starts(first: int) -> Iterator[int]:
    return itertools.takewhile(
        lambda start: start <= _LAST_START, (first << k for k in itertools.count())
    )


def series(body: Number, name: Symbol, low: Number, high: End) -> Number:
    count = None if high is None else whole(high - low + 1)
    if count is not None and count <= limits.SUMMED_TERMS:
        return added(body, name, low, count)
    outside, inside = _apart(body, name)
    return outside and outside * symbol(Sum.over(inside, name, low, high))


def added(body: Number, name: Symbol, first: Number, count: int) -> Number:
    """The sum of so many terms, by halves, which keeps the numbers short for longer."""
    if count < 2:
        limits.time_left()
        return substitute(body, {name: first}) if count == 1 else 0
    half = count // 2
    return added(body, name, first, half) + added(body, name, first + half, count - half)


class Sum(Binder):
    sympy_name, letters = "Sum", "jil"

    def at(self, values: Replacements) -> Number:
        body, name, low, high = self._moved(values)
        assert low is not None
        return series(body, name, low, high)

    def derivative(self, name: Symbol) -> Number:
        assert self.low is not None
        if has(self.low, name) or (self.high is not None and has(self.high, name)):
            raise OutOfReachError("a sum has no derivative by the number of its terms")
        return series(derivative(self.body, name), self.name, self.low, self.high)

    def enclosure(self, point: Point) -> Ball:
        low, high = (
            None if end is None else point(end).real.unique_fmpz() for end in (self.low, self.high)
        )
        if low is None or (high is None) != (self.high is None):
            return unbounded()
        if high is not None:
            return self._terms(int(low), int(high) + 1, point)
        if point.analytic:
            raise OutOfReachError("this needs an endless sum inside an integral")
        total, reached = ball_of(0), int(low)
        for start in (start for start in _starts(16) if start > reached):
            total += self._terms(reached, start + 1, point)
            reached = start + 1
            try:
                rest = self._rest(start, point)
            except NoBoundError:
                if start > 10_000:
                    break
                continue
            # Once the rest is within the rounding so far, only more precision can help.
            enough = max(abs(total).lower() * flint.arb(2) ** -flint.ctx.prec, total.real.rad())
            if rest <= enough or start == _LAST_START:
                return _widened(total, rest)
        return unbounded()

    def _terms(self, first: int, stop: int, point: Point) -> Ball:
        total = ball_of(0)
        for k in range(first, stop):
            limits.time_left()
            term = point.within(self.name, ball_of(k))(self.body)
            total += term if term.is_finite() else point(substitute(self.body, {self.name: k}))
        return total

    def _rest(self, start: int, point: Point) -> "arb":
        """A bound on the terms after `start`. Factorials are bounded by the ratio of each to the last."""
        tail = Tail(self.name, Growth(0, 1, flint.arb(1)), start, point)
        parts = summands_in(self.body, self.name)
        if parts is None or not any(isinstance(c, Gamma) for part in parts for c in part.others):
            return _least_area(tail, self.body)
        total: arb = flint.arb(0)
        for part in parts:
            factorials = Summand(
                1, 0, {}, {c: n for c, n in part.others.items() if isinstance(c, Gamma)}
            )
            bound = tail.of_summand(
                part._replace(
                    others={c: n for c, n in part.others.items() if not isinstance(c, Gamma)}
                )
            )
            if factorials.others:
                ratio = factorial_ratio(factorials, self.name)
                if ratio is None:
                    raise NoBoundError
                rate = upper_end(tail.bounded(tail.of(ratio)).abs_upper().log())
                first = point.within(self.name, ball_of(start))(factorials.value()).real
                bound = bound.times(Growth(rate, 0, first * ball_of(-rate * start).real.exp()))
            total += tail.area(bound)
        return total


def factorial_ratio(part: Summand, name: Symbol) -> Number | None:
    """What a summand's Gamma functions are multiplied by as the symbol goes up by 1."""
    ratio: Number = 1
    for call, times in part.others.items():
        found = line(call.args[0], name) if isinstance(call, Gamma) else None
        step = None if found is None else whole(found[0])
        if step is None:
            return None
        ratio *= raised(rising(call.args[0], step), times)
    return ratio


class Crossing(Binder):
    """Where `body`, which increases from `low` to `high`, passes through 0."""

    sympy_name = "Crossing"

    def at(self, values: Replacements) -> Number:
        return symbol(Crossing.over(*self._moved(values)))

    def derivative(self, name: Symbol) -> Number:
        slope = divide(-derivative(self.body, name), derivative(self.body, self.name))
        return replaced(slope, {self.name: symbol(self)})

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        from exactprob.algebra.held_numbers import HeldRoot

        return HeldRoot(*self._written(write))

    def enclosure(self, point: Point) -> Ball:
        def height(x: Fraction) -> "arb":
            limits.time_left()
            try:
                if self.depth > 1:  # an integral inside it needs exact ends
                    return point(substitute(self.body, {self.name: x})).real
                return point.within(self.name, ball_of(x))(self.body).real
            except (ZeroDivisionError, NotRealError):
                return unbounded().real

        low = None if self.low is None else fraction_of(point(self.low).real.upper())
        high = None if self.high is None else fraction_of(point(self.high).real.lower())
        return _bracketed(height, low, high)


def _bracketed(
    height: Callable[[Fraction], "arb"], low: Fraction | None, high: Fraction | None
) -> Ball:
    """Bisect and take secants in turn. Each end moves only to where the sign is proved."""
    ends, fine = [low, high], Fraction(1, 2 ** (flint.ctx.prec - 12))
    recent: list[tuple[Fraction, Fraction]] = []
    for step in range(20 * flint.ctx.prec):
        low, high = ends
        if low is None or high is None:
            known = high if low is None else low
            x = (
                Fraction(0)
                if known is None
                else known + (abs(known) + 1) * (-1 if low is None else 1)
            )
        elif high - low <= 4 * fine * max(abs(low), abs(high)):
            break
        else:
            x = (low + high) / 2
            if len(recent) > 1 and recent[-1][1] != recent[-2][1] and step % 8:
                (a, fa), (b, fb) = recent[-2:]
                guess = fraction_of(ball_of(b - fb * (b - a) / (fb - fa)).real.mid())
                x = guess if low < guess < high else x
        value = height(x)
        if not value.is_finite():
            break
        if not (value > 0 or value < 0):  # so near that only its neighbours have a sign
            for gap in (fine * 16**k * (abs(x) or 1) for k in range(flint.ctx.prec // 4)):
                if height(x - gap) < 0 and height(x + gap) > 0:
                    ends = [x - gap, x + gap]
                    break
            break
        ends[1 if value > 0 else 0] = x
        recent.append((x, fraction_of(value.mid())))
    low, high = ends
    if low is None or high is None:
        return unbounded()
    ball: Ball = flint.acb(ball_of(low).real.union(ball_of(high).real))
    return ball
