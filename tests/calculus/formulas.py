"""Laws given by a formula: densities, cdfs with atoms, mass functions, and joint ones."""

import math

from .quadrature import TERMS, integral, ratio
from .questions import POSITIVE, REAL, WHOLE, Question

DENSITIES = [
    ("x^2", "[0, 3]", lambda x: x * x, 0, 3),
    ("(1 - x^2)", "[-1, 1]", lambda x: 1 - x * x, -1, 1),
    ("abs(x)", "[-1, 2]", abs, -1, 2),
    ("(if x < 1 then x else 1/2)", "[0, 3]", lambda x: x if x < 1 else 0.5, 0, 3),
    ("x^-4", "[1, oo)", lambda x: x**-4, 1, math.inf),
    ("1/x", "[1/2, 3]", lambda x: 1 / x, 0.5, 3),
    ("1/sqrt(x)", "(0, 2]", lambda x: x**-0.5, 0, 2),
    ("x*exp(-2*x)", "(0, oo)", lambda x: x * math.exp(-2 * x), 0, math.inf),
    ("exp(-abs(x - 1))", "(-oo, oo)", lambda x: math.exp(-abs(x - 1)), -math.inf, math.inf),
    ("x^2*exp(-x^2)", "(-oo, oo)", lambda x: x * x * math.exp(-x * x), -math.inf, math.inf),
    ("sin(x)", "[0, pi]", math.sin, 0, math.pi),
    ("(-log(x))", "(0, 1)", lambda x: -math.log(x), 0, 1),
    ("sqrt(4 - x^2)", "[-2, 2]", lambda x: math.sqrt(4 - x * x), -2, 2),
    ("(1 + x)^-5", "[0, oo)", lambda x: (1 + x) ** -5, 0, math.inf),
    ("1/(1 + x^2)", "[-1, 3]", lambda x: 1 / (1 + x * x), -1, 3),
]
# Each cdf with its atoms, and the density and range of the rest.
CDFS = [
    ("1 - exp(-x)/2 for x in [0, oo)", {0: 1 / 2}, lambda x: math.exp(-x) / 2, 0, math.inf),
    (
        "if x < 1 then x/4 else (x + 1)/3 for x in [0, 2]",
        {1: 5 / 12},
        lambda x: 1 / 4 if x < 1 else 1 / 3,
        0,
        2,
    ),
    (
        "if x < 2 then (x + 2)/6 else 1 for x in [-1, 2]",
        {-1: 1 / 6, 2: 1 / 3},
        lambda x: 1 / 6,
        -1,
        2,
    ),
    ("1 - 1/(2*x^3) for x in [1, oo)", {1: 1 / 2}, lambda x: 1.5 / x**4, 1, math.inf),
]
MASSES = [
    ("k/2^k", 1, lambda k: k / 2**k),
    ("(k + 1)^2/3^k", 0, lambda k: (k + 1) ** 2 / 3**k),
    ("1/(k*2^k)", 1, lambda k: 1 / (k * 2**k)),
    ("2^k/factorial(k)", 1, lambda k: 2**k / math.factorial(k)),
    ("(1/2^k + 1/3^k)", 2, lambda k: 2**-k + 3**-k),
    ("2^(-abs(k - 2))", -1, lambda k: 2 ** -abs(k - 2)),
]
# Each question is the mean of a function, given an event.
ASKED = {
    "E(X)": (lambda x, c: x, lambda x, c: True),
    "E((X - $c)^2)": (lambda x, c: (x - c) ** 2, lambda x, c: True),
    "E(abs(X - $c))": (lambda x, c: abs(x - c), lambda x, c: True),
    "E(min(X, $c))": (min, lambda x, c: True),
    "P(X <= $c)": (lambda x, c: x <= c, lambda x, c: True),
    "P(X < $c)": (lambda x, c: x < c, lambda x, c: True),
    "P(X = $c)": (lambda x, c: x == c, lambda x, c: True),
    "P(abs(X) >= $c)": (lambda x, c: abs(x) >= c, lambda x, c: True),
    "E(X | X > $c)": (lambda x, c: x, lambda x, c: x > c),
    "P(X >= 1 | X <= $c)": (lambda x, c: x >= 1, lambda x, c: x <= c),
}


