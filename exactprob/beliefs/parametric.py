"""Linear programs whose numbers are formulas.

Solve at one point, and see which worlds and constraints carry the solution. Solving just those
equations again with the symbols left in gives a formula, and checking it against everything else
gives the region around the point in which it holds. z3 then picks a point outside all regions so
far, until there is none. So the numeric algorithms are written once, and run unchanged on symbols.

Take the least P(A and B) with P(A) = a and P(B) = b. At a = b = 0.7 the world "neither" has no weight.
The same equations in symbols give a + b - 1, which holds where that is not negative. A point outside
gives 0, and the two regions fill the square. This is parametric linear programming (Gal and Nedoma,
"Multiparametric linear programming", 1972).
"""

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.algebra.conditions import Truth, compare, every, negate, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Call, Formula, Number, Symbol, symbol
from exactprob.algebra.solver import Solver, certain
from exactprob.beliefs.equations import echelon, row_value, solution_near, vertex
from exactprob.beliefs.linear_claims import Form, form_at
from exactprob.beliefs.linear_programs import Constraint, ProgramSolution
from exactprob.beliefs.simplex import maximise
from exactprob.beliefs.worlds import ListedWorlds, Worlds
from exactprob.errors import OpenSymbolError, listing

SymbolValues = dict[Symbol, Number]


def needs_values(names: str, why: str) -> OpenSymbolError:
    return OpenSymbolError(f"{why}; give {names} a value by adding `with` to the question")


class _PoleError(Exception):
    """A price such as 1/n means nothing at this point."""

    def __init__(self, defined: Truth) -> None:
        self.defined = defined  # where it does mean something


class Tracer:
    """Solves programs at one point, and keeps the conditions under which it would do the same."""

    def __init__(self, point: SymbolValues | None = None) -> None:
        self.point = point or {}
        self.path: list[Truth] = []

    def here(self, value: Number) -> Number:
        return value.at(self.point) if isinstance(value, Formula) else value

    def refusal(self, why: str) -> OpenSymbolError:
        return needs_values(listing(sorted(map(str, self.point))), why)

    def holds(self, value: Number, relation: str) -> bool:
        """Whether `value relation 0` here. The path keeps to where that stays the same."""
        if isinstance(value, Formula) and isinstance(bottom := value.denominator, Formula):
            is_positive = compare(self.here(bottom), ">") is True
            self.path.append(compare(bottom, ">" if is_positive else "<"))
            value = value.numerator if is_positive else -value.numerator
        condition, verdict = compare(value, relation), compare(self.here(value), relation)
        self.path.append(condition if verdict else negate(condition))
        return verdict is True

    def maximise(
        self, worlds: Worlds, constraints: Sequence[Constraint], norm: Form, positive: bool = False
    ) -> ProgramSolution:
        if not self.point:
            return maximise(worlds, constraints, norm, positive=positive)
        if not isinstance(worlds, ListedWorlds):
            raise self.refusal("there are too many events to work with symbols")
        for form in (*(constraint.form for constraint in constraints), norm):
            for bottom in (c.denominator for c in form.values() if isinstance(c, Formula)):
                if self.here(bottom) == 0:
                    raise _PoleError(compare(bottom, "!="))
        numeric = [c._replace(form=form_at(c.form, self.point)) for c in constraints]
        found = maximise(worlds, numeric, form_at(norm, self.point), positive=positive)
        margins = any(constraint.margin for constraint in constraints)
        if found.weights is None:
            return ProgramSolution(None, None, self._dual(worlds, constraints, norm, found))
        if found.t is None:
            raise self.refusal("the answer has no bound for some values of the symbols")
        weights, t = self._primal(worlds, constraints, norm, found)
        if not margins or (positive and self.holds(t, ">")):
            return ProgramSolution(dict(zip(found.weights, weights, strict=True)), t, [])
        multipliers = self._dual(worlds, constraints, norm, found)
        self.holds(t + multipliers[-1], "=")
        return ProgramSolution(dict(zip(found.weights, weights, strict=True)), t, multipliers)

    def _primal(
        self, worlds: Worlds, constraints: Sequence[Constraint], norm: Form, found: ProgramSolution
    ) -> tuple[list[Number], Number]:
        """Formulas for the weights of the worlds that the solution uses, and for t."""
        support = list(found.weights or ())
        rows = [[*worlds.values(c.form, support), -int(c.margin), 0] for c in constraints]
        rows.append([*worlds.values(norm, support), 0, -1])
        relations = ["=" if c.equal else ">=" for c in constraints] + ["="]
        *weights, t = self._solved(rows, relations, [*(found.weights or {}).values(), found.t or 0])
        for weight in weights:
            self.holds(weight, ">=")
        return weights, t

    def _dual(
        self,
        worlds: ListedWorlds,
        constraints: Sequence[Constraint],
        norm: Form,
        found: ProgramSolution,
    ) -> list[Number]:
        """Formulas for the multipliers, which prove that no solution does better."""
        forms = [*(constraint.form for constraint in constraints), norm]
        used = [i for i, y in enumerate(found.multipliers) if y or i == len(constraints)]
        columns = [worlds.values(forms[i], worlds.worlds) for i in used]
        rows = [[*row, 0] for row in dict.fromkeys(zip(*columns, strict=True))]
        relations = ["<="] * len(rows) + ["="]
        if found.weights is None:
            rows.append([*[0] * (len(used) - 1), 1, -found.multipliers[-1]])
        else:
            rows.append([*(int(constraints[i].margin) for i in used[:-1]), 0, -1])
        for signed in (i for i in used[:-1] if not constraints[i].equal):
            rows.append([*(-int(i == signed) for i in used), 0])
            relations.append("<=")
        here = [list(map(self.here, row)) for row in rows]
        corner = vertex(here, [found.multipliers[i] for i in used])
        multipliers = dict(zip(used, self._solved(rows, relations, corner), strict=True))
        return [multipliers.get(i, 0) for i in range(len(forms))]

    def _solved(
        self, rows: list[list[Number]], relations: Sequence[str], numeric: list[Number]
    ) -> list[Number]:
        """Formulas that equal `numeric` here, and keep tight the rows that are tight here.

        Each row is coefficients and then a constant; its relation compares their total with 0.
        """
        tight = [row for row in rows if row_value(list(map(self.here, row)), numeric) == 0]
        values = solution_near(echelon(tight, self.here), numeric)
        for value in values:  # a pole can cancel in every row, but there is no solution at it
            if isinstance(value, Formula):
                self.holds(value.denominator, "!=")
        for row, relation in zip(rows, relations, strict=True):
            self.holds(row_value(row, values), relation)
        return values


