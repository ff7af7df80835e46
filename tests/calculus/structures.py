"""Hierarchies, and the structures with a method of their own: normals, sums, samples and chains."""

import math
from fractions import Fraction

import numpy as np
from scipy import stats

from .laws import COUNTS, fixed
from .quadrature import TERMS, integral, is_count, mean, ratio
from .questions import COUNT, POSITIVE, REAL, WHOLE, Question, numbers

RATES = ["exponential", "scale", "gamma", "triangular", "beta"]
# Each law with its priors, scipy's family, and scipy's arguments for the parameter t.
LIKELIHOODS = [
    ("poisson(T)", RATES, stats.poisson, lambda t: (t,)),
    ("exponential(T)", RATES, stats.expon, lambda t: (0, 1 / t)),
    ("gamma(2, rate = T)", RATES, stats.gamma, lambda t: (2, 0, 1 / t)),
    ("uniform([0, T])", [*RATES, "pareto"], stats.uniform, lambda t: (0, t)),
    ("normal(T, 1)", ["normal", "uniform", "exponential", "poisson"], stats.norm, lambda t: (t, 1)),
    ("normal(0, var = 1/T)", ["scale", "exponential"], stats.norm, lambda t: (0, t**-0.5)),
    ("binomial(4, T)", ["beta"], stats.binom, lambda t: (4, t)),
    ("geometric(T)", ["beta"], stats.geom, lambda t: (t,)),
    ("binomial(T, 1/3)", COUNTS, stats.binom, lambda t: (t, 1 / 3)),
    ("gamma(T, rate = 2)", ["geometric"], stats.gamma, lambda t: (t, 0, 1 / 2)),
]


def hierarchies(rng):
    text, priors, family, arguments = rng.choice(LIKELIHOODS)
    first, prior = fixed(rng, priors)
    counted = hasattr(family, "pmf")
    density = family.pmf if counted else family.pdf
    other = rng.choice([1, 2]) if counted else rng.choice([0.25, 1.25])

    def posterior(function, *seen):
        def likelihood(t):
            return math.prod(density(x, *arguments(t)) for x in seen)

        if not counted and prior.support()[1] in seen:
            return None
        cuts = [*seen, 1]
        return ratio(
            mean(prior, lambda t: function(t) * likelihood(t), cuts), mean(prior, likelihood, cuts)
        )

    def below(c):
        return mean(prior, lambda t: family.cdf(c, *arguments(t)), [c])

    question, oracle = rng.choice(
        [
            ("P(X <= $c)", below),
            ("E(min(T, 9) | X = $c)", lambda c: posterior(lambda t: min(t, 9), c)),
            ("P(T > 1 | X = $c)", lambda c: posterior(lambda t: t > 1, c)),
            (
                f"E(exp(-T) | X = $c, Y = {other})",
                lambda c: posterior(lambda t: np.exp(-t), c, other),
            ),
            ("P(Y <= 1 | X = $c)", lambda c: posterior(lambda t: family.cdf(1, *arguments(t)), c)),
        ]
    )
    program = f"T ~ {first}\nX ~ {text}\nY ~ {text}\n{question}?"
    return Question(program, oracle, {"c": WHOLE if counted else POSITIVE})


def _combination(weights):
    return " + ".join(f"({weight})*X{i}" for i, weight in enumerate(weights) if weight) or "0"


def normals(rng):
    size = rng.randint(2, 5)

    def vector():
        return np.array([rng.randint(-2, 2) for _ in range(size)])

    centre, root = vector(), np.tril([vector() for _ in range(size)], -1) + np.eye(size, dtype=int)
    if rng.random() < 0.5:
        spread = root @ root.T
        names = ", ".join(f"X{i}" for i in range(size))
        model = f"({names}) ~ normal({tuple(centre.tolist())}, cov = {spread.tolist()})"
    else:
        slopes, noise = np.tril(root, -1), [rng.randint(1, 4) for _ in range(size)]
        model = "\n".join(
            f"X{i} ~ normal({centre[i]} + {_combination(slopes[i])}, var = {noise[i]})"
            for i in range(size)
        )
        gain = np.linalg.inv(np.eye(size) - slopes)
        centre, spread = gain @ centre, gain @ np.diag(noise) @ gain.T
    while True:
        target, *seen = (vector() for _ in range(rng.randint(1, size)))
        if np.linalg.matrix_rank([target, *seen]) == len(seen) + 1:
            break
    other, rows = vector(), np.reshape(seen, (-1, size))
    weights = spread @ rows.T @ np.linalg.inv(rows @ spread @ rows.T)
    left = spread - weights @ rows @ spread

    def law(c):
        middle = centre + weights @ (c + np.arange(len(seen)) - rows @ centre)
        return stats.norm(target @ middle, math.sqrt(target @ left @ target))

    term = _combination(target)
    condition = ", ".join(f"{_combination(row)} = $c + {i}" for i, row in enumerate(seen))
    question, oracle = rng.choice(
        [
            (f"E({term}", lambda c: law(c).mean()),
            (f"Var({term}", lambda c: law(c).var()),
            (f"P({term} < 1", lambda c: law(c).cdf(1)),
            (f"E(({term})^3", lambda c: law(c).moment(3)),
            (f"E(abs({term})", lambda c: mean(law(c), abs, [0, *law(c).interval(1 - 1e-12)])),
            (f"cov({term}, {_combination(other)}", lambda c: target @ left @ other),
        ]
    )
    return Question(f"{model}\n{question}{condition and ' | '}{condition})?", oracle, {"c": REAL})


