"""The linear combinations of some variables on which a question really depends.

X - Y < 1 and (X - Y)^2 both change only with X - Y. So one variable can take the place of two.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from exactprob.algebra.formula import Call, Formula, Number, Symbol, collect, divide
from exactprob.calculus.regions import Region

Direction = dict[Symbol, Number]


class Affine(NamedTuple):
    slopes: Direction
    offset: Number


def affine(value: Number, variables: Collection[Symbol]) -> Affine | None:
    """The value as a constant plus multiples of variables, if it is that."""
    if not isinstance(value, Formula):
        return Affine({}, value)
    hidden = [*value.calls, *([value.denominator] if not value.bottom.is_constant() else [])]
    if any(name in variables for part in hidden for name in getattr(part, "symbols", ())):
        return None
    names = [atom for atom in value.atoms if not isinstance(atom, Call) and atom in variables]
    terms: dict[tuple[int, ...], Number] = collect(value, names) if names else {(): value}
    if any(sum(powers) > 1 for powers in terms):
        return None
    slopes = {names[powers.index(1)]: slope for powers, slope in terms.items() if any(powers)}
    return Affine(slopes, terms.get((0,) * len(names), 0))


def directions(
    formulas: Iterable[Number], names: Collection[Symbol], variables: Collection[Symbol]
) -> Iterator[Direction]:
    """Constant vectors that span the gradients by `names`, of the formulas and of their parts."""
    for formula in dict.fromkeys(formulas):
        if not isinstance(formula, Formula) or formula.symbols.isdisjoint(names):
            continue
        for call in formula.calls:
            yield from directions(call.args, names, variables)
        for part in (formula.numerator, formula.denominator):
            if isinstance(part, Formula):
                yield from _gradients(part, names, variables)


def _gradients(
    polynomial: Formula, names: Collection[Symbol], variables: Collection[Symbol]
) -> Iterable[Direction]:
    atoms = [
        atom
        for atom in polynomial.atoms
        if (not atom.symbols.isdisjoint(variables) if isinstance(atom, Call) else atom in variables)
    ]
    rows: dict[tuple[int, ...], Direction] = {}
    for powers, scale in collect(polynomial, atoms).items() if atoms else ():
        for place, power in enumerate(powers):
            if power and not isinstance(name := atoms[place], Call) and name in names:
                lowered = (*powers[:place], power - 1, *powers[place + 1 :])
                rows.setdefault(lowered, {})[name] = scale * power
    return rows.values()


def basis(rows: Iterable[Direction], region: Region) -> dict[Symbol, Direction]:
    """Their reduced echelon form, by pivot. No pivot is a value that may be 0."""
    found: dict[Symbol, Direction] = {}
    pending = list(rows)
    for row in pending:
        for pivot in row.keys() & found.keys():
            row = _less(row, found[pivot], row[pivot])
        pivots = [name for name, slope in row.items() if 0 not in region.signs(slope)]
        if not pivots:
            pending += [{name: 1} for name in row]
            continue
        pivot = min(pivots, key=lambda name: (isinstance(row[name], Formula), name.sort_key))
        row = {name: divide(slope, row[pivot]) for name, slope in row.items()}
        found = {
            n: _less(old, row, old[pivot]) if pivot in old else old for n, old in found.items()
        }
        found[pivot] = row
    return found


def _less(row: Direction, other: Direction, times: Number) -> Direction:
    gaps = ((name, row.get(name, 0) - times * other.get(name, 0)) for name in row | other)
    return {name: gap for name, gap in gaps if gap != 0}
