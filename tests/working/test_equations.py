"""Every equation of the working holds, and the last comes to the answer.

By default this reads a sample of the problems and cases. WORKING=all reads every one.
"""

import os
import re
import subprocess
import sys

import pytest

import exactprob as ep
from benchmarks.working import programs
from tests.working.reading import assert_equal, assert_sound

SOURCES = list(programs())[:: 1 if os.environ.get("WORKING") == "all" else 7]
INTERNALS = re.compile(r"\bit\[|for it in|<variable>|line 0\b|\b_[a-z]\b|lookup|Calc\(|Notation")


def assert_worked(answer):
    steps = answer.steps.to_json()
    assert not INTERNALS.search(repr(answer.steps).split("\n", 1)[-1])
    for step in steps:
        assert_sound(step)
    data = answer.to_json()
    own = [step for step in steps if step.get("name") == answer.question]
    for step in own if data["kind"] in ("value", "approximation") else ():
        if "Piecewise" not in str(data["value"]):
            assert_equal(step["value"], data["value"])


@pytest.mark.parametrize("solve", [s for _, s in SOURCES], ids=[name for name, _ in SOURCES])
def test_every_equation_holds(solve):
    for answer in solve():
        assert_worked(answer)


URN = "U ~ draw(3, {red: 5, blue: 4, green: 3})\n"
KIND = "Kind ~ {a: 0.6, b: 0.4}\nP(Bad | Kind = a) = 0.1\nP(Bad | Kind = b) = 0.2\n"
RATE = "L ~ gamma(2, rate = 1)\nN ~ poisson(L)\n"
UNIFORMS = "U ~ repeat(5, uniform([0, 1]))\n"
HATS = "H ~ shuffle(1..n)\nM = count(H[i] = i for i in 1..n)\n"


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (URN + "P(U[1] = red and U[2] = blue)?", "5 / 12 × 4 / 11"),
        (URN + "P(all(U, red))?", "C(5, 3) × C(7, 0) / C(12, 3)"),
        (URN + "P(distinct(U) = 3)?", "C(5, 1) × C(4, 1) × C(3, 1)"),
        ("H ~ draw(5, deck)\nP(groups(rank(H)) = (3, 2))?", "C(4, 3) × C(12, 1) × C(4, 2)"),
        ("H ~ draw(5, deck)\nP(count(H, ace) >= 2 | any(H, ace))?", "P(count(H, ace) = 0)"),
        ("R ~ repeat(3, die(6))\nP(sum(R) = 10)?", "(6 + 6 + 3 + 6 + 3 + 3) / 6^3"),
        ("R ~ repeat(3, die(6))\nP(max(R) = 4)?", "8/27 - 1/8"),
        ("B ~ repeat(23, die(365))\nP(distinct(B) = 23)?", "365 × 364 × ... × 343 / 365^23"),
        (HATS + "P(M = 0) with n = 5?", "sum((-1)^j / j! for j from 0 to 5)"),
        (HATS + "E(M)?", "n × 1/n"),
        (KIND + "P(Kind = b | Bad)?", "hypothesis  prior  likelihood"),
        ("G ~ geometric(1/6)\nP(G > 3)?", "(5/6)^3"),
        ("X ~ density(c*x for x in [0, 2])\nc?", "integral(c*x for x from 0 to 2)"),
        ("X ~ density(x/2 for x in [0, 2])\nP(X > 1)?", "[x^2/4] for x from 1 to 2"),
        ("X ~ uniform([0, 1])\nY ~ uniform([0, X])\nE(X | Y = y)?", "for x from y to 1"),
        ("G ~ geometric(1/6)\nP(G mod 2 = 1)?", "(1 - 25/36)"),
        ("X ~ normal(170, sd = 8)\nP(X < 182)?", "≈ 0.9332"),
        ("X ~ normal(170, sd = 8)\nquantile(X, 0.95)?", "z ≈ 1.645"),
        ("A, B ~ uniform([0, 30])\nP(abs(A - B) <= 10)?", "area 1/2 × 20 × 20"),
        ("L ~ repeat(3, exponential(1))\ndensity(max(L))?", "derivative((1 - exp(-x))^3, x)"),
        ("(X, Y) ~ density(x + y for x in [0, 1], y in [0, 1])\nE(Y | X = x)?", "x + 1/2"),
        ("B ~ beta(2, 2)\nH ~ binomial(10, B)\nE(B | H = 7)?", "9 / (9 + 5)"),
        (RATE + "E(L | N = 3)?", "shape α = 5 and rate λ = 2"),
        (
            "N ~ poisson_process(2*t for t in [0, 4])\nP(N[1] = 0)?",
            "integral(2*t for t from 0 to 1)",
        ),
        ("sd(A) = 2\nsd(B) = 3\ncorr(A, B) = 1/2\nVar(A + B)?", "corr(A, B) × sd(A) × sd(B)"),
        ("T ~ geometric(1/2)\nE(2^T)?", "diverges"),
        ("E(X) = 2\nVar(X) = 3\nE((X + 1)^2)?", "E(X^2) + 2 × E(X) + 1"),
        ("E(X) = 50\nVar(X) = 25\nP(abs(X - 50) >= 10)?", "25 / 10^2"),
        (UNIFORMS + "E(lowest(2, U)[2])?", "5! / 3! × x × (1 - x)^3"),
        (UNIFORMS + "P(min(U) > 0.1 and max(U) < 0.9)?", "5! / 3! × (y - x)^3"),
        ("X, Y ~ normal(0, 1)\nP(sqrt(X^2 + Y^2) < 2)?", "r*exp(-r^2/2)"),
        ("A, B ~ draw(3, 1..9)\nP(count(x in A for x in B) = 1)?", "C(3, 1) × C(6, 2) / C(9, 3)"),
        ("S ~ draw(4, 1..20)\nE(max(S))?", "4 × 21 / 5"),
        ("X ~ beta(3, 2)\nlikeliest(X)?", "12*x*(2 - 3*x)"),
        ("A, B ~ bernoulli(0.5)\nF ~ noisy_or({A: 0.4, B: 0.8}, 0)\nP(F | A, B)?", "(1 - 0.8)"),
        ("R ~ repeat(20, die(6))\nP(sum(R) <= 70)?", "C(70 - 6*j, 20)"),
        ("S in [0, 10]\nE(S) = 8\nVar(S)?", "(10 - 8) × (8 - 0)"),
        ("A ~ poisson_process(8)\nB ~ thin(A, 1/4)\nP(B[3] = 1)?", "thins the rate from 8 to 2"),
        ("X ~ {0: 0.2, 1: 0.8}\nmgf(X)?", "exp(t) × 0.8"),
        ("E(gain(Win, 5, 6)) = 0\nP(Win)?", "(1 - P(Win)) = 0"),
        ("corr(A, B) = 0.8\ncorr(B, C) = 0.6\ncorr(A, C)?", "0.8 × 0.6 + sqrt("),
        ("U ~ repeat(3, uniform([0, 1]))\nP(sum(U) < 1.5)?", "less its corners"),
        ("X, Y ~ normal(1, sd = 2)\nE(max(X, Y))?", "sqrt(2 × 8 / pi)"),
        ("N ~ poisson_process(3)\nP(until(N = 2) > 1)?", "P(N[1] < 2)"),
        (
            "X ~ normal(m, sd = s)\nP(X < 10) = 0.2\nP(X > 20) = 0.1\ns?",
            "(20 - 10) / (1.282 - (-0.842))",
        ),
    ],
)
def test_the_working_is_the_textbooks(program, line):
    [answer] = ep.solve(program)
    assert_worked(answer)
    assert line in repr(answer.steps)
    assert not any("method" in step for step in answer.steps)


