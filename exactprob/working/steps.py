"""Choosing the view that suits a question."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from exactprob import limits
from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Formula, Number
from exactprob.algebra.from_sympy import is_nested
from exactprob.errors import ExactProbError, InputError, InternalError, OutOfReachError, listing
from exactprob.model.expression import (
    STATED,
    TRUE,
    Expr,
    compare,
    constant,
)
from exactprob.model.measures import Independence, Mean, Measure, Prob, Term
from exactprob.model.states import Kind
from exactprob.model.traversal import walk
from exactprob.model.variables import Variable
from exactprob.questions.base import Question, question_of
from exactprob.questions.coherence import Prove
from exactprob.questions.decisions import BestAction
from exactprob.questions.modes import Likeliest
from exactprob.questions.values import DistributionOf, ValueOf
from exactprob.results.kinds import Approximated, Interval, Mode, Result, Value, grounds_of
from exactprob.results.working import Equation, Step, renamed
from exactprob.working import bayes, claims, from_statements, means, rules
from exactprob.working.counting import counting, successes
from exactprob.working.elimination import elimination
from exactprob.working.problem import (
    Problem,
    ancestry,
    both,
)

View = Callable[[Problem, Expr, Expr], list[Step]]
VIEWS: dict[str, View] = {
    "table": bayes.table,
    "rule": bayes.rule,
    "odds": bayes.odds,
    "frequencies": bayes.frequencies,
    "joint": rules.joint,
    "counting": counting,
    "elimination": elimination,
}
_SECONDS = 5  # for each view; working that takes longer is not worth the wait
_MOST_TERMS = 4
_FEW_VARIABLES = 4
_LONG_NAME = 36


def steps_of(text: str, result: Result, view: str | None = None) -> list[Step]:
    """The working for a result. If that is a number, the last equation comes to it."""
    if view is not None and view not in VIEWS:
        raise InputError(f"there is no view called {view}; the views are {listing(list(VIEWS))}")
    steps = [step for book in grounds_of(result).books for step in claims.book_of(book)]
    if result.origin and (question := question_of(result)):
        worked = _question(Problem(result.origin.knowledge), question, result, view)
        if result.origin.is_changed and any(
            not isinstance(step, Equation) or step.general for step in worked
        ):
            starred = renamed(renamed(worked, "P(", "P*("), "E(", "E*(")
            worked = ["A star marks the model as changed by the actions after the bar.", *starred]
        steps += worked
    if isinstance(result, Value) and not isinstance(result, Mode) and _is_number(result.value):
        return _concluded(steps, text, result)
    return steps


def _concluded(steps: list[Step], text: str, result: Value) -> list[Step]:
    last = steps[-1] if steps else None
    if isinstance(last, Equation):
        is_same = _is_same(last.value, result.value)
        if is_same:
            return [*steps[:-1], last._replace(name=text)]
        if is_same is None:
            steps = []
        elif _is_one_term(result):
            raise InternalError("the working does not come to the same value as the answer")
    rule = "the result" if steps else "worked out exactly in one step"
    if isinstance(result, Approximated):
        rule = "the approximation"
    return [*steps, Equation(rule, text, result.value)]


def _is_same(one: Number, other: Number) -> bool | None:
    """None if that cannot be told, as for one integral that is written in two ways."""
    gap = one - other
    try:
        if is_zero(gap):
            return True
    except OutOfReachError:
        return None
    return None if isinstance(gap, Formula) and gap.symbols and not gap.is_plain else False


def _is_one_term(result: Result) -> bool:
    """Whether the question is a single P, E or Var, whose working has to end in its value."""
    question = question_of(result)
    return isinstance(question, ValueOf) and isinstance(question.expression, Measure)


def _is_number(value: object) -> bool:
    return type(value) in (int, Fraction, Formula) and not is_nested(value)


def _attempt(work: Callable[..., list[Step]], *arguments: Any) -> list[Step]:
    try:
        with limits.time_limit(_SECONDS):
            return work(*arguments)
    except InternalError:
        raise
    except ExactProbError:
        return []


def _first(views: Sequence[View], problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return next(filter(None, (_attempt(view, problem, target, given) for view in views)), [])


def _question(problem: Problem, question: Question, result: Result, view: str | None) -> list[Step]:
    if isinstance(question, BestAction):
        return _attempt(_actions, problem, question.decision, question.given)
    if isinstance(question, DistributionOf):
        return _distribution(problem, question)
    if isinstance(question, Likeliest):
        return _attempt(claims.candidates, problem, question)
    if isinstance(result, Approximated):
        return []  # the working of the exact value would not lead to it
    if isinstance(question, Prove):
        return []  # the proof is part of the answer
    found = walk(question.expressions(), lambda node: not isinstance(node, Term))
    terms = [node for node in found if isinstance(node, Term)]
    if isinstance(result, Interval) and isinstance(question, ValueOf):
        ends = zip((">=", "<="), result.value[:2], strict=True)
        sides = [
            compare(question.expression, sign, constant(end))
            for sign, end in ends
            if end is not None
        ]
        return [step for claim in sides for step in _attempt(claims.proof, problem, claim)]
    steps = []
    # After an action, each of several terms may be in a model of its own.
    if len(terms) == 1 or not (result.origin and result.origin.is_changed):
        steps = [step for term in terms[:_MOST_TERMS] for step in _term(problem, term, view)]
    if isinstance(question, ValueOf) and terms and question.expression is not terms[0]:
        steps += _attempt(claims.combined, problem, question.expression)
    return steps


def _term(problem: Problem, term: Term, view: str | None) -> list[Step]:
    if isinstance(term, Independence):
        return _attempt(claims.independence, problem, term)
    if not isinstance(term, Measure):
        return []
    target, given = term.target, term.given
    if observed := _attempt(_observed, problem, given):
        return observed
    if term.symbol != "P":
        views = [means.linearity, means.weighted] if term.symbol == "E" else [means.variance]
        return _first(views, problem, target, given)
    steps = _attempt(VIEWS[view], problem, target, given) if view else []
    if not steps:
        if view:
            steps.append(f"The {view} view does not fit this question.")
        steps += _probability(problem, target, given)
    for part, word in ((given, "the evidence"), (target, "the event")):
        if _is_unwieldy(part) and repr(given) not in repr(target):
            steps = renamed(steps, repr(part), word)
    return steps


def _observed(problem: Problem, given: Expr) -> list[Step]:
    """The usual rules divide by the condition's probability, which a continuous value lacks."""
    if given is TRUE or given.flags & STATED or not is_zero(problem.value(Prob(given))):
        return []
    return [f"{given!r} has probability 0, so each case is weighed by its density there."]


