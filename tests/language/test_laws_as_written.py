"""Laws by name and by formula, in the language and in Python. Means are from the standard tables."""

import math
from fractions import Fraction as F

import pytest
import sympy

import exactprob as ep
from tests.helpers import value

NAMED = [
    ("exponential(2)", lambda: ep.exponential(2), F(1, 2)),
    ("exponential(rate = 2)", lambda: ep.exponential(rate=2), F(1, 2)),
    ("Exponential(Mean = 2)", lambda: ep.exponential(mean=2), 2),
    ("normal(3, 1)", lambda: ep.normal(3, sd=1), 3),
    ("normal(var = 4, mean = 3)", lambda: ep.normal(3, var=4), 3),
    ("lognormal(0, sd = 2)", lambda: ep.lognormal(0, sd=2), sympy.exp(2)),
    ("lognormal(0, var = 2)", lambda: ep.lognormal(0, var=2), sympy.E),
    ("gamma(3, rate = 2)", lambda: ep.gamma(3, rate=2), F(3, 2)),
    ("Gamma(3, scale = 2)", lambda: ep.gamma(3, scale=2), 6),
    ("chi_squared(5)", lambda: ep.chi_squared(5), 5),
    ("student_t(3)", lambda: ep.student_t(3), 0),
    ("fisher_f(2, 6)", lambda: ep.fisher_f(2, 6), F(3, 2)),
    ("laplace(1, 2)", lambda: ep.laplace(1, 2), 1),
    ("logistic(1, 2)", lambda: ep.logistic(1, 2), 1),
    ("pareto(2, 3)", lambda: ep.pareto(2, 3), 3),
    ("weibull(2, scale = 2)", lambda: ep.weibull(2, scale=2), sympy.sqrt(sympy.pi)),
    ("rayleigh(2)", lambda: ep.rayleigh(2), sympy.sqrt(2 * sympy.pi)),
    ("triangular(0, 1, 5)", lambda: ep.triangular(0, 1, 5), 2),
    ("binomial(10, p = 0.3)", lambda: ep.binomial(10, 0.3), 3),
    ("density(2*x for x in [0, 1])", lambda: ep.density(lambda x: 2 * x, (0, 1)), F(2, 3)),
    (
        "density(c*x*e^-x for x in (0, oo))",
        lambda: ep.density(lambda x: 3 * x * ep.exp(-x), (0, math.inf), normalise=True),
        2,
    ),
    (
        "density(sin(x)/2 for x in [0, pi])",
        lambda: ep.density(lambda x: ep.sin(x) / 2, (0, ep.pi())),
        sympy.pi / 2,
    ),
    ("cdf(t^2 for t in [0, 1])", lambda: ep.cdf(lambda t: t**2, (0, 1)), F(2, 3)),
    ("mass(k/6 for k in 1..3)", lambda: ep.mass(lambda k: k / 6, (1, 3)), F(7, 3)),
    ("mass(2^-k for k in 1..oo)", lambda: ep.mass(lambda k: 2**-k, (1, math.inf)), 2),
]


def solved(program):
    return value(program.replace("; ", "\n"))


