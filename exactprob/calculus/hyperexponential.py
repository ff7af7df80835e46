"""Antiderivatives of a polynomial times exp(g) times powers of polynomials.

Call the product of the exponential and the powers H. The derivative of (polynomial * H) is again a
polynomial times H. Subtracting such derivatives first takes out the repeated poles, and then lowers
the degree as far as it goes (Bostan, Chen, Chyzak, Li and Xin, "Hermite reduction and creative
telescoping for hyperexponential functions", 2013). So x^2*exp(-x^2) comes down to exp(-x^2)/2. What
remains is a logarithm, an arctangent, an arcsine, or the cdf of a normal, Gamma or Beta law.
"""

import math
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    factorised,
    has,
    product,
    raised,
    symbol,
)
from exactprob.algebra.gamma import beta, gamma
from exactprob.algebra.powers import exp, log, pi, power, sqrt
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Asin, Atan, BetaCdf, Erf, GammaCdf
from exactprob.algebra.summands import Summand, polynomial, substitute
from exactprob.calculus.division import (
    Coefficients,
    divided,
    listed,
    plus,
    ratio_modulo,
    slope,
    times,
)
from exactprob.calculus.regions import NoClosedFormError, Region

_HALF = Fraction(1, 2)


class Hyperexponential:
    """`top` times H. What has been integrated so far is in `found`."""

    def __init__(self, part: Summand, x: Symbol, region: Region) -> None:
        self.x, self.region = x, region
        self.found: Number = 0
        rate = derivative(part.exponent, x)
        self.exponential = exp(part.exponent)
        for base, exponent in part.powers.items():
            if has(exponent, x):
                if has(base, x):
                    raise NoClosedFormError
                rate += derivative(exponent, x) * log(base)
                self.exponential *= power(base, exponent)
        self.rate = listed(rate, x)
        fixed = {base: e for base, e in part.powers.items() if not has(e, x)}
        scale, _, powers, _ = part._replace(powers=fixed).absorbed()
        self.powers = dict(powers)
        for base, exponent in self.powers.items():
            if not isinstance(exponent, Formula) and exponent > 0:
                self.powers[base] = exponent - math.ceil(exponent)
                scale *= raised(base, math.ceil(exponent))
        for factor, count in factorised(scale.denominator)[1] if has(scale.denominator, x) else ():
            if has(factor, x):
                self.powers[factor] = -count
                scale *= factor**count
        self.top = listed(scale, x)
        self.bases = {base: listed(base, x) for base in self.powers}

    def reduced(self) -> tuple[Number, Number]:
        """An antiderivative of as much as has one, and what is left of the integrand."""
        for base in self.powers:
            while not isinstance(e := self.powers[base], Formula) and e < -1:
                self._raise_pole(base)
        self._lower_degree()
        if not self.top:
            return self.found, 0
        try:
            return self.found + self._remainder(), 0
        except NoClosedFormError:
            return self.found, self._at(self.top) * self._factor()

    def _at(self, parts: Coefficients) -> Number:
        return polynomial(parts, symbol(self.x))

    def _factor(self) -> Number:
        return self.exponential * product(power(base, e) for base, e in self.powers.items())

    def _operator(self) -> tuple[Coefficients, Coefficients]:
        """B, the product of the bases, and the W for which (C*B*H)' = (C'*B + C*W)*H."""
        whole: Coefficients = [1]
        rise = self.rate
        for base, parts in self.bases.items():
            rise = plus(times(rise, parts), times(whole, slope(parts)), self.powers[base] + 1)
            whole = times(whole, parts)
        return whole, rise

    def _raise_pole(self, base: Number) -> None:
        limits.time_left()
        whole, rise = self._operator()
        part = ratio_modulo(self.top, rise, self.bases[base])
        self.found += self._at(times(part, whole)) * self._factor()
        taken = plus(times(slope(part), whole), times(part, rise))
        self.top = divided(plus(self.top, taken, -1), self.bases[base])[0]
        self.powers[base] += 1

    def _lower_degree(self) -> None:
        whole, rise = self._operator()
        gain = max(len(rise) - 1, len(whole) - 2)
        part: Coefficients = [0] * max(len(self.top) - gain, 0)
        for degree in reversed(range(len(part))):
            if not 0 <= degree + gain < len(self.top) or self.top[degree + gain] == 0:
                continue
            limits.time_left()
            taken = plus([*[0] * degree, *rise], [*[0] * (degree - 1), *whole], degree)
            if len(taken) - 1 == degree + gain:
                part[degree] = divide(self.top[degree + gain], taken[-1])
                self.top = plus(self.top, taken, -part[degree])
        if any(c != 0 for c in part):
            self.found += self._at(times(whole, part)) * self._factor()

    def _remainder(self) -> Number:
        poles = [base for base, e in self.powers.items() if e == -1]
        roots = [base for base in self.powers if base not in poles]
        if not self.rate:
            if not roots:
                return self.exponential * sum(self._pole(base) for base in poles)
            if all(self.powers[base] == -_HALF for base in roots) and len(self._joined(roots)) <= 3:
                return self.exponential * self._over_root(roots, poles)
        if poles or len(self.top) > 1 or any(len(parts) > 2 for parts in self.bases.values()):
            raise NoClosedFormError
        if (len(self.rate), len(roots)) == (2, 0):
            return self._gaussian()
        if (len(self.rate), len(roots)) == (1, 1):
            return self._gamma(*roots)
        if (len(self.rate), len(roots)) == (0, 2):
            return self.exponential * self.top[0] * self._beta(*roots)
        raise NoClosedFormError

    def _joined(self, bases: list[Number]) -> Coefficients:
        return listed(product(bases), self.x)

    def _log_size(self, value: Number) -> Number:
        signs = self.region.signs(value) - {0}
        return log(value * min(signs)) if len(signs) == 1 else log(value * value) * _HALF

    def _root(self, value: Number) -> Number:
        return refine(sqrt(value), self.region)

    def _pole(self, base: Number) -> Number:
        parts = self.bases[base]
        others = self._joined([other for other in self.powers if other != base])
        top = [*ratio_modulo(self.top, others, parts), 0, 0]
        if len(parts) == 2:
            return divide(top[0], parts[1]) * self._log_size(base)
        if len(parts) > 3:
            raise NoClosedFormError
        c, b, a = parts
        share, square = divide(top[1], 2 * a), b * b - 4 * a * c
        rest, rise = top[0] - share * b, derivative(base, self.x)
        if rest == 0:
            return share * self._log_size(base)
        if self.region.sign(square) < 0:
            width = self._root(-square)
            return share * log(base * self.region.sign(a)) + divide(2 * rest, width) * Atan.of(
                divide(rise, width)
            )
        width = self._root(square)
        gap = self._log_size(rise - width) - self._log_size(rise + width)
        return share * self._log_size(base) + divide(rest, width) * gap

    def _over_root(self, roots: list[Number], poles: list[Number]) -> Number:
        """The polynomial over some linear poles and the square root of a quadratic."""
        c, b, a, *_ = *self._joined(roots), 0
        root, square, x = product(map(sqrt, roots)), b * b - 4 * a * c, symbol(self.x)
        below = self._joined(poles)
        constant, rest = divided(self.top, below)
        if len(constant) > 1 or any(len(self.bases[pole]) > 2 for pole in poles):
            raise NoClosedFormError
        total: Number = 0
        if constant:
            rise = 2 * a * x + b
            if self.region.sign(a) < 0:
                total -= divide(
                    constant[0] * Asin.of(divide(rise, self._root(square))), self._root(-a)
                )
            else:
                side = 1 if self.region.signs(square) <= {0, -1} else self.region.sign(rise)
                size = divide(rise, 2 * self._root(a)) * side + root
                total += divide(constant[0] * side * log(size), self._root(a))
        for pole in poles:
            offset, steepness = self.bases[pole]
            place = divide(-offset, steepness)
            residue = divide(polynomial(rest, place), polynomial(slope(below), place))
            height, gap = polynomial([c, b, a], place), x - place
            line = 2 * height + (2 * a * place + b) * gap
            if self.region.sign(height) < 0:
                size = gap * self.region.sign(gap) * self._root(square)
                total += divide(residue * Asin.of(divide(line, size)), self._root(-height))
            else:
                size = self._log_size(line + 2 * self._root(height) * root) - self._log_size(gap)
                total -= divide(residue * size, self._root(height))
        return total

    def _gaussian(self) -> Number:
        offset, steepness = self.rate
        if self.region.sign(steepness) > 0:
            raise NoClosedFormError
        peak, scale = divide(-offset, steepness), self._root(-steepness * _HALF)
        height = self.top[0] * refine(substitute(self.exponential, {self.x: peak}), self.region)
        return divide(height * sqrt(pi()) * Erf.of(scale * (symbol(self.x) - peak)), 2 * scale)

    def _gamma(self, base: Number) -> Number:
        offset, steepness = self.bases[base]
        shape, decay = self.powers[base] + 1, divide(-self.rate[0], steepness)
        if self.region.signs(shape) != {1} or self.region.sign(decay) < 0:
            raise NoClosedFormError
        height = self.top[0] * substitute(self.exponential, {self.x: divide(-offset, steepness)})
        area = divide(gamma(shape) * power(decay, -shape), steepness)
        return height * area * GammaCdf.of(shape, decay * base)

    def _beta(self, first: Number, second: Number) -> Number:
        """With second = ratio*first + gap."""
        ratio = divide(self.bases[second][1], self.bases[first][1])
        gap = second - ratio * first
        if self.region.sign(gap) < 0:
            return self._beta(second, first)
        a, b = self.powers[first] + 1, self.powers[second] + 1
        scale = divide(power(gap, a + b - 1), self.bases[first][1])
        if self.region.sign(ratio) < 0:
            scale, share = scale * power(-ratio, -a), divide(-ratio * first, gap)
        else:
            scale, share, b = scale * power(ratio, -a), divide(ratio * first, second), 1 - a - b
        if self.region.signs(a) != {1} or self.region.signs(b) != {1}:
            raise NoClosedFormError
        return scale * beta(a, b) * BetaCdf.of(a, b, share)
