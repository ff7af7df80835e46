"""Formulas come out cancelled, and their pieces are merged and cover the domain."""

import math
from fractions import Fraction

import pytest
import sympy

from tests.helpers import answer, value


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("assume k >= 0\nX ~ poisson(m)\nP(X = k + 1)/P(X = k)", "m/(k + 1)"),
        ("assume k >= 1\nX ~ geometric(p)\nP(X = k + 1)/P(X = k)", "1 - p"),
        ("X ~ gamma(a, rate = r)\nE(X^2)/E(X)^2", "(a + 1)/a"),
        ("X ~ beta(a, b)\nE(X)", "a/(a + b)"),
        ("assume s > 0\nassume t > 0\nX ~ exponential(r)\nP(X > s + t)/P(X > s)", "exp(-r*t)"),
        ("X ~ lognormal(m, sd = s)\nlog(E(X)) - s^2/2", "m"),
        ("X ~ normal(m, sd = s)\nP(X < c) + P(X < 2*m - c)", "1"),
        ("X ~ exponential(1)\nquantile(X, 3/4)/median(X)", "2"),
        ("X ~ chi_squared(1)\nE(X^3)", "15"),
    ],
)
def test_common_factors_cancel(program, expected):
    # Unlike `simplify`, `cancel` knows nothing of factorials, logarithms or erf.
    found, expected = sympy.sympify(value(program + "?")), sympy.sympify(expected)
    assert sympy.cancel(found - expected) == 0
    assert sympy.count_ops(found) <= sympy.count_ops(expected)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("X ~ uniform([0, 1])\nP(X < c) + P(X >= c)", "1"),
        ("X ~ exponential(1)\nE(min(X, c)) + E(max(X, c))", "c + 1"),
        ("X ~ uniform([0, 2])\nE(max(X - c, 0)) - E(max(c - X, 0))", "1 - c"),
    ],
)
def test_pieces_with_one_value_become_one_formula(program, expected):
    assert value(program + "?") == sympy.sympify(expected)


def test_neighbouring_pieces_merge():
    halves = "Left ~ bernoulli(1/2)\nU ~ uniform([0, 1])\nX = if Left then U else U + 1\n"
    assert len(value(halves + "P(X <= c)?").args) == 3  # 0, c/2 and 1


def test_pieces_cover_the_domain_and_its_edges():
    found = answer("X, Y, Z ~ uniform([0, 1])\nP(X + Y + Z <= c)?")
    assert found.conditions == []
    for c in (Fraction(k, 2) for k in range(-2, 9)):
        irwin_hall = sum((-1) ** k * math.comb(3, k) * max(c - k, 0) ** 3 for k in range(4))
        assert found.at({"c": c}) == Fraction(irwin_hall, 6)


def test_pieces_in_two_symbols_cover_every_order():
    found = answer("X ~ uniform([0, 2])\nP(a < X < b)?")
    for a in range(-1, 4):
        for b in range(-1, 4):
            assert found.at({"a": a, "b": b}) == Fraction(max(min(b, 2) - max(a, 0), 0), 2)


def test_an_assumption_leaves_one_piece():
    assert value("assume 0 < c < 1\nX, Y ~ uniform([0, 1])\nP(X + Y < c)?") == sympy.sympify(
        "c**2/2"
    )


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        ("binomial(n, p)", "(1 - p + p*exp(t))**n"),
        ("binomial(3, p)", "(1 - p + p*exp(t))**3"),
        ("binomial(5, 1/3)", "(2 + exp(t))**5/243"),
    ],
)
def test_an_mgf_keeps_its_exponentials_inside_the_power(law, expected):
    assert value(f"X ~ {law}\nmgf(X)?") == sympy.sympify(expected)
