"""A question under study. The numbers in its working come from the engine that answered it."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar, cast

from exactprob.algebra.balls import Infinity, is_held
from exactprob.algebra.branches import Pieces, cases_of
from exactprob.algebra.conditions import OPPOSITE, Truth, conjuncts, every, is_zero, truth_at
from exactprob.algebra.formula import Formula, Number, Symbol, divide, symbol
from exactprob.algebra.from_sympy import is_nested
from exactprob.algebra.pieces import has_pieces
from exactprob.beliefs.event_probabilities import event_for
from exactprob.calculus.regions import Region
from exactprob.errors import EndlessError, ExactProbError, OutOfReachError, UndefinedError
from exactprob.model import operations as ops
from exactprob.model.collections import SLICE, SUM, Sample, is_urn, unnamed
from exactprob.model.expression import (
    ACTION,
    LAZY,
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Const,
    Expr,
    all_of,
    any_of,
    apply,
    constant,
    is_event,
    is_negation,
    operands,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Covariance, Mean, Measure, Prob, Term, Variance
from exactprob.model.states import Computed, State, truth_of
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw, Table, Variable
from exactprob.questions.shapes import letters
from exactprob.questions.stages import put
from exactprob.questions.values import DistributionOf, ValueOf
from exactprob.results.kinds import Distribution, Value
from exactprob.results.working import Step
from exactprob.working.wording import covariance_in, said

MOST_CASES = 16
_MOST_LISTED = 5000
_ARITHMETIC = (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.DIVIDE, ops.POWER, ops.EXPONENTIAL)
T = TypeVar("T")


class UnsuitedError(ExactProbError):
    """This view does not fit this problem."""


def require(fits: object) -> None:
    if not fits:
        raise UnsuitedError("this view does not fit")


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


def case_of(variable: Expr, state: State) -> Expr:
    if is_event(variable) and isinstance(state, bool):
        return variable if truth_of(state) else opposite(variable)
    return event_for(variable, state)


def opposite(event: Expr) -> Expr:
    return event.args[0] if is_negation(event) else ~event


def opposite_comparison(event: Expr) -> Expr:
    """As X <= 2 for X > 2, which reads better than a `not`."""
    if isinstance(event, Apply) and event.op.name in OPPOSITE and len(event.args) == 2:
        return apply(ops.COMPARISONS[OPPOSITE[event.op.name]], *event.args)
    return opposite(event)


def both(*events: Expr) -> Expr:
    parts = [part for event in events for part in operands(ops.AND, event) if part is not TRUE]
    return all_of(dict.fromkeys(parts)) if parts else TRUE


def name(event: Expr, given: Expr = TRUE) -> str:
    return said(Prob(event, given))


def named_in(*expressions: Expr) -> KeysView[Expr]:
    """The variables that these mention. In a list, `in` would compare their values."""
    nodes = walk(expressions, lambda node: isinstance(node, Apply))
    return dict.fromkeys(node for node in nodes if not isinstance(node, Apply | Const)).keys()


def ancestry(*expressions: Expr) -> KeysView[Expr]:
    """Every variable that these depend on, parents first."""
    nodes = walk(expressions, lambda node: node.flags & RANDOM)
    return (
        dict[Expr, None]
        .fromkeys(n for n in nodes if isinstance(n, Variable) and n.flags & RANDOM)
        .keys()
    )


def op_of(node: Expr) -> ops.Op | None:
    return node.op if isinstance(node, Apply) else None


def is_defined(variable: Expr) -> bool:
    """Whether it only names an expression."""
    return (isinstance(variable, Table) and variable.derived) or (
        isinstance(variable, Draw) and variable.is_definition
    )


def definition_of(node: Expr) -> Expr:
    """The expression that a name stands for; anything else as it is."""
    while isinstance(node := unnamed(node), Table) and node.derived and node.law is not None:
        node = node.law
    return node


def spelled_out(node: Expr) -> Expr:
    """With its definition in place of every name that has one."""
    while names := {v: d for v in named_in(node) if (d := definition_of(v)) is not v}:
        [node] = rewritten([node], names)
    return node


def draws_in(*expressions: Expr) -> KeysView[Expr]:
    """The variables that these depend on, without those that only name something."""
    return dict.fromkeys(v for v in ancestry(*expressions) if not is_defined(v)).keys()


def is_dealt(*expressions: Expr) -> bool:
    """Whether these turn on an urn, and otherwise only on listed states, so that no calculus applies."""
    draws = draws_in(*expressions)
    hands = [draw for draw in draws if isinstance(draw, Sample) and is_urn(draw.args[1])]
    return bool(hands) and len(hands) + sum(bool(draw.states) for draw in draws) >= len(draws)


def counts_behind(event: Expr) -> list[Expr]:
    """The counts in earlier samples that set the laws of the event's own variables."""
    laws = [arg for variable in named_in(spelled_out(event)) for arg in variable.args]
    nodes = walk(laws, lambda n: op_of(n) is not SUM and (is_defined(n) or op_of(n) is not None))
    return [node for node in nodes if op_of(node) is SUM and node.flags & RANDOM]


