"""A question that an early stage has had to answer, passing through the later ones."""

from exactprob.algebra.ledger import Ledger
from exactprob.model.expression import Values
from exactprob.model.knowledge import Knowledge
from exactprob.questions.base import Question
from exactprob.results.kinds import Result


class Answered(Question):
    result: Result

    def __init__(self, result: Result) -> None:
        self._fill(result=result)

    def settable(self, fixed: Values) -> Values:
        return {}

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return self.result
