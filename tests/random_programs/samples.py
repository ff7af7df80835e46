"""Statistics of collections, against a list of every ordering."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import exactprob as ep

from .cases import Case, braces
from .finite import VALUES, asked
from .models import Model, random_row
from .terms import Form, constant, named
from .worlds import Variable, distribution, worlds_of


def group_sizes(members):
    return tuple(sorted(Counter(members).values(), reverse=True))


def first(members, wanted):
    return members.index(wanted) + 1 if wanted in members else len(members) + 1


def mapped(text, function):
    return Form(
        f"{text} for x in {{0}}",
        f"{text} for x in {{0}}",
        lambda members: tuple(map(function, members)),
        lambda members: ep.each(members, function),
    )


def form(text, value, python, respelled=None):
    return Form(text, respelled or text, value, python)


MAPS = [mapped("x mod 2", lambda x: x % 2), mapped("(x - 2)^2", lambda x: (x - 2) ** 2)]
PART = form("{0}[{1}..{2}]", lambda c, low, high: c[low - 1 : high], ep.part)
ITEM = form("{0}[{1}]", lambda c, place: c[place - 1], ep.item)
ENDS = [
    form("highest({0}, {1})", lambda k, c: tuple(sorted(c, reverse=True)[:k]), ep.highest),
    form("lowest({0}, {1})", lambda k, c: tuple(sorted(c)[:k]), ep.lowest),
]
SUM = form("sum({0})", sum, ep.total, "-sum(-y for y in {0})")
GROUPS = form("groups({0})", group_sizes, ep.groups)
STATISTICS = [
    SUM,
    SUM,
    form("max({0})", max, ep.maximum, "sum(highest(1, {0}))"),
    form("min({0})", min, ep.minimum, "-max(-y for y in {0})"),
    form("distinct({0})", lambda c: len(set(c)), ep.distinct),
    form("most({0})", lambda c: group_sizes(c)[0], ep.most),
    form("product({0})", math.prod, ep.product),
    form("mean({0})", lambda c: Fraction(sum(c), len(c)), ep.average),
]
SEARCHES = [
    form("count({0}, {1})", tuple.count, ep.count, "count(y = {1} for y in {0})"),
    form("first({0}, {1})", first, ep.first),
]
TESTS = [
    form("any({0}, {1})", lambda c, x: x in c, ep.some, "count({0}, {1}) > 0"),
    form("all({0}, {1})", lambda c, x: set(c) == {x}, ep.every, "not any(y != {1} for y in {0})"),
]


def drawn(size, urn):
    orders = Counter(itertools.permutations(Counter(urn).elements(), size))
    return {order: Fraction(ways, orders.total()) for order, ways in orders.items()}


def repeated(size, row):
    return {run: math.prod(map(row.get, run)) for run in itertools.product(row, repeat=size)}


class Sample:
    """A collection C, added to a model, and random statistics of it."""

    def __init__(self, model, longest):
        self.rng = rng = model.rng
        self.values = rng.sample([-1, 0, 1, 2, 3, 5, 6, 400], rng.randint(1, 4))
        self.size = rng.randint(1, longest if len(self.values) > 2 else longest + 1)
        source = rng.choice([self.urn, self.trials])
        variable = source()
        if model.states:
            variable = either(model.event(1), variable, source())
        model.variables.append(variable._replace(line=f"C ~ {variable.line}"))

    def urn(self):
        counts = [self.rng.randint(1, 2) for _ in self.values]
        if self.rng.random() < 0.4:  # interchangeable kinds have shortcuts of their own
            counts = [counts[0]] * len(counts)
        counts[0] += max(0, self.size - sum(counts))
        urn = dict(zip(self.values, counts, strict=True))
        law = drawn(self.size, urn)
        text = f"draw({self.size}, {braces(urn)})"
        return Variable("C", text, lambda _: law, lambda _: ep.draw(self.size, urn))

    def trials(self):
        row = random_row(self.rng, self.values)
        if self.rng.random() < 0.4:
            row = dict.fromkeys(row, Fraction(1, len(row)))
        law = repeated(self.size, row)
        text = f"repeat({self.size}, {braces(row)})"
        return Variable(
            "C", text, lambda _: law, lambda _: ep.repeat(self.size, ep.categorical(row))
        )

    def view(self):
        """The collection or a part of it, with its size."""
        rng, view, size = self.rng, named("C"), self.size
        if rng.random() < 0.2:
            low = rng.randint(1, size)
            high = rng.randint(low, size)
            view, size = PART(view, constant(low), constant(high)), high - low + 1
        if rng.random() < 0.2:
            view = rng.choice(MAPS)(view)
        if rng.random() < 0.3:
            size = rng.randint(1, size)
            view = rng.choice(ENDS)(constant(size), view)
        return view, size

    def member(self):
        return constant(self.rng.choice(self.values))

    def statistic(self):
        (view, size), roll = self.view(), self.rng.random()
        if roll < 0.1:
            return ITEM(view, constant(self.rng.randint(1, size)))
        if roll < 0.3:
            return self.rng.choice(SEARCHES)(view, self.member())
        return self.rng.choice(STATISTICS)(view)


def either(test, one, other):
    return Variable(
        one.name,
        f"if {test.text} then {one.line} else {other.line}",
        lambda world: one.law(world) if test.value(world) else other.law(world),
        lambda names: ep.if_(test.python(names), one.python(names), other.python(names)),
    )


def statistics(rng):
    """One statistic at a time, which is when a closed form is used."""
    model = Model(rng)
    sample = Sample(model, longest=4)
    worlds = worlds_of(model.variables)
    for term in [GROUPS(sample.view()[0]), *(sample.statistic() for _ in range(7))]:
        yield Case(
            model.lines,
            f"P({term.text})",
            distribution(worlds, term.value),
            respelled=f"P({term.respelled})",
            python=lambda term=term: ep.distribution(term.python(model.built())),
        )


def hands(rng):
    """Two hands dealt from one urn are the two halves of one draw."""
    urn = {value: rng.randint(1, 2) for value in rng.sample(range(6), 4)}
    worlds = [({"North": c[:2], "South": c[2:]}, chance) for c, chance in drawn(4, urn).items()]
    lines = [f"(North, South) ~ deal(2, 2, {braces(urn)})"]
    for _ in range(3):
        terms = [rng.choice(STATISTICS)(named(hand)) for hand in ("North", "South")]
        pair = Form("{0}, {1}", "", lambda *both: both)(*terms)
        yield Case(lines, f"P{pair.text}", distribution(worlds, pair.value))


def samples(rng):
    """Several statistics together, mixed with other variables and conditions."""
    model = Model(rng).grow(rng.randint(0, 1))
    sample = Sample(model, longest=3)
    for index in range(rng.randint(2, 3)):
        name, term = f"S{index}", sample.statistic()
        model.define(name, term)
        model.numbers.append(named(name))
    model.define("Found", rng.choice(TESTS)(sample.view()[0], sample.member()))
    model.states["Found"] = [True, False]
    return asked(model, VALUES)
