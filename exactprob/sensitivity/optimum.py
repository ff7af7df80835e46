"""The least and the greatest value of a formula over its symbols' domain."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.bernstein import coefficients
from exactprob.algebra.conditions import Whole, compare, every, formulas_in
from exactprob.algebra.domain import Domain, wholes_in
from exactprob.algebra.extremes import Climber, UndecidedError
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    has,
    symbol,
    symbols_of,
)
from exactprob.algebra.intervals import Span
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.rounding import floor
from exactprob.algebra.solutions import Range, whole_ranges
from exactprob.algebra.solver import Solver, some_points
from exactprob.calculus.asymptotics import Endpoint
from exactprob.errors import LimitError, OutOfReachError, UndefinedError
from exactprob.inference.roots import (
    corners,
    is_inside,
    limit_at,
    roots,
    smooth_stretches,
    value_at,
    where,
)
from exactprob.libraries import sympy

_MOST_CORNERS = 64
_SOLVER_SECONDS = 1.0
_SOLVER_SYMBOLS = 5


class Extreme(NamedTuple):
    value: Number | None  # None if infinite
    points: list[dict[Symbol, Number]]  # where it is attained; none if it is only approached
    exact: bool = True  # otherwise only a bound


def extremes_of(formula: Formula, domain: Provisos) -> tuple[Extreme, Extreme]:
    constraints = [*domain.about(formula.symbols), *domain.conditions()]
    names = symbols_of([formula, *formulas_in(every(constraints))])
    wholes = set(wholes_in(every(constraints)))
    if len(names) == 1 and wholes <= {Whole(symbol(name)) for name in names}:
        [name] = names
        return _in_one_symbol(formula, name, where(every(constraints), name), bool(wholes))
    if not formula.is_plain or wholes:
        raise OutOfReachError(
            "over several symbols, this has to be a quotient of polynomials in real ones; give some "
            "of them values, or for a count name the range to search, as in `over n in 1..50`"
        )
    if not all(part.is_plain for part in formulas_in(every(constraints))):
        raise OutOfReachError("the symbols' ranges are not polynomial; give some of them values")
    low, high = _highest(-formula, domain), _highest(formula, domain)
    return low._replace(value=None if low.value is None else -low.value), high


def _in_one_symbol(
    formula: Formula, name: Symbol, ranges: list[Range], is_count: bool
) -> tuple[Extreme, Extreme]:
    """They lie at the ends, at the breaks, or where the derivative is 0."""
    if is_count:
        runs = whole_ranges(ranges)
        ranges = [Range(low, high, low is not None, high is not None) for low, high in runs]
    candidates = [found for span in ranges for found in _candidates(formula, name, span, is_count)]
    if not candidates:
        raise UndefinedError(f"no value of {name} is allowed")

    def best(sign: int) -> Extreme:
        if any(value == sign * infinity() for value, _ in candidates):
            return Extreme(None, [])
        finite = [(value, point) for value, point in candidates if not has(value, Infinity())]
        top = finite[0][0]
        for value, _ in finite[1:]:
            if compare(sign * value, ">", sign * top):
                top = value
        points = (p for value, p in finite if p is not None and compare(value, "=", top))
        return Extreme(top, [{name: point} for point in dict.fromkeys(points)])

    return best(-1), best(1)


def _candidates(
    formula: Formula, name: Symbol, span: Range, is_count: bool
) -> Iterator[tuple[Number, Number | None]]:
    """Values, each with the point at which it is reached, or None if it is only approached."""
    points = corners(formula, name, span)
    for stretch in smooth_stretches(formula, name, span):
        slope = derivative(formula, name)
        if slope == 0:
            raise OutOfReachError(f"the value stays the same as {name} moves")
        points += roots(slope, name, stretch)
        for end in (Endpoint(stretch.low, 1), Endpoint(stretch.high, -1)):
            if end.point is None or not is_count:
                yield limit_at(formula, name, end), None
    if is_count:  # it is monotone between these points, so only their neighbours matter
        near = [floor(point) + step for point in points for step in (-1, 0, 1)]
        points = [n for n in near if is_inside(n, span) or n in (span.low, span.high)]
    for point in points:
        if (value := value_at(formula, name, point)) is not None:
            yield value, point


def _highest(formula: Formula, domain: Provisos) -> Extreme:
    """At a corner if the Bernstein coefficients say so, else by z3, else just their bound."""
    spans = [domain.spans.get(atom, Span()) for atom in formula.bare_symbols]
    bound, corners = _by_coefficients(formula, spans)
    for corner in corners:
        if domain.allows(corner):
            return Extreme(bound, [corner])
    if ends := _better_ends(formula, domain):
        rest = formula.at(ends)
        best = _highest(rest, domain) if isinstance(rest, Formula) else Extreme(rest, [{}])
        return best._replace(
            points=[_completed(point | ends, formula, domain) for point in best.points]
        )
    needs = [*domain.about(formula.symbols), *domain.conditions()]
    if len(formula.atoms) <= _SOLVER_SYMBOLS:
        height = symbol(sympy.Symbol("the height"))
        solver = Solver([*needs, compare(height, "=", formula)])
        try:
            climber = Climber(solver, height, _SOLVER_SECONDS)
            top, attained = climber.supremum()
            if top is None or not (attained and climber.reaches("=", top)):
                return Extreme(top, [])
            return Extreme(
                top, [{atom: solver.value(symbol(atom)) for atom in formula.bare_symbols}]
            )
        except UndecidedError:
            pass
    if bound is None:
        raise LimitError("no bound was found; give each symbol a closed range, or some a value")
    # A corner that the domain leaves out is still approached, but the bound may be met elsewhere.
    approached = bool(corners) and not domain.others
    gap = formula.numerator - bound * formula.denominator
    return Extreme(bound, [], exact=approached and domain.plainly(compare(gap, "!=")) is True)


def _better_ends(formula: Formula, domain: Provisos) -> dict[Symbol, Number]:
    """Where each symbol is best, if the formula only rises with it or only falls."""
    if domain.others or domain.conditions() or 0 in domain.signs(formula.denominator):
        return {}
    ends: dict[Symbol, Number] = {}
    for name in formula.bare_symbols:
        limits.time_left()
        low, high, low_closed, high_closed = domain.spans.get(name, Span())
        if low is not None and high is not None and low_closed and high_closed:
            signs = domain.signs(derivative(formula, name))
            if not {-1, 1} <= signs:
                ends[name] = high if 1 in signs else low
    return ends


def _completed(
    point: dict[Symbol, Number], formula: Formula, domain: Domain
) -> dict[Symbol, Number]:
    """With a value for each symbol that has ceased to matter."""
    idle = [name for name in formula.bare_symbols if name not in point]
    full = point | (some_points(every(domain.about(idle)), idle, 1)[0] if idle else {})
    return {name: full[name] for name in formula.bare_symbols}


def _by_coefficients(
    formula: Formula, spans: list[Span]
) -> tuple[Fraction | None, list[dict[Symbol, Number]]]:
    """The formula is a weighted mean of the ratios of these coefficients, so none exceeds the most."""
    degrees = list(map(max, formula.top.degrees(), formula.bottom.degrees()))
    tops, bottoms = (coefficients(part, spans, degrees) for part in (formula.top, formula.bottom))
    if tops is None or bottoms is None or any(span.high is None for span in spans):
        return None, []
    tops, bottoms = (-tops, -bottoms) if bottoms.sum() < 0 else (tops, bottoms)
    if (bottoms < 0).any() or (tops[bottoms == 0] != 0).any():
        return None, []
    cells = np.flatnonzero(bottoms.ravel() != 0)
    pairs = list(zip(tops.ravel()[cells], bottoms.ravel()[cells], strict=True))
    top, bottom = max(pairs, key=lambda pair: Fraction(*pair))
    corners: list[dict[Symbol, Number]] = []
    highest = [cell for cell, (a, b) in zip(cells, pairs, strict=True) if a * bottom == top * b]
    for cell in highest[:_MOST_CORNERS]:
        places = list(zip(np.unravel_index(cell, tops.shape), degrees, spans, strict=True))
        if all(index in (0, degree) for index, degree, _ in places):
            ends = (span.high if index else span.low for index, _, span in places)
            corners.append(
                dict(
                    zip(formula.bare_symbols, (end for end in ends if end is not None), strict=True)
                )
            )
    return Fraction(top, bottom), corners
