"""From the places where the dual polynomial may touch the gain, to the exact optimum.

It touches at some fixed sites, and is tangent at some unknown points inside segments. That, and the
rows, give as many equations as there are multipliers, weights and points. For Cantelli's bound there
is one site, the threshold, and one tangent.
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress

from exactprob import limits
from exactprob.algebra.formula import (
    Dummy,
    Number,
    symbol,
)
from exactprob.beliefs.parametric import Tracer
from exactprob.moments.polynomial_systems import FAILURES, PolynomialSystem
from exactprob.moments.programs import MomentProgram, Optimum, Segment, Site, is_certified, totals
from exactprob.moments.univariate import slope, value_at


def touching(
    program: MomentProgram,
    sites: Sequence[Site],
    tangents: Sequence[Segment],
    tracer: Tracer,
    guesses: Sequence[Number] = (),
) -> Optimum | None:
    """The optimum with just these contacts, if there is one; with `guesses`, tangent just there."""
    multipliers = [symbol(Dummy("y")) for _ in range(program.size)]
    points = [symbol(Dummy("x")) for _ in tangents]
    contacts = [*sites, *map(Segment.site, tangents, points)]
    weights = [(site, symbol(Dummy("w"))) for site in contacts]
    *rows, norm, _ = totals(weights)
    equations = [
        *rows,
        norm - 1,
        *(x - guess for x, guess in zip(points, guesses, strict=False)),
        *(site.excess(multipliers) for site in contacts),
        *(value_at(slope(s.excess(multipliers)), x) for s, x in zip(tangents, points, strict=True)),
    ]
    unknowns = [f.bare_symbols[0] for f in (*multipliers, *(w for _, w in weights), *points)]
    if guesses:
        unknowns.reverse()
    places = [site.x for site in sites if site.x is not None]
    apart = [x - other for i, x in enumerate(points) for other in (*places, *points[:i])]
    for values in PolynomialSystem(equations, unknowns, apart).candidates(Tracer(tracer.point)):
        with suppress(*FAILURES):
            placed = [
                *sites,
                *(s.site(x.at(values)) for s, x in zip(tangents, points, strict=True)),
            ]
            found = Optimum(
                [(site, w.at(values)) for site, (_, w) in zip(placed, weights, strict=True)],
                [y.at(values) for y in multipliers],
            )
            trial = Tracer(tracer.point)
            if is_certified(program, found, trial):
                tracer.path += trial.path
                return found
    return None


def among(
    program: MomentProgram, sites: Sequence[Site], tangents: Sequence[Segment], tracer: Tracer
) -> Optimum | None:
    """The optimum with some of these contacts. Those that fix just enough are tried first."""
    counts = itertools.product(range(len(sites) + 1), range(len(tangents) + 1))
    shapes = [(k, t) for k, t in counts if 0 < k + t <= program.size]
    shapes.sort(key=lambda s: (s[0] + 2 * s[1] < program.size, s[0] + 2 * s[1], s[1]))
    choices = (
        itertools.product(itertools.combinations(sites, k), itertools.combinations(tangents, t))
        for k, t in shapes
    )
    for fixed, free in itertools.islice(itertools.chain(*choices), limits.CONTACT_SETS):
        if found := touching(program, fixed, free, tracer):
            return found
    return None
