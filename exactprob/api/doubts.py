"""Ties that a sheet suggests but does not state.

No Dutch book may rest on one, and no sheet may pass for coherent only because one was left out. So
they are left out, and the sheet is refused if they would have changed the verdict.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactprob.algebra.formula import Number
from exactprob.errors import InputError, Place, listing
from exactprob.language.asking import translate_question
from exactprob.language.program import read_program
from exactprob.language.statements import Program
from exactprob.language.syntax import Node
from exactprob.model.knowledge import Knowledge
from exactprob.questions.stages import put
from exactprob.results.belief_rows import GroupRow
from exactprob.results.kinds import grounds_of, rows_of


class Doubt(NamedTuple):
    lines: Sequence[int]
    claim: str  # what would tie those rows
    remedy: str


def require_no_difference(
    without: Program, with_: Program, doubts: Sequence[Doubt], file: str
) -> None:
    conflicts = _conflicts(with_)
    for group in _conflicts(without) if conflicts else ():
        conflicts.pop(group, None)
    for lines in conflicts.values():
        doubt = max(doubts, key=lambda doubt: len({*doubt.lines} & {*lines}))
        raise InputError(
            f"lines {listing(sorted(lines))} conflict only if {doubt.claim}; {doubt.remedy}",
            Place(file, min(lines)),
        )


def _conflicts(program: Program) -> dict[tuple[str, ...], list[int]]:
    """For each group that the sheet's own question finds incoherent, the lines of a conflict."""
    knowledge = read_program([program.common], _NoFiles())
    [question] = (statement for statement in program.common if statement.is_question)
    result = put(translate_question(question, knowledge).question, knowledge)
    groups = {
        tuple(r.group.values()): r.grounds for r in rows_of(result) if isinstance(r, GroupRow)
    }
    found = groups or {(): grounds_of(result)}
    return {group: grounds.conflict_lines for group, grounds in found.items() if grounds.conflict}


class _NoFiles:
    def network(self, name: Node) -> Knowledge:
        raise name.error("a sheet cannot use a file")

    def fitted(
        self, name: Node, parents: Mapping[str, Sequence[str]] | str, prior: Number
    ) -> Knowledge:
        return self.network(name)
