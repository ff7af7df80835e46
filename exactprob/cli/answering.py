"""The commands `solve` and `ask`."""

from argparse import Namespace

from exactprob.api.answer import Answer
from exactprob.api.sources import Posed, Source
from exactprob.cli.report import Report, alarm, complain
from exactprob.errors import ExactProbError, Place, located
from exactprob.language.statements import parse_question
from exactprob.model.knowledge import Knowledge


def questions_in(path: str, options: Namespace) -> list[Posed]:
    source = Source.read(path, options.encoding)
    with located(Place(source.file)), alarm(options.time_limit):
        return source.questions()


def knowledge_in(path: str, options: Namespace) -> Knowledge:
    source = Source.read(path, options.encoding)
    with located(Place(source.file)), alarm(options.time_limit):
        return source.knowledge()


def answered(posed: Posed, options: Namespace) -> Answer:
    with alarm(options.time_limit):
        return posed.answer(options.time_limit)


def solve(options: Namespace, report: Report) -> None:
    questions = questions_in(options.file, options)
    if not questions:
        complain(f"{options.file} has no questions; a question ends in `?`, or use `exactprob ask`")
    for posed in questions:
        report.show(answered(posed, options), posed.knowledge.notes)


def ask(options: Namespace, report: Report) -> None:
    knowledge = knowledge_in(options.file, options)
    for number, text in enumerate(options.questions, 1):
        try:
            statement = parse_question(text, f"<question {number}>")
        except ExactProbError as error:
            report.fail(error, text)
        else:
            report.show(answered(Posed(statement, knowledge), options), knowledge.notes)
