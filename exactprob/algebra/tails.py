"""Proved bounds on how a formula grows or dies away, for the far end of an integral or a sum.

For every u from `start` on, each part of the formula is written as B * u^k * exp(a*u), where B is a
ball. Such bounds add and multiply like numbers. With x = exp(u), the density 1/(1 + x^2) comes out
as [0.99, 1] * exp(-2u) from u = 3 on.
"""

from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from exactprob.algebra.balls import Held, Point, ball_of, fraction_of
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Rational,
    Symbol,
    calls_in,
    divide,
    has,
    replaced,
    symbol,
)
from exactprob.algebra.integer_polynomials import terms_of
from exactprob.algebra.powers import Log, exp
from exactprob.algebra.special import Erf
from exactprob.algebra.summands import Summand, summands_in
from exactprob.libraries import flint

if TYPE_CHECKING:
    from flint import arb

_STEEPEST = 10**6  # a faster decay than this rate is counted as this


class NoBoundError(Exception):
    """No bound was found from this start. A later one may do."""


class Growth(NamedTuple):
    rate: Rational
    power: Rational
    ball: "arb"

    def times(self, other: "Growth") -> "Growth":
        return Growth(self.rate + other.rate, self.power + other.power, self.ball * other.ball)

    def raised(self, exponent: Rational) -> "Growth":
        ball = self.ball
        if exponent.denominator == 1 and (exponent >= 0 or not ball.contains(0)):
            ball = (flint.acb(ball) ** int(exponent)).real  # a real ball around 0 has no powers
        elif ball > 0:
            ball = ball ** _real(exponent)
        elif exponent > 0:
            ball = _up_to(ball.abs_upper() ** _real(exponent))
        else:
            raise NoBoundError
        return Growth(self.rate * exponent, self.power * exponent, ball)


def _real(value: Rational) -> "arb":
    return ball_of(value).real


def upper_end(ball: "arb") -> Fraction:
    if not ball.is_finite():
        raise NoBoundError
    return fraction_of(ball.upper())


def _up_to(end: "arb") -> "arb":
    return end.union(flint.arb(0))


