"""`estimate`, over the priors of an answer's parameters."""

import math

import numpy as np

from exactprob.algebra.balls import approximate
from exactprob.algebra.domain import Domain
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.factors import Array
from exactprob.model import operations as ops
from exactprob.model.expression import (
    Apply,
    Expr,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure
from exactprob.networks.confidence import lower_bound
from exactprob.networks.estimates import RISK, rounded
from exactprob.questions.base import (
    AboutExpression,
)
from exactprob.questions.over_priors import (
    share_of,
    subject_of,
)
from exactprob.questions.whole_network import Estimate
from exactprob.results.kinds import Estimated, Result
from exactprob.sensitivity.float_bounds import FloatEnds
from exactprob.sensitivity.parameters import terms_in
from exactprob.sensitivity.prior_samples import quantile_interval, sampled
from exactprob.sensitivity.priors import (
    scratch,
)
from exactprob.sensitivity.ranges import range_of, span_of


class SampledOverPriors(AboutExpression):
    """`estimate`, of a statistic of an answer. Only the parameters are sampled."""

    samples: int
    seed: int

    def __init__(self, asked: Estimate) -> None:
        self._fill(expression=asked.expression, samples=asked.samples, seed=asked.seed)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        [term, *others] = terms_in(self.expression)
        is_root = (
            isinstance(self.expression, Apply)
            and self.expression.op is ops.ROOT
            and self.expression.args[0] is term
        )
        subject = subject_of(term, knowledge.priors, ledger)
        if others or subject is None or not (is_root or term is self.expression):
            raise InputError(
                "over priors, `estimate` takes one mean, spread, quantile or comparison of an "
                "answer, as in estimate sd(P(A | B))"
            )
        values = sampled(subject, knowledge.priors, self.samples, self.seed)
        if not isinstance(term, Measure):
            ends = quantile_interval(values, share_of(term, ledger), RISK)
        elif term.symbol == "P":
            is_strict = getattr(term.target, "op", None) in (
                ops.COMPARISONS["<"],
                ops.COMPARISONS[">"],
            )
            ends = _mean_interval((values < 0 if is_strict else values <= 0).astype(float), 0, 1)
        else:
            least, most = _extremes(term.target, ledger.domain)
            if term.symbol == "Var":  # half the mean square of the gap between two draws
                values = (values[1::2] - values[:-1:2]) ** 2 / 2
                least, most = 0, (most - least) ** 2 / 2
            ends = _mean_interval(values, least, most)
        value, low, high = rounded(*(map(math.sqrt, ends) if is_root else ends))
        note = f"an estimate from {self.samples:,} samples of the parameters; seed {self.seed}"
        return Estimated(value, Range(low, high), notes=[note])


def _extremes(term: Expr, domain: Domain) -> FloatEnds:
    """An interval for a mean rests on what a sample could have been."""
    if isinstance(term, Measure) and term.symbol == "P":
        return 0, 1
    low, high, _, _ = span_of(range_of(term, scratch(domain)))
    if low is None or high is None:
        raise OutOfReachError(
            "this has no bounds, so samples give no sure interval for its mean; "
            "`assume` a range for each symbol, or estimate a quantile"
        )
    return approximate(low), approximate(high)


def _mean_interval(values: Array, least: float, most: float) -> tuple[float, float, float]:
    width = most - least
    shares = np.clip((values - least) / (width or 1), 0, 1)
    up, down = (lower_bound(s, np.ones(len(s)), len(s), RISK) for s in (shares, 1 - shares))
    return float(values.mean()), least + up * width, most - down * width
