"""Questions about decisions, and how the others treat them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Self

from exactprob.algebra.branches import Case, larger, piecewise
from exactprob.algebra.conditions import Truth, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.beliefs.event_probabilities import event_for
from exactprob.decisions import policies, turns
from exactprob.decisions.acting import follows_policy, implied_actions, possible, term_acted
from exactprob.decisions.policies import Policy
from exactprob.errors import InputError
from exactprob.inference.evaluate import evaluate
from exactprob.inference.twins import has_counterfactuals
from exactprob.inference.updates import interventions
from exactprob.model.actions import Decision
from exactprob.model.expression import RANDOM, TRUE, Expr, all_of, spread
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Given, Mean, as_condition
from exactprob.model.states import State, spell_state
from exactprob.model.variables import pinned
from exactprob.questions.base import AboutVariables, Change, LeavesDecisions, Question, bar
from exactprob.results.kinds import Choice, PolicyValue, Result, Tabulated, Value
from exactprob.results.rows import ActionRow, RuleRow
from exactprob.sensitivity.parameters import terms_in

Choices = list[tuple[Truth, list[State]]]  # the best actions in each part of the domain


def symbols_behind(question: Question, knowledge: Knowledge) -> frozenset[Symbol]:
    """Those that its answer can turn on. Through the best policy, that is all of the model's."""
    roots = question.expressions()
    if isinstance(question, BestAction | Worth):
        is_decided = True
    elif not knowledge.utilities or has_counterfactuals(roots):
        is_decided = False
    elif isinstance(question, AboutVariables):
        is_decided = bool(turns.decisions_in(question.targets))
    else:
        is_decided = any(follows_policy(root, knowledge) for root in roots)
    return symbols_in([*roots, *knowledge.roots()] if is_decided or not roots else roots)


def _value(cases: list[Case], domain: Domain) -> Number:
    """Each policy is best somewhere, so the best value is the largest of theirs."""
    value = reduce(larger, dict.fromkeys(value for _, value in cases))
    return in_pieces(piecewise(cases), domain) if has_pieces(value) else value


def _values(
    knowledge: Knowledge,
    ledger: Ledger,
    fixed: Mapping[Expr, Expr] | None = None,
    told: turns.Sights | None = None,
) -> list[Case]:
    cases = policies.in_each_case(knowledge, ledger, fixed, told)
    return [(when, policy.value) for when, policy in cases]


def _starting_with(action: State, policy: Policy) -> Number:
    """What a policy is worth if its first decision, which sees nothing, takes this action instead."""
    first = policy.rules[0]
    return policy.value + first.worth[()][action] - first.worth[()][first.best[()][0]]


def _best_when(action: State, choices: Choices, domain: Domain) -> Truth:
    """Neighbouring cases are joined, since they differ only in what later decisions do."""
    cases = [when for when, best in choices if action in best]
    return plainest(some(cases), domain) if len(cases) > 1 else some(cases)


def _rows(when: Truth, policy: Policy) -> Iterator[RuleRow]:
    for rule in policy.rules:
        for key, actions in rule.best.items():
            known = dict(zip(map(repr, rule.known), key, strict=True))
            yield RuleRow(when, repr(rule.decision), known, actions)


def _one_policy(found: list[Policy], domain: Domain) -> Policy:
    """The best policy, if its rules turn on the same observations in every order."""
    uses = [{r.decision: turns.observations(r.known) for r in policy.rules} for policy in found]
    for policy, used in zip(found, uses, strict=True):
        if used != uses[0]:
            raise turns.unordered(found[0].order, policy.order)
    return policies.of_equal_value(found, domain)


class BestPolicy(Question):
    """The best action for each decision, in each case that it may see. The value is the expected utility.

    >>> roll = ep.die(6, name="Roll")
    >>> act = ep.decision(["keep", "reroll"], seeing=roll, name="Act")
    >>> ep.Model([act], maximise=ep.if_(act == "keep", roll, ep.die(6))).ask(ep.BestPolicy()).value
    Fraction(17, 4)
    """

    def __repr__(self) -> str:
        return "policy"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        cases = [
            (
                policies.shortest(path, ledger.domain),
                _one_policy(found, ledger.domain.narrowed(*path)),
            )
            for path, found in policies.in_each_order(knowledge, ledger)
        ]
        value = _value([(when, policy.value) for when, policy in cases], ledger.domain)
        return PolicyValue(value, [row for case in cases for row in _rows(*case)])


