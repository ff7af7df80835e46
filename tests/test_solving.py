"""Solutions, extremes, limits and searches cover the whole domain, or say what is out of reach."""

import pytest
import sympy

from tests.helpers import value

SOCKS = "C ~ draw(2, {red: r, black: b})\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (SOCKS + "solve P(C[1] = red) = 1/3, r + b = 4 for r, b", sympy.EmptySet),
        (SOCKS + "solve P(C[1] = red) = 1/3, r + b = 6 for r, b", sympy.FiniteSet((2, 4))),
        (SOCKS + "solve P(C[1] = red) * (r + b) = b + 1/2 for r, b", sympy.EmptySet),
        (SOCKS + "prove P(C[1] = red) != 1/3 with b = 3", True),
        (SOCKS + "prove P(C[1] = red) != 1/3 with b = 4", False),
        ("X ~ die(n)\nP(X = 1) = 2/5\ncoherent", False),
        ("X ~ die(n)\nP(X = 1) = 2/5", False),
        ("X ~ die(n)\n(E(X) - 2) * (E(X) - 5/2) >= 0", True),
    ],
)
def test_counts_are_whole(program, expected):
    assert value(program + "?") == expected
