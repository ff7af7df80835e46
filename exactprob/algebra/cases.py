"""Cutting a domain into parts, on each of which a condition holds or a value is one formula.

For max(a, b) < 1 the parts are "a >= b, a < 1" and "a < b, b < 1". Parts that are plainly empty are
dropped as soon as they appear, which keeps their number down.
"""

from collections.abc import Iterator
from typing import TypeVar

from exactprob import limits
from exactprob.algebra.branches import Branching, Pieces
from exactprob.algebra.conditions import Junction, Sign, Truth, Whole, mapped, negate
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number
from exactprob.errors import NotRealError

D = TypeVar("D", bound=Domain)


def split(truth: Truth, domain: D, kind: type[Branching] = Branching) -> Iterator[D]:
    """Parts that do not overlap, and that together are where the condition holds."""
    limits.time_left()
    if isinstance(truth, bool):
        if truth:
            yield domain
    elif isinstance(truth, Junction):
        yield from (_every if truth.every else _some)(truth.parts, domain, kind)
    elif call := _next_branch(truth.formula, kind):
        for guard, value in call.cases:
            for part in split(guard, domain, kind):
                yield from split(_with(truth, call, value), part, kind)
    elif isinstance(truth, Sign) and (reduced := domain.reduced(truth)) != truth:
        yield from split(reduced, domain, kind)
    elif (verdict := domain.plainly(truth)) is not False:
        yield domain if verdict else domain.narrowed(truth)


def _with(condition: Sign | Whole, call: Branching, value: Number) -> Truth:
    return mapped(condition, lambda formula: formula.at({call: value}))


def _every(truths: tuple[Truth, ...], domain: D, kind: type[Branching]) -> Iterator[D]:
    parts = [domain]
    for truth in truths:
        parts = [smaller for part in parts for smaller in split(truth, part, kind)]
    return iter(parts)


def _some(truths: tuple[Truth, ...], domain: D, kind: type[Branching]) -> Iterator[D]:
    parts = [domain]
    for truth in truths:
        for part in parts:
            yield from split(truth, part, kind)
        if truth is not truths[-1]:
            parts = [smaller for part in parts for smaller in split(negate(truth), part, kind)]


def by_branch(
    value: Number, domain: D, kind: type[Branching] = Branching
) -> Iterator[tuple[D, Number]]:
    """Parts that do not overlap, each with the value's one formula there, where it has one."""
    call = _next_branch(value, kind)
    if call is None or not isinstance(value, Formula):
        yield domain, value
        return
    for guard, chosen in call.cases:
        for part in split(guard, domain, kind):
            try:
                simpler = value.at({call: chosen})
            except (ZeroDivisionError, NotRealError):
                continue
            yield from by_branch(simpler, part, kind)


def _next_branch(value: Number, kind: type[Branching]) -> Branching | None:
    """The outermost pieces come first, as they may guard what is inside. Of others, the innermost."""
    for call in value.calls if isinstance(value, Formula) else ():
        if isinstance(call, Pieces):
            return call
        if len(call.parts) > len(call.symbols):
            for arg in call.args:
                if (inner := _next_branch(arg, kind)) and inner.symbols <= call.symbols:
                    return inner
        if isinstance(call, kind):
            return call
    return None
