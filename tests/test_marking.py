"""Marking passes every right answer and no wrong one, and CSV keeps all that an answer says."""

import csv
import io

import pytest

import exactprob as ep

COIN = "A ~ bernoulli(p); "
DIE = "Y ~ die(n); "


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        (COIN + "solve P(A) = 2 for p?", "{}; p > 1", "0.5; p; no; undefined; {2}; ≈ 0.5"),
        (COIN + "solve P(A) = 1/4 for p?", "{1/4}; 0.25; p = 1/4; 4*p = 1", "{}; 1/2; q = 1/4"),
        (
            COIN + "solve P(A) >= 1/2 for p?",
            "[1/2, 1]; p >= 1/2; (p >= 1/2); [1/2, 3/4) or [3/4, 1]; p in [1/2, 1]",
            "[1/2, oo); (1/2, 1]; 1/2; {1/2, 1}; p > 1/2",
        ),
        (COIN + "solve P(A)^2 >= 1/2 for p?", "p^2 >= 1/2; ≈ [0.71, 1.00]", "p >= 0.71"),
        (COIN + "solve P(A) * (1 - P(A)) = 0 for p?", "{1, 0}; p = 0 or p = 1", "0; {0, 0}; 0..1"),
        (
            DIE + "solve E(Y) >= 2 for n?",
            "n >= 3; n > 2; [3, oo); 3..oo",
            "n >= 2; n > 3; 3; [3, -oo); {}",
        ),
        (DIE + "solve E(Y) <= 2 for n?", "n <= 3; n < 4; {1, 2, 3}; 1..3", "n < 3; {1, 3}; 0..3"),
        (
            COIN + "B ~ bernoulli(q); solve P(A) + P(B) = 1, P(A) = 2*P(B) for p, q?",
            "{(2/3, 1/3)}; (2/3, 1/3); p = 2/3 and q = 1/3",
            "{(1/3, 2/3)}; p = 2/3; 2/3",
        ),
        (COIN + "B ~ bernoulli(q); solve P(A) >= P(B) for p?", "[q, 1]; p >= q", "p > q; [0, q]"),
        ("assume n > 0; X ~ die(n); median(X) with n = 3?", "2", "undefined; ≈ 3; {2, 3}"),
        (COIN + "B ~ bernoulli(q); likeliest(A, B)?", "", "undefined"),
        ("U ~ uniform([0, 1]); E(sqrt(U))?", "", "undefined"),
        ("X ~ die(6); P(X = 1 | X > 6)?", "undefined", "0; ≈ 0.0; no"),
        ("G ~ geometric(q); range E(G)?", "[1, oo)", "[1, -oo); (1, oo); oo"),
        ("X ~ die(2); likeliest(X)?", "1; 2; X = 2; {1, 2}; 1 or 2", "3; {1, 3}; 1/2; {}"),
        ("X ~ die(2); Y = 3 - X; likeliest(X, Y)?", "(1, 2); (2, 1)", "(1, 1); 1"),
        ("C ~ {a: 0.6, b: 0.4}; likeliest(C)?", 'a; "a"', "b; 0.6; ≈ 0.6; {a: 0.6}"),
        ("argmax k*(5 - k) over k in 0..5?", "2; 3; k = 3", "6; 4"),
        ("maximum k*(5 - k) over k in 0..5?", "6", "2; 3"),
        ("D ~ decide({a, b, c}); maximise (if D = c then 0 else 1); best(D)?", "a; b", "c; 1"),
        (DIE + "smallest n with E(Y) >= 2?", "3; n = 3", "n = 2; m = 3"),
        (
            "H ~ binomial(n, 1/2); P(H = 2)?",
            "choose(n, n - 2) * 0.5^n; n*(n - 1)/2^(n + 1); choose(n, 2) * 2^n / 4^n",
            "choose(n, n - 1) * 0.5^n; n^2/2^(n + 1)",
        ),
        ("log(4)?", "2*log(2)", "log(2)"),
        (COIN + "P(A) > 1/2?", "p > 1/2; 1 - p < p", "p >= 1/2; yes; p + 1; 0.5; ≈ 0.5"),
        ("X ~ die(2); P(X = 1) = 1/2?", "yes; true", "no; 0.5; undecided"),
        ("X ~ die(2); P(X)?", "{2: 50%, 1: 1/2, 3: 0}", "{1: 1/2}; {1: 1/2, 1: 1/2}; 1/2"),
        (
            "X in {a, b}; P(X = a) >= 1/2; P(X)?",
            "{a: [1/2, 1], b: [0, 1/2]}",
            "{a: [1/2, 1]}; {a: 1/2, b: 1/2}",
        ),
        ("A ~ bernoulli(1/2); B, C ~ bernoulli(A/2); blanket(A)?", "{C, B}; (B, C)", "{A, B}; B"),
        ("X ~ die(2); structure?", "", "1; undefined"),
        ("X ~ die(2); estimate P(X = 1) samples 1000 seed 1?", "1/2; ≈ 0.5", "0.9; p; [0, 1]"),
    ],
)
def test_marks(program, right, wrong):
    [answer] = ep.solve(program.replace("; ", "\n"))
    rights, wrongs = ([part for part in text.split("; ") if part] for text in (right, wrong))
    assert [attempt for attempt in [*rights, *wrongs] if answer.mark(attempt)] == rights


def test_check_does_not_pass_an_answer_that_it_cannot_reach(run):
    program = "A ~ bernoulli(p)\nB ~ bernoulli(q)\nlikeliest(A, B)? => undefined"
    assert run("check", "a.prob", files={"a.prob": program}).status != 0


@pytest.fixture
def sheet(run):
    def rows(program):
        out = run("solve", "a.prob", "--csv", files={"a.prob": program.replace("; ", "\n")}).out
        return list(csv.DictReader(io.StringIO(out)))

    return rows


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (
            "P(B | A) = 0.5; P(A)?",
            [{"value low": "0", "value low included": "false", "value high included": "true"}],
        ),
        ("G ~ geometric(q); range E(G)?", [{"value high": "oo", "value high included": "false"}]),
        (
            COIN + "B ~ bernoulli(1/2); P(B | A)?",
            [{"value exactly": "(1/2)", "provided that": "(Ne(p, 0))"}],
        ),
        (COIN + "P(A) > 1/2?", [{"verdict": "depends", "yes exactly when": "(p > 1/2)"}]),
        ("P(A) >= 0.2; P(A) > 1/2?", [{"verdict": "undecided"}]),
        ("P(A) = 0.2; P(not A) = 0.2; coherent?", [{"verdict": "no"}]),
        ("X ~ die(2); likeliest(X)?", [{"value X": "1"}, {"value X": "2"}]),
        (
            "A ~ bernoulli(1); B ~ bernoulli(1/2); table(B | A)?",
            [{"value": "0.5"}, {"value": "undefined"}],
        ),
        (
            "D ~ decide({a, b, c}); maximise (if D = c then 0 else 1); policy?",
            [{"value": "1", "best": "a or b"}],
        ),
    ],
)
def test_csv_keeps_the_meaning(sheet, program, expected):
    rows = zip(sheet(program), expected, strict=True)
    assert [{name: row[name] for name in wanted} for row, wanted in rows] == expected


def test_csv_gives_an_estimate_its_interval_and_no_exact_value(sheet):
    [row] = sheet("D ~ die(6); estimate P(D = 1) samples 100 seed 1?")
    assert float(row["95% low"]) < float(row["estimate"]) < float(row["95% high"])
    assert not any("exactly" in name for name in row)
