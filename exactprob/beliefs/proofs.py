"""Does a claim follow? Look for a distribution that meets the premises and breaks it."""

import itertools
from collections.abc import Iterator

from exactprob.algebra.conditions import (
    Junction,
    Sign,
    Truth,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs import certify, nonlinear
from exactprob.beliefs.bounds import POSITIVE
from exactprob.beliefs.credal_sets import CredalSet, defined
from exactprob.beliefs.derivations import derive
from exactprob.beliefs.linear_claims import Belief, symbols_in
from exactprob.beliefs.parametric import Tracer, cover
from exactprob.beliefs.premises import Premises, distribution, example
from exactprob.beliefs.translation import Reading
from exactprob.errors import OutOfReachError, UndefinedError
from exactprob.model.expression import MEASURE, RANDOM, Expr
from exactprob.model.measures import Prob
from exactprob.results.grounds import ON_A_SOLVERS_WORD, Grounds
from exactprob.results.kinds import Verdict

_MOST_BRANCHES = 64


def prove(claim: Expr, premises: Premises, ledger: Ledger) -> Verdict:
    if claim.flags & RANDOM and not claim.flags & MEASURE:
        claim = Prob(claim) == 1
    reading, beliefs = Reading(claim, ledger), premises.about(claim)
    space = premises.space(beliefs, reading.masses())
    names = symbols_in(beliefs, *formulas_in(reading.truth), *reading.divisors)
    exempting: Truth = False
    if names:  # they are unknowns like any other, and z3 takes the lot
        allowed = every([*ledger.domain.about(names), *ledger.domain.divisor_conditions()])
        stated = filter(None, (belief.in_masses() for belief in beliefs))
        space.rest = every([allowed, *(every([r.truth, defined(r)]) for r in stated)])
        space.rows = []
        exempting = every([allowed, defined(reading), _exempting(beliefs, ledger.domain)])
    else:
        space.require_settled()
    is_usual = _meeting(space, reading, True) is not None
    if not (is_usual or _found(space, exempting)):
        raise UndefinedError(
            "a condition in the claim has probability 0, so the claim is undefined"
        )
    proof = derive(claim, reading, space) if is_usual else []
    found = None if proof else _meeting(space, reading, negate(reading.truth))
    found = found or _found(space, every([exempting, negate(reading.truth)]))
    if found:
        shown = distribution(space.worlds, found.weights)
        certify.check_distribution(shown, beliefs, found.symbols)
        values = {**found.symbols, **certify.masses_under(shown, reading.masses())}
        breaks = truth_at(every([defined(reading), negate(reading.truth)]), values) is True
        if not (breaks or all(formula.is_plain for formula in formulas_in(reading.truth))):
            raise OutOfReachError(
                "this claim is not polynomial in its symbols, and neither a proof nor a "
                "counterexample was found; give them values by adding `with` to the question"
            )
        certify.require(breaks)
        return Verdict(False, Grounds([example("counterexample", shown, found.symbols)]))
    result = Verdict(True, Grounds(proof=proof))
    reading.require_whole_domain("this claim")
    if not proof:
        result = result.noting(ON_A_SOLVERS_WORD)
    if any(r and r.conditions for r in (reading, *(belief.reading for belief in beliefs))):
        result = result.noting(POSITIVE)
    return result


def _exempting(beliefs: list[Belief], domain: Domain) -> Truth:
    """What the statements allow at the values of the symbols that force a condition to 0."""

    def allowed(tracer: Tracer) -> Truth:
        space = CredalSet(beliefs, tracer)
        if not (space.solve() and space.exempt):
            return False
        space.require_no_rivals()
        return space.truth()

    if not any(belief.reading and belief.reading.conditions for belief in beliefs):
        return False
    regions = cover(symbols_in(beliefs), domain, allowed)
    return some(every([region.where, region.result]) for region in regions)


def _found(space: CredalSet, truth: Truth) -> nonlinear.Witness | None:
    return None if truth is False else nonlinear.find(space.worlds, truth)


def _meeting(space: CredalSet, reading: Reading, truth: Truth) -> nonlinear.Witness | None:
    """A distribution in the space in which the reading is defined and this holds."""
    branches = list(itertools.islice(_branches(truth), _MOST_BRANCHES + 1))
    if (
        space.rest is True
        and len(branches) <= _MOST_BRANCHES
        and not symbols_in([], *formulas_in(truth))
    ):
        linear = [space.as_rows(branch, reading) for branch in branches]
        if all(rows is not None for rows in linear):
            found = next(filter(None, (space.find(rows or ()) for rows in linear)), None)
            return nonlinear.Witness(found, {}) if found else None
    return nonlinear.find(space.worlds, every([space.truth(), defined(reading), truth]))


def _branches(truth: Truth) -> Iterator[Truth]:
    """The truth as alternatives, each with no "or" and no "!=" in it."""
    if isinstance(truth, Sign) and truth.relation == "!=":
        yield from (Sign(truth.formula, relation) for relation in "<>")
    elif not isinstance(truth, Junction):
        yield truth
    elif truth.every:
        options = [list(itertools.islice(_branches(p), _MOST_BRANCHES + 1)) for p in truth.parts]
        yield from map(every, itertools.product(*options))
    else:
        for part in truth.parts:
            yield from _branches(part)
