"""The commands `solve` and `ask`."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from exactprob import limits
from exactprob.api.sources import Posed, Source
from exactprob.cli.report import Report, Task, complain
from exactprob.cli.waiting import progress
from exactprob.errors import Place, located
from exactprob.language.statements import parse_question
from exactprob.model.knowledge import Knowledge


def _reading(options: Namespace) -> limits.time_limit:
    """However short the time for each question, there is some to load libraries and read."""
    return limits.time_limit(max(options.time_limit, limits.SECONDS_TO_STOP))


def questions_in(source: Source, options: Namespace) -> list[Posed]:
    with located(Place(source.file)), _reading(options), progress(source.file):
        return source.questions()


def knowledge_in(source: Source, options: Namespace) -> Knowledge:
    with located(Place(source.file)), _reading(options), progress(source.file):
        return source.knowledge()


def answering(posed: Posed) -> Task:
    return Task(posed.statement.text, posed.statement.place, partial(_answer, posed))


def _answer(posed: Posed, report: Report) -> None:
    report.show(posed.answer(report.options.time_limit), posed.knowledge.notes)


def solve(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    questions = questions_in(source, options)
    report.title, report.source = Path(source.file).stem, str(source.content)
    if not questions:
        complain(f"{options.file} has no questions; a question ends in `?`, or use `exactprob ask`")
    report.carry_out([answering(posed) for posed in questions])


def ask(options: Namespace, report: Report) -> None:
    knowledge = knowledge_in(Source.read(options.file, options.encoding), options)

    def task(number: int, text: str) -> Task:
        file = f"<question {number}>"
        return Task(
            text,
            Place(file),
            lambda part: _answer(Posed(parse_question(text, file), knowledge), part),
        )

    report.carry_out([task(number, text) for number, text in enumerate(options.questions, 1)])
