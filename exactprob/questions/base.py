"""What all questions share: they are frozen data, and `stages.put` puts them to some knowledge."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import FrozenInstanceError, dataclass
from typing import TYPE_CHECKING, NoReturn, Self, TypeAlias

from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.significant import Rounding
from exactprob.errors import InputError
from exactprob.libraries import Deferred
from exactprob.limits import OutOfTimeError
from exactprob.model import operations as ops
from exactprob.model.expression import ACTION, TRUE, Expr, Values, operands
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Term
from exactprob.model.traversal import rewrite, walk
from exactprob.results.kinds import (
    Result,
    Verdict,
)

if TYPE_CHECKING:
    from exactprob.decisions import acting
    from exactprob.questions import stated
else:
    stated = Deferred("exactprob.questions.stated")
    acting = Deferred("exactprob.decisions.acting")


Change: TypeAlias = Callable[[Expr], Expr]


class Question:
    """Something to pass to `Model.ask`.

    A subclass says how to `answer` it and which expressions it holds. The other methods are its
    part in the stages of `put`, and most questions leave them as they are.

    >>> question = ep.Median(ep.die(5))
    >>> isinstance(question, ep.Question), ep.ask(question).value
    (True, Fraction(3, 1))
    """

    def __setattr__(self, field: str, value: NoReturn) -> NoReturn:
        raise FrozenInstanceError(f"a question never changes, so its {field} cannot be set")

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        raise NotImplementedError

    def answer_in_digits(self, rounding: Rounding, ledger: Ledger) -> Result | None:
        """A result with `Decimal`s in place of fractions, or None if it takes the exact way."""
        return None

    def expressions(self) -> list[Expr]:
        return []

    def mapped(self, change: Change) -> Self:
        """The question with each of its expressions changed."""
        return self

    def rewritten(self, replaced: Mapping[Expr, Expr], values: Values) -> Self:
        changed = rewrite(self.expressions(), replaced, values)
        return self.mapped(lambda part: changed.get(part, part))

    def unknowns(self) -> tuple[Symbol, ...]:
        """The symbols that it solves for, or ranges over."""
        return ()

    def about(self, knowledge: Knowledge) -> Self:
        """The question with anything filled in that it leaves to the model."""
        return self

    def with_values(self, values: Values, knowledge: Knowledge) -> tuple[Self, Knowledge]:
        for name in values.keys() & set(self.unknowns()):
            raise InputError(f"{name} is what the question is about, so it cannot have a value")
        knowledge = knowledge.changed(values)
        return self.rewritten(knowledge.successors, values), knowledge

    def accept_statements(self, knowledge: Knowledge, ledger: Ledger) -> list[Condition]:
        """Take the statements as true, and say what that needs of the symbols."""
        return stated.accept(knowledge, ledger)

    def settable(self, fixed: Values) -> Values:
        """Of the values that the statements force on symbols, those to put in."""
        for name in fixed.keys() & set(self.unknowns()):
            raise InputError(
                f"the statements make {name} = {spell(fixed[name])}, so it cannot vary"
            )
        return fixed

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        """The question with every decision made."""
        twin = self._with_terms_acted(knowledge, ledger)
        return twin._decided(twin.expressions(), TRUE, knowledge, ledger)[0]

    def sets_variables(self) -> bool:
        """Whether something after a bar sets a variable, and does not just observe it."""
        parts = (part for given in self._conditions() for part in operands(ops.AND, given))
        return any(map(acting.is_intervention, parts))

    def out_of_time(self, error: OutOfTimeError) -> Result:
        raise error

    def _conditions(self) -> list[Expr]:
        return [node.given for node in walk(self.expressions()) if isinstance(node, Term)]

    def _with_terms_acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        return self.rewritten(acting.terms_acted(self.expressions(), knowledge, ledger), {})

    def _decided(
        self, subjects: Sequence[Expr], given: Expr, knowledge: Knowledge, ledger: Ledger
    ) -> tuple[Self, Expr]:
        """The question and its condition, with the actions taken that lie outside any term."""
        if not any(root.flags & ACTION for root in (*subjects, given)):
            return self, given
        *made, given = acting.acted([*subjects, given], knowledge, ledger)
        changed = dict(zip(subjects, made, strict=True))
        return self.mapped(lambda part: changed.get(part, part)), given

    def _fill(self, **fields: object) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _replace(self, **fields: object) -> Self:
        twin = copy.copy(self)
        twin._fill(**fields)
        return twin


class AboutExpression(Question):
    """A question about one term or claim."""

    expression: Expr

    def expressions(self) -> list[Expr]:
        return [self.expression]

    def mapped(self, change: Change) -> Self:
        return self._replace(expression=change(self.expression))


class AboutFormula(AboutExpression):
    """A question about an expression as a function of symbols."""

    bound: tuple[Symbol, ...] = ()

    def unknowns(self) -> tuple[Symbol, ...]:
        return self.bound


class AboutVariables(Question):
    """A question about some random values, given a condition."""

    targets: tuple[Expr, ...]
    given: Expr

    def subjects(self) -> list[Expr]:
        """Its expressions, but for the condition."""
        return list(self.targets)

    def expressions(self) -> list[Expr]:
        return [*self.subjects(), self.given]

    def mapped(self, change: Change) -> Self:
        return self._replace(targets=tuple(map(change, self.targets)), given=change(self.given))

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        twin = self._with_terms_acted(knowledge, ledger)
        twin, given = twin._decided(twin.subjects(), twin.given, knowledge, ledger)
        return twin._replace(given=given)

    def _conditions(self) -> list[Expr]:
        return [*super()._conditions(), self.given]


class LeavesDecisions(Question):
    """A question that needs the decisions and each `do` as they are written."""

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        return self


def undecided(error: OutOfTimeError) -> Verdict:
    """For a question of yes or no, running out of time is an answer and not an error."""
    return Verdict(None, notes=[error.message], out_of_time=True)


@dataclass(frozen=True)
class Asked:
    """A question with the values that it fixes for symbols, and the words it was asked in."""

    question: Question
    values: Values
    text: str


def question_of(result: Result) -> Question | None:
    """The question that gave a result, if that is still at hand."""
    question = result.origin.question if result.origin else None
    return question if isinstance(question, Question) else None


def bar(given: Expr) -> str:
    return f" | {given!r}" if given.flags else ""
