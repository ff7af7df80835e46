"""Numbers at the border: what users give becomes exact, and what they get is exact."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from exactprob.algebra.conditions import Condition, conjuncts
from exactprob.algebra.formula import (
    Formula,
    Number,
    Rational,
    Symbol,
    Sympy,
    SympyExpr,
    divide,
    simplest,
)
from exactprob.algebra.from_sympy import from_sympy, truth_from_sympy
from exactprob.algebra.notation import typed
from exactprob.algebra.powers import require_bits
from exactprob.algebra.to_sympy import to_sympy
from exactprob.errors import InputError, MisuseError, listing, suggestion
from exactprob.libraries import flint, sympy

NumberLike: TypeAlias = int | float | Fraction | Decimal | SympyExpr
Exact: TypeAlias = Fraction | SympyExpr

_DECIMAL = re.compile(r"([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?", re.ASCII)
_SUSPECT_DIGITS = 12
_PYTHON_DIGITS = 600  # Python's own int <-> str is quadratic, and may refuse from 640 digits up


def exact(value: Any) -> Number:
    """The exact number that a Python value stands for: 0.1 is 1/10."""
    if isinstance(value, Formula):
        return value
    if isinstance(value, numbers.Rational):
        return divide(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return read_decimal(str(value))
    if isinstance(value, numbers.Real):
        return _from_float(value)
    if is_sympy(value):
        floats = {f: to_sympy(_from_float(f)) for f in value.atoms(sympy.Float)}
        try:
            return from_sympy(value.xreplace(floats))
        except ZeroDivisionError:
            raise InputError(f"{value} is not a finite number") from None
    raise MisuseError(f"expected a number or a sympy expression, not {value!r}")


def from_relation(claim: object) -> tuple[Condition, ...]:
    """The conditions in a sympy comparison such as p < 1/2."""
    truth = truth_from_sympy(claim, exact)
    if truth is False:
        raise InputError(f"the assumption {claim} is false; for an equation, write sympy.Eq(a, b)")
    return conjuncts(truth)


def is_sympy(value: object) -> bool:
    # Asked this way, the question does not import sympy.
    return hasattr(value, "free_symbols") and isinstance(value, sympy.Expr)


def _from_float(value: Any) -> Rational:
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number")
    text = repr(float(value)) if is_sympy(value) else str(value)
    if len(Decimal(text).normalize().as_tuple().digits) >= _SUSPECT_DIGITS:
        seen = Fraction(text)
        guesses = (seen.limit_denominator(10**digits) for digits in range(1, 400))
        meant = next(guess for guess in guesses if abs(guess - seen) <= abs(seen) / 10**11)
        raise InputError(
            f"the float {text} has been rounded, so the answer would not be exact; if you mean "
            f"{meant}, write Fraction({meant.numerator}, {meant.denominator})"
        )
    return read_decimal(text)


def decimal_parts(text: str) -> tuple[int, int]:
    """A decimal as its digits and the places after its point: "0.250" is (250, 3)."""
    match = _DECIMAL.fullmatch(text)
    if not match:
        raise InputError(f"expected a number, not {text[:40]!r}")
    sign, whole, part, exponent = match.groups()
    digits = whole + part
    shift = float(exponent or 0)
    require_bits((len(digits) + abs(shift)) * math.log2(10))
    value = int(digits) if len(digits) < _PYTHON_DIGITS else int(flint.fmpz(digits))
    value, places = -value if sign == "-" else value, len(part) - int(shift)
    return (value, places) if places >= 0 else (value * 10**-places, 0)


def read_decimal(text: str) -> Rational:
    digits, places = decimal_parts(text)
    return simplest(Fraction(digits, 10**places)) if places else digits


def numeral(text: str) -> Rational | None:
    """The number that a label such as "2.5" or "5/2" spells, if it spells one."""
    if len(text) >= 40:
        return None
    if re.fullmatch(r"-?[0-9]+/[1-9][0-9]*", text):
        return simplest(Fraction(text))
    return read_decimal(text) if _DECIMAL.fullmatch(text) else None


def public(value: Number) -> Exact:
    """A number as users get it: a Fraction, or a sympy expression."""
    if isinstance(value, Formula):
        written = to_sympy(value)
        return (
            Fraction(int(written.p), int(written.q))
            if isinstance(written, sympy.Rational)
            else written
        )
    return value if isinstance(value, Fraction) else Fraction(value)


def spell(value: Number) -> str:
    """A number in sympy's spelling, however many digits it has."""
    if isinstance(value, Formula):
        return spell_sympy(to_sympy(value))
    top = _spell_integer(value.numerator)
    return top if value.denominator == 1 else f"{top}/{_spell_integer(value.denominator)}"


def spell_sympy(expression: Sympy) -> str:
    from exactprob.algebra.printer import Printer

    return str(Printer().doprint(expression))


def spell_plainly(value: Number | Sympy) -> str:
    """A value as the language spells it, with Phi for the error function."""
    if isinstance(value, int | Fraction):
        return spell(value)
    from exactprob.algebra.textbook import written  # it imports sympy

    return typed(written(value))


def _spell_integer(value: int) -> str:
    return str(value) if value.bit_length() < 3 * _PYTHON_DIGITS else str(flint.fmpz(value))


def symbol_named(name: str | Symbol, known: Mapping[str, Symbol]) -> Symbol:
    """The known symbol with this name, whatever sympy assumptions it was made with."""
    return known.get(str(name), sympy.Symbol(name) if isinstance(name, str) else name)


def require_symbols(given: Iterable[Symbol], known: Iterable[Symbol]) -> None:
    """A misspelt name would be a new symbol, on which nothing depends."""
    names = sorted(set(map(str, known)))
    for name in sorted(set(map(str, given)).difference(names)):
        hint = suggestion(name, names)
        if names and not hint:
            hint = f"; the symbols are {listing(names)}"
        raise InputError(f"{name} is not a symbol of the model or the question{hint}")


def terminating(value: Rational) -> str | None:
    """The value as a decimal with no exponent, if it has one."""
    bottom = value.denominator
    places = max(
        (bottom & -bottom).bit_length() - 1,
        round(math.log(math.gcd(bottom, 5 ** bottom.bit_length()), 5)),
    )
    if 10**places % bottom:
        return None
    digits = spell(abs(value.numerator) * 10**places // bottom).rjust(places + 1, "0")
    sign = "-" if value < 0 else ""
    return sign + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
