"""Which values a symbol may take."""

from fractions import Fraction

import pytest

import exactprob as ep
from tests.helpers import answer, value


@pytest.mark.parametrize(
    "law", ["die(n)", "die(n + 1)", "binomial(n, 1/2)", "uniform(1..n)", "repeat(n, die(2))"]
)
def test_a_count_is_whole_in_a_question_about_something_else(law):
    assert value(f"X ~ {law}\nP(A) = 1/n\nprove P(A) != 2/5?") is True


def test_a_symbol_that_is_rounded_to_a_count_need_not_be_whole():
    assert value("X ~ die(floor(x))\nP(A) = 1/x\nprove P(A) != 2/5?") is False


def test_the_counts_of_an_urn_are_whole():
    program = "C ~ draw(2, {red: r, black: b})\nsolve 2*r = 2*b + 1 for r, b?"
    assert "no solution" in str(answer(program))


@pytest.mark.parametrize(
    "assumption", ["b > -oo", "b < oo", "-oo < b < oo", "b in (-oo, oo)", "b in [-5, oo)"]
)
def test_infinity_bounds_nothing(assumption):
    assert value(f"assume {assumption}\nb^2 with b = -3?") == 9
    assert "oo" not in str(answer(f"assume {assumption}\nb^2?"))


def test_infinity_beside_a_random_variable():
    assert value("X ~ die(6)\nP(X in [5, oo))?") == Fraction(1, 3)
    assert value("X ~ poisson(1)\nP(-oo < X < oo)?") == 1


@pytest.mark.parametrize(
    "program",
    ["X ~ die(oo)\nE(X)?", "assume b > oo\nb?", "N ~ geometric(1/2)\nP(E(2^N) < oo)?"],
)
def test_infinity_is_not_taken_for_a_number(program):
    with pytest.raises(ep.InputError):
        answer(program)
