"""Counting by the pattern of equal values: birthdays, poker hands, coupons and matches."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from exactprob.algebra.formula import Number
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import (
    RANDOM,
    TRUE,
    Expr,
    calculate,
    constant,
    is_negation,
    operands,
)
from exactprob.model.laws import equally_likely
from exactprob.model.loops import Loop
from exactprob.model.sampling import item
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import (
    Calc,
    Equation,
    Listing,
    Step,
    calc,
    call,
    raised,
    say,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.by_law import guard_of, subjects
from exactprob.working.combinations import summed
from exactprob.working.known_laws import event_counted, member_of, numbers_in
from exactprob.working.positions import is_place
from exactprob.working.problem import (
    Goal,
    Problem,
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    opposite_comparison,
    require,
    spelled_out,
)
from exactprob.working.wording import is_card

_PATTERNED = (bags.DISTINCT, bags.GROUPS, bags.MOST)
_MOST_DRAWS = 20
_MOST_ROWS = 8
_MOST_LISTED = 5000


def _kinds(problem: Problem, collection: Expr) -> tuple[Sample, Number, int]:
    """The sample, its size, and how many equally likely values a member has."""
    sample, member = member_of(collection)
    require(not sample.args[1].flags & RANDOM)
    if (
        collection is sample
        and not is_urn(sample.args[1])
        and isinstance(kinds := equally_likely(number_of(sample.args[1])), int)
    ):
        return sample, number_of(sample.args[0]), kinds
    chances = problem.outcomes([member], TRUE, _MOST_LISTED)
    require(len(set(chances.values())) == 1)
    return sample, number_of(sample.args[0]), len(chances)


def _partitions(size: int, largest: int) -> Iterator[tuple[int, ...]]:
    if not size:
        yield ()
    for first in range(min(size, largest), 0, -1):
        yield from ((first, *rest) for rest in _partitions(size - first, first))


def patterns(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    statistics = [node for node in walk([event]) if op_of(node) in _PATTERNED]
    require(given is TRUE and len({node.args[0] for node in statistics}) == 1)
    sample, size, kinds = _kinds(problem, statistics[0].args[0])
    require(isinstance(size, int))
    assert isinstance(size, int)

    def holds(groups: tuple[int, ...]) -> bool:
        example = constant(tuple(kind for kind, count in enumerate(groups) for _ in range(count)))
        return number_of(rewritten([event], {statistics[0].args[0]: example})[0]) is True

    each = sum(number_of(sample.args[1]).counts) // kinds if is_urn(sample.args[1]) else None
    if (
        each is None
        and {op_of(node) for node in statistics} != {bags.GROUPS}
        and len(statistics) == 1
    ):
        shapes = {d: (size - d + 1, *[1] * (d - 1)) for d in range(1, min(size, kinds) + 1)}
        true = {d for d, groups in shapes.items() if holds(groups)}
        if size <= kinds and true in ({size}, shapes.keys() - {size}):
            return _all_different(name(target), size, kinds, size in true)
    member, word = member_of(statistics[0].args[0])[1], "value"
    if op_of(member) is ops.ITEM and is_card(member.args[0]):
        word = "rank" if member.args[1] is constant(1) else "suit"
    is_long = size > kinds + 1 if each else size > kinds
    if is_long and [op_of(node) for node in statistics] == [bags.DISTINCT]:
        verdicts = [holds((size - d + 1, *[1] * (d - 1))) for d in range(1, kinds + 1)]
        if verdicts[-1] not in verdicts[:-1]:
            return _all_seen(problem, name(target), (size, kinds, each), word, verdicts[-1])
    require(size <= _MOST_DRAWS)
    every = [groups for groups in _partitions(size, each or size) if len(groups) <= kinds]
    chosen = list(filter(holds, every))
    is_direct = len(chosen) <= max(len(every) - len(chosen), 1)
    shown = chosen if is_direct else [groups for groups in every if groups not in chosen]
    require(0 < len(shown) <= _MOST_ROWS)
    return _by_groups(name(target), shown, kinds, each, word, is_direct)


def _by_groups(
    title: str,
    shown: list[tuple[int, ...]],
    kinds: int,
    each: int | None,
    word: str,
    is_direct: bool,
) -> list[Step]:
    size = sum(shown[0])
    if each is None:
        every = calc("^", kinds, size)
        steps: list[Step] = [say("There are ", every, " equally likely outcomes.")]
    else:
        every = calc("choose", kinds * each, size)
        steps = [say("There are ", every, " equally likely selections.")]
    choices = [_choices(groups, kinds, each, word) for groups in shown]
    ways = [times(*(count for _, count in made)) for made in choices]
    own = title if is_direct else "P(the event fails)"
    numbers = calc("/", calc("+", *map(worked_out, ways)), worked_out(every))
    which = "in the event" if is_direct else "outside the event"
    if len(shown) == 1:
        factors = ways[0] if each else times(*(worked_out(count) for _, count in choices[0]))
        steps += [
            f"To make one {which}:",
            Listing(["choose", "ways"], [list(choice) for choice in choices[0]]),
            Equation("multiplying", own, numbers, forms=[calc("/", factors, every)]),
        ]
    else:
        places = "their order" if each is None else f"which of the {each} for each"
        rows = [
            [" + ".join(map(str, g)), w, worked_out(w)] for g, w in zip(shown, ways, strict=True)
        ]
        steps += [
            f"Sort those {which} by how often each {word} comes. In each case, choose the {word}s, "
            f"and then {places}.",
            Listing(["pattern", "ways", "which is"], rows),
            Equation("adding the cases", own, numbers),
        ]
    if not is_direct:
        steps.append(Equation("the complement", title, calc("-", 1, worked_out(numbers))))
    return steps


def _choices(
    groups: tuple[int, ...], kinds: int, each: int | None, word: str
) -> list[tuple[str, Any]]:
    """What has to be chosen to get groups of these sizes, and in how many ways."""
    choices: list[tuple[str, Any]] = []
    for size, many in Counter(groups).items():
        taken = groups.index(size)
        often = {1: "once", 2: "twice"}.get(size, f"{size} times")
        what = f"{many} {'other ' if taken else ''}{word}"
        what += f"s, to come {often} each" if many > 1 else f", to come {often}"
        choices.append((what, calc("choose", kinds - taken, many)))
        if each is not None:
            what = f"{size} of the {each} of {'each such' if many > 1 else 'that'} {word}"
            choices.append((what, raised(calc("choose", each, size), many)))
    if each is None and len(groups) > 1:
        repeats = [call("factorial", size) for size in groups if size > 1]
        orders = call("factorial", sum(groups))
        choices.append(("their order", calc("/", orders, times(*repeats)) if repeats else orders))
    return choices


def _all_different(title: str, size: int, kinds: int, is_wanted: bool) -> list[Step]:
    factors = [kinds - taken for taken in range(size)]
    whole = calc("^", kinds, size)
    if size <= _MOST_ROWS:
        different = Equation("", "", calc("/", calc("*", *factors), whole))
    else:
        value = worked_out(calc("/", calc("*", *factors), whole))
        different = Equation(
            "", "", value, calc("/", calc("*", *factors[:2], "...", factors[-1]), whole)
        )
    rule = (
        f"there are {kinds}^{size} equally likely outcomes. For all {size} to differ, the first has "
        f"{kinds} choices, the second {kinds - 1}{', and so on' if size > 2 else ''}"
    )
    if is_wanted:
        return [different._replace(rule=rule, name=title)]
    return [
        different._replace(rule=rule, name="P(all different)"),
        Equation(
            "the complement", title, calc("-", 1, different.value), calc("-", 1, "P(all different)")
        ),
    ]


def _all_seen(
    problem: Problem, title: str, sizes: tuple[int, int, int | None], word: str, is_wanted: bool
) -> list[Step]:
    """`sizes` are those of the sample, of the set of values, and of each value's share of an urn."""
    size, kinds, each = sizes

    def missed(j: Any) -> Any:
        if each is None:
            return calc("^", calc("/", kinds - j, kinds), size)
        return calc(
            "/", calc("choose", each * (kinds - j), size), calc("choose", each * kinds, size)
        )

    j = problem.letter("jkim")
    intro = say(
        f"Any {j} given {word}s are all missing with probability ",
        missed(j),
        ", and there are ",
        calc("choose", kinds, j),
        f" such sets of {word}s.",
    )
    possible = [i for i in range(1, kinds) if each is None or each * (kinds - i) >= size]
    terms = [((-1) ** (i + 1), times(calc("choose", kinds, i), missed(i))) for i in possible]
    some = Equation(
        "inclusion and exclusion",
        f"P(some {word} is missing)" if is_wanted else title,
        signed_sum(terms) if kinds <= _MOST_ROWS else sum(s * worked_out(t) for s, t in terms),
    )
    if kinds > _MOST_ROWS and possible:
        term = times(calc("^", -1, j + 1), calc("choose", kinds, j), missed(j))
        some = some._replace(forms=[Calc("series", (term, j, 1, possible[-1]))])
    if not is_wanted:
        return [intro, some]
    return [intro, some, Equation("the complement", title, calc("-", 1, some.value))]


