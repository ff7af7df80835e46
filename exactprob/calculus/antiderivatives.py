"""Antiderivatives, by the methods of a first course.

Logarithms, inverse functions and cdfs are removed by parts, and products of sines by their sum
formulas. The rest is `hyperexponential`'s. If something is left, a substitution is tried.
"""

from collections.abc import Iterator
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.conditions import compare, truth_at
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Symbol,
    calls_in,
    derivative,
    divide,
    has,
    quotient,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Regularised
from exactprob.algebra.powers import Exp, Log, Power, exp, log, power
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Asin, Atan, Cos, Erf, Sin, Wave
from exactprob.algebra.summands import Summand, coefficients, line, polynomial, summands_in
from exactprob.calculus.division import Coefficients, listed, plus, slope
from exactprob.calculus.hyperexponential import Hyperexponential
from exactprob.calculus.regions import NoClosedFormError, Region

_BY_PARTS = (Log, Atan, Asin, Erf, Regularised)
_MOST_SUBSTITUTIONS = 2  # one inside another
_MOST_BY_PARTS = 12  # powers of such functions in one product


def antiderivative(
    value: Number, x: Symbol, region: Region, depth: int = 0
) -> tuple[Number, Number]:
    """An antiderivative of as much of the value as has one, and what is left of the value."""
    found, rest = _by_rules(value, x, region)
    if rest != 0 and depth < _MOST_SUBSTITUTIONS:
        for start, whole in ((found, rest), (0, value)) if found != 0 else [(0, value)]:
            for new, old, u in _substitutions(whole, x, region):
                if (more := _substituted(whole, x, region, new, old, u, depth)) is not None:
                    return start + more, 0
    return found, rest


def of_polynomial(value: Number, x: Symbol) -> Number | None:
    if not (isinstance(value, Formula) and has(value, x)):
        return value * symbol(x)
    if any(x in call.symbols for call in value.calls):
        return None
    place = value.atoms.index(x)
    if value.bottom.degrees()[place]:
        return None
    scale, top = value.top.integral(place)
    return quotient(value.atoms, top, value.bottom * scale)


def _by_rules(value: Number, x: Symbol, region: Region) -> tuple[Number, Number]:
    if (simple := of_polynomial(value, x)) is not None:
        return simple, 0
    found: Number = 0
    rest: Number = 0
    # Each round takes the summands of the highest degree, whose leavings may cancel lower ones.
    while value != 0:
        limits.time_left()
        parts = summands_in(_rationalised(value, x), x)
        if parts is None or (highest := max(map(_degree, parts))) > _MOST_BY_PARTS:
            return found, rest + value
        value = sum(part.value() for part in parts if _degree(part) < highest)
        for part in (part for part in parts if _degree(part) == highest):
            try:
                done, again, left = _step(part, x, region)
            except NoClosedFormError:
                done, again, left = 0, 0, part.value()
            found, value, rest = found + done, value + again, rest + left
    return found, rest


def _degree(part: Summand) -> int:
    return sum(
        times for call, times in part.others.items() if isinstance(call, _BY_PARTS) and times > 0
    )


def _rationalised(value: Number, x: Symbol) -> Number:
    """With no square root in a sum that divides."""
    for call in calls_in(value.denominator):
        if isinstance(call, Power) and call.is_radical and call.order == 2 and x in call.symbols:
            conjugate = replaced(value.denominator, {call: -symbol(call)})
            return _rationalised(
                divide(value.numerator * conjugate, value.denominator * conjugate), x
            )
    return value


def _step(part: Summand, x: Symbol, region: Region) -> tuple[Number, Number, Number]:
    """What is integrated, what is to be integrated next, and what cannot be."""
    if not part.others:
        found, rest = Hyperexponential(part, x, region).reduced()
        return found, 0, rest
    if all(isinstance(call, Wave) and times > 0 for call, times in part.others.items()):
        return _of_waves(part, x), 0, 0
    call = max(part.others, key=lambda call: (isinstance(call, _BY_PARTS), part.others[call]))
    times, rise = part.others[call], call.derivative(x)
    factor = symbol(call) ** times
    other = part._replace(others={c: n for c, n in part.others.items() if c != call}).value()
    if not has(ratio := refine(divide(other, rise), region), x) and times != -1:
        return divide(ratio * factor * symbol(call), times + 1), 0, 0
    if not isinstance(call, _BY_PARTS) or times < 0:
        raise NoClosedFormError
    whole, rest = _by_rules(other, x, region)
    pieces = summands_in(whole, x) or []
    # A part that has gained such a function would only lead back here.
    plain = sum(piece.value() for piece in pieces if _degree(piece) <= _degree(part) - times)
    found, left = plain * factor, other - derivative(plain, x) if plain != whole else rest
    if left != 0 and not has(ratio := refine(divide(left, rise), region), x):
        found, left = found + divide(ratio * factor * symbol(call), times + 1), 0
    again = -plain * times * raised(symbol(call), times - 1) * rise
    return found, refine(again, region), left * factor


