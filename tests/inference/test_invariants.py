"""An impossible result is an internal error. Each test plants a fault, and asks as a user would."""

from dataclasses import replace
from fractions import Fraction

import pytest

import exactprob as ep
from exactprob.beliefs import simplex
from exactprob.errors import InternalError
from exactprob.inference import evaluate, finite
from tests.helpers import answer


@pytest.mark.parametrize(
    ("measure", "question", "wrong"),
    [("P", "P(D = 1)", Fraction(7, 6)), ("P", "P(D = 1)", -1), ("Var", "Var(D)", -2)],
)
def test_a_value_out_of_range(monkeypatch, measure, question, wrong):
    monkeypatch.setitem(evaluate._MEASURES, measure, lambda *_: wrong)
    with pytest.raises(InternalError):
        answer(f"D ~ die(6)\n{question}?")


def test_a_distribution_that_loses_weight(monkeypatch):
    eliminate = finite.eliminate
    monkeypatch.setattr(finite, "eliminate", lambda *job: eliminate(*job) * [1, 1, 0])
    with pytest.raises(InternalError, match="total 1"):
        ep.distribution(ep.die(3))


def test_working_that_ends_elsewhere():
    found = answer("D1, D2 ~ die(6)\nP(D1 = 6 and D2 = 6 | D1 > 3)?")
    found.result = replace(found.result, value=Fraction(1, 3))
    with pytest.raises(InternalError, match="working"):
        found.explain()


def test_a_solver_whose_example_breaks_a_statement(monkeypatch):
    weights = simplex._Simplex._weights
    monkeypatch.setattr(
        simplex._Simplex, "_weights", lambda self: dict.fromkeys(weights(self), Fraction(1, 7))
    )
    with pytest.raises(InternalError, match="exact check"):
        answer("P(A) = 1/2\nP(B) = 1/3\nP(A and B)?")
