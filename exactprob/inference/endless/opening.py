"""From a law that is known by formulas to a short list of values, which hold stand-ins."""

import itertools
import math
from collections.abc import Sequence

from exactprob import limits
from exactprob.algebra.branches import Pieces
from exactprob.algebra.cases import by_branch, split
from exactprob.algebra.conditions import Condition, compare, every, formulas_in, negate, signs_in
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    calls_in,
    divide,
    product,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import whole
from exactprob.algebra.pieces import overlaid
from exactprob.algebra.refining import refine
from exactprob.calculus.elimination import total
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Integrand, requiring
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.counting.general import distinct, of_kinds, unless_empty
from exactprob.inference.counting.statistics import Kinds, Statistics, law_of_images
from exactprob.inference.counting.uses import Use
from exactprob.inference.endless.stand_ins import StandIns, one_of
from exactprob.laws.derived import Image, Ranked
from exactprob.laws.discrete import Integers
from exactprob.laws.draw_counts import NegativeHypergeometric, falling
from exactprob.laws.named import Named
from exactprob.laws.sums import Total
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.closed_forms import ByFormula, Copies, JointByFormula
from exactprob.model.collections import NumberedUrn
from exactprob.model.laws import Law, as_law, equally_likely, law_of
from exactprob.model.states import Computed, Either


def opened(law: Computed, scope: StandIns, name: str = "x") -> Law:
    """One fresh draw."""
    match law:
        case ByFormula():
            return scope.drawn(law, name)
        case JointByFormula():
            return scope.drawn_jointly(law)
        case Either(test, then, otherwise):
            return one_of(test, opened(then, scope, name), opened(otherwise, scope, name))
        case Copies(count, source):
            return _together([opened(source, scope, name) for _ in range(count)])
        case Statistics():
            return _statistics(law, scope)
        case Kinds():
            scope.narrow(every(c for c in law.constraints if not scope.among(formulas_in(c))))
            return laws.with_constraints(opened(of_kinds(law, scope), scope), law.constraints)
        case NumberedUrn(low, high, constraints):
            return scope.drawn(ByFormula(Integers(low, high), (), constraints), name)
    return as_law(law)


def _together(draws: Sequence[Law]) -> Law:
    laws.require_states(math.prod(len(draw.states) for draw in draws))
    outcomes = itertools.product(*map(Law.chances, draws))
    pairs = ((tuple(s for s, _ in parts), product(p for _, p in parts)) for parts in outcomes)
    return law_of(pairs, (need for draw in draws for need in draw.constraints))


def _statistics(sample: Statistics, scope: StandIns) -> Law:
    """By the first rule that applies. Only the last needs a variable for each draw."""
    own = [c for c in sample.constraints if not scope.among(formulas_in(c))]
    scope.narrow(every(own))
    member = laws.with_constraints(opened(sample.source, scope), sample.constraints)
    [value, *others], size = member.states, whole(sample.size)
    name = value.as_atom if isinstance(value, Formula) and not others else None
    if isinstance(name, Dummy) and name in scope.laws and size not in (0, 1):
        images = sample.images(value)
        for rule in (_of_occupancy, _of_few_kinds, _of_ranks, _of_sum):
            if (found := rule(sample, name, images, scope)) is not None:
                return laws.with_constraints(opened(found, scope), member.constraints)
    if size is None:
        raise OutOfReachError(
            f"for a general number of draws ({sample.size}), this statistic has no formula; "
            "give that number a value"
        )
    what, remedy = "this needs a variable for each of {} draws", "ask about one statistic at a time"
    limits.require(size, limits.LISTED_DRAWS, what, remedy)
    draws = _together([member, *(opened(sample.source, scope) for _ in range(size - 1))][:size])
    outcomes = _without_replacement(sample, draws.states[0]) if sample.is_urn else draws.chances()
    pairs = ((sample.of_members(values, scope), chance) for values, chance in outcomes)
    return law_of(pairs, (*draws.constraints, *sample.constraints))


