"""Counting arguments for draws and repeated trials."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import divide
from exactprob.algebra.ledger import Ledger
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, Urn
from exactprob.model.expression import TRUE, Apply, Const, Expr, constant, is_negation, operands
from exactprob.model.laws import Law
from exactprob.model.sampling import RANKS, SUITS, deck, item
from exactprob.model.states import State
from exactprob.model.traversal import Function, walk
from exactprob.results.working import (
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
    UnsuitedError,
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    opposite,
    opposite_comparison,
    require,
    spelled_out,
)
from exactprob.working.combinations import summed
from exactprob.working.known_laws import event_counted, member_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import listed, said, state_said

_MOST_MIXES = 2500
_FEW_ROWS = 4
_MOST_ROWS = 12
_MOST_DRAWS = 200
_MOST_NAMED = 3
_ORDERLESS = (
    bags.SUM,
    bags.LARGEST,
    bags.SMALLEST,
    bags.DISTINCT,
    bags.MOST,
    bags.GROUPS,
    bags.HIGHEST,
    bags.LOWEST,
)


def counting(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """By how many there are of each kind, where order does not matter."""
    sample = only(draws_in(target))
    require(given is TRUE and isinstance(sample, Sample))
    size, source = map(number_of, sample.args)
    require(type(size) is int and size <= _MOST_DRAWS and isinstance(source, Urn | Law))
    amounts = source.counts if isinstance(source, Urn) else source.weights
    event = spelled_out(target)
    orderless, rules = _uses(event, sample)
    is_remainder = op_of(event) is ops.EQUAL and op_of(event.args[0]) is ops.REMAINDER
    if rules is None and is_remainder and summed(event.args[0].args[0]) is sample:
        modulus = number_of(event.args[0].args[1])
        rules = [lambda state: state % modulus]  # only the members' remainders matter
    grouped: dict[Any, list[State]] = {}
    for state in source.states:
        grouped.setdefault(state if rules is None else tuple(r(state) for r in rules), []).append(
            state
        )
    kinds = list(grouped.values())
    if rules:  # in the order that the event names them, with the rest last
        kinds = [grouped[key] for key in sorted(grouped, key=lambda key: [not hit for hit in key])]
    share = dict(zip(source.states, amounts, strict=True))
    sizes: list[Any] = [sum(share[state] for state in kind) for kind in kinds]
    require(orderless)
    is_whole = math.comb(size + len(kinds) - 1, size) <= _MOST_MIXES
    possible = [
        mix
        for mix in (
            _mixes(size, len(kinds)) if is_whole else [_spelled_mix(event, size, len(kinds))]
        )
        if isinstance(source, Law)
        or all(compare(k, "<=", n) is not False for k, n in zip(mix, sizes, strict=True))
    ]
    test = Function(event)
    require(all(node is sample for node in test.inputs))
    examples = [
        tuple(kind[0] for kind, count in zip(kinds, mix, strict=True) for _ in range(count))
        for mix in possible
    ]
    verdicts = test.over([examples], len(examples), Ledger())
    require(all(isinstance(holds, bool) for holds in verdicts))
    mixes = [mix for mix, holds in zip(possible, verdicts, strict=True) if holds]
    is_direct = len(mixes) <= max(len(possible) - len(mixes), 2)
    needed = [at for at in range(len(kinds)) if all(mix[at] for mix in mixes)]
    is_long = min(len(mixes), len(possible) - len(mixes)) > _FEW_ROWS
    if (
        is_long
        and 1 < len(needed) <= _FEW_ROWS
        and len(mixes) == sum(all(mix[at] for at in needed) for mix in possible)
    ):
        wanted = [(_labels(kinds)[at], sizes[at]) for at in needed]
        return _none_missing(name(target), wanted, sum(sizes), size, isinstance(source, Urn))
    if not is_direct:
        mixes = [mix for mix, holds in zip(possible, verdicts, strict=True) if not holds]
    is_listed = isinstance(source, Urn) and set(sizes) == {1} and len(kinds) > _FEW_ROWS
    require(0 < len(mixes) <= (2 * _MOST_ROWS if is_listed else _MOST_ROWS))
    other = opposite_comparison(target)
    title = (
        name(target) if is_direct else "P(the complement)" if is_negation(other) else name(other)
    )
    if is_listed:
        steps = _listed(title, [kind[0] for kind in kinds], mixes)
    elif isinstance(source, Urn):
        steps = _without_replacement(title, _labels(kinds), sizes, mixes)
    elif len(kinds) > _MOST_NAMED and len(set(sizes)) == 1:
        steps = by_orders(title, _labels(kinds), mixes)
    else:
        steps = _with_replacement(title, _labels(kinds), sizes, mixes)
    if not is_whole and isinstance(last := steps[-1], Equation):  # or there are other cases too
        require(last.value == problem.peek(Goal("P", target)))
    if not is_direct and isinstance(last := steps[-1], Equation):
        steps.append(Equation("the complement", name(target), calc("-", 1, last.value)))
    return steps if is_direct else ["The complement has fewer cases, so start with that.", *steps]


def _uses(target: Expr, sample: Expr) -> tuple[bool, list[Any] | None]:
    """Whether order is ignored, and the tests through which alone the members are seen."""
    nodes = list(walk([target]))
    ordered, rules, orderless, only_tests = {sample}, [], True, True
    for node in nodes:
        if ordered.isdisjoint(node.args):
            continue
        op = node.op if isinstance(node, Apply) else None
        test = node.args[1] if op is bags.EACH and len(node.args) == 2 else None
        if sample in set(node.args):
            if isinstance(test, Const):
                rules.append(test.value)
            else:
                only_tests = False
        if op is bags.EACH or op is None:
            ordered.add(node)
        else:
            orderless &= op in _ORDERLESS
    return orderless, rules if only_tests else None


def _mixes(size: int, kinds: int) -> Iterator[list[int]]:
    for choice in itertools.combinations_with_replacement(range(kinds), size):
        yield [choice.count(kind) for kind in range(kinds)]


def _spelled_mix(event: Expr, size: int, kinds: int) -> list[int]:
    """The one case, where the event gives the number of every kind, or of all but the last."""
    parts = operands(ops.AND, event)
    require(all(op_of(part) is ops.EQUAL and op_of(part.args[0]) is bags.SUM for part in parts))
    require(all(event_counted(member_of(part.args[0].args[0])[1]) is not None for part in parts))
    mix = [number_of(part.args[1]) for part in parts]
    require(all(type(k) is int for k in mix) and kinds - 1 <= len(mix) <= kinds)
    mix += [size - sum(mix)][: kinds - len(mix)]
    require(sum(mix) == size and min(mix) >= 0)
    return mix


def _none_missing(
    title: str, wanted: list[tuple[str, Any]], total: Any, size: int, is_urn: bool
) -> list[Step]:
    """At least one of each of some kinds, by inclusion and exclusion."""
    rows, terms = [], []
    for many in range(1, len(wanted) + 1):
        for missing in itertools.combinations(wanted, many):
            left = total - sum(amount for _, amount in missing)
            if compare(left, ">=", size) is not False if is_urn else left != 0:
                ways = (
                    calc("choose", left, size) if is_urn else calc("^", divide(left, total), size)
                )
                rows.append([listed([label for label, _ in missing]), ways, worked_out(ways)])
                terms.append(((-1) ** many, ways if len(wanted) == 2 else worked_out(ways)))
    every = calc("choose", total, size) if is_urn else 1
    numbers = signed_sum([(1, every), *terms])
    return [
        f"Each of {listed([label for label, _ in wanted])} must appear. Start with some of them missing:",
        Listing(["missing", "ways" if is_urn else "formula", "which is"], rows),
        Equation(
            "inclusion and exclusion", title, calc("/", numbers, every) if is_urn else numbers
        ),
    ]


def _labels(kinds: Sequence[Sequence[State]]) -> list[str]:
    labels = [_card_name(states) or _first_few(states) for states in kinds]
    last = kinds[-1]
    is_named = _card_name(last) and not labels[-1].startswith("of rank")
    if len(last) > _MOST_NAMED and not is_named and len(last) != len(kinds[0]):
        labels[-1] = "others"
    return labels


def _first_few(states: Sequence[State]) -> str:
    words = list(map(state_said, states))
    if len(words) == 1 or (len(words) <= _MOST_NAMED and isinstance(states[0], str)):
        return listed(words, "or")
    shown = words if len(words) <= _MOST_NAMED else [*words[:2], "...", words[-1]]
    return f"in {{{', '.join(shown)}}}"


def _card_name(states: Sequence[State]) -> str | None:
    """The ranks or the suits that these cards make up."""
    cards = [state for state in states if isinstance(state, tuple) and state in deck]
    for half in (0, 1) if 1 < len(cards) == len(states) else ():
        words = list(dict.fromkeys(card[half] for card in cards))
        alike = [card for card in deck if card[half] in words]
        names = [next((n for n, rank in RANKS.items() if rank == w), str(w)) for w in words]
        if len(words) == 1:
            called = f"{names[0].removesuffix('s')}s"
            return called if len(cards) == len(alike) else f"other {called}"
        if len(cards) == len(alike) and len(words) <= (2 if half else 5):
            return listed(names, "or") if half else f"of rank {listed(names, 'or')}"
    return None


def _without_replacement(
    title: str, labels: list[str], sizes: list[Any], mixes: list[list[int]]
) -> list[Step]:
    def amount(size: Any, label: str) -> str:
        if label.isdigit():
            return f"number {label}" if size == 1 else f"{spell(size)} marked {label}"
        is_plural = label.split()[-1] in ("others", *SUITS, *(f"{rank}s" for rank in RANKS))
        is_one = size == 1 and is_plural and " of " not in label
        return f"{spell(size)} {label.removesuffix('s') if is_one else label}"

    contents = listed([amount(n, label) for n, label in zip(sizes, labels, strict=True) if n != 0])
    ways = [
        calc("*", *(calc("choose", n, k) for n, k in zip(sizes, mix, strict=True) if k))
        for mix in mixes
    ]
    every = calc("choose", sum(sizes), sum(mixes[0]))
    intro = say(
        f"Choosing {sum(mixes[0])} from {contents} gives ",
        every,
        " equally likely selections.",
    )
    numbers = calc("/", calc("+", *map(worked_out, ways)), worked_out(every))
    if len(mixes) == 1:
        wanted = [amount(k, label) for k, label in zip(mixes[0], labels, strict=True) if k]
        rule = f"choose {listed(wanted)}"
        return [intro, Equation(rule, title, numbers, forms=[calc("/", ways[0], every)])]
    rows = [[*mix, way, worked_out(way)] for mix, way in zip(mixes, ways, strict=True)]
    return [
        intro,
        "The cases, by the number of each kind:",
        Listing([*labels, "ways", "which is"], rows),
        Equation("adding the cases", title, numbers),
    ]


def _listed(title: str, things: list[State], mixes: list[list[int]]) -> list[Step]:
    """Selections from things that all differ."""
    sets = [f"{{{', '.join(map(state_said, itertools.compress(things, mix)))}}}" for mix in mixes]
    every = calc("choose", len(things), sum(mixes[0]))
    return [
        say("There are ", every, " equally likely selections."),
        f"It holds for {len(sets)} of them: {', '.join(sets)}.",
        Equation("", title, calc("/", len(sets), every)),
    ]


def _with_replacement(
    title: str, labels: list[str], sizes: list[Any], mixes: list[list[int]]
) -> list[Step]:
    rows = []
    for mix in mixes:
        chances = [raised(divide(n, sum(sizes)), k) for n, k in zip(sizes, mix, strict=True) if k]
        chance = times(_orders(mix) if len(chances) > 1 else 1, *chances)
        rows.append([*mix, chance, worked_out(chance)])
    if len(rows) == 1:
        rule = "the number of orders for these results, times the probability of each order"
        return [Equation(rule, title, rows[0][-2])]
    return [
        "The cases, by the number of trials that give each result:",
        Listing([*labels, "orders × the chance of each", "which is"], rows),
        Equation("adding the cases", title, calc("+", *(row[-1] for row in rows))),
    ]


def _orders(mix: Sequence[int]) -> Any:
    """The multinomial coefficient."""
    repeats, orders = [call("factorial", k) for k in mix if k > 1], call("factorial", sum(mix))
    return calc("/", orders, calc("*", *repeats)) if repeats else orders


def all_or_none(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Independent trials of which all, none or at least one succeed."""
    event = definition_of(target)
    if is_negation(event) and op_of(some := definition_of(event.args[0])) is ops.COMPARISONS[">="]:
        require(some.args[1] is constant(1))
        event = some.args[0] == 0
    is_some = op_of(event) is ops.COMPARISONS[">="] and event.args[1] is constant(1)
    require(
        given is TRUE and (is_some or (op_of(event) is ops.EQUAL and event.args[1] is constant(0)))
    )
    hits = summed(event.args[0])
    if hits is None or (test := event_counted((found := member_of(hits))[1])) is None:
        raise UnsuitedError("this is no count in a sample")
    size, source = map(number_of, found[0].args)
    require(isinstance(source, Law))
    miss = problem.peek(Goal("P", opposite(test)))
    needs = f"{said(test.args[0])} holds" if is_negation(test) else f"{said(test)} fails"
    needs = needs.replace(said(item(found[0], 1)), f"{said(found[0])}[i]")
    whole = "the complement" if is_some else "the event"
    rule = f"{whole} is that {needs} in every one of {spell(size)} independent trials"
    numbers = calc("^", miss, size)
    return [Equation(rule, name(target), calc("-", 1, numbers) if is_some else numbers)]


def by_orders(title: str, labels: list[str], mixes: list[list[int]]) -> list[Step]:
    size, rows = sum(mixes[0]), list[list[Any]]()
    for mix in mixes:
        orders = _orders(mix)
        values = ", ".join(label for label, k in zip(labels, mix, strict=True) for _ in range(k))
        rows.append([values, orders, worked_out(orders)])
    numbers = calc("/", calc("+", *(row[-1] for row in rows)), calc("^", len(labels), size))
    return [
        "The cases, and the number of orders in which each can come:",
        Listing(["results", "orders", "which is"], rows),
        Equation("adding the cases, out of all the equally likely outcomes", title, numbers),
    ]
