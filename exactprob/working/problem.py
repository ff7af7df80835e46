"""A question under study. The numbers in its working come from the engine that answered it."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from exactprob.algebra.balls import Infinity, is_held
from exactprob.algebra.branches import Pieces, cases_of
from exactprob.algebra.conditions import Truth, conjuncts, every, is_zero, truth_at
from exactprob.algebra.formula import Formula, Number, Symbol, divide, symbol
from exactprob.algebra.from_sympy import is_nested
from exactprob.algebra.pieces import has_pieces
from exactprob.calculus.regions import Region
from exactprob.errors import EndlessError, OutOfReachError, UndefinedError
from exactprob.model import operations as ops
from exactprob.model.collections import SUM
from exactprob.model.expression import (
    ACTION,
    LAZY,
    RANDOM,
    STATED,
    TRUE,
    Const,
    Expr,
    constant,
    operands,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Covariance, Mean, Measure, Prob, Term, Variance
from exactprob.model.states import Computed
from exactprob.model.traversal import walk
from exactprob.questions.shapes import letters
from exactprob.questions.stages import put
from exactprob.questions.values import DistributionOf, ValueOf
from exactprob.results.kinds import Distribution, Value
from exactprob.results.working import Step
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    case_of,
    definition_of,
    op_of,
    opposite,
    require,
)
from exactprob.working.wording import covariance_in, said

MOST_CASES = 16
_MOST_LISTED = 5000
_ARITHMETIC = (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.DIVIDE, ops.POWER, ops.EXPONENTIAL)


@dataclass(frozen=True, eq=False)
class Goal:
    """A number to work out: a "P", "E" or "Var" of the target, or its "cov" with another."""

    symbol: str
    target: Expr
    given: Expr = TRUE
    other: Expr = TRUE

    @property
    def term(self) -> Expr:
        if self.symbol == "cov":
            return Covariance(self.target, self.other, self.given)
        return {"P": Prob, "E": Mean, "Var": Variance}[self.symbol](self.target, self.given)

    @cached_property
    def name(self) -> str:
        return said(self.term)

    @cached_property
    def key(self) -> Hashable:
        """The same for two goals that differ only in the order of an `and`."""
        return self.symbol, _conjuncts(self.target), _conjuncts(self.given), self.other.key


def _conjuncts(event: Expr) -> frozenset[int]:
    return frozenset(part.key for part in operands(ops.AND, event))


def goal_of(node: Expr) -> Goal | None:
    if isinstance(node, Measure):
        return Goal(node.symbol, node.target, node.given)
    if (means := covariance_in(node)) is not None:
        return Goal("cov", means[0].target, means[0].given, means[1].target)
    return None


def goals_in(claim: Expr) -> list[Goal]:
    nodes = walk([claim], lambda node: not isinstance(node, Term) and not goal_of(node))
    return [goal for node in nodes if (goal := goal_of(node))]


def is_one_formula(value: object) -> bool:
    """A line of arithmetic on infinities would be false, and one on pieces unreadable."""
    if isinstance(value, Formula):
        return not (is_nested(value) or any(isinstance(p, Infinity | Pieces) for p in value.parts))
    return type(value) in (int, Fraction)


@dataclass
class Problem:
    knowledge: Knowledge
    asked: list[Goal] = field(default_factory=list)  # each number that a rule has used
    entries: dict[Symbol, Number] = field(default_factory=dict)  # values for interval entries
    _values: dict[Hashable, tuple[Goal, Number]] = field(default_factory=dict)

    _outcomes: dict[Hashable, tuple[Sequence[Expr], dict[Computed, Number] | None]] = field(
        default_factory=dict
    )
    _unsuited: dict[Hashable, Goal] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for claim in (fact.claim for fact in self.knowledge.facts):
            if op_of(claim) is ops.EQUAL and claim.args[0].flags & STATED:
                goal, stated = goal_of(claim.args[0]), claim.args[1]
                if goal and isinstance(stated, Const) and is_one_formula(stated.value):
                    self.remember(goal, cast(Number, stated.value))

    def value(self, term: Expr) -> Any:
        result = put(ValueOf(term), self.knowledge, self.entries)
        require(isinstance(result, Value) and is_one_formula(result.value))
        return result.value

    def remember(self, goal: Goal, value: Number) -> None:
        self._values[goal.key] = goal, value  # the goal keeps its nodes, and so their keys, alive

    def peek(self, goal: Goal) -> Number:
        """Its value, which the working does not have to account for."""
        if goal.key not in self._values:
            require(goal.key not in self._unsuited)
            try:
                found = next(self._deduced(goal), None)
                self.remember(goal, self.value(goal.term) if found is None else found)
            except UnsuitedError:
                self._unsuited[goal.key] = goal
                raise
        return self._values[goal.key][1]

    def _known(self, goal: Goal) -> Number | None:
        return self._values[goal.key][1] if goal.key in self._values else None

    def _deduced(self, goal: Goal) -> Iterator[Number]:
        """What follows from the values in hand, where the engine might have to start afresh."""
        target, given = goal.target, goal.given
        is_square = (
            goal.symbol == "E" and op_of(target) is ops.POWER and target.args[1] is constant(2)
        )
        if is_square and (spread := self._known(Goal("Var", target.args[0], given))) is not None:
            yield spread + self.peek(Goal("E", target.args[0], given)) ** 2
        if goal.symbol == "P" and op_of(target) is ops.EQUAL and isinstance(target.args[1], Const):
            _, listed = self._outcomes.get((target.args[0].key, given.key), ((), None))
            if (
                listed
                and target.args[1].value in listed
                and is_one_formula(listed[target.args[1].value])
            ):
                yield listed[target.args[1].value]
        if goal.symbol != "P" or (target.flags | given.flags) & ACTION or self.knowledge.priors:
            return
        if (rest := self._known(Goal("P", opposite(target), given))) is not None:
            yield 1 - rest
        if given is not TRUE:
            joint, whole = self._joint(target, given), self._prior(given)
            if joint is None and _are_at_odds(target, given):
                joint = 0
            if joint is None:
                joint = self._known(Goal("P", both(target, given)))
            if joint is not None and whole is not None and whole != 0:
                yield divide(joint, whole)
            return
        is_pair = op_of(target) is ops.AND and len(target.args) == 2
        if is_pair and (joint := self._joint(*target.args)) is not None:
            yield joint
        for case in [known.given for known, _ in self._values.values() if known.target is target]:
            inside, outside = self._joint(target, case), self._joint(target, opposite(case))
            if inside is not None and outside is not None:
                yield inside + outside

    def _prior(self, event: Expr) -> Number | None:
        rest = self._known(Goal("P", opposite(event)))
        return self._known(Goal("P", event)) if rest is None else 1 - rest

    def _joint(self, one: Expr, other: Expr) -> Number | None:
        """The product rule, if its factors are in hand."""
        if one is opposite(other):
            return 0
        if one is other:
            return self._prior(one)
        for first, second in ((one, other), (other, one)):
            prior, likelihood = self._prior(first), self._known(Goal("P", second, first))
            if prior is not None and likelihood is not None:
                return prior * likelihood
        return None

    def use(self, goal: Goal) -> Number:
        """Its value, which the working then has to account for."""
        self.asked.append(goal)
        return self.peek(goal)

    def chance(self, event: Expr, given: Expr = TRUE) -> Number:
        return self.use(Goal("P", event, given))

    def _chance(self, event: Expr, given: Expr) -> Number:
        return self.peek(Goal("P", event, given))

    def mean(self, value: Expr, given: Expr = TRUE) -> Number:
        return self.use(Goal("E", value, given))

    def variance(self, value: Expr, given: Expr = TRUE) -> Number:
        return self.use(Goal("Var", value, given))

    def assuming(self, *conditions: Truth) -> "Problem":
        assumed = (*self.knowledge.assumptions, *conjuncts(every(conditions)))
        return Problem(replace(self.knowledge, assumptions=assumed))

    def around(self, point: Mapping[Symbol, Number], claim: Expr) -> "Problem":
        """Within the piece of each of a claim's terms in which a point lies."""
        guards: list[Truth] = []
        for goal in goals_in(claim) if point else ():
            value = put(ValueOf(goal.term), self.knowledge, self.entries).value
            pieces = cases_of(cast(Number, value)) if has_pieces(value) else ()
            guards += (guard for guard, _ in pieces if truth_at(guard, point) is True)
        return self.assuming(*guards) if guards else self

    def region(self) -> Region:
        return Region(self.knowledge.constraints)

    def letter(self, wanted: str, *apart_from: Expr) -> Formula:
        """The first of these letters that the user has no symbol for."""
        return symbol(next(letters(wanted, self.knowledge, apart_from)))

    def outcomes(self, targets: Sequence[Expr], given: Expr, most: int) -> dict[Computed, Number]:
        """The possible values of some expressions, if they are few."""
        key = tuple(node.key for node in (*targets, given))
        if key not in self._outcomes:
            self._outcomes[key] = (*targets, given), self._listed(targets, given)
        possible = self._outcomes[key][1]
        if possible is None or len(possible) > most:
            raise UnsuitedError("its values are many, endless, or left open by the statements")
        return dict(possible)

    def _listed(self, targets: Sequence[Expr], given: Expr) -> dict[Computed, Number] | None:
        try:
            for source in (part for target in targets for part in _under_arithmetic(target)):
                self.outcomes([source], given, _MOST_LISTED)  # far quicker to refuse than its cube
            result = put(DistributionOf(*targets, given=given), self.knowledge, self.entries)
        except (EndlessError, UnsuitedError):
            return None
        if not isinstance(result, Distribution):
            return None
        return {state: p for state, p in result.value.items() if not is_zero(p)}

    def events(self, variable: Expr) -> list[Expr]:
        return [case_of(variable, state) for state in variable.states or ()]

    def cases(self, variable: Expr, given: Expr = TRUE) -> dict[Expr, Number]:
        """The possible states of a variable, as events, with their probabilities."""
        if variable.states and len(variable.states) <= MOST_CASES:
            return {
                e: self.chance(e, given)
                for e in self.events(variable)
                if not is_zero(self._chance(e, given))
            }
        found = self.outcomes([variable], given, MOST_CASES)
        if op_of(variable) is SUM:
            self.asked += (Goal("P", case_of(variable, state), given) for state in found)
        return {case_of(variable, state): p for state, p in found.items()}

    def is_possible(self, event: Expr, given: Expr = TRUE) -> bool:
        try:
            return not is_zero(self._chance(event, given))
        except UndefinedError:
            return False


