import itertools
import math
from collections import Counter
from fractions import Fraction as F

import pytest

import exactprob as ep
from tests.helpers import value

THINGS = """
Ball ~ draw(1, {red: 3, blue: 2})
Next ~ draw(1, if Ball = red then {red: 4, blue: 1} else {red: 3, blue: 2})
Rolls ~ repeat(3, die(6))
Hand ~ draw(5, deck)
Walk ~ chain(0, Walk + uniform({-1, 1}))
"""

STATISTICS = {
    "sum(X)": sum,
    "sum(highest(2, X))": lambda x: sum(sorted(x)[-2:]),
    "sum(lowest(3, X))": lambda x: sum(sorted(x)[:3]),
    "highest(2, X)": lambda x: tuple(sorted(x)[::-1][:2]),
    "max(X)": max,
    "min(X)": min,
    "distinct(X)": lambda x: len(set(x)),
    "most(X)": lambda x: max(Counter(x).values()),
    "groups(X)": lambda x: tuple(sorted(Counter(x).values())[::-1]),
    "first(X, 2)": lambda x: (*x, 2).index(2) + 1,
}


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("things", [(1, 2, 3, 4), (1, 1, 2, 2, 7, 7), (-1, 2, 2, 2, 3)])
@pytest.mark.parametrize("how", ["draw(4, {})", "repeat(4, uniform({}))"])
def test_each_closed_form_equals_a_count_of_orderings(statistic, things, how):
    orderings = (
        itertools.permutations(things, 4) if "draw" in how else itertools.product(things, repeat=4)
    )
    counts = Counter(map(STATISTICS[statistic], orderings))
    found = value(f"X ~ {how.format('{' + str(things)[1:-1] + '}')}\nP({statistic})?")
    assert found == {state: F(count, counts.total()) for state, count in counts.items()}


HANDS = math.comb(52, 5)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("groups(rank(Hand)) = (2, 2, 1)", F(123552, HANDS)),
        ("distinct(suit(Hand)) = 1", F(5148, HANDS)),
        ("distinct(suit(Hand)) = 1, min(rank(Hand)) = 10", F(4, HANDS)),
        ("count(Hand, {king, queen}) = 5", F(56, HANDS)),
        ("(ace, spades) in Hand", F(5, 52)),
        ("rank(Hand[2]) = ace | rank(Hand[1]) = ace", F(3, 51)),
    ],
)
def test_poker(question, expected):
    assert value(f"Hand ~ draw(5, deck)\nP({question})?") == expected


def test_hands_from_one_deck_depend_on_each_other():
    program = "(N, S) ~ deal(2, 13, deck)\nP(count(S, hearts) = 0 | count(N, hearts) = 5)?"
    assert value(program) == F(math.comb(31, 13), math.comb(39, 13))


def test_a_hundred_positions_of_a_repeat_need_no_joint_table():
    program = "Ill ~ bernoulli(1/50)\nS ~ repeat(100, bernoulli(if Ill then 3/5 else 2/5))\n"
    assert value(program + "P(Ill | all(S[i] for i in 1..51), not any(S[52..100]))?") == F(9, 205)


def test_named_distributions():
    assert value("X ~ hypergeometric(3, 4, 10)\nP(X = 2)?") == F(36, 120)
    assert value("(A, B, C) ~ multinomial(4, {a: 1/2, b: 1/4, c: 1/4})\nP(A = 2, B = 1)?") == F(
        3, 16
    )


def test_indexed_variables():
    program = "X[0] = 0\nX[t] ~ X[t - 1] + {1: 1/2, -1: 1/2} for t in 1..n\nn = 6\n"
    assert value(program + "P(X[6] = 0, min(X) >= 0)?") == F(5, 64)  # a Catalan number
    assert value(program + "T ~ die(2)\nE(X[T]^2)?") == F(3, 2)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("X ~ draw(6, {a: 2, b: 3})", "cannot draw 6"),
        ("X ~ draw(2, {red: 2, blue: 3})\nP(count(X, rde) = 1)?", "did you mean red"),
        ("X ~ repeat(2, die(6))\nE(X[3])?", "no position 3"),
        ("D ~ die(6)\nX ~ repeat(2, D)", "same each time"),
        ("X[i] ~ die(6) for i in 1..3\nE(X[4])?", "1 to 3"),
        ("A, B ~ die(6)\nC ~ uniform({A, B})", r"write \(A\)"),
    ],
)
def test_mistakes(program, message):
    with pytest.raises(ep.InputError, match=message):
        value(program)


def test_the_python_forms():
    rolls, hand = ep.repeat(4, ep.die(6)), ep.draw(2, ep.deck)
    assert ep.E(ep.total(ep.highest(3, rolls))) == F(15869, 1296)
    assert ep.P(ep.every(rolls, lambda roll: roll > ep.item(rolls, 1) - 6)) == 1
    assert ep.P(ep.count(hand, "ace") == 2) == F(1, 221)
    assert ep.E(ep.maximum(ep.repeat(2, lambda: ep.die(2) + ep.die(2)))) == F(27, 8)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(Ball = red)", F(3, 5)),
        ("P(Next != red)", 1 - (F(3, 5) * F(4, 5) + F(2, 5) * F(3, 5))),
        ("P(highest(1, Rolls) = 6)", 1 - F(5, 6) ** 3),
        ("P(Hand[2] = hearts | Hand[1] = hearts)", F(12, 51)),
        ("P(Hand[1] in {ace, red})", F(28, 52)),
        ("Var(mean(Rolls))", F(35, 12) / 3),
        ("E(product(Rolls))", F(7, 2) ** 3),
        ("corr(Rolls[1], sum(Rolls))^2", F(1, 3)),
        ("P(sum(Walk[1..2]) = 3)", F(1, 4)),
    ],
)
def test_as_people_write_it(question, expected):
    assert value(f"{THINGS}{question}?") == expected


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("Rolls = 6", "single value"),
        ("Rolls = (6, 6)", "3 values with 2"),
        ("highest(2, Rolls) = (5, 6)", r"did you mean \(6, 5\)"),
        ("groups(rank(Hand)) = (2, 3)", r"did you mean \(3, 2\)"),
        ("groups(rank(Hand)) = (2, 2)", r"did you mean \(2, 2, 1\)"),
        ("groups(rank(Hand)) = (4, 2)", "add up to 5"),
        ("any(Hand, 1)", "no card has rank 1"),
    ],
)
def test_a_comparison_that_could_never_hold_is_refused(event, message):
    with pytest.raises(ep.InputError, match=message):
        value(f"{THINGS}P({event})?")


def test_a_mean_for_each_case():
    rows = ep.solve("A, B ~ die(3)\nE(A + B | A, B > 1)?")[0].rows
    assert [(row["given"]["A"], row["value"]) for row in rows] == [
        (a, a + F(5, 2)) for a in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    "statistic", ["sum(highest(0, Rolls))", "sum(Nothing)", "distinct(Nothing)", "most(Nothing)"]
)
def test_a_statistic_of_no_members_is_zero(statistic):
    program = f"Rolls ~ repeat(3, die(6))\nNothing ~ repeat(0, die(6))\nP({statistic})?"
    assert value(program) == {0: 1}
