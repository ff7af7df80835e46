"""Working for `smallest`, `largest` and `solve`."""

from functools import partial

from exactprob.questions.approximations import ApproximateSearch
from exactprob.questions.searches import Smallest
from exactprob.questions.sensitivity import Solve
from exactprob.results.kinds import Result
from exactprob.results.working import Step
from exactprob.working import other_questions
from exactprob.working.derivation import Derivation


def worked(
    derivation: Derivation, question: Smallest | ApproximateSearch | Solve, result: Result
) -> list[Step]:
    problem, claim = derivation.problem, question.expression
    if isinstance(question, Smallest) and isinstance(result.value, int):
        found = question.bound[0], result.value, question.step
        return derivation.before(partial(other_questions.crossing, problem, claim, *found))
    return []
