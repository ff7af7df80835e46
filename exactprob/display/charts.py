"""Charts, drawn with matplotlib. Floats appear here only as positions on the page."""

import io
import itertools
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import every, truth_at
from exactprob.algebra.formula import Formula, Number, Symbol
from exactprob.display.grids import distinct_rows, parameter_name
from exactprob.display.text import harmless
from exactprob.errors import InputError
from exactprob.results.kinds import Plotted, Ranking, Result
from exactprob.results.rows import SlopeRow
from exactprob.results.working import Curve

BLUE, ORANGE, GREY = "#2b6cb0", "#dd6b20", "#718096"
_BARS = 12
# Names are drawn as they are, even with a $ in them, and the same input gives the same file.
_SETTINGS: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "exactprob"}


def rendered(draw: Callable[[Any], object], format: str) -> bytes:
    """The picture that `draw` puts on a fresh figure, as "svg" or "png"."""
    import warnings

    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # an SVG leaves fonts to whatever shows it
        figure, output = Figure(figsize=(7, 4.2), layout="constrained"), io.BytesIO()
        draw(figure)
        figure.savefig(
            output, format=format, dpi=150, metadata={"Date": None} if format == "svg" else None
        )
    return output.getvalue()


def has_chart(result: Result) -> bool:
    if isinstance(result, Ranking):
        return result.value is not None and bool(result.rows)
    return isinstance(result, Plotted)


def chart(result: Result, format: str) -> bytes:
    if isinstance(result, Plotted):
        draw = _curve if len(result.spans) == 1 else _map
        return rendered(partial(draw, result=result), format)
    if isinstance(result, Ranking) and has_chart(result):
        return rendered(partial(_tornado, result=result), format)
    raise InputError("this answer has no picture; `plot` and `sensitivity` have one")


def law_chart(title: str, curve: Curve, format: str) -> bytes:
    return rendered(partial(_law, title=title, curve=curve), format)


def _law(figure: Any, title: str, curve: Curve) -> None:
    axes = _axes(figure, curve.label, "density" if curve.form == "density" else "probability")
    axes.set_title(harmless(title), wrap=True)
    if curve.form == "mass":
        axes.bar(curve.places, curve.heights, 0.8 * (curve.places[1] - curve.places[0]), color=BLUE)
        axes.locator_params("x", integer=True)
    else:
        axes.plot(curve.places, curve.heights, color=BLUE, linewidth=2)
    if any(curve.shaded):
        axes.fill_between(
            curve.places, curve.heights, where=curve.shaded, color=ORANGE, alpha=0.5, gid="event"
        )
    axes.set_ylim(bottom=0)


def position(value: Number | None) -> float:
    return np.nan if value is None else approximate(value)


def _sampler(result: Plotted) -> Callable[[dict[Symbol, Number]], float]:
    allowed = every([*result.allowed, *result.scope.conditions])

    def height(point: dict[Symbol, Number]) -> float:
        if truth_at(allowed, point) is False:
            return np.nan
        return position(
            result.value.at(point) if isinstance(result.value, Formula) else result.value
        )

    return height


def _steps(result: Plotted, name: Symbol, count: int) -> list[Number]:
    low, high = result.spans[name][:2]
    assert low is not None and high is not None
    return [low + (high - low) * Fraction(step, count) for step in range(count + 1)]


def _axes(figure: Any, across: object, up: object) -> Any:
    axes = figure.add_subplot(xlabel=harmless(str(across)), ylabel=harmless(str(up)))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _curve(figure: Any, result: Plotted) -> None:
    [name], height = result.spans, _sampler(result)
    axes, steps = _axes(figure, name, ""), _steps(result, name, 400)
    axes.set_title(harmless(result.title), wrap=True)
    axes.plot(
        list(map(position, steps)), [height({name: x}) for x in steps], color=BLUE, linewidth=2
    )
    if result.threshold is not None:
        level = position(result.threshold)
        axes.axhline(level, color=ORANGE, linestyle="--", label=f"threshold {level:.4g}")
    if name in result.present:
        x, y = position(result.present[name]), height(dict(result.present))
        axes.plot(
            x, y, "o", color="black", label=f"now: {y:.4g} at {name} = {x:.4g}", clip_on=False
        )
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)


def _map(figure: Any, result: Plotted) -> None:
    (across, up), height = result.spans, _sampler(result)
    axes, xs, ys = _axes(figure, across, up), _steps(result, across, 40), _steps(result, up, 40)
    axes.set_title(harmless(result.title), wrap=True)
    grid = [
        list(map(position, xs)),
        list(map(position, ys)),
        np.array([[height({across: x, up: y}) for x in xs] for y in ys]),
    ]
    figure.colorbar(axes.contourf(*grid, levels=14, cmap="viridis"))
    if result.threshold is not None:
        line = axes.contour(
            *grid, levels=[position(result.threshold)], colors="white", linestyles="--"
        )
        axes.clabel(line, fmt="threshold %.4g")
    if len(result.present) == 2:
        now = position(result.present[across]), position(result.present[up])
        axes.plot(*now, "o", color="white", markeredgecolor="black", label="now", clip_on=False)
        axes.legend()


def _tornado(figure: Any, result: Ranking) -> None:
    """The steepest parameters, each with the range that it alone can drive the answer over."""
    steepest = itertools.islice(distinct_rows(result.rows), _BARS)
    rows = [(row.entry, row.reach) for row in steepest if isinstance(row, SlopeRow) and row.reach]
    rows.sort(key=lambda row: position(row[1].high) - position(row[1].low))
    names, now = [harmless(parameter_name(entry)) for entry, _ in rows], position(result.value)
    lows, highs = [reach.low for _, reach in rows], [reach.high for _, reach in rows]
    figure.set_size_inches(4.5 + 0.075 * max(map(len, names), default=0), 1.2 + 0.32 * len(rows))
    axes = _axes(figure, result.title, "")
    for ends, colour in ((lows, ORANGE), (highs, BLUE)):
        axes.barh(range(len(rows)), [position(end) - now for end in ends], 0.6, now, color=colour)
    axes.set_yticks(range(len(rows)), names, fontsize=9)
    axes.axvline(now, color="black", linewidth=1)
    axes.set_title(f"now {now:.4g}; each parameter moved from 0 to 1", fontsize=10)
