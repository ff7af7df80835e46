"""Points at which a general formula fails, and observations with more than one root.

Each expected value is worked from the law's definition, as its comment says.
"""

import pytest
import sympy

import exactprob as ep

E = sympy.E
HALF = sympy.Rational(1, 2)
CHAIN = "X ~ chain(0, if X = 0 then {1: p, 2: 1 - p} else X)"


def asked(program):
    [answer] = ep.solve(program.replace("; ", "\n") + "?")
    return answer


def is_close(found, expected):
    found, expected = sympy.sympify(found), sympy.sympify(expected)
    return found == expected or abs(sympy.N(found - expected, 30)) < 1e-20


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        # Each root counts with its density over the slope there.
        ("X ~ normal(0, 1); E(X | X^2 = 1)", 0),
        ("X ~ normal(0, 1); E(X | X*(X - 2) = 0)", 2 / (1 + E**2)),
        ("X ~ normal(0, 1); E(X^2 | X^3 = X)", 1 / (1 + sympy.sqrt(E))),
        # A floor's value has a positive probability. With no memory, X - 2 is X given X < 1.
        ("X ~ exponential(1); E(X | floor(X) = 2)", 3 - 1 / (E - 1)),
        ("X ~ uniform([-1, 2]); P(sqrt(X^2) = X)", sympy.Rational(2, 3)),
        ("U, V ~ uniform([0, 1]); P(log(U*V) = log(U) + log(V))", 1),
        # The inner mean is A/(A - 1) above A = 1, and infinite below.
        ("A ~ uniform([0, 2]); X ~ pareto(1, A); P(E(X | A) > 3)", sympy.Rational(3, 4)),
        # Its density is 1/(3y), from y = 1/e on.
        ("X ~ uniform([-1, 2]); likeliest(exp(X))", 1 / E),
        ("X ~ geometric(2/5); E(0^X)", 0),
        ("X ~ geometric(9/10); P(2*(X mod 2) > 1)", sympy.Rational(10, 11)),
        ("X, Y, Z ~ exponential(1); P(X > 3 or Y > 3 or Z > 3)", 1 - (1 - E**-3) ** 3),
        ("X, Y, Z ~ poisson(2); P(max(X, Y, Z) <= 1)", (3 * E**-2) ** 3),
        # It stops after one step, or never.
        (f"{CHAIN}; E(0.9^until(X = 1)) with p = 1/2", sympy.Rational(9, 20)),
        ("S ~ repeat(101, uniform([0, 1])); E(max(lowest(51, S)))", HALF),
    ],
)
def test_a_value(program, expected):
    assert is_close(asked(program).value, expected)


@pytest.mark.parametrize(
    ("program", "point", "expected"),
    [
        ("X ~ exponential(1); P(X/(1 + X) <= c)", {"c": 1}, 1),
        ("X, Y ~ uniform([-1, 1]); P(X*Y > c)", {"c": 0}, HALF),
        # f(-1/2)/(3/4), where f is the density of X.
        ("X ~ laplace(1/2, 3/2); density(X^3)", {"x": "-1/8"}, 4 * sympy.exp(-HALF * 4 / 3) / 9),
        ("C ~ pareto(1, 1); B ~ bernoulli(p); E(B*C)", {"p": 0}, 0),
        (f"{CHAIN}; E(until(X = 1))", {"p": 1}, 1),
        ("X ~ triangular(0, m, 1); E(1/X)", {"m": 0}, sympy.oo),
        ("G ~ geometric(p); N ~ poisson(1); P(G = N)", {"p": 1}, 1 / E),
        ("X ~ poisson(a); Y ~ poisson(b); E(X | X + Y = n)", {"a": 1, "b": 0, "n": 3}, 3),
        ("X ~ uniform([0, 1]); E(X | c*X = 0)", {"c": 0}, HALF),
        ("X ~ cdf(if x < 1 then x/4 else 1 for x in [0, 2]); quantile(X, q)", {"q": "1/4"}, 1),
    ],
)
def test_a_formula_at_a_special_point(program, point, expected):
    values = {name: sympy.Rational(value) for name, value in point.items()}
    assert is_close(asked(program).at(values), expected)