def _is_unwieldy(event: Expr) -> bool:
    """Whether it is long to write, or has a part that cannot be written at all."""
    for node in walk([event], lambda node: not isinstance(node, Variable)):
        if node.kind is Kind.LAW or (isinstance(node, Variable) and not node.name):
            return True
    return len(repr(event)) > _LONG_NAME


def _probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    is_small = len(ancestry(target, given)) <= _FEW_VARIABLES
    views: list[View] = [bayes.table] if bayes.is_diagnostic(target, given) else []
    if (target.flags | given.flags) & STATED:
        if from_statements.is_given(problem, target, given):
            return ["This is one of the statements."]
        return _attempt(from_statements.derived, problem, target, given) or _attempt(
            claims.forced, problem, Prob(target, given)
        )
    if not is_small and not any(v.kind is Kind.TUPLE for v in ancestry(target, given)):
        views.insert(0, elimination)
    views += [
        counting,
        successes,
        rules.total,
        rules.joint,
        rules.complement,
        rules.addition,
        rules.product,
        rules.values,
    ]
    if steps := _first(views, problem, target, given):
        return steps
    if given is TRUE:
        return []
    parts = [_first([counting], problem, event, TRUE) for event in (both(target, given), given)]
    return [*parts[0], *parts[1], *_attempt(rules.definition, problem, target, given)]


def _distribution(problem: Problem, question: DistributionOf) -> list[Step]:
    def diagnosed(problem: Problem, variable: Expr, given: Expr) -> list[Step]:
        return bayes.table_of(bayes.hypotheses(problem, variable, given), given)

    def by_case(problem: Problem, variable: Expr, given: Expr) -> list[Step]:
        return [
            s
            for case in problem.cases(variable, given)
            for s in _first([rules.total, counting, rules.joint], problem, case, given)[-1:]
        ]

    variable, given = question.targets[0], question.given
    if len(question.targets) > 1:
        return []
    views = [diagnosed, by_case] if bayes.is_diagnostic(variable, given) else [by_case]
    return _first(views, problem, variable, given)


def _actions(problem: Problem, decision: Expr, known: Expr) -> list[Step]:
    utility = sum(problem.knowledge.utilities[1:], problem.knowledge.utilities[0])
    steps: list[Step] = []
    for action in decision.states or ():
        given = both(known, decision == action)
        worked = _first([means.weighted], problem, utility, given)[-1:]
        steps += worked or [
            Equation(
                "the expected utility",
                repr(Mean(utility, given)),
                problem.value(Mean(utility, given)),
            )
        ]
    return steps
