"""Listing the outcomes of a small experiment, and adding up those in the event."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.inference.counting.samples import without_loops
from exactprob.laws.discrete import Integers
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, Urn
from exactprob.model.expression import (
    LAZY,
    STATED,
    TRUE,
    Apply,
    Const,
    Expr,
    any_of,
    apply,
    constant,
)
from exactprob.model.laws import Law
from exactprob.model.states import Kind, State
from exactprob.model.traversal import Function, rewritten
from exactprob.model.variables import Table, Variable
from exactprob.results.working import Equation, Listing, Opening, Sentence, Step, calc
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    both,
    case_of,
    definition_of,
    draws_in,
    is_settled_by,
    name,
    number_of,
    only,
    op_of,
    pins,
    require,
    spelled_out,
)
from exactprob.working.counting import by_orders, counting
from exactprob.working.known_laws import known_law
from exactprob.working.positions import is_place, parts_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.reliability import are_independent
from exactprob.working.rules import definition
from exactprob.working.wording import listed, said, state_said

_MOST_WORLDS = 400
_MOST_ORDERS = 720
_MOST_ROWS = 24
_MOST_LISTED = 12
_MOST_FACES = 6
_FEW_VALUES = 3


def one_variable(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An event about one finite draw, from its few values."""
    draw = only(parts_of(spelled_out(target)))
    require(
        given is TRUE
        and not any(isinstance(arg, Variable) for arg in draw.args if not is_place(draw))
    )
    require(len(draws_in(draw)) == 1 and draw.states)
    worlds = problem.outcomes([draw, target], TRUE, _MOST_WORLDS)
    hits = {key[0]: p for key, p in worlds.items() if key[1]}
    which = listed(list(map(state_said, hits)))
    if len(set(worlds.values())) == 1:
        rule = f"the event holds for {len(hits)} of the {len(worlds)} equally likely values of {said(draw)}"
        if 1 < len(hits) <= _MOST_LISTED:
            rule += f", namely {which}"
        return [Equation(rule, name(target), calc("/", len(hits), len(worlds)))]
    require(0 < len(hits) <= _MOST_LISTED)
    rule = f"{'adding the entries' if len(hits) > 1 else 'the entry'} for {said(draw)} = "
    rule += listed(list(map(state_said, hits)), "or")
    return [Equation(rule, name(target), calc("+", *hits.values()))]


