"""The best policy, by backward induction with perfect recall (Howard and Matheson 1981).

The last decision is made best for each thing that it may know, and becomes an ordinary variable that
follows that rule. Then the one before it is the last. Where actions tie, the variable takes each
equally often, and `ties` makes sure that no answer rests on that.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.balls import Infinity
from exactprob.algebra.conditions import Truth, compare, every, is_zero, negate
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, divide, has
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.algebra.to_sympy import as_sympy
from exactprob.beliefs.event_probabilities import event_for
from exactprob.decisions import turns
from exactprob.decisions.turns import Order, Sights, decisions_in
from exactprob.errors import InfiniteError, InputError, OpenSymbolError
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import expectation, summands, weigh
from exactprob.libraries import networkx
from exactprob.model import operations as ops
from exactprob.model.actions import Decision
from exactprob.model.expression import LAZY, RANDOM, TRUE, Apply, Expr, all_of, constant, look_up
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import Law, law_of
from exactprob.model.states import State
from exactprob.model.traversal import rewrite, walk
from exactprob.model.variables import Draw, Table, table_of
from exactprob.networks.d_separation import open_path

Situation = tuple[State, ...]
Guards = tuple[Truth, ...]  # the conditions on symbols that mark out one case


class DecisionRule(NamedTuple):
    """One decision's part of a policy."""

    decision: Decision
    past: list[Expr]  # all that it sees or remembers
    known: list[Expr]  # the part of that which can matter
    # For each action, the expected utility that it affects.
    worth: dict[Situation, dict[State, Number]]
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
    ledger: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Sights | None = None,
    early: Decision | None = None,
) -> Iterator[tuple[Guards, list[Policy]]]:
    """The best policy in each order, where `fixed` variables are set and some are `told` more.

    The best actions may turn on the symbols, so there is a case for each part of their domain.
    """
    require_goal(knowledge)
    seen = turns.sights(knowledge, told or {})

    def extended(
        path: Guards, found: list[Policy], orders: Sequence[Order]
    ) -> Iterator[tuple[Guards, list[Policy]]]:
        if not orders:
            yield path, found
            return
        for longer, policy in _best_in(orders[0], seen, knowledge, fixed or {}, path, ledger):
            yield from extended(longer, [*found, policy], orders[1:])

    for count, case in enumerate(extended((), [], list(turns.orders(seen, early))), 1):
        limits.require(
            count, limits.COMPARISON_CASES, "this has {} cases", "give some symbols values"
        )
        yield case


def in_each_case(
    knowledge: Knowledge,
    ledger: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Sights | None = None,
    early: Decision | None = None,
) -> list[tuple[Truth, Policy]]:
    """A best policy in each part of the domain, if every order makes it worth the same."""
    return [
        (shortest(path, ledger.domain), of_equal_value(found, ledger.domain.narrowed(*path)))
        for path, found in in_each_order(knowledge, ledger, fixed, told, early)
    ]


def for_whole_domain(
    knowledge: Knowledge,
    ledger: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: Sights | None = None,
) -> list[Policy]:
    """The best policy in each order, which must not turn on the symbols."""
    path, found = next(in_each_order(knowledge, ledger, fixed, told))
    require_whole_domain(path)
    return found


def require_whole_domain(path: Guards) -> None:
    if path:
        raise OpenSymbolError(
            f"the best action turns on {as_sympy(path[0])}; ask `policy?`, or use `with`"
        )


def shortest(path: Guards, domain: Domain) -> Truth:
    """Without the conditions that follow from the others."""
    for condition in path:
        others = tuple(other for other in path if other != condition)
        if domain.narrowed(*others).decide(condition):
            path = others
    return every(path)


def of_equal_value(found: Sequence[Policy], domain: Domain) -> Policy:
    first, *others = found
    for other in others:
        if not domain.decide(compare(other.value - first.value, "=")):
            raise turns.unordered(first.order, other.order)
    return first


def _best_in(
    order: Order,
    seen: Sights,
    knowledge: Knowledge,
    fixed: Mapping[Expr, Expr],
    path: Guards,
    ledger: Ledger,
) -> Iterator[tuple[Guards, Policy]]:
    """A fixed decision keeps its turn, and later ones recall what it saw."""
    roots = [*knowledge.roots(), *(part for parts in seen.values() for part in parts)]
    free = [decision for decision in order if decision not in fixed]
    pending: list[tuple[Guards, list[DecisionRule], dict[Expr, Expr]]] = [
        (path, [], rewrite(roots, fixed))
    ]
    while pending:
        path, rules, now = pending.pop()
        terms = [t for utility in knowledge.utilities for t in summands(now.get(utility, utility))]
        if len(rules) == len(free):
            value = _simplest(_value(terms, rules, now, ledger), ledger.domain)
            yield path, Policy(order, rules, now, value)
            continue
        decision = free[-1 - len(rules)]
        past = turns.past(decision, order, seen)
        for longer, rule, follower in reversed(_decide(decision, past, terms, now, path, ledger)):
            later = rewrite(
                [now.get(root, root) for root in roots] + list(now.values()), {decision: follower}
            )
            moved = later | {old: later.get(new, new) for old, new in now.items()}
            pending.append((longer, [rule, *rules], moved))