class BestAction(LeavesDecisions, AboutVariables):
    """The best action for a decision, with each action's expected utility. `given` is what is known.

    >>> act = ep.decision(["bet", "pass"], name="Act")
    >>> model = ep.Model([act], maximise=ep.if_(act == "bet", ep.die(6) - 3, 0))
    >>> model.ask(ep.BestAction(act)).value
    'bet'
    """

    def __init__(self, decision: Expr, *, given: Given = None) -> None:
        if not isinstance(decision, Decision):
            raise InputError(f"{decision!r} is not a decision")
        self._fill(targets=(decision,), given=as_condition(given))

    @property
    def decision(self) -> Decision:
        [decision] = self.targets
        assert isinstance(decision, Decision)
        return decision

    def __repr__(self) -> str:
        return f"best({self.decision!r}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        worths, choices = (self._blind if self.given is TRUE else self._informed)(knowledge, ledger)
        return self.chosen(worths, choices, ledger.domain)

    def chosen(self, worths: list[Number], choices: Choices, domain: Domain) -> Result:
        actions = self.decision.states
        rows = [ActionRow(action, worth) for action, worth in zip(actions, worths, strict=True)]
        if len({tuple(best) for _, best in choices}) > 1:
            return Tabulated(
                [replace(row, best_when=_best_when(row.action, choices, domain)) for row in rows]
            )
        best = choices[0][1]
        ties = [f"it ties with {', '.join(map(spell_state, best[1:]))}"] if best[1:] else []
        return Choice(best[0], rows, notes=ties)

    def _blind(self, knowledge: Knowledge, ledger: Ledger) -> tuple[list[Number], Choices]:
        decision, choices = self.decision, []
        cases = policies.in_each_case(knowledge, ledger, early=decision)
        for when, policy in cases:
            [rule] = (rule for rule in policy.rules if rule.decision is decision)
            if len({tuple(best) for best in rule.best.values()}) > 1:
                raise self._undetermined()
            choices.append((when, next(iter(rule.best.values()))))
        [order, *others] = turns.orders(turns.sights(knowledge, {}), decision)
        is_first = order[0] is decision and not (others or decision.seen)
        runs = (
            [(when, _starting_with(action, policy)) for when, policy in cases]
            if is_first
            else _values(knowledge, ledger, {decision: pinned(decision, action)})
            for action in decision.states
        )
        return [_value(run, ledger.domain) for run in runs], choices

    def _informed(self, knowledge: Knowledge, ledger: Ledger) -> tuple[list[Number], Choices]:
        """Later decisions remember what this one is told."""
        decision, utility = self.decision, total(knowledge.utilities)
        told = {decision: interventions(self.given)[1]}
        policies.require_goal(knowledge)
        orders = turns.orders(turns.sights(knowledge, told))  # raises if it knows its effects

        def weighed(given: Expr) -> tuple[list[Number], Choices]:
            terms = (Mean(utility, given & (decision == action)) for action in decision.states)
            worths = [evaluate(term_acted(t, knowledge, ledger, told), ledger) for t in terms]
            options = dict(zip(decision.states, worths, strict=True))
            cases = policies.best_of(options, (), ledger)
            return worths, [(policies.shortest(path, ledger.domain), best) for path, best in cases]

        seen = turns.sights(knowledge, {})
        earlier = [other for order in orders for other in turns.earlier(decision, order)]
        blind = [
            other
            for other in dict.fromkeys(earlier)
            if not any(turns.observations(turns.past(other, order, seen)) for order in orders)
        ]
        known = all_of(self.given, *implied_actions(blind, self.given, ledger))
        worths, choices = weighed(known)
        past = list(dict.fromkeys(part for other in (*earlier, decision) for part in seen[other]))
        keys = possible(past, known, knowledge, ledger, told)
        for key in keys if len(keys) > 1 else ():
            if weighed(all_of(known, *map(event_for, past, key)))[1] != choices:
                raise self._undetermined()
        return worths, choices

    def _undetermined(self) -> InputError:
        return InputError(
            f"the best {self.decision!r} depends on what is known by then; "
            "put all of that after a bar, or ask `policy?`"
        )


class Worth(LeavesDecisions):
    """The value of information: what knowing some variables would add to the expected utility.

    They are known `before` a decision, or else each before every decision that can wait for it.

    >>> roll, act = ep.die(6, name="Roll"), ep.decision(["bet", "pass"], name="Act")
    >>> model = ep.Model([roll, act], maximise=ep.if_(act == "bet", roll - 3, 0))
    >>> model.ask(ep.Worth(roll)).value
    Fraction(1, 2)
    """

    variables: tuple[Expr, ...]
    before: Expr | None

    def __init__(self, *variables: Expr | Iterable[Expr], before: Expr | None = None) -> None:
        self._fill(variables=tuple(spread(variables)), before=before)
        if not self.variables or not (before is None or isinstance(before, Decision)):
            raise InputError(
                "worth is written worth(X), or worth(X | Decision) to learn X just before it"
            )

    def expressions(self) -> list[Expr]:
        return list(self.variables) if self.before is None else [*self.variables, self.before]

    def mapped(self, change: Change) -> Self:
        before = None if self.before is None else change(self.before)
        return self._replace(variables=tuple(map(change, self.variables)), before=before)

    def __repr__(self) -> str:
        before = "" if self.before is None else bar(self.before)
        return f"worth({', '.join(map(repr, self.variables))}{before})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        for variable in self.variables:
            if not variable.flags & RANDOM and terms_in(variable):
                raise InputError(
                    f"{variable!r} has no prior, so there is nothing to learn about it"
                )
        told = self._told(knowledge)
        without = _value(_values(knowledge, ledger), ledger.domain)
        return Value(_value(_values(knowledge, ledger, told=told), ledger.domain) - without)

    def _told(self, knowledge: Knowledge) -> turns.Sights:
        if isinstance(self.before, Decision):
            return {self.before: self.variables}
        before = turns.predecessors(turns.sights(knowledge, {}))
        told: dict[Decision, list[Expr]] = {}
        for variable in self.variables:
            causes = turns.decisions_in([variable])
            made = set(causes).union(*(before.get(cause, ()) for cause in causes))
            if made.issuperset(before):
                raise InputError(
                    f"{variable!r} is settled only after the last decision, "
                    "so it cannot be known in time"
                )
            for decision in before:
                if decision not in made:
                    told.setdefault(decision, []).append(variable)
        return told
