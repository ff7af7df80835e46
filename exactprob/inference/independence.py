"""Independence by the numbers: does the joint distribution equal the product of its margins?"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import Truth, compare, every, formulas_in, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Symbol, has, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.pieces import in_pieces
from exactprob.algebra.solver import some_points
from exactprob.errors import EndlessError, OutOfReachError, UndefinedError
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import expectation, probability, require_possible, weigh
from exactprob.libraries import sympy
from exactprob.model.expression import Expr, Values, all_of, as_number, constant
from exactprob.model.functions import exp, total
from exactprob.model.measures import Independence
from exactprob.model.processes import LongRun
from exactprob.model.states import Kind, State
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Variable

_NEAR_ZERO = Fraction(1, 1000)
_LIKELY_PLACES = (Fraction(1, 2), 1)


def independence(claim: Independence, ledger: Ledger) -> Truth:
    given = evidence(claim.given)
    is_apart = _share_nothing(claim.members)
    if is_apart and not (claim.each or given.findings or given.events):
        for member in claim.members:
            with suppress(EndlessError):
                weigh([member], given, ledger)  # raises if it is undefined
        return True
    try:
        weights = weigh([*claim.each, *claim.members], given, ledger)
    except EndlessError:
        if claim.each:
            raise
        return _by_cdfs(claim.members, claim.given, ledger)
    require_possible(weights.number(sum(weights.cells.values())), given, ledger)
    for states in zip(*weights.cells, strict=True):
        ledger.tell_apart(states)
    cases: dict[tuple[State, ...], dict[tuple[State, ...], Any]] = defaultdict(dict)
    for states, weight in weights.cells.items():
        cases[states[: len(claim.each)]][states[len(claim.each) :]] = weight
    gaps = (weights.number(gap) for case in cases.values() for gap in _gaps(case, claim.count))
    return ledger.simplify(every(_vanishes(gap) for gap in gaps))


def _share_nothing(members: Sequence[Expr]) -> bool:
    sources = [node for member in members for node in walk([member]) if isinstance(node, Variable)]
    # Periodic chains keep in step, so their long runs share the clock.
    timed = [m for m in members if any(isinstance(node, LongRun) for node in walk([m]))]
    return len(set(sources)) == len(sources) and len(timed) < 2


def _by_cdfs(members: Sequence[Expr], given: Expr, ledger: Ledger) -> Truth:
    """For endless variables: the joint cdf has to be the product of the margins' cdfs."""
    if any(member.kind not in (Kind.NUMBER, Kind.EVENT) for member in members):
        raise OutOfReachError("beside an endless variable, name one state at a time, as in Y = a")
    if any(
        _are_correlated(*pair, given, ledger.domain) for pair in itertools.combinations(members, 2)
    ):
        return False
    names = [sympy.Symbol(f"bound {index}") for index in range(len(members))]
    if _mgfs_multiply(members, names, given, ledger):
        return True
    events = [
        member if member.kind is Kind.EVENT else member <= constant(symbol(name))
        for member, name in zip(members, names, strict=True)
    ]

    def gap_at(values: Values, part: Ledger) -> Number:
        parts = rewritten(events, {}, values)
        margins = math.prod(probability(event, given, part) for event in parts)
        return in_pieces(probability(all_of(parts), given, part) - margins, part.domain)

    # One place at which the two differ settles it, and is much less work than a formula.
    for place in _LIKELY_PLACES:
        with suppress(OutOfReachError):
            if _is_never_zero(gap_at(dict.fromkeys(names, place), ledger), ledger.domain):
                return False
    gap, provisos = with_provisos(ledger.domain, gap_at, dict[Symbol, Number]())
    if gap == 0 and symbols_of(formulas_in(every(provisos.conditions()))).isdisjoint(names):
        ledger.absorb(provisos)
        return True
    if symbols_of([gap]) <= set(names):
        for guard in (guard for guard, value in cases_of(gap) if value != 0):
            for point in some_points(guard, names, 3):
                if _is_never_zero(gap_at(point, ledger), ledger.domain):
                    return False
    raise OutOfReachError(
        "the joint cdf can be shown neither to equal the product of the margins nor to differ "
        "from it; give any symbols values, using `with`"
    )


def _mgfs_multiply(
    members: Sequence[Expr], names: Sequence[Symbol], given: Expr, ledger: Ledger
) -> bool:
    """Moment generating functions that are finite near 0 fix a law, and need no regions."""
    near = (compare(symbol(name) * side, "<", _NEAR_ZERO) for name in names for side in (1, -1))
    part = Ledger(ledger.domain.narrowed(*near))
    terms = [as_number(m) * constant(symbol(n)) for m, n in zip(members, names, strict=True)]
    try:
        joint, *margins = (expectation(exp(term), given, part) for term in (total(terms), *terms))
    except UndefinedError:
        return False
    if part.domain.supposed or any(has(mean, Infinity()) for mean in (joint, *margins)):
        return False
    if in_pieces(joint - math.prod(margins), part.domain) != 0:
        return False
    for divisor in part.domain.divisors:
        if divisor.symbols.isdisjoint(names):
            ledger.nonzero(divisor)
    return True


def _are_correlated(a: Expr, b: Expr, given: Expr, domain: Domain) -> bool:
    part = Ledger(domain)
    x, y = as_number(a), as_number(b)
    try:
        both, *means = (expectation(value, given, part) for value in (x * y, x, y))
    except UndefinedError:  # independence needs no moments
        return False
    if part.domain.supposed or any(has(mean, Infinity()) for mean in (both, *means)):
        return False
    return _is_never_zero(both - math.prod(means), part.domain)


def _is_never_zero(value: Number, domain: Domain) -> bool:
    try:
        return domain.decide(compare(value, "!=")) is True
    except OutOfReachError:  # its digits cannot tell it from 0
        return False


def _gaps(joint: dict[tuple[State, ...], Any], count: int) -> list[Any]:
    """P(x, y) - P(x) P(y) for each outcome, multiplied out so that a null case gives zeros."""
    margins: list[dict[State, Any]] = [defaultdict(int) for _ in range(count)]
    for states, weight in joint.items():
        for margin, state in zip(margins, states, strict=True):
            margin[state] += weight
    scale = sum(joint.values()) ** (count - 1)
    return [
        joint.get(states, 0) * scale - math.prod(m[s] for m, s in zip(margins, states, strict=True))
        for states in itertools.product(*margins)
    ]


def _vanishes(gap: Number) -> Truth:
    if isinstance(gap, Formula) and gap.symbols:
        return some(compare(factor, "=") for factor in gap.factors())
    return compare(gap, "=")
