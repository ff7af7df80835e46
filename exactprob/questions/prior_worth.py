"""The value of learning a parameter: the expected value of partial perfect information."""

from collections.abc import Sequence
from functools import reduce

from exactprob.algebra.balls import require_digits
from exactprob.algebra.branches import larger
from exactprob.algebra.formula import Number, Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces
from exactprob.decisions import policies
from exactprob.decisions.acting import term_acted
from exactprob.decisions.turns import decisions_in
from exactprob.errors import InputError, OutOfReachError, listing
from exactprob.model.expression import (
    RANDOM,
    Expr,
)
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Mean
from exactprob.questions.base import (
    LeavesDecisions,
)
from exactprob.questions.over_priors import in_utility_only
from exactprob.results.kinds import Result, Value
from exactprob.sensitivity.priors import (
    averaged,
    formula_of,
    in_one_table,
    scratch,
)
from exactprob.sensitivity.vary import symbol_for


def parameters_among(variables: Sequence[Expr], knowledge: Knowledge) -> list[Symbol]:
    """The uncertain parameters that `worth` is asked about, if it is not about variables."""
    if all(variable.flags & RANDOM for variable in variables):
        return []
    names = [symbol_for(variable, knowledge) for variable in variables]
    for variable, name in zip(variables, names, strict=True):
        if name not in knowledge.priors:
            raise InputError(
                f"{variable!r} has no prior; `worth` takes variables, or else parameters with priors"
            )
    return [name for name in names if name is not None]


class WorthOfParameters(LeavesDecisions):
    """What learning some parameters, before any decision, would add to the expected utility."""

    names: Sequence[Symbol]

    def __init__(self, names: Sequence[Symbol]) -> None:
        self._fill(names=names)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        policies.require_goal(knowledge)
        if fixed := [str(name) for name in self.names if name not in knowledge.priors]:
            raise InputError(f"{listing(fixed)} has a value, so there is nothing to learn about it")
        known = {name: knowledge.priors[name] for name in self.names}
        informed = averaged(_best_value(knowledge, self.names), known, scratch(ledger.domain))
        value = informed - _best_value(knowledge, ())
        require_digits(value)
        return Value(value)


def _best_value(knowledge: Knowledge, known: Sequence[Symbol]) -> Number:
    """Of the best policy, as a formula in the known parameters, with the others averaged out."""
    priors = {name: draw for name, draw in knowledge.priors.items() if name not in known}
    linear = in_one_table(priors, knowledge.roots()) | in_utility_only(priors, knowledge)
    knowledge = knowledge.changed({name: knowledge.present[name] for name in linear})
    ledger, rest = knowledge.ledger(), symbols_in(knowledge.utilities).intersection(priors)
    if not symbols_in(knowledge.roots()).intersection(priors):
        values = [policy.value for _, policy in policies.in_each_case(knowledge, ledger)]
    else:
        [decision, *later] = decisions_in(knowledge.roots())
        if later or decision.seen:
            raise OutOfReachError(
                f"the expected utility is not linear in {listing(sorted(map(str, rest)))}, so it can "
                "be averaged only for a single decision that sees nothing"
            )
        terms = (Mean(total(knowledge.utilities), decision == action) for action in decision.states)
        values = [
            averaged(formula_of(term_acted(t, knowledge, ledger), priors, ledger), priors, ledger)
            for t in terms
        ]
    return in_pieces(reduce(larger, dict.fromkeys(values)), ledger.domain)
