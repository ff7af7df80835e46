"""A value as people read it, where sympy's own spelling would hide what it is."""

from collections.abc import Callable
from fractions import Fraction

from exactprob.algebra.balls import looks_negative
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Sympy,
    has,
    is_constant,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import constant_term
from exactprob.algebra.real_roots import RealRoot, real_roots
from exactprob.algebra.rounding import floor
from exactprob.algebra.special import with_phi
from exactprob.algebra.summands import summands_in
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import Crossing
from exactprob.libraries import sympy


def readable(value: Number) -> Sympy:
    """With Phi for erf, and each crossing or root as Crossing(x, low, high, left, right) of left = right."""
    value = with_phi(value)
    images: dict[Call, Number] = {
        part: symbol(_equation(part))
        for part in (value.parts if isinstance(value, Formula) else ())
        if isinstance(part, Crossing | RealRoot)
    }
    return to_sympy(replaced(value, images) if images else value)


def _equation(call: Crossing | RealRoot) -> "_Equation":
    if isinstance(call, Crossing):
        return _Equation(call.body, call.name, call.low, call.high)
    # A polynomial's root is told from the others by the widest round interval that holds it alone.
    x, root, width = Dummy("x"), symbol(call), Fraction(1)
    coefficients = call.args[1:]
    others = [other for other in real_roots(coefficients) if other != root]
    while any(floor(other / width) == floor(root / width) for other in others):
        width /= 10
    low = floor(root / width) * width
    body = sum(c * raised(symbol(x), k) for k, c in enumerate(coefficients))
    return _Equation(body, x, low, low + width)


class _Equation(Crossing):
    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        taken = set(map(str, self.symbols))
        letter = "x"
        while letter in taken or (self.depth > 1 and letter == "x"):
            letter += "_"
        terms = (part.value() for part in summands_in(self.body, self.name) or [])
        right = -sum(term for term in terms if not has(term, self.name)) or -constant_term(
            self.body
        )
        left = self.body + right
        if looks_negative(right if is_constant(right) and right != 0 else left):
            left, right = -left, -right
        low = -sympy.oo if self.low is None else readable(self.low)
        high = sympy.oo if self.high is None else readable(self.high)
        sides = readable(replaced(left, {self.name: symbol(letter)})), readable(right)
        written: Sympy = sympy.Function("Crossing")(write(symbol(letter)), low, high, *sides)
        return written
