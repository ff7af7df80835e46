"""What a word or a sign stands for: a constant, a symbol, a label, a percentage."""

from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from tests.helpers import value

e, pi, k, t, theta = sympy.symbols("e pi k t theta")
DIE = "X ~ die(6); "
VOTE = "P(Vote = yes) = 0.3; P(Vote = no) = 0.5; "


def solved(program):
    return value(program.replace("; ", "\n"))


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (DIE + "50% * E(X)?", F(7, 4)),
        (DIE + "P(X % 2 = 0)?", F(1, 2)),
        (DIE + "P(X%3 = 7 % 3)?", F(1, 3)),
        (DIE + "P(12 mod X = 0)?", F(5, 6)),
        ("X ~ uniform({1, (n)}); Y ~ die(n); P(X = Y) with n = 2?", F(1, 2)),
        ('X ~ uniform({1, "n"}); Y ~ die(n); P(X = Y) with n = 2?', F(1, 4)),
        ("X ~ weights({r: r, b: b}); P(X = r) with r = 1, b = 2?", F(1, 3)),
        ("X ~ {a: a, b: 1 - a}; P(X = b) with a = 1/3?", F(2, 3)),
        (VOTE + "coherent?", True),
        (VOTE + "P(Vote != yes and Vote != no)?", F(1, 5)),
        (VOTE + "Vote in {yes, no}; coherent?", False),
        (VOTE + "events Vote; coherent?", False),
        ("P(A = true) = 0.3; P(A = false)?", F(7, 10)),
        ("P(A = yes) = 0.3; B ~ bernoulli(if A then 1 else 1/2); P(B)?", F(13, 20)),
        ("sum(i*j for i in 1..3, j in 1..i)?", 25),
        ("count(i < j for i in 1..4 for j in 1..4)?", 6),
        ("x ~ die(6); E(x + sum(x for x in 1..3))?", F(19, 2)),
        ("e = 3; pi = 2; e^pi?", 9),
        ("sum(e for e in 1..3)?", 6),
        ("X ~ uniform({a, b, c, d, e}); P(X = e)?", F(1, 5)),
        ("sin(pi/6) + cos(pi) + tan(pi/4) + Phi(0) + erf(0)?", 1),
        ("(asin(1) + acos(0) + atan(1))/pi?", F(5, 4)),
        ("log(e^3)?", 3),
        (DIE + "P(X > pi)?", F(1, 2)),
        (DIE + "P(X > e)?", F(2, 3)),
        (DIE + "E(sin(X*pi/2))?", F(1, 6)),
        ("A ~ bernoulli(e); P(A) with e = 0.1?", F(1, 10)),
        ("A ~ bernoulli(1/e); P(A) with e = 4?", F(1, 4)),
        ("A ~ bernoulli(e^-1); log(P(A))?", -1),
        ("A ~ bernoulli(2/pi); P(A) < 0.64?", True),
        ("A ~ bernoulli(pi/4); P(A) > 0.78?", True),
        ("assume 0 < t < pi; t < 4?", True),
        ("X ~ uniform([0, pi]); P(X < 1) < 1/3?", True),
    ],
)
def test_one_reading(program, expected):
    assert solved(program) == expected


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("A ~ bernoulli(e); P(not A)?", 1 - e),
        ("A ~ bernoulli(pi); P(not A)?", 1 - pi),
        ("q = 1 - pi; A ~ bernoulli(q); P(A)?", 1 - pi),
        ("A, B ~ bernoulli(e^2/2); P(A and B)?", e**4 / 4),
        ("P(A) = pi; P(not A)?", 1 - pi),
        ("X ~ {a: 1 - pi, b: pi}; P(X = b)?", pi),
        ("assume e > 0; X ~ uniform([0, e]); E(X)?", e / 2),
        ("A ~ bernoulli(1/2); Pay = if A then e else 0; E(Pay)?", e / 2),
        ("R ~ die(2); Area = pi*R^2; E(Area)?", 5 * sympy.pi / 2),
        (DIE + "E(X + k)?", k + F(7, 2)),
        (DIE + "Var(theta*X)?", 35 * theta**2 / 12),
        ("A ~ bernoulli(1/2); E(exp(t*A))?", (1 + sympy.exp(t)) / 2),
    ],
)
def test_symbols(program, expected):
    assert sympy.simplify(solved(program) - expected) == 0


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (DIE + "50% E(X)?", r"50% \* .*50 mod"),
        (DIE + "50 % P(X = 1)?", r"50% \* .*50 mod"),
        (DIE + "E(50%(X + 1))?", r"50% \* .*50 mod"),
        ("50% 200?", r"50% \* .*50 mod"),
        ("assume n >= 1; X ~ uniform({1, n}); P(X = 1)?", r'\(n\).*"n"'),
        ("X ~ {n: 1/n, 0: 1 - 1/n}; P(X = 0)?", r'\(n\).*"n"'),
        ("X ~ uniform({0, pi}); P(X = 0)?", r'\(pi\).*"pi"'),
        (DIE + "P(x > 2)?", "did you mean X"),
        (DIE + "E(X | y = 1)?", "y is not defined"),
        (DIE + "P(X > limit)?", "limit is not defined"),
        (DIE + "P(X > Y)?", "Y is not defined"),
        ("phi(0)?", r"Phi\(x\) for the cdf"),
        ("[[1, 2], [3]]?", "same length"),
    ],
)
def test_refused(program, message):
    with pytest.raises(ep.InputError, match=message):
        solved(program)
