"""Pictures of networks, probability trees and distributions."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from exactprob import limits
from exactprob.algebra.formula import Formula, Number
from exactprob.display.amounts import rough
from exactprob.display.charts import BLUE, GREY, ORANGE, position, rendered
from exactprob.display.document import Style
from exactprob.display.text import cell_text, harmless, span_text
from exactprob.errors import InputError
from exactprob.libraries import networkx
from exactprob.model.states import State, spell_state
from exactprob.results.working import Branch, Diagram

_LINE, _WIDTH, _GAP = 0.2, 1.9, 0.55  # inches
_MOST_STATES = 8


def _label(value: State, width: int) -> str:
    text = harmless(spell_state(value))
    return text if len(text) <= width else text[: width - 1] + "…"


def _short(chance: Number) -> str:
    exact = span_text(chance)
    return exact if len(exact) <= 9 else _label(cell_text(rough(chance, Style(3))), 24)


def _canvas(figure: Any, width: float, height: float) -> Any:
    """Axes in inches, from the top left."""
    figure.set_layout_engine("none")
    figure.set_size_inches(width, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def _layers(parents: Mapping[str, Any]) -> list[list[str]]:
    """Rows of nodes, each as low as its children allow, and near its parents."""
    graph = networkx.DiGraph(parents)  # the arcs point at parents
    rows = [
        sorted(row, key=list(parents).index)
        for row in networkx.topological_generations(graph.reverse())
    ]
    level = {node: index for index, row in enumerate(rows) for node in row}
    for node in itertools.chain(*reversed(rows)):
        level[node] = min((level[child] - 1 for child in graph.pred[node]), default=level[node])
    rows = [[node for node in level if level[node] == index] for index in range(len(rows))]
    for sweep in range(6):
        place = {n: i - len(row) / 2 for row in rows for i, n in enumerate(row)}
        for row in rows[:: 1 if sweep % 2 else -1]:
            row.sort(
                key=lambda n: np.mean([place[m] for m in (*graph.pred[n], *graph.succ[n])] or [0])
            )
            place |= {n: i - len(row) / 2 for i, n in enumerate(row)}
    return rows


def network(diagram: Diagram, format: str) -> bytes:
    if not diagram.parents:
        raise InputError("there are no variables to draw")
    rows = _layers(diagram.parents)
    bars = {
        n: c if len(c := diagram.chances.get(n, {})) <= _MOST_STATES else {}
        for n in diagram.parents
    }
    tall = {n: _LINE * (len(bars[n]) + 1.4) for n in bars}
    width, top = max(map(len, rows)) * (_WIDTH + 0.3) + 0.3, 0.2
    corners: dict[str, tuple[float, float]] = {}
    for row in rows:
        corners |= {
            n: (width / 2 + (i - len(row) / 2) * (_WIDTH + 0.3) + 0.15, top)
            for i, n in enumerate(row)
        }
        top += max(tall[n] for n in row) + _GAP

    def draw(figure: Any) -> None:
        from matplotlib.patches import FancyArrowPatch, Rectangle

        axes = _canvas(figure, width, top - _GAP + 0.2)
        for node, (x, y) in corners.items():
            seen = node in diagram.observed
            axes.add_patch(
                Rectangle(
                    (x, y),
                    _WIDTH,
                    tall[node],
                    facecolor="#fff3e6" if seen else "white",
                    edgecolor=ORANGE if seen else GREY,
                    linewidth=2 if seen else 1,
                    zorder=2,
                )
            )
            title = f"{_label(node, 15)} (given)" if seen else _label(node, 22)
            axes.text(
                x + _WIDTH / 2, y + 0.15, title, ha="center", va="center", size=9, weight="bold"
            )
            for index, (state, chance) in enumerate(bars[node].items()):
                middle = y + _LINE * (index + 1.7)
                if not (isinstance(chance, Formula) and chance.symbols):
                    axes.add_patch(
                        Rectangle(
                            (x + 0.05, middle - 0.08),
                            (_WIDTH - 0.1) * position(chance),
                            0.16,
                            color=ORANGE if seen else BLUE,
                            alpha=0.35,
                            linewidth=0,
                            zorder=2,
                        )
                    )
                axes.text(x + 0.08, middle, _label(state, 15), va="center", size=8)
                axes.text(
                    x + _WIDTH - 0.08,
                    middle,
                    _label(cell_text(rough(chance, Style(3))), 12),
                    ha="right",
                    va="center",
                    size=8,
                )
            for parent in diagram.parents[node]:
                start = corners[parent][0] + _WIDTH / 2, corners[parent][1] + tall[parent]
                end = x + _WIDTH / 2 + max(-0.6, min(0.6, (corners[parent][0] - x) / 6)), y
                passes_a_node = y - start[1] > 2 * _GAP and abs(start[0] - end[0]) < 0.3
                bend = 0.6 if passes_a_node else 0.0
                axes.add_patch(
                    FancyArrowPatch(
                        start,
                        end,
                        arrowstyle="-|>",
                        mutation_scale=12,
                        color=GREY,
                        connectionstyle=f"arc3,rad={bend}",
                        zorder=1,
                    )
                )

    return rendered(draw, format)


def dot(diagram: Diagram) -> str:
    def quoted(name: str) -> str:
        return '"' + harmless(name).replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = [
        f"{quoted(n)} [style=filled]" if n in diagram.observed else quoted(n)
        for n in diagram.parents
    ]
    lines += [
        f"{quoted(p)} -> {quoted(n)}" for n, parents in diagram.parents.items() for p in parents
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def tree(root: Branch, format: str) -> bytes:
    def size(branch: Branch) -> tuple[int, int]:
        below = list(map(size, branch.children))
        return sum(leaves for leaves, _ in below) or 1, 1 + max(
            (depth for _, depth in below), default=-1
        )

    leaves, depth = size(root)
    heights = itertools.count(0.35, 0.45)

    def place(axes: Any, branch: Branch, x: float) -> float:
        ends = [place(axes, child, x + 2.3) for child in branch.children]
        y = float(np.mean(ends)) if ends else next(heights)
        for child, end in zip(branch.children, ends, strict=True):
            colour = ORANGE if child.counts else GREY
            axes.plot(
                [x, x + 0.4, x + 2.3], [y, end, end], color=colour, linewidth=1 + child.counts
            )
            axes.text(x + 0.45, end - 0.04, _label(child.label, 28), size=9)
            axes.text(x + 0.45, end + 0.04, _short(child.chance), size=8, va="top", color=BLUE)
        if not ends:
            axes.text(
                x + 0.1,
                y,
                _short(branch.mass),
                va="center",
                size=9,
                weight="bold" if branch.counts else "normal",
            )
        return y

    return rendered(
        lambda f: place(_canvas(f, depth * 2.3 + 1.6, leaves * 0.45 + 0.25), root, 0.2), format
    )


def bars(title: str, chances: Mapping[State, Number], format: str) -> bytes:
    if len(chances) > limits.DRAWN_BARS or any(
        isinstance(p, Formula) and p.symbols for p in chances.values()
    ):
        raise InputError(
            f"a bar chart needs numbers for at most {limits.DRAWN_BARS:,} states; fix any symbols with `with`"
        )

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(title=harmless(title), ylabel="probability")
        axes.spines[["top", "right"]].set_visible(False)
        whole = all(type(state) is int and abs(state) < 10**9 for state in chances)
        places = list(chances) if whole else list(range(len(chances)))
        drawn = axes.bar(places, list(map(position, chances.values())), color=BLUE)
        if len(chances) <= 30 or not whole:
            stride, labels = len(chances) // 30 + 1, [_label(state, 20) for state in chances]
            axes.set_xticks(
                places[::stride], labels[::stride], rotation=60 * (sum(map(len, labels)) > 70)
            )
        if len(chances) <= 14:
            axes.bar_label(drawn, list(map(_short, chances.values())), size=8)

    return rendered(draw, format)
