"""The elementary working is the argument of a textbook, however the exercise is typed."""

import pytest

import exactprob as ep
from tests.working.reading import assert_equal, assert_sound

ROW = "R ~ shuffle(1..8)\ngap(a, b) = abs(first(R, a) - first(R, b))\n"
SHELF = "S ~ shuffle({a: 4, b: 3, c: 2})\n"
COUPLES = "S ~ shuffle({a: 2, b: 2, c: 2})\n"
HAND = "H ~ draw(5, deck)\n"
BRIDGE = "H ~ draw(13, deck)\n"
DEAL = "(N, S) ~ deal(2, 13, deck)\n"
POLYA = "F ~ draw(1, {r: 3, b: 2})\nG ~ draw(1, {r: 3 + 2*(F = r), b: 2 + 2*(F = b)})\n"
PARTS = "A, B, C, D, F ~ bernoulli(0.9)\n"
APART = "independent(A, B, C)\nP(A) = 1/2\nP(B) = 1/3\nP(C) = 1/4\n"
TWO = "P(A) = 0.7\nP(B) = 0.6\n"
THREE = (
    "P(A) = 0.5\nP(B) = 0.4\nP(C) = 0.3\nP(A and B) = 0.2\nP(A and C) = 0.15\n"
    "P(B and C) = 0.1\nP(A and B and C) = 0.05\n"
)
TABLE = "S ~ shuffle(1..8)\nTogether = count(ceil(S[i]/2) = ceil(S[i mod 8 + 1]/2) for i in 1..8)\n"
DICE = "A, B, C ~ die(6)\n"
HATS = "H ~ shuffle(1..10)\nM = count(H[i] = i for i in 1..10)\n"


