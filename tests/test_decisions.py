import itertools
import random
from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from tests.helpers import answer, value


@pytest.mark.parametrize("seed", range(12))
def test_the_best_policy_equals_the_best_of_all_policies(seed):
    chance, bits = random.Random(seed), (False, True)
    pairs = list(itertools.product(bits, repeat=2))
    prior = F(chance.randint(1, 9), 10)
    reports = {key: F(chance.randint(0, 4), 4) for key in pairs}
    costs, gains = ({key: chance.randint(-5, 5) for key in pairs} for _ in range(2))
    hidden, first = ep.bernoulli(prior), ep.decision(bits, name="First")
    report = ep.conditional([hidden, first], reports)
    second = ep.decision(bits, report, name="Second")
    utility = sum(
        (a == x) * (b == y) * table[x, y]
        for a, b, table in ((first, second, costs), (hidden, second, gains))
        for x, y in pairs
    )

    def worth(one, rule):
        return sum(
            (prior if h else 1 - prior)
            * (reports[h, one] if r else 1 - reports[h, one])
            * (costs[one, rule[r]] + gains[h, rule[r]])
            for h, r in pairs
        )

    model = ep.Model(maximise=utility)
    assert model.ask(ep.BestPolicy()).value == max(
        worth(one, rule) for one in bits for rule in pairs
    )
    assert model.ask(ep.Mean(utility, given=~first)).value == max(
        worth(False, rule) for rule in pairs
    )


ROUTE = """Route ~ decide({short, long})
Flat ~ bernoulli(f)
Warning ~ bernoulli(if Flat then 0.9 else 0.1)
Worth = if Route = long then 4 else if Flat then -500 else 10
maximise Worth
"""


def test_the_best_action_and_the_value_of_information():
    assert value(ROUTE + "best(Route) with f = 1/100?") == "short"
    assert value(ROUTE + "worth(Flat) with f = 1/100?") == F(126, 25)
    warned = F(108, 1000) * 4 + F(891, 1000) * 10 - F(1, 1000) * 500
    assert value(ROUTE + "worth(Warning) with f = 1/100?") == warned - F(49, 10)


def test_with_a_symbol_the_answer_is_where_the_choice_flips():
    short, long = answer(ROUTE + "best(Route)?").rows
    assert long["best when"] == (sympy.Symbol("f") > F(1, 85))
    assert short["expected utility"] == 10 - 510 * sympy.Symbol("f")


def test_ties_are_reported():
    assert answer(ROUTE + "best(Route) with f = 1/85?").notes == ["it ties with long"]
    assert answer(ROUTE + "policy with f = 1/85?").rows[0]["best"] == ["short", "long"]


def test_a_decision_is_never_left_to_chance():
    with pytest.raises(ep.InputError, match="decision D"):
        value("D ~ decide({a, b})\nP(D = a)?")


def test_a_decision_can_see_a_draw_from_an_urn():
    program = """Urn ~ uniform({A, B})
    Balls ~ draw(2, if Urn = A then {red: 2, green: 1} else {red: 101, green: 100})
    Guess ~ decide({A, B} | Balls[1], Balls[2])
    maximise Guess = Urn
    policy?"""
    assert value(program) == F(167, 268)


def test_later_decisions_recall_what_a_fixed_one_saw():
    model = ep.parse(
        "X ~ bernoulli(1/2)\nA ~ decide({a, b} | X)\nB ~ decide({0, 1})\n"
        "U = if B = X then 1 else 0\nmaximise U"
    )
    assert model.ask("E(U | A = a)") == 1
    assert [row["expected utility"] for row in model.ask("best(A)").rows] == [1, 1]


UMBRELLA = """
Rain ~ bernoulli(0.3)
Gloomy ~ bernoulli(if Rain then 0.8 else 0.1)
Act ~ decide({take, leave})
Cost = if Act = take then 30 else if Rain then 100 else 10
minimise Cost
"""


def test_the_best_action_given_evidence():
    found = answer(UMBRELLA + "best(Act | not Gloomy)?")
    rain = F(3 * 2, 3 * 2 + 7 * 9)
    assert found.value == "leave"
    assert [row["expected utility"] for row in found.rows] == [-30, -100 * rain - 10 * (1 - rain)]
    assert value(UMBRELLA + "best(Act | Gloomy)?") == "take"
    with pytest.raises(ep.InputError, match="own effects"):
        value(UMBRELLA + "best(Act | Cost > 20)?")


def test_tuning_never_freezes_a_policy():
    with pytest.raises(ep.InputError, match="can change the best policy"):
        value(UMBRELLA + "tune E(Cost) <= 20?")
    rows = answer(UMBRELLA + "tune E(Cost | Act = leave) <= E(Cost | Act = take)?").rows
    assert {row["state"]: row["new"] for row in rows}[True] == F(2, 9)
    assert "held fixed" in answer(UMBRELLA + "sensitivity E(Cost)?").notes[-1]


def test_a_decision_is_not_told_of_an_intervention():
    assert value(UMBRELLA.replace("0.3", "0.1") + "P(Act = take | do(Rain))?") == 0


def test_the_best_action_needs_all_that_the_decision_sees():
    seeing = UMBRELLA.replace("leave})", "leave} | Gloomy)") + "Cold ~ bernoulli(0.5)\n"
    assert value(seeing + "best(Act | Cold, Gloomy)?") == "take"
    with pytest.raises(ep.InputError, match="depends on what is known"):
        value(seeing + "best(Act | Cold)?")
