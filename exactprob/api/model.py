"""A model: named variables, and the questions that can be put to them."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self, TypeVar, cast, overload

from exactprob import limits
from exactprob.algebra.exact import (
    Exact,
    NumberLike,
    exact,
    from_relation,
    require_symbols,
    symbol_named,
)
from exactprob.algebra.formula import Number, Symbol, Sympy
from exactprob.algebra.ledger import with_provisos
from exactprob.algebra.significant import Rounding, significant, to_digits
from exactprob.algebra.solutions import Range
from exactprob.api import pictures
from exactprob.api.answer import Answer, exported, guarded
from exactprob.api.frames import frame_of
from exactprob.api.saving import known_network, save
from exactprob.display.amounts import amount, grid
from exactprob.display.document import Style
from exactprob.display.markup import fragment, html
from exactprob.errors import InputError, MisuseError, Place, UndefinedError, located
from exactprob.inference import digits_first
from exactprob.inference.finite import Evidence, evidence
from exactprob.language.asking import translate_question
from exactprob.language.statements import parse_question
from exactprob.libraries import LibraryNetwork, is_library_object
from exactprob.model.expression import (
    ACTION,
    MEASURE,
    Expr,
    Operand,
    Values,
    all_of,
    as_event,
    as_number,
    lift,
)
from exactprob.model.knowledge import Fact, Knowledge
from exactprob.model.measures import Given, as_condition
from exactprob.model.states import State, public_state, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Table, Variable, caption
from exactprob.questions.base import Question
from exactprob.questions.stages import put
from exactprob.questions.values import DistributionOf, ValueOf, arranged, distribution
from exactprob.questions.whole_network import Marginals, listed_variables
from exactprob.results.kinds import Origin, Value, rows_of
from exactprob.results.rows import Chances, MarginalRow
from exactprob.sensitivity.vary import Variation, vary

Probability = TypeVar("Probability")


class DistributionDict(dict[State, Probability]):
    """A dict of states and their probabilities, which a notebook shows as a table."""

    def to_frame(self, floats: bool = False) -> Any:
        """A pandas DataFrame with the columns `state` and `probability`."""
        return frame_of([{"value": self}], floats)

    def _repr_html_(self) -> str:
        style = Style()
        rows = [
            [
                [spell_state(s)],
                amount(p, style) if type(p) in (Fraction, Decimal) else [cast(Exact, p)],
            ]
            for s, p in self.items()
        ]
        return fragment(html(grid([["state"], ["probability"]], rows, style)))


class Model:
    """Variables by name. A model never changes: methods such as `where` return a new one.

    Build one with `load` or `parse`, or from variables: `Model({"Rain": rain, "Wet": wet})`, or
    `Model([wet])` to take in every named variable that `wet` depends on. `facts` are
    statements such as `Prob(a) == 0.7`; answers number them from 1, as if they were lines.
    Decisions are made to `maximise` the mean of a utility. `Model(network)` takes a network of
    pgmpy or pyAgrum, as `load` does.

    >>> model = ep.Model({"Roll": ep.die(6)})
    >>> model.ask("P(Roll > 4)").value, ep.E(model["Roll"])
    (Fraction(1, 3), Fraction(7, 2))
    """

    __slots__ = ("_knowledge",)

    def __init__(
        self,
        variables: Mapping[str, Operand] | Iterable[Expr] | LibraryNetwork = (),
        *,
        facts: Iterable[Expr] = (),
        maximise: Operand | None = None,
        assume: Iterable[Sympy] = (),
    ) -> None:
        assumptions = tuple(condition for claim in assume for condition in from_relation(claim))
        claims = [as_event(claim) for claim in facts]
        if is_library_object(variables):
            from exactprob.formats.from_libraries import read_library_network  # seldom needed

            if assumptions or claims or maximise is not None:
                raise MisuseError("give a library's network alone, then build on its variables")
            self._knowledge = read_library_network(variables)
            return
        stated = (Fact(c, Place("<facts>", line), repr(c)) for line, c in enumerate(claims, 1))
        utilities = () if maximise is None else (as_number(maximise),)
        names = _by_name([*claims, *utilities]) | _by_name(variables)
        self._knowledge = Knowledge(names, assumptions, facts=tuple(stated), utilities=utilities)

    @classmethod
    def _of(cls, knowledge: Knowledge) -> Self:
        model = object.__new__(cls)
        model._knowledge = knowledge
        return model

    @property
    def variables(self) -> Mapping[str, Expr]:
        r"""The variables, by name. `model["X"]` is short for `model.variables["X"]`.

        >>> list(ep.parse("X ~ die(2)\nY ~ die(X)").variables)
        ['X', 'Y']
        """
        return dict(self._knowledge.names)

    @property
    def symbols(self) -> Mapping[str, Symbol]:
        """The letters that stand for unknown numbers, by name, as sympy symbols.

        >>> ep.parse("A ~ bernoulli(p)").symbols["p"] ** 2
        p**2
        """
        return dict(self._knowledge.symbols)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the input as it was read, such as rescaling a file's rounded rows.

        >>> text = "network n {} variable X { type discrete [3] {a, b, c}; }"
        >>> ep.parse(text + " probability (X) { table 0.3333333, 0.3333333, 0.3333333; }").notes
        ('1 rounded row of <text> was divided by its own total',)
        """
        return self._knowledge.notes

    def __getitem__(self, name: str) -> Expr:
        return self._knowledge.variable(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._knowledge.names)

    def __len__(self) -> int:
        return len(self._knowledge.names)

    def __repr__(self) -> str:
        return f"<Model of {len(self)} variables>"

    def _repr_html_(self) -> str:
        return pictures.model_html(self._knowledge)

    def draw(self, path: str | os.PathLike[str], given: Given = None) -> None:
        r"""Write the network, with each variable's distribution, as .svg, .png or .dot.

        >>> import pathlib
        >>> ep.parse("X ~ die(2)\nY ~ die(X)").draw("network.dot")
        >>> "digraph" in pathlib.Path("network.dot").read_text()
        True
        """
        origin = Origin(Marginals(self._evidence(given).as_event()), self._knowledge)
        result = Value(None, origin=origin)
        pictures.save(os.fspath(path), "network", "", result)

    def where(self, values: Mapping[str | Symbol, NumberLike]) -> Model:
        """The model with these values for its symbols.

        >>> ep.parse("X ~ binomial(10, p)").where({"p": 0.3}).ask("E(X)").value
        Fraction(3, 1)
        """
        given = self._values(values)
        require_symbols(given, self._knowledge.symbols.values())
        return Model._of(self._knowledge.changed(given))

    def assume(self, *claims: Sympy) -> Model:
        """The model with its symbols narrowed, as in `assume(p > 0.1, p < 0.2)`.

        >>> model = ep.parse("A ~ bernoulli(p)")
        >>> model.assume(model.symbols["p"] <= 0.25).ask("range P(not A)").low
        Fraction(3, 4)
        """
        more = (condition for claim in claims for condition in from_relation(claim))
        return Model._of(
            replace(self._knowledge, assumptions=(*self._knowledge.assumptions, *more))
        )

    def vary(
        self,
        entries: Mapping[str | Expr, NumberLike | tuple[NumberLike, NumberLike] | Expr],
        *,
        uniformly: bool = False,
    ) -> Model:
        r"""The model with table entries, such as `Prob(x, given=a)`, turned into symbols or numbers.

        A pair such as `(0.1, 0.2)` makes an interval entry, and a draw such as `beta(2, 98)` is a prior.
        The rest of each row keeps its proportions or, with `uniformly`, shares evenly.

        >>> model = ep.parse("A ~ bernoulli(0.5)\nB ~ bernoulli(0.5)")
        >>> model.vary({"P(A)": (0.1, 0.2)}).ask("P(A and B)").high
        Fraction(1, 10)
        """
        changes = []
        for entry, value in entries.items():
            term = self._term(entry)
            if isinstance(value, tuple):
                changes.append(
                    Variation(term, None, uniformly, Range(exact(value[0]), exact(value[1])))
                )
            elif isinstance(value, Expr):
                changes.append(Variation(term, None, uniformly, value))
            else:
                changes.append(Variation(term, exact(value), uniformly))
        return Model._of(vary(self._knowledge, changes))

    def _term(self, term: str | Expr) -> Expr:
        if isinstance(term, Expr):
            return term
        asked = translate_question(parse_question(term, "<entry>"), self._knowledge)
        return asked.question.expressions()[0]

    def ask(
        self,
        question: str | Question | Expr,
        *,
        where: Mapping[str | Symbol, NumberLike] | None = None,
        time_limit: float = limits.SECONDS,
    ) -> Answer:
        """Answer a question, in the language or as a typed value. `where` fixes symbols.

        >>> model = ep.parse("X ~ binomial(2, p)")
        >>> model.ask("P(X = 2)").value, model.ask(ep.Mean(model["X"]), where={"p": 0.1}).value
        (p**2, Fraction(1, 5))
        """
        values = self._values(where or {})
        with limits.time_limit(time_limit):
            if isinstance(question, str):
                statement = parse_question(question, "<question>")
                asked = translate_question(statement, self._knowledge)
                with located(statement.place):
                    result = put(asked.question, self._knowledge, {**values, **asked.values})
                return Answer(asked.text, result)
            if not isinstance(question, Question | Expr):
                raise MisuseError(f"expected a question, such as ep.Prob(a), not {question!r}")
            typed = question if isinstance(question, Question) else ValueOf(question)
            self._require_own(typed.expressions())
            return Answer(repr(typed), put(typed, self._knowledge, values))

    @overload
    def distribution(
        self, *targets: str | Expr, given: Given = None, digits: None = None
    ) -> DistributionDict[Exact]: ...
    @overload
    def distribution(
        self, *targets: str | Expr, given: Given = None, digits: int
    ) -> DistributionDict[Decimal]: ...
    def distribution(
        self, *targets: str | Expr, given: Given = None, digits: int | None = None
    ) -> DistributionDict[Any]:
        """Each state of a variable with its probability; for several, each tuple of states.

        With `digits`, each is a `Decimal` with that many proved significant digits.

        >>> model = ep.parse("X ~ die(4)")
        >>> model.distribution("X", given=model["X"] > 2)
        {3: Fraction(1, 2), 4: Fraction(1, 2)}
        """
        if not targets:
            raise MisuseError("distribution takes one variable or more")
        nodes, found = [self._node(target) for target in targets], self._evidence(given)
        if digits is None:
            return self._distribution(nodes, found)
        rounding = to_digits(digits)
        if not self._is_open:
            cells: Any = digits_first.joint(nodes, found, self._knowledge.ledger(), rounding)
            if cells:
                return _rounded(arranged(nodes, cells), digits)
        return _rounded(self._distribution(nodes, found), digits)

    @property
    def _is_open(self) -> bool:
        return bool(self._knowledge.facts or self._knowledge.priors or self._knowledge.intervals)

    def _distribution(self, nodes: Sequence[Expr], found: Evidence) -> DistributionDict[Exact]:
        parts = (*nodes, *found.findings, *found.events)
        if self._is_open or any(part.flags & (ACTION | MEASURE) for part in parts):
            answer = self.ask(DistributionOf(*nodes, given=found.as_event()), time_limit=math.inf)
            if answer.kind != "distribution":
                raise UndefinedError(f"the statements do not fix this distribution:\n{answer!r}")
            return DistributionDict(answer.value)
        chances, provisos = with_provisos(self._knowledge.domain, distribution, nodes, found)
        return DistributionDict(guarded(chances, provisos))

    @overload
    def marginals(
        self, given: Given = None, *, digits: None = None
    ) -> dict[str, DistributionDict[Exact]]: ...
    @overload
    def marginals(
        self, given: Given = None, *, digits: int
    ) -> dict[str, DistributionDict[Decimal]]: ...
    def marginals(
        self, given: Given = None, *, digits: int | None = None
    ) -> dict[str, DistributionDict[Any]]:
        r"""The distribution of every variable, exactly or to so many proved `digits`.

        >>> ep.parse("X ~ die(2)\nY ~ die(X)").marginals(given={"Y": 1})["X"]
        {1: Fraction(2, 3), 2: Fraction(1, 3)}
        """
        if self._knowledge.facts:
            return {name: self.distribution(name, given=given, digits=digits) for name in self}
        found = self._evidence(given)
        if digits is None:
            rows = self._marginals(found, None)
            return {name: DistributionDict(exported(chances)) for name, chances in rows}
        rows = self._marginals(found, to_digits(digits))
        return {name: _rounded(chances, digits) for name, chances in rows}

    def _marginals(
        self, found: Evidence, rounding: Rounding | None
    ) -> Iterable[tuple[str, Chances]]:
        knowledge = self._knowledge
        if rounding and not (self._is_open or knowledge.successors):
            # On a small network the stages of a question take as long as its answer.
            named = listed_variables(knowledge)
            if digits_first.is_plain(targets := list(named.values()), found):
                tables: Any = digits_first.each_marginal(
                    targets, found, knowledge.ledger(), rounding
                )
                return zip(named, map(arranged, [[t] for t in targets], tables), strict=True)
        rows = rows_of(put(Marginals(found.as_event()), knowledge, {}, rounding))
        return [(row.variable, row.value) for row in rows if isinstance(row, MarginalRow)]

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Write the model as .prob, .bif, .xmlbif or .net. The notes say what that could not hold.

        >>> notes = ep.parse("Rain ~ bernoulli(0.2)").save("rain.prob")
        >>> ep.load("rain.prob").ask("P(Rain)").value
        Fraction(1, 5)
        """
        return save(self._knowledge, os.fspath(path))

    def to_pgmpy(self) -> LibraryNetwork:
        """The model as pgmpy's `DiscreteBayesianNetwork`, in floats.

        >>> ep.parse("X ~ die(2)").to_pgmpy().get_cpds("X").values.tolist()
        [0.5, 0.5]
        """
        from exactprob.formats.to_libraries import to_pgmpy  # seldom needed

        return to_pgmpy(known_network(self._knowledge))

    def to_pyagrum(self) -> LibraryNetwork:
        """The model as pyAgrum's `BayesNet` or, with decisions, `InfluenceDiagram`, in floats.

        >>> network = ep.parse("X ~ die(2)").to_pyagrum()
        >>> network.cpt("X").tolist()
        [0.5, 0.5]
        """
        from exactprob.formats.to_libraries import to_pyagrum  # seldom needed

        return to_pyagrum(known_network(self._knowledge))

    def _node(self, target: str | Expr) -> Expr:
        if not isinstance(target, Expr):
            return self._knowledge.variable(target)
        self._require_own([target])
        return rewritten([target], self._knowledge.successors)[0]

    def _require_own(self, roots: Iterable[Expr]) -> None:
        """A namesake from another model, or from a copy of this one, would count as independent."""
        names, successors = self._knowledge.names, self._knowledge.successors
        for node in walk(roots, lambda node: not isinstance(node, Variable)) if names else ():
            own = names.get(getattr(node, "name", None) or "", node)
            if own is not successors.get(node, node) and node not in set(walk(names.values())):
                raise MisuseError(
                    f"this {node!r} belongs to another model, or to a copy of this one; "
                    f"use model[{repr(node)!r}], or pickle the two together"
                )

    def _evidence(self, given: Given) -> Evidence:
        if not isinstance(given, Mapping):
            return evidence(self._node(as_condition(given)))
        pairs = [(self._node(name), state) for name, state in given.items()]
        findings = {
            node: node.index[state]
            for node, state in pairs
            if type(node) is Table and type(state) is str and state in node.index
        }
        if len(findings) == len(pairs):
            return Evidence(findings)
        return evidence(all_of(node == state for node, state in pairs))

    def _values(self, values: Mapping[str | Symbol, NumberLike]) -> Values:
        symbols = self._knowledge.symbols if values else {}
        return {symbol_named(name, symbols): exact(value) for name, value in values.items()}


def _rounded(chances: Mapping[State, Any], digits: int) -> DistributionDict[Decimal]:
    return DistributionDict(
        {public_state(state): in_digits(chance, digits) for state, chance in chances.items()}
    )


def in_digits(value: Decimal | Exact | Number, digits: int) -> Decimal:
    """An exact value rounded, or one that has been already."""
    if isinstance(value, Decimal):
        return value
    return significant(value if isinstance(value, int) else exact(value), digits)


def _by_name(variables: Mapping[str, Operand] | Iterable[Expr]) -> dict[str, Expr]:
    if isinstance(variables, Mapping):
        given = {name: lift(value) for name, value in variables.items()}
        for name, node in given.items():
            if isinstance(node, Variable):
                caption(node, name)
        return given
    names: dict[str, Expr] = {}
    for node in walk(_listed(variables)):
        if (
            isinstance(node, Variable)
            and node.name
            and names.setdefault(node.name, node) is not node
        ):
            raise InputError(f"two different variables are named {node.name}")
    return names


def _listed(variables: object) -> list[Expr]:
    """Going through a path, a table or a graph would give names, and so an empty model."""
    if isinstance(variables, Iterable) and not isinstance(variables, str):
        members = list(variables)
        if all(isinstance(member, Expr | tuple) for member in members):
            return list(map(lift, members))
    raise MisuseError(
        "Model takes a list of variables, a mapping of names to variables, or a network of pgmpy "
        f"or pyAgrum, and this {type(variables).__name__} is none of those; "
        "for a file or a DataFrame, use ep.load"
    )
