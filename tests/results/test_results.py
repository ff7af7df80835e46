"""What a result carries with it, and how it is shown."""

from dataclasses import FrozenInstanceError
from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from exactprob.errors import OutOfReachError
from tests.helpers import answer, value

FIXED = "P(A) = p\nP(not A) = 3*p\n"


def test_questions_and_results_are_frozen():
    with pytest.raises(FrozenInstanceError):
        ep.DistributionOf(ep.die(6)).given = None
    with pytest.raises(FrozenInstanceError):
        answer("D ~ die(6)\nE(D)?").result.value = 3


def test_solving_for_a_symbol_that_the_statements_fix():
    assert value(FIXED + "solve P(A) < 1/2 for p?") == sympy.FiniteSet(F(1, 4))
    assert value(FIXED + "solve P(A) > 1/2 for p?") == sympy.EmptySet


def test_a_symbol_that_the_statements_fix_cannot_vary():
    with pytest.raises(ep.InputError, match="make p = 1/4"):
        answer(FIXED + "derivative P(A) by p?")


@pytest.mark.parametrize("question", ["P(X | B)?", "table(X | A, B)?"])
def test_a_stated_distribution_keeps_the_conditions_of_its_cells(question):
    program = "X in {a, b}\nP(B) = p\nP(X = a | B) = 1/3\nP(A | B) = 1\n"
    assert answer(program + "P(X = a | B)?").conditions
    assert answer(program + question).conditions


@pytest.mark.parametrize(
    "program",
    [
        "P(A) >= p\nsolve P(A) = 1/2 for p?",
        "A ~ bernoulli(1/10^9)\nB ~ bernoulli(1/2)\nestimate P(B | A) by logic?",
        "A ~ bernoulli(p)\nB ~ bernoulli(1/2)\nargmax P(B) over p?",
    ],
)
def test_out_of_reach_is_not_marked_as_undefined(program):
    [found] = ep.solve(program)
    assert isinstance(found.error, OutOfReachError)
    assert not found.mark("undefined")


def test_an_endless_run_of_whole_numbers_is_written_out():
    assert repr(answer("X ~ binomial(n, 1/2)\nsolve E(X) >= 3 for n?")).endswith(": 6, 7, ...")


def test_csv_names_the_scenario(tmp_path, run):
    program = "A ~ bernoulli(1/2)\nscenario wet\n  P(A)?\nend\n"
    answer(program).save(tmp_path / "saved.csv")
    assert "P(A),wet," in (tmp_path / "saved.csv").read_text()
    assert "P(A),wet," in run("solve", "a.prob", "--csv", files={"a.prob": program}).out
