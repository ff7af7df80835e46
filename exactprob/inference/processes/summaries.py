"""Where all that matters of endless repetitions is one summary of them, that is a chain of its own.

A running sum is a walk. If every value is equally likely, it does not matter which of them have been
seen, but only how many: 365 coupons then make 365 states, not 2^365.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

from exactprob.algebra.conditions import Condition, formulas_in
from exactprob.algebra.formula import Dummy, Number, divide, symbol, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.algebra.summands import line
from exactprob.inference.processes.records import drawn, read
from exactprob.inference.processes.watches import statistics_of
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Element, unnamed
from exactprob.model.distributions import paired
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    Apply,
    Const,
    Expr,
    calculate,
    constant,
)
from exactprob.model.laws import Law, law_of
from exactprob.model.processes import Chain, Comes, StateAt, Stop, is_reading, running_in, trial_of
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Draw

# The chain, and how to read each running statistic off one of its states.
Summary = tuple[Expr, Mapping[Expr, Callable[[Expr], Expr]]]


def as_chain(process: Expr, readings: Sequence[Expr], nodes: Sequence[Expr]) -> dict[Expr, Expr]:
    stops = [node for node in readings if isinstance(node, Stop)]
    events = [stop.args[1] for stop in stops]
    inner = list(walk(events, lambda node: not (node.is_process or is_reading(node))))
    running = statistics_of(process, inner)
    blind = rewritten(events, {node: Element(node.kind, None) for node in running})
    is_nested = any(map(is_reading, inner)) or not all(isinstance(s.args[2], Const) for s in stops)
    if not running or is_nested or any(map(running_in, blind)):
        return {}
    summary = _by_symmetry(process, running) or _as_walk(process, running, events)
    if summary is None:
        return {}
    chain, parts = summary
    replaced: dict[Expr, Expr] = {}
    for stop in stops:
        [event] = rewritten([stop.args[1]], {node: part(chain) for node, part in parts.items()})
        replaced[stop] = Stop(chain, event, calculate(ops.MAXIMUM, stop.args[2], 1))
    for node in (node for node in readings if node not in replaced):
        end = replaced.get(unnamed(node.args[-1]))
        if isinstance(node, Comes) and end is not None:
            replaced[node] = Comes(chain, end)
            continue
        if not isinstance(node, Apply) or end is None or node.args[1] is not constant(1):
            return {}
        for statistic in statistics_of(node, nodes) or [node]:
            [same] = rewritten([statistic], {node: process})
            if len(parts) > 1 or same not in parts:
                return {}
            replaced[statistic] = parts[same](StateAt(chain, end))
    return replaced


def _number_of_values(law: Expr | None) -> Expr | None:
    """How many values a law has, if they are equally likely."""
    if isinstance(law, Const) and isinstance(law.value, Law) and not law.flags:
        return constant(len(law.value.states)) if len(set(law.value.weights)) == 1 else None
    if isinstance(law, Apply) and law.op in (laws.DIE, laws.INTEGERS) and not law.flags & RANDOM:
        return law.args[0] if law.op is laws.DIE else law.args[1] - law.args[0] + 1
    return None


def _by_symmetry(process: Expr, running: Sequence[Apply]) -> Summary | None:
    size = _number_of_values(trial_of(process))
    is_blind = all(n.op in (bags.DISTINCT, bags.MOST) and n.args[0] is process for n in running)
    if size is None or not is_blind:
        return None
    if all(node.op is bags.DISTINCT for node in running):
        now = Element(Kind.NUMBER, None)
        step = now + Draw(paired(laws.LISTED, [(1, 1 - now / size), (0, now / size)]), None)
        return Chain(constant(0), now, step), dict.fromkeys(running, lambda state: state)
    now = Element(Kind.TUPLE, None)
    parts: dict[Expr, Callable[[Expr], Expr]] = {
        node: partial(read, sum if node.op is bags.DISTINCT else len, like=node) for node in running
    }
    return Chain(constant(()), now, drawn(_one_more, now, size)), parts


def _one_more(tally: tuple[int, ...], size: Number) -> Law:
    """`tally` has the number of values that have come once, twice, and so on."""
    outcomes = []
    counts = [laws.count(size, "the number of values") - sum(tally), *tally, 0]
    for times, ways in enumerate(counts):
        if ways:
            after = [*counts[:times], ways - 1, counts[times + 1] + 1, *counts[times + 2 :]]
            outcomes.append((tuple(after[1:] if after[-1] else after[1:-1]), divide(ways, size)))
    return law_of(outcomes)


def _as_walk(process: Expr, running: Sequence[Apply], events: Sequence[Expr]) -> Summary | None:
    """If the events turn on just one combination of the sums, which can fall or has a symbolic goal."""
    _, before, trial = process.args
    if trial.flags & LAZY or any(node.op is not bags.SUM for node in running):
        return None
    if any(isinstance(state, Fraction) for state in trial.states or ()):
        return None  # a walk is on the whole numbers
    scales = _combination(running, events)
    if scales is None:
        return None
    now = Element(Kind.NUMBER, None)
    latest = Apply(ops.TUPLE, (*rewritten([trial], {before: now}),))
    step = calculate(
        ops.ADD,
        *(c * t for c, t in zip(scales, rewritten(running, {process: latest}), strict=True)),
    )
    parts: dict[Expr, Callable[[Expr], Expr]] = dict.fromkeys(running, lambda _: constant(0))
    parts[running[0]] = lambda state: state
    return Chain(constant(0), now, now + step), parts


def _combination(running: Sequence[Apply], events: Sequence[Expr]) -> list[Number] | None:
    """The scales of the one combination, the first of which is 1."""
    if any(isinstance(node, Apply) and node.op is ops.REMAINDER for node in walk(events)):
        return None  # only a few remainders then matter, of the walk's endless states
    if len(running) == 1:
        return [1]
    names = [Dummy("sum") for _ in running]
    known = rewritten(
        events, {node: constant(symbol(n)) for node, n in zip(running, names, strict=True)}
    )
    functions = list(map(Function, known))
    if any(function.inputs for function in functions):
        return None
    tests = [function([], Open()) for function in functions]
    formulas = [f for test in tests if isinstance(test, Condition) for f in formulas_in(test)]
    for formula in (*formulas, *(arg for f in formulas for call in f.calls for arg in call.args)):
        slopes = [(line(formula, name) or (0, 0))[0] for name in names]
        if slopes[0] != 0 and not symbols_of(slopes):
            scales = [divide(slope, slopes[0]) for slope in slopes]
            rest = sum(
                scale * symbol(name) for scale, name in zip(scales[1:], names[1:], strict=True)
            )
            along = [f.at({names[0]: symbol(names[0]) - rest}) for f in formulas]
            return scales if symbols_of(along).isdisjoint(names[1:]) else None
    return None
