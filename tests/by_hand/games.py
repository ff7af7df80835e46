from fractions import Fraction as F
from math import comb

import sympy


def problem_of_points():
    p = sympy.Symbol("p")

    def chance(eve, omar):
        if 7 in (eve, omar):
            return int(eve == 7)
        return p * chance(eve + 1, omar) + (1 - p) * chance(eve, omar + 1)

    share = sympy.expand(chance(4, 2))
    return [share.subs(p, F(1, 2)), share]


def best_length_of_unfair_match():
    p = F(45, 100)

    def chance(n):
        return sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n // 2 + 1, n + 1))

    best = max(range(2, 61, 2), key=chance)
    return [best, chance(best)]


def risk_averse_lottery():
    def utility(x):
        return -sympy.exp(sympy.Rational(-x, 500))

    gamble = F(6, 10) * utility(5000) + F(4, 10) * utility(0)
    return [gamble, "sure" if utility(500) > gamble else "gamble"]


def st_petersburg():
    a, b, k = sympy.symbols("a b k")

    def mean(term):
        return sympy.summation(term / 2**k, (k, 1, sympy.oo))

    return [mean(2**k), a * mean(k) + b]
