"""The law of the number of steps that a chain takes to leave some states by one exit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

from exactprob import limits
from exactprob.algebra.conditions import Truth, compare
from exactprob.algebra.formula import (
    Ball,
    Call,
    Formula,
    Number,
    Replacements,
    Symbol,
    Sympy,
    divide,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import whole
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import exp
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector


@dataclass(frozen=True, eq=False)
class Passage(Family):
    """It starts in state 0. `exits` has the chance of leaving that way from each state."""

    is_stepwise: ClassVar[bool] = True
    rows: dict[int, Vector[int]]
    exits: Vector[int]
    chance: Number  # that this exit is the one taken
    visits: list[Vector[int]] = field(
        default_factory=list
    )  # each R^k so far; other exits share them

    @property
    def is_whole(self) -> bool:
        return True

    def support(self, x: Number) -> Truth:
        return compare(x, ">=", 1)

    def formulas(self) -> Iterator[Formula]:
        entries = (p for row in (*self.rows.values(), self.exits) for p in row.values())
        return (entry for entry in entries if isinstance(entry, Formula))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_of(self.formulas())

    def changed(self, change: Callable[[Formula], Number]) -> Self:
        def moved(value: Number) -> Number:
            return change(value) if isinstance(value, Formula) else value

        rows = {s: {t: moved(p) for t, p in row.items()} for s, row in self.rows.items()}
        return type(self)(rows, {s: moved(p) for s, p in self.exits.items()}, moved(self.chance))

    def _leaving(self, places: Vector[int]) -> Number:
        return divide(sum(places.get(s, 0) * p for s, p in self.exits.items()), self.chance)

    @cached_property
    def _run(self) -> tuple[list[Number], Iterator[Vector[int]]]:
        return [0], markov.stays(0, self.rows.__getitem__, self.exits)

    def density(self, x: Number) -> Number:
        if (steps := whole(x)) is None:
            return symbol(_Exit(self, x))
        limits.require(
            steps, limits.CHAIN_STEPS, "this takes {} steps", "ask about an earlier time"
        )
        masses, places = self._run
        while len(masses) <= steps:
            masses.append(self._leaving(next(places)))
        return masses[max(steps, 0)]

    def formula(self, x: Number) -> tuple[int, Number]:
        # A zero eigenvalue matters only for the first few steps.
        first = len(self.rows) + 1 if markov.is_singular(self.rows) else 1
        return first, self._leaving(
            markov.advance_in_general(0, self.rows.__getitem__, x - 1, first - 1)
        )

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        """With R = (I - zQ)^-1, each further R gives the next rising moment of the steps."""
        if 1 in region.signs(rate):  # it may then be infinite
            return None
        z = exp(rate)
        rows = self.rows
        if z != 1:
            rows = {s: {t: p * z for t, p in row.items()} for s, row in rows.items()}
        visits = self.visits if z == 1 else []
        moments: list[Number] = []
        rising = [1]  # the coefficients of D (D + 1) ... (D + k - 1)
        for k in range(order + 1):
            if len(visits) == k:
                visits.append(markov.visits(rows, visits[-1] if k else {0: 1}, Ledger()))
            lower = sum(c * moment for c, moment in zip(rising, moments, strict=False))
            moments.append(self._leaving(visits[k]) * z * math.factorial(k) - lower)
            rising = [a + k * b for a, b in zip([0, *rising], [*rising, 0], strict=True)]
        return moments[-1]

    def has_moments(self, is_fixed: bool) -> bool:
        return is_fixed


class _Exit(Call):
    """The chance of leaving at a step that is not yet a number."""

    sympy_name = "Exit"

    def __init__(self, law: Passage, step: Number) -> None:
        self.law = law
        super().__init__(step, id(law), *dict.fromkeys(law.formulas()))

    def at(self, values: Replacements) -> Number:
        law = self.law if self.law.symbols.isdisjoint(values) else self.law.at(values)
        return law.density(replaced(self.args[0], values))

    def ball(self, *args: Ball) -> Ball:
        raise _no_formula()

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        raise _no_formula()


def _no_formula() -> OutOfReachError:
    return OutOfReachError("this needs the chance of stopping at every time, which has no formula")
