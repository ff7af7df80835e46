"""Random events and numbers, each in two spellings, as a function and as exactprob calls."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import exactprob as ep

from .cases import spelled


class Term(NamedTuple):
    text: str
    respelled: str
    value: Callable  # in a world
    python: Callable  # from exactprob variables by name


def named(name):
    return Term(name, name, operator.itemgetter(name), operator.itemgetter(name))


def constant(value):
    text = f"({value})" if isinstance(value, Fraction) else spelled(value)
    return Term(text, text, lambda _: value, lambda _: value)


class Form(NamedTuple):
    """A way to make a term from others. `python` is needed only where it differs from `value`."""

    text: str
    respelled: str
    value: Callable
    python: Callable | None = None

    def __call__(self, *parts):
        python = self.python or self.value
        return Term(
            "(" + self.text.format(*(part.text for part in parts)) + ")",
            "(" + self.respelled.format(*(part.respelled for part in parts)) + ")",
            lambda world: self.value(*[part.value(world) for part in parts]),
            lambda names: python(*[part.python(names) for part in parts]),
        )


IS = Form("{0} = {1}", "{0} in {{{1}}}", operator.eq)
IS_NOT = Form("{0} != {1}", "not {0} == {1}", operator.ne)
NOT = Form("not {0}", "¬{0}", operator.not_, operator.invert)
AND = Form("{0} and {1}", "not (not {1} or not {0})", operator.and_)
OR = Form("{0} or {1}", "not {0} implies {1}", operator.or_, lambda a, b: ep.any_of([a, b]))
IF = Form(
    "if {0} then {1} else {2}",
    "if not {0} then {2} else {1}",
    lambda test, a, b: a if test else b,
    ep.if_,
)
INDICATOR = Form("{0} + 0", "if {0} then 1 else 0", int, lambda event: event + 0)
CONNECTIVES = [
    AND,
    OR,
    Form("{0} implies {1}", "{1} ∨ ¬{0}", lambda a, b: b or not a, ep.implies),
    Form("{0} iff {1}", "({0} -> {1}) & ({1} -> {0})", operator.eq),
]
COMPARISONS = [
    Form("{0} = {1}", "{0} - {1} = 0", operator.eq),
    Form("{0} != {1}", "{0} < {1} or {0} > {1}", operator.ne),
    Form("{0} < {1}", "{0} - {1} < 0", operator.lt),
    Form("{0} >= {1}", "{1} ≤ {0}", operator.ge),
    Form("{0} > {1}", "not {0} <= {1}", operator.gt),
]
PLUS = Form("{0} + {1}", "sum({1}, {0})", operator.add)
ARITHMETIC = [
    PLUS,
    Form("{0} + 2*{1}", "{1} + {0} + {1}", lambda a, b: a + 2 * b),
    Form("{0} - {1}", "-{1} + {0}", operator.sub),
    Form("{0} * {1}", "{1} × {0}", operator.mul),
    Form("max({0}, {1})", "if {0} > {1} then {0} else {1}", max, ep.maximum),
    Form("min({0}, {1})", "-max(-{0}, -{1})", min, ep.minimum),
    Form("abs({0} - {1})", "max({0} - {1}, {1} - {0})", lambda a, b: abs(a - b)),
    Form("({0} - {1}) mod 3", "({0} - {1}) - 3*floor(({0} - {1})/3)", lambda a, b: (a - b) % 3),
    Form("{0} / (1 + {1}^2)", "{0} * (1 + {1}*{1})^(-1)", lambda a, b: a / (Fraction(1) + b**2)),
]


def conjunction(parts):
    """Flat, as people type it: the engine treats `A and B and C` apart from other events."""
    slots = [f"{{{index}}}" for index in range(len(parts))]
    form = Form(
        " and ".join(slots),
        " ∧ ".join(reversed(slots)),
        lambda *truths: all(truths),
        lambda *events: ep.all_of(events),
    )
    return form(*parts)


class Terms:
    """Makes terms over the variables that it has been told of."""

    def __init__(self, rng):
        self.rng = rng
        self.states = {}  # of each variable that can be observed or set
        self.numbers = []
        self.events = []

    def finding(self):
        name = self.rng.choice(list(self.states))
        state = self.rng.choice(self.states[name])
        if isinstance(state, bool):
            return named(name) if state else NOT(named(name))
        return self.rng.choice([IS, IS, IS, IS_NOT])(named(name), constant(state))

    def event(self, depth=2):
        pick, roll = self.rng.choice, self.rng.random()
        if roll < 0.25 and self.numbers:
            other = self.number(depth - 1) if roll < 0.1 else constant(self.rng.randint(0, 4))
            return pick(COMPARISONS)(self.number(depth - 1), other)
        if depth <= 0 or roll < 0.45:
            return pick(self.events) if self.events and roll > 0.35 else self.finding()
        if roll < 0.7:
            return conjunction([self.event(0) for _ in range(self.rng.randint(2, 3))])
        if roll < 0.8:
            return NOT(self.event(depth - 1))
        return pick(CONNECTIVES)(self.event(depth - 1), self.event(depth - 1))

    def number(self, depth=2):
        pick, roll = self.rng.choice, self.rng.random()
        if depth <= 0 or roll < 0.3:
            return pick(self.numbers) if self.numbers else INDICATOR(self.finding())
        if roll < 0.4:
            return INDICATOR(self.event(depth - 1))
        if roll < 0.5:
            return IF(self.event(depth - 1), self.number(depth - 1), self.number(depth - 1))
        other = constant(self.rng.randint(0, 3)) if roll < 0.65 else self.number(depth - 1)
        return pick(ARITHMETIC)(self.number(depth - 1), other)
