"""The command `check`: do the files' recorded answers hold?"""

import os
import signal
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from exactprob.api.sources import Posed, Source
from exactprob.api.teaching import marked
from exactprob.cli.answering import answered, questions_in
from exactprob.cli.report import MISMATCH, Report
from exactprob.errors import ExactProbError, InputError, UndefinedError

_FILES_PER_PROCESS = 8  # fewer do not repay starting one


class Outcome(NamedTuple):
    verdict: str
    question: str = ""
    error: ExactProbError | None = None
    data: dict[str, Any] | None = None
    message: str = ""


def check(options: Namespace, report: Report) -> None:
    tally: Counter[str] = Counter()
    files = list(_files(options.paths))
    for outcome in _outcomes(files, options):
        tally[outcome.verdict] += 1
        if outcome.error:
            report.fail(outcome.error, outcome.question)
        elif report.data is not None and outcome.data:
            report.data.append(outcome.data)
        if outcome.message:
            report.worsen(MISMATCH)
            report.say(outcome.message)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(tally.items()))
    report.say(f"{len(files)} file{'s' * (len(files) != 1)}: {counts or 'no questions'}")


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        inside = Path(path).rglob("[!.]*.[pP][rR][oO][bB]")  # macOS leaves a ._twin of each file
        found = sorted(inside) if Path(path).is_dir() else [Path(path)]
        if not found:
            raise InputError(f"there are no .prob files in {path}")
        yield from map(str, found)


def _outcomes(files: list[str], options: Namespace) -> Iterator[Outcome]:
    work = partial(_check_file, options=options)
    processes = min(os.cpu_count() or 1, len(files) // _FILES_PER_PROCESS)
    if processes < 2 or "-" in files:
        yield from (outcome for file in files for outcome in work(file))
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    quiet = signal.SIGINT, signal.SIG_DFL  # so that Ctrl-C ends the workers without a traceback
    with ProcessPoolExecutor(processes, get_context("spawn"), signal.signal, quiet) as pool:
        yield from (outcome for outcomes in pool.map(work, files) for outcome in outcomes)


def _check_file(file: str, options: Namespace) -> list[Outcome]:
    try:
        questions = questions_in(Source.read(file, options.encoding), options)
    except ExactProbError as error:
        return [Outcome("failed", error=error)]
    return [_check(posed, options) for posed in questions]


def _check(posed: Posed, options: Namespace) -> Outcome:
    answer, recorded = answered(posed, options), posed.statement.recorded
    try:
        right, slip = marked(recorded, answer.result) if recorded else (None, None)
    except ExactProbError as error:
        return Outcome("failed", answer.question, error)
    if answer.error and not right and not (recorded and isinstance(answer.error, UndefinedError)):
        return Outcome("failed", answer.question, answer.error)
    data = None
    if options.form == "json":
        data = answer.to_json() | {"agrees": right} | ({"slip": slip} if slip else {})
    if recorded is None or right:
        return Outcome("agree" if right else "without a recorded answer", data=data)
    message = f"{recorded.place}: recorded {posed.statement.recorded_text}, but {answer!r}"
    return Outcome("differ", data=data, message=message + f"\n  likely slip: {slip}" * bool(slip))
