"""Whether two formulas, or two conditions, say the same all over a domain."""

from collections.abc import Sequence

from exactprob.algebra.conditions import Truth, Whole, compare, every, formulas_in, negate, some
from exactprob.algebra.formula import Formula, Number, Sympy, symbol, symbols_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.reading import from_sympy
from exactprob.algebra.solutions import Range
from exactprob.algebra.solver import Solver, certain
from exactprob.algebra.writing import to_sympy
from exactprob.libraries import sympy


def are_equal(one: Number, other: Number, domain: Domain) -> bool:
    """Whether they are shown to be equal. sympy tries where there are powers, roots or the like."""
    verdict = domain.decide(compare(one, "=", other))
    difference = one - other
    if verdict is not None or not isinstance(difference, Formula) or difference.is_plain:
        return verdict is True
    known = {name: _with_assumptions(name, domain) for name in difference.symbols}
    return bool(sympy.simplify(sympy.expand_func(to_sympy(difference).xreplace(known))) == 0)


def _with_assumptions(name: Sympy, domain: Domain) -> Sympy:
    facts = {
        "real": True,
        "integer": Whole(symbol(name)) in domain.constraints,
        "positive": domain.plainly(compare(symbol(name), ">")),
        "nonnegative": domain.plainly(compare(symbol(name), ">=")),
    }
    return sympy.Dummy(**{fact: True for fact, holds in facts.items() if holds})


def are_equivalent(one: Truth, other: Truth, domain: Domain) -> bool:
    """Whether the two conditions are shown to hold at just the same values in the domain."""
    differ = some([every([one, negate(other)]), every([other, negate(one)])])
    bearing = domain.about(symbols_of(formulas_in(differ)))
    return not certain(Solver([*bearing, differ]).satisfiable())


def inside(value: Number, span: Range) -> Truth:
    low, high, low_closed, high_closed = span
    above = low is None or compare(value, ">=" if low_closed else ">", low)
    below = high is None or compare(value, "<=" if high_closed else "<", high)
    return every([above, below])


def is_at(names: Sequence[Sympy], point: Sequence[Number]) -> Truth:
    return every(
        compare(symbol(name), "=", value) for name, value in zip(names, point, strict=True)
    )


def as_range(part: Sympy) -> Range:
    """A sympy interval, or the least one that holds a run of whole numbers."""
    low, high = (None if end.is_infinite else from_sympy(end) for end in (part.inf, part.sup))
    is_open = (part.left_open, part.right_open) if part.is_Interval else (low is None, high is None)
    return Range(low, high, not is_open[0], not is_open[1])


def membership(names: Sequence[Sympy], values: Sympy) -> Truth:
    """A set of solutions as a condition. That counts are whole is left to the domain."""
    if values.is_Union or values.is_Intersection:
        return (some if values.is_Union else every)(membership(names, v) for v in values.args)
    if values is sympy.EmptySet or values.is_FiniteSet:
        points = (member if isinstance(member, sympy.Tuple) else [member] for member in values)
        return some(is_at(names, list(map(from_sympy, point))) for point in points)
    return inside(symbol(names[0]), as_range(values))


def is_about(truth: Truth, names: Sequence[Sympy]) -> bool:
    return not symbols_of(formulas_in(truth)).isdisjoint(names)
