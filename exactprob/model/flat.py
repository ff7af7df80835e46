"""A model as a plain network: one full table for each named variable, over named parents."""

from collections.abc import Sequence
from typing import NamedTuple

from exactprob.model.variables import Table
from exactprob.numbers.formula import Number


class Utility(NamedTuple):
    name: str
    args: Sequence[Table]
    values: Sequence[Number]  # the last parent changes fastest


class Flat(NamedTuple):
    tables: Sequence[Table]
    utilities: Sequence[Utility]
