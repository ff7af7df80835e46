"""The questions `coherent?`, `conflicts?`, `prove`, `repair?` and `pool?`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from exactprob.algebra.conditions import Condition, every
from exactprob.algebra.exact import NumberLike, exact, spell
from exactprob.algebra.formula import Formula, Rational
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.pooling import PoolWeights, as_weight, pool
from exactprob.beliefs.premises import Premises, premises_of
from exactprob.beliefs.proofs import prove
from exactprob.beliefs.refutation import ranked, separate
from exactprob.beliefs.repair import repair
from exactprob.beliefs.scores import Brier, LogScore
from exactprob.beliefs.unnamed_states import require_listed
from exactprob.errors import InputError, listing
from exactprob.limits import OutOfTimeError
from exactprob.model.expression import Expr, as_event
from exactprob.model.knowledge import Knowledge
from exactprob.questions.base import AboutExpression, Question, undecided
from exactprob.questions.values import readings
from exactprob.results.belief_rows import ConflictRow, GroupRow
from exactprob.results.grounds import Grounds, Ties
from exactprob.results.kinds import Compared, Depends, Result, Verdict

_SCORES = {"brier": Brier(), "log": LogScore()}


class _AboutStatements(Question):
    """A question about the statements themselves, which therefore does not take them as true."""

    def accept_statements(self, knowledge: Knowledge, ledger: Ledger) -> list[Condition]:
        return []


class _Check(_AboutStatements):
    """`within` is a margin for each price, or "rounding". `by` names columns of a sheet."""

    keyword: str
    within: Rational | str | None
    by: tuple[str, ...]

    def __init__(
        self, *, within: NumberLike | Formula | str | None = None, by: str | Iterable[str] = ()
    ) -> None:
        margin = within if within is None or isinstance(within, str) else exact(within)
        if margin not in (None, "rounding") and (isinstance(margin, str | Formula) or margin < 0):
            raise InputError("after `within` comes `rounding`, or a number that is 0 or more")
        self._fill(within=margin, by=(by,) if isinstance(by, str) else tuple(by))

    def __repr__(self) -> str:
        words = [self.keyword]
        if self.within is not None:
            words += ["within", self.within if isinstance(self.within, str) else spell(self.within)]
        if self.by:
            words += ["by", ", ".join(self.by)]
        return " ".join(words)

    def _loosened(self, premises: Premises) -> Premises:
        if self.within is None:
            return premises
        return premises.widened(None if isinstance(self.within, str) else self.within)

    def _parts(self, knowledge: Knowledge) -> Iterator[tuple[dict[str, str], Premises]]:
        premises = premises_of(knowledge)
        premises.require_numbers(f"`{self!r}` compares numbers")
        for group, part in premises.by(self.by) if self.by else [({}, premises)]:
            yield group, self._loosened(part)


class Coherent(_Check):
    r"""Can all the facts hold together?

    If not, the answer has the facts in `conflict`, and a Dutch book: bets at the stated prices that
    are sure to lose.

    >>> answer = ep.parse("P(A) = 0.2\nP(A and B) = 0.3").ask(ep.Coherent())
    >>> answer.value, answer.loss
    (False, Fraction(1, 10))
    """

    keyword = "coherent"

    def out_of_time(self, error: OutOfTimeError) -> Result:
        return undecided(error)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if self.by:
            return self._by_group(knowledge)
        premises = self._loosened(premises_of(knowledge))
        verdict = _with_ties(premises)
        ledger.narrow(every(premises.domain.constraints))
        said = [note for f in knowledge.facts if not f.quotes for note in readings(f.claim)]
        is_all_apart = 1 < len(knowledge.facts) == len(premises.groups)
        if is_all_apart and verdict.grounds.examples and not verdict.grounds.ties:
            said.append("no two statements share an event; if some events are exclusive, say so")
        if self.within is None and premises.is_only_rounding():
            said.append("rounding could explain this: `coherent within rounding?` is yes")
        return verdict.noting(*dict.fromkeys(said))

    def _by_group(self, knowledge: Knowledge) -> Result:
        rows, cured = [], []
        for group, part in self._parts(knowledge):
            verdict = _with_ties(part)
            rows.append(GroupRow(group, verdict.grounds._replace(examples=())))
            if self.within is None and part.is_only_rounding():
                cured.append(", ".join(group.values()))
        each = [row.grounds.ties for row in rows if row.grounds.ties]
        alone = sorted(line for ties in each for line in ties.alone)
        result = _compared(rows, Ties([tie for ties in each for tie in ties.groups], alone))
        if not cured:
            return result
        return result.noting(f"these cohere `within rounding`: {listing(cured)}")


class Conflicts(_Check):
    r"""Separate sets of stated prices that contradict each other, one in each row.

    No two sets share a price. The one with the largest sure loss for each unit staked comes first.

    >>> model = ep.parse("P(A) = 0.6\nP(not A) = 0.6\nP(B) = 0.1\nP(not B) = 0.2")
    >>> len(model.ask(ep.Conflicts()).rows)
    2
    """

    keyword = "conflicts"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        found = {v: group for group, part in self._parts(knowledge) for v in separate(part.beliefs)}
        rows = [ConflictRow(found[verdict], verdict.grounds) for verdict in ranked(found)]
        notes = dict.fromkeys(note for verdict in found for note in verdict.notes)
        result = _compared(rows, premises_of(knowledge).ties()).noting(*notes)
        return result if rows else result.noting("there are none")


def _with_ties(premises: Premises) -> Verdict | Depends:
    verdict = premises.verdict()
    return replace(verdict, grounds=verdict.grounds._replace(ties=premises.ties()))


def _compared(rows: Sequence[ConflictRow], ties: Ties | None) -> Compared:
    books = [book for row in rows for book in row.grounds.books]
    return Compared(rows, grounds=Grounds(books=books, ties=ties))


class Prove(AboutExpression):
    """Does the claim hold in every distribution that meets the facts?

    >>> a, b = ep.events("A B")
    >>> ep.ask(ep.Prove(ep.Prob(a & b) >= ep.Prob(a) + ep.Prob(b) - 1)).value
    True
    """

    def __init__(self, claim: Expr) -> None:
        self._fill(expression=as_event(claim))

    def __repr__(self) -> str:
        return f"prove {self.expression!r}"

    def out_of_time(self, error: OutOfTimeError) -> Result:
        return undecided(error)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if not knowledge.facts:  # a claim may bring in variables of its own
            require_listed([self.expression], knowledge)
        result = prove(self.expression, premises_of(knowledge), ledger)
        return result.noting(*readings(self.expression))


class Repair(_AboutStatements):
    r"""The coherent prices that are nearest to the stated ones, `by` the "brier" or the "log" score.

    >>> model = ep.parse("P(A) = 0.7\nP(not A) = 0.5")
    >>> [row["repaired"] for row in model.ask(ep.Repair()).rows]
    [Fraction(3, 5), Fraction(2, 5)]
    """

    keyword = "repair"
    by: str

    def __init__(self, *, by: str = "brier") -> None:
        if by.casefold() not in _SCORES:
            raise InputError("the scores are `by brier` and `by log`")
        self._fill(by=by.casefold())

    def __repr__(self) -> str:
        return self.keyword if self.by == "brier" else f"{self.keyword} by {self.by}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return repair(premises_of(knowledge), _SCORES[self.by])


class Pool(Repair):
    r"""One coherent price for each event, nearest to all the forecasts of it.

    `weights` has one for each price, or for each forecaster of a sheet by name. Without it, they
    come from the sheet's column `weight`, or else are equal.

    >>> model = ep.parse("P(A) = 0.2\nP(A) = 0.6")
    >>> model.ask(ep.Pool([3, 1])).rows[0]["pooled"]
    Fraction(3, 10)
    """

    keyword = "pool"
    weights: PoolWeights | None

    def __init__(
        self,
        weights: Mapping[str, NumberLike | Formula] | Iterable[NumberLike | Formula] | None = None,
        *,
        by: str = "brier",
    ) -> None:
        super().__init__(by=by)
        if isinstance(weights, Mapping):
            self._fill(weights={name: as_weight(exact(w)) for name, w in weights.items()})
        else:
            self._fill(weights=None if weights is None else [as_weight(exact(w)) for w in weights])

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return pool(premises_of(knowledge), self.weights, _SCORES[self.by])
