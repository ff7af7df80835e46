"""The commands `solve` and `ask`."""

from argparse import Namespace
from pathlib import Path

from exactprob.api.answer import Answer
from exactprob.api.sources import Posed, Source
from exactprob.cli.report import Report, complain
from exactprob.cli.waiting import alarm, progress
from exactprob.errors import ExactProbError, Place, located
from exactprob.language.statements import parse_question
from exactprob.model.knowledge import Knowledge


def questions_in(source: Source, options: Namespace) -> list[Posed]:
    with located(Place(source.file)), alarm(options.time_limit), progress(source.file):
        return source.questions()


def knowledge_in(source: Source, options: Namespace) -> Knowledge:
    with located(Place(source.file)), alarm(options.time_limit), progress(source.file):
        return source.knowledge()


def answered(posed: Posed, options: Namespace) -> Answer:
    with alarm(options.time_limit), progress(posed.statement.text):
        return posed.answer(options.time_limit)


def solve(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    questions = questions_in(source, options)
    report.title, report.source = Path(source.file).stem, str(source.content)
    if not questions:
        complain(f"{options.file} has no questions; a question ends in `?`, or use `exactprob ask`")
    for posed in questions:
        report.show(answered(posed, options), posed.knowledge.notes)


def ask(options: Namespace, report: Report) -> None:
    knowledge = knowledge_in(Source.read(options.file, options.encoding), options)
    for number, text in enumerate(options.questions, 1):
        try:
            statement = parse_question(text, f"<question {number}>")
        except ExactProbError as error:
            report.fail(error, text)
        else:
            report.show(answered(Posed(statement, knowledge), options), knowledge.notes)
