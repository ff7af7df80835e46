"""Formulas too long to expand. They stay as the elimination that computes them.

To sympy, such a formula is a function of its symbols. It takes its exact value as soon as they all
have one, and its derivatives are functions of the same kind.

To write one out, the elimination runs on entries that only record what is done to them, and each
entry of each table gets a name. So lines such as `t_4 = t_0*t_2 + t_1*t_3` grow with the work of the
elimination, where the expanded formula may grow exponentially. They are an arithmetic circuit
(Darwiche, "A differential approach to inference in Bayesian networks", 2003).
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, cast

import numpy as np

from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, Symbol, Sympy, derivative, symbol
from exactprob.algebra.from_sympy import Foreign, from_sympy
from exactprob.algebra.to_sympy import to_sympy
from exactprob.inference.eliminate import eliminate
from exactprob.inference.factors import Link, Scope, Sizes, TableFactor, contract
from exactprob.libraries import sympy

Evaluator = Callable[[dict[Symbol, Number]], Number]


def nested(
    names: Sequence[Symbol], evaluate: Evaluator, listing: Callable[[], list[str]]
) -> Formula:
    """`evaluate` gives the formula with some symbols replaced, and `listing` writes it out."""
    function = _function(names, evaluate, (), listing)
    return symbol(Foreign(function(*names)))


def _function(
    names: Sequence[Symbol],
    evaluate: Evaluator,
    by: tuple[Symbol, ...],
    listing: Callable[[], list[str]] = list,
) -> type:
    """The formula as a sympy function, differentiated by each of the symbols `by`."""

    def at(cls: type, *arguments: Sympy) -> Sympy | None:
        if not all(argument.is_number for argument in arguments):
            return None
        values = dict(zip(names, map(from_sympy, arguments), strict=True))
        value = evaluate({name: v for name, v in values.items() if name not in by})
        for name in by:
            value = derivative(value, name) if isinstance(value, Formula) else 0
        return to_sympy(value.at(values) if isinstance(value, Formula) else value)

    def slope(self: Sympy, argindex: int = 1) -> Sympy:
        return cast(Sympy, _function(names, evaluate, (*by, names[argindex - 1]))(*self.args))

    members = {"eval": classmethod(at), "fdiff": slope, "listing": staticmethod(listing)}
    return type("Nested" + "".join(f"_d{name}" for name in by), (sympy.Function,), members)


class _Text:
    """Arithmetic that only writes itself down."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __add__(self, other: "_Entry") -> "_Entry":
        return self if other == 0 else _Text(f"{self.text} + {_written(other)}")

    def __mul__(self, other: "_Entry") -> "_Entry":
        if other == 0:
            return 0
        return self if other == 1 else _Text(f"{self.text}*{_written(other)}")

    __radd__ = __add__
    __rmul__ = __mul__


_Entry: TypeAlias = _Text | Number


def _written(value: _Entry) -> str:
    return value.text if isinstance(value, _Text) else spell(value)


def write_out(
    factors: Sequence[TableFactor], sizes: Sizes, key: int, values: Sequence[Number]
) -> list[str]:
    """The mean of the variable `key`, as assignments that each use only those before them."""
    lines: list[str] = []

    def named(entry: _Entry) -> _Entry:
        if not isinstance(entry, _Text | Formula):
            return entry
        lines.append(f"t_{len(lines)} = {_written(entry)}")
        return _Text(f"t_{len(lines) - 1}")

    def with_names(factor: TableFactor) -> TableFactor:
        scope, table, bits = factor
        if type(table) is not Link and table.dtype == object:
            table = np.array(list(map(named, table.flat)), dtype=object).reshape(table.shape)
        return scope, table, bits

    def step(
        operands: Sequence[TableFactor], scope: Scope, cells: int, sizes: Sizes
    ) -> TableFactor:
        return with_names(contract(operands, scope, cells, sizes))

    weights = eliminate(list(map(with_names, factors)), sizes, (key,), step).tolist()
    top = sum(named(value + 0) * weight for value, weight in zip(values, weights, strict=True))
    return [*lines, f"Nested = ({_written(top)})/({_written(sum(weights))})"]
