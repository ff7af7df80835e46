"""Expected values and variances."""

from exactprob.inference.posterior import summands
from exactprob.model.expression import Expr
from exactprob.model.measures import Mean, Variance
from exactprob.results.working import Equation, Listing, Step, calc
from exactprob.working.problem import Problem, require

_MOST_VALUES = 20


def linearity(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    terms = [Mean(term, given) for term in reversed(summands(value))]
    require(1 < len(terms) <= _MOST_VALUES)
    numbers = calc("+", *map(problem.value, terms))
    general = calc("+", *map(repr, terms)) if len(terms) < 5 else None
    return [Equation("linearity of expectation", repr(Mean(value, given)), numbers, general)]


def weighted(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    chances = problem.outcomes([value], given, _MOST_VALUES)
    numbers = calc("+", *(calc("*", x, p) for x, p in chances.items()))
    return [
        Listing(["value", "probability"], list(chances.items())),
        Equation("each value times its probability", repr(Mean(value, given)), numbers),
    ]


def variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    square, mean = Mean(value**2, given), Mean(value, given)
    numbers = calc("-", problem.value(square), calc("^", problem.value(mean), 2))
    general = calc("-", repr(square), calc("^", repr(mean), 2))
    return [
        Equation(
            "the mean square, less the squared mean", repr(Variance(value, given)), numbers, general
        )
    ]
