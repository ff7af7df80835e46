"""The command `convert`."""

from argparse import Namespace

from exactprob.api.saving import save
from exactprob.api.sources import Source
from exactprob.cli.report import Report, complain
from exactprob.cli.waiting import alarm
from exactprob.errors import Place, located
from exactprob.formats.files import suffix, write_bytes


def convert(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    with located(Place(source.file)), alarm(options.time_limit):
        questions = source.questions() if source.is_program else []
        if source.is_program and suffix(options.output) == ".prob":
            write_bytes(options.output, source.program_text(options.output).encode())
            return
        knowledge = source.knowledge()
        notes = [*knowledge.notes, *save(knowledge, options.output)]
    notes += ["only .prob can hold questions and scenarios, so they are left out"] * bool(questions)
    for note in notes:
        complain(f"note: {note}")
