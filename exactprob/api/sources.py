"""Models and answers from files and text."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from exactprob import limits
from exactprob.api.answer import Answer
from exactprob.api.forecasts import forecast_program
from exactprob.api.model import Model
from exactprob.errors import ExactProbError, located
from exactprob.formats.files import decode, read_bytes, suffix
from exactprob.formats.readers import format_of, read_network
from exactprob.language.asking import translate_question
from exactprob.language.definitions import Definitions
from exactprob.language.statements import Program, parse_program
from exactprob.language.syntax import Node, Statement
from exactprob.model.knowledge import Knowledge
from exactprob.model.results import failure
from exactprob.questions.base import put

_PROGRAMS = {"prob": parse_program, "csv": forecast_program}


class Posed(NamedTuple):
    """A question of a file, with all that it can see."""

    statement: Statement
    knowledge: Knowledge

    def answer(self, seconds: float) -> Answer:
        """The answer, which holds the error if there is one."""
        try:
            with located(self.statement.place), limits.time_limit(seconds):
                asked = translate_question(self.statement, self.knowledge)
                result = put(asked.question, self.knowledge, asked.values)
        except ExactProbError as error:
            result = failure(error)
        return Answer(self.statement.text, result)


class Source:
    """The text of a model, and the way to the files that it uses."""

    def __init__(
        self, text: str, file: str, encoding: str | None = None, users: tuple[Path, ...] = ()
    ) -> None:
        self.text, self.file, self.encoding = text, file, encoding
        self.format = format_of(suffix(file), text)
        self._users = users
        self._used: dict[str, Knowledge] = {}

    @classmethod
    def read(cls, path: str, encoding: str | None, users: tuple[Path, ...] = ()) -> "Source":
        file = "<stdin>" if path == "-" else path
        return cls(decode(read_bytes(path), file, encoding), file, encoding, users)

    def knowledge(self) -> Knowledge:
        if self.format not in _PROGRAMS:
            return read_network(self.text, self.file, self.format)
        return self._scope(_PROGRAMS[self.format](self.text, self.file).common)

    def questions(self) -> list[Posed]:
        """The questions in the order of their lines. A fault in any statement is raised here."""
        if self.format not in _PROGRAMS:
            self.knowledge()
            return []
        posed = self._posed(_PROGRAMS[self.format](self.text, self.file))
        return sorted(posed, key=lambda question: question.statement.place)

    def _posed(self, program: Program) -> Iterator[Posed]:
        scopes = [[program.common, scenario] for scenario in program.scenarios]
        # The common lines may lean on names that only the scenarios define.
        if not scopes or any(statement.is_question for statement in program.common):
            scopes.insert(0, [program.common])
        for layers in scopes:
            knowledge = self._scope(*layers)
            yield from (Posed(s, knowledge) for s in layers[-1] if s.is_question)

    def _scope(self, *layers: Sequence[Statement]) -> Knowledge:
        return Definitions(layers, self._use).knowledge()

    def _use(self, name: str, node: Node) -> Knowledge:
        if name not in self._used:
            path = os.path.join(os.path.dirname(self.file) or os.curdir, name)
            users = (*self._users, Path(self.file))
            with located(node.place):
                limits.require(len(users), 20, "files use one another {} deep", "flatten them")
                used = Source.read(
                    os.path.normpath(path) if name != "-" else path, self.encoding, users
                )
            if Path(path).resolve() in map(Path.resolve, users):
                raise node.error(
                    f"these files form a cycle: {' -> '.join(map(str, users))} -> {name}"
                )
            self._used[name] = used.knowledge()
        return self._used[name]


def load(path: str | os.PathLike[str], *, encoding: str | None = None) -> Model:
    """The model in a file of any format that exactprob reads, gzipped or not."""
    return Model._of(Source.read(os.fspath(path), encoding).knowledge())


def parse(text: str) -> Model:
    """The model in a text of any format that exactprob reads."""
    return Model._of(Source(text, "<text>").knowledge())


def solve(text: str, *, time_limit: float = limits.SECONDS) -> list[Answer]:
    """Answer every question in a program. One that fails gives an answer of kind "error"."""
    return [posed.answer(time_limit) for posed in Source(text, "<text>").questions()]
