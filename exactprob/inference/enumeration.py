"""Inference as the textbook defines it: list every world, and add up those that count.

It is exponential, and shares no algorithm with the tuned engine, which tests hold to it.
"""

from collections.abc import Iterator, Sequence

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.errors import UndefinedError
from exactprob.model.collections import ORDERINGS, Sample
from exactprob.model.expression import TRUE, Apply, Const, Expr
from exactprob.model.laws import as_law
from exactprob.model.operations import Undefined, outcome
from exactprob.model.states import Computed
from exactprob.model.traversal import walk
from exactprob.model.variables import Table

Assignment = dict[Expr, Computed]


def worlds(roots: Sequence[Expr], ledger: Ledger) -> list[tuple[Assignment, Number]]:
    """Every possible way for these expressions to turn out, with its probability."""
    found: list[tuple[Assignment, Number]] = [({}, 1)]
    for node in walk(roots):
        found = [
            (world | {node: state}, so_far * chance)
            for world, so_far in found
            for state, chance in _outcomes(node, [world[arg] for arg in node.args], ledger)
            if not is_zero(chance)
        ]
    return found


def _outcomes(
    node: Expr, inputs: list[Computed], ledger: Ledger
) -> Iterator[tuple[Computed, Number]]:
    if isinstance(node, Const):
        yield node.value, 1
    elif isinstance(node, Apply):
        yield outcome(node.op, inputs, ledger), 1
    elif isinstance(node, Table):
        yield from zip(node.states, node.row(inputs), strict=True)
    else:
        law = as_law(outcome(ORDERINGS, inputs, ledger) if isinstance(node, Sample) else inputs[0])
        for state, weight in zip(law.states, law.weights, strict=True):
            yield state, divide(weight, law.total)


def joint(targets: Sequence[Expr], given: Expr = TRUE) -> dict[tuple[Computed, ...], Number]:
    """P(targets | given) = P(targets, given) / P(given)."""
    masses: dict[tuple[Computed, ...], Number] = {}
    for world, chance in worlds([*targets, given], Ledger()):
        if world[given] is False:
            continue
        states = tuple(world[target] for target in targets)
        for state in (world[given], *states):
            if isinstance(state, Undefined):
                raise state.fail()
        masses[states] = masses.get(states, 0) + chance
    if not masses:
        raise UndefinedError("the condition has probability 0")
    total = sum(masses.values())
    return {states: divide(mass, total) for states, mass in masses.items()}
