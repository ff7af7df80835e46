"""A count with a named law: its mass added up over some values, and where that peaks."""

import math
from fractions import Fraction

from exactprob.algebra.conditions import Whole
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Number
from exactprob.algebra.gamma import whole
from exactprob.calculus.integration import Stretch
from exactprob.laws.discrete import Binomial, NegativeBinomial, Poisson
from exactprob.model.expression import (
    TRUE,
    Expr,
    constant,
)
from exactprob.results.working import (
    Calc,
    Equation,
    Premise,
    Step,
    calc,
    say,
    worked_out,
)
from exactprob.working.anatomy import UnsuitedError, name, number_of, require
from exactprob.working.integration_steps import GEOMETRIC_SERIES, geometric
from exactprob.working.known_laws import known_law
from exactprob.working.law_formulas import KnownLaw
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_TERMS = 6
_MOST_NAMED = 3
_MOST_ADDED = 1000
_LONG_NAME = 24  # characters


def over_its_values(
    problem: Problem,
    law: KnownLaw,
    subject: Expr,
    inside: list[Stretch],
    outside: list[Stretch],
    title: str,
    given: Expr,
) -> list[Step]:
    """Those inside the event, or those outside it if they are fewer."""
    assert law.mass is not None
    if isinstance(law.family, NegativeBinomial) and law.family.successes == 1 and len(inside) == 1:
        tail = Premise(["A geometric count exceeds k just when the first k trials all fail."])
        return [tail, _failures(inside[0], 1 - law.family.p, title)]
    counts = [_values(inside), _values(outside)]
    sizes = [_MOST_TERMS + 1 if values is None else len(values) for values in counts]
    is_direct = sizes[0] <= sizes[1]
    values = counts[0] if is_direct else counts[1]
    if not values:
        return [_as_series(problem, law, inside, outside, title)]
    if len(values) > 1 and len(said(subject)) > _LONG_NAME and given is TRUE:
        short = str(
            problem.letter("".join(c for c in "NKMJ" if c not in problem.knowledge.names) or "n")
        )
        terms = [Equation("", f"P({short} = {spell_plainly(v)})", law.mass(v)) for v in values]
        return [f"Write {short} for that count.", *_added_up(terms, title, is_direct)]
    terms = [Equation("", name(subject == constant(v), given), law.mass(v)) for v in values]
    return _added_up(terms, title, is_direct)


def _added_up(terms: list[Equation], title: str, is_direct: bool) -> list[Step]:
    added, names = calc("+", *(t.value for t in terms)), calc("+", *(t.name for t in terms))
    if not is_direct:
        return [*terms, Equation("the complement", title, calc("-", 1, added), calc("-", 1, names))]
    if len(terms) == 1:
        return [terms[0]._replace(name=title, general=terms[0].name)]
    return [
        *terms,
        Equation("adding these", title, added, names if len(terms) <= _MOST_NAMED else None),
    ]


def _values(ranges: list[Stretch]) -> list[Number] | None:
    """Its values, if they are few."""
    found: list[Number] = []
    for _, low, high, _ in ranges:
        size = None if low is None or high is None else whole(high - low + 1)
        if low is None or size is None or size + len(found) > _MOST_TERMS:
            return None
        found += (low + step for step in range(size))
    return found


def _failures(stretch: Stretch, miss: Number, title: str) -> Equation:
    assert stretch.low is not None
    longer = 1 if stretch.low == 1 else calc("^", miss, stretch.low - 1)
    numbers = longer if stretch.high is None else calc("-", longer, calc("^", miss, stretch.high))
    return Equation("", title, numbers)


def _as_series(
    problem: Problem, law: KnownLaw, inside: list[Stretch], outside: list[Stretch], title: str
) -> Equation:
    assert law.mass is not None
    k = problem.letter("kjim")
    for ranges in (inside, outside):
        sizes = [
            None if s.high is None or s.low is None else whole(s.high - s.low + 1) for s in ranges
        ]
        if ranges and None not in sizes and sum(filter(None, sizes)) <= _MOST_ADDED:
            break
    else:
        raise UnsuitedError("the event and its complement both have too many values")
    sums = calc("+", *(Calc("series", (law.mass(k), k, s.low, s.high)) for s in ranges))
    added = sum(
        worked_out(law.mass((s.low or 0) + step))
        for s, size in zip(ranges, sizes, strict=True)
        for step in range(size or 0)
    )
    if ranges is inside:
        return Equation("adding over its values", title, added, forms=[sums])
    return Equation("the complement", title, 1 - added, forms=[calc("-", 1, sums)])


def by_remainder(problem: Problem, law: KnownLaw, event: Expr, title: str, given: Expr) -> Equation:
    """Every m-th value."""
    assert law.mass is not None
    m, r, (low, high) = number_of(event.args[0].args[1]), number_of(event.args[1]), law.ends
    require(high is None and all(isinstance(n, int) for n in (m, r, low)) and 0 <= r < m)
    j = problem.letter("jkim", event)
    form = Calc("series", (law.mass(m * j + (r - low) % m + low), j, 0, None))
    [index] = j.symbols
    closed = geometric(worked_out(form.parts[0]), index, 0, problem.region().narrowed(Whole(j)))
    rule = "adding over its values"
    if closed:
        rule += f", {GEOMETRIC_SERIES}"
    return Equation(rule, title, problem.peek(Goal("P", event, given)), forms=[form, *closed])


def mode(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """Each probability of a binomial or a Poisson count, over the one before."""
    law, k = known_law(problem, value, given), problem.letter("kjim", value)
    match law.family:
        case Poisson(rate):
            ratio, peak = calc("/", rate, k), rate
        case Binomial(n, p):
            ratio = calc("/", calc("*", n - k + 1, p), calc("*", k, 1 - p))
            peak = calc("*", n + 1, p)
        case _:
            raise UnsuitedError("the ratio of its probabilities is not a known one")
    top = worked_out(peak)
    if law.mass is None or not isinstance(top, int | Fraction) or top <= 0:
        raise UnsuitedError("the peak is not known as a number")
    best, title = math.floor(top), said(value)
    bound = [peak, " = ", top] if isinstance(peak, Calc) else [top]
    last = f"are equal at {k} = {best - 1} and {best}" if best == top else f"peak at {k} = {best}"
    return [
        *law.stated(value, given),
        say(
            f"P({title} = {k}) / P({title} = {k} - 1) = ",
            ratio,
            f", which is above 1 just when {k} < ",
            *bound,
            ".",
        ),
        f"So the probabilities rise, {last}, and then fall.",
        Equation("", name(value == constant(best), given), law.mass(best)),
    ]
