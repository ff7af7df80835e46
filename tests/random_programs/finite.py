"""Every kind of question about a finite model."""

import functools
import itertools
import math
from fractions import Fraction

import exactprob as ep

from .cases import UNDEFINED, Case, braces, plain, spelled
from .models import Model, random_row
from .terms import PLUS, conjunction, named
from .worlds import covariance, distribution, grouped, law_of, mean, where, worlds_of


class Asker:
    """One question about a model, under a random condition or none."""

    def __init__(self, model, worlds):
        self.model, self.rng = model, model.rng
        parts = [model.event(self.rng.randint(0, 2)) for _ in range(self.rng.choice([0, 1, 1, 2]))]
        self.parts = parts
        self.bar = " | " + ", ".join(part.text for part in parts) if parts else ""
        self.respelled_bar = f" given {conjunction(parts).respelled}" if parts else ""
        self.worlds = where(worlds, self.holds)

    def holds(self, world):
        return all(part.value(world) for part in self.parts)

    def case(self, question, expected, **more):
        return Case(self.model.lines, question, expected if self.worlds else UNDEFINED, **more)

    def calling(self, function, *terms):
        def python():
            names = self.model.built()
            given = [part.python(names) for part in self.parts] or None
            return function(*(term.python(names) for term in terms), given=given)

        return python

    def some_names(self, most):
        names = list(self.model.states)
        return self.rng.sample(names, min(len(names), most))

    def probability(self):
        event = self.model.event()
        return self.case(
            f"P({event.text}{self.bar})",
            mean(self.worlds, event.value),
            respelled=f"1 - Pr(not {event.respelled}{self.respelled_bar})",
            python=self.calling(ep.P, event),
        )

    def conjunction(self):
        parts = [self.model.finding() for _ in range(self.rng.randint(1, 3))]
        parts.insert(self.rng.randint(0, len(parts)), self.model.event(1))
        event = conjunction(parts)
        return self.case(
            f"P({event.text}{self.bar})",
            mean(self.worlds, event.value),
            respelled=f"E({event.respelled}{self.respelled_bar})",
            python=self.calling(ep.P, event),
        )

    def distribution(self):
        number = self.model.number()
        return self.case(
            f"P({number.text}{self.bar})",
            distribution(self.worlds, number.value),
            respelled=f"P({number.respelled}{self.respelled_bar})",
            python=self.calling(ep.distribution, number),
        )

    def joint(self):
        x, y = self.model.number(1), named(*self.some_names(1))
        return self.case(
            f"P({x.text}, {y.text}{self.bar})",
            distribution(self.worlds, lambda world: (x.value(world), y.value(world))),
            python=self.calling(ep.distribution, x, y),
        )

    def mean(self):
        number = self.model.number()
        return self.case(
            f"E({number.text}{self.bar})",
            mean(self.worlds, number.value),
            respelled=f"E[{number.respelled}{self.respelled_bar}]",
            python=self.calling(ep.E, number),
        )

    def variance(self):
        x, bar = self.model.number(), self.respelled_bar
        return self.case(
            f"Var({x.text}{self.bar})",
            covariance(self.worlds, x.value, x.value),
            respelled=f"E({x.respelled}^2{bar}) - E({x.respelled}{bar})^2",
            python=self.calling(ep.Var, x),
        )

    def covariance(self):
        x, y = self.model.number(1), self.model.number(1)
        expected = covariance(self.worlds, x.value, y.value)
        return self.case(f"cov({x.text}, {y.text}{self.bar})", expected)

    def reciprocal(self):
        x = self.model.number(1)
        if any(x.value(world) == 0 for world, _ in self.worlds):
            return self.case(f"E(1/{x.text}{self.bar})", UNDEFINED)
        expected = mean(self.worlds, lambda world: Fraction(1) / x.value(world))
        return self.case(f"E(1/{x.text}{self.bar})", expected)

    def median(self):
        x = self.model.number(1)
        law = law_of(self.worlds, x.value)
        halves = [m for m in law if 2 * sum(p for state, p in law.items() if state <= m) >= 1]
        return self.case(f"median({x.text}{self.bar})", min(halves, default=None))

    def independent(self):
        members = [self.model.event(1), *map(named, self.some_names(self.rng.randint(1, 2)))]
        by = self.some_names(self.rng.randint(0, 1))
        cases = grouped(self.worlds, lambda world: tuple(world[name] for name in by))
        expected = all(factorises(part, members) for part in cases.values())
        listed = ", ".join(member.text for member in members)
        return self.case(f"independent({listed}{self.bar_with(by)})", expected)

    def bar_with(self, names):
        """In `table` and `independent` a bare name means each value, so events get a second part."""
        given = [*names, *(f"({part.text} and true)" for part in self.parts)]
        return " | " + ", ".join(given) if given else ""

    def table(self):
        target, *by = self.some_names(self.rng.randint(2, 3))
        summary = mean if self.model.states[target][0] is True else distribution
        cases = grouped(self.worlds, lambda world: tuple(spelled(world[name]) for name in by))
        expected = {key: summary(part, named(target).value) for key, part in cases.items()}

        def read(answer):
            rows = [row for row in answer["rows"] if row["value"] != UNDEFINED]
            found = {tuple(row["given"][name] for name in by): plain(row["value"]) for row in rows}
            return found or UNDEFINED

        if not by:
            return self.probability()
        return self.case(f"table({target}{self.bar_with(by)})", expected, read=read)

    def likeliest(self):
        names = self.some_names(self.rng.randint(1, 3))
        law = law_of(self.worlds, lambda world: tuple(spelled(world[name]) for name in names))
        top = max(law.values(), default=None)
        ties = {setting for setting, chance in law.items() if chance == top}

        def read(answer):
            settings = {tuple(setting[name] for name in names) for setting in answer["settings"]}
            is_cut = "more than 20 settings tie" in answer["notes"]
            if is_cut and len(settings) == 20 and settings < ties:
                settings = ties  # it lists 20 of them, and says that there are more
            return plain(answer["probability"]), settings

        expected = top, ties
        return self.case(f"likeliest({', '.join(names)}{self.bar})", expected, read=read)

    def marginals(self):
        """A variable that the evidence makes certain may be left out, and so may a definition."""
        laws = {name: distribution(self.worlds, named(name).value) for name in self.model.states}

        def read(answer):
            certain = {name: law for name, law in laws.items() if len(law) == 1}
            rows = [row for row in answer["rows"] if row["variable"] in laws]
            return certain | {row["variable"]: plain(row["value"]) for row in rows}

        return self.case(f"marginals({self.bar})" if self.bar else "marginals", laws, read=read)

    def do(self):
        names = self.some_names(self.rng.randint(1, 2))
        fixed = {name: self.rng.choice(self.model.states[name]) for name in names}
        self.worlds = where(worlds_of(self.model.variables, fixed), self.holds)
        settings = [f"do({name} = {spelled(state)})" for name, state in fixed.items()]
        return self.updated(settings, self.worlds)

    def likelihood(self):
        (name,) = self.some_names(1)
        states = {*self.model.states[name], *(w[name] for w, _ in worlds_of(self.model.variables))}
        ratios = random_row(self.rng, sorted(states))
        weighted = [(world, mass * ratios[world[name]]) for world, mass in self.worlds]
        report = f"likelihood({name}, {braces(ratios)})"
        return self.updated([report], [(world, mass) for world, mass in weighted if mass])

    def jeffrey(self):
        """On its own, since beside other evidence the order of the updates would matter."""
        (name,) = self.some_names(1)
        cases = grouped(worlds_of(self.model.variables), named(name).value)
        row, event = random_row(self.rng, sorted(cases)), self.model.event()
        expected = sum(row[state] * mean(part, event.value) for state, part in cases.items())
        row = dict.fromkeys(self.model.states[name], 0) | row
        return Case(self.model.lines, f"P({event.text} | jeffrey({name}, {braces(row)}))", expected)

    def updated(self, updates, worlds):
        event = self.model.event()
        given = ", ".join([*updates, *(part.text for part in self.parts)])
        return self.case(f"P({event.text} | {given})", mean(worlds, event.value))


