"""Functions of one variable and of two, and equal spellings of one event."""

import math

import numpy as np

from .laws import CONTINUOUS, COUNTS, fixed
from .quadrature import chance, crossings, integral, is_count, mean, ratio
from .questions import POSITIVE, REAL, Question, numbers

LIGHT = ["uniform", "triangular", "beta", "exponential", "scale", "normal", "laplace", "rayleigh"]
ABOVE_ZERO = ["triangular", "beta", "exponential", "gamma", "scale", "rayleigh", "geometric"]
PLAIN = [
    "uniform",
    "uniform",
    "exponential",
    "exponential",
    "normal",
    "scale",
    "geometric",
    "poisson",
]
HALVES = [k / 2 for k in range(-6, 11)]
INTEGERS = range(-70, 120)

# Each function, with the places where it bends or jumps.
OF_ANY = {
    "2*X - 1": (lambda x: 2 * x - 1, []),
    "1 - X": (lambda x: 1 - x, []),
    "X^2": (lambda x: x**2, []),
    "X^3": (lambda x: x**3, []),
    "X*(2 - X)": (lambda x: x * (2 - x), []),
    "X^3 - X": (lambda x: x**3 - x, []),
    "abs(X - 1)": (lambda x: abs(x - 1), [1]),
    "abs(X^2 - 1)": (lambda x: abs(x**2 - 1), [-1, 1]),
    "min(X, 1)": (lambda x: np.minimum(x, 1), [1]),
    "max(X - 1, 0)": (lambda x: np.maximum(x - 1, 0), [1]),
    "max(X, X^2)": (lambda x: np.maximum(x, x**2), [0, 1]),
    "(if X > 1 then X else -X)": (lambda x: np.where(x > 1, x, -x), [1]),
    "exp(-abs(X))": (lambda x: np.exp(-abs(x)), [0]),
    "exp(-X^2)": (lambda x: np.exp(-(x**2)), []),
    "1/(1 + X^2)": (lambda x: 1 / (1 + x**2), []),
    "atan(X)": (np.arctan, []),
    "sin(X)": (np.sin, INTEGERS),
    "cos(2*X)": (lambda x: np.cos(2 * x), INTEGERS),
    "floor(X)": (np.floor, INTEGERS),
    "(X mod 2)": (lambda x: x % 2, INTEGERS),
    "(X - floor(X))": (lambda x: x % 1, INTEGERS),
}
OF_POSITIVE = {
    "sqrt(X)": (np.sqrt, []),
    "log(X)": (np.log, []),
    "X*log(X)": (lambda x: x * np.log(x), []),
    "1/(1 + X)": (lambda x: 1 / (1 + x), []),
    "X/(1 + X)": (lambda x: x / (1 + x), []),
    "2^(-X)": (lambda x: 2.0**-x, []),
    "X*exp(-X)": (lambda x: x * np.exp(-x), []),
}
# Each function, with the x at which it may pass the level c for a given y.
OF_TWO = {
    "X + Y": (lambda x, y: x + y, lambda y, c: [c - y]),
    "X - 2*Y": (lambda x, y: x - 2 * y, lambda y, c: [c + 2 * y]),
    "X*Y": (lambda x, y: x * y, lambda y, c: [c / y]),
    "X/(1 + abs(Y))": (lambda x, y: x / (1 + abs(y)), lambda y, c: [c * (1 + abs(y))]),
    "abs(X - Y)": (lambda x, y: abs(x - y), lambda y, c: [y - c, y + c]),
    "min(X, Y)": (np.minimum, lambda y, c: [c]),
    "max(X, 2*Y)": (lambda x, y: np.maximum(x, 2 * y), lambda y, c: [c]),
    "X - Y^2": (lambda x, y: x - y * y, lambda y, c: [c + y * y]),
    "X^2 + Y^2": (lambda x, y: x * x + y * y, lambda y, c: np.sqrt(c - y * y) * np.array([-1, 1])),
}
LESS = [
    "X < Y", "X - Y < 0", "X/Y < 1", "log(X) < log(Y)", "not X >= Y", "X^2 < Y^2", "1/X > 1/Y",
    "exp(-X) > exp(-Y)", "X/(X + Y) < 1/2", "min(X, Y) < Y", "sqrt(X) < sqrt(Y)", "max(X, Y) != X",
    "abs(X - Y) > X - Y", "floor(X/Y) = 0",
]  # fmt: skip


def _function(rng):
    if rng.random() < 0.3:
        return fixed(rng, ABOVE_ZERO), rng.choice(list(OF_POSITIVE.items()))
    return fixed(rng, LIGHT + COUNTS), rng.choice(list(OF_ANY.items()))


def means_of_one(rng):
    (text, law), (term, (function, cuts)) = _function(rng)

    def given(c):
        return ratio(mean(law, lambda x: function(x) * (x <= c), [c, *cuts]), law.cdf(c))

    def square(c):
        return mean(law, lambda x: (function(x) - c) ** 2, cuts)

    question, oracle = rng.choice(
        [
            (f"E({term})", lambda c: mean(law, function, cuts)),
            (f"E(({term} - $c)^2)", square),
            (f"E({term} | X <= $c)", given),
        ]
    )
    return Question(f"X ~ {text}\n{question}?", oracle, {"c": POSITIVE})