@pytest.mark.parametrize(("law", "draw", "mean"), NAMED, ids=[row[0] for row in NAMED])
def test_both_spellings_have_the_mean(law, draw, mean):
    assert sympy.simplify(solved(f"X ~ {law}; E(X)?") - mean) == 0
    assert sympy.simplify(ep.E(draw()) - mean) == 0


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("rate ~ gamma(3, rate = 2); E(rate)?", F(3, 2)),
        ("sd = 3; X ~ normal(0, sd = sd); Var(X)?", 9),
        ("X ~ exponential(rate = r); E(X) with r = 4?", F(1, 4)),
        ("X ~ cauchy(1, 2); P(X < 3)?", F(3, 4)),
        ("Gamma(5) + gamma(1/2)^2/pi?", 25),
        ("(X, Y) ~ normal((0, 1), cov = [[4, 1], [1, 9]]); Var(X + Y) + E(Y)?", 16),
        ("(X, Y, Z) ~ normal((0, 0, 0), cov = [[2,1,0], [1,2,1], [0,1,2]]); Var(X + Y + Z)?", 10),
        ("(A, B, C) ~ dirichlet(1, 2, 3); E(B)?", F(1, 3)),
        ("(X, Y) ~ density(24*x*y for x in [0, 1], y in [0, 1 - x]); E(X)?", F(2, 5)),
        ("(M, N) ~ mass((m + n)/21 for m in 1..2, n in 1..3); P(M = 1)?", F(3, 7)),
        ("X ~ density(c*x^2 for x in [0, 3]); c?", F(1, 9)),
        ("X ~ density(C*x for x in [0, 2]); P(X < C)?", F(1, 16)),
        ("X ~ density(c + x for x in [0, 1]); c?", F(1, 2)),
        ("x = 5; X ~ density(2*x for x in [0, 1]); E(X + x)?", F(17, 3)),
        ("x ~ density(2*x for x in [0, 1]); E(x)?", F(2, 3)),
        ("Xs ~ repeat(3, density(c*x for x in [0, 1])); E(sum(Xs))?", 2),
        ("X[i] ~ density(c*x^i for x in [0, 1]) for i in 1..2; E(X[1] + X[2])?", F(17, 12)),
        ("A ~ bernoulli(1/2); X ~ if A then density(c*x for x in [0, 1]) else 0; E(X)?", F(1, 3)),
        (
            "A ~ bernoulli(1/2); (X, Y) ~ if A then dirichlet(1, 3) else dirichlet(1, 1); E(X)?",
            F(3, 8),
        ),
        (
            "X ~ density(c*x for x in [0, 1]); scenario wide; "
            "X ~ density(c*x for x in [0, 2]); c?; end",
            F(1, 2),
        ),
    ],
)
def test_programs(program, expected):
    assert solved(program) == expected


def test_joint_laws_in_python():
    x, y = ep.multinormal([0, 1], cov=[[4, 1], [1, 9]], names=["X", "Y"])
    assert ep.Var(x + y) == 15
    assert ep.E(ep.dirichlet(1, 2, 3)[2]) == F(1, 2)
    x, y = ep.joint_density(lambda x, y: x * y, (0, 1), (0, lambda x: 1 - x), normalise=True)
    assert ep.E(y) == F(2, 5)
    m, _ = ep.joint_mass(lambda m, n: (m + n) / 21, (1, 2), (1, 3))
    assert ep.P(m == 1) == F(3, 7)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("X ~ normal(0, 4)", r"normal\(0, sd = 4\) or normal\(0, var = 4\)"),
        ("X ~ gamma(3, 2)", r"rate = 2.*scale = 2"),
        ("X ~ gamma(3)", "is the function"),
        ("X ~ repeat(2, Gamma(3))", "is the function"),
        ("X ~ exponential(scale = 2)", "mean = "),
        ("X ~ normal(0, sd = 1, sd = 2)", "given twice"),
        ("X ~ normal(sd = 2, 0)", "goes before"),
        ("X ~ gaussian(0, 1)", "did you mean normal"),
        ("X = exponential(2)", "`~`"),
        ("(X, Y) ~ normal((0, 0), 1)", "cov = "),
        ("(X, Y) ~ dirichlet(1, 2, 3)", "3 values to 2 names"),
        ("X ~ density(2*x)", "for x in"),
        ("X ~ density(x for x in 1..3)", "write mass"),
        ("X ~ mass(k for k in [0, 1])", "write density"),
        ("X ~ density(x for x in [0, 1])", "totals 1/2"),
        ("(X, Y) ~ density(2 for x in [0, y], y in [0, 1])", "ranges in order"),
    ],
)
def test_errors_are_located_and_name_the_remedy(statement, message):
    with pytest.raises(ep.InputError, match=message) as caught:
        solved(f"# a law; {statement}; 1?")
    assert caught.value.place.line == 2
