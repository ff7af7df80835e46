"""The record of the rules that an answer went through."""

import exactprob as ep
from exactprob.algebra.ledger import Ledger
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.finite import Evidence


def rules(value):
    posterior = Posterior([value], Evidence({}), Ledger())
    posterior.moment(1)
    return [(step.rule, list(map(str, step.names))) for step in posterior.scope.trace]


def test_a_child_is_averaged_before_its_parent():
    rate = ep.gamma(2, rate=1, name="L")
    assert rules(ep.poisson(rate, name="N")) == [("moments", ["N"]), ("moments", ["L"])]


def test_a_sum_of_counts_becomes_one_variable():
    x, y = ep.poisson(1, name="X"), ep.poisson(2, name="Y")
    assert rules(1 / (x + y + 1)) == [("convolution", ["Y"]), ("sum", ["X"])]
