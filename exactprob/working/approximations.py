"""Working for the normal and Poisson approximations."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactprob.algebra.conditions import Whole
from exactprob.algebra.formula import (
    Number,
)
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.finite import evidence
from exactprob.laws.continuous import Normal
from exactprob.laws.discrete import Poisson
from exactprob.model import operations as ops
from exactprob.model.collections import is_urn
from exactprob.model.expression import RANDOM, TRUE, Expr, constant
from exactprob.model.measures import QuantileTerm
from exactprob.model.traversal import walk
from exactprob.questions.approximations import Approximation
from exactprob.results.working import (
    Equation,
    Step,
    calc,
    say,
)
from exactprob.working import by_law
from exactprob.working.anatomy import UnsuitedError, number_of, only, op_of, require
from exactprob.working.combinations import combination, summed
from exactprob.working.known_laws import member_of
from exactprob.working.law_formulas import described
from exactprob.working.means import part_of
from exactprob.working.nested_integrals import between
from exactprob.working.other_questions import normal_quantile as quantile_of_normal
from exactprob.working.problem import Goal, Problem, is_same
from exactprob.working.rearranging import in_decimals
from exactprob.working.wording import said


def subject_of(event: Expr) -> tuple[Expr, Expr]:
    """The sum or count that an event is about, and the event in terms of it."""
    options = [pair for pair in by_law.subjects(event) if op_of(pair[0]) is not ops.ABSOLUTE]
    require(options)
    for subject, plain in options:  # S, and not the S - 50 of abs(S - 50)
        is_shifted = op_of(subject) is ops.ADD and any(not a.flags & RANDOM for a in subject.args)
        if not is_shifted and not any(
            op_of(node) is ops.ABSOLUTE for node in walk([subject], op_of)
        ):
            return subject, plain
    return options[0]


def moments(problem: Problem, subject: Expr, given: Expr) -> tuple[list[Step], Normal]:
    """Its mean and variance. Those of a total or an average come from one term's."""
    with suppress(UnsuitedError):
        return _from_one_term(problem, subject, given)
    for part in combination(problem, subject).scales:  # its law's two moments belong together
        problem.asked += [Goal("E", part, given), Goal("Var", part, given)]
    return [], Normal(problem.mean(subject, given), problem.variance(subject, given))


def _from_one_term(problem: Problem, subject: Expr, given: Expr) -> tuple[list[Step], Normal]:
    found = combination(problem, subject, is_deep=True)
    total, scale = only(found.scales.items())
    collection = summed(total)
    if collection is None or given is not TRUE or found.shift != 0:
        raise UnsuitedError("this is no total or average")
    sample, member = member_of(collection)
    n = number_of(sample.args[0])
    require(scale * n == 1 or (scale == 1 and part_of(member).symbol == "E"))
    require(not is_urn(sample.args[1]) and not sample.args[1].flags & RANDOM)
    one = part_of(member), Goal("Var", member)
    (m, v), (mean, spread) = map(problem.use, one), (goal.name for goal in one)
    if scale == 1:
        rule = f"for a total of {said(constant(n))} independent terms"
        pairs = [(calc("*", n, m), calc("*", n, mean)), (calc("*", n, v), calc("*", n, spread))]
    else:
        rule = f"for an average of {said(constant(n))} independent terms"
        pairs = [(m, mean), (calc("/", v, n), calc("/", spread, n))]
    centre = Equation(rule, Goal("E", subject).name, *pairs[0])
    width = Equation("", Goal("Var", subject).name, *pairs[1])
    return [centre, width], Normal(centre.value, width.value)


def roughly_normal(subject: Expr, law: Normal) -> Step:
    return say(
        f"By the central limit theorem, {said(subject)} is roughly ", *described(law).title, "."
    )


def ranges_in(problem: Problem, subject: Expr, event: Expr) -> list[Stretch]:
    """The ranges of an event, as if its subject were continuous."""
    x = problem.letter("xtu", event)
    region = Region(problem.region().constraints, x.symbols)
    return by_law.ranges_of(by_law.guard_of(event, subject, x), x, region)


def _widened(
    problem: Problem, subject: Expr, event: Expr, start: Number, step: Number
) -> list[Stretch]:
    """The ranges of an event on a grid, with each end moved out by half a step."""
    k, half = problem.letter("xtu", event), Fraction(1, 2)
    guard = by_law.guard_of(event, subject, start + k * step)
    ranges = by_law.ranges_of(guard, k, problem.region().narrowed(Whole(k)))
    return [
        Stretch(
            letter,
            None if low is None else start + (low - half) * step,
            None if high is None else start + (high + half) * step,
        )
        for letter, low, high, _ in sorted(ranges, key=lambda stretch: stretch.low is not None)
    ]


def worked(problem: Problem, question: Approximation, found: Number, title: str) -> list[Step]:
    term = question.expression
    subject, event = (
        (term.args[0], TRUE) if isinstance(term, QuantileTerm) else subject_of(term.args[0])
    )
    given = term.args[-1]
    if question.by == "poisson":
        require(event is not TRUE)
        law = described(Poisson(problem.mean(subject, given)))
        intro = say(f"{said(subject)} counts rare events, so it is roughly ", *law.title, ".")
        return [intro, *by_law.under_law(problem, law, subject, event, title, given)]
    steps, normal = moments(problem, subject, given)
    steps.append(roughly_normal(subject, normal))
    if event is TRUE:
        return [*steps, *quantile_of_normal(normal, number_of(term.args[1]), found, title)]
    plain = by_law.standardised(normal, ranges_in(problem, subject, event), title, problem.region())
    if is_same(plain.value, found):
        return [*steps, *by_law.with_table(plain)]
    start, step = Posterior([subject], evidence(given), problem.knowledge.ledger()).grid() or (0, 1)
    stretches = _widened(problem, subject, event, start, step)
    last = by_law.standardised(normal, stretches, title, problem.region())
    require(is_same(last.value, found))
    ranges: list[Any] = []
    for _, low, high, _ in stretches:
        require(low is not None or high is not None)
        ranges += [" or ", *between(in_decimals(low), said(subject), in_decimals(high))]
    moved = say(
        "Its values are ",
        step,
        " apart, and the continuity correction puts each end halfway between two of them. "
        "Under the normal curve we want P(",
        *ranges[1:],
        ").",
    )
    return [*steps, moved, *by_law.with_table(last)]