class CriticalRegion(NamedTuple):
    where: Truth
    point: SymbolValues
    result: Any


def cover(
    names: Sequence[Symbol], domain: Domain, run: Callable[[Tracer], Any]
) -> list[CriticalRegion]:
    """Regions that fill the symbols' domain, each with what `run` gives all over it."""
    regions: list[CriticalRegion] = []
    solver = Solver(domain.about(names))
    names = list(dict.fromkeys([*names, *(n for n in solver.unknowns if not isinstance(n, Call))]))
    for point in _points(names, domain, solver):
        if not any(truth_at(region.where, point) is True for region in regions):
            tracer = Tracer(point)
            try:
                result = run(tracer)
            except _PoleError as pole:
                solver.add(pole.defined)
                continue
            where = every(c for c in dict.fromkeys(tracer.path) if domain.plainly(c) is not True)
            regions.append(CriticalRegion(where, point, result))
            solver.add(negate(where))
    return regions


def _sampling_range(name: Symbol, domain: Domain) -> tuple[Number, Number]:
    """Its start and its width, which is 1 where the symbol lacks a bound."""
    span = domain.spans.get(name)
    low, high = (span.low, span.high) if span else (None, None)
    if low is None:
        return (0, 1) if high is None else (high - 1, 1)
    return low, 1 if high is None else high - low


def _points(names: Sequence[Symbol], domain: Domain, solver: Solver) -> Iterator[SymbolValues]:
    """Random points first: they give general formulas, where z3's often lie on an edge."""
    chance = random.Random(0)
    for _ in range(30):
        point: SymbolValues = {}
        for name in names:
            low, width = _sampling_range(name, domain)
            point[name] = low + width * Fraction(chance.randrange(1, 997), 997)
        if truth_at(every(domain.about(names)), point) is True:
            yield point
    while certain(solver.satisfiable()):
        point = {name: solver.value(symbol(name)) for name in names}
        if any(isinstance(value, Formula) for value in point.values()):
            raise Tracer(point).refusal("this turns on an irrational value of a symbol")
        yield point
