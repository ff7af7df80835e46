"""The joint law of some statistics of one sample."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from exactprob import limits
from exactprob.algebra.conditions import Condition, Sign
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import power, require_bits, size_in_bits
from exactprob.errors import OpenSymbolError, OutOfReachError
from exactprob.inference.counting import shortcuts
from exactprob.inference.counting.tallies import DrawPool, Tally, joint_weights
from exactprob.inference.counting.uses import Use, segments
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Urn
from exactprob.model.expression import (
    Apply,
    Expr,
    constant,
)
from exactprob.model.laws import Law, as_law
from exactprob.model.operations import Op
from exactprob.model.states import ClosedForm, Computed, Either, Kind
from exactprob.model.variables import Draw


@dataclass(frozen=True, eq=False)
class Statistics(ClosedForm):
    """The joint law of some statistics of draws from a law that is known by formulas."""

    uses: Sequence[Use]
    size: Number
    source: ClosedForm
    known: Mapping[Expr, Computed]  # what the uses' rules name besides a member
    constraints: tuple[Condition, ...]

    @property
    def is_urn(self) -> bool:
        return isinstance(self.source, bags.NumberedUrn)

    def images(self, member: Computed) -> list[Computed]:
        """What each use sees in a member."""
        return [images_of([member], use, self.known)[0] for use in self.uses]

    def of_members(self, members: Sequence[Computed], ledger: Ledger) -> Computed:
        list(segments(self.uses, len(members)))  # refuses a position past the end
        found = []
        for use in self.uses:
            first, last = use.span(len(members))
            seen = images_of(list(members[first - 1 : last]), use, self.known)
            if use.keep is not None:
                seen = (bags.HIGHEST if use.from_top else bags.LOWEST).function(seen, use.keep)
            found.append(use.of_kept(seen, ledger))
        failures = [value for value in found if isinstance(value, ops.Undefined)]
        return failures[0] if failures else tuple(found) if len(found) > 1 else found[0]


@dataclass(frozen=True, eq=False)
class Kinds(ClosedForm):
    """The joint law of some statistics of a general number of draws, of a few kinds."""

    uses: Sequence[Use]
    pool: DrawPool
    size: Number
    constraints: tuple[Condition, ...]


@dataclass(frozen=True, eq=False)
class _Request:
    uses: Sequence[Use]
    inputs: Sequence[Expr]  # what their rules name besides a member


def statistics(size: Expr, source: Expr, uses: Sequence[Use]) -> list[Expr]:
    """A variable for each use, all parts of one draw."""
    inputs = list(dict.fromkeys(node for use in uses for node in use.inputs))
    together = Draw(
        Apply(_STATISTICS_LAW, (constant(_Request(uses, inputs)), size, source, *inputs)), None
    )
    if len(uses) == 1:
        return [together]
    return [Apply(ops.ITEM, (together, constant(index + 1))) for index in range(len(uses))]


def _law(request: _Request, size: Number, source: Computed, *values: Computed) -> Computed:
    uses, known = request.uses, dict(zip(request.inputs, values, strict=True))
    if isinstance(source, ClosedForm):
        needs = laws.check_count(size, "the number of draws")
        needs += bags.enough(size, source) if isinstance(source, bags.NumberedUrn) else ()
        return Statistics(uses, size, source, known, needs)
    is_urn = isinstance(source, Urn)
    law: Computed = source if is_urn else as_law(source)
    kinds: dict[tuple[Computed, ...], Number] = {}
    pairs = zip(law.states, law.counts if is_urn else law.weights, strict=True)
    possible = {state: weight for state, weight in pairs if weight != 0}
    columns = [images_of(list(possible), use, known) for use in uses]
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
    is_open: bool = False,
) -> Computed:
    """The statistics' law, from the weight of each kind of member: what each use sees in it.

    `is_open` says that the calculus is at hand, and can take the counts as stand-ins.
    """
    apart = Ledger()
    for use, seen in zip(uses, zip(*kinds, strict=True), strict=False):
        if use.op is not ops.ITEM and any(isinstance(image, Condition) for image in seen):
            raise OutOfReachError("these members are tested against a value that is not yet known")
        apart.tell_apart(seen if use.op.tells_apart else ())
    if apart.domain.notes:
        raise OpenSymbolError("these values cannot be told apart until their symbols have values")
    pool = DrawPool(list(kinds.values()), list(kinds), is_urn)
    constraints = (
        *needs,
        *laws.check_count(size, "the number of draws"),
        *(Sign(gap, "!=") for gap in apart.domain.divisors),
    )
    is_whole = all(u.op is bags.SUM and u.keep is None and u.covers(size) for u in uses)
    is_joint = is_open and is_whole and len(uses) > 1 and len(kinds) <= 3
    if (
        isinstance(size, Formula)
        or (is_joint and size > limits.SUMMED_DRAWS)
        or (
            size > limits.LISTED_COUNT
            and uses[0].op is bags.SUM
            and len(uses) == 1
            and not is_urn
            and uses[0].keep is None
        )
    ):
        return _in_general(uses, pool, size, constraints)
    stretches = list(segments(uses, int(size)))
    sizes = [last - first + 1 for first, last in stretches]
    tallies = [
        Tally(
            use.op,
            tuple(i for i, (start, end) in enumerate(stretches) if first <= start and end <= last),
            use.keep,
            use.from_top,
        )
        for use in uses
        for first, last in [use.span(int(size))]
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


def images_of(states: list[Computed], use: Use, known: Mapping[Expr, Computed]) -> list[Computed]:
    for rule, more in use.rules:
        different = list(dict.fromkeys(states))
        image = dict(zip(different, rule.images(different, [known[n] for n in more]), strict=True))
        states = [image[state] for state in states]
    if Either in map(type, states):
        raise OutOfReachError(
            "labels that turn on continuous members are out of reach; use numbers"
        )
    return states


def _in_general(
    uses: Sequence[Use], pool: DrawPool, size: Number, constraints: tuple[Computed, ...]
) -> Computed:
    """For a symbolic or huge number of draws."""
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
    return Kinds(uses, pool, size, constraints)


_STATISTICS_LAW = Op("statistics", _law, Kind.LAW, closed_form=True)
