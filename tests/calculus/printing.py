"""What the command line prints for a program."""

import contextlib
import io
import tempfile
from pathlib import Path

from exactprob.cli import main


def command_output(program, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "question.prob")
        path.write_text(program, encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            main(["solve", str(path), *options])
    return out.getvalue()
