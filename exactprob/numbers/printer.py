"""sympy's plain printer, without Python's cap on the digits of an integer."""

from sympy.printing.str import StrPrinter

from exactprob.libraries import flint
from exactprob.numbers.formula import Sympy


class Printer(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: Sympy) -> str:
        return str(flint.fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational
