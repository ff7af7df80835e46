"""The density or the cdf of a variable, or of a function of some.

A marginal is integrated out. A function of one variable goes by the cdf method, a sum by
convolution, and a pair of functions by the Jacobian. Each variable has its own letter, and only
the last line speaks of the letter in which the answer is written.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from exactprob.algebra.branches import absolute, cases_of
from exactprob.algebra.conditions import Truth, compare, conjuncts, every, mapped, some, truth_at
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    has,
    symbol,
    symbols_of,
)
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.laws.continuous import Normal
from exactprob.laws.derived import Ranked
from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, RANDOM, TRUE, Expr, constant, operands
from exactprob.model.measures import Independence
from exactprob.model.variables import Draw, Variable
from exactprob.questions.shapes import Cdf, Density
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Shape
from exactprob.results.working import Calc, Equation, Premise, Step, calc, say, times
from exactprob.working import posteriors
from exactprob.working.by_law import ranges_of, standardised
from exactprob.working.known_laws import known_law
from exactprob.working.nested_integrals import (
    THEN,
    Patch,
    between,
    limits_of,
    parts_of,
    span_of,
    total,
)
from exactprob.working.problem import (
    Goal,
    Problem,
    UnsuitedError,
    are_unrelated,
    definition_of,
    is_one_formula,
    only,
    op_of,
    require,
)
from exactprob.working.setting import IntegralSetting, function_of, typed_cdf, without_ends
from exactprob.working.wording import listed, said

_Pieces = list[tuple[Truth, Number]]


class _Subject:
    """What a question asks the law of, with a name and a letter for each part of it."""

    def __init__(self, problem: Problem, targets: Sequence[Expr], given: Expr) -> None:
        self.problem, self.targets, self.given = problem, targets, given
        self.sources: list[str] = []
        with suppress(UnsuitedError):
            probe = IntegralSetting(problem, targets, given)
            probe.give_letters()
            self.sources = list(probe.titles.values())
        self.setting = setting = IntegralSetting(problem, targets, given)
        self.titles, self.points, names = list[str](), list[Formula](), list[str]()
        for target in targets:
            title = said(target)
            if title in self.sources or isinstance(target, Variable):
                setting.choose(title, point := setting.fresh("xyztuv", title))
            else:
                point = setting.fresh("uvwst" if targets[1:] else "xyzwvs")
                names.append(f"{str(point).upper()} = {title}")
                title = str(point).upper()
            self.titles.append(title)
            self.points.append(point)
        self.naming: list[Step] = [f"Let {listed(names)}."] if names else []
        if self.sources:
            if given is not TRUE:
                setting.where_possible()
            setting.give_letters()

    @property
    def is_own(self) -> bool:
        """Whether each part is a variable with a density in the model."""
        return all(title in self.sources for title in self.titles)

    def function(self, letter: str) -> str:
        if self.titles[1:]:
            return function_of("g", "", ", ".join(map(str, self.points)), self.given)
        return function_of(letter, self.titles[0], self.points[0], self.given)

    def pieces(self, shape: Number, names: Sequence[Symbol]) -> _Pieces:
        """The answer's pieces, in the letters of the working."""
        letters = dict(zip(names, self.points, strict=True))
        return [
            (mapped(guard, lambda part: substitute(part, letters)), substitute(piece, letters))
            for guard, piece in cases_of(shape)
        ]

    def within(self, guard: Truth) -> Region:
        inside = (c for part in without_ends(guard) for c in conjuncts(part))
        return Region([*self.setting.outside.constraints, *inside], symbols_of(self.points))

    def each(
        self, pieces: _Pieces, work: Callable[[Region], list[Step]], how: str = ""
    ) -> list[Step]:
        """The working for each piece, which has to come to that piece."""
        steps: list[Step] = []
        for guard, piece in pieces:
            *found, last = work(region := self.within(guard))
            require(isinstance(last, Equation) and refine(last.value - piece, region) == 0)
            start = [f"For any {self.points[0]}"] if guard is True else ["For ", guard]
            steps += [say(*start, f", {how}:" if how else ":"), *found, last]
        return steps

    def handed_over(self, names: Sequence[Symbol]) -> list[Step]:
        pairs = zip(names, self.points, strict=True)
        changed = [f"{old} in place of {new}" for old, new in pairs if new != symbol(old)]
        return [f"The answer is this function, with {listed(changed)}."] if changed else []


def density(problem: Problem, targets: Sequence[Expr], given: Expr, shape: Shape) -> list[Step]:
    subject = _Subject(problem, targets, given)
    return [*_density(subject, shape), *subject.handed_over(shape.names)]


def on_the_way(problem: Problem, targets: Sequence[Expr], given: Expr, shape: Shape) -> list[Step]:
    """The same, for a question that goes on to use the density."""
    return _density(_Subject(problem, targets, given), shape)


def _density(subject: _Subject, shape: Shape) -> list[Step]:
    pieces = [case for case in subject.pieces(shape.value, shape.names) if case[1] != 0]
    methods: list[Callable[[_Subject, _Pieces], list[Step]]] = [_conditional]
    if subject.given is TRUE:
        methods = [_as_it_is, _by_jacobian, _by_convolution, _by_cdf, _integrating_out]
    methods = [_by_its_name, *methods, partial(_by_its_name, is_last=True)]
    for method in methods:
        with suppress(UnsuitedError, OutOfReachError):
            steps = [*subject.naming, *method(subject, pieces)]
            is_whole = method in (_as_it_is, _by_its_name) or pieces[0][0] is True
            return steps if is_whole else [*steps, "Elsewhere the density is 0."]
    raise UnsuitedError("no method of a first course gives this density")


