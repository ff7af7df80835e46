"""The rules for a question about a process, in the order in which they are tried."""

from exactprob.model.expression import Expr
from exactprob.results.working import Step
from exactprob.working import (
    by_law,
    first_steps,
    indicators,
    lineages,
    recurrences,
    streams,
    transients,
)
from exactprob.working.problem import GoalRule, Problem, TargetRule

PROBABILITIES: tuple[TargetRule, ...] = (
    lineages.gone_by,
    transients.walk_position,
    first_steps.state_probability,
    recurrences.ruin,
    first_steps.hitting,
    first_steps.one_path,
    lineages.extinction,
    recurrences.increments,
    recurrences.queue,
    recurrences.race,
    transients.forward_equations,
    transients.ending,
    first_steps.final_total,
    streams.among_those_seen,
    streams.between_arrivals,
)
MEANS: tuple[TargetRule, ...] = (
    streams.around_a_time,
    by_law.mean,
    recurrences.duration,
    indicators.collecting,
    transients.mean_ending,
    first_steps.waiting,
    first_steps.along_a_path,
    lineages.generation,
    lineages.progeny,
    first_steps.generating,
    streams.mean_given_a_count,
    first_steps.state_mean,
    recurrences.queue_mean,
)
VARIANCES: tuple[TargetRule, ...] = (
    by_law.variance,
    lineages.spread,
    recurrences.spread_of_passage,
    first_steps.spread_of_wait,
    recurrences.spread_of_fair_game,
)
COVARIANCES: tuple[GoalRule, ...] = ()


def distribution(problem: Problem, read: Expr, given: Expr) -> list[Step]:
    return first_steps.distribution(problem, read, given)[0]
