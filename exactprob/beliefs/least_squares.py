"""Gathering worlds for a large program by least squares, in floats.

The residual of the best fit so far points steadily at the worlds that are missing, where a linear
program's multipliers jump about. So this fills the pool in fewer and far cheaper rounds, and HiGHS
is left with little to do. If the fit gives A too little and B too much, the next worlds sought have
A true and B false.

The fit is non-negative least squares (Lawson and Hanson, "Solving Least Squares Problems", 1974,
chapter 23).
"""

import numpy as np

from exactprob import limits
from exactprob.beliefs.linear_programs import LinearProgram
from exactprob.beliefs.worlds import Codes
from exactprob.inference.factors import Array

_FITS = 1e-8  # the length of a residual that counts as none
_RIDGE = 1e-11
_ROUNDS = 400


def gather(program: LinearProgram) -> bool:
    """Fill the pool with worlds that can meet the rows with no margin. False if none seem to."""
    worlds = program.worlds
    matrix, margins = program.in_floats()
    rows = np.flatnonzero(margins == 0)
    matrix, target = matrix[rows], (rows == program.size - 1).astype(float)
    slacks = -np.eye(len(rows))[:, np.isin(rows, program.slacks)]
    pool: list[Codes] = []
    found, weights = list(worlds.pool), np.zeros(slacks.shape[1])
    for _ in range(_ROUNDS):
        limits.time_left()
        pool = list(dict.fromkeys([*pool, *found]))
        columns = np.hstack([slacks, matrix @ worlds.truths(pool)])
        weights = _fit(columns, target, np.pad(weights, (0, columns.shape[1] - len(weights))))
        residual = target - columns @ weights
        length, kept = np.linalg.norm(residual), weights > 0
        kept[: slacks.shape[1]] = True
        pool = worlds.pool[:] = [
            w for w, used in zip(pool, kept[slacks.shape[1] :], strict=True) if used
        ]
        weights = weights[kept]
        if length < _FITS:
            return True
        pull = residual / length @ matrix
        found = worlds.promising(pull, pool)
        # If no world pulls a fair part of the way, the rows cannot be met.
        if not found or (pull @ worlds.truths(found)).max() < length / 4:
            return False
    return False


def _fit(columns: Array, target: Array, weights: Array) -> Array:
    """Better non-negative weights: head for the best fit, dropping each column that reaches 0."""
    gram, pulls = columns.T @ columns + _RIDGE * np.eye(len(weights)), columns.T @ target
    active = (weights > 0) | (pulls - gram @ weights > 0)
    inverse = np.zeros_like(gram)
    inverse[np.ix_(active, active)] = np.linalg.inv(gram[np.ix_(active, active)])
    while True:
        best = weights + inverse @ (pulls - gram @ weights)
        falling = np.flatnonzero(active & (best <= 0))
        if not len(falling):
            break
        steps = weights[falling] / (weights[falling] - best[falling] + 1e-300)
        first = falling[np.lexsort((best[falling], steps))[0]]
        weights = np.maximum(weights + steps.min() * (best - weights), 0)
        weights[first], active[first] = 0, False
        # The inverse without that column, by a change of rank one.
        inverse -= np.outer(inverse[:, first], inverse[first] / inverse[first, first])
        inverse[first] = inverse[:, first] = 0
    return best
