"""Everything that a user has said: variables by name, statements, and what is assumed of the symbols."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from exactprob.algebra.conditions import Condition, conjuncts, formulas_in, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import InputError, Place, listing, suggestion
from exactprob.model.constraints import constraints_of
from exactprob.model.expression import Expr, Values
from exactprob.model.loops import symbols_in
from exactprob.model.quotes import Quote, Rounded
from exactprob.model.states import same_but_for_case
from exactprob.model.traversal import rewrite, walk

__all__ = ["Fact", "Knowledge", "VariedRow", "symbols_in"]


@dataclass(frozen=True, eq=False)
class Fact:
    """A statement: a comparison of probabilities, or an event that is certain."""

    claim: Expr
    place: Place
    text: str
    quotes: tuple[Quote, ...] = ()  # from a sheet: the one that it states, then any that it implies
    typed: Sequence[Rounded] | None = None  # its decimals; None if it was made in Python


class VariedRow(NamedTuple):
    original: list[Number]
    entries: dict[int, Number]  # by column
    uniformly: bool


@dataclass(frozen=True, eq=False)
class Knowledge:
    names: Mapping[str, Expr] = field(default_factory=dict)
    assumptions: tuple[Condition, ...] = ()
    notes: tuple[str, ...] = ()  # what every answer should mention, such as rounded rows
    facts: tuple[Fact, ...] = ()
    utilities: tuple[Expr, ...] = ()  # decisions maximise the mean of their sum
    varied: Mapping[tuple[str, tuple[int, ...]], VariedRow] = field(default_factory=dict)
    present: Values = field(default_factory=dict)  # the numbers that `vary` replaced by symbols
    intervals: frozenset[Symbol] = frozenset()  # the symbols that stand for interval entries
    priors: Mapping[Symbol, Expr] = field(default_factory=dict)  # a draw for each uncertain symbol
    # What the variables of an earlier version have become, so that they still work in questions.
    successors: Mapping[Expr, Expr] = field(default_factory=dict)
    # The symbols in the text. One in a branch that is never taken is in no expression.
    written_symbols: frozenset[Symbol] = frozenset()
    # What each unknown constant of a law was solved from, for the working.
    normalisers: Mapping[str, Expr] = field(default_factory=dict)
    # Whether its numbers were typed as decimals, as the working then is. None if that is not known.
    has_decimals: bool | None = None
    # The functions and named sets of the text, for later questions. Only the language reads them.
    shorthands: Mapping[str, Any] = field(default_factory=dict)

    def roots(self) -> list[Expr]:
        return [*self.names.values(), *(fact.claim for fact in self.facts), *self.utilities]

    def find(self, name: str) -> Expr | None:
        """The variable with this name, in any letter case that leaves no doubt."""
        if name in self.names:
            return self.names[name]
        folded = unicodedata.normalize("NFC", name).casefold()
        match = same_but_for_case(name, self._by_folded_name.get(folded, ()))
        return None if match is None else self.names[match]

    def variable(self, name: str) -> Expr:
        found = self.find(str(name))
        if found is None:
            hint = suggestion(str(name), self.names) or f"; there are {listing(self.names)}"
            raise InputError(f"there is no variable {name}{hint}")
        return found

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for name in self.names:
            folded.setdefault(name.casefold(), []).append(name)
        return folded

    @cached_property
    def indexed(self) -> dict[str, list[int]]:
        """The indices of each family of variables such as X[1], X[2]."""
        families: dict[str, list[int]] = {}
        for match in filter(None, map(re.compile(r"(.+)\[(-?\d{1,9})\]").fullmatch, self.names)):
            families.setdefault(match[1], []).append(int(match[2]))
        return {name: sorted(indices) for name, indices in families.items()}

    @cached_property
    def constraints(self) -> tuple[Condition, ...]:
        return (*self.assumptions, *constraints_of(self.roots()))

    @property
    def domain(self) -> Domain:
        return Domain(self.constraints)

    def ledger(self) -> Ledger:
        """A fresh one, for a calculation on this model."""
        return Ledger(self.domain)

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        found = symbols_of(f for c in self.constraints for f in formulas_in(c))
        found |= symbols_in(self.roots()) | self.written_symbols
        return {str(name): name for name in sorted(found, key=str)}

    def changed(
        self, values: Values | None = None, edits: Mapping[Any, Expr] | None = None
    ) -> Self:
        """The same knowledge with some symbols given values, or some tables given new numbers."""
        assumptions: list[Condition] = []
        for assumption in self.assumptions:
            remains = truth_at(assumption, values or {})
            if remains is False:
                raise InputError(f"these values break the assumption {as_sympy(assumption)}")
            assumptions += conjuncts(remains)
        new = rewrite(self.roots(), {}, values, edits)
        return replace(
            self,
            names={name: new.get(node, node) for name, node in self.names.items()},
            assumptions=tuple(assumptions),
            utilities=tuple(new.get(node, node) for node in self.utilities),
            written_symbols=self.written_symbols.difference(values or ()),
            varied={} if values else self.varied,
            present={n: v for n, v in self.present.items() if n not in (values or ())},
            priors={n: draw for n, draw in self.priors.items() if n not in (values or ())},
            facts=tuple(replace(f, claim=new.get(f.claim, f.claim)) for f in self.facts),
            successors={old: new.get(now, now) for old, now in self.successors.items()} | new,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # pickle recurses, so hand it parents before children: it then never has to go deep.
        nodes = list(walk([*self.roots(), *self.successors]))
        return _restore, (nodes, {part.name: getattr(self, part.name) for part in fields(self)})


def _restore(nodes: list[Expr], parts: dict[str, Any]) -> Knowledge:
    return Knowledge(**parts)
