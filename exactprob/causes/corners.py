"""The range of a counterfactual over the mechanisms of several variables.

It is a ratio of two forms that are linear in each variable's responses, so it is extreme where each
variable's mechanism is a corner of those that its table allows. The corners of all but one variable are
listed, and a linear program does the rest.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TypeAlias

from exactprob import limits
from exactprob.algebra.formula import Number, Rational, simplest
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.beliefs.bounds import bounds
from exactprob.beliefs.event_probabilities import unknowns_in
from exactprob.beliefs.linear_programs import rational
from exactprob.beliefs.premises import premises_of
from exactprob.causes.mechanisms import Mechanisms, RowResponse
from exactprob.errors import UndefinedError
from exactprob.libraries import flint
from exactprob.model.expression import Expr, constant
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure
from exactprob.model.states import State
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.results.kinds import Interval, Value

Corner: TypeAlias = list[tuple[dict[Expr, State], Rational]]  # responses, with their probability

_REMEDY = "name the chance in some of the variables, so that their mechanisms are fixed"


def over_corners(formula: Expr, mechanisms: Mechanisms, ledger: Ledger) -> Value | Interval:
    terms = [
        n for n in walk([formula], lambda n: not isinstance(n, Measure)) if isinstance(n, Measure)
    ]
    blocks = _blocks(terms, mechanisms)
    sizes: dict[Expr, float] = {}
    for block in blocks:
        sizes[block[0].variable] = sizes.get(block[0].variable, 1) * _bases(block)
    last = max(sizes, key=sizes.__getitem__)
    listed = [list(_corners(block)) for block in blocks if block[0].variable is not last]
    what = "the open mechanisms have {} corners"
    limits.require(math.prod(map(len, listed)), limits.MECHANISM_CORNERS, what, _REMEDY)
    premises = premises_of(Knowledge(facts=tuple(mechanisms.facts())))
    ends: list[Rational] = []
    for corners in itertools.product(*listed):
        values: dict[Expr, Expr] = {
            term: constant(p)
            for c in corners
            for term in terms
            if (p := _chance(term, c)) is not None
        }
        with suppress(UndefinedError):  # at this corner, the condition cannot happen
            found = bounds(rewritten([formula], values)[0], premises, ledger).value
            span = found if isinstance(found, Range) else Range(found, found)
            ends += (rational(end) for end in span[:2] if end is not None)
    if not ends:
        raise UndefinedError("the condition has probability 0, so the answer is undefined")
    return Value(ends[0]) if min(ends) == max(ends) else Interval(Range(min(ends), max(ends)))


def _blocks(terms: Sequence[Measure], mechanisms: Mechanisms) -> list[list[RowResponse]]:
    """The responses that the terms tie together. Nothing turns on how two blocks go together."""
    groups: list[set[Expr]] = []
    for tied in (set[Expr](unknowns_in(term)) for term in terms):
        joined = tied.union(*(group for group in groups if group & tied))
        groups = [*(group for group in groups if not group & tied), joined]
    return [
        [r for unknown, r in mechanisms.responses.items() if unknown in group] for group in groups
    ]


def _bases(block: Sequence[RowResponse]) -> int:
    sizes = [len(response.chances) for response in block]
    return math.comb(math.prod(sizes), 1 + sum(sizes) - len(sizes))


def _corners(block: Sequence[RowResponse]) -> Iterator[Corner]:
    """The basic solutions of the equations that give each response its distribution."""
    limits.require(_bases(block), limits.MECHANISM_BASES, "a mechanism has {} bases", _REMEDY)
    cases = list(itertools.product(*(response.chances for response in block)))
    prices = [
        (i, s, rational(p)) for i, r in enumerate(block) for s, p in list(r.chances.items())[1:]
    ]
    wanted = flint.fmpq_mat(
        [[1], *([flint.fmpq(p.numerator, p.denominator)] for _, _, p in prices)]
    )
    seen = set()
    for basis in itertools.combinations(cases, len(prices) + 1):
        limits.time_left()
        rows = [[1] * len(basis), *([int(case[i] == s) for case in basis] for i, s, _ in prices)]
        with suppress(ZeroDivisionError):
            solved = flint.fmpq_mat(rows).solve(wanted).entries()
            weights = [simplest(Fraction(int(w.p), int(w.q))) for w in solved]
            corner = frozenset((case, w) for case, w in zip(basis, weights, strict=True) if w)
            if min(weights) >= 0 and corner not in seen:
                seen.add(corner)
                unknowns: list[Expr] = [response.unknown for response in block]
                yield [(dict(zip(unknowns, case, strict=True)), w) for case, w in corner]


def _chance(term: Measure, corner: Corner) -> Number | None:
    """None if the term is about another block."""
    test = Function(term.target)
    if test.inputs[0] not in corner[0][0]:
        return None
    return sum(p for states, p in corner if test([states[u] for u in test.inputs], Ledger()))
