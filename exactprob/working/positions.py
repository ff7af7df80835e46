"""Events about single places in a draw or a shuffle, and about its largest or smallest member."""

import itertools
import math

from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import RANDOM, TRUE, Expr, apply, constant, operands
from exactprob.model.laws import equally_likely
from exactprob.model.loops import Loop
from exactprob.model.sampling import item
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import Equation, Step, calc, call, say, times
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    both,
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    opposite,
    require,
    spelled_out,
)
from exactprob.working.known_laws import member_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import contents_said, is_card, kind_said, listed, said

_MOST_IN_TURN = 12
_MOST_KINDS = 100
_MOST_COMPARED = 5
_MOST_IN_A_ROW = 20


def is_place(node: Expr) -> bool:
    return (
        op_of(node) is ops.ITEM
        and isinstance(node.args[0], Sample)
        and not node.args[1].flags & RANDOM
    )


def parts_of(*events: Expr) -> list[Expr]:
    """The variables and the places of samples that these turn on."""
    nodes = walk(events, lambda node: op_of(node) is not None and not is_place(node))
    return [n for n in nodes if n.flags & RANDOM and (op_of(n) is None or is_place(n))]


def urn_of(places: list[Expr]) -> tuple[Expr, Number]:
    require(places and all(map(is_place, places)) and len({p.args[0] for p in places}) == 1)
    sample = places[0].args[0]
    require(is_urn(sample.args[1]))
    return sample, sum(number_of(sample.args[1]).counts)


def _is_count(value: Number) -> bool:
    return value.denominator == 1