@pytest.mark.parametrize(
    ("program", "point"),
    [
        ("X ~ triangular(0, 2, 5); E(X | X*(2 - X) = c)", {"c": 3}),  # X*(2 - X) is at most 1
        ("X ~ exponential(1); quantile(max(X - 1, 0), q)", {"q": 1}),
        ("X ~ die(6); E(sqrt(X - a))", {"a": 2}),
        ("X ~ die(6); P(log(X - a) > 1)", {"a": 1}),
        ("X ~ die(n); E(X | 2*X <= n)", {"n": 1}),
        ("T ~ student_t(k); E(T^3)", {"k": 3}),
        ("X ~ uniform([0, 1]); density(c*X)", {"c": 0, "x": 0}),
        ("X ~ binomial(n, p); E(X | X < 2)", {"n": 2, "p": 1}),
        ("X ~ binomial(n, 3/5); E(X | X >= 2)", {"n": 1}),
        ("C ~ chain(2, C + {1: p, -1: 1 - p}); P(until(C in {0, 3}) = k)", {"p": 0, "k": 2}),
        ("C ~ chain(0, {0: 1/2, 1: 1/2}); P(C[k] = 1) + k", {"k": 0}),
    ],
)
def test_a_formula_leaves_out_the_points_where_it_fails(program, point):
    with pytest.raises(ep.UndefinedError):
        asked(program).at(point)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("X ~ uniform([-1, 2]); E(tan(X))", "both infinite"),
        ("Y ~ uniform(0..n); median(Y mod n)", "needs values"),
        ("X, U ~ normal(0, 1); Y = X + U; E(E(Y | X)^2 | do(U = 1))", "beside `do`"),
    ],
)
def test_a_refusal_names_its_cause(program, cause):
    assert cause in asked(program).message


def test_a_verdict_holds_where_a_power_has_base_0():
    assert asked("X ~ binomial(n, p); prove P(X >= 2) < 1").value is False  # at p = 1, X = n


def test_an_equation_with_no_solution_is_not_solved_by_everything():
    answer = asked("X ~ binomial(n, p); assume p < 1; solve P(X = 0) = 0 for p")
    assert answer.value == sympy.EmptySet


@pytest.mark.parametrize("rest", ["table(A | X)", "D ~ decide({0, 1} | X); maximise D = A; policy"])
def test_states_that_may_coincide_are_said_to_differ(rest):
    answer = asked(f"A ~ bernoulli(1/2); X = if A then a else 1; {rest}")
    assert sympy.Ne(sympy.Symbol("a"), 1) in answer.conditions


def test_a_held_sum_is_printed_without_being_summed_by_sympy():
    answer = asked(
        "L ~ exponential(1/3); N ~ poisson(L); U ~ uniform([0, 1]); P(N >= L | 2*U <= L)"
    )
    assert "Sum(" in answer.to_json()["value"]
    assert "≈ 0.4" in repr(answer)


def test_a_written_cdf_holds_at_the_end_of_its_piece():
    formula = asked("X ~ poisson(3/2); P(1/(1 + X^2) > c)").value
    assert formula.subs(sympy.Symbol("c"), 1) == 0  # 1/(1 + X^2) is at most 1


@pytest.mark.parametrize(
    ("question", "expected"), [("P(X > 1 | Y = y)", "exp(-1/y)"), ("E(X | Y = y)", "y")]
)
def test_an_observed_scale_takes_its_sign_from_the_rate(question, expected):
    # Given Y = y, X is exponential with mean y.
    joint = "(X, Y) ~ density(exp(-x/y)*exp(-y)/y for x in (0, oo), y in (0, oo))"
    assert asked(f"{joint}; {question}").value == sympy.sympify(expected)
