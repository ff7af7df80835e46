"""The density of a continuous value: the slope of P(value <= x), piece by piece in x."""

import itertools
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.conditions import compare, formulas_in
from exactprob.algebra.formula import Formula, Number, Rational, Sympy, symbol
from exactprob.algebra.formula import derivative as derivative_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.solutions import where
from exactprob.algebra.spans import Span
from exactprob.errors import OpenSymbolError, OutOfReachError
from exactprob.inference.posterior import probability
from exactprob.model.expression import Expr, constant


class Piece(NamedTuple):
    low: Rational | None
    high: Rational | None
    density: Number


def density(value: Expr, given: Expr, x: Sympy, domain: Domain) -> list[Piece]:
    """The pieces on which it is not 0, from left to right."""
    spans, found = [Span()], []
    while spans:
        low, high, _, _ = spans.pop()
        ends = [
            compare(symbol(x), relation, end)
            for relation, end in ((">", low), ("<", high))
            if end is not None
        ]
        inside = Domain([*domain.constraints, *ends])
        try:
            below = probability(value <= constant(symbol(x)), given, inside)
        except OpenSymbolError as error:
            formulas = list(formulas_in(error.condition or False))
            roots = [r.low for f in formulas if f.atoms == (x,) for r in where(compare(f, "="))]
            rational = (root for root in roots if isinstance(root, int | Fraction))
            cut = next((root for root in rational if inside.allows({x: root})), None)
            if cut is None:
                raise
            spans += [Span(cut, high), Span(low, cut)]
            continue
        found.append((low, high, below))
        domain.notes |= inside.notes
    for (_, cut, before), (_, _, after) in itertools.pairwise(found):
        if _at(before, x, cut) != _at(after, x, cut):  # type: ignore[arg-type]
            raise OutOfReachError(
                f"{value!r} has no density, since it equals {cut} with a positive probability"
            )
    pieces: list[Piece] = []
    for low, high, below in found:
        slope = derivative_of(below, x) if isinstance(below, Formula) else 0
        if pieces and pieces[-1][1:] == (low, slope):
            low = pieces.pop().low
        pieces += [Piece(low, high, slope)] * (slope != 0)
    return pieces


def _at(value: Number, x: Sympy, point: Number) -> Number:
    return value.at({x: point}) if isinstance(value, Formula) else value


def density_at(pieces: list[Piece], x: Sympy, point: Number) -> Number:
    for low, high, slope in pieces:
        sides = [
            compare(point, relation, end)
            for relation, end in ((">=", low), ("<=", high))
            if end is not None
        ]
        if not all(isinstance(side, bool) for side in sides):
            raise OpenSymbolError("a density is taken at a number; for its formula, ask density(X)")
        if all(sides):
            return _at(slope, x, point)
    return 0
