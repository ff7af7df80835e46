"""The command `draw`."""

from argparse import Namespace

from exactprob.api.answer import Answer
from exactprob.api.sources import Posed, Source
from exactprob.cli.report import Report, Task
from exactprob.display.charts import has_chart
from exactprob.language.statements import parse_question
from exactprob.results.kinds import Origin, Shape, Value


def draw(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    report.carry_out([Task("", None, lambda _: _draw(source, options))])


def _draw(source: Source, options: Namespace) -> None:
    if options.question:
        statement = parse_question(options.question, "<question>")
        questions = [Posed(statement, source.knowledge())]
    else:
        questions = source.questions()
    answers = []
    for posed in questions:
        answers.append(answer := posed.answer(options.time_limit))
        if answer.error:
            raise answer.error
        if options.picture or has_chart(answer.result) or isinstance(answer.result, Shape):
            answers = [answer]
            break
    if not answers:
        answers = [Answer("", Value(None, origin=Origin(None, source.knowledge())))]
    answers[0].save(options.output, options.picture)
