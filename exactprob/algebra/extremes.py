"""The exact least upper bound of a formula over a set that polynomial conditions describe.

Bisection closes in on it, its digits suggest a fraction or a root of a small polynomial, and z3 then
proves the suggestion: nothing lies above it, and it is reached or approached.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Call, Formula, Number, simplest
from exactprob.algebra.real_roots import real_root
from exactprob.algebra.solver import Solver, check
from exactprob.algebra.to_sympy import to_sympy
from exactprob.libraries import flint, z3

_HUGE = 2**40
_MOST_DEGREE = 6


class UndecidedError(Exception):
    """z3 could not tell in the time that this attempt had."""


class Climber:
    """Finds the supremum of `height`, a symbol that the solver's conditions tie to the formula."""

    def __init__(self, solver: Solver, height: Formula, seconds: float) -> None:
        self.solver, self.height, self.seconds = solver, height, seconds

    def reaches(self, relation: str, level: Number) -> bool:
        claim = self.solver.translate(compare(self.height, relation, level))
        return _known(self.solver.satisfiable(self.seconds, claim))

    def supremum(self) -> tuple[Number | None, bool]:
        """The bound, or None if there is none, and whether it is attained."""
        if not _known(self.solver.satisfiable(self.seconds)):
            raise AssertionError("the caller has found a solution")
        first = self.solver.value(self.height)
        if not self.reaches(">", first):
            return first, True
        low = Fraction(math.floor(to_sympy(first)))
        high = low + 1
        while self.reaches(">", high):
            if high > _HUGE and high - low > _HUGE and not self._bounded(None):
                return None, False
            low, high = high, high + (high - low + 1) ** 2
        refuted: set[Number] = set()
        for step in range(10**6):
            for guess in _guesses(low, high, step):
                if guess not in refuted and not self.reaches(">", guess):
                    if self.reaches("=", guess):
                        return guess, True
                    if step > 24 and not self._bounded(guess):
                        return guess, False
                    if step <= 24:
                        continue
                refuted.add(guess)
            middle = (low + high) / 2
            low, high = (middle, high) if self.reaches(">", middle) else (low, middle)
        raise limits.out_of_time()

    def _bounded(self, below: Number | None) -> bool:
        """Whether some ceiling (under `below`, if that is given) holds over the whole set."""
        solver = self.solver
        ceiling = z3.Real("ceiling", solver.context)
        under = [] if below is None else [ceiling < solver.number(below)]
        beneath = solver.number(self.height) <= ceiling
        constants = [x for atom, x in solver.unknowns.items() if isinstance(atom, Call)]
        free = [x for atom, x in solver.unknowns.items() if not isinstance(atom, Call)]
        quantified = z3.Then("simplify", "nlqsat", ctx=solver.context).solver()
        quantified.add(*under, *(solver.facts if constants else ()))
        quantified.add(z3.ForAll(free, z3.Implies(z3.And(solver.claims), beneath)))
        return _known(check(quantified, 4 * self.seconds))


def _known(verdict: bool | None) -> bool:
    if verdict is None:
        raise UndecidedError
    return verdict


def _guesses(low: Fraction, high: Fraction, step: int) -> Iterator[Number]:
    """Simple numbers in (low, high]."""
    middle, width = (low + high) / 2, high - low
    for fraction in (high, middle.limit_denominator(max(1, math.isqrt(int(1 / width) // 2)))):
        if low < fraction <= high and fraction.denominator**2 * width <= 1:
            yield simplest(fraction)
    if step and step % 16 == 0 and width < 1:
        for degree in range(2, min(_MOST_DEGREE, step // 16 + 1) + 1):
            yield from _roots_near(middle, width, degree, low, high)


def _roots_near(
    near: Fraction, width: Fraction, degree: int, low: Fraction, high: Fraction
) -> Iterator[Number]:
    """Lattice reduction finds the short integer relation between the powers of a number."""
    rows = [
        [int(i == j) for j in range(degree + 1)] + [round(near**i / width)]
        for i in range(degree + 1)
    ]
    relation = flint.fmpz_poly(flint.fmpz_mat(rows).lll().tolist()[0][:-1])
    if relation.degree() < 2 or relation.height_bits() * (degree + 2) > _bits(width):
        return
    real = sum(count for root, count in relation.complex_roots() if root.imag == 0)
    for index in range(real):
        root = real_root(list(map(int, relation.coeffs())), index)
        if compare(root, ">", low) and compare(root, "<=", high):
            yield root


def _bits(width: Fraction) -> float:
    """The binary places to which an interval this narrow fixes a number."""
    return math.log2(width.denominator) - math.log2(width.numerator)
