"""The command `draw`."""

from argparse import Namespace

from exactprob.api.sources import Posed
from exactprob.cli.answering import answered, knowledge_in, questions_in
from exactprob.cli.report import Report
from exactprob.display.charts import has_chart
from exactprob.errors import InputError
from exactprob.language.statements import parse_question


def draw(options: Namespace, report: Report) -> None:
    if options.question:
        statement = parse_question(options.question, "<question>")
        questions = [Posed(statement, knowledge_in(options.file, options))]
    else:
        questions = questions_in(options.file, options)
    for answer in (answered(posed, options) for posed in questions):
        if answer.error:
            raise answer.error
        if options.question or has_chart(answer.result):
            answer.save(options.output)
            return
    raise InputError(f"nothing in {options.file} has a picture; name a question to draw")
