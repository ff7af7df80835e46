"""Questions whose answers are tables, worked out one cell at a time.

A range, or an average over priors, cannot be had for a whole table at once: each probability
reaches its ends at a different place, and each condition says something else of the parameters.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, Self, TypeAlias, TypeVar

from exactprob.algebra.formula import Number, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.solutions import Range
from exactprob.beliefs.event_probabilities import event_for
from exactprob.errors import OutOfReachError
from exactprob.model.expression import Expr, all_of
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure, Prob
from exactprob.model.states import State
from exactprob.questions.base import Change, Question
from exactprob.questions.values import ByCase, DistributionOf, TableOf
from exactprob.questions.whole_network import Marginals
from exactprob.results.kinds import Distribution, Result, Tabulated, rows_of
from exactprob.results.rows import CaseRow, MarginalRow, Row

Tabular: TypeAlias = DistributionOf | Marginals | TableOf | ByCase
_Cell = TypeVar("_Cell", bound=Number | Range)


class Around(Question):
    """A question that does more with another one."""

    inner: Question

    def __init__(self, inner: Question) -> None:
        self._fill(inner=inner)

    def expressions(self) -> list[Expr]:
        return self.inner.expressions()

    def mapped(self, change: Change) -> Self:
        return self._replace(inner=self.inner.mapped(change))

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        return self._replace(inner=self.inner.acted(knowledge, ledger))

    def sets_variables(self) -> bool:
        return self.inner.sets_variables()


class ByCells(Around, Generic[_Cell]):
    inner: Tabular

    def cell(self, term: Expr, knowledge: Knowledge, ledger: Ledger) -> _Cell:
        raise NotImplementedError

    def outline(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        """An answer with the right rows and outcomes, whose numbers are not used."""
        found, provisos = with_provisos(ledger.domain, self.inner.answer, knowledge)
        if provisos.supposed:
            raise _no_table()
        return found

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        asked, outline = self.inner, self.outline(knowledge, ledger)
        if not isinstance(outline, Distribution | Tabulated):
            raise _no_table()

        def chances(
            targets: Sequence[Expr], given: Expr, outcomes: Sequence[State]
        ) -> dict[State, _Cell]:
            events = (_event(targets, outcome, knowledge) for outcome in outcomes)
            cells = (self.cell(Prob(event, given), knowledge, ledger) for event in events)
            return dict(zip(outcomes, cells, strict=True))

        if isinstance(outline, Distribution):
            return self.distribution(chances(asked.targets, asked.given, list(outline.value)))
        rows: list[Row] = []
        for row in rows_of(outline):
            if isinstance(row, MarginalRow):
                assert isinstance(asked, Marginals)
                target = asked.targets[asked.names.index(row.variable)]
                cells = chances([target], asked.given, list(row.value))
                rows += self.marginal(row.variable, cells)
                continue
            assert isinstance(row, CaseRow)
            assert isinstance(asked, TableOf | ByCase)
            _require_fixed(list(row.given.values()), knowledge)
            given = asked.condition(list(row.given.values()))
            if isinstance(row.value, dict):
                row = replace(row, value=chances(asked.targets, given, list(row.value)))
            elif row.value is not None:
                term = Measure(row.of or "P", asked.targets[0], given)
                row = replace(row, value=self.cell(term, knowledge, ledger))
            rows.append(row)
        return Tabulated(rows)

    def distribution(self, cells: dict[State, _Cell]) -> Result:
        raise NotImplementedError

    def marginal(self, name: str, cells: dict[State, _Cell]) -> list[Row]:
        raise NotImplementedError


def _event(targets: Sequence[Expr], outcome: State, knowledge: Knowledge) -> Expr:
    states = outcome if isinstance(outcome, tuple) and len(targets) > 1 else (outcome,)
    _require_fixed(states, knowledge)
    return all_of(map(event_for, targets, states))


def _require_fixed(states: Sequence[State], knowledge: Knowledge) -> None:
    if not symbols_of(states).isdisjoint({*knowledge.intervals, *knowledge.priors}):
        raise _no_table()


def _no_table() -> OutOfReachError:
    return OutOfReachError(
        "with intervals or priors, a table needs a fixed list of values; "
        "ask about one event at a time, or give the symbols values"
    )
