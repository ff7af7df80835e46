"""Draws from a density or mass function that is known only as a formula, in floats.

Each axis is cut into cells, and points are proposed cell by cell. A point is kept with a probability
in proportion to the density over the proposal (von Neumann's rejection method). After each batch the
cells that held more of the weight are proposed more often (Lepage's VEGAS, 1978).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from exactprob import limits
from exactprob.algebra.balls import Held, approximate
from exactprob.algebra.branches import Branching, cases_of, undefined
from exactprob.algebra.conditions import RELATIONS, Junction, Sign, Truth, signs_in
from exactprob.algebra.formula import (
    Atom,
    Call,
    Formula,
    Number,
    Symbol,
    factorised,
    is_constant,
)
from exactprob.algebra.inequalities import bound_in
from exactprob.algebra.integer_polynomials import terms_of
from exactprob.libraries import flint
from exactprob.verification.verdict import NoRouteError

Floats = NDArray[np.float64]

_FIRST_BATCH, _LARGEST_BATCH = 1_000, 32_000
_POOR_BATCHES = 12  # in a row, before it is given up
_FEWEST_KEPT = 100  # of a batch, so that its heaviest point is a fair ceiling
_OFFSETS = np.geomspace(1e-6, 1e12, 55)


def draws(
    density: Number,
    names: Sequence[Symbol],
    is_whole: bool,
    total: float,
    generator: np.random.Generator,
    spend: Callable[[int], None],
) -> Iterator[list[float]]:
    """Endless points. `total` is the formula's own, and shows whether the cells have found it all."""
    edges = [_edges(density, name, is_whole) for name in names]
    shares = [np.full(len(axis) - 1, 1 / (len(axis) - 1)) for axis in edges]
    size, poor = _FIRST_BATCH, 0
    while poor < _POOR_BATCHES:
        limits.time_left()
        spend(size // 2)
        cells = [generator.choice(len(share), size, p=share) for share in shares]
        points, weights = [], np.ones(size)
        for axis, share, cell in zip(edges, shares, cells, strict=True):
            place = generator.uniform(axis[cell], axis[cell + 1])
            points.append(np.floor(place) if is_whole else place)
            weights *= np.diff(axis)[cell] / share[cell]
        with np.errstate(all="ignore"):
            weights *= _InFloats(dict(zip(names, points, strict=True)), size)(density)
        weights = np.nan_to_num(weights, posinf=0).clip(0)
        kept = generator.uniform(0, weights.max(), size) < weights
        margin = 4 * weights.std() / np.sqrt(size) + total / 200
        if kept.sum() >= _FEWEST_KEPT and abs(weights.mean() - total) <= margin:
            poor = 0
            yield from np.transpose(points)[kept].tolist()
        else:
            poor += 1
        if weights.any():
            found = (np.bincount(c, weights, len(s)) for c, s in zip(cells, shares, strict=True))
            shares = [(s + f / f.sum()) / 2 for s, f in zip(shares, found, strict=True)]
        size = min(size * 3 // 2, _LARGEST_BATCH)
    raise NoRouteError("one of its densities is too sharply peaked to sample")


def _edges(density: Number, name: Symbol, is_whole: bool) -> Floats:
    """Cells that widen away from each end of a piece."""
    signs = (sign for guard, _ in cases_of(density) for sign in signs_in(guard))
    bounds = filter(None, (bound_in(sign, name) for sign in signs))
    ends = np.array([approximate(end) for _, end in bounds if is_constant(end)] or [0.0])
    around = np.add.outer(ends, [*-_OFFSETS, 0, *_OFFSETS]).ravel()
    edges = np.concatenate([around, np.linspace(ends.min(), ends.max(), 33)])
    return np.unique(np.concatenate([np.floor(edges), np.floor(ends) + 1]) if is_whole else edges)


class _InFloats:
    """Formulas at many points at once."""

    def __init__(self, points: Mapping[Symbol, Floats], size: int) -> None:
        self._known: dict[Atom, Floats] = dict(points.items())
        self._ones = np.ones(size)
        self._known[undefined()] = self._ones * np.nan

    def __call__(self, value: Number) -> Floats:
        if not isinstance(value, Formula) or not value.symbols:
            return self._ones * approximate(value)
        scale, factors = factorised(value)  # multiplied out, (1 - x)^40 would lose every digit
        result = self._ones * float(scale)
        for factor, times in factors:
            result *= self._polynomial(factor) ** times
        return result

    def _polynomial(self, value: Formula) -> Floats:
        atoms, total = [self._atom(atom) for atom in value.atoms], self._ones * 0
        for powers, coefficient in terms_of(value.top).items():
            parts = (atom ** int(power) for atom, power in zip(atoms, powers, strict=True))
            total += reduce(np.multiply, parts, self._ones * float(coefficient))
        return total

    def _atom(self, atom: Atom) -> Floats:
        if atom not in self._known:
            if not isinstance(atom, Call) or isinstance(atom, Held):
                raise NoRouteError("one of its densities has no closed form to sample")
            self._known[atom] = self._call(atom)
        return self._known[atom]

    def _call(self, call: Call) -> Floats:
        if isinstance(call, Branching):
            guards = [self._holds(guard) for guard, _ in call.cases]
            return np.select(guards, [self(value) for _, value in call.cases], np.nan)
        if not call.symbols:
            return self._ones * float(call.ball(*(flint.acb(self(a)[0]) for a in call.args)).real)
        rows = zip(*(self(arg).tolist() for arg in call.args), strict=True)
        return np.array([float(call.ball(*map(flint.acb, row)).real) for row in rows])

    def _holds(self, truth: Truth) -> NDArray[np.bool_]:
        if isinstance(truth, bool):
            return np.full(len(self._ones), truth)
        if isinstance(truth, Junction):
            join = np.logical_and if truth.every else np.logical_or
            return reduce(join, map(self._holds, truth.parts))
        values = self(truth.formula)
        if isinstance(truth, Sign):
            return np.asarray(RELATIONS[truth.relation](values, 0))
        return np.asarray(values == np.floor(values))
