"""Replacing the statistics of each sample by a few finite variables."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import Condition, Sign
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import power, require_bits, size_in_bits
from exactprob.errors import InputError, OpenSymbolError, OutOfReachError
from exactprob.inference.counting import shortcuts
from exactprob.inference.counting.tallies import Pool, Tally, joint_weights
from exactprob.model import collections as bags
from exactprob.model import laws
from exactprob.model import operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Element, Rule, Sample, Urn, unnamed
from exactprob.model.expression import (
    LAZY,
    SYMBOLIC,
    Apply,
    Const,
    Expr,
    calculate,
    constant,
    plain_state,
)
from exactprob.model.laws import Law, as_law
from exactprob.model.operations import Op
from exactprob.model.states import ClosedForm, Computed, Either, Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw

_STATISTICS = (
    bags.SUM,
    bags.LARGEST,
    bags.SMALLEST,
    bags.DISTINCT,
    bags.GROUPS,
    bags.MOST,
    bags.FIRST,
)
_ORDERS = (bags.HIGHEST, bags.LOWEST)
_FOLDS = {bags.SUM: ops.ADD, bags.LARGEST: ops.MAXIMUM, bags.SMALLEST: ops.MINIMUM}


class Use(NamedTuple):
    """One statistic: `op` of what `rules` make of the members from `first` to `last`."""

    op: Op
    rules: tuple[tuple[Rule, tuple[Expr, ...]], ...] = ()
    first: int = 1
    last: int | None = None  # None for the end
    keep: int | None = None
    from_top: bool = True

    def covers(self, size: Number | None) -> bool:
        return self.first == 1 and self.last in (None, size)

    def of_kept(self, members: Sequence[Computed], domain: Ledger) -> Computed:
        """The statistic, from just the members that it is taken over."""
        if self.op is ops.ITEM:
            return members[-1]
        return (
            tuple(members)
            if self.op is ops.TUPLE
            else ops.compute(self.op, [tuple(members)], domain)
        )


@dataclass(frozen=True, eq=False)
class Statistics(ClosedForm):
    """The joint law of some statistics of draws from a law that is known by formulas."""

    uses: Sequence[Use]
    size: Number
    source: ClosedForm
    known: Mapping[Expr, Computed]  # what the uses' rules name besides a member
    constraints: tuple[Condition, ...]

    def images(self, member: Computed) -> list[Computed]:
        """What each use sees in a member."""
        return [_images([member], use, self.known)[0] for use in self.uses]

    def of_members(self, members: Sequence[Computed], domain: Ledger) -> Computed:
        list(_segments(self.uses, len(members)))  # refuses a position past the end
        found = []
        for use in self.uses:
            seen = _images(list(members[use.first - 1 : use.last]), use, self.known)
            if use.keep is not None:
                seen = (bags.HIGHEST if use.from_top else bags.LOWEST).function(seen, use.keep)
            found.append(use.of_kept(seen, domain))
        failures = [value for value in found if isinstance(value, ops.Undefined)]
        return failures[0] if failures else tuple(found) if len(found) > 1 else found[0]


def lower_samples(roots: Sequence[Expr]) -> Sequence[Expr]:
    """Lower, in rounds, the samples that depend on no other."""
    while True:
        nodes = list(walk(roots, lambda node: node.flags & LAZY))
        samples = [node for node in nodes if isinstance(node, Sample)]
        if not samples:
            return roots
        uses, waiting = _uses(roots, nodes), _dependents(nodes)
        replaced: dict[Expr, Expr] = {}
        for sample in samples:
            mine = uses.get(sample)
            inputs = [
                *sample.args,
                *(e for use in (mine or {}).values() for _, more in use.rules for e in more),
            ]
            if mine is not None and waiting.isdisjoint(inputs):
                replaced |= _lowered(sample, mine)
        roots = rewritten(roots, replaced or {samples[0]: samples[0].listed()})


def _dependents(nodes: Sequence[Expr]) -> set[Expr]:
    found: set[Expr] = set()
    for node in nodes:
        if isinstance(node, Sample) or not found.isdisjoint(node.args):
            found.add(node)
    return found


def _uses(roots: Sequence[Expr], nodes: Sequence[Expr]) -> dict[Expr, dict[Expr, Use] | None]:
    """Each sample's statistics, or None if it is also used in a way that needs its orderings."""
    uses: dict[Expr, dict[Expr, Use] | None] = {}
    reached = set(roots)
    for node in reversed(nodes):
        if node not in reached:
            continue
        found = _recognised(node) if node.flags & LAZY else None
        if found:
            sample, use = found
            if (mine := uses.setdefault(sample, {})) is not None:
                mine[node] = use
            reached.update(sample.args, *(more for _, more in use.rules))
        else:
            if isinstance(node, Sample):
                uses[node] = None
            reached.update(node.args)
    return uses


