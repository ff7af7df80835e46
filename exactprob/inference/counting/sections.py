"""Cutting a sample into sections, so that each statistic covers whole sections.

The members of a sample are exchangeable, so only the lengths of the sections matter and not where
they lie. `sum(R[1..k])` beside `sum(R)` becomes two samples, of k and of n - k. With positions such
as i and j + 1, the domain is first cut into the cases in which their order is known.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from exactprob import limits
from exactprob.algebra.branches import either, piecewise
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import Truth, compare, every, formulas_in, negate, some
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    calls_in,
    has_dummy,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.pieces import in_pieces, plainest
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.rounding import Floor
from exactprob.calculus.regions import Region
from exactprob.errors import OpenSymbolError, OutOfReachError
from exactprob.inference.counting.symmetry import is_only_ranked
from exactprob.inference.counting.uses import FOLDS, Use, Uses, position, uses_in
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Sample, applied, element_of, is_urn
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    Apply,
    Expr,
    apply,
    calculate,
    constant,
)
from exactprob.model.loops import (
    IndexedDraws,
    IndexRange,
    Loop,
    is_missing,
    latest_picks,
    missing,
    symbols_in,
)
from exactprob.model.operations import Undefined
from exactprob.model.sampling import count, each, item
from exactprob.model.traversal import fixed_value, rewritten, walk

_Cut = tuple[Region, Sequence[Expr]]  # a part of the domain, and the roots there
_Span = tuple[Number, Number]  # the positions after the first of these, up to the second
_FEW_THINGS = 12  # are as quick to list as to rank


class Cutter:
    """Equal patterns of positions give the same nodes, so that their answers can be shared."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._few_members = cache(_few_members)
        self._finished: set[Expr] = set()

    def cases(self, roots: Sequence[Expr], region: Region) -> Iterator[_Cut]:
        limits.time_left()
        if not _has_loops(roots) and (picks := latest_picks(roots)):
            cells = self._by_indices(picks, roots, region)
        elif found := self.next_to_cut(roots):
            cells = self._by_positions(*found, roots, region)
        else:
            yield region, roots
            return
        for part, changed in cells:
            yield from self.cases(changed, part)

    def next_to_cut(self, roots: Sequence[Expr]) -> tuple[Sample, Uses] | None:
        if _has_loops(roots):
            return None
        for sample, uses in uses_in(roots).items():
            if uses and sample not in self._finished and _needs_cutting(sample, uses, roots):
                return sample, uses
        return None

    def require_samples(self, roots: Sequence[Expr]) -> None:
        """What the samples and loops ask of the symbols. That stays true once they are cut up."""
        for node in walk(roots, lambda node: node.flags & LAZY):
            for one in node.ranges if isinstance(node, Loop | IndexedDraws) else ():
                self.require_range(one)
        for name in _position_symbols(roots):
            if not isinstance(name, Dummy):
                self.ledger.suppose_whole(symbol(name))
        for sample in uses_in(roots):
            size, source = position(sample.args[0]), sample.args[1]
            if size is None:
                continue
            needs = list(laws.check_count(size, "the number of draws"))
            if not source.flags & RANDOM and is_urn(source):
                if isinstance(urn := fixed_value(source), Undefined):
                    raise urn.fail()
                needs += bags.enough(size, urn)
            self.ledger.narrow(every(c for c in needs if not has_dummy(formulas_in(c))))

    def require_range(self, among: IndexRange) -> None:
        """The n of 1..n is a count, and so a positive whole number."""
        for name in symbols_in([among.low, among.high]):
            if not isinstance(name, Dummy):
                self.ledger.suppose_whole(symbol(name))
        high = position(among.high)
        if among.low is constant(1) and isinstance(high, Formula) and not has_dummy([high]):
            self.ledger.narrow(high.as_atom is None or compare(high, ">=", 1))

    def _by_positions(
        self, sample: Sample, uses: Uses, roots: Sequence[Expr], region: Region
    ) -> Iterator[_Cut]:
        size = fixed_value(sample.args[0])
        ranked = is_only_ranked(sample, roots)
        cells: list[tuple[Region, dict[Expr, _Span], dict[Expr, Expr]]] = [(region, {}, {})]
        for node, use in uses.items():
            cells = [
                (part, spans | {node: found}, fixed)
                if isinstance(found, tuple)
                else (part, spans, fixed | {node: found})
                for cell, spans, fixed in cells
                for part, found in _located(node, use, size, cell)
            ]
        for cell, spans, fixed in cells:
            are_members = all(uses[node].is_member for node in spans)
            # A sum to the end can take an empty last section, so that needs no case of its own.
            tails = [node for node, span in spans.items() if span[1] == size]
            is_open = all(uses[node].op is bags.SUM and uses[node].keep is None for node in tails)
            ends = [end for span in spans.values() for end in (span[1:] if are_members else span)]
            last = [size] if tails and is_open else []
            for part, order in _orders([end for end in ends if end not in last], cell):
                order = _Order([*order.classes, *((end,) for end in last)])
                cut = self._members if are_members else self._sections
                found = cut(sample, {n: uses[n] for n in spans}, spans, order, ranked)
                yield part, _rewritten_through(roots, fixed | found)

    def _members(
        self, sample: Sample, uses: Uses, spans: dict[Expr, _Span], order: "_Order", ranked: bool
    ) -> dict[Expr, Expr]:
        few = self._few_members(sample, len(order.classes), ranked)
        self._finished.add(few)
        slots = {node: order.rank(spans[node][1]) + 1 for node in uses}
        return {node: _seen(use, item(few, slots[node])) for node, use in uses.items()}

    def _sections(
        self, sample: Sample, uses: Uses, spans: dict[Expr, _Span], order: "_Order", ranked: bool
    ) -> dict[Expr, Expr]:
        covered = {node: range(*map(order.rank, span)) for node, span in spans.items()}
        members = {covered[node][0] for node, use in uses.items() if use.is_member}
        lengths = {
            rank: 1 if rank in members else order.classes[rank + 1][0] - order.classes[rank][0]
            for rank in sorted(set(itertools.chain(*covered.values())))
        }
        source = calculate(laws.INTERVAL, 0, 1) if ranked else sample.args[1]
        sections = _drawn(source, lengths, members)
        self._finished.update(sections.values())
        return {
            node: _combined(use, [(sections[rank], rank in members) for rank in covered[node]])
            for node, use in uses.items()
        }

    def _by_indices(
        self, picks: Sequence[Expr], roots: Sequence[Expr], region: Region
    ) -> Iterator[_Cut]:
        """Indexed draws are one variable where their indices are equal, and independent elsewhere."""
        draws = picks[0].args[0]
        assert isinstance(draws, IndexedDraws)
        if any(index.flags & RANDOM for pick in picks for index in pick.args[1:]):
            raise OutOfReachError(f"{draws!r} cannot be picked by a random index")
        indices = {pick: [_wrapped(fixed_value(i)) for i in pick.args[1:]] for pick in picks}
        cells: list[tuple[Region, dict[Expr, list[Number]]]] = [(region, {})]
        for pick, own in indices.items():
            inside = draws.has(own)
            cells = [
                *((p, there | {pick: own}) for c, there in cells for p in split(inside, c)),
                *((p, there) for c, there in cells for p in split(negate(inside), c)),
            ]
        for cell, there in cells:
            for part, order in _orders([i for own in there.values() for i in own], cell):
                drawn = cache(lambda *place: draws.drawn(place))
                found = {
                    pick: drawn(*(order.classes[order.rank(index)][0] for index in there[pick]))
                    if pick in there
                    else missing(pick, f"there is no {pick!r}")
                    for pick in picks
                }
                yield part, rewritten(roots, found)


