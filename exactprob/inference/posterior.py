"""Distributions under a condition: the tuned engine's front door."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.errors import UndefinedError
from exactprob.inference import guards
from exactprob.inference.finite import Evidence, Weights, evidence, product, weigh_finite
from exactprob.inference.lowering.driver import weigh_lowered
from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, Apply, Expr
from exactprob.model.processes import NEVER
from exactprob.model.states import State
from exactprob.model.variables import Draw


def weigh(targets: Sequence[Expr], given: Evidence, domain: Domain, trim: bool = False) -> Weights:
    """With `trim`, the weights of targets give their distribution but not the condition's chance."""
    if _is_lazy(targets, given):
        return weigh_lowered(targets, given, domain, None)
    return weigh_finite(targets, given, domain, trim=trim)


def _is_lazy(targets: Sequence[Expr], given: Evidence) -> bool:
    return any(node.flags & LAZY for node in (*targets, *given.events))


def require_possible(mass: Number, given: Evidence, domain: Domain) -> None:
    """Refuse a condition of probability 0, and note where a symbol could make it so."""
    if type(mass) is int and mass:
        return
    if domain.decide(compare(mass, "=")):
        raise UndefinedError(
            f"the condition ({given.as_event()!r}) has probability 0, so the answer is undefined"
        )
    domain.nonzero(mass)


def joint(
    targets: Sequence[Expr], given: Evidence, domain: Domain
) -> dict[tuple[State, ...], Number]:
    """The probability of each outcome of the targets. Impossible ones may be left out."""
    weights = weigh(targets, given, domain, trim=True)
    total = sum(weights.cells.values())
    require_possible(weights.number(total) if weights.atoms else total, given, domain)
    if not weights.atoms:
        # With no condition, the weights have a total that is known beforehand.
        is_whole = weights.scales and not (given.findings or given.events)
        expected = product(weights.scales) if is_whole else total
        guards.distribution(weights.cells.values(), expected, domain)
    if weights.atoms or not weights.scales:
        return {states: weights.number(w, total) for states, w in weights.cells.items()}
    return {states: Fraction(w, total) for states, w in weights.cells.items()}


def probability(event: Expr, given: Expr, domain: Domain) -> Number:
    condition = evidence(given)
    if len(evidence(event).findings) > 1:  # as findings they cut the network; as a target, not
        mass = weigh([], condition, domain, trim=True).mass()
        require_possible(mass, condition, domain)
        return divide(weigh([], evidence(given & event), domain, trim=True).mass(), mass)
    if _is_lazy([event], condition):
        return joint([event], condition, domain).get((True,), 0)
    return _moments(event, condition, domain, 1)[0]


def _moments(value: Expr, given: Evidence, domain: Domain, highest: int) -> list[Number]:
    """E(value), E(value^2), and so on."""
    if _is_lazy([value], given):

        def powers(cells: dict[tuple[State, ...], Number]) -> dict[Hashable, Number]:
            if (NEVER,) in cells:
                raise UndefinedError("that time may never come; add the condition ever(...)")
            return {k: sum(p * x**k for (x,), p in cells.items()) for k in range(highest + 1)}

        mass, *tops = weigh_lowered([value], given, domain, powers).cells.values()
        require_possible(mass, given, domain)
        return [divide(top, mass) for top in tops]
    weights = weigh_finite([value], given, domain, trim=True)
    total = sum(weights.cells.values())
    require_possible(weights.number(total), given, domain)
    cells = [(state, weight) for (state,), weight in weights.cells.items() if weight != 0]
    if all(isinstance(state, int) for state, _ in cells):
        sums = (sum(weight * state**k for state, weight in cells) for k in range(1, highest + 1))
        return [weights.number(top, total) for top in sums]
    numbers = [(state, weights.number(weight)) for state, weight in cells]
    sums = (sum(weight * state**k for state, weight in numbers) for k in range(1, highest + 1))
    return [divide(top, weights.number(total)) for top in sums]


def expectation(value: Expr, given: Expr, domain: Domain) -> Number:
    condition = evidence(given)
    return sum(_moments(term, condition, domain, 1)[0] for term in summands(value))


def summands(value: Expr) -> list[Expr]:
    """Terms whose means add up to this one's, so that the sum needs no distribution."""
    terms: list[Expr] = []
    opened: set[Expr] = set()
    stack = [value]
    while stack:
        node = stack.pop()
        is_sum = isinstance(node, Apply) and node.op is ops.ADD
        if node not in opened and (is_sum or (isinstance(node, Draw) and node.is_definition)):
            opened.add(node)
            stack += node.args
        else:
            terms.append(node)
    return terms


def variance(value: Expr, given: Expr, domain: Domain) -> Number:
    mean, square = _moments(value, evidence(given), domain, 2)
    return square - mean * mean
