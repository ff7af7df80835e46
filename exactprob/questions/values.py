"""The everyday questions: a value, a distribution, a conditional table."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, Self

from exactprob.algebra.conditions import Truth, compare, conjuncts, is_zero
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.solutions import Range
from exactprob.beliefs.masses import event_for, states_of
from exactprob.decisions.acting import possible
from exactprob.decisions.turns import decisions_in
from exactprob.errors import InfiniteError, MisuseError, OutOfReachError, UndefinedError
from exactprob.inference.edges import truth_of_claim
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.posterior import joint, summands, weigh
from exactprob.inference.updates import interventions
from exactprob.libraries import sympy
from exactprob.model.bets import quoted
from exactprob.model.expression import (
    RANDOM,
    STATED,
    Expr,
    Operand,
    all_of,
    as_event,
    is_event,
    lift,
    spread,
)
from exactprob.model.graph import rewritten, walk
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import require_cells
from exactprob.model.measures import Given, Independence, Measure, Prob, Term, as_condition, odds_of
from exactprob.model.states import OTHER, Kind, State, in_order
from exactprob.questions.base import Question
from exactprob.questions.stated import stated_value
from exactprob.results.kinds import Depends, Distribution, Result, Tabulated, Value, Verdict
from exactprob.results.rows import CaseRow, StateRow


class ValueOf(Question):
    """Arithmetic or a comparison over `Prob`, `Mean` and the like."""

    def __init__(self, expression: Operand) -> None:
        self.expression = lift(expression)
        self.is_verdict = self.expression.kind is Kind.EVENT and bool(
            self.expression.flags & STATED
        )

    def __repr__(self) -> str:
        return repr(self.expression)

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        expression = self.expression
        if expression.flags & STATED and not expression.flags & RANDOM:
            result = stated_value(expression, knowledge, domain)
        elif expression.kind is Kind.EVENT:
            result = verdict(domain.plainest(truth_of_claim(expression, domain)))
        else:
            result = Value(_value(expression, domain))
        if expression.kind is Kind.EVENT:
            return result.noting(*readings(expression))
        if odds_of(expression) is not None and isinstance(result.value, int | Fraction):
            return result.noting(*quoted(Fraction(result.value)))
        return result


def _value(expression: Expr, domain: Domain) -> State:
    try:
        return evaluate(expression, domain)
    except InfiniteError:
        if (
            isinstance(expression, Measure)
            and expression.symbol == "E"
            and len(summands(expression.target)) == 1
        ):
            return sympy.oo
        raise


def verdict(truth: Truth) -> Result:
    if isinstance(truth, bool):
        return Verdict(truth)
    return Depends().provided(list(conjuncts(truth)))


def readings(claim: Expr) -> list[str]:
    """Which of its two meanings the bar has in each `independent`."""
    notes = []
    for node in walk([claim], lambda node: not isinstance(node, Term)):
        if isinstance(node, Independence):
            notes += [f"given each value of {variable!r}" for variable in node.each]
            if node.given.flags:
                notes.append(f"given the event {node.given!r} alone")
    return notes


class DistributionOf(Question):
    """The distribution of a variable, or the joint distribution of several."""

    def __init__(self, *targets: Operand, given: Given = None) -> None:
        self.targets = tuple(map(lift, targets))
        self.given = as_condition(given)

    def __repr__(self) -> str:
        return f"P({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        if any(part.flags & STATED for part in self.expressions()):
            cells = _stated(self.targets, self.given, knowledge, domain)
            if not any(isinstance(p, Range) for p in cells.values()):
                return Distribution(cells)
            return Tabulated([StateRow(s, p) for s, p in cells.items()])
        *targets, given = settled([*self.targets, self.given], domain)
        return Distribution(distribution(targets, evidence(given), domain))


def _stated(
    targets: Sequence[Expr], given: Expr, knowledge: Knowledge, domain: Domain
) -> dict[State, Any]:
    """The value or range of each outcome's probability."""
    cells = {}
    for states in itertools.product(*map(states_of, targets)):
        event = all_of(map(event_for, targets, states))
        value = stated_value(Prob(event, given), knowledge, domain).value
        if OTHER not in states or value != 0:
            cells[states if len(targets) > 1 else states[0]] = value
    return cells


