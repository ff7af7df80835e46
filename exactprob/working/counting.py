"""Counting arguments for draws and repeated trials."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

from exactprob.algebra.formula import Formula, divide
from exactprob.algebra.ledger import Ledger
from exactprob.model import collections as bags
from exactprob.model.collections import Sample, Urn
from exactprob.model.expression import TRUE, Apply, Const, Expr, constant
from exactprob.model.laws import Law
from exactprob.model.sampling import RANKS, deck
from exactprob.model.states import State, spell_state
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Table
from exactprob.results.working import Equation, Listing, Step, calc, worked_out
from exactprob.working.problem import Problem, ancestry, name, named_in, require

_MOST_MIXES = 150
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
    drawn = [v for v in ancestry(target) if not getattr(v, "is_definition", False)]
    require(given is TRUE and len(drawn) == 1 and isinstance(drawn[0], Sample))
    sample = drawn[0]
    size, source = (getattr(arg, "value", None) for arg in sample.args)
    require(type(size) is int and size <= _MOST_DRAWS and isinstance(source, Urn | Law))
    assert isinstance(size, int) and isinstance(source, Urn | Law)
    amounts = source.counts if isinstance(source, Urn) else source.weights
    require(not any(isinstance(amount, Formula) for amount in amounts))
    orderless, rules = _uses(target, sample)
    kinds: dict[Any, list[State]] = {}
    for state in source.states:
        kinds.setdefault(state if rules is None else tuple(r(state) for r in rules), []).append(
            state
        )
    share = dict(zip(source.states, amounts, strict=True))
    sizes: list[Any] = [sum(share[state] for state in kind) for kind in kinds.values()]
    if orderless and math.comb(size + len(kinds) - 1, size) <= _MOST_MIXES:
        mixes = [
            mix
            for mix in _mixes(size, len(kinds))
            if _holds(problem, target, sample, list(kinds.values()), mix)
            and (isinstance(source, Law) or all(k <= n for k, n in zip(mix, sizes, strict=True)))
        ]
        if 0 < len(mixes) <= _MOST_ROWS:
            labels = _labels(list(kinds.values()))
            argue = _without_replacement if isinstance(source, Urn) else _with_replacement
            return argue(name(target), labels, sizes, mixes)
    return _equally_likely(problem, target, size, source, orderless)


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


def _holds(
    problem: Problem, target: Expr, sample: Expr, kinds: Sequence[list[State]], mix: Sequence[int]
) -> bool:
    example = tuple(kind[0] for kind, count in zip(kinds, mix, strict=True) for _ in range(count))
    return bool(problem.chance(rewritten([target], {sample: constant(example)})[0]) == 1)


def _labels(kinds: Sequence[Sequence[State]]) -> list[str]:
    labels = [_card_name(states) or _first_few(states) for states in kinds]
    long = [
        i for i, states in enumerate(kinds) if len(states) > _MOST_NAMED and not _card_name(states)
    ]
    for index in long:
        labels[index] = "other" if len(long) == 1 else f"{labels[index]} ..."
    return labels


def _first_few(states: Sequence[State]) -> str:
    return " ".join(map(spell_state, states[:_MOST_NAMED]))


def _card_name(states: Sequence[State]) -> str | None:
    """The rank or the suit that these cards make up."""
    for half, word in enumerate(cast(tuple[State, ...], states[0])) if states[0] in deck else ():
        alike = {card for card in deck if card[half] == word}
        if len(states) > 1 and alike.issuperset(states):
            called = next((name for name, rank in RANKS.items() if rank == word), str(word))
            return called if len(states) == len(alike) else f"other {called}"
    return None


def successes(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The binomial formula for each count that the event takes in, or for each that it leaves out."""
    drawn = [v for v in ancestry(target) if isinstance(v, Table) and not v.args]
    require(given is TRUE and len(drawn) == len(named_in(target)) == len(ancestry(target)) == 1)
    count = drawn[0]
    n, chances = len(count.states) - 1, count.row(())
    require(2 <= n <= _MOST_DRAWS and count.states == tuple(range(n + 1)))
    p = divide(sum(k * chance for k, chance in enumerate(chances)), n)

    def formula(k: int) -> Any:
        return calc("*", calc("choose", n, k), calc("^", p, k), calc("^", 1 - p, n - k))

    require(all(worked_out(formula(k)) == chance for k, chance in enumerate(chances)))
    event = Function(target)
    happens = [event([k], Ledger()) is True for k in range(n + 1)]
    is_direct = 2 * sum(happens) <= n + 1
    counts = [k for k in range(n + 1) if happens[k] == is_direct]
    require(0 < len(counts) <= _MOST_ROWS)
    rule = f"the binomial formula, for {n} trials"
    terms = [Equation(rule, name(count == k), formula(k)) for k in counts]
    total = calc("+", *(term.value for term in terms))
    if not is_direct:
        return [*terms, Equation("the complement", name(target), calc("-", 1, total))]
    if len(terms) == 1:
        return [*terms]
    return [*terms, Equation("exclusive cases", name(target), total)]


def _without_replacement(
    title: str, labels: list[str], sizes: list[Any], mixes: list[list[int]]
) -> list[Step]:
    ways = [
        calc("*", *(calc("choose", n, k) for n, k in zip(sizes, mix, strict=True))) for mix in mixes
    ]
    rows = [[*mix, way, worked_out(way)] for mix, way in zip(mixes, ways, strict=True)]
    every = Equation(
        "order does not matter", "selections", calc("choose", sum(sizes), sum(mixes[0]))
    )
    numbers = calc("/", calc("+", *map(worked_out, ways)), every.value)
    return [
        every,
        "The selections that count, by how many they have of each kind:",
        Listing([*labels, "ways", ""], rows),
        Equation("equally likely selections", title, numbers),
    ]


def _with_replacement(
    title: str, labels: list[str], sizes: list[Any], mixes: list[list[int]]
) -> list[Step]:
    rows = []
    for mix in mixes:
        orders = [calc("choose", sum(mix[i:]), k) for i, k in enumerate(mix[:-1])]
        chances = [
            calc("^", divide(n, sum(sizes)), k) for n, k in zip(sizes, mix, strict=True) if k
        ]
        chance = calc("*", *orders, *chances)
        rows.append([*mix, chance, worked_out(chance)])
    return [
        "The results that count, by how many trials give each kind:",
        Listing([*labels, "orders × the chance of each", ""], rows),
        Equation(
            "independent trials",
            title,
            rows[0][-2] if len(rows) == 1 else calc("+", *(row[-1] for row in rows)),
        ),
    ]


def _equally_likely(
    problem: Problem, target: Expr, size: int, source: Urn | Law, orderless: bool
) -> list[Step]:
    """Where the kinds are too many to list, the count that the engine found."""
    if isinstance(source, Law):
        require(len(set(source.weights)) == 1)
        every = Equation("each trial is free", "outcomes", calc("^", len(source.states), size))
    elif orderless:
        every = Equation(
            "order does not matter", "outcomes", calc("choose", sum(source.counts), size)
        )
    else:
        require(size <= _MOST_ROWS)
        falling = calc("*", *(sum(source.counts) - taken for taken in range(size)))
        every = Equation("one fewer to choose from each time", "outcomes", falling)
    hits = problem.chance(target) * every.value
    general = calc("/", "outcomes that count", "outcomes")
    return [
        every,
        Equation("equally likely outcomes", name(target), calc("/", hits, every.value), general),
    ]
