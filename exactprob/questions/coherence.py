"""The questions `coherent?`, `prove` and `repair?`."""

from exactprob.algebra.conditions import Condition, every
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.premises import premises_of
from exactprob.beliefs.proofs import prove
from exactprob.beliefs.repair import repair
from exactprob.beliefs.unnamed_states import require_listed
from exactprob.limits import OutOfTimeError
from exactprob.model.expression import Expr, as_event
from exactprob.model.knowledge import Knowledge
from exactprob.questions.base import AboutExpression, Question, undecided
from exactprob.questions.values import readings
from exactprob.results.kinds import Result


class _AboutStatements(Question):
    """A question about the statements themselves, which therefore does not take them as true."""

    def accept_statements(self, knowledge: Knowledge, domain: Ledger) -> list[Condition]:
        return []


class Coherent(_AboutStatements):
    """Can all the facts hold together? If not, the answer has the conflict and the Dutch book."""

    def out_of_time(self, error: OutOfTimeError) -> Result:
        return undecided(error)

    def __repr__(self) -> str:
        return "coherent"

    def answer(self, knowledge: Knowledge, domain: Ledger) -> Result:
        verdict = premises_of(knowledge).verdict()
        domain.narrow(every(premises_of(knowledge).domain.constraints))
        said = [note for fact in knowledge.facts for note in readings(fact.claim)]
        if (
            1 < len(knowledge.facts) == len(premises_of(knowledge).groups)
            and verdict.grounds.examples
        ):
            said.append("no two statements share an event; if some events are exclusive, say so")
        return verdict.noting(*dict.fromkeys(said))


class Prove(AboutExpression):
    """Does the claim hold in every distribution that meets the facts?"""

    def __init__(self, claim: Expr) -> None:
        self._fill(expression=as_event(claim))

    def __repr__(self) -> str:
        return f"prove {self.expression!r}"

    def out_of_time(self, error: OutOfTimeError) -> Result:
        return undecided(error)

    def answer(self, knowledge: Knowledge, domain: Ledger) -> Result:
        if not knowledge.facts:  # a claim may bring in variables of its own
            require_listed([self.expression], knowledge)
        result = prove(self.expression, premises_of(knowledge), domain)
        return result.noting(*readings(self.expression))


class Repair(_AboutStatements):
    """The coherent prices that are nearest to the stated ones."""

    def __repr__(self) -> str:
        return "repair"

    def answer(self, knowledge: Knowledge, domain: Ledger) -> Result:
        return repair(premises_of(knowledge))