def given(rng):
    kind = rng.choice(["density", "density", "cdf", "mass"])
    if kind == "density":
        formula, span, density, low, high = rng.choice(DENSITIES)
        text, atoms = f"z*{formula} for x in {span}", {}
    elif kind == "cdf":
        text, atoms, density, low, high = rng.choice(CDFS)
    else:
        formula, start, mass = rng.choice(MASSES)
        text, atoms = f"z*{formula} for k in {start}..oo", {k: mass(k) for k in range(start, TERMS)}
        density, low, high = None, 0, 0
    question, (function, event) = rng.choice(list(ASKED.items()))

    def oracle(c):
        def total(term):
            spread = integral(lambda x: term(x) * density(x), low, high, [0, 1, c, -c])
            return spread + sum(term(x) * mass for x, mass in atoms.items())

        return ratio(total(lambda x: function(x, c) * event(x, c)), total(lambda x: event(x, c)))

    return Question(f"X ~ {kind}({text})\n{question}?", oracle, {"c": REAL})


WEIGHTS = {
    "1": lambda x, y: 1,
    "x*y": lambda x, y: x * y,
    "(x + y)": lambda x, y: x + y,
    "(x^2 + y/2)": lambda x, y: x * x + y / 2,
    "exp(-x - 2*y)": lambda x, y: math.exp(-x - 2 * y),
}
REGIONS = {
    "x in [0, 1], y in [0, 2]": (1, lambda x: 0, lambda x: 2),
    "x in [0, 2], y in [0, 2 - x]": (2, lambda x: 0, lambda x: 2 - x),
    "x in [0, 2], y in [0, x]": (2, lambda x: 0, lambda x: x),
    "x in [0, 1], y in [x^2, 1]": (1, lambda x: x * x, lambda x: 1),
    "x in [0, 2], y in [x, x + 1]": (2, lambda x: x, lambda x: x + 1),
}
JOINTLY = {
    "E(X*Y)": (lambda x, y, c: x * y, lambda x, y, c: True),
    "E(max(X, Y))": (lambda x, y, c: max(x, y), lambda x, y, c: True),
    "P(X + Y <= $c)": (lambda x, y, c: x + y <= c, lambda x, y, c: True),
    "P(X*Y < $c)": (lambda x, y, c: x * y < c, lambda x, y, c: True),
    "P(Y > $c*X)": (lambda x, y, c: y > c * x, lambda x, y, c: True),
    "E(X | Y < $c)": (lambda x, y, c: x, lambda x, y, c: y < c),
}


def joint(rng):
    formula, weight = rng.choice(list(WEIGHTS.items()))
    region, (end, low, high) = rng.choice(list(REGIONS.items()))
    model = f"(X, Y) ~ density(z*{formula} for {region})\n"
    question, (function, event) = rng.choice(list(JOINTLY.items()))

    def over_region(c):
        def total(term):
            def strip(x):
                cuts = [x, c, c - x, c / x, c * x]
                return integral(lambda y: term(x, y, c) * weight(x, y), low(x), high(x), cuts)

            return integral(strip, 0, end, [c, c / 2, 1])

        return ratio(total(lambda *point: function(*point) * event(*point)), total(event))

    def on_line(c):
        if c == end:
            return None
        if c > end:
            return math.nan
        part = integral(lambda y: y * weight(c, y), low(c), high(c))
        return ratio(part, integral(lambda y: weight(c, y), low(c), high(c)))

    if rng.random() < 0.2:
        return Question(model + "E(Y | X = $c)?", on_line, {"c": POSITIVE})
    return Question(f"{model}{question}?", over_region, {"c": POSITIVE})


def joint_counts(rng):
    formula, weight = rng.choice(
        [
            ("1/(2^i*3^j)", lambda i, j: 2**-i * 3**-j),
            ("(i + j)/2^(i + j)", lambda i, j: (i + j) / 2 ** (i + j)),
            ("1/(3^i*factorial(j))", lambda i, j: 3**-i / math.factorial(j)),
        ]
    )
    span, inside = rng.choice([("0..oo", lambda i, j: True), ("0..i", lambda i, j: j <= i)])
    question, (function, event) = rng.choice(list(JOINTLY.items()))

    def oracle(c):
        cells = [(i, j) for i in range(60) for j in range(60) if inside(i, j) and event(i, j, c)]
        part = sum(weight(i, j) * function(i, j, c) for i, j in cells)
        return ratio(part, sum(weight(i, j) for i, j in cells))

    model = f"(X, Y) ~ mass(z*{formula} for i in 0..oo, j in {span})"
    return Question(f"{model}\n{question}?", oracle, {"c": WHOLE})
