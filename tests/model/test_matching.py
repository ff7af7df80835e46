"""Indices, cards and collections of one mean the same however they are reached."""

from fractions import Fraction

import pytest

import exactprob as ep
from tests.helpers import value

RAIN = "Rain[t] ~ bernoulli(1/2) for t in 0..2\nSnow[t] ~ bernoulli(1/3) for t in 0..2\nC = Rain\n"
CARDS = """
H ~ draw(2, deck)
Trump ~ uniform({hearts, spades})
K ~ uniform({(ace, hearts), (king, clubs)})
Low ~ uniform({(2, clubs), (ace, hearts)})
R ~ uniform({ace, 2})
D ~ die(6)
"""
ONE = "C ~ draw(1, 1..3)\nZ ~ repeat(2, die(3))\n"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(Rain[first(Rain, true)] | Rain[0], not Rain[1])", 1),
        ("P(first(not r for r in C) = 0)", Fraction(1, 2)),
        ("P(first(Rain) = 3)", Fraction(1, 8)),
        ("P(first(Rain[0..2]) = 1)", Fraction(1, 2)),
        ("P(C[1] | Rain[1])", 1),
        ("P(C[0] | Rain[0])", 1),
        ("E(count(C[0..1]) | Rain[0], Rain[1])", 2),
        ("P((if Snow[0] then Rain else Snow)[0] | Rain[0])", Fraction(1, 3)),
    ],
)
def test_indexed_variables_keep_their_indices(question, expected):
    assert value(f"{RAIN}{question}?") == expected


def test_indexed_constants_keep_their_indices():
    squares = "Sq[i] = i^2 for i in 0..3\nC = Sq\n"
    assert value(squares + "C[2]?") == 4
    assert value(squares + "sum(Sq)?") == 14
    assert value(squares + "first(Sq, 4)?") == 2


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(H[1] = Trump)", Fraction(1, 4)),
        ("P(Trump = H[1])", Fraction(1, 4)),
        ("P(Trump != H[1])", Fraction(3, 4)),
        ("E(count(H, Trump))", Fraction(1, 2)),
        ("E(count(H, suit(H[1])))", 1 + Fraction(12, 51)),
        ("P(H[2] = rank(H[1]))", Fraction(3, 51)),
        ("P(H[1] = D)", Fraction(5, 6 * 13)),
        ("P(H = (Trump, Trump))", Fraction(13 * 12, 52 * 51)),
        ("P(K in H)", Fraction(2, 52)),
        ("P(H[1] = K)", Fraction(1, 52)),
        ("P(K = H[1])", Fraction(1, 52)),
        ("P(Low = H[1])", Fraction(1, 52)),
        ("P(Trump = H[1] = K)", Fraction(1, 2 * 2 * 52)),
        ("P(Low = ace)", Fraction(1, 2)),
        ("P(rank(H[1]) = R)", Fraction(1, 13)),
        ("P(H[1] = (R, Trump))", Fraction(1, 52)),
    ],
)
def test_a_card_matches_random_values_as_it_does_fixed_ones(question, expected):
    assert value(f"{CARDS}{question}?") == expected


@pytest.mark.parametrize("event", ["Z = (1, C)", "(1, C) = Z", "(Z[1], Z[2]) = (1, C)"])
def test_a_collection_of_one_stands_for_its_member_in_a_tuple(event):
    assert value(f"{ONE}P({event})?") == Fraction(1, 9)


def test_plain_equality_refuses_a_tuple_against_a_single_value():
    with pytest.raises(ep.InputError, match="single value"):
        ep.P(ep.repeat(2, ep.die(3)) == (1, ep.draw(1, range(1, 4))))
    with pytest.raises(ep.InputError, match="single value"):
        ep.P(ep.uniform(ep.deck) == ep.uniform(["hearts", "spades"]))


def test_product_of_a_collection_that_is_chosen_by_if():
    program = "A ~ bernoulli(1/2)\nC ~ if A then repeat(3, die(2)) else repeat(3, die(3))\n"
    assert value(program + "E(product(C))?") == (Fraction(3, 2) ** 3 + 2**3) / 2
