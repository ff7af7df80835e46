"""`solve` for a whole-number symbol, where the real solutions are out of reach.

The claim is tried at each number up to one from which it is proved to stay true, or to stay false.
"""

import itertools
import math
from collections.abc import Callable, Sequence

from exactprob import limits
from exactprob.algebra.conditions import (
    Sign,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain, as_bound
from exactprob.algebra.eventually import tail
from exactprob.algebra.formula import Symbol, symbol, symbols_of
from exactprob.algebra.intervals import Span
from exactprob.algebra.ledger import Ledger, Passive, with_provisos
from exactprob.errors import (
    InputError,
    LimitError,
    MisuseError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference.boundary_cases import pieces
from exactprob.inference.evaluate import number_or_truth, where_true
from exactprob.model import operations as ops
from exactprob.model.constraints import said_whole
from exactprob.model.expression import SYMBOLIC, Expr, all_of, operands
from exactprob.model.knowledge import symbols_in
from exactprob.model.traversal import rewritten
from exactprob.results.kinds import Solution
from exactprob.sensitivity.solving import solve, whole_set

_STARTS = (1, 40, 200, 1000)  # a formula may hold only from some number on


def solve_claims(claim: Expr, names: Sequence[Symbol], ledger: Ledger) -> Solution:
    """`n in 1..oo` goes into the domain first, since there may be a formula only for whole numbers."""
    rest = []
    for part in operands(ops.AND, claim):
        said = number_or_truth(part, Passive()) if part.flags == SYMBOLIC else None
        if isinstance(said, Sign) and isinstance(whole := said_whole(said), Whole):
            ledger.narrow(whole)
        else:
            rest.append((part, said))
    claim, [name, *others] = all_of(part for part, _ in rest), names
    try:
        parts = pieces(claim, names, ledger)
        return solve(some(every([piece.where, piece.value]) for piece in parts), names, ledger)
    except (OpenSymbolError, OutOfReachError):
        if others or not ledger.domain.is_count(name) or symbols_in([claim]) != {name}:
            raise
    ledger.narrow(every(said for _, said in rest if isinstance(said, Sign) and as_bound(said)))
    return _by_trying(claim, name, ledger.domain)


def _by_trying(claim: Expr, name: Symbol, domain: Domain) -> Solution:
    low, high, _, _ = domain.spans.get(name, Span()).rounded()
    if low is None:
        raise _no_formula(name)
    first, end = math.ceil(low), math.inf if high is None else math.floor(high) + 1
    by_formula: tuple[int, Truth] | None = None
    goes_on = False
    for start in dict.fromkeys(max(first, start) for start in _STARTS):
        truth = _formula_from(start, claim, name, domain) if start < end else None
        if truth is not None:
            by_formula = by_formula or (start, truth)
            if high is None and (settled := tail(truth, name)):
                end, goes_on = max(start, settled.start), settled.holds
            if end < math.inf:
                break
    if end == math.inf:
        raise _no_formula(name)
    limits.require(end - first, limits.SEARCH_TRIES, "this tries {} numbers", "narrow the range")

    def holds(n: int) -> bool:
        limits.time_left()
        if by_formula and n >= by_formula[0]:
            return truth_at(by_formula[1], {name: n}) is True
        return _holds_in_model(claim, name, n, domain)

    return Solution(whole_set(_runs(range(first, int(end)), holds, goes_on)))


def _no_formula(name: Symbol) -> OutOfReachError:
    return OutOfReachError(
        f"no formula shows what happens for every {name}; name a range, as in "
        f"`for {name} in 1..100`, or ask for the `smallest`"
    )


def _formula_from(start: int, claim: Expr, name: Symbol, domain: Domain) -> Truth | None:
    later = domain.narrowed(compare(symbol(name), ">=", start))
    try:
        with limits.time_limit(limits.PROOF_SECONDS):
            parts, provisos = with_provisos(later, pieces, claim, [name])
    except (LimitError, OpenSymbolError, OutOfReachError):
        limits.time_left()
        return None
    truth = every(
        [some(every([piece.where, piece.value]) for piece in parts), *provisos.about([name])]
    )
    is_alone = symbols_of(formulas_in(truth)) <= {name}
    return truth if is_alone and not provisos.conditions() else None


def _holds_in_model(claim: Expr, name: Symbol, n: int, domain: Domain) -> bool:
    if truth_at(every(domain.constraints), {name: n}) is False:
        return False
    try:
        there = Ledger(domain.at({name: n}))
        return where_true(rewritten([claim], {}, {name: n})[0], there) is True
    except (OpenSymbolError, MisuseError):
        raise
    except (InputError, UndefinedError):  # the model or the claim makes no sense there
        return False


def _runs(
    numbers: range, holds: Callable[[int], bool], goes_on: bool
) -> list[tuple[int, int | None]]:
    groups = (list(run) for is_true, run in itertools.groupby(numbers, holds) if is_true)
    runs: list[tuple[int, int | None]] = [(run[0], run[-1]) for run in groups]
    if goes_on:
        is_joined = runs and runs[-1][1] == numbers.stop - 1
        runs.append((runs.pop()[0] if is_joined else numbers.stop, None))
    return runs