def one_place(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The next draw, where it is known how many of the wanted things have gone."""
    event, known = spelled_out(target), spelled_out(given)
    place, gone = only(parts_of(event)), parts_of(known)
    require(all(place is not other for other in gone))
    _, total = urn_of([place, *gone])
    for other in gone:
        require(problem.peek(Goal("P", rewritten([event], {place: other})[0], given)) in (0, 1))
    left = total - len(gone)
    wanted = problem.peek(Goal("P", target, given)) * left
    require(_is_count(wanted))
    pool = f"{spell(left)}{' cards' if is_card(place) else ''}{' left' if gone else ''}"
    verb = "is" if wanted == 1 else "are"
    kind = kind_said(event, wanted)
    share = f"{verb} {kind}" if kind else f"{'gives' if wanted == 1 else 'give'} {said(target)}"
    before = [other for other in gone if compare(_number(other), "<", _number(place)) is True]
    is_next = len(before) == len(gone) == _number(place) - 1
    if not is_next:
        rule = f"by symmetry, {said(place)} is equally likely to be any of the {pool}"
        rule += f", and {spell(wanted)} {share}"
    elif not gone and (contents := contents_said(number_of(place.args[0].args[1]))):
        rule = f"drawing one from {contents}"
    elif wanted == 1 and op_of(event) is ops.EQUAL and not gone:
        rule = f"{said(place)} is equally likely to be any of the {pool}"
    else:
        rule = f"of the {pool}, {spell(wanted)} {share}"
    return [Equation(rule, name(target, given), calc("/", wanted, left))]


def _number(place: Expr) -> Number:
    found: Number = number_of(place.args[1])
    return found


def in_turn(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    parts = operands(ops.AND, definition_of(target))
    try:
        return _in_turn(problem, name(target), parts)
    except UnsuitedError:  # as for a red card and then a heart
        steps = _in_turn(problem, name(target), parts[::-1])
        return ["By symmetry, the places can be taken in any order. Start with the last.", *steps]


def _in_turn(problem: Problem, title: str, parts: list[Expr]) -> list[Step]:
    """The product rule along a draw, with each factor as a count over the number left."""
    require(1 < len(parts) == len(parts_of(*parts)) <= _MOST_IN_TURN)
    factors = [one_place(problem, part, both(*parts[:i]))[0] for i, part in enumerate(parts)]
    links = [factor for factor in factors if isinstance(factor, Equation)]
    general = calc("*", *(link.name for link in links)) if len(links) <= 3 else None
    rule = "the product rule, with one fewer to draw from each time"
    return [Equation(rule, title, calc("*", *(link.numbers for link in links)), general)]


def in_order_of_size(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A few draws of different things, which are only compared with each other."""
    event = spelled_out(target)
    places = parts_of(event)
    sample, _ = urn_of(places)
    require(given is TRUE and 1 < len(places) <= _MOST_COMPARED)
    users = [node for node in walk([event]) if any(map(is_place, node.args))]
    require(all(op_of(n) in ops.COMPARISONS.values() and all(map(is_place, n.args)) for n in users))
    source, size = number_of(sample.args[1]), len(places)
    require(isinstance(source, bags.NumberedUrn) or set(source.counts) == {1})
    ways = problem.peek(Goal("P", target)) * math.factorial(size)
    rule = (
        f"by symmetry, these {size} values are equally likely to be in any of {size}! orders of size, "
        f"and the event holds in {ways}"
    )
    return [Equation(rule, name(target), calc("/", ways, call("factorial", size)))]


def few_places(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """By the ways to fill a few places."""
    places = parts_of(spelled_out(target))
    _, total = urn_of(places)
    require(given is TRUE and 1 < len(places) <= _MOST_COMPARED)
    falling = [total - taken for taken in range(len(places))]
    ways = problem.peek(Goal("P", target)) * math.prod(falling)
    require(_is_count(ways) and (isinstance(total, Formula) or len(places) == 2))
    return [
        say(
            f"The {len(places)} places can be filled in ",
            calc("*", *falling),
            " equally likely ways, and the event holds in ",
            ways,
            " of them.",
        ),
        Equation("", name(target), calc("/", ways, calc("*", *falling))),
    ]


_ALL_HOLD = {
    bags.LARGEST: ("<", "<="),
    bags.SMALLEST: (">", ">="),
    ops.MAXIMUM: ("<", "<="),
    ops.MINIMUM: (">", ">="),
}


def extreme(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The largest is small just when all are."""
    event = definition_of(target)
    relation = op_of(event)
    require(given is TRUE and relation in ops.COMPARISONS.values())
    assert relation is not None
    value, bound = event.args
    op = op_of(inner := definition_of(value))
    require(op in _ALL_HOLD and not bound.flags & RANDOM)
    assert op is not None
    strict, weak = _ALL_HOLD[op]
    require(op in (ops.MAXIMUM, ops.MINIMUM) or not isinstance(inner.args[0], Loop))
    whole = inner.args[0]
    if relation.name == "=" and isinstance(whole, Sample) and is_urn(whole.args[1]):
        size, total = number_of(whole.args[0]), sum(number_of(whole.args[1]).counts)
        if problem.peek(Goal("P", item(whole, 1) == bound)) * total == 1:
            beyond = apply(ops.COMPARISONS[strict], item(whole, 1), bound)
            wanted = problem.peek(Goal("P", beyond)) * total
            rule = (
                f"one must be {said(bound)}, and the other {size - 1} must come from the "
                f"{wanted} that are {strict} {said(bound)}"
            )
            numbers = calc("/", calc("choose", wanted, size - 1), calc("choose", total, size))
            return [Equation(rule, name(target), numbers)]
    if relation.name == "=":
        sides = [apply(ops.COMPARISONS[sign], value, bound) for sign in (weak, strict)]
        numbers = calc("-", *map(problem.chance, sides))
        return [Equation("as a difference", name(target), numbers, calc("-", *map(name, sides)))]
    require(relation.name != "!=")
    if relation.name not in (strict, weak):
        other = apply(ops.COMPARISONS[strict if "=" in relation.name else weak], value, bound)
        numbers = calc("-", 1, problem.chance(other))
        return [Equation("the complement", name(target), numbers, calc("-", 1, name(other)))]
    rule = f"every one of them must be {relation.name} {said(bound)}, and they are independent"
    if op in (ops.MAXIMUM, ops.MINIMUM):
        each = [apply(relation, part, bound) for part in operands(op, inner)]
        require(are_unrelated(each))
        numbers = calc("*", *map(problem.chance, each))
        return [Equation(rule, name(target), numbers, calc("*", *map(name, each)))]
    sample, member = member_of(inner.args[0])
    one, size = apply(relation, member, bound), number_of(sample.args[0])
    if is_urn(sample.args[1]):
        total = sum(number_of(sample.args[1]).counts)
        wanted = problem.peek(Goal("P", one)) * total
        numbers = calc("/", calc("choose", wanted, size), calc("choose", total, size))
        rule = f"all {size} must come from the {wanted} that are {relation.name} {said(bound)}"
        return [Equation(rule, name(target), numbers)]
    require(not sample.args[1].flags & RANDOM)
    return [
        Equation(
            rule, name(target), calc("^", problem.chance(one), size), calc("^", name(one), size)
        )
    ]


def _things_placed(problem: Problem, event: Expr) -> tuple[list[Expr], int, list[Number]]:
    """The places of the first things of some kinds in a shuffle, its size, and each kind's."""
    nodes = walk([event], lambda node: op_of(node) not in (None, bags.FIRST))
    places = [n for n in nodes if n.flags & RANDOM and op_of(n) in (None, bags.FIRST)]
    require(len(places) > 1 and all(op_of(n) is bags.FIRST for n in places))
    sample, tests = only(draws_in(event)), [member_of(place.args[0])[1] for place in places]
    size = number_of(sample.args[0])
    require(isinstance(size, int) and is_urn(sample.args[1]))
    require(size == sum(number_of(sample.args[1]).counts))
    require(not any(problem.is_possible(both(*pair)) for pair in itertools.combinations(tests, 2)))
    return places, size, [problem.peek(Goal("P", test)) * size for test in tests]


def relative_order(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Which of some things comes first in a shuffle. The other things do not matter."""
    event = spelled_out(target)
    places, _, sizes = _things_placed(problem, event)
    users = [node for node in walk([event]) if not set(places).isdisjoint(node.args)]
    require(given is TRUE and all(set(node.args) <= set(places) for node in users))
    require(all(op_of(node) in ops.COMPARISONS.values() for node in users))
    chance, k = problem.peek(Goal("P", target)), len(places)
    if set(sizes) == {1}:
        ways = chance * math.factorial(k)
        rule = (
            f"by symmetry, these {k} things are equally likely to come in any of {k}! orders, "
            f"and the event holds in {ways}"
        )
        return [Equation(rule, name(target), calc("/", ways, call("factorial", k)))]
    require(k == 2 and chance * sum(sizes) in sizes)
    rule = (
        f"only these {sizes[0]} + {sizes[1]} things matter, and by symmetry each is equally likely "
        "to be the first of them"
    )
    return [Equation(rule, name(target), calc("/", chance * sum(sizes), calc("+", *sizes)))]


def two_things(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """How far apart two different things are in a shuffle."""
    event = spelled_out(target)
    places, size, sizes = _things_placed(problem, event)
    require(given is TRUE and sizes == [1, 1])
    require(op_of(event) is not ops.OR or _gaps(event, places, min(size, _MOST_IN_A_ROW)))
    pairs = calc("*", size, size - 1)
    intro = f"The two things are equally likely to take any of {size} × {size - 1} ordered pairs of places."
    gaps = _gaps(event, places, size) if size <= _MOST_IN_A_ROW else []
    if not gaps:
        ways = problem.peek(Goal("P", target)) * size * (size - 1)
        return [
            intro,
            Equation(f"the event holds for {ways} of them", name(target), calc("/", ways, pairs)),
        ]
    distances = sorted({abs(gap) for gap in gaps})
    counted = [times(sum(abs(gap) == d for gap in gaps), size - d) for d in distances]
    rule = (
        f"the event needs places that differ by d = {listed(list(map(str, distances)), 'or')}. "
        f"There are {size} - d such pairs of places"
    )
    if len(gaps) == 2 * len(distances):
        rule += ", and each can be filled in 2 orders"
    return [intro, Equation(rule, name(target), calc("/", calc("+", *counted), pairs))]


def one_order(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A whole sample that is to come out in a given order."""
    event = definition_of(target)
    require(given is TRUE and op_of(event) is ops.EQUAL and isinstance(event.args[0], Sample))
    sample, order = event.args[0], number_of(event.args[1])
    urn = number_of(sample.args[1])
    require(isinstance(order, tuple) and problem.is_possible(target))
    if isinstance(urn, bags.Urn) and len(order) == sum(urn.counts):
        swaps = times(*(call("factorial", count) for count in urn.counts if count != 1))
        rule = f"one of the {len(order)}! equally likely orders"
        if swaps != 1:
            rule = (
                f"of the {len(order)}! equally likely orders, those that give this one differ only "
                "in the order within each kind"
            )
        return [Equation(rule, name(target), calc("/", swaps, call("factorial", len(order))))]
    parts = [item(sample, at) == constant(state) for at, state in enumerate(order, 1)]
    if is_urn(sample.args[1]):
        return _in_turn(problem, name(target), parts)
    numbers = calc("*", *(problem.peek(Goal("P", part)) for part in parts))
    return [Equation("the trials are independent", name(target), numbers)]


def first_hit(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The first thing of a kind comes at some place, or later, in a draw without replacement."""
    event = definition_of(target)
    require(given is TRUE and op_of(event) in (ops.EQUAL, ops.COMPARISONS[">"]))
    value = definition_of(event.args[0])
    require(op_of(value) is bags.FIRST)
    (sample, test), at = member_of(value.args[0]), number_of(event.args[1])
    require(is_urn(sample.args[1]))
    total = sum(number_of(sample.args[1]).counts)
    chance = problem.peek(Goal("P", target))
    if op_of(event) is ops.EQUAL and problem.peek(Goal("P", test)) * total == 1 == chance * total:
        rule = f"by symmetry, that one thing is equally likely to come in any of the {spell(total)} places"
        return [Equation(rule, name(target), calc("/", 1, total))]
    require(isinstance(at, int) and 1 < at <= _MOST_IN_TURN)
    require(compare(at, "<=", number_of(sample.args[0])) is True)
    tests = [rewritten([test], {item(sample, 1): item(sample, i + 1)})[0] for i in range(at)]
    parts, kind = [~test for test in tests], kind_said(test) or "wanted"
    needs = f"The event is that none of the first {at} are {kind}."
    if op_of(event) is ops.EQUAL:
        parts[-1] = tests[-1]
        needs = f"The event is that {said(tests[-1])}, and that this holds at no earlier place."
    return [needs, *_in_turn(problem, name(target), parts)]


def _gaps(event: Expr, places: list[Expr], size: int) -> list[int]:
    """The differences of two places at which an event holds, if nothing else matters to it."""
    verdicts: dict[int, bool] = {}
    for pair in itertools.permutations(range(1, size + 1), 2):
        holds = number_of(
            rewritten([event], dict(zip(places, map(constant, pair), strict=True)))[0]
        )
        if verdicts.setdefault(pair[1] - pair[0], holds) != holds:
            return []
    return sorted(gap for gap, holds in verdicts.items() if holds)


def agreeing(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Two independent draws from the same equally likely things."""
    require(given is TRUE and op_of(target) is ops.EQUAL and all(map(is_place, target.args)))
    first, second = (number_of(place.args[0].args[1]) for place in target.args)
    require(are_unrelated(target.args) and first == second)
    is_plain_urn = isinstance(first, bags.NumberedUrn) or (
        isinstance(first, bags.Urn) and set(first.counts) == {1}
    )
    size = sum(first.counts) if is_plain_urn else equally_likely(first)
    require(size is not None)
    rule = (
        f"whatever {said(target.args[0])} is, just one of the {spell(size or 0)} equally likely "
        f"values of {said(target.args[1])} matches it"
    )
    return [Equation(rule, name(target), calc("/", 1, size))]


def matching_pair(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Two draws from one urn that are to be of the same kind, or of different kinds."""
    is_same = op_of(target) is ops.EQUAL
    require(given is TRUE and (is_same or op_of(target) is ops.COMPARISONS["!="]))
    places = [only(parts_of(side)) for side in target.args]
    _, total = urn_of(places)
    first, second = target.args
    require(places[0] is not places[1])
    require(said(rewritten([first], {places[0]: places[1]})[0]) == said(second))
    sizes = [chance * total for chance in problem.outcomes([first], TRUE, _MOST_KINDS).values()]
    seconds = [n - 1 if is_same else total - n for n in sizes]
    if len(set(sizes)) == 1:
        verb = "match" if is_same else "differ from"
        rule = f"whatever {said(first)} is, {seconds[0]} of the other {total - 1} will {verb} it"
        return [Equation(rule, name(target), calc("/", seconds[0], total - 1))]
    require(len(sizes) <= _MOST_IN_TURN)
    pairs = zip(sizes, seconds, strict=True)
    terms = (calc("*", calc("/", n, total), calc("/", m, total - 1)) for n, m in pairs if m != 0)
    rule = f"use the product rule for each value of {said(first)}, and add"
    return [Equation(rule, name(target), calc("+", *terms))]


def some_place(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """At least one of some draws is as wanted."""
    parts = operands(ops.OR, definition_of(target))
    require(given is TRUE)
    [none] = _in_turn(problem, name(both(*map(opposite, parts))), list(map(opposite, parts)))
    assert isinstance(none, Equation)
    return [none, Equation("the complement", name(target), calc("-", 1, none.value))]


def two_couples(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Two pairs of places that are each to hold a couple, where everything has one partner."""
    parts = operands(ops.AND, target)
    require(given is TRUE and list(map(op_of, parts)) == [ops.EQUAL] * 2)
    places = parts_of(target)
    _, total = urn_of(places)
    for part in parts:
        [match] = matching_pair(problem, part, TRUE)
        require(isinstance(match, Equation) and match.value * (total - 1) == 1)
    require(
        len({said(rewritten([p.args[0]], dict.fromkeys(places, places[0]))[0]) for p in parts}) == 1
    )
    require(
        len(places) > 2 and isinstance(match, Equation) and match.numbers == calc("/", 1, total - 1)
    )
    if len(places) == 3:
        return [Equation("nothing has two partners", name(target), 0)]
    rule = f"once the first pair matches, 1 of the other {total - 3} will match the next place"
    numbers = calc("*", divide(1, total - 1), divide(1, total - 3))
    return [Equation(rule, name(target), numbers)]
