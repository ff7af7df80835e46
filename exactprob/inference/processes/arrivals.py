"""Replacing what is read off Poisson processes by variables of the calculus.

Thinning splits a process into independent streams, those kept and those not, so that every process
is a sum of streams. Each count or arrival time that is asked for is one more knot on their path.
"""

from collections.abc import Callable, Sequence
from functools import cache, cmp_to_key

from exactprob.algebra.balls import infinity
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import MIRRORED, Sign, Truth, compare, every
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    divide,
    has,
    has_dummy,
    replaced,
    symbol,
)
from exactprob.algebra.pieces import plainest
from exactprob.algebra.rounding import ceiling, floor
from exactprob.algebra.summands import line
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.knots import TIME, Streams, Trail
from exactprob.inference.processes.records import drawn, guarded, read, require_time
from exactprob.model import laws, operations as ops
from exactprob.model.collections import Element, Rule, unnamed
from exactprob.model.continuous_time import check_rate
from exactprob.model.expression import LAZY, Apply, Const, Expr, calculate, constant
from exactprob.model.laws import Law
from exactprob.model.processes import (
    Arrivals,
    Comes,
    StateAt,
    Stop,
    is_reading,
    running_in,
    with_running,
)
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk

_ORDERS = {ops.COMPARISONS[relation]: relation for relation in ("<", "<=", ">", ">=")}


def lower_arrivals(roots: Sequence[Expr], scope: StandIns) -> Sequence[Expr]:
    """Lower the first Poisson process, and those that it is tied to."""
    while compound := {n: t for n in _nodes(roots) if (t := _taken_apart(n)) is not None}:
        roots = rewritten(roots, compound)
    processes: Sequence[Expr] = _tied(_nodes(roots))
    members = _streams(processes)
    trail = constant(Trail.begun(len(members)))
    while True:
        nodes = _nodes(roots)
        reading = _next_reading(nodes, roots, set(processes), scope)
        if reading is None:
            return roots
        trail, value = _Bundle(processes, members, scope).lowered(reading, trail)
        # The processes and the trail may themselves rest on the reading, and must change with it.
        changed = rewritten([*processes, *roots], {reading: value})
        processes, roots = changed[: len(processes)], changed[len(processes) :]


def _nodes(roots: Sequence[Expr]) -> list[Expr]:
    return list(walk(roots, lambda node: node.flags & LAZY))


def _taken_apart(node: Expr) -> Expr | None:
    """The first time of `A or B` is the earlier of their times, and that of `A and B` the later."""
    if isinstance(node, Comes) and isinstance(node.args[0], Arrivals):
        return Apply(ops.COMPARISONS["!="], (node.args[1], constant(infinity())))
    if not (isinstance(node, Stop) and isinstance(node.args[0], Arrivals)):
        return None
    event = unnamed(node.args[1])
    if not (isinstance(event, Apply) and event.op in (ops.AND, ops.OR)):
        return None
    inner = walk([event], lambda part: part.kind is Kind.EVENT)
    may_end = any(isinstance(part, Apply) and part.op is ops.EQUAL for part in inner)
    if (event.op is ops.AND and may_end) or not all(map(running_in, event.args)):
        raise _not_a_level()
    times = (Stop(running_in(part)[0], part, node.args[2]) for part in event.args)
    return calculate(ops.MINIMUM if event.op is ops.OR else ops.MAXIMUM, *times)


def _not_a_level() -> OutOfReachError:
    return OutOfReachError(
        "for Poisson processes, `until` waits from time 0 for counts or their sums to reach a "
        "level, as in until(A + B = 3) or until(A >= 2 and B >= 1); for other events, use `jumps`"
    )


def _tied(nodes: Sequence[Expr]) -> list[Expr]:
    """The first process, with all that share arrivals or an `until` with it. Sources come first."""
    groups = [
        {n, *(p for s in n.args[2:] for p in running_in(s))}
        for n in nodes
        if isinstance(n, Arrivals)
    ]
    tied = set(groups[0])
    groups += [set(running_in(node.args[1])) for node in nodes if isinstance(node, Stop)]
    for _ in groups:
        tied.update(*(group for group in groups if not tied.isdisjoint(group)))
    return [node for node in nodes if node in tied]


