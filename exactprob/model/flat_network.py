"""A model as a plain network: one full table for each named variable, over named parents."""

from collections.abc import Sequence
from typing import NamedTuple

from exactprob.algebra.formula import Number
from exactprob.model.variables import Table


class Utility(NamedTuple):
    name: str
    args: Sequence[Table]
    values: Sequence[Number]  # the last parent changes fastest


class Flat(NamedTuple):
    tables: Sequence[Table]
    utilities: Sequence[Utility]
