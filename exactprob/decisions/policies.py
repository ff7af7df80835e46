"""The best policy, by backward induction with perfect recall (Howard and Matheson 1981).

The last decision is made best for each thing that it may know, and becomes an ordinary variable that
follows that rule. Then the one before it is the last.
"""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from exactprob.errors import InputError, OpenSymbolError
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import summands, weigh
from exactprob.libraries import networkx
from exactprob.model.choices import Decision
from exactprob.model.expression import ACTION, RANDOM, Expr, look_up
from exactprob.model.graph import rewrite, rewritten, walk
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import State
from exactprob.model.variables import Entries, Table
from exactprob.networks.graph import open_path
from exactprob.numbers.conditions import as_sympy, compare, is_zero
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number, divide

Key = tuple[State, ...]
Told = Mapping[Decision, Sequence[Expr]]


class Rule(NamedTuple):
    """One decision's part of a policy."""

    decision: Decision
    known: list[Expr]  # what it may know, without what cannot matter
    worth: dict[Key, dict[State, Number]]  # of each action: the expected utility that it affects
    best: dict[Key, list[State]]


class Policy(NamedTuple):
    rules: list[Rule]
    replaced: dict[Expr, Expr]  # what each decision, and each node that depends on one, becomes
    value: Number


def decisions_in(roots: Iterable[Expr]) -> list[Decision]:
    return [n for n in walk(roots, lambda node: node.flags & ACTION) if isinstance(n, Decision)]


def require_goal(knowledge: Knowledge) -> None:
    if not knowledge.utilities:
        raise InputError("nothing says what is best; add a line such as `maximise Profit`")


def solve(
    knowledge: Knowledge,
    domain: Domain,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Told | None = None,
) -> Policy:
    """The best policy where `fixed` variables are set, and some decisions are `told` more."""
    require_goal(knowledge)
    fixed = dict(fixed or {})
    seen = sights(knowledge, told or {})
    order = in_turn(seen)  # a fixed decision keeps its turn, and later ones recall what it saw
    roots = [*knowledge.roots(), *(part for parts in seen.values() for part in parts)]
    now = rewrite(roots, fixed)
    rules = []
    for turn in reversed([turn for turn, decision in enumerate(order) if decision not in fixed]):
        past = [part for earlier in order[: turn + 1] for part in (*seen[earlier], earlier)][:-1]
        rule, follower = _decide(
            order[turn], list(dict.fromkeys(past)), knowledge.utilities, now, domain
        )
        later = rewrite(
            [now.get(root, root) for root in roots] + list(now.values()), {order[turn]: follower}
        )
        now = later | {old: later.get(new, new) for old, new in now.items()}
        rules.append(rule)
    terms = [
        term for utility in knowledge.utilities for term in summands(now.get(utility, utility))
    ]
    return Policy(rules[::-1], now, _totals([], terms, domain)[0][()])


def sights(knowledge: Knowledge, told: Told) -> dict[Decision, list[Expr]]:
    found: dict[Decision, list[Expr]] = {}
    pending = decisions_in(knowledge.roots())
    for decision in pending:
        if decision not in found:
            found[decision] = [
                *rewritten(decision.seen, knowledge.successors),
                *told.get(decision, ()),
            ]
            pending += decisions_in(found[decision])
    return found


