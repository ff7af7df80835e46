"""A random question, and the separate calculation of its answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

UNDEFINED = math.nan


def numbers(text):
    return [Fraction(word) for word in text.split()]


POSITIVE = numbers("1/2 1 3/2 2 3")
REAL = numbers("-2 -1 -1/2 0 1/2 1 3/2 2 3")
SHARE = numbers("1/4 1/3 1/2 2/3 9/10")
COUNT = numbers("1 2 3 4 5")
WHOLE = numbers("0 1 2 3 5")


@dataclass(frozen=True)
class Question:
    """`$a` in the program is a parameter. A trial makes it one of `choices["a"]`, or a symbol.

    `oracle` takes the parameters as floats, by name. It may return infinity or UNDEFINED, or None
    where the answer is a matter of convention, as a density is at a jump.
    `free` gives values for the variables of an answer that is a formula, such as the x of a cdf.
    """

    program: str
    oracle: Callable[..., float | None]
    choices: dict[str, list[Fraction]] = field(default_factory=dict)
    free: dict[str, list[Fraction]] = field(default_factory=dict)
    tolerance: float = 2e-7
