"""The matching problem: how many things of a shuffle land in their own places."""

from typing import Any

from exactprob.algebra.formula import Number
from exactprob.model import operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import (
    TRUE,
    Expr,
    calculate,
    constant,
    is_negation,
    operands,
)
from exactprob.model.loops import Loop
from exactprob.model.sampling import item
from exactprob.model.traversal import walk
from exactprob.results.working import (
    Calc,
    Equation,
    Step,
    calc,
    call,
    say,
    signed_sum,
)
from exactprob.working.anatomy import (
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    opposite_comparison,
    require,
)
from exactprob.working.by_law import guard_of, subjects
from exactprob.working.combinations import summed
from exactprob.working.known_laws import event_counted, numbers_in
from exactprob.working.positions import is_place
from exactprob.working.problem import Goal, Problem

_MOST_TERMS = 8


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
        at_none, *at_some = (
            guard_of(event, count, k) for k in (0, 1, 2, n if isinstance(n, int) else 3)
        )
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
    if isinstance(rest, int) and 0 < rest <= _MOST_TERMS:
        terms = signed_sum(
            [((-1) ** i, calc("/", 1, call("factorial", i))) for i in range(rest + 1)]
        )
    if k == 0:
        numbers = value if terms is None else terms
        steps.append(Equation("inclusion and exclusion", none, numbers, forms=[series]))
    elif rest == 0:
        share = calc("/", 1, call("factorial", n))
        steps = [Equation("just one order has every place matching", name(exactly), share)]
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
