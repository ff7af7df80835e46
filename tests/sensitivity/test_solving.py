"""Solutions, extremes, limits and searches cover the whole domain, or say what is out of reach."""

from fractions import Fraction as F
from math import comb

import pytest
import sympy

from exactprob.errors import InputError, OpenSymbolError, OutOfReachError, UndefinedError
from tests.helpers import answer, value

n, q = sympy.symbols("n q")
half = sympy.S.Half
COINS = "A ~ bernoulli(p)\nB ~ bernoulli(q)\n"
DIE = "X ~ die(n)\n"
FIVE = "X ~ binomial(5, p)\nassume 0 < q < 1\n"
LEAKY = "C ~ chain(0, if C = 0 then {0: 1 - a, 1: a} else 1)\n"  # reaches 1 unless a = 0
SWINGS = "W ~ chain(0, {0: {0: 0.1, 1: 0.9}, 1: {0: 0.9, 1: 0.1}})\n"
POINT = "X ~ uniform([0, 1])\n"
ROLLS = "R ~ repeat(n, die(6))\n"
TOSSES = "R ~ repeat(n, bernoulli(p))\n"

SOCKS = "C ~ draw(2, {red: r, black: b})\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (SOCKS + "solve P(C[1] = red) = 1/3, r + b = 4 for r, b", sympy.EmptySet),
        (SOCKS + "solve P(C[1] = red) = 1/3, r + b = 6 for r, b", sympy.FiniteSet((2, 4))),
        (SOCKS + "solve P(C[1] = red) * (r + b) = b + 1/2 for r, b", sympy.EmptySet),
        (SOCKS + "prove P(C[1] = red) != 1/3 with b = 3", True),
        (SOCKS + "prove P(C[1] = red) != 1/3 with b = 4", False),
        ("X ~ die(n)\nP(X = 1) = 2/5\ncoherent", False),
        ("X ~ die(n)\nP(X = 1) = 2/5", False),
        ("X ~ die(n)\n(E(X) - 2) * (E(X) - 5/2) >= 0", True),
    ],
)
def test_counts_are_whole(program, expected):
    assert value(program + "?") == expected


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (FIVE + "solve P(X >= 3) = q for p with q = 1/2", sympy.FiniteSet(half)),
        (COINS + "solve P(A)^2 = exp(-1) for p", sympy.FiniteSet(sympy.exp(-half))),
        (COINS + "solve P(A) >= sqrt(2)/2 for p", sympy.Interval(sympy.sqrt(half), 1)),
        (DIE + "solve P(X = 3) = 0 for n", sympy.FiniteSet(1, 2)),
        (DIE + "solve P(X = 3) < 1/5 for n", sympy.FiniteSet(1, 2) | sympy.Range(6, sympy.oo)),
        (
            "A ~ bernoulli(q)\nB ~ bernoulli(if A then 1/2 else 1/4)\n"
            "solve P(B | jeffrey(A, {true: 1, false: 0})) = 1/2 for q",
            sympy.Interval.Lopen(0, 1),
        ),
        (LEAKY + "minimum P(ever(C = 1)) over a", 0),
        (POINT + "maximum c * P(X > c) over c", F(1, 4)),
        (COINS + "argmax P(A) - P(B) over q, p", (0, 1)),
        (SWINGS + "limit P(W[n] = 1) as n -> oo", F(1, 2)),
        (SWINGS + "largest n with P(W[n] = 1) > 0.51", 17),  # 1/2 - (-4/5)^n/2
        (COINS + "solve P(B) = 1/2 for p", sympy.Interval(0, 1)),
        ("X ~ geometric(1/2)\nlimit P(X = k) * 2^k as k -> oo", 1),
        (LEAKY + "limit P(ever(C = 1)) as a -> 0", 1),
        (POINT + "limit P(X > c) as c -> oo", 0),
        (POINT + "limit E(X | X > c) as c -> 1", 1),
        (COINS + "limit floor(2*p) as p -> 1", 1),
        (TOSSES + "limit P(any(R, true)) as p -> 1", 1),
        (TOSSES + "limit P(any(R, true)) / p as p -> 0", n),
        (TOSSES + "limit P(count(R, true) = 2) as p -> 1 with n = 2", 1),
        (TOSSES + "limit P(count(R, true) = 2) as p -> 1 with n = 3", 0),
        (COINS + "derivative floor(2*p) + p by p with p = 1/3", 1),
        (POINT + "derivative P(X > c) by c with c = 1/2", -1),
        (DIE + "largest n with P(X = 100) > 1/150 or n = 1", 149),
        (DIE + "largest n with P(X = 1) > 1/1000 and n mod 7 = 0", 994),
        ("B ~ repeat(n, die(365))\nassume n <= 30\nlargest n with P(most(B) = 1) > 0.9", 9),
    ],
)
def test_the_whole_domain_is_covered(program, expected):
    assert value(program + "?") == expected


