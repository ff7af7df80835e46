import json
import math

import pytest

import exactprob as ep
from tests.working.reading import assert_sound

CAB = "P(Green) = 15%\nP(Says | Green) = 80%\nP(Says | not Green) = 20%\n"


@pytest.mark.parametrize(
    ("program", "view", "numbers"),
    [
        (CAB + "P(Green | Says)?", None, "0.15 × 0.8 / 0.29"),
        (CAB + "P(Green | Says)?", "odds", "(12/17) / (1 + 12/17)"),
        (CAB + "P(Green | Says)?", "frequencies", "120 / (120 + 170)"),
        (CAB + "P(Green | Says)?", "joint", "0.12 / (0.12 + 0.17)"),
        (CAB + "P(Says)?", None, "0.15 × 0.8 + 0.85 × 0.2"),
        ("A, B ~ die(6)\nP(A + B = 7 | A > 2)?", None, "4 / 24"),
        ("G ~ draw(2, {fresh: 3, old: 2})\nP(all(G, fresh))?", "counting", "3 / 10"),
        (
            "H ~ draw(5, deck)\nP(count(H, ace) = 2)?",
            "counting",
            f"{6 * math.comb(48, 3)} / 2598960",
        ),
        ("R ~ repeat(4, die(6))\nP(count(R, 6) = 1)?", "counting", "4! / 3! × 1/6 × (5/6)^3"),
        ("X ~ {1: 1/3, 2: 1/3, 4: 1/3}\nVar(X)?", None, "7 - (7/3)^2"),
    ],
)
def test_views(program, view, numbers):
    assert ep.solve(program)[0].explain(view)[-1]["numbers"] == numbers


def test_a_view_that_does_not_fit_says_so():
    assert "does not fit" in ep.solve(CAB + "P(Says)?")[0].explain("counting")[0]["text"]


def test_a_large_network_gets_a_summary(shared):
    answer = ep.load(shared / "networks" / "alarm.bif.gz").ask("P(HYPOVOLEMIA = TRUE | BP = LOW)")
    assert len(repr(answer.steps)) < 1000
    assert "tables bear on this" in repr(answer.steps)


def test_json_has_steps_only_on_request(run):
    files = {"cab.prob": CAB + "P(Green | Says)?"}
    assert "steps" not in run("solve", "cab.prob", "--json", files=files).out
    [answer] = json.loads(run("solve", "cab.prob", "--json", "--steps").out)["answers"]
    assert answer["steps"][-1]["value"] == "12/29"


OVERLAP = "X ~ die(10)\nA = X <= 6\nB = X in {5, 6, 7}\n"


@pytest.mark.parametrize(
    ("program", "attempt", "slip"),
    [
        (CAB + "P(Green | Says)?", "0.8", "reversed conditional"),
        (CAB.replace("20%", "40%") + "P(Green | Says)?", "2/3", "base rate"),
        (CAB + "P(Green | Says)?", "17/29", "complement"),
        (CAB + "P(Green | Says)?", "≈ 0.59", "complement"),
        (CAB + "P(Green | Says)?", "15%", "independence"),
        (CAB + "P(Green | Says)?", "0.12", "not divided"),
        (CAB + "P(Green | Says)?", "0.41", "put ≈"),
        (OVERLAP + "P(A and B)?", "0.18", "independence"),
        (OVERLAP + "P(A or B)?", "0.9", "counted twice"),
    ],
)
def test_slips(program, attempt, slip):
    mark = ep.solve(program)[0].mark(attempt)
    assert not mark
    assert slip in mark.slip


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (
            "P(Green | Says)",
            ["24/58", "≈ 0.41", "≈ 41%", "≈ 0.414"],
            ["≈ 0.42", "≈ 0.410", "≈ 1/3"],
        ),
        ("P(Says)", ["0.29", "29%", "29/100", "≈ 0.3"], ["0.3"]),
    ],
)
def test_equal_and_rounded_forms(question, right, wrong):
    answer = ep.parse(CAB).ask(question)
    assert [attempt for attempt in [*right, *wrong] if answer.mark(attempt)] == right


def test_a_rounded_distribution():
    answer = ep.solve("X ~ weights({a: 1, b: 2})\nP(X)?")[0]
    assert answer.mark("≈ {a: 0.33, b: 0.67}")
    assert not answer.mark("≈ {a: 0.33, b: 0.66}")


def test_a_binomial_shows_its_formula_and_takes_the_complement():
    shown = repr(ep.solve("X ~ binomial(10, 0.3)\nP(X >= 2)?")[0].steps)
    assert "C(10, 1) × 0.3^1 × 0.7^9" in shown
    assert "complement" in shown


@pytest.mark.parametrize(
    ("stated", "question", "numbers"),
    [
        ("P(A and B) = 0.1", "P(A | B)", ["0.1 / 0.4"]),
        ("P(A or B) = 0.6", "P(B | A)", ["0.4 + 0.3 - 0.6", "0.1 / 0.3"]),
        ("independent(A, B)", "P(A or B)", ["0.3 × 0.4", "0.3 + 0.4 - 0.12"]),
    ],
)
def test_steps_start_only_from_what_was_stated(stated, question, numbers):
    [found] = ep.solve(f"P(A) = 0.3\nP(B) = 0.4\n{stated}\n{question}?")
    assert [step["numbers"] for step in found.steps] == numbers


