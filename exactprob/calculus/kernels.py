"""Definite integrals that have a closed form although their integrands have no antiderivative.

The ones with erf are in Ng and Geller, "A table of integrals of the error functions", 1969.
"""

from contextlib import suppress

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    derivative,
    divide,
    has,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import beta, gamma
from exactprob.algebra.powers import Exp, Log, exp, log, pi, power, sqrt
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Atan, Cos, Erf, Sin, Wave
from exactprob.algebra.summands import Summand, line, polynomial, summands_in
from exactprob.calculus.antiderivatives import as_waves
from exactprob.calculus.division import listed
from exactprob.calculus.regions import NoClosedFormError, Region


def known_integral(
    weight: Number, x: Symbol, low: Number | None, high: Number | None, region: Region
) -> Number:
    """As it stands, or after putting u for an exponential in it."""
    try:
        return _by_summands(weight, x, low, high, region)
    except NoClosedFormError:
        calls = [p for p in getattr(weight, "parts", ()) if isinstance(p, Exp) and x in p.symbols]
        slopes = [found[0] for call in sorted(calls, key=str) if (found := line(call.exponent, x))]
        if high is not None:
            raise
    name = Dummy("u")
    u, top = symbol(name), None if low is None else 1
    inside = Region(
        [*region.constraints, compare(u, ">"), top is None or compare(u, "<", 1)], [name]
    )
    for slope in slopes:
        size = slope * region.sign(slope)
        for rate in (-size, size) if low is None else (-size,):
            moved = replaced(weight, {x: (low or 0) + divide(log(u), rate)})
            with suppress(NoClosedFormError):
                return _by_summands(refine(divide(moved, size * u), inside), name, 0, top, region)
    raise NoClosedFormError


def _by_summands(
    weight: Number, x: Symbol, low: Number | None, high: Number | None, region: Region
) -> Number:
    parts = summands_in(weight, x) if weight != 0 else []
    if parts is None:
        raise NoClosedFormError
    return sum(_definite(part, x, low, high, region) for part in parts)


def _definite(
    part: Summand, x: Symbol, low: Number | None, high: Number | None, region: Region
) -> Number:
    """The integral of one summand, which is refused unless it converges by itself."""
    exponent = listed(part.exponent, x)
    if len(exponent) == 3 and not part.powers and region.signs(exponent[2]) == {-1}:
        return _gaussian(part, x, low, high)
    if low == 0 and len(exponent) < 3:
        return _eulerian(part, x, high, region)
    raise NoClosedFormError


def _gaussian(part: Summand, x: Symbol, low: Number | None, high: Number | None) -> Number:
    """exp(-a*(x - peak)^2), times one or two error functions, or a wave."""
    exponent = listed(part.exponent, x)
    a = -exponent[2]
    peak = divide(exponent[1], 2 * a)
    calls = [call for call, times in part.others.items() for _ in range(abs(times))]
    lines = [found for call in calls if (found := line(call.args[0], x))]
    if has(part.scale, x) or len(lines) < len(calls) or min(part.others.values(), default=0) < 1:
        raise NoClosedFormError
    area = part.scale * exp(polynomial(exponent, peak)) * sqrt(divide(pi(), a))
    slopes, middles = [b for b, _ in lines], [b * peak + c for b, c in lines]
    is_whole_line = low is None and high is None
    if is_whole_line and all(isinstance(call, Wave) for call in calls):
        mean: Number = 0
        for angle, (cosines, sines) in as_waves(part).items():
            b, c = line(angle, x) or (0, 0)
            level = cosines * Cos.of(b * peak + c) + sines * Sin.of(b * peak + c)
            mean += exp(divide(-b * b, 4 * a)) * level
        return area * mean
    if not all(isinstance(call, Erf) for call in calls):
        raise NoClosedFormError
    if is_whole_line and len(calls) == 1:
        return area * Erf.of(middles[0] * sqrt(divide(a, a + slopes[0] * slopes[0])))
    if any(middle != 0 for middle in middles) or not {low, high} <= {None, peak}:
        raise NoClosedFormError
    if len(calls) == 1:
        return divide(area * Atan.of(divide(slopes[0], sqrt(a))), pi()) * (
            1 if high is None else -1
        )
    if len(calls) == 2:
        b, c = slopes
        angle = Atan.of(divide(b * c, sqrt(a * (a + b * b + c * c))))
        return divide(area * angle, pi()) * (2 if is_whole_line else 1)
    raise NoClosedFormError


def _eulerian(part: Summand, x: Symbol, high: Number | None, region: Region) -> Number:
    """Powers of log(x) in a Gamma or Beta integral are its derivatives by the power of x."""
    logs = {symbol(x): 0, 1 - symbol(x): 0}
    for call, times in part.others.items():
        if not isinstance(call, Log) or call.args[0] not in logs or times < 0:
            raise NoClosedFormError
        logs[call.args[0]] = times
    scale, _, powers, _ = part._replace(
        powers=dict.fromkeys(logs, 0) | dict(part.powers)
    ).absorbed()
    rate, offset = line(part.exponent, x) or (0, 0)
    names = [Dummy("a"), Dummy("b")]
    shapes = [powers[base] + 1 for base in logs]
    if has(scale, x) or len(powers) > 2 or any(region.signs(s) != {1} or has(s, x) for s in shapes):
        raise NoClosedFormError
    a, b = map(symbol, names)
    if high is None and shapes[1] == 1 and not logs[1 - symbol(x)] and region.signs(rate) == {-1}:
        area = gamma(a) * power(-rate, -a)
    elif high == 1 and rate == 0:
        area = beta(a, b)
    else:
        raise NoClosedFormError
    for name, times in zip(names, logs.values(), strict=True):
        for _ in range(times):
            area = derivative(area, name)
    return scale * exp(offset) * replaced(area, dict(zip(names, shapes, strict=True)))
