"""Questions about a network with interval entries, whose answers are ranges."""

from collections.abc import Sequence

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.decisions.acting import term_acted
from exactprob.decisions.turns import decisions_in
from exactprob.model import operations as ops
from exactprob.model.expression import (
    ACTION,
    RANDOM,
    STATED,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    Values,
    constant,
    is_event,
)
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.states import State
from exactprob.model.traversal import walk
from exactprob.questions.base import AboutExpression, Question
from exactprob.questions.by_cells import Around, ByCells, Tabular
from exactprob.questions.decisions import Worth, symbols_behind
from exactprob.questions.over_priors import OverPriors
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import (
    Interval,
    Result,
    Tabulated,
    Value,
    Verdict,
)
from exactprob.results.rows import MarginalRangeRow, Row, StateRow
from exactprob.sensitivity.ranges import range_of, span_of


def over_intervals(question: Question, knowledge: Knowledge, values: Values) -> Question:
    """With any other symbol open, the answer stays a formula, in which each entry has its own name."""
    if any(root.flags & STATED for root in question.expressions()):
        return question
    names = symbols_behind(question, knowledge).difference(values)
    if isinstance(question, OverPriors):
        names = names.difference(knowledge.priors)
    if not names or not names <= knowledge.intervals:
        return question
    if type(question) is ValueOf and not question.expression.flags & RANDOM:
        return _RangedValue(question.expression)
    if isinstance(question, Worth | OverPriors):
        return _RangedFormula(question)
    if isinstance(question, Tabular):
        return _RangedCells(question)
    return question


class _RangedCells(ByCells[Number | Range]):
    def outline(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        """In the middle no interval entry is 0, so everything that can happen does."""
        roots = self.expressions()
        if decisions_in(roots) or any(root.flags & SYMBOLIC for root in _constants(roots)):
            return super().outline(knowledge, ledger)
        middle = {name: knowledge.present[name] for name in symbols_in(roots)}
        return self.inner.rewritten({}, middle).answer(knowledge, Ledger(ledger.domain.at(middle)))

    def cell(self, term: Expr, knowledge: Knowledge, ledger: Ledger) -> Number | Range:
        found = range_of(
            term_acted(term, knowledge, ledger) if term.flags & ACTION else term, ledger
        )
        ledger.note(*found.notes)
        return found.value

    def distribution(self, cells: dict[State, Number | Range]) -> Result:
        return Tabulated([StateRow(outcome, span) for outcome, span in cells.items()])

    def marginal(self, name: str, cells: dict[State, Number | Range]) -> list[Row]:
        return [MarginalRangeRow(state, span, name) for state, span in cells.items()]


def _constants(roots: Sequence[Expr]) -> list[Expr]:
    """Outside the tables. A symbol there can change which values are possible."""
    return [node for node in walk(roots) if isinstance(node, Const)]


class _RangedFormula(Around):
    """For a question whose value is found only as a formula in the entries."""

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        found = self.inner.answer(knowledge, ledger)
        if isinstance(found, Value) and isinstance(found.value, Formula):
            return range_of(constant(found.value), ledger).noting(*found.notes)
        if not (isinstance(found, Interval) and symbols_of(found.value[:2])):
            return found
        # An open mechanism: at each value of the entries, both of these ends are reached.
        part = Ledger(ledger.domain.narrowed(*found.scope.conditions))
        lows, highs = (range_of(constant(end), part) for end in found.value[:2] if end is not None)
        ledger.require(part.domain)
        low, high = span_of(lows), span_of(highs)
        span = Range(low.low, high.high, low.low_attained, high.high_attained)
        is_enclosure = any(isinstance(e, Interval) and e.is_enclosure for e in (lows, highs))
        return Interval(span, is_enclosure=is_enclosure, notes=[*lows.notes, *highs.notes])


class _RangedValue(AboutExpression):
    def __init__(self, expression: Expr) -> None:
        self._fill(expression=expression)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        claim = self.expression
        if claim.flags & STATED:
            return _RangedFormula(ValueOf(claim)).answer(knowledge, ledger)
        if not is_event(claim):
            return range_of(claim, ledger)
        relations = (
            sign
            for sign, op in ops.COMPARISONS.items()
            if isinstance(claim, Apply) and claim.op is op
        )
        if (relation := next(relations, "=")) not in ("=", "!="):
            gap = range_of(claim.args[0] - claim.args[1], Ledger(ledger.domain))
            ends = span_of(gap)[:2]
            verdicts = {end is not None and compare(end, relation) for end in ends}
            if None not in ends and len(verdicts) == 1:
                return Verdict(True in verdicts)
        return ValueOf(claim).answer(knowledge, ledger)
