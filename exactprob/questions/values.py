"""The everyday questions: a value, a distribution, a conditional table."""

import itertools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self, cast

from exactprob.algebra.balls import infinity, require_digits
from exactprob.algebra.conditions import Condition, Truth, compare, conjuncts, is_zero
from exactprob.algebra.formula import Formula, Number, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.significant import Rounding
from exactprob.algebra.solutions import Range
from exactprob.errors import (
    EndlessError,
    MisuseError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference.evaluate import extended, given_each, settled
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.posterior import averages, joint, weigh
from exactprob.inference.updates import interventions
from exactprob.libraries import Deferred, sympy
from exactprob.limits import OutOfTimeError
from exactprob.model import operations as ops
from exactprob.model.actions import Update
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
    operands,
    spread,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import require_cells
from exactprob.model.measures import Given, Independence, Measure, Prob, Term, as_condition, odds_of
from exactprob.model.states import OTHER, Computed, Kind, State, in_order
from exactprob.model.traversal import rewritten, walk
from exactprob.questions.base import (
    AboutExpression,
    AboutVariables,
    Change,
    Question,
    bar,
    undecided,
)
from exactprob.results.kinds import Depends, Distribution, Result, Shape, Tabulated, Value, Verdict
from exactprob.results.rows import CaseRow, StateRow

if TYPE_CHECKING:
    from exactprob.beliefs import event_probabilities
    from exactprob.decisions import acting, turns
    from exactprob.inference import boundary_cases, digits_first
    from exactprob.questions import shapes, stated
else:
    stated = Deferred("exactprob.questions.stated")
    acting = Deferred("exactprob.decisions.acting")
    turns = Deferred("exactprob.decisions.turns")
    shapes = Deferred("exactprob.questions.shapes")
    boundary_cases = Deferred("exactprob.inference.boundary_cases")
    event_probabilities = Deferred("exactprob.beliefs.event_probabilities")
    digits_first = Deferred("exactprob.inference.digits_first")

_ONLY_DIGITS = ("the digits are proved; --full works out the exact fractions",)


class ValueOf(AboutExpression):
    """Arithmetic or a comparison over `Prob`, `Mean` and the like."""

    def __init__(self, expression: Operand) -> None:
        self._fill(expression=lift(expression))

    def __repr__(self) -> str:
        return repr(self.expression)

    def out_of_time(self, error: OutOfTimeError) -> Result:
        if self.expression.kind is Kind.EVENT and self.expression.flags & STATED:
            return undecided(error)
        raise error

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        expression = self.expression
        if expression.flags & STATED and not expression.flags & RANDOM:
            result = stated.stated_value(expression, knowledge, ledger)
        elif expression.kind is Kind.EVENT:
            truth = ledger.plainest(boundary_cases.truth_of_claim(expression, ledger))
            result = verdict(not _is_only_where_undefined(truth, ledger.domain) and truth)
        else:
            result = Value(_value(expression, ledger))
        if expression.kind is Kind.EVENT:
            return result.noting(*readings(expression))
        if odds_of(expression) is not None and isinstance(result.value, int | Fraction):
            return result.noting(*quoted(Fraction(result.value)))
        return result

    def answer_in_digits(self, rounding: Rounding, ledger: Ledger) -> Result | None:
        term = self.expression
        if not (isinstance(term, Measure) and digits_first.is_slow_measure(term)):
            return None
        found = digits_first.measure(term, ledger, rounding)
        return None if found is None else Value(found, notes=_ONLY_DIGITS)


def _value(expression: Expr, ledger: Ledger) -> Computed:
    value = extended(expression, ledger)
    require_digits(value)
    if isinstance(value, Formula) and value in (infinity(), -infinity()):
        return sympy.oo if value == infinity() else -sympy.oo
    return value


def _is_only_where_undefined(truth: Truth, domain: Provisos) -> bool:
    """As p = 1 is, beside a condition whose probability is 1 - p."""
    if isinstance(truth, bool) or not domain.divisors:
        return False
    return domain.defined().narrowed(truth).is_empty()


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


class DistributionOf(AboutVariables):
    """The distribution of a variable, or the joint distribution of several.

    >>> roll = ep.die(6)
    >>> ep.ask(ep.DistributionOf(roll, given=roll > 4)).value
    {5: Fraction(1, 2), 6: Fraction(1, 2)}
    """

    def __init__(self, *targets: Operand, given: Given = None) -> None:
        self._fill(targets=tuple(map(lift, targets)), given=as_condition(given))

    def __repr__(self) -> str:
        return f"P({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if any(part.flags & STATED for part in self.expressions()):
            cells, needed = _stated(self.targets, self.given, knowledge, ledger)
            if not any(isinstance(p, Range) for p in cells.values()):
                return Distribution(cells).provided(needed)
            return Tabulated([StateRow(s, p) for s, p in cells.items()]).provided(needed)
        *targets, given = settled([*self.targets, self.given], ledger)
        try:
            return Distribution(distribution(targets, evidence(given), ledger))
        except EndlessError:
            [target, *others] = targets
            if others or target.kind is not Kind.NUMBER:
                raise
            if not averages.Posterior(targets, evidence(given), ledger).is_whole():
                raise
            return shapes.mass_formula(target, given, knowledge, ledger)

    def answer_in_digits(self, rounding: Rounding, ledger: Ledger) -> Result | None:
        condition = evidence(self.given)
        if not digits_first.is_slow(self.targets, condition):
            return None
        found: Any = digits_first.joint(self.targets, condition, ledger, rounding)
        return Distribution(arranged(self.targets, found), notes=_ONLY_DIGITS) if found else None


def _stated(
    targets: Sequence[Expr], given: Expr, knowledge: Knowledge, ledger: Ledger
) -> tuple[dict[State, Any], list[Condition]]:
    """The value or range of each outcome's probability, and what those need of the symbols."""
    cells = {}
    needed: list[Condition] = []
    for states in itertools.product(*map(event_probabilities.states_of, targets)):
        event = all_of(map(event_probabilities.event_for, targets, states))
        result = stated.stated_value(Prob(event, given), knowledge, ledger)
        value = result.value
        needed += result.scope.conditions
        if OTHER not in states or value != 0:
            cells[states if len(targets) > 1 else states[0]] = value
    return cells, list(dict.fromkeys(needed))


def after_bar(text: str) -> str:
    return f" | {text}" if text else ""


def distribution(targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> dict[State, Number]:
    return arranged(targets, joint(targets, given, ledger))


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


class _ByCases(AboutVariables):
    """A question with a row for each case of some variables.

    With decisions, each row is the question with that case after its bar, where an action is taken
    and not observed.
    """

    by: tuple[Expr, ...]

    def subjects(self) -> list[Expr]:
        return [*self.targets, *self.by]

    def mapped(self, change: Change) -> Self:
        return super().mapped(change)._replace(by=tuple(map(change, self.by)))

    def has_decisions(self) -> bool:
        return bool(turns.decisions_in(self.expressions()))

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        return self if self.has_decisions() else super().acted(knowledge, ledger)

    def has_revision(self) -> bool:
        """Whether Jeffrey's rule is used. It comes after all findings, a row's case among them."""
        return any(isinstance(part, Update) for part in interventions(self.given)[1])

    def condition(self, case: Sequence[State]) -> Expr:
        return all_of(*map(event_probabilities.event_for, self.by, case), self.given)

    def named(self, case: Sequence[State]) -> dict[str, State]:
        return dict(zip(map(repr, self.by), case, strict=True))

    def decided_cases(self, knowledge: Knowledge, ledger: Ledger) -> dict[tuple[State, ...], bool]:
        """Each case that some actions could give, and whether it can happen with the condition."""
        by = rewritten(self.by, interventions(self.given)[0])
        cases = weigh(by, Evidence({}), ledger).chances()
        axes = _states(self.by, cases)
        require_cells(math.prod(map(len, axes)))
        found = {
            case: case in cases
            and bool(acting.possible([], self.condition(case), knowledge, ledger))
            for case in itertools.product(*axes)
        }
        if not any(found.values()):
            raise self.no_rows()
        return found

    def no_rows(self) -> UndefinedError:
        return UndefinedError(
            f"the condition ({self.given!r}) has probability 0, so no row is defined"
        )


def _answered(question: Question, knowledge: Knowledge, ledger: Ledger) -> Result:
    return question.acted(knowledge, ledger).answer(knowledge, ledger)


class TableOf(_ByCases):
    r"""A conditional table: the distribution of the targets for each combination of the states of `by`.

    >>> model = ep.parse("X ~ die(2)\nY ~ die(X)")
    >>> model.ask(ep.TableOf(model["X"], by=model["Y"])).rows[0]["value"]
    {1: Fraction(2, 3), 2: Fraction(1, 3)}
    """

    def __init__(
        self, *targets: Operand, by: Expr | Iterable[Expr] = (), given: Given = None
    ) -> None:
        self._fill(
            targets=tuple(map(lift, targets)), by=tuple(spread([by])), given=as_condition(given)
        )

    def __repr__(self) -> str:
        after = ", ".join(repr(part) for part in (*self.by, self.given) if part.flags)
        return f"table({', '.join(map(repr, self.targets))}{after_bar(after)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if any(part.flags & STATED for part in self.expressions()):
            return self._stated_table(knowledge, ledger)
        if self.has_decisions():
            return self._row_by_row(self.decided_cases(knowledge, ledger), knowledge, ledger)
        if self.has_revision():
            return self._row_by_row(self._revised_cases(ledger), knowledge, ledger)
        *parts, given = settled([*self.by, *self.targets, self.given], ledger)
        split = len(self.by)
        by, targets = parts[:split], parts[split:]
        single = len(targets) == 1 and is_event(targets[0])
        targets = [as_event(targets[0])] if single else targets
        weights = weigh([*by, *targets], evidence(given), ledger)
        cases: dict[tuple[State, ...], dict[tuple[State, ...], Number]] = {}
        for states, weight in weights.cells.items():
            cases.setdefault(states[:split], {})[states[split:]] = weight
        axes = _states(by, cases)
        require_cells(math.prod(map(len, axes)))
        for axis in axes:
            ledger.tell_apart(axis)
        rows = []
        for key in itertools.product(*axes):
            case = cases.get(key, {})
            total = sum(case.values())
            value: Computed = None
            if not ledger.domain.decide(compare(weights.number(total), "=")):
                ledger.nonzero(weights.number(total))
                shares = {states: weights.number(w, total) for states, w in case.items()}
                value = shares.get((True,), 0) if single else arranged(targets, shares)
            rows.append(CaseRow(self.named(key), value))
        if all(row.value is None for row in rows):
            raise self.no_rows()
        return Tabulated(rows)

    def _revised_cases(self, ledger: Ledger) -> dict[tuple[State, ...], bool]:
        """Each case, and whether it can happen before Jeffrey's rule is used."""
        seen = (part for part in operands(ops.AND, self.given) if not isinstance(part, Update))
        *by, given = settled([*self.by, all_of(seen)], ledger)
        cases = weigh(by, evidence(given), ledger).chances()
        axes = _states(by, cases)
        require_cells(math.prod(map(len, axes)))
        return {case: case in cases for case in itertools.product(*axes)}

    def _row_by_row(
        self, cases: dict[tuple[State, ...], bool], knowledge: Knowledge, ledger: Ledger
    ) -> Result:
        """Each row as the question with its case after the bar."""
        single = len(self.targets) == 1 and is_event(self.targets[0])
        rows, obstacle = [], self.no_rows()
        for case, can_happen in cases.items():
            given, value = self.condition(case), None
            row = (
                ValueOf(Prob(self.targets[0], given))
                if single
                else DistributionOf(*self.targets, given=given)
            )
            try:
                value = _answered(row, knowledge, ledger).value if can_happen else None
            except OpenSymbolError:
                raise
            except UndefinedError as error:  # the case rules out a state that the rule weights
                if not self.has_revision():
                    raise
                obstacle = error
            rows.append(CaseRow(self.named(case), value))
        if all(row.value is None for row in rows):
            raise obstacle
        return Tabulated(rows)

    def _stated_table(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        rows = []
        needed: list[Condition] = []
        single = len(self.targets) == 1 and is_event(self.targets[0])
        targets = [as_event(self.targets[0])] if single else self.targets
        for key in itertools.product(*map(event_probabilities.states_of, self.by)):
            try:
                cells, own = _stated(targets, self.condition(key), knowledge, ledger)
                needed += own
            except OpenSymbolError:
                raise
            except UndefinedError:
                cells = {}
            if cells or OTHER not in key:
                value = cells.get(True) if single else cells or None
                rows.append(CaseRow(self.named(key), value))
        return Tabulated(rows).provided(list(dict.fromkeys(needed)))


class ByCase(_ByCases):
    """A mean or a variance given each possible value of some variables.

    >>> x = ep.die(2, name="X")
    >>> [row["value"] for row in ep.ask(ep.ByCase(ep.Mean(ep.die(x)), x)).rows]
    [Fraction(1, 1), Fraction(3, 2)]
    """

    symbol: str

    def __init__(self, term: Expr, by: Expr | Iterable[Expr]) -> None:
        if not isinstance(term, Measure):
            raise MisuseError(f"expected a term such as Mean(x), not {term!r}")
        self._fill(
            symbol=term.symbol, by=tuple(spread([by])), targets=(term.target,), given=term.given
        )

    def __repr__(self) -> str:
        after = ", ".join(repr(part) for part in (*self.by, self.given) if part.flags)
        return f"{self.symbol}({self.targets[0]!r} | {after})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        rows = []
        needed: list[Condition] = []
        try:
            cases = self._cases(knowledge, ledger)
        except EndlessError:
            return self._formula(ledger)
        for case in cases:
            row = ValueOf(Measure(self.symbol, self.targets[0], self.condition(case)))
            result = _answered(row, knowledge, ledger)
            needed += result.scope.conditions
            rows.append(CaseRow(self.named(case), result.value, self.symbol))
        return Tabulated(rows).provided(list(dict.fromkeys(needed)))

    def _formula(self, ledger: Ledger) -> Result:
        """In the variables' own names, where they have too many values for a table."""
        texts = [repr(part) for part in self.by]
        spelled = [t if t.isidentifier() else f"X{i + 1}" for i, t in enumerate(texts)]
        names = [name for text in spelled for name in symbol(text).symbols]
        *by, target, given = settled([*self.by, self.targets[0], self.given], ledger)
        value = given_each(Measure(self.symbol, target, given), by, names, ledger)
        pairs = zip(spelled, texts, strict=True)
        return Value(
            value, notes=[f"{name} stands for {text}" for name, text in pairs if name != text]
        )

    def _cases(self, knowledge: Knowledge, ledger: Ledger) -> list[tuple[State, ...]]:
        if self.has_decisions():
            cases = self.decided_cases(knowledge, ledger)
            return [case for case, can_happen in cases.items() if can_happen]
        found = DistributionOf(*self.by, given=self.given).answer(knowledge, ledger)
        if isinstance(found, Shape):
            raise EndlessError("its cases are endless")
        if not isinstance(found, Distribution):
            raise OutOfReachError("the statements leave the cases open; ask about one at a time")
        outcomes = (case for case, chance in found.value.items() if chance != 0)
        return [cast(tuple[State, ...], case) if len(self.by) > 1 else (case,) for case in outcomes]
