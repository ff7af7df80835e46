"""Values of a symbol at which one piece, root or power of a formula behaves differently."""

import math
from fractions import Fraction

import pytest
import sympy

import exactprob as ep

UNIFORM = "X ~ uniform([0, 1])"
P, Q = sympy.symbols("p q")


def asked(program):
    [answer] = ep.solve(program.replace("; ", "\n") + "?")
    return answer


@pytest.mark.parametrize(
    "program",
    ["(if t > 0 then sqrt(t) else t) >= 0", f"{UNIFORM}; P(X^2 < t) + t >= 0"],
)
def test_a_root_in_one_piece_says_nothing_of_the_others(program):
    # Below 0 each of these is t itself.
    assert "yes exactly when t >= 0" in repr(asked(program))


def test_a_solution_may_lie_where_another_piece_has_no_root():
    assert asked(f"{UNIFORM}; solve P(X^2 < t) + t = -1 for t").value == sympy.FiniteSet(-1)


@pytest.mark.parametrize("value", ["X^c", "exp(c*X)", "1 + sin(c*X/9)"])
def test_a_function_that_a_symbol_makes_flat_ties_with_its_level(value):
    answer = asked(f"assume -1 <= c <= 1; {UNIFORM}; P({value} = 1)")
    assert [answer.at({"c": c}) for c in (-1, 0, 1)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("sqrt(1 - exp(-2))", math.sqrt(1 - math.exp(-2))),
        # E|X - 1| is 2/e, and E(X - 1)^2 is 1.
        ("X ~ exponential(1); sd(abs(X - 1))", math.sqrt(1 - 4 * math.exp(-2))),
        (f"{UNIFORM}; A ~ bernoulli(1/2); E(if A then (X > 1/3) else 1/2)", (2 / 3 + 1 / 2) / 2),
    ],
)
def test_values_that_mix_forms(program, expected):
    assert float(asked(program)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("program", "proviso"),
    [
        ("A ~ bernoulli(p); X ~ binomial(n, 1/2); smallest n with P(X > 0 | A) > 0.9", (P, 0)),
        ("B ~ bernoulli(q); argmax n*P(B | B) over n in 1..5", (Q, 0)),
        ("A ~ bernoulli(1/2); C ~ bernoulli(q); vary P(A) ~ beta(2, 3); E(P(A | C))", (Q, 0)),
        ("A ~ bernoulli(1/2); C ~ bernoulli(q); vary P(A) ~ beta(2, 3); sobol P(A | C)", (Q, 0)),
        ("X ~ geometric(p); A ~ bernoulli(1/2); P(A | X >= t)", (P, 1)),
    ],
)
def test_a_condition_that_can_be_impossible_leaves_a_proviso(program, proviso):
    assert asked(program).conditions == [sympy.Ne(*proviso)]


def test_a_claim_that_holds_only_where_it_is_undefined_is_false():
    answer = asked("A, B ~ bernoulli(p); P(not B | not A) = 0")
    assert (answer.value, answer.conditions) == (False, [sympy.Ne(P, 1)])


@pytest.mark.parametrize(
    ("program", "root"),
    [
        ("X ~ binomial(n, p); solve P(X = 0) = 0 for p", 1),
        (
            "X ~ chain(0, {0: {0: 1 - p, 1: p}, 1: {0: q, 1: 1 - q}}); solve P(ever(X = 1)) = 0 for p",
            0,
        ),
    ],
)
def test_a_point_that_the_formula_leaves_out_is_solved_beside_another_symbol(program, root):
    answer = asked(program)
    assert (answer.value, answer.conditions) == (sympy.FiniteSet(root), [])


def test_a_normalising_constant_ranges_only_over_laws():
    # The total of r^k is finite just for r < 1, and c is then 1 - r.
    answer = asked("assume 0 <= r <= 2; X ~ mass(c*r^k for k in 0..oo); range c")
    assert (answer.low, answer.high) == (0, 1)


@pytest.mark.parametrize(("n", "p", "expected"), [(3, 1, 0), (1, 1, 1), (2, Fraction(1, 2), 0.5)])
def test_a_formula_has_the_value_that_it_is_printed_with(n, p, expected):
    assert asked("X ~ binomial(n, p); P(X = 1)").at({"n": n, "p": p}) == expected


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("solve max(log(c), 1) = 1 for c", sympy.Interval.Lopen(0, sympy.E)),
        ("solve exp(2*log(c)) = 4 for c", sympy.FiniteSet(2)),
        # The logarithm rules out c <= 0, though it cancels.
        ("solve (if c > 0 then sqrt(c) else c) <= exp(log(c)) for c", sympy.Interval(1, sympy.oo)),
    ],
)
def test_a_logarithm_bounds_the_solutions(program, expected):
    assert asked(program).value == expected


@pytest.mark.parametrize(
    "claim", ["E(X) > 2", "E(X) - 2 > 0", "2*E(X) > 4", "-E(X)/2 < -1", "min(E(X), 3) > 2"]
)
def test_an_infinite_mean_counts_however_the_claim_is_spelled(claim):
    # The mean is a/(a - 1) for a > 1, and infinite below.
    assert asked(f"X ~ pareto(1, a); solve {claim} for a").value == sympy.Interval.open(0, 2)


@pytest.mark.parametrize("term", ["E(X) - E(X)", "0*E(X)"])
def test_an_infinite_mean_does_not_cancel(term):
    assert isinstance(asked(f"X ~ pareto(1, 1); {term}").error, ep.UndefinedError)


def test_an_infinite_mean_takes_the_sign_of_its_factor():
    # E(exp(c*X)) is 1/(1 - c) below 1, and infinite from there on.
    answer = asked("X ~ exponential(1); solve E(exp(c*X))*max(c, 0) > 1 for c")
    assert answer.value == sympy.Interval.open(sympy.Rational(1, 2), sympy.oo)


def test_a_piece_is_not_merged_into_one_whose_root_it_lacks():
    # At c <= 0 the minimum is constant, so its sd is 0.
    [condition] = asked(f"{UNIFORM}; sd(min(X, c)) <= t").conditions
    assert any(case.subs({"c": -1, "t": 1}) is sympy.true for case in condition.args[:1])


def test_a_counterexample_avoids_a_divisor_that_cancelled():
    assert asked("prove c/c < 1/2").value is False


def test_a_branch_that_is_plainly_not_taken_need_have_no_value():
    assert asked("f(x) = if x > 0 then x*log(x) else 0; f(0) + f(1)").value == 0
    assert asked("f(x) = if x >= 0 then log(x) else 0; f(0)").error


@pytest.mark.parametrize(
    "event",
    ["A*(A + B) <= 1", "A*(B + 1) < 2", "A*B <= 1", "(A - 1)*(B - 1) < -1", "A^2 + B^2 > 1"],
)
def test_a_bound_on_a_count_that_has_no_value_at_some_other_count(event):
    def mass(k):
        return math.exp(-1) / math.factorial(k)

    holds = eval(f"lambda A, B: {event.replace('^', '**')}")
    expected = sum(mass(a) * mass(b) for a in range(30) for b in range(30) if holds(a, b))
    assert float(asked(f"A, B ~ poisson(1); P({event})")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "program",
    [
        f"{UNIFORM}; E(sqrt(p)*X)",
        f"{UNIFORM}; P(X < sqrt(p))",
        "X ~ die(3); E(if X > 1 then sqrt(p) else 0)",
    ],
)
def test_a_root_beside_a_variable_bounds_its_symbol(program):
    assert asked(program).conditions == [P >= 0]
