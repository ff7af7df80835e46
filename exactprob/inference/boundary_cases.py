"""The values of a symbol that a formula leaves out, though the model may be well defined there.

Solving a chain divides by the chance of leaving a state, and P(X = 3) = 1/n supposes that a die has
three sides or more. A question about all values of the symbol must not lose the others, so they are
worked out by themselves.
"""

from collections.abc import Collection
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import (
    Condition,
    Sign,
    Truth,
    compare,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import wholes_in
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import few_points, where
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import (
    InfiniteError,
    InputError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.evaluate import evaluate
from exactprob.model.expression import ACTION, LAZY, Expr
from exactprob.model.knowledge import symbols_in
from exactprob.model.states import Computed
from exactprob.model.traversal import rewritten


class Piece(NamedTuple):
    """One formula for a term, and where in the domain it holds."""

    where: Truth
    value: Computed


def pieces(term: Expr, names: Collection[Symbol], domain: Ledger) -> list[Piece]:
    """Pieces that cover all the values of these symbols at which the term is defined.

    What a formula needs of other symbols, and any zeros of a divisor that cannot be listed, are
    left with the domain, so that the answer states them.
    """
    found: list[Piece] = []
    pending: list[list[Truth]] = [[]]
    tried = 0
    while pending:
        tried += 1
        limits.require(tried, limits.PIECES, "this has {} cases", "give some symbols values")
        path = pending.pop()
        part = Ledger([*domain.constraints, *path])
        if path and part.is_empty():
            continue
        if path and (points := _listed(term, part)) is not None:
            found += _at_points(term, {point: _value_at(term, point) for point in points})
            continue
        try:
            value = evaluate(term, part)
        except OpenSymbolError as error:
            fork = error.condition
            if fork is None or fork in path or negate(fork) in path:
                raise
            pending += [[*path, negate(fork)], [*path, fork]]
            continue
        except UndefinedError:
            if not path:
                raise
            continue
        own = _own_suppositions(part, path, names, domain)
        pending += [[*path, *own[:index], negate(c)] for index, c in enumerate(own)]
        needs, left_out = part.divisor_conditions(), edges(term, part)
        for need in needs:
            if left_out is None or need.formula.symbols.isdisjoint(names):
                domain.nonzero(need.formula)
        needs = [need for need in needs if not need.formula.symbols.isdisjoint(names)]
        found.append(Piece(every([*path, *own, *needs]), value))
        found += _at_points(term, left_out or {})
    return found


def _own_suppositions(
    part: Ledger, path: list[Truth], names: Collection[Symbol], domain: Ledger
) -> list[Condition]:
    """What a formula supposed of these symbols. The rest of what it learnt goes to the domain."""
    own = [c for c in part.supposed if not symbols_of(formulas_in(c)).isdisjoint(names)]
    if part.taken_whole.intersection(names) or wholes_in(every(own)):
        raise OutOfReachError(
            f"this has a formula only at some values of {listing(sorted(map(str, names)))}; "
            "for whole numbers, use `smallest`, or name a range to search"
        )
    if own and Ledger([*domain.constraints, *path, *own]).is_empty():
        raise OutOfReachError(
            f"this has a formula only where {as_sympy(every(own))}; say so with `assume`"
        )
    settled = Ledger(path).constraints
    domain.narrow(every(c for c in part.constraints if c not in (*settled, *part.supposed)))
    domain.suppose(every(c for c in part.supposed if c not in own))
    domain.notes |= part.notes
    return own


def _listed(term: Expr, part: Ledger) -> list[Number] | None:
    """The values that are left for the term's only symbol, if they are few."""
    names = tuple(symbols_in([term]))
    truth = every(part.about(names))
    if len(names) != 1 or any(formula.atoms != names for formula in formulas_in(truth)):
        return None
    points = few_points(where(truth), part.is_count(names[0]), limits.PIECES)
    return points and [point for point in points if truth_at(truth, {names[0]: point})]


def _at_points(term: Expr, values: dict[Number, Computed]) -> list[Piece]:
    return [
        Piece(compare(symbol(name), "=", point), value)
        for point, value in values.items()
        if value is not None
        for name in symbols_in([term])
    ]


def _value_at(term: Expr, point: Number, *, finite: bool = False) -> Computed:
    """The term where its only symbol has this value; None if it is undefined there."""
    [name] = symbols_in([term])
    try:
        return evaluate(rewritten([term], {}, {name: point})[0], Ledger())
    except OpenSymbolError:
        raise
    except InfiniteError:
        if finite:
            raise
    except (InputError, UndefinedError):
        pass
    return None


def edges(term: Expr, domain: Ledger) -> dict[Number, Computed] | None:
    """After `evaluate`: each point that was left out, with the term's value, None if undefined.

    None means that the points cannot be listed, so the answer must keep its conditions.
    """
    needs = domain.divisor_conditions()
    names = tuple(symbols_in([term]))
    # Without these, a divisor is a condition or a gap between two outcomes, and only a gap has a
    # zero at which the term is defined.
    is_plain = not term.flags & (LAZY | ACTION)
    if not needs:
        return {}
    if len(names) > 1 or any(need.formula.atoms != names for need in needs):
        return {} if is_plain else None
    if is_plain:
        needs = [need for need in needs if need.formula.top.total_degree() == 1]
    found: dict[Number, Computed] = {}
    for point, *_ in where(some(Sign(need.formula, "=") for need in needs)):
        assert point is not None
        if truth_at(every(domain.constraints), {names[0]: point}) is not False:
            try:
                found[point] = _value_at(term, point, finite=True)
            except (InfiniteError, OpenSymbolError):
                return None
    return found


def truth_of_claim(claim: Expr, domain: Ledger) -> Truth:
    """Where a claim holds, those points included."""
    truth: Truth = evaluate(claim, domain)
    points = edges(claim, domain)
    if not points or (None in points.values() and len(points) == 1):
        return truth
    [name] = symbols_in([claim])
    domain.divisors.clear()
    for point, holds in points.items():
        if holds is None:
            domain.nonzero(symbol(name) - point)
        elif holds and truth_at(truth, {name: point}) is not True:
            truth = some([truth, compare(symbol(name), "=", point)])
        elif not holds and truth_at(truth, {name: point}) is True:
            truth = every([truth, compare(symbol(name), "!=", point)])
    return domain.simplify(truth)
