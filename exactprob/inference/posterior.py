"""Distributions under a condition: the tuned engine's front door."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import Pieces, piecewise
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, divide, has
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces
from exactprob.errors import InputError, OpenSymbolError, UndefinedError
from exactprob.inference import invariants
from exactprob.inference.finite import Evidence, Weights, evidence, product, weigh_finite
from exactprob.libraries import Deferred
from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, RANDOM, TRUE, Apply, Expr, apply, as_number, constant
from exactprob.model.loops import Loop
from exactprob.model.states import State
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw

if TYPE_CHECKING:
    from exactprob.inference.counting import linearity, samples, sections
    from exactprob.inference.endless import averages
else:
    samples = Deferred("exactprob.inference.counting.samples")
    linearity = Deferred("exactprob.inference.counting.linearity")
    sections = Deferred("exactprob.inference.counting.sections")
    averages = Deferred("exactprob.inference.endless.averages")

__all__ = ["averages", "samples"]

T = TypeVar("T")


def _by_either_engine(
    targets: Sequence[Expr],
    given: Evidence,
    ledger: Ledger,
    finite: Callable[[Sequence[Expr], Evidence], T],
    endless: Callable[["averages.Posterior"], T],
) -> T:
    """The calculus takes what is not finite, and what comes in pieces by the values of symbols."""
    if not any(node.flags & LAZY for node in (*targets, *given.events)):
        try:
            return finite(targets, given)
        except OpenSymbolError as error:
            if error.condition is None:
                raise
    elif lowered := _as_finite([*targets, given.as_event()], ledger):
        with suppress(UndefinedError):  # the calculus then says why, in the question's own words
            return finite(lowered[:-1], evidence(lowered[-1]))
    return endless(averages.Posterior(targets, given, ledger))


def _as_finite(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr] | None:
    """With their samples' statistics as variables, if nothing endless is then left."""
    nodes = walk(roots, lambda node: node.flags & LAZY)
    if any(node.is_process for node in nodes):
        return None
    lowered = samples.lower_samples(roots, ledger)
    return None if any(root.flags & LAZY for root in lowered) else lowered


def weigh(targets: Sequence[Expr], given: Evidence, ledger: Ledger, trim: bool = False) -> Weights:
    """With `trim`, the weights of targets give their distribution but not the condition's chance."""
    return _by_either_engine(
        targets,
        given,
        ledger,
        lambda parts, seen: weigh_finite(parts, seen, ledger, trim=trim),
        lambda posterior: Weights(posterior.chances(), (), ()),
    )


def require_possible(mass: Number, given: Evidence, ledger: Ledger) -> None:
    """Refuse a condition of probability 0, and note where a symbol could make it so."""
    if type(mass) is int and mass:
        return
    if ledger.domain.decide(compare(mass, "=")):
        raise UndefinedError(
            f"the condition ({given.as_event()!r}) has probability 0, so the answer is undefined"
        )
    ledger.nonzero(mass)


def joint(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger
) -> dict[tuple[State, ...], Number]:
    """The probability of each outcome of the targets. Impossible ones may be left out."""
    return _by_either_engine(
        targets,
        given,
        ledger,
        lambda parts, seen: _finite_joint(parts, seen, ledger),
        lambda posterior: posterior.distribution(),
    )


def _finite_joint(
    targets: Sequence[Expr], given: Evidence, ledger: Ledger
) -> dict[tuple[State, ...], Number]:
    weights = weigh_finite(targets, given, ledger, trim=True)
    total = sum(weights.cells.values())
    require_possible(weights.number(total) if weights.atoms else total, given, ledger)
    if not weights.atoms:
        # With no condition, the weights have a total that is known beforehand.
        is_whole = weights.scales and not (given.findings or given.events)
        expected = product(weights.scales) if is_whole else total
        invariants.distribution(weights.cells.values(), expected, ledger.domain)
    if weights.atoms or not weights.scales:
        return {states: weights.number(w, total) for states, w in weights.cells.items()}
    return {states: Fraction(w, total) for states, w in weights.cells.items()}


def _by_positions(
    measure: Callable[[Expr, Expr, Ledger], Number], target: Expr, given: Expr, ledger: Ledger
) -> Number:
    """In pieces, if it turns on the order of positions such as i and n - 1."""
    if not (target.flags | given.flags) & LAZY:
        return measure(target, given, ledger)
    roots = samples.without_loops([target, given], ledger)
    if measure is _probability and samples.holds(roots, Loop):
        roots = linearity.with_small_counts(roots, ledger, _mean_by_positions)
    if not samples.may_need_cutting(roots):
        return measure(roots[0], roots[1], ledger)
    return sections.case_by_case(roots, ledger, lambda cut, case: measure(cut[0], cut[1], case))


def probability(event: Expr, given: Expr, ledger: Ledger) -> Number:
    if (event.flags | given.flags) & LAZY and samples.has_random_positions([event, given]):
        return expectation(as_number(event), given, ledger)
    return _by_positions(_probability, event, given, ledger)


def _probability(event: Expr, given: Expr, ledger: Ledger) -> Number:
    return _by_either_engine(
        [event],
        evidence(given),
        ledger,
        lambda parts, seen: _finite_probability(parts[0], seen, ledger),
        lambda posterior: posterior.probability(lambda holds: holds),
    )