def _recognised(node: Expr) -> tuple[Sample, Use] | None:
    if not isinstance(node, Apply):
        return None
    inputs = [arg for arg in node.args if arg.flags]
    if node.op in _ORDERS:
        return _view(node, Use(ops.TUPLE))
    if node.op in _STATISTICS:
        found = _view(node.args[0], Use(node.op))
        return None if found and node.op is bags.FIRST and found[1].keep is not None else found
    place = _whole(node.args[1]) if node.op is ops.ITEM else None
    if place and (found := _view(node.args[0], Use(ops.ITEM))):
        sample, use = found
        is_endless = sample.args[1].flags & LAZY and use.covers(None)
        size = sample.args[0]
        fits = size.flags == SYMBOLIC or place <= (_whole(size) or 0)
        if is_endless and fits and place <= (use.keep or 0):
            return sample, use._replace(keep=place)  # the last one kept
        place += use.first - 1
        if use.keep is None and place <= (use.last or place):
            return sample, use._replace(first=place, last=place)
    # Where only `Cards[1] = 7` is asked, the other values need not be told apart.
    if len(inputs) == 1 and (node.kind is Kind.EVENT or node.op is ops.ITEM):
        inner = unnamed(inputs[0])
        found = _recognised(inner) if isinstance(inner, Apply) and inner.op is ops.ITEM else None
        if found and found[1].op is ops.ITEM and found[1].keep is None:
            element = Element(inner.kind, inner.states)
            body = Apply(node.op, tuple(element if arg.flags else arg for arg in node.args))
            return found[0], found[1]._replace(rules=(*found[1].rules, (Rule(element, body), ())))
    return None


def _whole(node: Expr) -> int | None:
    return (
        node.value
        if isinstance(node, Const) and type(node.value) is int and node.value >= 0
        else None
    )


def _view(node: Expr, use: Use) -> tuple[Sample, Use] | None:
    """Follow a collection down to its sample, noting the maps, slices and choice of top members."""
    node = unnamed(node)
    if isinstance(node, Apply) and node.op in _ORDERS:
        use = use._replace(keep=_whole(node.args[1]), from_top=node.op is bags.HIGHEST)
        if use.keep is None:
            return None
        node = unnamed(node.args[0])
    while isinstance(node, Apply):
        if node.op is bags.EACH:
            use = use._replace(rules=((plain_state(node.args[1]), node.args[2:]), *use.rules))
        elif node.op is bags.SLICE:
            first, last = map(_whole, node.args[1:])
            if not first or last is None or (use.last or 0) > last - first + 1:
                return None
            end = last if use.last is None else first + use.last - 1
            use = use._replace(first=first + use.first - 1, last=end)
        else:
            return None
        node = unnamed(node.args[0])
    return (node, use) if isinstance(node, Sample) else None


