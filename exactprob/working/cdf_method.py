"""The cdf of a variable or of a function of some, and what comes from it: densities and quantiles."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from exactprob.algebra.conditions import compare, truth_at
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    derivative,
    has,
    symbol,
)
from exactprob.algebra.refining import refine
from exactprob.calculus.regions import Region
from exactprob.laws.continuous import GammaLaw, Normal
from exactprob.laws.derived import Ranked
from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, RANDOM, TRUE, Expr, constant, operands
from exactprob.model.variables import Draw
from exactprob.questions.shapes import Cdf, Density
from exactprob.questions.stages import put
from exactprob.results.kinds import Shape
from exactprob.results.working import Calc, Equation, Premise, Step, calc, joined, say
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    definition_of,
    only,
    op_of,
    require,
)
from exactprob.working.by_law import ranges_of, standardised
from exactprob.working.known_laws import known_law
from exactprob.working.law_subjects import LawPieces, LawSubject
from exactprob.working.nested_integrals import (
    THEN,
    Patch,
    between,
    limits_of,
    parts_of,
    span_of,
    total,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.setting import IntegralSetting, function_of, typed_cdf
from exactprob.working.wording import said


def by_cdf(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    require(not subject.is_own)
    intro, below = _cdf_method(subject)
    y = only(subject.points)

    def work(region: Region) -> list[Step]:
        *steps, last = below(region)
        assert isinstance(last, Equation)
        slope = refine(derivative(last.value, only(y.symbols)), region)
        form = Calc("derivative", (_plainest(last), y))
        return [
            *steps,
            last,
            Equation("differentiating", subject.function("f"), slope, forms=[form]),
        ]

    return [
        *intro,
        f"Find the cdf of {subject.titles[0]}, and differentiate it.",
        *subject.each(pieces, work),
    ]


def _plainest(cdf: Step) -> Any:
    """As F(b) - F(a) leaves it, which a common denominator would only obscure."""
    assert isinstance(cdf, Equation)
    last = cdf.forms[-1] if cdf.forms else None
    is_bare = (
        isinstance(last, Calc)
        and last.op in "+-"
        and not any(isinstance(p, Calc) for p in last.parts)
    )
    return last if is_bare else cdf.value


def _cdf_method(subject: LawSubject) -> tuple[list[Step], Callable[[Region], list[Step]]]:
    """What the model says, and the working for the cdf on one of its pieces."""
    setting, target, y = subject.setting, only(subject.targets), only(subject.points)
    require(subject.given is TRUE)
    if extreme_parts(target):
        return _of_an_extreme(subject)
    require(subject.sources)
    intro, title = setting.introduced(), subject.function("F")
    event = f"P({said(target if subject.is_own else definition_of(target))} <= {y})"
    for stand_in, letter in setting.letters.items():
        if letter == y:  # the upper limit cannot be the variable of integration too
            setting.letters[stand_in] = setting.fresh("tuvw")
            if isinstance(setting.scope.laws.get(stand_in), Ranked) and isinstance(
                intro[-2], Equation
            ):
                return intro[:-2], lambda _: [intro[-2]]

    def work(region: Region) -> list[Step]:
        cells = _at_most(setting, y, region)
        parts = parts_of(cells)
        if subject.is_own or len(setting.letters) > 1:
            last = total(parts, "", title, setting.integrand(cells))
            sides = [event] if last.general is None else [event, " = ", last.general]
            return [
                *limits_of(parts, f"The event {event[2:-1]}"),
                last._replace(general=calc("words", *sides)),
            ]
        stand_in, span = only(setting.letters), span_of(parts)
        ranges = [span] if span else [only(part.ranges) for part in parts]
        spans = (between(low, setting.titles[stand_in], high) for _, low, high, _ in ranges)
        general = calc("words", event, " = P(", *joined(spans, " or "), ")")
        if isinstance(law := setting.scope.laws.get(stand_in), Normal) and setting.joint():
            area = standardised(law, ranges, title, region)
            return [area._replace(rule="", general=general, forms=())]
        return [total(parts, "", title)._replace(general=general)]

    return intro, work


def _at_most(setting: IntegralSetting, y: Formula, region: Region) -> list[Patch]:
    terms = (t.times(where=compare(v, "<=", y)) for (v,), t in setting.posterior.outcomes)
    return setting.cells(terms, region)


def extreme_parts(value: Expr) -> list[Expr]:
    """The independent draws that this is the largest or the smallest of, if it is."""
    node = definition_of(value)
    if (op := op_of(node)) not in (ops.MAXIMUM, ops.MINIMUM) or op is None:
        return []
    parts = list(operands(op, node))
    are_draws = all(
        isinstance(p, Draw) and p.flags & LAZY and not p.law.flags & RANDOM for p in parts
    )
    return parts if are_draws and are_unrelated(parts) else []


def _of_an_extreme(subject: LawSubject) -> tuple[list[Step], Callable[[Region], list[Step]]]:
    target, y = subject.targets[0], subject.points[0]
    parts, t = extreme_parts(target), subject.setting.fresh("tuvw")
    names = [function_of("F", said(part), y) for part in parts]
    intro: list[Step] = []
    settings: dict[Expr, IntegralSetting] = {}
    for part in parts:
        try:
            law = known_law(subject.problem, part, TRUE)
            require(law.family is not None and law.family.has_cdf(y))
            intro += law.stated(part, TRUE)
        except UnsuitedError:
            settings[part] = own = IntegralSetting(subject.problem, [part], TRUE)
            own.choose(said(part), t)
            own.give_letters()
            intro += own.introduced()

    def work(region: Region) -> list[Step]:
        problem = subject.problem.assuming(*region.constraints)
        values = [problem.peek(Goal("P", part <= constant(y))) for part in parts]
        each: list[Step] = []
        quoted: list[Any] = []
        for part, called, value in zip(parts, names, values, strict=True):
            if (own := settings.get(part)) and has(value, only(y.symbols)):
                each.append(total(parts_of(_at_most(own, y, region)), "", called))
            else:
                quoted += [", " if part is not parts[-1] else " and ", f"{called} = ", value]
        if quoted:
            each.append(Premise(["Their cdfs are " if not each else "Also ", *quoted[1:], "."]))
        if op_of(definition_of(target)) is ops.MAXIMUM:
            rule = f"the largest is at most {y} just when all are, and they are independent"
            numbers, general = calc("*", *values), calc("*", *names)
        else:
            rule = f"the smallest is above {y} just when all are, and they are independent"
            tails = [1 - value for value in values], [calc("-", 1, called) for called in names]
            numbers, general = (calc("-", 1, calc("*", *sides)) for sides in tails)
        return [*each, Equation(rule, subject.function("F"), numbers, general)]

    return intro, work


def cdf(problem: Problem, target: Expr, given: Expr, shape: Shape) -> list[Step]:
    subject = LawSubject(problem, [target], given)
    pieces, y = subject.pieces(shape.value, shape.names), only(subject.points[0].symbols)
    steps = _cdf(subject, [case for case in pieces if has(case[1], y)])
    flat: list[Any] = []
    for guard, piece in sorted(pieces, key=lambda case: case[1] != 0):
        if not has(piece, y):
            for _, low, high, _ in ranges_of(guard, symbol(y), subject.within(True)):
                words = between(low, symbol(y), high, "<=" if None in (low, high) else "<")
                if high is not None and truth_at(guard, {y: high}) is not True:
                    words = between(low, symbol(y), high, "<")
                flat += [", and ", piece, " for ", *words]
    if flat:
        steps.append(say("The cdf is ", *flat[1:], "."))
    return [*steps, *subject.handed_over(shape.names)]


def _cdf(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    require(pieces)
    if subject.given is TRUE and (typed := typed_cdf(subject.targets[0], subject.points[0])):
        return [typed]
    intro, work = _cdf_method(subject)
    return [*subject.naming, *intro, *subject.each(pieces, work)]


def quantile(problem: Problem, value: Expr, share: Number, found: Number, title: str) -> list[Step]:
    """Solve the piece of the cdf that reaches this share."""
    with suppress(UnsuitedError):
        law = known_law(problem, value, TRUE)
        if isinstance(law.family, GammaLaw) and law.family.shape == 1:
            p = spell_plainly(share)
            rule = f"its cdf, 1 - exp(-λ × x), is {p} where x = -log(1 - {p})/λ"
            form = calc("/", Calc("negative", (Calc("log", (1 - share,)),)), law.family.rate)
            return [*law.stated(value, TRUE), Equation(rule, title, found, forms=[form])]
    shape, subject = put(Cdf(value), problem.knowledge), LawSubject(problem, [value], TRUE)
    assert isinstance(shape, Shape)
    y = only(subject.points[0].symbols)
    pieces = subject.pieces(shape.value, shape.names)
    guard, piece = only(case for case in pieces if truth_at(case[0], {y: found}) is True)
    steps = _cdf(subject, [(guard, piece)])
    reached = _plainest(steps[-1]) if isinstance(steps[-1], Equation) else piece
    return [
        *steps,
        say("Solving ", reached, " = ", share, f" for {y}:"),
        Equation("", title, found),
    ]


def extreme_mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """From the density of the largest or the smallest of some independent variables."""
    require(given is TRUE and extreme_parts(value))
    subject = LawSubject(problem, [value], given)
    require(not any(subject.setting.scope.wholes.values()))
    shape, y = put(Density(value), problem.knowledge), subject.points[0]
    assert isinstance(shape, Shape)
    pieces = [case for case in subject.pieces(shape.value, shape.names) if case[1] != 0]
    cells = [Patch(list(y.symbols), g, y * piece, subject.within(True)) for g, piece in pieces]
    last = total(parts_of(cells), THEN, Goal("E", value).name, calc("*", y, subject.function("f")))
    return [*subject.naming, *by_cdf(subject, pieces), last]
