"""Each named law beside scipy's, and questions on one law alone."""

import math
from collections.abc import Callable
from string import Template
from typing import NamedTuple

from scipy import stats

from .quadrature import chance, integral, is_count, mean, ratio
from .questions import COUNT, POSITIVE, REAL, SHARE, UNDEFINED, Question, numbers


class Law(NamedTuple):
    text: str
    scipy: Callable
    a: list
    b: list = COUNT
    moments: Callable = lambda a, b: math.inf  # the moments of lower order than this are finite


LAWS = {
    "uniform": Law("uniform([$a, $a + $b])", stats.uniform, REAL, POSITIVE),
    "triangular": Law(
        "triangular(0, $a, $a + $b)", lambda a, b: stats.triang(a / (a + b), 0, a + b), POSITIVE
    ),
    "beta": Law("beta($a, $b)", stats.beta, POSITIVE, POSITIVE),
    "exponential": Law("exponential($a)", lambda a, b: stats.expon(0, 1 / a), POSITIVE),
    "mean": Law("exponential(mean = $a)", lambda a, b: stats.expon(0, a), POSITIVE),
    "gamma": Law("gamma($a, rate = $b)", lambda a, b: stats.gamma(a, 0, 1 / b), POSITIVE),
    "scale": Law("gamma($a, scale = $b)", lambda a, b: stats.gamma(a, 0, b), COUNT, POSITIVE),
    "weibull": Law("weibull($a, scale = $b)", lambda a, b: stats.weibull_min(a, 0, b), POSITIVE),
    "rayleigh": Law("rayleigh($a)", lambda a, b: stats.rayleigh(0, a), POSITIVE),
    "pareto": Law(
        "pareto($a, $b)", lambda a, b: stats.pareto(b, 0, a), POSITIVE, moments=lambda a, b: b
    ),
    "normal": Law("normal($a, sd = $b)", stats.norm, REAL, POSITIVE),
    "variance": Law("normal($a, var = $b)", lambda a, b: stats.norm(a, b**0.5), REAL),
    "lognormal": Law(
        "lognormal($a, sd = $b)", lambda a, b: stats.lognorm(b, 0, math.exp(a)), REAL, SHARE
    ),
    "chi_squared": Law("chi_squared($a)", lambda a, b: stats.chi2(a), COUNT),
    "student_t": Law("student_t($a)", lambda a, b: stats.t(a), COUNT, moments=lambda a, b: a),
    "fisher_f": Law("fisher_f($a, $b)", stats.f, COUNT, numbers("2 3 6 9"), lambda a, b: b / 2),
    "cauchy": Law("cauchy($a, $b)", stats.cauchy, REAL, POSITIVE, lambda a, b: 1),
    "laplace": Law("laplace($a, $b)", stats.laplace, REAL, POSITIVE),
    "logistic": Law("logistic($a, $b)", stats.logistic, REAL, POSITIVE),
    "geometric": Law("geometric($a)", lambda a, b: stats.geom(a), SHARE),
    "poisson": Law("poisson($a)", lambda a, b: stats.poisson(a), POSITIVE),
    "negative_binomial": Law(
        "negative_binomial($b, $a)", lambda a, b: stats.nbinom(b, a, loc=b), SHARE
    ),
    "binomial": Law("binomial($b, $a)", lambda a, b: stats.binom(b, a), SHARE),
}
COUNTS = ["geometric", "poisson", "negative_binomial", "binomial"]
CONTINUOUS = [name for name in LAWS if name not in COUNTS]


def fixed(rng, names):
    """One of these laws with numbers for its parameters: its text, and scipy's law."""
    law = LAWS[rng.choice(names)]
    a, b = rng.choice(law.a), rng.choice(law.b)
    return Template(law.text).substitute(a=a, b=b), law.scipy(float(a), float(b))


def _density(law, x):
    if is_count(law):
        return law.pmf(x)
    return None if x in law.support() else law.pdf(x)


def _about(law, question, oracle, free=None, **choices):
    return Question(
        f"X ~ {law.text}\n{question}?",
        lambda a, b, **rest: oracle(law.scipy(a, b), **rest),
        {"a": law.a, "b": law.b, **choices},
        free or {},
    )


def shapes(rng):
    name = rng.choice(list(LAWS))
    law = LAWS[name]
    options = [
        _about(law, "P(X <= $c)", lambda x, c: x.cdf(c), c=REAL),
        _about(law, "P(X >= $c)", lambda x, c: chance(x, lambda v: v >= c, [c]), c=REAL),
        _about(law, "cdf(X)", lambda law, x: law.cdf(x), {"x": REAL}),
        _about(law, "P(X > $c + 1 | X > $c)", lambda x, c: ratio(x.sf(c + 1), x.sf(c)), c=REAL),
        _about(law, "quantile(X, $q)", lambda x, q: x.ppf(q - 1e-13), q=SHARE),
    ]
    if name in COUNTS:
        options.append(_about(law, "P(X = $x)", _density, x=REAL))
    else:
        options.append(_about(law, "density(X)", _density, {"x": REAL}))
        options.append(_about(law, "density(X = $x)", _density, x=REAL))
    return rng.choice(options)


