"""Reading `plot Q over p in [0, 1], q log p`."""

from collections.abc import Callable

from exactprob.algebra.formula import Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.inference.evaluate import evaluate
from exactprob.language.builtins import condition
from exactprob.language.reader import Reader
from exactprob.language.recorded import infinity_said
from exactprob.language.sets import whole_numbers
from exactprob.language.syntax import Node, arguments
from exactprob.language.tokens import token_lines
from exactprob.model.actions import Decision
from exactprob.model.measures import Mean
from exactprob.questions.base import Question
from exactprob.questions.plot_axes import Extent
from exactprob.questions.plots import VALUE_AXIS, Plot
from exactprob.questions.values import ByCase


def plot(
    reader: Reader,
    bind: Callable[[Node], Symbol],
    question: Callable[[Node], Question],
    parts: tuple[Node, Node, Node],
) -> Plot:
    subject, over, log = parts
    ranges: dict[Symbol, Extent | None] = {}
    for part in over.parts:
        name = bind(part.parts[0] if part.kind == "in" else part)
        if name in ranges:
            raise part.error(f"{name} is named twice")
        ranges[name] = _extent(reader, part.parts[1]) if part.kind == "in" else None
    axes: dict[str, Symbol | str] = {VALUE_AXIS: VALUE_AXIS}
    axes |= {str(name): name for name in ranges}
    for part in log.parts:
        if part.text not in axes or not part.is_word:
            raise part.error(f"after `log` come the axes that get a log scale: {', '.join(axes)}")
        if part.text == VALUE_AXIS and VALUE_AXIS in map(str, ranges):
            raise part.error("this could be the symbol or what is drawn; rename the symbol")
    drawn = _by_action(reader, subject) or question(subject)
    return Plot(drawn, ranges, log=[axes[part.text] for part in log.parts])


def as_typed(question: Plot, text: str) -> Plot:
    """With the user's own words between `plot` and `over` as its title."""
    first, *tokens = next(token_lines(text, "<question>"))
    ends = [token.start for token in tokens if token.kind == "name" and token.text == "over"]
    return question.titled(text[first.end : ends[-1]].strip()) if ends else question


def _extent(reader: Reader, node: Node) -> Extent:
    if node.kind == "..":
        return whole_numbers(reader, node)
    is_interval = node.kind in ("interval", "tuple") and len(node.parts) == 2
    if not is_interval or any(map(infinity_said, node.parts)):
        raise node.error("a plot runs over a bounded interval such as [0, 2000], or over 1..20")
    ends = [evaluate(reader.number(end), Ledger()) for end in node.parts]
    return ends[0], ends[1]


def _by_action(reader: Reader, node: Node) -> Question | None:
    """E(U | D) has a line for each action, even if the actions are yes and no."""
    before, after = arguments(node) if node.is_call("e") else ((), ())
    named = {part: reader.lookup(part) for part in after if part.is_word}
    by = {part: found for part, found in named.items() if isinstance(found, Decision)}
    if len(before) != 1 or not by or len(by) < len(named):
        return None
    given = condition(reader, [part for part in after if part not in by])
    return ByCase(Mean(reader.number(before[0]), given), by.values())
