"""The working for moments, processes and searches is the one that a textbook prints."""

import math

import pytest

import exactprob as ep
from tests.working.test_equations import assert_worked

WEATHER = "W ~ chain(sun, {sun: {sun: 0.8, rain: 0.2}, rain: {sun: 0.4, rain: 0.6}})\n"
MAZE = "R ~ chain(2, [[1, 0, 0, 0], [1/3, 0, 2/3, 0], [0, 1/2, 0, 1/2], [0, 0, 0, 1]])\n"
MIXED = "X ~ chain({1: 1/2, 2: 1/2}, [[1/2, 1/2], [1/4, 3/4]])\n"
QUEUE = "Q ~ jumps(0, {Q + 1: 2, Q - 1: if Q > 0 then 3 else 0})\n"
LINE = "Z ~ chain(1, sum(repeat(Z, poisson(2))))\n"
FAMILY = "Z ~ chain(1, sum(repeat(Z, {0: 1/4, 1: 1/4, 2: 1/2})))\n"
MACHINE = "S ~ jumps(up, {up: {down: 1}, down: {up: 3}})\n"
WALK = "X ~ chain(0, X + uniform({-1, 1}))\n"
RUIN = "X ~ chain(3, X + {1: 1/3, -1: 2/3})\nT = until(X in {0, 8})\n"
SERIES = "G ~ repeat(oo, {a: 0.6, b: 0.4})\nEnd = until(count(G, a) = 2 or count(G, b) = 2)\n"
TOSSES = "C ~ repeat(oo, uniform({H, T}))\nW = until(last(2, C) = (H, H))\n"
ROLLS = "R ~ repeat(oo, die(6))\n"
CRAPS = (
    "First ~ die(6) + die(6)\nLater ~ repeat(oo, die(6) + die(6))\n"
    "Stop = until(Later = First or Later = 7)\n"
    "Win = First in {7, 11} or (not First in {2, 3, 12} and Later[Stop] = First)\n"
)
CALLS = "N ~ poisson_process(2)\n"
EGGS = "N ~ poisson(4)\nK ~ binomial(N, 1/4)\n"
JOINT = "(X, Y) ~ {(1, 1): 1/6, (1, 2): 1/3, (2, 1): 1/3, (2, 2): 1/6}\n"
HEADS = "S ~ binomial(100, 1/2)\n"
ERRORS = "X ~ repeat(n, unknown(mean = 0, sd = 3))\n"

