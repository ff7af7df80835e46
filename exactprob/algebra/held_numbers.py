"""Values with no closed form, as sympy objects that take their digits from Arb.

sympy's own quadrature takes minutes to sort a set of integrals, and misses the place of a step.
Importing this file imports sympy.
"""

from typing import Any, cast

import sympy

from exactprob.algebra.balls import enclosures
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Formula, Symbol, symbol
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.printer import InertIntegral, Printer
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import Crossing


class HeldNumber(sympy.AtomicExpr):
    is_number = is_real = is_commutative = True
    exact: Formula

    def __new__(cls, exact: Formula) -> "HeldNumber":
        number: HeldNumber = super().__new__(cls)
        number.exact = exact
        return number

    def __getnewargs__(self) -> tuple[Formula]:
        return (self.exact,)

    def _hashable_content(self) -> tuple[str]:
        return (repr(self.exact),)

    def _eval_evalf(self, bits: int) -> Any:
        for low, high in enclosures(self.exact, bits + 16):
            if (high - low) * 2**bits <= abs(low):
                return sympy.Float(to_sympy(low), precision=bits)
        return None

    def _sympystr(self, printer: Any) -> str:
        """Only the spelling that sympy can read back has the integral, which is slow to print."""
        if type(printer) is Printer:
            return str(printer.doprint(to_sympy(self.exact)))
        return spell_plainly(self.exact)

    def sort_key(self, order: str | None = None) -> Any:
        return self.evalf().sort_key(order)


class HeldRoot(sympy.Expr):
    """Where an increasing body passes through 0. The arguments are the body, its variable and the ends."""

    is_real = is_commutative = True

    @property
    def free_symbols(self) -> set[Any]:
        return {name for arg in self.args for name in arg.free_symbols} - {self.args[1]}

    @property
    def exact(self) -> Formula:
        body, name, *ends = self.args
        low, high = (None if end.is_infinite else from_sympy(end) for end in ends)
        return symbol(Crossing.over(from_sympy(body), cast(Symbol, name), low, high))

    def doit(self, **hints: Any) -> "HeldRoot":
        return self

    def as_integral(self, integral: Any = sympy.Integral) -> Any:
        """sympy has no such function. It is the length of the stretch on which the body is negative."""
        body, name, low, high = self.args
        below = sympy.Piecewise((1, sympy.Lt(body, 0, evaluate=False)), (0, True), evaluate=False)
        if low.is_finite:
            return low + integral(below, (name, low, high))
        if high.is_finite:
            return high - integral(1 - below, (name, low, high))
        return integral(below, (name, 0, high)) - integral(1 - below, (name, low, 0))

    def _eval_evalf(self, bits: int) -> Any:
        return None if self.free_symbols else HeldNumber(self.exact)._eval_evalf(bits)

    def _sympystr(self, printer: Any) -> Any:
        return printer._print(sympy.UnevaluatedExpr(self.as_integral(InertIntegral)))

    _latex = _mathml_presentation = _pretty = _sympystr
