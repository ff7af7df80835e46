"""Questions about formulas that come in pieces, or hold exp, log or Phi."""

import math
from fractions import Fraction as F
from statistics import NormalDist

import pytest
import sympy
from sympy import FiniteSet, Interval, Rational, exp, log, oo

import exactprob as ep
from tests.helpers import answer, value

c, m, r = sympy.symbols("c m r")
LIFE = "X ~ exponential(r); "
CALLS = "N ~ poisson(m); "
TENT = "A ~ bernoulli(if p > 1/2 then 2 - 2*p else 2*p); "
COIN = "A ~ bernoulli(p); "
STOCK = "Q ~ decide({0, 5, 10}); maximise 5*min(D, Q) - 3*Q; "


def asked(program):
    return answer(program.replace("; ", "\n") + "?")


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (LIFE + "solve P(X > 2) = 1/2 for r", FiniteSet(log(2) / 2)),
        (LIFE + "solve P(X > 2) < 1/2 for r", Interval.open(log(2) / 2, oo)),
        (LIFE + "solve P(X > t) = 1/2 for t", FiniteSet(log(2) / r)),
        (LIFE + "maximum P(1 < X < 2) over r", F(1, 4)),
        (LIFE + "derivative E(exp(t*X)) by t with t = 0", 1 / r),
        (LIFE + "P(X > 2) = 1/2; E(X)", 2 / log(2)),
        (CALLS + "argmax P(N = 3) over m", 3),
        (CALLS + "solve P(N = 1) = exp(-1) for m", FiniteSet(1)),
        (CALLS + "solve P(N = 1) = 1/2 for m", sympy.EmptySet),
        (CALLS + "prove P(N = 1) <= 1/2", True),
        (CALLS + "P(N = 1) = 1/2; coherent", False),
        ("D ~ uniform([0, 100]); argmax E(5*min(D, q) - 3*q) over q", 40),
        ("D ~ exponential(1); argmax E(4*min(D, q) - 2*q) over q", log(2)),
        ("X ~ exponential(1); minimum E(abs(X - a)) over a", log(2)),
        ("X ~ normal(1, sd = 2); argmin E(abs(X - a)) over a", 1),
        ("X ~ normal(0, sd = 1); argmax P(c < X < c + 1) over c", F(-1, 2)),
        ("X ~ normal(0, sd = 1); solve P(X < c) = 1 for c", sympy.EmptySet),
        # 400 * 1.95996^2 is 1536.6
        ("X ~ normal(0, sd = 2/sqrt(n)); smallest n with P(abs(X) < 0.1) >= 0.95", 1537),
        ("X ~ binomial(n, m/n); limit P(X = 2) as n -> oo", m**2 * exp(-m) / 2),
        ("X ~ binomial(n, 2/13); argmax P(X = 1) over n", 6),
        ("X ~ die(n); maximum P(X = 3) over n", F(1, 3)),
        ("X ~ geometric(p); limit E(2^X) as p -> 1/4", oo),
        ("X ~ geometric(p); minimum E(2^X) over p", 2),
        (TENT + "solve P(A) = 1/2 for p", FiniteSet(Rational(1, 4), Rational(3, 4))),
        (TENT + "argmax P(A) over p", F(1, 2)),
        ("assume n > 0; B ~ bernoulli(min(100/n, n/100)); smallest n with P(B) > 0.9", 91),
        (COIN + "solve sqrt(P(A) - 1/2)^2 < 0 for p", sympy.EmptySet),
        (COIN + "solve exp(log(P(A))) = 0 for p", sympy.EmptySet),
        (COIN + "maximum sqrt(P(A) - 1/2)^2 over p", F(1, 2)),
        (COIN + "minimum sqrt(P(A) - 1/2)^2 over p", 0),
        ("D ~ exponential(1/10); " + STOCK + "policy", 35 - 50 * exp(Rational(-1, 2))),
        ("X ~ normal(0, sd = 1); Y ~ normal(2*X, sd = 1); E(Y | do(X = 3))", 6),
        ("X ~ normal(0, sd = 1); Y ~ normal(2*X, sd = 1); E(X | do(Y = 1))", 0),
    ],
)
def test_exact_answers(program, expected):
    assert asked(program).value == expected


@pytest.mark.parametrize(
    ("program", "gap", "count"),
    [
        (
            "X ~ normal(m, sd = 2); solve P(X < 10) = 0.95 for m",
            lambda x: NormalDist(x, 2).cdf(10) - 0.95,
            1,
        ),
        (
            "X ~ gamma(3, rate = 1); solve P(X > c) = 0.05 for c",
            lambda x: math.exp(-x) * (1 + x + x * x / 2) - 0.05,
            1,
        ),
        (CALLS + "solve P(N = 1) = 1/4 for m", lambda x: x * math.exp(-x) - 1 / 4, 2),
        (
            "X ~ normal(0, sd = 1); solve P(c < X < c + 1) = 0.2 for c",
            lambda x: NormalDist().cdf(x + 1) - NormalDist().cdf(x) - 0.2,
            2,
        ),
        (
            "X ~ binomial(5, p); solve P(X >= 3) = exp(-1) for p",
            lambda x: 10 * x**3 - 15 * x**4 + 6 * x**5 - math.exp(-1),
            1,
        ),
    ],
)
def test_every_root_is_found(program, gap, count):
    roots = {float(root) for root in asked(program).value}
    assert len(roots) == count
    assert all(abs(gap(root)) < 1e-12 for root in roots)


def test_a_derivative_leaves_out_only_the_corners():
    step = asked("X ~ uniform([0, 1]); derivative P(X < c) by c")
    assert set(step.conditions) == {sympy.Ne(c, 0), sympy.Ne(c, 1)}
    smooth = asked("X ~ uniform([0, 1]); derivative E(abs(X - c)) by c")
    assert not smooth.conditions
    assert [smooth.at({c: x}) for x in (-1, 0, F(1, 4), 1, 2)] == [-1, -1, F(-1, 2), 1, 1]


def test_a_symbol_of_an_endless_variable_has_a_slope():
    [row] = asked(LIFE + "sensitivity P(X > 1) with r = 2").rows
    assert (row["derivative"], row["low"], row["high"]) == (-exp(-2), 0, 1)


def test_a_refusal_names_its_cause():
    with pytest.raises(ep.ExactProbError, match="give q a value"):
        value("N ~ poisson(m)\nsolve P(N <= 2) = q for m?")
