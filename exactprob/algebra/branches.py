"""Calls whose value is one formula or another, by cases: a value in pieces, max, min and abs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from exactprob.algebra.balls import looks_negative
from exactprob.algebra.conditions import (
    Truth,
    compare,
    every,
    formulas_in,
    mapped,
    negate,
    relation_of,
)
from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Replacements,
    Symbol,
    Sympy,
    derivative,
    is_constant,
    replaced,
    symbol,
)
from exactprob.algebra.summands import substitute
from exactprob.errors import NotRealError
from exactprob.libraries import sympy

Case = tuple[Truth, Number]


class Branching(Call):
    @property
    def cases(self) -> Sequence[Case]:
        """No two of them overlap. Where none applies, the value is undefined."""
        raise NotImplementedError

    def derivative(self, name: Symbol) -> Number:
        return piecewise((guard, derivative(value, name)) for guard, value in self.cases)


class Pieces(Branching):
    sympy_name = "Piecewise"

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = tuple(cases)
        guards = (formula for guard, _ in cases for formula in formulas_in(guard))
        super().__init__(*(value for _, value in cases), *guards)

    @property
    def cases(self) -> Sequence[Case]:
        return self._cases

    def at(self, values: Replacements) -> Number:
        symbols = {k: v for k, v in values.items() if not isinstance(k, Call)}

        def change(value: Number) -> Number:
            return (
                substitute(value, symbols)
                if len(symbols) == len(values)
                else replaced(value, values)
            )

        cases = []
        for guard, value in self._cases:
            if (guard := mapped(guard, change)) is not False:
                try:
                    cases.append((guard, change(value)))
                except (ZeroDivisionError, NotRealError):
                    if guard is True:
                        raise
        return piecewise(cases)

    def written(self, write: Callable[[Number], Sympy]) -> Sympy:
        pairs = [(write(value), relation_of(guard, write)) for guard, value in self._cases]
        pairs[-1] = pairs[-1][0], sympy.true  # where it is undefined, an answer's conditions say so
        written: Sympy = sympy.Piecewise(*pairs, evaluate=False)
        return written

    @cached_property
    def sort_key(self) -> tuple[int, str, int]:
        return 2, f"{super().sort_key[1]}{self._cases}", 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pieces) and other._cases == self._cases

    __hash__ = Call.__hash__

    def __repr__(self) -> str:
        return f"Pieces{self._cases}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Pieces, (self._cases,)


def piecewise(cases: Iterable[Case]) -> Number:
    """The value with these cases, which must not overlap."""
    live = [(guard, value) for guard, value in cases if guard is not False]
    if not live:
        raise ZeroDivisionError
    sure = [value for guard, value in live if guard is True]
    return sure[0] if sure else symbol(Pieces(live))


def either(truth: Truth, then: Number, otherwise: Number) -> Number:
    if then == otherwise:
        return then
    return piecewise([(truth, then), (negate(truth), otherwise)])


def indicator(truth: Truth) -> Number:
    return either(truth, 1, 0)


_UNDEFINED = Dummy("undefined")


def undefined() -> Symbol:
    """A symbol for the value of 1/X where X is 0. It is an error if it is left in an answer."""
    return _UNDEFINED


def cases_of(value: Number) -> Sequence[Case]:
    """The pieces of a value, or else the value as one piece."""
    atom = value.as_atom if isinstance(value, Formula) else None
    return atom.cases if isinstance(atom, Pieces) else [(True, value)]


class Max(Branching):
    sympy_name, beats = "Max", ">"

    @classmethod
    def of(cls, *args: Number) -> Number:
        kept: list[Number] = []
        for arg in args:
            atom = arg.as_atom if isinstance(arg, Formula) else None
            for new in atom.args if isinstance(atom, Call) and type(atom) is cls else [arg]:
                if not any(compare(old, cls.beats + "=", new) is True for old in kept):
                    kept = [old for old in kept if compare(new, cls.beats, old) is not True]
                    kept.append(new)
        return kept[0] if len(kept) == 1 else symbol(cls(*sorted(kept, key=str)))

    @cached_property
    def cases(self) -> Sequence[Case]:
        return best_of(self.args, self.beats)


class Min(Max):
    sympy_name, beats = "Min", "<"


def best_of(values: Sequence[Number], beats: str) -> list[Case]:
    """Where each value is the first that no other beats."""
    return [
        (
            every(
                compare(value, beats if j < i else beats + "=", other)
                for j, other in enumerate(values)
                if j != i
            ),
            value,
        )
        for i, value in enumerate(values)
    ]


class Abs(Branching):
    sympy_name, ends = "Abs", (0, None)

    @classmethod
    def of(cls, *args: Number) -> Number:
        x = -args[0] if looks_negative(args[0]) else args[0]
        return x if is_constant(x) else symbol(cls(x))

    @property
    def cases(self) -> Sequence[Case]:
        [x] = self.args
        return [(compare(x, ">="), x), (compare(x, "<"), -x)]


def larger(a: Number, b: Number) -> Number:
    return Max.of(a, b) if isinstance(a, Formula) or isinstance(b, Formula) else max(a, b)


def smaller(a: Number, b: Number) -> Number:
    return Min.of(a, b) if isinstance(a, Formula) or isinstance(b, Formula) else min(a, b)


def absolute(value: Number) -> Number:
    return Abs.of(value)
