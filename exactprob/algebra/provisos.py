"""Where a value holds: the domain that it was asked over, less what its formula had to rule out.

Over 0 <= p <= 1, p^2/p comes to p, with the proviso that p is not 0. Like any domain, provisos never
change. The idea is from Corless and Jeffrey, "Well... it isn't quite that simple" (1992).
"""

import copy
from collections.abc import Iterable, KeysView, Mapping
from types import MappingProxyType
from typing import Self

from exactprob.algebra.conditions import (
    Condition,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Symbol, Values, symbol
from exactprob.algebra.gamma import Gamma
from exactprob.algebra.powers import unrooted_factors


class Provisos(Domain):
    supposed: tuple[Condition, ...] = ()  # those constraints that only a formula needs
    taken_whole: frozenset[Symbol] = frozenset()  # by a formula, though the model allows any value
    notes: tuple[str, ...] = ()  # what else the value rests on
    _divisors: Mapping[Formula, None] = MappingProxyType({})

    @property
    def divisors(self) -> KeysView[Formula]:
        """What was divided by, even if it then cancelled."""
        return self._divisors.keys()

    @property
    def given(self) -> list[Condition]:
        """The constraints that the user and the model make."""
        return [c for c in self.constraints if c not in self.supposed]

    def supposing(self, truth: Truth) -> Self:
        part = self
        for condition in conjuncts(truth):
            if part.decide(condition) is not True:
                part = part.narrowed(condition)._with(supposed=(*part.supposed, condition))
        return part

    def taking_whole(self, names: Iterable[Symbol]) -> Self:
        if not (more := frozenset(names)):
            return self
        whole = self.narrowed(*(Whole(symbol(name)) for name in more))
        return whole._with(taken_whole=self.taken_whole | more)

    def dividing_by(self, *values: Number) -> Self:
        more = [v for v in values if isinstance(v, Formula) and v.symbols]
        if all(divisor in self._divisors for divisor in more):
            return self
        return self._with(_divisors={**self._divisors, **dict.fromkeys(more)})

    def with_only_divisors(self, values: Iterable[Number]) -> Self:
        return self._with(_divisors={}).dividing_by(*values)

    def noting(self, *notes: str) -> Self:
        return self._with(notes=tuple(dict.fromkeys((*self.notes, *notes)))) if notes else self

    def without_note(self, note: str) -> Self:
        return self._with(notes=tuple(other for other in self.notes if other != note))

    def conditions(self) -> list[Condition]:
        """What the value needs, beyond the given constraints."""
        supposed = list(self.supposed)
        for condition in self.supposed if len(supposed) > 1 else ():
            if Domain(other for other in supposed if other != condition).plainly(condition):
                supposed.remove(condition)
        return [*supposed, *self.divisor_conditions()]

    def divisor_conditions(self) -> list[Sign]:
        factors = dict.fromkeys(f for divisor in self.divisors for f in unrooted_factors(divisor))
        needs = (
            Sign(factor, "!=")
            for factor in factors
            if factor.symbols and not isinstance(factor.as_atom, Gamma)
        )
        return [need for need in needs if self.decide(need) is not True]

    def demands(self) -> list[Condition]:
        """Each constraint, and that no divisor is 0, with nothing simplified."""
        return [*self.constraints, *(Sign(divisor, "!=") for divisor in self.divisors)]

    def defined(self) -> Domain:
        """The part of it where no divisor is 0."""
        return self.narrowed(*(compare(divisor, "!=") for divisor in self.divisors))

    def allows(self, values: Values) -> bool:
        needs = [*self.about(values), *(Sign(divisor, "!=") for divisor in self.divisors)]
        return truth_at(every(needs), values) is True

    def _with(self, **fields: object) -> Self:
        twin = copy.copy(self)
        vars(twin).update(fields)
        return twin
