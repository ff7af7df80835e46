"""Showing that a result is the same under every best policy.

A policy here takes tied actions equally often, so it reaches every case that some best policy does.
Let m be the mean of f given B under it. Every best policy has that mean just when, at each decision
and in each case that it can tell apart, the tied actions agree on the mean of (f - m)·B. For then
the last decision's choice changes nothing, nor therefore the one before it, and so on.

A probability is the mean of an event, and a distribution is one probability for each outcome.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.decisions.policies import Situation, requisite
from exactprob.errors import InputError
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.posterior import expectation, joint, summands, weigh
from exactprob.model.expression import Expr
from exactprob.model.states import State, spell_state

Means = dict[Hashable, Number]


class TieError(InputError):
    """Policies that are equally good give different answers."""


class Subject(NamedTuple):
    """What a question needs: the means of its targets, or else their joint distribution."""

    targets: Sequence[Expr]
    given: Expr
    is_mean: bool

    def means(self, ledger: Ledger) -> Means:
        if self.is_mean:
            return {k: expectation(t, self.given, ledger) for k, t in enumerate(self.targets)}
        return dict(joint(self.targets, evidence(self.given), ledger).items())

    def sums(
        self, keys: Sequence[Expr], ledger: Ledger
    ) -> Iterator[tuple[Situation, Hashable, Number]]:
        """Shares of those means, before division by the condition's chance, for each key."""
        given, width = evidence(self.given), len(keys)
        if not self.is_mean:
            for states, chance in weigh([*keys, *self.targets], given, ledger).chances().items():
                yield states[:width], states[width:], chance
            return
        for k, target in enumerate(self.targets):
            for term in summands(target):
                for states, chance in weigh([*keys, term], given, ledger).chances().items():
                    yield states[:width], k, states[width] * chance


def agree(one: Means, other: Means) -> bool:
    return all(is_zero(one.get(part, 0) - other.get(part, 0)) for part in {*one, *other})


def require_indifferent(
    subject: Subject, follower: Expr, known: Sequence[Expr], past: Sequence[Expr], ledger: Ledger
) -> None:
    """Refuse if the subject turns on which of its tied actions this decision takes.

    Its rule turns on what is `known`, which is part of its `past`.
    """
    # A tie may be broken by anything that is known, even if it has no bearing on the utility.
    at_stake = [*subject.targets, subject.given]
    others = {part: part for part in past if part not in set(known)}
    keys = [*known, *requisite([follower, *known], others, at_stake), follower]
    masses = weigh(keys, Evidence({}), ledger).chances()
    means = subject.means(ledger)
    gaps: dict[Situation, Means] = {key: defaultdict(int) for key in masses}
    for key, part, share in subject.sums(keys, ledger):
        gaps[key][part] += share
    for key, chance in weigh(keys, evidence(subject.given), ledger).chances().items():
        for part, mean in means.items():
            gaps[key][part] -= mean * chance
    first: dict[Situation, tuple[State, Means]] = {}
    for key, mass in masses.items():
        gap = {part: divide(total, mass) for part, total in gaps[key].items()}
        action, expected = first.setdefault(key[:-1], (key[-1], gap))
        if not agree(gap, expected):
            one, other = spell_state(action), spell_state(key[-1])
            raise TieError(
                f"this differs between policies that are equally good: {one} ties with {other} "
                f"for {follower!r}; fix it after the bar, as in {follower!r} = {one}, "
                "or break the tie in the utility"
            )
