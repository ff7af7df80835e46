"""The command `draw`."""

from argparse import Namespace

from exactprob.api.answer import Answer
from exactprob.api.sources import Posed, Source
from exactprob.cli.answering import answered, knowledge_in, questions_in
from exactprob.cli.report import Report
from exactprob.cli.waiting import alarm, progress
from exactprob.display.charts import has_chart
from exactprob.language.statements import parse_question
from exactprob.model.results import Result


def draw(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    if options.question:
        statement = parse_question(options.question, "<question>")
        questions = [Posed(statement, knowledge_in(source, options))]
    else:
        questions = questions_in(source, options)
    answers = []
    for posed in questions:
        answers.append(answer := answered(posed, options))
        if answer.error:
            raise answer.error
        if options.picture or has_chart(answer.result):
            answers = [answer]
            break
    if not answers:
        answers = [Answer("", Result("value", origin=(None, knowledge_in(source, options))))]
    with alarm(options.time_limit), progress(options.output):
        answers[0].save(options.output, options.picture)
