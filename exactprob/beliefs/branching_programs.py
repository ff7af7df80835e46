"""All the worlds as paths through a narrow layered graph, where the statements' structure allows it.

Settle the variables one at a time, and remember only what later events still need. In a chain of
conditionals that is the last variable, so each layer has two nodes. For a total of votes it is the
sum so far. Each arc knows which events it settles as true, so the world with the best score is a
longest path. (Bryant, "Graph-based algorithms for Boolean function manipulation", 1986.)
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.beliefs.circuits import Circuit, Gate
from exactprob.inference.factors import Array
from exactprob.model import operations as ops


class ArcLayer(NamedTuple):
    """The arcs that settle one variable, in the order of the nodes that they lead to."""

    variable: int
    sources: Array
    codes: Array
    targets: Array
    events: list[int]  # the circuit's outputs that this settles
    truths: Array  # a row for each of those, and a column for each arc


def stages_of(circuit: Circuit) -> list[ArcLayer] | None:
    """None if the graph is too large, or has no path. The first output must hold on every path."""
    rules = list(_conjuncts(circuit.gates, circuit.outputs[0]))
    roots = [*rules, *circuit.outputs[1:]]
    plans = [_Schedule(circuit, order, roots) for order in _orders(circuit, roots)]
    stages = min(plans, key=_Schedule.size).stages(rules, circuit.outputs)
    return None if stages is None else _trimmed(stages)


def _conjuncts(gates: Sequence[Gate], gate: int) -> Iterator[int]:
    if gates[gate].op is ops.AND:
        yield from (part for inner in gates[gate].inputs for part in _conjuncts(gates, inner))
    else:
        yield gate


def _orders(circuit: Circuit, roots: Sequence[int]) -> Iterator[list[int]]:
    """As the longest event names the variables; and as walks from one end of their web."""
    count = len(circuit.variables)
    supports = sorted((_support(circuit, root) for root in roots), key=len)
    yield list(dict.fromkeys([*supports[-1], *range(count)]))
    near: list[dict[int, None]] = [{} for _ in range(count)]
    for support in supports:
        for a, b in itertools.pairwise(support):
            near[a][b] = near[b][a] = None
    end = _walk(near, 0, is_deep=False)[-1]
    yield from (_walk(near, end, is_deep) for is_deep in (False, True))


def _support(circuit: Circuit, root: int) -> list[int]:
    seen: dict[int, None] = {}
    stack = [root]
    while stack:
        if (gate := stack.pop()) not in seen:
            seen[gate] = None
            stack += reversed(circuit.gates[gate].inputs)
    return [gate for gate in seen if gate < len(circuit.variables)]


def _walk(near: Sequence[dict[int, None]], start: int, is_deep: bool) -> list[int]:
    seen: dict[int, None] = {}
    for first in (start, *range(len(near))):
        waiting = [first]
        while waiting:
            if (variable := waiting.pop(-1 if is_deep else 0)) not in seen:
                seen[variable] = None
                waiting += sorted(near[variable], key=lambda other: -len(near[other]))
    return list(seen)


class _Schedule:
    """For one order of the variables: at which step each gate is settled, and last needed."""

    def __init__(self, circuit: Circuit, order: Sequence[int], roots: Sequence[int]) -> None:
        self.order, self.gates = order, list(circuit.gates)
        self.step = {variable: step for step, variable in enumerate(order)}
        self.due: list[list[int]] = [[] for _ in order]
        needed = set(roots)
        for index in reversed(range(len(self.gates))):
            if index in needed:
                needed.update(self.gates[index].inputs)
        for index in sorted(needed - self.step.keys()):
            self._place(index)
        self.last = dict(self.step)
        for step, due in enumerate(self.due):
            self.last |= {part: step for index in due for part in self.gates[index].inputs}

    def _place(self, index: int) -> None:
        gate = self.gates[index]
        # A long `or` need only keep its value so far.
        if gate.table is None and len(gate.inputs) > 2:
            so_far, *middle, latest = sorted(gate.inputs, key=self.step.__getitem__)
            for part in middle:
                self.gates.append(gate._replace(inputs=[so_far, part]))
                so_far = len(self.gates) - 1
                self._place(so_far)
            gate = self.gates[index] = gate._replace(inputs=[so_far, latest])
        self.step[index] = max((self.step[part] for part in gate.inputs), default=0)
        self.due[self.step[index]].append(index)

    def size(self) -> float:
        """The logarithm of a bound on the widest layer."""
        changes = np.zeros(len(self.order))
        for index, step in self.step.items():
            bits = math.log2(len(self.gates[index].states))
            changes[step] += bits
            changes[self.last[index]] -= bits
        return float(changes.cumsum().max())

    def stages(self, rules: Sequence[int], outputs: Sequence[int]) -> list[ArcLayer] | None:
        tests: list[list[int]] = [[] for _ in self.order]
        events: list[list[int]] = [[] for _ in self.order]
        for rule in rules:
            tests[self.step[rule]].append(rule)
        for event, output in enumerate(outputs[1:], 1):
            events[self.step[output]].append(event)
        stages, nodes, arcs = [], 1, 0
        kept: dict[int, Array] = {}
        for step, variable in enumerate(self.order):
            size = len(self.gates[variable].states)
            arcs += nodes * size
            if arcs > limits.BRANCHING_ARCS or nodes > limits.BRANCHING_WIDTH:
                return None
            sources, codes = np.divmod(np.arange(nodes * size), size)
            values = {index: column[sources] for index, column in kept.items()} | {variable: codes}
            for index in self.due[step]:
                gate = self.gates[index]
                value = gate.value([values[part] for part in gate.inputs])
                values[index] = np.broadcast_to(value, codes.shape)
            allowed = np.flatnonzero(
                np.all([codes >= 0, *(values[r] for r in tests[step])], axis=0)
            )
            if not len(allowed):
                return None
            live = [index for index in values if self.last[index] > step]
            states = np.array([codes * 0, *(values[index] for index in live)], dtype=np.int32)
            rows = np.ascontiguousarray(states[:, allowed].T)
            _, first, targets = np.unique(
                rows.view(f"V{rows.shape[1] * 4}").ravel(), return_index=True, return_inverse=True
            )
            kept, nodes = {index: values[index][allowed[first]] for index in live}, len(first)
            truths = np.array([values[outputs[event]] for event in events[step]], dtype=bool)
            chosen = allowed[np.argsort(targets, kind="stable")]
            truths = truths.reshape(-1, len(codes))[:, chosen]
            stages.append(
                ArcLayer(
                    variable, sources[chosen], codes[chosen], np.sort(targets), events[step], truths
                )
            )
        return stages


def _trimmed(stages: Sequence[ArcLayer]) -> list[ArcLayer]:
    """Without the arcs that lead nowhere, and with the nodes numbered afresh."""
    trimmed, alive = [], np.zeros(1, dtype=np.intp)
    for stage in reversed(stages):
        kept = np.isin(stage.targets, alive)
        targets = np.searchsorted(alive, stage.targets[kept])
        alive, sources = np.unique(stage.sources[kept], return_inverse=True)
        trimmed.append(
            stage._replace(
                sources=sources,
                codes=stage.codes[kept],
                targets=targets,
                truths=stage.truths[:, kept],
            )
        )
    return trimmed[::-1]


def longest_path(stages: Sequence[ArcLayer], weights: Array) -> tuple[int, ...]:
    """The world whose true events weigh most. The weights may be floats or integers of any size."""
    best, totals = np.zeros(1, dtype=weights.dtype), []
    for stage in stages:
        total = best[stage.sources]
        for event, truths in zip(stage.events, stage.truths, strict=True):
            if weights[event]:
                total[truths] += weights[event]
        starts = np.searchsorted(stage.targets, np.arange(stage.targets[-1] + 2))
        best = np.maximum.reduceat(total, starts[:-1])
        totals.append((total, starts))
    world, node = [0] * len(stages), 0
    for stage, (total, starts) in zip(reversed(stages), reversed(totals), strict=True):
        arc = starts[node] + total[starts[node] : starts[node + 1]].argmax()
        world[stage.variable], node = int(stage.codes[arc]), stage.sources[arc]
    return tuple(world)
