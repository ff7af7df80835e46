"""From the regions that `tracing` finds, to the formula and the conditions that a person would write.

For the least P(A and B) with P(A) = a and P(B) = b, one region has 0 and another has a + b - 1.
z3 shows that each is the larger of the two all over its own region, so the answer is their Max.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import reduce

from exactprob.algebra.branches import either, larger, smaller
from exactprob.algebra.conditions import (
    Condition,
    Truth,
    compare,
    conjuncts,
    every,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solver import Solver, certain
from exactprob.beliefs.parametric import CriticalRegion


class Prover:
    def __init__(self, domain: Domain) -> None:
        self.solver = Solver(domain.constraints)

    def possible(self, *truths: Truth) -> bool:
        return certain(self.solver.satisfiable(float("inf"), *map(self.solver.translate, truths)))

    def essential(self, conditions: Sequence[Condition], goal: Truth) -> list[Condition]:
        """As few of the conditions as still give the goal. The last are dropped first."""
        kept = list(conditions)
        for condition in reversed(conditions):
            others = [other for other in kept if other != condition]
            if not self.possible(*others, negate(goal)):
                kept = others
        return kept


def describe(
    good: Sequence[CriticalRegion],
    bad: Sequence[CriticalRegion],
    ledger: Ledger,
    preferred: Sequence[Condition] = (),
) -> list[Condition]:
    """Conditions that hold in just the good regions, made of the `preferred` ones if they can be."""
    if not bad:
        return []
    prover, anywhere = Prover(ledger.domain), some(region.where for region in good)
    edges = [negate(c) for region in bad for c in conjuncts(region.where)]
    candidates = [
        c
        for c in dict.fromkeys([*preferred, *(ledger.plainest(e) for e in edges)])
        if not isinstance(c, bool)
    ]
    needed = [
        candidate
        for candidate in candidates
        if all(truth_at(candidate, region.point) is True for region in good)
        and not prover.possible(anywhere, negate(candidate))
    ]
    for region in bad:
        if prover.possible(*needed, region.where):
            left = every(
                prover.essential(
                    conjuncts(region.where), some([negate(every(needed)), negate(anywhere)])
                )
            )
            needed += conjuncts(negate(left))
    return prover.essential(needed, anywhere)


def one_formula(regions: Sequence[CriticalRegion], ledger: Ledger) -> Number:
    """A single formula, a Max or a Min that agrees with every region; failing that, pieces."""
    prover = Prover(ledger.domain)
    formulas = list(dict.fromkeys(region.result for region in regions))
    for options, relation in _shapes(formulas):
        # A Max means nothing where one of its options divides by zero, though another may serve.
        bottoms = [f.denominator for f in options if isinstance(f, Formula)]
        defined = every(compare(bottom, "!=") for bottom in bottoms)
        failures = [
            every([r.where, negate(every([defined, _is_extreme(r.result, options, relation)]))])
            for r in regions
        ]
        if truth_at(defined, regions[0].point) is not True:
            continue
        quick = (truth_at(failure, r.point) for failure, r in zip(failures, regions, strict=True))
        if not any(quick) and not prover.possible(some(failures)):
            for bottom in bottoms:
                ledger.nonzero(bottom)
            return reduce(larger if relation == ">=" else smaller, options)
    return _in_turn(regions, ledger)


def _in_turn(regions: Sequence[CriticalRegion], ledger: Ledger) -> Number:
    """The first region's formula wherever it serves, and elsewhere the others' in the same way."""
    formula: Number = regions[0].result
    good = [region for region in regions if region.result == formula]
    rest = [region for region in regions if region.result != formula]
    if not rest:
        return formula
    # Regions overlap, and a point that two formulas serve must keep one of them.
    prover, anywhere = Prover(ledger.domain), some(region.where for region in good)
    bad = [
        r._replace(where=every([r.where, negate(anywhere)]))
        if prover.possible(r.where, anywhere)
        else r
        for r in rest
    ]
    return either(every(describe(good, bad, ledger)), formula, _in_turn(rest, ledger))


def _shapes(formulas: Sequence[Number]) -> Iterator[tuple[Sequence[Number], str]]:
    """Options for a Max (">=") or a Min ("<="), the fewest first."""
    for size in range(1, len(formulas) + 1):
        if size <= 4 or size == len(formulas):
            for options in itertools.combinations(formulas, size):
                yield options, ">="
                if size > 1:
                    yield options, "<="


def _is_extreme(value: Number, options: Sequence[Number], relation: str) -> Truth:
    beyond = every(compare(value, relation, option) for option in options)
    return every([beyond, some(compare(value, "=", option) for option in options)])