def test_steps_under_an_intervention_do_not_pass_for_the_plain_model():
    model = "A ~ bernoulli(0.5)\nB ~ bernoulli(if A then 0.9 else 0.2)\n"
    [found] = ep.solve(model + "C ~ bernoulli(if A and B then 0.9 else 0.1)\nP(C | do(B))?")
    assert "P*(C | A)" in repr(found.steps)
    assert "P(C | A)" not in repr(found.steps)


@pytest.mark.parametrize("attempt", ["≈ 0,99", "12/29x", "1 out of 6", "0.41...", "=12/29", ""])
def test_an_answer_is_read_whole_or_not_at_all(attempt):
    with pytest.raises(ep.InputError, match="cannot read the answer"):
        ep.solve("12/29?")[0].mark(attempt)


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        ("12/29?", "12/29 ≈ 0.4138", "12/29 ≈ 0.9"),
        ("12/29?", "≈ 0.4", "≈ 0"),
        ("1/2?", "1/2 = 0.5", "1/2 = 0.6"),
        ("exp(-1)?", "1/e", "e"),
        ("2^-20?", "≈ 9.5*10^-7", "≈ 9.6*10^-7"),
        ("A ~ bernoulli(1/4)\nodds(A)?", "3 to 1 against", "3 to 1 on"),
        ("A ~ bernoulli(1/3)\nP(A)?", "1/3", "3 to 1 against"),
        ("A ~ bernoulli(p)\nsolve P(A) >= 1/2 for p?", "p >= 1/2", "p > 1/2"),
    ],
)
def test_answers_as_students_write_them(program, right, wrong):
    [found] = ep.solve(program)
    assert found.mark(right)
    assert not found.mark(wrong)


MASS = {"mass.prob": "X ~ mass(c*k^2 for k in 1..4)\nc?\nE(X)?\nVar(X)?"}


def test_a_file_cites_what_it_has_shown(run):
    text = run("solve", "mass.prob", "--steps", files=MASS).out
    assert text.count("have to add up to 1") == text.count("E(X) = 1 × 1/30") == 1
    assert "From above, c = 1/30." in text


def test_json_has_all_the_working_of_each_answer(run):
    answers = json.loads(run("solve", "mass.prob", "--steps", "--json", files=MASS).out)["answers"]
    assert all(any(step.get("name") == "c" for step in a["steps"]) for a in answers)


def test_certificates_wait_for_full(run):
    files = {"mark.prob": "Mark >= 0\nE(Mark) = 60\nP(Mark >= 90)?"}
    text = run("solve", "mark.prob", "--steps", files=files).out
    assert "Markov" in text
    assert "reached by" not in text
    assert "reached by" in run("solve", "mark.prob", "--steps", "--full").out


MOVED = (
    "M ~ draw(2, {red: 3, white: 4})\n"
    "B ~ draw(1, {red: 2 + count(M, red), white: 3 + count(M, white)})\n"
)
ONE_MOVED = (
    "M ~ draw(1, {red: 3, blue: 4})\nB ~ draw(1, {red: 2 + (M = red), blue: 5 + (M = blue)})\n"
)
PARTS = "independent(A, B, C)\nP(A) = 0.9\nP(B) = 0.8\nP(C) = 0.7\n"
RUIN = "X ~ chain(2, X + {1: 0.4, -1: 0.6})\nT = until(X in {0, 5})\n"
SHELF = "S ~ shuffle({a: 3, b: 5})\n"
TABLE = "(X, Y) ~ {(0, 0): 0.1, (0, 1): 0.2, (1, 0): 0.3, (1, 1): 0.4}\n"


@pytest.mark.parametrize(
    ("program", "line"),
    [
        ("P(A) = 0.6\nP(B) = 0.3\nP(A and B) = 0.2\nP(A | not B)?", "1 - P(B)"),
        (CAB + "P(Green | not Says)?", "1 - P(Says | Green)"),
        (MOVED + "P(count(M, red) = 2 | B = red)?", "4/49 + 12/49 + 4/49"),
        (PARTS + "P(A and (B or C))?", "P(A) × P(B or C)"),
        (ONE_MOVED + "P(M = red | B = red)?", "Given M = blue, B is drawn from 2 red and 6 blue"),
        (RUIN + "P(X[T] = 5)?", "(1 - 1.5^2) / (1 - 1.5^5)"),
        (MOVED + "P(B = red)?", "2/7 × 2/7 + 4/7 × 3/7 + 1/7 × 4/7"),
        ("A, B ~ bernoulli(0.9)\nWorks = A or B\nP(A | Works)?", "P(A) / P(Works)"),
        ("X ~ binomial(3, 1/2)\nY ~ binomial(2, 1/2)\nP(X > Y)?", "P(Y = 1) = C(2, 1)"),
        (TABLE + "E(X)?", "0.3 + 0.4"),
        (TABLE + "independent(X, Y)?", "so independence fails"),
        ("L ~ shuffle(1..6)\nP(count(L[i] = i for i in 1..6) = 2)?", "C(6, 2) × 9 / 6!"),
        (SHELF + "P(any(S[i] = a and S[i + 1] = a for i in 1..7))?", "5! × C(6, 3) × 3! / 8!"),
        ("S ~ shuffle(1..7)\nP(abs(first(S, 1) - first(S, 2)) = 1)?", "6! × 2! / 7!"),
    ],
)
def test_each_number_is_derived(program, line):
    [answer] = ep.solve(program)
    for step in answer.steps:
        assert_sound(step)
        assert "method" not in step
    assert line in repr(answer.steps)
