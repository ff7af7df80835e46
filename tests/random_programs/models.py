"""Random finite models, with many zeros and certainties, since those are what the engine prunes."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import exactprob as ep

from .cases import braces, spelled
from .terms import IF, Terms, constant, named
from .worlds import Variable

CHANCES = [Fraction(text) for text in ("0", "1", "1/2", "1/3", "1/5", "7/10", "5/7", "3/20")]
LONG = 10**13 + 37  # a product of two such weights does not fit a machine word


def random_row(rng, states):
    weights = [rng.choice([0, 0, 1, 1, 2, 3]) for _ in states]
    weights[rng.randrange(len(states))] += LONG if rng.random() < 0.05 else 1
    return {state: Fraction(w, sum(weights)) for state, w in zip(states, weights, strict=True)}


def equally(members):
    return {state: Fraction(count, len(members)) for state, count in Counter(members).items()}


def binomial(trials, p):
    return {k: math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(trials + 1)}


class Model(Terms):
    def __init__(self, rng):
        super().__init__(rng)
        self.variables = []
        self.chances = [constant(chance) for chance in CHANCES]

    @property
    def lines(self):
        return [variable.line for variable in self.variables]

    def grow(self, count):
        for _ in range(count):
            makers = [self.die, self.uniform, self.coin, self.count, self.table, self.table]
            if self.states:
                makers += [self.coin, self.mixture, self.definition, self.noisy_or]
            self.rng.choice(makers)(f"V{len(self.variables)}")
        return self

    def built(self):
        """The same variables, made by Python calls."""
        names = {}
        for variable in self.variables:
            names[variable.name] = variable.python(names)
        return names

    def add(self, name, line, law, python, states):
        self.variables.append(Variable(name, line, law, python))
        self.states[name] = list(states)
        if type(self.states[name][0]) is int:
            self.numbers.append(named(name))

    def define(self, name, term):
        line = f"{name} = {term.text}"
        self.variables.append(Variable(name, line, lambda w: {term.value(w): 1}, term.python))

    def parameter(self, options):
        first, second = self.rng.choice(options), self.rng.choice(options)
        if self.states and self.rng.random() < 0.6:
            return IF(self.event(1), first, second)
        return first

    def die(self, name):
        sides = self.rng.randint(1, 4)
        self.add(
            name,
            f"{name} ~ die({sides})",
            lambda _: equally(range(1, sides + 1)),
            lambda _: ep.die(sides),
            range(1, sides + 1),
        )

    def uniform(self, name):
        members = self.rng.choices([-2, -1, 0, 1, 2, 4, 500], k=3)
        self.add(
            name,
            f"{name} ~ uniform({{{', '.join(map(str, members))}}})",
            lambda _: equally(members),
            lambda _: ep.uniform(members),
            sorted(set(members)),
        )

    def coin(self, name, p=None):
        p = p or self.parameter(self.chances)
        self.add(
            name,
            f"{name} ~ bernoulli({p.text})",
            lambda world: {True: p.value(world), False: 1 - p.value(world)},
            lambda names: ep.bernoulli(p.python(names)),
            [True, False],
        )

    def count(self, name, p=None):
        p = p or self.parameter(self.chances)
        self.add(
            name,
            f"{name} ~ binomial(2, {p.text})",
            lambda world: binomial(2, p.value(world)),
            lambda names: ep.binomial(2, p.python(names)),
            range(3),
        )

    def mixture(self, name):
        test, row = self.event(1), random_row(self.rng, range(3))
        self.add(
            name,
            f"{name} ~ if {test.text} then {braces(row)} else die(2)",
            lambda world: row if test.value(world) else equally([1, 2]),
            lambda names: ep.if_(test.python(names), ep.categorical(row), ep.die(2)),
            [1, 2],
        )

    def definition(self, name):
        is_event = self.rng.random() < 0.5
        self.define(name, self.event() if is_event else self.number())
        (self.events if is_event else self.numbers).append(named(name))

    def noisy_or(self, name):
        flags = [flag for flag, states in self.states.items() if states[0] is True]
        if not flags:
            return self.coin(name)
        strengths = {flag: self.rng.choice(CHANCES) for flag in flags[-3:]}
        leak = self.rng.choice(CHANCES)

        def law(world):
            off = (1 - leak) * math.prod(1 - s for flag, s in strengths.items() if world[flag])
            return {True: 1 - off, False: off}

        listed = ", ".join(f"{flag}: {strength}" for flag, strength in strengths.items())
        return self.add(
            name,
            f"{name} ~ noisy_or({{{listed}}}, {leak})",
            law,
            lambda names: ep.noisy_or({names[f]: s for f, s in strengths.items()}, leak),
            [True, False],
        )

    def table(self, name):
        states = ["red", "green", "blue"][: self.rng.randint(2, 3)]
        labelled = [other for other, own in self.states.items() if type(own[0]) is not int]
        parents = self.rng.sample(labelled, min(len(labelled), self.rng.randint(1, 2)))
        keys = itertools.product(*(self.states[parent] for parent in parents))
        stock = [random_row(self.rng, states) for _ in range(3)]  # so that rows often repeat
        rows = {key: self.rng.choice(stock) for key in keys}
        lines = []
        for key, row in rows.items():
            given = ", ".join(f"{p} = {spelled(s)}" for p, s in zip(parents, key, strict=True))
            lines.append(f"P({name} | {given}) = " if given else f"{name} ~ ")
            lines[-1] += braces(row)
        self.rng.shuffle(lines)

        def python(names):
            if not parents:
                return ep.categorical(rows[()])
            return ep.conditional([names[parent] for parent in parents], rows)

        self.add(
            name,
            "\n".join(["network", *lines, "end"]),
            lambda world: rows[tuple(world[parent] for parent in parents)],
            python,
            states,
        )
