"""Noisy-OR and noisy-MAX: causes that act independently, in tables that grow linearly with them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from exactprob.errors import InputError
from exactprob.model import laws
from exactprob.model.distributions import paired
from exactprob.model.expression import Expr, Operand, as_number, plain_state
from exactprob.model.functions import if_
from exactprob.model.states import State, as_state, match_state
from exactprob.model.variables import Entries, Table, variable


def highest_of(effects: Sequence[Table], levels: Sequence[State], name: str | None) -> Table:
    """The highest of several effects with the same states, taken two at a time."""
    states = effects[0].states
    ranks = np.array([levels.index(state) for state in states])
    winner = (np.maximum.outer(ranks, ranks)[:, :, None] == ranks).astype(int).astype(object)
    result = effects[0]
    for effect in effects[1:]:
        result = Table(None, states, (result, effect), Entries(winner, 1), derived=True)
    result.name = name
    return result


def noisy_or(causes: Mapping[Expr, Operand], leak: Operand = 0, *, name: str | None = None) -> Expr:
    """An event that each cause, when present, brings about with its own probability."""
    rows = {cause: {True: chance, False: 1 - as_number(chance)} for cause, chance in causes.items()}
    return noisy_max([False, True], rows, {True: leak, False: 1 - as_number(leak)}, name=name)


def noisy_max(
    levels: Iterable[Any],
    causes: Mapping[Expr, Mapping[Any, Operand]],
    leak: Mapping[Any, Operand] | None = None,
    *,
    name: str | None = None,
) -> Expr:
    """The highest level that any cause present, or the leak, brings about. The first is "off"."""
    order = list(map(as_state, levels))
    if not order:
        raise InputError("noisy_max needs its levels, from off upward")

    def law(row: Mapping[Any, Operand]) -> Expr:
        given = {
            match_state(plain_state(level), order, "this noisy-MAX"): p for level, p in row.items()
        }
        return paired(laws.LISTED, [(level, given.get(level, 0)) for level in order])

    off = law({order[0]: 1})
    effects = [variable(law(leak) if leak else off)]
    effects += [variable(if_(cause, law(row), off)) for cause, row in causes.items()]
    if all(isinstance(effect, Table) for effect in effects):
        return highest_of(effects, order, name)  # type: ignore[arg-type]
    result = effects[0]
    for effect in effects[1:]:
        for level in order[1:]:
            result = variable(
                if_((effect == level) & result.isin(order[: order.index(level)]), level, result)
            )
    return variable(result, name)
