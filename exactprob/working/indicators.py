"""Means and variances of sums over a collection, from one member or one pair of members."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from exactprob.algebra.conditions import Whole, compare, every
from exactprob.algebra.formula import Formula, Number, divide, symbol, symbols_of
from exactprob.algebra.pieces import in_pieces
from exactprob.inference import posterior
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import RANDOM, STATED, TRUE, Const, Expr, apply, constant, operands
from exactprob.model.laws import equally_likely
from exactprob.model.loops import Loop
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Variable
from exactprob.results.working import Calc, Equation, Opening, Step, calc, say, times, worked_out
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    both,
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
)
from exactprob.working.combinations import combination, summed
from exactprob.working.known_laws import event_counted, member_of, numbers_in
from exactprob.working.means import mean_name, part_of
from exactprob.working.positions import agreeing, is_place, two_couples
from exactprob.working.problem import Goal, Problem, is_one_formula, is_same
from exactprob.working.variances import variance_name
from exactprob.working.wording import kind_said, listed, membership, pattern_in, said

_MOST_VALUES = 5000
_MOST_LAGS = 3


def _collection(value: Expr, given: Expr) -> Expr:
    collection = summed(value)
    if collection is None or given is not TRUE:
        raise UnsuitedError("this is no plain sum over a collection")
    return definition_of(collection)


def _first_member(collection: Expr) -> tuple[Expr, Sample, Expr]:
    """The number of members, their sample, and a stand-in for any one."""
    sample, member = member_of(collection)
    size, source = sample.args
    require(not (size.flags | source.flags) & RANDOM)
    return size, sample, member


def of_members(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    size, _, member = _first_member(_collection(value, given))
    one = part_of(member)
    numbers, general = (calc("*", number_of(size), part) for part in (problem.use(one), one.name))
    return [
        Equation("linearity, as every term has the same mean", mean_name(value), numbers, general)
    ]


def spread_of_members(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    size, sample, member = _first_member(_collection(value, given))
    one, title = Goal("Var", member), variance_name(value)
    n, rule, correction = number_of(size), "the variances of independent terms add", 1
    if is_urn(sample.args[1]):
        total = sum(number_of(sample.args[1]).counts)
        rule, correction = (
            "without replacement, the variance has a factor (N - n)/(N - 1)",
            calc("/", total - n, total - 1),
        )
    numbers, general = (times(n, part, correction) for part in (problem.use(one), one.name))
    return [Equation(rule, title, numbers, general)]


def _loop(value: Expr, given: Expr) -> Loop:
    loop = _collection(value, given)
    if not isinstance(loop, Loop) or loop.flags & STATED:
        raise UnsuitedError("this is no sum over a range")
    return loop


def _first_indices(loop: Loop, shift: int = 0) -> list[Expr]:
    found: dict[Expr, Expr] = {}
    for one in loop.ranges:
        found[one.at] = constant(number_of(rewritten([one.low], found)[0]) + shift)
    return list(found.values())


def _is_symmetric(loop: Loop) -> bool:
    """Whether its indices differ, and only pick places in samples, whose order is of no account."""
    indices = {one.at for one in loop.ranges}
    for outer, inner in itertools.pairwise(loop.ranges):
        if number_of(inner.low) != symbol(outer.name) + 1:
            return False
    nodes = list(walk([loop.body], lambda node: op_of(node) is not None and not is_place(node)))
    places = [node for node in nodes if is_place(node)]
    others = [node for node in nodes if op_of(node) is None]
    is_fixed = all(
        isinstance(node, Const) and not isinstance(node.value, Formula) for node in others
    )
    return is_fixed and all(place.args[1] in indices for place in places)


def _is_about_members(loop: Loop) -> bool:
    """Whether its index runs over an urn's numbers, and is only looked for in draws from that urn."""
    among = loop.ranges[0]
    nodes = list(walk([loop.body], lambda node: op_of(node) is not None and not membership(node)))
    tests = [found for node in nodes if (found := membership(node))]
    is_fixed = all(
        isinstance(n, Const) and not isinstance(n.value, Formula) for n in nodes if op_of(n) is None
    )
    return (
        len(loop.ranges) == 1
        and is_fixed
        and all(
            thing is among.at
            and isinstance(sample, Sample)
            and is_urn(sample.args[1])
            and numbers_in(sample) == (number_of(among.low), number_of(among.high))
            for thing, sample in tests
        )
        and not any(op_of(node) is ops.ITEM for node in nodes)
    )