def _has_loops(roots: Sequence[Expr]) -> bool:
    """A loop that is left has indices of its own, whose order no case can settle."""
    return any(isinstance(node, Loop) for node in walk(roots, lambda node: node.flags & LAZY))


def _needs_cutting(sample: Sample, uses: Uses, roots: Sequence[Expr]) -> bool:
    size, source = sample.args
    if position(size) is None or all(use.covers(None) for use in uses.values()):
        return False
    if size.flags or symbols_of(end for use in uses.values() for end in (use.first, use.last)):
        return True
    if all(use.is_member for use in uses.values()):
        is_large = source.flags & LAZY or len(element_of(sample).states or ()) > _FEW_THINGS
        return bool(is_large) and len(uses) < _FEW_THINGS and is_only_ranked(sample, roots)
    inputs = (node for use in uses.values() for node in use.inputs)
    can_fold = all(u.is_member or (u.op in FOLDS and u.keep is None) for u in uses.values())
    return can_fold and len(uses) <= 4 and sample in set(walk(inputs))


def _wrapped(place: Number) -> Number:
    """`i mod n` by cases, for an i that goes round a table no more than once."""
    for call in calls_in(place):
        if isinstance(call, Floor):
            top, bottom = call.args[0].numerator, call.args[0].denominator
            turns = place
            for laps in (-1, 1, 0):
                within = [compare(top, ">=", laps * bottom), compare(top, "<", (laps + 1) * bottom)]
                turns = either(every(within), replaced(place, {call: laps}), turns)
            return turns
    return place


