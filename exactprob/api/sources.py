"""Models and answers from files and text."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from exactprob import limits
from exactprob.algebra.exact import NumberLike, exact
from exactprob.algebra.formula import Number
from exactprob.algebra.significant import Rounding
from exactprob.api.answer import Answer
from exactprob.errors import MisuseError, as_own, located
from exactprob.formats.files import decode, read_bytes, suffix
from exactprob.formats.readers import (
    SUFFIXES,
    WORKBOOKS,
    format_of,
    read_network,
    require_known_suffix,
)
from exactprob.language import tokens
from exactprob.language.asking import translate_question
from exactprob.language.program import read_program
from exactprob.language.statements import Program, parse_program
from exactprob.language.syntax import Node, Statement
from exactprob.libraries import Deferred, LibraryNetwork, is_library_object
from exactprob.model.expression import Values
from exactprob.model.knowledge import Knowledge
from exactprob.questions.stages import put
from exactprob.results.kinds import failure

if TYPE_CHECKING:
    from exactprob.api import model as models, sheet_statements
    from exactprob.formats import csv_tables, workbooks
    from exactprob.networks import fitting
else:
    models = Deferred("exactprob.api.model")
    workbooks = Deferred("exactprob.formats.workbooks")
    sheet_statements = Deferred("exactprob.api.sheet_statements")
    csv_tables = Deferred("exactprob.formats.csv_tables")
    fitting = Deferred("exactprob.networks.fitting")


_PROGRAMS: dict[str, Callable[[str, str], Program]] = {
    "prob": parse_program,
    "csv": lambda text, file: sheet_statements.sheet_program(text, file),
}


class Posed(NamedTuple):
    """A question of a file, with all that it can see."""

    statement: Statement
    knowledge: Knowledge
    scenario: str = ""

    def answer(
        self, seconds: float, values: Values | None = None, rounding: Rounding | None = None
    ) -> Answer:
        """The answer, which holds the error if there is one. `values` fix symbols, as `with` does.

        With a `rounding`, the answer is only to be printed, and may have no more than its digits.
        """
        try:
            with located(self.statement.place), limits.time_limit(seconds):
                asked = translate_question(self.statement, self.knowledge)
                result = put(
                    asked.question, self.knowledge, {**(values or {}), **asked.values}, rounding
                )
        except Exception as error:
            own = as_own(error)
            own.place = own.place or self.statement.place
            result = failure(own)
        return Answer(self.statement.text, result, self.scenario)


class Source:
    """The content of a model file, and the way to the files that it uses.

    `locate` turns a file's name into the path that is read, and may refuse it.
    """

    def __init__(
        self,
        content: str | bytes,
        file: str,
        encoding: str | None = None,
        format: str = "",
        locate: Callable[[str], str] = str,
    ) -> None:
        self.content, self.file, self.encoding = content, file, encoding
        self._locate = locate
        if isinstance(content, bytes):
            self.format = "xml"
        else:
            self.format = format or format_of(suffix(file), content, file)
        self._files: dict[str, Source] = {}
        self._networks: dict[str, Knowledge] = {}
        self._uses = 0

    @classmethod
    def read(cls, path: str, encoding: str | None, locate: Callable[[str], str] = str) -> Source:
        file, data = "<stdin>" if path == "-" else path, read_bytes(locate(path))
        require_known_suffix(suffix(path), file)
        if suffix(path) in WORKBOOKS:
            return cls(workbooks.workbook_text(data, file), file, encoding, "csv", locate)
        declares_itself = SUFFIXES.get(suffix(path)) == "xml" and not encoding
        content = data if declares_itself else decode(data, file, encoding)
        return cls(content, file, encoding, locate=locate)

    @property
    def is_program(self) -> bool:
        return self.format in _PROGRAMS

    def knowledge(self) -> Knowledge:
        if not self.is_program:
            return read_network(self.content, self.file, self.format)
        return self._scope(self._program().common)

    def questions(self) -> list[Posed]:
        """The questions in the order of their lines. A fault in any statement is raised here."""
        if not self.is_program:
            self.knowledge()
            return []
        return sorted(self._posed(self._program()), key=lambda question: question.statement.place)

    def program_text(self, destination: str) -> str:
        """The program as it would read at another path, with the files that it names still found."""
        if self.format == "csv":
            statements = [s for s in self._program().common if s.form != "note"]
            rows = [s.text for s in statements if s.form == "row"]
            others = [
                f"{s.text}?" if s.is_question else s.text for s in statements if s.form != "row"
            ]
            return "\n".join([*(["network", *rows, "end"] if rows else []), *others, ""])
        text = str(self.content)
        for first, *rest in reversed(list(tokens.token_lines(text, self.file))):
            place = {"use": 0, "fit": 0, "classify": 2}.get(first.text.casefold(), -1)
            name = rest[min(place, len(rest) - 1)]
            if name.kind == "string" and not os.path.isabs(name.text):
                path = os.path.relpath(
                    _beside(self.file, name.text), os.path.dirname(destination) or os.curdir
                )
                text = text[: name.start] + tokens.quoted(path) + text[name.end :]
        return text

    def _program(self) -> Program:
        return _PROGRAMS[self.format](str(self.content), self.file)

    def _posed(self, program: Program) -> Iterator[Posed]:
        scopes = [(title, [program.common, lines]) for title, lines in program.scenarios]
        # The common lines may lean on names that only the scenarios define.
        if not scopes or any(statement.is_question for statement in program.common):
            scopes.insert(0, ("", [program.common]))
        for title, layers in scopes:
            knowledge = self._scope(*layers)
            yield from (Posed(s, knowledge, title) for s in layers[-1] if s.is_question)

    def _scope(self, *layers: Sequence[Statement]) -> Knowledge:
        self._uses = 0
        return read_program([list(self._spliced(layer, (self.file,))) for layer in layers], self)

    def _spliced(
        self, statements: Sequence[Statement], users: tuple[str, ...]
    ) -> Iterator[Statement]:
        """The statements, with those of each program that they use in place of its `use`."""
        for statement in statements:
            used = self._file(statement.parts[0]) if statement.form == "use" else None
            if used is None or not used.is_program:
                yield statement
                continue
            if Path(used.file).resolve() in (Path(user).resolve() for user in users):
                raise statement.parts[0].error(
                    f"these files form a cycle: {' -> '.join((*users, used.file))}"
                )
            self._uses += 1
            with located(statement.place):
                limits.require(self._uses, limits.USES, "this uses files {} times", "merge them")
                limits.require(
                    len(users), limits.USE_DEPTH, "files use one another {} deep", "flatten them"
                )
            lines = [line for line in used._program().common if not line.is_question]
            yield from self._spliced(lines, (*users, used.file))

    def _file(self, name: Node) -> Source:
        if name.kind != "string":
            raise name.error('a file name goes in double quotes, as in "alarm.bif"')
        path = _beside(name.place.file, name.text)
        if path not in self._files:
            with located(name.place):
                self._files[path] = Source.read(path, self.encoding, self._locate)
        return self._files[path]

    def network(self, name: Node) -> Knowledge:
        used = self._file(name)
        if used.file not in self._networks:
            self._networks[used.file] = used.knowledge()
        return self._networks[used.file]

    def fitted(
        self, name: Node, parents: Mapping[str, Sequence[str]] | str, prior: Number
    ) -> Knowledge:
        return _fitted(self._file(name), parents, prior)


def _beside(file: str, name: str) -> str:
    path = os.path.normpath(os.path.join(os.path.dirname(file), name))
    return os.path.join(os.curdir, path) if path == "-" else path


def _fitted(source: Source, parents: Mapping[str, Sequence[str]] | str, prior: Number) -> Knowledge:
    """With one name for `parents`, every other column depends on that one alone."""
    if not isinstance(parents, str):
        parents = {name: [of] if isinstance(of, str) else of for name, of in parents.items()}
    wanted = (
        [parents]
        if isinstance(parents, str)
        else [*parents, *(p for ps in parents.values() for p in ps)]
    )
    columns, cases = csv_tables.read_cases(
        str(source.content), source.file, list(dict.fromkeys(wanted))
    )
    if isinstance(parents, str):
        label = fitting.column_named(parents, columns)
        parents = {column: [] if column == label else [label] for column in columns}
    return fitting.fit(columns, cases, parents, prior)


def load(
    path: str | os.PathLike[str] | workbooks.DataFrame | LibraryNetwork,
    *,
    encoding: str | None = None,
) -> models.Model:
    """The model in a file of any format, gzipped or not, a DataFrame, or a network of pgmpy or pyAgrum.

    >>> notes = ep.parse("X ~ die(6)").save("die.prob")
    >>> ep.load("die.prob").ask("E(X)").value
    Fraction(7, 2)
    """
    if is_library_object(path):
        return models.Model(path)
    return models.Model._of(_source(path, encoding).knowledge())


def _source(path: object, encoding: str | None) -> Source:
    if workbooks.is_frame(path):
        return Source(workbooks.frame_text(path), workbooks.FRAME, format="csv")
    if not isinstance(path, str | os.PathLike):
        raise MisuseError(
            f"expected the path of a file or a DataFrame, not a {type(path).__name__}"
        )
    return Source.read(os.fspath(path), encoding)


def parse(text: str) -> models.Model:
    r"""The model in a text of any format that exactprob reads.

    >>> model = ep.parse("X ~ die(6)\nY ~ die(6)")
    >>> model.ask("P(X = Y)").value
    Fraction(1, 6)
    """
    return models.Model._of(Source(text, "<text>").knowledge())


def fit(
    path: str | os.PathLike[str] | workbooks.DataFrame,
    parents: Mapping[str, Sequence[str]] | str,
    *,
    prior: NumberLike = 0,
    encoding: str | None = None,
) -> models.Model:
    """Estimate a network's tables by counting the cases in a sheet or DataFrame.

    `parents` maps each variable to its parents, or names the class of a naive Bayes classifier.
    `prior` is added to every count.

    >>> import pandas
    >>> cases = pandas.DataFrame({"Sky": ["dull", "dull", "fine"], "Day": ["wet", "dry", "dry"]})
    >>> ep.fit(cases, {"Day": ["Sky"]}).ask("P(Day = wet | Sky = dull)").value
    Fraction(1, 2)
    """
    return models.Model._of(_fitted(_source(path, encoding), parents, exact(prior)))


def solve(text: str, *, time_limit: float = limits.SECONDS) -> list[Answer]:
    r"""Answer every question in a program. One that fails gives an answer of kind "error".

    >>> [answer.value for answer in ep.solve("X ~ die(3)\nE(X)?\nP(X = 1)?")]
    [Fraction(2, 1), Fraction(1, 3)]
    """
    with limits.time_limit(max(time_limit, limits.SECONDS_TO_STOP)):
        questions = Source(text, "<text>").questions()
    return [posed.answer(time_limit) for posed in questions]
