"""Choosing a picture for an answer or a model."""

from contextlib import suppress

from exactprob import limits
from exactprob.display import diagrams
from exactprob.display.amounts import equals, grid
from exactprob.display.charts import chart, has_chart, law_chart
from exactprob.display.document import Style
from exactprob.display.markup import fragment, html, image
from exactprob.display.text import cell_text
from exactprob.errors import ExactProbError, InputError, listing
from exactprob.formats.files import suffix, write_bytes
from exactprob.model.expression import TRUE
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import spell_state
from exactprob.questions.base import question_of
from exactprob.results.kinds import Distribution, Result, Shape, Value
from exactprob.working.curves import curve
from exactprob.working.diagram_content import diagram, subject, tree

PICTURES = ("network", "tree", "bars")
_MOST_SHOWN = 40  # variables that a notebook draws unasked


def save(path: str, picture: str | None, question: str, result: Result) -> None:
    if suffix(path) not in (".svg", ".png", ".dot"):
        raise InputError(f"cannot tell what to write to {path}; use .svg, .png, .dot or .csv")
    if picture not in (None, *PICTURES):
        raise InputError(f"there is no picture called {picture}; there are {listing(PICTURES)}")
    write_bytes(path, _drawn(picture, question, result, suffix(path)[1:]))


def _drawn(picture: str | None, question: str, result: Result, format: str) -> bytes:
    if format == "dot" and picture not in (None, "network"):
        raise InputError("only a network is written as .dot")
    if format != "dot" and not picture and has_chart(result):
        return chart(result, format)
    if format != "dot" and isinstance(result, Distribution) and picture in (None, "bars"):
        return diagrams.bars(question, result.value, format)
    if format != "dot" and not picture and (law := curve(result)):
        if isinstance(result, Value) and not isinstance(result, Shape):
            question += cell_text(equals(result.value, Style()))
        return law_chart(question, law, format)
    if picture == "bars" or not result.origin:
        raise InputError(
            "a bar chart is of a distribution, such as P(X)"
            if picture
            else "this answer has no picture"
        )
    asked, knowledge = question_of(result), result.origin.knowledge
    if format == "dot":
        return diagrams.dot(diagram(knowledge, subject(asked)[1], with_bars=False)).encode()
    if picture == "tree" or (not picture and knowledge.facts):
        return diagrams.tree(tree(knowledge, asked), format)
    return diagrams.network(diagram(knowledge, subject(asked)[1]), format)


def answer_html(question: str, result: Result) -> str:
    """The answer's own chart, if it has one."""
    with suppress(ExactProbError):
        if has_chart(result) or isinstance(result, Distribution):
            return image(_drawn(None, question, result, "svg"))
        with limits.time_limit(5):
            if isinstance(result, Shape) and (law := curve(result)):
                return image(law_chart(question, law, "svg"))
    return ""


def model_html(knowledge: Knowledge) -> str:
    """A small network as a picture; anything else as a list."""
    with suppress(ExactProbError), limits.time_limit(5):
        if len(knowledge.names) <= _MOST_SHOWN and not knowledge.facts:
            return image(diagrams.network(diagram(knowledge, TRUE), "svg"))
    rows = [
        [[name], [", ".join(map(spell_state, (node.states or ())[:12]))]]
        for name, node in knowledge.names.items()
    ]
    facts = grid([], [[[fact.text]] for fact in knowledge.facts], Style())
    return fragment(html([*grid([["variable"], ["states"]], rows, Style()), *facts]))
