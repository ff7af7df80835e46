"""Whether two formulas, or two conditions, say the same all over a domain."""

from collections.abc import Sequence
from typing import cast

from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import Case, Pieces, cases_of
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import (
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    negate,
    some,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Symbol, Sympy, SympySet, symbol, symbols_of
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.pieces import has_pieces, in_pieces
from exactprob.algebra.rounding import Floor
from exactprob.algebra.solutions import Range
from exactprob.algebra.solver import Solver, certain
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import Binder
from exactprob.language.spot_checks import vanishes_at_points
from exactprob.libraries import sympy

_LARGE = 10**30  # beyond any number that a guard is likely to name


def gives(said: Number, value: Number, domain: Domain) -> bool:
    """Whether an attempt is the value, or is its main piece. Under floor(k), k may be taken as whole."""
    if are_equal(said, value, domain):
        return True
    whole = domain.narrowed(*(Whole(symbol(name)) for name in _floored(value)))
    if whole is not domain and not whole.is_empty():
        if are_equal(said, value, whole):
            return True
    else:
        whole = domain
    if has_pieces(said) or not has_pieces(value):
        return False
    main = _main_piece(in_pieces(value, whole), domain, whole)
    return main is not None and all(
        are_equal(said, main[1], part) for part in split(main[0], whole)
    )


def _floored(value: Number) -> list[Symbol]:
    """The k of each floor(k), floor(k + 1) or ceil(k)."""
    parts = value.parts if isinstance(value, Formula) else ()
    arguments = [part.args[0] for part in parts if isinstance(part, Floor)]
    return [
        name
        for argument in arguments
        for name in symbols_of([argument])
        if any(type(argument + sign * symbol(name)) is int for sign in (1, -1))
    ]


def _main_piece(value: Number, domain: Domain, whole: Domain) -> Case | None:
    """Of the pieces of full dimension when the counts are large, the only one, or the only non-zero one."""
    cases = cases_of(value)
    names = symbols_of(f for guard, _ in cases for f in formulas_in(guard))
    counts = [n for n in names if domain.is_count(n) and domain.span(symbol(n)).high is None]
    far = [compare(symbol(name), ">", _LARGE**2) for name in counts]
    if counts:  # they grow while the other symbols stay as they are
        modest = Range(-_LARGE, _LARGE)
        far += (inside(symbol(name), modest) for name in names.difference(counts))
    wide = [case for case in cases if _is_possible(every([_interior(case[0], whole), *far]), whole)]
    if len(wide) > 1:
        wide = [case for case in wide if case[1] != 0 and not has_infinity(case[1])]
    if len(wide) > 1:  # as where a cdf has reached 1
        wide = [case for case in wide if case[1] != 1]
    return wide[0] if len(wide) == 1 else None


def _interior(guard: Truth, domain: Domain) -> Truth:
    if isinstance(guard, Junction):
        return (every if guard.every else some)(_interior(part, domain) for part in guard.parts)
    if not isinstance(guard, Sign) or guard.relation in ("<", ">", "!="):
        return guard
    if all(map(domain.is_count, guard.formula.symbols)):
        return guard
    return guard.relation != "=" and Sign(guard.formula, guard.relation[0])


def has_infinity(value: object) -> bool:
    return isinstance(value, Formula) and any(isinstance(part, Infinity) for part in value.parts)


def are_equal(one: Number, other: Number, domain: Domain) -> bool:
    """Whether they are shown to be equal all over the domain."""
    gap = in_pieces(one - other, domain)
    return all(
        _vanishes(value, part) or (part is not domain and part.is_empty())
        for part, value in by_branch(gap, domain, Pieces)
    )


def _vanishes(gap: Number, domain: Domain) -> bool:
    """An identity that the normal form lacks is tested by its values, and failing that by sympy."""
    if has_infinity(gap):
        return False
    if isinstance(gap, Formula) and not gap.is_plain:
        seen = vanishes_at_points(gap, domain)
        if seen is not None:
            return seen
    verdict = domain.decide(compare(gap, "="))
    if verdict is not None or not isinstance(gap, Formula) or gap.is_plain:
        return verdict is True
    if any(isinstance(part, Binder) for part in gap.parts):
        return False
    known = {name: _with_assumptions(name, domain) for name in gap.symbols}
    return bool(sympy.simplify(sympy.expand_func(to_sympy(gap).xreplace(known))) == 0)


def _with_assumptions(name: Symbol, domain: Domain) -> Sympy:
    facts = {
        "real": True,
        "integer": Whole(symbol(name)) in domain.constraints,
        "positive": domain.plainly(compare(symbol(name), ">")),
        "nonnegative": domain.plainly(compare(symbol(name), ">=")),
    }
    return cast(Sympy, sympy.Dummy(**{fact: True for fact, holds in facts.items() if holds}))


def are_equivalent(one: Truth, other: Truth, domain: Domain) -> bool:
    """Whether the two conditions are shown to hold at just the same values in the domain."""
    differ = some([every([one, negate(other)]), every([other, negate(one)])])
    return not _is_possible(differ, domain)


def _is_possible(truth: Truth, domain: Domain) -> bool:
    bearing = domain.about(symbols_of(formulas_in(truth)))
    return certain(Solver([*bearing, truth]).satisfiable())


def names_a_point_outside(truth: Truth, names: Sequence[Symbol], domain: Domain) -> bool:
    """Whether it offers as a solution a value that the unknowns cannot have, as in p = 2."""
    if isinstance(truth, Junction):
        return any(names_a_point_outside(part, names, domain) for part in truth.parts)
    is_equation = isinstance(truth, Sign) and truth.relation == "="
    return is_equation and is_about(truth, names) and not _is_possible(truth, domain)


def inside(value: Number, span: Range) -> Truth:
    low, high, low_closed, high_closed = span
    above = low is None or compare(value, ">=" if low_closed else ">", low)
    below = high is None or compare(value, "<=" if high_closed else "<", high)
    return every([above, below])


def is_at(names: Sequence[Symbol], point: Sequence[Number]) -> Truth:
    return every(
        compare(symbol(name), "=", value) for name, value in zip(names, point, strict=True)
    )


def as_range(part: SympySet) -> Range:
    """A sympy interval, or the least one that holds a run of whole numbers."""
    low, high = (None if end.is_infinite else from_sympy(end) for end in (part.inf, part.sup))
    is_open = (
        (part.left_open, part.right_open)
        if isinstance(part, sympy.Interval)
        else (low is None, high is None)
    )
    return Range(low, high, not is_open[0], not is_open[1])


def membership(names: Sequence[Symbol], values: SympySet) -> Truth:
    """A set of solutions as a condition. That counts are whole is left to the domain."""
    if isinstance(values, sympy.Union | sympy.Intersection):
        return (some if values.is_Union else every)(membership(names, v) for v in values.args)
    if isinstance(values, sympy.Complement):
        kept, left_out = values.args
        points = map(from_sympy, left_out.args)  # one that divides by zero leaves nothing out
        others = (compare(symbol(names[0]) * p.denominator, "!=", p.numerator) for p in points)
        return every([membership(names, kept), *others])
    if values is sympy.EmptySet or values.is_FiniteSet:
        members = (
            member if isinstance(member, sympy.Tuple) else [member] for member in values.args
        )
        return some(is_at(names, list(map(from_sympy, point))) for point in members)
    return inside(symbol(names[0]), as_range(values))


def is_about(truth: Truth, names: Sequence[Symbol]) -> bool:
    return not symbols_of(formulas_in(truth)).isdisjoint(names)