def sums(rng):
    """Two of one family, whose parameters may or may not let the sum stay in it."""
    family = rng.choice(
        [*COUNTS, "exponential", "scale", "gamma", "chi_squared", "cauchy", "uniform", "normal"]
    )
    (first, x), (second, y) = fixed(rng, [family]), fixed(rng, [family])
    if rng.random() < 0.3:
        second, y = first, x
    weight = rng.choice([1, 1, 1, 2, -1])
    total = f"X + ({weight})*Y"

    def weigh(function, c):
        density = x.pmf if is_count(x) else x.pdf
        cuts = [(c - end) / weight for end in x.support()]
        return mean(y, lambda v: function(v) * density(c - weight * v), cuts)

    def cdf(c):
        return mean(y, lambda v: x.cdf(c - weight * v), [(c - end) / weight for end in x.support()])

    question, oracle = rng.choice(
        [
            (f"P({total} <= $c)", cdf),
            (
                f"P({total} = $c)" if is_count(x) else f"density({total} = $c)",
                lambda c: weigh(lambda v: 1, c),
            ),
            (f"E(Y | {total} = $c)", lambda c: ratio(weigh(lambda v: v, c), weigh(lambda v: 1, c))),
        ]
    )
    points = WHOLE if is_count(x) else numbers("-3/7 2/7 8/7 20/7")
    return Question(f"X ~ {first}\nY ~ {second}\n{question}?", oracle, {"c": points})


def squares(rng):
    size, shift, variance = rng.randint(1, 5), rng.choice([0, 0, 0, 1]), rng.choice([1, 1, 4])
    names = [f"Z{i}" for i in range(size)]
    normal = f"normal({shift}, var = {variance})"
    model = f"{', '.join(names)}, W ~ {normal}\n"
    total = " + ".join(f"{name}^2" for name in names)
    if rng.random() < 0.4:
        model = f"R ~ repeat({size}, {normal})\nW ~ {normal}\n"
        total = "sum(z^2 for z in R)"
    law = stats.ncx2(size, size * shift / variance, scale=variance)
    options = [(f"P({total} < $c)", lambda c: law.cdf(c)), (f"Var({total})", lambda c: law.var())]
    if not shift:
        options.append((f"P(W/sqrt(({total})/{size}) < $c)", lambda c: stats.t(size).cdf(c)))
        options.append((f"P(({total})/W^2 < $c)", lambda c: stats.f(size, 1).cdf(c / size)))
    question, oracle = rng.choice(options)
    return Question(f"{model}{question}?", oracle, {"c": POSITIVE})


def samples(rng):
    """Order statistics and counts, of a `repeat` or of separate variables."""
    text, law = fixed(
        rng, ["uniform", "exponential", "beta", "normal", "geometric", "poisson", "rayleigh"]
    )
    separate = rng.random() < 0.3
    sizes = [Fraction(rng.randint(2, 3))] if separate else COUNT
    members = ", ".join(f"X{i}" for i in range(int(sizes[0]))) if separate else "R"
    model = f"{members} ~ {text}" if separate else f"R ~ repeat($n, {text})"

    def mean_of(above):
        cuts = range(-20, 130) if is_count(law) else [*law.support(), law.median()]
        return integral(above, 0, 130, cuts) - integral(lambda t: 1 - above(t), -40, 0, cuts)

    low, high = f"min({members})", f"max({members})"
    options = [
        (f"P({high} <= $c)", lambda n, c: law.cdf(c) ** n),
        (f"P({low} > $c)", lambda n, c: law.sf(c) ** n),
        (f"E({high})", lambda n, c: mean_of(lambda t: 1 - law.cdf(t) ** n)),
        (f"E({low})", lambda n, c: mean_of(lambda t: law.sf(t) ** n)),
        (f"P({low} > 1/2, {high} <= $c)", lambda n, c: max(law.cdf(c) - law.cdf(0.5), 0) ** n),
    ]
    if not separate:
        options += [
            ("P(count(x > $c for x in R) = 2)", lambda n, c: stats.binom.pmf(2, n, law.sf(c))),
            ("Var(count(x <= $c for x in R))", lambda n, c: n * law.cdf(c) * law.sf(c)),
            ("P(any(x > $c for x in R))", lambda n, c: 1 - law.cdf(c) ** n),
            ("E(sum(R)^2)", lambda n, c: n * law.var() + (n * law.mean()) ** 2),
            ("cov(R[1], sum(R))", lambda n, c: law.var()),
            (
                "P(R[1] <= $c | max(R) > $c)",
                lambda n, c: ratio(law.cdf(c) - law.cdf(c) ** n, 1 - law.cdf(c) ** n),
            ),
        ]
    if not separate and rng.random() < 0.3:
        sizes, rank = COUNT[2:], rng.randint(2, 3)
        options = [
            (
                f"P(lowest({rank}, R)[{rank}] <= $c)",
                lambda n, c: stats.binom.sf(rank - 1, n, law.cdf(c)),
            ),
            (
                f"E(min(highest({rank}, R)))",
                lambda n, c: mean_of(lambda t: stats.binom.sf(rank - 1, n, law.sf(t))),
            ),
        ]
    question, oracle = rng.choice(options)
    return Question(f"{model}\n{question}?", oracle, {"n": sizes, "c": POSITIVE})


