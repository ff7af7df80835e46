"""Who stands next to whom in a shuffle: blocks, gaps, alternation, and pairs kept apart.

"The physics books are together" can be typed in many ways, so the event's form is not matched.
Each textbook event is proposed for the things that the question names. It is taken if it has
exactly the same probability, and the question's event holds in each of many orders drawn from it.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, NamedTuple

from exactprob.algebra.ledger import Ledger
from exactprob.model import collections as bags
from exactprob.model.collections import Sample, Urn
from exactprob.model.expression import TRUE, Expr
from exactprob.model.loops import written_out
from exactprob.model.sampling import item
from exactprob.model.states import Kind, State
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    call,
    raised,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.known_laws import member_of
from exactprob.working.positions import is_place, parts_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import listed, state_said

_MOST_THINGS = 60
_MOST_PAIRS = 10
_MOST_NAMED = 5
_EXAMPLES = 40
Group = frozenset[State]


class Argument(NamedTuple):
    event: str  # in words
    reasoning: str
    orders: Any  # the number of those in the event
    example: Callable[[Random], list[State]]


@dataclass(frozen=True)
class Seating:
    things: tuple[State, ...]
    is_round: bool

    def among(self, group: Group) -> list[State]:
        return [thing for thing in self.things if thing in group]

    def beside(self, groups: Sequence[Group]) -> list[State]:
        return [thing for thing in self.things if not any(thing in group for group in groups)]

    def orders(self, units: int) -> Any:
        return call("factorial", units - 1 if self.is_round else units)

    def orders_said(self, units: int) -> str:
        return f"{units - 1}! orders round the circle" if self.is_round else f"{units}! orders"

    def called(self, group: Group) -> str:
        inside = self.among(group)
        if len(group) == 1:
            return f"the {len(inside)} of kind {state_said(inside[0])}"
        words = [state_said(thing) for thing in dict.fromkeys(inside)]
        if len(words) > _MOST_NAMED or len(words) < len(inside):
            shown = words if len(words) <= _MOST_NAMED else [*words[:2], "...", words[-1]]
            return f"the {len(inside)} in {{{', '.join(shown)}}}"
        return listed(words)


def side_by_side(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    sample = only(draws_in(target))
    require(given is TRUE and isinstance(sample, Sample))
    size, urn = map(number_of, sample.args)
    require(isinstance(urn, Urn) and type(size) is int and 2 < size <= _MOST_THINGS)
    require(all(type(count) is int for count in urn.counts) and size == sum(urn.counts))
    things = tuple(s for s, count in zip(urn.states, urn.counts, strict=True) for _ in range(count))
    [event] = written_out([spelled_out(target)])
    test = Function(event)
    require(only(test.inputs) is sample)
    chance, families = problem.peek(Goal("P", target)), _families(event, sample, things)
    require(chance not in (0, 1))

    def verdicts(argument: Argument, seating: Seating) -> set[State]:
        random, orders = Random(0), []
        for _ in range(_EXAMPLES):
            order, turn = (
                argument.example(random),
                random.randrange(size) if seating.is_round else 0,
            )
            orders.append((*order[turn:], *order[:turn]))
        return set(test.over([orders], len(orders), Ledger()))

    for seating in (Seating(things, False), Seating(things, True)):
        for argument in (a for family in families for a in _arguments(seating, family)):
            share = worked_out(calc("/", argument.orders, seating.orders(size)))
            for holds, needed in ((True, chance), (False, 1 - chance)):
                if share == needed and verdicts(argument, seating) == {holds}:
                    return _written(argument, seating, name(target), holds)
    raise UnsuitedError("this is none of the usual events about neighbours")


def _written(argument: Argument, seating: Seating, title: str, holds: bool) -> list[Step]:
    size = len(seating.things)
    if seating.is_round:
        every = (
            f"Places 1 and {size} are neighbours too, as at a round table. Turning the table "
            f"changes nothing, so there are {size - 1}! equally likely orders."
        )
    else:
        told = ", if things of one kind are told apart" if len(set(seating.things)) < size else ""
        every = f"There are {size}! equally likely orders{told}."
    share = calc("/", argument.orders, seating.orders(size))
    own = title if holds else f"P({argument.event})"
    steps: list[Step] = [
        every,
        f"The event {'is' if holds else 'fails just when'}{' that' if holds else ''} {argument.event}.",
        argument.reasoning,
        Equation("", own, share),
    ]
    if holds:
        return steps
    return [*steps, Equation("the complement", title, calc("-", 1, worked_out(share)))]


def _arguments(seating: Seating, family: Sequence[Group]) -> Iterator[Argument]:
    sizes = [len(seating.among(group)) for group in family]
    others = len(seating.beside(family))
    yield _blocks(seating, family)
    if len(family) == 1 and 2 < sizes[0] <= (others if seating.is_round else others + 1):
        yield _gaps(seating, family[0])
    if len(family) == 1 and sizes[0] == others and not seating.is_round:
        yield _alternating(seating, family[0])
    if 1 < len(family) <= _MOST_PAIRS and set(sizes) == {2}:
        yield _pairs_apart(seating, family)


def _mixed(random: Random, things: Sequence[Any]) -> list[Any]:
    return random.sample(things, len(things))


def _blocks(seating: Seating, family: Sequence[Group]) -> Argument:
    blocks, others = [seating.among(group) for group in family], seating.beside(family)
    units, sizes = len(blocks) + len(others), [len(block) for block in blocks]

    def example(random: Random) -> list[State]:
        pieces = [*(_mixed(random, block) for block in blocks), *([thing] for thing in others)]
        return [thing for piece in _mixed(random, pieces) for thing in piece]

    names = [seating.called(group) for group in family]
    inside = [call("factorial", size) for size in sizes]
    if len(blocks) == 1:
        event, glued = f"{names[0]} are together", "Treat them as one block."
        within = f"the block has {sizes[0]}! orders inside"
    else:
        event = f"each of these groups is together: {'; '.join(names)}"
        glued = "Treat each group as one block."
        within = f"there are {listed([f'{size}!' for size in sizes])} orders inside them"
        if len(set(sizes)) == 1:
            inside, within = (
                [raised(inside[0], len(sizes))],
                f"each block has {sizes[0]}! orders inside",
            )
    if others:
        glued += f" With the other {len(others)}, that makes {units} units, which have"
    else:
        glued += f" The {units} blocks have"
    reasoning = f"{glued} {seating.orders_said(units)}, and {within}."
    return Argument(event, reasoning, times(seating.orders(units), *inside), example)


def _gaps(seating: Seating, group: Group) -> Argument:
    apart, others = seating.among(group), seating.beside([group])
    k, gaps = len(apart), len(others) if seating.is_round else len(others) + 1

    def example(random: Random) -> list[State]:
        order = _mixed(random, others)
        for gap, thing in zip(
            sorted(random.sample(range(gaps), k))[::-1], _mixed(random, apart), strict=True
        ):
            order.insert(gap, thing)
        return order

    reasoning = (
        f"Set out the other {len(others)} first, in one of {seating.orders_said(len(others))}. They "
        f"leave {gaps} gaps{'' if seating.is_round else ', counting the two ends'}. Choose {k} of "
        f"the gaps, and fill them in one of {k}! orders."
    )
    orders = times(seating.orders(len(others)), calc("choose", gaps, k), call("factorial", k))
    return Argument(f"no two of {seating.called(group)} are neighbours", reasoning, orders, example)


def _alternating(seating: Seating, group: Group) -> Argument:
    sides = [seating.among(group), seating.beside([group])]
    k = len(sides[0])

    def example(random: Random) -> list[State]:
        first, second = (_mixed(random, side) for side in _mixed(random, sides))
        return [thing for pair in zip(first, second, strict=True) for thing in pair]

    reasoning = (
        "They take either the odd places or the even ones, which is 2 choices. "
        f"Then each side fills its places in {k}! orders."
    )
    orders = times(2, call("factorial", k), call("factorial", k))
    return Argument(
        f"{seating.called(group)} alternate with the other {k}", reasoning, orders, example
    )


def _pairs_apart(seating: Seating, family: Sequence[Group]) -> Argument:
    size, pairs = len(seating.things), len(family)

    def example(random: Random) -> list[State]:
        while True:  # about one order in e will do
            order = _mixed(random, seating.things)
            next_to = itertools.pairwise(order + order[:1] if seating.is_round else order)
            if not any({a, b} <= group for a, b in next_to for group in family):
                return order

    terms = [
        ((-1) ** j, times(calc("choose", pairs, j), raised(2, j), seating.orders(size - j)))
        for j in range(1, pairs + 1)
    ]
    reasoning = (
        f"If j chosen pairs are each together, treat them as blocks: that leaves {size} - j units, and "
        f"2 orders inside each block, so 2^j × ({size - 1 if seating.is_round else size} - j)! orders. "
        f"There are C({pairs}, j) ways to choose the pairs. Now use inclusion and exclusion."
    )
    orders = signed_sum([(1, seating.orders(size)), *terms])
    return Argument(f"none of the {pairs} pairs is together", reasoning, orders, example)


def _families(event: Expr, sample: Expr, things: Sequence[State]) -> list[list[Group]]:
    """Groups of things that the event may be about: singly, and in sets that do not overlap."""
    states = list(dict.fromkeys(things))
    kinds = [frozenset([state]) for state in states]

    def proper(groups: Iterable[Group]) -> list[Group]:
        found = (g for g in groups if 1 < sum(thing in g for thing in things) < len(things))
        return sorted(set(found), key=lambda group: sorted(map(states.index, group)))

    named = proper(_named_groups(event, sample, states))
    least = [group for group in named if not any(other < group for other in named)]
    sets = [proper(kinds), least, *([g for g in named if len(g) == k] for k in {*map(len, named)})]
    sets += map(list, itertools.combinations(proper(kinds)[:_MOST_NAMED], 2))
    apart = [s for s in sets if len(s) > 1 and sum(map(len, s)) == len(frozenset().union(*s))]
    return [*([group] for group in proper([*kinds, *named])), *apart]


def _named_groups(event: Expr, sample: Expr, states: list[State]) -> Iterator[Group]:
    """The things that each part of the event looks for, or that it treats as equal."""
    first = item(sample, 1)

    @cache
    def classes(reading: Expr) -> dict[State, Group]:
        values = Function(reading).over([[(state,) for state in states]], len(states), Ledger())
        pairs = list(zip(states, values, strict=True))
        return {v: frozenset(state for state, own in pairs if own == v) for v in set(values)}

    sought: dict[Expr, Group] = {}
    for node in walk([event], lambda node: op_of(node) is not bags.FIRST):
        sought[node] = frozenset().union(*(sought.get(arg, ()) for arg in node.args))
        reading = None
        if op_of(node) is bags.FIRST:
            reading = member_of(node.args[0])[1]
        elif any(map(is_place, node.args)) or any(is_place(a) for n in node.args for a in n.args):
            places = parts_of(node)
            reading = rewritten([node], {places[0]: first})[0] if len(places) == 1 else None
        if reading is not None and set(parts_of(reading)) == {first}:
            yield from classes(reading).values()
            if reading.kind is Kind.EVENT:
                sought[node] = min(classes(reading).values(), key=len)
        yield sought[node]
