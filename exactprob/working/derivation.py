"""Working out one number: the first rule that fits, after the working for each number that it uses.

A rule is a textbook argument. It asks the engine for the simpler numbers that it needs, and has to
come to the engine's own value. A number that the model or a statement gives needs no working.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from exactprob.algebra.refining import refine
from exactprob.errors import ExactProbError, InternalError
from exactprob.limits import OutOfTimeError
from exactprob.model import operations as ops
from exactprob.model.expression import (
    LAZY,
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    calculate,
    is_negation,
)
from exactprob.model.laws import Law
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Draw, Table
from exactprob.results.working import Equation, Listing, Opening, Premise, Sentence, Step, Synopsis
from exactprob.working import (
    by_law,
    conditioning,
    from_statements,
    indicators,
    methods,
    positions,
    process_rules,
    repertoire,
    variances,
)
from exactprob.working.anatomy import (
    ancestry,
    is_defined,
    is_settled_by,
    named_in,
    number_of,
    op_of,
    pins,
    require,
)
from exactprob.working.known_laws import is_coordinate
from exactprob.working.multistage import View
from exactprob.working.problem import Goal, Problem, is_same
from exactprob.working.wording import said

_DEEPEST = 4
_MOST_GAPS = 4  # numbers that no rule fits
_OVERGROWN = 16  # steps
_LONG = 10  # steps
_FEW_NUMBERS = 6  # a prior and a likelihood for each of three cases
_MOST_TRIES = 2  # rules that fit, in search of one whose numbers can all be worked out


def attempt(work: Callable[[], list[Step]]) -> list[Step]:
    """No steps, if it does not fit."""
    try:
        return work()
    except (InternalError, OutOfTimeError):
        raise
    except ExactProbError:
        return []


class Derivation:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._done: set[Hashable] = set()
        self._failed: set[Hashable] = set()
        self._open: list[Hashable] = []

    def of(self, goal: Goal, view: View | None = None) -> list[Step]:
        """Its working, apart from what has been shown before."""
        if goal.key in self._done:
            return []
        steps = self._by_rules(goal, view)
        if steps:
            self._done.add(goal.key)
        if steps or view:
            return steps
        self._failed.add(goal.key)
        return [methods.outline(goal)]

    def before(self, work: Callable[[], list[Step]]) -> list[Step]:
        """Some steps, after the working for each number that they use."""
        self.problem.asked = []
        steps = attempt(work)
        return self._around(steps) if steps else []

    def _around(self, steps: list[Step]) -> list[Step]:
        """With the working of the numbers that they use, after any opening."""
        opening = list(itertools.takewhile(lambda step: isinstance(step, Opening), steps))
        return [*opening, *self._of_each(self.problem.asked), *steps[len(opening) :]]

    def _of_each(self, used: Sequence[Goal]) -> list[Step]:
        """In full while that is short. After that, like numbers are taken on trust."""
        if len(self._open) >= _DEEPEST:
            return []
        steps: list[Step] = []
        shapes: set[Hashable] = set()
        is_cut = False
        goals = {g.key: g for g in used}.values()
        for goal in goals:
            if self._open and len(self._failed) >= _MOST_GAPS:  # it will end as an outline
                return [*steps, methods.outline(goal)]
            if goal.key in self._done or _is_plain(self.problem, goal):
                continue
            shape = (
                goal.symbol,
                op_of(goal.target),
                len(ancestry(goal.target)),
                len(named_in(goal.given)),
            )
            is_alike = len(goals) > _FEW_NUMBERS and shape in shapes and goal.symbol == "P"
            shapes.add(shape)
            if is_alike and len(distinct(steps)) > _LONG:
                is_cut = True
                continue
            own = self.of(goal)
            equations = [step for step in own if isinstance(step, Equation)]
            is_wordy = len(own) > 1 and not any(isinstance(step, Listing) for step in own)
            if is_alike and goal.given is not TRUE and is_wordy and len(equations) == 1:
                own = [equations[0]._replace(rule="in the same way")]
            steps += own
        return [*steps, "The others go the same way."] if is_cut else steps

    def _by_rules(self, goal: Goal, view: View | None) -> list[Step]:
        if goal.key in self._failed:
            return []
        problem, done = self.problem, set(self._done)
        partly: list[tuple[list[Step], set[Hashable]]] = []
        self._open.append(goal.key)
        try:
            for rule in (
                [partial(view, problem, goal.target, goal.given)] if view else _rules(problem, goal)
            ):
                problem.asked, self._done = [], set(done)
                steps = attempt(partial(self._checked, rule, goal))
                if steps and not any(used.key in self._open for used in problem.asked):
                    steps = self._around(steps)
                    if not (_has_gaps(steps) or _is_overgrown(goal, steps)):
                        return steps
                    partly.append((steps, self._done))
                    if len(partly) == _MOST_TRIES:
                        break
        finally:
            self._open.pop()
        steps, self._done = min(partly, key=_cost) if partly else ([], done)
        if goal.symbol == "P" and sum(isinstance(step, Synopsis) for step in steps) > 1:
            steps, self._done = [], done  # one outline says as much as several
        return steps

    def _checked(self, rule: Callable[[], list[Step]], goal: Goal) -> list[Step]:
        steps = rule()
        last = steps[-1] if steps else None
        if isinstance(last, Equation):
            is_right = is_same(last.value, self.problem.peek(goal))
            if is_right is None:  # such as a power of a ratio, and a ratio of powers
                gap = last.value - self.problem.peek(goal)
                is_right = refine(gap, self.problem.region()) == 0 or None
            if is_right is False:
                raise InternalError(f"the working for {goal.name} does not come to its value")
            require(is_right)
        return steps


def _has_gaps(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, Synopsis) for step in steps)


def _is_overgrown(goal: Goal, steps: Sequence[Step]) -> bool:
    """Whether a small model has had so much working that another rule is worth a try."""
    is_finite = not (goal.target.flags | goal.given.flags) & (LAZY | STATED)
    return goal.symbol == "P" and is_finite and len(distinct(steps)) > _OVERGROWN


def _cost(tried: tuple[list[Step], set[Hashable]]) -> float:
    return math.inf if _has_gaps(tried[0]) else len(tried[0])


def is_given(problem: Problem, goal: Goal) -> bool:
    """Whether a statement or the model gives it as it stands."""
    target, given = goal.target, goal.given
    if not target.flags & RANDOM:
        return True
    if (target.flags | given.flags) & STATED and goal.symbol == "P":
        return from_statements.is_given(problem, target, given)
    if target.flags & STATED:
        claims = (fact.claim for fact in problem.knowledge.facts)
        stated = {
            said(c.args[0])
            for c in claims
            if op_of(c) is ops.EQUAL and not c.args[1].flags & MEASURE
        }
        spellings = (
            {goal.name, Goal("cov", goal.other, given, target).name}
            if goal.symbol == "cov"
            else {goal.name}
        )
        is_root = goal.symbol == "Var" and said(calculate(ops.ROOT, goal.term)) in stated
        return bool(stated & spellings) or is_root or positions.is_place(target)
    if named_in(target) <= pins(given).keys():
        return True
    parts = [target, goal.other] if goal.symbol == "cov" else [target]
    if goal.symbol != "P" and given is TRUE and all(map(is_coordinate, parts)):
        return True
    try:
        return goal.symbol == "P" and _is_an_entry(problem, goal)
    except ExactProbError:
        return False


def _is_an_entry(problem: Problem, goal: Goal) -> bool:
    """Whether it is one number of a table that the user typed."""
    event = goal.target.args[0] if is_negation(goal.target) else goal.target
    is_state = op_of(event) is ops.EQUAL and not event.args[1].flags & RANDOM
    variable = event.args[0] if is_state else event
    if positions.is_place(variable):
        [source] = rewritten([variable.args[0].args[1]], pins(goal.given))
        is_fixed = is_settled_by(variable, goal.given) and (
            goal.given is TRUE or variable.args[0].args[1].flags & RANDOM
        )
        return bool(is_fixed) and isinstance(number_of(source), Law)
    if not isinstance(variable, Table | Draw) or is_defined(variable):
        return False
    fixed = pins(goal.given)
    if named_in(*variable.args) != named_in(goal.given) or not fixed.keys() >= named_in(goal.given):
        return False
    if not variable.states or variable.flags & LAZY:
        return False
    return not attempt(partial(by_law.probability, problem, goal.target, goal.given))


def _rules(problem: Problem, goal: Goal) -> Iterator[Callable[[], list[Step]]]:
    is_in_time = any(v.is_process for v in ancestry(goal.target, goal.other, goal.given))
    if goal.symbol == "cov":
        each = [
            variances.unrelated,
            *(process_rules.COVARIANCES if is_in_time else ()),
            *conditioning.COVARIANCES,
            variances.from_the_correlation,
            variances.bilinearity,
            indicators.between_counts,
            variances.by_products,
        ]
        if goal.target.flags & STATED and is_given(problem, Goal("Var", goal.target + goal.other)):
            each.insert(0, variances.from_the_sum)
        return (partial(rule, problem, goal) for rule in each)
    views = (
        repertoire.for_probability(goal)
        if goal.symbol == "P"
        else (*(process_rules.MEANS if is_in_time else ()), *repertoire.FOR_MEANS)
        if goal.symbol == "E"
        else (*(process_rules.VARIANCES if is_in_time else ()), *repertoire.FOR_VARIANCES)
    )
    return (partial(view, problem, goal.target, goal.given) for view in views)


def distinct(steps: Sequence[Step]) -> list[Step]:
    """Without the sentences, the tables and the named equations that have come before."""
    kept: list[Step] = []
    dropped: Step | None = None
    for step in steps:
        if isinstance(step, Equation):
            is_new = not any(_says_the_same(step, other) for other in kept)
        else:
            is_new = isinstance(step, str) or step not in kept
        if is_new and dropped and isinstance(step, Equation) and not step.rule:
            headings = (s for s in reversed(kept) if not isinstance(s, Equation) or s.rule)
            if next(headings) != dropped:  # or the equation would fall under another heading
                kept.append(dropped)
        if is_new:
            kept.append(step)
        elif isinstance(step, Listing) and isinstance(kept[-1], str):
            kept.pop()  # what led up to it
        dropped = (
            step
            if not is_new and isinstance(step, Sentence) and not isinstance(step, Premise)
            else None
        )
    return kept


def _says_the_same(one: Equation, other: Step) -> bool:
    return isinstance(other, Equation) and bool(one.name) and one == other


def _is_plain(problem: Problem, goal: Goal) -> bool:
    """Whether a reader would take it without working."""
    if is_given(problem, goal):
        return True
    if goal.symbol == "P" and (goal.target.flags | goal.given.flags) & STATED:
        return goal.given is TRUE and from_statements.is_plain(problem, goal.target, TRUE)
    return goal.symbol == "P" and problem.peek(goal) in (0, 1)
