"""Where a chain is after very many steps, by squaring its matrix in floats."""

from collections.abc import Callable, Iterable

import numpy as np

from exactprob.algebra.balls import approximate
from exactprob.algebra.formula import Number
from exactprob.model.laws import Law
from exactprob.model.states import State
from exactprob.verification.verdict import NoRouteError

_MOST_STATES = 150
_SQUARINGS = 900  # floats reach no further
_SCALE = 2**60


def long_run(start: State, step: Callable[[State], Iterable[tuple[State, Number]]]) -> Law:
    states, matrix = [start], np.zeros((_MOST_STATES, _MOST_STATES))
    for row, state in enumerate(states):
        for target, chance in step(state):
            if target not in states:
                states.append(target)
            if len(states) > _MOST_STATES:
                raise NoRouteError("the chain has too many states to follow into the long run")
            matrix[row, states.index(target)] += approximate(chance)
    size = len(states)
    # Resting half the time breaks any period, and leaves the shares of time as they are.
    power = (matrix[:size, :size] + np.eye(size)) / 2
    if power[power > 0].min() < 2 ** (-(_SQUARINGS - 50) / size):
        raise NoRouteError("the chain may settle too slowly to follow into the long run")
    for _ in range(_SQUARINGS):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    weights = tuple(round(float(share) * _SCALE) for share in power[0])
    return Law(tuple(states), weights, sum(weights))
