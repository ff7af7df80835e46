"""Restating a question about a chain as one about something simpler, where that is the same."""

from collections.abc import Sequence
from functools import partial

from exactprob import limits
from exactprob.algebra.conditions import MIRRORED
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import branching, endless_draws, horizons, summaries
from exactprob.inference.processes.records import read
from exactprob.inference.processes.watches import STATISTICS, offset_of
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Element, Sample, unnamed
from exactprob.model.expression import LAZY, Apply, Const, Expr, any_of, apply, compare, constant
from exactprob.model.processes import (
    BEFORE,
    NEVER,
    Chain,
    Comes,
    JumpChain,
    LongRun,
    StateAt,
    Stop,
    is_reading,
    running_in,
    trial_of,
    with_running,
)
from exactprob.model.sampling import each
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk

_RELATIONS = {op: relation for relation, op in ops.COMPARISONS.items()}


def without_earlier_of(roots: Sequence[Expr], nodes: Sequence[Expr]) -> Sequence[Expr] | None:
    """With X[min(Stop, n)] as the state of a stopped chain, or else as one of two states."""
    for node in (node for node in nodes if isinstance(node, StateAt)):
        process, time = node.args[0], unnamed(node.args[1])
        if not (isinstance(time, Apply) and time.op is ops.MINIMUM and len(time.args) == 2):
            continue
        for first, other in (time.args, time.args[::-1]):
            stop = unnamed(first)
            if not (isinstance(stop, Stop) and isinstance(process, Chain)):
                continue
            if stop.args[0] is process and (stopped := _stopped(process, stop)) is not None:
                changed = rewritten(roots, {node: stopped[other]})
                if process not in set(walk(changed)):
                    return changed
            earlier = apply(ops.IF, first <= other, process[first], process[other])
            return rewritten(roots, {node: earlier})
    return None


def _stopped(process: Chain, stop: Stop) -> Chain | None:
    """The chain that stays where it stops, if its latest state alone says whether it has."""
    (start, now, step), (_, event, earliest) = process.args, stop.args
    if earliest is not constant(0) or start is constant(BEFORE) or len(running_in(event)) > 1:
        return None
    past = (*STATISTICS, bags.EACH)
    if any(isinstance(node, Apply) and node.op in past for node in walk([event], _is_not_process)):
        return None
    return Chain(start, now, apply(ops.IF, with_running(event, {process: now}), now, step))


def _is_not_process(node: Expr) -> bool:
    return not node.is_process


def simpler(process: Expr, nodes: Sequence[Expr], scope: StandIns) -> dict[Expr, Expr]:
    """What replaces some of the nodes. It is empty if the chain has to be followed as it is."""
    readings = [node for node in nodes if is_reading(node) and node.args[0] is process]
    for stop in (node for node in nodes if isinstance(node, Stop)):
        together = running_in(stop.args[1])
        if len(together) > 1 and process in set(together):
            return _as_one(together, nodes)
    if not isinstance(process, Chain):
        return {}
    if branching.is_branching(process) and (
        found := branching.lowered(process, readings, nodes, scope)
    ):
        return found
    if process.args[0] is not constant(BEFORE):
        return (
            _unrolled(process, readings)
            or _as_passages(process, readings, nodes)
            or horizons.lowered(process, readings, nodes, scope)
        )
    return (
        _as_sample(process, readings)
        or summaries.as_chain(process, readings, nodes)
        or _unrolled(process, readings)
        or endless_draws.lowered(process, readings, nodes, scope)
        or horizons.lowered(process, readings, nodes, scope)
    )


def _as_sample(process: Expr, readings: Sequence[Expr]) -> dict[Expr, Expr]:
    """The first N of some repetitions, where N does not depend on them."""
    [path, *others], law = readings, trial_of(process)
    if others or law is None or not isinstance(path, Apply) or path.args[1] is not constant(1):
        return {}
    return {path: Sample(path.args[2], law)}


def _unrolled(process: Expr, readings: Sequence[Expr]) -> dict[Expr, Expr]:
    """A variable for each time, if the steps have endless values and only given times are read."""
    start, now, step = process.args
    times = {
        node: getattr(node.args[-1], "value", None)
        for node in readings
        if isinstance(node, StateAt)
    }
    wholes = {node: time for node, time in times.items() if type(time) is int and time >= 0}
    has_endless_start = start.flags & LAZY and len(wholes) == len(readings)
    if not (step.flags & LAZY or has_endless_start) or len(wholes) < len(readings):
        return {}
    limits.require(max(wholes.values()), limits.COPIES, "this lists {} times", "take fewer")
    states = [start]
    for time in range(max(wholes.values())):
        before = constant(time) if start is constant(BEFORE) else states[-1]
        states += rewritten([step], {now: before})
    return {node: states[time] for node, time in wholes.items()}


