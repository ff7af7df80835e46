"""The job that draws the picture that suits each answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from exactprob import limits
from exactprob.algebra.exact import exact
from exactprob.api.pictures import UNASKED_SECONDS
from exactprob.api.sources import Posed
from exactprob.display import figures, markup
from exactprob.display.charts import has_chart
from exactprob.errors import ExactProbError
from exactprob.language.asking import translate_question
from exactprob.questions.base import Question, question_of
from exactprob.questions.decisions import BestAction, BestPolicy, Worth
from exactprob.questions.plots import Plot
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Result
from exactprob.results.pictures import Picture
from exactprob.web import sliders
from exactprob.web.answering import answered
from exactprob.web.draft import Draft, Message
from exactprob.working.anatomy import ancestry
from exactprob.working.diagram_content import is_defined, subject

_MOST_LEAVES = 12  # of a tree that nobody asked for


def pictures(draft: Draft, orders: Sequence[Message]) -> Iterator[Message]:
    """Each order has a question's `index`, the `values` of its symbols, and perhaps an `axis`."""
    questions = draft.questions()
    tasks = {o["index"]: partial(_picture, draft, questions[o["index"]], o) for o in orders}
    yield from draft.each("picture", tasks)


def _picture(draft: Draft, posed: Posed, order: Message) -> Message:
    picture = _curve(posed, order["axis"], order["values"]) if order["axis"] else None
    if picture is None:
        result = answered(draft, posed, order["values"]).result
        picture = _suited(posed.statement.text, result)
    return {"html": markup.image(figures.drawn(picture, "svg")) if picture else ""}


def _curve(posed: Posed, axis: Message, texts: Mapping[str, str]) -> Picture | None:
    """A number along the whole of one slider, with a mark where that stands."""
    with suppress(ExactProbError), limits.time_limit(UNASKED_SECONDS):
        asked = translate_question(posed.statement, posed.knowledge)
        if isinstance(asked.question, ValueOf | BestAction | Worth):
            low, high = (exact(sliders.number(end)) for end in axis["ends"])
            plot = Plot(asked.question, {sliders.named(axis["name"]): (low, high)})
            result = put(plot, posed.knowledge, {**sliders.values_of(texts), **asked.values})
            return figures.own_picture(asked.text, result)
    return None


def _suited(question: str, result: Result) -> Picture | None:
    """The answer's own chart, or else a small tree."""
    if has_chart(result):
        return figures.own_picture(question, result)
    with suppress(ExactProbError), limits.time_limit(UNASKED_SECONDS):
        if own := figures.own_picture(question, result):
            return own
        if _has_small_tree(question_of(result)):
            return figures.picture_of(question, result, "tree")
    return None


def _has_small_tree(question: Question | None) -> bool:
    if isinstance(question, BestAction | BestPolicy):
        return True
    event, given = subject(question)
    if event is None:
        return False
    draws = [v for v in ancestry(event, given) if not is_defined(v)]
    sizes = [len(draw.states) if draw.states else math.inf for draw in draws]
    return len(sizes) > 1 and math.prod(sizes) <= _MOST_LEAVES
