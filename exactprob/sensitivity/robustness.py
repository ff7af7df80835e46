"""The least and the greatest value of a term that comes in pieces."""

from collections.abc import Iterator, Sequence
from functools import reduce

from exactprob.algebra.balls import Infinity
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import Sign, compare, conjuncts, every, formulas_in
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, has, symbols_of
from exactprob.algebra.from_sympy import is_nested
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.refining import refine
from exactprob.algebra.solver import some_points
from exactprob.errors import InfiniteError, LimitError, UndefinedError
from exactprob.inference.boundary_cases import Piece
from exactprob.sensitivity.optimum import Extreme, extremes_of


def constant_of(parts: Sequence[Piece]) -> Number | None:
    """The value of a term that is the same wherever it is defined."""
    values: set[Number] = {piece.value for piece in parts}
    if not values:
        raise UndefinedError("this is undefined for every value of its symbols")
    return values.pop() if len(values) == 1 and not symbols_of(values) else None


def extremes_over(parts: Sequence[Piece], domain: Domain) -> list[Extreme]:
    """The least and the greatest value that any piece takes."""
    cells = [cell for piece in parts for cell in _branches(piece, domain)]
    endless = [cell.value for cell in cells if has(cell.value, Infinity())]
    finite = (cell for cell in cells if cell.value not in endless)
    ends = [found for cell in finite if (found := _extremes_on(cell, domain))]
    if not ends:
        if endless:
            raise InfiniteError("this mean is infinite for every value of its symbols")
        raise UndefinedError("this is undefined for every value of its symbols")
    lows, highs = [low for low, _ in ends], [high for _, high in ends]
    for value in endless:
        (highs if compare(value, ">") else lows).append(Extreme(None, []))
    return [_outermost(lows, "<"), _outermost(highs, ">")]


def _branches(piece: Piece, domain: Domain) -> Iterator[Piece]:
    """The parts of a piece on which it has one formula, with no `abs`, `max` or `min` either."""
    whole = Domain([*domain.constraints, piece.where])
    for cell, value in by_branch(piece.value, whole):
        if cell is whole or not cell.is_empty():
            own = cell.constraints[len(whole.constraints) :]
            yield Piece(every([piece.where, *own]), refine(value, cell))


def _extremes_on(piece: Piece, domain: Domain) -> tuple[Extreme, Extreme] | None:
    part = Provisos(domain.constraints)
    for condition in conjuncts(piece.where):
        if isinstance(condition, Sign) and condition.relation == "!=":
            part = part.dividing_by(condition.formula)
        else:
            part = part.narrowed(condition)
    if isinstance(piece.value, Formula) and piece.value.symbols:
        if is_nested(piece.value):
            raise LimitError("this formula has too many symbols for its range to be found")
        return extremes_of(piece.value, part)
    names = sorted(symbols_of(formulas_in(piece.where)), key=str)
    points = some_points(every([*part.about(names), piece.where]), names, 2)
    return (Extreme(piece.value, points),) * 2 if points else None


def _outermost(ends: Sequence[Extreme], relation: str) -> Extreme:
    values = [end.value for end in ends if end.value is not None]
    if len(values) < len(ends):
        return Extreme(None, [])
    best = reduce(lambda a, b: b if compare(b, relation, a) else a, values)
    tied = [end for end, value in zip(ends, values, strict=True) if compare(value, "=", best)]
    points = [point for end in tied for point in end.points]
    return Extreme(best, points, bool(points) or all(end.exact for end in tied))
