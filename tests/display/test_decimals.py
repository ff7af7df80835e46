import random
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

import pytest

from exactprob.display.decimals import decimal


def test_rounding_agrees_with_the_decimal_module():
    chance = random.Random(0)
    for _ in range(500):
        value = Fraction(
            chance.randint(-900, 900), chance.randint(1, 40) * 10 ** chance.randint(0, 9)
        )
        expected = Context(4, ROUND_HALF_UP).divide(value.numerator, value.denominator)
        text, exact = decimal(value)
        assert Decimal(text) == expected
        assert exact == (Fraction(text) == value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(100000, 100001), "0.99999"),
        (Fraction(123456789, 1000), "123457"),
        (Fraction(99999, 10000), "10.00"),
    ],
)
def test_rounding_hides_neither_doubt_nor_whole_units(value, text):
    assert decimal(value) == (text, False)