def test_what_is_too_long_to_show_gets_its_method_and_size():
    [answer] = ep.solve("C ~ shuffle(deck)\nP(C[first(C, ace) + 1] = (2, clubs))?")
    assert "52 draws without replacement" in answer.steps[0]["method"]


@pytest.mark.parametrize(
    "step",
    [
        {"rule": "", "numbers": "1/2", "value": "1/2", "forms": ["integral(x for x from 0 to 2)"]},
        {"rule": "", "numbers": "p × p", "value": "p"},
        {"equations": [["t(0)", "1 + 1/2 × t(0)"]], "solution": {"t(0)": "3"}},
    ],
)
def test_the_reader_catches_a_false_equation(step):
    with pytest.raises(AssertionError):
        assert_sound(step)


def test_a_double_integral_gets_a_picture_of_its_region(tmp_path):
    [answer] = ep.solve("X, Y ~ uniform([0, 60])\nP(abs(X - Y) <= 15)?")
    answer.save(tmp_path / "region.svg")
    assert "the event" in (tmp_path / "region.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("options", "is_drawn"), [(["--steps"], True), ([], False)])
def test_a_page_with_the_working_shows_the_region(tmp_path, options, is_drawn):
    path = tmp_path / "meeting.prob"
    path.write_text("X, Y ~ uniform([0, 60])\nP(abs(X - Y) <= 15)?", encoding="utf-8")
    command = [sys.executable, "-m", "exactprob", "solve", str(path), "--html", *options]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert ("<img" in page or "<svg" in page) == is_drawn