@pytest.mark.parametrize(("sixes", "least"), [(0, F(1, 1000)), (1, F(1, 10**6)), (30, F(1, 100))])
def test_largest_is_proved_by_the_tail_of_its_formula(sixes, least):
    chances = {k: F(comb(k, sixes) * 5 ** (k - sixes), 6**k) for k in range(sixes, 1000)}
    found = answer(ROLLS + f"largest n with P(count(R, 6) = {sixes}) > {least}?")
    assert found.value == max(k for k, chance in chances.items() if chance > least)
    assert not found.notes


def test_a_root_outside_the_domain_leaves_no_proviso():
    found = answer(COINS + "solve P(A)^2 = P(B) for p?")
    assert (found.value, found.conditions) == (sympy.FiniteSet(sympy.sqrt(q)), [])


def test_more_equations_than_unknowns_may_have_a_solution():
    found = answer(FIVE + "solve E(X) = 5*q, E(X) = 5*(1 - q) for p?")
    assert found.value.subs(q, half) == sympy.FiniteSet(half)
    assert found.conditions == [sympy.Eq(q, half)]


def test_a_range_includes_what_its_formula_leaves_out():
    found = answer(LEAKY + "range P(ever(C = 1))?")
    assert (found.low, found.high) == (0, 1)


def test_a_tie_in_several_symbols_is_noted():
    assert "there is a tie" in answer(COINS + "argmax P(A) over p, q?").notes


def test_a_target_may_be_irrational():
    [first, _] = answer("A ~ bernoulli(0.3)\ntune P(A) >= sqrt(2)/2?").rows
    assert sympy.sqrt(half) in (first["new"], 1 - first["new"])


@pytest.mark.parametrize(
    ("program", "kind", "message"),
    [
        (FIVE + "solve P(X >= 3) = q for p", OutOfReachError, "give q a value"),
        (COINS + "solve P(A)^4 + P(A) = q for p", OutOfReachError, "give q a value"),
        (COINS + "solve (P(A) - q) * (P(A) - 2*q) = 0 for p", OpenSymbolError, "if q <= 1/2"),
        ("X ~ geometric(1/2)\nsolve P(X = c) = 0 for c", OutOfReachError, r"floor\(c\)"),
        (COINS + "assume p < q\nmaximum P(A) over p", OpenSymbolError, "depends on q"),
        ("X ~ poisson(3)\nlargest k with P(X = k) > 0.01", OutOfReachError, "name a range"),
        (DIE + "largest n with P(X = 1) < 1/2", UndefinedError, "however large"),
        (ROLLS + "largest n with P(any(R, 6)) > 1/2", UndefinedError, "however large"),
        (ROLLS + "smallest n with P(any(R, 6)) >= 1", UndefinedError, "no positive whole"),
        (TOSSES + "limit P(count(R, true) = 2) as p -> 1", OpenSymbolError, "depends on n"),
        (COINS + "limit 1/(p - 1/2) as p -> 1/2", UndefinedError, "-oo from below"),
        (COINS + "sensitivity P(A and B) with p = 1/2, q = p", InputError, "give q a number"),
        (COINS + "derivative floor(2*p) by p with p = 1/2", UndefinedError, "no derivative"),
        (COINS + "derivative floor(2*p) by p", OutOfReachError, "may jump"),
        (POINT + "derivative P(X > c) by c with c = 1", UndefinedError, "no derivative"),
        (LEAKY + "derivative P(ever(C = 1)) by a with a = 0", UndefinedError, "no derivative"),
    ],
)
def test_a_refusal_names_its_cause(program, kind, message):
    with pytest.raises(kind, match=message) as caught:
        value(program + "?")
    assert type(caught.value) is kind
