"""Continuous and endless variables: course questions beside sympy.stats, and three large cases.

Each tool answers each question once, in a process of its own that has answered one other question.
The time covers stating the model too. That question's answer is a sum, so that both
tools have paid for the modules that sympy loads when it first adds. Each reference is worked out apart.
"""

import math
import statistics
from fractions import Fraction

import numpy as np
import sympy
from sympy import Rational
from sympy.core.cache import clear_cache

import exactprob as ep

from .common import heading, isolated, ms, row, timed

PEER_SECONDS = 30
UNFINISHED = (sympy.Integral, sympy.Sum)
POINT = {
    "r": Rational(3, 2),
    "t": Rational(2, 5),
    "p": Rational(1, 3),
}  # where formulas are checked

# Each case has our program, the same in sympy.stats, and the reference.
# In both, `; ` ends a statement, and the last statement is the question.
CASES = {
    "Exponential tail": (
        "X ~ exponential(2); P(X > 1)",
        "X = Exponential('X', 2); P(X > 1)",
        "exp(-2)",
    ),
    "No memory": (
        "X ~ exponential(2); P(X > 4 | X > 3)",
        "X = Exponential('X', 2); P(X > 4, X > 3)",
        "exp(-2)",
    ),
    "Exponential variance, any rate": (
        "X ~ exponential(r); Var(X)",
        "X = Exponential('X', r); variance(X)",
        "1/r**2",
    ),
    "Race of two exponentials": (
        "X ~ exponential(2); Y ~ exponential(3); P(X < Y)",
        "X = Exponential('X', 2); Y = Exponential('Y', 3); P(X < Y)",
        "2/5",
    ),
    "Sum of two exponentials": (
        "X ~ exponential(1); Y ~ exponential(2); P(X + Y < 1)",
        "X = Exponential('X', 1); Y = Exponential('Y', 2); P(X + Y < 1)",
        "(1 - exp(-1))**2",
    ),
    "Later of two exponentials": (
        "X ~ exponential(1); Y ~ exponential(2); E(max(X, Y))",
        "X = Exponential('X', 1); Y = Exponential('Y', 2); E(Max(X, Y))",
        "1 + 1/2 - 1/3",
    ),
    "Payment above a deductible": (
        "X ~ exponential(1/5); E(max(X - 2, 0))",
        "X = Exponential('X', S(1)/5); E(Max(X - 2, 0))",
        "5*exp(-2/5)",
    ),
    "Exponential median": (
        "X ~ exponential(3); median(X)",
        "X = Exponential('X', 3); quantile(X)(S(1)/2)",
        "log(2)/3",
    ),
    "Normal interval": (
        "X ~ normal(100, sd = 15); P(85 < X < 130)",
        "X = Normal('X', 100, 15); P(And(X > 85, X < 130))",
        "(erf(2/sqrt(2)) + erf(1/sqrt(2)))/2",
    ),
    "Normal fourth moment": (
        "X ~ normal(1, sd = 2); E(X^4)",
        "X = Normal('X', 1, 2); E(X**4)",
        "1 + 6*4 + 3*16",
    ),
    "Normal mean distance": (
        "X ~ normal(0, 1); E(abs(X))",
        "X = Normal('X', 0, 1); E(Abs(X))",
        "sqrt(2/pi)",
    ),
    "Truncated normal mean": (
        "X ~ normal(0, 1); E(X | X > 1)",
        "X = Normal('X', 0, 1); E(X, X > 1)",
        "sqrt(2/pi)*exp(-1/2)/erfc(1/sqrt(2))",
    ),
    "Difference of normals": (
        "X ~ normal(5, sd = 3); Y ~ normal(0, sd = 4); P(X > Y)",
        "X = Normal('X', 5, 3); Y = Normal('Y', 0, 4); P(X > Y)",
        "(1 + erf(1/sqrt(2)))/2",
    ),
    "Normal generating function": (
        "X ~ normal(1, sd = 2); E(exp(t*X))",
        "X = Normal('X', 1, 2); E(exp(t*X))",
        "exp(t + 2*t**2)",
    ),
    "Normal prior, one reading": (
        "M ~ normal(10, sd = 2); X ~ normal(M, sd = 2); E(M | X = 12)",
        "M = Normal('M', 10, 2); N = Normal('N', 0, 2); E(M, Eq(M + N, 12))",
        "11",
    ),
    "Lognormal mean": (
        "X ~ lognormal(0, 1); E(X)",
        "X = LogNormal('X', 0, 1); E(X)",
        "exp(1/2)",
    ),
    "Gamma tail": (
        "X ~ gamma(3, rate = 2); P(X > 1)",
        "X = Gamma('X', 3, S(1)/2); P(X > 1)",
        "5*exp(-2)",
    ),
    "Chi-squared tail": (
        "X ~ chi_squared(4); P(X > 2)",
        "X = ChiSquared('X', 4); P(X > 2)",
        "2*exp(-1)",
    ),
    "Beta variance": ("X ~ beta(2, 3); Var(X)", "X = Beta('X', 2, 3); variance(X)", "1/25"),
    "Weibull mean": (
        "X ~ weibull(2, scale = 3); E(X)",
        "X = Weibull('X', 3, 2); E(X)",
        "3*sqrt(pi)/2",
    ),
    "Pareto mean in the tail": (
        "X ~ pareto(1, 3); E(X | X > 2)",
        "X = Pareto('X', 1, 3); E(X, X > 2)",
        "3",
    ),
    "Cauchy interval": (
        "X ~ cauchy(0, 1); P(abs(X) < 1)",
        "X = Cauchy('X', 0, 1); P(Abs(X) < 1)",
        "1/2",
    ),
    "Given density": (
        "X ~ density(x^2/9 for x in [0, 3]); Var(X)",
        "X = ContinuousRV(x, x**2/9, Interval(0, 3)); variance(X)",
        "27/5 - 81/16",
    ),
    "Sine of an angle": (
        "X ~ uniform([0, pi]); E(sin(X))",
        "X = Uniform('X', 0, pi); E(sin(X))",
        "2/pi",
    ),
    "Logarithm of a uniform": (
        "X ~ uniform([0, 1]); Var(log(X))",
        "X = Uniform('X', 0, 1); variance(log(X))",
        "1",
    ),
    "Density of a square": (
        "X ~ normal(0, 1); density(X^2 = 2)",
        "X = Normal('X', 0, 1); density(X**2)(2)",
        "exp(-1)/sqrt(4*pi)",
    ),
    "Two friends meet": (
        "X, Y ~ uniform([0, 60]); P(abs(X - Y) < 15)",
        "X = Uniform('X', 0, 60); Y = Uniform('Y', 0, 60); P(Abs(X - Y) < 15)",
        "7/16",
    ),
    "Product of uniforms": (
        "X, Y ~ uniform([0, 1]); P(X*Y < 1/2)",
        "X = Uniform('X', 0, 1); Y = Uniform('Y', 0, 1); P(X*Y < S(1)/2)",
        "(1 + log(2))/2",
    ),
    "Quarter disc": (
        "X, Y ~ uniform([0, 1]); P(X^2 + Y^2 < 1)",
        "X = Uniform('X', 0, 1); Y = Uniform('Y', 0, 1); P(X**2 + Y**2 < 1)",
        "pi/4",
    ),
    "A stick broken twice": (
        "X ~ uniform([0, 1]); Y ~ uniform([0, X]); Var(Y)",
        "X = Uniform('X', 0, 1); U = Uniform('U', 0, 1); variance(X*U)",
        "7/144",
    ),
    "Poisson tail": (
        "X ~ poisson(3); P(X > 2)",
        "X = Poisson('X', 3); P(X > 2)",
        "1 - 17*exp(-3)/2",
    ),
    "Poisson second moment, any mean": (
        "X ~ poisson(r); E(X^2)",
        "X = Poisson('X', r); E(X**2)",
        "r + r**2",
    ),
    "Sum of Poissons": (
        "X ~ poisson(1); Y ~ poisson(3); P(X + Y = 2)",
        "X = Poisson('X', 1); Y = Poisson('Y', 3); P(Eq(X + Y, 2))",
        "8*exp(-4)",
    ),
    "Geometric variance, any chance": (
        "X ~ geometric(p); Var(X)",
        "X = Geometric('X', p); variance(X)",
        "(1 - p)/p**2",
    ),
    "Poisson with a gamma mean": (
        "M ~ gamma(2, rate = 1); X ~ poisson(M); P(X = 1)",
        "M = Gamma('M', 2, 1); X = Poisson('X', M); P(Eq(X, 1))",
        "1/4",
    ),
}


