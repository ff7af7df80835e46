"""Probabilities, moments and densities of some targets, given a condition."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from exactprob import limits
from exactprob.algebra.balls import Infinity, infinity, is_held, require_digits
from exactprob.algebra.branches import Branching, Pieces, cases_of, indicator, piecewise, undefined
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import (
    Condition,
    Truth,
    compare,
    every,
    formulas_in,
    negate,
    signs_in,
    some,
)
from exactprob.algebra.domain import is_linear
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Symbol,
    calls_in,
    collect,
    derivative,
    divide,
    factorised,
    has,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Wave
from exactprob.algebra.summands import coefficients, line
from exactprob.algebra.to_sympy import as_sympy
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.regions import Region
from exactprob.errors import EndlessError, InputError, OutOfReachError, UndefinedError
from exactprob.inference.counting.samples import lower_samples
from exactprob.inference.endless.masses import Graded, MassTerm, graded, observations, ratio
from exactprob.inference.endless.opening import opened
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.finite import Evidence, evidence, weigh_openly
from exactprob.inference.processes.lowering import lower_processes
from exactprob.model.expression import Expr
from exactprob.model.operations import Undefined
from exactprob.model.processes import NEVER
from exactprob.model.states import Computed, Either, Kind

States = tuple[Computed, ...]
# A symbol with such a name is whole, if it is compared with a count.
_COUNTERS = frozenset("ijklmn")


class Posterior:
    def __init__(self, targets: Sequence[Expr], given: Evidence, ledger: Ledger) -> None:
        self.targets, self.given, self.ledger = targets, given, ledger
        self.scope = scope = StandIns(ledger)
        *lowered, event = lower_samples(
            lower_processes([*targets, given.as_event()], scope), ledger
        )
        weights = weigh_openly(
            lowered, evidence(event), scope, lambda draw, law: opened(law, scope, draw.name or "x")
        )
        self._take_whole((state for states in weights.cells for state in states), _COUNTERS)
        self._take_whole((states[-1] for states in weights.cells), None)
        self._check_parameters()
        self.outcomes: list[tuple[States, MassTerm]] = []
        failures = []
        for (*states, seen), weight in weights.chances().items():
            for holds, state in _alternatives(seen):
                if isinstance(state, Undefined):
                    failures.append((state, MassTerm(holds, (weight,))))
                elif state is not False:
                    self.outcomes += self._outcomes(states, every([holds, state]), weight)
        for values, term in self.outcomes:
            failures += [(state, term) for state in values if isinstance(state, Undefined)]
        for failure, term in failures:
            if self._can_happen(term):
                raise failure.fail()
        self.outcomes = [o for o in self.outcomes if Undefined not in map(type, o[0])]

    def _can_happen(self, term: MassTerm) -> bool:
        return any(mass != 0 for mass in graded([term], self.scope, self.region, False).values())

    def _outcomes(
        self, states: list[Computed], given: Truth, weight: Number
    ) -> list[tuple[States, MassTerm]]:
        branches = list(by_branch(weight, Region(), Pieces))
        values = [
            [(g, _as_kind(state, target)) for g, state in _alternatives(either)]
            for either, target in zip(states, self.targets, strict=True)
        ]
        return [
            (
                tuple(state for _, state in options),
                MassTerm(
                    every([*part.constraints, guard, *(g for g, _ in options)]), (share,), seen
                ),
            )
            for guard, seen in observations(given, self.scope)
            for options in itertools.product(*values)
            for part, share in branches
            if share != 0
        ]

    @property
    def region(self) -> Region:
        return Region(self.ledger.domain.constraints)

    def _take_whole(self, states: Iterable[Computed], letters: frozenset[str] | None) -> None:
        """A symbol beside a count is whole if it has one of these names, or else if they are equal."""
        for sign in (s for t in states if isinstance(t, Condition) for s in signs_in(t)):
            formula = sign.formula
            if not self.scope.among([formula]) or self.scope.is_continuous(formula):
                continue
            is_equation = sign.relation == "=" and is_linear(sign) and formula.denominator == 1
            for name in formula.symbols - self.scope.wholes.keys():
                slope, _ = line(formula, name) or (0, 0)
                is_named = letters is not None and str(name) in letters and slope != 0
                is_only = len(formula.symbols - self.scope.wholes.keys()) == 1
                if is_named or (letters is None and is_equation and is_only and slope in (1, -1)):
                    self.ledger.suppose_whole(symbol(name))

    def _check_parameters(self) -> None:
        """A random parameter must be one that its law allows, with probability 1."""
        for need in self.scope.needs:
            if not self.scope.is_sure(need):
                chance = graded([MassTerm(negate(need), ())], self.scope, self.region, False).get(
                    0, 0
                )
                holds = some(guard for guard, value in cases_of(chance) if value == 0)
                if holds is False:
                    raise InputError(
                        f"a distribution here needs {str(as_sympy(need)).replace('_', '')}, which can fail, "
                        "since its parameter is random"
                    )
                self.ledger.narrow(plainest(holds, self.region))

    @cached_property
    def _is_relative(self) -> bool:
        """Whether every outcome observes the same values, so that their density cancels."""
        return len({term.observed for _, term in self.outcomes}) == 1

    def _graded(self, terms: Iterable[MassTerm], region: Region | None = None) -> Graded:
        # Terms that differ in one weight are added first.
        alike: dict[tuple[object, ...], MassTerm] = {}
        for term in terms:
            key = (term._replace(weights=term.weights[1:]), self.scope.among(term.weights[:1]))
            first = term.weights[0] + (alike[key].weights[0] if key in alike else 0)
            alike[key] = term._replace(weights=(first, *term.weights[1:]))
        try:
            found = graded(alike.values(), self.scope, region or self.region, self._is_relative)
        except ZeroDivisionError:
            raise UndefinedError("this divides by zero at a value that it can have") from None
        if any(has(value, undefined()) for value in found.values()):
            raise UndefinedError(
                "this is undefined at some values that can occur: it divides by 0 there, or takes "
                "a root or logarithm of a negative number"
            )
        return found

    @cached_property
    def mass(self) -> Graded:
        if not (self.given.findings or self.given.events):
            return {0: 1}
        return self._graded(term for _, term in self.outcomes)

    def _share(self, top: Graded, region: Region | None = None) -> Number:
        found = ratio(top, self.mass, region or self.region, self.ledger)
        if found is None:
            is_observed = any(term.observed for _, term in self.outcomes)
            raise UndefinedError(
                f"the condition ({self.given.as_event()!r}) has "
                f"{'no positive, finite density' if is_observed else 'probability 0'}, "
                "so the answer is undefined"
            )
        return found

    def probability(self, event: Callable[..., Truth]) -> Number:
        """Of an event, which is given as a function of the targets' values."""
        return self._share(self._graded(t.times(where=event(*s)) for s, t in self.outcomes))

    def moment(self, order: int) -> Number:
        """E(target^order). Where that may be infinite, its two signs are totalled apart."""
        gains, losses, signed = list[MassTerm](), list[MassTerm](), list[MassTerm]()
        for value, term in self._branches():
            if value == NEVER:
                if not self._can_happen(term):
                    continue
                raise UndefinedError("that time may never come; add the condition ever(...)")
            if not self.scope.among([value]) and not has(value, Infinity()):
                signed.append(term._replace(weights=(term.weights[0] * value**order,)))
                continue
            if len(coefficients(value, Infinity()) or ()) not in (1, 2):
                value = _in_the_limit(value, self.scope.region([value]))
            region = self.scope.region([value, *formulas_in(term.guard)]).narrowed(term.guard)
            signs = region.signs(value) if order % 2 else {1}
            if -1 not in signs:
                gains.append(term.times(*[value] * order))
            elif 1 not in signs:
                losses.append(term.times(-1, *[value] * order))
            elif self._is_integrable(value, order, term):
                signed.append(term.times(*[value] * order))
            else:
                gains.append(term.times(*[value] * order, where=compare(value, ">")))
                losses.append(term.times(-1, *[value] * order, where=compare(value, "<")))
        above = self._share(self._graded([*gains, *signed]))
        if not losses:
            return above
        return difference(above, self._share(self._graded(losses)), self.ledger)

    def _branches(self) -> Iterator[tuple[Computed, MassTerm]]:
        """A maximum is taken case by case, so that its comparison shows as a guard."""
        for (value,), term in self.outcomes:
            calls = calls_in(value) if isinstance(value, Formula) else ()
            if sum(isinstance(call, Branching) for call in calls) == 1 and self.scope.among(
                [value]
            ):
                for part, branch in by_branch(value, Region()):
                    yield branch, term.times(where=every(part.constraints))
            else:
                yield value, term

    def _is_integrable(self, value: Number, order: int, term: MassTerm) -> bool:
        """Whether the mean of the power's size is sure to be finite."""
        integrand = self.scope.integrand([], [value])
        names, laws = integrand.variables.keys(), integrand.laws.values()
        is_light = not (integrand.free or term.observed) and all(
            law.has_moments(names.isdisjoint(law.symbols)) and _are_tame(law.formulas(), names)
            for law in laws
        )
        if is_light and _are_tame([value], names):
            return True
        try:
            squares = self._graded([term.times(*[value] * (2 * order))]).values()
            for square in squares:
                require_digits(square)
        except OutOfReachError:
            return False
        # A held integral with symbols in it may or may not converge.
        return not any(has(s, Infinity()) or (is_held(s) and symbols_of([s])) for s in squares)

    def distribution(self) -> dict[States, Number]:
        """The probability of each outcome, if there are few enough to list."""
        self._share({})  # refuses a condition of probability 0
        return {states: self._share(self._graded(t)) for states, t in self._by_outcome().items()}

    def chances(self) -> dict[States, Number]:
        """The probability of each outcome together with the condition, or its density."""
        totals = {states: self._graded(terms) for states, terms in self._by_outcome().items()}
        orders = (order for total in totals.values() for order, mass in total.items() if mass != 0)
        lowest = min(orders, default=0)
        return {states: total.get(lowest, 0) for states, total in totals.items()}

    def _by_outcome(self) -> dict[States, list[MassTerm]]:
        terms: dict[States, list[MassTerm]] = {}
        for states, term in self.outcomes:
            options = (
                self._values(state, term, t) for state, t in zip(states, self.targets, strict=True)
            )
            for chosen in itertools.product(*map(list, options)):
                where = every(guard for guard, _ in chosen)
                terms.setdefault(tuple(s for _, s in chosen), []).append(term.times(where=where))
        return terms

    def _values(
        self, state: Computed, term: MassTerm, target: Expr
    ) -> Iterator[tuple[Truth, Computed]]:
        if isinstance(state, Condition):
            yield from ((state, True), (negate(state), False))
        elif isinstance(state, tuple):
            for parts in itertools.product(*(list(self._values(s, term, target)) for s in state)):
                yield every(guard for guard, _ in parts), tuple(value for _, value in parts)
        elif not self.scope.among([state]) and not has_pieces(state):
            yield True, state
        else:
            region = self.scope.region([state, *formulas_in(term.guard)]).narrowed(term.guard)
            for part, value in by_branch(state, Region()):
                inside = region.narrowed(*part.constraints)
                if region.plainly(every(part.constraints)) is not False:
                    for number in self._listed(refine(value, inside), inside, target):
                        yield every([*part.constraints, compare(value, "=", number)]), number

    def _listed(self, value: Number, region: Region, target: Expr) -> list[Number]:
        if not self.scope.among([value]):
            return [value]
        steps = value.denominator
        if not (isinstance(steps, int) and region.is_whole(value * steps)):
            raise EndlessError(
                f"{target!r} has endless values; ask for density({target!r}), its mean, or an event"
            )
        low, high, _, _ = region.span(value * steps).rounded()
        if low is None or high is None or high - low >= limits.LISTED_OUTCOMES:
            raise EndlessError(f"{target!r} has endless values; ask for its mean, or an event")
        return [divide(k, steps) for k in range(math.ceil(low), math.floor(high) + 1)]

    def grid(self) -> tuple[Number, Number] | None:
        """One of the target's values and the step between them, if they are evenly spaced."""
        lattice: list[Number] = []
        starts: list[Number] = []
        for (value,), _ in self.outcomes:
            for _, branch in by_branch(value, Region()):
                region, names = self.scope.region([branch]), self.scope.among([branch])
                atoms = [a for a in getattr(branch, "atoms", ()) if self.scope.among([symbol(a)])]
                terms: dict[tuple[int, ...], Number] = (
                    collect(branch, atoms) if names else {(): branch}
                )
                if self.scope.among([branch.denominator]) or not all(
                    region.is_whole(symbol(atom)) for atom in atoms
                ):
                    return None
                starts.append(terms.pop((0,) * len(atoms), 0))
                lattice += terms.values()
        steps = [*lattice, *(start - starts[0] for start in starts)]
        sizes = [step for step in steps if not isinstance(step, Formula)]
        if len(sizes) < len(steps) or not any(sizes):
            return None
        scale = math.lcm(*(size.denominator for size in sizes))
        return starts[0], divide(math.gcd(*(int(size * scale) for size in sizes)), scale)

    def is_whole(self) -> bool:
        """Whether the target takes only whole values."""
        values = (branch for (v,), _ in self.outcomes for _, branch in by_branch(v, Region()))
        return all(self.scope.region([value]).is_whole(value) for value in values)

    def density(self, points: Sequence[Number], free: Iterable[Symbol] = ()) -> Number:
        """The targets' joint density. The `free` symbols in the points range over the reals."""
        terms, atoms = [], []
        for states, term in self.outcomes:
            branches = [list(by_branch(state, Region())) for state in states]
            for chosen in itertools.product(*branches):
                own = term.times(where=every(c for part, _ in chosen for c in part.constraints))
                values = [value for _, value in chosen]
                if all(map(self.scope.is_spread, values)):
                    for value in values:
                        self._require_varying(value)
                    gaps = (value - point for value, point in zip(values, points, strict=True))
                    terms.append(own._replace(gaps=tuple(gaps)))
                else:
                    atoms.append(own)
        if atoms and self._share(self._graded(atoms)) != 0:
            raise UndefinedError(
                f"there is no density, since {' or '.join(map(repr, self.targets))} takes some "
                "single values with a positive probability; ask for its cdf, or for P( )"
            )
        region = Region(self.ledger.domain.constraints, free)
        top = self._graded(terms, region)
        found = self._share({order - len(points): mass for order, mass in top.items()}, region)
        if found == 0 and region.continuous:
            raise UndefinedError("there is no density, since these values cannot vary freely")
        return found

    def _require_varying(self, value: Number) -> None:
        """c*X has no density at c = 0."""
        slopes = [derivative(value, name) for name in self.scope.among([value])]
        factors = [
            {factor for factor, times in factorised(slope)[1] if times > 0} for slope in slopes
        ]
        for factor in set.intersection(*factors):
            if factor.is_plain and not self.scope.among([factor]):
                self.ledger.nonzero(factor)


