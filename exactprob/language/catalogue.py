"""Which statement defines each name."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, located
from exactprob.inference.evaluate import evaluate
from exactprob.language import network_blocks
from exactprob.language.decision_functions import arcs
from exactprob.language.outline import (
    Definition,
    varied_words,
)
from exactprob.language.recorded import Nameless
from exactprob.language.syntax import Node, Statement
from exactprob.language.translate import Translator
from exactprob.language.unknowns import folded, states_listed
from exactprob.model.expression import (
    Expr,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import same_but_for_case


class Files(Protocol):
    """The way to the files that statements name."""

    def network(self, name: Node) -> Knowledge: ...

    def fitted(
        self, name: Node, parents: Mapping[str, Sequence[str]] | str, prior: Number
    ) -> Knowledge: ...


class Catalogue:
    """The definition of each name in one file or scenario, before any is built."""

    def __init__(self, layers: Sequence[Sequence[Statement]], files: Files) -> None:
        self.sources: dict[str, Definition] = {}
        self.ready: dict[str, Expr] = {}  # the variables that come built, as from another file
        self.statements: list[Statement] = []
        self.loops: list[Statement] = []  # that define indexed variables
        self.declared: dict[str, Node] = {}  # the states listed for each name
        self.notes: list[str] = []
        self.utilities: list[Expr] = []
        self._folded: dict[str, list[str]] = {}
        for layer in layers:  # a scenario may define a name afresh
            self._collect(layer, files)

    def add_unknown(self, name: str, unknown: Expr) -> None:
        """Enter a variable that only statements mention."""
        self.sources[name] = Definition(Statement("events", self.statements[0].place), [name])
        self._folded.setdefault(name.casefold(), []).append(name)
        self.ready[name] = unknown

    def _collect(self, layer: Sequence[Statement], files: Files) -> None:
        mine: dict[str, Definition] = {}
        tables: dict[str, Definition] = {}

        def define(name: str, definition: Definition) -> None:
            if name in mine:
                earlier = mine[name].statement.place.line
                raise InputError(f"{name} is defined twice; it is on line {earlier} too")
            if name not in self.sources:
                self._folded.setdefault(name.casefold(), []).append(name)
            mine[name] = self.sources[name] = definition
            self.ready.pop(name, None)

        for statement in layer:
            with located(statement.place):
                if statement.form in ("~", "=") and any(t.parts for t in statement.parts[0].parts):
                    self.loops.append(statement)
                elif statement.form in ("~", "="):
                    if len(statement.parts) > 2:
                        raise InputError(
                            "with `for`, the name needs an index: X[i] ~ ... for i in 1..5"
                        )
                    names = [node.text for node in statement.parts[0].parts]
                    together = Definition(statement, names)
                    for name in names:
                        separate = statement.parts[0].kind == "list"
                        define(name, Definition(statement, [name]) if separate else together)
                elif statement.form == "row":
                    row = network_blocks.read_row(statement)
                    name = row.subject.text
                    key = folded(name) if row.subject.kind == "name" else name
                    if key not in tables:
                        tables[key] = Definition(statement, [name])
                        define(name, tables[key])
                    tables[key].rows.append(row)
                elif statement.form in ("use", "fit", "classify"):
                    used = _brought_in(statement, files)
                    for name in used.names:
                        define(name, Definition(statement, [name]))
                    self.ready |= used.names
                    self.notes += used.notes
                    self.utilities += used.utilities
                elif statement.form == "note":
                    self.notes.append(statement.text)
                elif statement.form == "fact" and states_listed(statement.parts[0]):
                    subject, states = statement.parts[0].parts
                    self.declared[folded(subject.text)] = states
        # A `vary` is part of the definition that it changes, and is replaced along with it.
        kept = (s for s in self.statements if s.form != "vary" or self._varied(s) not in mine)
        self.statements = [*kept, *layer]

    def _varied(self, statement: Statement) -> str | None:
        return next(filter(None, map(self.spelling, varied_words(statement))), None)

    def states_in_conditions(self) -> dict[str | None, list[Node]]:
        mentions: dict[str | None, list[Node]] = {}
        for definition in self.sources.values():
            for node in (part for row in definition.rows for part in row.conditions):
                if node.kind == "compare" and node.text == "=" and node.parts[0].is_word:
                    mentions.setdefault(self.spelling(node.parts[0].text), []).append(node.parts[1])
        return mentions

    def spelling(self, word: str) -> str | None:
        if word in self.sources:
            return word
        return same_but_for_case(word, self._folded.get(word.casefold(), ()))


def _brought_in(statement: Statement, files: Files) -> Knowledge:
    if statement.form == "use":
        return files.network(statement.parts[0])
    first, second, prior = statement.parts
    count = (
        0 if prior.kind == "absent" else evaluate(Translator(Nameless()).number(prior), Ledger())
    )
    if statement.form == "classify":
        return files.fitted(second, first.text, count)
    return files.fitted(
        first, {n: [p.text for p in among] for n, among in arcs(second.parts).items()}, count
    )