def factorises(worlds, members):
    laws = [law_of(worlds, member.value) for member in members]
    joint = law_of(worlds, lambda world: tuple(member.value(world) for member in members))
    return all(
        joint.get(states, 0) == math.prod(map(dict.get, laws, states))
        for states in itertools.product(*laws)
    )


VALUES = [Asker.probability, Asker.conjunction, Asker.distribution, Asker.mean, Asker.variance]
OTHERS = [
    *(Asker.joint, Asker.covariance, Asker.reciprocal, Asker.median, Asker.independent),
    *(Asker.table, Asker.likeliest, Asker.marginals, Asker.do, Asker.likelihood, Asker.jeffrey),
]


def asked(model, kinds):
    worlds = worlds_of(model.variables)
    for kind in kinds:
        asker = Asker(model, worlds)
        if not asker.worlds:  # impossible conditions matter, but would otherwise be too common
            asker = Asker(model, worlds)
        yield kind(asker)


def finite(rng):
    return asked(Model(rng).grow(rng.randint(2, 5)), [*VALUES, *rng.sample(OTHERS, 4)])


def sums(rng):
    """A sum of unlike, independent draws, which the engine finds as a product of polynomials."""
    model, parts = Model(rng), []
    for index in range(rng.randint(2, 4)):
        rng.choice([model.die, model.die, model.uniform, model.count])(f"V{index}")
        parts.append(named(f"V{index}"))
        model.states.clear()  # so that no later draw, and no condition, names this one
    model.define("Total", functools.reduce(PLUS, parts))
    model.numbers = [named("Total")]
    model.coin("Heads")
    model.coin("Tails")
    return asked(model, VALUES)


def networks(rng):
    """Tables alone, asked about single variables given findings: the engine's most pruned path."""
    model = Model(rng)
    for index in range(rng.randint(4, 6)):
        model.table(f"V{index}")
    worlds = worlds_of(model.variables)
    for _ in range(6):
        target, *seen = rng.sample(list(model.states), rng.randint(2, 4))
        findings = {name: rng.choice(model.states[name]) for name in seen}
        given = ", ".join(f"{name} = {state}" for name, state in findings.items())
        fitting = [(world, mass) for world, mass in worlds if findings.items() <= world.items()]
        yield Case(
            model.lines, f"P({target} | {given})", distribution(fitting, named(target).value)
        )
    yield from asked(model, [Asker.conjunction, Asker.likeliest, Asker.marginals])
