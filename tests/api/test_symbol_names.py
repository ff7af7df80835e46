"""A symbol's name that is misspelt is an error wherever it is given."""

from fractions import Fraction

import pytest
import sympy

import exactprob as ep

MODEL = "A ~ bernoulli(rate)\nB ~ bernoulli(q)"


@pytest.mark.parametrize("name", ["rte", "Rate", sympy.Symbol("rat")])
def test_a_misspelt_symbol_is_an_error(name):
    model = ep.parse(MODEL)
    answer = model.ask("P(A)")
    for use in (
        lambda: answer.diff(name),
        lambda: answer.at({name: 0.5}),
        lambda: model.ask("P(A and B)").at({"q": 0.5, name: 0.5}),
        lambda: model.where({name: 0.5}),
        lambda: model.ask("P(A)", where={name: 0.5}),
    ):
        with pytest.raises(ep.InputError, match="did you mean rate"):
            use()


def test_a_symbol_of_the_model_need_not_be_in_the_answer():
    answer = ep.parse(MODEL).ask("P(A)")
    assert answer.diff("q") == 0
    assert answer.diff("rate").diff("rate") == 0
    assert answer.at({"rate": 0.25, "q": 0.5}) == Fraction(1, 4)


def test_a_symbol_of_the_question_may_have_cancelled():
    answer = ep.parse("X ~ die(6)").ask("E(a*X) - 7*a/2")
    assert answer.diff("a") == 0
    assert answer.at({"a": 3}) == 0
