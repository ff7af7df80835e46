"""Probabilities and moments of one quantity that has a named law."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from exactprob.algebra.balls import approximate
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Truth, Whole, compare, every, negate
from exactprob.algebra.exact import terminating
from exactprob.algebra.formula import Dummy, Formula, Number, divide, symbol, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.algebra.powers import exp, log, sqrt
from exactprob.algebra.refining import refine
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.laws.continuous import GammaLaw, LogNormal, Normal, Uniform
from exactprob.laws.discrete import NegativeBinomial
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Element
from exactprob.model.expression import (
    MEASURE,
    RANDOM,
    TRUE,
    Expr,
    apply,
    constant,
    is_negation,
    operands,
    plain_state,
)
from exactprob.model.sampling import count
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.results.working import (
    SCORE,
    SCORE_PLACES,
    Calc,
    Equation,
    Premise,
    Step,
    calc,
    call,
    joined,
    say,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    definition_of,
    name,
    number_of,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import is_a_mean, summed
from exactprob.working.known_laws import known_law
from exactprob.working.law_formulas import KnownLaw
from exactprob.working.named_counts import by_remainder, over_its_values
from exactprob.working.nested_integrals import THEN, between, over_ranges, total
from exactprob.working.problem import Goal, Problem, goal_of, is_one_formula
from exactprob.working.setting import for_where, function_of, letter_for
from exactprob.working.wording import said

_MOST_RANGES = 6
_TABLE_PLACES = 4


def subjects(event: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each number on which alone the event turns, outermost first, with the event in terms of it."""
    event = _as_a_count(definition_of(event))
    op = op_of(event)
    if op in ops.COMPARISONS.values() and op and all(a.flags & RANDOM for a in event.args):
        require(all(arg.kind is Kind.NUMBER for arg in event.args))
        event = apply(op, event.args[0] - event.args[1], constant(0))
    require(not event.flags & MEASURE)
    for node in reversed(list(walk([event], op_of))):
        if node.kind is Kind.NUMBER and node.flags & RANDOM and _turns_only_on(event, node):
            yield node, event


def _turns_only_on(event: Expr, value: Expr) -> bool:
    rest = walk([event], lambda part: part is not value and op_of(part))
    return not any(n is not value and n.flags & RANDOM and op_of(n) is None for n in rest)


def _as_a_count(event: Expr) -> Expr:
    """`all` says that no member fails, but reads better as a count of those that pass."""
    if op_of(event) is not ops.EQUAL or event.args[1] is not constant(0):
        return event
    hits = summed(event.args[0])
    while hits is not None and op_of(hits) is bags.EACH:
        body = plain_state(hits.args[1]).body
        is_plain = is_negation(body) and not body.args[0].args
        if is_plain and (size := bags.size_of(hits)) is not None:
            return count(hits.args[0]) == size
        hits = hits.args[0] if op_of(body) is ops.NUMBER else None
    return event


def guard_of(event: Expr, subject: Expr, x: Number) -> Truth:
    """The event as a condition on the subject's value."""
    [plain] = rewritten([event], {subject: Element(Kind.NUMBER, None)})
    truth: Truth = Function(plain)([x], Open())
    require(not isinstance(truth, ops.Undefined))
    return truth


def ranges_of(guard: Truth, x: Formula, region: Region) -> list[Stretch]:
    [letter] = x.symbols
    cells = (cell.beyond(region) for cell in split(guard, region))
    found = [pair for cell in cells for pair in stretches(cell, letter, region)]
    require(all(is_one_formula(end or 0) for _, stretch in found for end in stretch[1:3]))
    require(len({part.beyond(region) for part, _ in found}) <= 1)
    joined = [stretch for _, stretch in found]
    gap = 0 if letter in region.continuous else 1
    for _ in found:
        for a, b in itertools.permutations(joined, 2):
            if a.high is not None and a.high + gap == b.low:
                joined = [
                    *(s for s in joined if s is not a and s is not b),
                    a._replace(high=b.high),
                ]
                break
    return sorted(joined, key=lambda s: sum(_is_left_of(other, s) for other in joined))


