"""Where the words of a program are looked up."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Protocol

from exactprob.language import ambiguity
from exactprob.language.syntax import Node
from exactprob.model.expression import (
    Expr,
)
from exactprob.model.states import Kind


class Names(Protocol):
    """Where a translator looks words up."""

    def exactly(self, word: str) -> Expr | None:
        """The variable or known symbol spelled just so."""

    def loosely(self, word: str) -> Expr | None:
        """The variable that it matches if letter case is ignored."""

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        """What an unknown word stands for where this kind is needed, if new names are allowed."""

    def is_numeric(self, word: str) -> bool:
        """Whether the file uses this word as a number somewhere."""

    def known(self) -> Collection[str]: ...

    def when_built(self, words: Collection[str], check: Callable[[ambiguity.Find], None]) -> None:
        """Run a check on these words once every variable has its value."""

    def is_used_elsewhere(self, word: str) -> bool:
        """Whether a line uses this name, other than the one that is being read."""

    def indices(self, word: str) -> Collection[int]:
        """The indices of the variables X[i] of this name, in order; none if it is no such name."""


class Within:
    """Names, with one more that hides any other of its spelling."""

    def __init__(self, outer: Names, word: str, value: Expr) -> None:
        self.outer, self.word, self.value = outer, word, value
        self.loosely, self.invent, self.is_numeric = outer.loosely, outer.invent, outer.is_numeric
        self.known = outer.known
        self.when_built, self.is_used_elsewhere = outer.when_built, outer.is_used_elsewhere

    def indices(self, word: str) -> Collection[int]:
        return () if word == self.word else self.outer.indices(word)

    def is_local(self, word: str) -> bool:
        return word == self.word or (isinstance(self.outer, Within) and self.outer.is_local(word))

    def exactly(self, word: str) -> Expr | None:
        return self.value if word == self.word else self.outer.exactly(word)
