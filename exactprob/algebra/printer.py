"""sympy's printers, with no cap on an integer's digits and no needless leading minus."""

from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from exactprob.libraries import flint


def _twin(kind: Any) -> Any:
    """A class that prints like this one, but that sympy does not take for a number."""
    return type(kind)(kind.__name__, (kind,), {"is_number": False, "_eval_evalf": lambda *_: None})


_SLOW = (sympy.Sum, sympy.Integral, sympy.lowergamma, sympy.betainc_regularized)
_TWINS = {kind: _twin(kind) for kind in _SLOW}
InertIntegral = _TWINS[sympy.Integral]


def inert(expression: Any) -> Any:
    """sympy orders terms by working them out, which for a sum, an integral or a cdf can take minutes."""
    held = expression.atoms(*_SLOW) if isinstance(expression, sympy.Basic) else ()
    numbers = [part for part in held if type(part) in _TWINS and not part.free_symbols]
    if not numbers:
        return expression
    with sympy.evaluate(False):
        return expression.xreplace({part: _TWINS[type(part)](*part.args) for part in numbers})


class Printer(StrPrinter):
    """sympy's own spelling, which it can read back."""

    def doprint(self, expression: Any) -> str:
        return str(StrPrinter.doprint(self, inert(expression)))

    def _print_Dummy(self, index: Any) -> str:
        return str(index.name)

    def _print_Rational(self, number: Any) -> str:
        return str(flint.fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational

    def _as_ordered_terms(self, total: Any, order: str | None = None) -> list[Any]:
        """Positive terms first, as people write them: p + q - p*q."""
        terms = StrPrinter._as_ordered_terms(self, total, order)
        return sorted(terms, key=lambda term: bool(term.as_coeff_Mul()[0].is_negative))