def events_of_one(rng):
    (text, law), (term, (function, _)) = _function(rng)
    sign, holds = rng.choice([("<", np.less), ("<=", np.less_equal), (">", np.greater)])

    def oracle(c, floor=-math.inf):
        cuts = [*crossings(function, c), *crossings(lambda x: -function(x), -c), floor, *HALVES]
        return chance(law, lambda x: holds(function(x), c) & (x > floor), cuts)

    levels = numbers("-1 -1/2 1/4 1/2 1 2")
    if rng.random() < 0.3:
        return Question(
            f"X ~ {text}\nP({term} {sign} $c | X > 1/2)?",
            lambda c: ratio(oracle(c, 0.5), law.sf(0.5)),
            {"c": levels},
        )
    return Question(f"X ~ {text}\nP({term} {sign} $c)?", oracle, {"c": levels})


def events_of_two(rng):
    (first, x), (second, y) = fixed(rng, PLAIN), fixed(rng, PLAIN)
    term, (function, cuts) = rng.choice(list(OF_TWO.items()))
    sign, holds = rng.choice([("<", np.less), ("<=", np.less_equal), (">", np.greater)])

    def oracle(c):
        bends = [*HALVES, c / 2]
        if is_count(x) and not is_count(y):
            # With the count outside, the inner probability is exact and nothing jumps.
            def inner(k):
                places = crossings(lambda v: function(k, v), c)
                places += crossings(lambda v: -function(k, v), -c)
                return chance(y, lambda v: holds(function(k, v), c), places)

            return mean(x, inner)
        return mean(y, lambda v: chance(x, lambda u: holds(function(u, v), c), cuts(v, c)), bends)

    return Question(f"X ~ {first}\nY ~ {second}\nP({term} {sign} $c)?", oracle, {"c": REAL})


def means_of_two(rng):

    (first, x), (second, y) = fixed(rng, PLAIN), fixed(rng, PLAIN)

    def least():
        cuts = INTEGERS if is_count(x) or is_count(y) else HALVES
        above = integral(lambda t: x.sf(t) * y.sf(t), 0, 119, cuts)
        return above - integral(lambda t: 1 - x.sf(t) * y.sf(t), -40, 0, HALVES)

    question, oracle = rng.choice(
        [
            ("E(min(X, Y))", least),
            ("E(max(X, Y))", lambda: x.mean() + y.mean() - least()),
            ("E(abs(X - Y))", lambda: x.mean() + y.mean() - 2 * least()),
            ("Var(X*Y)", lambda: x.moment(2) * y.moment(2) - (x.mean() * y.mean()) ** 2),
            ("cov(X + Y, X*Y)", lambda: x.var() * y.mean() + y.var() * x.mean()),
            (
                "E(Y | X <= Y)",
                lambda: ratio(
                    mean(y, lambda v: v * x.cdf(v), _steps(x)), mean(y, x.cdf, _steps(x))
                ),
            ),
        ]
    )
    return Question(f"X ~ {first}\nY ~ {second}\n{question}?", oracle)


def _steps(law):
    return INTEGERS if is_count(law) else HALVES


def spellings(rng):
    names = [*ABOVE_ZERO, "pareto", "weibull", "lognormal"]
    (first, x), (second, y) = fixed(rng, names), fixed(rng, names)
    return Question(
        f"X ~ {first}\nY ~ {second}\nP({rng.choice(LESS)})?", lambda: mean(x, y.sf, _steps(y))
    )


def transforms(rng):
    """The law of a monotone function, by the change of variable."""
    positive = rng.random() < 0.5
    text, law = fixed(rng, ABOVE_ZERO[:-1] if positive else CONTINUOUS)
    # Each function with its inverse, the inverse's slope, and the least value that it takes.
    maps = [
        ("3 - 2*X", lambda v: (3 - v) / 2, lambda v: -0.5, -math.inf),
        ("X/2 + 1", lambda v: 2 * v - 2, lambda v: 2, -math.inf),
        ("exp(X)", np.log, lambda v: 1 / v, 0),
        ("X^3", np.cbrt, lambda v: abs(v) ** (-2 / 3) / 3, -math.inf),
    ]
    if positive:
        maps += [
            ("1/X", lambda v: 1 / v, lambda v: -1 / v**2, 0),
            ("-log(X)", lambda v: np.exp(-v), lambda v: -np.exp(-v), -math.inf),
            ("sqrt(X)", np.square, lambda v: 2 * v, 0),
            ("X^2", np.sqrt, lambda v: 0.5 / v**0.5, 0),
        ]
    term, inverse, slope, least = rng.choice(maps)

    def density(x):
        return law.pdf(inverse(x)) * abs(slope(x)) if x > least else 0

    def cdf(x):
        if x <= least:
            return 0
        return law.cdf(inverse(x)) if slope(x) > 0 else law.sf(inverse(x))

    name, oracle = rng.choice([("density", density), ("cdf", cdf)])
    points = numbers("-9/7 -1/7 2/7 6/7 10/7 23/7")
    return Question(f"X ~ {text}\n{name}({term})?", oracle, free={"x": points})
