"""Random programs, small enough to enumerate."""

import itertools
import random
from fractions import Fraction


class Program:
    def __init__(self, seed, symbols=False, collections=False):
        self.collections = collections
        self.random = random.Random(seed)
        self.symbols = symbols
        self.numbers, self.events, self.labelled = [], [], {}
        self.lines = []
        for index in range(self.random.randint(2, 4 if collections else 6)):
            self.random.choice(self.makers())(f"V{index}")
        self.random.shuffle(self.lines)
        self.text = "\n".join(self.lines)

    def makers(self):
        return [
            self.draw,
            self.draw,
            self.flag,
            self.definition,
            self.rows,
            *[self.sample] * 3 * self.collections,
        ]

    def chance(self):
        if self.symbols and self.random.random() < 0.4:
            return self.random.choice(["p", "q", "(1 - p)", "p*q", "p/2", "(p/(1 + q))"])
        return self.random.choice(["0", "1", "1/2", "1/3", "0.2", "0.7", "5/7", "15%"])

    def split(self, states):
        cuts = sorted(Fraction(self.random.randint(0, 6), 6) for _ in states[1:])
        shares = [b - a for a, b in itertools.pairwise([0, *cuts, 1])]
        if self.symbols and self.random.random() < 0.3:
            first = self.chance()
            shares = [f"(1 - {first})*{share}" for share in shares]
            shares[0] += f" + {first}"
        return "{" + ", ".join(f"{s}: {p}" for s, p in zip(states, shares, strict=True)) + "}"

    def number(self, depth=2):
        pick = self.random.choice
        if not depth or self.random.random() < 0.3:
            return pick([*self.numbers * 3, *self.events, str(self.random.randint(0, 3))])
        a, b, c = (self.number(depth - 1) for _ in range(3))
        return pick(
            [
                f"({a} + {b} + {c})",
                f"({a} - {b})",
                f"({a} * {b})",
                f"({a} / (1 + {b}))",
                f"max({a}, {b}, {c})",
                f"(if {self.event(depth - 1)} then {a} + 0 else {b} + 0)",
            ]
        )

    def event(self, depth=2):
        pick = self.random.choice
        plain = [*self.events, *(f"{v} = {pick(s)}" for v, s in self.labelled.items())]
        plain += [f"{v} {pick(['=', '<', '>=', '!='])} {pick('123')}" for v in self.numbers]
        if not depth or self.random.random() < 0.4:
            return pick(plain or ["true"])
        a, b, c = (self.event(depth - 1) for _ in range(3))
        compared = f"{self.number(depth - 1)} + 0 <= {self.number(depth - 1)}"
        return pick([f"({a} or {b} or {c})", f"({a} and {b})", f"(not {a})", compared])

    def law(self):
        sides = f"(if {self.event(1)} then 2 else 3)"
        options = [f"die({sides})", "die(3)", f"binomial(2, {self.chance()})", "uniform({0, 0, 4})"]
        return self.random.choice([*options, self.split([1, 2, 3])])

    def draw(self, name):
        law = self.law()
        if self.random.random() < 0.4:
            law = f"if {self.event(1)} then {law} else {self.law()}"
        self.lines.append(f"{name} ~ {law}")
        self.numbers.append(name)

    def flag(self, name):
        chance = f"if {self.event(1)} then {self.chance()} else {self.chance()}"
        self.lines.append(f"{name} ~ bernoulli({chance})")
        self.events.append(name)

    def definition(self, name):
        if self.random.random() < 0.5:
            self.lines.append(f"{name} = {self.event()}")
            self.events.append(name)
        else:
            self.lines.append(f"{name} = {' + '.join([*self.numbers, *self.events, '1'])}")
            self.numbers.append(name)

    def sample(self, name):
        pick, size = self.random.choice, self.random.randint(2, 3)
        urn = pick(["{1: 2, 2: 1, 5: 2}", "1..4", "{1: 2, 3: 2}"])
        urn = pick([urn, urn, f"if {self.event(1)} then {urn} else 2..4"])
        self.lines.append(
            f"{name} ~ " + pick([f"draw({size}, {urn})", f"repeat({size}, {self.law()})"])
        )
        other = pick([*self.numbers, "2"])
        for index in range(self.random.randint(1, 3)):
            view = pick([name, name, name, f"{name}[2..{size}]", f"(x mod 2 for x in {name})"])
            ordered = pick([view, view, f"highest(2, {view})", f"lowest(1, {view})"])
            statistic = pick(
                [
                    f"{pick(['sum', 'sum', 'max', 'min', 'distinct', 'most'])}({ordered})",
                    f"{pick(['count', 'first'])}({view}, {pick(['1', '{1, 2}'])})",
                    f"count(y > {other} for y in {view})",
                    f"{name}[{self.random.randint(1, size)}]",
                    f"({name}[1] = 1) + (groups({view}) = groups({name}))",
                ]
            )
            self.lines.append(f"{name}_{index} = {statistic}")
            self.numbers.append(f"{name}_{index}")

    def rows(self, name):
        states = ["red", "green", "blue"][: self.random.randint(2, 3)]
        parents = self.random.sample(list(self.labelled), min(2, len(self.labelled)))
        rows = []
        for key in itertools.product(*(self.labelled[parent] for parent in parents)):
            given = ", ".join(f"{p} = {s}" for p, s in zip(parents, key, strict=True))
            rows.append(f"P({name}{' | ' * bool(key)}{given}) = {self.split(states)}")
        self.lines.append("\n".join(["network", *rows, "end"]))
        self.labelled[name] = states

    def question(self):
        """Definitions of `Target` and `Given`, and the question about them."""
        target = self.random.choice([self.number(), self.event(), *self.labelled])
        return f"Target = {target}\nGiven = {self.event()} and {self.event(1)}"
