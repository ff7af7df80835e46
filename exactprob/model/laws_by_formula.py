"""Expressions for the laws that are known by formulas: the named ones, and a user's own."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

from exactprob.algebra.branches import either
from exactprob.algebra.conditions import compare, conjuncts, every
from exactprob.algebra.formula import Dummy, Number, divide, product, symbol
from exactprob.algebra.gamma import gamma
from exactprob.algebra.powers import power
from exactprob.errors import InputError
from exactprob.laws.named import LAWS, Named
from exactprob.libraries import Deferred
from exactprob.model import laws, operations as ops
from exactprob.model.closed_forms import ByFormula, JointByFormula
from exactprob.model.collections import Element, Rule
from exactprob.model.expression import (
    Apply,
    Expr,
    Operand,
    apply,
    as_event,
    as_number,
    calculate,
    constant,
)
from exactprob.model.laws import AnyLaw
from exactprob.model.operations import Op
from exactprob.model.states import Computed, Either, Kind
from exactprob.model.traversal import fixed_value
from exactprob.model.variables import variable

if TYPE_CHECKING:
    from exactprob.laws import given as given_laws
else:
    given_laws = Deferred("exactprob.laws.given")

Formulated = Literal["density", "mass", "cdf"]
# From an expression for each variable, the formula and the event that they are in their ranges.
Builder = Callable[..., tuple[Operand, Expr]]


def named_law(
    name: str, bare: Sequence[Operand], keywords: Mapping[str, Operand] | None = None
) -> Expr:
    """The law with this name in `LAWS`. Parameters are bare, in order, or go by their names."""
    record, keywords = LAWS[name], keywords or {}
    fitting = [
        form
        for form in record.forms()
        if len(form) == len(bare) + len(keywords) and set(form[len(bare) :]) == set(keywords)
    ]
    if not fitting:
        raise InputError(f"{name} is written {_spellings(record, ' or ')}")
    values = [*map(as_number, bare), *(as_number(keywords[key]) for key in fitting[0][len(bare) :])]
    if len(fitting) > 1 and record.is_disputed and values[-1] is not constant(1):
        shown = (
            f"{name}({', '.join(map(repr, values[:-1]))}, {form[-1]} = {values[-1]!r})"
            for form in fitting
        )
        raise InputError(
            f"books differ on what the last parameter of {name} means; write {' or '.join(shown)}"
        )
    return calculate(laws.NAMED[name, fitting[0]], *values)


def _spellings(record: type[Named], joiner: str) -> str:
    def written(form: tuple[str, ...]) -> str:
        last = f"{form[-1]} = ..." if len(record.forms()) > 1 else form[-1]
        return f"{record.name}({', '.join([*form[:-1], last])})"

    return joiner.join(map(written, record.forms()))


def multivariate_normal(means: Sequence[Operand], cov: Sequence[Sequence[Operand]]) -> Expr:
    """A tuple of normal variables. Each is drawn given those before it."""
    size = len(means)
    matrix = [[as_number(entry) for entry in row] for row in cov]
    if len(matrix) != size or any(len(row) != size for row in matrix):
        raise InputError(f"for {size} means, the covariance matrix has {size} rows of {size}")
    for j, i in itertools.combinations(range(size), 2):
        if matrix[i][j] is not matrix[j][i] and (matrix[i][j] == matrix[j][i]) is not constant(
            True
        ):
            raise InputError(
                f"a covariance matrix is symmetric, but this has {matrix[j][i]!r} and {matrix[i][j]!r}"
            )
    centres, drawn = [as_number(mean) for mean in means], []
    for i in range(size):
        spread, later = matrix[i][i], range(i + 1, size)
        is_fixed = spread is constant(0)
        if (spread < 0) is constant(True) or (
            is_fixed and any(matrix[j][i] is not constant(0) for j in later)
        ):
            raise InputError(
                "no variables have these covariances: some sum of them would have a negative variance"
            )
        drawn.append(
            centres[i] if is_fixed else variable(named_law("normal", [centres[i]], {"var": spread}))
        )
        for j in (j for j in later if matrix[j][i] is not constant(0)):
            slope = matrix[j][i] / spread
            centres[j] += slope * (drawn[i] - centres[i])
            matrix[j] = [
                entry - slope * above for entry, above in zip(matrix[j], matrix[i], strict=True)
            ]
    return apply(ops.TUPLE, *drawn)


def _dirichlet(*shapes: Number) -> AnyLaw:
    valid = every(compare(shape, ">") for shape in shapes)
    if valid is False or len(shapes) < 2:
        raise InputError("dirichlet takes two or more positive numbers")
    names = tuple(Dummy("share") for _ in shapes[1:])
    shares: list[Number] = [*map(symbol, names), 1 - sum(map(symbol, names))]
    kernel = product(divide(power(x, a - 1), gamma(a)) for x, a in zip(shares, shapes, strict=True))
    density = either(every(compare(x, ">") for x in shares), gamma(sum(shapes)) * kernel, 0)
    return JointByFormula(names, density, False, tuple(shares), conjuncts(valid))


_DIRICHLET = Op("dirichlet", _dirichlet, Kind.LAW, endless=True, gives=Kind.TUPLE)


def dirichlet_law(shapes: Sequence[Operand]) -> Expr:
    """The law of a tuple of shares that total 1. Take its members with `members_of`."""
    return calculate(_DIRICHLET, *shapes)


def members_of(drawn: Expr, size: int) -> list[Expr]:
    """The numbers in a draw from a joint law."""
    return [
        apply(ops.ITEM, drawn, constant(i + 1), declared=(Kind.NUMBER, None)) for i in range(size)
    ]


@dataclass(frozen=True, eq=False)
class _Typed:
    """A formula and its support, as functions of its variables and of whatever else they name."""

    kind: Formulated
    names: tuple[Dummy, ...]
    weight: Rule
    support: Rule

    def formulas(self, *outside: Computed) -> "given_laws.Formulas":
        point, split = tuple(map(symbol, self.names)), len(self.weight.outside)
        weight = self.weight.openly(point, *outside[:split])
        support = self.support.openly(point, *outside[split:])
        if isinstance(weight, Either):
            raise InputError(f"each piece of a {self.kind} is a number")
        return given_laws.Formulas(self.names, support, weight, self.kind == "mass")


def _typed(kind: Formulated, names: Sequence[str], build: Builder) -> list[Expr]:
    point = Element(Kind.TUPLE, None)
    formula, inside = build(*members_of(point, len(names)))
    weight, support = Rule(point, as_number(formula)), Rule(point, as_event(inside))
    typed = _Typed(kind, tuple(map(Dummy, names)), weight, support)
    return [constant(typed), *weight.outside, *support.outside]


def _given(typed: _Typed, *outside: Computed) -> AnyLaw:
    law = typed.formulas(*outside)
    if typed.kind == "cdf":
        atoms, density, needs = given_laws.from_cdf(law)
        return ByFormula(given_laws.GivenLaw(law.names[0], density), atoms, conjuncts(needs), law)
    needs, body = given_laws.validity(law), law.everywhere()
    if len(law.names) == 1:
        return ByFormula(
            given_laws.GivenLaw(law.names[0], body, law.is_whole), (), conjuncts(needs)
        )
    return JointByFormula(
        law.names, body, law.is_whole, tuple(map(symbol, law.names)), conjuncts(needs)
    )


_GIVEN = Op("given", _given, Kind.LAW, endless=True)
_GIVEN_JOINTLY = Op("given jointly", _given, Kind.LAW, endless=True, gives=Kind.TUPLE)


def given_law(kind: Formulated, names: Sequence[str], build: Builder) -> Expr:
    """A law by its formula. With several names its draws are tuples: see `members_of`."""
    if kind == "cdf" and len(names) > 1:
        raise InputError("a cdf is given for one variable; for several, give their density")
    return apply(_GIVEN if len(names) == 1 else _GIVEN_JOINTLY, *_typed(kind, names, build))


def _normaliser(typed: _Typed, *outside: Computed) -> Number:
    *names, unknown = typed.names
    law = typed.formulas(*outside)._replace(names=tuple(names))
    return given_laws.constant_of(law, unknown, typed.kind == "cdf")


_NORMALISER = Op("normalising constant", _normaliser)


def normaliser(kind: Formulated, names: Sequence[str], unknown: str, build: Builder) -> Apply:
    """The unknown constant that makes a formula a law, not yet worked out. `build` gets it last."""
    return Apply(_NORMALISER, tuple(_typed(kind, [*names, unknown], build)))


def normalised(constant: Apply) -> Expr:
    return apply(constant.op, *constant.args)


def before_normalising(constant: Expr) -> "tuple[Formulated, given_laws.Formulas]":
    """The law that a `normaliser` is for, as it was typed. Its last name is the unknown constant."""
    typed, *outside = map(fixed_value, constant.args)
    return typed.kind, cast(_Typed, typed).formulas(*outside)