def _of_waves(part: Summand, x: Symbol) -> Number:
    """A polynomial, times exp(a*x), times sines and cosines of linear angles."""
    growth = line(part.exponent, x)
    if part.powers or growth is None:
        raise NoClosedFormError
    total: Number = 0
    for angle, (cosines, sines) in as_waves(part).items():
        frequency = line(angle, x)
        if frequency is None:
            raise NoClosedFormError
        a, b = growth[0], frequency[0]
        if a == 0 and b == 0:
            level = cosines * Cos.of(angle) + sines * Sin.of(angle)
            total += level * (of_polynomial(polynomial(listed(part.scale, x), symbol(x)), x) or 0)
            continue
        parts = listed(part.scale, x)
        cosine: Coefficients = []
        sine: Coefficients = []
        while parts:  # by parts, until the polynomial is used up
            size = a * a + b * b
            cosines, sines = (
                divide(a * cosines - b * sines, size),
                divide(b * cosines + a * sines, size),
            )
            cosine, sine = plus(cosine, parts, cosines), plus(sine, parts, sines)
            parts = plus([], slope(parts), -1)
        total += polynomial(cosine, symbol(x)) * Cos.of(angle) + polynomial(
            sine, symbol(x)
        ) * Sin.of(angle)
    return total * exp(part.exponent)


def as_waves(part: Summand) -> dict[Number, tuple[Number, Number]]:
    """A product of sines and cosines as a sum: each angle, with its cosine's and sine's multiples."""
    waves: dict[Number, tuple[Number, Number]] = {0: (1, 0)}
    for call, times in part.others.items():
        for _ in range(times):
            waves = _times_wave(waves, call)
    return waves


def _times_wave(
    waves: dict[Number, tuple[Number, Number]], wave: Call
) -> dict[Number, tuple[Number, Number]]:
    found: dict[Number, tuple[Number, Number]] = {}
    for angle, (c, s) in waves.items():
        for side in (1, -1):
            more = (c, s) if isinstance(wave, Cos) else (-s * side, c * side)
            key = angle + wave.args[0] * side
            before = found.get(key, (0, 0))
            found[key] = before[0] + divide(more[0], 2), before[1] + divide(more[1], 2)
    return found


def _substitutions(
    value: Number, x: Symbol, region: Region
) -> Iterator[tuple[Number, Number, Dummy]]:
    """A new variable in terms of x, x in terms of it, and its name."""
    inside = sorted(
        (p for p in getattr(value, "parts", ()) if isinstance(p, Call) and x in p.symbols), key=str
    )
    degrees: dict[int, None] = {}
    for call in inside:
        name = Dummy("u")
        u, found = symbol(name), line(call.args[0], x)
        if (
            found
            and isinstance(call, Exp | Log | Power)
            and not has(call.args[-1] if isinstance(call, Power) else 0, x)
        ):
            inverse = (
                log(u)
                if isinstance(call, Exp)
                else exp(u)
                if isinstance(call, Log)
                else power(u, divide(1, call.exponent))
            )
            yield symbol(call), divide(inverse - found[1], found[0]), name
        elif isinstance(call, Exp) and not has(
            degree := divide(derivative(call.exponent, x) * symbol(x), call.exponent), x
        ):
            degrees |= {degree: None} if isinstance(degree, int) else {}
        elif isinstance(call, Power) and len(coefficients(call.base, x) or ()) > 2:
            degrees[len(coefficients(call.base, x) or ()) - 1] = None
    if len(signs := region.signs(symbol(x)) - {0}) == 1:
        for degree in degrees:
            name, side = Dummy("u"), min(signs)
            yield (
                raised(symbol(x) * side, degree),
                power(symbol(name), Fraction(1, degree)) * side,
                name,
            )


def _substituted(
    value: Number, x: Symbol, region: Region, new: Number, old: Number, u: Dummy, depth: int
) -> Number | None:
    known = [truth_at(constraint, {x: old}) for constraint in region.constraints]
    is_positive = not (isinstance(new, Formula) and isinstance(new.as_atom, Log))
    inside = Region(
        [*known, compare(symbol(u), ">") if is_positive else True], {*region.continuous, u}
    )
    moved = refine(replaced(value, {x: old}) * derivative(old, u), inside)
    found, rest = antiderivative(moved, u, inside, depth + 1)
    return refine(replaced(found, {u: new}), region) if rest == 0 else None
