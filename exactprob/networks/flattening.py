"""Writing any finite model out as full tables."""

import itertools
import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import weigh
from exactprob.libraries import networkx
from exactprob.model.actions import Decision
from exactprob.model.expression import Expr
from exactprob.model.flat_network import Flat, Utility
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import law_of, require_cells
from exactprob.model.states import Kind, State, in_order
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Entries, Table, Variable, has_own_chance, table_of
from exactprob.networks.d_separation import DiGraph, graph_of


def flatten(knowledge: Knowledge) -> Flat:
    """One table for each named variable, with whatever has no name summed out."""
    if knowledge.facts:
        raise InputError("stated probabilities are not a network")
    graph, ledger = graph_of(knowledge, knowledge.utilities), knowledge.ledger()
    rank = {node: place for place, node in enumerate(graph)}
    names, tables = names_in(graph), dict[Expr, Table]()
    scoring = _scoring(graph, knowledge.utilities)
    seen = {
        node: _seen(node, graph, scoring, knowledge) for node in graph if isinstance(node, Decision)
    }
    for node in _in_order(graph, seen):
        parents = sorted(graph.pred[node], key=rank.__getitem__)
        if isinstance(node, Table) and set(node.args) == set(parents):
            if isinstance(node, Decision):
                known = tuple(tables[part] for part in seen[node])
                tables[node] = Decision(names[node], node.states, known)
            else:
                twins = tuple(tables[parent] for parent in node.args)
                tables[node] = Table(names[node], node.states, twins, node.entries, node.derived)
        elif node not in scoring:
            given = {parent: tables[parent] for parent in parents}
            tables[node] = tabulated(node, names[node], given, ledger)
    utilities = []
    for index, node in enumerate(knowledge.utilities, 1):
        inner = {node} | (networkx.ancestors(graph, node) & scoring)
        parents = sorted(
            {p for part in inner for p in graph.pred[part]} - inner, key=rank.__getitem__
        )
        rows = _rows(node, {parent: tables[parent] for parent in parents}, ledger)
        values = [
            sum(cast(Number, state) * chance for state, chance in row.items()) for row in rows
        ]
        name = getattr(node, "name", None) or f"Utility{index}"
        if node in tables:  # it is a variable as well
            name, parents = f"Utility{index}", [node]
            values = [cast(Number, state) for state in tables[node].states]
        utilities.append(Utility(name, [tables[p] for p in parents], values))
    return Flat([tables[node] for node in graph if node in tables], utilities)


def names_in(graph: DiGraph) -> dict[Expr, str]:
    """A common cause that has no name, such as a joint table, is named after its effects."""
    names = {node: repr(node) for node in graph}
    taken = set(names.values())
    for node in graph:
        if isinstance(node, Variable) and node.name is None:
            name = f"({', '.join(sorted(names[child] for child in graph.succ[node]))})"
            while name in taken:
                name += "_"
            names[node] = name
            taken.add(name)
    return names


def hidden_chance(node: Expr, graph: DiGraph) -> bool:
    """Whether it has parents, and also draws that are not in the graph: a mechanism."""
    inner = walk(node.args, lambda part: part not in graph)
    return bool(graph.pred[node]) and any(p not in graph and has_own_chance(p) for p in inner)


def _seen(
    decision: Decision, graph: DiGraph, scoring: set[Expr], knowledge: Knowledge
) -> list[Expr]:
    seen = rewritten(decision.seen, knowledge.successors)
    if any(part not in graph or part in scoring for part in seen):
        raise InputError(
            f"what {decision!r} sees must be named variables to be written as a network"
        )
    return seen


def _in_order(graph: DiGraph, seen: dict[Decision, list[Expr]]) -> list[Expr]:
    """Each node after its parents, and each decision after what it sees."""
    informed = graph.copy()
    informed.add_edges_from((part, decision) for decision in seen for part in seen[decision])
    if not networkx.is_directed_acyclic_graph(informed):
        raise InputError("a decision sees something that depends on it, so this is not a network")
    return list(networkx.topological_sort(informed))


def _scoring(graph: DiGraph, utilities: Sequence[Expr]) -> set[Expr]:
    """The utilities, and the named numbers that do nothing but go into a named one.

    The utility of `minimise Cost` has no name, so Cost stays a variable.
    """
    nameless = {node for node in utilities if not isinstance(node, Variable)}
    found = {node for node in utilities if node not in nameless and not has_own_chance(node)}
    for node in reversed(list(networkx.topological_sort(graph))):
        is_amount = isinstance(node, Draw) and node.is_definition and node.kind is Kind.NUMBER
        if is_amount and graph.succ[node] and found.issuperset(graph.succ[node]):
            found.add(node)
    return found | nameless


def _rows(node: Expr, parents: dict[Expr, Table], ledger: Ledger) -> list[dict[State, Number]]:
    """The node's distribution for each setting of its parents, which are made free for that."""
    require_cells(math.prod(len(table.states) for table in parents.values()))
    free: dict[Expr, Expr] = {
        p: Table(t.name, t.states, (), Entries(np.ones(len(t.states), dtype=object), len(t.states)))
        for p, t in parents.items()
    }
    weights = weigh([*free.values(), *rewritten([node], free)], Evidence({}), ledger)
    rows: dict[tuple[State, ...], dict[State, Number]] = {
        key: {} for key in itertools.product(*(t.states for t in parents.values()))
    }
    for (*key, state), weight in weights.cells.items():
        rows[tuple(key)][state] = weight
    return [
        {state: weights.number(w, sum(row.values())) for state, w in row.items()}
        for row in rows.values()
    ]


def tabulated(node: Expr, name: str, parents: dict[Expr, Table], ledger: Ledger) -> Table:
    rows = _rows(node, parents, ledger)
    states = node.states or in_order(dict.fromkeys(state for row in rows for state in row))
    laws = [law_of((state, row.get(state, 0)) for state in states) for row in rows]
    derived = isinstance(node, Draw) and node.is_definition
    return table_of(name, list(parents.values()), laws, derived=derived)


def parameter_count(tables: Sequence[Table]) -> int:
    """The numbers that have to be given: one fewer than its states, for each row of each table."""
    return sum(
        t.entries.weights.size // len(t.states) * (len(t.states) - 1)
        for t in tables
        if not t.derived
    )
