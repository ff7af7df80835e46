"""The command `check`: do the files' recorded answers hold?"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from exactprob.api.sources import Posed
from exactprob.cli.answering import answered, questions_in
from exactprob.cli.report import MISMATCH, Report
from exactprob.errors import ExactProbError, InputError, UndefinedError
from exactprob.language.recorded import agrees


def check(options: Namespace, report: Report) -> None:
    tally: Counter[str] = Counter()
    files = list(_files(options.paths))
    for file in files:
        try:
            for posed in questions_in(file, options):
                tally[_check(posed, options, report)] += 1
        except ExactProbError as error:
            report.fail(error)
            tally["failed"] += 1
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(tally.items()))
    report.say(f"{len(files)} file{'s' * (len(files) != 1)}: {counts or 'no questions'}")


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        found = sorted(Path(path).rglob("*.prob")) if Path(path).is_dir() else [Path(path)]
        if not found:
            raise InputError(f"there are no .prob files in {path}")
        yield from map(str, found)


def _check(posed: Posed, options: Namespace, report: Report) -> str:
    answer, statement = answered(posed, options), posed.statement
    recorded = statement.recorded
    try:
        right = recorded is not None and agrees(recorded, answer.result)
    except ExactProbError as error:
        report.fail(error, answer.question)
        return "failed"
    if answer.error and not right and not (recorded and isinstance(answer.error, UndefinedError)):
        report.fail(answer.error, answer.question)
        return "failed"
    if report.data is not None:
        report.data.append(answer.to_json() | {"agrees": right if recorded else None})
    if recorded is None:
        return "without a recorded answer"
    if not right:
        report.worsen(MISMATCH)
        report.say(f"{recorded.place}: recorded {statement.recorded_text}, but {answer!r}")
    return "agree" if right else "differ"
