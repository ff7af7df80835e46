"""A calculation returns its provisos, and leaves the domain that it was given as it was."""

import sympy

import exactprob as ep
from exactprob.algebra.conditions import Sign, compare
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import symbol
from exactprob.algebra.ledger import resumed, with_provisos

P, Q = symbol("p"), symbol("q")


def cancel(value, ledger):
    ledger.suppose(compare(value, "<", 1))
    return ledger.divide(value * value, value)


def test_a_divisor_that_cancels_is_returned():
    domain = Domain([compare(P, ">=")])
    value, provisos = with_provisos(domain, cancel, P)
    assert value == P
    assert provisos.conditions() == [compare(P, "<", 1), Sign(P, "!=")]
    assert domain.constraints == (compare(P, ">="),)


def test_a_later_calculation_adds_to_its_own_provisos_alone():
    _, first = with_provisos(Domain(), cancel, P)
    _, second = resumed(first, cancel, Q)
    _, apart = with_provisos(first, cancel, Q)
    assert [list(each.divisors) for each in (first, second, apart)] == [[P], [P, Q], [Q]]
    assert [len(each.supposed) for each in (first, second, apart)] == [1, 2, 1]


def test_one_question_leaves_no_condition_on_the_next():
    model = ep.parse("A ~ bernoulli(p)\nB ~ bernoulli(q)")
    assert model.ask("P(B | A)").conditions == [sympy.Ne(sympy.Symbol("p"), 0)]
    assert model.ask("P(B)").conditions == []
