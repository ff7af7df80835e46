"""Estimates by sampling, for networks too wide to solve. Nothing else in exactprob is approximate."""

from __future__ import annotations  # or naming np.random would import it at start-up

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.errors import InputError, UndefinedError
from exactprob.inference.factors import Array
from exactprob.inference.finite import evidence
from exactprob.model.expression import LAZY, SYMBOLIC, Apply, Const, Expr
from exactprob.model.graph import walk
from exactprob.model.laws import as_law, stack
from exactprob.model.operations import Undefined, outcome
from exactprob.model.states import State
from exactprob.model.variables import Draw, Table
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Formula, to_sympy

_Z = 1.96  # for 95%
_BATCH_CELLS = 20_000_000

Column = tuple[Array, Sequence[State]]  # each sample's position among the states


class Estimate(NamedTuple):
    value: Fraction
    low: Fraction
    high: Fraction
    effective: int  # how many unweighted samples it is worth


def estimate(
    target: Expr, given: Expr, samples: int, seed: int, weighting: bool, is_chance: bool
) -> Estimate:
    """Likelihood weighting holds the findings fixed. Logic sampling throws away what misses them."""
    if (target.flags | given.flags) & (LAZY | SYMBOLIC):
        raise InputError("sampling takes finite variables with numbers for their probabilities")
    limits.require(samples, 10**8, "this asks for {} samples", "ask for fewer")
    nodes, random = list(walk([target, given])), np.random.default_rng(seed)
    findings = evidence(given).findings if weighting else {}
    batch, parts = max(1000, _BATCH_CELLS // len(nodes)), []
    for done in range(0, samples, batch):
        columns, logs = _sampled(nodes, findings, min(batch, samples - done), random)
        kept = _numbers(columns[given], np.isfinite(logs)).astype(bool) & np.isfinite(logs)
        parts.append((_numbers(columns[target], kept)[kept], logs[kept]))
    values, logs = map(np.concatenate, zip(*parts, strict=True))
    if not len(values):
        raise UndefinedError(
            f"none of {samples:,} samples met the condition; it is impossible, or needs more"
        )
    weights = np.exp(logs - logs.max())
    mean, size = np.average(values, weights=weights), weights.sum() ** 2 / (weights**2).sum()
    spread = _Z * math.sqrt(((weights * (values - mean)) ** 2).sum()) / weights.sum()
    low, high = mean - spread, mean + spread
    if (
        is_chance
    ):  # Wilson's interval stays honest near 0 and 1, where the spread shrinks to nothing
        pull = _Z**2 / size
        reach = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
        low = max(0, min(low, (mean + pull / 2 - reach) / (1 + pull)))
        high = min(1, max(high, (mean + pull / 2 + reach) / (1 + pull)))
    value, least, most = (Fraction(f"{x:.6g}") for x in (mean, low, high))
    return Estimate(value, least, most, round(size))


def _float(value: State) -> float:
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
            rows = chances(node.entries.weights, node.entries.total)[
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
            columns[node] = codes.ravel(), [outcome(node.op, row, Domain()) for row in rows]
        elif isinstance(node, Draw) and node.is_definition:
            columns[node] = inputs[0]
        else:
            states, weights, total = stack([as_law(law) for law in inputs[0][1]])
            columns[node] = drawn(chances(weights, total)[inputs[0][0]]), states
    return columns, logs
