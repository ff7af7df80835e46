"""The command `problems`: the worked problems that come with exactprob."""

import itertools
from argparse import Namespace
from functools import partial
from pathlib import Path

from exactprob.api.sources import Posed, Source
from exactprob.cli import answering
from exactprob.cli.report import MISMATCH, Report, Task
from exactprob.display.document import Grid
from exactprob.errors import InputError, suggestion

_PACKAGE = Path(__file__).resolve().parents[1]


def _problems() -> dict[str, Path]:
    # A wheel has the folder inside the package, and a clone has it alongside.
    paths = sorted(_PACKAGE.glob("problems/*/*.prob")) or sorted(
        _PACKAGE.parent.glob("problems/*/*.prob")
    )
    return {f"{path.parent.name}/{path.stem}": path for path in paths}


def _statement(path: Path) -> list[str]:
    """The title and the story: the opening comment, up to its source."""
    lines = path.read_text(encoding="utf-8").splitlines()
    story = itertools.takewhile(
        lambda line: line.startswith("#") and not line.startswith("# Source"), lines
    )
    return [line[2:] for line in story]


def _named(options: Namespace) -> Path:
    paths = _problems()
    paths |= {path.stem: path for path in paths.values()}
    name = "".join(options.words[:1]).removesuffix(".prob")
    if name not in paths:
        hint = suggestion(name, list(paths)) or "; `exactprob problems` lists them"
        raise InputError(
            f"there is no problem called {name}{hint}" if name else f"name a problem{hint}"
        )
    return paths[name]


def _questions(options: Namespace) -> list[Posed]:
    return answering.questions_in(Source.read(str(_named(options)), None), options)


def _title(number: int, posed: Posed) -> str:
    scenario = f"[{posed.scenario}] " if posed.scenario else ""
    return f"{number}. {scenario}{posed.statement.text}"


def _list(options: Namespace, report: Report) -> None:
    rows = []
    for name, path in _problems().items():
        text = f"{name} {path.read_text(encoding='utf-8')}".casefold()
        if all(word.casefold() in text for word in options.words):
            rows.append([[name], _statement(path)[:1]])
    if not rows:
        raise InputError(f"no problem mentions {' '.join(options.words)}")
    report.write([Grid([], rows)])


def _show(options: Namespace, report: Report) -> None:
    report.say("\n".join(_statement(_named(options))))
    for number, posed in enumerate(_questions(options), 1):
        report.say(_title(number, posed) + "?")


def _solve(options: Namespace, report: Report) -> None:
    answering.solve(Namespace(**vars(options), file=str(_named(options))), report)


def _source(options: Namespace, report: Report) -> None:
    report.say(_named(options).read_text(encoding="utf-8").rstrip())


def _try(options: Namespace, report: Report) -> None:
    questions, attempts = _questions(options), options.words[1:]
    if not 0 < len(attempts) <= len(questions):
        raise InputError(f"give your answers in order, up to {len(questions)}; _ skips one")
    report.carry_out(
        [
            Task(posed.statement.text, None, partial(_mark, number, posed, attempt))
            for number, (posed, attempt) in enumerate(zip(questions, attempts, strict=False), 1)
            if attempt != "_"
        ]
    )


def _mark(number: int, posed: Posed, attempt: str, report: Report) -> None:
    right, slip = posed.answer(report.options.time_limit).mark(attempt)
    report.say(f"{_title(number, posed)}: {attempt} is {'right' if right else 'not right'}")
    if not right:
        report.worsen(MISMATCH)
    if slip:
        report.say(f"  likely slip: {slip}")


ACTIONS = {
    "list": _list,
    "search": _list,
    "show": _show,
    "try": _try,
    "solve": _solve,
    "source": _source,
}


def run(options: Namespace, report: Report) -> None:
    ACTIONS[options.action](options, report)