def joint(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The rows of a small joint table that are in the event."""
    places = parts_of(spelled_out(target), spelled_out(given))
    is_by_place = all(map(is_place, places)) and draws_in(*places) <= {p.args[0] for p in places}
    variables = places if is_by_place else list(draws_in(target, given))
    require(variables and not any(v.flags & LAZY and not is_place(v) for v in variables))
    require(math.prod(len(v.states or range(_MOST_WORLDS + 1)) for v in variables) <= _MOST_WORLDS)
    variables.sort(key=_as_typed)
    free = [variable for variable in variables if variable not in pins(given)]
    if (
        given is not TRUE
        and len(free) == 1
        and is_settled_by(target, given)
        and are_unrelated([*free, given])
    ):
        return _one_left(problem, free[0], target, given)
    worlds = problem.outcomes([*variables, target, given], TRUE, _MOST_WORLDS)
    if len(set(worlds.values())) == 1 and len(worlds) > 2:
        return _counted(variables, list(worlds), target, given)
    rows = {key[:-1]: p for key, p in worlds.items() if key[-1] and (key[-2] or given is not TRUE)}
    require(len(rows) <= _MOST_ROWS)
    is_one_path = len(rows) == 1 and given is TRUE and op_of(definition_of(target)) is ops.AND
    require(not is_one_path)  # the product rule needs no table
    header, table = [*map(said, variables)], [list[Any](map(state_said, key[:-1])) for key in rows]
    if all(variable.kind is Kind.EVENT for variable in variables):
        header, table = (
            ["outcome"],
            [[", ".join(map(said, map(case_of, variables, key)))] for key in rows],
        )
    is_apart = are_independent(problem, variables)
    if len(variables) > 1 and (is_apart or not target.flags & STATED):
        header.append("product")
        for key, row in zip(rows, table, strict=True):
            row.append(_along_the_path(worlds, key[:-1]))
        if are_unrelated(variables):
            _account_for(problem, variables, list(rows))
    header.append("probability")
    for row, chance in zip(table, rows.values(), strict=True):
        row.append(chance)
    hits = calc("+", *(p for key, p in rows.items() if key[-1]))
    how = ""
    if "product" in header:
        how = ", each found by independence" if is_apart else ", each found by the product rule"
    if given is TRUE:
        return [
            f"The outcomes with {said(target)}{how}:",
            Listing(header, table),
            Equation("they are exclusive, so they add" if table[1:] else "", name(target), hits),
        ]
    for key, row in zip(rows, table, strict=True):
        row.append("yes" if key[-1] else "no")
    numbers = calc("/", hits, calc("+", *rows.values()))
    general = calc("/", name(both(target, given)), name(given))
    return [
        f"The outcomes with {said(given)}{how}:",
        Listing([*header, f"{said(target)}?"], table),
        Equation("conditional probability", name(target, given), numbers, general),
    ]


def _one_left(problem: Problem, variable: Expr, target: Expr, given: Expr) -> list[Step]:
    """The condition fixes every variable but one, which is independent of it."""
    worlds = problem.outcomes([variable, target], given, _MOST_WORLDS)
    hits = {key[0]: p for key, p in worlds.items() if key[1]}
    require(0 < len(hits) <= _MOST_LISTED)
    needs = said(any_of(case_of(variable, state) for state in hits))
    _account_for(problem, [variable], [(state,) for state in hits])
    rule = f"given {said(given)}, the event needs {needs}"
    return [Equation(rule, name(target, given), calc("+", *hits.values()))]


def of_independent_events(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    events = list(draws_in(target, given))
    require(are_independent(problem, events))
    problem.asked += (Goal("P", event) for event in events if event.kind is Kind.EVENT)
    return joint(problem, target, given)


def _as_typed(variable: Expr) -> tuple[int, Any]:
    if is_place(variable):
        return variable.args[0].key, str(number_of(variable.args[1])).zfill(9)
    return variable.key, ""


def _along_the_path(worlds: dict[Any, Number], path: tuple[State, ...]) -> Any:
    """The chance of each state, given those before it."""
    masses = [
        sum(p for key, p in worlds.items() if key[:length] == path[:length])
        for length in range(len(path) + 1)
    ]
    return calc("*", *(divide(after, before) for before, after in itertools.pairwise(masses)))


def _counted(variables: list[Expr], worlds: list[Any], target: Expr, given: Expr) -> list[Step]:
    def outcome(key: Any) -> State:
        return cast(State, key[:-2] if variables[1:] else key[0])

    sizes, total = [len(v.states or ()) for v in variables], str(len(worlds))
    if variables[1:] and math.prod(sizes) == len(worlds):
        is_power = len(sizes) > 3 and len(set(sizes)) == 1
        total = (
            f"{f'{sizes[0]}^{len(sizes)}' if is_power else ' × '.join(map(str, sizes))} = {total}"
        )
    elif variables[1:] and len(set(sizes)) == 1 and math.perm(sizes[0], len(sizes)) == len(worlds):
        total = f"{' × '.join(map(str, range(sizes[0], sizes[0] - len(sizes), -1)))} = {total}"
    subject = f"({', '.join(map(said, variables))})" if variables[1:] else said(variables[0])
    whole = variables[0].args[0] if all(map(is_place, variables)) else None
    if (
        whole is not None
        and bags.length(whole) == len(variables)
        and len(draws_in(*variables)) == 1
    ):
        subject = said(whole)
    allowed = [outcome(key) for key in worlds if key[-1]]
    hits = [outcome(key) for key in worlds if key[-1] and key[-2]]
    is_alike = len({v.states for v in variables}) == 1 and math.prod(sizes) == len(worlds)
    if given is TRUE and variables[1:] and len(hits) > _MOST_LISTED:
        tuples = [key[:-2] for key in worlds if key[-2]]
        kinds = variables[0].states if is_alike else None
        if steps := _in_groups(name(target), said(variables[0]), tuples, kinds, len(worlds)):
            return [Sentence([f"{subject} has {total} equally likely outcomes."]), *steps]
    return _equally_likely(subject, total, list(map(outcome, worlds)), allowed, hits, target, given)


def _in_groups(
    title: str, first: str, hits: list[tuple[State, ...]], kinds: Sequence[State] | None, total: int
) -> list[Step]:
    """Too many outcomes to list, counted in groups. `kinds` are the values, if all have the same."""
    size = len(hits[0])
    if kinds and all(len(set(hit)) == size for hit in hits):
        if len(hits) == math.perm(len(kinds), size):
            ways = calc("*", *range(len(kinds), len(kinds) - size, -1))
            rule = "they must all differ, so each has one choice fewer than the one before"
            return [Equation(rule, title, calc("/", ways, total))]
        if len(hits) == len(set(map(frozenset, hits))) == math.comb(len(kinds), size):
            rule = f"each set of {size} different values gives just one outcome in the event"
            return [Equation(rule, title, calc("/", calc("choose", len(kinds), size), total))]
    if kinds and size > 2:
        mixes = Counter(tuple(map(hit.count, kinds)) for hit in hits)
        orders = (math.factorial(size) // math.prod(map(math.factorial, mix)) for mix in mixes)
        if len(mixes) <= _MOST_LISTED and sum(orders) == len(hits):
            return by_orders(title, list(map(state_said, kinds)), sorted(map(list, mixes))[::-1])
    groups = Counter(hit[0] for hit in hits)
    if len(hits) <= _MOST_ROWS or len(groups) > _MOST_LISTED:
        return []
    return [
        f"Count those in the event by the value of {first}:",
        Listing([first, "outcomes"], [[state_said(state), many] for state, many in groups.items()]),
        Equation("", title, calc("/", calc("+", *groups.values()), total)),
    ]


def _equally_likely(
    subject: str,
    total: str,
    every: Sequence[State],
    allowed: Sequence[State],
    hits: Sequence[State],
    target: Expr,
    given: Expr,
) -> list[Step]:
    def holding(event: Expr, inside: Sequence[State], among: Sequence[State], them: str) -> str:
        kept = set(inside)
        outside = [outcome for outcome in among if outcome not in kept]
        start = f"{said(event)} holds in {len(inside)} of {them}"
        if 0 < len(outside) <= _MOST_ROWS and len(inside) > max(len(outside), _MOST_LISTED):
            return f"{start}: all but {', '.join(map(state_said, outside))}."
        if 0 < len(inside) <= _MOST_ROWS:
            return f"{start}: {', '.join(map(state_said, inside))}."
        return f"{start}."

    steps: list[Step] = [Sentence([f"{subject} has {total} equally likely outcomes."])]
    if given is not TRUE:
        steps.append(holding(given, allowed, every, "them"))
    steps.append(
        holding(target, hits, allowed, "them" if given is TRUE else f"those {len(allowed)}")
    )
    return [*steps, Equation("", name(target, given), calc("/", len(hits), len(allowed)))]


def arrangements(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Every order of a small sample, listed."""
    sample = only(draws_in(target, given))
    require(isinstance(sample, Sample))
    size, source = map(number_of, sample.args)
    require(type(size) is int and isinstance(source, Urn | Law))
    require(
        not any(
            isinstance(n, Formula)
            for n in (source.counts if isinstance(source, Urn) else source.weights)
        )
    )
    if isinstance(source, Urn) and size == sum(source.counts):
        bound = math.factorial(size) // math.prod(
            map(math.factorial, cast(list[int], source.counts))
        )
    else:
        bound = len(source.states) ** size
    require(bound <= _MOST_ORDERS)
    orders = bags.ORDERINGS.function(size, source)
    require(len(set(orders.weights)) == 1)

    def holding(event: Expr, among: Sequence[State]) -> list[State]:
        test = Function(without_loops([spelled_out(event)], problem.knowledge.ledger())[0])
        require(all(node is sample for node in test.inputs))
        return [order for order in among if test([order] * len(test.inputs), Ledger()) is True]

    allowed = holding(given, orders.states)
    hits = holding(target, allowed)
    if len(hits) > _MOST_ROWS:  # a bare count explains less than the addition rule
        require(op_of(definition_of(target)) is not ops.OR)
    total = str(len(orders.states))
    if isinstance(source, Law):
        total = f"{len(source.states)}^{size} = {total}"
    elif set(source.counts) == {1} and size > 1:
        things = len(source.states)
        total = f"{' × '.join(map(str, range(things, things - size, -1)))} = {total}"
    return _equally_likely(
        said(sample),
        total,
        orders.states,
        allowed,
        hits,
        target,
        given,
    )


