"""The product of a general or random number of factors.

Independent factors have the product of their means. Any other question is put to sums: the
factors' logarithms add, and so do the counts of those that are negative or 0.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from exactprob.algebra.balls import Infinity
from exactprob.algebra.conditions import every, formulas_in
from exactprob.algebra.formula import Dummy, Number, collect, has, symbol
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.model import collections as bags
from exactprob.model.collections import Sample, is_urn
from exactprob.model.comprehensions import as_loop
from exactprob.model.expression import LAZY, RANDOM, TRUE, Apply, Expr, any_of, as_number, constant
from exactprob.model.functions import exp, if_, log, total
from exactprob.model.laws import check_count
from exactprob.model.loops import symbols_in, unwrapped
from exactprob.model.sampling import count, each, item
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import variable


def _products(roots: Sequence[Expr]) -> list[Expr]:
    nodes = walk(roots, lambda node: node.flags & LAZY)
    return [node for node in nodes if isinstance(node, Apply) and node.op is bags.PRODUCT]


def as_sums(roots: Sequence[Expr]) -> Sequence[Expr]:
    while found := _products(roots):
        roots = rewritten(roots, {found[0]: _by_logarithms(found[0].args[0])})
    return roots


def _by_logarithms(factors: Expr) -> Expr:
    states = bags.element_of(factors).states
    if states and all(isinstance(state, int | Fraction) and state > 0 for state in states):
        return exp(total(each(factors, log)))
    size = exp(total(each(factors, lambda x: log(if_(x == 0, 1, abs(x))))))
    sign = constant(-1) ** count(factors, lambda x: x < 0)
    return if_(count(factors, lambda x: x == 0) == 0, sign * size, 0)


def expectation(
    value: Expr, ledger: Ledger, mean_of: Callable[[Expr, Ledger], Number]
) -> Number | None:
    """None unless the value is a polynomial in one product of independent factors."""
    found = _products([value])
    if len(found) != 1 or (alike := _one_factor(found[0])) is None:
        return None
    factor, size = alike
    name = Dummy("product")
    [outer] = rewritten([value], {found[0]: constant(symbol(name))})
    if outer.flags & RANDOM:
        return None
    polynomial, provisos = with_provisos(ledger.domain, mean_of, outer)
    terms = collect(polynomial, [name])
    needs = formulas_in(every([*provisos.constraints, *provisos.divisor_conditions()]))
    if any(has(part, name) for part in (*terms.values(), *needs)):
        return None
    ledger.absorb(provisos)
    if not size.flags & RANDOM:
        ledger.narrow(every(check_count(fixed_value(size), "the number of draws")))
    elif mean_of(as_number(any_of(size % 1 != 0, size < 0, factor < 0)), ledger) != 0:
        return None  # with both signs, a series that converges may not do so absolutely
    means = {order: mean_of(factor**order, ledger) for (order,) in terms if order}
    if any(has(mean, Infinity()) for mean in means.values()):
        return None
    parts = {order: mean_of(constant(mean) ** size, ledger) for order, mean in means.items()}
    if len(parts) > 1 and any(has(part, Infinity()) for part in parts.values()):
        return None
    return sum(scale * parts.get(order, 1) for (order,), scale in terms.items())


def variance(
    value: Expr, ledger: Ledger, mean_of: Callable[[Expr, Ledger], Number]
) -> Number | None:
    square = expectation(value * value, ledger, mean_of)
    if square is None or has(square, Infinity()):
        return None
    mean = expectation(value, ledger, mean_of)
    return None if mean is None else square - mean * mean


def _one_factor(product: Expr) -> tuple[Expr, Expr] | None:
    """A value with the law of each factor, and their number, if all are independent."""
    loop = as_loop(product.args[0])
    samples = [node for node in walk([product]) if isinstance(node, Sample)]
    if loop is None or len(samples) != 1 or len(loop.ranges) != 1:
        return None
    [sample], [among] = samples, loop.ranges
    size, source = sample.args
    if is_urn(source) or source.flags & RANDOM or among.low is not constant(1):
        return None
    test, body = unwrapped(loop.body)
    member = item(sample, among.at)
    factor = body if test is TRUE else if_(test, body, 1)
    [rest] = rewritten([factor], {member: constant(symbol(Dummy("member")))})
    if among.high is not size or rest.flags & RANDOM or among.name in symbols_in([rest]):
        return None
    return rewritten([factor], {member: variable(source)})[0], size
