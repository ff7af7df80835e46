"""The digits of an answer about finite variables, proved in floats, without its fraction.

Each function gives None unless the error bound of `floats` settles every digit. That leaves to exact
arithmetic whatever is too near a tie, and whatever has to be refused. A probability that is exactly
0 or 1 comes as that integer.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.significant import Rounding
from exactprob.errors import InputError, LimitError
from exactprob.inference import marginals
from exactprob.inference.backward_pass import forward
from exactprob.inference.eliminate import Job, carried_out, prepare
from exactprob.inference.factors import Array, Scope
from exactprob.inference.finite import Evidence, compiled, evidence, outcomes_of, product
from exactprob.inference.floats import (
    DOUBLE,
    DOUBLE_UNIT,
    ONE,
    PRECISIONS,
    FloatRun,
    OutOfRangeError,
    Precision,
    as_floats,
    as_fraction,
    relative_error,
    roundings_down,
)
from exactprob.inference.network import Network
from exactprob.inference.plan import Manner, quick_plan
from exactprob.inference.posterior import summands
from exactprob.model.expression import RANDOM, Expr, all_of
from exactprob.model.measures import Measure
from exactprob.model.operations import Undefined
from exactprob.model.states import State
from exactprob.model.traversal import walk
from exactprob.model.variables import Table

Settled: TypeAlias = Decimal | Number
JointState: TypeAlias = tuple[State, ...]
Bounds: TypeAlias = tuple[Fraction, Fraction]

_LEAST_SHARE = 1e-300  # below this, a quotient of doubles may have underflowed
_MOST_FUSED_TARGETS = 40  # a fused step has a wider bound, which some of many digits would feel
_LONG_BITS = 400  # a fraction with fewer is short enough to be shown
_SLOW_WORK = 1_000_000  # multiplications, which take some hundredths of a second


def is_slow(targets: Sequence[Expr], given: Evidence) -> bool:
    """Whether the fractions would take a noticeable time, and probably be too long to show."""
    if not is_plain(targets, given):
        return False
    nodes = walk([*targets, *given.findings, *given.events])
    if sum(n.trimmed.bits for n in nodes if isinstance(n, Table) and n.args) < _LONG_BITS:
        return False
    try:
        network = compiled(targets, given, Ledger(), trim=True)
        (keep, _), factors = outcomes_of(network, targets), network.factors
    except InputError:  # the exact route knows whether that is the answer
        return False
    return bool(factors) and quick_plan(factors, network.sizes, keep).work > _SLOW_WORK


def is_slow_measure(term: Measure) -> bool:
    if term.symbol == "E":
        return any(is_slow([part], evidence(term.given)) for part in summands(term.target))
    if term.symbol != "P":
        return False
    both = _as_findings(term)
    return is_slow([], both) if both else is_slow([term.target], evidence(term.given))


def _as_findings(term: Measure) -> Evidence | None:
    """A probability's event with its condition, if it has findings that would cut the network."""
    if len(evidence(term.target).findings) < 2:
        return None
    return evidence(all_of(term.given, term.target))


def joint(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger, rounding: Rounding
) -> dict[JointState, Settled] | None:
    for outcomes, weights, run, _ in _weighings(targets, given, ledger):
        if shares := _shares(weights, run.drift, run.unit, rounding):
            return dict(zip(outcomes, shares, strict=True))
    return None


def measure(term: Measure, ledger: Ledger, rounding: Rounding) -> Settled | None:
    """A probability or a mean."""
    given = evidence(term.given)
    if term.symbol == "E":
        means = zip(*[_means(part, given, ledger) for part in summands(term.target)], strict=False)
        bounds = ((sum(low for low, _ in ends), sum(high for _, high in ends)) for ends in means)
    elif term.symbol != "P":
        return None
    elif both := _as_findings(term):
        masses = zip(_masses(both, ledger), _masses(given, ledger), strict=False)
        bounds = ((a[0] / b[1], a[1] / b[0]) for a, b in masses if b[0] > 0)
    else:
        found = joint([term.target], given, ledger, rounding)
        return None if found is None else found.get((True,), 0)
    with suppress(InputError):  # each mass may need an unknown row that their ratio does not
        for low, high in bounds:
            if (near := rounding(low, high) if low or high else 0) is not None:
                return near
    return None


