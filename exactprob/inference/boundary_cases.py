"""A term's pieces, with the points that its formula leaves out though the model has a value there.

Solving a chain divides by the chance of leaving a state, so the formula says nothing where that chance
is 0. A question about all values of the symbol must not lose such a point, so the point is put into
the model, and becomes one more piece.
"""

from collections.abc import Collection
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.branches import cases_of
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
from exactprob.algebra.domain import Domain, wholes_in
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.solutions import few_points, where
from exactprob.errors import (
    InputError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.evaluate import extended, where_true
from exactprob.inference.roots import decided
from exactprob.model.expression import ACTION, LAZY, Expr
from exactprob.model.knowledge import symbols_in
from exactprob.model.states import Computed
from exactprob.model.traversal import rewritten


class Piece(NamedTuple):
    """One formula for a term, and where in the domain it holds."""

    where: Truth
    value: Computed


class _Point(NamedTuple):
    """One value of one symbol, with the term there: None if it is undefined."""

    name: Symbol
    place: Number
    value: Computed

    def test(self, relation: str) -> Truth:
        return compare(symbol(self.name), relation, self.place)


def pieces(term: Expr, names: Collection[Symbol], ledger: Ledger) -> list[Piece]:
    """Pieces that cover all the values of these symbols at which the term is defined.

    What a formula needs of other symbols, and any zeros of a divisor that cannot be listed, are
    entered in the ledger, so that the answer states them.
    """
    value, provisos = with_provisos(ledger.domain, extended, term)
    own = _own_suppositions(provisos, names, ledger)
    points = [point for c in own for point in _left_out(term, c, ledger.domain) or ()]
    is_alone = len(symbols_in([term])) == 1
    for need in provisos.divisor_conditions():
        if need.formula.symbols.isdisjoint(names):
            ledger.nonzero(need.formula)
            continue
        own.append(need)
        zeros = _zeros(term, need, provisos) if is_alone or not _is_plain(term) else None
        if zeros is None and (is_alone or not _is_plain(term)):
            ledger.nonzero(need.formula)
        points += zeros or ()
    return [
        *(Piece(every([*own, guard]), formula) for guard, formula in cases_of(value)),
        *(
            Piece(every([point.test("="), guard]), formula)
            for point in dict.fromkeys(points)
            if point.value is not None
            for guard, formula in cases_of(point.value)
        ),
    ]


def _own_suppositions(
    provisos: Provisos, names: Collection[Symbol], ledger: Ledger
) -> list[Condition]:
    """What a formula supposed of these symbols. The rest of what it learnt goes in the ledger."""
    own = [c for c in provisos.supposed if not symbols_of(formulas_in(c)).isdisjoint(names)]
    if provisos.taken_whole.intersection(names) or wholes_in(every(own)):
        raise OutOfReachError(
            f"this has a formula only at some values of {listing(sorted(map(str, names)))}; "
            "for whole numbers, use `smallest`, or name a range to search"
        )
    ledger.narrow(every(provisos.given))
    ledger.suppose(every(c for c in provisos.supposed if c not in own))
    ledger.note(*provisos.notes)
    return own


def _is_plain(term: Expr) -> bool:
    """Whether each divisor is the chance of a condition, or a gap between two outcomes."""
    return not term.flags & (LAZY | ACTION)


def _zeros(term: Expr, need: Sign, domain: Domain) -> list[_Point] | None:
    """The term wherever a divisor is 0. None if the answer must keep the condition instead."""
    divisor = need.formula
    is_gap = len(divisor.symbols) == 1 and divisor.top.total_degree() == 1
    if _is_plain(term) and not is_gap and len(symbols_in([term])) == 1:
        return []  # a condition of probability 0 leaves the term undefined
    try:
        return _left_out(term, need, domain)
    except OpenSymbolError:
        return None


def _left_out(term: Expr, need: Condition, domain: Domain) -> list[_Point] | None:
    """The term wherever a condition fails, if that is only at a few values of one symbol."""
    [name, *others] = symbols_of(formulas_in(need))
    if others or not _is_polynomial(need, name):
        return None
    bounds = (c for c in domain.constraints if _is_polynomial(c, name))
    fails = every([negate(need), *bounds])
    places = few_points(where(fails), domain.is_count(name), limits.PIECES)
    if places is None:
        return None
    return [
        _Point(name, place, _value_at(term, name, place, domain))
        for place in places
        if truth_at(every(domain.constraints), {name: place}) is not False
    ]


def _is_polynomial(condition: Condition, name: Symbol) -> bool:
    return all(formula.atoms == (name,) for formula in formulas_in(condition))


def _value_at(term: Expr, name: Symbol, place: Number, domain: Domain) -> Computed:
    point = {name: place}
    try:
        value, provisos = with_provisos(domain.at(point), extended, rewritten([term], {}, point)[0])
    except OpenSymbolError:
        raise
    except (InputError, UndefinedError):
        return None
    if provisos.conditions():
        raise OutOfReachError(f"the case {name} = {place} has conditions of its own; add `with`")
    return value


def truth_of_claim(claim: Expr, ledger: Ledger) -> Truth:
    """Where a claim holds, those points included."""
    truth = decided(ledger.plainest(where_true(claim, ledger)), ledger.domain)
    needs = ledger.domain.divisor_conditions()
    kept: list[Number] = []
    for need in needs:
        points = _zeros(claim, need, ledger.domain)
        if points is None:  # there the claim may be true or false, so the verdict leaves it out
            ledger.suppose(need)
        if not points or all(point.value is None for point in points):
            kept.append(need.formula)
            continue
        for point in points:
            if point.value is None:
                kept.append(symbol(point.name) - point.place)
            else:
                truth = _mended(truth, point)
    if kept == [need.formula for need in needs]:
        return truth
    ledger.keep_divisors(kept)
    return ledger.simplify(truth)


def _mended(truth: Truth, point: _Point) -> Truth:
    if truth_at(truth, {point.name: point.place}) == point.value:
        return truth
    if point.value is True:
        return some([truth, point.test("=")])
    return some([every([truth, point.test("!=")]), every([point.test("="), point.value])])