def _without_replacement(
    sample: Statistics, values: Sequence[Number]
) -> list[tuple[tuple[Number, ...], Number]]:
    """Draws from an urn are independent draws, less the cases in which some are equal.

    Each draw is either new, or repeats an earlier one with a negative weight. That is inclusion and
    exclusion, and it leaves the variables independent in every term.
    """
    assert isinstance(sample.source, NumberedUrn)
    what, remedy = "this compares {} draws from a general range", "give the range's ends values"
    limits.require(len(values), limits.SORTED_FORMULAS, what, remedy)
    [things] = sample.source.counts
    outcomes: list[tuple[tuple[Number, ...], Number]] = [
        ((), divide(1, falling(things, len(values))))
    ]
    for value in values:
        outcomes = [
            ((*earlier, new), weight * (things if new is value else -1))
            for earlier, weight in outcomes
            for new in (value, *earlier)
        ]
    return outcomes


def _of_few_kinds(
    sample: Statistics, name: Symbol, images: list[Computed], scope: StandIns
) -> Computed:
    """If all that matters of a member is which of a few kinds it is, the sample is a finite one."""
    formulas = [
        part
        for image in images
        for part in (formulas_in(image) if isinstance(image, Condition) else [image])
    ]
    parts = {p for f in formulas if isinstance(f, Formula) for p in f.parts}
    guards = [guard for p in parts if isinstance(p, Pieces) for guard, _ in p.cases]
    tests = (s for g in (*guards, *images) if isinstance(g, Condition) for s in signs_in(g))
    if not scope.wholes[name] and any(test.relation == "=" for test in tests):
        return None  # an observed value has probability 0, and yet it counts
    if not all(isinstance(formula, Number) for formula in formulas):
        return None
    law = scope.laws[name]
    outside = scope.region([*(symbol(n) for n in scope.among(formulas) - {name}), *law.formulas()])
    inside = Integrand([], {name: law}).region(outside)
    kinds: list[tuple[Region, tuple[Computed, ...]]] = [(inside, ())]
    for image in images:
        kinds = [(p, (*seen, v)) for cell, seen in kinds for p, v in _by_kind(image, cell)]
    if any(name in scope.among(seen) for _, seen in kinds):
        return None
    chances: dict[tuple[Computed, ...], Number] = {}  # or for an urn, how many things
    things = sample.source.counts[0] if isinstance(sample.source, NumberedUrn) else 1
    for cell, seen in kinds:
        terms = total(Integrand(requiring(cell.beyond(inside)), {name: law}), outside)
        chances[seen] = chances.get(seen, 0) + overlaid(terms, outside) * things
    return _case_by_case(sample, chances, outside)


def _case_by_case(
    sample: Statistics, chances: dict[tuple[Computed, ...], Number], region: Region
) -> Computed:
    """A chance may be 0 or 1 in some of its pieces, where the general formulas do not hold."""
    calls = (call for p in chances.values() for call in calls_in(p) if isinstance(call, Pieces))
    if (call := next(calls, None)) is None:
        kinds = {seen: chance for seen, chance in chances.items() if chance != 0}
        return law_of_images(sample.uses, sample.size, kinds, sample.is_urn, is_open=True)
    law = None
    for guard, piece in reversed(call.cases):
        for part in split(guard, region):
            there = {seen: replaced(chance, {call: piece}) for seen, chance in chances.items()}
            inside = _case_by_case(sample, there, part)
            law = inside if law is None else Either(part.beyond(region), inside, law)
    return law


def _by_kind(image: Computed, region: Region) -> list[tuple[Region, Computed]]:
    if not isinstance(image, Condition):
        return list(by_branch(image, region, Pieces))
    sides = ((image, True), (negate(image), False))
    return [(part, holds) for test, holds in sides for part in split(test, region)]


def _law_of_image(name: Symbol, image: Number, scope: StandIns) -> Family:
    if image == symbol(name):
        return scope.laws[name]
    region = scope.region([image, symbol(name)])
    image = refine(image, region)
    return Image(name, scope.laws[name], image, region.is_whole(image))


