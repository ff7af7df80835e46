"""The classical inequality behind a bound that stated moments give."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from exactprob.algebra.conditions import compare, negate
from exactprob.algebra.formula import Number
from exactprob.algebra.solutions import Range
from exactprob.calculus.regions import Region
from exactprob.model import operations as ops
from exactprob.model.expression import RANDOM, TRUE, Expr, operands
from exactprob.model.measures import Correlation
from exactprob.model.states import Kind
from exactprob.model.traversal import walk
from exactprob.results.working import Equation, Sentence, Step, calc, call, say, times, worked_out
from exactprob.working.anatomy import UnsuitedError, named_in, number_of, only, op_of, require
from exactprob.working.by_law import guard_of, ranges_of, subjects
from exactprob.working.combinations import combination
from exactprob.working.problem import Goal, Problem, goal_of
from exactprob.working.wording import said


def _ends(problem: Problem, subject: Expr) -> Iterator[tuple[Number, int]]:
    """Each stated bound on it, with 1 for a lower and -1 for an upper one."""
    for fact in problem.knowledge.facts:
        for claim in operands(ops.AND, fact.claim):
            op = op_of(claim)
            if op is not None and op.name in ("<", "<=", ">", ">="):
                for side, (left, right) in ((1, claim.args), (-1, claim.args[::-1])):
                    if left is subject and not right.flags & RANDOM:
                        yield number_of(right), side if ">" in op.name else -side


class _Bound(NamedTuple):
    reason: Sentence | str  # why the inequality applies, or only its name
    numbers: Any
    general: Any


def _tail_bounds(
    problem: Problem, subject: Expr, gaps: list[Any], is_upper: bool
) -> Iterator[_Bound]:
    """Bounds on the chance of being so far from the mean, on one side or on each."""
    mean = problem.mean(subject)
    mean_name, spread_name = Goal("E", subject).name, Goal("Var", subject).name
    if len(gaps) == 1:
        for end, side in _ends(problem, subject):
            if (side > 0) == is_upper:
                near, far = side * (mean - end), side * (mean - end) + gaps[0]
                gap, mean_gap = (
                    part if end == 0 and side > 0 else calc("-", *(part, end)[::side])
                    for part in (said(subject), mean_name)
                )
                yield _Bound(
                    say(gap, " is never negative, so Markov's inequality applies to it."),
                    calc("/", near, far),
                    calc("/", mean_gap, far),
                )
    with suppress(UnsuitedError):
        spread = problem.variance(subject)
        for square in (calc("^", gap, 2) for gap in gaps):
            yield _Bound(
                "Chebyshev's inequality", calc("/", spread, square), calc("/", spread_name, square)
            )
            if len(gaps) == 1:
                numbers, general = (
                    calc("/", v, calc("+", v, square)) for v in (spread, spread_name)
                )
                yield _Bound(
                    "the one-sided form of Chebyshev's inequality (Cantelli's)", numbers, general
                )


def bounding(problem: Problem, goal: Goal, span: Range) -> list[Step]:
    require(goal.symbol == "P" and goal.given is TRUE)
    for subject, event in reversed(list(subjects(goal.target))):
        if op_of(subject) is ops.ABSOLUTE:
            continue
        with suppress(UnsuitedError):
            problem.asked = []
            return _for_subject(problem, goal, span, subject, event)
    raise UnsuitedError("no classical inequality gives this bound")


def _for_subject(
    problem: Problem, goal: Goal, span: Range, subject: Expr, event: Expr
) -> list[Step]:
    x, mean = problem.letter("xtu", event), problem.peek(Goal("E", subject))
    region, guard = Region(problem.region().constraints, x.symbols), guard_of(event, subject, x)
    is_tail = guard_of(event, subject, mean) is False
    tails = ranges_of(guard if is_tail else negate(guard), x, region)
    require(tails and all((tail.low is None) != (tail.high is None) for tail in tails))
    gaps = [mean - (t.high or 0) if t.low is None else t.low - mean for t in tails]
    wanted = span.high if is_tail else 1 - (span.low or 0)
    for reason, numbers, general in _tail_bounds(problem, subject, gaps, tails[0].high is None):
        if worked_out(numbers) == wanted:
            side = "away from" if gaps[1:] else "above" if tails[0].high is None else "below"
            needs = "The event needs" if is_tail else "The event fails only with"
            least = gaps[0] if compare(gaps[0], "<=", gaps[-1]) is not False else gaps[-1]
            far = say(
                f"{needs} {said(subject)} at least ", least, f" {side} its mean of ", mean, "."
            )
            if not is_tail:
                numbers, general = calc("-", 1, numbers), calc("-", 1, general)
            bound = calc("words", goal.name, " <= " if is_tail else " >= ", general)
            if isinstance(reason, str):
                return [far, Equation(reason, "", numbers, bound)]
            return [reason, Equation("", "", numbers, bound)]
    raise UnsuitedError("no classical inequality gives this bound")


def spread_in_a_range(problem: Problem, goal: Goal, span: Range) -> list[Step]:
    value = goal.target
    ends = {side: end for end, side in _ends(problem, value)}
    require(goal.symbol == "Var" and goal.given is TRUE and len(ends) == 2 and span.low == 0)
    numbers, general = (
        calc("*", calc("-", ends[-1], mean), calc("-", mean, ends[1]))
        for mean in (problem.mean(value), Goal("E", value).name)
    )
    require(worked_out(numbers) == span.high)
    product = calc("*", calc("-", ends[-1], said(value)), calc("-", said(value), ends[1]))
    return [
        say(product, " is never negative, and so neither is its mean."),
        Equation(f"multiplying that out bounds {goal.name}", "the upper bound", numbers, general),
        "No variance is negative, so the lower bound is 0.",
    ]


def spread_of_two(problem: Problem, goal: Goal, span: Range) -> list[Step]:
    """A sum of two terms whose correlation is free."""
    scales = combination(problem, goal.target).scales
    require(goal.symbol == "Var" and goal.given is TRUE and len(scales) == 2)
    first, second = (call("sqrt", times(a * a, problem.variance(x))) for x, a in scales.items())
    low, high = (calc("^", calc(sign, first, second), 2) for sign in "-+")
    require((worked_out(low), worked_out(high)) == (span.low, span.high))
    return [
        "By the Cauchy-Schwarz inequality, the correlation of the two terms is between -1 and 1.",
        Equation("at -1 their standard deviations subtract", "the lower bound", low),
        Equation("at 1 they add", "the upper bound", high),
    ]


def _stated_correlation(problem: Problem, x: Expr, y: Expr) -> Number:
    spellings = {said(Correlation(x, y)), said(Correlation(y, x))}
    claims = (fact.claim for fact in problem.knowledge.facts if op_of(fact.claim) is ops.EQUAL)
    found: Number = number_of(only(c.args[1] for c in claims if said(c.args[0]) in spellings))
    return found


def third_correlation(problem: Problem, asked: Expr, span: Range) -> list[Step]:
    """What the correlations of two variables with a third leave for their own."""
    variables = named_in(*(goal.target for node in walk([asked]) if (goal := goal_of(node))))
    require(len(variables) == 2)
    x, y = variables
    require(said(asked) in (said(Correlation(x, y)), said(Correlation(y, x))))
    for z in problem.knowledge.names.values():
        if z is x or z is y or z.kind is not Kind.NUMBER or not z.flags & RANDOM:
            continue
        with suppress(UnsuitedError):
            a, b = (_stated_correlation(problem, part, z) for part in (x, y))
            slack = call("sqrt", calc("*", *(calc("-", 1, calc("^", r, 2)) for r in (a, b))))
            low, high = (calc(sign, calc("*", a, b), slack) for sign in "-+")
            require((worked_out(low), worked_out(high)) == (span.low, span.high))
            return [
                f"Split each into a multiple of {said(z)} and a rest that is uncorrelated with it. "
                "The two rests have a correlation between -1 and 1.",
                Equation("at -1", "the lower bound", low),
                Equation("at 1", "the upper bound", high),
            ]
    raise UnsuitedError("no third variable gives these bounds")
