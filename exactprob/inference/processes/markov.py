"""Exact linear algebra on a Markov chain whose states are found by following its steps."""

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

from exactprob import limits
from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Dummy, Formula, Number, divide, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.calculus.regions import Region
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import transforms
from exactprob.libraries import flint, networkx
from exactprob.workers import apart

S = TypeVar("S", bound=Hashable)  # a state of the chain
Vector = dict[S, Number]
Transition = Callable[[S], Vector[S]]

_MOST_DENSE = 3_000
_QUICK_BITS = 100_000  # of a matrix. FLINT may take long over more, so it must be stoppable


def add(total: Vector[S], scale: Number, vector: Mapping[S, Number]) -> None:
    for state, chance in vector.items():
        total[state] = total.get(state, 0) + scale * chance


def reachable(
    starts: Iterable[S],
    step: Transition[S],
    stops: Callable[[S], bool],
    is_for_formula: bool = False,
) -> dict[S, Vector[S]]:
    """The steps from every state that can be reached without passing through a stop."""
    rows: dict[S, Vector[S]] = {}
    frontier = list(starts)
    for state in frontier:
        if state not in rows and not stops(state):
            limits.time_left()
            what, remedy = (
                "this chain reaches {} states or more",
                "make it stop sooner, or merge some states",
            )
            limits.require(len(rows), limits.CHAIN_STATES, what, remedy)
            if is_for_formula:
                limits.require(len(rows), limits.GENERAL_CHAIN_STATES, what, remedy)
            rows[state] = step(state)
            frontier += rows[state]
    return rows


def advance(start: S, step: Transition[S], steps: int) -> Vector[S]:
    """The distribution after some steps."""
    limits.require(steps, limits.CHAIN_STEPS, "this takes {} steps", "`[oo]` gives the long run")
    weights, total = next(itertools.islice(course(start, step), steps, None))
    return {state: divide(weight, total) for state, weight in weights.items()}


