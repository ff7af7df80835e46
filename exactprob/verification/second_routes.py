"""Each kind of answer as claims about a tally, at a few values of any symbols."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import Condition, formulas_in, is_zero, truth_at
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.summands import substitute
from exactprob.errors import ExactProbError, InputError, UndefinedError, listing
from exactprob.inference.evaluate import evaluate, number_or_truth
from exactprob.model import operations as ops
from exactprob.model.expression import (
    MEASURE,
    STATED,
    Const,
    Expr,
    Values,
    all_of,
    apply,
    as_event,
    constant,
    is_event,
    state_at,
)
from exactprob.model.functions import exp
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import (
    Independence,
    Mean,
    Measure,
    Quantile,
    QuantileTerm,
    Regression,
    Term,
    Variance,
)
from exactprob.model.states import Computed, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.questions.base import AboutVariables, Question
from exactprob.questions.modes import Median
from exactprob.questions.shapes import Cdf, Density, Mgf
from exactprob.questions.values import ByCase, DistributionOf, TableOf, ValueOf
from exactprob.questions.whole_network import Marginals
from exactprob.results.kinds import Depends, Distribution, Result, Shape, rows_of
from exactprob.results.rows import CaseRow, MarginalRow
from exactprob.verification.law_checks import check_cdf, check_density, check_mass, check_quantile
from exactprob.verification.run_totals import (
    DisagreementError,
    Frequencies,
    RunOutcome,
    require_equal,
    tally,
)
from exactprob.verification.verdict import OUT_OF_TIME, NoRouteError, Verification

_CHECKED = (ValueOf, DistributionOf, TableOf, ByCase, Marginals, Density, Cdf, Mgf, Median)
_POINTS = 3
_MOST_POINTS = 10  # tried, since the model may not run at some
_TRIES = 300
_CANDIDATES = [*(Fraction(k, 11) for k in range(1, 11)), *range(2, 9)]
_NEAR_ZERO = (Fraction(-1, 4), Fraction(1, 4))
_FURTHER = [-1, 0, 1, *range(9, 101), 1000, *(Fraction(1, 10**k) for k in (2, 3, 4))]


def verify(result: Result) -> Verification:
    """Answer again the question that gave this result, and compare."""
    check = _Check()
    try:
        question, knowledge = _checkable(result)
        conditions = [*knowledge.constraints, *result.scope.domain]
        if not isinstance(result, Depends):
            conditions += result.scope.conditions
        if isinstance(result, Shape):  # its own variable is given values later
            conditions = [
                c for c in conditions if symbols_of(formulas_in(c)).isdisjoint(result.names)
            ]
        check.over(_points(question, conditions), question, result)
        if not check.tallies:
            raise NoRouteError("nothing in it is random")
    except DisagreementError as error:
        return check.verification(False, str(error))
    except NoRouteError as error:
        return Verification(None, None, str(error))
    except limits.OutOfTimeError:
        return OUT_OF_TIME
    except ExactProbError as error:
        return Verification(None, None, error.message)
    except (RecursionError, OverflowError):
        return Verification(None, None, "the model is too deep, or its numbers too large, to run")
    return check.verification(True)


def _checkable(result: Result) -> tuple[Question, Knowledge]:
    if not result.origin:
        raise NoRouteError("there is no answer to check, or its model is not at hand")
    question, knowledge, *_ = result.origin
    if not isinstance(question, _CHECKED):
        raise NoRouteError("this kind of question has none")
    if any(part.flags & STATED for part in question.expressions()):
        raise NoRouteError("stated probabilities give no model to run")
    if any(isinstance(node, Regression) for node in walk(question.expressions())):
        raise NoRouteError("no one run gives a conditional mean such as E(Y | X)")
    return question, knowledge


def _points(question: Question, conditions: Sequence[Condition]) -> Iterator[Values]:
    """Seeded values for the symbols that meet the conditions."""
    asked = symbols_in(question.expressions())
    if not asked:
        yield {}
        return
    names = {c: symbols_of(formulas_in(c)) for c in conditions}
    options = {}
    for name in sorted(asked.union(*names.values()), key=str):
        own = [c for c in conditions if names[c] == {name}]
        options[name] = [v for v in _CANDIDATES if _meets({name: v}, own)] or [
            v for v in _FURTHER if _meets({name: v}, own)
        ]
    generator, found = random.Random(0), list[Values]()
    for _ in range(_TRIES if all(options.values()) else 0):
        limits.time_left()
        point = {name: generator.choice(values) for name, values in options.items()}
        if len(found) < _MOST_POINTS and point not in found and _meets(point, conditions):
            found.append(point)
            yield point


def _meets(point: Values, conditions: Sequence[Condition]) -> bool:
    try:
        return all(truth_at(condition, point) is True for condition in conditions)
    except (ZeroDivisionError, ExactProbError):
        return False


class _Check:
    def __init__(self) -> None:
        self.tallies: list[Frequencies] = []
        self._points: list[Values] = []

    def verification(self, agrees: bool, found: str = "") -> Verification:
        runs = sum(t.size for t in self.tallies if not t.is_exact)
        worlds = sum(t.size for t in self.tallies)
        detail = f"{runs:,} runs" if runs else f"{worlds:,} world{'' if worlds == 1 else 's'}"
        points = [
            listing(f"{name} = {spell(value)}" for name, value in point.items())
            for point in (self._points if agrees else self._points[-1:])
            if point
        ]
        if points:
            detail += f", at {'; '.join(points)}"
        if found:
            detail += f": {found}"
        return Verification("simulation" if runs else "enumeration", agrees, detail)

    def over(self, points: Iterable[Values], question: Question, result: Result) -> None:
        """Check at the first few points where the model runs."""
        obstacle: Exception | None = None
        for point in points:
            before = len(self.tallies)
            self._points.append(point)
            try:
                self._at(point, question.rewritten({}, point), result)
            except (NoRouteError, InputError, UndefinedError) as error:
                obstacle = error
                del self._points[-1], self.tallies[before:]
            if len(self._points) == _POINTS:
                break
        if not self._points:
            raise obstacle or NoRouteError("no values of its symbols were found to try")

    def _at(self, point: Values, question: Question, result: Result) -> None:
        if isinstance(result, Shape):
            self._shape(question, result)
        elif isinstance(question, ValueOf):
            holds = _meets(point, result.scope.conditions)
            claimed = holds if isinstance(result, Depends) else self._claim(result.value)
            self._value(question.expression, claimed)
        elif isinstance(question, DistributionOf) and isinstance(result, Distribution):
            found = self._tally(question.targets, question.given)
            self._distribution(found, result.value, len(question.targets))
        elif isinstance(question, Median):
            middle = Quantile(question.targets[0], Fraction(1, 2), question.given)
            self._value(middle, self._claim(result.value))
        elif isinstance(question, Marginals):
            found = self._tally(question.targets, question.given)
            for place, row in enumerate(rows_of(result)):
                assert isinstance(row, MarginalRow)
                self._distribution(_part(found, slice(place, place + 1)), row.value, 1)
        elif isinstance(question, TableOf):
            self._table(question, result)
        elif isinstance(question, ByCase):
            if not rows_of(result):
                raise NoRouteError("a simulation cannot observe a continuous value")
            for row in _cases(result):
                case = zip(question.by, row.given.values(), strict=True)
                seen = (apply(ops.EQUAL, part, constant(self._claim(s))) for part, s in case)
                term = Measure(question.symbol, question.targets[0], all_of(*seen, question.given))
                self._value(term, self._claim(row.value))

    def _shape(self, question: Question, shape: Shape) -> None:
        if not isinstance(question, AboutVariables) or len(shape.names) != 1:
            raise NoRouteError("only the whole law of one value is simulated")
        [name], formula = shape.names, self._claim(shape.value)

        def claimed(place: Number) -> Number:
            try:
                return substitute(formula, {name: place})
            except ZeroDivisionError:
                raise NoRouteError("the formula has no value at a point that was tried") from None

        if shape.form != "mgf":
            check = {"density": check_density, "cdf": check_cdf, "mass": check_mass}[shape.form]
            check(self._tally(question.targets, question.given), claimed)
            return
        tried = [
            t for t in _NEAR_ZERO if _meets({**self._points[-1], name: t}, shape.scope.conditions)
        ]
        if not tried:
            raise NoRouteError("it is finite at none of the values that were tried")
        for t in tried:
            self._term(
                Measure("E", exp(constant(t) * question.targets[0]), question.given), claimed(t)
            )

    def _claim(self, value: Computed) -> Computed:
        if not isinstance(value, int | Fraction | Formula | str | tuple):
            raise NoRouteError("the answer is not a finite number")
        try:
            return state_at(value, self._points[-1])
        except ZeroDivisionError:
            raise NoRouteError("the formula has no value at a point that was tried") from None

    def _tally(self, targets: Sequence[Expr], given: Expr) -> Frequencies:
        *targets, given = self._settled([*targets, given])
        self.tallies.append(tally(targets, given, seed=len(self.tallies)))
        return self.tallies[-1]

    def _settled(self, roots: Sequence[Expr]) -> list[Expr]:
        """With each term replaced by the engine's value for it, once that has been checked."""
        nodes = walk(roots, lambda node: node.flags & MEASURE and not isinstance(node, Term))
        values = {node: number_or_truth(node, Ledger()) for node in nodes if isinstance(node, Term)}
        for term, value in values.items():
            self._term(term, value)
        return rewritten(roots, {term: constant(value) for term, value in values.items()})

    def _value(self, expression: Expr, claimed: Computed) -> None:
        if isinstance(expression, Term):
            self._term(expression, claimed)
            return
        [found] = self._settled([expression])
        if not isinstance(found, Const):
            raise NoRouteError("its terms do not combine into a value")
        if isinstance(claimed, bool | str | tuple):
            if found.value != claimed:
                raise DisagreementError(f"it is {spell_state(found.value)}")
        else:
            require_equal(found.value, claimed, "it")

    def _term(self, term: Term, claimed: Computed) -> None:
        if isinstance(term, Independence):
            if self._is_independent(term) != claimed:
                raise DisagreementError(f"{term!r} is {spell_state(not claimed)}")
            return
        if isinstance(term, QuantileTerm):
            value, share, given = self._settled(term.args)
            assert isinstance(share, Const)
            check_quantile(self._tally([value], given), share.value, claimed, repr(term))
            return
        if not isinstance(term, Measure):
            raise NoRouteError(f"no run of the model gives {term!r}")
        target, given = self._settled(term.args)
        found = self._tally([target], given)
        if term.symbol == "P":
            found.check_probability((True,), claimed, repr(term))
            return
        if term.symbol == "Var":
            mean = found.mean() if found.is_exact else evaluate(Mean(target, given), Ledger())
            found.check_mean(mean, partial(_variance, target, given), f"E({target!r})")
            found = found.grouped(lambda outcome: ((outcome[0] - mean) ** 2,))
            target = (target - constant(mean)) ** 2
        found.check_mean(claimed, partial(_variance, target, given), repr(term))

    def _is_independent(self, term: Independence) -> bool:
        found = self._tally([*term.each, *term.members], term.given)
        if not found.is_exact:
            raise NoRouteError("it is too large to list, and a simulation cannot show independence")
        for case in _part(found, slice(len(term.each))).weights:
            joint = _within(found, case)
            margins = [_part(joint, slice(k, k + 1)).weights for k in range(term.count)]
            for outcome, weight in joint.weights.items():
                apart = math.prod(m[state,] for m, state in zip(margins, outcome, strict=True))
                if not is_zero(weight * joint.total ** (term.count - 1) - apart):
                    return False
        return True

    def _distribution(
        self, found: Frequencies, cells: Mapping[Computed, Number], width: int
    ) -> None:
        claimed: dict[RunOutcome, Number] = dict.fromkeys(found.weights, 0)
        for state, chance in cells.items():
            outcome = self._claim(state if width > 1 else (state,))
            claimed[outcome] = claimed.get(outcome, 0) + self._claim(chance)
        for outcome, chance in claimed.items():
            name = f"the probability of {', '.join(map(spell_state, outcome))}"
            found.check_probability(outcome, chance, name)

    def _table(self, question: TableOf, result: Result) -> None:
        single = len(question.targets) == 1 and is_event(question.targets[0])
        targets = [as_event(question.targets[0])] if single else question.targets
        found = self._tally([*question.by, *targets], question.given)
        for row in _cases(result):
            case = _within(found, self._claim(tuple(row.given.values())))
            if row.value is None:
                if case.weights:
                    raise DisagreementError("a row that is said to be undefined can happen")
            elif not case.weights:
                continue  # too rare to simulate, or impossible at this point
            elif single:
                case.check_probability((True,), self._claim(row.value), "one row")
            else:
                self._distribution(case, row.value, len(targets))


def _cases(result: Result) -> list[CaseRow]:
    return [row for row in rows_of(result) if isinstance(row, CaseRow)]


def _part(found: Frequencies, places: slice) -> Frequencies:
    return found.grouped(lambda outcome: outcome[places])


def _within(found: Frequencies, case: RunOutcome) -> Frequencies:
    """The rest of each outcome that starts with this case."""
    size = len(case)
    return found.grouped(lambda outcome: outcome[size:] if outcome[:size] == case else None)


def _variance(target: Expr, given: Expr) -> float:
    """The engine's. It only ever widens the margin, where a sample may have missed a heavy tail."""
    try:
        return max(0.0, approximate(evaluate(Variance(target, given), Ledger())))
    except ExactProbError:
        return math.inf