def _is_match(event: Expr | None) -> bool:
    if event is not None and is_negation(event):
        event = opposite_comparison(event.args[0])
    return event is not None and op_of(event) is ops.EQUAL and any(map(is_place, event.args))


def _as_a_count(event: Expr) -> Expr:
    """A short `any` or `all` over the places is written out. This counts its matches instead."""
    if is_negation(event):
        return ~_as_a_count(event.args[0])
    if op_of(event) is ops.OR and all(map(_is_match, event.args)):
        return calculate(ops.ADD, *event.args) >= 1
    if op_of(event) is ops.AND and all(_is_match(~part) for part in event.args):
        return calculate(ops.ADD, *map(opposite_comparison, event.args)) == 0
    return event


def _matched_size(count: Expr) -> Number:
    """The length of a shuffle of different things, if this counts its places that match."""
    loop = summed(count)
    bodies = [loop.body] if isinstance(loop, Loop) else operands(ops.ADD, definition_of(count))
    require(all(_is_match(event_counted(body)) for body in bodies))
    samples = [node for node in walk(bodies) if isinstance(node, Sample)]
    size: Number = number_of(samples[0].args[0])
    require(all(is_urn(s.args[1]) and sum(number_of(s.args[1]).counts) == size for s in samples))
    return size


def _is_own_place(count: Expr, size: Number) -> bool:
    """Whether it is plainly count(Order[i] = i for i in 1..n), for a shuffle of 1..n."""
    loop = summed(count)
    if not isinstance(loop, Loop) or len(loop.ranges) > 1 or len(draws_in(count)) > 1:
        return False
    (at, low, high), sample = loop.ranges[0], only(draws_in(count))
    is_plain = event_counted(loop.body) is (item(sample, at) == at)
    return is_plain and (number_of(low), number_of(high)) == (1, size) == numbers_in(sample)


