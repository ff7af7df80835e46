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
        "X ~ bernoulli(1/2)\nA ~ decide({a, b} | X)\nB ~ decide({0, 1} | A)\n"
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


def test_each_variable_is_learnt_as_early_as_it_can_be():
    program = """X ~ bernoulli(1/2)
    D ~ decide({0, 1})
    C ~ bernoulli(if D = 1 then 1/3 else 1/2)
    G ~ decide({0, 1})
    maximise 10 * (D = X) + G
    """
    assert value(program + "worth(X)?") == value(program + "worth(X, C)?") == 5


@pytest.mark.parametrize("question", ["E(U)", "P(G = X)", "policy", "best(G)", "worth(X)"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_lines_does_not_order_decisions(question, step):
    lines = ["D ~ decide({0, 1} | X)", "G ~ decide({0, 1})"][::step]
    program = "\n".join(["X ~ bernoulli(1/3)", *lines, "U = (G = X)", "maximise U", question])
    with pytest.raises(ep.InputError, match=r"decided first.*G ~ decide\(\.\.\. \| D\)"):
        value(program + "?")


def test_a_decision_comes_after_one_that_it_sees():
    program = "X ~ bernoulli(1/2)\nD ~ decide({0, 1} | X%s)\nG ~ decide({0, 1}%s)\nmaximise G = X\n"
    assert value(program % ("", " | D") + "P(G = X)?") == 1
    assert value(program % (", G", "") + "P(G = X)?") == F(1, 2)


def test_decisions_need_no_order_where_it_changes_nothing():
    program = """X, Y ~ bernoulli(1/3)
    D ~ decide({0, 1} | X)
    G ~ decide({0, 1} | Y)
    maximise (D = X) + (G = Y)
    """
    assert value(program + "policy?") == 2
    assert value(program + "P(D = 1 and G = 0)?") == F(2, 9)
    blind = [ep.decision([0, 1], name=f"D{k}") for k in range(12)]
    assert ep.Model(maximise=sum(blind)).ask(ep.BestPolicy()).value == 12


HIGH = """X ~ die(6)
D ~ decide({a, b, c} | X > 3)
U = if D = a then X else if D = b then 3 else 0
Bold = (D = a)
maximise U
"""


def test_a_row_for_an_action_takes_it():
    rows = answer(HIGH + "E(U | D)?").rows
    assert [(row["given"], row["value"]) for row in rows] == [
        ({"D": "a"}, F(7, 2)),
        ({"D": "b"}, 3),
        ({"D": "c"}, 0),
    ]
    rows = answer(HIGH + "table(U > 3 | D)?").rows
    assert [row["value"] for row in rows] == [F(1, 2), 0, 0]
    assert [row["value"] for row in answer(HIGH + "E(U | X)?").rows] == [3, 3, 3, 4, 5, 6]


@pytest.mark.parametrize(
    "taken", ["D = a", "a = D", "D in {a}", "D != b, D != c", "Bold", "do(D = a)"]
)
def test_an_action_is_taken_however_it_is_spelt(taken):
    assert value(f"{HIGH}E(U | {taken})?") == F(7, 2)


def test_a_condition_that_leaves_the_action_open_is_refused():
    with pytest.raises(ep.InputError, match="does not say which"):
        value(HIGH + "E(U | D != c)?")


def test_an_inner_term_takes_its_own_action():
    assert value(HIGH + "E(U - E(U | D = a))?") == 4 - F(7, 2)
    assert value(HIGH + "E(U - E(U) | D = a)?") == F(7, 2) - 4


TIED = "X ~ bernoulli(1/2)\nD ~ decide({gamble, sure})\nU = if D = sure then 1 else 2 * X\nmaximise U\n"


@pytest.mark.parametrize("question", ["P(D = sure)", "P(U)", "Var(U)", "E(U | X)"])
def test_a_tie_never_picks_the_answer(question):
    with pytest.raises(ep.InputError, match="gamble ties with sure"):
        value(f"{TIED}{question}?")


def test_what_tied_policies_agree_on_is_answered():
    assert value(TIED + "E(3 * U + X)?") == F(7, 2)
    assert value(TIED + "P(U < 3)?") == 1
    found = answer(TIED + "marginals?")
    assert [row["variable"] for row in found.rows] == ["X"]
    assert "left out, since policies that are equally good differ on them: D" in found.notes


def test_a_tie_at_the_edge_of_a_symbols_range_is_left_out():
    program = "X ~ bernoulli(p)\nD ~ decide({0, 1})\nU = D * X\nmaximise U\n"
    assert answer(program + "P(D = 1)?").conditions == [sympy.Ne(sympy.Symbol("p"), 0)]
    assert not answer(program + "E(U)?").conditions


def test_a_policy_says_nothing_of_a_case_that_only_an_intervention_brings_about():
    program = "X ~ bernoulli(0)\nD ~ decide({0, 1} | X)\nmaximise D != X\n"
    assert value(program + "P(D = 1)?") == 1
    with pytest.raises(ep.InputError, match="equally good"):
        value(program + "P(D = 1 | do(X))?")


@pytest.mark.parametrize("seed", range(40))
def test_a_probability_is_given_just_when_every_best_policy_agrees(seed):
    chance, bits = random.Random(seed), (0, 1)
    worlds = list(itertools.product(bits, repeat=4))  # X, D, Y, G

    def some_function():
        used = chance.sample(range(4), 2)
        table = {key: chance.random() < 0.6 for key in itertools.product(bits, repeat=2)}
        names = ["XDYG"[k] for k in used]
        cases = [f"({names[0]} = {a} and {names[1]} = {b})" for (a, b), on in table.items() if on]
        return " or ".join(cases) or "X = 2", lambda w: table[w[used[0]], w[used[1]]]

    (text1, one), (text2, two), (asked, event), (seen, given) = (some_function() for _ in range(4))
    outcomes = []
    for first in itertools.product(bits, repeat=2):
        for second in itertools.product(bits, repeat=4):
            paths = [w for w in worlds if w[1] == first[w[0]] and w[3] == second[2 * w[0] + w[2]]]
            mass = {w: F(1 + w[0], 3) * F(3 if w[2] == w[1] else 1, 4) for w in paths}
            worth = sum(p * (one(w) + two(w)) for w, p in mass.items())
            bottom = sum(p for w, p in mass.items() if given(w))
            top = sum(p for w, p in mass.items() if given(w) and event(w))
            outcomes.append((worth, top / bottom if bottom else None))
    best = max(worth for worth, _ in outcomes)
    expected = {p for worth, p in outcomes if worth == best} - {None}
    program = f"""X ~ {{0: 1/3, 1: 2/3}}
    D ~ decide({{0, 1}} | X)
    Y ~ if D = 1 then {{0: 1/4, 1: 3/4}} else {{0: 3/4, 1: 1/4}}
    G ~ decide({{0, 1}} | Y)
    maximise ({text1}) + ({text2})
    P({asked} | ({seen}) or X = 2)?"""
    if len(expected) == 1:
        assert {value(program)} == expected
    else:
        with pytest.raises(
            ep.ExactProbError, match="equally good" if expected else "probability 0"
        ):
            value(program)


def test_the_graph_has_what_a_decision_sees():
    assert value(HIGH + "separated(D, X)?") is False
    assert value(UMBRELLA + "separated(Act, Rain)?") is True
