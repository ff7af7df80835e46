"""Terms such as Var(X + Y) as formulas in *averages*: the unknown means of products of stated variables.

Var(X + Y) is cov(X, X) + 2 cov(X, Y) + cov(Y, Y), and each of those three is an `Average`. A stated event
counts as a variable that is 0 or 1. Whatever else is random is averaged out first, by the engine, for
given values of the stated variables.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from exactprob import limits
from exactprob.algebra.conditions import Condition, Truth, compare, every, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Atom,
    Dummy,
    Formula,
    Number,
    Symbol,
    collect,
    divide,
    product,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.algebra.powers import sqrt, unrooted_factors
from exactprob.algebra.refining import refine
from exactprob.errors import OutOfReachError
from exactprob.inference.evaluate import number_or_truth
from exactprob.model import operations as ops
from exactprob.model.expression import (
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Const,
    Expr,
    as_number,
    constant,
)
from exactprob.model.loops import ranges_around, with_terms_listed
from exactprob.model.measures import Measure, Regression, Term
from exactprob.model.operations import Undefined, compute
from exactprob.model.quantities import Quantity, UnknownLaw
from exactprob.model.states import Computed, State
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Unknown
from exactprob.moments.degrees import stand_ins_given
from exactprob.moments.drawn import mean_given, plain_value


class Coordinate(Dummy):
    """The value of a real variable; or, for a variable with states, whether it is in one of them."""

    def __init__(self, variable: Expr, state: State | None = None) -> None:
        super().__init__(repr(variable))
        self.variable, self.state = variable, state

    @property
    def is_real(self) -> bool:
        return not isinstance(self.variable, Unknown)


class Average(Dummy):
    """The mean of a function of coordinates. For the product of two real ones, their covariance."""

    def __init__(self, of: Formula, factors: Sequence[Atom], is_central: bool) -> None:
        super().__init__(f"{'cov' if is_central else 'E'}({of})")
        self.of, self.factors, self.is_central = of, factors, is_central
        self.variables = frozenset(c.variable for c in coordinates_in([of]))

    @property
    def is_low_order(self) -> bool:
        """Whether it is a mean, a variance or a covariance of real variables."""
        [first, *others] = self.factors
        is_mean = not others and isinstance(first, Coordinate) and first.is_real
        return is_mean or self.is_central

    @property
    def is_variance(self) -> bool:
        return self.is_central and len(self.variables) == 1


class Deviation(Average):
    """The root of a variance."""

    def __init__(self, variance: Average) -> None:
        super().__init__(variance.of, variance.factors, True)
        self.variance = variance

    @property
    def is_variance(self) -> bool:
        return False


def is_product_of_deviations(node: Expr) -> bool:
    """Whether it is what a correlation divides by."""
    if not (isinstance(node, Apply) and node.op is ops.ROOT):
        return False
    [inner] = node.args
    is_product = isinstance(inner, Apply) and inner.op is ops.MULTIPLY
    return is_product and all(isinstance(v, Measure) and v.symbol == "Var" for v in inner.args)


def coordinates_in(values: Iterable[object]) -> list[Coordinate]:
    found = (name for name in symbols_of(values) if isinstance(name, Coordinate))
    return sorted(found, key=lambda name: name.sort_key)


def averages_in(values: Iterable[object]) -> list[Average]:
    found = (name for name in symbols_of(values) if isinstance(name, Average))
    return sorted(found, key=lambda name: name.sort_key)


def is_lone_draw(node: Expr) -> bool:
    """Whether it is one draw from an unknown law, and so independent of everything else."""
    return (
        isinstance(node, Draw)
        and isinstance(node.law, UnknownLaw)
        and not any(arg.flags & (STATED | MEASURE | RANDOM) for arg in node.law.args)
    )


def is_stated(node: Expr) -> bool:
    return isinstance(node, Quantity | Unknown) or is_lone_draw(node)


def stated_in(roots: Iterable[Expr]) -> list[Expr]:
    nodes = walk(roots, lambda node: node.flags & STATED and not is_stated(node))
    return [node for node in nodes if is_stated(node)]


class Averages:
    """The averages that have come up so far, and what is known that bears on how they are written."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.independent: list[Sequence[frozenset[Expr]]] = []  # groups that are mutually so
        self.solved: dict[Symbol, Number] = {}  # in terms of symbols, and averages that are free
        self.demands: list[Condition] = []  # on coordinates, of the draws that depend on them
        self._coordinates: dict[Expr, list[Coordinate]] = {}
        self._averages: dict[Formula, Average] = {}

    def coordinates(self, variable: Expr) -> list[Coordinate]:
        """One state has none, since the others settle it."""
        if variable not in self._coordinates:
            states = variable.states[:-1] if isinstance(variable, Unknown) else [None]
            self._coordinates[variable] = [Coordinate(variable, state) for state in states]
        return self._coordinates[variable]

    def worlds(self, variables: Sequence[Expr]) -> Iterator[dict[Expr, State]]:
        """Each setting of those that have states."""
        listed = [variable for variable in variables if isinstance(variable, Unknown)]
        count = math.prod(len(variable.states) for variable in listed)
        remedy = "state moments beside fewer events"
        limits.require(count, limits.MOMENT_WORLDS, "these events have {} cases", remedy)
        for states in itertools.product(*(variable.states for variable in listed)):
            yield dict(zip(listed, states, strict=True))

    def point(self, values: Mapping[Expr, State]) -> dict[Symbol, Number]:
        """The coordinates of some values of the variables."""
        return {
            c: cast(Number, value) if c.is_real else int(c.state == value)
            for variable, value in values.items()
            for c in self.coordinates(variable)
        }

    def reduced(self, value: Number) -> Number:
        return replaced(value, self.solved)

    def value(self, expression: Expr, divisors: list[Truth]) -> Computed:
        """Arithmetic or a comparison over terms. `divisors` gets what it needs to be defined."""
        values: dict[Expr, Computed] = {}
        arithmetic = Passive(self.ledger.domain)
        for node in walk([expression], lambda node: isinstance(node, Apply)):
            if isinstance(node, Const):
                values[node] = node.value
            elif is_product_of_deviations(node):
                values[node] = self._deviations(node.args[0].args, values)
            elif isinstance(node, Apply):
                values[node] = compute(node.op, [values[arg] for arg in node.args], arithmetic)
            elif not node.flags & STATED:
                values[node] = number_or_truth(node, self.ledger)
            elif isinstance(node, Measure):
                values[node] = self._measure(node, divisors)
            else:
                raise OutOfReachError(
                    f"of {node!r}, stated moments say too little; ask for P, E, Var, cov or corr"
                )
        if isinstance(found := values[expression], Undefined):
            raise found.fail()
        for factor in (
            f for divisor in arithmetic.domain.divisors for f in unrooted_factors(divisor)
        ):
            is_size = [symbol(a) for a in averages_in([factor]) if isinstance(a, Deviation)] == [
                factor
            ]
            divisors.append(compare(factor, ">" if is_size else "!="))
        return found

    def _deviations(self, variances: Sequence[Expr], values: Mapping[Expr, Computed]) -> Number:
        """A variance that is free becomes a square, so that a correlation needs no root."""
        for free in averages_in(self.reduced(values[node]) for node in variances):
            if free.is_variance:
                self.settle(free, symbol(Deviation(free)) ** 2)
        squares = [self.reduced(values[node]) for node in variances]
        return refine(product(map(sqrt, squares)), self.with_deviations(squares, ">="))

    def with_deviations(self, values: Iterable[object], relation: str) -> Domain:
        """The domain, and that each deviation in these has this relation to 0."""
        sizes = (symbol(a) for a in averages_in(values) if isinstance(a, Deviation))
        return self.ledger.domain.narrowed(*(compare(size, relation) for size in sizes))

    def settle(self, unknown: Average, value: Number) -> None:
        found = {unknown: value}
        self.solved = {name: replaced(old, found) for name, old in self.solved.items()} | found

    def without_terms(self, roots: Sequence[Expr], divisors: list[Truth]) -> list[Expr]:
        """With each inner term, such as the E(X) of E((X - E(X))^2), as a constant."""
        changed: dict[Expr, Expr] = {}
        roots = with_terms_listed(roots)
        for node in walk(
            roots, lambda n: n.flags & MEASURE and not isinstance(n, Term | Regression)
        ):
            if isinstance(node, Term) and ranges_around(node, roots):
                raise OutOfReachError(
                    f"beside stated moments, the `for` around {node!r} needs plain numbers"
                )
            if isinstance(node, Term):
                changed[node] = constant(self.reduced(self.value(node, divisors)))
            elif isinstance(node, Regression) and node.flags & STATED:
                term, *by = node.args
                if stated_in([node]) or not isinstance(term, Measure):
                    raise OutOfReachError(f"stated moments do not fix {node!r}")
                [changed[node]] = rewritten([node], stand_ins_given(term, by))
        return rewritten(roots, changed)

    def _measure(self, term: Measure, divisors: list[Truth]) -> Number:
        target, given = self.without_terms(term.args, divisors)
        target = as_number(target)
        weight: Expr = constant(1)
        if given.flags & STATED:
            weight, given = as_number(given), TRUE
        chance = self.mean(self.integrand(weight, given))
        divisors.append(compare(chance, ">"))
        mean = divide(self.mean(self.integrand(target * weight, given)), chance)
        if term.symbol != "Var":
            return mean
        return divide(self.mean(self.integrand(target**2 * weight, given)), chance) - mean * mean

    def integrand(self, value: Expr, given: Expr = TRUE) -> Number:
        """Its mean for given values of the stated variables, as a formula in their coordinates."""
        variables = stated_in([value])
        reals = {v: self.coordinates(v)[0] for v in variables if not isinstance(v, Unknown)}
        total: Number = 0
        for world in self.worlds(variables):
            [here] = rewritten([value], {v: constant(state) for v, state in world.items()})
            found = mean_given(here, given, reals, self.ledger, self.demands)
            total += found * product(self._indicator(*pair) for pair in world.items())
        return total

    def _indicator(self, variable: Expr, state: State) -> Number:
        every_state = {c.state: symbol(c) for c in self.coordinates(variable)}
        return every_state.get(state, 1 - sum(every_state.values()))

    def mean(self, integrand: Number) -> Number:
        if not isinstance(integrand, Formula):
            return integrand
        if coordinates_in([integrand.denominator]):
            return self._average(integrand, [Dummy("ratio")])
        atoms = [atom for atom in integrand.atoms if coordinates_in([symbol(atom)])]
        total: Number = 0
        for powers, coefficient in collect(integrand, atoms).items():
            factors = [a for a, power in zip(atoms, powers, strict=True) for _ in range(power)]
            total += coefficient * self._of_product(factors)
        return total

    def _of_product(self, factors: Sequence[Atom]) -> Number:
        factors = [
            f
            for place, f in enumerate(factors)
            if not (isinstance(f, Coordinate) and not f.is_real and f in factors[:place])
        ]
        if not factors:
            return 1
        if split := self._split(factors):
            return self._of_product(split[0]) * self._of_product(split[1])
        whole = product(map(symbol, factors))
        assert isinstance(whole, Formula)
        if len(factors) == 2 and all(isinstance(f, Coordinate) and f.is_real for f in factors):
            means = product(self._of_product([factor]) for factor in factors)
            return self._average(whole, factors, is_central=True) + means
        return self._average(whole, factors)

    def _average(self, of: Formula, factors: Sequence[Atom], is_central: bool = False) -> Formula:
        if of not in self._averages:
            self._averages[of] = Average(of, factors, is_central)
        return symbol(self._averages[of])

    def _split(self, factors: Sequence[Atom]) -> tuple[list[Atom], list[Atom]] | None:
        """Two parts of a product that are independent."""
        owners = {f: {c.variable for c in coordinates_in([symbol(f)])} for f in factors}
        everyone = set().union(*owners.values())
        blocks = [{variable} for variable in everyone if is_lone_draw(variable)]
        blocks.sort(key=lambda block: min(variable.key for variable in block))
        for group in self.independent:
            if everyone <= frozenset().union(*group):
                blocks += map(set, group)
        for block in blocks:
            inside = [f for f in factors if owners[f] <= block]
            outside = [f for f in factors if owners[f].isdisjoint(block)]
            if inside and outside and len(inside) + len(outside) == len(factors):
                return inside, outside
        return None

    def covariance(self, a: Number, b: Number) -> Number:
        return self.mean(a * b) - self.mean(a) * self.mean(b)

    def certain(self, event: Expr) -> Truth:
        """An event that no draw bears on, as a condition on the coordinates."""
        variables = stated_in([event])
        reals = {v: constant(symbol(self.coordinates(v)[0])) for v in variables if v.states is None}
        cases = []
        for world in self.worlds(variables):
            [here] = rewritten([event], reals | {v: constant(s) for v, s in world.items()})
            elsewhere = [compare(self._indicator(*pair), "=") for pair in world.items()]
            cases.append(some([*elsewhere, plain_value(here, self.ledger)]))
        return every(cases)
