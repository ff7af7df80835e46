"""Variables that matter only through their sum become one variable."""

from collections.abc import Sequence
from fractions import Fraction

from exactprob.algebra.formula import Formula, Number, Symbol, divide, symbol, symbols_of
from exactprob.algebra.powers import sqrt
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.inference.endless.gaussian import PendingIntegral
from exactprob.inference.endless.linear import directions
from exactprob.laws.continuous import GammaLaw, Normal
from exactprob.laws.named import Named
from exactprob.laws.sums import by_transform, named_sum

_FEW_VARIABLES = 2  # are as quick to integrate one at a time


def merged(problem: PendingIntegral, region: Region) -> PendingIntegral:
    if len(problem.integrand.laws) < 2:
        return problem
    problem = _with_squares(problem)
    laws, variables = problem.integrand.laws, problem.integrand.variables.keys()
    parents = frozenset().union(*(law.symbols for law in laws.values()))
    columns: dict[Symbol, dict[int, Number]] = {name: {} for name in laws if name not in parents}
    for place, row in enumerate(directions(problem.formulas(), columns, variables)):
        for name, slope in row.items():
            columns[name][place] = slope
    groups: dict[object, list[tuple[Symbol, Number]]] = {}
    for name, column in columns.items():
        scale = next(iter(column.values()), 0)
        shape = tuple((place, divide(slope, scale)) for place, slope in column.items())
        if shape:
            groups.setdefault((shape, laws[name].is_whole), []).append((name, scale))
    compared = symbols_of(problem.compared()) if len(variables) > _FEW_VARIABLES else frozenset()
    for [(first, unit), *others] in groups.values():
        parts = [(1, laws[first]), *((divide(scale, unit), laws[name]) for name, scale in others)]
        if others and (law := _law_of_sum(parts, first in compared, region)) is not None:
            problem = problem.at({name: 0 for name, _ in others}, {first: law})
    return problem


def _law_of_sum(
    parts: Sequence[tuple[Number, Family]], is_compared: bool, region: Region
) -> Family | None:
    if any(isinstance(scale, Formula) for scale, _ in parts):
        return None
    scaled = [
        law if scale == 1 else law.scaled(scale) if isinstance(law, Named) else None
        for scale, law in parts
    ]
    found = None if None in scaled else named_sum(filter(None, scaled))
    if found is None and is_compared:
        return by_transform(parts, region)
    return found


def _with_squares(problem: PendingIntegral) -> PendingIntegral:
    """A normal that matters only by its squared distance from its mean is a Gamma variable.

    Taken from the last to the first, this finds the chi-squared law of a sample variance too.
    """
    compared, found, count = symbols_of(problem.compared()), problem, 0
    for name in reversed(list(problem.integrand.laws)):
        law = found.integrand.laws[name]
        if isinstance(law, Normal) and name in compared:
            root = sqrt(symbol(name))
            square = GammaLaw(Fraction(1, 2), divide(1, 2 * law.var))
            trial = found.at({name: law.mean + root}, {name: square})
            parts = (getattr(value, "parts", ()) for value in trial.formulas())
            if isinstance(root, Formula) and not any(root.as_atom in among for among in parts):
                found, count = trial, count + 1
    return found if count > 1 else problem
