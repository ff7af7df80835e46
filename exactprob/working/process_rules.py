"""The rules for a question about a process, in the order in which they are tried."""

from exactprob.model.expression import TRUE, Expr
from exactprob.model.processes import LongRun, StateAt
from exactprob.results.working import Step
from exactprob.working import (
    by_law,
    first_steps,
    increments,
    lineages,
    long_runs,
    ruin,
    step_by_step,
    streams,
    transients,
    trials,
    walks,
)
from exactprob.working.anatomy import require
from exactprob.working.problem import GoalRule, Problem, TargetRule

PROBABILITIES: tuple[TargetRule, ...] = (
    lineages.gone_by,
    lineages.alive,
    lineages.dying_out,
    lineages.extinction,
    lineages.of_a_size,
    walks.position,
    walks.first_passage,
    ruin.probability,
    step_by_step.at_the_start,
    transients.forward_equations,
    step_by_step.probability,
    step_by_step.one_path,
    long_runs.probability,
    long_runs.queue,
    trials.which_first,
    trials.collected_by,
    trials.after_a_first_draw,
    first_steps.hitting,
    first_steps.final_total,
    increments.separately,
    increments.overlapping,
    increments.among_those_seen,
    increments.shared_out,
    increments.of_several,
    streams.race,
    streams.between_arrivals,
    transients.ending,
    step_by_step.stopped_by,
)
MEANS: tuple[TargetRule, ...] = (
    streams.around_a_time,
    increments.mean,
    increments.of_product,
    by_law.mean,
    walks.mean_position,
    ruin.duration,
    trials.collecting,
    trials.unequal_coupons,
    transients.mean_ending,
    lineages.generation,
    lineages.progeny,
    first_steps.waiting,
    first_steps.along_a_path,
    first_steps.generating,
    streams.mean_given_a_count,
    step_by_step.mean,
    long_runs.mean,
    long_runs.queue_mean,
)
VARIANCES: tuple[TargetRule, ...] = (
    increments.variance,
    by_law.variance,
    walks.spread_of_position,
    ruin.spread_of_passage,
    trials.spread_of_collecting,
    lineages.spread,
    first_steps.spread_of_wait,
    ruin.spread_of_fair_game,
)
COVARIANCES: tuple[GoalRule, ...] = (increments.covariance, walks.covariance)


def distribution(problem: Problem, read: Expr, given: Expr) -> list[Step]:
    if isinstance(read, StateAt):
        return step_by_step.distribution(problem, read, given)[0]
    require(isinstance(read, LongRun) and given is TRUE)
    return long_runs.balance(problem, read)[0]
