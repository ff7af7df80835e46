"""What is to be summed and integrated: a product of factors, and the variables that it runs over."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from exactprob.algebra.branches import Case, cases_of
from exactprob.algebra.conditions import (
    MIRRORED,
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    mapped,
    negate,
    some,
)
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Replacements,
    Symbol,
    divide,
    has,
    product,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.inequalities import floor_bounds
from exactprob.algebra.pieces import has_value
from exactprob.algebra.powers import power
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import Floor
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.errors import NotRealError

_FEW_REMAINDERS = 12


@dataclass(frozen=True, eq=False)
class Factor:
    """A sum of weights, each of which counts only where its guard holds."""

    terms: Sequence[Case]

    def formulas(self) -> Iterator[Formula]:
        for guard, weight in self.terms:
            yield from formulas_in(guard)
            if isinstance(weight, Formula):
                yield weight

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_of(self.formulas())

    def unfloored(self, floors: Sequence[Floor], region: Region) -> "Factor":
        terms = [(_unfloored(guard, floors, region), weight) for guard, weight in self.terms]
        return self if terms == list(self.terms) else Factor(terms)

    def apart(self) -> list["Factor"]:
        """A weight that is 0 outside one piece, as that piece's guards and its formula."""
        [(_, weight)] = self.terms
        pieces = [case for case in cases_of(weight) if case[1] != 0]
        if len(pieces) > 1:
            return [Factor(pieces)]
        return [*requiring(pieces[0][0]), weighing(pieces[0][1])]

    def at(self, values: Replacements) -> "Factor":
        if all(formula.parts.isdisjoint(values) for formula in self.formulas()):
            return self
        change = replaced if any(isinstance(atom, Call) for atom in values) else substitute
        terms = []
        for guard, weight in self.terms:
            if (guard := mapped(guard, lambda formula: change(formula, values))) is not False:
                try:
                    terms.append((guard, change(weight, values)))
                except NotRealError:  # outside the support, which another factor rules out
                    continue
        return Factor(terms)


def _unfloored(guard: Truth, floors: Sequence[Floor], region: Region) -> Truth:
    """floor(u) >= 3 is u >= 3."""
    if isinstance(guard, Junction):
        return (every if guard.every else some)(_unfloored(g, floors, region) for g in guard.parts)
    for call in sorted(floors, key=str) if isinstance(guard, Sign) else ():
        assert isinstance(guard, Sign)
        slope, offset = line(guard.formula, call) or (0, 0)
        if isinstance(slope, Formula) or not slope:
            continue
        level, [u] = divide(-offset, slope), call.args
        if region.is_whole(level) or not symbols_of([level]):
            relation = guard.relation if slope > 0 else MIRRORED[guard.relation]
            return floor_bounds(u, relation, level, region)
    return guard


def weighing(weight: Number) -> Factor:
    return Factor([(True, weight)])


def requiring(truth: Truth) -> list[Factor]:
    """A factor for each part of a conjunction, so that unrelated parts stay apart."""
    return [Factor([])] if truth is False else [Factor([(part, 1)]) for part in conjuncts(truth)]


