"""The words and numbers on pictures."""

from collections.abc import Iterator, Sequence

from exactprob.algebra.formula import Number
from exactprob.display.amounts import amount, has_no_closed_form, rough, size_if_long
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Line, Style
from exactprob.display.text import cell_text, span_text
from exactprob.results.pictures import Caption
from exactprob.results.plots import Axis, Contest, Phase, Plotted

_LONGEST_FORMULA = 48
_LONGEST_FRACTION = 9
_MOST_PHASES, _MOST_VALUES = 12, 24


def rounded(value: Number, digits: int = 4) -> str:
    """As a decimal, marked ≈ unless it is exact. A formula is spelled out, as far as there is room."""
    near = decimal(value, digits + 3)
    text = near[0] if near and near[1] else cell_text(rough(value, Style(digits)))
    return text if len(text) <= _LONGEST_FORMULA else text[: _LONGEST_FORMULA - 1] + "…"


def brief(value: Number) -> str:
    """As a fraction, if that is short."""
    exact = "" if has_no_closed_form(value) or size_if_long(value) else span_text(value)
    return exact if 0 < len(exact) <= _LONGEST_FRACTION else rounded(value, 3)


def remarks(caption: Caption) -> list[str]:
    """What goes under a picture."""
    lines = []
    if caption.values:
        values = [f"{name} = {_value(value)}" for name, value in caption.values.items()]
        if len(values) > _MOST_VALUES:
            values[_MOST_VALUES:] = [f"and values for {len(values) - _MOST_VALUES:,} more"]
        lines.append("with " + ", ".join(values))
    if caption.provisos:
        lines.append("provided that " + ", ".join(map(span_text, caption.provisos)))
    return [*lines, *caption.notes]


def _value(value: Number) -> str:
    near = decimal(value, 12)
    return near[0] if near and near[1] else brief(value)


def phase_lines(plot: Plotted, style: Style) -> list[Block]:
    """A plot's thresholds, as part of its answer."""
    if not plot.contest:
        return []
    return [Line(cell) for cell in phase_cells(plot.phases, plot.axes[0], plot.contest, style)]


def phase_cells(
    phases: Sequence[Phase], axis: Axis, contest: Contest, style: Style
) -> Iterator[Cell]:
    shown = phases if style.full else phases[:_MOST_PHASES]
    for low, high, name in shown:
        verdict = name if contest == "threshold" else f"{name} is {contest}"
        if low == high:
            yield [f"{verdict} at {axis.name} = ", *_threshold(low, style)]
        else:
            yield [
                f"{verdict} for {axis.name} from ",
                *_threshold(low, style),
                " to ",
                *_threshold(high, style),
            ]
    if len(shown) < len(phases):
        yield [f"and so on, for {len(phases):,} stretches in all"]


def _threshold(place: Number, style: Style) -> Cell:
    """Exactly, unless that is too long to read."""
    near = decimal(place, 12)
    if near and near[1]:
        return [near[0]]
    is_long = (
        has_no_closed_form(place) or size_if_long(place) or len(span_text(place)) > _LONGEST_FORMULA
    )
    return rough(place, Style(style.digits)) if is_long and not style.full else amount(place, style)
