"""A counterfactual with open mechanisms, as a formula in stated probabilities.

What a variable would be under each row of its table is a stated variable, its *response* to that row.
The table gives each response's distribution, and nothing says how they go together. The responses of
different variables are independent. (Balke and Pearl, "Counterfactual probabilities", 1994.)

If P(Y | X) = 0.8 and P(Y | not X) = 0.3, then "Y with X, and not without" is an event in two responses
whose probabilities are 0.8 and 0.3, so its own is between 0.5 and 0.7.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.event_probabilities import event_for
from exactprob.beliefs.model_constraints import MODEL_LINE
from exactprob.errors import EndlessError, Place
from exactprob.inference.evaluate import settled
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import joint
from exactprob.inference.twins import Twins, open_mechanism
from exactprob.model import laws, operations as ops
from exactprob.model.actions import Update
from exactprob.model.expression import (
    LAZY,
    STATED,
    TRUE,
    Expr,
    all_of,
    as_number,
    constant,
    operands,
)
from exactprob.model.functions import product, total
from exactprob.model.knowledge import Fact
from exactprob.model.measures import Prob
from exactprob.model.operations import Undefined
from exactprob.model.states import Kind, State
from exactprob.model.traversal import Function, rewritten
from exactprob.model.variables import Draw, Table, Unknown, name_row, table_of

_WRITE_IT_OUT = "name the chance in it, as in Noise ~ normal(0, 1) and Y = 2*X + Noise"


class RowResponse(NamedTuple):
    variable: Expr
    unknown: Unknown
    chances: Mapping[State, Number]  # of the states that it can have


Responding: TypeAlias = frozenset[tuple[Unknown, State]]  # an event in one variable's responses


class Mechanisms:
    def __init__(self, twins: Twins, ledger: Ledger) -> None:
        self.twins, self.ledger = twins, ledger
        self.responses: dict[Unknown, RowResponse] = {}
        self.used: dict[Unknown, None] = {}  # those that some formula names
        self._by_row: dict[tuple[int, tuple[State, ...]], RowResponse] = {}

    def facts(self) -> Iterator[Fact]:
        for unknown in self.used:
            variable, _, chances = self.responses[unknown]
            prices = (Prob(event_for(unknown, s)) == constant(p) for s, p in chances.items())
            yield Fact(all_of(prices), Place("", MODEL_LINE), f"the distribution of {variable!r}")

    def formula(self, symbol: str, target: Expr, given: Expr) -> Expr:
        """P, E or Var, in the probabilities of events in the responses."""
        cells = self._cells(as_number(target), given)

        def mean(power: int) -> Expr:
            weights: dict[tuple[Responding, ...], Number] = {}
            for events, value, weight in cells:
                weights[events] = weights.get(events, 0) + weight * value**power
            return total(
                product(constant(weight), *(Prob(_event(event)) for event in events))
                for events, weight in weights.items()
                if weight != 0
            )

        # The stand-ins of `_cells` have scaled all weights alike, so even a plain mean is a ratio.
        first = mean(1) / mean(0)
        return mean(2) / mean(0) - first**2 if symbol == "Var" else first

    def _cells(
        self, target: Expr, given: Expr
    ) -> list[tuple[tuple[Responding, ...], Number, Number]]:
        """For each way in which the open variables respond, the target's value and its weight.

        The engine runs the model with a uniform stand-in for each of their copies.
        """
        copies = self.twins.open_in([target, given])
        pairs = [(original, copy) for original, among in copies.items() for copy in among]
        causes = [self.twins.images(copy, _parents(original)) for original, copy in pairs]
        drawn = [copy for _, copy in pairs]
        roots = [*drawn, *itertools.chain(*causes), target, given]
        if any(node.flags & STATED for node in roots):
            raise open_mechanism(pairs[0][0], f"beside stated events, {_WRITE_IT_OUT}")
        if any(isinstance(part, Update) for part in operands(ops.AND, given)):
            for variable in self.twins.open_in([given]):
                raise open_mechanism(variable, "`jeffrey` needs that here; try `likelihood`")
        # Inner terms and Jeffrey's rule take their probabilities from the tables, not the stand-ins.
        ready = settled(roots, self.ledger)
        now = dict(zip(drawn, ready, strict=False))
        stand_ins = {
            now[copy]: self._stand_in(original, [now[one] for one in among])
            for original, among in copies.items()
            for copy in among
        }
        *watched, given = rewritten(ready, stand_ins)
        try:
            outcomes = joint(watched, evidence(given), self.ledger)
        except EndlessError:
            raise open_mechanism(pairs[0][0], f"beside endless values, {_WRITE_IT_OUT}") from None
        what = "this counterfactual has {} cases"
        limits.require(len(outcomes), limits.RESPONSE_CASES, what, "ask about nearer causes")
        cells = []
        for states, weight in outcomes.items():
            rest = iter(states[len(pairs) :])
            said: dict[Expr, set[tuple[Unknown, State]]] = {original: set() for original in copies}
            for (original, _), parents, state in zip(pairs, causes, states, strict=False):
                row = tuple(itertools.islice(rest, len(parents)))
                said[original].add((self._response(original, row).unknown, state))
            events = []
            for event in said.values():
                chance, open_part = self._reduced(event)
                weight *= chance
                events += [open_part] if open_part else []
            if weight != 0:
                self.used |= {unknown: None for event in events for unknown, _ in _in_order(event)}
                cells.append((tuple(events), cast(Number, states[-1]), weight))
        return cells

    def _reduced(self, event: set[tuple[Unknown, State]]) -> tuple[Number, Responding]:
        """Its probability, as a number times that of an event which the table leaves open."""
        if len(dict(event)) < len(event) or any(
            s not in self.responses[u].chances for u, s in event
        ):
            return 0, frozenset()
        unsure = [(u, state) for u, state in event if len(self.responses[u].chances) > 1]
        if len(unsure) == 1:
            [(unknown, state)] = unsure
            return self.responses[unknown].chances[state], frozenset()
        return 1, frozenset(unsure)

    def _stand_in(self, original: Expr, copies: Sequence[Expr]) -> Expr:
        if not isinstance(original, Table | Draw) or (
            original.flags & (LAZY | STATED) and original.states is None
        ):
            raise open_mechanism(original, _WRITE_IT_OUT)
        states = original.states or [
            state for copy in copies for (state,) in joint([copy], evidence(TRUE), self.ledger)
        ]
        distinct = tuple(dict.fromkeys(states))
        return table_of(None, [], [laws.Law(distinct, (1,) * len(distinct), len(distinct))])

    def _response(self, variable: Expr, row: tuple[State, ...]) -> RowResponse:
        if (variable.key, row) not in self._by_row:
            if isinstance(variable, Table):
                pairs = list(zip(variable.states, variable.row(row), strict=True))
            elif isinstance(law := Function(variable.args[0])(row, self.ledger), Undefined):
                raise law.fail()
            else:
                pairs = laws.as_law(law).chances()
            chances = {state: chance for state, chance in pairs if chance != 0}
            states = (True, False) if variable.kind is Kind.EVENT else tuple(chances)
            name = f"{variable!r} if {name_row(_parents(variable), row)}"
            found = RowResponse(variable, Unknown(name, states), chances)
            self._by_row[variable.key, row] = self.responses[found.unknown] = found
        return self._by_row[variable.key, row]


def _parents(variable: Expr) -> Sequence[Expr]:
    return variable.args if isinstance(variable, Table) else Function(variable.args[0]).inputs


def _in_order(event: Responding) -> list[tuple[Unknown, State]]:
    return sorted(event, key=lambda pair: pair[0].key)


def _event(event: Responding) -> Expr:
    return all_of(event_for(*pair) for pair in _in_order(event))
