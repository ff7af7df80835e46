"""Questions about a whole network: all its marginals, its structure, and estimates."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from exactprob.algebra.exact import spell
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.significant import Rounding
from exactprob.algebra.solutions import Range
from exactprob.decisions import turns
from exactprob.decisions.acting import each_acted
from exactprob.errors import InputError, listing
from exactprob.inference.digits_first import each_marginal
from exactprob.inference.evaluate import settled
from exactprob.inference.finite import evidence
from exactprob.inference.marginals import marginals
from exactprob.libraries import networkx
from exactprob.model import operations as ops
from exactprob.model.actions import setting
from exactprob.model.expression import RANDOM, TRUE, Expr, all_of, apply, operands, spread
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Given, Independence, Measure, as_condition
from exactprob.model.states import Kind
from exactprob.model.variables import Variable
from exactprob.networks import d_separation, flattening
from exactprob.networks.estimates import estimate
from exactprob.networks.junction_tree import junction_tree
from exactprob.questions.base import (
    AboutExpression,
    AboutVariables,
    Change,
    LeavesDecisions,
    Question,
    bar,
)
from exactprob.questions.values import after_bar, arranged
from exactprob.results.kinds import Estimated, Result, Tabulated, Value, Verdict
from exactprob.results.rows import BlanketRow, CliqueRow, MarginalRow, PropertyRow


def listed_variables(knowledge: Knowledge) -> dict[str, Expr]:
    """The variables that a table of marginals has."""
    skipped = set(knowledge.utilities)
    return {
        name: v
        for name, v in knowledge.names.items()
        if isinstance(v, Variable)
        and not (v.is_process or v in skipped)
        and (v.states or v.kind is not Kind.TUPLE)
    }


class Marginals(AboutVariables):
    r"""The distribution of every named variable, each on its own.

    >>> rows = ep.parse("X ~ die(2)\nY ~ die(X)").ask(ep.Marginals()).rows
    >>> rows[1]["variable"], rows[1]["value"]
    ('Y', {1: Fraction(3, 4), 2: Fraction(1, 4)})
    """

    names: tuple[str, ...]  # of the targets

    def __init__(self, given: Given = None) -> None:
        self._fill(given=as_condition(given), names=(), targets=())

    def __repr__(self) -> str:
        return f"marginals({bar(self.given).lstrip()})"

    def about(self, knowledge: Knowledge) -> Self:
        listed = listed_variables(knowledge)
        return self._replace(names=tuple(listed), targets=tuple(listed.values()))

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        asked = self._with_terms_acted(knowledge, ledger)
        kept, given = each_acted(asked.targets, asked.given, knowledge, ledger)
        if tied := [name for place, name in enumerate(self.names) if place not in kept]:
            note = f"left out, since policies that are equally good differ on them: {listing(tied)}"
            ledger.note(note)
        names = tuple(self.names[place] for place in kept)
        return self._replace(names=names, targets=tuple(kept.values()), given=given)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        *targets, given = settled([*self.targets, self.given], ledger)
        return self._table(targets, marginals(targets, evidence(given), ledger))

    def answer_in_digits(self, rounding: Rounding, ledger: Ledger) -> Result:
        """A table of marginals shows no fractions, so they are never worth finding."""
        *targets, given = settled([*self.targets, self.given], ledger)
        return self._table(targets, each_marginal(targets, evidence(given), ledger, rounding))

    def _table(self, targets: Sequence[Expr], found: Iterable[Any]) -> Tabulated:
        rows = zip(self.names, targets, found, strict=True)
        return Tabulated([MarginalRow(name, arranged([t], cells)) for name, t, cells in rows])


class Separated(LeavesDecisions):
    r"""D-separation: whether the graph alone makes the variables independent.

    If not, the answer shows an open path between them.

    >>> model = ep.parse("X ~ die(2)\nY ~ die(X)\nZ ~ die(Y)")
    >>> model.ask(ep.Separated(model["X"], model["Z"], given=model["Y"])).value
    True
    """

    variables: tuple[Expr, ...]
    observed: tuple[Expr, ...]

    def __init__(self, *variables: Expr, given: Expr | Iterable[Expr] = ()) -> None:
        observed = (part for node in spread([given]) for part in operands(ops.AND, node))
        self._fill(
            variables=tuple(map(_variable, variables)),
            observed=tuple(_variable(part) for part in observed if part is not TRUE),
        )
        if len(variables) < 2:
            raise InputError("separated needs at least two variables")

    def expressions(self) -> list[Expr]:
        return [*self.variables, *self.observed]

    def mapped(self, change: Change) -> Self:
        return self._replace(
            variables=tuple(map(change, self.variables)), observed=tuple(map(change, self.observed))
        )

    def __repr__(self) -> str:
        return f"separated({listing(self.variables)}{after_bar(listing(self.observed))})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        graph, given = _informed_graph(knowledge, self.expressions()), set(self.observed)
        for a, b in itertools.combinations([v for v in self.variables if v not in given], 2):
            if path := d_separation.open_path(graph, a, b, given):
                return Verdict(False, path=d_separation.written_path(graph, path))
        return Verdict(True)


def _informed_graph(knowledge: Knowledge, also: Iterable[Expr]) -> Any:
    """The graph with an arc to each decision from all that it may know, in any order of them."""
    seen = turns.sights(knowledge, {})
    before = turns.predecessors(seen)
    arcs = [
        (part, decision)
        for order in turns.orders(seen)
        for decision in order
        for part in turns.past(decision, order, seen)
        if part.flags & RANDOM and (part not in before or part in before[decision])
    ]
    return d_separation.graph_of(knowledge, also, arcs)


def _variable(node: Expr) -> Expr:
    if not (pair := setting(node)):
        raise InputError(f"the graph has variables, and {node!r} is not one")
    return pair[0]


class Blanket(LeavesDecisions, AboutExpression):
    r"""A variable's Markov blanket: its parents, its children and their other parents.

    Given these, it is independent of all the other variables.

    >>> model = ep.parse("X ~ die(2)\nY ~ die(X)\nZ ~ die(Y)")
    >>> model.ask(ep.Blanket(model["X"])).rows
    [{'value': 'Y', 'role': 'child'}]
    """

    def __init__(self, variable: Expr) -> None:
        self._fill(expression=_variable(variable))

    def __repr__(self) -> str:
        return f"blanket({self.expression!r})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        graph = _informed_graph(knowledge, [self.expression])
        roles = d_separation.blanket(graph, self.expression)
        return Tabulated(
            [BlanketRow(repr(node), roles[node]) for node in graph if node in roles],
        )


class Structure(Question):
    r"""The network's size and connectedness, what inference costs in it, and its factorisation.

    >>> rows = ep.parse("X ~ die(2)\nY ~ die(X)").ask(ep.Structure()).rows
    >>> {row["property"]: row["value"] for row in rows}["arcs"]
    Fraction(1, 1)
    """

    def __repr__(self) -> str:
        return "structure"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        flat, graph = flattening.flatten(knowledge).tables, d_separation.graph_of(knowledge)
        if not flat:
            raise InputError("there are no variables")
        sizes = [clique["entries"] for clique in junction_tree(flat)]
        facts: dict[str, int | str] = {
            "variables": len(graph),
            "arcs": graph.number_of_edges(),
            "connected": "singly" if networkx.is_forest(graph) else "multiply",
            "parameters": flattening.parameter_count(flat),
            "parameters of the full joint": math.prod(len(t.states) for t in flat if not t.derived)
            - 1,
            "entries of the largest clique": max(sizes),
            "entries of all cliques": sum(sizes),
            "factorisation": d_separation.factorisation(graph),
        }
        return Tabulated([PropertyRow(name, value) for name, value in facts.items()])


class Parameters(Question):
    r"""How many free numbers the network's tables need. A row of k probabilities needs k - 1.

    >>> model = ep.parse("A ~ bernoulli(0.2)\nB ~ bernoulli(if A then 0.9 else 0.1)")
    >>> model.ask(ep.Parameters()).value
    Fraction(3, 1)
    """

    def __repr__(self) -> str:
        return "parameters"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        flat = [table for table in flattening.flatten(knowledge).tables if not table.derived]
        joint = math.prod(len(table.states) for table in flat) - 1
        return Value(
            flattening.parameter_count(flat),
            notes=[f"the full joint table would need {spell(joint)}"],
        )


class JunctionTree(Question):
    r"""The network's junction tree: a row for each clique, or cluster of variables, and how they join.

    >>> model = ep.parse("X ~ die(2)\nY ~ die(X)\nZ ~ die(Y)")
    >>> sorted(row["variables"] for row in model.ask(ep.JunctionTree()).rows)
    ['X, Y', 'Y, Z']
    """

    def __repr__(self) -> str:
        return "cliques"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return Tabulated(list(map(CliqueRow, junction_tree(flattening.flatten(knowledge).tables))))


def Factorises(parents: Mapping[Expr, Iterable[Expr]]) -> Expr:
    """The claim that these variables' joint distribution factorises over a graph.

    It does just when each is independent of the earlier ones, given its parents.

    >>> x, y = ep.die(2), ep.die(2)
    >>> ep.ask(ep.Factorises({x: [], y: []})).value
    True
    """
    graph = {node: list(among) for node, among in parents.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise InputError(
            f"these arcs form a cycle: {' -> '.join(map(repr, error.args[1]))}"
        ) from None
    claims = []
    for place, node in enumerate(order):
        given = graph.get(node, [])
        if others := [earlier for earlier in order[:place] if earlier not in set(given)]:
            claims.append(Independence(2, (node, apply(ops.TUPLE, *others), *given, TRUE)))
    return all_of(claims)


class Estimate(AboutExpression):
    """A probability or mean by sampling, with a 95% interval. The same seed gives the same result.

    >>> answer = ep.ask(ep.Estimate(ep.Prob(ep.die(4) == 1), samples=10_000, seed=1))
    >>> 0.23 < answer.low < answer.high < 0.27
    True
    """

    samples: int
    seed: int
    weighting: bool

    def __init__(
        self, term: Expr, samples: int = 100_000, *, seed: int = 0, weighting: bool = True
    ) -> None:
        if samples < 2 or seed < 0:
            raise InputError("`estimate` takes 2 or more samples, and a seed from 0 up")
        self._fill(expression=term, samples=samples, seed=seed, weighting=weighting)

    def __repr__(self) -> str:
        return f"estimate {self.expression!r}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if not isinstance(self.expression, Measure) or self.expression.symbol == "Var":
            raise InputError("`estimate` takes a probability or a mean")
        target, given = settled(self.expression.args, ledger)
        found = estimate(target, given, self.samples, self.seed, self.weighting)
        method = "likelihood weighting" if self.weighting else "logic sampling"
        note = f"an estimate by {method}: {self.samples:,} samples, "
        note += f"worth {found.effective:,}; seed {self.seed}"
        return Estimated(found.value, Range(found.low, found.high), notes=[note])
