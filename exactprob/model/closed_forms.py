"""Distributions whose values cannot be listed. Each says how it is built from the calculus's laws."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from exactprob.algebra.conditions import Condition
from exactprob.algebra.formula import Number, Symbol
from exactprob.calculus.families import Family
from exactprob.model.states import ClosedForm

if TYPE_CHECKING:
    from exactprob.laws.given import Formulas


@dataclass(frozen=True)
class ByFormula(ClosedForm):
    """One law, or with `atoms`, a law for whatever probability those values leave."""

    family: Family
    atoms: tuple[tuple[Number, Number], ...] = ()
    constraints: tuple[Condition, ...] = ()
    cdf: "Formulas | None" = field(default=None, compare=False)  # as typed, for the working


@dataclass(frozen=True)
class JointByFormula(ClosedForm):
    """The tuple `values`, which is made of the stand-ins `names`. They have this joint density."""

    names: tuple[Symbol, ...]
    density: Number
    is_whole: bool
    values: tuple[Number, ...]
    constraints: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Copies(ClosedForm):
    """A tuple of independent draws."""

    count: int
    source: ClosedForm
    constraints: tuple[Condition, ...] = ()
