"""Replacing the statistics of each sample by a few finite variables."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from exactprob.algebra.formula import divide, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import exp
from exactprob.errors import OutOfReachError
from exactprob.inference.counting import random_positions
from exactprob.inference.counting.products import as_sums
from exactprob.inference.counting.statistics import images_of, law_of_images, statistics
from exactprob.inference.counting.sweep import swept
from exactprob.inference.counting.symmetry import with_equal_pairs, with_one_draw_fixed
from exactprob.inference.counting.uses import FOLDS, Use, Uses, plain_count, segments, uses_in
from exactprob.laws.discrete import Binomial, Poisson
from exactprob.libraries import Deferred
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    apply,
    calculate,
    constant,
    plain_state,
)
from exactprob.model.laws import equally_likely
from exactprob.model.loops import IndexedDraws, Loop, with_members_drawn, written_out
from exactprob.model.operations import Op
from exactprob.model.sampling import deck, item
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw

if TYPE_CHECKING:
    from exactprob.inference.counting import general_loops, sections
else:
    general_loops = Deferred("exactprob.inference.counting.general_loops")
    sections = Deferred("exactprob.inference.counting.sections")

_FEW_STRETCHES = 6  # of an urn; with more, it is quicker to sweep along the positions
_FEW_COUNTS = 4  # of kinds, that are as quick to find together


def without_loops(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    """With each loop over plain numbers written out, and each with a known law as a variable."""
    roots = as_sums(roots)
    if not holds(roots, Loop, IndexedDraws):
        return roots
    roots = with_members_drawn(written_out(with_equal_pairs(roots)))
    return general_loops.with_known_loops(roots, ledger) if holds(roots, Loop) else roots


def holds(roots: Sequence[Expr], *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in walk(roots, lambda node: node.flags & LAZY))


def lower_samples(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    """Lower, in rounds, the samples that depend on no other."""
    roots = without_loops(roots, ledger)
    if holds(roots, Loop):
        raise OutOfReachError(
            "a `for` over a general range has formulas for its mean and variance, but not for "
            "this; give the range's symbols values, as in `with n = 10`"
        )
    found = uses_in(roots)
    if _may_need_cutting(roots, found):
        roots = sections.in_one_case(roots, ledger)
        found = uses_in(roots)
    if None in found.values():
        roots = _with_plain_positions(roots, ledger)
        found = uses_in(roots)
    while found:
        roots = _next_round(roots, found)
        found = uses_in(roots)
    return roots


def _with_plain_positions(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    """A member whose position is a symbol as a choice among all, where the order is needed."""
    whole = {sample for sample, uses in uses_in(roots).items() if uses is None}
    choices: dict[Expr, Expr] = {}
    for node in walk(roots, lambda node: node.flags & LAZY):
        if not (isinstance(node, Apply) and node.op is ops.ITEM and node.args[1].flags == SYMBOLIC):
            continue
        sample, place = bags.unnamed(node.args[0]), node.args[1]
        if sample in whole and (size := plain_count(sample.args[0])):
            ledger.suppose_whole(fixed_value(place))
            ledger.suppose(fixed_value(place.between(1, size)))
            choices[node] = item(sample, size)
            for at in range(1, size):
                choices[node] = apply(ops.IF, place == at, item(sample, at), choices[node])
    return rewritten(roots, choices)


# These are quick looks, so that plain dice and cards need not load the calculus.
def has_general_sums(value: Expr) -> bool:
    return has_random_positions([value]) or any(
        isinstance(node, Loop)
        or (isinstance(node, Apply) and node.op is bags.PRODUCT)
        or (isinstance(node, Sample) and any(arg.flags & (SYMBOLIC | LAZY) for arg in node.args))
        or (isinstance(node, Apply) and node.op is bags.EACH and holds(node.args[2:], Sample))
        for node in walk([value], lambda node: node.flags & LAZY)
    )


def has_random_positions(roots: Sequence[Expr]) -> bool:
    return random_positions.find(roots) is not None


def may_need_cutting(roots: Sequence[Expr]) -> bool:
    return any(root.flags & SYMBOLIC for root in roots) and _may_need_cutting(roots, uses_in(roots))


def _may_need_cutting(roots: Sequence[Expr], found: Mapping[Sample, Uses | None]) -> bool:
    for sample, uses in found.items():
        runs = [use for use in (uses or {}).values() if not use.covers(None)]
        if runs and (
            sample.args[0].flags or symbols_of(e for u in runs for e in (u.first, u.last))
        ):
            return True
        if runs and any(use.inputs for use in (uses or {}).values()):
            return True
        if len(runs) > 1 and not any(use.rules for use in runs) and is_urn(sample.args[1]):
            things = bags.element_of(sample).states
            if things is None or len(things) > len(deck):
                return True
    return any(root.flags & SYMBOLIC for root in roots) and holds(roots, IndexedDraws)


def _next_round(roots: Sequence[Expr], found: Mapping[Sample, Uses | None]) -> Sequence[Expr]:
    if len(found) > 1 and (fixed := with_one_draw_fixed(roots)) is not None:
        return fixed
    waiting = _dependents(roots)
    replaced: dict[Expr, Expr] = {}
    for sample, uses in found.items():
        inputs = [*sample.args, *(node for use in (uses or {}).values() for node in use.inputs)]
        if uses is not None and waiting.isdisjoint(inputs) and not _needs_order(sample, uses):
            replaced |= _lowered(sample, uses, roots)
    if replaced:
        return rewritten(roots, replaced)
    sample = next(iter(found))
    if plain_count(sample.args[0]) is not None and not sample.args[1].flags & LAZY:
        return swept(sample, roots)
    uses = _to_the_end(sample, found[sample] or {})
    if any(use.op is bags.FIRST and use.last for use in uses.values()):
        return rewritten(roots, _by_positions(uses))
    return rewritten(roots, {sample: sample.listed()})


def _dependents(roots: Sequence[Expr]) -> set[Expr]:
    found: set[Expr] = set()
    for node in walk(roots, lambda node: node.flags & LAZY):
        if isinstance(node, Sample) or not found.isdisjoint(node.args):
            found.add(node)
    return found


def _needs_order(sample: Sample, uses: Uses) -> bool:
    """Whether counting by kinds cannot give these statistics, or would be the slower way."""
    count = plain_count(sample.args[0])
    if len(uses) > 1 and any(use.op is bags.FIRST for use in uses.values()):
        return count is not None or not sample.args[0].flags & SYMBOLIC
    if count is None or len(uses) < 3 or sample.args[1].flags & LAZY:
        return False
    running = (*FOLDS, ops.ITEM, bags.DISTINCT)
    if not all(use.keep is None and use.op in running for use in uses.values()):
        return False
    is_long = len(list(segments(list(uses.values()), count))) > _FEW_STRETCHES
    return is_long and (is_urn(sample.args[1]) or any(u.op is bags.DISTINCT for u in uses.values()))


def _to_the_end(sample: Sample, uses: Uses) -> Uses:
    count = plain_count(sample.args[0])
    return {n: use._replace(last=count) if use.last is None else use for n, use in uses.items()}


def _lowered(sample: Sample, uses: Uses, roots: Sequence[Expr]) -> dict[Expr, Expr]:
    size, source = sample.args
    count, uses = plain_count(size), _to_the_end(sample, uses)
    if symbols_of(end for use in uses.values() for end in (use.first, use.last)):
        raise OutOfReachError("a general position among a random number of draws is out of reach")
    empty = {n: use.of_nothing() for n, use in uses.items() if use.is_empty}
    if empty:
        return empty
    if size.flags & LAZY and (occupied := _poissonised(sample, uses, roots)):
        return occupied
    if len(uses) > _FEW_COUNTS and (in_turn := _kind_by_kind(sample, uses)):
        return in_turn
    foldable = all(use.keep is None and (use.op in FOLDS or use.is_member) for use in uses.values())
    if count is None or not foldable or is_urn(source):
        return dict(zip(uses, statistics(size, source, list(uses.values())), strict=True))
    # Independent stretches need no joint table: each has its own variables, and they are combined.
    parts: dict[Expr, list[Expr]] = {node: [] for node in uses}
    spans = {node: use.span(count) for node, use in uses.items()}
    for first, last in segments(list(uses.values()), count):
        inside = [node for node, (start, end) in spans.items() if start <= first and last <= end]
        whole = [uses[node]._replace(first=1, last=None) for node in inside]
        drawn = statistics(constant(last - first + 1), source, whole)
        for node, part in zip(inside, drawn, strict=True):
            parts[node].append(part)
    return {
        node: calculate(FOLDS[uses[node].op], *found) if len(found) > 1 else found[0]
        for node, found in parts.items()
    }


def _kind_by_kind(sample: Sample, uses: Uses) -> dict[Expr, Expr]:
    """Many counts of separate kinds are drawn in turn, each from the draws that are left."""
    source, first = sample.args[1], next(iter(uses.values()))
    alike = all(use._replace(rules=()) == first._replace(rules=()) for use in uses.values())
    if source.flags or not alike or first.op is not bags.SUM or first.keep is not None:
        return {}
    inputs = [node for use in uses.values() for node in use.inputs]
    if first.last is None or not all(isinstance(n, Const) and not n.flags for n in inputs):
        return {}
    known = {node: plain_state(node) for node in inputs}
    things = plain_state(source)
    amounts = things.counts if is_urn(source) else things.weights
    hits = [images_of(list(things.states), use, known) for use in uses.values()]
    if any(set(seen) - {0, 1} or sum(seen) > 1 for seen in zip(*hits, strict=True)):
        return {}
    list(segments([first], plain_state(sample.args[0])))  # refuses a position past the end
    left, among, found = constant(first.last - first.first + 1), sum(amounts), dict[Expr, Expr]()
    for node, marks in zip(uses, hits, strict=True):
        marked = sum(amount for amount, is_hit in zip(amounts, marks, strict=True) if is_hit)
        law = constant(partial(_count_among, marked, among, is_urn(source)))
        found[node] = Draw(Apply(_COUNT_LAW, (law, left)), None)
        left, among = Apply(_LESS, (left, found[node])), among - marked
    return found


def _count_among(marked: int, among: int, is_taken: bool, draws: int) -> Computed:
    if not draws or not marked or (is_taken and draws > among):  # the last cannot happen
        return 0
    kinds = {(1,): marked, (0,): among - marked}
    return law_of_images([Use(bags.SUM)], draws, {k: n for k, n in kinds.items() if n}, is_taken)


def _poissonised(sample: Sample, uses: Uses, roots: Sequence[Expr]) -> dict[Expr, Expr]:
    """Among a Poisson number of draws, each value comes up independently of the others."""
    size, source = sample.args
    [(node, use), *others] = uses.items()
    if others or use != Use(bags.DISTINCT) or not isinstance(size, Draw) or size.law.flags & RANDOM:
        return {}
    if source.flags & RANDOM or size in set(walk(roots, lambda n: n is not sample)):
        return {}
    count, law = fixed_value(size.law), fixed_value(source)
    if not (isinstance(count, ByFormula) and isinstance(count.family, Poisson)) or count.atoms:
        return {}
    if (values := equally_likely(law)) is None:
        return {}
    occupied = Binomial(values, 1 - exp(-divide(count.family.mean, values)))
    needs = (*count.constraints, *law.constraints)
    return {node: Draw(constant(ByFormula(occupied, (), needs)), None)}


def _by_positions(uses: Uses) -> dict[Expr, Expr]:
    """Beside other statistics, `first` becomes a function of each position's hit or miss."""
    replaced: dict[Expr, Expr] = {}
    for node, use in uses.items():
        if use.op is bags.FIRST and use.last:
            first, last = use.span(0)
            result = constant(last - first + 2)
            for place in range(last - first + 1, 0, -1):
                hit = Apply(ops.ITEM, (node.args[0], constant(place)))
                result = Apply(ops.IF, (hit, constant(place), result))
            replaced[node] = result
    return replaced


_COUNT_LAW = Op("count among", lambda law, draws: law(draws), Kind.LAW)
_LESS = Op("draws left", lambda draws, taken: max(draws - taken, 0))
