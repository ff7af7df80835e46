"""Working for `smallest`, `largest`, `solve` and the extremes of a formula."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, cast

from exactprob.algebra.conditions import Whole, compare
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    symbol,
)
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.powers import sqrt
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Erf
from exactprob.algebra.summands import substitute
from exactprob.calculus.integration import Stretch
from exactprob.errors import ExactProbError, InputError
from exactprob.laws.continuous import Normal
from exactprob.model import operations as ops
from exactprob.model.expression import STATED, Expr, constant, operands
from exactprob.model.knowledge import symbols_in
from exactprob.questions.approximations import ApproximateSearch
from exactprob.questions.searches import Smallest
from exactprob.questions.sensitivity import Maximum, Solve
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Result, points_of
from exactprob.results.working import (
    Calc,
    Equation,
    Listing,
    Step,
    Synopsis,
    calc,
    call,
    joined,
    say,
    worked_out,
)
from exactprob.working import approximations, by_law
from exactprob.working.anatomy import UnsuitedError, number_of, only, op_of, require
from exactprob.working.derivation import Derivation, attempt
from exactprob.working.known_laws import known_law
from exactprob.working.other_questions import at_values
from exactprob.working.problem import Goal, Problem, goal_of, goals_in, is_same
from exactprob.working.rearranging import Claim, in_decimals, rearranged, solving
from exactprob.working.wording import said

_MOST_ROWS = 16
_PLACES = 4
_CHEBYSHEV = (
    "By Chebyshev's inequality, it is c or more from its mean with probability at most "
    "its variance over c^2."
)
_Search = Smallest | ApproximateSearch


def worked(
    derivation: Derivation, question: _Search | Solve | Maximum, result: Result
) -> list[Step]:
    problem = derivation.problem
    if isinstance(question, Solve):
        return attempt(partial(_solving, problem, question, result))
    if isinstance(question, Maximum):
        return attempt(partial(_turning_point, derivation, question, result))
    search = question.search if isinstance(question, ApproximateSearch) else question
    if (
        not isinstance(result.value, int)
        or op_of(question.expression) not in ops.COMPARISONS.values()
    ):
        return []
    [n], claim = search.bound, question.expression
    whole = problem.assuming(Whole(symbol(n)), compare(symbol(n), ">=", 1))
    found = _Crossing(whole, claim, n, result.value, search.step)
    if isinstance(question, ApproximateSearch):
        return attempt(partial(found.by_moments, is_normal=True))
    if claim.flags & STATED:
        return attempt(partial(found.by_moments, is_normal=False))
    rules = (found.by_formula, found.by_adding_up, found.by_trying)
    return next(filter(None, map(attempt, rules)), [])


def _sign(claim: Expr) -> str:
    return only(sign for sign, op in ops.COMPARISONS.items() if op is op_of(claim) and sign != "!=")


def _in_full(derivation: Derivation, goals: Sequence[Goal]) -> list[Step]:
    steps = [step for goal in goals for step in derivation.of(goal)]
    require(not any(isinstance(step, Synopsis) for step in steps))
    return steps


def _readable(value: Number) -> Any:
    is_short = not isinstance(value, Formula) and 10**_PLACES % value.denominator == 0
    return in_decimals(value) if is_short else f"≈{by_law.in_digits(value, _PLACES)}"


class _Crossing(NamedTuple):
    """A claim about a whole number, and the first number at which it holds."""

    problem: Problem
    claim: Expr
    n: Symbol
    found: int
    step: int

    def _verdict(self) -> Step:
        word = "smallest" if self.step > 0 else "largest"
        return f"The {word} whole number that does it is {self.n} = {self.found}."

    def _solved(self, left: Number, right: Number) -> list[Step]:
        claim = Claim(left, _sign(self.claim), right)
        steps, last = rearranged(claim, self.n, self.problem.region())
        counts = self.found - self.step, self.found
        values = [substitute(last.left, {self.n: count}) for count in counts]
        if last.left != symbol(self.n):
            rows = [[count, _readable(value)] for count, value in zip(counts, values, strict=True)]
            steps += [
                f"Trying values of {self.n}:",
                Listing([str(self.n), said(constant(last.left))], rows),
            ]
        sides = [compare(value, last.sign, last.right) for value in values]
        require(sides == [False, True])
        return [say("We need ", *claim.words(), "."), *steps, self._verdict()]

    def _gap(self, count: int) -> Number:
        left, right = (at_values(self.problem, side, {self.n: count}) for side in self.claim.args)
        return left - right

    def _has_formula(self) -> bool:
        """Whether it is a moment, a normal area or geometric. Another formula may be long to find."""
        if all(goal.symbol != "P" for goal in goals_in(self.claim)):
            return True
        gaps = [self._gap(self.found + later) for later in range(4)]
        if any(
            isinstance(part, Erf) for gap in gaps if isinstance(gap, Formula) for part in gap.parts
        ):
            return True
        a, b, c = (after - before for before, after in itertools.pairwise(gaps))
        return bool(is_same(a * c, b * b))

    def by_formula(self) -> list[Step]:
        require(self._has_formula())
        steps = _in_full(Derivation(self.problem), goals_in(self.claim))
        return [*steps, *self._solved(*map(self.problem.value, self.claim.args))]

    def by_adding_up(self) -> list[Step]:
        """Where the unknown is the end of a tail of a count."""
        goal = only(goals_in(self.claim))
        event = goal.target
        require(
            goal.symbol == "P"
            and op_of(event) in ops.COMPARISONS.values()
            and op_of(event) is not ops.EQUAL
        )
        count, end = event.args
        require(self.n not in symbols_in([count, goal.given]) and number_of(end) == symbol(self.n))
        law = known_law(self.problem, count, goal.given)
        low = law.ends[0]
        if law.mass is None or not isinstance(low, int) or not 0 <= self.found - low < _MOST_ROWS:
            raise UnsuitedError("this has no short table")
        called = said(count)
        rows, total = [], cast(Number, 0)
        for k in range(low, self.found + 1):
            total += (mass := worked_out(law.mass(k)))
            rows.append(
                [k, f"≈{by_law.in_digits(mass, _PLACES)}", f"≈{by_law.in_digits(total, _PLACES)}"]
            )
        mass_at = f"P({called} = {self.n})"
        return [
            *law.stated(count, goal.given),
            say(f"Add up {mass_at} = ", law.mass(symbol(self.n)), ":"),
            Listing([str(self.n), mass_at, f"P({called} <= {self.n})"], rows),
            *([self._verdict()] if op_of(event) is ops.COMPARISONS["<="] else self._either_side()),
        ]

    def by_trying(self) -> list[Step]:
        """The working at the answer, and the values on each side of where the claim starts to hold."""
        fixed, knowledge = ValueOf(self.claim).with_values(
            {self.n: self.found}, self.problem.knowledge
        )
        steps = attempt(
            partial(_in_full, Derivation(Problem(knowledge)), goals_in(fixed.expression))
        )
        intro = [f"Try each {self.n} in turn. For {self.n} = {self.found}:"] if steps else []
        return [*intro, *steps, *self._either_side()]

    def _either_side(self) -> list[Step]:
        terms = [side for side in self.claim.args if side.flags]
        rows = []
        for count, verdict in ((self.found - self.step, "no"), (self.found, "yes")):
            with suppress(UnsuitedError, InputError):
                values = (at_values(self.problem, term, {self.n: count}) for term in terms)
                rows.append([count, *map(_readable, values), verdict])
        table = Listing([str(self.n), *map(said, terms), said(self.claim)], rows)
        return [
            "These are the values on each side of where the claim starts to hold:",
            table,
            self._verdict(),
        ]

    def by_moments(self, is_normal: bool) -> list[Step]:
        """From a mean and a variance: by the central limit theorem, or by Chebyshev's inequality."""
        goal, problem = goal_of(self.claim.args[0]), self.problem
        if goal is None or goal.symbol != "P":
            raise UnsuitedError("this is no probability")
        subject, event = approximations.subject_of(goal.target)
        derivation, laws = Derivation(problem), list[Normal]()

        def with_moments() -> list[Step]:
            steps, law = approximations.moments(problem, subject, goal.given)
            laws.append(law)
            return [
                *steps,
                approximations.roughly_normal(subject, law) if is_normal else _CHEBYSHEV,
            ]

        steps = derivation.before(with_moments)
        law, level = only(laws), number_of(self.claim.args[1])
        ranges = approximations.ranges_in(problem, subject, event)
        if is_normal:
            area = by_law.standardised(law, ranges, f"approx {goal.name}", problem.region())
            return [*steps, area, *self._solved(area.value, level)]
        bound, is_inside = _chebyshev(problem, law, ranges)
        known = say(f"{goal.name} {'>=' if is_inside else '<='} ", bound, ".")
        return [*steps, known, *self._solved(worked_out(bound), level)]


