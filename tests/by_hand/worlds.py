"""Probability by counting: a model is a list of worlds, each a dict of states with a weight."""

from fractions import Fraction
from itertools import product


def network(**chances):
    """The worlds of true-or-false variables, each given its chance as a function of the world."""
    worlds = []
    for states in product((True, False), repeat=len(chances)):
        world, weight = dict(zip(chances, states, strict=True)), Fraction(1)
        for name, chance in chances.items():
            p = Fraction(chance(world))
            weight *= p if world[name] else 1 - p
        worlds.append((world, weight))
    return worlds


def mass(worlds, **states):
    return sum(weight for world, weight in worlds if states.items() <= world.items())


def given(worlds, **states):
    total = mass(worlds, **states)
    return [(world, weight / total) for world, weight in worlds if states.items() <= world.items()]


def independent(worlds, a, b, *conditions):
    """Whether a and b are independent for each setting of the conditions."""
    settings = product((True, False), repeat=len(conditions))
    parts = (given(worlds, **dict(zip(conditions, s, strict=True))) for s in settings)
    return all(
        mass(part, **{a: True, b: True}) == mass(part, **{a: True}) * mass(part, **{b: True})
        for part in parts
    )


def separated(parents, a, b, *seen):
    """Whether the seen variables cut a off from b in the moral graph of all their ancestors."""
    ancestors = {a, b, *seen}
    for _ in parents:
        ancestors |= {parent for node in ancestors for parent in parents[node]}
    families = [{node, *parents[node]} - set(seen) for node in ancestors]
    reached = {a}
    for _ in families:
        reached = reached.union(*(family for family in families if family & reached))
    return b not in reached
