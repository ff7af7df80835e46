"""Statements that are not linear: is there a distribution that meets them?

No one method is quick on all of these, so several take turns, each with more time in every round:
guessing small whole weights; z3 on the worlds' weights; and z3 on the conditional probabilities of
the chain rule, in which an independence factors into something linear.

With a = P(A), b = P(B | A) and c = P(B | not A), the independence of A and B is a(1 - a)(b - c) = 0.
z3 decides such conditions over the reals (Jovanović and de Moura, "Solving non-linear arithmetic",
2012). A guess is sifted in floats, and counts only once it has been checked exactly.
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.algebra.conditions import (
    RELATIONS,
    Junction,
    Sign,
    Truth,
    compare,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    divide,
    symbol,
    symbols_of,
)
from exactprob.algebra.integer_polynomials import Polynomial
from exactprob.algebra.solver import Solver
from exactprob.beliefs.event_probabilities import Mass, masses_in
from exactprob.beliefs.worlds import Codes, ListedWorlds, Worlds
from exactprob.inference.factors import Array
from exactprob.libraries import sympy

_GUESSES = 40_000
_FIRST_SECONDS = 0.15


class Witness(NamedTuple):
    weights: dict[Codes, Number]
    symbols: dict[Symbol, Number]


class Coordinates:
    """A formula for each world's weight: a free one, or the chain rule in this order of variables."""

    def __init__(self, worlds: ListedWorlds, order: Sequence[int] | None = None) -> None:
        self.worlds = worlds
        self.bounds: list[Truth] = []
        self.weights: dict[Codes, Number] = {}
        if order is None:
            self.weights = {world: self._fresh() for world in worlds.worlds}
            self.bounds.append(compare(sum(self.weights.values()), "=", 1))
        else:
            self._split(worlds.worlds, order, 1)

    def _fresh(self) -> Formula:
        coordinate = symbol(sympy.Symbol(f"weight {len(self.bounds)}"))
        self.bounds.append(compare(coordinate, ">="))
        return coordinate

    def _split(self, worlds: Sequence[Codes], order: Sequence[int], weight: Number) -> None:
        if len(worlds) == 1:
            self.weights[worlds[0]] = weight
            return
        branches: dict[int, list[Codes]] = {}
        for world in worlds:
            branches.setdefault(world[order[0]], []).append(world)
        *first, last = branches.values()
        for branch in first:
            share = self._fresh()
            self.bounds.append(compare(share, "<=", 1))
            self._split(branch, order[1:], weight * share)
            weight *= 1 - share
        self._split(last, order[1:], weight)

    def value(self, value: Number) -> Number:
        if not isinstance(value, Formula):
            return value
        return value.at({mass: total(self.worlds, mass, self.weights) for mass in masses_in(value)})

    def truth(self, truth: Truth) -> Truth:
        if isinstance(truth, Junction):
            join = every if truth.every else some
            return join(map(self.truth, truth.parts))
        if not isinstance(truth, Sign):
            return truth
        top, bottom = self.value(truth.formula.numerator), self.value(truth.formula.denominator)
        if bottom == 0:
            return False
        if truth.relation in ("=", "!=") and isinstance(top, Formula):
            parts = (compare(factor, truth.relation) for factor in top.factors())
            return some(parts) if truth.relation == "=" else every(parts)
        return compare(divide(top, bottom), truth.relation)

    def solver(self, truth: Truth) -> Solver:
        return Solver([*self.bounds, self.truth(truth)])

    def found(self, solver: Solver, truth: Truth) -> Witness:
        weights = {world: solver.value(weight) for world, weight in self.weights.items()}
        names = (n for n in symbols_of(formulas_in(truth)) if not isinstance(n, Mass))
        values = {name: solver.value(symbol(name)) for name in names}
        return Witness({world: w for world, w in weights.items() if w != 0}, values)


def total(worlds: Worlds, mass: Mass, weights: dict[Codes, Number]) -> Number:
    inside = worlds.truths(list(weights))[worlds.position[mass]]
    return sum(itertools.compress(weights.values(), inside.tolist()))