def _is_left_of(one: Stretch, other: Stretch) -> bool:
    if one is other or one.high is None or other.low is None:
        return False
    return compare(one.high, "<=", other.low) is True


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    if target.flags & MEASURE:
        return _with_its_terms(problem, target, given)
    with suppress(UnsuitedError):
        return _given_the_sum(problem, target, given)
    for subject, event, is_behind_a_name in _candidates(target):
        roots = (node.args[0] for node in walk([event], op_of) if op_of(node) is ops.ROOT)
        if op_of(subject) is ops.ADD and subject in set(roots):
            continue  # a distance from the origin has a law of its own
        try:
            problem.asked = []
            law = known_law(problem, subject, given)
            require(law.mass is None or not is_behind_a_name)
        except UnsuitedError:
            continue
        title = name(target, given)
        steps = under_law(problem, law, subject, event, title, given)
        return [
            *law.stated(subject, given),
            *_restated(problem, law, subject, event, target),
            *steps,
        ]
    raise UnsuitedError("no quantity here has a named law")


def _candidates(target: Expr) -> Iterator[tuple[Expr, Expr, bool]]:
    """The subjects of the event, drawn ones first; and then those behind the names in it."""
    for event in dict.fromkeys([target, spelled_out(target)]):
        for subject, about in sorted(subjects(event), key=lambda pair: not _is_drawn(pair[0])):
            yield subject, about, event is not target


def _is_drawn(value: Expr) -> bool:
    """Whether it is a variable, a member of a sample, or a sample's mean."""
    return is_a_mean(value) or op_of(value) in (None, ops.ITEM)