def after_bar(text: str) -> str:
    return f" | {text}" if text else ""


def bar(given: Expr) -> str:
    return f" | {given!r}" if given.flags else ""


def distribution(targets: Sequence[Expr], given: Evidence, domain: Domain) -> dict[State, Number]:
    return arranged(targets, joint(targets, given, domain))


def arranged(
    targets: Sequence[Expr], cells: dict[tuple[State, ...], Number]
) -> dict[State, Number]:
    """Outcomes in their natural order. Named states all show; impossible numbers do not."""
    if len(targets) == 1 and targets[0].states and targets[0].kind is not Kind.NUMBER:
        return {state: cells.get((state,), 0) for state in targets[0].states}
    cells = {states: p for states, p in cells.items() if not is_zero(p)}
    ranks = [
        {state: rank for rank, state in enumerate(states)} for states in _states(targets, cells)
    ]
    order = sorted(cells, key=lambda key: [rank[s] for rank, s in zip(ranks, key, strict=True)])
    return {states if len(targets) > 1 else states[0]: cells[states] for states in order}


def _states(targets: Sequence[Expr], seen: Iterable[tuple[State, ...]]) -> list[list[State]]:
    return [
        in_order(dict.fromkeys([*(target.states or ()), *(states[axis] for states in seen)]))
        for axis, target in enumerate(targets)
    ]


class _ByCases(Question):
    """A question with a row for each case of some variables.

    With decisions, each row is the question with that case after its bar, where an action is taken
    and not observed.
    """

    by: tuple[Expr, ...]
    given: Expr

    def has_decisions(self) -> bool:
        return bool(decisions_in(self.expressions()))

    def acted(self, knowledge: Knowledge, domain: Domain) -> Self:
        return self if self.has_decisions() else super().acted(knowledge, domain)

    def condition(self, case: Sequence[State]) -> Expr:
        return all_of(*map(event_for, self.by, case), self.given)

    def named(self, case: Sequence[State]) -> dict[str, State]:
        return dict(zip(map(repr, self.by), case, strict=True))

    def decided_cases(self, knowledge: Knowledge, domain: Domain) -> dict[tuple[State, ...], bool]:
        """Each case that some actions could give, and whether it can happen with the condition."""
        by = rewritten(self.by, interventions(self.given)[0])
        cases = weigh(by, Evidence({}), domain).chances()
        axes = _states(self.by, cases)
        require_cells(math.prod(map(len, axes)))
        found = {
            case: case in cases and bool(possible([], self.condition(case), knowledge, domain))
            for case in itertools.product(*axes)
        }
        if not any(found.values()):
            raise self.no_rows()
        return found

    def no_rows(self) -> UndefinedError:
        return UndefinedError(
            f"the condition ({self.given!r}) has probability 0, so no row is defined"
        )


def _answered(question: Question, knowledge: Knowledge, domain: Domain) -> Any:
    return question.acted(knowledge, domain).answer(knowledge, domain).value


