"""Means, variances and covariances by conditioning on a variable."""

from exactprob.working import means, variances
from exactprob.working.problem import GoalRule, TargetRule

PROBABILITIES: tuple[TargetRule, ...] = ()
MEANS: tuple[TargetRule, ...] = (means.of_regression,)
LATER_MEANS: tuple[TargetRule, ...] = (means.tower, means.of_arrivals, means.by_cases)
VARIANCES: tuple[TargetRule, ...] = (variances.of_regression, variances.up_to_a_success)
LATER_VARIANCES: tuple[TargetRule, ...] = (variances.by_conditioning, variances.of_arrivals)
COVARIANCES: tuple[GoalRule, ...] = ()
