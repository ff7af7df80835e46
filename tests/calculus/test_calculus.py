"""A quick, seeded share of the random questions. `python -m tests.calculus` asks more."""

import pytest

from .trials import TOPICS, trials

QUESTIONS = {"shapes": 60, "moments": 40, "divergence": 30, "normals": 20, "stopping_times": 12}


@pytest.mark.parametrize("topic", TOPICS)
def test_the_calculus_agrees_with_quadrature(topic):
    done = list(trials(QUESTIONS.get(topic, 6), seed=0, topic=topic, seconds=1.5))
    failed = [trial for trial in done if trial.verdict in ("wrong", "crashed")]
    assert not failed, str(failed[0])
    assert sum(trial.verdict == "right" for trial in done) >= len(done) / 2
