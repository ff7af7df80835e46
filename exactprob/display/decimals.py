"""Decimals, rounded from the exact value and never through a float."""

import math
from fractions import Fraction

from exactprob.algebra.balls import enclosures
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number
from exactprob.errors import OutOfReachError

DIGITS = 4


def decimal(value: Number, digits: int = DIGITS) -> tuple[str, bool] | None:
    """The value to this many significant digits, and whether that is exact. None if it has none."""
    if isinstance(value, Formula):
        try:
            return None if value.symbols else _proved(value, digits)
        except OutOfReachError:  # the exact value stands without its digits
            return None
    return _rounded(Fraction(value), digits)


def _proved(value: Formula, digits: int) -> tuple[str, bool] | None:
    """The digits that both ends of a proved interval round to."""
    near = None
    for low, high in enclosures(value, math.ceil(digits * math.log2(10)) + 16):
        if low > 0 or high < 0:
            first, second = (_rounded(end + (high - low) / 7**20, digits)[0] for end in (low, high))
            if first == second:
                return first, False
            if (high - low) * 10 ** (digits + 20) < abs(low):  # it may lie exactly half way
                near = second, False
    return near


def _rounded(value: Fraction, digits: int) -> tuple[str, bool]:
    if not value:
        return "0", True
    top, bottom = abs(value.numerator), value.denominator
    exponent = math.floor(math.log10(top) - math.log10(bottom)) - 1
    while top * 10 ** max(-exponent - 1, 0) >= bottom * 10 ** max(exponent + 1, 0):
        exponent += 1
    if 0 <= exponent < 15:
        digits = max(digits, exponent + 1)  # never round away whole units
    while True:
        shift = digits - 1 - exponent
        a, b = top * 10 ** max(shift, 0), bottom * 10 ** max(-shift, 0)
        whole, rest = divmod(a, b)
        whole += 2 * rest >= b
        # Rounding must not make a near certainty look certain.
        if not (rest and exponent == -1 and whole == 10**digits and digits < 12):
            break
        digits += 1
    figures = spell(whole)
    exponent += len(figures) - digits
    figures = figures[:digits] if rest else figures.rstrip("0")
    sign = "-" if value < 0 else ""
    return sign + _placed(figures, exponent), not rest


def _placed(figures: str, exponent: int) -> str:
    if not -6 <= exponent < 15:
        point = "." if len(figures) > 1 else ""
        return f"{figures[0]}{point}{figures[1:]}e{exponent}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + figures
    whole, part = figures[: exponent + 1].ljust(exponent + 1, "0"), figures[exponent + 1 :]
    return f"{whole}.{part}" if part else whole
