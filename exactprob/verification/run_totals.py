"""What many runs of a model come to, and whether a claimed number fits that.

An enumeration is exact, so it must give the very number. A simulation contradicts a number only
when a right one would be so far off less than once in 10^10 times.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from exactprob import limits
from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import is_zero
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Number, divide
from exactprob.model.expression import Expr
from exactprob.model.loops import with_members_drawn, written_out
from exactprob.model.states import Computed
from exactprob.verification.samplers import Enumeration, Simulation, SpentError
from exactprob.verification.verdict import NoRouteError
from exactprob.verification.world import Experiment, Run, UnfinishedError

RunOutcome = tuple[Computed, ...]

_RUNS = 10_000
_FEWEST_RUNS = 100
_SURPRISE = 30  # a right number is contradicted with probability at most 2 e^-30
_ROUNDING = 1e-9


class DisagreementError(Exception):
    """The second route contradicts the answer. The message says what it found."""


@dataclass(frozen=True)
class Frequencies:
    """The weight of each outcome that meets the condition: its probability, or its number of runs."""

    weights: dict[RunOutcome, Number]
    is_exact: bool
    size: int  # the worlds listed, or the runs that met the condition
    unfinished: int = 0

    @property
    def total(self) -> Number:
        return sum(self.weights.values())

    def grouped(self, key: Callable[[RunOutcome], RunOutcome | None]) -> "Frequencies":
        """The tally of a function of the outcome, among those for which it is not None."""
        weights: dict[RunOutcome, Number] = {}
        for outcome, weight in self.weights.items():
            if (group := key(outcome)) is not None:
                weights[group] = weights.get(group, 0) + weight
        return Frequencies(weights, self.is_exact, self.size, self.unfinished)

    def mean(self) -> Number:
        if not self.weights:
            raise DisagreementError("the condition never holds")
        return divide(sum(value * weight for (value,), weight in self.weights.items()), self.total)

    def check_probability(self, outcome: RunOutcome, claimed: Number, name: str) -> None:
        hits = self.weights.get(outcome, 0)
        if self.is_exact:
            if not self.weights:
                raise DisagreementError("the condition never holds")
            require_equal(divide(hits, self.total), claimed, name)
            return
        runs, p = approximate(self.total) + self.unfinished, in_floats(claimed)
        low, high = approximate(hits) / runs, (approximate(hits) + self.unfinished) / runs
        # Chernoff's bound, with the unfinished runs counted in the claim's favour.
        nearest = min(max(p, low), high)
        if not -_ROUNDING <= p <= 1 + _ROUNDING or runs * _divergence(nearest, p) > _SURPRISE:
            raise DisagreementError(f"{name} is about {nearest:.4g}")

    def check_mean(self, claimed: Number, variance: Callable[[], float], name: str) -> None:
        """`variance` is the true one, which may be far above the sample's if a rare value is huge.

        The bound is Delyon's (2009) for a sum scaled by both variances, and needs no light tail.
        """
        if self.is_exact:
            require_equal(self.mean(), claimed, name)
            return
        if self.unfinished:
            raise NoRouteError("some runs do not end, so they give no mean")
        centre, runs = in_floats(claimed), approximate(self.total)
        gaps = [(approximate(v) - centre, approximate(n)) for (v,), n in self.weights.items()]
        gap = sum(g * n for g, n in gaps) / runs
        spread = sum(g * g * n for g, n in gaps) / runs

        def fits(true_variance: float) -> bool:
            allowed = math.sqrt(2 * _SURPRISE * (spread + 2 * true_variance) / 3 / runs)
            return abs(gap) <= allowed + _ROUNDING * abs(centre)

        if fits(0):
            return
        if not fits(variance()):
            raise DisagreementError(f"{name} is about {centre + gap:.4g}")
        if not fits(spread):
            raise NoRouteError("its mean rests on values too rare to simulate")


def in_floats(claimed: Number) -> float:
    if not math.isfinite(near := approximate(claimed)):
        raise NoRouteError("a simulation cannot show a value that is infinite, or has no digits")
    return near


def require_equal(found: Number, claimed: Number, name: str) -> None:
    if not is_zero(found - claimed):
        raise DisagreementError(f"{name} is {spell(found)}")


def _divergence(seen: float, p: float) -> float:
    """Kullback and Leibler's, between two coins."""
    p = min(max(p, _ROUNDING), 1 - _ROUNDING)
    return sum(a * math.log(a / b) for a, b in ((seen, p), (1 - seen, 1 - p)) if a > 0)


def tally(targets: Sequence[Expr], given: Expr, seed: int) -> Frequencies:
    *targets, given = with_members_drawn(written_out([*targets, given]))
    with suppress(SpentError, UnfinishedError):
        return _enumerated(targets, given)
    return _simulated(targets, given, seed)


def _enumerated(targets: Sequence[Expr], given: Expr) -> Frequencies:
    chance, size = Enumeration(), 0
    experiment = Experiment(chance)
    weights: dict[RunOutcome, Number] = {}
    for outcome, weight in chance.outcomes(lambda: Run(experiment).observe(targets, given)):
        limits.time_left()
        size += 1
        if outcome is not None:
            weights[outcome] = weights.get(outcome, 0) + weight
    return Frequencies(weights, True, size)


def _simulated(targets: Sequence[Expr], given: Expr, seed: int) -> Frequencies:
    experiment, unfinished = Experiment(Simulation(seed)), 0
    counts: Counter[RunOutcome] = Counter()
    with suppress(SpentError):
        for _ in range(_RUNS):
            limits.time_left()
            try:
                outcome = Run(experiment).observe(targets, given)
            except UnfinishedError:
                unfinished += 1
                continue
            if outcome is not None:
                counts[outcome] += 1
    if unfinished > counts.total() // 10:
        raise NoRouteError("too many simulated runs do not end in a value")
    if counts.total() < _FEWEST_RUNS:
        raise NoRouteError("the condition is too rare, or one run too long, to simulate")
    return Frequencies(dict(counts), False, counts.total(), unfinished)
