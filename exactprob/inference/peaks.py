"""Where a density is highest: where it stops rising, or starts to fall."""

from exactprob.algebra.balls import Infinity
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, derivative, has
from exactprob.algebra.refining import refine
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.errors import OpenSymbolError, UndefinedError


def peaks(density: Number, x: Symbol, domain: Domain) -> list[Number]:
    line = Region(domain.constraints, [x])
    heights: list[tuple[Number | None, Number]] = []  # None for a whole flat stretch
    for cell, value in by_branch(density, line):
        slope = derivative(refine(value, cell), x)
        if slope == 0:
            heights.append((None, value))
        for relation, side in ((">", -1), ("<", 1)):
            guard = every([cell.beyond(line), cell.without_sure_factors(compare(slope, relation))])
            for part, (_, low, high, _) in stretches(guard, x, line, value):
                if part.beyond(line) is not True:
                    raise _turns_on_symbols()
                if (place := high if side < 0 else low) is not None:
                    heights.append((place, tends_to(value, x, Endpoint(place, side), part)))
    endless = [place for place, height in heights if has(height, Infinity())]
    best = endless or [
        place
        for place, height in heights
        if all(domain.decide(compare(height, ">=", other)) for _, other in heights)
    ]
    if not best:
        raise _turns_on_symbols()
    if None in best:
        raise UndefinedError("this density has no single peak, since it is flat at its highest")
    return [place for place in dict.fromkeys(best) if place is not None]


def _turns_on_symbols() -> OpenSymbolError:
    return OpenSymbolError("where this density peaks turns on its symbols; add `assume`")
