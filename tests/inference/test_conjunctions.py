"""A conjunction of findings is weighed as evidence, so no finding may be left out of it."""

from fractions import Fraction

import pytest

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
