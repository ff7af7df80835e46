"""Independence by the numbers: does the joint distribution equal the product of its margins?"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from exactprob.algebra.conditions import Truth, compare, every, some
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import require_possible, weigh
from exactprob.model.expression import Expr
from exactprob.model.measures import Independence
from exactprob.model.states import State
from exactprob.model.traversal import walk
from exactprob.model.variables import Variable


def independence(claim: Independence, domain: Ledger) -> Truth:
    given = evidence(claim.given)
    if not (claim.each or given.findings or given.events) and _share_nothing(claim.members):
        for member in claim.members:
            weigh([member], given, domain)  # raises if it is undefined
        return True
    weights = weigh([*claim.each, *claim.members], given, domain)
    require_possible(weights.number(sum(weights.cells.values())), given, domain)
    for states in zip(*weights.cells, strict=True):
        domain.tell_apart(states)
    cases: dict[tuple[State, ...], dict[tuple[State, ...], Any]] = defaultdict(dict)
    for states, weight in weights.cells.items():
        cases[states[: len(claim.each)]][states[len(claim.each) :]] = weight
    gaps = (weights.number(gap) for case in cases.values() for gap in _gaps(case, claim.count))
    return domain.simplify(every(_vanishes(gap) for gap in gaps))


def _share_nothing(members: Sequence[Expr]) -> bool:
    sources = [node for member in members for node in walk([member]) if isinstance(node, Variable)]
    return len(set(sources)) == len(sources)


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