def _large_cases():
    # The Irwin-Hall law.
    below = sum((-1) ** k * math.comb(100, k) * (45 - k) ** 100 for k in range(46))
    # A random walk X seen through noise Y. The reference is the Kalman filter.
    readings = np.random.default_rng(0).integers(-5, 6, 200).tolist()
    mean = variance = Fraction(0)
    for reading in readings:
        variance = (variance + 1) / (variance + 2)
        mean += variance * (reading - mean)
    steps = [f"X{i} ~ normal(X{i - 1}, 1); Y{i} ~ normal(X{i}, 1)" for i in range(1, 201)]
    seen = ", ".join(f"Y{i} = {reading}" for i, reading in enumerate(readings, 1))
    return {
        "The sum of 100 uniforms": (
            "R ~ repeat(100, uniform([0, 1])); P(sum(R) < 45)",
            Fraction(below, math.factorial(100)),
        ),
        "The median of 101 uniforms": (  # It is beta(51, 51).
            "R ~ repeat(101, uniform([0, 1])); Var(lowest(51, R)[51])",
            Fraction(1, 4 * 103),
        ),
        "A Gaussian chain of 200 observed steps": (
            f"X0 = 0; {'; '.join(steps)}; E(X200 | {seen})",
            mean,
        ),
    }


