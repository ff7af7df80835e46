"""A value as people read it, where sympy's own spelling would hide what it is."""

from collections.abc import Callable

from exactprob.algebra.balls import looks_negative
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Sympy,
    has,
    is_constant,
    replaced,
    symbol,
)
from exactprob.algebra.special import with_phi
from exactprob.algebra.summands import summands_in
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import Crossing
from exactprob.libraries import sympy


def readable(value: Number) -> Sympy:
    """With Phi for erf, and each crossing as Crossing(x, low, high, left, right) of left = right."""
    value = with_phi(value)
    images: dict[Call, Number] = {
        part: symbol(_Equation(part.body, part.name, part.low, part.high))
        for part in (value.parts if isinstance(value, Formula) else ())
        if isinstance(part, Crossing)
    }
    return to_sympy(replaced(value, images) if images else value)


class _Equation(Crossing):
    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        taken = set(map(str, self.symbols))
        letter = "x"
        while letter in taken or (self.depth > 1 and letter == "x"):
            letter += "_"
        terms = (part.value() for part in summands_in(self.body, self.name) or [])
        right = -sum(term for term in terms if not has(term, self.name))
        left = self.body + right
        if looks_negative(right if is_constant(right) and right != 0 else left):
            left, right = -left, -right
        low = -sympy.oo if self.low is None else readable(self.low)
        high = sympy.oo if self.high is None else readable(self.high)
        sides = readable(replaced(left, {self.name: symbol(letter)})), readable(right)
        written: Sympy = sympy.Function("Crossing")(write(symbol(letter)), low, high, *sides)
        return written