def _term(problem: Problem, loop: Loop) -> Number:
    """The mean of a term at any index."""
    if _is_symmetric(loop) or _is_about_members(loop):
        first = part_of(loop.at(_first_indices(loop)))
        with suppress(UnsuitedError):  # the engine would list every value of the two draws
            [match] = agreeing(problem, first.target, TRUE)
            if isinstance(match, Equation):
                problem.remember(first, match.value)
        return problem.peek(first)
    ends = [number_of(end) for end in loop.ranges[0][1:]]
    if len(loop.ranges) == 1 and all(isinstance(end, int) for end in ends):
        # The engine cannot always place a symbol among listed values, so try some indices.
        tried = {ends[0], ends[0] + 1, (ends[0] + ends[1]) // 2, ends[1]}
        means = {problem.peek(part_of(loop.at([constant(i)]))) for i in tried if i <= ends[1]}
        whole = problem.peek(Goal("E", apply(bags.SUM, loop)))
        if len(means) == 1 and (mean := means.pop()) * (ends[1] - ends[0] + 1) == whole:
            return mean
    ledger = problem.knowledge.ledger()
    ledger.narrow(every(c for one in loop.ranges for c in (Whole(symbol(one.name)), one.bounds())))
    term = in_pieces(posterior.expectation(loop.body, TRUE, ledger), ledger.domain)
    require(is_one_formula(term))
    return term


def _term_count(problem: Problem, loop: Loop) -> Any:
    first = loop.ranges[0]
    if _is_symmetric(loop) and all(one.high is first.high for one in loop.ranges):
        size = number_of(first.high) - number_of(first.low) + 1
        return calc("choose", size, len(loop.ranges)) if loop.ranges[1:] else size
    return problem.peek(Goal("E", apply(bags.SUM, loop.with_body(constant(1)))))


def _defined(value: Expr, given: Expr) -> tuple[str, Opening]:
    """A letter for the indicators that a count adds up, and a sentence that defines them."""
    taken = set(map(said, ancestry(value)))
    letter = next((c for c in "IJKB" if c not in taken), "Indicator")
    if summed(value) is None:
        pattern = pattern_in(operands(ops.ADD, definition_of(value)))
        if pattern is None:
            parts = operands(ops.ADD, definition_of(value))
            events = listed([said(part) for part in parts])
            return letter, Opening(
                [f"Let {letter}[1] to {letter}[{len(parts)}] be the indicators of {events}."]
            )
        event, index, ranges = pattern[0], pattern[1], "{1} in {2}".format(*pattern)
    else:
        loop = _loop(value, given)
        event, index = said(loop.body), ", ".join(str(one.name) for one in loop.ranges)
        ranges = " and ".join(
            f"{one.name} in {said(one.low)}..{said(one.high)}" for one in loop.ranges
        )
        if event_counted(loop.body) is None:
            return letter, Opening([f"This is a sum, with a term {event} for each {ranges}."])
    whole = said(value) if isinstance(value, Variable) else "the count"
    return letter, Opening(
        [
            f"For {ranges}, let {letter}[{index}] be 1 if {event}, and 0 if not. "
            f"Then {whole} is the sum of these indicators."
        ]
    )


def of_events(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A short count over places, which is written out."""
    require(summed(value) is None and pattern_in(operands(ops.ADD, definition_of(value))))
    count, events = _indicators(problem, value, given)
    return _alike(problem, value, count, Goal("P", events[0]))


def _alike(problem: Problem, value: Expr, count: Any, first: Goal) -> list[Step]:
    word = "indicators" if first.symbol == "P" else "terms"
    numbers, general = (calc("*", count, mean) for mean in (problem.use(first), first.name))
    rule = f"all the {word} have this same mean, so by linearity"
    return [_defined(value, TRUE)[1], Equation(rule, mean_name(value), numbers, general)]


def of_loop(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    loop = _loop(value, given)
    term = _term(problem, loop)
    if symbols_of([term]).isdisjoint(one.name for one in loop.ranges):
        first = part_of(loop.at(_first_indices(loop)))
        require(problem.peek(first) == term)
        return _alike(problem, value, _term_count(problem, loop), first)
    form: Any = term
    for one in reversed(loop.ranges):
        form = Calc("series", (form, symbol(one.name), number_of(one.low), number_of(one.high)))
    total = problem.peek(Goal("E", value))
    return [
        _defined(value, given)[1],
        say(f"The mean of each is {part_of(loop.body).name} = ", term, "."),
        Equation("linearity of expectation", mean_name(value), total, forms=[form]),
    ]


def spread_of_loop(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """Indicators whose pairs are all alike, or that are independent when far apart."""
    n, events = _indicators(problem, value, given)
    p, whole = problem.chance(events[0]), problem.peek(Goal("Var", value))
    letter, opening = _defined(value, given)
    start = 1 if summed(value) is None else number_of(_loop(value, given).ranges[0].low)
    first, pairs = f"{letter}[{start}]", [Goal("P", both(events[0], e)) for e in events[1:]]
    for pair in pairs:
        with suppress(UnsuitedError):  # the engine would list every value of the four draws
            [both_match] = two_couples(problem, pair.target, TRUE)
            if isinstance(both_match, Equation):
                problem.remember(pair, both_match.value)
    own = Equation(
        "an indicator that is 1 with probability p has variance p(1 - p)",
        f"Var({first})",
        calc("*", p, calc("-", 1, p)),
    )

    def shared(lag: int) -> Equation:
        pair = pairs[lag - 1]
        return Equation(
            "the product of two indicators is 1 just when both events happen" if lag == 1 else "",
            f"cov({first}, {letter}[{start + lag}])",
            calc("-", problem.peek(pair), calc("^", p, 2)),
            calc("-", pair.name, calc("*", name(events[0]), name(events[lag]))),
        )

    def options() -> Iterator[tuple[str, list[Any]]]:
        """A reason, and the number of ordered pairs at each distance that it leaves."""
        if len(pairs) > 1 and problem.peek(pairs[0]) == problem.peek(pairs[1]):
            yield "every pair has this covariance", [calc("*", n, n - 1)]
        for lags in range(1, len(pairs)):
            which = "neighbours" if lags == 1 else f"indicators up to {lags} apart"
            yield (
                f"only {which} are correlated",
                [calc("*", 2, n - lag) for lag in range(1, lags + 1)],
            )

        if len(pairs) > 1:
            reason = "neighbours have the first covariance, and all other pairs the second"
            yield reason, [calc("*", 2, n - 1), calc("*", n - 1, n - 2)]
            yield f"round the circle, {reason}", [calc("*", 2, n), calc("*", n, n - 3)]

    for reason, counts in options():
        terms = [own, *(shared(lag) for lag in range(1, len(counts) + 1))]
        weighed = list(zip([n, *counts], terms, strict=True))
        numbers = calc("+", *(calc("*", count, term.value) for count, term in weighed))
        if is_same(worked_out(numbers), whole):
            problem.asked += pairs[: len(counts)]
            general = calc("+", *(calc("*", count, term.name) for count, term in weighed))
            rule = f"{reason}. Add the variances, and the covariance of each ordered pair"
            return [opening, *terms, Equation(rule, variance_name(value), numbers, general)]
    raise UnsuitedError("its pairs are of too many kinds")


def between_counts(problem: Problem, goal: Goal) -> list[Step]:
    """The covariance of two counts in one sample."""
    (size, sample, x), (_, other, y) = (
        _first_member(_collection(v, goal.given)) for v in (goal.target, goal.other)
    )
    a, b = event_counted(x), event_counted(y)
    if a is None or b is None or sample is not other:
        raise UnsuitedError("these are not two counts in one sample")
    n, correction, rule = number_of(size), 1, "only a draw's own two indicators are correlated"
    if is_urn(sample.args[1]):
        total = sum(number_of(sample.args[1]).counts)
        correction = calc("/", total - n, total - 1)
        rule = "as for independent draws, with the factor (N - n)/(N - 1)"
    goals = [Goal("P", event) for event in (both(a, b), a, b)]
    numbers, general = (
        times(n, calc("-", joint, calc("*", first, second)), correction)
        for joint, first, second in (list(map(problem.use, goals)), [g.name for g in goals])
    )
    return [Equation(rule, goal.name, numbers, general)]


def _missed(problem: Problem, value: Expr, given: Expr) -> tuple[Number, list[Any]]:
    """How many values a sample may show, and the chances that it misses a given one, and a given two."""
    node = definition_of(value)
    require(given is TRUE and op_of(node) is bags.DISTINCT)
    sample, member = member_of(node.args[0])
    size, source = map(number_of, sample.args)
    if is_urn(sample.args[1]) or (member.states and node.args[0] is not sample):
        chances = problem.outcomes([member], TRUE, _MOST_VALUES)
        require(len(set(chances.values())) == 1)
        kinds: Number = len(chances)
    else:
        kinds = equally_likely(source) or 0
        require(kinds != 0)
    if is_urn(sample.args[1]):
        total = sum(source.counts)
        left = [total - divide(total * j, kinds) for j in (1, 2)]
        return kinds, [
            calc("/", calc("choose", n, size), calc("choose", total, size)) for n in left
        ]
    if symbols_of([kinds]):
        return kinds, [
            calc("/", calc("^", kinds - j, size), calc("^", kinds, size)) for j in (1, 2)
        ]
    return kinds, [calc("^", divide(kinds - j, kinds), size) for j in (1, 2)]


def of_distinct(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    kinds, (missed, _) = _missed(problem, value, given)
    return [
        say(
            "Give each of the ",
            kinds,
            " values an indicator, which is 1 if that value appears. Then ",
            f"{said(value)} is their sum. A value is missed with probability ",
            missed,
            ".",
        ),
        Equation(
            "linearity of expectation", mean_name(value), calc("*", kinds, calc("-", 1, missed))
        ),
    ]


def spread_of_distinct(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    kinds, (one, two) = _missed(problem, value, given)
    require(not symbols_of([kinds, worked_out(one)]) and compare(kinds, ">", 2) is True)
    own = Equation("each indicator has", "variance", calc("*", one, calc("-", 1, one)))
    shared = Equation("each pair of them has", "covariance", calc("-", two, calc("^", one, 2)))
    numbers = calc("+", calc("*", kinds, own.value), calc("*", kinds, kinds - 1, shared.value))
    return [
        say(
            "Count the values that are missed, which has the same variance. Give each of the ",
            kinds,
            " an indicator. One is missed with probability ",
            one,
            ", and two with probability ",
            two,
            ".",
        ),
        own,
        shared,
        Equation(
            "add the variances, and the covariance of each ordered pair",
            variance_name(value),
            numbers,
        ),
    ]


def of_first(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    node = definition_of(value)
    require(given is TRUE and op_of(node) is bags.FIRST)
    sample, member = member_of(node.args[0])
    size, source = map(number_of, sample.args)
    require(is_urn(sample.args[1]) and sum(source.counts) == size)
    wanted = problem.peek(part_of(member)) * size
    kind = kind_said(part_of(member).target) or "wanted"
    return [
        say(
            "There are ",
            wanted,
            f" that are {kind}, and ",
            size - wanted,
            " others. Give each of the others an indicator, which is 1 if it comes before all ",
            wanted,
            ". Among it and those, each is equally likely to be first, so that has probability ",
            divide(1, wanted + 1),
            ".",
        ),
        Equation(
            "the place is 1 more than the sum of the indicators, so by linearity",
            mean_name(value),
            calc("+", 1, calc("*", size - wanted, divide(1, wanted + 1))),
        ),
    ]


def _indicators(problem: Problem, value: Expr, given: Expr) -> tuple[Number, list[Expr]]:
    """How many events a sum counts, if they are equally likely, and the first few."""
    if summed(value) is None:
        found = combination(problem, value)
        events = [event for part in found.scales if (event := event_counted(part)) is not None]
        require(given is TRUE and set(found.scales.values()) == {1} and found.shift == 0)
        require(len(events) == len(found.scales) > 2)
        require(len({problem.peek(Goal("P", event)) for event in events}) == 1)
        return len(events), events[: _MOST_LAGS + 1]
    loop = _loop(value, given)
    among = only(loop.ranges)
    require(event_counted(loop.body) is not None)
    require(among.name not in symbols_of([_term(problem, loop)]))
    events = [part_of(loop.at(_first_indices(loop, lag))).target for lag in range(_MOST_LAGS + 1)]
    return number_of(among.high) - number_of(among.low) + 1, events