def _value(
    terms: Sequence[Expr], rules: Sequence[DecisionRule], now: Mapping[Expr, Expr], ledger: Ledger
) -> Number:
    """A policy's expected utility. The first rule already has the mean of the terms that it affects."""
    if not rules or rules[0].known:
        return totals([], terms, ledger)[0][()]
    first = rules[0]
    follower = now[first.decision]
    others = [term for term in terms if follower not in set(walk([term]))]
    return first.worth[()][first.best[()][0]] + totals([], others, ledger)[0][()]


def _decide(
    decision: Decision,
    past: list[Expr],
    terms: Sequence[Expr],
    now: Mapping[Expr, Expr],
    path: Guards,
    ledger: Ledger,
) -> list[tuple[Guards, DecisionRule, Expr]]:
    """For each case: the decision's rule, and the variable that follows it."""
    terms = [term for term in terms if decision in set(decisions_in([term]))]
    current = {part: now.get(part, part) for part in past}
    current = {part: node for part, node in current.items() if node.flags & RANDOM}
    known = requisite([decision], current, terms)
    observed = [current[part] for part in known]
    sums, masses = totals([*observed, decision], terms, ledger)
    worth: dict[Situation, dict[State, Number]] = {}
    for (*key, action), mass in masses.items():
        worth.setdefault(tuple(key), {})[action] = divide(sums[(*key, action)], mass)
    cases: list[tuple[Guards, dict[Situation, list[State]]]] = [(path, {})]
    for case, options in worth.items():
        split = []
        for before, best in cases:
            choices = best_of(options, before, ledger)
            for longer, actions in choices:
                rule = best if len(choices) == 1 else dict(best)
                rule[case] = actions
                split.append((longer, rule))
        cases = split
        limits.require(
            len(cases), limits.COMPARISON_CASES, "this has {} cases", "give some symbols values"
        )
    return [
        (
            at,
            DecisionRule(decision, list(current), known, worth, best),
            _follower(decision, observed, best),
        )
        for at, best in cases
    ]


def _simplest(value: Number, domain: Domain) -> Number:
    return in_pieces(value, domain) if has_pieces(value) else value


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


def totals(
    keys: Sequence[Expr], terms: Sequence[Expr], ledger: Ledger
) -> tuple[dict[Situation, Number], dict[Situation, Number]]:
    """For each possible setting of the keys: E(the terms' sum, there and 0 elsewhere), and its chance."""
    masses = weigh(keys, Evidence({}), ledger).chances()
    for states in zip(*masses, strict=True):
        ledger.tell_apart(states)
    sums: dict[Situation, Number] = dict.fromkeys(masses, 0)
    for term in terms:
        if term.flags & LAZY:  # it may have endless values, so they are not listed
            for case in masses:
                sums[case] += _mean_on(all_of(map(event_for, keys, case)), term, ledger)
            continue
        for (*key, value), chance in weigh([*keys, term], Evidence({}), ledger).chances().items():
            sums[tuple(key)] += value * chance
    return sums, masses


def _mean_on(event: Expr, term: Expr, ledger: Ledger) -> Number:
    mean = expectation(Apply(ops.IF, (event, term, constant(0))), TRUE, ledger)
    if has(mean, Infinity()):
        raise InfiniteError("an expected utility is infinite, so the actions cannot be compared")
    return mean


def best_of(
    options: Mapping[State, Number], path: Guards, ledger: Ledger
) -> list[tuple[Guards, list[State]]]:
    """The best actions, in each case into which the symbols divide this part of the domain."""
    first, *others = options
    cases = [(path, [first])]
    for action in others:
        cases = [case for old in cases for case in _challenged(*old, action, options, ledger)]
    return cases


def _challenged(
    path: Guards, best: list[State], action: State, options: Mapping[State, Number], ledger: Ledger
) -> list[tuple[Guards, list[State]]]:
    part = ledger.domain.narrowed(*path)
    lead = _simplest(options[action] - options[best[0]], part)
    if is_zero(lead):
        return [(path, [*best, action])]
    if part.decide(_ahead(lead, "<=", part)):
        return [(path, best)]
    if part.decide(_ahead(lead, ">=", part)):
        return [(path, [action])]
    inner = Ledger(part)
    wins = inner.plainest(_ahead(lead, ">", part))
    ledger.require(inner.domain)
    return [((*path, wins), [action]), ((*path, negate(wins)), best)]


def _ahead(lead: Number, relation: str, domain: Domain) -> Truth:
    """A condition with no pieces in it, and solved if that is easy."""
    truth = compare(lead, relation)
    return plainest(truth, domain) if isinstance(lead, Formula) and lead.calls else truth