def _located(
    node: Expr, use: Use, size: Number, region: Region
) -> Iterator[tuple[Region, _Span | Expr]]:
    """In each case, the positions that it covers; or what it comes to if it covers none."""
    for outer, first in by_branch(_wrapped(use.first), region):
        for cell, last in by_branch(size if use.last is None else _wrapped(use.last), outer):
            inside = every([compare(first, ">=", 1), compare(last, "<=", size)])
            for part in split(compare(last, "<", first), cell):
                yield part, use.of_nothing()
            for some_part in split(compare(last, ">=", first), cell):
                yield from ((part, (first - 1, last)) for part in split(inside, some_part))
                for part in split(negate(inside), some_part):
                    yield part, missing(node, f"{node!r} reads a position that is not there")


class _Order:
    """Some formulas from least to greatest, with those that are equal in one class."""

    def __init__(self, classes: Sequence[tuple[Number, ...]]) -> None:
        self.classes = classes

    def rank(self, point: Number) -> int:
        return next(rank for rank, equal in enumerate(self.classes) if point in equal)


def _orders(points: Sequence[Number], region: Region) -> list[tuple[Region, _Order]]:
    cells: list[tuple[Region, list[tuple[Number, ...]]]] = [(region, [])]
    for point in dict.fromkeys(points):
        cells = [found for cell, classes in cells for found in _inserted(point, classes, cell)]
        limits.require(len(cells), limits.REGIONS, "these positions have {} orders", "name fewer")
    return [(cell, _Order(classes)) for cell, classes in cells]


def _inserted(
    point: Number, classes: list[tuple[Number, ...]], region: Region
) -> Iterator[tuple[Region, list[tuple[Number, ...]]]]:
    left = [region]
    for rank in reversed(range(len(classes))):
        before, equal, after = classes[:rank], classes[rank], classes[rank + 1 :]
        for cell in left:
            for part in split(compare(point, ">=", equal[0] + 1), cell):
                yield part, [*before, equal, (point,), *after]
            for part in split(compare(point, "=", equal[0]), cell):
                yield part, [*before, (*equal, point), *after]
        left = [part for cell in left for part in split(compare(point, "<=", equal[0] - 1), cell)]
    yield from ((cell, [(point,), *classes]) for cell in left)


def _few_members(sample: Sample, size: int, ranked: bool) -> Sample:
    source = calculate(bags.NUMBERED, 1, max(size, 1)) if ranked else sample.args[1]
    return Sample(constant(size), source, sample.name)


def _drawn(source: Expr, lengths: dict[int, Number], members: set[int]) -> dict[int, Expr]:
    """A variable for each single member, and then a sample for each longer section."""
    if not is_urn(source):
        return {
            rank: item(Sample(constant(1), source), 1)
            if rank in members
            else Sample(constant(length), source)
            for rank, length in lengths.items()
        }
    few = Sample(constant(len(members)), source)
    sections = {rank: item(few, slot) for slot, rank in enumerate(sorted(members), 1)}
    pairs = [part for member in sections.values() for part in (member, constant(1))]
    taken = [apply(ops.TUPLE, *pairs)] if pairs else []
    states, longer = element_of(few).states, [rank for rank in lengths if rank not in members]
    if (members or len(longer) > 1) and (states is None or source.flags & LAZY):
        raise OutOfReachError(
            "several runs of a draw from a general range are out of reach; give its size a value"
        )
    for rank in longer:
        left = Apply(bags.REMAINING, (source, *taken)) if taken else source
        section = sections[rank] = Sample(constant(lengths[rank]), left)
        if rank != longer[-1]:
            kinds = map(constant, states or ())
            counts = ((kind, count(section, partial(apply, ops.EQUAL, kind))) for kind in kinds)
            taken.append(apply(ops.TUPLE, *itertools.chain(*counts)))
    return sections


