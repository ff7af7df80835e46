"""Distributions on a few points that bear an answer out, and the exact check that they do."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactprob import limits
from exactprob.algebra.conditions import every, formulas_in, is_zero, truth_at
from exactprob.algebra.formula import Number, Symbol, divide, product, replaced, symbol
from exactprob.algebra.powers import sqrt
from exactprob.algebra.solutions import Range
from exactprob.errors import NotRealError
from exactprob.model.expression import Expr
from exactprob.model.states import State
from exactprob.moments.stated_moments import UNNAMED, Cluster, Statements
from exactprob.moments.unknown_means import Average, Averages, Deviation, averages_in
from exactprob.results.grounds import Derived, Example, World

JointMasses: TypeAlias = list[tuple[dict[Expr, State], Number]]  # values, with their probability

_SKEWS = (1, Fraction(1, 2), 2, Fraction(1, 10), 10, Fraction(1, 1000), 1000)


class Bounded(NamedTuple):
    span: Range
    witnesses: Mapping[str, JointMasses]  # for "low" and "high", where one is at hand
    is_tight: bool
    notes: Sequence[str] = ()
    proof: Sequence[Derived] = ()


def as_example(role: str, witness: JointMasses) -> Example:
    named = [({repr(v): x for v, x in at.items() if v is not UNNAMED}, p) for at, p in witness]
    return Example(role, [World(*world) for world in named])


def value_under(witness: JointMasses, averages: Averages, unknown: Average) -> Number:
    def mean(function: Number) -> Number:
        function = replaced(function, values_under(witness, averages, [function]))
        return sum(p * replaced(function, averages.point(at)) for at, p in witness)

    if isinstance(unknown, Deviation):
        return sqrt(value_under(witness, averages, unknown.variance))
    means = product(mean(symbol(f)) for f in unknown.factors) if unknown.is_central else 0
    return mean(unknown.of) - means


def values_under(
    witness: JointMasses, averages: Averages, formulas: Sequence[Number]
) -> dict[Symbol, Number]:
    return {unknown: value_under(witness, averages, unknown) for unknown in averages_in(formulas)}


def meets(witness: JointMasses, statements: Statements, cluster: Cluster) -> bool:
    """Whether a distribution of a cluster's variables meets all that is said of them."""
    averages, claims, support = statements.averages, every(cluster.claims), every(cluster.supports)
    if any(at.keys() != set(cluster.variables) for at, _ in witness):
        return False
    try:
        values = values_under(witness, averages, list(formulas_in(every([claims, support]))))
    except (ZeroDivisionError, NotRealError):
        return False
    return (
        statements.ledger.domain.plainly(truth_at(claims, values)) is True
        and all(truth_at(support, values | averages.point(at)) is True for at, _ in witness)
        and all(_is_product(witness, g) for g in statements.independence_in(cluster.variables))
    )


def _is_product(witness: JointMasses, blocks: Sequence[frozenset[Expr]]) -> bool:
    joint: dict[tuple[tuple[State, ...], ...], Number] = {}
    margins: list[dict[tuple[State, ...], Number]] = [{} for _ in blocks]
    for at, p in witness:
        key = tuple(tuple(at[variable] for variable in block) for block in blocks)
        joint[key] = joint.get(key, 0) + p
        for margin, part in zip(margins, key, strict=True):
            margin[part] = margin.get(part, 0) + p
    return all(
        is_zero(p - product(margin[part] for margin, part in zip(margins, key, strict=True)))
        for key, p in joint.items()
    )


def independent_product(parts: Sequence[JointMasses]) -> JointMasses:
    """Empty if it would be too long to show."""
    if math.prod(map(len, parts)) > limits.WITNESS_POINTS:
        return []
    return [
        ({v: x for at, _ in chosen for v, x in at.items()}, product(p for _, p in chosen))
        for chosen in itertools.product(*parts)
    ]


def with_moments(
    variables: Sequence[Expr], means: Sequence[Number], matrix: Sequence[Sequence[Number]]
) -> Iterator[JointMasses]:
    """Some distributions with these means and covariances, by Cholesky's method.

    Each variable is a combination of independent steps, and each step takes two values.
    """
    steps = []
    for place in range(len(variables)):
        pivot, column = matrix[place][place], matrix[place]
        if not is_zero(pivot):
            steps.append([divide(entry, sqrt(pivot)) for entry in column])
            matrix = [
                [entry - divide(a * b, pivot) for entry, b in zip(row, column, strict=True)]
                for row, a in zip(matrix, column, strict=True)
            ]
    for skew in _SKEWS if 2 ** len(steps) <= limits.WITNESS_POINTS else ():
        chance = divide(1, 1 + skew * skew)
        witness: JointMasses = []
        for chosen in itertools.product(
            [(-skew, chance), (divide(1, skew), 1 - chance)], repeat=len(steps)
        ):
            moves = [
                [size * entry for entry in step]
                for (size, _), step in zip(chosen, steps, strict=True)
            ]
            values = map(sum, zip(means, *moves, strict=True))
            witness.append(
                (dict(zip(variables, values, strict=True)), product(p for _, p in chosen))
            )
        yield witness