def each_marginal(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger, rounding: Rounding
) -> list[dict[JointState, Settled]]:
    """Never None: a variable whose digits stay open gets its exact distribution.

    Each try is about only the variables that are left, so it has less of the network to go through.
    """
    found: dict[Expr, dict[JointState, Settled]] = {}
    left = list(targets)
    try:
        for precision in PRECISIONS if is_plain(targets, given) else ():
            with suppress(OutOfRangeError):
                found.update(_in_one_pass(left, given, ledger, precision, rounding))
            if not (left := [target for target in left if target not in found]):
                break
    except LimitError:  # one target at a time leaves out much more of the network
        found |= {t: cells for t in left if (cells := joint([t], given, ledger, rounding))}
        left = [target for target in left if target not in found]
    if left:
        found.update(zip(left, map(dict, marginals.marginals(left, given, ledger)), strict=True))
    return [found[target] for target in targets]


def is_plain(targets: Sequence[Expr], given: Evidence) -> bool:
    """Whether all are finite, with no symbols, and need nothing done to them before inference."""
    return all(node.flags | RANDOM == RANDOM for node in (*targets, *given.findings, *given.events))


def _job(network: Network, keep: Scope, precision: Precision, fuses: bool) -> Job:
    factors = as_floats(network.factors or [ONE], precision.dtype)
    return prepare(factors, network.sizes, keep, manner=Manner(True, fuses))


def _weighings(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger
) -> Iterator[tuple[list[JointState], list[Array], FloatRun, Network]]:
    """The targets' outcomes and their weights, in one precision after another."""
    for precision in PRECISIONS if is_plain(targets, given) else ():
        network = compiled(targets, given, ledger, trim=True, in_doubles=precision is DOUBLE)
        keep, cells = outcomes_of(network, targets)
        outcomes = list(cells)
        if Undefined in [type(state) for states in outcomes for state in states]:
            return
        try:
            job = _job(network, keep, precision, fuses=True)
            run = FloatRun(job, precision)
            weights = carried_out(job, run.step).ravel().tolist()
        except OutOfRangeError:
            continue
        yield outcomes, weights, run, network


def _shares(
    weights: list[Array], drift: float, unit: float, rounding: Rounding
) -> list[Settled] | None:
    """Each weight over their total, where each has this drift."""
    total = sum(weights)
    if not total:
        return None
    if weights.count(0) == len(weights) - 1:
        return [1 if weight else 0 for weight in weights]
    # Beside the total's own roundings, there is one to divide, one to make a double, and two an end.
    error = relative_error(2 * drift + len(weights) * unit + 3 * DOUBLE_UNIT)
    below, above = 1 - error, 1 + error
    shares: list[Settled] = []
    for weight in weights:
        share = float(weight / total)
        near = rounding(share * below, share * above) if share > _LEAST_SHARE else None
        if near is None and weight:
            return None
        shares.append(near or 0)
    return shares


def _means(value: Expr, given: Evidence, ledger: Ledger) -> Iterator[Bounds]:
    for outcomes, weights, run, _ in _weighings([value], given, ledger):
        values = [state for (state,) in outcomes if isinstance(state, int | Fraction)]
        exact = list(map(as_fraction, weights))
        if len(values) < len(outcomes) or not (total := sum(exact)):
            return
        terms = [weight * state for weight, state in zip(exact, values, strict=True)]
        mean, size = sum(terms) / total, sum(map(abs, terms)) / total
        error = size * Fraction(relative_error(2 * run.drift))
        yield mean - error, mean + error


def _masses(given: Evidence, ledger: Ledger) -> Iterator[Bounds]:
    for _, [weight], run, network in _weighings([], given, ledger):
        mass = as_fraction(weight) * Fraction(2) ** run.halvings / product(network.totals)
        error = mass * Fraction(relative_error(run.drift))
        yield mass - error, mass + error


def _in_one_pass(
    targets: Sequence[Expr],
    given: Evidence,
    ledger: Ledger,
    precision: Precision,
    rounding: Rounding,
) -> Iterator[tuple[Expr, dict[JointState, Settled]]]:
    """The targets whose distributions come out settled."""
    network = compiled(targets, given, ledger, trim=True, in_doubles=precision is DOUBLE)
    variables = [network.variable(target) for target in targets]
    if not marginals.suits_one_pass(network, variables):
        return
    job = _job(network, (), precision, fuses=len(targets) <= _MOST_FUSED_TARGETS)
    run = FloatRun(job, precision)
    tables = forward(job, run.step)
    up, down, unit = run.drift, roundings_down(job), run.unit
    found = marginals.weights_of(job, tables, {key for key, _ in variables}, ONE, run.step)
    shares = {
        key: _shares(weights.tolist(), up + (down[position] + operations) * unit, unit, rounding)
        for key, weights, position, operations in found
    }
    for target, (key, states) in zip(targets, variables, strict=True):
        if own := shares[key]:
            yield target, dict(zip(marginals.outcomes_left(job, key, states), own, strict=True))