@dataclass(frozen=True)
class Integrand:
    """A variable with a law counts with its density. A free one has that among the factors."""

    factors: Sequence[Factor]
    laws: Mapping[Symbol, Family] = field(default_factory=dict)
    free: Mapping[Symbol, bool] = field(default_factory=dict)  # whether each is whole

    @property
    def variables(self) -> dict[Symbol, bool]:
        return {name: law.is_whole for name, law in self.laws.items()} | dict(self.free)

    def region(self, outside: Region) -> Region:
        """The outer region, knowing which of these variables are whole and which continuous."""
        kinds = self.variables.items()
        wholes = [Whole(symbol(name)) for name, is_whole in kinds if is_whole]
        continuous = [name for name, is_whole in kinds if not is_whole]
        return Region([*outside.constraints, *wholes], outside.continuous.union(continuous))

    def known(self, apart_from: Iterable[Symbol] = ()) -> list[Truth]:
        """Guards that hold wherever the integrand is not 0, and that are free of some variables."""
        truths = [law.support(symbol(name)) for name, law in self.laws.items()]
        truths += [factor.terms[0][0] for factor in self.factors if len(factor.terms) == 1]
        gone = set(apart_from)
        return [
            part
            for part in conjuncts(every(truths))
            if isinstance(part, Sign)
            and not any(call.symbols for call in part.formula.calls)
            and gone.isdisjoint(part.formula.symbols)
        ]

    def times(self, *factors: Factor) -> "Integrand":
        return replace(self, factors=[*self.factors, *factors])

    def opened(self, names: Iterable[Symbol], region: Region) -> "Integrand":
        """With these variables' densities among the factors."""
        laws, free, factors = dict(self.laws), dict(self.free), list(self.factors)
        for name in names:
            if law := laws.pop(name, None):
                free[name] = law.is_whole
                factors.append(Factor(law.cases(symbol(name), region)))
        return Integrand(factors, laws, free)

    def at(self, values: Replacements) -> "Integrand":
        """With some calls replaced, or some variables replaced and so no longer run over."""
        touched = {
            name for atom in values for name in (atom.symbols if isinstance(atom, Call) else [atom])
        }
        return Integrand(
            [factor.at(values) for factor in self.factors],
            {
                n: law.at(values) if law.symbols & touched else law
                for n, law in self.laws.items()
                if n not in values
            },
            {name: is_whole for name, is_whole in self.free.items() if name not in values},
        )

    def formulas(self) -> Iterator[Formula]:
        """Those of the factors, and the laws' parameters."""
        for factor in self.factors:
            yield from factor.formulas()
        for law in self.laws.values():
            yield from law.formulas()

    def _by_parity(self, x: Symbol) -> "Integrand | None":
        """What turns only on whether x is even is a + b*(-1)^x, which keeps a binomial's sum whole."""
        y, factors = Dummy(x.name), []
        region = Region([Whole(symbol(y))])
        for factor in self.factors:
            parts = (part for formula in factor.formulas() for part in formula.parts)
            if not any(isinstance(part, Floor) and x in part.symbols for part in parts):
                factors.append(factor)
                continue
            terms: list[Case] = []
            for r, sign in ((0, 1), (1, -1)):
                for guard, weight in factor.at({x: 2 * symbol(y) + r}).terms:
                    guard = mapped(guard, lambda formula: refine(formula, region))
                    terms.append(
                        (guard, refine(weight, region) * divide(1 + sign * power(-1, symbol(x)), 2))
                    )
            factors.append(Factor([term for term in terms if term[0] is not False]))
        return (
            None
            if any(y in factor.symbols for factor in factors)
            else replace(self, factors=factors)
        )

    def _by_remainder(self, call: Floor, region: Region) -> "Integrand | None":
        """Beside floor(3x/4), x is 4y + r: one term for each r, and no new variable."""
        [inside], [x, *others] = call.args, call.symbols
        step = inside.denominator
        if others or not (isinstance(step, int) and step <= _FEW_REMAINDERS and self.variables[x]):
            return None
        is_parent = any(x in law.symbols for law in self.laws.values())
        near = frozenset().union(*(f.symbols for f in self.factors if x in f.symbols))
        if len(near.intersection(self.variables)) > 1:  # they would all be split with it
            return None
        if is_parent or line(inside, x) is None or (x in self.laws and self.laws[x].is_stepwise):
            return None
        is_bounded = x in self.laws and len(conjuncts(self.laws[x].support(symbol(x)))) > 1
        is_flat = x in self.laws and not has(self.laws[x].density(symbol(x)), x)
        if step == 2 and is_bounded and not is_flat and (by_sign := self._by_parity(x)) is not None:
            return by_sign
        opened = self.opened([x], region)
        own = [factor.terms for factor in opened.factors if x in factor.symbols]
        if math.prod(map(len, own)) > _FEW_REMAINDERS:
            return None
        joined = Factor(
            [
                (every(guard for guard, _ in terms), product(weight for _, weight in terms))
                for terms in itertools.product(*own)
            ]
        )
        y = Dummy(x.name)
        terms = [t for r in range(step) for t in joined.at({x: step * symbol(y) + r}).terms]
        free = {name: is_whole for name, is_whole in opened.free.items() if name != x} | {y: True}
        rest = [factor for factor in opened.factors if x not in factor.symbols]
        return Integrand([*rest, Factor(terms)], opened.laws, free)

    def without_floors(self, outside: Region) -> "Integrand":
        """floor(u) is the whole j with j <= u < j + 1, so it becomes one more variable if need be."""
        names = self.variables.keys()
        parts = {
            part for formula in self.formulas() if not formula.is_plain for part in formula.parts
        }
        floors = [p for p in parts if isinstance(p, Floor) and not names.isdisjoint(p.symbols)]
        if not floors:
            return self
        whole = self.region(Region())
        simpler = {call: refine(symbol(call), whole) for call in floors}
        if changes := {call: new for call, new in simpler.items() if new != symbol(call)}:
            return self.at(changes).without_floors(outside)
        factors = [factor.unfloored(floors, whole) for factor in self.factors]
        if any(new is not old for new, old in zip(factors, self.factors, strict=True)):
            return replace(self, factors=factors).without_floors(outside)
        call = min(floors, key=lambda call: (len(call.parts), str(call)))
        if (by_remainder := self._by_remainder(call, whole)) is not None:
            return by_remainder.without_floors(outside)
        name = Dummy("floor")
        j, changed = symbol(name), self.at({call: symbol(name)})
        between = every([compare(j, "<=", call.args[0]), compare(call.args[0], "<", j + 1)])
        ties, is_defined = requiring(between), has_value(call.args[0])
        if not self.region(outside).narrowed(*self.known()).plainly(is_defined):
            # Other terms go on where u has no value, so j needs exactly one there too.
            elsewhere = every([negate(is_defined), compare(j, "=")])
            ties = [Factor([(every([is_defined, between]), 1), (elsewhere, 1)])]
        return (
            replace(changed, free={**changed.free, name: True}).times(*ties).without_floors(outside)
        )
