"""The everyday questions: a value, a distribution, a conditional table."""

import itertools
import math
from collections.abc import Iterable, Sequence

from exactprob.errors import UndefinedError
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.posterior import Evidence, evidence, joint, weigh
from exactprob.model.expression import Expr, Operand, as_event, is_event, lift, spread
from exactprob.model.graph import walk
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import require_cells
from exactprob.model.measures import Given, Independence, Term, as_condition
from exactprob.model.results import Result
from exactprob.model.states import Kind, State, in_order
from exactprob.numbers.conditions import Truth, compare, conjuncts, is_zero
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number
from exactprob.questions.base import Question


class ValueOf(Question):
    """Arithmetic or a comparison over `Prob`, `Mean` and the like."""

    def __init__(self, expression: Operand) -> None:
        self.expression = lift(expression)

    def __repr__(self) -> str:
        return repr(self.expression)

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        value = evaluate(self.expression, domain)
        if self.expression.kind is not Kind.EVENT:
            return Result("value", value)
        result = verdict(value)
        result.notes += readings(self.expression)
        return result


def verdict(truth: Truth) -> Result:
    if isinstance(truth, bool):
        return Result("verdict", truth)
    return Result("depends", conditions=list(conjuncts(truth)))


def readings(claim: Expr) -> list[str]:
    """Which of its two meanings the bar has in each `independent`."""
    notes = []
    for node in walk([claim], lambda node: not isinstance(node, Term)):
        if isinstance(node, Independence):
            notes += [f"given each value of {variable!r}" for variable in node.each]
            notes += [f"given the event {node.given!r} alone"] * bool(node.given.flags)
    return notes


class DistributionOf(Question):
    """The distribution of a variable, or the joint distribution of several."""

    def __init__(self, *targets: Operand, given: Given = None) -> None:
        self.targets = tuple(map(lift, targets))
        self.given = as_condition(given)

    def __repr__(self) -> str:
        return f"P({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        *targets, given = settled([*self.targets, self.given], domain)
        return Result("distribution", distribution(targets, evidence(given), domain))


def bar(given: Expr) -> str:
    return f" | {given!r}" if given.flags else ""


def distribution(targets: Sequence[Expr], given: Evidence, domain: Domain) -> dict[State, Number]:
    return arranged(targets, joint(targets, given, domain))


def arranged(
    targets: Sequence[Expr], cells: dict[tuple[State, ...], Number]
) -> dict[State, Number]:
    """Outcomes in their natural order. Named states all show; impossible numbers do not."""
    if len(targets) == 1 and targets[0].states and targets[0].kind is not Kind.NUMBER:
        return {state: cells.get((state,), 0) for state in targets[0].states}
    cells = {states: p for states, p in cells.items() if not is_zero(p)}
    ranks = [
        {state: rank for rank, state in enumerate(states)} for states in _states(targets, cells)
    ]
    order = sorted(cells, key=lambda key: [rank[s] for rank, s in zip(ranks, key, strict=True)])
    return {states if len(targets) > 1 else states[0]: cells[states] for states in order}


def _states(targets: Sequence[Expr], seen: Iterable[tuple[State, ...]]) -> list[list[State]]:
    return [
        in_order(dict.fromkeys([*(target.states or ()), *(states[axis] for states in seen)]))
        for axis, target in enumerate(targets)
    ]


class TableOf(Question):
    """A distribution for each combination of the states of `by`, from their joint distribution."""

    def __init__(
        self, *targets: Operand, by: Expr | Iterable[Expr] = (), given: Given = None
    ) -> None:
        self.targets = tuple(map(lift, targets))
        self.by = tuple(spread([by]))
        self.given = as_condition(given)

    def __repr__(self) -> str:
        after = ", ".join(repr(part) for part in (*self.by, self.given) if part.flags)
        return f"table({', '.join(map(repr, self.targets))}{' | ' * bool(after)}{after})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        *parts, given = settled([*self.by, *self.targets, self.given], domain)
        split = len(self.by)
        by, targets = parts[:split], parts[split:]
        single = len(targets) == 1 and is_event(targets[0])
        targets = [as_event(targets[0])] if single else targets
        weights = weigh([*by, *targets], evidence(given), domain)
        cases: dict[tuple[State, ...], dict[tuple[State, ...], Number]] = {}
        for states, weight in weights.cells.items():
            cases.setdefault(states[:split], {})[states[split:]] = weight
        axes = _states(by, cases)
        require_cells(math.prod(map(len, axes)))
        rows = []
        for key in itertools.product(*axes):
            case = cases.get(key, {})
            total = sum(case.values())
            value: State = None
            if not domain.decide(compare(weights.number(total), "=")):
                domain.nonzero(weights.number(total))
                shares = {states: weights.number(w, total) for states, w in case.items()}
                value = shares.get((True,), 0) if single else arranged(targets, shares)
            rows.append({"given": dict(zip(map(repr, by), key, strict=True)), "value": value})
        if all(row["value"] is None for row in rows):
            raise UndefinedError(
                f"the condition ({given!r}) has probability 0, so no row is defined"
            )
        return Result("table", rows=rows)
