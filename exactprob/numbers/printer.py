"""sympy's plain printer, with no cap on an integer's digits and no needless leading minus."""

from sympy.printing.str import StrPrinter

from exactprob.libraries import flint
from exactprob.numbers.formula import Sympy


class Printer(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: Sympy) -> str:
        return str(flint.fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational

    def _as_ordered_terms(self, total: Sympy, order: str | None = None) -> list[Sympy]:
        """Positive terms first, as people write them: p + q - p*q."""
        terms = super()._as_ordered_terms(total, order)
        return sorted(terms, key=lambda term: bool(term.as_coeff_Mul()[0].is_negative))
