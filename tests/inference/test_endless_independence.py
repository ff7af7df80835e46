"""Independence of variables with endless values."""

import pytest

import exactprob as ep
from tests.helpers import value

NORMALS = "X, Y ~ normal(0, sd = 1)\n"
WAITS = "X ~ exponential(1)\nY ~ exponential(2)\n"
THINNED = "N ~ poisson(3)\nK ~ binomial(N, 1/3)\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (WAITS + "independent(X, Y)", True),
        (WAITS + "independent(X, X + Y)", False),
        (WAITS + "independent(min(X, Y), X < Y)", True),
        (WAITS + "independent(X, Y | X > 1)", True),
        (WAITS + "independent(X, Y | X < Y)", False),
        (NORMALS + "independent(X + Y, X - Y)", True),
        (NORMALS + "independent(X, X^2)", False),
        (NORMALS + "independent(abs(X), X > 0)", True),
        ("X, Y ~ uniform([0, 1])\nindependent(X + Y, X - Y)", False),
        (THINNED + "independent(K, N - K)", True),
        (THINNED + "independent(K, N)", False),
    ],
)
def test_verdicts(program, expected):
    assert value(program + "?") is expected


def test_periodic_chains_share_their_clock():
    with pytest.raises(ep.ExactProbError, match="periodic"):
        value("X ~ chain(0, 1 - X)\nY ~ chain(0, 1 - Y)\nindependent(X[oo], Y[oo])?")
