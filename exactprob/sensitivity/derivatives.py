"""Limits and derivatives, taken from inside the symbols' domain."""

from collections.abc import Sequence
from contextlib import suppress

from exactprob.algebra.branches import Case
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import (
    Condition,
    Junction,
    Sign,
    Truth,
    Whole,
    conjuncts,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    SympyExpr,
    derivative,
    divide,
    symbol,
    symbols_of,
)
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.inequalities import bound_in
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.one_sided_limits import Approach, kinks
from exactprob.algebra.pieces import has_pieces, in_pieces
from exactprob.algebra.summands import substitute
from exactprob.algebra.to_sympy import to_sympy
from exactprob.errors import (
    InputError,
    NotRealError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.boundary_cases import Piece, pieces
from exactprob.inference.evaluate import evaluate
from exactprob.libraries import sympy
from exactprob.model.expression import Expr, Values, state_at
from exactprob.model.traversal import rewritten


def limit(term: Expr, name: Symbol, point: SympyExpr, ledger: Ledger) -> Number | SympyExpr:
    if point.is_infinite and _has_only_whole_formula(term, name, ledger.domain):
        ledger.narrow(Whole(symbol(name)))
        ledger.note(f"{name} runs through the whole numbers")
    ends = _limits(pieces(term, [name], ledger), name, point, ledger)
    if len(ends) > 1:
        raise UndefinedError(
            f"there is no single limit as {name} tends to {point}: it is {ends[0]} from below, "
            f"and {ends[1]} from above"
        )
    return ends[0] if ends[0].is_infinite else from_sympy(ends[0])


def _has_only_whole_formula(term: Expr, name: Symbol, domain: Domain) -> bool:
    """As P(X > k) has for a geometric X. Its limit is then that of a sequence."""
    part = Ledger(domain)
    with suppress(UndefinedError):
        evaluate(term, part)
    return name in part.domain.taken_whole


def _limits(
    parts: Sequence[Piece], name: Symbol, point: SympyExpr, ledger: Ledger
) -> list[SympyExpr]:
    """The different limits from each side on which the term has values."""
    sides = (-1, 1) if point.is_finite else (-int(sympy.sign(point)),)
    own = [c for c in ledger.domain.constraints if name in symbols_of(formulas_in(c))]
    # A divisor in this symbol is in each piece's condition, and matters only nearby.
    ledger.keep_divisors(d for d in ledger.domain.divisors if name not in d.symbols)
    ends: list[SympyExpr] = []
    reached: list[Truth] = []
    for approach in (Approach(name, point, side) for side in sides):
        found = set()
        for piece in parts:
            near = ledger.simplify(approach.holds(every([*own, piece.where]), ledger))
            if near is not False:
                found.add(approach.limit(piece.value, ledger))
                reached.append(near)
        ends += found.difference(ends)
    if not ends:
        raise InputError(f"{name} cannot come near {point}, or this has no formula there")
    others = symbols_of(formulas_in(every(reached))).union(*(end.free_symbols for end in ends))
    needs = ledger.simplify(some(reached))
    if others and (len(ends) > 1 or any(isinstance(c, Junction) for c in conjuncts(needs))):
        raise OpenSymbolError(f"this depends on {listing(sorted(map(str, others)))}; add `with`")
    ledger.suppose(needs)
    return ends


def derivative_at(term: Expr, names: Sequence[Symbol], values: Values, ledger: Ledger) -> Number:
    """The derivative by each symbol in turn, at any values that they have."""
    at = {name: values[name] for name in names if name in values}
    if not at:
        return _by_rules(evaluate(term, ledger), names, at, ledger)
    # This raises if the term is undefined there.
    evaluate(rewritten([term], {}, at)[0], Ledger(ledger.domain.at(at)))
    with suppress(OpenSymbolError, ZeroDivisionError):
        formula, provisos = with_provisos(ledger.domain, evaluate, term)
        inside = truth_at(every(map(_strict, provisos.conditions())), at)
        is_smooth = not any(kinks(formula, name) for name in names)
        is_alone = len(names) == 1 and symbols_of([formula]) <= set(names)
        if inside is not False and not provisos.taken_whole and (is_smooth or not is_alone):
            slope = _by_rules(formula, names, at, ledger)
            ledger.suppose(inside)
            ledger.note(*provisos.notes)
            return slope
    if len(names) > 1:
        raise OutOfReachError("the formula fails at this point; take one derivative at a time")
    return _by_definition(term, names[0], at[names[0]], ledger)


def _strict(condition: Condition) -> Truth:
    """Where a condition holds with room on both sides."""
    if isinstance(condition, Junction):
        return (every if condition.every else some)(map(_strict, condition.parts))
    if isinstance(condition, Whole) or condition.relation == "=":
        return False
    strict = {"<=": "<", ">=": ">"}.get(condition.relation, condition.relation)
    return Sign(condition.formula, strict)


def _by_rules(formula: Number, names: Sequence[Symbol], at: Values, ledger: Ledger) -> Number:
    for name in names:
        for edge in _corners(formula, name, ledger.domain):
            ledger.divide(1, state_at(edge, at))
        formula = derivative(formula, name)
    slope: Number = state_at(formula, at)
    return in_pieces(slope, ledger.domain) if has_pieces(slope) else slope


def _by_definition(term: Expr, name: Symbol, point: Number, ledger: Ledger) -> Number:
    """The limit of the slope of a chord, for a point where the formula has a corner, or changes."""
    if symbols_of([point]):
        raise OpenSymbolError(f"this may have a corner or a jump, so give {name} a number")
    there, step = evaluate(rewritten([term], {}, {name: point})[0], ledger), symbol(name) - point
    slopes = [p._replace(value=divide(p.value - there, step)) for p in pieces(term, [name], ledger)]
    ends = _limits(slopes, name, to_sympy(point), ledger)
    if len(ends) > 1 or ends[0].is_infinite:
        raise UndefinedError("there is no derivative at this point")
    return from_sympy(ends[0])


def _corners(value: Number, name: Symbol, domain: Domain) -> list[Formula]:
    """Formulas that are 0 wherever two branches meet with different heights or slopes."""
    found = kinks(value, name)
    if any(kink.func in (sympy.floor, sympy.ceiling, sympy.Mod) for kink in found):
        raise OutOfReachError(f"this may jump as {name} moves; name the point, using `with`")
    if not found:
        return []
    whole = Domain(domain.constraints)
    cases = [
        (every(cell.constraints[len(whole.constraints) :]), branch)
        for cell, branch in by_branch(value, whole)
    ]
    edges = dict.fromkeys(f for guard, _ in cases for f in formulas_in(guard) if name in f.symbols)
    return [edge for edge in edges if not _is_smooth_at(edge, cases, name)]


def _is_smooth_at(edge: Formula, cases: Sequence[Case], name: Symbol) -> bool:
    root = bound_in(Sign(edge, "="), name)
    if root is None:
        return False
    point = {name: root[1]}
    try:
        touching = [v for guard, v in cases if truth_at(negate(_inside(negate(guard))), point)]
        germs = {(substitute(v, point), substitute(derivative(v, name), point)) for v in touching}
    except (ZeroDivisionError, NotRealError):
        return False
    return len(germs) == 1


def _inside(truth: Truth) -> Truth:
    return truth if isinstance(truth, bool) else _strict(truth)
