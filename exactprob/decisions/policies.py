"""The best policy, by backward induction with perfect recall (Howard and Matheson 1981).

The last decision is made best for each thing that it may know, and becomes an ordinary variable that
follows that rule. Then the one before it is the last. Where actions tie, the variable takes each
equally often, and `ties` makes sure that no answer rests on that.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactprob.algebra.conditions import compare, is_zero
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.to_sympy import as_sympy
from exactprob.decisions import turns
from exactprob.decisions.turns import Order, Sights, decisions_in
from exactprob.errors import InputError, OpenSymbolError
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import summands, weigh
from exactprob.libraries import networkx
from exactprob.model.actions import Decision
from exactprob.model.expression import RANDOM, Expr, look_up
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import Law, law_of
from exactprob.model.states import State
from exactprob.model.traversal import rewrite, walk
from exactprob.model.variables import Draw, Table, table_of
from exactprob.networks.d_separation import open_path

Situation = tuple[State, ...]


class DecisionRule(NamedTuple):
    """One decision's part of a policy."""

    decision: Decision
    past: list[Expr]  # all that it sees or remembers
    known: list[Expr]  # the part of that which can matter
    worth: dict[
        Situation, dict[State, Number]
    ]  # of each action: the expected utility that it affects
    best: dict[Situation, list[State]]


class Policy(NamedTuple):
    order: Order
    rules: list[DecisionRule]
    replaced: dict[Expr, Expr]  # what each decision, and each node that depends on one, becomes
    value: Number


def require_goal(knowledge: Knowledge) -> None:
    if not knowledge.utilities:
        raise InputError("nothing says what is best; add a line such as `maximise Profit`")


def in_each_order(
    knowledge: Knowledge,
    domain: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Sights | None = None,
    early: Decision | None = None,
) -> list[Policy]:
    """The best policy in each order, where `fixed` variables are set and some are `told` more."""
    require_goal(knowledge)
    seen = turns.sights(knowledge, told or {})
    return [
        _best_in(order, seen, knowledge, fixed or {}, domain) for order in turns.orders(seen, early)
    ]


def solve(
    knowledge: Knowledge,
    domain: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Sights | None = None,
    early: Decision | None = None,
) -> Policy:
    """A best policy, if every order that the decisions may have makes it worth the same."""
    return of_equal_value(in_each_order(knowledge, domain, fixed, told, early), domain)


def of_equal_value(found: Sequence[Policy], domain: Ledger) -> Policy:
    first, *others = found
    for other in others:
        if not domain.decide(compare(other.value - first.value, "=")):
            raise turns.unordered(first.order, other.order)
    return first


def _best_in(
    order: Order, seen: Sights, knowledge: Knowledge, fixed: Mapping[Expr, Expr], domain: Ledger
) -> Policy:
    """A fixed decision keeps its turn, and later ones recall what it saw."""
    roots = [*knowledge.roots(), *(part for parts in seen.values() for part in parts)]
    now = rewrite(roots, fixed)
    rules = []
    for decision in reversed([decision for decision in order if decision not in fixed]):
        past = turns.past(decision, order, seen)
        rule, follower = _decide(decision, past, knowledge.utilities, now, domain)
        later = rewrite(
            [now.get(root, root) for root in roots] + list(now.values()), {decision: follower}
        )
        now = later | {old: later.get(new, new) for old, new in now.items()}
        rules.append(rule)
    terms = [
        term for utility in knowledge.utilities for term in summands(now.get(utility, utility))
    ]
    return Policy(order, rules[::-1], now, _totals([], terms, domain)[0][()])


def _decide(
    decision: Decision,
    past: list[Expr],
    utilities: Sequence[Expr],
    now: Mapping[Expr, Expr],
    domain: Ledger,
) -> tuple[DecisionRule, Expr]:
    terms = [term for utility in utilities for term in summands(now.get(utility, utility))]
    terms = [term for term in terms if decision in set(decisions_in([term]))]
    current = {part: now.get(part, part) for part in past}
    current = {part: node for part, node in current.items() if node.flags & RANDOM}
    known = requisite([decision], current, terms)
    sums, masses = _totals([*(current[part] for part in known), decision], terms, domain)
    worth: dict[Situation, dict[State, Number]] = {}
    for (*key, action), mass in masses.items():
        worth.setdefault(tuple(key), {})[action] = divide(sums[(*key, action)], mass)
    best = {key: best_of(options, domain) for key, options in worth.items()}
    follower = _follower(decision, [current[part] for part in known], best)
    return DecisionRule(decision, list(current), known, worth, best), follower


def _evenly(decision: Decision, actions: Sequence[State]) -> Law:
    share = Fraction(1, len(actions))
    return law_of((state, share if state in actions else 0) for state in decision.states)


class _Choices(dict[Situation, Law]):
    default: Law

    def __missing__(self, key: Situation) -> Law:
        return self.default  # in a case that the policy takes to be impossible, all actions tie


def _follower(
    decision: Decision, known: Sequence[Expr], best: Mapping[Situation, list[State]]
) -> Expr:
    """The variable that acts by a rule."""
    choices = _Choices({key: _evenly(decision, actions) for key, actions in best.items()})
    choices.default = _evenly(decision, decision.states)
    tables = [part for part in known if isinstance(part, Table)]
    if len(tables) == len(known):
        rows = [choices[key] for key in itertools.product(*(table.states for table in tables))]
        return table_of(decision.name, tables, rows, derived=True)
    return Draw(look_up(repr(decision), known, choices), decision.name, decision.signature)


def tie_breakers(rule: DecisionRule, policy: Policy) -> Iterator[Expr]:
    """Variables that act by the rule, but settle one tie. In a case never reached, all actions tie."""
    known = [policy.replaced.get(part, part) for part in rule.known]
    cases = itertools.product(*(part.states or () for part in known))
    for key in dict.fromkeys([*rule.best, *cases]):
        # The even mixture and all but one of the actions settle what the last would do.
        for action in rule.best.get(key, rule.decision.states)[1:]:
            yield _follower(rule.decision, known, {**rule.best, key: [action]})


def requisite(
    fixed: Sequence[Expr], current: Mapping[Expr, Expr], terms: Sequence[Expr]
) -> list[Expr]:
    """The observations that the rest, with the `fixed` nodes, do not separate from the terms."""
    nodes = list(walk([*terms, *current.values(), *fixed], lambda node: node.flags & RANDOM))
    graph = networkx.DiGraph(
        (arg, node) for node in nodes for arg in node.args if arg.flags & RANDOM
    )
    graph.add_nodes_from(nodes)
    kept = dict(current)
    for part, node in current.items():
        others = {*fixed, *(other for name, other in kept.items() if name is not part)}
        if node in others or not any(open_path(graph, node, term, others) for term in terms):
            del kept[part]
    return list(kept)


def _totals(
    keys: Sequence[Expr], terms: Sequence[Expr], domain: Ledger
) -> tuple[dict[Situation, Number], dict[Situation, Number]]:
    """For each possible setting of the keys: E(the terms' sum, there and 0 elsewhere), and its chance."""
    masses = weigh(keys, Evidence({}), domain).chances()
    sums: dict[Situation, Number] = dict.fromkeys(masses, 0)
    for term in terms:
        for (*key, value), chance in weigh([*keys, term], Evidence({}), domain).chances().items():
            sums[tuple(key)] += value * chance
    return sums, masses


def best_of(options: Mapping[State, Number], domain: Ledger) -> list[State]:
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
