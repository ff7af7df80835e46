"""An answer leaves out no case that can happen, and lets in none that cannot."""

from fractions import Fraction

import pytest
import sympy

import exactprob as ep
from tests.helpers import answer, value

HALF = "X ~ binomial(n/2, 1/2)\n"
UNUSED = "X ~ binomial(n, 1/2)\nY ~ bernoulli(1/n)\n"
WEATHER = "P(W = sun) = 0.5\nP(V = fog) = 1\n"


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        (UNUSED + "solve P(Y) = 2/3 for n?", "{}", "{3/2}"),
        (UNUSED + "prove P(Y) != 2/3?", "yes", "no"),
        (HALF + "solve E(X) < 2 for n?", "{2, 4, 6}", "1..7"),
        (HALF + "solve E(X) < 2 for n?", "n < 8", "n <= 8"),
        (HALF + "smallest n with E(X) > 30?", "122", "121"),
        (HALF + "largest n with E(X) < 30?", "118", "119"),
        ("X ~ die((n + 1)/3)\nsolve E(X) < 2 for n?", "{2, 5}", "2..7"),
        ("P(X = 1) = 0.5\nU ~ if bernoulli(1/2) then X else 7\nP(U = 7)?", "[1/2, 3/4]", "1/2"),
    ],
)
def test_answers(program, right, wrong):
    found = answer(program)
    assert found.mark(right)
    assert not found.mark(wrong)


@pytest.mark.parametrize("other", ["7", "Y"])
def test_an_unnamed_state_may_be_another_outcome(other):
    program = f"P(X = 1) = 0.5\nP(Y = 7) = 1\nU ~ if bernoulli(1/2) then X else {other}\nP(U)?"
    [row] = (line for line in repr(answer(program)).splitlines() if line.split()[0] == "7")
    assert "[1/2, 3/4]" in row


@pytest.mark.parametrize(
    "question",
    [
        "P(distinct((W, V)) = 1)?",
        "P(A | W = sun) = 0.5\nP(A | W != sun) = 0.5\nindependent(A, (W, V))?",
    ],
)
def test_unnamed_states_in_a_tuple_are_not_taken_for_one(question):
    with pytest.raises(ep.InputError, match="W may have states"):
        answer(WEATHER + question)


def test_a_bound_in_pieces_has_a_value_where_they_meet():
    low = value("events A, B, C\nP(C | C or B) = a\nP(not A | C) >= b\nP(A) >= 1/2\nP(not C)?").low
    # With b = 1, A and C exclude each other, so P(C) <= 1/2.
    assert (
        low.subs({s: {"a": Fraction(1, 2), "b": 1}[str(s)] for s in low.free_symbols})
        == sympy.S.Half
    )


def test_an_inequality_is_solved_where_its_slope_is_zero():
    found = answer("A ~ bernoulli(p)\nB ~ bernoulli(q)\nsolve P(A and B) <= 1/2 for p?")
    assert "provided" not in repr(found)
    [q] = found.value.free_symbols
    assert found.value.subs(q, 0) == sympy.Interval(0, 1)
    assert found.value.subs(q, 1) == sympy.Interval(0, sympy.S.Half)


def test_a_solution_set_leaves_out_the_point_that_it_excludes():
    found = value("A ~ bernoulli(p)\nB ~ bernoulli(q)\nsolve P(A and B) < 1/2 for p?")
    [q] = found.free_symbols
    assert found.subs(q, 1) == sympy.Interval.Ropen(0, sympy.S.Half)
    assert found.subs(q, sympy.Rational(1, 4)) == sympy.Interval(0, 1)
    assert found.subs(q, 0) == sympy.Interval(0, 1)
