"""How many outcomes are in an event: the counting argument for its probability, undivided."""

from functools import partial
from typing import Any

from exactprob.algebra.formula import Number, divide
from exactprob.model.collections import Sample, is_urn
from exactprob.questions.ways import Ways
from exactprob.results.working import Calc, Equation, Step, calc, call, worked_out
from exactprob.working import coincidences, counting, neighbours
from exactprob.working.anatomy import draws_in, number_of, require
from exactprob.working.derivation import Derivation, attempt
from exactprob.working.problem import Goal, Problem


def counted(problem: Problem, question: Ways, ways: Number, title: str) -> list[Step]:
    goal = Goal("P", question.targets[0], question.given)

    def work() -> list[Step]:
        chance = problem.peek(goal)
        require(chance != 0)
        every, steps = divide(ways, chance), list[Step]()
        for view in (neighbours.side_by_side, coincidences.patterns, counting.counting, None):
            steps = Derivation(problem).of(goal, view)
            if found := attempt(partial(_undivided, steps, every, ways, title)):
                return found
        rule = "the outcomes are equally likely, so the count is that share of them all"
        return [*steps, Equation(rule, title, calc("*", chance, _all_outcomes(goal, every)))]

    return attempt(work)


def _all_outcomes(goal: Goal, every: Number) -> Any:
    """That number as a formula, if the outcomes are those of one draw or shuffle."""
    draws = list(draws_in(goal.target))
    if len(draws) != 1 or not isinstance(draws[0], Sample) or not is_urn(draws[0].args[1]):
        return every
    size, total = number_of(draws[0].args[0]), sum(number_of(draws[0].args[1]).counts)
    orders = call("factorial", total)
    formulas = [
        orders,
        calc("choose", total, size),
        calc("/", orders, call("factorial", total - size)),
    ]
    return next((formula for formula in formulas if worked_out(formula) == every), every)


def _undivided(steps: list[Step], every: Number, ways: Number, title: str) -> list[Step]:
    """Working that ends in a count over `every`, or in its complement, with only the count."""
    equations = [(at, step) for at, step in enumerate(steps) if isinstance(step, Equation)]
    for at, step in equations[-2:]:
        share = step.forms[0] if step.forms else step.numbers
        if not (
            isinstance(share, Calc) and share.op == "/" and worked_out(share.parts[1]) == every
        ):
            continue
        top, bottom = share.parts
        if at == len(steps) - 1 and worked_out(top) == ways:
            return [*steps[:at], Equation(step.rule, title, top)]
        if at == len(steps) - 2 and every - worked_out(top) == ways:
            outside = Equation(step.rule, "the number that fail", top)
            return [
                *steps[:at],
                outside,
                Equation("all, less those", title, calc("-", bottom, outside.value)),
            ]
    return []
