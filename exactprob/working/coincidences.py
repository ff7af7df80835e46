"""Counting by the pattern of equal values: birthdays, poker hands and coupons."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import (
    RANDOM,
    TRUE,
    Expr,
    constant,
    operands,
)
from exactprob.model.laws import equally_likely
from exactprob.model.loops import written_out
from exactprob.model.sampling import SUITS, deck
from exactprob.model.states import spell_state
from exactprob.model.traversal import Function, rewritten, walk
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
from exactprob.working.anatomy import (
    draws_in,
    name,
    number_of,
    only,
    op_of,
    opposite_comparison,
    require,
    spelled_out,
)
from exactprob.working.known_laws import member_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import is_card, membership, said

_PATTERNED = (bags.DISTINCT, bags.GROUPS, bags.MOST)
_MOST_DRAWS = 20
_MOST_ROWS = 8
_MOST_IN_A_RUN = 5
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
    seen = walk([event], lambda node: op_of(node) not in (None, *_PATTERNED))
    # Only the pattern matters.
    require(not any(op_of(node) is None and node.flags & RANDOM for node in seen))
    sample, size, kinds = _kinds(problem, statistics[0].args[0])
    if not isinstance(size, int):
        require(not is_urn(sample.args[1]) and op_of(statistics[0]) is bags.DISTINCT)
        sides = [statistics[0] == constant(size), statistics[0] < constant(size)]
        require(event in set(sides))
        chance = problem.peek(Goal("P", target))
        different = chance if event is sides[0] else 1 - chance
        return _all_different(name(target), size, kinds, event is sides[0], different)

    def holds(groups: tuple[int, ...]) -> bool:
        if list(map(op_of, statistics)) == [bags.DISTINCT]:
            return number_of(rewritten([event], {statistics[0]: constant(len(groups))})[0]) is True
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


def _all_different(
    title: str, size: Number, kinds: int, is_wanted: bool, formula: Number | None = None
) -> list[Step]:
    whole = calc("^", kinds, size)
    if isinstance(size, int) and size <= _MOST_ROWS:
        different = Equation("", "", calc("/", calc("*", *range(kinds, kinds - size, -1)), whole))
    else:
        falling = calc("*", kinds, kinds - 1, "...", kinds - size + 1)
        ways = calc(
            "/", call("factorial", kinds), calc("*", call("factorial", kinds - size), whole)
        )
        value = worked_out(ways) if formula is None else formula
        different = Equation("", "", value, calc("/", falling, whole))
    rule = (
        f"there are {kinds}^{size} equally likely outcomes. For all {size} to differ, the first has "
        f"{kinds} choices, the second {kinds - 1}{', and so on' if size != 2 else ''}"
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


def by_ranks(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Hands of different ranks, such as straights: which sets of ranks, and then which suits."""
    event, sample = spelled_out(target), only(draws_in(target))
    require(given is TRUE and isinstance(sample, Sample) and is_urn(sample.args[1]))
    size, urn = map(number_of, sample.args)
    require(isinstance(urn, bags.Urn) and set(urn.states) == set(deck) and set(urn.counts) == {1})
    require(size in range(2, _MOST_IN_A_RUN + 1))
    require(
        {bags.LARGEST, bags.SMALLEST, bags.LOWEST, bags.HIGHEST} & set(map(op_of, walk([event])))
    )
    test, sets = Function(event), list(itertools.combinations(range(2, 15), size))
    require(only(test.inputs) is sample)

    def holding(suits: Sequence[str]) -> list[tuple[int, ...]]:
        hands = [tuple(zip(ranks, itertools.cycle(suits))) for ranks in sets]
        verdicts = test.over([hands], len(hands), Ledger())
        return [ranks for ranks, holds in zip(sets, verdicts, strict=True) if holds is True]

    mixed, flush = holding(SUITS), holding(SUITS[:1])
    chosen, any_suits = mixed or flush, calc("^", len(SUITS), size)
    how, suits = "Each card may then be of any suit", any_suits
    if not mixed:
        how, suits = "The cards must then all be of one suit", len(SUITS)
    elif not flush:
        how, suits = (
            "The suits may then be any, except all the same",
            calc("-", any_suits, len(SUITS)),
        )
    every = calc("choose", len(deck), size)
    count, which = len(chosen), f"any of {len(chosen)} sets"
    if 2 * len(chosen) > len(sets):
        chosen = sorted(set(sets) - set(chosen))
        count = calc("-", calc("choose", len(deck) // len(SUITS), size), len(chosen))
        which = f"any set of {size} but these {len(chosen)}"
    numbers = calc("/", calc("*", count, suits), every)
    require(
        0 < len(chosen) <= 2 * _MOST_ROWS and worked_out(numbers) == problem.peek(Goal("P", target))
    )
    ends = [spell_state(chosen[0]), "...", spell_state(chosen[-1])]
    shown = ", ".join(ends if len(chosen) > len(ends) else map(spell_state, chosen))
    return [
        say("There are ", every, " equally likely hands."),
        f"The ranks can be {which}: {shown}, where the jack is 11 and the ace is 14.",
        f"{how}.",
        Equation("", name(target), numbers),
    ]


def sharing_with_one(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Whether any of some trials gives the same as one other, as in "someone has my birthday"."""
    sample = only(draw for draw in draws_in(target) if isinstance(draw, Sample))
    require(given is TRUE and not is_urn(sample.args[1]))
    [event] = written_out([spelled_out(target)])
    is_some = op_of(event) is not ops.AND
    if (inside := membership(event)) is not None:
        mine, others = inside[0], bags.length(inside[1])
    else:
        parts = operands(ops.OR if is_some else ops.AND, event)
        parts = parts if is_some else list(map(opposite_comparison, parts))
        require(len(parts) > 1 and all(op_of(part) is ops.EQUAL for part in parts))
        sides = Counter(side for part in parts for side in part.args)
        [(mine, others)] = sides.most_common(1)
        require(others == len(parts) == len(sides) - 1)
    require(mine.flags & RANDOM and others)
    _, _, kinds = _kinds(problem, sample)
    none = calc("^", divide(kinds - 1, kinds), others)
    numbers = calc("-", 1, none) if is_some else none
    require(worked_out(numbers) == problem.peek(Goal("P", target)))
    rule = (
        f"whatever {said(mine)} is, each of the other {others} independently differs from it with "
        f"probability {kinds - 1}/{kinds}{'. By the complement' if is_some else ''}"
    )
    return [Equation(rule, name(target), numbers)]