class TableOf(_ByCases):
    """A distribution for each combination of the states of `by`, from their joint distribution."""

    def __init__(
        self, *targets: Operand, by: Expr | Iterable[Expr] = (), given: Given = None
    ) -> None:
        self.targets = tuple(map(lift, targets))
        self.by = tuple(spread([by]))
        self.given = as_condition(given)

    def __repr__(self) -> str:
        after = ", ".join(repr(part) for part in (*self.by, self.given) if part.flags)
        return f"table({', '.join(map(repr, self.targets))}{after_bar(after)})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        if any(part.flags & STATED for part in self.expressions()):
            return Tabulated(list(self._stated_rows(knowledge, domain)))
        if self.has_decisions():
            return Tabulated(list(self._decided_rows(knowledge, domain)))
        *parts, given = settled([*self.by, *self.targets, self.given], domain)
        split = len(self.by)
        by, targets = parts[:split], parts[split:]
        single = len(targets) == 1 and is_event(targets[0])
        targets = [as_event(targets[0])] if single else targets
        weights = weigh([*by, *targets], evidence(given), domain)
        cases: dict[tuple[State, ...], dict[tuple[State, ...], Number]] = {}
        for states, weight in weights.cells.items():
            cases.setdefault(states[:split], {})[states[split:]] = weight
        axes = _states(by, cases)
        require_cells(math.prod(map(len, axes)))
        rows = []
        for key in itertools.product(*axes):
            case = cases.get(key, {})
            total = sum(case.values())
            value: State = None
            if not domain.decide(compare(weights.number(total), "=")):
                domain.nonzero(weights.number(total))
                shares = {states: weights.number(w, total) for states, w in case.items()}
                value = shares.get((True,), 0) if single else arranged(targets, shares)
            rows.append(CaseRow(self.named(key), value))
        if all(row.value is None for row in rows):
            raise self.no_rows()
        return Tabulated(rows)

    def _decided_rows(self, knowledge: Knowledge, domain: Domain) -> Iterator[CaseRow]:
        single = len(self.targets) == 1 and is_event(self.targets[0])
        for case, can_happen in self.decided_cases(knowledge, domain).items():
            given = self.condition(case)
            row = (
                ValueOf(Prob(self.targets[0], given))
                if single
                else DistributionOf(*self.targets, given=given)
            )
            value = _answered(row, knowledge, domain) if can_happen else None
            yield CaseRow(self.named(case), value)

    def _stated_rows(self, knowledge: Knowledge, domain: Domain) -> Iterator[CaseRow]:
        single = len(self.targets) == 1 and is_event(self.targets[0])
        targets = [as_event(self.targets[0])] if single else self.targets
        for key in itertools.product(*map(states_of, self.by)):
            try:
                cells = _stated(targets, self.condition(key), knowledge, domain)
            except UndefinedError:
                cells = {}
            if cells or OTHER not in key:
                value = cells.get(True) if single else cells or None
                yield CaseRow(self.named(key), value)


class ByCase(_ByCases):
    """A mean or a variance given each possible value of some variables."""

    def __init__(self, term: Expr, by: Expr | Iterable[Expr]) -> None:
        if not isinstance(term, Measure):
            raise MisuseError(f"expected a term such as Mean(x), not {term!r}")
        self.symbol, self.by = term.symbol, tuple(spread([by]))
        self.target, self.given = term.args

    def __repr__(self) -> str:
        after = ", ".join(repr(part) for part in (*self.by, self.given) if part.flags)
        return f"{self.symbol}({self.target!r} | {after})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        rows = []
        for case in self._cases(knowledge, domain):
            row = ValueOf(Measure(self.symbol, self.target, self.condition(case)))
            value = _answered(row, knowledge, domain)
            rows.append(CaseRow(self.named(case), value, self.symbol))
        return Tabulated(rows)

    def _cases(self, knowledge: Knowledge, domain: Domain) -> list[tuple[State, ...]]:
        if self.has_decisions():
            cases = self.decided_cases(knowledge, domain)
            return [case for case, can_happen in cases.items() if can_happen]
        found = DistributionOf(*self.by, given=self.given).answer(knowledge, domain)
        if not isinstance(found, Distribution):
            raise OutOfReachError("the statements leave the cases open; ask about one at a time")
        outcomes = (case for case, chance in found.value.items() if chance != 0)
        return [case if len(self.by) > 1 else (case,) for case in outcomes]
