"""Averaging over a Beta prior where the number of trials is a symbol."""

import math

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import (
    Formula,
    Number,
    Sympy,
    collect,
    divide,
    symbol,
    symbols_of,
    without,
)
from exactprob.algebra.gamma import factorial
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.powers import Power
from exactprob.algebra.writing import to_sympy


def beta_mean(value: Formula, t: Sympy, a: int, b: int, domain: Domain) -> Number | None:
    """The mean of a sum of terms t^x (1 - t)^y. None if the value is not of that form."""
    powers = [call for call in value.calls if t in call.symbols and isinstance(call, Power)]
    if not all(isinstance(p, Power) and p.base in (symbol(t), 1 - symbol(t)) for p in powers):
        return None
    (below, divisor), *others = collect(value.denominator, powers).items()
    if others:
        return None
    mean: Number = 0
    for degrees, coefficient in collect(value.numerator, powers).items():
        exponents: dict[Number, Number] = {symbol(t): a, 1 - symbol(t): b}
        for power, up, down in zip(powers, degrees, below, strict=True):
            exponents[power.base] += (up - down) * power.exponent
        ratio = divide(coefficient, divisor)
        rest, i = without(ratio.denominator, symbol(t))
        rest, j = without(rest, 1 - symbol(t))
        if t in symbols_of([rest]):
            return None
        x, y = exponents.values()
        for (order,), scale in collect(ratio.numerator, [t]).items():
            shapes = x + order - i, y - j
            if any(not isinstance(shape, Formula) and shape.denominator > 1 for shape in shapes):
                return None
            for is_finite in (compare(shape, ">=", 1) for shape in shapes):
                if is_finite is False:
                    return None
                domain.suppose(is_finite)
            mean += divide(scale, rest) * _beta(*shapes)
    # Written with factorials, a binomial coefficient cancels against the Beta function.
    return divide(mean, _beta(a, b))


def _beta(x: Number, y: Number) -> Number:
    return divide(_gamma(x) * _gamma(y), _gamma(x + y))


def _gamma(x: Number) -> Number:
    """(x - 1)!, by way of the factorial of x's symbolic part, so that near ones cancel."""
    if not isinstance(x, Formula):
        return factorial(x - 1)
    shift = int(to_sympy(x).as_coeff_Add()[0])
    core = x - shift
    above = math.prod([core + step for step in range(1, shift)])
    return divide(factorial(core) * above, math.prod([core + step for step in range(shift, 1)]))