def _as_passages(
    process: Expr, readings: Sequence[Expr], nodes: Sequence[Expr]
) -> dict[Expr, Expr]:
    """A path's maximum is at least c if the chain comes to c in time. That needs no memory."""

    def passes(path: Expr, end: Expr, relation: str, level: Expr) -> Expr:
        time = Stop(process, compare(process, relation, level), path.args[1])
        in_time = any_of(~Comes(process, end), time <= path.args[2])
        return Comes(process, time) & in_time

    found: dict[Expr, Expr] = {}
    for node in (n for n in nodes if isinstance(n, Apply) and n.op in _RELATIONS):
        relation = _RELATIONS[node.op]
        for (extreme, level), sign in (
            (node.args, relation),
            (node.args[::-1], MIRRORED[relation]),
        ):
            extreme = unnamed(extreme)
            is_extreme = isinstance(extreme, Apply) and extreme.op in (bags.LARGEST, bags.SMALLEST)
            path = unnamed(extreme.args[0]) if is_extreme else extreme
            if not is_extreme or path not in set(readings) or level.flags & LAZY:
                continue
            end, _ = offset_of(path.args[2], process)
            if end is None or not isinstance(path.args[1], Const):
                continue
            beyond = ">" if getattr(extreme, "op", None) is bags.LARGEST else "<"
            reaches, exceeds = (passes(path, end, r, level) for r in (beyond + "=", beyond))
            equals = reaches & ~exceeds
            events = {
                ">=": reaches,
                ">": exceeds,
                "<": ~reaches,
                "<=": ~exceeds,
                "=": equals,
                "!=": ~equals,
            }
            found[node] = events[sign if beyond == ">" else MIRRORED[sign]]
    return found


def _as_one(members: Sequence[Expr], nodes: Sequence[Expr]) -> dict[Expr, Expr]:
    """Chains that one event is about, as one chain of tuples."""
    repeats = {member.args[0] is constant(BEFORE) for member in members}
    if len(repeats) > 1:
        raise OutOfReachError("for an event about these processes together, make them one process")

    def part(whole: Expr, member: Expr) -> Expr:
        return Apply(ops.ITEM, (whole, constant(places[member])), member.signature)

    places = {member: place for place, member in enumerate(members, 1)}
    starts, _, own = zip(*(member.args for member in members), strict=True)
    now = Element(Kind.TUPLE, None)
    is_repeat = repeats.pop()
    steps = rewritten(own, {m.args[1]: now if is_repeat else part(now, m) for m in members})
    start = starts[0] if is_repeat else apply(ops.TUPLE, *starts)
    both: Expr = Chain(start, now, apply(ops.TUPLE, *steps))
    if isinstance(members[0], JumpChain):
        both = JumpChain(start, now, read(_one_at_a_time, now, now, *steps))
    changed: dict[Expr, Expr] = {member: part(both, member) for member in members}
    for node in (n for n in nodes if n not in places and any(arg in changed for arg in n.args)):
        first, *rest = (changed.get(arg, arg) for arg in node.args)
        source = node.args[0]
        if source in places and is_reading(node):
            changed[node] = whole = node.rebuilt((both, *rest), {})
            if isinstance(node, StateAt | LongRun):
                changed[node] = apply(
                    ops.IF,
                    apply(ops.EQUAL, whole, constant(NEVER)),
                    constant(NEVER),
                    part(whole, source),
                )
            elif isinstance(node, Apply):
                changed[node] = each(whole, partial(part, member=source))
            continue
        if source in places and isinstance(node, Apply) and node.op in (*STATISTICS, bags.EACH):
            first = each(both, partial(part, member=source))
        changed[node] = node.rebuilt((first, *rest), {})
    return changed


def _one_at_a_time(states: tuple[Computed, ...], *moves: tuple[Computed, ...]) -> Computed:
    """In continuous time no two chains jump at once."""
    return tuple(
        part
        for place, own in enumerate(moves)
        for target, rate in zip(own[::2], own[1::2], strict=True)
        for part in ((*states[:place], target, *states[place + 1 :]), rate)
    )
