"""The oracle for finite models: list every world with its probability, and add up."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from .cases import UNDEFINED, spelled


class Variable(NamedTuple):
    name: str
    line: str
    law: Callable  # from the earlier variables' values to each state's probability
    python: Callable  # from the earlier exactprob variables to this one


def worlds_of(variables, fixed=None):
    """Each possible world and its probability. `fixed` sets symbols, actions and interventions."""
    fixed = fixed or {}
    worlds = [(fixed, Fraction(1))]
    for name, _, law, _ in variables:
        if name not in fixed:
            worlds = [
                ({**world, name: state}, mass * chance)
                for world, mass in worlds
                for state, chance in law(world).items()
                if chance
            ]
    return worlds


def where(worlds, event):
    return [(world, mass) for world, mass in worlds if event(world)]


def grouped(worlds, value):
    groups = defaultdict(list)
    for world, mass in worlds:
        groups[value(world)].append((world, mass))
    return groups


def total(worlds):
    return sum(mass for _, mass in worlds)


def law_of(worlds, value):
    whole = total(worlds)
    return {state: total(part) / whole for state, part in grouped(worlds, value).items()}


def distribution(worlds, value):
    if not worlds:
        return UNDEFINED
    return {spelled(state): chance for state, chance in law_of(worlds, value).items()}


def mean(worlds, value):
    """Of a number; or of an event, its probability."""
    if not worlds:
        return UNDEFINED
    return sum(state * chance for state, chance in law_of(worlds, value).items())


def covariance(worlds, x, y):
    if not worlds:
        return UNDEFINED
    return mean(worlds, lambda world: x(world) * y(world)) - mean(worlds, x) * mean(worlds, y)