MOMENTS = [
    (JOINT + "E(X | Y = 1)?", "(1/3) / (1/2)"),
    (JOINT + "cov(X, Y)?", "1 × 2 × 1/3 + 2 × 1 × 1/3"),
    ("X ~ {-1: 1/3, 2: 2/3}\nVar(X)?", "(-1)^2 × 1/3 + 2^2 × 2/3"),
    ("X, Y ~ die(6)\nVar(X*Y)?", "E(X^2) × E(Y^2)"),
    ("X, Y ~ die(6)\ncov(X + Y, X - Y)?", "Var(X) - cov(X, Y) + cov(Y, X) - Var(Y)"),
    ("X ~ poisson(2)\nY ~ binomial(9, 1/3)\nE((X + Y)^2)?", "Var(X + Y) + E(X + Y)^2"),
    (EGGS + "Var(K)?", "3/16 × 4 + (1/4)^2 × 4"),
    (EGGS + "cov(N, K)?", "1/4 × Var(N)"),
    (EGGS + "E(N*K)?", "1/4 × E(N^2)"),
    (EGGS + "P(K = 2)?", "sum(3^i / i! for i from 0 to oo)"),
    (EGGS + "P(N = 6 | K = 4)?", "P(N - K = 2)"),
    ("N ~ poisson(m)\nK ~ binomial(N, p)\nE(N | K = j)?", "j + E(N - K)"),
    (
        "N ~ poisson(6)\n(A, B) ~ multinomial(N, {a: 1/3, b: 2/3})\nP(A = 1 and B = 3)?",
        "exp(-2) × 2^1 / 1! × exp(-4) × 4^3 / 3!",
    ),
    ("L ~ gamma(2, rate = 1)\nN ~ poisson(L)\nVar(E(N | L))?", "E(N | L) = L"),
    (
        "N ~ poisson(2)\nC ~ repeat(N, exponential(3))\nVar(sum(C))?",
        "1/9 × E(N) + (1/3)^2 × Var(N)",
    ),
    ("H ~ repeat(oo, die(3))\nT = until(H = 1)\nVar(sum(H[1..T]))?", "(3 - 1) × 1/4 + 6 × "),
    ("D ~ poisson(2)\nE(min(D, 3))?", "3 or more"),
    ("(X, Y) ~ mass((x + y)/21 for x in 1..2, y in 1..3)\nE(X)?", "2/21 + 1/7 + 4/21"),
]
CHAINS = [
    (WEATHER + "P(W[2] = rain)?", "0.8 × 0.2 + 0.2 × 0.6"),
    (WEATHER + "P(W[oo] = sun)?", "× π(sun) = 1"),
    (WEATHER + "E(until(W = rain))?", "t(sun) = 1 + "),
    (WEATHER + "E(until(W = sun, 1))?", "1 / π(sun)"),
    (WEATHER + "Var(until(W = rain))?", "45 - 5^2"),
    (WEATHER + "P(W[n] = rain)?", "p(n) = 1/3 - 1/3 × 0.4^n"),
    (MIXED + "P(X[0] = 1 | X[1] = 2)?", "P(X[0] = 1) × P(X[1] = 2 | X[0] = 1)"),
    (MIXED + "E(until(X = 2) | X[0] = 1)?", "t(1) = 1 + 1/2 × t(1)"),
    (MIXED + "P(X[4] = 1 | X[2] = 2, X[1] = 1)?", "only the state at time 2 matters"),
    (MAZE + "P(R[oo] = 1)?", "h(2) = 1/3 + 2/3 × 1/2 × h(2)"),
    (QUEUE + "E(Q[oo])?", "2 × π(k) = 3 × π(k + 1)"),
    (MACHINE + "P(S[2] = up)?", "p'(t) = 3 × (1 - p(t)) - p(t)"),
    (MACHINE + "Var(until(S = down))?", "u(up) = 2 + u(down)"),
    ("S ~ jumps(1, {1: {2: 1}, 2: {3: 2}})\nP(S[1] = 2)?", "p'(2, t) = p(1, t) - 2 × p(2, t)"),
    (WALK + "P(X[6] = 2)?", "C(6, 4) × (1/2)^4 × (1/2)^2"),
    (WALK + "P(X[10] >= 4)?", "the event is Ups >= 7"),
    (WALK + "Var(X[n])?", "n × Var(step)"),
    (WALK + "cov(X[3], X[8])?", "3 × Var(step)"),
    (WALK + "P(until(X = 1) = 5)?", "1 / 5 × C(5, 3)"),
    (WALK + "Var(until(abs(X) = 8))?", "Each of the 15 states has an equation"),
    (RUIN + "P(X[T] = 0)?", "1 - (1 - 2^3) / (1 - 2^8)"),
    (RUIN + "E(T)?", "t(s) = 1 + 1/3 × t(s + 1) + 2/3 × t(s - 1)"),
    ("X ~ chain(0, X + {1: 1/3, -1: 2/3})\nP(ever(X = 2))?", "(1/2)^2"),
    ("X ~ chain(0, X + {1: 2/3, -1: 1/3})\nVar(until(X = 2))?", "6 × 8/9 / (1/3)^2"),
    (SERIES + "P(End = 3)?", "C(2, 1) × 0.6^2 × 0.4"),
    (TOSSES + "E(W)?", "t(start) = 3/2 + 3/4 × t(start)"),
    (TOSSES + "P(W = 4)?", "P(W <= 4) - P(W <= 3)"),
    (ROLLS + "P(until(R = 6) < until(R < 3))?", "(1/6) / (1/6 + 1/3)"),
    (ROLLS + "Var(until(distinct(R) = 3))?", "6 × 1 / 5^2 + 6 × 2 / 4^2"),
    (CRAPS + "P(Win)?", "(1/12) / (1/12 + 1/6)"),
    (LINE + "P(Z[2] = 0)?", "exp(2 × (exp(-2) - 1))"),
    (LINE + "P(ever(Z = 0))?", "q = exp(2 × (q - 1))"),
    (LINE + "Var(Z[3])?", "2 × 2^2 × (1 - 2^3) / (1 - 2)"),
    (FAMILY + "P(ever(Z = 0))?", "(q - 1) × (2*q - 1) = 0"),
    (FAMILY + "P(until(Z = 0) = 2)?", "11/32 - 1/4"),
    (FAMILY + "P(Z[2] = 4)?", "1/8 × s^4"),
    (MIXED + "P(X[9] = 1)?", "1/3 + 1/6 × (1/4)^9"),
    (ROLLS + "P(until(distinct(R) = 6) <= 7)?", "distinct(R[1..7])"),
    ("R ~ repeat(oo, {a: 1/3, b: 2/3})\nE(until(distinct(R) = 2))?", "- 1 / (1/3 + 2/3)"),
    ("Z ~ chain(1, sum(repeat(Z, geometric(1/3) - 1)))\nP(ever(Z = 0))?", "q = 1/(3 - 2*q)"),
]
ARRIVALS = [
    (CALLS + "P(N[1] = 1 | N[4] = 3)?", "C(3, 1) × (1/4)^1 × (3/4)^2"),
    (CALLS + "P(N[3] >= 4 | N[1] = 2)?", "P(N[3] - N[1] >= 2)"),
    (CALLS + "P(N[2] = 2 and N[4] - N[1] = 3)?", "share N[2] - N[1]"),
    (CALLS + "E(N[2]*N[5])?", "cov(N[2], N[5]) = Var(N[2]) = 4"),
    (CALLS + "E(N[2] | N[5] = 10)?", "10 × "),
    (CALLS + "K ~ thin(N, 1/4)\nE(N[2] | K[2] = 5)?", "5 + E(N[2] - K[2])"),
    (CALLS + "M ~ poisson_process(1)\nP(N[1] = 1 | N[1] + M[1] = 3)?", "C(3, 1) × (2/3)^1"),
    (CALLS + "M ~ poisson_process(1)\nP(until(N = 2) < until(M = 1))?", "(2/3)^2"),
    (CALLS + "P(N[1] = 1 and N[3] = 3 | N[4] = 4)?", "4! / (1! × 2! × 1!)"),
]
SEARCHES = [
    ("G ~ geometric(1/6)\nsmallest n with P(G <= n) >= 0.95?", "(5/6)^n <= "),
    ("B ~ repeat(n, die(365))\nsmallest n with P(distinct(B) < n) > 1/2?", "343"),
    ("X ~ poisson(3)\nsmallest k with P(X <= k) >= 0.95?", "0.1008"),
    (
        "X ~ repeat(n, normal(0, sd = 4))\nsmallest n with P(abs(mean(X)) < 1) >= 0.95?",
        "n >= 61.463",
    ),
    (ERRORS + "smallest n with P(abs(mean(X)) >= 1) <= 0.05?", "n >= 180"),
    (ERRORS + "smallest n with approx P(abs(mean(X)) >= 1) <= 0.05?", "sqrt(n)/3 >= 1.960"),
    ("X ~ binomial(n, p)\nsolve E(X) = 6, Var(X) = 4 for n, p?", "n = 6/p"),
    ("X ~ binomial(5, p)\nsolve P(X >= 1) = 31/32 for p?", "(1 - p)^5 = 1/32"),
    ("assume m > 0\nN ~ poisson(m)\nP(N = 2) = 3*P(N = 4)\nVar(N)?", "Only m - 2 can be 0"),
    ("T ~ exponential(mean = m)\nsolve P(T > 10) = 1/3 for m?", "(-10) / log(1/3)"),
    ("X ~ uniform([0, a])\nsolve P(X > 1) = 1/3 for a?", "(a - 1)/a = 1/3"),
    ("X ~ poisson(m)\nsolve P(X <= 1) = 1/2 for m?", "m ≈ 1.678"),
    (HEADS + "approx P(45 < S <= 60)?", "P(45.5 <= S <= 60.5)"),
    (HEADS + "approx P(abs(S - 50) > 5)?", "P(S <= 44.5 or S >= 55.5)"),
    (HEADS + "Share = S/100\napprox P(Share <= 0.45)?", "<= 0.455"),
    ("B ~ repeat(99, uniform({-1, 1}))\napprox P(sum(B) > 5)?", "P(sum(B) >= 6)"),
    ("R ~ repeat(50, exponential(1/2))\napprox P(mean(R) > 2.5)?", "4 / 50"),
]


