"""Linear programs whose numbers are formulas.

Solve at one point, and see which worlds and constraints carry the solution. Solving just those
equations again with the symbols left in gives a formula, and checking it against everything else
gives the region around the point in which it holds. z3 then picks a point outside all regions so
far, until there is none. So the numeric algorithms are written once, and run unchanged on symbols.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.algebra.conditions import Truth, compare, every, negate, truth_at
from exactprob.algebra.formula import Call, Formula, Number, Sympy, divide, symbol
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.solver import Solver, certain
from exactprob.beliefs.programs import Constraint, ProgramSolution
from exactprob.beliefs.simplex import maximise
from exactprob.beliefs.statements import Form, form_at
from exactprob.beliefs.worlds import ListedWorlds, Worlds
from exactprob.errors import OpenSymbolError, listing

SymbolValues = dict[Sympy, Number]


def needs_values(names: object, why: str) -> OpenSymbolError:
    return OpenSymbolError(f"{why}; give {names} a value by adding `with` to the question")


class _PoleError(Exception):
    """A price such as 1/n means nothing at this point. The argument says where it does."""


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
            self.path.append(compare(bottom, ">" if self._sign(bottom) else "<"))
            value = value.numerator if self._sign(bottom) else -value.numerator
        condition, verdict = compare(value, relation), compare(self.here(value), relation)
        self.path.append(condition if verdict else negate(condition))
        return verdict is True

    def _sign(self, value: Number) -> bool:
        return compare(self.here(value), ">") is True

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
        support = list(found.weights or ())
        rows = [[*worlds.values(c.form, support), -c.margin, 0] for c in constraints]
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
        corner = _corner(here, [found.multipliers[i] for i in used])
        multipliers = dict(zip(used, self._solved(rows, relations, corner), strict=True))
        return [multipliers.get(i, 0) for i in range(len(forms))]

    def _solved(
        self, rows: list[list[Number]], relations: Sequence[str], numeric: list[Number]
    ) -> list[Number]:
        """Formulas that equal `numeric` here, and keep tight the rows that are tight here.

        Each row is coefficients and then a constant; its relation compares their total with 0.
        """
        tight = [row for row in rows if _dot(list(map(self.here, row)), numeric) == 0]
        values = _meeting(_pivots(tight, self.here), numeric)
        for value in values:  # a pole can cancel in every row, but there is no solution at it
            if isinstance(value, Formula):
                self.holds(value.denominator, "!=")
        for row, relation in zip(rows, relations, strict=True):
            self.holds(_dot(row, values), relation)
        return values


def _pivots(
    rows: Sequence[list[Number]], here: Callable[[Number], Number]
) -> dict[int, list[Number]]:
    pivots: dict[int, list[Number]] = {}
    for row in rows:
        for column, pivot in pivots.items():
            row = [a - row[column] * b for a, b in zip(row, pivot, strict=True)]
        lead = next((i for i, entry in enumerate(row[:-1]) if here(entry) != 0), None)
        if lead is not None:
            pivots[lead] = [divide(entry, row[lead]) for entry in row]
    return pivots


def _meeting(pivots: dict[int, list[Number]], start: Sequence[Number]) -> list[Number]:
    """The solution of these rows that agrees with `start` in the columns that they leave free."""
    values = list(start)
    for column, row in reversed(pivots.items()):
        values[column] -= _dot(row, values)
    return values


def _corner(rows: Sequence[list[Number]], values: list[Number]) -> list[Number]:
    """Slide a solution of `rows <= 0` until its tight rows fix it.

    A value left free would stay a constant, and could serve only a sliver of the symbols' domain.
    """
    for free in range(len(values)):
        pivots = _pivots([row for row in rows if _dot(row, values) == 0], lambda entry: entry)
        if free not in pivots:
            moved = _meeting(pivots, [v + (i == free) for i, v in enumerate(values)])
            changes = ((_dot(row, values), _dot(row, moved)) for row in rows)
            step: Any = min((divide(a, a - b) for a, b in changes if a != b), key=abs, default=0)  # type: ignore[arg-type]
            values = [v + step * (m - v) for v, m in zip(values, moved, strict=True)]
    return values


def _dot(row: Sequence[Number], values: Sequence[Number]) -> Number:
    return sum((a * b for a, b in zip(row, values, strict=False) if a != 0), row[-1])


class Region(NamedTuple):
    where: Truth
    point: SymbolValues
    result: Any


def cover(names: Sequence[Sympy], domain: Domain, run: Callable[[Tracer], Any]) -> list[Region]:
    """Regions that fill the symbols' domain, each with what `run` gives all over it."""
    regions: list[Region] = []
    solver = Solver(domain.about(names))
    names = list(dict.fromkeys([*names, *(n for n in solver.unknowns if not isinstance(n, Call))]))
    for point in _points(names, domain, solver):
        if not any(truth_at(region.where, point) is True for region in regions):
            tracer = Tracer(point)
            try:
                result = run(tracer)
            except _PoleError as pole:
                solver.add(pole.args[0])
                continue
            where = every(c for c in dict.fromkeys(tracer.path) if domain.plainly(c) is not True)
            regions.append(Region(where, point, result))
            solver.add(negate(where))
    return regions


def _points(names: Sequence[Sympy], domain: Domain, solver: Solver) -> Iterator[SymbolValues]:
    """Random points first: they give general formulas, where z3's often lie on an edge."""
    chance = random.Random(0)
    for _ in range(30):
        point: SymbolValues = {}
        for name in names:
            span = domain.spans.get(name)
            low, high = (span.low, span.high) if span else (None, None)
            low = low if low is not None else 0 if high is None else high - 1
            width = 1 if high is None else high - low
            point[name] = low + width * Fraction(chance.randrange(1, 997), 997)
        if truth_at(every(domain.about(names)), point) is True:
            yield point
    while certain(solver.satisfiable()):
        point = {name: solver.value(symbol(name)) for name in names}
        if any(isinstance(value, Formula) for value in point.values()):
            raise Tracer(point).refusal("this turns on an irrational value of a symbol")
        yield point
