"""Stated probabilities, against z3 on the masses of the eight worlds of three events."""

import itertools
from fractions import Fraction
from typing import NamedTuple

import z3

from .cases import INCOHERENT, UNDEFINED, Case, read_range
from .terms import Term, Terms, constant
from .worlds import mean, where

NAMES = "ABC"
WORLDS = [dict(zip(NAMES, w, strict=True)) for w in itertools.product([True, False], repeat=3)]
MASSES = z3.Reals([f"mass{index}" for index in range(len(WORLDS))])
SURE = constant(True)


def mass(*events):
    fits = [all(event.value(world) for event in events) for world in WORLDS]
    return z3.Sum([z3.RealVal(0), *itertools.compress(MASSES, fits)])


class Price(NamedTuple):
    event: Term
    given: Term
    low: Fraction
    high: Fraction

    @property
    def line(self):
        amount = f"= {self.low}" if self.low == self.high else f"in [{self.low}, {self.high}]"
        return f"P({self.event.text}{bar(self.given)}) {amount}"

    def met(self):
        both, given = mass(self.event, self.given), mass(self.given)
        return z3.And(both >= self.low * given, both <= self.high * given)


def bar(given):
    return "" if given is SURE else f" | {given.text}"


class Cone:
    """The masses that meet some prices. They need not total 1, since only their ratios matter."""

    def __init__(self, prices):
        self.facts = [*(each >= 0 for each in MASSES), *(price.met() for price in prices)]
        self.solver = z3.SimpleSolver()
        self.solver.add(self.facts)
        self.null = [price for price in prices if not self.allows(mass(price.given) > 0)]
        self.solver.add([mass(price.given) > 0 for price in prices if price not in self.null])

    def allows(self, *claims):
        return self.solver.check(*claims) == z3.sat

    def bounds(self, event, given):
        if not self.allows(mass(given) > 0):
            return UNDEFINED
        scaled, target, ends = mass(given) == 1, mass(event, given), []
        for direction in (z3.Optimize.minimize, z3.Optimize.maximize):
            optimiser = z3.Optimize()
            optimiser.add(*self.facts, scaled)
            end = direction(optimiser, target)
            assert optimiser.check() == z3.sat
            ends.append(Fraction(str(end.value())))
        return *ends, *(self.allows(scaled, target == end) for end in ends)


def is_coherent(prices):
    """De Finetti: some condition can happen, and the prices on those that cannot cohere too."""
    if not prices:
        return True
    null = Cone(prices).null
    return len(null) < len(prices) and is_coherent(null)


def stated(rng):
    terms = Terms(rng)
    terms.states = {name: [True, False] for name in NAMES}
    truth = [(world, Fraction(rng.randint(1, 3))) for world in WORLDS if rng.random() < 0.8]

    def condition():
        event = terms.event(1)
        return event if rng.random() < 0.5 and any(map(event.value, WORLDS)) else SURE

    prices = []
    for _ in range(rng.randint(1, 4)):
        event, given = terms.event(1), condition()
        price = mean(where(truth, given.value), event.value)
        if price == UNDEFINED or rng.random() < 0.2:
            price = Fraction(rng.randint(0, 4), 4)
        prices.append(Price(event, given, price, rng.choice([price, price, (price + 1) / 2])))
    lines = ["events A, B, C", *(price.line for price in prices)]
    coherent, cone = is_coherent(prices), Cone(prices)
    yield Case(lines, "coherent", coherent)
    for _ in range(2):
        event, given = terms.event(), condition()
        bounds = cone.bounds(event, given) if coherent else INCOHERENT
        term = f"P({event.text}{bar(given)})"
        respelled = f"P({event.respelled}{bar(given)})"
        yield Case(lines, term, bounds, read=read_range, respelled=respelled)
        if isinstance(bounds, tuple):
            low, _, is_reached, _ = bounds
            yield Case(lines, f"prove {term} > {low}", not is_reached)
