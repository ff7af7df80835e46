"""The command `convert`."""

from argparse import Namespace

from exactprob.api.saving import save
from exactprob.api.sources import Source
from exactprob.cli.report import Report, Task, complain
from exactprob.errors import Place
from exactprob.formats.files import suffix, write_bytes


def convert(options: Namespace, report: Report) -> None:
    source = Source.read(options.file, options.encoding)
    report.carry_out([Task("", Place(source.file), lambda _: _convert(source, options.output))])


def _convert(source: Source, output: str) -> None:
    questions = source.questions() if source.is_program else []
    if source.is_program and suffix(output) == ".prob":
        write_bytes(output, source.program_text(output).encode())
        return
    knowledge = source.knowledge()
    notes = [*knowledge.notes, *save(knowledge, output)]
    if questions:
        notes.append("only .prob can hold questions and scenarios, so they are left out")
    for note in notes:
        complain(f"note: {note}")
