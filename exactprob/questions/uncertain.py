"""Questions about a model whose parameters have priors.

`P(H | E)` is the probability in the whole model, in which those parameters are random too. Inside
another term, as in `sd(P(H | E))`, it is a function of them, and so a random variable itself.
"""

from fractions import Fraction
from typing import Self

from exactprob.algebra.formula import Number, Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.decisions import policies, turns
from exactprob.errors import InputError, OutOfReachError, listing
from exactprob.inference.twins import has_counterfactuals
from exactprob.inference.updates import interventions
from exactprob.model.actions import Decision
from exactprob.model.expression import (
    STATED,
    Expr,
    Values,
)
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Mean, Measure, Quantile
from exactprob.model.states import State
from exactprob.questions.base import (
    AboutVariables,
    LeavesDecisions,
    Question,
)
from exactprob.questions.by_cells import Around, ByCells, Tabular
from exactprob.questions.decisions import BestAction, BestPolicy, Worth, symbols_behind
from exactprob.questions.modes import Median
from exactprob.questions.over_priors import (
    LawOfAnswers,
    OverPriors,
    are_answers,
    in_utility_only,
    is_of_policy,
    parts_of,
    value_over_priors,
)
from exactprob.questions.plots import Plot
from exactprob.questions.prior_estimates import SampledOverPriors
from exactprob.questions.prior_worth import WorthOfParameters, parameters_among
from exactprob.questions.sensitivity import RangeOf, Sensitivity, Sobol, Tune
from exactprob.questions.values import ValueOf
from exactprob.questions.whole_network import Estimate
from exactprob.results.kinds import Distribution, Result
from exactprob.results.rows import MarginalRow, Row
from exactprob.sensitivity.parameters import terms_in
from exactprob.sensitivity.priors import (
    Priors,
    in_one_table,
)


class _AveragedCells(ByCells[Number]):
    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        """Each cell takes its own actions, since no policy may turn on the parameters."""
        return self

    def outline(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        inner = self.inner.acted(knowledge, Ledger(ledger.domain))
        return ByCells.outline(self._replace(inner=inner), knowledge, ledger)

    def cell(self, term: Expr, knowledge: Knowledge, ledger: Ledger) -> Number:
        return value_over_priors(term, knowledge, ledger)

    def distribution(self, cells: dict[State, Number]) -> Result:
        return Distribution(cells)

    def marginal(self, name: str, cells: dict[State, Number]) -> list[Row]:
        return [MarginalRow(name, cells)]


class _BestOnAverage(LeavesDecisions, Around):
    """The action whose expected utility is highest, once the priors are averaged out."""

    inner: BestAction

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        policies.require_goal(knowledge)
        decision, given = self.inner.decision, self.inner.given
        # This raises if what is seen before the decision is an effect of it.
        turns.orders(turns.sights(knowledge, {decision: interventions(given)[1]}))
        utility = total(knowledge.utilities)
        worths = {
            action: value_over_priors(
                Mean(utility, given & (decision == action)), knowledge, ledger
            )
            for action in decision.states
        }
        cases = policies.best_of(worths, (), ledger)
        choices = [(policies.shortest(path, ledger.domain), best) for path, best in cases]
        return self.inner.chosen(list(worths.values()), choices, ledger.domain)


def _is_alone(decision: Decision, knowledge: Knowledge) -> bool:
    """Whether it is the only one, and sees nothing, so that a policy is just an action."""
    return not decision.seen and len(turns.decisions_in(knowledge.roots())) == 1


def under_priors(
    question: Question, knowledge: Knowledge, values: Values
) -> tuple[Question, Values, list[str]]:
    """The question that answers this one, the symbols whose means can stand in, and any note."""
    priors = {name: draw for name, draw in knowledge.priors.items() if name not in values}
    roots = question.expressions()
    if not isinstance(question, ValueOf | Estimate | Plot):
        _require_no_statistics(question, priors)
    if isinstance(question, Sobol | RangeOf):
        return question, {}, []
    if isinstance(question, Worth) and (names := parameters_among(question.variables, knowledge)):
        return WorthOfParameters(names), {}, []
    if isinstance(question, Plot) and isinstance(question.subject, Worth):
        subject = under_priors(question.subject, knowledge, values)[0]
        if isinstance(subject, WorthOfParameters):
            return question.averaging(subject), {}, []
    if isinstance(question, Median) and are_answers(roots, priors):
        return OverPriors(Quantile(question.targets[0], Fraction(1, 2), question.given)), {}, []
    if isinstance(question, AboutVariables) and are_answers(roots, priors):
        return LawOfAnswers(question), {}, []
    parts = (part for root in roots for term in terms_in(root) for part in parts_of(term))
    if any(are_answers([part], priors) or is_of_policy(part, knowledge) for part in parts):
        if isinstance(question, Estimate):
            return SampledOverPriors(question), {}, []
        linear: set[Symbol] = set()
    elif has_counterfactuals(roots):  # a table may be drawn from in each world
        linear = set()
    else:
        linear = in_one_table(priors, [*knowledge.roots(), *roots])
        if isinstance(question, BestAction | BestPolicy | Worth):
            linear |= in_utility_only(priors, knowledge)
    means = {name: knowledge.present[name] for name in linear.difference(question.unknowns())}
    left = symbols_behind(question, knowledge).intersection(priors).difference(means)
    if type(question) is ValueOf and left:
        return OverPriors(question.expression), means, []
    if isinstance(question, Plot) and type(question.subject) is ValueOf and left:
        if question.threshold is not None and symbols_in([question.threshold]) & left - set(
            question.bound
        ):
            raise InputError(
                "with priors, compare with a number, as in plot P(A) - P(B) > 0 over p"
            )
        return question.averaging(OverPriors(question.subject.expression)), means, []
    if isinstance(question, Tabular) and left and not any(root.flags & STATED for root in roots):
        return _AveragedCells(question), means, []
    if isinstance(question, BestAction) and left and _is_alone(question.decision, knowledge):
        return _BestOnAverage(question), means, []
    unused = listing(sorted(map(str, left.difference(question.unknowns()))))
    if not unused or isinstance(question, Plot):
        return question, means, []
    if isinstance(question, Sensitivity | Tune):
        return question, means, [f"this starts from the mean of {unused}, and not from a prior"]
    return question, means, [f"this leaves {unused} open, and does not use its prior"]


def _require_no_statistics(question: Question, priors: Priors) -> None:
    """Where the parameters are taken as fixed, the spread of an answer would come out as 0."""
    others = {name: draw for name, draw in priors.items() if name not in question.unknowns()}
    for term in (term for root in question.expressions() for term in terms_in(root)):
        is_mean = isinstance(term, Measure) and term.symbol == "E"
        if not is_mean and any(are_answers([part], others) for part in parts_of(term)):
            raise OutOfReachError(
                f"{term!r} is taken over the priors; ask for it alone, or `plot` it over a symbol"
            )
