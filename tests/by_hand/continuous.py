from fractions import Fraction as F
from math import comb

import sympy


def temperature():
    x, at = sympy.Symbol("x"), sympy.Rational(41, 2)
    below = (x - 18) / (26 - 18)
    return [below.diff(x).subs(x, at), below.subs(x, at) - sympy.limit(below, x, at, "-")]


def spun_euro():
    def integral(heads, tails):
        """Of x^heads (1 - x)^tails from 0 to 1, term by term."""
        return sum(F((-1) ** k * comb(tails, k), heads + k + 1) for k in range(tails + 1))

    return [integral(141, 110) / integral(140, 110), F(1, 2**250) / integral(140, 110)]
