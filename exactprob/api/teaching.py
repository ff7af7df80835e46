"""Working and marking, as Python users get them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from exactprob import limits
from exactprob.display.answers import document
from exactprob.display.document import Block, Style
from exactprob.display.latex import latex
from exactprob.display.markup import fragment, html, markdown
from exactprob.display.text import plain
from exactprob.display.worked_steps import as_data, worked
from exactprob.language.marking import agrees
from exactprob.language.syntax import Node
from exactprob.results.kinds import Result, Validity, Value
from exactprob.working.common_mistakes import slip
from exactprob.working.steps import steps_of


class Working(Sequence[dict[str, Any]]):
    """The steps to an answer. It prints as text, and each step is the object that `--json` gives."""

    def __init__(self, question: str, result: Result, view: str | None) -> None:
        self._question, self._result = question, result
        self._steps = steps_of(question, result, view)

    def blocks(self, style: Style) -> list[Block]:
        return list(worked(self._steps, style))

    def _document(self) -> list[Block]:
        style = Style(steps=True)
        return [*document(self._question, self._result, style), *self.blocks(style)]

    def to_json(self) -> list[dict[str, Any]]:
        return list(as_data(self._steps))

    def to_markdown(self) -> str:
        return markdown(self._document())

    def to_latex(self) -> str:
        """Text for the body of a document that loads amsmath and longtable."""
        return latex(self._document())

    def _repr_html_(self) -> str:
        return fragment(html(self._document()))

    def __repr__(self) -> str:
        return plain(self._document())

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return as_data(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self.to_json()[index]


class Mark(NamedTuple):
    right: bool
    slip: str | None = None

    def __bool__(self) -> bool:
        return self.right


def marked(attempt: Node, result: Result) -> Mark:
    with limits.time_limit(limits.SECONDS):
        return _marked(attempt, result)


def _marked(attempt: Node, result: Result) -> Mark:
    if agrees(attempt, result):
        return Mark(True)
    words = (node.text for node in attempt.descendants() if node.kind == "name")
    for word in (
        word for word in words if len(word) > 1 and set(word) <= set(result.scope.symbols)
    ):
        return Mark(False, f"{word} reads as one name; a product is written {'*'.join(word)}")
    rounded = (
        attempt
        if attempt.kind in ("rounded", "restated")
        else Node("rounded", attempt.place, "", (attempt,))
    )
    reason = slip(
        result,
        lambda value: agrees(attempt, Value(value, scope=Validity(domain=result.scope.domain))),
    )
    if reason is None and agrees(rounded, result):
        return Mark(False, "rounded, but not written as rounded: put ≈ before it")
    if reason is None and attempt.kind in ("number", "percent") and attempt.text not in ("0", "1"):
        reason = slip(result, lambda value: agrees(rounded, Value(value)))
    return Mark(False, reason)
