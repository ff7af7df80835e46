"""Questions about decisions, and how the others treat them."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, TypeVar

from exactprob import limits
from exactprob.decisions import policies
from exactprob.decisions.policies import Policy
from exactprob.errors import InputError, OpenSymbolError
from exactprob.model.choices import Decision
from exactprob.model.expression import Expr, spread
from exactprob.model.knowledge import Knowledge
from exactprob.model.results import Result
from exactprob.model.states import spell_state
from exactprob.model.variables import pinned
from exactprob.numbers.arithmetic import larger
from exactprob.numbers.conditions import Truth, every, negate, some
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number
from exactprob.questions.base import Question

T = TypeVar("T")
_MOST_CASES = 64


def _cases(run: Callable[[Domain], T], domain: Domain) -> list[tuple[Truth, T]]:
    """What `run` gives in each part of the domain, cut wherever a comparison is left open."""
    found: list[Any] = []
    pending: list[list[Truth]] = [[]]
    while pending:
        limits.require(
            len(found), _MOST_CASES, "the best policy has {} cases", "give some symbols values"
        )
        path = pending.pop()
        try:
            found.append((path, run(Domain([*domain.constraints, *path]))))
        except OpenSymbolError as error:
            if (
                error.condition is None
                or error.condition in path
                or negate(error.condition) in path
            ):
                raise
            pending += [[*path, negate(error.condition)], [*path, error.condition]]
    return [(_shortest(path, domain), result) for path, result in found]


def _shortest(path: list[Truth], domain: Domain) -> Truth:
    for condition in list(path):
        others = [other for other in path if other != condition]
        if Domain([*domain.constraints, *others]).decide(condition):
            path = others
    return every(path)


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
        cases = _cases(lambda part: policies.solve(knowledge, part), domain)
        return Result("value", _value(cases), rows=[row for case in cases for row in _rows(*case)])


class BestAction(Question):
    """The best action for a decision that is made blind, with each action's expected utility."""

    plans = True

    def __init__(self, decision: Expr) -> None:
        if not isinstance(decision, Decision):
            raise InputError(f"{decision!r} is not a decision")
        self.decision = decision

    def __repr__(self) -> str:
        return f"best({self.decision!r})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        decision = self.decision
        cases = _cases(lambda part: policies.solve(knowledge, part), domain)
        rules = [
            (when, next(r for r in policy.rules if r.decision is decision))
            for when, policy in cases
        ]
        if any(len({tuple(best) for best in rule.best.values()}) > 1 for _, rule in rules):
            raise InputError(
                f"the best {decision!r} depends on what is known by then; ask `policy?`"
            )
        rows = []
        for action in decision.states:
            fixed: dict[Expr, Expr] = {decision: pinned(decision, action)}
            worth = _value(_cases(lambda part, f=fixed: policies.solve(knowledge, part, f), domain))  # type: ignore[misc]
            rows.append({"action": spell_state(action), "expected utility": worth})
        choices = [(when, next(iter(rule.best.values()))) for when, rule in rules]
        if len({tuple(best) for _, best in choices}) > 1:
            for row, action in zip(rows, decision.states, strict=True):
                row["best when"] = some(w for w, best in choices if action in best)  # type: ignore[assignment]
            return Result("table", rows=rows)
        best = choices[0][1]
        ties = [f"it ties with {', '.join(map(spell_state, best[1:]))}"] * (len(best) > 1)
        return Result("value", best[0], ties, rows=rows)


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
        without = _value(_cases(lambda part: policies.solve(knowledge, part), domain))
        return Result(
            "value",
            _value(_cases(lambda part: policies.solve(knowledge, part, None, told), domain))
            - without,
        )
