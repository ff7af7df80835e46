"""What a named law's record holds. Defining a subclass with a `name` adds the law to the language."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, ClassVar, Self

from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Formula, Number
from exactprob.calculus.families import Family

if TYPE_CHECKING:
    from numpy.random import Generator

Spellings = Mapping[tuple[str, ...], Callable[..., tuple[Number, ...]]]
LAWS: dict[str, type["Named"]] = {}


class Named(Family):
    name: ClassVar[str]
    rule: ClassVar[str]  # `needs`, in words
    # Each way to name its parameters, with what makes the record's fields of them. Bare parameters
    # are read the first way. By default that is by the fields' own names.
    spellings: ClassVar[Spellings] = {}
    is_disputed: ClassVar[bool] = False  # whether books differ on what a bare last parameter means
    counts: ClassVar[int] = 0  # how many of its first parameters are whole numbers
    is_light: ClassVar[bool] = False  # whether all its moments are finite
    is_scaled: ClassVar[bool] = False  # whether they are also at most polynomials in its parameters

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LAWS[cls.name] = cls

    # Written once here, since generating them for each law would slow the start.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.parameters == self.parameters

    def __hash__(self) -> int:
        return hash((type(self), *self.parameters))

    @classmethod
    def forms(cls) -> Spellings:
        return cls.spellings or {tuple(field.name for field in fields(cls)): lambda *given: given}

    @classmethod
    def needs(cls, **given: Number) -> Truth:
        """What the parameters must meet, under the names that they were given by."""
        return every(compare(value, ">") for value in given.values())

    def has_moments(self, is_fixed: bool) -> bool:
        return self.is_light and (is_fixed or self.is_scaled)

    @property
    def certain(self) -> Number | None:
        """Its only value, if its parameters leave it just one."""
        return None

    def sample(self, generator: "Generator", *parameters: float) -> float:
        """One draw, for a simulation. It shares nothing with the formulas."""
        raise NotImplementedError

    def scaled(self, factor: Number) -> Family | None:
        """The law of factor*X, for a rational factor, if it is a named one."""
        return None

    def plus(self, other: Family) -> Family | None:
        """The law of the sum with an independent variable, if it is a named one."""
        return None

    def times(self, count: Number) -> Family | None:
        """The law of the sum of so many independent draws, if it is a named one."""
        return None

    def cdf_of_sum(self, count: Number, x: Number) -> Number | None:
        """For any number of independent draws, where their sum has no named law."""
        return None

    @classmethod
    def guess(
        cls, x: Formula, slope: Number, low: Number | None, high: Number | None
    ) -> Self | None:
        """The only such law that could have these ends, and this slope of its log density.

        For whole numbers, `slope` is the ratio of the next mass to this one.
        """
        return None

    def described(self) -> tuple[str, dict[str, Number]]:
        """Its name and parameters, as the language would write it. A number is a bare one's key."""
        return self.name, {
            str(i): p for i, p in enumerate(self.parameters) if isinstance(p, Number)
        }