def moments(rng):
    """Infinite and undefined ones too."""
    law, order = LAWS[rng.choice(list(LAWS))], rng.randint(1, 4)

    def raw(a, b):
        x = law.scipy(a, b)
        if order < law.moments(a, b):
            return x.moment(order)
        return UNDEFINED if order % 2 and x.support()[0] < 0 else math.inf

    def variance(a, b):
        if law.moments(a, b) <= 1:
            return None
        return law.scipy(a, b).var() if law.moments(a, b) > 2 else math.inf

    def tail(a, b):
        x = law.scipy(a, b)
        if law.moments(a, b) <= 1:
            return math.inf
        return ratio(mean(x, lambda v: v * (v > 1), [1, a]), x.sf(1))

    text, oracle = rng.choice(
        [(f"E(X^{order})", raw), ("Var(X)", variance), ("E(X | X > 1)", tail)]
    )
    return Question(f"X ~ {law.text}\n{text}?", oracle, {"a": law.a, "b": law.b})


def divergence(rng):
    """Means that are finite for only some values of a parameter."""
    inf = math.inf

    def gamma_power(a, c):
        return math.gamma(a + c) / math.gamma(a) if a + c > 0 else inf

    def geometric_power(a, c):
        step = c * a / (1 + a)
        return c / (1 + a) / (1 - step) if abs(step) < 1 else inf if c > 0 else UNDEFINED

    def log_mean(a, c):
        return integral(lambda x: math.log(x) / a, 0, a) + c

    program, oracle = rng.choice(
        [
            ("X ~ exponential($a)\nE(exp($c*X))", lambda a, c: a / (a - c) if c < a else inf),
            (
                "X ~ exponential($a)\nE(-X*exp($c*X))",
                lambda a, c: -a / (a - c) ** 2 if c < a else -inf,
            ),
            ("X ~ gamma($a, rate = 1)\nE(X^$c)", gamma_power),
            ("X ~ uniform([0, $a])\nE(X^$c)", lambda a, c: a**c / (c + 1) if c > -1 else inf),
            ("X ~ uniform([0, $a])\nE(log(X) + $c)", log_mean),
            ("X ~ geometric(1/(1 + $a))\nE($c^X)", geometric_power),
            (
                "X ~ normal(0, var = $a)\nE(exp($c*X^2))",
                lambda a, c: (1 - 2 * a * c) ** -0.5 if 2 * a * c < 1 else inf,
            ),
            ("X ~ normal($c, sd = $a)\nE(1/X)", lambda a, c: UNDEFINED),
            ("X ~ normal($c, sd = $a)\nE(1/X^2)", lambda a, c: inf),
            ("X, Y ~ normal(0, sd = $a)\nE(X/Y + $c)", lambda a, c: UNDEFINED),
            ("X, Y ~ exponential($a)\nE(X/Y + $c)", lambda a, c: inf),
            ("X, Y ~ pareto(1, $a)\nE(X - Y + $c)", lambda a, c: c if a > 1 else UNDEFINED),
            (
                "X, Y ~ pareto(1, $a)\nE(min(X, Y))",
                lambda a, c: 2 * a / (2 * a - 1) if a > 0.5 else inf,
            ),
            ("X ~ cauchy($c, $a)\nE(min(X, 0))", lambda a, c: -inf),
            ("X ~ cauchy(0, $a)\nY ~ normal(X, 1)\nE(Y + $c)", lambda a, c: UNDEFINED),
            ("X ~ cauchy(0, $a)\nY ~ normal(0, 1)\nE(X*Y + $c)", lambda a, c: UNDEFINED),
            ("R ~ gamma($a, rate = 1)\nX ~ exponential(R)\nE(X)", lambda a, c: gamma_power(a, -1)),
            ("R ~ beta($a, 1)\nX ~ geometric(R)\nE(X)", lambda a, c: a / (a - 1) if a > 1 else inf),
            (
                "X ~ laplace(0, 1/$a)\nE(exp($c*X))",
                lambda a, c: a * a / (a * a - c * c) if abs(c) < a else inf,
            ),
            ("X ~ lognormal(0, sd = $a)\nE(exp(X))", lambda a, c: inf),
        ]
    )
    return Question(program + "?", oracle, {"a": POSITIVE, "c": REAL})
