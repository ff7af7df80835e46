"""The lines of a plot over one symbol: their breaks, their single points, and their thresholds."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TypeAlias

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.branches import piecewise
from exactprob.algebra.conditions import Truth, truth_at
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.summands import substitute
from exactprob.decisions import thresholds
from exactprob.errors import NotRealError, OpenSymbolError, OutOfReachError, UndefinedError
from exactprob.inference.discontinuities import all_zeros, smooth_parts, zeros
from exactprob.questions.plot_axes import counts_on
from exactprob.results.plots import Axis, Plotted, Profile

NamedLines: TypeAlias = dict[str, Number]

_UNPROVED = "the thresholds come from a search of the range, which could miss a very short stretch"


def profiled(plot: Plotted, from_model: Callable[[Number], NamedLines], ledger: Ledger) -> Plotted:
    """Where the formulas do not hold at a point, the model is asked about that point itself."""
    [axis] = plot.axes

    @cache
    def values_at(place: Number) -> NamedLines:
        point = {axis.name: place}
        if not plot.formulas:
            return from_model(place)
        with suppress(OpenSymbolError):  # as at a root with no closed form
            with suppress(ZeroDivisionError, NotRealError):
                if truth_at(plot.allowed, point) is True:
                    return {name: substitute(f, point) for name, f in plot.formulas.items()}
            return from_model(place)
        return {}

    return (_over_counts if axis.is_whole else _over_reals)(plot, values_at, ledger)


def _over_reals(
    plot: Plotted, values_at: Callable[[Number], NamedLines], ledger: Ledger
) -> Plotted:
    def value_at(name: str, place: Number) -> Number | None:
        return values_at(place).get(name)

    [axis] = plot.axes
    profiles = {
        name: profile(formula, plot.allowed, axis, partial(value_at, name))
        for name, formula in plot.formulas.items()
    }
    if not plot.contest:
        return plot._replace(profiles=profiles)
    try:
        phases = thresholds.phases(profiles, axis, plot.contest, all_zeros)
    except OutOfReachError:
        phases = thresholds.phases(profiles, axis, plot.contest, zeros)
        ledger.note(_UNPROVED)
    return plot._replace(profiles=profiles, phases=phases)


def _over_counts(
    plot: Plotted, values_at: Callable[[Number], NamedLines], ledger: Ledger
) -> Plotted:
    [axis], contest = plot.axes, plot.contest
    counts = counts_on(axis)
    names = dict.fromkeys(name for count in counts for name in values_at(count))
    if not names:
        raise UndefinedError(f"{plot.title} has no value at any {axis.name} in this range")
    limits.require(len(names), limits.DRAWN_LINES, "this has {} lines", "ask for fewer")
    profiles = {name: Profile((), {n: values_at(n).get(name) for n in counts}) for name in names}
    if not contest:
        return plot._replace(profiles=profiles)

    def leader_at(count: int) -> str | None:
        return thresholds.leader({name: values_at(count).get(name) for name in names}, {}, contest)

    if approximate(axis.high - axis.low) > limits.DRAWN_COUNTS:
        ledger.note(_UNPROVED)
    return plot._replace(profiles=profiles, phases=thresholds.whole_phases(counts, leader_at))


def profile(
    formula: Number, allowed: Truth, axis: Axis, value_at: Callable[[Number], Number | None]
) -> Profile:
    parts = smooth_parts(piecewise([(allowed, formula)]), axis.name, axis.low, axis.high)
    places = [*(part.low for part in parts), axis.high]
    return Profile(parts, {place: value_at(place) for place in places})