def _seen(use: Use, member: Expr) -> Expr:
    for rule, inputs in use.rules:
        member = applied(rule, member, inputs)
    return member


def _of_section(use: Use, section: Expr) -> Expr:
    seen = each(section, lambda member: _seen(use, member))
    if use.keep is not None:
        seen = Apply(bags.HIGHEST if use.from_top else bags.LOWEST, (seen, constant(use.keep)))
    if use.op is ops.ITEM:
        return item(seen, use.keep or 1)
    return seen if use.op is ops.TUPLE else Apply(use.op, (seen,))


def _combined(use: Use, sections: Sequence[tuple[Expr, bool]]) -> Expr:
    """The statistic, from each section and whether that is a single member."""
    parts = [_seen(use, one) if is_member else _of_section(use, one) for one, is_member in sections]
    if use.is_member or (len(sections) == 1 and not sections[0][1]):
        return parts[0]
    if use.op not in FOLDS or use.keep is not None:
        raise OutOfReachError(
            f"beside other parts of a sample of general size, its {use.op.name} is out of reach; "
            "give that size a value"
        )
    return calculate(FOLDS[use.op], *parts)


def _rewritten_through(roots: Sequence[Expr], found: dict[Expr, Expr]) -> Sequence[Expr]:
    """A statistic may be an input of a later one, as in count(R, R[1])."""
    done: dict[Expr, Expr] = {}
    for node in sorted(found, key=lambda node: node.key):
        [done[node]] = rewritten([found[node]], done)
    return rewritten(roots, done)


def _cells(roots: Sequence[Expr], ledger: Ledger) -> list[_Cut]:
    """The cases in which every position is there. The answer then holds only on those."""
    cutter = Cutter(ledger)
    if not (cutter.next_to_cut(roots) or (latest_picks(roots) and not _has_loops(roots))):
        return []
    cutter.require_samples(roots)
    region = Region(ledger.domain.constraints)
    cells = list(cutter.cases(roots, region))
    whole = [cell for cell in cells if not any(map(is_missing, walk(cell[1])))]
    if whole and len(whole) < len(cells):
        ledger.suppose(plainest(some(part.beyond(region) for part, _ in whole), region))
    return whole or cells


def _position_symbols(roots: Sequence[Expr]) -> frozenset[Symbol]:
    uses = (use for found in uses_in(roots).values() for use in (found or {}).values())
    indices = (index for pick in latest_picks(roots) for index in pick.args[1:])
    return symbols_of(end for use in uses for end in (use.first, use.last)) | symbols_in(indices)


def in_one_case(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    cells = _cells(roots, ledger)
    if len(cells) > 1:
        raise OpenSymbolError(
            "this turns on the order of some positions; settle that with `assume`, or add `with`"
        )
    return cells[0][1] if cells else roots


def case_by_case(
    roots: Sequence[Expr], ledger: Ledger, answer: Callable[[Sequence[Expr], Ledger], Number]
) -> Number:
    cells = _cells(roots, ledger)
    if len(cells) < 2:
        return answer(cells[0][1] if cells else roots, ledger)
    known = ledger.domain.constraints
    guards = [every(c for c in cell.constraints if c not in known) for cell, _ in cells]
    values, needed = zip(
        *(with_provisos(cell, answer, changed) for cell, changed in cells), strict=True
    )
    shared = [c for c in needed[0].supposed if all(each.plainly(c) for each in needed)]
    ledger.suppose(every(shared))
    for (cell, _), guard, provisos in zip(cells, guards, needed, strict=True):
        take_on(provisos, cell.narrowed(*shared), ledger, negate(guard))
    return in_pieces(piecewise(list(zip(guards, values, strict=True))), ledger.domain)


def take_on(provisos: Provisos, cell: Region, ledger: Ledger, excuse: Truth = False) -> None:
    """What an answer for one case has needed of the symbols, beyond what holds in that case."""
    needs = [
        c for c in (*provisos.constraints, *provisos.divisor_conditions()) if not cell.plainly(c)
    ]
    for need in needs:
        if cell.decide(need):
            continue
        if has_dummy(formulas_in(need)):
            raise OutOfReachError("this is undefined at some values of the index of its `for`")
        if need in provisos.supposed:
            ledger.suppose(some([excuse, need]))
        elif need in provisos.constraints:
            ledger.narrow(need)
        else:
            ledger.nonzero(next(formulas_in(need)))
    ledger.note(*provisos.notes)
