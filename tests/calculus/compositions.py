"""Terms and events built at random, on variables that may depend on each other.

The text of a term is also numpy code. It is summed over a grid of counts, or averaged over Sobol points.
"""

import functools
from string import Template

import numpy as np
from scipy import stats

from .laws import fixed
from .quadrature import UnsureError, ratio
from .questions import REAL, Question, numbers

NUMPY = {
    "min": np.minimum,
    "max": np.maximum,
    "floor": np.floor,
    "ceil": np.ceil,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "log": np.log,
}
FORMS = [
    "({} + {})", "({} - {})", "({} - {})", "({}*{})", "min({}, {})", "max({}, {})", "abs({})",
    "({})^2", "(2*{})", "(1 - {})",
]  # fmt: skip
OF_COUNTS = [*FORMS, "({} mod 2)", "({} mod 3)", "floor({}/2)", "ceil({}/4)"]
OF_REALS = [*FORMS, *FORMS, "floor({})", "exp({})", "sqrt(abs({}))", "({}/Y)", "log(abs({}) + 1)"]


def _term(rng, forms, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice("XY")
    second = _term(rng, forms, depth - 1) if rng.random() < 0.7 else rng.choice(["1", "2", "$c"])
    return rng.choice(forms).format(_term(rng, forms, depth - 1), second)


def _comparison(rng, forms, signs, depth):
    return f"{_term(rng, forms, depth)} {rng.choice(signs)} {rng.choice(['$c', '$c', '1', 'Y'])}"


def _computed(text, x, y, c):
    code = Template(text).substitute(c="c").replace("^", "**").replace("mod", "%")
    return eval(code, NUMPY | {"X": x, "Y": y, "c": c})


@functools.cache
def _sobol():
    return stats.qmc.Sobol(2, seed=0).random_base2(16).T


def composed_counts(rng):
    values = np.arange(70.0)
    x, y = np.meshgrid(values, values)
    first, law = fixed(rng, ["geometric", "poisson", "binomial"])
    while law.sf(60) > 1e-15:
        first, law = fixed(rng, ["geometric", "poisson", "binomial"])
    second, given = rng.choice(
        [
            ("geometric(2/3)", stats.geom(2 / 3)),
            ("poisson(1)", stats.poisson(1)),
            ("die(3)", stats.randint(1, 4)),
            ("binomial(X, 1/2)", stats.binom(x, 1 / 2)),
            ("uniform(0..X)", stats.randint(0, x + 1)),
        ]
    )
    masses, signs = law.pmf(x) * given.pmf(y), ["<", "<=", ">", "==", "!="]
    condition = _comparison(rng, OF_COUNTS, signs, 1) if rng.random() < 0.4 else "X >= 0"
    name, term = rng.choice(
        [("E", _term(rng, OF_COUNTS, 2)), ("P", _comparison(rng, OF_COUNTS, signs, 2))]
    )

    def oracle(c):
        kept = masses * _computed(condition, x, y, c)
        return ratio((kept * _computed(term, x, y, c)).sum(), kept.sum())

    return Question(
        f"X ~ {first}\nY ~ {second}\n{name}({term} | {condition})?", oracle, {"c": REAL}
    )


def composed_reals(rng):
    """Sobol points give only two or three digits, but they can follow any region."""
    u, v = _sobol()
    first, law = fixed(rng, ["uniform", "uniform", "exponential", "normal", "laplace", "binomial"])
    x = law.ppf(u)
    second, y = rng.choice(
        [
            ("uniform([0, 1])", v),
            ("uniform([-1, 2])", 3 * v - 1),
            ("exponential(1)", -np.log(v)),
            ("uniform([X - 1, X + 1])", x + 2 * v - 1),
            ("normal(X, 1)", x + stats.norm.ppf(v)),
        ]
    )
    # Rounding would decide a tie, so the levels are ones that no term takes with positive probability.
    condition = f"{_term(rng, FORMS, 1)} {rng.choice('<>')} {rng.choice(['3/7', '9/7'])}"
    condition = rng.choice([condition, "X > -99"])
    event = f"{_term(rng, OF_REALS, 2)} {rng.choice('<>')} $c + 1/7"
    name, term = rng.choice([("P", event), ("E", f"max(min({_term(rng, FORMS, 2)}, 2), -1)")])

    def oracle(c):
        kept = _computed(condition, x, y, c)
        if kept.mean() < 0.05:
            raise UnsureError
        return _computed(term, x, y, c)[kept].mean()

    program = f"X ~ {first}\nY ~ {second}\n{name}({term} | {condition})?"
    return Question(program, oracle, {"c": REAL}, tolerance=5e-3)


def folds(rng):
    """A function that takes a value at several places: its density, and X given that value."""
    text, law = fixed(rng, ["uniform", "exponential", "normal", "laplace", "triangular", "cauchy"])
    # Each function with the places at which it is v, and its slope.
    term, places, slope = rng.choice(
        [
            ("X^2", lambda v: [-np.sqrt(v), np.sqrt(v)], lambda x: 2 * x),
            ("abs(X - 1)", lambda v: [1 - v, 1 + v] if v > 0 else [], lambda x: 1),
            ("X*(2 - X)", lambda v: [1 - np.sqrt(1 - v), 1 + np.sqrt(1 - v)], lambda x: 2 - 2 * x),
            ("max(X, -2*X)", lambda v: [v, -v / 2] if v > 0 else [], lambda x: 1 if x > 0 else 2),
            ("1/X", lambda v: [1 / v], lambda x: x**-2),
            (
                "1/(1 + X^2)",
                lambda v: [-np.sqrt(1 / v - 1), np.sqrt(1 / v - 1)],
                lambda x: 2 * x / (1 + x * x) ** 2,
            ),
            ("log(abs(X))", lambda v: [-np.exp(v), np.exp(v)], lambda x: 1 / x),
        ]
    )

    def total(function, v):
        return sum(function(x) * law.pdf(x) / abs(slope(x)) for x in places(v) if np.isfinite(x))

    levels = numbers("-9/7 -1/7 2/7 6/7 10/7 23/7")
    if rng.random() < 0.4:
        return Question(
            f"X ~ {text}\ndensity({term})?", lambda x: total(lambda _: 1, x), free={"x": levels}
        )
    return Question(
        f"X ~ {text}\nE(X | {term} = $c)?",
        lambda c: ratio(total(lambda x: x, c), total(lambda _: 1, c)),
        {"c": levels},
    )
