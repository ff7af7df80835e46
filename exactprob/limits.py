"""How large a job may be. Each limit is listed in docs/limits.md."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactprob.errors import InputError, LimitError

FILE_BYTES = 100_000_000  # after unzipping
NESTING = 100  # brackets and operators inside one another
NUMBER_BITS = 4_000_000  # a typed or calculated constant: over a million digits
STATES = 2_000_000  # of one variable
VARIABLES = 200_000  # made by one `for`
CELLS = 10_000_000  # of one stated table, or the combinations that one operation is applied to
TERMS = 1_000_000  # of one expanded polynomial
MEMORY_BYTES = 1_600_000_000  # estimated, for the tables of one step
WORK = 10_000_000_000  # estimated multiplications for one question
SECONDS = 60.0  # for one question, unless the caller says otherwise

_deadline: ContextVar[tuple[float, float]] = ContextVar("deadline", default=(math.inf, math.inf))


class OutOfTimeError(LimitError):
    """The time limit has passed. A verdict that meets this is "undecided"."""


def require(size: float, limit: int, what: str, remedy: str) -> None:
    """Refuse a job of this size. `what` has a {} where the size goes."""
    if size > limit:
        raise LimitError(f"{what.format(rough(size))}, and the limit is {limit:,}; {remedy}")


def rough(size: float) -> str:
    if size == math.inf:
        return "over 10^308"
    return f"{round(size):,}" if size < 10**15 else f"about 10^{math.log10(size):.0f}"


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Set the deadline that long loops check and that solvers are told."""
    if not seconds > 0:
        raise InputError(f"a time limit is a positive number of seconds, not {seconds}")
    token = _deadline.set(min(_deadline.get(), (time.monotonic() + seconds, seconds)))
    try:
        yield
    finally:
        _deadline.reset(token)


def out_of_time(seconds: float | None = None) -> OutOfTimeError:
    return OutOfTimeError(
        f"no answer within the time limit of {seconds or _deadline.get()[1]:g} s; "
        "allow more with --time-limit (time_limit= in Python)"
    )


def time_left() -> float:
    """The seconds that remain. Raises if there are none."""
    left = _deadline.get()[0] - time.monotonic()
    if left <= 0:
        raise out_of_time()
    return left
