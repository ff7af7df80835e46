"""Questions about decisions, and how the others treat them."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import Any

from exactprob.beliefs.masses import event_for
from exactprob.decisions import policies
from exactprob.decisions.acting import acted
from exactprob.decisions.policies import Policy
from exactprob.errors import InputError
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import joint
from exactprob.inference.updates import interventions
from exactprob.model.choices import Decision
from exactprob.model.expression import TRUE, Expr, all_of, spread
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Given, Mean, as_condition
from exactprob.model.results import Result
from exactprob.model.states import State, spell_state
from exactprob.model.variables import pinned
from exactprob.numbers.arithmetic import larger
from exactprob.numbers.cases import by_cases
from exactprob.numbers.conditions import Truth, some
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number
from exactprob.questions.base import Question
from exactprob.questions.values import bar

Choices = list[tuple[Truth, list[State]]]  # the best actions in each part of the domain


def _value(cases: Iterable[tuple[Truth, Policy]]) -> Number:
    """Each policy is best somewhere, so the best value is the largest of theirs."""
    return reduce(larger, dict.fromkeys(policy.value for _, policy in cases))


def _rows(when: Truth, policy: Policy) -> Iterator[dict[str, Any]]:
    for rule in policy.rules:
        for key, actions in rule.best.items():
            row: dict[str, Any] = {} if when is True else {"when": when}
            known = dict(zip(map(repr, rule.known), key, strict=True))
            yield row | {"decision": repr(rule.decision), "knowing": known, "best": actions}


class BestPolicy(Question):
    """The best action for each decision and all that it may know, with the expected utility."""

    plans = True

    def __repr__(self) -> str:
        return "policy"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        cases = by_cases(lambda part: policies.solve(knowledge, part), domain)
        return Result("value", _value(cases), rows=[row for case in cases for row in _rows(*case)])


class BestAction(Question):
    """The best action for a decision, blind or given what is known, with each one's expected utility."""

    plans = True

    def __init__(self, decision: Expr, *, given: Given = None) -> None:
        if not isinstance(decision, Decision):
            raise InputError(f"{decision!r} is not a decision")
        self.decision, self.given = decision, as_condition(given)

    def __repr__(self) -> str:
        return f"best({self.decision!r}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        actions = self.decision.states
        worths, choices = (self._blind if self.given is TRUE else self._informed)(knowledge, domain)
        rows: list[dict[str, Any]] = [
            {"action": spell_state(action), "expected utility": worth}
            for action, worth in zip(actions, worths, strict=True)
        ]
        if len({tuple(best) for _, best in choices}) > 1:
            for row, action in zip(rows, actions, strict=True):
                row["best when"] = some(when for when, best in choices if action in best)
            return Result("table", rows=rows)
        best = choices[0][1]
        ties = [f"it ties with {', '.join(map(spell_state, best[1:]))}"] * (len(best) > 1)
        return Result("value", best[0], ties, rows=rows)

    def _blind(self, knowledge: Knowledge, domain: Domain) -> tuple[list[Number], Choices]:
        decision, choices = self.decision, []
        for when, policy in by_cases(partial(policies.solve, knowledge), domain):
            [rule] = (rule for rule in policy.rules if rule.decision is decision)
            if len({tuple(best) for best in rule.best.values()}) > 1:
                raise self._undetermined()
            choices.append((when, next(iter(rule.best.values()))))
        runs = (
            partial(policies.solve, knowledge, fixed={decision: pinned(decision, action)})
            for action in decision.states
        )
        return [_value(by_cases(run, domain)) for run in runs], choices

    def _informed(self, knowledge: Knowledge, domain: Domain) -> tuple[list[Number], Choices]:
        """Later decisions remember what this one is told."""
        decision, utility = self.decision, total(knowledge.utilities)
        told = {decision: interventions(self.given)[1]}
        policies.require_goal(knowledge)
        seen = policies.sights(knowledge, {})
        order = policies.in_turn(policies.sights(knowledge, told))  # raises if it knows its effects

        def weighed(given: Expr) -> tuple[list[Number], Choices]:
            cases = ([utility, given & (decision == action)] for action in decision.states)
            worths = [
                evaluate(Mean(*acted(case, knowledge, domain, told)), domain) for case in cases
            ]
            options = dict(zip(decision.states, worths, strict=True))
            return worths, by_cases(partial(policies.best_of, options), domain)

        worths, choices = weighed(self.given)
        past = [part for earlier in order[: order.index(decision) + 1] for part in seen[earlier]]
        *made, given = settled(acted([*past, self.given], knowledge, domain, told), domain)
        keys = [key for key, chance in joint(made, evidence(given), domain).items() if chance != 0]
        for key in keys if len(keys) > 1 else ():
            if weighed(all_of(self.given, *map(event_for, past, key)))[1] != choices:
                raise self._undetermined()
        return worths, choices

    def _undetermined(self) -> InputError:
        return InputError(
            f"the best {self.decision!r} depends on what is known by then; "
            "put all of that after a bar, or ask `policy?`"
        )


class Worth(Question):
    """What knowing some variables would add to the expected utility.

    They are known `before` a decision, or else before every decision that does not affect them.
    """

    plans = True

    def __init__(self, *variables: Expr | Iterable[Expr], before: Expr | None = None) -> None:
        self.variables, self.before = tuple(spread(variables)), before
        if not self.variables or not (before is None or isinstance(before, Decision)):
            raise InputError(
                "worth is written worth(X), or worth(X | Decision) to learn X just before it"
            )

    def __repr__(self) -> str:
        return f"worth({', '.join(map(repr, self.variables))})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        order = policies.in_turn(policies.sights(knowledge, {}))
        causes = set(policies.decisions_in(self.variables))
        after = max(
            (place + 1 for place, decision in enumerate(order) if decision in causes), default=0
        )
        informed = [self.before] if isinstance(self.before, Decision) else order[after : after + 1]
        if not informed:
            raise InputError(
                "this is settled only after the last decision, so it cannot be known in time"
            )
        told = dict.fromkeys(informed, self.variables)
        without = _value(by_cases(lambda part: policies.solve(knowledge, part), domain))
        return Result(
            "value",
            _value(by_cases(lambda part: policies.solve(knowledge, part, None, told), domain))
            - without,
        )
