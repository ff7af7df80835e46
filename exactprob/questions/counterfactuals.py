"""Counterfactuals that are stated or left open, as questions about stated probabilities.

Those that a model fixes need nothing here: `do` carries them out.
"""

from collections.abc import Iterator
from dataclasses import replace

from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.unnamed_states import require_listed
from exactprob.causes.corners import over_corners
from exactprob.causes.mechanisms import Mechanisms
from exactprob.causes.outcomes import PotentialOutcomes
from exactprob.decisions.acting import is_chosen
from exactprob.errors import InputError, listing
from exactprob.inference.twins import has_counterfactuals, open_mechanism, settings_in
from exactprob.model import operations as ops
from exactprob.model.actions import NO_CAUSES, setting
from exactprob.model.collections import unnamed
from exactprob.model.expression import (
    ACTION,
    MEASURE,
    RANDOM,
    STATED,
    SYMBOLIC,
    TRUE,
    Apply,
    Expr,
    all_of,
    operands,
)
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Mean, Measure, Prob, Term
from exactprob.model.quantities import has_stated_moments
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Unknown
from exactprob.questions.answered import Answered
from exactprob.questions.base import AboutVariables, Question
from exactprob.questions.sensitivity import RangeOf, Sensitivity, Tune
from exactprob.questions.values import ValueOf


def restated(
    question: Question, knowledge: Knowledge, ledger: Ledger
) -> tuple[Question, Knowledge]:
    reader = _Reader(ledger)
    facts = [replace(fact, claim=reader.claim(fact.claim)) for fact in knowledge.facts]
    is_constrained = bool(reader.mechanisms.used)
    asked = question
    if isinstance(question, AboutVariables):
        question = reader.about_variables(question)
    else:
        question = question.mapped(reader.with_terms)
    actual = tuple(fact for fact in knowledge.facts if not fact.claim.flags & ACTION)
    require_listed([fact.claim for fact in reader.twins.facts], replace(knowledge, facts=actual))
    mechanisms = reader.mechanisms
    variables = dict.fromkeys(mechanisms.responses[u].variable for u in mechanisms.used)
    if variables and any(part.flags & STATED for part in question.expressions()):
        note = f"over every mechanism that fits the law of {listing(map(repr, variables))}"
        ledger.note(note)
        if reason := _needs_one_value(asked, knowledge):
            raise open_mechanism(next(iter(variables)), reason)
    if len(variables) > 1 and not is_constrained and isinstance(question, ValueOf):
        term = asked.expressions()[0]
        if isinstance(term, Measure) and term.symbol != "Var" and not term.flags & SYMBOLIC:
            question = Answered(over_corners(question.expression, mechanisms, ledger))
    return question, replace(knowledge, facts=(*reader.twins.facts, *mechanisms.facts(), *facts))


def _needs_one_value(question: Question, knowledge: Knowledge) -> str | None:
    """Why a range over mechanisms will not do for this question."""
    remedy = "write its chance out as a variable of its own"
    if isinstance(question, Sensitivity | Tune) or (
        isinstance(question, RangeOf) and question.within
    ):
        return f"to move its entries, give them intervals and ask for this alone, or {remedy}"
    if not symbols_in(question.expressions()).isdisjoint(knowledge.priors):
        return f"to average over priors, {remedy}"
    return None


class _Reader:
    def __init__(self, ledger: Ledger) -> None:
        self.twins = PotentialOutcomes()
        self.mechanisms = Mechanisms(self.twins, ledger)

    def claim(self, claim: Expr) -> Expr:
        if not claim.flags & ACTION:
            return claim
        if not claim.flags & RANDOM:
            return self.with_terms(claim, is_stated=True)
        if claim.flags & STATED:
            return self._resolved([claim, TRUE])[0]
        return self.with_terms(Prob(claim) == 1, is_stated=True)

    def with_terms(self, root: Expr, is_stated: bool = False) -> Expr:
        nodes = walk([root], lambda node: node.flags & MEASURE and not isinstance(node, Term))
        terms = [node for node in nodes if isinstance(node, Term) and node.flags & ACTION]
        return rewritten([root], {term: self._term(term, is_stated) for term in terms})[0]

    def _term(self, term: Term, is_stated: bool) -> Expr:
        args = [self.with_terms(arg, is_stated) for arg in term.args]
        if not _needs_restating(args):
            return term.rebuilt(tuple(args), {})
        parts = self._resolved(args)
        if not (unsettled := self.twins.open_in(parts)):
            is_left = not (is_stated or term.flags & STATED)
            return term.rebuilt(tuple(args if is_left else parts), {})
        if isinstance(term, Measure) and term.symbol == "E":
            signed = [(sign, Mean(part, args[1])) for sign, part in _summands(args[0])]
            if not any(self.twins.open_in(self._resolved(list(mean.args))) for _, mean in signed):
                return total(sign * self.with_terms(mean, is_stated) for sign, mean in signed)
        if not isinstance(term, Measure):
            raise open_mechanism(next(iter(unsettled)), "ask for P, E or Var to see a range")
        return self.mechanisms.formula(term.symbol, *parts)

    def _resolved(self, roots: list[Expr]) -> list[Expr]:
        """Some targets and, last, their condition."""
        if has_stated_moments(roots):
            raise InputError(NO_CAUSES)
        settings, rest = settings_in(roots[-1])
        taken = {part: pair for part in rest if is_chosen(part) and (pair := setting(part))}
        seen = all_of(part for part in rest if part not in taken)
        return self.twins.resolved([*roots[:-1], seen], settings | dict(taken.values()))

    def about_variables(self, question: AboutVariables) -> Question:
        roots = question.expressions()
        if not (any(root.flags & STATED for root in roots) and _needs_restating(roots)):
            return question
        parts = self._resolved(roots)
        for variable in self.twins.open_in(parts):
            raise open_mechanism(variable, "ask for P, E or Var to see a range")
        changed = dict(zip(roots, parts, strict=True))
        return question.mapped(changed.__getitem__)


def _summands(value: Expr, sign: int = 1) -> Iterator[tuple[int, Expr]]:
    """The mean of a sum does not turn on how its terms go together."""
    for part in operands(ops.ADD, unnamed(value)):
        if isinstance(part, Apply) and part.op is ops.NEGATE:
            yield from _summands(part.args[0], -sign)
        else:
            yield sign, part


def _needs_restating(roots: list[Expr]) -> bool:
    """Whether some targets and, last, their condition have a counterfactual, or set a stated variable."""
    settings, _ = settings_in(roots[-1])
    return has_counterfactuals(roots) or any(isinstance(v, Unknown) for v in settings)
