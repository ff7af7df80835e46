"""The stand-ins for one question's endless variables, and their laws."""

from collections.abc import Iterable, Sequence

from exactprob.algebra.branches import indicator
from exactprob.algebra.conditions import (
    Condition,
    Truth,
    Whole,
    conjuncts,
    every,
    formulas_in,
    negate,
    some,
)
from exactprob.algebra.domain import is_linear
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Symbol,
    divide,
    factorised,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, Open
from exactprob.algebra.pieces import has_pieces, plainest
from exactprob.algebra.refining import refine
from exactprob.algebra.rounding import Floor
from exactprob.algebra.summands import substitute
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Factor, Integrand, weighing
from exactprob.calculus.regions import Region
from exactprob.calculus.trace import Reduction
from exactprob.errors import InputError, OutOfReachError
from exactprob.laws.given import GivenLaw
from exactprob.model.closed_forms import ByFormula, JointByFormula
from exactprob.model.expression import Expr
from exactprob.model.laws import Law, law_of
from exactprob.model.states import Computed


class StandIns(Open):
    """What is learnt of the user's symbols goes to `outer`. What concerns a stand-in stays here."""

    def __init__(self, outer: Ledger) -> None:
        super().__init__()
        self.outer = outer
        self.wholes: dict[Symbol, bool] = {}  # each stand-in, parents first, and if it is whole
        self.laws: dict[Symbol, Family] = {}
        self.joints: dict[Symbol, Factor] = {}  # the density that it shares with others
        self.needs: dict[Condition, None] = {}  # that the laws need of random parameters
        self.trace: list[Reduction] = []
        self.periodic: set[Expr] = set()

    def variable(self, law: Family, name: str = "x") -> Formula:
        stand_in = Dummy(name)
        self.wholes[stand_in], self.laws[stand_in] = law.is_whole, law
        return symbol(stand_in)

    def drawn(self, law: ByFormula, name: str) -> Law:
        family, rest = law.family, 1 - sum(size for _, size in law.atoms)
        if law.atoms and isinstance(family, GivenLaw) and rest != 0:
            family = GivenLaw(family.name, divide(family.body, rest))
        spread = [(self.variable(family, name), rest)] if rest != 0 else []
        return law_of([*spread, *law.atoms], law.constraints)

    def drawn_jointly(self, law: JointByFormula) -> Law:
        fresh = {name: Dummy(name.name) for name in law.names}
        values = {old: symbol(new) for old, new in fresh.items()}
        density = weighing(substitute(law.density, values))
        for name in fresh.values():
            self.wholes[name], self.joints[name] = law.is_whole, density
        return law_of([(tuple(substitute(v, values) for v in law.values), 1)], law.constraints)

    def among(self, values: Iterable[object]) -> frozenset[Symbol]:
        """The stand-ins in some values."""
        return symbols_of(values).intersection(self.wholes)

    def is_continuous(self, value: object) -> bool:
        return not all(self.wholes[name] for name in self.among([value]))

    def is_spread(self, value: Number) -> bool:
        """Whether a continuous variable is in it, other than under a floor."""
        if not self.is_continuous(value) or not isinstance(value, Formula):
            return False
        return any(
            any(map(self.is_spread, atom.args)) and not isinstance(atom, Floor)
            if isinstance(atom, Call)
            else self.is_continuous(symbol(atom))
            for atom in value.atoms
        )

    def integrand(self, factors: Sequence[Factor], others: Iterable[Number] = ()) -> Integrand:
        """Over the stand-ins in these factors and other values, and over all their ancestors."""
        pending = [*self.among(others), *(n for f in factors for n in f.symbols)]
        reached: set[Symbol] = set()
        for name in pending:
            if name in self.wholes and name not in reached:
                reached.add(name)
                pending += (self.laws.get(name) or self.joints[name]).symbols
        names = sorted(reached, key=lambda name: name.sort_key)
        densities = dict.fromkeys(self.joints[name] for name in names if name in self.joints)
        return Integrand(
            [*(part for density in densities for part in density.apart()), *factors],
            {name: self.laws[name] for name in names if name in self.laws},
            {name: self.wholes[name] for name in names if name in self.joints},
        )

    def region(self, values: Iterable[Number]) -> Region:
        """Where the stand-ins in these values can be."""
        integrand = self.integrand([], values)
        return integrand.region(Region(self.outer.domain.constraints)).narrowed(*integrand.known())

    def is_sure(self, truth: Truth) -> bool:
        return self.region(formulas_in(truth)).plainly(truth) is True

    def where_defined(self, needs: Truth, value: Number) -> Number:
        """In its plainest form too, so that sqrt(X^2) is seen to equal X where that is positive."""
        plain = refine(value, self.region([value])) if self.among([value]) else value
        return super().where_defined(needs, plain)

    def narrow(self, truth: Truth) -> None:
        for condition in conjuncts(truth):
            if self.among(formulas_in(condition)):
                self.needs[condition] = None
            elif not self.outer.domain.plainly(condition):
                self.outer.narrow(condition)
                if not (is_linear(condition) or isinstance(condition, Whole)):  # r^2 < 1 as bounds
                    self.outer.narrow(_as_bounds(condition))
                if self.outer.domain.is_empty():
                    raise InputError(
                        "a distribution here is valid at no value that its symbols may take"
                    )

    def suppose(self, truth: Truth) -> None:
        """What a formula needs. It is a proviso on a symbol, but must be sure of a random value."""
        for condition in conjuncts(truth):
            if self.among(formulas_in(condition)):
                self.needs[condition] = None
            else:
                self.outer.suppose(condition)

    def nonzero(self, value: Number) -> None:
        if not self.among([value]):
            self.outer.nonzero(value)
            return
        for factor, times in factorised(value)[1]:
            if times > 0 and not self.among([factor]):
                self.outer.nonzero(factor)

    def tell_apart(self, states: Iterable[object]) -> None:
        """Different continuous variables are equal with probability 0. Others may well be equal."""
        listed = list(states)
        if not all(map(self._is_distinct, listed)):
            raise OutOfReachError(
                "which of these endless values are equal is out of reach; "
                "compare them one pair at a time"
            )
        self.outer.tell_apart(state for state in listed if not self.among([state]))

    def _is_distinct(self, state: object) -> bool:
        if isinstance(state, tuple):
            return all(map(self._is_distinct, state))
        if isinstance(state, Formula) and self.among([state]):
            return state.as_atom in self.wholes and self.is_continuous(state)
        return not (has_pieces(state) or isinstance(state, Condition))


def _as_bounds(condition: Condition) -> Truth:
    if len(symbols_of(formulas_in(condition))) > 1:
        return True
    return every(part for part in conjuncts(plainest(condition, Region())) if is_linear(part))


def one_of(test: Truth, then: Law, otherwise: Law) -> Law:
    """The first law where a condition holds, and the second elsewhere."""
    chosen = indicator(test)
    pairs: list[tuple[Computed, Number]] = []
    needs: list[Condition] = []
    for law, share, excuse in ((then, chosen, negate(test)), (otherwise, 1 - chosen, test)):
        pairs += ((state, share * chance) for state, chance in law.chances())
        needs += (c for need in law.constraints for c in conjuncts(some([excuse, need])))
    return law_of(pairs, needs)
