"""Working for what is not one probability: proofs, books, independence, arithmetic on terms."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import symbols_of
from exactprob.model import operations as ops
from exactprob.model.expression import (
    MEASURE,
    TRUE,
    Apply,
    Expr,
    constant,
)
from exactprob.model.measures import Independence, Prob
from exactprob.model.states import Kind, spell_state
from exactprob.model.traversal import rewritten, walk
from exactprob.questions.coherence import Prove
from exactprob.questions.modes import Likeliest
from exactprob.questions.stages import put
from exactprob.results.grounds import Book
from exactprob.results.kinds import grounds_of
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Listing,
    Sentence,
    Step,
    calc,
    call,
    say,
    worked_out,
)
from exactprob.working import means
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    name,
    named_in,
    number_of,
    only,
    op_of,
    require,
)
from exactprob.working.problem import MOST_CASES, Goal, Problem, goal_of
from exactprob.working.wording import covariance_in, said

_FEW_CHECKS = 4
_MOST_CHECKS = 64
_SIGNS = {ops.ADD: "+", ops.MULTIPLY: "*", ops.DIVIDE: "/", ops.POWER: "^"}


def proof(problem: Problem, claim: Expr) -> list[Step]:
    lines = grounds_of(put(Prove(claim), problem.knowledge)).proof
    return [Listing([], [[f"by {line.reason}:", line.claim] for line in lines])] if lines else []


def forced(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    term = Prob(target, given)
    steps = proof(problem, term == constant(problem.value(term)))
    return [step for step in steps if isinstance(step, Listing) and len(step.rows) > 2]


def combined(problem: Problem, expression: Expr) -> list[Step]:
    def numbers(node: Expr) -> Any:
        if (goal := goal_of(node)) is not None:
            return problem.peek(goal)
        op = node.op if isinstance(node, Apply) and node.flags & MEASURE else None
        if op is ops.ADD and len(node.args) == 2 and op_of(node.args[1]) is ops.NEGATE:
            return calc("-", numbers(node.args[0]), numbers(node.args[1].args[0]))
        if op is ops.ROOT:
            return call("sqrt", numbers(node.args[0]))
        return calc(_SIGNS[op], *map(numbers, node.args)) if op in _SIGNS else problem.value(node)

    if expression.kind is not Kind.NUMBER:
        return []
    is_variance = [goal.symbol == "Var" for node in walk([expression]) if (goal := goal_of(node))]
    rule = "putting the numbers in"
    if op_of(expression) is ops.ROOT and is_variance == [True]:
        rule = "the standard deviation"
    elif (
        op_of(expression) is ops.DIVIDE
        and covariance_in(expression.args[0])
        and sum(is_variance) == 2
    ):
        rule = "the correlation"
    return [Equation(rule, "", numbers(expression), said(expression))]


def independence(problem: Problem, claim: Independence) -> list[Step]:
    """Each joint probability beside the product that independence needs. One that differs is enough."""
    checks: list[tuple[Sequence[Expr], Expr]] = []
    for events, given in _products(problem, claim):
        joint = problem.peek(Goal("P", both(*events), given))
        gap = joint - math.prod(problem.peek(Goal("P", event, given)) for event in events)
        if not is_zero(gap) and not symbols_of([gap]):
            return _compared(problem, [*(checks if _is_of_events(claim) else ()), (events, given)])
        checks.append((events, given))
        require(len(checks) <= _MOST_CHECKS)
    require(len(checks) <= MOST_CASES)
    if len(checks) <= _FEW_CHECKS and _is_of_events(claim):
        return _compared(problem, checks)
    steps: list[Step] = []
    for member in () if claim.each else claim.members:
        with suppress(UnsuitedError):
            steps += means.distribution(problem, member, claim.given)
    rows, gaps = list[list[Any]](), list[Any]()
    for events, given in checks:
        product = calc("*", *(problem.peek(Goal("P", event, given)) for event in events))
        joint = problem.peek(Goal("P", both(*events), given))
        rows.append([name(both(*events), given), joint, product, worked_out(product)])
        gaps.append(joint - worked_out(product))
    problem.asked = []  # too many to work out one by one
    steps += [
        "Independence needs each joint probability to be the product of its parts:",
        Listing(["", "is", "independence needs", "which is"], rows),
    ]
    return [*steps, "They all agree, so independence holds."] if all(map(is_zero, gaps)) else steps


def _is_of_events(claim: Independence) -> bool:
    return not claim.each and all(member.kind is Kind.EVENT for member in claim.members)


def _products(problem: Problem, claim: Independence) -> Iterator[tuple[Sequence[Expr], Expr]]:
    """The events whose probabilities have to multiply, and under what condition."""

    def cases(value: Expr, given: Expr) -> list[Expr]:
        found = list(problem.cases(value, given))
        problem.asked = []
        return found

    for context in itertools.product(*(cases(value, claim.given) for value in claim.each)):
        given, groups = both(*context, claim.given), list[Iterable[Sequence[Expr]]]()
        if all(member.kind is Kind.EVENT for member in claim.members):
            groups += (itertools.combinations(claim.members, k) for k in range(2, claim.count + 1))
        else:
            groups.append(itertools.product(*(cases(member, given) for member in claim.members)))
        yield from ((events, given) for group in groups for events in group)


def _compared(problem: Problem, checks: Sequence[tuple[Sequence[Expr], Expr]]) -> list[Step]:
    steps: list[Step] = []
    gaps = []
    for events, given in checks:
        numbers = calc("*", *(problem.chance(event, given) for event in events))
        title = " × ".join(name(event, given) for event in events)
        joint = problem.chance(both(*events), given)
        gaps.append(joint - worked_out(numbers))
        verb = "This equals" if is_zero(gaps[-1]) else "Compare" if symbols_of(gaps[-1:]) else "But"
        steps += [
            Equation(
                "" if steps else "independence needs the probabilities to multiply", title, numbers
            ),
            say(f"{verb} {name(both(*events), given)} = ", joint, "."),
        ]
    if not symbols_of(gaps) and isinstance(last := steps[-1], Sentence):
        steps[-1] = say(
            *last.parts[:-1], f", so independence {'holds' if is_zero(gaps[-1]) else 'fails'}."
        )
    return steps


def candidates(problem: Problem, question: Likeliest) -> list[Step]:
    require(0 < len(question.targets) <= MOST_CASES)
    chances = problem.outcomes(question.targets, question.given, MOST_CASES)
    rows = [[spell_state(state), chance] for state, chance in chances.items()]
    return [Listing([", ".join(map(said, question.targets)), "probability"], rows)]


def book_of(book: Book) -> list[Step]:
    """What the believer pays and receives, in the outcome that is kindest to them."""
    kindest = [
        p
        for p in book.payoffs
        if any(won is not None for won in p.happens) and is_zero(sum(p.gains) + book.loss)
    ]
    if not kindest:
        return []
    bets = zip(book.bets, kindest[0].happens, strict=True)
    gains = (
        calc("*", bet.stake, calc("-", int(won), bet.price)) for bet, won in bets if won is not None
    )
    return [
        Equation(
            "each stake × (what it pays - its price)",
            "the believer's best net gain",
            calc("+", *gains),
        )
    ]


def from_a_mean(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A stated mean of something that turns only on the event, such as the gain of a fair bet."""
    require(given is TRUE)
    equalities = [fact.claim for fact in problem.knowledge.facts if op_of(fact.claim) is ops.EQUAL]
    averages = [
        (goal, c.args[1]) for c in equalities if (goal := goal_of(c.args[0])) and goal.symbol == "E"
    ]
    goal, stated = only(pair for pair in averages if named_in(pair[0].target) == {target})
    require(goal.given is TRUE)
    won, lost = (
        number_of(rewritten([goal.target], {target: constant(b)})[0]) for b in (True, False)
    )
    require(won != lost)
    p, mean = name(target), number_of(stated)
    numbers = calc("/", calc("-", mean, lost), calc("-", won, lost))
    both_ways = calc("+", calc("*", won, p), calc("*", lost, calc("-", 1, p)))
    return [
        f"The stated {goal.name} is each value times its probability:",
        LinearSystem([(both_ways, mean)], {p: worked_out(numbers)}, ()),
        Equation("solving", p, numbers),
    ]
