"""The orders in which decisions can be made, and what each one knows by its turn.

A decision comes after those that it sees, and those that bear on what it sees. Nothing else orders
them, least of all the lines of a program.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from exactprob import limits
from exactprob.errors import InputError
from exactprob.model.actions import Decision
from exactprob.model.expression import ACTION, Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.traversal import rewritten, walk

Sights = Mapping[Decision, Sequence[Expr]]
Order = tuple[Decision, ...]


def decisions_in(roots: Iterable[Expr]) -> list[Decision]:
    return [n for n in walk(roots, lambda node: node.flags & ACTION) if isinstance(n, Decision)]


def sights(knowledge: Knowledge, told: Sights) -> Sights:
    """What each decision sees for itself, with anything more that it is `told`."""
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


def predecessors(seen: Sights) -> dict[Decision, set[Decision]]:
    """For each decision, all those that must be made before it."""
    direct = {decision: decisions_in(parts) for decision, parts in seen.items()}
    found: dict[Decision, set[Decision]] = {}
    try:
        for decision in TopologicalSorter(direct).static_order():
            found[decision] = set(direct[decision]).union(*(found[d] for d in direct[decision]))
    except CycleError as error:
        loop = " -> ".join(map(repr, error.args[1]))
        raise InputError(
            f"a decision cannot know its own effects; this is a cycle: {loop}"
        ) from None
    return found


def earlier(decision: Decision, order: Order) -> list[Decision]:
    return list(itertools.takewhile(lambda other: other is not decision, order))


def past(decision: Decision, order: Order, seen: Sights) -> list[Expr]:
    """All that a decision sees or remembers."""
    recalled = (part for other in earlier(decision, order) for part in (*seen[other], other))
    return list(dict.fromkeys([*recalled, *seen[decision]]))


def observations(parts: Iterable[Expr]) -> frozenset[Expr]:
    return frozenset(part for part in parts if not isinstance(part, Decision))


def orders(seen: Sights, early: Decision | None = None) -> list[Order]:
    """One order for each way in which the observations can be shared out.

    Decisions that have the same observations act as one, so their own order changes nothing.
    The first order has `early` as soon as it can be made.
    """
    before = predecessors(seen)
    urgent = {early, *before[early]} if early in before else set()
    ranked = sorted(seen, key=lambda decision: (decision not in urgent, repr(decision)))

    def candidates(order: Order) -> list[Decision]:
        known = observations(part for decision in order for part in seen[decision])
        made = set(order)
        left = [decision for decision in ranked if decision not in made]
        ready = [decision for decision in left if before[decision] <= made]
        learners = {decision for decision in left if observations(seen[decision]) - known}
        for decision in ready:
            if decision not in learners and all(decision in before[d] for d in learners):
                return [decision]  # waiting could teach it nothing
        return ready

    def shares(order: Order) -> frozenset[tuple[Decision, frozenset[Expr]]]:
        return frozenset((d, observations(past(d, order, seen))) for d in order)

    found: list[Order] = [()]
    for _ in seen:
        distinct: dict[object, Order] = {}
        for longer in ((*order, d) for order in found for d in candidates(order)):
            distinct.setdefault(shares(longer), longer)
        found = list(distinct.values())
        limits.require(
            len(found),
            limits.DECISION_ORDERS,
            "the decisions could be made in {} orders or more",
            "let each one see the one before it, as in decide({a, b} | Earlier)",
        )
    return found


def unordered(one: Order, other: Order) -> InputError:
    """The refusal of a question that has different answers under these two orders."""
    first, second = next((a, b) for a, b in zip(one, other, strict=True) if a is not b)
    return InputError(
        f"this depends on whether {first!r} or {second!r} is decided first, since the later one "
        f"remembers what the earlier one saw; write {second!r} ~ decide(... | {first!r}) "
        f"or {first!r} ~ decide(... | {second!r})"
    )