def _of_occupancy(
    sample: Statistics, name: Symbol, images: list[Computed], scope: StandIns
) -> Computed:
    if [use._replace(last=None) for use in sample.uses] != [Use(bags.DISTINCT)]:
        return None
    if not sample.uses[0].covers(sample.size):
        return None
    if sample.is_urn:
        return sample.size
    values = equally_likely(sample.source)
    return None if values is None else distinct(values, sample.size, scope)


def _of_sum(sample: Statistics, name: Symbol, images: list[Computed], scope: StandIns) -> Computed:
    [use, *others], size = sample.uses, sample.size
    if others or use.op is not bags.SUM or use.keep is not None or not use.covers(size):
        return None
    if sample.is_urn:
        return None
    term = _law_of_image(name, images[0], scope)
    law = term.times(size) if isinstance(term, Named) else None
    if law is None and isinstance(size, int) and size <= limits.SUMMED_DRAWS:
        return None  # as separate variables, they can be integrated even with no transform
    return unless_empty(size, 0, ByFormula(law or Total(term, size)), scope)


def _ranks(use: Use, size: Number) -> list[Number] | None:
    """The order statistics that it is made of, counted from the smallest."""
    if not use.covers(size) or use.op.tells_apart or use.op is bags.FIRST:
        return None
    if use.keep is None:
        return [size] if use.op is bags.LARGEST else [1] if use.op is bags.SMALLEST else None
    if not use.keep or compare(use.keep, "<=", size) is False:
        return None
    places: Sequence[int] = range(1, use.keep + 1)
    if use.op in (bags.LARGEST, bags.SMALLEST, ops.ITEM):
        is_outermost = use.op is (bags.LARGEST if use.from_top else bags.SMALLEST)
        places = [1 if is_outermost else use.keep]
    return [size + 1 - place if use.from_top else place for place in places]


def _of_ranks(
    sample: Statistics, name: Symbol, images: list[Computed], scope: StandIns
) -> Computed:
    """Given one order statistic, those above it come from a smaller sample that is cut off there."""
    size, image = sample.size, images[0]
    wanted = [_ranks(use, size) or [] for use in sample.uses]
    if not all(wanted) or len(set(images)) > 1 or not isinstance(image, Formula):
        return None
    if sample.is_urn and image != symbol(name):
        return None
    source = _law_of_image(name, image, scope)
    order = sorted(
        {rank for ranks in wanted for rank in ranks},
        key=lambda rank: (True, whole(rank - size)) if isinstance(rank, Formula) else (False, rank),
    )
    if isinstance(source, Image) and isinstance(size, int) and size <= limits.SORTED_FORMULAS:
        return None
    gaps = [b - a for a, b in itertools.pairwise([0, *order, size + 1])]
    is_several = len(order) > 1 or any(use.keep for use in sample.uses)
    has_ties = source.is_whole and not sample.is_urn
    if (len(order) > 1 and has_ties) or (is_several and scope.among([size])):
        return None  # two ranks may then be one value, or a rank may be missing
    if is_several:
        scope.outer.suppose(every(compare(gap, ">=", 1) for gap in gaps))
    values: dict[Number, Number] = {}
    for below, rank in itertools.pairwise([0, *order]):
        if isinstance(urn := sample.source, NumberedUrn):
            start = values.get(below, urn.low - 1)
            gap = NegativeHypergeometric(rank - below, size - below, urn.high - start)
            values[rank] = start + scope.variable(gap)
        else:
            law = Ranked(source, size - below, rank - below, values.get(below))
            values[rank] = scope.variable(law)
    found = [
        use.of_kept([values[rank] for rank in ranks], scope)
        for use, ranks in zip(sample.uses, wanted, strict=True)
    ]
    empty = ops.compute(bags.LARGEST, [()], scope)
    return unless_empty(size, empty, tuple(found) if len(found) > 1 else found[0], scope)