def _lowered(sample: Sample, uses: dict[Expr, Use]) -> dict[Expr, Expr]:
    size, source = sample.args
    count = _whole(size)
    uses = {
        node: use._replace(last=count) if use.last is None else use for node, use in uses.items()
    }
    if len(uses) > 1 and any(use.op is bags.FIRST for use in uses.values()):
        return _by_positions(uses, sample)
    independent = not any(_is_urn(node) for node in walk([source], lambda n: n.kind is Kind.LAW))
    foldable = all(
        use.keep is None and (use.op in _FOLDS or use.op is ops.ITEM) for use in uses.values()
    )
    fixed = max(use.last or use.first - 1 for use in uses.values())
    has_rest = size.flags == SYMBOLIC and independent and foldable and fixed > 0
    open_ended = {n: u._replace(first=1) for n, u in uses.items() if u.last is None}
    if (
        has_rest
        and (open_ended or fixed == 1)
        and all(use.op is bags.SUM for use in open_ended.values())
    ):
        count = fixed  # the draws after the last position that is named make one more stretch
    if not (independent and foldable and count is not None):
        return dict(zip(uses, _variables(size, source, list(uses.values())), strict=True))
    # Independent stretches need no joint table: each has its own variables, and they are combined.
    parts: dict[Expr, list[Expr]] = {node: [] for node in uses}
    for first, last in _segments(list(uses.values()), count):
        inside = {
            n: u._replace(first=1, last=None)
            for n, u in uses.items()
            if u.first <= first and last <= (count if u.last is None else u.last)
        }
        for node, part in zip(
            inside,
            _variables(constant(last - first + 1), source, list(inside.values())),
            strict=True,
        ):
            parts[node].append(part)
    if has_rest and open_ended:
        rest = _variables(size - count, source, list(open_ended.values()))
        for node, part in zip(open_ended, rest, strict=True):
            parts[node].append(part)
    return {
        node: calculate(_FOLDS[uses[node].op], *found)
        if len(found) > 1
        else found[0]
        if found
        else _empty(uses[node])
        for node, found in parts.items()
    }


def _empty(use: Use) -> Expr:
    return Apply(use.op, (constant(()),))


def _is_urn(node: Expr) -> bool:
    if isinstance(node, Const):
        return isinstance(node.value, Urn)
    return isinstance(node, Apply) and node.op in (bags.URN, bags.NUMBERED)


def _by_positions(uses: dict[Expr, Use], sample: Sample) -> dict[Expr, Expr]:
    """Beside other statistics, `first` becomes a function of each position's hit or miss."""
    replaced: dict[Expr, Expr] = {}
    for node, use in uses.items():
        if use.op is bags.FIRST:
            if use.last is None:
                return {sample: sample.listed()}
            result = constant(use.last - use.first + 2)
            for place in range(use.last - use.first + 1, 0, -1):
                hit = Apply(ops.ITEM, (node.args[0], constant(place)))
                result = Apply(ops.IF, (hit, constant(place), result))
            replaced[node] = result
    return replaced


def _segments(uses: Sequence[Use], size: int) -> Iterator[tuple[int, int]]:
    """The stretches of positions that the uses cover, cut wherever one begins or ends."""
    spans = [(use.first, size if use.last is None else use.last) for use in uses]
    if (furthest := max(last for _, last in spans)) > size:
        raise InputError(f"there is no position {furthest} among {size}")
    cuts = sorted({cut for first, last in spans for cut in (first, last + 1)})
    for first, after in itertools.pairwise(cuts):
        if any(start <= first and after - 1 <= end for start, end in spans):
            yield first, after - 1


@dataclass(frozen=True, eq=False)
class _Request:
    uses: Sequence[Use]
    inputs: Sequence[Expr]  # what their rules name besides a member


def _variables(size: Expr, source: Expr, uses: Sequence[Use]) -> list[Expr]:
    inputs = list(dict.fromkeys(node for use in uses for _, more in use.rules for node in more))
    together = Draw(
        Apply(_STATISTICS_LAW, (constant(_Request(uses, inputs)), size, source, *inputs)), None
    )
    if len(uses) == 1:
        return [together]
    return [Apply(ops.ITEM, (together, constant(index + 1))) for index in range(len(uses))]


def _law(request: _Request, size: Number, source: Computed, *values: Computed) -> Computed:
    uses, known = request.uses, dict(zip(request.inputs, values, strict=True))
    if isinstance(source, ClosedForm):
        return Statistics(uses, size, source, known, laws.check_count(size, "the number of draws"))
    is_urn = isinstance(source, Urn)
    law: Computed = source if is_urn else as_law(source)
    kinds: dict[tuple[Computed, ...], Number] = {}
    pairs = zip(law.states, law.counts if is_urn else law.weights, strict=True)
    possible = {state: weight for state, weight in pairs if weight != 0}
    columns = [_images(list(possible), use, known) for use in uses]
    for images, weight in zip(zip(*columns, strict=True), possible.values(), strict=True):
        kinds[images] = kinds.get(images, 0) + weight
    needs = bags.enough(size, source) if is_urn else law.constraints
    return law_of_images(uses, size, kinds, is_urn, needs)


