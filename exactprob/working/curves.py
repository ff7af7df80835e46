"""What a picture of a density, a cdf or a mass function shows. Its floats are only positions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.formula import Number, symbols_of
from exactprob.algebra.summands import substitute
from exactprob.errors import ExactProbError, InputError, NotRealError, OutOfReachError, listing
from exactprob.model import operations as ops
from exactprob.model.expression import RANDOM, STATED, TRUE, Apply, Const, Expr, constant
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Quantile
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.questions.base import AboutVariables, question_of
from exactprob.questions.by_cells import Around
from exactprob.questions.plot_axes import counts_on
from exactprob.questions.plot_lines import profile
from exactprob.questions.shapes import Density
from exactprob.questions.stages import put
from exactprob.results.kinds import Result, Shape
from exactprob.results.pictures import Caption, LineChart, Spot
from exactprob.results.plots import Axis, Profile
from exactprob.working.anatomy import named_in
from exactprob.working.chart_content import series
from exactprob.working.diagram_content import subject
from exactprob.working.problem import Problem

_SHADES = 800  # points across the page at which an event is tested
_TAIL = Fraction(1, 500)  # the share that may be left out at each end
_WIDEST = 6  # times the middle half's width, on each side of it


def curve(result: Result, caption: Caption) -> LineChart | None:
    """A law that was asked for; or for an event about one continuous value, its density."""
    question = question_of(result)
    if not result.origin:
        return None
    knowledge = result.origin.knowledge
    if isinstance(result, Shape) and isinstance(question, Around):
        question = question.inner
    if isinstance(result, Shape) and isinstance(question, AboutVariables) and result.names:
        if len(result.names) > 1 or result.form == "mgf":
            raise InputError("only a density, cdf or mass function of one value can be drawn")
        return _traced(result, question.targets[0], question.given, None, knowledge, caption)
    event, given = subject(question)
    if event is None or event.flags & STATED or symbols_of([result.value]):
        return None
    if (value := _value_in(event)) is None:
        return None
    with suppress(ExactProbError):  # as when the value is not continuous
        density = put(Density(value, given=given), knowledge)
        if isinstance(density, Shape):
            return _traced(density, value, given, event, knowledge, caption)
    return None


def _value_in(event: Expr) -> Expr | None:
    """The one variable that an event mentions, or else the one value that it compares."""
    sides = dict.fromkeys(
        side
        for node in walk([event], lambda node: node.kind is Kind.EVENT)
        if isinstance(node, Apply) and node.op in ops.COMPARISONS.values()
        for side in node.args
        if side.flags & RANDOM
    )
    for candidates in (list(named_in(event)), list(sides)):
        if len(candidates) == 1 and candidates[0].kind is Kind.NUMBER:
            return candidates[0]
    return None


def _traced(
    shape: Shape,
    value: Expr,
    given: Expr,
    event: Expr | None,
    knowledge: Knowledge,
    caption: Caption,
) -> LineChart:
    [name] = shape.names
    if others := sorted(map(str, symbols_of([shape.value]) - {name})):
        raise InputError(
            f"a picture needs a value for {listing(others)}; add `with {others[0]} = ...`"
        )

    def value_at(place: Number) -> Number | None:
        with suppress(ZeroDivisionError, NotRealError, OutOfReachError):
            return substitute(shape.value, {name: place})
        return None

    def is_in_event(spot: Spot) -> bool:
        assert event is not None
        with suppress(ExactProbError):
            [there] = rewritten([event], {value: constant(Fraction(f"{spot[0]:.9g}"))})
            return isinstance(there, Const) and there.value is True
        return False

    low, high = _window(value, given, Problem(knowledge))
    if shape.form == "mass":
        axis = Axis(name, math.floor(low), math.ceil(high), is_whole=True)
        counts = counts_on(axis, limits.DRAWN_BARS)
        graph = Profile((), {count: value_at(count) for count in counts})
    else:
        axis = Axis(name, low, high)
        graph = profile(shape.value, True, axis, value_at)
    line = series("", graph, axis)
    shaded = []
    for run in line.runs if event is not None else ():
        groups = itertools.groupby(_subdivided(run, float(high - low) / _SHADES), is_in_event)
        shaded += [list(spots) for is_in, spots in groups if is_in]
    return LineChart(
        caption,
        axis,
        repr(value) if given is TRUE else f"{value!r} | {given!r}",
        "density" if shape.form == "density" else "probability",
        [line],
        law=shape.form,
        shaded=shaded,
    )


def _subdivided(run: Sequence[Spot], step: float) -> Iterator[Spot]:
    """With points close enough together to show where an event starts and ends."""
    for (x, y), (next_x, next_y) in itertools.pairwise(run):
        count = math.ceil((next_x - x) / step)
        for k in range(count):
            yield x + (next_x - x) * k / count, y + (next_y - y) * k / count
    yield run[-1]


def _window(value: Expr, given: Expr, problem: Problem) -> tuple[Fraction, Fraction]:
    """Nearly all of the probability, unless a long tail would squeeze the rest out of sight."""
    low, first, third, high = (
        approximate(problem.value(Quantile(value, share, given)))
        for share in (_TAIL, Fraction(1, 4), Fraction(3, 4), 1 - _TAIL)
    )
    if reach := _WIDEST * (third - first):
        low, high = max(low, first - reach), min(high, third + reach)
    margin = (high - low) / 12 or 1
    return Fraction(f"{low - margin:.9g}"), Fraction(f"{high + margin:.9g}")
