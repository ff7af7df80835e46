"""What goes into the pictures of a network and of a probability tree."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.decisions import turns
from exactprob.decisions.acting import is_intervention
from exactprob.errors import InputError, LimitError, OpenSymbolError
from exactprob.model import operations as ops
from exactprob.model.actions import Decision, Update, setting
from exactprob.model.expression import RANDOM, STATED, TRUE, Apply, Expr, operands
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure
from exactprob.model.states import State
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table
from exactprob.networks.d_separation import graph_of, named_variables
from exactprob.questions.base import AboutVariables, Question
from exactprob.questions.stages import put
from exactprob.questions.values import DistributionOf, ValueOf
from exactprob.questions.whole_network import Marginals
from exactprob.results.kinds import Distribution, rows_of
from exactprob.results.pictures import (
    Branch,
    Caption,
    Diagram,
    DiagramNode,
    NodeRole,
    ProbabilityTree,
)
from exactprob.results.rows import MarginalRow
from exactprob.working.anatomy import UnsuitedError, ancestry, both, named_in
from exactprob.working.problem import Problem

_MOST_STATES = 8  # of a variable whose distribution is shown


def subject(question: Question | None) -> tuple[Expr | None, Expr]:
    """The event that a question asks about, if any, and its condition."""
    term = question.expression if isinstance(question, ValueOf) else None
    if isinstance(term, Measure):
        return term.target if term.symbol == "P" else None, term.given
    return None, question.given if isinstance(question, AboutVariables) else TRUE


def is_defined(node: Expr) -> bool:
    """Whether its parents settle its value, with no chance and no choice."""
    if isinstance(node, Table):
        return node.derived and not isinstance(node, Decision)
    return isinstance(node, Apply) or (isinstance(node, Draw) and node.is_definition)


def goal(utility: Expr) -> tuple[str, Expr]:
    """A utility as the user gave it: "maximise" or "minimise", and of what."""
    if isinstance(utility, Apply) and utility.op is ops.NEGATE:
        return "minimise", utility.args[0]
    return "maximise", utility


def diagram(knowledge: Knowledge, given: Expr, caption: Caption, with_bars: bool) -> Diagram:
    """With decisions it is an influence diagram, which has bars only under a condition."""
    seen = turns.sights(knowledge, {})
    goals = {part: word for word, part in map(goal, knowledge.utilities) if part.flags & RANDOM}
    informing = [(part, d) for d, parts in seen.items() for part in parts if part.flags & RANDOM]
    graph = graph_of(knowledge, [*seen, *goals], informing)
    chances: Mapping[str, Mapping[State, Number]] = {}
    title, notes = "Influence diagram" if seen else "Network", caption.notes
    if with_bars:
        limits.require(
            len(graph), limits.DRAWN_VARIABLES, "this has {} variables to draw", "write a .dot file"
        )
        if given is not TRUE or not seen:
            chances, notes = _marginals(knowledge, given)
    marks, places = _marks(given), {node: place for place, node in enumerate(graph)}
    nodes, extra = [], []
    for node in graph:
        name = getattr(node, "name", None)
        kind: NodeRole = "defined" if is_defined(node) else "chance"
        if isinstance(node, Decision):
            kind = "decision"
        if node in goals and kind == "defined" and not graph.succ[node]:
            kind, name = "utility", f"{goals[node]} {name or _formula(node)}"
        elif node in goals:
            extra.append(DiagramNode(f"{goals[node]} {node!r}", "utility", [places[node]], {}, ""))
        is_cut = marks.get(node) == "set" and kind != "decision"
        parents = [] if is_cut else [places[parent] for parent in graph.pred[node]]
        name = name or (_formula(node) if kind == "defined" else "(unnamed)")
        nodes.append(DiagramNode(name, kind, parents, chances.get(name, {}), marks.get(node, "")))
    if given is not TRUE:
        title += f", given {given!r}"
    return Diagram(caption._replace(title=title, notes=notes), [*nodes, *extra])


def _formula(node: Expr) -> str:
    text = repr(node)
    return text if len(text) <= 40 else "the utility"


def _marks(given: Expr) -> dict[Expr, str]:
    """The variables that a condition fixes. One such as X + Y > 3 fixes none."""
    marks = {}
    for part in operands(ops.AND, given):
        if isinstance(part, Update) and part.how == "do":
            marks[part.args[0]] = "set"
        elif found := setting(part):
            marks[found[0]] = "set" if is_intervention(part) else "given"
    return marks


def _marginals(
    knowledge: Knowledge, given: Expr
) -> tuple[dict[str, Mapping[State, Number]], Sequence[str]]:
    """The distributions that are short and in reach, and any notes on them."""
    found: dict[str, Mapping[State, Number]] = {}
    notes: Sequence[str] = ()
    try:
        result = put(Marginals(given), knowledge)
        found = {row.variable: row.value for row in rows_of(result) if isinstance(row, MarginalRow)}
        notes = result.notes
    except LimitError:  # the graph is still worth seeing
        notes = ["the distributions are out of reach"]
    except OpenSymbolError:  # as when some variables are continuous
        for variable in (v for v in named_variables(knowledge) if v.states):
            with suppress(LimitError, OpenSymbolError):
                result = put(DistributionOf(variable, given=given), knowledge)
                if isinstance(result, Distribution):
                    found[repr(variable)], notes = result.value, [*notes, *result.notes]
    short = {name: chances for name, chances in found.items() if len(chances) <= _MOST_STATES}
    return short, list(dict.fromkeys(notes))


def tree(knowledge: Knowledge, question: Question | None, caption: Caption) -> ProbabilityTree:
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
        root = grow("", TRUE, 1, variables)
    except UnsuitedError:
        raise InputError(
            "a tree needs a few variables, with few states and fixed probabilities"
        ) from None
    key = "each leaf has the probability of its whole path"
    if given is not TRUE:
        key += ", before the condition is applied"
    if target is not None:
        key += f"; the bold ones make up P({both(target, given)!r})"
    return ProbabilityTree(caption._replace(notes=[key, *caption.notes]), root)
