"""A question under study. Every number in its working is asked of the engine that answered it."""

from collections.abc import KeysView, Sequence
from dataclasses import dataclass, field
from typing import Any

from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import Pieces
from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Formula, Number
from exactprob.beliefs.event_probabilities import event_for
from exactprob.errors import ExactProbError, UndefinedError
from exactprob.model import operations as ops
from exactprob.model.expression import (
    RANDOM,
    TRUE,
    Expr,
    all_of,
    is_event,
    is_negation,
    operands,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Prob
from exactprob.model.states import Computed, State, truth_of
from exactprob.model.traversal import Function, walk
from exactprob.model.variables import Variable
from exactprob.questions.stages import put
from exactprob.questions.values import DistributionOf, ValueOf
from exactprob.results.kinds import Distribution, Value

MOST_CASES = 16


class UnsuitedError(ExactProbError):
    """This view does not fit this problem."""


def require(fits: object) -> None:
    if not fits:
        raise UnsuitedError("this view does not fit")


@dataclass
class Problem:
    knowledge: Knowledge
    asked: list[tuple[Expr, Expr]] = field(default_factory=list)  # each chance that was used
    _values: dict[tuple[Expr, Expr], Number] = field(default_factory=dict)

    def value(self, term: Expr) -> Any:
        result = put(ValueOf(term), self.knowledge)
        require(isinstance(result, Value))
        # A line of arithmetic on infinities would be false, and one on pieces unreadable.
        parts = result.value.parts if isinstance(result.value, Formula) else ()
        require(not any(isinstance(part, Infinity | Pieces) for part in parts))
        require(not getattr(result.value, "is_infinite", False))
        return result.value

    def chance(self, event: Expr, given: Expr = TRUE) -> Number:
        self.asked.append((event, given))
        return self._chance(event, given)

    def _chance(self, event: Expr, given: Expr) -> Number:
        if (event, given) not in self._values:
            self._values[event, given] = self.value(Prob(event, given))
        return self._values[event, given]

    def outcomes(self, targets: Sequence[Expr], given: Expr, most: int) -> dict[Computed, Number]:
        """The possible values of some expressions, if they are few."""
        result = put(DistributionOf(*targets, given=given), self.knowledge)
        if not isinstance(result, Distribution):
            raise UnsuitedError("the statements leave the distribution open")
        possible = {state: p for state, p in result.value.items() if not is_zero(p)}
        require(len(possible) <= most)
        return possible

    def events(self, variable: Expr) -> list[Expr]:
        return [case_of(variable, state) for state in variable.states or ()]

    def cases(self, variable: Expr, given: Expr = TRUE) -> dict[Expr, Number]:
        """The possible states of a variable, as events, with their probabilities."""
        if variable.states and len(variable.states) <= MOST_CASES:
            return {
                e: self.chance(e, given)
                for e in self.events(variable)
                if not is_zero(self._chance(e, given))
            }
        found = self.outcomes([variable], given, MOST_CASES)
        return {case_of(variable, state): p for state, p in found.items()}

    def is_possible(self, event: Expr, given: Expr = TRUE) -> bool:
        try:
            return not is_zero(self._chance(event, given))
        except UndefinedError:
            return False


def case_of(variable: Expr, state: State) -> Expr:
    if is_event(variable) and isinstance(state, bool):
        return variable if truth_of(state) else opposite(variable)
    return event_for(variable, state)


def opposite(event: Expr) -> Expr:
    return event.args[0] if is_negation(event) else ~event


def both(*events: Expr) -> Expr:
    parts = [part for event in events for part in operands(ops.AND, event) if part is not TRUE]
    return all_of(dict.fromkeys(parts)) if parts else TRUE


def name(event: Expr, given: Expr = TRUE) -> str:
    return repr(Prob(event, given))


def named_in(*expressions: Expr) -> KeysView[Expr]:
    """The variables that these mention. In a list, `in` would compare their values."""
    return dict.fromkeys(node for e in expressions for node in Function(e).inputs).keys()


def ancestry(*expressions: Expr) -> KeysView[Expr]:
    """Every variable that these depend on, parents first."""
    nodes = walk(expressions, lambda node: node.flags & RANDOM)
    return (
        dict[Expr, None]
        .fromkeys(n for n in nodes if isinstance(n, Variable) and n.flags & RANDOM)
        .keys()
    )
