"""Working and marks for answers about continuous variables."""

import pytest

import exactprob as ep
from tests.working.test_equations import assert_worked

WAIT = "X ~ exponential(2)\n"
SIGNAL = "C ~ bernoulli(1/3)\nR ~ normal(if C then 1 else 0, 1)\nP(C | R = 1/2)?"


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        (
            WAIT + "density(X)?",
            "if x > 0 then 2*exp(-2*x) else 0",
            "if x > 1 then 2*exp(-2*x) else 0",
        ),
        ("X, Y ~ uniform([0, 1])\ndensity(X + Y)?", "max(0, 1 - abs(x - 1))", "x"),
        ("X ~ uniform([0, 1])\ndensity(X)?", "if 0 <= x <= 1 then 1 else 0", "0"),
        (WAIT + "P(X > t)?", "exp(-2*t)", "1"),
        (WAIT + "E(exp(3*X))?", "oo", "undefined"),
        (WAIT + "approx P(X < 1)?", "Phi(1)", "1 - exp(-2)"),
        ("Z ~ normal(0, 1)\nP(Z < 1)?", "1 - Phi(-1)", "Phi(-1)"),
        ("X ~ gamma(3, rate = 2)\nmedian(X)?", "≈ 1.337", "≈ 1.338"),
        (SIGNAL, "1/3", "0"),
    ],
)
def test_marks(program, right, wrong):
    [answer] = ep.solve(program)
    assert answer.mark(right)
    assert not answer.mark(wrong)


def test_the_working_never_divides_by_the_probability_of_an_observed_value():
    [answer] = ep.solve(SIGNAL)
    assert "weighed by its density" in repr(answer.steps)


def test_an_approximation_is_not_said_to_follow_from_the_exact_formula():
    [answer] = ep.solve("H ~ binomial(50, 1/25)\napprox P(H = 0) by poisson?")
    assert answer.steps[-1]["numbers"] == "exp(-2) × 2^0 / 0!"


SQUARE = "(X, Y) ~ density(x + y for x in [0, 1], y in [0, 1])\n"
TRIANGLE = "(X, Y) ~ density(6*y for x in [0, 1], y in [0, x])\n"
DISC = "(X, Y) ~ density(1/pi for x in [-1, 1], y in [-sqrt(1 - x^2), sqrt(1 - x^2)])\n"
COIN = "B ~ beta(2, 3)\nH ~ binomial(10, B)\n"