def _streams(processes: Sequence[Expr]) -> list[dict[int, bool]]:
    """For each stream, the processes that are offered its arrivals, and whether they keep them."""
    streams: list[dict[int, bool]] = []
    for place, process in enumerate(processes):
        if len(process.args) == 2:
            streams.append({place: True})
            continue
        names = [Dummy("stream") for _ in streams]
        offered = _in_streams(process.args[2], processes, streams)
        count = None if offered.outside else offered.openly(tuple(map(symbol, names)))
        found = None if count is None else _summed(count, names)
        if found is None or found[1:] != (1, 0):
            raise InputError(
                f"{process.args[2]!r} does not count arrivals, so it cannot be thinned"
            )
        streams += [{**streams[i], place: False} for i in found[0]]
        for i in found[0]:
            streams[i][place] = True
    return streams


def _in_streams(value: Expr, processes: Sequence[Expr], streams: Sequence[dict[int, bool]]) -> Rule:
    """An expression in the processes, as a function of the streams' counts."""
    counts = Element(Kind.TUPLE, None)
    items = [
        Apply(ops.ITEM, (counts, constant(i + 1)), (Kind.NUMBER, None)) for i in range(len(streams))
    ]
    sums = {
        process: calculate(
            ops.ADD, 0, *(n for n, s in zip(items, streams, strict=True) if s.get(place))
        )
        for place, process in enumerate(processes)
    }
    return Rule(counts, with_running(value, sums))


def _summed(value: Number, names: Sequence[Dummy]) -> tuple[list[int], Number, Number] | None:
    """Which of the names, by what factor, and plus what, if the value is such a multiple of a sum."""
    lines = [line(value, name) for name in names]
    slopes = {found[0] for found in lines if found} - {0}
    if None in lines or len(slopes) != 1 or any(isinstance(slope, Formula) for slope in slopes):
        return None
    places = [place for place, found in enumerate(lines) if found and found[0] != 0]
    return places, slopes.pop(), replaced(value, dict.fromkeys(names, 0))


def _next_reading(
    nodes: Sequence[Expr], roots: Sequence[Expr], processes: set[Expr], scope: StandIns
) -> Expr | None:
    """One that needs no other. Arrival times go before counts, and each from the earliest on."""
    readings = [node for node in nodes if is_reading(node) and node.args[0] in processes]
    ready = [r for r in readings if set(readings).isdisjoint(walk(r.args))]
    stops = [node for node in ready if isinstance(node, Stop)]
    uses = [node for node in nodes if not set(stops).isdisjoint(node.args)]
    uses = [use for node in uses for use in _users(node, nodes, roots)]
    if stops and set(stops).isdisjoint(roots) and all(map(_deadline, uses)):
        return uses[0]  # "it has come by then" is about a count, which is simpler

    def position(a: Expr, b: Expr) -> int:
        first, second = (_size_of(node) for node in (a, b))
        if first is None or second is None:
            return 0
        return -1 if scope.outer.domain.plainly(compare(first, "<=", second)) else 1

    return next(iter(sorted(stops or ready, key=cmp_to_key(position))), None)


def _users(node: Expr, nodes: Sequence[Expr], roots: Sequence[Expr]) -> list[Expr]:
    """The node, or if it is only a name, those that use the name."""
    if unnamed(node) is node or node in set(roots):
        return [node]
    return [use for user in nodes if node in set(user.args) for use in _users(user, nodes, roots)]


def _deadline(node: Expr) -> tuple[Expr, Number, bool] | None:
    """If it compares an arrival time with a positive number: those, and whether it says "by"."""
    if isinstance(node, Apply) and node.op in _ORDERS:
        for (stop, time), sign in ((node.args, "<"), (node.args[::-1], ">")):
            is_number = isinstance(time, Const) and not time.flags
            if (
                isinstance(time, Const)
                and is_number
                and isinstance(unnamed(stop), Stop)
                and compare(time.value, ">")
            ):
                return unnamed(stop), time.value, _ORDERS[node.op][0] == sign
    return None


def _size_of(reading: Expr) -> Number | None:
    """The time of a count, or the level of an arrival, where that is plain to see."""
    node = unnamed(reading.args[1])
    node = node.args[-1] if isinstance(reading, Stop) and node.args else node
    return node.value if isinstance(node, Const) and node.kind is Kind.NUMBER else None