def values(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Add up the values of one quantity for which a comparison holds."""
    if not isinstance(target, Apply) or target.op not in ops.COMPARISONS.values():
        raise UnsuitedError("this is no comparison")
    quantity, bound = target.args
    require(given is TRUE)
    require(
        isinstance(bound, Const) and not quantity.flags & STATED and quantity.kind is Kind.NUMBER
    )
    chances = problem.outcomes([quantity], both(given), 200)
    counted = {x: p for x, p in chances.items() if number_of(apply(target.op, constant(x), bound))}
    others = [p for x, p in chances.items() if x not in counted]
    require(len(counted) > 1 and min(len(counted), len(others)) <= _MOST_ROWS)
    by_rest = len(others) < len(counted)
    shown = [[x, p] for x, p in chances.items() if (x in counted) != by_rest]
    numbers = calc("-", 1, calc("+", *others)) if by_rest else calc("+", *counted.values())
    return [
        "The values outside the event:" if by_rest else "The values in the event:",
        Listing([said(quantity), "probability"], shown),
        Equation("the complement" if by_rest else "adding these", name(target, given), numbers),
    ]


def conditional(problem: Problem, variable: Expr, given: Expr) -> list[Step]:
    """The distribution of one coordinate of a joint table, given an event."""
    table = only(draws_in(variable, given))
    require(given is not TRUE and isinstance(table, Table) and not table.args)
    whole = problem.chance(given)
    rows = [
        [state_said(state), chance * whole, calc("/", chance * whole, whole), chance]
        for state, chance in problem.outcomes([variable], given, _MOST_ROWS).items()
    ]
    return [
        f"Divide each joint probability with {said(given)} by {name(given)}:",
        Listing([said(variable), "joint probability", "formula", "probability"], rows),
    ]


def by_value(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The distribution of a function of a few independent variables."""
    draws = sorted(draws_in(value), key=_as_typed)
    require(given is TRUE and len(draws) > 1 and are_unrelated(draws))
    require(all(isinstance(draw, Table) for draw in draws))
    require(math.prod(len(draw.states or ()) for draw in draws) <= _MOST_ROWS)
    worlds = problem.outcomes([*draws, value], TRUE, _MOST_ROWS)
    rows = []
    for state, chance in problem.outcomes([value], TRUE, _MOST_ROWS).items():
        keys = [key[:-1] for key in worlds if key[-1] == state]
        formula = calc("+", *(_along_the_path(worlds, key) for key in keys))
        rows.append([state_said(state), ", ".join(map(state_said, keys)), formula, chance])
    _account_for(problem, draws, list(worlds))
    return [
        "By independence, multiply within each outcome. Then add the outcomes that give each value:",
        Listing([said(value), f"({', '.join(map(said, draws))})", "formula", "probability"], rows),
    ]


def _account_for(problem: Problem, variables: list[Expr], keys: list[Any]) -> None:
    """A factor from a named law is not in the model as typed, and so needs working."""
    for index, variable in enumerate(variables):
        with suppress(UnsuitedError):
            if not isinstance(known_law(problem, variable, TRUE).family, Integers):
                problem.asked += (Goal("P", case_of(variable, key[index])) for key in keys)


def by_cell(problem: Problem, values: Sequence[Expr], given: Expr) -> list[Step]:
    """A small joint distribution, an entry at a time."""
    require(len(draws_in(*values)) > 1 or isinstance(only(draws_in(*values)), Sample))
    for states, chance in problem.outcomes(values, given, _MOST_ROWS).items():
        goal = Goal("P", both(*map(case_of, values, states)), given)
        problem.remember(goal, chance)
        problem.asked.append(goal)
    return [Opening(["Take each entry of the joint table in turn."])]


def conditional_count(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The definition, for a sample whose outcomes in the condition are too many to list."""
    sample = only(draws_in(target, given))
    require(given is not TRUE and isinstance(sample, Sample))
    size, source = map(number_of, sample.args)
    require(isinstance(source, Law) and isinstance(size, int) and size > 2)
    ways = problem.peek(Goal("P", given)) * len(source.states) ** size
    require(compare(ways, ">", _MOST_ROWS) is True)
    counting(problem, both(target, given), TRUE)
    return definition(problem, target, given)


def of_two_trials(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A pair of dice or coins, whose outcomes are few enough to list."""
    sample = only(draws_in(target, given))
    require(isinstance(sample, Sample) and sample.args[0] is constant(2))
    source = number_of(sample.args[1])
    require(isinstance(source, Law) and len(source.states) <= _MOST_FACES)
    require(len(parts_of(spelled_out(target))) > 1 or sample in set(parts_of(spelled_out(target))))
    return arrangements(problem, target, given)


def few_values(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A comparison that holds, or fails, for only a few values of a count. Each is worked out."""
    event = definition_of(target)
    require(
        given is TRUE and op_of(event) in ops.COMPARISONS.values() and op_of(event) is not ops.EQUAL
    )
    quantity, bound = event.args
    require(
        isinstance(bound, Const) and quantity.kind is Kind.NUMBER and not quantity.flags & STATED
    )
    cases = {
        quantity == constant(x): number_of(rewritten([event], {quantity: constant(x)})[0])
        for x in problem.outcomes([quantity], TRUE, _MOST_WORLDS)
    }
    inside, outside = ([case for case in cases if cases[case] is side] for side in (True, False))
    shown = min(inside, outside, key=len)
    require(0 < len(shown) <= _FEW_VALUES)
    numbers, general = (calc("+", *map(of, shown)) for of in (problem.chance, name))
    if shown is inside:
        return [Equation("adding over its values", name(target), numbers, general)]
    return [Equation("the complement", name(target), calc("-", 1, numbers), calc("-", 1, general))]
