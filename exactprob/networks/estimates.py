"""Estimates by sampling, for networks too wide to solve.

The interval rests on what a sample could have been, not on what the samples were: the least and
greatest value of the target, and the greatest weight. So it covers causes that were never drawn.
"""

from __future__ import annotations  # or naming np.random would import it at start-up

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.algebra.formula import Formula
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.to_sympy import to_sympy
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.factors import Array
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import summands, weigh
from exactprob.model.expression import LAZY, SYMBOLIC, Apply, Const, Expr
from exactprob.model.laws import as_law, require_cells, stack
from exactprob.model.operations import Undefined, outcome
from exactprob.model.states import Computed
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table, unknown_row
from exactprob.networks.confidence import lower_bound

RISK = 0.025  # at each end of the interval
_LEAST_GAIN = 0.001  # an interval that cuts less than this share off the possible values is idle
_BATCH_CELLS = 20_000_000

Column = tuple[Array, Sequence[Computed]]  # each sample's position among the states


class SampledMean(NamedTuple):
    value: Fraction
    low: Fraction
    high: Fraction
    effective: int  # how many unweighted samples it is worth


def estimate(target: Expr, given: Expr, samples: int, seed: int, weighting: bool) -> SampledMean:
    """Likelihood weighting holds the findings fixed. Logic sampling throws away what misses them."""
    if (target.flags | given.flags) & (LAZY | SYMBOLIC):
        raise InputError("sampling takes finite variables with numbers for their probabilities")
    limits.require(samples, limits.SAMPLES, "this asks for {} samples", "ask for fewer")
    nodes, random = list(walk([target, given])), np.random.default_rng(seed)
    _require_known(nodes, evidence(given).findings)
    findings = evidence(given).findings if weighting else {}
    least, most = _extremes(target, given)
    batch, parts = max(1000, _BATCH_CELLS // len(nodes)), []
    for done in range(0, samples, batch):
        columns, logs = _sampled(nodes, findings, min(batch, samples - done), random)
        kept = _numbers(columns[given], np.isfinite(logs)).astype(bool) & np.isfinite(logs)
        parts.append((_numbers(columns[target], kept)[kept], logs[kept]))
    values, logs = map(np.concatenate, zip(*parts, strict=True))
    if not len(values):
        raise OutOfReachError(
            f"none of {samples:,} samples met the condition; it is impossible, or needs more"
        )
    relative = np.exp(logs - logs.max())
    effective = round(relative.sum() ** 2 / (relative**2).sum())
    width = most - least
    shares = (values - least) / width if width else np.zeros(len(values))
    weights = np.exp(logs - _log_greatest_weight(findings))
    above, below = (lower_bound(side, weights, samples, RISK) for side in (shares, 1 - shares))
    if width and max(above, below) < _LEAST_GAIN:
        raise OutOfReachError(
            f"{samples:,} samples say nothing about this: too few met the condition, or a rare "
            "cause that was not drawn could outweigh them all; take more, or ask without `estimate`"
        )
    mean = np.average(values, weights=relative)
    return SampledMean(*rounded(mean, least + above * width, most - below * width), effective)


def rounded(mean: float, low: float, high: float) -> tuple[Fraction, Fraction, Fraction]:
    """Decimals three digits finer than the interval is wide, with its ends moved outwards."""
    step = Fraction(10) ** (math.floor(math.log10(high - low or abs(mean) or 1)) - 3)
    value, start, end = (Fraction(number) / step for number in (mean, low, high))
    return round(value) * step, math.floor(start) * step, math.ceil(end) * step


def _require_known(nodes: Iterable[Expr], findings: Mapping[Table, int]) -> None:
    """Refuse a row that is unknown, unless the findings rule it out."""
    for table in (node for node in nodes if isinstance(node, Table)):
        for row in table.unknown:
            pairs = zip(table.args, row, strict=True)
            if all(p not in findings or findings[p] == p.index[state] for p, state in pairs):
                raise unknown_row(table, row)


def _log_greatest_weight(findings: Mapping[Table, int]) -> float:
    """No sample outweighs one in which each finding has its likeliest row."""
    logs = []
    for table in findings:
        place = tuple(findings.get(member, slice(None)) for member in (*table.args, table))
        greatest = max(map(_float, table.entries.weights[(*place, ...)].flat))
        logs.append(math.log(greatest) - math.log(table.entries.total))
    return math.fsum(logs)


def _extremes(target: Expr, given: Expr) -> tuple[float, float]:
    """Bounds on the target's value, from the states that each variable has."""
    least = most = 0.0
    for term in summands(target):
        states = _possible(term)
        if any(isinstance(state, Undefined) for state in states):
            # Samples can miss a rare case with no value, so whether it can happen is worked out.
            states = {state for (state,) in weigh([term], evidence(given), Ledger()).cells}
        values = list(map(_float, states))
        least, most = least + min(values, default=0), most + max(values, default=0)
    return least, most


def _possible(root: Expr) -> set[Computed]:
    """All that an expression can be, and more where its operands depend on each other."""
    found: dict[Expr, set[Computed]] = {}

    def results(node: Apply, inputs: Sequence[set[Computed]]) -> set[Computed]:
        require_cells(math.prod(map(len, inputs)))
        limits.time_left()
        return {outcome(node.op, row, ledger) for row in itertools.product(*inputs)}

    ledger = Ledger()
    for node in walk([root], lambda node: not isinstance(node, Table)):
        if isinstance(node, Const):
            found[node] = {node.value}
        elif isinstance(node, Table):
            found[node] = set(node.trimmed.states)
        elif isinstance(node, Apply) and node.op.associative:
            found[node] = found[node.args[0]]
            for arg in node.args[1:]:
                found[node] = results(node, [found[node], found[arg]])
        elif isinstance(node, Apply):
            found[node] = results(node, [found[arg] for arg in node.args])
        else:
            found[node] = {state for law in found[node.args[0]] for state in as_law(law).states}
    return found[root]


def _float(value: Computed) -> float:
    return float(to_sympy(value) if isinstance(value, Formula) else value)


def _numbers(column: Column, used: Array) -> Array:
    codes, states = column
    for code in np.unique(codes[used]):
        if isinstance(states[code], Undefined):
            raise states[code].fail()
    return np.array([0 if isinstance(state, Undefined) else _float(state) for state in states])[
        codes
    ]


def _sampled(
    nodes: Sequence[Expr], findings: dict[Table, int], count: int, random: np.random.Generator
) -> tuple[dict[Expr, Column], Array]:
    """A column for each node, and the logarithm of each sample's weight."""
    columns: dict[Expr, Column] = {}
    logs = np.zeros(count)

    def chances(weights: Array, total: int) -> Array:
        return np.frompyfunc(_float, 1, 1)(weights / total).astype(float)

    def drawn(rows: Array) -> Array:
        return np.minimum(
            (rows.cumsum(axis=-1) <= random.random((count, 1))).sum(axis=1), rows.shape[-1] - 1
        )

    for node in nodes:
        limits.time_left()
        inputs = [columns[arg] for arg in node.args]
        if isinstance(node, Const):
            columns[node] = np.zeros(count, dtype=int), [node.value]
        elif isinstance(node, Table):
            rows = chances(node.whole.weights.astype(object), node.whole.total)[
                tuple(codes for codes, _ in inputs)
            ]
            columns[node] = (
                np.full(count, findings[node]) if node in findings else drawn(rows),
                node.states,
            )
            with np.errstate(divide="ignore"):
                logs += np.log(rows[..., findings[node]]) if node in findings else 0
        elif isinstance(node, Apply):
            cases, codes = np.unique([codes for codes, _ in inputs], axis=1, return_inverse=True)
            rows = (
                [states[code] for (_, states), code in zip(inputs, case, strict=True)]
                for case in cases.T
            )
            columns[node] = codes.ravel(), [outcome(node.op, row, Ledger()) for row in rows]
        elif isinstance(node, Draw) and node.is_definition:
            columns[node] = inputs[0]
        else:
            states, weights, total = stack([as_law(law) for law in inputs[0][1]])
            columns[node] = drawn(chances(weights, total)[inputs[0][0]]), states
    return columns, logs