def are_unrelated(parts: Sequence[Expr]) -> bool:
    """Whether they share no draw, and so are independent."""
    if any(part.flags & STATED for part in parts):
        return False
    used = [_footprint(part) for part in parts]
    for one, other in itertools.combinations(used, 2):
        for draw in one.keys() & other.keys():
            mine, theirs = one[draw], other[draw]
            if mine is None or theirs is None or mine & theirs:
                return False
    return True


def _footprint(value: Expr) -> dict[Expr, set[int] | None]:
    """Each draw that it depends on; for a `repeat`, with the places if it uses only some."""
    found: dict[Expr, set[int] | None] = {}
    for node in walk([value], lambda node: _places(node) is None):
        if (places := _places(node)) is not None:
            if (earlier := found.setdefault(node.args[0], set())) is not None:
                earlier |= places
        elif isinstance(node, Variable) and node.flags & RANDOM and not is_defined(node):
            found[node] = None
    return found


def _places(node: Expr) -> set[int] | None:
    if op_of(node) not in (ops.ITEM, SLICE) or not isinstance(sample := node.args[0], Sample):
        return None
    ends = [end.value for end in node.args[1:] if isinstance(end, Const) and type(end.value) is int]
    is_free = not (is_urn(sample.args[1]) or any(arg.flags & RANDOM for arg in sample.args))
    return (
        set(range(ends[0], ends[-1] + 1)) if is_free and len(ends) == len(node.args) - 1 else None
    )


def only(items: Iterable[T]) -> T:
    """The one item, where a rule fits only if there is just one."""
    found = list(items)
    require(len(found) == 1)
    return found[0]


def is_settled_by(value: Expr, given: Expr) -> bool:
    """Whether the condition only fixes some variables, and tells nothing else about the value."""
    fixed = pins(given)
    if len(fixed) < len(operands(ops.AND, given)) and given is not TRUE:
        return False
    above = walk([value], lambda node: node not in fixed)
    free = {n for n in above if isinstance(n, Variable) and n not in fixed and not is_defined(n)}
    return free.isdisjoint(ancestry(given))


def with_states(event: Expr, states: dict[Expr, Expr]) -> Expr:
    """The event with some variables at these states, and without the parts that this settles."""
    [changed] = rewritten([event], states)
    op = op_of(changed)
    if op not in (ops.AND, ops.OR):
        return changed
    neutral = constant(op is ops.AND)
    parts = [part for arg in changed.args if (part := with_states(arg, {})) is not neutral]
    settled = [part for part in parts if isinstance(part, Const)]
    return settled[0] if settled else (all_of if op is ops.AND else any_of)(parts)


def number_of(node: Expr) -> Any:
    """The value of an expression with nothing random in it."""
    require(not node.flags & (RANDOM | MEASURE))
    value = fixed_value(node)
    require(not isinstance(value, ops.Undefined))
    return value


def pins(given: Expr) -> dict[Expr, Expr]:
    """The state at which a condition holds each of some variables."""
    found: dict[Expr, Expr] = {}
    for part in operands(ops.AND, given):
        if op_of(part) is ops.EQUAL and isinstance(part.args[1], Const):
            found[part.args[0]] = part.args[1]
        elif isinstance(part, Variable):
            found[part] = TRUE
        elif is_negation(part) and isinstance(part.args[0], Variable):
            found[part.args[0]] = constant(False)
    return {node: state for node, state in found.items() if isinstance(node, Variable)}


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
