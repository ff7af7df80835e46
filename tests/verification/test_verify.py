"""A second route agrees with right answers, contradicts wrong ones, and says when there is none."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest

import exactprob as ep
from exactprob.questions.values import ValueOf

DICE = "A, B ~ die(6)\n"
RAIN = "R ~ bernoulli(0.2)\nW ~ if R then bernoulli(0.9) else bernoulli(0.3)\n"
RUIN = "X ~ chain(2, if X = 0 or X = 5 then X else X + uniform({-1, 1}))\n"


def answer_to(program):
    [answer] = ep.solve(program)
    assert answer.error is None
    return answer


def altered(answer, **fields):
    return ep.Answer(answer.question, replace(answer.result, **fields))


@pytest.mark.parametrize(
    ("route", "program"),
    [
        ("enumeration", DICE + "P(A = 6 and B > 3 | A + B > 7)?"),
        ("enumeration", DICE + "Var(A * B)?"),
        ("enumeration", DICE + "E((A - E(A))^2) / P(B > 2)?"),
        ("enumeration", RAIN + "P(R | do(W))?"),
        ("enumeration", "H ~ draw(3, {red: 3, blue: 4})\nP(count(H, red) = 1)?"),
        ("enumeration", RUIN + "P(X[4] = 0)?"),
        ("enumeration", "X ~ binomial(n, p)\nE(X^2)?"),
        ("simulation", "H ~ draw(5, deck)\nP(most(rank(H)) = 2)?"),
        ("simulation", RUIN + "P(ever(X = 5))?"),
        ("simulation", "R ~ repeat(oo, die(4))\nE(until(distinct(R) = 4))?"),
        ("simulation", RUIN + "P(X[oo] = 0)?"),
        ("simulation", "X ~ poisson(3)\nVar(X)?"),
        ("simulation", "X ~ geometric(1/3)\nP(X > 2)?"),
        ("simulation", "U ~ beta(2, 3)\nX ~ binomial(4, U)\nE(U | X = 3)?"),
        ("simulation", "X ~ density(c*x^2 for x in [0, 3])\nE(X)?"),
        ("simulation", "X ~ cdf(1 - exp(-x)/2 for x in [0, oo))\nP(X < 1)?"),
        ("simulation", "N ~ mass(1/(k*(k + 1)) for k in 1..oo)\nP(N < 3)?"),
        ("simulation", "(X, Y) ~ density(24*x*y for x in [0, 1], y in [0, 1 - x])\nE(X)?"),
        ("simulation", "(M, N) ~ mass((m + n)/21 for m in 1..2, n in 1..3)\nE(M*N)?"),
        ("simulation", "(A, B, C) ~ dirichlet(1, 2, 3)\nE(C)?"),
        ("simulation", "Z ~ normal(0, 1)\nE(Phi(Z))?"),
        ("simulation", "X ~ uniform([0, pi])\nE(sin(X))?"),
        ("enumeration", DICE + "median(A + B)?"),
        ("simulation", "X ~ gamma(3, rate = 2)\nmedian(X)?"),
        ("simulation", "X ~ poisson(4)\nquantile(X, 0.8)?"),
        ("simulation", "X, Y ~ uniform([0, 1])\ndensity(X + Y)?"),
        ("simulation", "X ~ exponential(r)\ncdf(X)?"),
        ("simulation", "X ~ exponential(2)\nmgf(X)?"),
        ("simulation", "X ~ geometric(1/2)\nP(X)?"),
    ],
)
def test_a_right_value_agrees_and_a_wrong_one_does_not(route, program):
    answer = answer_to(program)
    assert answer.verify()[:2] == (route, True)
    wrong = altered(answer, value=answer.result.value * Fraction(4, 5))
    assert wrong.verify()[:2] == (route, False)


def test_distributions_tables_and_verdicts():
    answer = answer_to(DICE + "P(max(A, B))?")
    assert answer.verify()
    assert altered(answer, value={k: Fraction(1, 6) for k in range(1, 7)}).verify().agrees is False
    for question in ("table(W | R)?", "marginals(| W)?"):
        answer = answer_to(RAIN + question)
        first, second = answer.result.rows
        swapped = [replace(first, value=second.value), second]
        assert answer.verify() and altered(answer, rows=swapped).verify().agrees is False
    for question in ("independent(A, A + B = 7)?", "independent(A, A + B)?", "E(A) > E(B)?"):
        answer = answer_to(DICE + question)
        assert answer.verify() and altered(answer, value=not answer.value).verify().agrees is False


@pytest.mark.parametrize(
    "program",
    [
        "X ~ poisson(1)\nWin ~ bernoulli(1/10^7)\nE(X + 10^9 * Win)?",
        "X ~ geometric(1/2)\nE((19/10)^X)?",
        "X ~ poisson(1)\nP(X = 13 | X > 12)?",
        "X ~ poisson(1)\nP(X > 9)?",
    ],
)
def test_heavy_tails_and_rare_events_never_disagree(program):
    assert answer_to(program).verify().agrees is not False


def test_the_command_line_says_the_route_or_that_there_is_none(run):
    files = {"a.prob": DICE + "P(A > B)? => 5/12\nlikeliest(A)?"}
    done = run("solve", "a.prob", "--verify", "--json", files=files)
    first, second = (a["verification"] for a in json.loads(done.out)["answers"])
    assert first == {"route": "enumeration", "agrees": True, "detail": "36 worlds"}
    assert (second["route"], second["agrees"], done.status) == (None, None, 0)
    assert "1 verified by enumeration, 1 with no second route" in run("check", ".", "--verify").out


@pytest.mark.parametrize("command", ["solve", "check"])
def test_a_disagreement_is_an_internal_error(run, monkeypatch, command):
    right = ValueOf.answer
    monkeypatch.setattr(ValueOf, "answer", lambda *a: replace(right(*a), value=Fraction(1, 2)))
    done = run(command, "a.prob", "--verify", "--json", files={"a.prob": DICE + "P(A > B)?"})
    [answer] = json.loads(done.out)["answers"]
    assert (done.status, answer["kind"], answer["verification"]["agrees"]) == (4, "error", False)
    assert "5/12" in done.err
