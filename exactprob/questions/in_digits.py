"""The everyday questions, for a caller who wants only the digits of their numbers."""

from typing import Any

from exactprob.algebra.ledger import Ledger
from exactprob.algebra.significant import Rounding
from exactprob.inference import digits_first
from exactprob.inference.evaluate import settled
from exactprob.inference.finite import evidence
from exactprob.model.expression import STATED
from exactprob.model.measures import Measure
from exactprob.questions.base import Question
from exactprob.questions.values import DistributionOf, ValueOf, arranged
from exactprob.questions.whole_network import Marginals
from exactprob.results.kinds import Distribution, Result, Tabulated, Value
from exactprob.results.rows import MarginalRow

_NOTES = ("the digits are proved; --full works out the exact fractions",)


def answer(question: Question, ledger: Ledger, rounding: Rounding) -> Result | None:
    """A result that has `Decimal`s in place of fractions, or None if it takes the exact way.

    A table of marginals shows no fractions. Other answers keep theirs, unless those are slow.
    """
    if any(part.flags & STATED for part in question.expressions()):
        return None
    found: Any
    if type(question) is Marginals:
        *targets, given = settled([*question.targets, question.given], ledger)
        found = digits_first.each_marginal(targets, evidence(given), ledger, rounding)
        rows = zip(question.names, targets, found, strict=True)
        return Tabulated([MarginalRow(name, arranged([t], cells)) for name, t, cells in rows])
    if type(question) is DistributionOf:
        condition = evidence(question.given)
        if digits_first.is_slow(question.targets, condition):
            found = digits_first.joint(question.targets, condition, ledger, rounding)
            return Distribution(arranged(question.targets, found), notes=_NOTES) if found else None
    term = question.expression if type(question) is ValueOf else None
    if isinstance(term, Measure) and digits_first.is_slow_measure(term):
        found = digits_first.measure(term, ledger, rounding)
        return None if found is None else Value(found, notes=_NOTES)
    return None
