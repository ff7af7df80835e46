"""A count n as a symbol: formulas in it, and searches over it."""

from fractions import Fraction

from .cases import UNDEFINED, Case, plain
from .models import binomial, equally
from .symbols import formula_case


def extreme(n, sides):
    return {k: Fraction(k, sides) ** n - Fraction(k - 1, sides) ** n for k in range(1, sides + 1)}


def experiment(rng):
    """Lines that define X in terms of n, and X's distribution for each n."""
    p, sides = Fraction(rng.randint(1, 4), 5), rng.randint(2, 4)
    rolls = f"Rolls ~ repeat(n, die({sides}))"
    return rng.choice(
        [
            ([f"X ~ binomial(n, {p})"], lambda n: binomial(n, p)),
            (["X ~ die(n)"], lambda n: equally(range(1, n + 1))),
            ([rolls, "X = count(Rolls, 1)"], lambda n: binomial(n, Fraction(1, sides))),
            ([rolls, "X = max(Rolls)"], lambda n: extreme(n, sides)),
        ]
    )


def quantity(rng):
    """The text of a probability or mean, and its value under a distribution."""
    k = rng.randint(1, 3)
    letter, target, value = rng.choice(
        [
            ("P", f"X = {k}", lambda x: x == k),
            ("P", f"X > {k}", lambda x: x > k),
            ("P", f"X <= {k}", lambda x: x <= k),
            ("E", "X", lambda x: x),
            ("E", f"(X - {k})^2", lambda x: (x - k) ** 2),
        ]
    )
    least = rng.choice([0, 0, 1, 2])

    def under(law):
        kept = {x: chance for x, chance in law.items() if x >= least}
        if not kept:
            return UNDEFINED
        return sum(value(x) * chance for x, chance in kept.items()) / sum(kept.values())

    return f"{letter}({target} | X >= {least})" if least else f"{letter}({target})", under


def general_n(rng):
    (lines, law), (text, under) = experiment(rng), quantity(rng)
    sizes = [1, 2, 3, 6]
    yield formula_case(lines, text, [{"n": n} for n in sizes], [under(law(n)) for n in sizes])
    for n in sizes:
        yield Case(lines, f"{text} with n = {n}", under(law(n)))


def read_best(answer):
    return plain(answer["value"]), [int(place["n"]) for place in answer["at"]]


def searches(rng):
    (lines, law), (text, under) = experiment(rng), quantity(rng)
    values = {n: value for n in range(1, 7) if (value := under(law(n))) != UNDEFINED}
    threshold = rng.choice(list(values.values()))
    above = [n for n, value in values.items() if value >= threshold]
    below = [n for n, value in values.items() if value <= threshold]
    yield Case(lines, f"smallest n with {text} >= {threshold}", min(above))
    yield Case(lines, f"largest n in 1..6 with {text} <= {threshold}", max(below))
    word, choose = rng.choice([("maximum", max), ("minimum", min)])
    best = choose(values.values())
    places = [n for n, value in values.items() if value == best]
    yield Case(lines, f"{word} {text} over n in 1..6", (best, places), read=read_best)


def far_searches(rng):
    """With no range given, the answer must be found however far off it is, or be refused."""
    start = rng.choice([3, 20, 70, 150])
    end = start + rng.randint(1, 5)
    lines = ["X ~ die(n)"]
    claim = f"(E(X) - {Fraction(start + 1, 2)}) * (E(X) - {Fraction(end + 1, 2)}) <= 0"
    yield Case(lines, f"smallest n with {claim}", start)
    yield Case(lines, f"largest n with {claim}", end)
