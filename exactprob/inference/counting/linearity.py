"""The mean of a sum is the sum of the means, also where the number of terms is a symbol.

A polynomial in sums is multiplied out into terms, each a sum over some indices. Var(sum of X[i]) has
the term X[i]*X[j], over i and j. The mean of a term depends on the order of the positions that it
reads, so it is found once for each order, and the calculus adds it up over the indices there.
(Ross, "A First Course in Probability", chapter 7, does this by hand.)
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.balls import Infinity
from exactprob.algebra.branches import Case
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Whole, compare, every
from exactprob.algebra.formula import Dummy, Number, divide, has, symbol
from exactprob.algebra.ledger import Ledger, Provided, with_provisos
from exactprob.algebra.pieces import in_pieces, overlaid
from exactprob.algebra.summands import substitute
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.errors import OpenSymbolError, OutOfReachError
from exactprob.inference.counting import products, random_positions
from exactprob.inference.counting.sections import Cutter, take_on
from exactprob.inference.counting.symmetry import with_ends_as_extremes, with_one_draw_fixed
from exactprob.inference.counting.uses import is_alone, plain_count, uses_in
from exactprob.inference.endless.masses import ratio
from exactprob.laws.discrete import Integers
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Element, NumberedUrn, Sample, Urn, is_urn, unnamed
from exactprob.model.comprehensions import as_loop
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    SYMBOLIC,
    TRUE,
    Apply,
    Const,
    Expr,
    any_of,
    apply,
    as_number,
    calculate,
    constant,
    operands,
)
from exactprob.model.laws import Law, law_of
from exactprob.model.loops import MEMBER, IndexRange, Loop, symbols_in
from exactprob.model.operations import Op
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw

MeanOf = Callable[[Expr, Ledger], Number]  # for a value with no sum left to open
_FEW_VALUES = 12  # are as quick to list as to sum over
_HIGHEST_POWER = 4


class _Product(NamedTuple):
    """A value, summed over some indices."""

    value: Expr
    ranges: tuple[IndexRange, ...] = ()


def expectation(value: Expr, given: Expr, ledger: Ledger, mean_of: MeanOf) -> Number | None:
    """None if this is not the way to find it."""
    if given is TRUE and (mean := products.expectation(value, ledger, mean_of)) is not None:
        return mean
    means = _moments(value, 1, given, ledger, mean_of) if _applies(value, given) else None
    return None if means is None else means[0]


def variance(value: Expr, given: Expr, ledger: Ledger, mean_of: MeanOf) -> Number | None:
    """None if this is not the way to find it."""
    if given is TRUE and (spread := products.variance(value, ledger, mean_of)) is not None:
        return spread
    if not _applies(value, given):
        return None
    if given is not TRUE or _random_size(value) is not None or random_positions.find([value]):
        means = _moments(value, 2, given, ledger, mean_of)
        return None if means is None else in_pieces(means[1] - means[0] ** 2, ledger.domain)
    # As covariances, the pairs of independent terms drop out before they are summed.
    trial = Ledger(ledger.domain)
    [value] = rewritten([value], _by_formulas(value))
    pairs = itertools.combinations_with_replacement(range(len(_products(value))), 2)
    terms = [(_products(value)[a], _products(value)[b], 1 if a == b else 2) for a, b in pairs]
    try:
        adder = _Adder(value, trial, mean_of)
        found = adder.total(
            (guard, times * part) for a, b, times in terms for guard, part in adder.cases(a, b)
        )
    except (OutOfReachError, OpenSymbolError):
        return None
    ledger.absorb(trial.domain)
    return found


def _moments(
    value: Expr, order: int, given: Expr, ledger: Ledger, mean_of: MeanOf
) -> list[Number] | None:
    trial = Ledger(ledger.domain)
    powers = [value if power == 1 else value**power for power in range(1, order + 1)]
    try:
        if random_positions.find([given]):
            mass = _mean(as_number(given), trial, mean_of)
        else:
            mass = mean_of(as_number(given), trial)
        if mass == 0:  # the condition may still observe a density
            return None
        means = [
            _mean(apply(ops.IF, given, power, constant(0)), trial, mean_of) for power in powers
        ]
    except (OutOfReachError, OpenSymbolError):
        return None
    ledger.absorb(trial.domain)
    if mass == 1:
        return means
    shares = (
        ratio({0: mean}, {0: mass}, Region(ledger.domain.constraints), ledger) for mean in means
    )
    return [share for share in shares if share is not None] or None


def with_small_counts(roots: Sequence[Expr], ledger: Ledger, mean_of: MeanOf) -> Sequence[Expr]:
    """A count that never passes 2 as a variable, since its first moments then fix its law."""
    counts = (node for node in _lazy_nodes(roots) if _is_count(node) and is_alone(node, roots))
    for count in (node for node in counts if not _has_index(node)):
        trial = Ledger(ledger.domain)
        with suppress(OutOfReachError, OpenSymbolError):
            one, square = (_mean(power, trial, mean_of) for power in (count, count**2))
            two = in_pieces(divide(square - one, 2), trial.domain)
            is_small = two == 0 or (
                len(_products(count)[0].ranges) == 1
                and in_pieces(_mean(count**3, trial, mean_of) - one - 6 * two, trial.domain) == 0
            )
            if is_small:
                ledger.absorb(trial.domain)
                law = law_of([(0, 1 - one + two), (1, one - 2 * two), (2, two)])
                return rewritten(roots, {count: Draw(constant(law), None)})
    return roots


def _is_count(node: Expr) -> bool:
    loop = unnamed(node.args[0]) if isinstance(node, Apply) and node.op is bags.SUM else None
    body = loop.body if isinstance(loop, Loop) else None
    if isinstance(body, Apply) and body.op is ops.IF and body.args[2] is constant(0):
        body = body.args[1]
    return isinstance(body, Apply) and body.op is ops.NUMBER and body.args[0].kind is Kind.EVENT


def _applies(value: Expr, given: Expr) -> bool:
    """Whether it has sums whose joint distribution would be out of reach, or slow to find."""
    if any(node.is_process for node in _lazy_nodes([value, given])):
        return False
    if random_positions.find([value, given]):
        return True
    if not (sums := list(dict.fromkeys(_sums(value)))):
        return False
    nodes = _lazy_nodes(sums)
    if any(isinstance(node, Loop) for node in nodes):
        return _is_regular(nodes)
    uses = uses_in([value])
    if with_one_draw_fixed([value, given]) is not None:
        return False
    for sample in (node for node in nodes if isinstance(node, Sample)):
        size, source = sample.args
        is_by_formula = size.flags & (SYMBOLIC | LAZY) or source.flags & LAZY
        inputs = [node for use in (uses[sample] or {}).values() for node in use.inputs]
        if uses[sample] is None or any(isinstance(node, Sample) for node in _lazy_nodes(inputs)):
            return True
        if is_by_formula and (is_urn(source) or len(uses[sample] or ()) > 1):
            return sample not in set(_lazy_nodes([given])) or is_urn(source)
    return False


def _lazy_nodes(roots: Sequence[Expr]) -> list[Expr]:
    return list(walk(roots, lambda node: node.flags & LAZY))


def _is_regular(nodes: Sequence[Expr]) -> bool:
    """Not so for `rank(Cards[i]) = i mod 13` on plain numbers, which is quicker written out."""
    loops = [node for node in nodes if isinstance(node, Loop)]
    ends = (end for loop in loops for one in loop.ranges for end in (one.low, one.high))
    sizes = [*ends, *(node.args[0] for node in nodes if isinstance(node, Sample))]
    if any(size.flags & RANDOM for size in sizes) or not all(
        isinstance(n, Dummy) for n in symbols_in(sizes)
    ):
        return True
    picks: dict[Expr, Expr] = {
        n: Element(*n.signature) for n in nodes if isinstance(n, Apply) and n.op in _BY_POSITION
    }
    if not any(_has_index(rewritten([loop.body], picks)[0]) for loop in loops):
        return True
    is_nested = any(map(_has_index, loops))
    return not is_nested and all(_as_range(node) for node in nodes if isinstance(node, Sample))


def _has_index(value: Expr) -> bool:
    return any(isinstance(name, Dummy) for name in symbols_in([value]))


_BY_POSITION = (ops.ITEM, bags.SLICE, MEMBER)


def _sums(value: Expr) -> Iterator[Expr]:
    """The sums in which a value is a polynomial."""
    parts: list[Expr] = [value]
    seen = set(parts)
    for node in parts:
        inner = [part for part in _polynomial_parts(node) if part.flags & LAZY and part not in seen]
        seen.update(inner)
        parts += inner
        if isinstance(node, Apply) and node.op is bags.SUM and as_loop(node.args[0]) is not None:
            yield node


def _polynomial_parts(node: Expr) -> Sequence[Expr]:
    if unnamed(node) is not node:
        return node.args
    if not isinstance(node, Apply):
        return ()
    if node.op in (ops.ADD, ops.NEGATE, ops.MULTIPLY):
        return node.args
    is_power = node.op is ops.POWER and 0 < (plain_count(node.args[1]) or 0) <= _HIGHEST_POWER
    return node.args[:1] if is_power or node.op is ops.DIVIDE else ()


def _products(value: Expr) -> list[_Product]:
    """Terms that add up to the value. Each call gives its sums new indices."""
    node = unnamed(value)
    if isinstance(node, Apply) and node.op is ops.IF and node.args[2] is constant(0):
        inner = _products(node.args[1])
        return [t._replace(value=apply(ops.IF, node.args[0], t.value, constant(0))) for t in inner]
    if not isinstance(node, Apply) or next(_sums(node), None) is None:
        return [_Product(value)]
    if node.op is bags.SUM and (loop := as_loop(node.args[0])) is not None:
        return [_Product(t.value, (*loop.ranges, *t.ranges)) for t in _products(loop.body)]
    if node.op is ops.ADD:
        terms = [term for part in operands(ops.ADD, node) for term in _products(part)]
        plain = [term.value for term in terms if not term.ranges]
        together = [_Product(calculate(ops.ADD, *plain))] if plain else []
        return [*together, *(term for term in terms if term.ranges)]
    if node.op in (ops.NEGATE, ops.DIVIDE):
        inner = _products(node.args[0])
        return [t._replace(value=apply(node.op, t.value, *node.args[1:])) for t in inner]
    factors = node.args if node.op is ops.MULTIPLY else node.args[:1] * fixed_value(node.args[1])
    return [
        _Product(
            calculate(ops.MULTIPLY, *(term.value for term in chosen)),
            tuple(one for term in chosen for one in term.ranges),
        )
        for chosen in itertools.product(*map(_products, factors))
    ]


def _mean(value: Expr, ledger: Ledger, mean_of: MeanOf) -> Number:
    if found := random_positions.find([value]):
        return _over_positions(value, *found, ledger, mean_of)
    if (size := _random_size(value)) is not None:
        return _given_size(value, size, ledger, mean_of)
    [value] = rewritten([value], _by_formulas(value))
    value = with_ends_as_extremes(value)
    adder = _Adder(value, ledger, mean_of)
    return adder.total(case for term in _products(value) for case in adder.cases(term))


def _over_positions(
    value: Expr, place: Expr, size: Expr, ledger: Ledger, mean_of: MeanOf
) -> Number:
    def summed(part: Expr) -> Number:
        means = (
            _mean(term, ledger, mean_of) if _applies(term, TRUE) else mean_of(term, ledger)
            for term in random_positions.terms(part, place, size)
        )
        return in_pieces(sum(means), ledger.domain)

    if summed(constant(1)) != 1:
        raise OutOfReachError("this position may lie outside the collection")
    return summed(value)


class _Adder:
    def __init__(self, value: Expr, ledger: Ledger, mean_of: MeanOf) -> None:
        self.ledger, self.mean_of = ledger, mean_of
        self.known: dict[Expr, Provided[Number]] = {}
        self.cutter = Cutter(ledger)
        self.cutter.require_samples([value, *(term.value for term in _products(value))])

    def total(self, cases: Iterable[Case]) -> Number:
        return overlaid(list(cases), Region(self.ledger.domain.constraints))

    def cases(self, *terms: _Product) -> Iterator[Case]:
        """Values that add up to one term's mean, or two terms' covariance, where their guards hold."""
        ranges = [one for term in terms for one in term.ranges]
        free = {one.name: True for one in ranges}
        outside = Region(self.ledger.domain.constraints)
        everywhere = outside.narrowed(*(Whole(symbol(name)) for name in free))
        for region in split(every(one.bounds() for one in ranges), everywhere):
            for cell, values in self.cutter.cases([term.value for term in terms], region):
                weight = self._mean_in(calculate(ops.MULTIPLY, *values), cell)
                if len(values) > 1:
                    weight -= self._mean_in(values[0], cell) * self._mean_in(values[1], cell)
                if weight != 0:
                    factors = [*requiring(cell.beyond(everywhere)), weighing(weight)]
                    yield from total(Integrand(factors, free=free), outside)

    def _mean_in(self, value: Expr, cell: Region) -> Number:
        limits.time_left()
        is_shared = not _has_index(value)
        if not is_shared or value not in self.known:
            domain = self.ledger.domain if is_shared else cell
            self.known[value] = with_provisos(domain, self.mean_of, value)
        found, provisos = self.known[value]
        if has(found, Infinity()):  # their sum may have a mean all the same
            raise OutOfReachError("a term of this sum has no finite mean")
        take_on(provisos, cell, self.ledger)
        return found


def _as_range(sample: Expr) -> tuple[int, int] | None:
    """The ends of its source, if that is a long list of consecutive numbers, all equally likely."""
    source = sample.args[1].value if isinstance(sample.args[1], Const) else None
    if not isinstance(source, Urn | Law) or len(source.states) <= _FEW_VALUES:
        return None
    low, amounts = source.states[0], source.counts if isinstance(source, Urn) else source.weights
    if type(low) is not int or set(amounts) != {1}:
        return None
    after = low + len(amounts)
    return (low, after - 1) if source.states == tuple(range(low, after)) else None


def _by_formulas(value: Expr) -> dict[Expr, Expr]:
    """Each sample from a long range, as one that the calculus sums over."""
    found: dict[Expr, Expr] = {}
    for node in walk([value], lambda node: node.flags & LAZY):
        if (
            isinstance(node, Sample)
            and not node.args[0].flags & RANDOM
            and (ends := _as_range(node))
        ):
            source = NumberedUrn(*ends) if is_urn(node.args[1]) else ByFormula(Integers(*ends))
            found[node] = Sample(node.args[0], constant(source), node.name)
    return found


def _random_size(value: Expr) -> Expr | None:
    ends = (end for term in _products(value) for one in term.ranges for end in (one.high, one.low))
    randoms = (node for node in walk(ends, lambda node: isinstance(node, Apply)))
    return next((n for n in randoms if n.flags & RANDOM and not isinstance(n, Apply)), None)


def _given_size(value: Expr, size: Expr, ledger: Ledger, mean_of: MeanOf) -> Number:
    """The mean for a general number of terms, and then its mean over that number."""
    name = Dummy(repr(size))
    if size.kind is not Kind.NUMBER:
        raise OutOfReachError("the number of terms in this sum depends on the terms")
    children = [node for node in walk([value]) if size in set(node.args)]
    [general] = rewritten([value], {size: constant(symbol(name))})
    causes = {node for node in walk([size]) if node.flags & RANDOM}
    if not causes.isdisjoint(walk([general])) or not all(map(_takes_symbol, children)):
        raise OutOfReachError("the number of terms in this sum depends on the terms")
    if mean_of(as_number(any_of(size % 1 != 0, size < 0)), ledger) != 0:
        raise OutOfReachError(f"{size!r} may not be a count")
    listed = [state for state in size.states or () if isinstance(state, int)]
    ends = (min(listed), max(listed)) if listed else (0, symbol(name))
    within = every([compare(symbol(name), ">=", ends[0]), compare(symbol(name), "<=", ends[1])])
    cell = Region(ledger.domain.constraints).narrowed(Whole(symbol(name)), within)
    inner = Ledger(cell)
    formula = _mean(general, inner, mean_of)
    take_on(inner.domain, cell, ledger)
    return mean_of(Apply(_AT, (constant(partial(_at, formula, name)), size)), ledger)


def _takes_symbol(node: Expr) -> bool:
    return isinstance(node, Apply | Sample | Loop)


def _at(formula: Number, name: Dummy, size: Number) -> Number:
    return substitute(formula, {name: size})


_AT = Op("at this size", lambda function, size: function(size))
