import json
import subprocess
import sys

import pytest

DICE = {"a.prob": "X ~ die(6)\nP(X > 4)? => 1/3\n"}


def test_an_answer_shows_its_fraction_and_decimal(run):
    done = run("solve", "a.prob", "--digits", 6, files=DICE)
    assert (done.status, done.out) == (0, "P(X > 4) = 1/3 ≈ 0.333333\n")


def test_a_failed_question_is_located_and_the_rest_are_answered(run):
    done = run("solve", "a.prob", files={"a.prob": "X ~ die(6)\nP(Y = 1)?\nE(X)?"})
    assert (done.status, done.out) == (2, "E(X) = 7/2 = 3.5\n")
    assert done.err.startswith("a.prob:2:3: Y is not defined")


def test_json(run):
    program = "A ~ bernoulli(p)\nX ~ die(2)\nP(A | A)?\nP(X)?\nindependent(A, X)?\nP(A | X = 3)?"
    done = run("solve", "a.prob", "--json", files={"a.prob": program})
    one, two, three, four = json.loads(done.out)["answers"]
    assert (one["question"], one["value"], one["conditions"]) == ("P(A | A)", "1", ["Ne(p, 0)"])
    assert (two["kind"], two["value"]) == ("distribution", {"1": "1/2", "2": "1/2"})
    assert (three["kind"], three["value"]) == ("verdict", True)
    assert (four["kind"], done.status) == ("error", 2)


def test_a_long_fraction_is_summarised_unless_asked_for(run):
    files = {"a.prob": "(1/3)^10000?"}
    assert "6.130e-4772 (exactly, 1 digits over 4,772" in run("solve", "a.prob", files=files).out
    assert len(run("solve", "a.prob", "--full").out) > 4772
    assert len(json.loads(run("solve", "a.prob", "--json").out)["answers"][0]["value"]) == 4774


def test_check_fails_when_an_answer_is_changed(run):
    assert run("check", ".", files=DICE).status == 0
    done = run("check", ".", files={"a.prob": DICE["a.prob"].replace("1/3", "1/2")})
    assert done.status == 1
    assert "a.prob:2:" in done.out


def test_use_is_relative_to_the_file_that_names_it(run):
    files = {"in/a.prob": 'use "b.prob"\nE(X)?', "in/b.prob": "X ~ die(3)"}
    assert run("solve", "in/a.prob", files=files).out == "E(X) = 2\n"
    assert "cycle" in run("solve", "in/a.prob", files={"in/b.prob": 'use "a.prob"'}).err


@pytest.mark.parametrize(
    "program",
    [
        "1/9^9^9^9?",
        "1e-999999999999?",
        "(" * 100_000 + "1?",
        "X ~ repeat(10^12, die(6))\nP(sum(X) = 2*10^12)?",
    ],
)
def test_a_job_past_a_limit_exits_with_3(run, program):
    done = run("solve", "a.prob", files={"a.prob": program})
    assert done.status == 3
    assert "the limit is" in done.err


def test_other_encodings_are_named(run):
    files = {"a.prob": "Été ~ die(3)\nE(Été)?".encode("latin-1")}
    assert "--encoding" in run("solve", "a.prob", files=files).err
    assert run("solve", "a.prob", "--encoding", "latin-1").out == "E(Été) = 2\n"


def test_a_numeric_problem_from_standard_input_needs_no_heavy_library():
    script = (
        "import sys; from exactprob.cli import main; main(['solve', '-']);"
        "print({'sympy', 'z3', 'flint', 'networkx', 'matplotlib', 'numpy.random'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input="X ~ die(3)\nE(X)?", capture_output=True, text=True
    )
    assert done.stdout == "E(X) = 2\nset()\n"


def test_a_folder_is_checked_whatever_the_case_of_its_endings(run):
    files = {"set/A.PROB": "1/2? => 1/3", "set/b.prob": "1? => 1", "set/._b.prob": b"\0\5\x16\xff"}
    found = run("check", "set", files=files)
    assert (found.status, found.out.splitlines()[-1]) == (1, "2 files: 1 agree, 1 differ")


def test_joint_states_with_commas_stay_apart(run):
    files = {"a.prob": 'X ~ {"a, b": 0.5, a: 0.5}\nY ~ {"b, c": 0.5, c: 0.5}\nP(X, Y)?'}
    assert (
        len(json.loads(run("solve", "a.prob", "--json", files=files).out)["answers"][0]["value"])
        == 4
    )


def test_the_decimal_of_a_constant_survives_any_cancellation(run):
    # The first 2001 terms of the series for e leave 1/2001! + 1/2002! + ... = 1.508e-5739.
    files = {"a.prob": "exp(1) - sum(1/factorial(k) for k in 0..2000)?"}
    assert "≈ 1.508e-5739 (a formula with a number of" in run("solve", "a.prob", files=files).out


def test_a_distribution_too_long_to_list_is_a_formula(run):
    done = run("solve", "a.prob", files={"a.prob": "X ~ die(10^12)\nP(X)?"})
    assert f"1/{10**12}  if 1 <= k <= {10**12}" in done.out


def test_a_far_poisson_tail(run):
    # (1/2001! + 1/2002! + ...)/e
    done = run("solve", "a.prob", files={"a.prob": "X ~ poisson(1)\nP(X > 2000)?"})
    assert done.status == 0 and "≈ 5.547e-5740" in done.out
