"""Building the value of each name. A name may be used above the line that defines it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter

from exactprob import limits
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import symbol
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, LimitError, OpenSymbolError, located
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import weigh
from exactprob.language import (
    constants,
    indexed_variables,
    law_functions,
    network_blocks,
    table_constants,
)
from exactprob.language.ambiguity import Find
from exactprob.language.catalogue import Catalogue
from exactprob.language.outline import (
    Definition,
    has_labels,
    names_used,
    numeric_words,
    words_used,
)
from exactprob.language.statements import explained
from exactprob.language.syntax import Node, Statement
from exactprob.language.translate import Translator
from exactprob.language.unknowns import folded
from exactprob.model import laws_by_formula, operations as ops, processes
from exactprob.model.collections import Sample, indexed
from exactprob.model.distributions import components
from exactprob.model.expression import (
    LAZY,
    MEASURE,
    SYMBOLIC,
    Apply,
    Expr,
    constant,
    members,
    new_key,
)
from exactprob.model.functions import if_
from exactprob.model.sampling import item
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, walk
from exactprob.model.variables import Draw, Table, Variable, variable


class Definitions:
    """The names of one file or scenario while they are being built."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.sources, self.statements = catalogue.sources, catalogue.statements
        self.values = catalogue.ready
        self.symbols: dict[str, Expr] = {}
        self.invented: set[str] = set()  # the symbols that no `assume` or claim brings in
        self.constants = constants.constants_in(self.statements)
        self.solved: dict[str, Expr] = {}  # the unknown constants of laws given by formulas
        self.normalisers: dict[str, Expr] = {}
        self.intervals = network_blocks.IntervalEntries()
        self._active: list[Definition] = []
        self._families: dict[str, dict[tuple[int, ...], Definition]] = {}
        self._singles: dict[str, list[int]] = {}  # the indices of each family that has just one
        self._unbuilt: dict[str, list[tuple[int, ...]]] = {}  # of each family, last first
        self._checks: list[tuple[Callable[[Find], None], list[str]]] = []
        self._last_built = new_key()  # a node with a larger key is from an unfinished definition
        self._numeric = {w for s in self.statements for p in s.parts for w in numeric_words(p)}
        self._mentions = catalogue.states_in_conditions()

    def exactly(self, word: str) -> Expr | None:
        return self._value(word) if word in self.sources else self.symbols.get(word)

    def loosely(self, word: str) -> Expr | None:
        name = self.catalogue.spelling(word)
        # In `Prior ~ bernoulli(prior)`, the second word is a symbol and not a cycle.
        if name is None or (self._active and self.sources[name] is self._active[-1]):
            return None
        value = self._value(name)
        return None if word in self.invented else value  # and so it is on every other line

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        if kind is not Kind.EVENT and node.kind == "name" and node.text in self.constants:
            return constants.value_of(node.text)
        if kind is Kind.NUMBER and node.kind == "name" and node.text[0].islower():
            self.invented.add(node.text)
            return constant(symbol(node.text))
        return None

    def is_numeric(self, word: str) -> bool:
        return word in self._numeric

    def known(self) -> Collection[str]:
        return [*self.sources, *self.symbols]

    def when_built(self, words: Collection[str], check: Callable[[Find], None]) -> None:
        if any(word in self.sources or word in self.symbols or word[0].islower() for word in words):
            self._checks.append((check, self._active[-1].names if self._active else []))

    def run_checks(self) -> None:
        for check, owners in self._checks:
            check(partial(self._apart_from, owners))

    def _apart_from(self, owners: Sequence[str], word: str) -> Expr | None:
        """A symbol, or a variable that the definition of these names could use without a cycle."""
        if word not in self.sources:
            if word in self.symbols or word in self.invented:
                return constant(symbol(word))
            is_constant = word in self.constants and (word != "e" or word in self._numeric)
            return constants.value_of(word) if is_constant else None
        found, own = self.values.get(word), {self.values[name] for name in owners}
        return found if found is not None and own.isdisjoint(walk([found])) else None

    def is_used_elsewhere(self, word: str) -> bool:
        here = self._active[-1].statement if self._active else None
        used = {w for s in self.statements if s is not here for w in words_used(s)}
        return self.catalogue.spelling(word) in map(self.catalogue.spelling, used)

    def indices(self, word: str) -> Collection[int]:
        return self._singles.get(word, ())

    def expand_loops(self) -> None:
        """Give each member of `X[i] ~ ... for i in 1..n` a definition of its own."""
        for statement in self.catalogue.loops:
            targets = statement.parts[0]
            with explained(statement):
                if targets.kind != "list" or not all(target.parts for target in targets.parts):
                    raise InputError("each name on this line needs its own index")
                if indexed_variables.is_kept_whole(Translator(self), statement):
                    for target in targets.parts:
                        self._define(target, target.text, Definition(statement, []))
                    continue
                for local in indexed_variables.settings(Translator(self), statement):
                    for target in targets.parts:
                        member = Definition(statement, [], local=local, family=target.text)
                        self._add_member(target, member)
        for family, defined in self._families.items():
            self._families[family] = dict(sorted(defined.items()))
            self._unbuilt[family] = sorted(defined, reverse=True)
            statement = next(iter(defined.values())).statement
            if len(set(map(len, defined))) > 1:
                raise InputError(f"{family} has different numbers of indices", statement.place)
            self._singles[family] = [i for i, *others in self._families[family] if not others]
            self.sources[family] = Definition(statement._replace(form="family"), [family])

    def _add_member(self, target: Node, definition: Definition) -> None:
        indices = tuple(
            indexed_variables.fixed(self._translator(definition), part) for part in target.parts
        )
        if target.text in self.sources:
            raise target.error(f"{target.text} is defined twice")
        self._define(target, indexed_variables.member_name(target.text, indices), definition)
        self._families.setdefault(target.text, {})[indices] = definition

    def _define(self, target: Node, name: str, definition: Definition) -> None:
        if name in self.sources or name in self._families:
            raise target.error(f"{name} is defined twice")
        definition.names.append(name)
        self.sources[name] = definition

    def build_all(self) -> None:
        """Give every name its value, each after those that it uses."""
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

    def _translator(self, definition: Definition) -> Translator:
        translator = Translator(self, definition.statement.form == "~", definition.names)
        for name, value in definition.local.items():
            translator = translator.within(name, value)
        return translator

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
            limits.require(len(self._active), limits.LATER_DEFINITIONS, what, "put them in order")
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
            family = self._families[name]
            each = [self._value(member.names[0]) for member in family.values()]
            return [indexed(self._singles[name] or None, each)]
        if definition.rows:
            states = self.catalogue.declared.get(folded(name))
            listed, mentioned = states.parts if states else (), self._mentions.get(name, ())
            return [
                network_blocks.build(
                    name, definition.rows, listed, mentioned, translator, self.intervals
                )
            ]
        if len(statement.parts) > 2 and not definition.family:
            return [indexed_variables.kept_whole(translator, statement, name)]
        targets, body, *_ = statement.parts
        if translator.drawing:
            law_functions.require_law(body)
            translator = self._with_constants(translator, definition)
        want = (
            Kind.NUMBER
            if (definition.family or name) in self._numeric or body.kind == "name"
            else None
        )
        want = None if body.kind == "if" and has_labels(body) else want
        law = (translator.anything if translator.drawing else translator.value)(body, want)
        if translator.drawing:
            processes.require_no_running_draw(law, self._last_built)
        if targets.kind == "tuple" and isinstance(law, Sample):
            return [variable(item(law, place), n) for place, n in enumerate(definition.names, 1)]
        if isinstance(law, Variable) and targets.kind != "tuple":
            if law.name == name:
                return [law]
            if law.name is None and law.key > self._last_built:
                return [law.fresh(name)]  # made by this line, so nothing else holds it
        if targets.kind == "tuple" and (parts := _parts_of(law, len(definition.names))):
            return list(map(variable, parts, definition.names))
        if targets.kind == "tuple":
            return components(variable(law, f"({', '.join(definition.names)})"), definition.names)
        drawn = variable(law, name)
        processes.require_no_running_draw(drawn)
        if isinstance(drawn, Draw) and not drawn.is_definition and not drawn.flags & MEASURE:
            _check_defined(drawn)
        return [drawn]

    def _with_constants(self, translator: Translator, definition: Definition) -> Translator:
        """A translator that knows the value of each formula's unknown constant."""
        body = definition.statement.parts[1]
        if body.kind == "map" and not definition.local:
            unknown = self._unknown_among(
                table_constants.words_in_chances(body), translator, definition
            )
            if unknown and (entry := table_constants.solved_entry(translator, body, unknown)):
                self.solved[entry[0]] = constant(entry[1])
                self.catalogue.notes.append(
                    f"the total makes {entry[0]} = {spell_plainly(entry[1])}"
                )
                return translator.within(entry[0], constant(entry[1]))
        for formula, words in law_functions.candidates(body):
            unknown = self._unknown_among(sorted(words), translator, definition)
            if len(unknown) == 1 or (unknown and not law_functions.is_law(translator, formula)):
                with located(formula.place):
                    pending = law_functions.normaliser(translator, formula, unknown[-1])
                    value = laws_by_formula.normalised(pending)
                if value.flags & SYMBOLIC and repr(value) == unknown[-1]:
                    continue  # every value gives a law, so it is a parameter
                translator = translator.within(unknown[-1], value)
                if not definition.local:
                    self.solved[unknown[-1]], self.normalisers[unknown[-1]] = value, pending
        return translator

    def _unknown_among(
        self, words: Iterable[str], translator: Translator, definition: Definition
    ) -> list[str]:
        """The words that no other line mentions: one, or several if statements may fix the rest."""
        unknown = [
            word
            for word in words
            if (word[0].islower() or len(word) == 1)
            and word not in self.constants
            and self.catalogue.spelling(word) is None
            and translator.names.exactly(word) is None
        ]
        if unknown:
            taken = self._words_apart_from(definition.statement)
            unknown = [word for word in unknown if word not in taken]
        if len(unknown) > 1 and not any(s.form == "fact" for s in self.statements):
            return []
        return unknown

    def _words_apart_from(self, here: Statement) -> set[str]:
        """The words of the other statements, but for definitions that a scenario has replaced."""
        live = {d.statement.place for d in self.sources.values()}
        others = (s for s in self.statements if s is not here and not s.is_question)
        kept = (s for s in others if s.form not in ("~", "=") or s.place in live)
        return {word for statement in kept for word in words_used(statement)}

    def _cycle(self, loop: Sequence[Definition]) -> InputError:
        path = " -> ".join(definition.names[0] for definition in loop)
        return InputError(f"these definitions form a cycle: {path}", loop[0].statement.place)


def _parts_of(value: Expr, size: int) -> Sequence[Expr] | None:
    """The members of a tuple that is written out, or that an `if` chooses among such tuples."""
    if isinstance(value, Apply) and value.op is ops.IF and value.states is None:
        test, *branches = value.args
        then, otherwise = (_parts_of(branch, size) for branch in branches)
        if then is None or otherwise is None:
            return None
        return [if_(test, a, b) for a, b in zip(then, otherwise, strict=True)]
    listed = members(value)
    if listed is not None and len(listed) != size:
        raise InputError(f"this gives {len(listed)} values to {size} names")
    return listed


def _check_defined(drawn: Draw) -> None:
    """Report a distribution that can be invalid now, even if no question should touch it."""
    if not drawn.flags & LAZY and all(
        isinstance(parent, Table) for parent in Function(drawn.law).inputs
    ):
        with suppress(OpenSymbolError, LimitError):  # a question may yet settle those
            weigh([drawn.law], Evidence({}), Ledger())
