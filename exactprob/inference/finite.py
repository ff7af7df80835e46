"""The weight of each outcome of some finite variables, under a condition."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Atoms, Number, divide, quotient
from exactprob.algebra.ledger import Ledger
from exactprob.inference.eliminate import eliminate
from exactprob.inference.factors import Scope
from exactprob.inference.network import Network, Opener
from exactprob.inference.polynomials import eliminate_formulas
from exactprob.model import laws, operations as ops
from exactprob.model.expression import TRUE, Apply, Const, Expr, apply, is_negation, operands
from exactprob.model.operations import Undefined
from exactprob.model.states import Computed
from exactprob.model.variables import Table


class Evidence(NamedTuple):
    """A condition, split into findings (a table in one state) and all other events."""

    findings: dict[Table, int]
    events: Sequence[Expr] = ()

    def as_event(self) -> Expr:
        found = (table == table.states[index] for table, index in self.findings.items())
        parts = [*found, *self.events] or [TRUE]
        return parts[0] if len(parts) == 1 else apply(ops.AND, *parts)


def evidence(given: Expr) -> Evidence:
    findings: dict[Table, int] = {}
    events = []
    for event in operands(ops.AND, given):
        table, index = _finding(event)
        is_other = table is None or index is None or findings.setdefault(table, index) != index
        if is_other and event is not TRUE:
            events.append(event)
    return Evidence(findings, events)


def _finding(event: Expr) -> tuple[Table | None, int | None]:
    if isinstance(event, Table):
        return event, event.index.get(True)
    if is_negation(event):
        table, index = _finding(event.args[0]) if not is_negation(event.args[0]) else (None, None)
        if table is not None and index is not None and len(table.states) == 2:
            return table, 1 - index
    elif isinstance(event, Apply) and event.op is ops.EQUAL:
        left, right = event.args
        if isinstance(left, Table) and isinstance(right, Const):
            return left, left.index.get(right.value)
    return None, None


class Weights(NamedTuple):
    """Each outcome of some targets with a weight, in proportion to its probability."""

    cells: dict[tuple[Computed, ...], Any]  # ints, or polynomials in the atoms
    atoms: Atoms
    scales: Sequence[Any]  # a weight over the product of these is a probability
    is_relative: bool = False  # unless some findings were left out: then only ratios mean anything

    def number(self, top: Any, bottom: Any = 1) -> Number:
        return quotient(self.atoms, top, bottom) if self.atoms else divide(top, bottom)

    def chances(self) -> dict[tuple[Computed, ...], Number]:
        """The probability of each possible outcome together with the condition."""
        scale = self._scale()
        return {states: self.number(w, scale) for states, w in self.cells.items() if w != 0}

    def mass(self) -> Number:
        """The probability of the condition."""
        return self.number(sum(self.cells.values()), self._scale())

    def _scale(self) -> Any:
        assert not self.is_relative, "these weights are only in proportion to probabilities"
        return product(self.scales)


def product(values: Sequence[Any]) -> Any:
    """A product by halves, which is much quicker once the numbers are long."""
    middle = len(values) // 2
    return math.prod(values) if middle < 8 else product(values[:middle]) * product(values[middle:])


def compiled(
    targets: Sequence[Expr],
    given: Evidence,
    ledger: Ledger,
    trim: bool = False,
    in_doubles: bool = False,
) -> Network:
    """The network for these targets, with the condition applied.

    With no targets it is the condition's own probability that is wanted, so every finding counts.
    """
    roots = [*targets, *given.events]
    network = Network(roots, given.findings, ledger, None, trim, bool(targets), in_doubles)
    if any(_undefined(network.view(event).states) for event in given.events):
        # This raises if an undefined case can really happen.
        weigh_finite([given.as_event()], Evidence({}), ledger)
    for event in given.events:
        network.observe(event)
    return network


def _undefined(states: Iterable[Computed]) -> Undefined | None:
    return next((state for state in states if type(state) is Undefined), None)


def weigh_finite(
    targets: Sequence[Expr],
    given: Evidence,
    ledger: Ledger,
    trim: bool = False,
) -> Weights:
    weights = _weights(compiled(targets, given, ledger, trim), targets, ledger)
    if any(type(state) is Undefined for states in weights.cells for state in states):
        _drop_undefined(weights)
    return weights


def weigh_openly(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger, open_up: Opener
) -> Weights:
    """Each outcome ends with what is left of the condition: a truth about the stand-ins."""
    roots = [*targets, Evidence({}, given.events).as_event()]
    network = Network(roots, given.findings, ledger, open_up)
    if not (network.factors or any(network.view(root).scope for root in roots)):
        return Weights({tuple(network.view(root).states[0] for root in roots): 1}, (), ())
    return _weights(network, roots, ledger)


def outcomes_of(
    network: Network, targets: Sequence[Expr]
) -> tuple[Scope, Iterable[tuple[Computed, ...]]]:
    """The variables that carry the targets, and the targets' values in each cell of their table."""
    variables = [network.variable(target) for target in targets]
    keep = tuple(dict.fromkeys([key for key, _ in variables]))
    if len(keep) > 1:
        laws.require_cells(math.prod(network.sizes[key] for key in keep))
    if len(keep) == len(variables):
        return keep, itertools.product(*[states for _, states in variables])
    # Some targets are one variable under different labels.
    axes = [(keep.index(key), states) for key, states in variables]
    cells = itertools.product(*[range(network.sizes[key]) for key in keep])
    return keep, (tuple([states[cell[axis]] for axis, states in axes]) for cell in cells)


def _weights(network: Network, targets: Sequence[Expr], ledger: Ledger) -> Weights:
    keep, outcomes = outcomes_of(network, targets)
    factors = network.factors
    scales: Sequence[Any] = network.totals
    atoms: Atoms = ()
    if not factors:
        return Weights({(): 1}, (), ())
    if any(factor[2] == math.inf for factor in factors):
        flat, atoms, denominators = eliminate_formulas(factors, network.sizes, keep)
        for denominator in denominators:
            ledger.nonzero(quotient(atoms, denominator))
        scales = [*scales, *denominators]
    else:
        flat = eliminate(factors, network.sizes, keep).ravel().tolist()
    return Weights(dict(zip(outcomes, flat, strict=True)), atoms, scales, network.is_relative)


def _drop_undefined(weights: Weights) -> None:
    for states in list(weights.cells):
        undefined = _undefined(states)
        if undefined and not is_zero(weights.number(weights.cells.pop(states))):
            raise undefined.fail()