class Tail:
    """The bounds from `start` on, where one symbol grows in a known way."""

    def __init__(self, name: Symbol, growth: Growth, start: int, point: Point) -> None:
        self.name, self.growth, self.start, self.point = name, growth, start, point

    def area(self, bound: Growth) -> "arb":
        """At least the integral of the bound's size from the start on, and its sum after that."""
        decay = -bound.rate - Fraction(max(bound.power, 0), self.start)
        if decay <= 0:
            raise NoBoundError
        return bound.ball.abs_upper() * self._at_start(bound.rate, bound.power) / _real(decay)

    def without_erf(self, value: Number) -> tuple["Tail", Number]:
        """For u > 0, erf(u) is 1 less a share of exp(-u^2). So 1 - erf(u) is seen to die away."""
        point, changes = self.point, dict[Call, Number]()
        for call in calls_in(value):
            if isinstance(call, Erf) and self.name in call.symbols:
                [u], share = call.args, Dummy("share")
                bound = self.of(u)
                if bound[:2] > (0, 0) and not bound.ball.contains(0):
                    point = point.within(share, flint.acb(_up_to(flint.arb(1))))
                    changes[call] = (1 - symbol(share) * exp(-u * u)) * (
                        1 if bound.ball > 0 else -1
                    )
        return Tail(self.name, self.growth, self.start, point), replaced(value, changes)

    def _at_start(self, rate: Rational, power: Rational) -> "arb":
        return _real(rate * self.start).exp() * _real(self.start) ** _real(power)

    def bounded(self, bound: Growth, rate: Rational = 0, power: Rational = 0) -> "arb":
        """The ball that the bound has on a scale that is no smaller than its own."""
        rate, power = bound.rate - rate, bound.power - power
        if rate == 0 and power == 0:
            return bound.ball
        if rate > 0 or rate * self.start + power > 0:
            raise NoBoundError
        return bound.ball * _up_to(self._at_start(rate, power))

    def total(self, bounds: list[Growth]) -> Growth:
        rate, power = max(bound[:2] for bound in bounds)
        return Growth(
            rate, power, sum((self.bounded(b, rate, power) for b in bounds), flint.arb(0))
        )

    def of(self, value: Number) -> Growth:
        if not (isinstance(value, Formula) and has(value, self.name)):
            ball = self.point(value)
            if not ball.imag.contains(0) or ball.imag.rad() > ball.real.rad():
                raise NoBoundError
            return Growth(0, 0, ball.real)
        if (parts := summands_in(value, self.name)) is not None:
            return self.total([self.of_summand(part) for part in parts])
        # Over the divisor's largest term, neither side grows too fast to be written.
        for pivot in summands_in(value.denominator, self.name) or ():
            try:
                top, bottom = (
                    self.of(divide(p, pivot.value())) for p in (value.numerator, value.denominator)
                )
                return top.times(bottom.raised(-1))
            except NoBoundError:
                continue
        raise NoBoundError

    def of_summand(self, part: Summand) -> Growth:
        bound, exponents = self._rational(part.scale), [self.of(part.exponent)]
        for base, exponent in part.powers.items():
            if not isinstance(exponent, Formula):
                bound = bound.times(self.of(base).raised(exponent))
            elif not has(base, self.name):
                size = abs(self.point(base))
                exponents.append(self.of(exponent).times(Growth(0, 0, size.log())))
                bound = (
                    bound
                    if self.point(base).real > 0
                    else bound.times(Growth(0, 0, flint.arb(0, 1)))
                )
            else:
                exponents.append(self.of(exponent).times(self._logarithm(self.of(base))))
        for call, times in part.others.items():
            bound = bound.times(self._call(call).raised(times))
        return bound.times(self._exponential(self.total(exponents)))

    def _rational(self, value: Number) -> Growth:
        if not (isinstance(value, Formula) and has(value, self.name)):
            return self.of(value)
        place = value.atoms.index(self.name)
        fixed = [
            Growth(0, 0, flint.arb(1)) if i == place else self.of(symbol(a))
            for i, a in enumerate(value.atoms)
        ]
        sides = []
        for polynomial in (value.top, value.bottom):
            by_degree: dict[int, arb] = {}
            for powers, coefficient in terms_of(polynomial).items():
                ball = flint.arb(coefficient)
                for atom, power in zip(fixed, powers, strict=True):
                    ball *= atom.ball**power
                by_degree[powers[place]] = by_degree.get(powers[place], flint.arb(0)) + ball
            sides.append(
                self.total(
                    [self.growth.raised(d).times(Growth(0, 0, b)) for d, b in by_degree.items()]
                )
            )
        return sides[0].times(sides[1].raised(-1))

    def _exponential(self, exponent: Growth) -> Growth:
        if exponent[:2] <= (0, 0) or exponent.ball.is_zero():
            return Growth(
                0, 0, flint.arb(1) if exponent.ball.is_zero() else self.bounded(exponent).exp()
            )
        if exponent[:2] <= (0, 1):
            rate = upper_end(self.bounded(exponent, 0, 1))
        elif exponent.ball < 0 and exponent.rate * self.start + exponent.power >= 1:
            # It falls faster than any line, so the line through its value at the start lies above.
            slope = exponent.ball.upper() * self._at_start(exponent.rate, exponent.power - 1)
            rate = Fraction(-_STEEPEST) if slope < -_STEEPEST else upper_end(slope)
        else:
            raise NoBoundError
        return Growth(rate, 0, _up_to(flint.arb(1)))

    def _logarithm(self, inner: Growth) -> Growth:
        if not inner.ball > 0:
            raise NoBoundError
        parts = [Growth(0, 0, inner.ball.log())]
        if inner.rate:
            parts.append(Growth(0, 1, _real(inner.rate)))
        if inner.power:  # log(u) is below sqrt(u)
            parts.append(Growth(0, Fraction(1, 2), _up_to(_real(inner.power))))
        return self.total(parts)

    def _call(self, call: Call) -> Growth:
        if isinstance(call, Log):
            return self._logarithm(self.of(call.args[0]))
        low, high = call.ends
        if low is not None and high is not None:
            return Growth(0, 0, _real(low).union(_real(high)))
        if isinstance(call, Held):
            raise NoBoundError
        ball = call.ball(*(flint.acb(self.bounded(self.of(arg))) for arg in call.args))
        return Growth(0, 0, ball.real)
