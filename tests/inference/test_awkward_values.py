"""Values that are easily taken for whole, finite or rational, and are not."""

from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from tests.helpers import value


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("U ~ uniform([0, 1]); P(U mod 2 in {0, 1})", 0),
        ("U ~ uniform([0, 1]); P(floor(3*U) = 2)", F(1, 3)),
        ("X ~ die(3); median(sqrt(X))", sympy.sqrt(2)),
        ("R ~ repeat(2, geometric(1/2)); P(sum(highest(1, R)) >= 3)", 1 - F(3, 4) ** 2),
        ("N ~ poisson(1); U ~ uniform([0, 1]); P(N + U < 5/2)", (1 + 1 + F(1, 4)) / sympy.E),
        (
            "assume 0 < p < 1; S ~ chain(0, if S = 0 then {1: p, 2: 1 - p} else S); E(until(S = 1))",
            sympy.oo,
        ),
    ],
)
def test_values(program, expected):
    assert value(program.replace("; ", "\n") + "?") == expected


@pytest.mark.parametrize("gain", [1, 2])
def test_infinite_gains_and_losses_leave_no_mean(gain):
    with pytest.raises(ep.ExactProbError, match="undefined"):
        value(f"X ~ geometric(1/2)\nB ~ uniform({{-1, {gain}}})\nE(B * 2^X)?")
