"""Loops over a general range whose whole distribution is known, and not only their moments."""

from collections.abc import Sequence
from typing import NamedTuple

from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Truth, Whole, compare, every, negate, some, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Dummy, Number, Symbol, replaced, symbol
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import has_pieces, overlaid
from exactprob.algebra.summands import line
from exactprob.calculus.elimination import total
from exactprob.calculus.integrands import Integrand, requiring
from exactprob.calculus.regions import Region
from exactprob.inference.counting.sections import Cutter
from exactprob.inference.counting.uses import is_alone, position
from exactprob.inference.counting.windows import along_a_chain
from exactprob.laws.draw_counts import Matches
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Element, Sample, unnamed
from exactprob.model.comprehensions import as_run
from exactprob.model.expression import LAZY, RANDOM, TRUE, Apply, Expr, apply, constant, is_negation
from exactprob.model.loops import (
    KEPT,
    MEMBER,
    WHEN,
    IndexedDraws,
    IndexRange,
    Loop,
    missing,
    symbols_in,
)
from exactprob.model.sampling import each
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw


def with_known_loops(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    """Each such statistic as a variable, if nothing else is read off its samples."""
    for node in list(walk(roots, lambda node: node.flags & LAZY)):
        if not (isinstance(node, Apply) and node.op in (bags.SUM, bags.LARGEST, bags.SMALLEST)):
            continue
        source = unnamed(node.args[0])
        loop = source.args[0] if isinstance(source, Apply) and source.op is KEPT else source
        if not isinstance(loop, Loop):
            continue
        if node.op is bags.SUM and _picks(loop.body):
            found = _as_repeat(loop, rewritten(roots, {node: Element(Kind.NUMBER, None)}), ledger)
        elif len(loop.ranges) > 1 or not is_alone(node, roots):
            continue
        elif node.op is bags.SUM:
            found = _matches(loop, ledger)
            found = along_a_chain(loop, ledger) if found is None else found
        else:
            found = _outermost_hit(loop, node.op is bags.LARGEST, ledger.domain)
        if found is not None:
            return with_known_loops(rewritten(roots, {node: found}), ledger)
    return roots


def _matches(loop: Loop, ledger: Ledger) -> Expr | None:
    """count(Hats[i] = i), or count(Left[i] = Right[i]), in draws from a range."""
    [among], body = loop.ranges, loop.body
    if not (isinstance(body, Apply) and body.op is ops.NUMBER) or among.high.flags & RANDOM:
        return None
    test, is_match = body.args[0], True
    while is_negation(test):
        test, is_match = test.args[0], not is_match
    if not (isinstance(test, Apply) and test.op in (ops.EQUAL, ops.COMPARISONS["!="])):
        return None
    picks = [side for side in test.args if _picked_from(side) is not None]
    samples = [_picked_from(pick) for pick in picks]
    if not samples or len(set(samples)) < len(samples) or any(s is None for s in samples):
        return None
    urns = {fixed_value(sample.args[1]) for sample in samples if sample is not None}
    if len(urns) > 1:
        return None
    [urn] = urns
    runs: list[tuple[Expr, Number, Number]] = [
        (side.args[1], 1, fixed_value(side.args[0].args[0]))
        if side in set(picks)
        else (side, urn.low, urn.high)
        for side in test.args
    ]
    low, high = fixed_value(among.low), fixed_value(among.high)
    needs = [c for pick in picks for c in bags.enough(fixed_value(pick.args[0].args[0]), urn)]
    ledger.narrow(every(needs))
    if not all(_stays_within(*run, among, ledger.domain) for run in runs):
        return None
    if not ledger.domain.plainly(compare(high, ">=", low - 1)):
        return None
    count = Draw(constant(ByFormula(Matches(high - low + 1, urn.counts[0]))), "matches")
    return count if is_match == (test.op is ops.EQUAL) else constant(high - low + 1) - count


def _picked_from(node: Expr) -> Sample | None:
    sample = unnamed(node.args[0]) if isinstance(node, Apply) and node.op is ops.ITEM else None
    if not isinstance(sample, Sample) or any(arg.flags & RANDOM for arg in sample.args):
        return None
    return sample if isinstance(fixed_value(sample.args[1]), bags.NumberedUrn) else None


def _stays_within(
    place: Expr, least: Number, most: Number, among: IndexRange, domain: Domain
) -> bool:
    """Whether it moves one step at a time with the index, and stays between these."""
    formula = position(place)
    slope, offset = (None if formula is None else line(formula, among.name)) or (0, 0)
    ends = [slope * fixed_value(end) + offset for end in (among.low, among.high)]
    inside = every(c for end in ends for c in (compare(end, ">=", least), compare(end, "<=", most)))
    return slope in (1, -1) and domain.plainly(inside) is True


def _outermost_hit(loop: Loop, is_last: bool, domain: Domain) -> Expr | None:
    """The last position that passes a test is distributed as the first, counted from the end."""
    [among], body = loop.ranges, loop.body
    if not (isinstance(body, Apply) and body.op in (ops.IF, WHEN) and body.args[1] is among.at):
        return None
    hits = as_run(body.args[0], among)
    if hits is None or among.name in symbols_in(body.args[2:]):
        return None
    if body.op is WHEN:
        otherwise = missing(among.at, "an empty collection has no highest or lowest member")
    else:
        otherwise, end = body.args[2], fixed_value(among.low if is_last else among.high)
        filler = position(otherwise)
        if filler is None or not domain.plainly(compare(filler, "<=" if is_last else ">=", end)):
            return None
    passed = apply(bags.FIRST, hits) - 1
    found = among.high - passed if is_last else among.low + passed
    return apply(ops.IF, passed <= among.high - among.low, found, otherwise)


def _picks(*roots: Expr) -> list[Expr]:
    return [node for node in walk(roots) if isinstance(node, Apply) and node.op is MEMBER]


def _as_repeat(loop: Loop, others: Sequence[Expr], ledger: Ledger) -> Expr | None:
    """A sum over indexed draws of one law, each of which is read once, is a sum over a `repeat`."""
    [pick, *more] = _picks(loop.body)
    draws, test, term = pick.args[0], TRUE, loop.body
    assert isinstance(draws, IndexedDraws)
    if isinstance(term, Apply) and term.op is ops.IF and term.args[2] is constant(0):
        test, term = (TRUE, term) if term.args[0].flags & RANDOM else term.args[:2]
    law, blank = draws.args[0], Element(*pick.signature)
    indices = {one.name for one in (*loop.ranges, *draws.ranges)}
    if more or not indices.isdisjoint(symbols_in([law, *rewritten([term], {pick: blank})])):
        return None
    if any(part.flags & RANDOM for part in (*pick.args[1:], *loop.args[1:])):
        return None
    Cutter(ledger).require_samples([loop])
    region = Region(ledger.domain.constraints)
    own = _Reach.of(pick, loop.ranges, test)
    if own.can(negate(draws.has(own.indices)), region) or own.repeats_itself(region):
        return None
    outer = [node for node in walk(others) if isinstance(node, Loop)]
    for other in (other for other in _picks(*others) if other.args[0] is draws):
        ranges = [one for o in outer if other in set(walk([o.body])) for one in o.ranges]
        if any(i.flags & RANDOM for i in other.args[1:]) or own.meets(
            _Reach.of(other, ranges), region
        ):
            return None
    cases = total(Integrand(requiring(own.guard), free=dict.fromkeys(own.names, True)), region)
    size = overlaid(cases, region)
    if has_pieces(size):
        return None
    return apply(
        bags.SUM, each(Sample(constant(size), law), lambda x: rewritten([term], {pick: x})[0])
    )


class _Reach(NamedTuple):
    """The indices that a pick has, as some names run over the whole numbers that meet a guard."""

    indices: list[Number]
    names: list[Symbol]
    guard: Truth

    @classmethod
    def of(cls, pick: Expr, ranges: Sequence[IndexRange], test: Expr = TRUE) -> "_Reach":
        fixed = [one for one in ranges if not (one.low.flags | one.high.flags) & RANDOM]
        guard = every([*(one.bounds() for one in fixed), fixed_value(test)])
        return cls(list(map(fixed_value, pick.args[1:])), [one.name for one in ranges], guard)

    def can(self, truth: Truth, region: Region) -> bool:
        wholes = region.narrowed(*(Whole(symbol(name)) for name in self.names))
        return next(split(every([self.guard, truth]), wholes), None) is not None

    def _afresh(self) -> "_Reach":
        new = {name: symbol(Dummy(str(name))) for name in self.names}
        names = [name.bare_symbols[0] for name in new.values()]
        return _Reach([replaced(i, new) for i in self.indices], names, truth_at(self.guard, new))

    def _shares(self, other: "_Reach", also: Truth, region: Region) -> bool:
        same = (compare(a, "=", b) for a, b in zip(self.indices, other.indices, strict=True))
        both = _Reach([], [*self.names, *other.names], every([self.guard, other.guard]))
        return both.can(every([*same, also]), region)

    def meets(self, other: "_Reach", region: Region) -> bool:
        return self._shares(other._afresh(), True, region)

    def repeats_itself(self, region: Region) -> bool:
        twin = self._afresh()
        pairs = zip(self.names, twin.names, strict=True)
        return self._shares(
            twin, some(compare(symbol(a), ">", symbol(b)) for a, b in pairs), region
        )
