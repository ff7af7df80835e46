"""Decimals, rounded from the exact value and never through a float."""

import math
from fractions import Fraction

from exactprob.numbers.exact import evaluated, spell
from exactprob.numbers.formula import Formula, Number, to_sympy

DIGITS = 4


def decimal(value: Number, digits: int = DIGITS) -> tuple[str, bool] | None:
    """The value to this many significant digits, and whether that is exact. None if it has none."""
    if isinstance(value, Formula):
        if value.symbols:
            return None
        if (near := evaluated(to_sympy(value), digits + 30)) is None:
            return None
        sign, mantissa, exponent, _ = near._mpf_
        return _rounded((-1) ** sign * int(mantissa) * Fraction(2) ** exponent, digits)[0], False
    return _rounded(Fraction(value), digits)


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
    return "-" * (value < 0) + _placed(figures, exponent), not rest


def _placed(figures: str, exponent: int) -> str:
    if not -6 <= exponent < 15:
        return f"{figures[0]}{'.' * (len(figures) > 1)}{figures[1:]}e{exponent}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + figures
    whole, part = figures[: exponent + 1].ljust(exponent + 1, "0"), figures[exponent + 1 :]
    return f"{whole}.{part}" if part else whole
