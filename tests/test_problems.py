from pathlib import Path

PROBLEMS = Path(__file__).resolve().parents[1] / "problems"


def test_every_problem_gives_its_recorded_answers(run):
    done = run("check", PROBLEMS)
    assert done.status == 0, done.out + done.err
    assert "without" not in done.out
