"""Whether a moment program has a distribution, its exact bound, and a distribution that reaches that.

The bound and its dual agree only if the stated means lie inside the set of possible ones. On its edge,
as with Var(X) = 0, some combination of the rows is never negative and has the mean 0. All weight then
lies where that is 0, so the support is narrowed to there, until the means are inside or nothing is
left. (Borwein and Wolkowicz, "Facial reduction for a cone-convex programming problem", 1981.)
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactprob.algebra.balls import sign_of
from exactprob.algebra.formula import Dummy, Formula, Number, divide, replaced, simplest, symbol
from exactprob.beliefs import certify
from exactprob.beliefs.parametric import Tracer
from exactprob.errors import OutOfReachError
from exactprob.moments import contacts
from exactprob.moments.exchange import Tableau, climb
from exactprob.moments.programs import MomentProgram, Optimum, Segment, Site, lies_above, totals
from exactprob.moments.univariate import near, remainder, roots, slope, trimmed, value_at

PointMasses: TypeAlias = list[tuple[int, Number, Number]]  # each world and x, with its probability

_NEARER = 400  # halvings of the distance to a limit


class Interior(NamedTuple):
    """A program whose means lie inside what its support allows, and some points that show it."""

    program: MomentProgram
    points: Sequence[Site]


class MomentBound(NamedTuple):
    value: Number | None  # None if there is no bound
    reached_by: PointMasses | None = None  # None if it is only approached
    is_exact: bool = True  # or else it is only a bound
    multipliers: Sequence[Number] = ()


def interior(program: MomentProgram) -> Interior | None:
    """The program on the support that its rows leave, or None if no distribution meets them."""
    while program.segments:
        plain = program.with_gain(0)
        spread = [site for segment in plain.segments for site in _spread(segment)]
        # How much of a distribution that is spread everywhere can be part of one that meets the rows?
        *everywhere, _ = totals([(site, 1) for site in (*spread, *plain.slacks())])
        either_way = [Site((*(side * c for c in everywhere), side)) for side in (1, -1)]
        plain = plain._replace(extra=either_way)
        likely = [site for segment in plain.segments for site in _likely(segment)]
        tableau = Tableau(plain.size, [*likely, *plain.sites(), *spread])
        if (refutation := tableau.refutation()) is not None:
            certify.require(lies_above(plain._replace(extra=()), refutation, Tracer()))
            return None
        found = climb(plain, tableau, until_positive=True)
        if found and not found.weights and sign_of(found.multipliers[-1]) >= 0:
            raise OutOfReachError("these moments are too near the edge of what is possible to tell")
        if found is None or sign_of(found.multipliers[-1]) > 0:
            return Interior(program, [s for s in tableau.sites if s.segment and not s.is_limit])
        is_on_edge = not sign_of(found.multipliers[-1])
        narrower = _where_touching(program, plain, found.multipliers) if is_on_edge else None
        if narrower is None:
            return None
        program = narrower
    return None


def _spread(segment: Segment) -> Iterator[Site]:
    """Enough simple points to tell its polynomials from 0."""
    low, high, count = segment.low, segment.high, max(map(len, segment.polynomials))
    if segment.is_point and low is not None:
        yield segment.site(low)
    elif low is None or high is None:
        end, side = (low, 1) if high is None else (high, -1)
        start = -(count // 2) - 1 if end is None else side * math.floor(side * near(end))
        yield from (segment.site(start + side * step) for step in range(1, count + 1))
    elif segment.is_whole:
        yield from (segment.site(low + step) for step in range(1, count + 1))
    else:
        gap = near(high - low) / (count + 1)
        unit = Fraction(10) ** math.floor(math.log10(gap.numerator) - math.log10(gap.denominator))
        places = (round((near(low) + gap * step) / unit) for step in range(1, count + 1))
        yield from (segment.site(simplest(unit * place)) for place in places)


def _likely(segment: Segment) -> Iterator[Site]:
    """The points at which a row is 0, such as the mean, and the mean plus or minus the sd."""
    name = Dummy("x")
    for row in () if segment.is_point else segment.polynomials:
        for root in roots(value_at(row, symbol(name)), name, Tracer()) if len(row) <= 3 else ():
            x = simplest(near(root).limit_denominator(10)) if isinstance(root, Formula) else root
            if segment.has(x):
                yield segment.site(x)


def _where_touching(
    program: MomentProgram, priced: MomentProgram, multipliers: Sequence[Number]
) -> MomentProgram | None:
    """The program on just the places where this dual polynomial touches the gain of `priced`."""
    relations = list(program.relations)
    for row, relation in enumerate(relations):
        if sign_of(multipliers[row]):
            if relation == ">":
                return None
            relations[row] = "="
    segments = []
    for segment, twin in zip(program.segments, priced.segments, strict=True):
        excess = trimmed(twin.excess(multipliers), Tracer())
        if segment.is_point and segment.low is not None:
            segments += [] if sign_of(value_at(excess, segment.low)) else [segment]
        elif not excess:
            segments.append(segment)
        else:
            segments += [segment._replace(low=x, high=x) for x in _tangent_points(segment, excess)]
    return MomentProgram(segments, relations)


def _tangent_points(segment: Segment, excess: Sequence[Number]) -> list[Number]:
    if segment.is_whole:
        beside = {math.floor(x) + step for x in segment.minima(excess) for step in (0, 1)}
        return [k for k in sorted(beside) if segment.has(k) and not sign_of(value_at(excess, k))]
    common, rest = excess, slope(excess)
    while rest:
        common, rest = rest, trimmed(remainder(common, rest), Tracer())
    name = Dummy("x")
    monic = value_at([divide(c, common[-1]) for c in common], symbol(name))
    return [x for x in dict.fromkeys(roots(monic, name, Tracer())) if segment.has(x)]


def distribution(inside: Interior) -> PointMasses:
    """One that meets the rows. Each limit gives way to points that are ever nearer to it."""
    program = inside.program.with_gain(0)
    strict = [(program.slack(row), 1) for row, r in enumerate(program.relations) if r == ">"]
    margin = [Site((*totals(strict)[:-1], 1))] if strict else []
    tableau = Tableau(program.size, [*inside.points, *program.slacks(), *margin])
    for step in range(_NEARER):
        if tableau.refutation() is None:
            weights = tableau.weights() if not strict else _with_margin(tableau)
            if weights:
                return _checked(program, weights)
        for segment in program.segments:
            tableau.sites += map(segment.site, () if segment.is_point else _nearer(segment, step))
    raise OutOfReachError("no distribution was found, though one exists")


def _with_margin(tableau: Tableau) -> list[tuple[Site, Number]]:
    ray = tableau.ray()
    return [*tableau.weights(), *(ray or ())] if ray or sign_of(tableau.multipliers()[-1]) else []


def _nearer(segment: Segment, step: int) -> Iterator[Number]:
    for end, other, side in ((segment.low, segment.high, 1), (segment.high, segment.low, -1)):
        if end is None:
            x = (0 if other is None else round(near(other))) - side * 2 ** (step + 1)
        else:
            x = simplest(Fraction(round(near(end) * 2**step) + side, 2**step))
        if segment.has(x):
            yield x


def _checked(program: MomentProgram, weights: Sequence[tuple[Site, Number]]) -> PointMasses:
    placed = [(site, w) for site, w in weights if site.segment and sign_of(w)]
    *rows, norm, _ = totals(placed)
    tracer = Tracer()
    certify.require(all(map(tracer.holds, [*rows, norm - 1], [*program.relations, "="])))
    total = sum(weight for _, weight in placed)
    masses: dict[tuple[int, Number], Number] = {}
    for (_, segment, x, is_limit), weight in placed:
        assert segment and x is not None
        is_allowed = not is_limit and (segment.is_point or segment.has(x))
        certify.require(is_allowed and sign_of(weight) > 0)
        masses[segment.world, x] = masses.get((segment.world, x), 0) + divide(weight, total)
    return sorted(((*place, p) for place, p in masses.items()), key=lambda m: (m[0], near(m[1])))


def _optimum(inside: Interior) -> Optimum | None:
    program = inside.program
    # The points that show the program to be inside have no gain yet, so they are made again.
    segments = {segment[:3]: segment for segment in program.segments}
    points = [
        segments[site.segment[:3]].site(site.x)
        for site in inside.points
        if site.segment and site.x is not None
    ]
    tableau = Tableau(program.size, [*program.sites(), *points])
    if tableau.refutation() is not None:  # a gain of higher degree has taken over the escapes
        places = [(w, x) for w, x, _ in distribution(inside)]
        tableau.sites += [
            s.site(x)
            for world, x in places
            for s in program.segments
            if s.world == world and s.has(x)
        ]
        certify.require(tableau.refutation() is None)
    return climb(program, tableau)


def highest(inside: Interior) -> MomentBound:
    """The least upper bound. It is reached if some distribution lies where the dual touches."""
    program, found = inside.program, _optimum(inside)
    if found is None:
        return MomentBound(None)
    if not found.weights:
        return MomentBound(found.multipliers[-1], is_exact=False)
    used = [(site, weight) for site, weight in found.weights if sign_of(weight)]
    is_true = all(
        site.segment is None
        or (
            site.x is not None
            and not site.is_limit
            and (site.segment.is_point or site.segment.has(site.x))
        )
        for site, _ in used
    )
    if is_true and ">" not in program.relations:
        return MomentBound(found.multipliers[-1], _checked(program, used), True, found.multipliers)
    touching = _where_touching(program, program, found.multipliers)
    reaching = interior(touching) if touching else None
    masses = distribution(reaching) if reaching else None
    return MomentBound(found.multipliers[-1], masses, True, found.multipliers)


def highest_formula(program: MomentProgram, tracer: Tracer) -> Number | None:
    """The bound as a formula, from the contacts that it has at the tracer's point.

    The caller has made sure that the means lie inside the possible ones for all values of the symbols.
    """

    def here(value: Number | None) -> Number | None:
        return None if value is None else replaced(value, tracer.point)

    numeric = [
        Segment(world, here(low), here(high), [list(map(tracer.here, p)) for p in polynomials])
        for world, low, high, polynomials, _ in program.segments
    ]
    inside = interior(program._replace(segments=numeric))
    found = _optimum(inside) if inside else None
    if found is None:
        for site in program.sites():
            if all(c == 0 for c in site.column[:-1]) and tracer.holds(site.column[-1], ">"):
                return None
        raise tracer.refusal("no formula was found for this bound")
    sites = [s for s in program.sites() if not sign_of(tracer.here(s.excess(found.multipliers)))]
    tangents: list[Segment] = []
    for segment, twin in zip(program.segments, numeric, strict=True):
        if not segment.is_point:
            excess = trimmed(twin.excess(found.multipliers), Tracer())
            count = len(_tangent_points(twin, excess)) if excess else program.size // 2
            tangents += [segment for _ in range(count)]
    exact = contacts.among(program, sites, tangents, tracer)
    if exact is None:
        raise tracer.refusal("no formula was found for this bound")
    return exact.multipliers[-1]
