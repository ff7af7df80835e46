"""`plot`: another question's answer over a range of one symbol or two, with what a chart of it needs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Self, TypeAlias

from exactprob import limits
from exactprob.algebra.balls import infinity
from exactprob.algebra.conditions import every, formulas_in, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import NumberLike, exact
from exactprob.algebra.formula import Formula, Number, Symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.decisions.acting import utility_sign
from exactprob.errors import (
    InputError,
    MisuseError,
    OpenSymbolError,
    UndefinedError,
    listing,
)
from exactprob.libraries import sympy
from exactprob.model import operations as ops
from exactprob.model.actions import Decision
from exactprob.model.expression import RANDOM, Apply, Expr, Values, as_number, lift, spread
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import State, spell_state
from exactprob.questions.base import AboutFormula, Change, LeavesDecisions, Question
from exactprob.questions.decisions import BestAction, Worth, symbols_behind
from exactprob.questions.plot_axes import Extent, axis_of, shortfall, within
from exactprob.questions.plot_lines import NamedLines, profiled
from exactprob.questions.sensitivity import Symbols, as_symbols
from exactprob.questions.shapes import Cdf, Density
from exactprob.questions.values import ByCase, ValueOf
from exactprob.results.kinds import Distribution, Result, Shape, Tabulated, Value, rows_of
from exactprob.results.plots import Contest, Plotted
from exactprob.results.rows import ActionRow, CaseRow

Ranges: TypeAlias = Mapping[
    Symbol, tuple[NumberLike | Formula, NumberLike | Formula] | range | None
]

VALUE_AXIS = "value"
_QUANTITIES: Mapping[type[Question], str] = {
    BestAction: "expected utility",
    Worth: "value of the information",
}


class Plot(LeavesDecisions, AboutFormula):
    """A term, or a question such as `BestAction` or `Worth`, drawn over one symbol or two.

    `over` may give each symbol a range: a pair of ends, or a `range` of whole numbers. `log` names
    the symbols, or "value", that get a log scale. A comparison also marks its threshold.

    >>> import pathlib
    >>> import sympy
    >>> p = sympy.Symbol("p")
    >>> ep.ask(ep.Plot(ep.Prob(ep.binomial(2, p) == 1), over=p)).save("curve.svg")
    >>> "<svg" in pathlib.Path("curve.svg").read_text()
    True
    """

    subject: Question
    title: str  # of the subject, before any values went in
    heading: str  # of the chart
    threshold: Expr | None
    threshold_name: str
    extents: Mapping[Symbol, Extent]
    log: frozenset[object]
    held: Values
    present: Values
    is_averaged: bool = False  # whether the subject uses the priors

    def __init__(
        self,
        subject: Expr | Question,
        over: Symbols | Ranges,
        *,
        log: Symbol | str | Iterable[Symbol | str] = (),
    ) -> None:
        heading, (subject, threshold) = repr(subject), _sides(subject)
        bound, scales = as_symbols(spread([over])), frozenset(spread([log]))
        if len(bound) > 2 or len(set(bound)) < len(bound):
            raise InputError("a plot is over one symbol, or two different ones")
        if others := scales - {*bound, VALUE_AXIS}:
            raise InputError(
                f"a log scale is for {listing([*map(str, bound), VALUE_AXIS])}, "
                f"not for {listing(sorted(map(str, others)))}"
            )
        ranges = over.items() if isinstance(over, Mapping) else ()
        self._fill(
            subject=subject,
            title=repr(subject),
            heading=heading,
            threshold=threshold,
            threshold_name="the right side"
            if repr(threshold) == repr(subject)
            else repr(threshold),
            bound=bound,
            extents={name: _extent(ends) for name, ends in ranges if ends is not None},
            log=scales,
            held={},
            present={},
        )

    def __repr__(self) -> str:
        return f"plot {self.heading} over {listing(self.bound)}"

    def titled(self, heading: str) -> Self:
        """The same plot under other words."""
        title = heading if self.threshold is None else self.title
        return self._replace(heading=heading, title=title)

    def averaging(self, subject: Question) -> Self:
        """The plot of a subject that averages over the priors of the symbols that are not drawn."""
        return self._replace(subject=subject, is_averaged=True)

    def expressions(self) -> list[Expr]:
        return [*self.subject.expressions(), *([] if self.threshold is None else [self.threshold])]

    def mapped(self, change: Change) -> Self:
        threshold = None if self.threshold is None else change(self.threshold)
        return self._replace(subject=self.subject.mapped(change), threshold=threshold)

    def unknowns(self) -> tuple[Symbol, ...]:
        """A density or a cdf brings a letter of its own."""
        return () if isinstance(self.subject, Density | Cdf) else self.bound

    def with_values(self, values: Values, knowledge: Knowledge) -> tuple[Self, Knowledge]:
        """A value for a symbol that is drawn marks the base case."""
        held = {name: value for name, value in values.items() if name not in self.bound}
        present = {name: value for name, value in values.items() if name in self.bound}
        question, knowledge = super().with_values(held, knowledge)
        marked = question._replace(held={**self.held, **held}, present={**self.present, **present})
        return marked, knowledge

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        """A symbol that is neither drawn nor averaged over is held at its present value."""
        priors = {
            n: draw
            for n, draw in knowledge.priors.items()
            if self.is_averaged and n not in self.bound
        }
        present = {name: value for name, value in knowledge.present.items() if name not in priors}
        held = sorted(
            symbols_behind(self.subject, knowledge) & present.keys() - set(self.bound), key=str
        )
        if held:
            ledger.note(f"held at the present value: {listing(map(str, held))}")
        plot, knowledge = self.with_values(
            {**present, **self.present}, replace(knowledge, priors=priors)
        )
        part = ledger.domain.at(plot.held).narrowed(
            *map(within, self.extents, self.extents.values())
        )
        result, provisos = with_provisos(part, plot._drawn, knowledge)
        ledger.absorb(provisos)
        return result

    def _drawn(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        asked: Domain = ledger.domain
        try:
            result, formulas = self._lines(knowledge, ledger)
        except OpenSymbolError:
            if len(self.bound) > 1 or not asked.is_count(self.bound[0]):
                raise
            result, formulas = None, {}  # no formula is known, so each count is asked in turn
        self._require_numbers(formulas.values())
        asked = asked.narrowed(*ledger.domain.given)
        axes = [axis_of(name, asked, name in self.log) for name in self.bound]
        needs = [*ledger.domain.about(self.bound), *ledger.domain.conditions()]
        needs += result.scope.conditions if result else ()
        allowed = every(c for c in needs if symbols_of(formulas_in(c)) <= set(self.bound))
        plotted = Plotted(
            self.heading,
            _QUANTITIES.get(type(self.subject), self.title),
            axes,
            VALUE_AXIS in self.log,
            formulas,
            allowed,
            self.held,
            self.present,
            self._contest(knowledge),
            {},
            (),
        )
        if len(axes) == 1:
            plotted = profiled(plotted, cache(partial(self._lines_at, knowledge, asked)), ledger)
        elif len(formulas) > 1 and not plotted.contest:
            raise InputError(
                f"{self.title} has several values, and a map shows one; ask for one of them, "
                "or plot over one symbol"
            )
        notes = [
            n for a in axes if a.name in self.extents for n in shortfall(a, self.extents[a.name])
        ]
        return replace(result or _listed(plotted), plot=plotted).noting(*notes)

    def _lines(self, knowledge: Knowledge, ledger: Ledger) -> tuple[Result, NamedLines]:
        def answered(question: Question) -> Result:
            return question.acted(knowledge, ledger).answer(knowledge, ledger)

        result = answered(self.subject)
        lines = _named_values(result, self.title)
        if isinstance(result, Shape) and not set(result.names) <= set(self.bound):
            names = listing(map(str, result.names))
            raise InputError(f"{self.title} is a formula in {names}, so it is drawn over {names}")
        if self.threshold is not None:
            lines |= _named_values(answered(ValueOf(self.threshold)), self.threshold_name)
        limits.require(len(lines), limits.DRAWN_LINES, "this has {} lines", "ask for fewer")
        return result, lines

    def _lines_at(self, knowledge: Knowledge, domain: Domain, place: Number) -> NamedLines:
        """What the model itself gives at one value of the symbol, where a formula may not."""
        point = {self.bound[0]: place}
        if truth_at(every(domain.constraints), point) is False or not self.unknowns():
            return {}
        try:
            plot, knowledge = self._replace(bound=()).with_values(point, knowledge)
            lines = plot._lines(knowledge, Ledger(domain.at(point)))[1]
        except OpenSymbolError:
            raise
        except (InputError, UndefinedError):
            return {}
        self._require_numbers(lines.values())
        return lines

    def _require_numbers(self, values: Iterable[Number]) -> None:
        if names := sorted(map(str, symbols_of(values) - set(self.bound))):
            raise OpenSymbolError(
                f"to draw this, give {listing(names)} a value, as in `with {names[0]} = ...`"
            )

    def _contest(self, knowledge: Knowledge) -> Contest | None:
        subject = self.subject
        if self.threshold is not None:
            return "threshold"
        if isinstance(subject, BestAction):
            return "best"
        is_mean = isinstance(subject, ByCase) and subject.symbol == "E"
        if isinstance(subject, ByCase) and is_mean and _are_decisions(subject.by):
            sign = utility_sign(subject.targets[0], knowledge)
            if sign:
                return "highest" if sign > 0 else "lowest"
        return None


def _are_decisions(variables: Iterable[Expr]) -> bool:
    return all(isinstance(variable, Decision) for variable in variables)


def _sides(subject: Expr | Question) -> tuple[Question, Expr | None]:
    """The question to draw, and any threshold that it is compared with."""
    term = subject.expression if isinstance(subject, ValueOf) else subject
    if isinstance(term, Question):
        return term, None
    term = lift(term)
    if isinstance(term, Apply) and term.op in ops.COMPARISONS.values() and not term.flags & RANDOM:
        value, threshold = sorted(term.args, key=lambda side: not side.flags)
        return ValueOf(as_number(value)), as_number(threshold)
    return ValueOf(term if term.flags & RANDOM else as_number(term)), None


def _extent(ends: tuple[NumberLike | Formula, NumberLike | Formula] | range) -> Extent:
    if isinstance(ends, range) and ends.step == 1:
        return ends
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise MisuseError(f"expected two ends such as (0, 1), or range(1, 21), not {ends!r}")
    low, high = (end if isinstance(end, Formula) else exact(end) for end in ends)
    return low, high


def _named_values(result: Result, title: str) -> NamedLines:
    """The numbers in an answer, each under the name that its line gets."""
    found: dict[str, object] = {}
    for row in rows_of(result):
        if isinstance(row, ActionRow):
            found[spell_state(row.action)] = row.utility
        elif isinstance(row, CaseRow) and isinstance(row.value, dict):
            found |= {f"{spell_state(s)} | {_case(row.given)}": p for s, p in row.value.items()}
        elif isinstance(row, CaseRow) and row.value is not None:
            found[_case(row.given)] = row.value
    if isinstance(result, Distribution):
        found = {spell_state(state): chance for state, chance in result.value.items()}
    if isinstance(result, Value) and not found:
        found = {title: result.value}
    lines = {name: _number(value) for name, value in found.items()}
    if not lines or None in lines.values():
        raise InputError(f"{title} is not a number or a table of numbers, so it cannot be drawn")
    return {name: value for name, value in lines.items() if value is not None}


def _number(value: object) -> Number | None:
    if isinstance(value, Number):
        return value
    if getattr(value, "is_infinite", False):
        return infinity() if value == sympy.oo else -infinity()
    return None


def _case(given: Mapping[str, State]) -> str:
    return ", ".join(f"{name} = {spell_state(state)}" for name, state in given.items())


def _listed(plot: Plotted) -> Result:
    """The answer of a plot that has no formula: its values, count by count."""
    rows = []
    for name, line in plot.profiles.items():
        case: dict[str, State] = {"line": name} if len(plot.profiles) > 1 else {}
        rows += [
            CaseRow({**case, str(plot.axes[0].name): count}, value, "value")
            for count, value in line.points.items()
        ]
    return Tabulated(rows)
