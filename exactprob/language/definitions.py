"""Statements to knowledge. A name may be used above the line that defines it."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

from exactprob import limits
from exactprob.algebra.conditions import Condition, conjuncts
from exactprob.algebra.formula import Number, symbol, symbols_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.errors import InputError, LimitError, OpenSymbolError, located
from exactprob.inference.evaluate import evaluate
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import weigh
from exactprob.language import networks
from exactprob.language.ambiguity import Find
from exactprob.language.choices import arcs
from exactprob.language.collections import whole_numbers
from exactprob.language.outline import (
    Definition,
    assumptions_in,
    has_labels,
    independent_numbers,
    names_used,
    numeric_words,
    one_price_each,
    varied_words,
    words_used,
)
from exactprob.language.recorded import Nameless
from exactprob.language.statements import GOALS, explained
from exactprob.language.syntax import Node, Statement
from exactprob.language.translate import Translator
from exactprob.language.unknowns import Mentions, folded, states_listed
from exactprob.model import operations as ops
from exactprob.model.collections import Sample
from exactprob.model.distributions import components
from exactprob.model.expression import (
    LAZY,
    MEASURE,
    RANDOM,
    STATED,
    Const,
    Expr,
    apply,
    as_event,
    constant,
    is_event,
    new_key,
)
from exactprob.model.graph import Function, walk
from exactprob.model.knowledge import Fact, Knowledge
from exactprob.model.sampling import item
from exactprob.model.states import Kind, same_but_for_case
from exactprob.model.variables import Draw, Table, Variable, variable
from exactprob.sensitivity.vary import Variation, locate, vary


class Files(Protocol):
    """The way to the files that statements name."""

    def network(self, name: Node) -> Knowledge: ...

    def fitted(
        self, name: Node, parents: Mapping[str, Sequence[str]] | str, prior: Number
    ) -> Knowledge: ...


class Definitions:
    """The names of one file or scenario while they are being built."""

    def __init__(self, layers: Sequence[Sequence[Statement]], files: Files) -> None:
        self.values: dict[str, Expr] = {}
        self.symbols: dict[str, Expr] = {}
        self.sources: dict[str, Definition] = {}
        self.notes: list[str] = []
        self._folded: dict[str, list[str]] = {}
        self._declared: dict[str, Node] = {}
        self._active: list[Definition] = []
        self._families: dict[str, dict[int, Definition]] = {}
        self._unbuilt: dict[str, list[int]] = {}  # of each family, last first
        self._loops: list[Statement] = []
        self._invented: set[str] = set()  # the symbols that no `assume` or claim brings in
        self._checks: list[tuple[Callable[[Find], None], list[str]]] = []
        self.statements: list[Statement] = []
        self.utilities: list[Expr] = []
        for layer in layers:  # a scenario may define a name afresh
            self._collect(layer, files)
        self._last_built = new_key()  # a node with a larger key is from an unfinished definition
        self._numeric = {w for s in self.statements for p in s.parts for w in numeric_words(p)}
        self._mentions = self._states_in_conditions()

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
            self.values.pop(name, None)

        for statement in layer:
            with located(statement.place):
                if statement.form in ("~", "=") and any(t.parts for t in statement.parts[0].parts):
                    self._loops.append(statement)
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
                    row = networks.read_row(statement)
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
                    self.values |= used.names
                    self.notes += used.notes
                    self.utilities += used.utilities
                elif statement.form == "note":
                    self.notes.append(statement.text)
                elif statement.form == "fact" and states_listed(statement.parts[0]):
                    subject, states = statement.parts[0].parts
                    self._declared[folded(subject.text)] = states
        # A `vary` is part of the definition that it changes, and is replaced along with it.
        kept = (s for s in self.statements if s.form != "vary" or self._varied(s) not in mine)
        self.statements = [*kept, *layer]

    def _varied(self, statement: Statement) -> str | None:
        return next(filter(None, map(self._spelling, varied_words(statement))), None)

    def _states_in_conditions(self) -> dict[str | None, list[Node]]:
        mentions: dict[str | None, list[Node]] = {}
        for definition in self.sources.values():
            for node in (part for row in definition.rows for part in row.conditions):
                if node.kind == "compare" and node.text == "=" and node.parts[0].is_word:
                    mentions.setdefault(self._spelling(node.parts[0].text), []).append(
                        node.parts[1]
                    )
        return mentions

    def _spelling(self, word: str) -> str | None:
        if word in self.sources:
            return word
        return same_but_for_case(word, self._folded.get(word.casefold(), ()))

    def exactly(self, word: str) -> Expr | None:
        return self._value(word) if word in self.sources else self.symbols.get(word)

    def loosely(self, word: str) -> Expr | None:
        name = self._spelling(word)
        # In `Prior ~ bernoulli(prior)`, the second word is a symbol and not a cycle.
        if name is None or (self._active and self.sources[name] is self._active[-1]):
            return None
        value = self._value(name)
        return None if word in self._invented else value  # and so it is on every other line

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        if kind is Kind.NUMBER and node.kind == "name" and node.text[0].islower():
            self._invented.add(node.text)
            return constant(symbol(node.text))
        return None

    def is_numeric(self, word: str) -> bool:
        return word in self._numeric

    def known(self) -> Collection[str]:
        return [*self.sources, *self.symbols]

    def when_built(self, words: Collection[str], check: Callable[[Find], None]) -> None:
        if any(word in self.sources for word in words):
            self._checks.append((check, self._active[-1].names if self._active else []))

    def _apart_from(self, owners: Sequence[str], word: str) -> Expr | None:
        """A variable that the definition of these names could use without a cycle."""
        found, own = self.values.get(word), {self.values[name] for name in owners}
        return found if found is not None and own.isdisjoint(walk([found])) else None

    def is_used_elsewhere(self, word: str) -> bool:
        here = self._active[-1].statement if self._active else None
        used = {w for s in self.statements if s is not here for w in words_used(s)}
        return self._spelling(word) in map(self._spelling, used)

    def indices(self, word: str) -> Collection[int]:
        return self._families.get(word, ())

    def _expand_loops(self) -> None:
        """Give each member of `X[i] ~ ... for i in 1..n` a definition of its own."""
        for statement in self._loops:
            targets, _, *loop = statement.parts
            with explained(statement):
                if targets.kind != "list" or not all(target.parts for target in targets.parts):
                    raise InputError("each name on this line needs its own index")
                numbers = whole_numbers(Translator(self), loop[1]) if loop else range(1)
                limits.require(
                    numbers.stop - numbers.start,
                    limits.VARIABLES,
                    "this makes {} variables",
                    "use `repeat`",
                )
                for number, target in itertools.product(numbers, targets.parts):
                    local = (loop[0].text, constant(number)) if loop else None
                    self._add_member(
                        target, Definition(statement, [], local=local, family=target.text)
                    )
        for family, members in self._families.items():
            self._families[family] = dict(sorted(members.items()))
            self._unbuilt[family] = sorted(members, reverse=True)
            self.sources[family] = Definition(
                next(iter(members.values())).statement._replace(form="family"), [family]
            )

    def _add_member(self, target: Node, definition: Definition) -> None:
        index = self._translator(definition).number(target.parts[0])
        if not isinstance(index, Const) or type(index.value) is not int:
            raise target.error("an index is a fixed whole number")
        name = f"{target.text}[{index.value}]"
        if name in self.sources or target.text in self.sources:
            raise target.error(f"{name if name in self.sources else target.text} is defined twice")
        definition.names.append(name)
        self.sources[name] = self._families.setdefault(target.text, {})[index.value] = definition

    def _translator(self, definition: Definition) -> Translator:
        translator = Translator(
            self, definition.statement.form == "~", "".join(definition.names[:1])
        )
        return translator.within(*definition.local) if definition.local else translator

    def _value(self, name: str) -> Expr:
        family = self.sources[name].family
        # Earlier members come first, so that a long chain is never followed back by recursion.
        while family and name not in self.values and (left := self._unbuilt[family]):
            earlier = self._families[family][left.pop()]
            if earlier.names == [name]:
                break
            self._built(earlier.names[0])
        return self._built(name)

    def _built(self, name: str) -> Expr:
        if name not in self.values:
            definition = self.sources[name]
            if definition in self._active:
                raise self._cycle([*self._active[self._active.index(definition) :], definition])
            what = "this definition rests on {} later ones"
            limits.require(len(self._active), limits.NESTING // 4, what, "put them in order")
            self._active.append(definition)
            with explained(definition.statement):
                built = zip(definition.names, self._build(definition), strict=True)
                self.values |= {n: value for n, value in built if self.sources[n] is definition}
            self._active.pop()
            self._last_built = new_key()
        return self.values[name]

    def _build(self, definition: Definition) -> Sequence[Expr]:
        statement, name = definition.statement, definition.names[0]
        translator = self._translator(definition)
        if statement.form == "family":
            return [
                apply(ops.TUPLE, *(self._value(m.names[0]) for m in self._families[name].values()))
            ]
        if definition.rows:
            states = self._declared.get(folded(name))
            listed, mentioned = states.parts if states else (), self._mentions.get(name, ())
            return [networks.build(name, definition.rows, listed, mentioned, translator)]
        targets, body, *_ = statement.parts
        want = (
            Kind.NUMBER
            if (definition.family or name) in self._numeric or body.kind == "name"
            else None
        )
        want = None if body.kind == "if" and has_labels(body) else want
        law = (translator.anything if translator.drawing else translator.value)(body, want)
        if targets.kind == "tuple" and isinstance(law, Sample):
            return [variable(item(law, place), n) for place, n in enumerate(definition.names, 1)]
        if isinstance(law, Variable) and targets.kind != "tuple":
            if law.name == name:
                return [law]
            if law.name is None and law.key > self._last_built:
                return [law.fresh(name)]  # made by this line, so nothing else holds it
        if targets.kind == "tuple":
            return components(variable(law, f"({', '.join(definition.names)})"), definition.names)
        drawn = variable(law, name)
        if isinstance(drawn, Draw) and not drawn.is_definition and not drawn.flags & MEASURE:
            _check_defined(drawn)
        return [drawn]

    def _cycle(self, loop: Sequence[Definition]) -> InputError:
        path = " -> ".join(definition.names[0] for definition in loop)
        return InputError(f"these definitions form a cycle: {path}", loop[0].statement.place)

    def knowledge(self) -> Knowledge:
        assumed = [a for s in self.statements for a in assumptions_in(s)]
        varied = [s for s in self.statements if s.form == "vary"]
        naming = [*(s.parts[0] for s in assumed), *(s.parts[1] for s in varied)]
        for node in (inner for root in naming for inner in root.descendants()):
            if node.kind == "name" and node.text not in self.sources:
                self.symbols[node.text] = constant(symbol(node.text))
        self._expand_loops()
        claims = self._claims()
        needs = {
            definition: [
                self.sources[w]
                for w in names_used(definition)
                if w in self.sources and w not in self._families
            ]
            for definition in self.sources.values()
        }
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise self._cycle(error.args[1]) from None
        for definition in order:
            self._value(next(n for n in definition.names if self.sources[n] is definition))

        knowledge = Knowledge(
            {name: self.values[name] for name in self.sources},
            tuple(c for statement in assumed for c in self._assumed(statement)),
            tuple(dict.fromkeys(self.notes)),
            tuple(fact for claim in claims for fact in self._stated(claim)),
            (
                *self.utilities,
                *(self._utility(s) for s in self.statements if s.form in GOALS),
            ),
            written_symbols=symbols_of(map(symbol, {*self._invented, *self.symbols})),
        )
        for check, owners in self._checks:
            check(partial(self._apart_from, owners))
        if varied:
            knowledge = vary(knowledge, [self._variation(statement) for statement in varied])
        if knowledge.domain().is_empty():
            place = (assumed or self.statements)[0].place
            raise InputError("no value of the symbols meets all that the file asks of them", place)
        return knowledge

    def _utility(self, statement: Statement) -> Expr:
        with explained(statement):
            goal = Translator(self).number(statement.parts[0])
        return goal if GOALS[statement.form] > 0 else -goal

    def _variation(self, statement: Statement) -> Variation:
        entry, value, _, uniformly = statement.parts
        with explained(statement):
            term = Translator(self).number(entry)
            locate(term)  # so that a fault is reported at its own line
            formula = evaluate(Translator(self).number(value), Domain())
        return Variation(term, formula, uniformly.kind == "present")

    def _claims(self) -> list[Statement]:
        """The facts. The events and symbols that only they mention become names here."""
        claims = [
            split
            for statement in self.statements
            if statement.form == "fact" and not self._lists_own_states(statement.parts[0])
            for split in one_price_each(statement)
        ]
        mentions = Mentions(lambda word: word in self.symbols or self._spelling(word) is not None)
        for statement in (*claims, *(s for s in self.statements if s.form == "events")):
            with explained(statement):
                listed = statement.parts[0].parts if statement.form == "events" else statement.parts
                mentions.claims(listed)
        bodies = (s.parts[1] for s in self.statements if s.form in ("~", "="))
        unknowns = mentions.unknowns(bodies)
        for node in independent_numbers([s for s in self.statements if not s.is_question]):
            if node.text in unknowns and unknowns[node.text].kind is Kind.EVENT:
                raise node.error(
                    f"{node.text} could be a number or an event; list its values, as in "
                    f"`{node.text} in {{1, 2, 3}}`, or write `events {node.text}`"
                )
        for name, unknown in unknowns.items():
            self.sources[name] = Definition(Statement("events", self.statements[0].place), [name])
            self._folded.setdefault(name.casefold(), []).append(name)
            self.values[name] = unknown
        self.symbols |= {w: constant(symbol(w)) for w in mentions.symbols if w not in self.sources}
        return claims

    def _lists_own_states(self, claim: Node) -> bool:
        """Whether it only lists the states of a variable of a network block."""
        name = self._spelling(claim.parts[0].text) if states_listed(claim) else None
        return name is not None and bool(self.sources[name].rows)

    def _stated(self, statement: Statement) -> Iterator[Fact]:
        with explained(statement):
            claim = Translator(self).value(statement.parts[0], Kind.EVENT)
            if not is_event(claim):
                raise InputError("this states nothing; a question ends in `?`")
            yield Fact(as_event(claim), statement.place, statement.text)

    def _assumed(self, statement: Statement) -> Iterator[Condition]:
        with explained(statement):
            for node in statement.parts[0].parts:
                claim = Translator(self).event(node)
                if claim.flags & (RANDOM | STATED):
                    raise node.error(
                        "`assume` is for symbols; state a probability on a line of its own, "
                        "and put a condition after a bar"
                    )
                truth = evaluate(claim, Domain())
                if truth is False:
                    raise node.error("this assumption is false")
                yield from conjuncts(truth)


def _check_defined(drawn: Draw) -> None:
    """Report a distribution that can be invalid now, even if no question should touch it."""
    if not drawn.flags & LAZY and all(
        isinstance(parent, Table) for parent in Function(drawn.law).inputs
    ):
        with suppress(OpenSymbolError, LimitError):  # a question may yet settle those
            weigh([drawn.law], Evidence({}), Domain())


def _brought_in(statement: Statement, files: Files) -> Knowledge:
    if statement.form == "use":
        return files.network(statement.parts[0])
    first, second, prior = statement.parts
    count = (
        0 if prior.kind == "absent" else evaluate(Translator(Nameless()).number(prior), Domain())
    )
    if statement.form == "classify":
        return files.fitted(second, first.text, count)
    return files.fitted(
        first, {n: [p.text for p in among] for n, among in arcs(second.parts).items()}, count
    )