def working(program):
    [answer] = ep.solve(program)
    steps = answer.steps.to_json()
    for step in steps:
        assert_sound(step)
        assert "method" not in step
    if answer.to_json()["kind"] == "value" and not answer.question.startswith("smallest"):
        assert_equal(steps[-1]["value"], answer.to_json()["value"])
    return repr(answer.steps)


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (SHELF + "P(count(S[i] != S[i + 1] for i in 1..8) = 2)?", "3! × 4! × 3! × 2! / 9!"),
        (SHELF + "P(any(all(S[i..i + 2], b) for i in 1..7))?", "7! × 3! / 9!"),
        (SHELF + "ways(any(S[i] = c and S[i + 1] = c for i in 1..8))?", "= 8! × 2! = 80640"),
        (ROW + "P(gap(1, 2) = 1 and gap(3, 4) = 1)?", "6! × (2!)^2 / 8!"),
        (ROW + "P(gap(1, 2) in {1, 7})?", "6! × 2! / 7!"),
        (ROW + "P(gap(1, 2) > 1)?", "1 - 1/4"),
        (ROW + "P(gap(1, 2) = 3)?", "2 × 5 / (8 × 7)"),
        (ROW + "P(first(R, 1) < first(R, 2) < first(R, 3))?", "1 / 3!"),
        (COUPLES + "P(all(S[i] != S[i + 1] for i in 1..5))?", "6! - C(3, 1) × 2 × 5! + "),
        ("S ~ shuffle({b: 4, g: 4})\nP(all(S[i] != S[i + 1] for i in 1..7))?", "2 × 4! × 4! / 8!"),
        ("W ~ shuffle({a: 3, n: 2, b: 1})\nP(W = (b, a, n, a, n, a))?", "3! × 2! / 6!"),
        ("L ~ shuffle(1..4)\nP(all(L[i] != i for i in 1..4))?", "1 / 2! - 1 / 3! + 1 / 4!"),
        ("C ~ shuffle(deck)\nP(first(C, ace) = 3)?", "48 / 52 × 47 / 51 × 4 / 50"),
        ("C ~ draw(2, deck)\nP(rank(C[1]) = rank(C[2]))?", "3 / 51"),
        (HAND + "P(groups(rank(H)) = (3, 2))?", "C(13, 1) × C(4, 3) × C(12, 1) × C(4, 2)"),
        (HAND + "P(max(rank(H)) - min(rank(H)) = 4 and distinct(rank(H)) = 5)?", "9 × 4^5"),
        (BRIDGE + "P(distinct(suit(H)) < 4)?", "C(4, 1) × C(39, 13) / C(52, 13) - "),
        (BRIDGE + "P(count(H, ace) >= 2 | (ace, spades) in H)?", "C(48, 12) / C(51, 12)"),
        (DEAL + "P(count(S, ace) = 1 | count(N, ace) = 2)?", "C(2, 1) × C(37, 12) / C(39, 13)"),
        (DEAL + "P(count(N, ace) + count(S, ace) = 4)?", "C(48, 22) / C(52, 26)"),
        ("R ~ repeat(24, die(6) + die(6))\nP(any(R, 12))?", "1 - (1 - 1/36)^24"),
        ("R ~ repeat(4, die(6))\nP(any(R, 6))?", "1 - (5/6)^4"),
        ("B ~ repeat(30, die(365))\nP(any(B[i] = B[1] for i in 2..30))?", "(364/365)^29"),
        ("B ~ repeat(n, die(365))\nsmallest n with P(distinct(B) < n) > 1/2?", "343 / 365^23"),
        ("R ~ repeat(12, die(6))\nP(all(count(R, k) = 2 for k in 1..6))?", "7484400 / 6^12"),
        ("L ~ shuffle(1..8)\nP(count(L[i] = i for i in 1..8) >= 2)?", "C(8, 1) × 1854 / 8!"),
        (HAND + "P(any(H, ace) and any(H, king))?", "C(48, 5) - C(48, 5) + C(44, 5)"),
        (DEAL + "P(count(S, ace) >= 1 | count(N, ace) = 2)?", "C(37, 13) / C(39, 13)"),
        (PARTS + "P(A + B + C + D >= 3)?", "C(4, 3) × 0.9^3"),
        (TWO + "P(A or B) = 0.8\nP(A + B = 1)?", "P(A or B) - P(A and B)"),
        (TABLE + "Var(Together)?", "1/7 × 1/5"),
        ("R ~ repeat(5, die(6))\nP(distinct(R) = 5 and max(R) - min(R) = 4)?", "(120 + 120)"),
        ("R ~ repeat(6, die(4))\nVar(distinct(R))?", "(1/2)^6 - ((3/4)^6)^2"),
        ("R ~ shuffle(1..5)\nP(R[5] mod 2 = 0)?", "2 give R[5] mod 2 = 0"),
        ("P(S) = 0.32\nP(T | S) = 2*P(T | not S)\nP(S | T)?", "0.32 × 2 / (0.32 × 2 + 0.68)"),
        ("B ~ draw(3, 1..12)\nP(max(B) - min(B) = 2)?", "10 / C(12, 3)"),
        ("C ~ draw(2, deck)\nP(C[1] = red and C[2] = hearts)?", "13 / 52 × 25 / 51"),
        ("D ~ die(6)\nB ~ draw(D, {w: 5, b: 10})\nP(all(B, w))?", "C(5, 5) / C(15, 5)"),
        ("U ~ die(3)\nB ~ draw(2, {w: U, b: 2})\nP(U = 2 | B[1] != B[2])?", "3 / 5 × 2 / 4"),
        (POLYA + "P(F = b and G = b)?", "P(F = b) × P(G = b | F = b)"),
        (THREE + "P(A and (B or C))?", "0.2 + 0.15 - 0.05"),
        (DICE + "P(A != B and B != C and A != C)?", "6 × 5 × 4 / 216"),
        (DICE + "P(A < B < C)?", "C(6, 3) / 216"),
        (POLYA + "P(G = r)?", "3/5 × 5/7 + 2/5 × 3/7"),
        (PARTS + "P((A and B) or (A and C))?", "P(A and (B or C))"),
        (PARTS + "P(A and D or B and F or A and C and F or B and C and D)?", "Condition on C"),
        (APART + "P(A + B + C = 1)?", "1/2 × 2/3 × 3/4"),
        ("independent(A, B)\nP(A) = 0.4\nP(A or B) = 0.7\nP(B)?", "(0.7 - 0.4) / (1 - 0.4)"),
        (TWO + "P(A and B) = 0.5\nP(not A or not B)?", "1 - P(A and B)"),
        (TWO + "P(A and B) = 0.5\nP(A | A or B)?", "P(A) / P(A or B)"),
        (TWO + "P(A and B)?", "0.7 + 0.6 - 1"),
        (THREE + "P(A + B + C = 1)?", "0.5 - 0.05 - 0.15 - 0.1"),
        (HATS + "E(M)?", "let I[i] be 1 if H[i] = i"),
        (HATS + "Var(M)?", "10 × 9/100 + 10 × 9 × 1/900"),
        ("A, B ~ die(6)\nM = max(A, B)\nP(M)?", "5/6 × 5/6 - 2/3 × 2/3"),
    ],
)
def test_the_argument(program, line):
    assert line in working(program)


def test_an_event_that_only_has_the_same_probability_gets_no_block():
    assert "block" not in working(ROW + "P(first(R, 1) <= 2 and first(R, 2) >= 1)?")


def test_bayes_rule_gives_the_posterior_once():
    text = working(POLYA + "P(F = r | G = r)?").split("\n", 1)[1]
    assert "posterior" not in text
    assert "not F" not in text


def test_the_working_has_no_notes_for_the_command_line():
    assert "--full" not in working("B ~ repeat(60, die(365))\nP(distinct(B) < 60)?")


def test_a_verdict_rests_on_a_solver_only_where_no_working_is_shown():
    program = "P(A) = 0.6\nP(B) = 0.5\nP(A and B) = 0.3\nindependent(A, B)?"
    assert "solver" in repr(ep.solve(program)[0])
    assert "solver" not in working(program)