def _with_its_terms(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An event such as X > E(X), with the numbers put in."""
    nodes = walk([target], lambda node: node.flags & RANDOM and op_of(node))
    terms = [node for node in nodes if node.flags & MEASURE and not node.flags & RANDOM]
    problem.asked += filter(None, map(goal_of, walk(terms, lambda node: not goal_of(node))))
    [plain] = rewritten([target], {term: constant(problem.value(term)) for term in terms})
    require(terms and not plain.flags & MEASURE)
    return [Equation("so", name(target, given), problem.chance(plain, given), name(plain, given))]


def _given_the_sum(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """One of two independent counts, given their total."""
    require(op_of(target) is ops.EQUAL and op_of(given) is ops.EQUAL)
    one, parts = target.args[0], operands(ops.ADD, definition_of(given.args[0]))
    require(len(parts) == 2 and one in set(parts) and are_unrelated(parts))
    require(known_law(problem, given.args[0], TRUE).mass)
    other = parts[1] if parts[0] is one else parts[0]
    rest = other == constant(number_of(given.args[1]) - number_of(target.args[1]))
    numbers, general = (
        calc("/", calc("*", each(target), each(rest)), each(given))
        for each in (problem.chance, name)
    )
    rule = f"conditional probability, as the event then needs {said(rest)}, and the two are independent"
    return [Equation(rule, name(target, given), numbers, general)]


def _restated(
    problem: Problem, law: KnownLaw, subject: Expr, event: Expr, target: Expr
) -> list[Step]:
    """The event as ranges of the subject, where it was put in another way."""
    tests = [
        node
        for node in walk([definition_of(target)], op_of)
        if op_of(node) in ops.COMPARISONS.values()
    ]
    if law.mass is not None or all(subject in set(test.args) for test in tests):
        return []
    x = problem.letter("xtu", event)
    guard = every([guard_of(event, subject, x), law.family is None or law.family.support(x)])
    ranges = ranges_of(guard, x, Region(problem.region().constraints, x.symbols))
    spans = (between(low, said(subject), high, "<") for _, low, high, _ in ranges)
    return [say("Apart from single points, the event is that ", *joined(spans, " or "), ".")]


def under_law(
    problem: Problem, law: KnownLaw, subject: Expr, event: Expr, title: str, given: Expr
) -> list[Step]:
    if law.mass is not None:
        return _of_count(problem, law, subject, event, title, given)
    if law.family is None or law.family.is_whole:
        raise UnsuitedError("there is no formula to put the values in")
    x = letter_for(problem, subject, event, given)
    region = Region(problem.region().constraints, x.symbols)
    guard = every([guard_of(event, subject, x), law.family.support(x)])
    ranges = ranges_of(guard, x, region)
    require(0 < len(ranges) <= _MOST_RANGES)
    if isinstance(law.family, Normal):
        return with_table(standardised(law.family, ranges, title, region))
    if isinstance(law.family, LogNormal):
        logs = [
            Stretch(name, None if not low else log(low), high and log(high))
            for name, low, high, _ in ranges
        ]
        return with_table(standardised(Normal(law.family.mu, law.family.var), logs, title, region))
    if isinstance(law.family, Uniform):
        each = [calc("-", high, low) for _, low, high, _ in ranges]
        span = calc("-", law.family.high, law.family.low)
        numbers = calc("/", calc("+", *map(worked_out, each)) if each[1:] else each[0], span)
        apart = calc("/", calc("+", *(Calc("words", (length,)) for length in each)), span)
        rule = "the length of the event, over that of the whole range"
        return [Equation(rule, title, numbers, forms=[apart] if each[1:] else [])]
    if isinstance(law.family, GammaLaw) and law.family.shape == 1:
        rate = law.family.rate
        numbers, form = (
            calc("+", *(_between_tails(tail, stretch) for stretch in ranges))
            for tail in (lambda end: exp(-rate * end), partial(_exponential_tail, rate))
        )
        tail = Premise(["An exponential exceeds any x >= 0 with probability exp(-λ × x)."])
        return [tail, Equation("", title, numbers, forms=[form])]
    support, function = law.family.support(x), function_of("f", said(subject), x, given)
    density = refine(law.family.density(x), region.narrowed(support))
    forms = [] if law.density is None else [law.density(x)]
    return [
        say("Its density", *for_where(support), ", is:"),
        Equation("", function, density, forms=forms),
        total(over_ranges(density, ranges, region), THEN, title, function),
    ]


def _exponential_tail(rate: Number, end: Number) -> Calc:
    is_by_mean = isinstance(rate, Fraction) and rate.numerator == 1
    size = calc("/", end, divide(1, rate)) if is_by_mean else times(rate, end)
    return call("exp", Calc("negative", (size,)))


def _between_tails(tail: Callable[[Number], Any], stretch: Stretch) -> Any:
    above = tail(stretch.low) if stretch.low else 1
    return above if stretch.high is None else calc("-", above, tail(stretch.high))


def standardised(law: Normal, ranges: list[Stretch], title: str, region: Region) -> Equation:
    sd = refine(sqrt(law.var), region)
    shown = call("sqrt", law.var) if isinstance(sd, Formula) and not sd.symbols else sd

    def area(stretch: Stretch, is_worked: bool) -> Any:
        def below(end: Number) -> Any:
            gap = calc("-", end, law.mean)
            return call("Phi", divide(end - law.mean, sd) if is_worked else calc("/", gap, shown))

        top = 1 if stretch.high is None else below(stretch.high)
        return top if stretch.low is None else calc("-", top, below(stretch.low))

    raw, plain = (calc("+", *(area(s, is_worked) for s in ranges)) for is_worked in (False, True))
    if (law.mean, sd) == (0, 1):
        return Equation("by the standard normal cdf, Phi", title, plain)
    return Equation("standardising, with Phi the standard normal cdf", title, plain, forms=[raw])


def in_digits(value: Number, places: int) -> str:
    return f"{float(approximate(value)):.{places}f}"


def _scores(part: Any) -> Iterator[Number]:
    if isinstance(part, Calc) and part.op == "Phi":
        yield part.parts[0]
    elif isinstance(part, Calc):
        for inner in part.parts:
            yield from _scores(inner)


def with_table(area: Equation) -> list[Step]:
    """A normal area: each z-score, then its value of Phi as a table gives it, then the area."""
    scores = list(dict.fromkeys(z for z in _scores(area.numbers) if z != 0))
    if not scores:
        return [Equation("a normal density is symmetric about its mean", area.name, area.value)]
    if symbols_of(scores):
        return [area]
    raw = sorted(
        (z for form in area.forms for z in _scores(form)), key=lambda z: approximate(worked_out(z))
    )
    entries: list[Any] = []
    for z in sorted(scores, key=approximate):
        size = z if approximate(z) > 0 else -z
        digits = (
            terminating(size)
            if isinstance(size, Fraction) and 10**SCORE_PLACES % size.denominator == 0
            else None
        )
        digits = str(size) if isinstance(size, int) else digits or in_digits(size, SCORE_PLACES)
        looked_up = f"Phi({digits})" if size == z else f"Phi(-{digits}) = 1 - Phi({digits})"
        shown = Fraction(digits) if size == z else -Fraction(digits)  # a table knows only this
        entries.append(f"{looked_up} ≈ {in_digits(worked_out(call('Phi', shown)), _TABLE_PLACES)}")
    return [
        *(Equation("standardising", "", z, SCORE) for z in raw),
        f"A table of the standard normal cdf gives {' and '.join(entries)}.",
        area._replace(rule="", forms=()),
    ]


def _of_count(
    problem: Problem, law: KnownLaw, subject: Expr, event: Expr, title: str, given: Expr
) -> list[Step]:
    assert law.mass is not None
    k = symbol(Dummy("k"))
    region = problem.region().narrowed(Whole(k))
    low, high = law.ends
    support = every([compare(k, ">=", low), high is None or compare(k, "<=", high)])
    guard = guard_of(event, subject, k)
    if op_of(event) is ops.EQUAL and event.args[0] is subject:
        value = problem.value(event.args[1])
        require(
            compare(value, ">=", low) is not False
            and (high is None or compare(value, "<=", high) is not False)
        )
        return [Equation("", title, law.mass(value))]
    if op_of(event) is ops.EQUAL and op_of(event.args[0]) is ops.REMAINDER:
        require(event.args[0].args[0] is subject)
        return [by_remainder(problem, law, event, title, given)]
    inside, outside = (ranges_of(every([g, support]), k, region) for g in (guard, negate(guard)))
    return over_its_values(problem, law, subject, inside, outside, title, given)


def _past(problem: Problem, goal: Goal) -> list[Step]:
    """A memoryless wait, given that it has lasted so long."""
    value, given = goal.target, goal.given
    require(op_of(given) is ops.COMPARISONS[">"] and given.args[0] is value)
    law, start = known_law(problem, value, TRUE), number_of(given.args[1])
    is_exponential = isinstance(law.family, GammaLaw) and law.family.shape == 1
    is_geometric = isinstance(law.family, NegativeBinomial) and law.family.successes == 1
    require(is_exponential or (is_geometric and isinstance(start, int)))
    require(problem.region().decide(compare(start, ">=")))
    whole = Goal(goal.symbol, value)
    rule = "it is memoryless, so what is left of it has the same law as the whole"
    if goal.symbol == "Var":
        return [Equation(rule, goal.name, problem.use(whole), whole.name)]
    numbers, general = (calc("+", start, part) for part in (problem.use(whole), whole.name))
    return [Equation(rule, goal.name, numbers, general)]


def _of_a_centred_normal(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A whole power above the second."""
    require(op_of(value) is ops.POWER and given is TRUE)
    base, n = value.args[0], number_of(value.args[1])
    law, title = known_law(problem, base, given), Goal("E", value).name
    if not (isinstance(law.family, Normal) and law.family.mean == 0 and type(n) is int and n > 2):
        raise UnsuitedError("this is no higher moment of a centred normal")
    if n % 2:
        return [*law.stated(base, given), Equation("an odd power cancels, by symmetry", title, 0)]
    rule = f"integrating by parts gives E({said(base)}^n) = (n - 1) × σ^2 × E({said(base)}^(n - 2)), so"
    numbers = calc("*", *range(n - 1, 0, -2), calc("^", law.family.var, n // 2))
    return [*law.stated(base, given), Equation(rule, title, numbers)]


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    with suppress(UnsuitedError):
        return _of_a_centred_normal(problem, value, given)
    with suppress(UnsuitedError):
        return _past(problem, Goal("E", value, given))
    return moment(known_law(problem, value, given), Goal("E", value, given))


def variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    with suppress(UnsuitedError):
        return _past(problem, Goal("Var", value, given))
    return moment(known_law(problem, value, given), Goal("Var", value, given))


def moment(law: KnownLaw, goal: Goal) -> list[Step]:
    own = [step for step in law.earlier if isinstance(step, Equation) and step.name == goal.name]
    if own and goal.given is not TRUE:
        return [own[0]._replace(rule="for joint normals")]
    formula = law.mean if goal.symbol == "E" else law.variance
    if formula is None or own:
        raise UnsuitedError("this law's formula would explain nothing")
    general = None if symbols_of([worked_out(formula[1])]) else formula[0]
    return [*law.stated(goal.target, goal.given), Equation("", goal.name, formula[1], general)]