def _chebyshev(problem: Problem, law: Normal, ranges: Sequence[Stretch]) -> tuple[Any, bool]:
    """The bound for an event that is centred on the mean, and whether that is the inner part."""
    ends = [end for stretch in ranges for end in (stretch.low, stretch.high) if end is not None]
    require(len(ends) == 2 and sum(ends) == 2 * law.mean)
    reach = refine(sqrt((ends[0] - law.mean) ** 2), problem.region())
    outside = calc("/", law.var, calc("^", reach, 2))
    return (calc("-", 1, outside), True) if len(ranges) == 1 else (outside, False)


def _solving(problem: Problem, question: Solve, result: Result) -> list[Step]:
    tests, point = operands(ops.AND, question.expression), _only_point(result)
    problem = problem.around(dict(zip(question.bound, point, strict=False)), question.expression)
    derivation = Derivation(problem)
    steps = [step for goal in goals_in(question.expression) for step in derivation.of(goal)]
    claims = [Claim(problem.value(t.args[0]), _sign(t), problem.value(t.args[1])) for t in tests]
    needed = joined((claim.words() for claim in claims), " and ")
    steps.append(say("We need ", *needed, "."))
    return [*steps, *solving(claims, question.bound, problem.region(), point)]


def _only_point(result: Result) -> list[Number]:
    """The one solution, if there is just one."""
    solutions: Any = result.value
    if not getattr(solutions, "is_FiniteSet", False) or len(solutions) != 1:
        return []
    [point] = solutions
    try:
        return list(map(from_sympy, point if hasattr(point, "__len__") else [point]))
    except ExactProbError:
        return []


def _turning_point(derivation: Derivation, question: Maximum, result: Result) -> list[Step]:
    problem, x, term = derivation.problem, only(question.bound), question.expression
    best = cast(Number, result.value) if question.place else only(points_of(result))[x]
    value = problem.value(term)
    steps = _in_full(derivation, goals_in(term))
    goal, slope = goal_of(term), derivative(value, x)
    require(isinstance(best, Number) and is_same(substitute(slope, {x: best}), 0))
    if goal is not None and goal.symbol == "P" and question.side:
        rule, slope = (
            "its logarithm is greatest at the same place, and has the derivative",
            divide(slope, value),
        )
        form = Calc("derivative", (call("log", value), symbol(x)))
    else:
        rule, form = "differentiating", Calc("derivative", (value, symbol(x)))
    turn = (
        "rises before that and falls after it"
        if question.side
        else "falls before that and rises after it"
    )
    steps += [
        Equation(rule, "", slope, forms=[form]),
        "Set that to 0.",
        *solving([Claim(slope, "=", 0)], [x], problem.region(), [best]),
        f"{said(term)} {turn}.",
    ]
    return (
        steps
        if question.place
        else [*steps, Equation("at that point", said(term), substitute(value, {x: best}))]
    )
