"""Equations and inequalities in the symbols, inside their domain."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple, cast

from exactprob import limits
from exactprob.algebra.branches import either, larger, smaller
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import (
    MIRRORED,
    Condition,
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain, wholes_in
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    Sympy,
    SympyExpr,
    SympySet,
    collect,
    derivative,
    factorised,
    symbol,
    symbols_of,
    without,
)
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.linear_equations import undone
from exactprob.algebra.powers import Exp
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.solutions import Range, as_set, few_points, whole_ranges
from exactprob.algebra.solver import Solver, some_points
from exactprob.algebra.to_sympy import as_sympy, to_sympy
from exactprob.errors import InputError, OpenSymbolError, OutOfReachError, listing
from exactprob.inference.roots import where
from exactprob.libraries import sympy
from exactprob.model.expression import state_at
from exactprob.results.kinds import Solution

_MOST_POINTS = 32


def solve(claim: Truth, names: Sequence[Symbol], ledger: Ledger) -> Solution:
    bearing = [c for c in ledger.domain.constraints if symbols_of(formulas_in(c)) & set(names)]
    truth = every([claim, *bearing])
    alone = symbols_of(formulas_in(truth)) <= set(names)
    if len(names) == 1 and alone:
        return Solution(_in_one_symbol(truth, names[0], ledger.domain))
    if _inside_calls(truth, names):
        truth = _as_polynomial(truth, names, ledger.domain)
    if truth is False:
        return Solution(sympy.FiniteSet())
    formulas = list(formulas_in(truth))
    plain = all(formula.is_plain for formula in formulas)
    if (
        alone
        and plain
        and len(points := some_points(truth, names, _MOST_POINTS + 1)) <= _MOST_POINTS
    ):
        return Solution(sympy.FiniteSet(*(tuple(map(to_sympy, p.values())) for p in points)))
    equations = [c.formula for c in conjuncts(truth) if isinstance(c, Sign) and c.relation == "="]
    if equations := [formula for formula in equations if not formula.symbols.isdisjoint(names)]:
        return _by_algebra(truth, equations, names, ledger)
    if len(names) > 1:
        raise OutOfReachError("inequalities are solved for one symbol at a time")
    whole = Whole(symbol(names[0]))
    if whole not in conjuncts(truth):
        return _linear_inequality(truth, names[0], ledger)
    real = _linear_inequality(every(c for c in conjuncts(truth) if c != whole), names[0], ledger)
    return replace(real, value=sympy.Intersection(real.value, sympy.S.Integers, evaluate=False))


def _inside_calls(truth: Truth, names: Sequence[Symbol]) -> bool:
    return any(call.symbols & set(names) for f in formulas_in(truth) for call in f.calls)


def _as_polynomial(truth: Truth, names: Sequence[Symbol], domain: Domain) -> Truth:
    """The condition with each piece taken by itself, and functions such as exp undone."""
    others = Domain(c for c in domain.constraints if symbols_of(formulas_in(c)).isdisjoint(names))
    cases = []
    for cell in split(_without_exponentials(truth), others):
        own = cell.constraints[len(others.constraints) :]
        plain = others.narrowed(*(c for c in own if not _inside_calls(c, names)))
        solved: list[Truth] = []
        for condition in own:
            unknowns = symbols_of(formulas_in(condition)).intersection(names)
            if len(unknowns) == 1 and _inside_calls(condition, names):
                with suppress(UnsolvedError):
                    solved.append(isolate(condition, next(iter(unknowns)), plain))
                    continue
            solved.append(undone(condition))
        for part in split(every(solved), others):
            case = every(part.constraints[len(others.constraints) :])
            if not _is_impossible(case, domain):
                cases.append(case)
    if _inside_calls(some(cases), names):
        rest = sorted(map(str, symbols_of(formulas_in(truth)) - {names[0]}))
        raise OutOfReachError(
            f"no formula for {listing(names)} is within reach; "
            f"give {listing(rest)} a value, using `with`"
        )
    return some(cases)


def _in_one_symbol(truth: Truth, name: Symbol, domain: Domain) -> SympySet:
    ranges, is_count = where(truth, name), domain.is_count(name)
    if not wholes_in(truth):
        return as_set(ranges)
    if (points := few_points(ranges, is_count, _MOST_POINTS)) is not None:
        return cast(
            SympySet, sympy.FiniteSet(*(to_sympy(p) for p in points if truth_at(truth, {name: p})))
        )
    if set(wholes_in(truth)) != {Whole(symbol(name))}:
        raise OutOfReachError(
            f"only some values of {name} make the model's counts whole; use `smallest`"
        )
    return whole_set(whole_ranges(ranges))


def whole_set(runs: Iterable[tuple[int | None, int | None]]) -> SympySet:
    return cast(SympySet, sympy.Union(*itertools.starmap(_run, runs)))


def _run(first: int | None, last: int | None) -> SympySet:
    run = sympy.Range(-sympy.oo if first is None else first, sympy.oo if last is None else last + 1)
    return cast(SympySet, sympy.FiniteSet(*run) if run.size <= _MOST_POINTS else run)


def _without_exponentials(claim: Truth) -> Truth:
    """A factor such as exp(-m) is positive, so it changes nothing."""
    if isinstance(claim, Junction):
        return (every if claim.every else some)(map(_without_exponentials, claim.parts))
    if not isinstance(claim, Sign):
        return claim
    value: Number = claim.formula
    for atom in claim.formula.atoms:
        if isinstance(atom, Exp):
            value, _ = without(value, symbol(atom))
    return compare(value, claim.relation)


class _Candidate(NamedTuple):
    values: dict[Symbol, Number]
    valid: Truth  # the condition on the other symbols for it to be a solution

    def is_at(self, point: Mapping[Symbol, Number]) -> Truth:
        return every(
            compare(state_at(value, point), "=", point.get(name, symbol(name)))
            for name, value in self.values.items()
        )

    def written(self, names: Sequence[Symbol]) -> SympyExpr | tuple[SympyExpr, ...]:
        point = tuple(to_sympy(self.values.get(name, symbol(name))) for name in names)
        return point if len(point) > 1 else point[0]


def _by_algebra(
    truth: Truth, equations: list[Formula], names: Sequence[Symbol], ledger: Ledger
) -> Solution:
    """Equations with other symbols in them, or with a whole family of solutions.

    sympy proposes solutions, and z3 proves that there are no more.
    """
    for factor in (factor for formula in equations for factor in formula.factors()):
        if factor.symbols.isdisjoint(names):  # where it is 0, every value would do
            ledger.nonzero(factor)
    kept = []
    for values in _proposals(equations, names, ledger):
        valid = every([*_radicands_allowed(values), truth_at(truth, values)])
        if not _is_impossible(valid, ledger.domain):
            kept.append(_Candidate(values, valid))
            for value in values.values():
                ledger.nonzero(value.denominator)
    for candidate in list(kept):  # as -sqrt(q) is allowed only where it is sqrt(q)
        twins = (every([o.valid, o.is_at(candidate.values)]) for o in kept if o is not candidate)
        if len(kept) > 1 and _is_impossible(
            every([candidate.valid, _unless(twins)]), ledger.domain
        ):
            kept.remove(candidate)
    _require_complete(truth, kept, names, ledger.domain)
    valids = [ledger.simplify(candidate.valid) for candidate in kept]
    for one, other in itertools.permutations(valids, 2):
        if one != other and not _is_impossible(every([one, _unless([other])]), ledger.domain):
            cases = (
                f"{candidate.written(names)}" + ("" if valid is True else f" if {as_sympy(valid)}")
                for candidate, valid in zip(kept, valids, strict=True)
            )
            raise OpenSymbolError(
                f"the solutions are {listing(cases)}; for one set, add `assume` or `with`"
            )
    result = Solution(sympy.FiniteSet(*(c.written(names) for c in kept)))
    return result.provided(list(conjuncts(every(valids[:1]))))


def _proposals(
    equations: list[Formula], names: Sequence[Symbol], ledger: Ledger
) -> Iterator[dict[Symbol, Number]]:
    """The solutions of as many of the equations as have some whatever the other symbols are."""
    tops = [to_sympy(f.numerator) for f in sorted(equations, key=lambda f: f.top.total_degree())]
    if len(names) == 1:
        factors = min(equations, key=lambda f: max(collect(f, names))).factors()
        tops = [sympy.Mul(*(to_sympy(f) for f in factors if _has_short_roots(f, names[0])))]
    solutions: list[dict[Symbol, Sympy]] = []
    while tops and not solutions:
        with suppress(NotImplementedError):
            solutions = sympy.solve(tops, names, dict=True, cubics=False, quartics=False)
        if not solutions:
            tops.pop()
    is_square = len(tops) == len(names) > 1
    slopes = sympy.Matrix(tops).jacobian(names).det() if is_square else sympy.S.One
    for solution in solutions:
        with suppress(InputError):  # the solution is not real
            values = {name: from_sympy(value) for name, value in solution.items()}
            ledger.nonzero(from_sympy(slopes.subs(solution)))  # or the equations might coincide
            yield values


def _has_short_roots(factor: Formula, name: Symbol) -> bool:
    """Whether it has plain coefficients, or is at most quadratic in some power of the symbol."""
    powers = [power for (power,) in collect(factor, [name])]
    return factor.atoms == (name,) or max(powers) <= 2 * math.gcd(*powers)


def _radicands_allowed(values: Mapping[Symbol, Number]) -> list[Truth]:
    powers = (power for value in values.values() for power in to_sympy(value).atoms(sympy.Pow))
    roots = (power for power in powers if power.exp.is_Rational and not power.exp.is_Integer)
    return [compare(from_sympy(root.base), ">=") for root in roots]


def _unless(truths: Iterable[Truth]) -> Truth:
    """True at least wherever none of these is. Not being whole is no condition, so it may be so."""
    return every(True if wholes_in(truth) else negate(truth) for truth in truths)


def _is_impossible(truth: Truth, domain: Domain) -> bool:
    about = domain.about(symbols_of(formulas_in(truth)))
    return Solver([*about, truth]).satisfiable(limits.PROOF_SECONDS) is False


def _require_complete(
    truth: Truth, kept: list[_Candidate], names: Sequence[Symbol], domain: Provisos
) -> None:
    provisos = (c for c in domain.divisor_conditions() if c.formula.symbols.isdisjoint(names))
    solved = every([truth, *provisos])
    # A root is real in any claim that names it, so the other case is put to z3 by itself.
    missed = [negate(c) for candidate in kept for c in _radicands_allowed(candidate.values)]
    missed.append(every(_differs(candidate) for candidate in kept))
    if not all(_is_impossible(every([solved, case]), domain) for case in missed):
        others = sorted(map(str, symbols_of(formulas_in(truth)) - set(names)))
        remedy = f"; give {listing(others)} a value, using `with`" if others else ""
        raise OutOfReachError(f"no formula for all the solutions is within reach{remedy}")


def _differs(candidate: _Candidate) -> Truth:
    """That the symbols are not at this solution, perhaps because it has no value there."""
    return some(
        some([compare(symbol(name), "!=", value), compare(value.denominator, "=")])
        for name, value in candidate.values.items()
    )


def _linear_inequality(truth: Truth, name: Symbol, ledger: Ledger) -> Solution:
    """An interval whose ends are formulas in the other symbols, perhaps less some points."""
    needed = set(ledger.domain.divisor_conditions())
    span, left_out, conditions = _stretch(truth, name, ledger)
    for need in ledger.domain.divisor_conditions():
        if need not in needed and (
            wider := _also_at(need, span, left_out, truth, name, ledger.domain)
        ):
            span = wider
            factors = (factor for d in ledger.domain.divisors for factor in d.factors())
            ledger.keep_divisors(factor for factor in factors if factor != need.formula)
    return Solution(_without(span, left_out, ledger.domain)).provided(conditions)


def _also_at(
    need: Sign, span: Range, left_out: Sequence[Number], truth: Truth, name: Symbol, domain: Domain
) -> Range | None:
    """The span with ends that serve where a slope is 0 too, as that of p*q < 1/2 is at q = 0."""
    is_flat = negate(need)
    roots = (
        (other, bound_in(Sign(need.formula, "="), other))
        for other in sorted(need.formula.symbols, key=str)
    )
    point = next(({other: root[1]} for other, root in roots if root), None)
    if point is None or any(state_at(zero.denominator, point) != 0 for zero in left_out):
        return None
    there = domain.at(point)
    if (claim := there.simplify(truth_at(truth, point))) is False:
        return None
    # The bounds on the unknown are part of the domain, which `simplify` takes as known.
    bounds = (c for c in there.constraints if name in symbols_of(formulas_in(c)))
    try:
        (flat, *exceptions), provisos = with_provisos(
            there, _stretch, every([claim, *bounds]), name
        )
    except OpenSymbolError:
        return None
    if any(exceptions) or provisos.divisors or flat[2:] != span[2:]:
        return None
    ends: list[Number | None] = []
    for special, usual in zip(flat[:2], span[:2], strict=True):
        if (special is None) != (usual is None):
            return None
        ends.append(None if special is None or usual is None else either(is_flat, special, usual))
    return span._replace(low=ends[0], high=ends[1])


def _stretch(
    truth: Truth, name: Symbol, ledger: Ledger
) -> tuple[Range, list[Number], list[Condition]]:
    """The interval, the points to leave out of it, and what the other symbols must meet."""
    ends: dict[str, list[tuple[Number, bool]]] = {">": [], "<": []}
    conditions: list[Condition] = []
    left_out: list[Number] = []
    for part in conjuncts(truth):
        if name not in symbols_of(formulas_in(part)):
            conditions.append(part)
        elif (zeros := _left_out(part, name, ledger)) is not None:
            left_out += zeros
        elif (bound := _bound(part, name, ledger)) is not None:
            ends[bound[0][0]].append((bound[1], "=" in bound[0]))
        else:
            others = sorted(map(str, symbols_of(formulas_in(truth)) - {name}))
            raise OpenSymbolError(
                f"the shape of the solution depends on {listing(others)}; add `with`"
            )
    sides = [_tightest(ends[side], side, ledger.domain) for side in "><"]
    low_closed, high_closed = (any(closed for _, closed in kept) for kept in sides)
    for kept, is_closed in zip(sides, (low_closed, high_closed), strict=True):
        # Where an open end and a closed one take turns, the interval is closed, less that point.
        left_out += (end for end, closed in kept if is_closed and not closed)
    low, high = (
        reduce(pick, (end for end, _ in kept)) if kept else None
        for pick, kept in zip((larger, smaller), sides, strict=True)
    )
    span = Range(
        low, high, low_closed and low not in left_out, high_closed and high not in left_out
    )
    return span, left_out, conditions


def _left_out(part: Condition, name: Symbol, ledger: Ledger) -> list[Number] | None:
    """The values that a condition with `!=` excludes, if each is the root of a linear factor."""
    if not (isinstance(part, Sign) and part.relation == "!="):
        return None
    zeros = []
    for factor, _ in factorised(part.formula)[1]:
        slope = derivative(factor, name)
        if name in symbols_of([slope]):
            return None
        if slope == 0:
            ledger.nonzero(factor)
        else:
            zeros.append(ledger.divide(-factor.at({name: 0}), slope))
    return zeros


def _without(span: Range, points: Sequence[Number], domain: Provisos) -> SympySet:
    defined = domain.defined()

    def is_beyond(point: Number, relation: str, end: Number | None, is_closed: bool) -> bool:
        relation += "" if is_closed else "="
        return end is not None and defined.decide(compare(point, relation, end)) is True

    inner = [
        to_sympy(point)
        for point in points
        if not is_beyond(point, "<", span.low, span.low_attained)
        and not is_beyond(point, ">", span.high, span.high_attained)
    ]
    if not inner:
        return as_set([span])
    rest: SympySet = sympy.Complement(as_set([span]), sympy.FiniteSet(*inner), evaluate=False)
    return rest


def _bound(part: Condition, name: Symbol, ledger: Ledger) -> tuple[str, Number] | None:
    if (
        not isinstance(part, Sign)
        or part.relation in ("=", "!=")
        or not isinstance(top := part.formula.numerator, Formula)
    ):
        return None
    slope = derivative(top, name)
    if slope == 0 or name in symbols_of([slope]):
        return None
    relation = part.relation
    for factor in (slope, part.formula.denominator):
        if ledger.domain.decide(compare(factor, "<=")):
            relation = MIRRORED[relation]
        elif not ledger.domain.decide(compare(factor, ">=")):
            return None
    return relation, ledger.divide(-top.at({name: 0}), slope)


def _tightest(
    ends: list[tuple[Number, bool]], side: str, domain: Provisos
) -> list[tuple[Number, bool]]:
    """The ends that no other is always tighter than."""
    kept = list(ends)
    defined = domain.defined()
    for end in ends:
        if any(
            defined.decide(
                compare(other[0], f"{side}=" if end[1] or not other[1] else side, end[0])
            )
            for other in kept
            if other is not end
        ):
            kept.remove(end)
    return kept
