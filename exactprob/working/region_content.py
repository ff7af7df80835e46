"""The region of a two-dimensional integral, as a picture."""

from fractions import Fraction

import numpy as np

from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import negate, some
from exactprob.algebra.formula import Number, Symbol, symbol
from exactprob.algebra.sweeps import sweep
from exactprob.errors import ExactProbError
from exactprob.model.expression import TRUE, Expr
from exactprob.questions.base import question_of
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Result
from exactprob.results.pictures import Caption, MapChart, Raster
from exactprob.results.plots import Axis
from exactprob.working.anatomy import require
from exactprob.working.nested_integrals import Patch
from exactprob.working.problem import Problem, goal_of
from exactprob.working.setting import IntegralSetting

_CELLS = 400  # along each side
_SPREADS = 3  # standard deviations from the mean, at which an endless side is cut off


def region(result: Result, caption: Caption) -> MapChart | None:
    """For the probability of an event about two continuous variables."""
    question = question_of(result)
    goal = goal_of(question.expression) if isinstance(question, ValueOf) else None
    if goal is None or goal.symbol != "P" or result.origin is None or result.scope.symbols:
        return None
    try:
        return _chart(Problem(result.origin.knowledge), goal.target, goal.given, caption)
    except ExactProbError:
        return None


def _chart(problem: Problem, event: Expr, given: Expr, caption: Caption) -> MapChart:
    setting = IntegralSetting(problem, [event], given)
    outcomes = setting.posterior.outcomes
    require(list(setting.scope.wholes.values()) == [False, False])
    require(not any(term.observed for _, term in outcomes))
    inside = setting.cells(term.times(where=holds) for (holds,), term in outcomes)
    possible = inside + setting.cells(t.times(where=negate(holds)) for (holds,), t in outcomes)
    require(inside and all(len(cell.names) == 2 for cell in (*inside, *possible)))
    titles = {letter: setting.titles[name] for name, letter in setting.letters.items()}
    letters = possible[0].names
    axes = [_axis(problem, letter, titles[symbol(letter)], possible) for letter in letters]
    edges = [
        np.linspace(float(approximate(a.low)), float(approximate(a.high)), _CELLS + 1) for a in axes
    ]
    # Off the cells' centres, which a diagonal border would run through.
    grid = np.meshgrid(
        *(
            edge[:-1] + share * np.diff(edge)
            for edge, share in zip(edges, (0.43, 0.52), strict=True)
        )
    )
    points = {letter: side.ravel() for letter, side in zip(letters, grid, strict=True)}
    cells = np.full(_CELLS**2, np.nan)
    for index, parts in ((1, possible), (0, inside)):
        where = some(cell.guard for cell in parts)
        cells[np.isfinite(sweep(1, where, points, _CELLS**2))] = index
    raster = Raster(edges[0].tolist(), edges[1].tolist(), cells.reshape(_CELLS, _CELLS))
    names = ["the event", "the rest" if given is TRUE else "the rest of the condition"]
    return MapChart(caption, axes, "", False, None, None, raster, names, {})


def _axis(problem: Problem, letter: Symbol, title: str, cells: list[Patch]) -> Axis:
    spans = [cell.region.narrowed(cell.guard).span(symbol(letter)) for cell in cells]
    ends: list[Number] = [end for span in spans for end in (span.low, span.high) if end is not None]
    for side, is_endless in (
        (-1, any(s.low is None for s in spans)),
        (1, any(s.high is None for s in spans)),
    ):
        if is_endless:
            require(title in problem.knowledge.names)
            variable = problem.knowledge.names[title]
            mean, spread = (
                approximate(v) for v in (problem.mean(variable), problem.variance(variable))
            )
            ends.append(Fraction(float(mean) + side * _SPREADS * float(spread) ** 0.5))
    ends.sort(key=approximate)
    [name] = symbol(title).symbols
    return Axis(name, ends[0], ends[-1])
