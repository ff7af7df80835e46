"""Each claim is an identity in the masses of the worlds, or is put to z3."""

from itertools import product

import sympy
import z3


def measure(weights):
    """P(event, given) over weighted worlds. An event is a set of worlds."""

    def p(event, given=None):
        given = set(weights) if given is None else given
        return sum(weights[w] for w in event & given) / sum(weights[w] for w in given)

    return p


def space(count):
    """Any distribution over some events: its P, then the events."""
    worlds = list(product((True, False), repeat=count))
    p = measure({w: sympy.Symbol(f"w{n}", positive=True) for n, w in enumerate(worlds)})
    return p, *({w for w in worlds if w[i]} for i in range(count))


def equal(left, right):
    return left == right or sympy.cancel(left - right) == 0


def follows(premise, claim, conditions):
    """Whether z3 finds no counterexample among three events A, B and C.

    The premise and the claim are functions of `m`, where `m("AB")` is the probability of A and B.
    """
    worlds = ["", "A", "B", "C", "AB", "AC", "BC", "ABC"]
    weights = {world: z3.Real(f"w{world}") for world in worlds}

    def m(events):
        return sum(weight for world, weight in weights.items() if set(events) <= set(world))

    solver = z3.SolverFor("QF_NRA")
    solver.add(m("") == 1, *(weight >= 0 for weight in weights.values()))
    solver.add(premise(m), z3.Not(claim(m)), *(m(events) > 0 for events in conditions.split()))
    verdict = solver.check()
    assert verdict != z3.unknown
    return verdict == z3.unsat


def conditioning_is_probability():
    p, a, b, e = space(3)
    not_a = set(product((True, False), repeat=3)) - a
    apart = b - a
    return [
        p(a, e).is_nonnegative,
        equal(p(a | not_a, e), 1),
        equal(p(a | apart, e), p(a, e) + p(apart, e)),
    ]


def conditional_independence():
    p, e1, e2, h = space(3)
    # The two sides of the claim differ by a multiple of the difference in the premise.
    premise = p(e1, e2 & h) - p(e1, h)
    return [equal(p(e1 & e2, h) - p(e1, h) * p(e2, h), premise * p(e2, h))]


def total_probability():
    def holds(count):
        worlds = list(product((True, False), range(count)))
        p = measure({w: sympy.Symbol(f"w{n}") for n, w in enumerate(worlds)})
        a = {w for w in worlds if w[0]}
        cells = [{w for w in worlds if w[1] == i} for i in range(count)]
        return equal(p(a), sum(p(a, cell) * p(cell) for cell in cells))

    return [holds(count) for count in (2, 3, 4)]


def chain_rule():
    def holds(count):
        p, before, *others = space(count)
        chain = p(before)
        for event in others:
            chain *= p(event, before)
            before = before & event
        return equal(p(before), chain)

    return [holds(count) for count in range(2, 7)]


def identities():
    p, a, b, c = space(3)
    return [
        equal(p(a | b), p(a) + p(b) - p(a & b)),
        equal(p(a & b), p(a, b) * p(b)),
        equal(p(a, b), p(b, a) * p(a) / p(b)),
        equal(p(a, b & c), p(b, a & c) * p(a, c) / p(b, c)),
    ]


def forms_of_independence():
    p, a, b = space(2)
    # Each form says that a difference is 0, and each difference is a positive multiple of the next.
    first, second, third = p(a, b) - p(a), p(b, a) - p(b), p(a & b) - p(a) * p(b)
    return [
        equal(second, first * p(b) / p(a)),
        equal(third, second * p(a)),
        equal(first, third / p(b)),
    ]


def true_or_counterexample():
    """Each equation is multiplied out by its conditions, which are kept positive."""

    def mutual(m):
        return m("ABC") * m("AC") == m("ABC") * m("BC")

    return [
        follows(mutual, lambda m: m("AC") == m("BC"), "AC BC"),
        follows(mutual, lambda m: m("AC") == m("BC"), "ABC"),
        follows(lambda m: m("ABC") == m("A") * m("BC"), lambda m: m("BC") == m("B") * m("C"), "BC"),
        follows(
            lambda m: m("AB") == m("A") * m("B"),
            lambda m: m("ABC") * m("C") == m("AC") * m("BC"),
            "BC",
        ),
    ]
