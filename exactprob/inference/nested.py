"""Formulas too long to expand. They stay as the elimination that computes them.

To sympy, such a formula is a function of its symbols. It takes its exact value as soon as they all
have one, and its derivatives are functions of the same kind.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, Sympy, symbol
from exactprob.algebra.formula import derivative as derivative_of
from exactprob.algebra.reading import Foreign, from_sympy
from exactprob.algebra.writing import to_sympy
from exactprob.inference.eliminate import eliminate
from exactprob.inference.factors import Factor, Link, Sizes, contract
from exactprob.libraries import sympy

Evaluator = Callable[[dict[Sympy, Number]], Number]


def nested(
    names: Sequence[Sympy], evaluate: Evaluator, listing: Callable[[], list[str]]
) -> Formula:
    """`evaluate` gives the formula with some symbols replaced, and `listing` writes it out."""
    function = _function(names, evaluate, ())
    function.listing = staticmethod(listing)
    return symbol(Foreign(function(*names)))


def _function(names: Sequence[Sympy], evaluate: Evaluator, by: tuple[Sympy, ...]) -> Any:
    def at(cls: type, *arguments: Sympy) -> Sympy | None:
        if not all(argument.is_number for argument in arguments):
            return None
        values = dict(zip(names, map(from_sympy, arguments), strict=True))
        value = evaluate({name: v for name, v in values.items() if name not in by})
        for name in by:
            value = derivative_of(value, name) if isinstance(value, Formula) else 0
        return to_sympy(value.at(values) if isinstance(value, Formula) else value)

    def slope(self: Any, argindex: int = 1) -> Sympy:
        return _function(names, evaluate, (*by, names[argindex - 1]))(*self.args)

    members = {"eval": classmethod(at), "fdiff": slope, "listing": staticmethod(list)}
    return type("Nested" + "".join(f"_d{name}" for name in by), (sympy.Function,), members)


class _Text:
    """Arithmetic that only writes itself down."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __add__(self, other: Any) -> Any:
        return self if other == 0 else _Text(f"{self.text} + {_written(other)}")

    def __mul__(self, other: Any) -> Any:
        return 0 if other == 0 else self if other == 1 else _Text(f"{self.text}*{_written(other)}")

    __radd__ = __add__
    __rmul__ = __mul__


def _written(value: Any) -> str:
    return value.text if isinstance(value, _Text) else spell(value)


def write_out(
    factors: Sequence[Factor], sizes: Sizes, key: int, values: Sequence[Number]
) -> list[str]:
    """The mean of the variable `key`, as assignments that each use only those before them."""
    lines: list[str] = []

    def named(entry: Any) -> Any:
        if not isinstance(entry, _Text | Formula):
            return entry
        lines.append(f"t_{len(lines)} = {_written(entry)}")
        return _Text(f"t_{len(lines) - 1}")

    def with_names(factor: Factor) -> Factor:
        scope, table, bits = factor
        if type(table) is not Link and table.dtype == object:
            table = np.array(list(map(named, table.flat)), dtype=object).reshape(table.shape)
        return scope, table, bits

    def step(*arguments: Any) -> Factor:
        return with_names(contract(*arguments))

    weights = eliminate(list(map(with_names, factors)), sizes, (key,), step).tolist()
    top = sum(named(value + 0) * weight for value, weight in zip(values, weights, strict=True))
    return [*lines, f"Nested = ({_written(top)})/({_written(sum(weights))})"]
