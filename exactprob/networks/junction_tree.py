"""The junction tree of a network: its cliques, and which passes a message to which.

Eliminating a variable makes a clique of it and its neighbours. The clique's parent is that of the
neighbour which is eliminated next. For A -> B -> C this gives {A, B} and {B, C}, which share B.
(Lauritzen and Spiegelhalter, "Local computations with probabilities on graphical structures and
their application to expert systems", 1988.)
"""

import math
from collections.abc import Sequence
from typing import Any

from exactprob.inference import elimination_orders
from exactprob.inference.factors import Scope, Sizes
from exactprob.model.variables import Table


def _eliminated(scopes: Sequence[Scope], order: Sequence[int]) -> dict[int, set[int]]:
    """The neighbours that each variable has when its turn comes."""
    near = elimination_orders.neighbours(scopes)
    found = {}
    for v in order:
        found[v] = near[v] - {v}
        for u in found[v]:
            near[u] = (near[u] - {v}) | found[v]
    return found


def _tree(scopes: Sequence[Scope], sizes: Sizes) -> tuple[list[set[int]], list[int | None]]:
    """The cliques, and the position of each one's parent."""
    order = elimination_orders.by_fill(scopes, sizes, (), None)
    rank = {v: place for place, v in enumerate(order)}
    neighbours = _eliminated(scopes, order)
    cliques: list[set[int]] = []
    parents: list[int | None] = []
    home: dict[int, int] = {}
    for v in reversed(order):
        rest = neighbours[v]
        parent = home[min(rest, key=rank.__getitem__)] if rest else None
        if parent is not None and cliques[parent] == rest:  # it holds its parent, so replaces it
            home[v] = parent
            cliques[parent].add(v)
        else:
            home[v] = len(cliques)
            cliques.append({v, *rest})
            parents.append(parent)
    return cliques, parents


def junction_tree(tables: Sequence[Table]) -> list[dict[str, Any]]:
    """A row for each clique, under the headings that the answer shows."""
    by_key = {table.key: table for table in tables}
    scopes = [tuple(member.key for member in (*table.args, table)) for table in tables]
    sizes = {key: len(table.states) for key, table in by_key.items()}
    cliques, parents = _tree(scopes, sizes)

    def names(keys: set[int]) -> str:
        return ", ".join(repr(by_key[key]) for key in by_key if key in keys)

    return [
        {
            "clique": str(index + 1),
            "variables": names(clique),
            "entries": math.prod(sizes[v] for v in clique),
            "joined to": "" if parent is None else str(parent + 1),
            "sharing": "" if parent is None else names(clique & cliques[parent]),
        }
        for index, (clique, parent) in enumerate(zip(cliques, parents, strict=True))
    ]
