"""A Markov network as the Bayesian network with the same joint distribution.

The joint distribution is the product of the factors, divided by its total. Multiply the factors
that hold one variable: divided by its sum over that variable, the product is the variable's table
given its neighbours, and the sum is a new factor over those. The one factor (1, 2; 3, 4) over A and
B gives B the rows (1/3, 2/3) and (3/7, 4/7), and then A the row (3/10, 7/10).
(Koller and Friedman, "Probabilistic Graphical Models", 2009, sections 4.5 and 9.3.)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.errors import InputError, Place, located
from exactprob.formats.nodes import FileNodes
from exactprob.formats.table_rows import BadEntryError, integer_weights, with_one_total
from exactprob.inference.elimination_orders import by_fill
from exactprob.inference.factors import Array, Scope
from exactprob.model.variables import Entries

_NOTE = (
    "this Markov network is held as a Bayesian network with the same joint distribution, "
    "whose arcs are not causes"
)


class Potential(NamedTuple):
    variables: Sequence[str]
    numbers: Sequence[str]  # the last variable changes fastest
    place: Place


def direct(nodes: FileNodes, potentials: Sequence[Potential], place: Place) -> FileNodes:
    """Give each of the nodes its parents and its table."""
    listed = list(nodes.values())
    keys = {node.name: key for key, node in enumerate(listed)}
    sizes = {key: len(node.states) for key, node in enumerate(listed)}
    factors = [_factor(potential, nodes, keys) for potential in potentials]
    factors += [((key,), np.ones(size, dtype=object)) for key, size in sizes.items()]
    order = by_fill([scope for scope, _ in factors], sizes, (), None)
    rank = {key: turn for turn, key in enumerate(order)}
    buckets: dict[int, list[tuple[Scope, Array]]] = {key: [] for key in order}
    room = 0.0

    def hold(scope: Scope, weights: Array) -> None:
        if not weights.any():
            raise InputError("the factors give every setting of the variables the weight 0", place)
        if scope:
            weights = weights // math.gcd(*weights.flat)
            buckets[min(scope, key=rank.__getitem__)].append((scope, weights))

    for factor in factors:
        hold(*factor)
    for key in order:
        bucket = buckets.pop(key)
        parents = sorted({other for scope, _ in bucket for other in scope} - {key})
        count = math.prod(sizes[parent] for parent in parents)
        with located(place):
            _require_room(room + count * sizes[key] * 8, len(parents))
            product = _product(bucket, [*parents, key])
            rows = product.reshape(count, sizes[key])
            sums = rows.sum(axis=1)
            # The rows of a table share one denominator, which is about the product of theirs.
            bottoms = sums // np.maximum(np.gcd.reduce(rows, axis=1), 1)
            room += rows.size * sum(bottom.bit_length() for bottom in set(bottoms.tolist())) / 8
            _require_room(room, len(parents))
            rows[sums == 0] = 1  # these cases cannot happen, so any row will do
            entries: Entries = with_one_total(rows)
        listed[key].parents = [listed[parent].name for parent in parents]
        listed[key].entries = entries
        hold(tuple(parents), sums.reshape(product.shape[:-1]))
    nodes.notes.append(_NOTE)
    nodes.is_directed = False
    return nodes


def _factor(potential: Potential, nodes: FileNodes, keys: dict[str, int]) -> tuple[Scope, Array]:
    variables, numbers, place = potential
    shape = [len(nodes.named(name, place).states) for name in variables]
    title = f"the factor over ({', '.join(variables)})"
    if len(set(variables)) < len(variables):
        raise InputError(f"{title} has a variable twice", place)
    if len(numbers) != math.prod(shape) or not numbers:
        raise InputError(f"{title} has {len(numbers)} numbers, and needs {math.prod(shape)}", place)
    with located(place):
        limits.require(len(shape), limits.PARENTS, "a factor has {} variables", "use fewer")
        try:
            weights, _ = integer_weights(numbers)
        except BadEntryError as error:
            raise InputError(f"{title} {error.message}") from None
    return tuple(keys[name] for name in variables), weights.reshape(shape)


def _product(factors: Sequence[tuple[Scope, Array]], axes: Sequence[int]) -> Array:
    product: Array = np.ones([1] * len(axes), dtype=object)
    for scope, weights in factors:
        limits.time_left()
        own = [scope.index(key) for key in axes if key in scope]
        absent = [axis for axis, key in enumerate(axes) if key not in scope]
        product = product * np.expand_dims(weights.transpose(own), absent)
    return product


def _require_room(size: float, parents: int) -> None:
    remedy = "it is too densely connected to be held exactly"
    limits.require(parents, limits.PARENTS, "this Markov network needs {} parents", remedy)
    limits.require(size, limits.MARKOV_BYTES, "this Markov network needs {} bytes or more", remedy)