def _alternatives(state: Computed) -> Iterator[tuple[Truth, Computed]]:
    if not isinstance(state, Either):
        yield True, state
        return
    for test, branch in ((state.test, state.then), (negate(state.test), state.otherwise)):
        yield from ((every([test, guard]), value) for guard, value in _alternatives(branch))


def _as_kind(state: Computed, target: Expr) -> Computed:
    """An event counts as 1 or 0 where other branches of the same value are numbers."""
    is_counted = isinstance(state, Condition) and target.kind is Kind.NUMBER
    return indicator(state) if is_counted else state


def _in_the_limit(value: Number, region: Region) -> Number:
    """A function of a time that never comes, such as 0.9^T, has its limit there."""
    time = Dummy("time")
    return tends_to(replaced(value, {Infinity(): symbol(time)}), time, Endpoint(None, -1), region)


def _are_tame(values: Iterable[Number], names: Iterable[Symbol]) -> bool:
    """Whether they grow no faster than polynomials in these variables."""
    for value in values:
        if isinstance(value, Formula) and not value.symbols.isdisjoint(names):
            if not getattr(value.denominator, "symbols", frozenset()).isdisjoint(names):
                return False
            for call in value.calls:
                is_mild = isinstance(call, Branching | Wave) and _are_tame(call.args, names)
                if not (is_mild or call.symbols.isdisjoint(names)):
                    return False
    return True


def difference(a: Number, b: Number, ledger: Ledger) -> Number:
    """a - b, where either may be infinite. Where both are, it is undefined."""
    region, cases, both = Region(ledger.domain.constraints), [], []
    for cell, first in by_branch(a, region, Pieces):
        for part, second in by_branch(b, cell, Pieces):
            sign = has(first, Infinity()) - has(second, Infinity())
            if not sign and has(first, Infinity()):
                both.append(part.beyond(region))
            else:
                cases.append((part.beyond(region), infinity() * sign if sign else first - second))
    if not cases:
        raise UndefinedError("this mean is undefined: its gains and its losses are both infinite")
    ledger.suppose(plainest(negate(some(both)), region))
    return in_pieces(piecewise(cases), ledger.domain)