def in_turn(seen: Mapping[Decision, Sequence[Expr]]) -> list[Decision]:
    """Each decision after those that bear on what it sees, and otherwise in the order given."""
    sorter = TopologicalSorter({decision: decisions_in(parts) for decision, parts in seen.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        loop = " -> ".join(map(repr, error.args[1]))
        raise InputError(
            f"a decision cannot know its own effects; this is a cycle: {loop}"
        ) from None
    rank, order = {decision: place for place, decision in enumerate(seen)}, []
    ready: list[Decision] = []
    while sorter.is_active():
        ready = sorted([*ready, *sorter.get_ready()], key=rank.__getitem__)
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order


def _decide(
    decision: Decision,
    past: list[Expr],
    utilities: Sequence[Expr],
    now: Mapping[Expr, Expr],
    domain: Domain,
) -> tuple[Rule, Expr]:
    terms = [term for utility in utilities for term in summands(now.get(utility, utility))]
    terms = [term for term in terms if decision in set(decisions_in([term]))]
    current = {part: now.get(part, part) for part in past}
    current = {part: node for part, node in current.items() if node.flags & RANDOM}
    known = _requisite(decision, current, terms)
    sums, masses = _totals([*(current[part] for part in known), decision], terms, domain)
    worth: dict[Key, dict[State, Number]] = {}
    for (*key, action), mass in masses.items():
        worth.setdefault(tuple(key), {})[action] = divide(sums[(*key, action)], mass)
    best = {key: best_of(options, domain) for key, options in worth.items()}
    choices = _Choices({key: actions[0] for key, actions in best.items()})
    choices.default = decision.states[0]
    return Rule(decision, known, worth, best), _follower(
        decision, [current[part] for part in known], choices
    )


class _Choices(dict[Key, State]):
    default: State

    def __missing__(self, key: Key) -> State:
        return self.default  # this cannot happen, so it does not matter


def _follower(decision: Decision, known: Sequence[Expr], choices: _Choices) -> Expr:
    """The variable that acts by a rule."""
    if not all(isinstance(part, Table) for part in known):
        follower = look_up(repr(decision), known, choices)
        follower.kind, follower.states = decision.kind, decision.states
        return follower
    shape = [len(part.states or ()) for part in known]
    weights = np.zeros((*shape, len(decision.states)), dtype=object)
    for place in np.ndindex(*shape):
        key = tuple(part.states[index] for part, index in zip(known, place, strict=True))  # type: ignore[index]
        weights[(*place, decision.index[choices[key]])] = 1
    return Table(decision.name, decision.states, tuple(known), Entries(weights, 1), derived=True)  # type: ignore[arg-type]


def _requisite(
    decision: Decision, current: Mapping[Expr, Expr], terms: Sequence[Expr]
) -> list[Expr]:
    """The observations that the rest do not separate from the utilities at stake."""
    nodes = list(walk([*terms, *current.values(), decision], lambda node: node.flags & RANDOM))
    graph = networkx.DiGraph(
        (arg, node) for node in nodes for arg in node.args if arg.flags & RANDOM
    )
    graph.add_nodes_from(nodes)
    kept = dict(current)
    for part, node in current.items():
        others = {decision, *(other for name, other in kept.items() if name is not part)}
        if node in others or not any(open_path(graph, node, term, others) for term in terms):
            del kept[part]
    return list(kept)


def _totals(
    keys: Sequence[Expr], terms: Sequence[Expr], domain: Domain
) -> tuple[dict[Key, Number], dict[Key, Number]]:
    """For each possible setting of the keys: E(the terms' sum, there and 0 elsewhere), and its chance."""
    masses = weigh(keys, Evidence({}), domain).chances()
    sums: dict[Key, Number] = dict.fromkeys(masses, 0)
    for term in terms:
        for (*key, value), chance in weigh([*keys, term], Evidence({}), domain).chances().items():
            sums[tuple(key)] += value * chance
    return sums, masses


def best_of(options: Mapping[State, Number], domain: Domain) -> list[State]:
    best: list[State] = []
    for action, worth in options.items():
        lead = worth - options[best[0]] if best else 1
        if is_zero(lead):
            best.append(action)
        elif not domain.decide(compare(lead, "<=")):
            if not domain.decide(compare(lead, ">=")):
                condition = domain.plainest(compare(lead, ">"))
                message = (
                    f"the best action turns on {as_sympy(condition)}; ask `policy?`, or use `with`"
                )
                raise OpenSymbolError(message, condition=condition)
            best = [action]
    return best
