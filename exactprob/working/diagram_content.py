"""What goes into the pictures of a network and of a probability tree."""

from collections.abc import Sequence
from contextlib import suppress

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.errors import InputError, LimitError
from exactprob.model.expression import RANDOM, STATED, TRUE, Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure
from exactprob.model.traversal import walk
from exactprob.networks.d_separation import graph_of
from exactprob.questions.base import AboutVariables, Question
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.questions.whole_network import Marginals
from exactprob.results.kinds import rows_of
from exactprob.results.rows import MarginalRow
from exactprob.results.working import Branch, Diagram
from exactprob.working.problem import Problem, UnsuitedError, ancestry, both, named_in


def subject(question: Question | None) -> tuple[Expr | None, Expr]:
    """The event that a question asks about, if any, and its condition."""
    term = question.expression if isinstance(question, ValueOf) else None
    if isinstance(term, Measure):
        return term.target if term.symbol == "P" else None, term.given
    return None, question.given if isinstance(question, AboutVariables) else TRUE


def diagram(knowledge: Knowledge, given: Expr, with_bars: bool = True) -> Diagram:
    graph = graph_of(knowledge)
    if with_bars:
        limits.require(
            len(graph), limits.DRAWN_VARIABLES, "this has {} variables to draw", "write a .dot file"
        )
    chances = {}
    with suppress(LimitError):  # the graph is still worth seeing
        rows = rows_of(put(Marginals(given), knowledge)) if with_bars else ()
        chances = {row.variable: row.value for row in rows if isinstance(row, MarginalRow)}
    parents = {_title(node): list(map(_title, graph.pred[node])) for node in graph}
    return Diagram(
        parents,
        chances,
        [_title(node) for node in walk([given], lambda n: n not in graph) if node in graph],
    )


def _title(node: Expr) -> str:
    return getattr(node, "name", None) or f"(joint {node.key})"


def tree(knowledge: Knowledge, question: Question | None) -> Branch:
    """Causes first. Stated events come in the order in which they are conditioned on."""
    target, given = subject(question)
    roots = (question.expressions() if question else []) or list(knowledge.names.values())
    roots = [node for node in walk(roots, lambda n: not n.flags & RANDOM) if node.flags & RANDOM]
    variables = [v for v in ancestry(*roots) if not getattr(v, "is_definition", False)]
    if any(variable.flags & STATED for variable in variables):
        terms = [
            n for n in walk([fact.claim for fact in knowledge.facts]) if isinstance(n, Measure)
        ]
        conditions = named_in(*(term.given for term in terms))
        variables.sort(key=lambda variable: variable not in conditions)
    problem, leaves = Problem(knowledge), 0

    def grow(label: str, path: Expr, chance: Number, rest: Sequence[Expr]) -> Branch:
        nonlocal leaves
        leaves += not rest
        limits.require(
            leaves, limits.DRAWN_LEAVES, "this tree has {} leaves or more", "draw the network"
        )
        cases = problem.cases(rest[0], path).items() if rest else ()
        children = [grow(repr(case), both(path, case), p, rest[1:]) for case, p in cases]
        counts = not rest and target is not None and problem.is_possible(both(target, given), path)
        return Branch(label, chance, problem.chance(path), children, counts)

    try:
        return grow("", TRUE, 1, variables)
    except UnsuitedError:
        raise InputError(
            "a tree needs a few variables, with few states and fixed probabilities"
        ) from None
