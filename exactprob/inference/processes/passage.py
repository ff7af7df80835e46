"""One total along a chain's path, such as the time that it takes, as a law for the calculus."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from exactprob import limits
from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import (
    Ball,
    Call,
    Dummy,
    Formula,
    Number,
    Replacements,
    Symbol,
    Sympy,
    derivative,
    has,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import whole
from exactprob.algebra.powers import exp
from exactprob.algebra.summands import substitute
from exactprob.calculus.families import Family
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.processes.path_totals import VARIABLE, Totals, transform_of
from exactprob.inference.processes.transforms import in_time, tilted

_VALUE = Dummy("x")
Images = tuple[tuple[Symbol, Number], ...]


def unchanged(names: Iterable[Symbol]) -> Images:
    return tuple((name, symbol(name)) for name in names)


@dataclass(frozen=True, eq=False)
class Passage(Family):
    """Passages with the same `totals` are not independent: see `joint_totals`."""

    totals: Totals
    index: int
    images: Images  # of the symbols in the totals' formulas
    low: Number = 0
    high: Number | None = None

    def support(self, x: Number) -> Truth:
        return every([compare(x, ">=", self.low), self.high is None or compare(x, "<=", self.high)])

    def formulas(self) -> Iterator[Formula]:
        return (image for _, image in self.images if isinstance(image, Formula))

    @property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_of(self.formulas())

    def changed(self, change: Callable[[Formula], Number]) -> Self:
        images = ((name, change(v) if isinstance(v, Formula) else v) for name, v in self.images)
        return replace(self, images=tuple(images))

    def _here(self, value: Number) -> Number:
        moved = {name: image for name, image in self.images if image != symbol(name)}
        return substitute(value, moved) if moved else value

    def formula(self, x: Number) -> tuple[int, Number]:
        first, mass = self.totals.formula(self.index, symbol(_VALUE))
        return first, replaced(self._here(mass), {_VALUE: x})

    def moment(self, order: int, rate: Number, region: Region) -> Number | None:
        if rate == 0:
            orders = (order if i == self.index else 0 for i in range(self.totals.size))
            found = self.totals.moment(tuple(orders))
            # A higher moment must outweigh any product of lower ones, or they could cancel.
            return infinity() ** (order * order) if found == infinity() else self._here(found)
        if self.high is None and 1 in region.signs(rate):  # it may then be infinite
            return None
        at = exp(rate) if self.is_whole else -rate
        if not order and not symbols_of([at]):
            return self._here(transform_of(self.totals, self.index, at))
        found = transform_of(self.totals, self.index, symbol(VARIABLE))
        for _ in range(order):
            found = tilted(found, VARIABLE, 1) if self.is_whole else -derivative(found, VARIABLE)
        return replaced(self._here(found), {VARIABLE: at})

    def has_moments(self, is_fixed: bool) -> bool:
        if not is_fixed or self.high is not None:
            return self.high is not None
        mean = self.moment(1, 0, Region())  # these tails are either geometric or have no mean
        return mean is not None and not has(mean, Infinity())


class Duration(Passage):
    """A time, where that is continuous."""

    def density(self, x: Number) -> Number:
        return self.formula(x)[1]

    def cdf(self, x: Number) -> Number:
        transform = transform_of(self.totals, 0, symbol(VARIABLE)) / symbol(VARIABLE)
        found = in_time(transform, VARIABLE, symbol(_VALUE), self.totals.region)
        return replaced(self._here(found), {_VALUE: x})


class WholeTotal(Passage):
    """A total of whole numbers."""

    is_stepwise: ClassVar[bool] = True

    @property
    def is_whole(self) -> bool:
        return True

    def density(self, x: Number) -> Number:
        if (value := whole(x)) is None:
            return symbol(_Mass(self, x))
        what, remedy = "this takes {} steps", "ask about an earlier time"
        limits.require(value, limits.CHAIN_STEPS, what, remedy)
        return self._here(self.totals.mass(self.index, value)) if value >= 0 else 0


class _Mass(Call):
    """The chance of a value that is not yet a number."""

    sympy_name = "Mass"

    def __init__(self, law: Passage, value: Number) -> None:
        self.law = law
        super().__init__(value, id(law), *dict.fromkeys(law.formulas()))

    def at(self, values: Replacements) -> Number:
        law = self.law if self.law.symbols.isdisjoint(values) else self.law.at(values)
        return law.density(replaced(self.args[0], values))

    def ball(self, *args: Ball) -> Ball:
        raise _no_formula()

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        raise _no_formula()


def _no_formula() -> OutOfReachError:
    return OutOfReachError("this needs the chance of stopping at every time, which has no formula")