@pytest.mark.parametrize(("program", "line"), [*MOMENTS, *CHAINS, *ARRIVALS, *SEARCHES])
def test_the_working_is_the_textbooks(program, line):
    [answer] = ep.solve(program)
    assert_worked(answer)
    assert line in repr(answer.steps)
    assert not any("method" in step for step in answer.steps)


def test_an_approximation_of_a_distance_is_two_normal_tails():
    [answer] = ep.solve(HEADS + "approx P(abs(S - 50) > 5)?")
    assert "sum(" not in repr(answer)
    assert float(answer.value) == pytest.approx(math.erfc(5.5 / 5 / math.sqrt(2)))


def test_counts_at_a_random_rate_are_not_taken_as_independent():
    program = "L ~ exponential(1)\nN ~ poisson_process(L)\nP(N[1] = 1 and N[2] = 2)?"
    [answer] = ep.solve(program)
    assert_worked(answer)
    assert "separate stretches" not in repr(answer.steps)


def test_a_ruin_at_an_open_chance_does_not_divide_by_its_drift():
    [answer] = ep.solve("X ~ chain(1, X + {1: p, -1: 1 - p})\nE(until(X in {0, 3}))?")
    assert_worked(answer)
    assert "1 - 2*p" not in repr(answer.steps)