def law_of_images(
    uses: Sequence[Use],
    size: Number,
    kinds: Mapping[tuple[Computed, ...], Number],
    is_urn: bool = False,
    needs: Sequence[Condition] = (),
) -> Computed:
    """The statistics' law, from the weight of each kind of member: what each use sees in it."""
    apart = Ledger()
    for use, seen in zip(uses, zip(*kinds, strict=True), strict=False):
        if use.op is not ops.ITEM and any(isinstance(image, Condition) for image in seen):
            raise OutOfReachError("these members are tested against a value that is not yet known")
        apart.tell_apart(seen if use.op.tells_apart else ())
    if apart.notes:
        raise OpenSymbolError("these values cannot be told apart until their symbols have values")
    pool = Pool(list(kinds.values()), list(kinds), is_urn)
    constraints = (
        *needs,
        *laws.check_count(size, "the number of draws"),
        *(Sign(gap, "!=") for gap in apart.divisors),
    )
    if isinstance(size, Formula) or (
        size > limits.LISTED_COUNT
        and uses[0].op is bags.SUM
        and len(uses) == 1
        and not is_urn
        and uses[0].keep is None
    ):
        return _in_general(uses, pool, size, constraints)
    segments = list(_segments(uses, int(size)))
    sizes = [last - first + 1 for first, last in segments]
    tallies = [
        Tally(
            u.op,
            tuple(
                i
                for i, s in enumerate(segments)
                if u.first <= s[0] and s[1] <= (size if u.last is None else u.last)
            ),
            u.keep,
            u.from_top,
        )
        for u in uses
    ]
    require_bits(sum(sizes) * size_in_bits(sum(pool.weights)))
    weights = shortcuts.shortcut(pool, sum(sizes), tallies[0]) if len(uses) == 1 else None
    if weights is None:
        found = joint_weights(pool, sizes, tallies).items()
        weights = {values if len(uses) > 1 else values[0]: weight for values, weight in found}
    weights = {state: weight for state, weight in weights.items() if weight != 0}
    total = sum(weights.values())
    if isinstance(total, int):
        return Law(tuple(weights), tuple(weights.values()), total, constraints)
    return laws.law_of(((state, divide(w, total)) for state, w in weights.items()), constraints)


def _images(states: list[Computed], use: Use, known: Mapping[Expr, Computed]) -> list[Computed]:
    for rule, more in use.rules:
        values = [known[node] for node in more]
        image = {state: rule(state, *values) for state in dict.fromkeys(states)}
        states = [image[state] for state in states]
    if Either in map(type, states):
        raise OutOfReachError(
            "labels that turn on continuous members are out of reach; use numbers"
        )
    return states


def _in_general(
    uses: Sequence[Use], pool: Pool, size: Number, constraints: tuple[Computed, ...]
) -> Computed:
    """One count, sum, maximum or minimum of a symbolic or huge number of independent draws."""
    use, total = uses[0], sum(pool.weights)
    chances = {
        images[0]: divide(weight, total)
        for images, weight in zip(pool.images, pool.weights, strict=True)
    }
    whole = (
        len(uses) == 1
        and not pool.is_urn
        and (use.first, use.keep) == (1, None)
        and use.last in (None, size)
    )
    if whole and use.op is bags.SUM and set(chances) <= {0, 1}:
        return laws.with_constraints(laws.BINOMIAL.function(size, chances.get(1, 0)), constraints)
    if whole and use.op is bags.SUM and all(type(value) is int for value in chances):
        from exactprob.laws.sums import Listed, Total  # dice alone need not load the calculus

        return ByFormula(Total(Listed.of(chances.items()), size), (), constraints)
    if whole and use.op in (bags.LARGEST, bags.SMALLEST):
        constraints += laws.check_count(size, "the number of draws", least=1)
        order = (bags.LOWEST if use.op is bags.LARGEST else bags.HIGHEST).function(
            chances, len(chances)
        )
        within = [0, *(power(p, size) for p in itertools.accumulate(chances[v] for v in order))]
        return laws.law_of(
            zip(order, (b - a for a, b in itertools.pairwise(within)), strict=True), constraints
        )
    name = min(map(str, size.symbols)) if isinstance(size, Formula) else "n"
    raise OutOfReachError(
        f"for a general number of draws ({size}), there are formulas for just one count, sum, maximum "
        f"or minimum of a `repeat`; add `with {name} = ...` to the question"
    )


_STATISTICS_LAW = Op("statistics", _law, Kind.LAW, closed_form=True)
