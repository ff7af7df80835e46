"""Questions that the graph alone answers.

Two variables are d-separated if every path between them is blocked. An observed variable blocks a
path that runs through it, except where both arcs point into it: there the path is blocked unless it
or a descendant is observed. In Burglary -> Alarm <- Earthquake, observing Alarm opens the path.
(Pearl, "Probabilistic Reasoning in Intelligent Systems", 1988, section 3.3.)
"""

import itertools
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

from exactprob.errors import InputError
from exactprob.libraries import networkx
from exactprob.model.actions import Decision
from exactprob.model.expression import RANDOM, STATED, Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.traversal import walk
from exactprob.model.variables import Variable

DiGraph: TypeAlias = Any  # networkx's, over expressions; the library ships no types


def named_variables(knowledge: Knowledge) -> list[Expr]:
    return list(
        dict.fromkeys(
            v for v in knowledge.names.values() if isinstance(v, Variable) and v.flags & RANDOM
        )
    )


def graph_of(
    knowledge: Knowledge, also: Iterable[Expr] = (), informing: Sequence[tuple[Expr, Expr]] = ()
) -> DiGraph:
    """The named variables, each with an arc from those that it directly depends on.

    A variable with no name stays only where it is a common cause, such as a joint table.
    The `informing` arcs go to each decision from what it knows.
    """
    named = dict.fromkeys([*named_variables(knowledge), *also])
    if any(node.flags & STATED for node in named):
        raise InputError("stated probabilities have no graph; `independent` asks about the numbers")
    graph = networkx.DiGraph()
    graph.add_nodes_from(named)
    nodes = list(
        walk(
            [*named, *(part for arc in informing for part in arc)], lambda node: node.flags & RANDOM
        )
    )
    graph.add_edges_from((arg, node) for node in nodes for arg in node.args if arg.flags & RANDOM)
    graph.add_edges_from(informing)
    for node in reversed(nodes):
        common = isinstance(node, Variable) and node in graph and graph.out_degree(node) > 1
        if node in graph and node not in named and not common:
            graph.add_edges_from([(a, b) for a in graph.pred[node] for b in graph.succ[node]])
            graph.remove_node(node)
    return graph


def open_path(graph: DiGraph, start: Expr, end: Expr, given: Collection[Expr]) -> list[Expr] | None:
    """A shortest path that the given variables leave open, by passing Shachter's Bayes ball."""
    informed = set(given).union(*(networkx.ancestors(graph, node) for node in given))
    # The ball is at a node, and came from a parent or not. Each such visit keeps the one before it.
    before: dict[tuple[Expr, bool], tuple[Expr, bool] | None] = {(start, False): None}
    frontier = deque(before)
    while frontier:
        node, from_parent = state = frontier.popleft()
        if node is end:
            path: list[Expr] = []
            step: tuple[Expr, bool] | None = state
            while step:
                path, step = [step[0], *path], before[step]
            return path
        passes = node not in given
        goes_up = node in informed if from_parent else passes
        moves = [(child, True) for child in graph.succ[node]] if passes else []
        if goes_up:
            moves += [(parent, False) for parent in graph.pred[node]]
        for move in moves:
            if move not in before:
                before[move] = state
                frontier.append(move)
    return None


def written_path(graph: DiGraph, path: Sequence[Expr]) -> str:
    steps = (
        f" {'->' if graph.has_edge(a, b) else '<-'} {b!r}" for a, b in itertools.pairwise(path)
    )
    return repr(path[0]) + "".join(steps)


def blanket(graph: DiGraph, node: Expr) -> dict[Expr, str]:
    """Each variable of the Markov blanket, with its part in it."""
    others = {
        p: "a child's other parent"
        for child in graph.succ[node]
        for p in graph.pred[child]
        if p is not node
    }
    return (
        others
        | dict.fromkeys(graph.succ[node], "child")
        | dict.fromkeys(graph.pred[node], "parent")
    )


def factorisation(graph: DiGraph) -> str:
    rank = {node: place for place, node in enumerate(graph)}
    terms = []
    for node in networkx.lexicographical_topological_sort(graph, rank.__getitem__):
        parents = ", ".join(map(repr, sorted(graph.pred[node], key=rank.__getitem__)))
        if not isinstance(node, Decision):
            terms.append(f"P({node!r} | {parents})" if parents else f"P({node!r})")
    return " ".join(terms)