class _Bundle:
    """Processes that are tied together, and their streams."""

    def __init__(
        self, processes: Sequence[Expr], members: Sequence[dict[int, bool]], scope: StandIns
    ) -> None:
        self.processes, self.members, self.scope = processes, members, scope
        self.rules = [Rule(_element(process.args[0]), process.args[1]) for process in processes]
        self.inputs = [node for rule in self.rules for node in rule.outside]
        self.streams = cache(self._streams)

    def _streams(self, *values: Computed) -> Streams:
        known, factors = iter(values), []
        for process, rule in zip(self.processes, self.rules, strict=True):
            factor = rule.openly(symbol(TIME), *(next(known) for _ in rule.outside))
            self._check(factor, is_share=len(process.args) > 2)
            factors.append(factor)
        rates = []
        for member in self.members:
            rate: Number = 1
            for place, is_kept in member.items():
                rate *= factors[place] if is_kept else 1 - factors[place]
            rates.append(rate)
        return Streams(rates, self.scope)

    def _check(self, value: Number, is_share: bool) -> None:
        if not has(value, TIME):
            check_rate(value)
            is_symbol = isinstance(value, Formula) and not (is_share or has_dummy([value]))
            self.scope.narrow(compare(value, ">" if is_symbol else ">="))
            self.scope.narrow(every(laws.check_probability(value) if is_share else ()))
            return
        region = self.scope.region([value]).narrowed(compare(symbol(TIME), ">="))
        for part, piece in by_branch(value, region):
            valid = every([compare(piece, ">="), not is_share or compare(piece, "<=", 1)])
            if not (part.decide(valid) or part.decide(plainest(valid, part))):
                rule = "a probability lies between 0 and 1" if is_share else "a rate is 0 or more"
                shown = spell(replaced(piece, {TIME: symbol("t")}))
                raise InputError(f"{rule}, and {shown} is not known to be so at every time")

    def lowered(self, reading: Expr, trail: Expr) -> tuple[Expr, Expr]:
        """The trail with one more knot, and the reading's value."""
        if isinstance(reading, StateAt):
            place = [process is reading.args[0] for process in self.processes].index(True)
            own = [i for i, member in enumerate(self.members) if member.get(place)]
            trail = self._stage(self._counted, trail, reading.args[1])
            return trail, read(lambda t: sum(t.latest.counts[i] for i in own), trail, reading)
        stop, time, is_by = _deadline(reading) or (reading, None, False)
        if stop.args[2] is not constant(0):
            raise _not_a_level()
        event = _in_streams(stop.args[1], self.processes, self.members)
        if time is not None:
            trail = self._stage(self._counted, trail, constant(time))

            def has_come(trail: Trail, *values: Computed) -> Truth:
                own, level = self._level(event, values)
                count = sum(trail.latest.counts[i] for i in own)
                return compare(count, ">=" if is_by else "<", level)

            return trail, read(has_come, trail, reading, *event.outside)

        def arrived(streams: Streams, trail: Trail, *values: Computed) -> Law:
            own, level = self._level(event, values)
            if all(streams.rates[i] == 0 for i in own):
                raise OutOfReachError("at a rate of 0 nothing arrives; ask about counts")
            return guarded(streams.arrived(trail, own, level))

        trail = self._stage(arrived, trail, *event.outside)
        return trail, read(lambda t: t.latest.time, trail, reading)

    def _stage(self, method: Callable[..., Computed], *operands: Expr) -> Expr:
        size = len(self.inputs)
        return drawn(lambda *v: method(self.streams(*v[:size]), *v[size:]), *self.inputs, *operands)

    def _counted(self, streams: Streams, trail: Trail, time: Number) -> Law:
        require_time(time, self.scope)
        return guarded(streams.counted(trail, time))

    def _level(self, event: Rule, values: Sequence[Computed]) -> tuple[list[int], Number]:
        """The streams whose total count the event waits for, and the least that will do."""
        names = [Dummy("stream") for _ in self.members]
        test = event.openly(tuple(map(symbol, names)), *values)
        if not isinstance(test, Sign) or (found := _summed(test.formula, names)) is None:
            raise _not_a_level()
        own, slope, offset = found
        relation = test.relation if compare(slope, ">") else MIRRORED[test.relation]
        level = divide(-offset, slope)
        if isinstance(level, Formula) and level.symbols and not has_dummy([level]):
            self.scope.narrow(every(laws.check_count(level, "the count")))
        is_whole = self.scope.region([level]).is_whole(level)
        if relation == "=" and is_whole and self.scope.is_sure(compare(level, ">=")):
            return own, level
        if relation == ">":
            return own, 1 + (level if is_whole else floor(level))
        if relation == ">=":
            return own, level if is_whole else ceiling(level)
        raise _not_a_level()


def _element(node: Expr) -> Element:
    assert isinstance(node, Element)
    return node