def matches(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    count, event = next(subjects(_as_a_count(definition_of(target))), (target, target))
    n, j = _matched_size(count), problem.letter("jim", target)
    if op_of(event) is ops.EQUAL and event.args[0] is count:
        k, is_direct = number_of(event.args[1]), True
    else:
        at_none, *at_some = (guard_of(event, count, k) for k in (0, 1, 2, n))
        require(isinstance(at_none, bool) and all(truth is (not at_none) for truth in at_some))
        k, is_direct = 0, at_none is True
    exactly = count == constant(k)
    if not _is_own_place(count, n):
        require(problem.peek(Goal("E", count)) == 1 == problem.peek(Goal("Var", count)))
    term = calc("/", calc("^", -1, j), call("factorial", j))
    series = Calc("series", (term, j, 0, n - k))
    value = problem.peek(Goal("P", exactly))
    steps: list[Step] = [
        say(
            f"Any {j} given places all match with probability ",
            calc("/", call("factorial", n - j), call("factorial", n)),
            ", and there are ",
            calc("choose", n, j),
            " such sets of places. The product of these is ",
            calc("/", 1, call("factorial", j)),
            ".",
        )
    ]
    rest, none = n - k, name(target) if is_direct else "P(no match)"
    terms: Any = None
    if isinstance(rest, int) and 0 < rest <= _MOST_ROWS:
        terms = signed_sum(
            [((-1) ** i, calc("/", 1, call("factorial", i))) for i in range(rest + 1)]
        )
    if k == 0:
        numbers = value if terms is None else terms
        steps.append(Equation("inclusion and exclusion", none, numbers, forms=[series]))
    elif terms is not None:
        deranged = Equation(
            f"let D({rest}) count the orders of {rest} things with no match. By inclusion and exclusion",
            f"D({rest})",
            calc("*", call("factorial", rest), terms),
        )
        numbers, general = (
            calc("/", calc("*", calc("choose", n, k), ways), call("factorial", n))
            for ways in (deranged.value, deranged.name)
        )
        rule = f"choose which {k} of the {n} match, and leave no match among the rest"
        steps = [deranged, Equation(rule, name(exactly), numbers, general)]
    else:
        rule = "choosing the matches, with inclusion and exclusion for none among the rest"
        steps.append(
            Equation(rule, name(exactly), value, forms=[calc("/", series, call("factorial", k))])
        )
    if is_direct:
        return steps
    return [
        *steps,
        Equation("the complement", name(target), calc("-", 1, value), calc("-", 1, none)),
    ]