def _by_its_name(subject: _Subject, pieces: _Pieces, is_last: bool = False) -> list[Step]:
    """A posterior, or a sum that stays in its family. Two gammas are convolved, as an exercise is."""
    target, (guard, piece), x = only(subject.targets), only(pieces), subject.points[0]
    law = known_law(subject.problem, target, subject.given)
    is_posterior = subject.given is not TRUE
    require(is_last or is_posterior or (isinstance(law.family, Normal) and not subject.is_own))
    forms = [] if law.density is None else [law.density(x)]
    return [
        *law.stated(target, subject.given),
        *([] if guard is True else [say("For ", guard, ":")]),
        Equation("", subject.function("f"), piece, forms=forms),
    ]


def _as_it_is(subject: _Subject, pieces: _Pieces) -> list[Step]:
    require(subject.is_own and len(subject.sources) == len(subject.titles))
    require(subject.setting.joint())
    return subject.setting.introduced()


def _conditional(subject: _Subject, pieces: _Pieces) -> list[Step]:
    below = posteriors.conditioned(subject.setting)
    if below.function and subject.is_own:
        return below.steps

    def work(region: Region) -> list[Step]:
        above = total(parts_of(_at_the_point(subject, region)), "the joint density", "I")
        numbers, general = calc("/", above.value, below.mass), calc("/", "I", below.title)
        return [above, Equation("dividing", subject.function("f"), numbers, general)]

    return [*below.steps, *subject.each(pieces, work)]


def _at_the_point(subject: _Subject, region: Region) -> list[Patch]:
    """What is left to integrate when the subject is at its letters."""
    terms = (
        term._replace(gaps=tuple(a - b for a, b in zip(states, subject.points, strict=True)))
        for states, term in subject.setting.posterior.outcomes
    )
    return subject.setting.cells(terms, region)


def _integrating_out(subject: _Subject, pieces: _Pieces) -> list[Step]:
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


def _two_variables(subject: _Subject) -> tuple[list[Number], list[Symbol]]:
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


def _by_convolution(subject: _Subject, pieces: _Pieces) -> list[Step]:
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


def _by_jacobian(subject: _Subject, pieces: _Pieces) -> list[Step]:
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


def _by_cdf(subject: _Subject, pieces: _Pieces) -> list[Step]:
    require(not subject.is_own)
    intro, below = _cdf_method(subject)
    y = only(subject.points)

    def work(region: Region) -> list[Step]:
        *steps, last = below(region)
        assert isinstance(last, Equation)
        slope = refine(derivative(last.value, only(y.symbols)), region)
        form = Calc("derivative", (last.value, y))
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


def _cdf_method(subject: _Subject) -> tuple[list[Step], Callable[[Region], list[Step]]]:
    """What the model says, and the working for the cdf on one of its pieces."""
    setting, target, y = subject.setting, only(subject.targets), only(subject.points)
    require(subject.given is TRUE)
    if extreme_parts(target):
        return _of_an_extreme(subject)
    require(subject.sources)
    intro, title = setting.introduced(), subject.function("F")
    event = f"P({said(definition_of(target))} <= {y})"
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
        solved = [word for words in spans for word in (" or ", *words)][1:]
        general = calc("words", event, " = P(", *solved, ")")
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


def _of_an_extreme(subject: _Subject) -> tuple[list[Step], Callable[[Region], list[Step]]]:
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
                quoted += [" and ", f"{called} = ", value]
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
    subject = _Subject(problem, [target], given)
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


def _cdf(subject: _Subject, pieces: _Pieces) -> list[Step]:
    require(pieces)
    if subject.given is TRUE and (typed := typed_cdf(subject.targets[0], subject.points[0])):
        return [typed]
    intro, work = _cdf_method(subject)
    return [*subject.naming, *intro, *subject.each(pieces, work)]


def quantile(problem: Problem, value: Expr, share: Number, found: Number, title: str) -> list[Step]:
    """Solve the piece of the cdf that reaches this share."""
    shape, subject = put(Cdf(value), problem.knowledge), _Subject(problem, [value], TRUE)
    assert isinstance(shape, Shape)
    y = only(subject.points[0].symbols)
    pieces = subject.pieces(shape.value, shape.names)
    guard, piece = only(case for case in pieces if truth_at(case[0], {y: found}) is True)
    steps = _cdf(subject, [(guard, piece)])
    return [*steps, say("Solving ", piece, " = ", share, f" for {y}:"), Equation("", title, found)]


def extreme_mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """From the density of the largest or the smallest of some independent variables."""
    require(given is TRUE and extreme_parts(value))
    subject = _Subject(problem, [value], given)
    require(not any(subject.setting.scope.wholes.values()))
    shape, y = put(Density(value), problem.knowledge), subject.points[0]
    assert isinstance(shape, Shape)
    pieces = [case for case in subject.pieces(shape.value, shape.names) if case[1] != 0]
    cells = [Patch(list(y.symbols), g, y * piece, subject.within(True)) for g, piece in pieces]
    last = total(parts_of(cells), THEN, Goal("E", value).name, calc("*", y, subject.function("f")))
    return [*subject.naming, *_by_cdf(subject, pieces), last]


def independence(problem: Problem, claim: Independence) -> list[Step]:
    """The joint density of two variables beside the product of their marginals."""
    members = claim.members
    require(claim.given is TRUE and not claim.each)
    setting = IntegralSetting(problem, members, TRUE)
    setting.give_letters()
    require(len(members) == 2 and {said(m) for m in members} == set(setting.titles.values()))
    require(setting.joint() and not any(setting.scope.wholes.values()))
    steps, marginals, names = setting.introduced(), list[_Pieces](), list[str]()
    for member in members:
        subject, shape = _Subject(problem, [member], TRUE), put(Density(member), problem.knowledge)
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
