"""`last(k, X)` is tested only once the run has k states."""

import pytest

from tests.helpers import value


@pytest.mark.parametrize(
    ("event", "trial", "expected"),
    [
        ("all(last(3, R), H)", "uniform({H, T})", 2 + 4 + 8),
        ("distinct(last(3, R)) = 1", "uniform({H, T})", 1 + 2 + 4),
        ("sum(last(2, R)) = 2", "die(6)", 6 + 36),
    ],
)
def test_a_short_window_does_not_count(event, trial, expected):
    assert value(f"R ~ repeat(oo, {trial})\nE(until({event}))?") == expected