def _solved(program):
    answer = ep.solve(program.replace("; ", "\n") + "?")[-1]
    if answer.error:
        raise answer.error
    return answer.value


def _ours(program):
    _solved("W ~ gamma(2, rate = 5); E(W | W > 7) + P(W > 7)")
    clear_cache()
    return timed(_solved, program)


def _by_sympy(code, names):
    *statements, question = code.split("; ")
    exec("\n".join(statements), names)
    value = sympy.sympify(eval(question, names))
    return value.doit() if value.has(*UNFINISHED) else value


def _sympy(code):
    """The time, and the value if it is finished: an integral or a sum that is left is no answer."""
    from sympy import stats

    symbols = {name: sympy.Symbol(name, positive=True) for name in POINT}
    names = vars(sympy) | vars(stats) | symbols | {"x": sympy.Symbol("x")}
    _by_sympy("W = Gamma('W', 2, S(1)/5); E(W, W > 7) + P(W > 7)", names)
    clear_cache()
    try:
        seconds, value = timed(_by_sympy, code, names)
    except Exception:
        return None
    if value.has(*UNFINISHED, stats.Probability, stats.Expectation):
        return None
    return seconds, value


def _is_right(value, reference):
    gap = sympy.sympify(value) - sympy.sympify(reference)
    gap = gap.subs({symbol: POINT.get(symbol.name, symbol) for symbol in gap.free_symbols}).evalf(
        30
    )
    return bool(gap.is_number and gap.is_finite and abs(gap) < 1e-20)


def _beside_sympy(cases):
    heading("Question", "ms", "sympy.stats, ms", "sympy.stats ÷ ours")
    ratios = []
    for name in cases:
        program, code, reference = CASES[name]
        (ours, value), _ = isolated(_ours, program)
        assert _is_right(value, reference), name
        finished = isolated(_sympy, code, seconds=PEER_SECONDS)
        if finished is None:
            row(name, ms(ours), f"over {PEER_SECONDS} s", "")
        elif finished[0] is None:
            row(name, ms(ours), "no answer", "")
        elif not _is_right(finished[0][1], reference):
            row(name, ms(ours), "wrong", "")
        else:
            theirs = finished[0][0]
            ratios.append(theirs / ours)
            row(name, ms(ours), ms(theirs), f"{ratios[-1]:,.1f}")
    if ratios:
        row(
            f"**Geometric mean of {len(ratios)}**",
            "",
            "",
            f"**{statistics.geometric_mean(ratios):.1f}**",
        )
        row("**Least**", "", "", f"**{min(ratios):.1f}**")


def _large():
    heading("Large case", "s", "MB")
    for name, (program, reference) in _large_cases().items():
        (seconds, value), peak = isolated(_ours, program)
        assert value == reference, name
        row(name, f"{seconds:.2f}", f"{peak:.0f}")


def run(cases):
    # The large cases go first, since a process passes its peak memory on to those that it starts.
    if not cases:
        _large()
        print()
    _beside_sympy(cases or CASES)
