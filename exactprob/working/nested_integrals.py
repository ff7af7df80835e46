"""Sums and integrals, written out with their limits and antiderivatives.

The engine sets up the integrand, finds the limits and does each integral. What is added here is the
layout: one nested integral for each part of the region, in the order that needs the fewest.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeGuard

from exactprob.algebra.balls import is_held
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import (
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    mapped,
    negate,
    some,
)
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Formula, Number, Symbol, collect, divide, symbol, symbols_of
from exactprob.algebra.inequalities import isolate
from exactprob.algebra.powers import Log, pi, sqrt
from exactprob.algebra.special import Asin, Atan
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.errors import OutOfReachError
from exactprob.results.working import (
    Calc,
    Equation,
    Premise,
    Step,
    calc,
    joined,
    say,
    times,
    worked_out,
)
from exactprob.working.anatomy import UnsuitedError, only, require
from exactprob.working.integration_steps import (
    Evaluation,
    added,
    diverging,
    evaluated,
    terms_in,
)
from exactprob.working.problem import is_one_formula

MOST_NESTED = 3
THEN = "so"  # the heading of an integral that follows another equation, and has no method to name
_MOST_PARTS = 6
_MOST_LISTED = 12  # terms
_SECTORS = {1: "a disc", 2: "half a disc", 4: "a quarter of a disc"}
_MOST_IN_FULL = 3  # parts whose antiderivatives are shown too


Layers = list[tuple[Region, Stretch]]  # innermost first


class Patch(NamedTuple):
    """A weight, to be summed and integrated over some variables where a guard holds."""

    names: Sequence[Symbol]
    guard: Truth
    weight: Number
    region: Region  # which knows the variables that are continuous


class _Nest(NamedTuple):
    weight: Number
    layers: Layers


def _layers(guard: Truth, order: Sequence[Symbol], cell: Patch) -> Iterator[tuple[Layers, Truth]]:
    """The limits of each part, with what that part needs of the other symbols."""
    if not order:
        yield [], guard
        return
    for part, stretch in stretches(guard, order[0], cell.region, cell.weight):
        for outer, needs in _layers(part.beyond(cell.region), order[1:], cell):
            yield [(part, stretch), *outer], needs


def _holds(guard: Truth, region: Region) -> bool:
    """Whether it does all over the region but for single points, or else nowhere in it."""
    if (verdict := region.decide(guard)) is not None:
        return verdict
    for name in region.continuous:  # as log(y) < 1, for y < e
        guard = isolate(guard, name, region)
    can_hold, can_fail = (any(split(side, region)) for side in (guard, negate(guard)))
    require(can_hold != can_fail)
    return can_hold


def _in_order(cell: Patch, order: Sequence[Symbol]) -> list[_Nest]:
    """The engine may reach the same limits in several cases, which together are all that can be."""
    alike: dict[object, list[tuple[Layers, Truth]]] = {}
    for layers, needs in _layers(cell.guard, order, cell):
        if cell.region.decide(needs) is not False:
            alike.setdefault(tuple(s[:3] for _, s in layers), []).append((layers, needs))
    return [
        _Nest(cell.weight, cases[0][0])
        for cases in alike.values()
        if _holds(some(needs for _, needs in cases), cell.region)
    ]


def _nests(cell: Patch) -> list[list[_Nest]]:
    """The parts of a cell in each order that has limits, simplest first."""
    found = []
    for order in itertools.permutations(reversed(cell.names)):
        try:
            found.append(_rejoined(_in_order(cell, order), cell))
        except (OutOfReachError, UnsuitedError):
            continue
    return sorted(found, key=lambda nests: (len(nests), sum(map(_awkward_ends, nests))))


def _rejoined(nests: list[_Nest], cell: Patch) -> list[_Nest]:
    """Two neighbouring parts as one, where the engine has cut between like inner limits."""
    for one, other in itertools.permutations(nests, 2):
        (*inner, (region, left)), (*others, (_, right)) = one.layers, other.layers
        are_alike = [s[:3] for _, s in inner] == [s[:3] for _, s in others]
        is_flat = symbols_of([cell.weight]).isdisjoint(cell.names)
        if inner and are_alike and is_flat and left.high is not None and left.high == right.low:
            whole = Stretch(left.name, left.low, right.high)
            layers = [*((whole.inside(region), s) for _, s in inner), (region, whole)]
            rest = [nest for nest in nests if nest is not one and nest is not other]
            return _rejoined([_Nest(cell.weight, layers), *rest], cell)
    return nests


def _awkward_ends(nest: _Nest) -> int:
    ends = (end for _, stretch in nest.layers for end in stretch[1:3])
    calls = (call for end in ends if isinstance(end, Formula) for call in end.calls)
    # Inverse functions are the worst.
    return sum(2 if isinstance(call, Asin | Atan | Log) else 1 for call in calls)


def _figure(nest: _Nest) -> tuple[list[Any], Any]:
    """The words for a part with straight sides, and its area."""
    shape, area = _polygon(nest)
    return [f"the {shape} with ", *_limits([stretch for _, stretch in nest.layers])], area


def _polygon(nest: _Nest) -> tuple[str, Any]:
    """The name and the area of a part with straight sides."""
    (_, inner), (_, outer) = nest.layers
    if inner.low is None or inner.high is None or outer.low is None or outer.high is None:
        raise UnsuitedError("this part is endless")
    require(line(inner.low, outer.name) and line(inner.high, outer.name))
    ends = outer.low, outer.high
    left, right = (substitute(inner.high - inner.low, {outer.name: end}) for end in ends)
    width = outer.high - outer.low
    if left == right:
        return "rectangle" if inner.low == substitute(
            inner.low, {outer.name: 0}
        ) else "parallelogram", calc("*", width, left)
    if 0 in (left, right):
        return "triangle", calc("*", Fraction(1, 2), width, left + right)
    return "trapezium", calc("/", calc("*", width, calc("+", left, right)), 2)


def _disc(cell: Patch, area: Number) -> tuple[list[Any], Any]:
    """The words for a disc, a half or a quarter of one that has this area, and its formula."""
    for side in conjuncts(cell.guard):
        if not isinstance(side, Sign) or not side.formula.is_plain:
            continue
        scales = collect(side.formula, cell.names)
        square = scales.pop((2, 0), 0)
        if square == 0 or scales.pop((0, 2), 0) != square:
            continue
        x, y, rest = (divide(scales.pop(powers, 0), square) for powers in ((1, 0), (0, 1), (0, 0)))
        radius = sqrt(divide(x * x + y * y, 4) - rest)
        for parts, word in _SECTORS.items():
            if not scales and area * parts == pi() * radius**2:
                formula = times(divide(1, parts), pi(), calc("^", radius, 2))
                return [f"{word} with radius ", radius], formula
    raise UnsuitedError("this is no disc")


def by_area(cells: Sequence[Patch], title: str, subject: str) -> list[Step]:
    """A probability under a constant density in the plane."""
    height = only({cell.weight for cell in cells})
    figures: list[tuple[list[Any], Any]] = []
    for cell in cells:
        require(len(cell.names) == 2 and set(cell.names) <= cell.region.continuous)
        require(symbols_of([height]).isdisjoint(cell.names))
        try:
            figures += [_figure(nest) for nest in only(_nests(cell)[:1])]
        except UnsuitedError:
            parts = parts_of([only(cells)._replace(weight=1)])
            figures.append(_disc(cell, sum(part.value for part in parts)))
    require(0 < len(figures) <= _MOST_PARTS)
    areas = [worked_out(area) for _, area in figures]
    scaled: list[Any] = [] if height == 1 else [height, " times "]
    return [
        Premise(["The joint density is constant, so a probability is ", *scaled, "an area."]),
        *([f"{subject} is made of {len(figures)} figures."] if figures[1:] else []),
        *(
            say(
                "One is " if figures[1:] else f"{subject} is ",
                *words,
                ", of area ",
                area,
                " = ",
                worked_out(area),
                ".",
            )
            for words, area in figures
        ),
        Equation("", title, times(height, calc("+", *areas))),
    ]


def between(low: Any, middle: Any, high: Any, sign: str = "<=") -> list[Any]:
    """The words of an inequality, where None is an infinite end."""
    if high is None:
        return ["any ", middle] if low is None else [middle, f" {sign.replace('<', '>')} ", low]
    return (
        [middle, f" {sign} ", high]
        if low is None
        else [low, f" {sign} ", middle, f" {sign} ", high]
    )


def _limits(ranges: Sequence[Stretch]) -> list[Any]:
    """Those of a nested integral, from the outside in."""
    each = (between(low, symbol(x), high, "<") for x, low, high, _ in reversed(ranges))
    return joined(each, " and ")


class Nested(NamedTuple):
    """The integral over one part of a region, with the working for each layer, innermost first."""

    layers: Sequence[Evaluation]
    value: Number
    weight: Number
    fixed: Sequence[str]  # an equation for each count that has only one value

    @property
    def ranges(self) -> list[Stretch]:
        signs = (layer.sign.parts for layer in self.layers)
        return [Stretch(only(x.symbols), low, high) for _, x, low, high in signs]

    def around(self, body: Any, depth: int = 0) -> Any:
        """The body, under the signs of the layers from this one outward."""
        for layer in self.layers[depth:]:
            body = Calc(layer.sign.op, (body, *layer.sign.parts[1:]))
        return body

    @property
    def written(self) -> Any:
        return self.around(self.layers[0].sign.parts[0]) if self.layers else self.value

    def forms(self) -> list[Any]:
        """From the inside out, or for a short multiple sum, term by term."""
        is_multiple = self.layers[1:] and all(layer.sign.op == "series" for layer in self.layers)
        if is_multiple and (terms := _listed(self.weight, self.ranges)):
            return [self.written, added(terms)]
        found = [
            self.around(form, depth)
            for depth, layer in enumerate(self.layers, 1)
            for form in (layer.sign, *layer.forms)
        ]
        ends = self.layers[-1].at_the_ends if self.layers else None
        return found if ends is None else [*found, ends]


def _listed(weight: Number, ranges: Sequence[Stretch]) -> list[Number]:
    """The terms of a multiple sum, or none if they are many."""
    points: list[dict[Symbol, Number]] = [{}]
    for stretch in reversed(ranges):
        each = [(point, stretch.at(point)) for point in points]
        points = []
        for point, (name, low, high, _) in each:
            if (
                not (isinstance(low, int) and isinstance(high, int))
                or len(points) + high - low >= _MOST_LISTED
            ):
                return []
            points += ({**point, name: value} for value in range(low, high + 1))
    return [substitute(weight, point) for point in points]


def _worked(nest: _Nest, is_alone: bool) -> Nested:
    value, layers, fixed = nest.weight, list[Evaluation](), []
    weight = value
    for part, stretch in nest.layers:
        if stretch.low is not None and stretch.low == stretch.high:
            require(not layers)
            weight = value = substitute(value, {stretch.name: stretch.low})
            fixed.append(f"{stretch.name} = {spell_plainly(stretch.low)}")
        else:
            layers.append(evaluated(value, stretch, part, is_alone))
            value = layers[-1].value
    return Nested(layers, value, weight, fixed)


def _in_best_order(cell: Patch, is_alone: bool) -> list[Nested]:
    held = None
    for nests in _nests(cell):
        try:
            require(len(nests) <= _MOST_PARTS)
            require(all(sum(s.low is None for _, s in nest.layers) < MOST_NESTED for nest in nests))
            found = [_worked(nest, is_alone and len(nests) == 1) for nest in nests]
        except (OutOfReachError, UnsuitedError):
            continue
        if not any(is_held(part.value) for part in found):
            return found
        held = held or found
    if held is None:
        raise UnsuitedError("this integral is too long to write out")
    return held


def parts_of(cells: Sequence[Patch]) -> list[Nested]:
    """The integral over each part, from left to right."""
    require(len(cells) <= _MOST_PARTS and all(len(cell.names) <= MOST_NESTED for cell in cells))
    left = [part for cell in cells for part in _in_best_order(cell, len(cells) == 1)]
    require(0 < len(left) <= _MOST_PARTS)
    parts = []
    while left:
        first = next((a for a in left if not any(_is_before(b, a) for b in left)), left[0])
        left = [part for part in left if part is not first]
        parts.append(first)
    return _as_one(parts, cells) or parts


def _as_one(parts: Sequence[Nested], cells: Sequence[Patch]) -> list[Nested]:
    """One integral, where only the way that the event was put has cut it, as abs(x) < 1 does."""
    span, weights = span_of(parts), {cell.weight for cell in cells}
    if span is None or len(cells) < len(parts) or len(parts) < 2 or len(weights) > 1:
        return []
    if not is_one_formula(cells[0].weight) or any(part.fixed for part in parts):
        return []
    whole = over_ranges(cells[0].weight, [span], cells[0].region)
    return whole if whole[0].value == sum(part.value for part in parts) else []


def _is_before(one: Nested, other: Nested) -> bool:
    for a, b in zip(reversed(one.ranges), reversed(other.ranges), strict=False):
        if a != b:
            if a.high is None or b.low is None:
                return False
            return compare(a.high, "<=", b.low) is True
    return False


def span_of(parts: Sequence[Nested]) -> Stretch | None:
    """The one range that some single integrals make up together."""
    if any(len(part.layers) != 1 for part in parts):
        return None
    ranges = [part.ranges[0] for part in parts]
    if any(a.high != b.low or a.name != b.name for a, b in itertools.pairwise(ranges)):
        return None
    return ranges[0]._replace(high=ranges[-1].high)


def limits_of(parts: Sequence[Nested], subject: str) -> list[Step]:
    """Where the limits of a multiple integral come from."""
    signs = [layer.sign.op for part in parts for layer in part.layers]
    if "series" in signs or any(len(part.layers) < 2 for part in parts):
        return []
    words = joined((_limits(part.ranges) for part in parts), "; ")
    if len(parts) == 1:
        return [say(f"{subject} is the region where ", *words, ".")]
    return [say(f"{subject} falls into {len(parts)} parts: ", *words, ".")]


def total(parts: Sequence[Nested], rule: str, title: str, body: Any = None) -> Equation:
    """`body` is the integrand by name, such as x × f(x)."""
    methods = dict.fromkeys(layer.method for part in parts for layer in part.layers)
    span = span_of(parts)
    general = None
    if body is not None and parts[0].layers and (len(parts) == 1 or span):
        sign = parts[0].layers[0].sign
        whole = span and Calc(sign.op, (body, sign.parts[1], span.low, span.high))
        general = whole or parts[0].around(body)
    if len(parts) == 1:
        [part] = parts
        rule = _joined(rule, *(f"with {each}" for each in part.fixed), *methods)
        return Equation(rule, title, part.value, general, part.forms())
    stages = [[part.written for part in parts]]
    if len(parts) <= _MOST_IN_FULL and all(part.layers for part in parts):
        outer = [part.layers[-1] for part in parts]
        stages.append([layer.sign for layer in outer])
        stages.append([[layer.sign, *layer.forms][-1] for layer in outer])
    else:
        methods.clear()
    joints = [part.ranges[0].low for part in parts[1:]] if span else []
    cut = f"splitting the range at {' and '.join(map(spell_plainly, filter(_is_end, joints)))}"
    rule = _joined(rule, cut if joints else "", *methods)
    letters = sorted(symbols_of(part.value for part in parts), key=str)
    terms = (terms_in(part.value, letters[-1]) if letters else [part.value] for part in parts)
    numbers = added([term for each in terms for term in each])
    return Equation(rule, title, numbers, general, [calc("+", *stage) for stage in stages])


def _is_end(end: Number | None) -> TypeGuard[Number]:
    return end is not None


def _joined(*phrases: str) -> str:
    said = [phrase for phrase in phrases if phrase]
    return ", ".join(said[1:] if said[1:] and said[0] == THEN else said)


def convergence(parts: Sequence[Nested]) -> list[Step]:
    """What its symbols must meet for it to be finite."""
    layers = [part.layers[-1] for part in parts if part.layers and part.layers[-1].converges]
    return [
        say(f"The {layer.sign.op} below converges for ", *layer.converges, ".") for layer in layers
    ]


def over_ranges(weight: Number, ranges: Sequence[Stretch], region: Region) -> list[Nested]:
    return [_worked(_Nest(weight, [(region, stretch)]), len(ranges) == 1) for stretch in ranges]


def relettered(cell: Patch, letters: Mapping[Symbol, Formula], outside: Region) -> Patch:
    """The cell with letters for the engine's own stand-ins."""
    new = {old: next(iter(letters[old].symbols)) for old in cell.names}
    wholes = [Whole(letters[old]) for old in cell.names if old not in cell.region.continuous]
    continuous = [new[old] for old in cell.names if old in cell.region.continuous]
    return Patch(
        list(new.values()),
        mapped(cell.guard, lambda formula: substitute(formula, letters)),
        substitute(cell.weight, letters),
        Region([*outside.constraints, *wholes], outside.continuous.union(continuous)),
    )


def part_count(cells: Sequence[Patch]) -> int:
    return sum(min(map(len, _nests(cell)), default=_MOST_PARTS + 1) for cell in cells)


def divergent(cell: Patch) -> list[Calc]:
    [(region, stretch)] = only(only(_nests(cell))).layers
    return diverging(cell.weight, stretch, region)
