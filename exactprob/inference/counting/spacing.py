"""The spacing of a sum's values, which a continuity correction needs.

It is read off the sum's law. Where that is out of reach, it is the spacing of the terms.
"""

from contextlib import suppress

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import LimitError, OpenSymbolError, OutOfReachError
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.evaluate import evaluate
from exactprob.inference.finite import evidence
from exactprob.model import collections as bags, operations as ops
from exactprob.model.distributions import poisson, uniform
from exactprob.model.expression import LAZY, RANDOM, TRUE, Apply, Expr, apply, constant
from exactprob.model.loops import Loop
from exactprob.model.measures import Mean
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk

Lattice = tuple[Number, Number]  # one of the values, and the step between them


def grid(value: Expr, given: Expr, ledger: Ledger) -> Lattice | None:
    """None if the values are not evenly spaced."""
    loops = {
        node: loop
        for node in walk([value], lambda node: node.flags & LAZY and not isinstance(node, Loop))
        if isinstance(node, Apply) and node.op is bags.SUM
        if isinstance(loop := bags.unnamed(node.args[0]), Loop) and _values_of(loop.body)
    }
    if not loops:
        return _of_law(value, given, ledger)
    with (
        suppress(OutOfReachError, OpenSymbolError, LimitError),
        limits.time_limit(limits.SPACING_SECONDS),
    ):
        return _of_law(value, given, Ledger(ledger.domain))
    alike: dict[Expr, Expr] = {node: _spaced_like(loop, ledger) for node, loop in loops.items()}
    return _of_law(rewritten([value], alike)[0], TRUE, ledger)


def _of_law(value: Expr, given: Expr, ledger: Ledger) -> Lattice | None:
    return Posterior([value], evidence(given), ledger).grid()


def _values_of(term: Expr) -> list[Number]:
    """Empty if they cannot be listed."""
    if isinstance(term, Apply) and term.op is ops.NUMBER and term.args[0].kind is Kind.EVENT:
        return [0, 1]
    if isinstance(term, Apply) and term.op is ops.IF:
        first, second = map(_values_of, term.args[1:])
        return [*first, *second] if first and second else []
    return [state for state in term.states or () if isinstance(state, Number)]


def _spaced_like(loop: Loop, ledger: Ledger) -> Expr:
    """A variable on the grid of the loop's sum."""
    values = _values_of(loop.body)
    if any(end.flags & RANDOM for end in loop.args[1:]):
        values.insert(0, 0)  # a term may be absent
    start, step = _of_law(uniform(values), TRUE, ledger) or (values[0], 0)
    offset = (
        Mean(apply(bags.SUM, loop.with_body(constant(start)))) if 0 not in values else constant(0)
    )
    return constant(evaluate(offset, ledger)) + constant(step) * poisson(1)