def course(start: S, step: Transition[S]) -> Iterator[tuple[Vector[S], int]]:
    """Each state's weight after 0, 1, 2, ... steps, in whole numbers if it can be, and their divisor."""

    @cache
    def row(state: S) -> tuple[Vector[S], int]:
        chances = step(state)
        scale = math.lcm(*(p.denominator for p in chances.values() if not isinstance(p, Formula)))
        return {
            s: p * scale if isinstance(p, Formula) else int(p * scale) for s, p in chances.items()
        }, scale

    weights: Vector[S] = {start: 1}
    total = 1
    while True:
        yield weights, total
        limits.time_left()
        scale = math.lcm(*{row(state)[1] for state in weights})
        after: Vector[S] = {}
        for state, weight in weights.items():
            add(after, weight * (scale // row(state)[1]), row(state)[0])
        weights, total = after, total * scale


def stepped(places: Vector[S], step: Transition[S]) -> Vector[S]:
    limits.time_left()
    after: Vector[S] = {}
    for state, chance in places.items():
        add(after, chance, step(state))
    return after


def after_steps(
    rows: Mapping[S, Vector[S]], start: Vector[S], steps: Number, region: Region
) -> Vector[S]:
    """start * P^steps, for a number of steps that is a formula."""
    z = Dummy("z")
    scaled = {s: {t: p * symbol(z) for t, p in row.items()} for s, row in rows.items()}
    series = visits(scaled, start, Ledger())
    return {state: transforms.coefficient(f, z, steps, region) for state, f in series.items()}


def after_time(
    rates: Mapping[S, Vector[S]], start: Vector[S], time: Number, region: Region
) -> Vector[S]:
    """start * exp(Q * time), for a matrix Q of rates that has its diagonal."""
    s = Dummy("s")
    scaled = {a: {b: q / symbol(s) for b, q in row.items()} for a, row in rates.items()}
    resolvent = visits(scaled, start, Ledger())
    return {a: transforms.in_time(r / symbol(s), s, time, region) for a, r in resolvent.items()}


def _require_move(chance: Number, ledger: Ledger) -> None:
    """Where this is 0 the chain has another shape, so a random parameter must never make it so."""
    ledger.nonzero(chance)
    if isinstance(ledger, StandIns) and ledger.among([chance]):
        ledger.narrow(compare(chance, "!="))


def visits(rows: Mapping[S, Vector[S]], start: Vector[S], ledger: Ledger) -> Vector[S]:
    """The expected time in each state of `rows` before the chain leaves them: start (I - Q)^-1."""
    entries = [p for row in (*rows.values(), start) for p in row.values()]
    tangled = len(entries) > 4 * len(rows) + len(start) and len(rows) <= _MOST_DENSE
    if tangled and not _is_one_way(rows) and not any(isinstance(p, Formula) for p in entries):
        scales = (
            math.lcm(*(p.denominator for p in row.values() if not isinstance(p, Formula)))
            for row in (*rows.values(), start)
        )
        if len(rows) ** 2 * max(scales).bit_length() <= _QUICK_BITS:
            return _by_flint(rows, start)
        times_in_order = apart(lambda: list(_by_flint(rows, start).values()), limits.time_left())
        return dict(zip(rows, times_in_order, strict=True))
    out = {s: {t: p for t, p in row.items() if t in rows} for s, row in rows.items()}
    into: dict[S, set[S]] = {state: set() for state in rows}
    for state, row in out.items():
        for target in row:
            into[target].add(state)
    supply, removed = {state: start.get(state, 0) for state in rows}, []
    heap = [(len(out[s]) * len(into[s]), rank, s) for rank, s in enumerate(rows)]
    heapq.heapify(heap)
    while heap:  # take out the state that joins the fewest others, and route its traffic around it
        limits.time_left()
        cost, rank, state = heapq.heappop(heap)
        if cost < len(out[state]) * len(into[state]):
            heapq.heappush(heap, (len(out[state]) * len(into[state]), rank, state))
            continue
        row = out.pop(state)
        leaving = 1 - row.pop(state, 0)
        _require_move(leaving, ledger)
        stay = divide(1, leaving)
        sources = {source: out[source].pop(state) * stay for source in into.pop(state) - {state}}
        for source, share in sources.items():
            add(out[source], share, row)
        for target in row:
            into[target] = into[target] - {state} | sources.keys()
        add(supply, supply[state] * stay, row)
        removed.append((state, supply[state] * stay, sources))
    times: Vector[S] = {}
    for state, own, sources in reversed(removed):
        times[state] = own + sum(times[source] * share for source, share in sources.items())
    return times


def _is_one_way(rows: Mapping[S, Vector[S]]) -> bool:
    """Whether no step leads back to an earlier state, so that taking states out adds no entries."""
    earlier: set[S] = set()
    for state, row in rows.items():
        if not earlier.isdisjoint(row):
            return False
        earlier.add(state)
    return True


def _by_flint(rows: Mapping[S, Vector[S]], start: Vector[S]) -> Vector[S]:
    place = {state: index for index, state in enumerate(rows)}
    matrix, supply = flint.fmpq_mat(len(rows), len(rows)), flint.fmpq_mat(len(rows), 1)
    for state, row in rows.items():
        matrix[place[state], place[state]] = 1
        supply[place[state], 0] = _for_flint(start.get(state, 0))
        for target, chance in row.items():
            if target in place:
                matrix[place[target], place[state]] -= _for_flint(chance)
    times = matrix.solve(supply, algorithm="dixon").entries()
    return {state: divide(int(t.p), int(t.q)) for state, t in zip(rows, times, strict=True)}


def _for_flint(value: Number) -> object:
    return flint.fmpq(value.numerator, value.denominator)


def exits(rows: Mapping[S, Vector[S]], times: Vector[S]) -> Vector[S]:
    """Where the chain goes when it leaves `rows`, given its time in each."""
    found: Vector[S] = {}
    for state, time in times.items():
        add(found, time, {target: p for target, p in rows[state].items() if target not in rows})
    return found


def escaping(rows: Mapping[S, Vector[S]]) -> dict[S, Vector[S]]:
    """The rows of the states from which the chain can get out of `rows`."""
    sources: dict[S, list[S]] = {}
    for state, row in rows.items():
        for target in row:
            sources.setdefault(target, []).append(state)
    frontier = [target for target in sources if target not in rows]
    able = set(frontier)
    for state in frontier:
        new = [source for source in sources.get(state, ()) if source not in able]
        able.update(new)
        frontier += new
    return {state: row for state, row in rows.items() if state in able}


def is_connected(rows: Mapping[S, Vector[S]]) -> bool:
    """Whether every state leads to the first."""
    others = dict(list(rows.items())[1:])
    return len(escaping(others)) == len(others)


def is_periodic(states: Iterable[S], step: Transition[S]) -> bool:
    """Whether a chain that has settled among these states goes round in a fixed rhythm."""
    graph = networkx.DiGraph({state: list(step(state)) for state in states})
    classes = map(graph.subgraph, networkx.attracting_components(graph))
    return not all(map(networkx.is_aperiodic, classes))


class _Determinant(Ledger):
    """Multiplies the divisors, since one of them alone may be 0 where the answer still holds."""

    value: Number = 1

    def nonzero(self, value: Number) -> None:
        if isinstance(value, Formula):
            self.value *= value


def long_run(
    start: S, step: Transition[S], stay: Callable[[S], Number], ledger: Ledger
) -> Vector[S]:
    """The share of time in each state: the chance of each closed class, spread as it settles there.

    `stay` gives the mean time that one visit to a state lasts.
    """
    rows = reachable([start], step, lambda state: False)
    classes = list(
        networkx.attracting_components(networkx.DiGraph({s: list(r) for s, r in rows.items()}))
    )
    settled = set().union(*classes)
    passing = {state: row for state, row in rows.items() if state not in settled}
    arrivals = (
        exits(passing, visits(passing, {start: 1}, ledger)) if start in passing else {start: 1}
    )
    shares: Vector[S] = {}
    for members in classes:
        home, *others = (state for state in rows if state in members)
        pivots = _Determinant()
        times = {home: 1} | visits({state: rows[state] for state in others}, rows[home], pivots)
        # By the matrix tree theorem this is 0 just where the class falls apart.
        _require_move(pivots.value * sum(times.values()), ledger)
        times = {state: count * stay(state) for state, count in times.items()}
        reached = sum(chance for state, chance in arrivals.items() if state in members)
        add(shares, divide(reached, sum(times.values())), times)
    return shares
