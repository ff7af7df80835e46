"""Cutting the symbols' domain wherever a calculation finds a comparison open."""

from collections.abc import Callable
from typing import TypeVar

from exactprob import limits
from exactprob.errors import OpenSymbolError
from exactprob.numbers.conditions import Truth, every, negate
from exactprob.numbers.domain import Domain

T = TypeVar("T")
_MOST_CASES = 64


def by_cases(run: Callable[[Domain], T], domain: Domain) -> list[tuple[Truth, T]]:
    """Each part of the domain, with what `run` gives there."""
    found: list[tuple[Truth, T]] = []
    pending: list[list[Truth]] = [[]]
    while pending:
        limits.require(len(found), _MOST_CASES, "this has {} cases", "give some symbols values")
        path = pending.pop()
        try:
            result = run(Domain([*domain.constraints, *path]))
        except OpenSymbolError as error:
            fork = error.condition
            if fork is None or fork in path or negate(fork) in path:
                raise
            pending += [[*path, negate(fork)], [*path, fork]]
        else:
            found.append((_shortest(path, domain), result))
    return found


def _shortest(path: list[Truth], domain: Domain) -> Truth:
    for condition in list(path):
        others = [other for other in path if other != condition]
        if Domain([*domain.constraints, *others]).decide(condition):
            path = others
    return every(path)
