"""The density of a variable, or of a function of some.

A marginal is integrated out. A function of one variable goes by the cdf method, a sum by
convolution, and a pair of functions by the Jacobian. Each variable has its own letter, and only
the last line speaks of the letter in which the answer is written.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from exactprob.algebra.branches import absolute, cases_of, either
from exactprob.algebra.conditions import every, mapped, some
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    has,
    symbols_of,
)
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.laws.continuous import Normal
from exactprob.model.expression import TRUE, Expr
from exactprob.model.measures import Independence
from exactprob.model.variables import Draw
from exactprob.questions.shapes import Density
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Shape
from exactprob.results.working import Calc, Equation, Step, calc, say, times
from exactprob.working import posteriors
from exactprob.working.anatomy import UnsuitedError, name, named_in, only, require
from exactprob.working.by_law import ranges_of
from exactprob.working.cdf_method import by_cdf
from exactprob.working.known_laws import known_law
from exactprob.working.law_subjects import LawPieces, LawSubject
from exactprob.working.nested_integrals import (
    Patch,
    between,
    parts_of,
    total,
)
from exactprob.working.problem import Problem, is_one_formula
from exactprob.working.setting import IntegralSetting, function_of
from exactprob.working.wording import listed, said


def density(problem: Problem, targets: Sequence[Expr], given: Expr, shape: Shape) -> list[Step]:
    subject = LawSubject(problem, targets, given)
    return [*_density(subject, shape), *subject.handed_over(shape.names)]


def on_the_way(problem: Problem, targets: Sequence[Expr], given: Expr, shape: Shape) -> list[Step]:
    """The same, for a question that goes on to use the density."""
    return _density(LawSubject(problem, targets, given), shape)


def _density(subject: LawSubject, shape: Shape) -> list[Step]:
    pieces = [case for case in subject.pieces(shape.value, shape.names) if case[1] != 0]
    methods: list[Callable[[LawSubject, LawPieces], list[Step]]] = [_conditional]
    if subject.given is TRUE:
        methods = [_by_cases, _as_it_is, _by_jacobian, _by_convolution, by_cdf, _integrating_out]
    methods = [_by_its_name, *methods, partial(_by_its_name, is_last=True)]
    for method in methods:
        with suppress(UnsuitedError, OutOfReachError):
            steps = [*subject.naming, *method(subject, pieces)]
            is_whole = method in (_as_it_is, _by_its_name) or len(pieces) == len(
                cases_of(shape.value)
            )
            return steps if is_whole else [*steps, "Elsewhere the density is 0."]
    raise UnsuitedError("no method of a first course gives this density")


def _by_its_name(subject: LawSubject, pieces: LawPieces, is_last: bool = False) -> list[Step]:
    """A posterior, or a sum that stays in its family. Two gammas are convolved, as an exercise is."""
    target, (guard, piece), x = only(subject.targets), only(pieces), subject.points[0]
    law = known_law(subject.problem, target, subject.given)
    is_posterior = subject.given is not TRUE
    is_of_normals = all(isinstance(one, Normal) for one in subject.setting.scope.laws.values())
    require(is_last or is_posterior or (is_of_normals and not subject.is_own))
    forms = [] if law.density is None else [law.density(x)]
    return [
        *law.stated(target, subject.given),
        *([] if guard is True else [say("For ", guard, ":")]),
        Equation("", subject.function("f"), piece, forms=forms),
    ]


def _by_cases(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    """A mixture of named laws, over the few states of one cause."""
    problem, target, x = subject.problem, only(subject.targets), subject.points[0]
    require(isinstance(target, Draw))
    cause = only(named_in(*target.args))
    require(cause.states)
    cases = problem.cases(cause)
    laws = {case: known_law(problem, target, case) for case in cases}
    families = [law.family for law in laws.values() if law.family is not None]
    require(len(families) == len(cases))
    names = (calc("*", name(case), function_of("f", said(target), x, case)) for case in cases)
    general = calc("+", *names)

    def work(region: Region) -> list[Step]:
        heights = (refine(either(law.support(x), law.density(x), 0), region) for law in families)
        terms = (calc("*", *pair) for pair in zip(cases.values(), heights, strict=True))
        return [Equation("", subject.function("f"), calc("+", *terms), general)]

    stated = [step for case, law in laws.items() for step in law.stated(target, case)]
    return [*stated, *subject.each(pieces, work, f"by total probability over {said(cause)}")]


def _as_it_is(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    require(subject.is_own and len(subject.sources) == len(subject.titles))
    require(subject.setting.joint())
    return subject.setting.introduced()


def _conditional(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    below = posteriors.conditioned(subject.setting)
    if below.function and subject.is_own:
        return below.steps

    def work(region: Region) -> list[Step]:
        above = total(
            parts_of(_at_the_point(subject, region)),
            "the joint density, over the rest of the condition",
            "I",
            subject.setting.joint() if subject.is_own else None,
        )
        numbers, general = calc("/", above.value, below.mass), calc("/", "I", below.title)
        return [above, Equation("dividing", subject.function("f"), numbers, general)]

    return [*below.steps, *subject.each(pieces, work)]


def _at_the_point(subject: LawSubject, region: Region) -> list[Patch]:
    """What is left to integrate when the subject is at its letters."""
    terms = (
        term._replace(gaps=tuple(a - b for a, b in zip(states, subject.points, strict=True)))
        for states, term in subject.setting.posterior.outcomes
    )
    return subject.setting.cells(terms, region)


def _integrating_out(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    setting = subject.setting
    others = [n for n, title in setting.titles.items() if title not in subject.titles]
    body = setting.joint() if subject.is_own else None

    def work(region: Region) -> list[Step]:
        parts = parts_of(_at_the_point(subject, region))
        return [total(parts, "", subject.function("f"), body)]

    how = "changing variables, with the Jacobian"
    if subject.is_own:
        is_sum = all(setting.scope.wholes[n] for n in others)
        letters = listed([str(setting.letters[n]) for n in others])
        how = f"{'summing' if is_sum else 'integrating'} out {letters or 'the rest'}"
    return [*setting.introduced(), *subject.each(pieces, work, how)]


def _two_variables(subject: LawSubject) -> tuple[list[Number], list[Symbol]]:
    """The subject as formulas in two continuous variables, and their stand-ins."""
    setting = subject.setting
    values, _ = only(setting.posterior.outcomes)
    require(len(setting.letters) == 2 and setting.joint() and not subject.is_own)
    require(not any(setting.scope.wholes.values()) and all(map(is_one_formula, values)))
    return list(map(setting.shown, values)), list(setting.letters)


def _joint_at(setting: IntegralSetting, at: dict[Symbol, Number]) -> Any:
    """The joint density by name, at a point."""
    if not setting.are_independent():
        return setting.joint(at)
    return calc(
        "*", *(function_of("f", setting.titles[n], spell_plainly(v)) for n, v in at.items())
    )


def _by_convolution(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    setting, z = subject.setting, only(subject.points)
    [value], stand_ins = _two_variables(subject)
    letters = {n: only(setting.letters[n].symbols) for n in stand_ins}
    lines = {n: line(value, x) or (0, 0) for n, x in letters.items()}
    require(all(slope != 0 and not symbols_of([slope]) for slope, _ in lines.values()))
    kept, other = stand_ins[::-1] if lines[stand_ins[1]][0] not in (1, -1) else stand_ins
    slope, offset = lines[other]
    x, rest = setting.letters[kept], divide(z - offset, slope)
    at, jacobian = {n: x if n is kept else rest for n in stand_ins}, absolute(divide(1, slope))
    whole = Calc("integral", (times(_joint_at(setting, at), jacobian), x, None, None))
    moved = {letters[other]: rest}
    cells = [
        (mapped(cell.guard, lambda part: substitute(part, moved)), substitute(cell.weight, moved))
        for cell in setting.everywhere()
    ]
    steps = [*setting.introduced(is_joint=False)]
    start = (
        "They are independent, so by convolution, "
        if setting.are_independent()
        else f"Integrating along the line {spell_plainly(value)} = {z} gives "
    )
    steps.append(say(start, f"{subject.function('f')} = ", whole, "."))
    needs: list[Any] = []
    for n in stand_ins if setting.are_independent() else ():
        support = some(guard for guard, _ in setting.pieces(n))
        for _, low, high, _ in ranges_of(support, setting.letters[n], Region((), [letters[n]])):
            needs += [] if low is None and high is None else [" and ", *between(low, at[n], high)]
    if needs:
        steps.append(say("The integrand is positive only where ", *needs[1:], "."))

    def work(region: Region) -> list[Step]:
        along = Region(region.constraints, region.continuous | x.symbols)
        parts = parts_of([Patch([letters[kept]], g, w * jacobian, along) for g, w in cells])
        last = total(parts, "", subject.function("f"))
        if (
            len(parts) == 1
            and setting.are_independent()
            and all(len(setting.pieces(n)) == 1 for n in at)
        ):
            inside = parts[0].ranges[0].inside(along)
            factors = (refine(substitute(setting.pieces(n)[0][1], moved), inside) for n in at)
            last = last._replace(forms=[parts[0].around(times(*factors, jacobian)), *last.forms])
        return [last]

    return [*steps, *subject.each(pieces, work)]


def _solved_for(gap: Number, x: Symbol) -> Number:
    found = line(gap.numerator if isinstance(gap, Formula) else gap, x)
    if found is None or found[0] == 0:
        raise UnsuitedError("this is not linear in it")
    return divide(-found[1], found[0])


def _by_jacobian(subject: LawSubject, pieces: LawPieces) -> list[Step]:
    setting = subject.setting
    require(
        len(subject.points) == 2
        and subject.sources
        and set(subject.titles).isdisjoint(subject.sources)
    )
    values, stand_ins = _two_variables(subject)
    x, y = (only(setting.letters[n].symbols) for n in stand_ins)
    first, second = sorted(
        (v - p for v, p in zip(values, subject.points, strict=True)),
        key=lambda gap: not has(gap, y),
    )
    partly = _solved_for(first, y)
    old_x = _solved_for(substitute(second, {y: partly}), x)
    old = {x: old_x, y: substitute(partly, {x: old_x})}
    u, v = (only(point.symbols) for point in subject.points)
    a, b, c, d = (derivative(old[name], new) for name in (x, y) for new in (u, v))
    general = calc(
        "-", calc("*", f"∂{x}/∂{u}", f"∂{y}/∂{v}"), calc("*", f"∂{x}/∂{v}", f"∂{y}/∂{u}")
    )
    jacobian = Equation("the Jacobian", "J", calc("-", calc("*", a, d), calc("*", b, c)), general)
    weight = only({cell.weight for cell in setting.everywhere()})
    body = calc("*", setting.joint(dict(zip(stand_ins, old.values(), strict=True))), "|J|")

    def work(region: Region) -> list[Step]:
        numbers = calc(
            "*", refine(substitute(weight, old), region), refine(absolute(jacobian.value), region)
        )
        return [Equation("", subject.function("f"), numbers, body)]

    return [
        *setting.introduced(),
        say(f"Solving for the old variables gives {x} = ", old[x], f" and {y} = ", old[y], "."),
        jacobian,
        f"Putting them into the ranges of {x} and {y} gives the range of {u} and {v}.",
        *subject.each(pieces, work),
    ]


def independence(problem: Problem, claim: Independence) -> list[Step]:
    """The joint density of two variables beside the product of their marginals."""
    members = claim.members
    require(claim.given is TRUE and not claim.each)
    setting = IntegralSetting(problem, members, TRUE)
    setting.give_letters()
    require(len(members) == 2 and {said(m) for m in members} == set(setting.titles.values()))
    require(setting.joint() and not any(setting.scope.wholes.values()))
    steps, marginals, names = setting.introduced(), list[LawPieces](), list[str]()
    for member in members:
        subject, shape = (
            LawSubject(problem, [member], TRUE),
            put(Density(member), problem.knowledge),
        )
        assert isinstance(shape, Shape)
        require(
            subject.points[0]
            == only(x for n, x in setting.letters.items() if setting.titles[n] == said(member))
        )
        marginals.append(
            [case for case in subject.pieces(shape.value, shape.names) if case[1] != 0]
        )
        steps += _density(subject, shape)[:-1] if len(subject.sources) > 1 else []
        names.append(subject.function("f"))
    (one, first), (other, second) = (pieces[0] for pieces in marginals)
    both_ways = Equation("", "", calc("*", first, second), calc("*", *names))
    steps += [say("For ", every([one, other]), ":"), both_ways]
    if put(ValueOf(claim), problem.knowledge).value is True:
        return [*steps, f"That is {setting.joint()}, so they are independent."]
    cells = setting.everywhere()
    if any(
        refine(cell.weight - both_ways.value, cell.region.narrowed(cell.guard)) == 0
        for cell in cells
    ):
        return [
            *steps,
            f"That is not {setting.joint()} all over this range, so they are not independent.",
        ]
    return [*steps, f"That is not {setting.joint()}, so they are not independent."]
