"""How many outcomes are in an event: the counting argument for its probability, undivided."""

from functools import partial

from exactprob.algebra.formula import Number, divide
from exactprob.questions.ways import Ways
from exactprob.results.working import Calc, Equation, Step, calc, worked_out
from exactprob.working import coincidences, counting, neighbours
from exactprob.working.derivation import Derivation, attempt
from exactprob.working.problem import Goal, Problem, require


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
        rule = "that share of all the outcomes"
        return [*steps, Equation(rule, title, calc("*", chance, every))]

    return attempt(work)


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
