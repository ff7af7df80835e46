"""Every root of a function of one symbol, and so where any condition on that symbol holds.

By Rolle's theorem, a smooth function is monotone between the roots of its derivative. It has one root
there if its ends differ in sign, and otherwise none. So we differentiate until algebra can find the
roots, and work back. x + exp(x) has the derivative 1 + exp(x), which has no root; it runs from -oo
to oo, so it has exactly one. A root with no closed form is held as a `Crossing`.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cmp_to_key

from exactprob import limits
from exactprob.algebra import solutions
from exactprob.algebra.balls import infinity
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import (
    RELATIONS,
    Sign,
    Truth,
    compare,
    every,
    formulas_in,
    negate,
    signs_in,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    factorised,
    has,
    symbol,
    symbols_of,
)
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.one_sided_limits import Approach
from exactprob.algebra.powers import Exp, Log, Power
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import floor
from exactprob.algebra.solutions import Range
from exactprob.algebra.special import Asin, Atan, BetaCdf, Erf, GammaCdf, InverseErf, Wave
from exactprob.algebra.summands import substitute
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import Crossing, Integral
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.regions import NoClosedFormError, Region
from exactprob.errors import NotRealError, OutOfReachError
from exactprob.libraries import sympy


def where(truth: Truth, x: Symbol) -> list[Range]:
    """The solutions of a condition on one symbol, from left to right, whole or not."""
    if all(formula.is_plain for formula in formulas_in(truth)):
        return solutions.where(truth)
    found: list[Range] = []
    for part in split(truth, Domain()):
        signs = list(signs_in(every(part.constraints)))
        ranges = solutions.where(every(sign for sign in signs if sign.formula.is_plain))
        for sign in (sign for sign in signs if not sign.formula.is_plain):
            ranges = _union(r for span in ranges for r in _restricted(span, sign, x))
        found += ranges
    return _union(found)


def decided(truth: Truth, domain: Domain) -> Truth:
    """True or False, for a condition on one symbol that holds everywhere or nowhere.

    Any other is left as it is, and so is a polynomial one, which the domain can decide.
    """
    names = symbols_of(formulas_in(truth))
    known = every(domain.about(names))
    formulas = list(formulas_in(every([truth, known])))
    if len(symbols_of(formulas)) != 1 or not any(c.symbols for f in formulas for c in f.calls):
        return truth
    [x] = symbols_of(formulas)
    for verdict, contrary in ((False, truth), (True, negate(truth))):
        with suppress(OutOfReachError):
            ranges = where(every([known, contrary]), x)
            if not (solutions.whole_ranges(ranges) if domain.is_count(x) else ranges):
                return verdict
    return truth


def _restricted(span: Range, condition: Sign, x: Symbol) -> Iterator[Range]:
    formula, holds = condition.formula, RELATIONS[condition.relation]
    for stretch in smooth_stretches(formula, x, span):
        zeros = roots(formula, x, stretch)
        if holds(0, 0):
            yield from (Range(zero, zero) for zero in zeros)
        for gap in _cut(stretch, zeros):
            if holds(_sign(substitute(formula, {x: _inner(gap)})), 0):
                yield gap
    for point in corners(formula, x, span):
        value = value_at(formula, x, point)
        if value is not None and holds(_sign(value), 0):
            yield Range(point, point)


def corners(value: Number, x: Symbol, span: Range) -> list[Number]:
    """The points of a range that lie in no smooth stretch: its own ends, and the breaks."""
    ends = ((span.low, span.low_attained), (span.high, span.high_attained))
    closed = [end for end, is_closed in ends if is_closed and end is not None]
    return _ordered([*closed, *_breaks(value, x, span)])


def smooth_stretches(value: Number, x: Symbol, span: Range) -> list[Range]:
    """The open intervals of a range on which a formula is real and smooth."""
    gaps = _cut(span, _breaks(value, x, span))
    return [gap for gap in gaps if _is_real(value, x, gap)]


def _is_real(value: Number, x: Symbol, gap: Range) -> bool:
    point = _inner(gap)
    for call in value.parts if isinstance(value, Formula) else ():
        if isinstance(call, Power) and has(call.exponent, x):
            base = value_at(call.base, x, point)
            if base is not None and compare(base, "<"):  # it is real at whole numbers only
                raise _refusal(symbol(call), x)
    return value_at(value, x, point) is not None


def _breaks(value: Number, x: Symbol, span: Range) -> list[Number]:
    """The inner points at which a formula may not be smooth."""
    if not (isinstance(value, Formula) and has(value, x)) or _is_point(span):
        return []
    edges = [value.denominator]
    for call in (call for call in value.calls if x in call.symbols):
        edges += _edges(call, x)
    points = [
        point
        for edge in edges
        if has(edge, x)
        for stretch in smooth_stretches(edge, x, span)
        for point in roots(edge, x, stretch)
    ]
    for call in value.calls:
        for arg in _operands(call):
            points += _breaks(arg, x, span)
    return _ordered(points)


def _operands(call: Call) -> tuple[Number, ...]:
    return call.args[1:] if isinstance(call, Integral) else call.args


def _edges(call: Call, x: Symbol) -> list[Number]:
    """A function is smooth wherever none of these is 0."""
    last = call.args[-1]
    if isinstance(call, Exp | Erf | Wave | Atan):
        return []
    if isinstance(call, Power):
        return [call.base]
    if isinstance(call, Log | GammaCdf):
        return [last]
    if isinstance(call, BetaCdf):
        return [last, 1 - last]
    if isinstance(call, Asin | InverseErf):
        return [1 + last, 1 - last]
    if isinstance(call, Integral) and not has(call.body, x):
        return []
    raise _refusal(symbol(call), x)


def roots(value: Number, x: Symbol, span: Range, depth: int = 0) -> list[Number]:
    """The roots inside an interval on which the formula is smooth. The constant 0 has none."""
    factors = (f for f, times in factorised(value)[1] if times > 0 and has(f, x))
    return _ordered(root for factor in factors for root in _of_factor(factor, x, span, depth))


def _of_factor(factor: Formula, x: Symbol, span: Range, depth: int) -> list[Number]:
    if factor.is_plain:
        zeros = (zero.low for zero in solutions.where(Sign(factor, "=")))
        return [zero for zero in zeros if zero is not None and is_inside(zero, span)]
    domain = Domain(_bounds(span, x))
    if 0 not in domain.signs(factor):
        return []
    with suppress(UnsolvedError):
        solved = isolate(Sign(factor, "="), x, domain)
        points = (found[1] for sign in signs_in(solved) if (found := bound_in(sign, x)))
        return [p for p in points if is_inside(p, span) and truth_at(solved, {x: p})]
    return _by_rolle(factor, x, span, depth)


def _by_rolle(factor: Formula, x: Symbol, span: Range, depth: int) -> list[Number]:
    if depth > limits.ROOT_DERIVATIVES:
        raise _refusal(factor, x)
    # Dividing by an exponential keeps the roots, and may leave a shorter derivative.
    scales = [symbol(call) for call in factor.calls if isinstance(call, Exp) and x in call.symbols]
    forms = [factor, *(divide(factor, scale) for scale in scales)]
    value = min(forms, key=lambda form: _length(derivative(form, x), x))
    turns = roots(derivative(value, x), x, span, depth + 1)
    signs = [
        _sign(limit_at(value, x, Endpoint(span.low, 1))),
        *(_sign(substitute(value, {x: turn})) for turn in turns),
        _sign(limit_at(value, x, Endpoint(span.high, -1))),
    ]
    found = [turn for turn, sign in zip(turns, signs[1:], strict=False) if sign == 0]
    for gap, (first, last) in zip(_cut(span, turns), itertools.pairwise(signs), strict=True):
        if first * last < 0:
            found.append(_only_root(value * last, x, gap))
    return found


def _length(value: Number, x: Symbol) -> int:
    factors = (f for f, times in factorised(value)[1] if times > 0 and has(f, x))
    return sum(len(factor.top) - 1 for factor in factors if not factor.is_plain)


def _only_root(rising: Number, x: Symbol, gap: Range) -> Number:
    for guess in (0, 1, -1):  # where exp, log and erf have rational values
        if is_inside(guess, gap) and substitute(rising, {x: guess}) == 0:
            return guess
    return symbol(Crossing.over(rising, x, gap.low, gap.high))


def limit_at(value: Number, x: Symbol, end: Endpoint) -> Number:
    """What a formula in one symbol tends to at the end of a smooth stretch. It may be infinite."""
    with suppress(NoClosedFormError):
        return tends_to(value, x, end, Region((), [x]))
    point = -end.side * sympy.oo if end.point is None else to_sympy(end.point)
    found = Approach(x, point, end.side).limit(value, Ledger())
    return from_sympy(found) if found.is_finite else int(sympy.sign(found)) * infinity()


def value_at(value: Number, x: Symbol, point: Number) -> Number | None:
    """None where it is undefined."""
    try:
        return refine(substitute(value, {x: point}), Domain())
    except (ZeroDivisionError, NotRealError):
        return None


def is_inside(point: Number, span: Range) -> bool:
    above = span.low is None or compare(point, ">", span.low)
    return bool(above and (span.high is None or compare(point, "<", span.high)))


def _is_point(span: Range) -> bool:
    return span.low is not None and span.low == span.high


def _bounds(span: Range, x: Symbol) -> list[Truth]:
    ends = ((">", span.low), ("<", span.high))
    return [compare(symbol(x), relation, end) for relation, end in ends if end is not None]


def _cut(span: Range, points: list[Number]) -> list[Range]:
    """The open intervals that some inner points leave."""
    ends = [] if _is_point(span) else [span.low, *points, span.high]
    return [Range(low, high, False, False) for low, high in itertools.pairwise(ends)]


def _inner(gap: Range) -> Number:
    """A fraction inside an open interval."""
    if gap.low is None:
        return 0 if gap.high is None else floor(gap.high) - 1
    scale = 1
    while not is_inside(point := divide(floor(gap.low * scale) + 1, scale), gap):
        limits.time_left()
        scale *= 16
    return point


def _sign(value: Number) -> int:
    if compare(value, ">"):
        return 1
    return -1 if compare(value, "<") else 0


def _ordered(points: Iterable[Number]) -> list[Number]:
    def order(a: Number, b: Number) -> int:
        return _sign(a - b)

    found = sorted(dict.fromkeys(points), key=cmp_to_key(order))
    return [*found[:1], *(b for a, b in itertools.pairwise(found) if compare(a, "!=", b))]


def _union(ranges: Iterable[Range]) -> list[Range]:
    """Ranges that do not overlap, in order, with those that touch joined."""

    def order(a: Range, b: Range) -> int:
        if a.low is None or b.low is None:
            return -1 if a.low is None else 1
        return _sign(a.low - b.low) or (-1 if a.low_attained else 1)

    joined: list[Range] = []
    for span in sorted(ranges, key=cmp_to_key(order)):
        last = joined[-1] if joined else None
        if last and last.high == span.low and (last.high_attained or span.low_attained):
            joined[-1] = last._replace(high=span.high, high_attained=span.high_attained)
        else:
            joined.append(span)
    return joined


def _refusal(value: Number, x: Symbol) -> OutOfReachError:
    return OutOfReachError(
        f"no way is known to tell where {to_sympy(value)} rises and falls as {x} moves; "
        f"for a count, use `smallest`, or name a range, as in `over {x} in 1..50`"
    )