@pytest.mark.parametrize(
    ("program", "line"),
    [
        ("X ~ density(3*x*(2 - x)/4 for x in [0, 2])\nP(X > 1)?", "[3*x^2/4 - x^3/4] for x"),
        (
            "X ~ density(x*exp(-x) for x in (0, oo))\nP(X > 1)?",
            "([-x*exp(-x)] for x from 1 to oo) +",
        ),
        ("X ~ density(x*exp(-x) for x in (0, oo))\nE(X)?", "2! / 1^3"),
        ("X ~ density(c*x for x in [0, 2])\nc?", "2*c = 1"),
        ("X ~ cdf(x^2/4 for x in [0, 2])\nP(1/2 < X < 1)?", "F_X(1) - F_X(1/2)"),
        ("X ~ cdf(1 - exp(-x)/2 for x in [0, oo))\nP(X = 0)?", "F_X(0) - F_X(0-)"),
        (SQUARE + "density(Y)?", "f_Y(y) = integral(f(x, y) for x from 0 to 1)"),
        (SQUARE + "P(X + Y < 1)?", "0 < x < 1 and 0 < y < 1 - x"),
        (TRIANGLE + "E(Y | X = x)?", "f_Y(y | X = x) = f(x, y) / f_X(x)"),
        ("X ~ uniform([-1, 3])\nY = X^2\ndensity(Y)?", "P(X^2 <= y) = P(-1 <= X <= sqrt(y))"),
        ("X ~ uniform([0, 1])\ndensity(X^2)?", "derivative(sqrt(y), y)"),
        ("X, Y ~ exponential(1)\ndensity(X + Y)?", "exp(-x) × exp(x - z) for x from 0 to z"),
        ("X, Y ~ uniform([0, 2])\ndensity(X + Y)?", "0 <= x <= 2 and 0 <= z - x <= 2"),
        ("X, Y ~ exponential(1)\ndensity(X/Y)?", "derivative(z/(z + 1), z)"),
        ("X, Y ~ exponential(2)\ndensity(max(X, Y))?", "F_X(z) × F_Y(z)"),
        ("X, Y ~ exponential(1)\ndensity(X + Y, X/(X + Y))?", "x = u*v"),
        (COIN + "density(B | H = 7)?", "14! / (8! × 5!)"),
        (COIN + "P(H = 7)?", "P(H = 7 | B = b) × f_B(b)"),
        ("M ~ normal(10, var = 4)\nX ~ normal(M, var = 1)\nE(M | X = 12)?", "1 / (1 / 4 + 1 / 1)"),
        ("U ~ repeat(5, uniform([0, 1]))\ndensity(median(U))?", "F(x)^2 × (1 - F(x))^2 × f(x)"),
        ("X ~ normal(100, sd = 15)\nP(X < 130)?", "z = (130 - 100) / 15 = 2"),
        ("X ~ normal(0, var = 2)\nP(X < 1)?", "Phi(0.707)"),
        ("S ~ binomial(100, 1/2)\napprox P(S >= 60)?", "1 - Phi(1.9)"),
        ("W ~ repeat(25, normal(70, sd = 10))\nP(mean(W) > 73)?", "100 / 25"),
        ("X ~ exponential(3)\nP(X > t)?", "exp(-3 × t)"),
        ("T ~ exponential(mean = 5)\nE(T | T > 4)?", "4 + E(T)"),
        ("C ~ repeat(4, gamma(3, rate = 2))\nVar(C[1])?", "α/λ^2"),
        ("X ~ exponential(2)\nP(X > E(X))?", "P(X > E(X)) = P(X > 1/2)"),
        ("X ~ exponential(2)\nmedian(X)?", "(-log(1/2)) / 2"),
        ("X ~ density(100/x^2 for x in [100, oo))\nE(X)?", "[100*log(x)] for x from 100 to oo"),
        ("X, Y ~ uniform([-1, 1])\nP(X^2 + Y^2 < 1)?", "a disc with radius 1"),
        ("X, Y ~ normal(0, 1)\nP(X^2 + Y^2 > 1)?", "chi-squared with 2 degrees of freedom"),
        (
            "X ~ poisson(2)\nY ~ poisson(3)\nP(X = 1 | X + Y = 4)?",
            "P(X = 1) × P(Y = 3) / P(X + Y = 4)",
        ),
        ("X ~ normal(0, var = 4)\nE(X^4)?", "3 × 1 × 4^2"),
        ("N ~ poisson(2.5)\nP(N = 1)?", "exp(-2.5) × 2.5^1 / 1! ≈ 0.2052"),
        ("N ~ binomial(3, 1/5)\nP(N = 1)?", "(1/5)^1 × (4/5)^2"),
        ("N ~ poisson(m)\nmgf(N)?", "exp(-m) × exp(m*exp(t))"),
        ("B ~ binomial(n, p)\nmgf(B)?", "(1 - p + p*exp(t))^n"),
        ("X ~ exponential(2)\nmgf(X)?", "converges for t < 2"),
        ("Z ~ normal(0, 1)\nmgf(Z)?", "Completing the square"),
        ("X, Y ~ exponential(1)\nmgf(X + 2*Y)?", "M_X(t) × M_Y(2*t)"),
        ("N ~ binomial(10, 1/3)\nlikeliest(N)?", "peak at k = 3"),
        (TRIANGLE + "independent(X, Y)?", "That is not f(x, y)"),
        ("X ~ density(a + b*x^2 for x in [0, 1])\nE(X) = 3/5\nb?", "a + b/3 = 1"),
        ("X ~ cdf(c*x^3 for x in [0, 2])\nP(X > 1)?", "F(2) = 8*c"),
        ("X ~ cdf(x/a for x in [0, a])\nassume a > 0\nP(X < 1) with a = 4?", "F_X(x) = x/4"),
        (DISC + "density(Y)?", "for x from -sqrt(1 - y^2) to sqrt(1 - y^2)"),
        ("X >= 0\nE(X) = 75\nP(X >= 85)?", "P(X >= 85) <= E(X) / 85"),
    ],
)
def test_the_working_is_the_textbooks(program, line):
    [answer] = ep.solve(program)
    assert_worked(answer)
    assert line in repr(answer.steps)


def test_a_page_sets_the_limits_of_an_antiderivative_and_the_index_of_a_density():
    [answer] = ep.solve("X ~ density(x/2 for x in [0, 2])\nP(X > 1)?")
    page = answer.steps.to_latex()
    assert r"\right]}}_{x=1}^{2}" in page
    assert "{f}_{X}" in page


def test_a_multiple_of_the_mean_of_a_sample_with_no_named_law_is_worked_out():
    [answer] = ep.solve("S ~ draw(3, 1..9)\nVar(2*mean(S) - 1)?")
    assert_worked(answer)


def test_an_event_that_the_condition_rules_out_has_working():
    [answer] = ep.solve("N ~ poisson(3)\nK ~ binomial(N, 1/2)\nP(N = 2 | K = 3)?")
    assert answer.steps[-1]["value"] == "0"
