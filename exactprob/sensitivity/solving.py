"""Equations, inequalities and limits in the symbols, inside their domain."""

from collections.abc import Sequence
from functools import reduce

from exactprob.errors import InputError, OpenSymbolError, UndefinedError, listing
from exactprob.libraries import sympy
from exactprob.model.results import Result
from exactprob.numbers.arithmetic import larger, smaller
from exactprob.numbers.boxes import Span
from exactprob.numbers.conditions import (
    MIRRORED,
    Condition,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import (
    Formula,
    Number,
    Sympy,
    from_sympy,
    symbol,
    symbols_of,
    to_sympy,
    without,
)
from exactprob.numbers.solutions import Range, as_set, where
from exactprob.numbers.solver import Solver, certain

_MOST_POINTS = 32


def solve(claim: Truth, names: Sequence[Sympy], domain: Domain) -> Result:
    claim = _without_exponentials(claim)
    needs = domain.conditions()
    domain.divisors.clear()  # they are part of the solution now
    bearing = [c for c in domain.constraints if symbols_of(formulas_in(c)) & set(names)]
    truth = every([claim, *bearing, *needs])
    formulas = list(formulas_in(truth))
    alone = all(set(formula.atoms) <= set(names) for formula in formulas)
    if len(names) == 1 and alone:
        found = as_set(where(truth))
        counts = Whole(symbol(names[0])) in domain.constraints
        return Result("solution", found.intersect(sympy.S.Integers) if counts else found)
    if any(
        not atom.is_Symbol and atom.free_symbols & set(names) for f in formulas for atom in f.atoms
    ):
        raise OpenSymbolError(
            "this is not polynomial in what is asked for; for a count, use `smallest`"
        )
    if alone and (points := _points(truth, names)) is not None:
        return Result("solution", sympy.FiniteSet(*points))
    if any(isinstance(c, Sign) and c.relation == "=" for c in conjuncts(claim)):
        return _by_algebra(truth, claim, names, domain)
    if len(names) > 1:
        raise InputError("inequalities are solved for one symbol at a time")
    return _linear_inequality(truth, names[0], domain)


def _without_exponentials(claim: Truth) -> Truth:
    """A factor such as exp(-m) is positive, so it changes nothing."""
    if not isinstance(claim, Sign):
        return claim
    value: Number = claim.formula
    for atom in claim.formula.atoms:
        if atom.func is sympy.exp:
            value, _ = without(value, symbol(atom))
    return compare(value, claim.relation)


def _points(truth: Truth, names: Sequence[Sympy]) -> list[tuple[Sympy, ...]] | None:
    """All the solutions, if they are few. z3 finds each, and then shows that there are no more."""
    solver, points = Solver([truth]), []
    while certain(solver.satisfiable()):
        point = [solver.value(symbol(name)) for name in names]
        points.append(tuple(map(to_sympy, point)))
        if len(points) > _MOST_POINTS:
            return None
        solver.add(some(compare(symbol(n), "!=", v) for n, v in zip(names, point, strict=True)))
    return points


def _by_algebra(truth: Truth, claim: Truth, names: Sequence[Sympy], domain: Domain) -> Result:
    """Equations with other symbols in them, or with a whole family of solutions."""
    signs = [c for c in conjuncts(claim) if isinstance(c, Sign) and c.relation == "="]
    for factor in (factor for sign in signs for factor in sign.formula.factors()):
        if factor.symbols.isdisjoint(names):  # where it is 0, every value would do
            domain.nonzero(factor)
    tops = [to_sympy(sign.formula.numerator) for sign in signs]
    is_square = len(tops) == len(names) > 1
    slopes = sympy.Matrix(tops).jacobian(names).det() if is_square else sympy.S.One
    kept: list[tuple[dict[Sympy, Number], Truth]] = []
    for solution in sympy.solve(tops, names, dict=True):
        values = {name: from_sympy(value) for name, value in solution.items()}
        if (valid := domain.simplify(truth_at(truth, values))) is not False:
            kept.append((values, valid))
            domain.nonzero(from_sympy(slopes.subs(solution)))  # or the equations might coincide
            for value in values.values():
                domain.nonzero(value.denominator)
            roots = (
                p
                for value in solution.values()
                for p in value.atoms(sympy.Pow)
                if p.exp.is_Rational and p.exp.q % 2 == 0
            )
            domain.suppose(every(compare(from_sympy(root.base), ">=") for root in roots))
    points = [tuple(to_sympy(values.get(n, symbol(n))) for n in names) for values, _ in kept]
    result = Result("solution", sympy.FiniteSet(*(p if len(p) > 1 else p[0] for p in points)))
    result.conditions = [condition for _, valid in kept for condition in conjuncts(valid)]
    return result


def _linear_inequality(truth: Truth, name: Sympy, domain: Domain) -> Result:
    """An interval whose ends are formulas in the other symbols."""
    ends: dict[str, list[tuple[Number, bool]]] = {">": [], "<": []}
    conditions: list[Condition] = []
    for part in conjuncts(truth):
        if name not in symbols_of(formulas_in(part)) or (
            isinstance(part, Sign) and part.relation == "!="
        ):
            conditions.append(part)
            continue
        bound = _bound(part, name, domain)
        if bound is None:
            others = sorted(map(str, symbols_of(formulas_in(truth)) - {name}))
            raise OpenSymbolError(
                f"the shape of the solution depends on {listing(others)}; add `with`"
            )
        ends[bound[0][0]].append((bound[1], "=" in bound[0]))
    sides = [_tightest(ends[side], side, domain) for side in "><"]
    low_closed, high_closed = (any(closed for _, closed in kept) for kept in sides)
    for kept, is_closed in zip(sides, (low_closed, high_closed), strict=True):
        # Where an open end and a closed one take turns, the interval is closed, less that point.
        opened = (end for end, closed in kept if is_closed and not closed)
        conditions += conjuncts(every(compare(symbol(name), "!=", end) for end in opened))
    low, high = (
        reduce(pick, (end for end, _ in kept)) if kept else None
        for pick, kept in zip((larger, smaller), sides, strict=True)
    )
    return Result(
        "solution", as_set([Range(low, high, low_closed, high_closed)]), conditions=conditions
    )


def _bound(part: Condition, name: Sympy, domain: Domain) -> tuple[str, Number] | None:
    if not isinstance(part, Sign) or not isinstance(top := part.formula.numerator, Formula):
        return None
    slope = top.derivative(name)
    if slope == 0 or name in symbols_of([slope]):
        return None
    relation = part.relation
    for factor in (slope, part.formula.denominator):
        if domain.decide(compare(factor, "<=")):
            relation = MIRRORED[relation]
        elif not domain.decide(compare(factor, ">=")):
            return None
    return relation, domain.divide(-top.at({name: 0}), slope)


def _tightest(
    ends: list[tuple[Number, bool]], side: str, domain: Domain
) -> list[tuple[Number, bool]]:
    """The ends that no other is always tighter than."""
    kept = list(ends)
    domain = Domain([*domain.constraints, *(compare(d, "!=") for d in domain.divisors)])
    for end in ends:
        if any(
            domain.decide(compare(other[0], side + "=" * (end[1] or not other[1]), end[0]))
            for other in kept
            if other is not end
        ):
            kept.remove(end)
    return kept


def limit(value: Number, name: Sympy, towards: Sympy, domain: Domain) -> Result:
    """The limit from inside the domain. The other symbols are taken strictly inside theirs."""
    if not isinstance(value, Formula) or name not in value.symbols:
        return Result("value", value)
    span = domain.spans.get(name, Span())
    if towards.is_number and not (
        (span.low is None or towards >= span.low) and (span.high is None or towards <= span.high)
    ):
        raise InputError(f"{name} cannot come near {towards}, where this has no formula")
    point = {name: from_sympy(towards)} if towards.is_finite else {}
    if point and value.is_plain and truth_at(compare(value.denominator, "!="), point) is not False:
        domain.divisors.clear()
        top, bottom = (
            p.at(point) if isinstance(p, Formula) else p
            for p in (value.numerator, value.denominator)
        )
        return Result("value", domain.divide(top, bottom))
    ends = {"+": span.low, "-": span.high}
    side = next(
        (s for s, end in ends.items() if end is not None and to_sympy(end) == towards), "+-"
    )
    there, back, conditions = _interiors(value.symbols - {name}, domain)
    try:
        found = sympy.limit(
            to_sympy(value).xreplace(there), name, towards, side if towards.is_finite else "+"
        )
    except (NotImplementedError, ValueError, TypeError, sympy.PoleError):
        found = sympy.nan
    if found.has(sympy.nan, sympy.zoo, sympy.Limit, sympy.AccumBounds) or (
        found.has(sympy.oo, -sympy.oo) and not found.is_number
    ):
        raise UndefinedError(f"no single limit was found as {name} tends to {towards}")
    domain.divisors.clear()
    if not found.is_finite and found.is_number:
        return Result("value", found)
    result = from_sympy(found.xreplace(back))
    domain.nonzero(result.denominator)
    return Result("value", result, conditions=conditions)


def _interiors(
    names: frozenset[Sympy], domain: Domain
) -> tuple[dict[Sympy, Sympy], dict[Sympy, Sympy], list[Condition]]:
    """Each bounded symbol in terms of a positive one, which is a fact that sympy can use."""
    there, back = {}, {}
    conditions: list[Condition] = []
    for name in names:
        span, positive = domain.spans.get(name), sympy.Dummy(positive=True)
        if span and span.low is not None:
            low = to_sympy(span.low)
            inside = [compare(symbol(name), ">", span.low)]
            there[name], back[positive] = low + positive, name - low
            if span.high is not None:
                high = to_sympy(span.high)
                inside.append(compare(symbol(name), "<", span.high))
                there[name], back[positive] = (
                    low + (high - low) / (1 + positive),
                    (high - name) / (name - low),
                )
            conditions += conjuncts(domain.simplify(every(inside)))
    return there, back, conditions
