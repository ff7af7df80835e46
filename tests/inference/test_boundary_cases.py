"""Special values of symbols, where a formula that is right elsewhere fails or says nothing."""

from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from tests.helpers import answer, value

a, c, n, p, q = sympy.symbols("a c n p q")
STICKY = "W ~ chain(dry, {dry: {dry: 0.8, wet: 0.2}, wet: {dry: 1 - q, wet: q}})\n"
LEAKY = "C ~ chain(0, if C = 0 then {0: 1 - a, 1: a} else 1)\n"
RACE = "X ~ geometric(1/2)\nY ~ geometric(q)\n"  # P(X < Y) = (1 - q)/(1 + q)
BET = "X ~ die(n)\nD ~ decide({0, 1})\nmaximise D * (11 * (X = 3) - 1)\npolicy"
COINS = "A ~ bernoulli(p)\nB ~ bernoulli(q)\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (STICKY + "solve P(W[oo] = wet) = 1 for q", sympy.FiniteSet(1)),
        (LEAKY + "solve P(ever(C = 1)) = 0 for a", sympy.FiniteSet(0)),
        (LEAKY + "solve P(ever(C = 1)) = 1 for a", sympy.Interval.Lopen(0, 1)),
        (RACE + "solve P(X < Y) < 1/4 for q", sympy.Interval.Lopen(sympy.Rational(3, 5), 1)),
        ("X ~ die(n)\nsmallest n with P(X = 1 | X <= 100) <= 1/50", 50),
        ("X ~ die(n)\nsmallest n with E(min(X, 100)) > 30", 60),
        ("X ~ die(n)\nlargest n with P(X = 50) = 0", 49),
        ("X ~ binomial(n, 1/2)\nsmallest n with P(X = n/2) = 0 and n > 45", 47),
        ("X ~ uniform([0, 1])\nsolve E(X | X > c) > 0.6 for c", sympy.Interval.open(F(1, 5), 1)),
        ("X ~ geometric(1/500)\nmedian(X)", 347),
        ("R ~ repeat(5, die(6))\nP(groups(R) = (5))", F(1, 6**4)),
        (COINS + "derivative abs(P(A) - 1/2)^3 by p with p = 1/2", 0),
        (COINS + "derivative abs(P(A) - 1/2) by p with p = 1/4", -1),
    ],
)
def test_no_value_is_lost(program, expected):
    assert value(program + "?") == expected


def test_an_end_that_only_the_formula_misses_is_attained():
    found = answer(STICKY + "range P(W[oo] = wet)?")
    assert (found.low, found.high, found.high_attained) == (F(1, 6), 1, True)


@pytest.mark.parametrize(
    ("program", "condition"),
    [
        (RACE + "P(X < Y) = 0", sympy.Eq(q, 1)),
        (LEAKY + "P(ever(C = 1)) = 0\ncoherent", sympy.Eq(a, 0)),
        (COINS + "solve Var(A) = q for p", q <= sympy.Rational(1, 4)),
        ("A ~ bernoulli(1/2)\nX = if A then 2*c else 10\nindependent(X, A)", sympy.Eq(c, 5)),
        ("X ~ {0: 0.4, (c): 0.3, 5: 0.3}\nlikeliest(X)", sympy.Ne(c, 5)),
        ("R ~ repeat(2, uniform({(a), 1}))\nP(distinct(R) = 1)", sympy.Ne(a, 1)),
    ],
)
def test_the_answer_names_its_condition(program, condition):
    assert condition in answer(program + "?").conditions


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (COINS + "limit P(A) as p -> 2", "cannot come near"),
        (COINS + "derivative max(P(A), 1/2) by p with p = 1/2", "no derivative"),
        (COINS + "derivative sd(A) by p with p = 0", "no derivative"),
        ("G ~ chain(0, 1 - G)\nH ~ chain(0, 1 - H)\nP(G[oo] = H[oo])", "periodic"),
        ("C ~ chain(1, if C = 1 then {0: 0.5, 2: 0.5} else C)\nE(C[until(C = 2)])", "never come"),
    ],
)
def test_what_has_no_answer_is_refused(program, message):
    with pytest.raises(ep.ExactProbError, match=message):
        value(program + "?")


def test_a_variable_stays_one_draw_when_its_uses_are_rewritten():
    model = ep.parse("X ~ geometric(1/2)\nY ~ die(if X mod 2 = 0 then 4 else 6)")
    assert model.ask("P(Y mod 2 = 0 | Y = 2)").value == 1
    assert model.ask("P(max(Y, 1) > 3 | Y = 2)").value == 0


def test_an_infinite_mean_counts_as_large():
    # E(2^X) is 2p/(2p - 1) above 1/2, and infinite up to it.
    assert answer("X ~ geometric(p)\nE(2^X) > 3?").conditions == [p < sympy.Rational(3, 4)]


@pytest.mark.parametrize(
    ("program", "point", "expected"),
    [
        ("N ~ die(n)\nassume p > 0\nE(p^N)", {n: 4, p: 1}, 1),
        ("N ~ die(n)\nassume p > 0\nE(p^N)", {n: 3, p: 2}, F(2 + 4 + 8, 3)),
        ("X ~ binomial(n, 1/2)\nE(X | X mod 2 = 1)", {n: 3}, F(1 * 3 + 3 * 1, 4)),
        ("X ~ die(n)\nP(X <= 3) = 1\nE(X)", {n: 2}, F(3, 2)),
        (BET, {n: 2}, 0),
        (BET, {n: 4}, F(11, 4) - 1),
        (BET, {n: 12}, 0),
    ],
)
def test_a_formula_holds_in_every_case(program, point, expected):
    assert answer(program + "?").at(point) == expected


def test_statements_allow_a_small_die():
    assert answer("X ~ die(n)\nP(X = 3) = 0\ncoherent?").conditions == [n <= 2]
    assert value("X ~ die(n)\nprove P(X = 3) > 0?") is False


def test_a_verdict_covers_a_point_that_its_formula_divides_by():
    [condition] = answer("H ~ binomial(n, p)\nP(H = 1) <= 1?").conditions
    assert condition.subs({n: 3, p: 1})