def random_sums(rng):
    first, count = fixed(rng, COUNTS)
    # Each law with the law of the sum of n copies.
    text, total = rng.choice(
        [
            ("exponential(2)", lambda n: stats.gamma(n, 0, 1 / 2)),
            ("bernoulli(1/3)", lambda n: stats.binom(n, 1 / 3)),
            ("poisson(1/2)", lambda n: stats.poisson(n / 2)),
            ("normal(1, var = 4)", lambda n: stats.norm(n, 2 * n**0.5)),
            ("geometric(1/2)", lambda n: stats.nbinom(n, 1 / 2, loc=n)),
        ]
    )
    sizes = np.arange(1, TERMS)
    masses, one = count.pmf(sizes), total(1)

    def below(c):
        return count.pmf(0) * (c >= 0) + masses @ total(sizes).cdf(c)

    question, oracle = rng.choice(
        [
            ("E(sum(R))", lambda c: count.mean() * one.mean()),
            ("Var(sum(R))", lambda c: count.mean() * one.var() + count.var() * one.mean() ** 2),
            ("cov(N, sum(R))", lambda c: count.var() * one.mean()),
            ("P(sum(R) <= $c)", below),
            (
                "E(N | sum(R) <= $c)",
                lambda c: ratio(masses * sizes @ total(sizes).cdf(c), below(c)),
            ),
            (
                "P(count(x > $c for x in R) = 1)",
                lambda c: masses @ stats.binom.pmf(1, sizes, one.sf(c)),
            ),
        ]
    )
    return Question(f"N ~ {first}\nR ~ repeat(N, {text})\n{question}?", oracle, {"c": WHOLE})


def stopping_times(rng):
    size = rng.randint(2, 4)
    moves = [[rng.randrange(size) for _ in range(3)] for _ in range(size)]
    rows = [{j: Fraction(row.count(j), 3) for j in sorted(set(row))} for row in moves]
    table = ", ".join(
        f"{i}: {{{', '.join(f'{j}: {p}' for j, p in row.items())}}}" for i, row in enumerate(rows)
    )
    step = np.array([[float(row.get(j, 0)) for j in range(size)] for row in rows])
    times, masses, alive = np.arange(3000), [0.0], np.eye(size)[0]
    for _ in times[1:]:
        alive = alive @ step
        masses.append(alive[-1])
        alive[-1] = 0
    masses = np.array(masses)
    never = alive.sum() if alive.sum() > 1e-9 else 0

    def later(k):
        if never:
            return math.inf
        return ratio(masses @ (times * (times > k)), masses @ (times > k))

    def variance(k):
        return None if never else masses @ times**2 - (masses @ times) ** 2

    question, oracle = rng.choice(
        [
            ("P(T > $k)", lambda k: masses @ (times > k) + never),
            ("P(T = $k)", lambda k: masses[int(k)]),
            ("E(T | T > $k)", later),
            (
                "E(T | T <= $k)",
                lambda k: ratio(masses @ (times * (times <= k)), masses @ (times <= k)),
            ),
            ("E(T | ever(T))", lambda k: ratio(masses @ times, masses.sum())),
            ("E(min(T, $k))", lambda k: masses @ np.minimum(times, k) + never * k),
            ("Var(T)", variance),
        ]
    )
    program = f"W ~ chain(0, {{{table}}})\nT = until(W = {size - 1})\n{question}?"
    return Question(program, oracle, {"k": WHOLE})
