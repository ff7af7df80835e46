"""Working and marking, as Python users get them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.display.answers import document
from exactprob.display.document import Block, Style
from exactprob.display.latex import latex
from exactprob.display.markup import fragment, html, markdown
from exactprob.display.text import plain
from exactprob.display.worked_steps import as_data, worked
from exactprob.language.handwriting import in_symbols
from exactprob.language.marking import agrees
from exactprob.language.recorded import exact_if_short
from exactprob.language.syntax import Node
from exactprob.results.kinds import Choice, Mode, Result, Validity, Value
from exactprob.results.working import Equation
from exactprob.working.common_mistakes import Mistakes
from exactprob.working.steps import steps_of


class Working(Sequence[dict[str, Any]]):
    """The steps to an answer. It prints as text, and each step is the object that `--json` gives."""

    def __init__(self, question: str, result: Result, view: str | None) -> None:
        self._question, self._result = question, result
        self._steps = steps_of(question, result, view)
        self._has_decimals = result.origin.knowledge.has_decimals if result.origin else None

    def blocks(self, style: Style, above: set[str] | None = None) -> list[Block]:
        return list(worked(self._steps, style, above, self._has_decimals))

    @property
    def has_equations(self) -> bool:
        return any(isinstance(step, Equation) for step in self._steps)

    def _document(self) -> list[Block]:
        style = Style(steps=True)
        answer = document(self._question, self._result, style, self.has_equations)
        return [*answer, *self.blocks(style)]

    def to_json(self) -> list[dict[str, Any]]:
        return list(self)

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
        return as_data(self._steps, self._has_decimals)

    def __getitem__(self, index: Any) -> Any:
        return self.to_json()[index]


class Mark(NamedTuple):
    right: bool
    slip: str | None = None

    def __bool__(self) -> bool:
        return self.right


def marked(attempt: Node, result: Result, least_digits: int = 0) -> Mark:
    """A rounded number needs so many significant digits, unless it is exact with fewer."""
    with limits.time_limit(limits.SECONDS):
        if not isinstance(result, Mode | Choice):  # whose answers are words
            attempt = in_symbols(attempt, result.scope.symbols)
        if not agrees(attempt, result):
            return Mark(False, _misread(attempt, result) or _mistake(attempt, result))
        # After an exact answer, as in 1/3 ≈ 0.3, any rounding will do.
        needs_digits = least_digits and attempt.kind == "rounded"
        if needs_digits and not agrees(exact_if_short(attempt, least_digits), result):
            return Mark(False, f"too few digits: a rounded answer needs {least_digits}")
        return Mark(True)


def _misread(attempt: Node, result: Result) -> str | None:
    for word in (node.text for node in attempt.descendants() if node.kind == "name"):
        if word not in result.scope.symbols and set(word) <= set(result.scope.symbols):
            return f"{word} reads as one name; a product is written ({'*'.join(word)})"
    return None


def _mistake(attempt: Node, result: Result) -> str | None:
    def matching(said: Node) -> Callable[[Number], bool]:
        return lambda value: agrees(said, Value(value, scope=Validity(domain=result.scope.domain)))

    mistakes = Mistakes(result)
    reason = mistakes.leading_to(matching(attempt))
    if reason or attempt.kind in ("rounded", "restated"):
        return reason
    rounded = Node("rounded", attempt.place, "", (attempt,))
    if agrees(rounded, result):
        return "rounded, but not written as rounded: put ≈ before it"
    is_decimal = attempt.kind == "percent" or (attempt.kind == "number" and "." in attempt.text)
    return mistakes.leading_to(matching(rounded)) if is_decimal else None
