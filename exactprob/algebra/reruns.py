"""Cutting the symbols' domain wherever a calculation finds a comparison open."""

from collections.abc import Callable, Collection
from typing import TypeVar

from exactprob import limits
from exactprob.algebra.conditions import Condition, Truth, conjuncts, every, negate
from exactprob.algebra.ledger import Ledger
from exactprob.errors import OpenSymbolError

T = TypeVar("T")


def by_cases(run: Callable[[Ledger], T], domain: Ledger) -> list[tuple[Truth, T]]:
    """Each part of the domain, with what `run` gives there."""
    found: list[tuple[Truth, T]] = []
    pending: list[list[Truth]] = [[]]
    while pending:
        limits.require(
            len(found), limits.COMPARISON_CASES, "this has {} cases", "give some symbols values"
        )
        path = pending.pop()
        part = Ledger([*domain.constraints, *path])
        try:
            result = run(part)
        except OpenSymbolError as error:
            fork = error.condition
            if fork is None or fork in path or negate(fork) in path:
                raise
            pending += [[*path, negate(fork)], [*path, fork]]
        else:
            _pass_on(part, domain, conjuncts(every(path)))
            found.append((_shortest(path, domain), result))
    return found


def _pass_on(part: Ledger, whole: Ledger, path: Collection[Condition]) -> None:
    """What a part had to suppose, the whole answer supposes."""
    whole.narrow(every(c for c in part.constraints if c not in (*path, *part.supposed)))
    whole.suppose(every(part.supposed))
    whole.divisors |= part.divisors
    whole.notes |= part.notes


def _shortest(path: list[Truth], domain: Ledger) -> Truth:
    for condition in list(path):
        others = [other for other in path if other != condition]
        if Ledger([*domain.constraints, *others]).decide(condition):
            path = others
    return every(path)