def listed(worlds: Worlds) -> ListedWorlds:
    count = (
        len(worlds.worlds)
        if isinstance(worlds, ListedWorlds)
        else 2 ** len(worlds.circuit.variables)
    )
    what = "these statements are not linear, and have {} cases"
    limits.require(
        count, limits.NONLINEAR_WORLDS, what, "tie fewer events together, or write a network"
    )
    assert isinstance(worlds, ListedWorlds)
    return worlds


def attempts(worlds: ListedWorlds) -> Iterator[tuple[Coordinates, float]]:
    """Coordinates to try, each with the seconds that it gets, until the time limit."""
    chance, seconds = random.Random(0), _FIRST_SECONDS
    order = list(range(len(worlds.circuit.variables)))
    while True:
        yield Coordinates(worlds), seconds
        for _ in range(min(4, math.factorial(len(order)))):
            yield Coordinates(worlds, order), seconds
            order = chance.sample(order, len(order))
        seconds *= 2


def find(worlds: Worlds, truth: Truth) -> Witness | None:
    """A distribution (and values of any symbols) that meets the condition; None if none does."""
    worlds = listed(worlds)
    if truth is False or not worlds.worlds:
        return None
    guesser = _guesses(worlds)
    for coordinates, seconds in attempts(worlds):
        if found := _guessed(worlds, truth, next(guesser)):
            return found
        solver = coordinates.solver(truth)
        verdict = solver.satisfiable(seconds)
        if verdict is not None:
            return coordinates.found(solver, truth) if verdict else None
    raise AssertionError("the attempts never end")


def _guesses(worlds: ListedWorlds) -> Iterator[Array]:
    """Batches of small whole weights, a column for each guess. They make the plainest examples."""
    generator, count = np.random.default_rng(0), len(worlds.worlds)
    codes = np.array(worlds.worlds).reshape(count, -1)
    for size in itertools.chain([500], itertools.repeat(_GUESSES * 8 // max(count, 8))):
        parities = (codes @ generator.integers(2, size=(codes.shape[1], 200)) + np.arange(200)) % 2
        plain = [generator.integers(top, size=(count, size)) for top in (2, 3, 6)]
        yield np.hstack([np.ones((count, 1)), parities, *plain])


def _guessed(worlds: ListedWorlds, truth: Truth, guesses: Array) -> Witness | None:
    if any(len(masses_in(formula)) < len(formula.atoms) for formula in formulas_in(truth)):
        return None
    guesses = guesses[:, guesses.any(axis=0)]
    masses = dict(zip(worlds.masses, worlds.table @ (guesses / guesses.sum(axis=0)), strict=True))
    hits = np.flatnonzero(np.broadcast_to(_seems(truth, masses), guesses.shape[1]))
    for hit in hits[np.argsort(guesses[:, hits].sum(axis=0), kind="stable")][:5]:
        whole = dict(zip(worlds.worlds, map(int, guesses[:, hit]), strict=True))
        weights: dict[Codes, Number] = {
            world: divide(w, sum(whole.values())) for world, w in whole.items() if w
        }
        if truth_at(truth, {m: total(worlds, m, weights) for m in worlds.masses}) is True:
            return Witness(weights, {})
    return None


def _seems(truth: Truth, masses: dict[Mass, Array]) -> Array | bool:
    """The condition in floats, for every guess at once."""
    if isinstance(truth, Junction):
        parts = [_seems(part, masses) for part in truth.parts]
        return np.all(parts, axis=0) if truth.every else np.any(parts, axis=0)
    if not isinstance(truth, Sign):
        return bool(truth)
    columns = [masses[mass] for mass in masses_in(truth.formula)]
    value = _floats(truth.formula.top, columns) * _floats(truth.formula.bottom, columns)
    return RELATIONS[truth.relation](np.where(abs(value) < 1e-13, 0, value), 0)


def _floats(polynomial: Polynomial, columns: Sequence[Array]) -> Array:
    largest = int(max(map(abs, polynomial.coeffs())))
    terms = (
        int(c) / largest * math.prod(x ** int(p) for x, p in zip(columns, powers, strict=True) if p)
        for powers, c in polynomial.terms()
    )
    return sum(terms, np.zeros_like(columns[0]))
