"""One step of a chain: from a given state, or in general from any whole number."""

from collections.abc import Mapping
from functools import cache, cached_property

from exactprob.algebra.conditions import Truth, compare
from exactprob.algebra.formula import Dummy, Number, divide, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.calculus.integrands import weighing
from exactprob.errors import ExactProbError, OutOfReachError
from exactprob.inference.counting.samples import lower_samples
from exactprob.inference.endless.opening import opened
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.finite import Evidence, weigh_finite, weigh_openly
from exactprob.inference.processes import markov
from exactprob.inference.processes.markov import Vector
from exactprob.model.continuous_time import check_rate
from exactprob.model.expression import LAZY, Expr, constant
from exactprob.model.operations import Undefined
from exactprob.model.processes import JumpChain
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import Function, rewritten
from exactprob.model.variables import pinned

STATE = Dummy("state")  # the present state, where it can be any whole number


class _Anywhere(StandIns):
    """A formula in the state is kept whole. The states at which it has no value are set apart later."""

    def where_defined(self, needs: Truth, value: Number) -> Number:
        return value


class Steps:
    """A chain, with given values for the variables that it depends on."""

    def __init__(self, process: Expr, known: Mapping[Expr, Computed], scope: StandIns) -> None:
        self.process, self.known, self.scope = process, known, scope
        self.is_timed = isinstance(process, JumpChain)
        self.weights = cache(self._weights)
        self.chances = cache(self._chances)

    def step_from(self, state: Computed) -> Expr:
        _, now, step = self.process.args
        # Rates are calculated and not drawn, so they need plain values, even of a table.
        fixed = {
            node: constant(value) if self.is_timed else pinned(node, value)
            for node, value in {**self.known, now: state}.items()
        }
        return rewritten([step], fixed)[0]

    def _weights(self, state: Computed) -> Vector[Computed]:
        """The chance of each next state, or in continuous time its rate."""
        ledger = Ledger(self.scope.outer.domain)
        moved = self.step_from(state)
        if self.is_timed:
            rates = _rates(Function(moved)([], ledger))
            for rate in rates.values():
                check_rate(rate)
                self.scope.narrow(compare(rate, ">"))
            return {target: rate for target, rate in rates.items() if target != state}
        if moved.flags & LAZY:
            [moved] = lower_samples([moved], ledger)
        if moved.flags & LAZY:
            raise OutOfReachError(
                "this needs each step to have a fixed, finite list of outcomes; with other "
                "steps, ask about the states at given times"
            )
        weights = weigh_finite([moved], Evidence({}), ledger)
        self.scope.absorb(ledger.domain)
        total = sum(weights.cells.values())
        return {s: weights.number(w, total) for (s,), w in weights.cells.items() if w != 0}

    def rate(self, state: Computed) -> Number | None:
        """At which a state is left, in continuous time. One that is never left jumps to itself."""
        return (sum(self.weights(state).values()) or 1) if self.is_timed else None

    def stay(self, state: Computed) -> Number:
        """The mean time that one visit lasts."""
        return divide(1, self.rate(state) or 1)

    def _chances(self, state: Computed) -> Vector[Computed]:
        rate, weights = self.rate(state), self.weights(state)
        if rate is None:
            return weights
        return {target: divide(weight, rate) for target, weight in weights.items()} or {state: 1}

    @cached_property
    def general(self) -> Vector[Number] | None:
        """The weights from the whole number STATE, if the next states are a short list of numbers."""
        start = self.process.args[0]
        if self.process.kind is not Kind.NUMBER or start.kind is not Kind.NUMBER:
            return None
        inner = _Anywhere(Ledger(self.scope.outer.domain))
        inner.wholes[STATE] = True
        inner.joints[STATE] = weighing(1)
        try:
            found = self._openly(inner)
        except ExactProbError:  # a table of rows, say, has none for a state in general
            return None
        if inner.laws or not all(isinstance(target, Number) for target in found):
            return None
        self.scope.absorb(inner.outer.domain)
        return found

    def _openly(self, inner: StandIns) -> Vector[Computed]:
        moved = self.step_from(symbol(STATE))
        if self.is_timed:
            return _rates(Function(moved)([], inner))
        weights = weigh_openly([moved], Evidence({}), inner, lambda _, law: opened(law, inner))
        return {target: weight for (target, _), weight in weights.chances().items()}


def _rates(moves: Computed) -> Vector[Computed]:
    if isinstance(moves, Undefined):
        raise moves.fail()
    if not isinstance(moves, tuple):
        raise OutOfReachError("which row of rates applies turns on a symbol")
    rates: Vector[Computed] = {}
    for target, rate in zip(moves[::2], moves[1::2], strict=True):
        if rate != 0:
            markov.add(rates, 1, {target: rate})
    return rates
