"""A conjunction of findings is weighed as evidence, so no finding may be left out of it."""

from fractions import Fraction

import pytest

import exactprob as ep
from tests.helpers import value


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(D1 = 6 and D2 = 6 and D3 > 3)", Fraction(1, 72)),
        ("P(D1 = 6 and D2 = 6 | D1 > 3)", Fraction(1, 18)),
        ("P(D1 = 6 and D2 = 6 | D3 > 3)", Fraction(1, 36)),
        ("P(D1 = 6, D2 = 6 | D3 = 1, D1 + D2 > 10)", Fraction(1, 3)),
    ],
)
def test_findings_beside_other_events(question, expected):
    assert value(f"D1, D2, D3 ~ die(6)\n{question}?") == expected


def test_findings_given_one_member_of_a_sample():
    program = "A, B ~ die(2)\nS ~ repeat(2, die(3))\nP(A = 1 and B = 1 | S[1] = 2)?"
    assert ep.solve(program)[0].value == Fraction(1, 4)  # the dice are independent of the sample
