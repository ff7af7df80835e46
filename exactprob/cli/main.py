"""Arguments in, exit status out."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from exactprob import __version__, limits
from exactprob.api.pictures import PICTURES
from exactprob.cli import problems
from exactprob.cli.report import BAD_INPUT, INTERRUPTED, Report, complain
from exactprob.display.decimals import DIGITS
from exactprob.errors import as_own

_FORMS = {
    "json": "JSON",
    "csv": "CSV, with every row",
    "markdown": "Markdown",
    "latex": "a LaTeX document",
    "html": "a web page that needs no network",
}


def run() -> NoReturn:
    """`main` as a whole process. Taking Python apart afterwards would cost as much as a small job."""
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(statuses[0]))  # after what libraries register
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    statuses.append(status)
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None:
        arguments = sys.argv[1:]
        # sympy spells integers with `str`, and time is limited anyway.
        sys.set_int_max_str_digits(0)
        gc.freeze()  # what is loaded stays to the end, and sweeping it takes longer than a small job
    if not arguments and sys.stdin.isatty() and sys.stdout.isatty():
        arguments = ["prompt"]
    options = _parser().parse_args(arguments)
    if options.form and isinstance(sys.stdout, io.TextIOWrapper):
        # It is a file's content.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    report = Report(options)
    try:
        try:
            module, command = options.run  # only this command's code is loaded
            getattr(import_module(f"exactprob.cli.{module}"), command)(options, report)
        except KeyboardInterrupt:
            complain("interrupted")
            report.worsen(INTERRUPTED)
        except OSError:
            raise
        except Exception as error:
            report.fail(as_own(error))
        report.finish()
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED
    except OSError as error:
        # Python flushes again as it exits, and must not meet the same fault.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            complain(f"cannot write the output: {error.strerror}")
            return BAD_INPUT
    return report.status


def _view(name: str) -> str:
    from exactprob.working.steps import VIEWS  # most runs show no working

    if name not in VIEWS:
        raise argparse.ArgumentTypeError(f"the views are {', '.join(VIEWS)}")
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="exactprob", description="Exact answers to probability questions."
    )
    parser.add_argument("--version", action="version", version=f"exactprob {__version__}")
    basic = argparse.ArgumentParser(add_help=False)
    add = basic.add_argument
    add(
        "--digits", type=_digits, default=DIGITS, metavar="N", help="significant digits of decimals"
    )
    add("--full", action="store_true", help="print fractions and tables of any length")
    add("--encoding", metavar="NAME", help="of files that are not UTF-8")
    add(
        "--time-limit",
        type=_seconds,
        default=limits.SECONDS,
        metavar="SECONDS",
        help="for each question (default %(default)g)",
    )
    common = argparse.ArgumentParser(add_help=False, parents=[basic])
    forms = common.add_mutually_exclusive_group()
    for form, words in _FORMS.items():
        forms.add_argument(
            f"--{form}", dest="form", action="store_const", const=form, help=f"print {words}"
        )
    common.add_argument("--steps", action="store_true", help="show the working")
    common.add_argument(
        "--view", type=_view, help="show the working in this view, such as table or odds"
    )
    verifying = argparse.ArgumentParser(add_help=False, parents=[common])
    verifying.add_argument(
        "--verify", action="store_true", help="answer again by enumeration or simulation"
    )
    parser.set_defaults(verify=False, questions_only=False, more=[])
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    solve = commands.add_parser("solve", parents=[verifying], help="answer the questions in a file")
    solve.add_argument("file", help="a .prob file, a folder of them, or - for standard input")
    solve.add_argument("more", nargs="*", default=[], metavar="file", help="more, for one document")
    solve.add_argument("--questions-only", action="store_true", help="print the exercise sheet")
    solve.set_defaults(run=("answering", "solve"))

    ask = commands.add_parser("ask", parents=[verifying], help="put questions to a model file")
    ask.add_argument("file", help="a .prob file or a network")
    ask.add_argument("questions", nargs="+", metavar="question", help='such as "P(A | B)"')
    ask.set_defaults(run=("answering", "ask"))

    check = commands.add_parser("check", parents=[verifying], help="compare with recorded answers")
    check.add_argument("paths", nargs="+", metavar="path", help="a .prob file, or a folder of them")
    check.set_defaults(run=("checking", "check"))

    draw = commands.add_parser("draw", parents=[common], help="save a picture")
    draw.add_argument("file", help="a .prob file or a network")
    draw.add_argument("question", nargs="?", help='such as "sensitivity P(A | B)"')
    draw.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="an .svg, .png or .dot file"
    )
    draw.add_argument(
        "--as", dest="picture", choices=PICTURES, help="by default, what suits the question"
    )
    draw.set_defaults(run=("drawing", "draw"))

    convert = commands.add_parser(
        "convert", parents=[common], help="write a model in another format"
    )
    convert.add_argument("file", help="a model file of any format")
    convert.add_argument("output", help="a .prob, .bif, .xmlbif or .net file")
    convert.set_defaults(run=("converting", "convert"))

    book = commands.add_parser(
        "problems", parents=[common], help="browse and try the worked problems"
    )
    book.add_argument("action", nargs="?", default="list", choices=list(problems.ACTIONS))
    book.add_argument("words", nargs="*", help="words to search for; or a name, then your answers")
    book.set_defaults(run=("problems", "run"))
    for marking in (check, book):
        marking.add_argument(
            "--least-digits",
            type=_digits,
            default=0,
            metavar="N",
            help="significant digits that a rounded answer needs",
        )

    session = commands.add_parser("prompt", parents=[common], help="state and ask, line by line")
    session.add_argument("file", nargs="?", help="a model to start from")
    session.set_defaults(run=("prompt", "run"))

    web = commands.add_parser("web", parents=[basic], help="open the calculator in a browser")
    web.add_argument("file", nargs="?", help="a .prob file, a network or a sheet to start from")
    web.add_argument(
        "--memory",
        type=_megabytes,
        default=limits.WORKER_BYTES,
        metavar="MB",
        help=f"for each calculation (default {limits.WORKER_BYTES // 10**6})",
    )
    web.add_argument(
        "--port", type=_port, metavar="N", help="by default, the usual one if it is free"
    )
    web.add_argument("--no-browser", action="store_true", help="only print the address")
    web.set_defaults(run=("serving", "run"), form=None, view=None, steps=False)
    return parser


def _digits(text: str) -> int:
    if not (text.isdecimal() and len(text) < 6 and int(text) > 0):
        raise argparse.ArgumentTypeError("expected a whole number from 1 to 99999")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("expected a positive number of seconds")


def _megabytes(text: str) -> int:
    """In bytes."""
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise argparse.ArgumentTypeError("expected a whole number of megabytes")
    return int(text) * 10**6


def _port(text: str) -> int:
    if not (text.isdecimal() and len(text) < 6 and int(text) < 2**16):
        raise argparse.ArgumentTypeError("expected a port up to 65535, or 0 for any free one")
    return int(text)
