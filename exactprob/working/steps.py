"""The working for an answer, by the kind of its question."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, cast

from exactprob import limits
from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import Sign, Truth, Whole
from exactprob.algebra.formula import Number, derivative, divide, symbol, symbols_of
from exactprob.algebra.pieces import has_pieces
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import line
from exactprob.errors import InputError, listing
from exactprob.limits import OutOfTimeError
from exactprob.model.expression import STATED, TRUE, Expr, compare, constant
from exactprob.model.measures import Independence, QuantileTerm, Term
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.questions.approximations import ApproximateSearch, Approximation
from exactprob.questions.base import Question, question_of
from exactprob.questions.coherence import Prove
from exactprob.questions.decisions import BestAction, BestPolicy, Worth
from exactprob.questions.modes import Likeliest, Median
from exactprob.questions.searches import Best, Smallest
from exactprob.questions.sensitivity import Maximum, Solve
from exactprob.questions.shapes import Cdf, Density, Mgf
from exactprob.questions.stages import put
from exactprob.questions.values import ByCase, DistributionOf, ValueOf
from exactprob.questions.ways import Ways
from exactprob.results.kinds import (
    Extremum,
    Failure,
    Found,
    Interval,
    Mode,
    Result,
    Shape,
    Value,
    grounds_of,
    points_of,
)
from exactprob.results.working import (
    Calc,
    Equation,
    Listing,
    Opening,
    Step,
    Synopsis,
    joined,
    renamed,
    say,
)
from exactprob.working import (
    approximations,
    bayes,
    cdf_method,
    claims,
    classical_bounds,
    conditioning,
    densities,
    from_statements,
    generating_functions,
    listed_outcomes,
    means,
    methods,
    named_counts,
    other_questions,
    process_rules,
    searches,
    setting,
    transformations,
    unknown_constants,
    ways,
)
from exactprob.working.anatomy import case_of, only, require
from exactprob.working.counting import counting
from exactprob.working.derivation import Derivation, attempt, distinct, is_given
from exactprob.working.factor_steps import elimination
from exactprob.working.multistage import View
from exactprob.working.problem import Goal, Problem, goal_of, is_one_formula, is_same
from exactprob.working.wording import said

VIEWS: dict[str, View] = {
    "table": bayes.table,
    "rule": bayes.rule,
    "odds": bayes.odds,
    "frequencies": bayes.frequencies,
    "joint": listed_outcomes.joint,
    "counting": counting,
    "elimination": elimination,
}
_SECONDS = 5  # working that takes longer is not worth the wait
_MOST_TERMS = 4


def steps_of(text: str, result: Result, view: str | None = None) -> list[Step]:
    """The working for a result. If that is a number, the last equation comes to it."""
    if view is not None and view not in VIEWS:
        raise InputError(f"there is no view called {view}; the views are {listing(list(VIEWS))}")
    steps = [step for book in grounds_of(result).books for step in claims.book_of(book)]
    if result.origin and (question := question_of(result)) and not isinstance(result, Failure):
        working = _Solution(Problem(result.origin.knowledge), text, result, view)
        try:
            with limits.time_limit(_SECONDS):
                worked = distinct(working.of(question))
        except OutOfTimeError:
            worked = [Synopsis(methods.method(question.expressions()))]
        if result.origin.is_changed and any(
            step.general if isinstance(step, Equation) else not isinstance(step, Listing)
            for step in worked
        ):
            starred = renamed(renamed(worked, "P(", "P*("), "E(", "E*(")
            worked = ["A star marks the model as changed by the actions after the bar.", *starred]
        steps += worked
    if (
        isinstance(result, Value)
        and not isinstance(result, Mode | Shape)
        and is_one_formula(result.value)
    ):
        return _concluded(steps, text, result)
    return steps


def _concluded(steps: list[Step], text: str, result: Value) -> list[Step]:
    last = steps[-1] if steps else None
    if isinstance(result, Found | Extremum):
        return steps
    if isinstance(last, Equation) and is_same(last.value, result.value):
        return [
            *steps[:-1],
            last._replace(name=text, general=None if last.general == text else last.general),
        ]
    return [*steps, Equation("so" if steps else "", text, result.value)]


def _at_a_point(goal: Goal, guard: Truth) -> Goal:
    """P(X = 0) for P(X = k), where the guard says that k = 0."""
    if isinstance(guard, Sign) and guard.relation == "=" and len(guard.formula.symbols) == 1:
        [k] = guard.formula.symbols
        if found := line(guard.formula, k):
            point = {constant(symbol(k)): constant(divide(-found[1], found[0]))}
            return replace(goal, target=rewritten([goal.target], point)[0])
    return goal


class _Solution:
    def __init__(self, problem: Problem, text: str, result: Result, view: str | None) -> None:
        self.problem, self.text, self.result, self.view = problem, text, result, view
        self.derivation = Derivation(problem)

    def _with(self, work: Callable[..., list[Step]], *arguments: Any) -> list[Step]:
        return self.derivation.before(partial(work, self.problem, *arguments))

    def of(self, question: Question) -> list[Step]:
        if constants := attempt(partial(unknown_constants.stated_together, self.result.origin)):
            is_one_of_them = not any(part.flags for part in question.expressions())
            return constants if is_one_of_them else [*constants, *self._by_kind(question)]
        steps = self._by_kind(question)
        if steps or not isinstance(
            question, Density | Cdf | Mgf | DistributionOf | Approximation | Median | Likeliest
        ):
            return [*self._constants(question), *steps]
        return [Synopsis(methods.method(question.expressions()))]

    def _by_kind(self, question: Question) -> list[Step]:
        result = self.result
        match question:
            case Prove():
                return []  # the proof is part of the answer
            case BestAction():
                return self._with(other_questions.actions, question)
            case BestPolicy():
                return self._with(other_questions.policy)
            case Worth():
                return self._with(other_questions.worth, question, result.value)
            case Approximation():
                return self._with(approximations.worked, question, result.value, self.text)
            case Median():
                return self._with(
                    other_questions.quantile, *question.targets, Fraction(1, 2), question.given
                )
            case ByCase():
                return self._with(conditioning.for_each, question)
            case Ways():
                return ways.counted(self.problem, question, cast(Number, result.value), self.text)
            case Density() | Cdf() | Mgf() | DistributionOf() if isinstance(result, Shape):
                return self._shape(question, result)
            case DistributionOf():
                return self._distribution(question.targets, question.given)
            case Likeliest() if not isinstance(result, Mode):
                return self._with(other_questions.peak, question, result.value, self.text)
            case Likeliest():
                return (
                    self._with(
                        lambda problem: named_counts.mode(
                            problem, only(question.targets), question.given
                        )
                    )
                    or self._distribution(question.targets, question.given)
                    or self._with(claims.candidates, question)
                )
            case Smallest() | ApproximateSearch() | Solve() | Maximum():
                return searches.worked(self.derivation, question, result) or self._terms(question)
            case Best() if len(points_of(result)) <= 1:
                point = (
                    points_of(result)[0] if points_of(result) else {question.bound[0]: result.value}
                )
                table = self._with(other_questions.neighbours, question, point)
                return [*self._terms(question, is_needed=not table), *table]
            case ValueOf() if fixed := attempt(partial(other_questions.parameters, result.origin)):
                return fixed
            case ValueOf() if ends := self._at_the_ends(question):
                return ends
            case ValueOf() if isinstance(result, Interval):
                return self._range(question.expression, result)
            case ValueOf():
                return self._value(question.expression, question)
        return self._at_the_ends(question) or self._terms(question)

    def _at_the_ends(self, question: Question) -> list[Step]:
        """With interval entries, the working at the entries that give each end of a range."""
        knowledge = self.problem.knowledge
        goals = [goal for node in walk(question.expressions()) if (goal := goal_of(node))]
        if not knowledge.intervals or len(goals) != 1:
            return []
        span = put(ValueOf(goals[0].term), knowledge)
        if not isinstance(span, Interval) or span.is_enclosure or len(span.at) != 2:
            return []
        steps: list[Step] = []
        for end, point in zip(("least", "greatest"), span.at, strict=True):
            entries = joined([f"{entry} = ", value] for entry, value in point.items())
            steps.append(say(f"{goals[0].name} is {end} at ", *entries, "."))
            steps += Derivation(Problem(knowledge, entries=point)).of(goals[0])
        return steps

    def _value(self, expression: Expr, question: Question) -> list[Step]:
        goal = goal_of(expression)
        if goal is not None and is_one_formula(self.result.value):
            self.problem.remember(goal, cast(Number, self.result.value))
        elif goal is not None and has_pieces(self.result.value):
            return self._by_piece(goal, cast(Number, self.result.value))
        elif goal is not None and goal.symbol in ("E", "Var") and goal.given is TRUE:
            is_infinite = getattr(self.result.value, "is_infinite", False)
            averaged = goal.target if goal.symbol == "E" else goal.target**2
            if is_infinite and (diverging := self._with(densities.divergence, averaged)):
                return (
                    diverging
                    if goal.symbol == "E"
                    else [*diverging, "So the variance is infinite."]
                )
        steps = self._terms(question)
        if goal is None and not isinstance(expression, Term) and steps:
            finish = (
                other_questions.as_a_formula if expression.kind is Kind.EVENT else claims.combined
            )
            steps += attempt(partial(finish, self.problem, expression))
        return steps

    def _terms(self, question: Question, is_needed: bool = True) -> list[Step]:
        nodes = walk(question.expressions(), lambda n: not isinstance(n, Term) and not goal_of(n))
        terms = [node for node in nodes if isinstance(node, Term) or goal_of(node)]
        # After an action, each of several terms may be in a model of its own.
        if len(terms) > 1 and self.result.origin and self.result.origin.is_changed:
            written = self.result.origin.written
            nodes = walk(
                written.expressions() if isinstance(written, Question) else [],
                lambda n: not isinstance(n, Term),
            )
            terms = [node for node in nodes if isinstance(node, Term)]
            return attempt(lambda: [Equation("", said(t), self.problem.value(t)) for t in terms])
        steps = [step for term in terms[:_MOST_TERMS] for step in self._term(term)]
        return steps if is_needed or not any(isinstance(s, Synopsis) for s in steps) else []

    def _term(self, term: Expr) -> list[Step]:
        if isinstance(term, Independence):
            return self._with(transformations.independence, term) or self._with(
                claims.independence, term
            )
        if isinstance(term, QuantileTerm):
            value, share, given = term.args
            found = self._with(
                lambda problem: other_questions.quantile(
                    problem, value, problem.value(share), given
                )
            )
            return found or [
                Synopsis(
                    f"{said(term)} comes from solving for its cdf. {methods.method([value, given])}"
                )
            ]
        goal = goal_of(term)
        if goal is None:
            return []
        if self.view and goal.symbol == "P":
            chosen = self.derivation.of(goal, VIEWS[self.view])
            return chosen or [
                f"The {self.view} view does not fit this question.",
                *self.derivation.of(goal),
            ]
        if is_given(self.problem, goal) and goal.target.flags:
            source = "one of the statements" if goal.target.flags & STATED else "part of the model"
            return attempt(
                lambda: [Equation(f"this is {source}", goal.name, self.problem.peek(goal))]
            )
        return self.derivation.of(goal)

    def _range(self, expression: Expr, result: Interval) -> list[Step]:
        goal = goal_of(expression)
        for rule in (
            from_statements.overlap_bounds,
            classical_bounds.bounding,
            classical_bounds.spread_in_a_range,
            classical_bounds.spread_of_two,
        ):
            if goal and (steps := self._with(rule, goal, result.value)):
                return steps
        if steps := self._with(classical_bounds.third_correlation, expression, result.value):
            return steps
        ends = zip((">=", "<="), result.value[:2], strict=True)
        sides = [compare(expression, sign, constant(end)) for sign, end in ends if end is not None]
        steps = [s for claim in sides for s in attempt(partial(claims.proof, self.problem, claim))]
        return steps or [
            Synopsis("Its ends are the extremes over every distribution that meets the statements.")
        ]

    def _shape(self, question: Density | Cdf | Mgf | DistributionOf, shape: Shape) -> list[Step]:
        targets, given = question.targets, question.given
        if not shape.names:
            return self._with(other_questions.height, question, self.text)
        x = shape.names[0]
        if shape.form == "density":
            found = self._with(transformations.density, targets, given, shape)
            return found or attempt(partial(self._from_the_cdf, targets, given, shape))
        if shape.form == "cdf":
            below = Goal("P", targets[0] <= constant(symbol(x)), given)
            direct = self._with(cdf_method.cdf, targets[0], given, shape)
            return direct or self._by_piece(below, shape.value)
        if shape.form == "mgf":
            return self._with(generating_functions.mgf, targets[0], given, symbol(x))
        return self._by_piece(
            Goal("P", targets[0] == constant(symbol(x)), given), shape.value, Whole(symbol(x))
        )

    def _from_the_cdf(self, targets: tuple[Expr, ...], given: Expr, shape: Shape) -> list[Step]:
        target, x = only(targets), shape.names[0]
        goal = Goal("P", target <= constant(symbol(x)), given)
        steps: list[Step] = []
        for guard, piece in cases_of(shape.value):
            if piece == 0:
                continue
            problem = self.problem.assuming(*setting.without_ends(guard))
            cdf, worked = problem.peek(goal), Derivation(problem).of(goal)
            require(not any(isinstance(step, Synopsis) for step in worked))
            require(refine(derivative(cdf, x) - piece, problem.region()) == 0)
            steps += [] if guard is True else [say("For ", guard, ":")]
            slope = Calc("derivative", (cdf, symbol(x)))
            steps += [*worked, Equation("differentiating", f"f({x})", piece, forms=[slope])]
        return steps

    def _by_piece(self, goal: Goal, value: Number, known: Truth = True) -> list[Step]:
        """The working for each piece of a value, with that piece's guard assumed."""
        pieces = [case for case in cases_of(value) if is_one_formula(case[1])]
        pieces = [case for case in pieces if symbols_of([case[1]])] or pieces
        steps: list[Step] = []
        for guard, piece in pieces[:_MOST_TERMS]:
            problem = self.problem.assuming(known, guard)
            own = _at_a_point(goal, guard)
            problem.remember(own, piece)
            steps += [] if guard is True else [say("For ", guard, ":")]
            steps += Derivation(problem).of(own)
        return steps

    def _distribution(self, targets: tuple[Expr, ...], given: Expr) -> list[Step]:
        if len(targets) != 1:
            return self._with(listed_outcomes.by_cell, targets, given)
        [variable] = targets

        def diagnosed(problem: Problem) -> list[Step]:
            require(bayes.is_diagnostic(variable, given))
            return bayes.table_of(bayes.hypotheses(problem, variable, given), given)

        def by_case(problem: Problem) -> list[Step]:
            chances = problem.outcomes([variable], given, 200)
            for state, chance in chances.items():
                problem.remember(goal := Goal("P", case_of(variable, state), given), chance)
                problem.asked.append(goal)
            if all(is_given(problem, goal) for goal in list(problem.asked)):
                return ["These are part of the model."]
            return [Opening(["Take each value in turn."])]

        return (
            self._with(diagnosed)
            or self._with(process_rules.distribution, variable, given)
            or self._with(means.distribution, variable, given)
            or self._with(listed_outcomes.conditional, variable, given)
            or self._with(listed_outcomes.by_value, variable, given)
            or self._with(by_case)
        )

    def _constants(self, question: Question) -> list[Step]:
        """The unknown constants of the laws that the question is about, or that it asks for."""
        knowledge, parts = self.problem.knowledge, question.expressions()
        is_about_one = any(setting.is_typed(variable) for variable in walk(parts))
        wanted = [
            c
            for c in knowledge.normalisers
            if c == self.text or (is_about_one and len(knowledge.normalisers) == 1)
        ]
        return [step for c in wanted for step in self._with(unknown_constants.normalising, c)]