def _finite_probability(event: Expr, given: Evidence, ledger: Ledger) -> Number:
    if len(evidence(event).findings) < 2:
        return _finite_moments(event, given, ledger, 1)[0]
    # As findings they cut the network, which they would not as a target.
    try:
        mass = weigh_finite([], given, ledger, trim=True).mass()
        require_possible(mass, given, ledger)
        both = evidence(apply(ops.AND, given.as_event(), event))
        return divide(weigh_finite([], both, ledger, trim=True).mass(), mass)
    except InputError:  # each may need an unknown row that their ratio does not
        return _finite_moments(event, given, ledger, 1)[0]


def _moments(value: Expr, given: Evidence, ledger: Ledger, highest: int) -> list[Number]:
    """E(value), E(value^2), and so on."""
    return _by_either_engine(
        [value],
        given,
        ledger,
        lambda parts, seen: _finite_moments(parts[0], seen, ledger, highest),
        lambda posterior: [posterior.moment(order + 1) for order in range(highest)],
    )


def _finite_moments(value: Expr, given: Evidence, ledger: Ledger, highest: int) -> list[Number]:
    weights = weigh_finite([value], given, ledger, trim=True)
    total = sum(weights.cells.values())
    require_possible(weights.number(total), given, ledger)
    cells = [(state, weight) for (state,), weight in weights.cells.items() if weight != 0]
    if all(isinstance(state, int) for state, _ in cells):
        sums = (sum(weight * state**k for state, weight in cells) for k in range(1, highest + 1))
        return [weights.number(top, total) for top in sums]
    numbers = [(state, weights.number(weight)) for state, weight in cells]
    sums = (sum(weight * state**k for state, weight in numbers) for k in range(1, highest + 1))
    return [divide(top, weights.number(total)) for top in sums]


def _mean_by_positions(value: Expr, ledger: Ledger) -> Number:
    return _by_positions(_expectation, value, TRUE, ledger)


def expectation(value: Expr, given: Expr, ledger: Ledger) -> Number:
    is_sum = value.flags & LAZY and samples.has_general_sums(value)
    found = linearity.expectation(value, given, ledger, _mean_by_positions) if is_sum else None
    if found is not None:
        return found
    return _by_positions(_expectation, value, given, ledger)


def _expectation(value: Expr, given: Expr, ledger: Ledger) -> Number:
    condition = evidence(given)
    terms = summands(value)
    if len(terms) > 1 and (value.flags | given.flags) & LAZY:
        # Terms with no finite mean may still have a sum that has one.
        trial = Ledger(ledger.domain)
        with suppress(UndefinedError):
            means = [_moments(term, condition, trial, 1)[0] for term in terms]
            if not (trial.domain.supposed or any(has(mean, Infinity()) for mean in means)):
                ledger.absorb(trial.domain)
                return sum(means)
        terms = [value]
    return sum(_moments(term, condition, ledger, 1)[0] for term in terms)


def summands(value: Expr) -> list[Expr]:
    """Terms whose means add up to this one's, so that the sum needs no distribution."""
    terms: list[Expr] = []
    opened: set[tuple[Expr, Expr]] = set()
    stack = [(value, constant(1))]
    while stack:
        node, scale = stack.pop()
        inner, factor = _without_factor(node)
        factor = _times(scale, factor)
        is_sum = isinstance(inner, Apply) and inner.op is ops.ADD
        is_name = isinstance(inner, Draw) and inner.is_definition
        if (inner, factor) not in opened and (is_sum or is_name):
            opened.add((inner, factor))
            stack += [(part, factor) for part in inner.args]
        else:
            terms.append(_times(scale, node))
    return terms


def _without_factor(node: Expr) -> tuple[Expr, Expr]:
    """A value as something random, times a constant."""
    factor = constant(1)
    while isinstance(node, Apply):
        random = [part for part in node.args if part.flags & RANDOM]
        if len(random) != 1:
            break
        if node.op is ops.NEGATE:
            factor = -factor
        elif node.op is ops.MULTIPLY:
            factor = reduce(_times, (part for part in node.args if part is not random[0]), factor)
        elif (
            node.op is ops.DIVIDE and node.args[0] is random[0] and node.args[1] is not constant(0)
        ):
            factor = factor / node.args[1]
        else:
            break
        node = random[0]
    return node, factor


def _times(factor: Expr, value: Expr) -> Expr:
    if factor is constant(1):
        return value
    if value is constant(1):
        return factor
    return -value if factor is constant(-1) else factor * value


def variance(value: Expr, given: Expr, ledger: Ledger) -> Number:
    is_sum = value.flags & LAZY and samples.has_general_sums(value)
    found = linearity.variance(value, given, ledger, _mean_by_positions) if is_sum else None
    if found is not None:
        return found
    return _by_positions(_variance, value, given, ledger)


def _variance(value: Expr, given: Expr, ledger: Ledger) -> Number:
    mean, square = _moments(value, evidence(given), ledger, 2)
    if not has(square, Infinity()):
        return square - mean * mean
    cases = [
        (
            every(part.constraints),
            infinity() if has(second, Infinity()) else second - first * first,
        )
        for cell, second in by_branch(square, Domain(), Pieces)
        for part, first in by_branch(mean, cell, Pieces)
    ]
    return in_pieces(piecewise(cases), ledger.domain)
