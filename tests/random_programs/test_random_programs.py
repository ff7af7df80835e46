"""A quick, seeded share of the random questions. `python -m tests.random_programs` asks more."""

import pytest

from .trials import TOPICS, trials

QUESTIONS = {"finite": 1200, "networks": 300, "statistics": 600, "samples": 300, "far-search": 8}


@pytest.mark.parametrize("topic", TOPICS)
def test_random_questions_get_the_expected_answers(topic):
    done = list(trials(QUESTIONS.get(topic, 100), seed=0, topic=topic))
    wrong = [trial for trial in done if trial.verdict == "wrong"]
    assert not wrong, str(wrong[0])
    refused = [trial for trial in done if trial.verdict == "refused"]
    assert not refused, str(refused[0])