TargetRule = Callable[[Problem, Expr, Expr], list[Step]]  # for a target, given a condition
GoalRule = Callable[[Problem, Goal], list[Step]]  # for a covariance


def _are_at_odds(one: Expr, other: Expr) -> bool:
    """Whether two events ask different whole values of one thing."""
    tests = [
        test
        for event in (one, other)
        for test in operands(ops.AND, event)
        if op_of(test) is ops.EQUAL
    ]
    fixed = {
        (test.args[0].key, test.args[1].key)
        for test in tests
        if isinstance(test.args[1], Const) and type(test.args[1].value) is int
    }
    return len({value for value, _ in fixed}) < len(fixed)


def _under_arithmetic(value: Expr) -> list[Expr]:
    """The variables that may be endless, among those of which this is an arithmetical function."""
    formula = definition_of(value)
    nodes = walk([formula], lambda node: op_of(node) in _ARITHMETIC)
    parts = (node for node in nodes if node is not formula and op_of(node) not in _ARITHMETIC)
    return [part for part in parts if part.flags & RANDOM and part.flags & LAZY]


def is_same(one: Number, other: Number) -> bool | None:
    """None if that cannot be told, as for one integral that is written in two ways."""
    gap = one - other
    if is_held(gap):  # if they are equal, no number of digits would show it
        return None
    try:
        if is_zero(gap):
            return True
    except OutOfReachError:
        return None
    return None if isinstance(gap, Formula) and gap.symbols and not gap.is_plain else False
