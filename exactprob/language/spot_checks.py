"""Comparing two formulas by their values, where no rule shows that they are the same.

A closed form and a held sum are such a pair, and so are asin(r) and atan(r/sqrt(1 - r^2)). Their
difference is worked out at points all over the domain, exactly or in proved digits. It must vanish
to far more digits than anything in it is written with, so no rounded number passes for an exact one.
"""

import random
from collections.abc import Iterator
from fractions import Fraction

from exactprob.algebra.balls import approximate, enclosures, is_held
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import every, formulas_in, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Symbol,
    calls_in,
    is_constant,
    simplest,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import Gamma
from exactprob.algebra.powers import Exp, Power
from exactprob.algebra.rounding import Floor
from exactprob.algebra.summands import substitute, summands
from exactprob.errors import NotRealError, OutOfReachError

_NEAR, _FAR = 9, 4  # points
_NEAR_REACH, _MOST_REACH = 20, 10_000
_TRIES = 200
_BITS = 100  # about 30 digits
_MOST_BITS, _MOST_BITS_IF_HELD = 20_000, 600


def vanishes_at_points(gap: Formula, domain: Domain) -> bool | None:
    """None if that cannot be told, as for a step function, which may differ from 0 on one step."""
    has_steps = any(isinstance(part, Floor) for part in gap.parts)
    inner = [arg for call in _calls(gap) for arg in call.args]
    largest = max(map(_largest_numeral, inner), default=1)
    bits = _BITS + 4 * max(largest, _largest_numeral(gap)).bit_length()
    # choose(n, 50) is 0 at every small n, so some points lie beyond every number that is written.
    far = 4 * max(largest, int(gap.top.total_degree()))
    verdict: bool | None = None if has_steps or (gap.symbols and far > _MOST_REACH) else True
    for part, value in by_branch(gap, domain):
        names = symbols_of([value])
        reaches = [[2 + k * k * _NEAR_REACH // _NEAR**2 for k in range(_NEAR)]]
        if names and _NEAR_REACH < far <= _MOST_REACH:
            reaches.append([far] * _FAR)
        for group in reaches:
            found = []
            for point in _points(names, part, group):
                found.append(_vanishes_at(value, point, bits))
                if found[-1] is False:
                    return False
            needed = len(group) * 2 // 3 if names else 1
            if value != 0 and found.count(True) < needed and not part.is_empty():
                verdict = None
    return verdict


def _calls(value: Number) -> Iterator[Call]:
    """Those at any depth, even inside a sum or an integral."""
    for call in calls_in(value):
        yield call
        for arg in call.args:
            yield from _calls(arg)


def _largest_numeral(value: Number) -> int:
    if isinstance(value, Formula):
        return max(abs(int(c)) for side in (value.top, value.bottom) for c in side.coeffs())
    return max(abs(value.numerator), value.denominator)


def _bits_to_saturate(value: Formula) -> float:
    """Phi(30) is within exp(-450) of 1, so telling them apart takes that many more digits."""
    factors = [call for call in value.calls if isinstance(call, Exp | Power | Gamma)]
    args = [arg for call in _calls(value) if call not in factors for arg in call.args]
    sizes = (abs(approximate(a)) if is_constant(a) else _largest_numeral(a) for a in args)
    return 4 * min(max(sizes, default=0), _MOST_BITS) ** 2


def _points(
    names: frozenset[Symbol], domain: Domain, reaches: list[int]
) -> Iterator[dict[Symbol, Number]]:
    """One within each reach of the ends of the symbols' ranges. They are the same every time."""
    needs = every(domain.about(names))
    everyone = sorted(names | symbols_of(formulas_in(needs)), key=str)
    seen: list[dict[Symbol, Number]] = []
    choices = random.Random(0)
    for turn in range(_TRIES if names else 1):
        reach = reaches[len(seen)] + turn // 20
        point = {name: _value_of(name, domain, reach, choices) for name in everyone}
        if point not in seen and (not names or truth_at(needs, point) is True):
            seen.append(point)
            yield point
        if len(seen) == len(reaches):
            return


def _value_of(name: Symbol, domain: Domain, reach: int, choices: random.Random) -> Number:
    low, high, *_ = domain.span(symbol(name))
    if low is None:
        low = (reach if high is None else high) - 2 * reach
    if high is None:
        high = low + (reach if domain.span(symbol(name)).low is not None else 2 * reach)
    value = low + (high - low) * Fraction(choices.randrange(1, 97), 97)
    return round(value) if domain.is_count(name) else simplest(Fraction(value))


def _vanishes_at(gap: Number, point: dict[Symbol, Number], bits: int) -> bool | None:
    try:
        value = substitute(gap, point)
    except NotRealError:
        return False
    except (ZeroDivisionError, OutOfReachError):
        return None
    if not isinstance(value, Formula):
        return value == 0
    top = value.numerator
    if not isinstance(top, Formula):
        return False
    if _is_apart(next(enclosures(top), None)):
        return False
    needed = bits + _bits_to_saturate(top)
    if not needed <= (_MOST_BITS_IF_HELD if is_held(top) else _MOST_BITS):
        return None
    bits = int(needed)
    terms = [term.value() for term in summands(top, lambda call: True) or []]
    tolerance = min(map(_least_size, terms)) / 2**bits
    for low, high in enclosures(top, bits + _BITS // 2):
        if _is_apart((low, high)):
            return False
        if high - low < tolerance:
            return True
    return None


def _is_apart(bounds: tuple[Fraction, Fraction] | None) -> bool:
    return bounds is not None and not bounds[0] <= 0 <= bounds[1]


def _least_size(term: Number) -> Fraction:
    if not isinstance(term, Formula):
        return abs(Fraction(term))
    sizes = (min(abs(low), abs(high)) for low, high in enclosures(term) if low * high > 0)
    return next(sizes, Fraction(0))
