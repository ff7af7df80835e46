"""How a calculation comes to return its provisos with its value.

`with_provisos` gives it a ledger, in which each of its steps enters what it needs. The ledger ends
with the calculation. Only the `Provisos` come out, and the caller decides which of them to take on.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar, TypeVarTuple

from exactprob.algebra.branches import either, undefined
from exactprob.algebra.conditions import (
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    some,
)
from exactprob.algebra.domain import Domain, as_bound
from exactprob.algebra.formula import Formula, Number, divide, has_dummy, symbol, without
from exactprob.algebra.provisos import Provisos

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_MOST_PAIRS = 100


class Provided(NamedTuple, Generic[T]):
    """A value, and where it holds."""

    value: T
    provisos: Provisos


def with_provisos(
    domain: Domain, calculation: Callable[[*Ts, "Ledger"], T], *arguments: *Ts
) -> Provided[T]:
    """Run a calculation over a domain, with a ledger of its own."""
    ledger = Ledger(domain)
    return Provided(calculation(*arguments, ledger), ledger.domain)


def resumed(
    provisos: Provisos, calculation: Callable[[*Ts, "Ledger"], T], *arguments: *Ts
) -> Provided[T]:
    """The same for a calculation that builds on an earlier one, and so needs all that it did."""
    ledger = Ledger()
    ledger.domain = provisos
    return Provided(calculation(*arguments, ledger), ledger.domain)


class Ledger:
    """The provisos of one calculation so far. Each entry puts a narrower `domain` in its place."""

    keeps_conditions = False  # whether a random value may be left to turn on a symbol

    def __init__(self, domain: Domain | None = None) -> None:
        self.domain = Provisos(() if domain is None else domain.constraints)

    def narrow(self, truth: Truth) -> None:
        """Enter a demand of the model, such as p <= 1."""
        self.domain = self.domain.narrowed(truth)

    def suppose(self, truth: Truth) -> None:
        """Enter a demand of a formula, which the answer will state."""
        self.domain = self.domain.supposing(truth)

    def suppose_whole(self, value: Formula) -> None:
        if as_bound(Sign(value, "=")) and value.bottom.is_one() and abs(value.top[(1,)]) == 1:
            [name] = value.bare_symbols  # k + 1 is whole just when k is
            if not self.domain.is_count(name):
                self.domain = self.domain.taking_whole([name])
        else:
            self.suppose(Whole(value))

    def nonzero(self, value: Number) -> None:
        if isinstance(value, Formula):
            self.domain = self.domain.dividing_by(value)

    def divide(self, top: Number, bottom: Number) -> Number:
        """top/bottom, remembering that it needs bottom != 0 even if that cancels."""
        self.nonzero(bottom)
        return divide(top, bottom)

    def keep_divisors(self, values: Iterable[Number]) -> None:
        """Keep only these, since the zeros of the others have been dealt with."""
        self.domain = self.domain.with_only_divisors(values)

    def note(self, *notes: str) -> None:
        self.domain = self.domain.noting(*notes)

    def withdraw(self, note: str) -> None:
        self.domain = self.domain.without_note(note)

    def tell_apart(self, states: Iterable[object]) -> None:
        """Outcomes that are different formulas were taken to be different numbers."""
        numbers = [s for s in dict.fromkeys(states) if isinstance(s, int | Fraction | Formula)]
        formulas = [number for number in numbers if isinstance(number, Formula) and number.symbols]
        if len(formulas) * len(numbers) > _MOST_PAIRS:
            self.note("this holds where outcomes with different formulas are different")
            return
        for formula in formulas:
            for other in numbers:
                self.nonzero(formula - other)

    def absorb(self, provisos: Provisos) -> None:
        """Take on all that another calculation found and needed."""
        self.narrow(every(provisos.given))
        self.require(provisos)

    def require(self, provisos: Provisos) -> None:
        """Take on what a calculation needed, but not the narrower domain that it was asked over."""
        self.suppose(every(provisos.supposed))
        for divisor in provisos.divisors:
            self.nonzero(divisor)
        self.domain = self.domain.taking_whole(provisos.taken_whole).noting(*provisos.notes)

    def simplify(self, truth: Truth) -> Truth:
        return self.domain.simplify(truth)

    def where_defined(self, needs: Truth, value: Number) -> Number:
        """A value that exists only where a condition holds."""
        return value

    def plainest(self, truth: Truth) -> Truth:
        """The condition without factors that keep one sign wherever it is defined."""
        if isinstance(truth, Junction):
            return (every if truth.every else some)(map(self.plainest, truth.parts))
        if not isinstance(truth, Sign):
            return truth
        value: Number = truth.formula
        bottom = truth.formula.denominator
        below = bottom.factors() if isinstance(bottom, Formula) else []
        for factor in (*truth.formula.factors(), *below):
            for signed in (factor, -factor):
                if self.domain.plainly(compare(signed, ">=" if factor in below else ">")):
                    value, _ = without(value, signed)
                    self.nonzero(factor)
        return compare(value, truth.relation)


class Passive(Ledger):
    """Notes divisors, and leaves every condition as it is."""

    def simplify(self, truth: Truth) -> Truth:
        return truth


class Open(Passive):
    """For values in which stand-ins take the place of endless variables."""

    keeps_conditions = True

    def is_sure(self, truth: Truth) -> bool:
        return False

    def where_defined(self, needs: Truth, value: Number) -> Number:
        if not has_dummy(formulas_in(needs)) or self.is_sure(needs):
            return value
        return either(needs, value, symbol(undefined()))
