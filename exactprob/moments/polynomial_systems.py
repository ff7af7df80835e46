"""Small systems of polynomial equations, by elimination.

The unknown of lowest degree goes first. An equation that has factors, or whose leading coefficient
could be 0, splits the search. Only square roots are taken. What comes out is only a candidate,
which the caller has to check.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    divide,
    factorised,
    has,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.beliefs.parametric import Tracer
from exactprob.errors import NotRealError, OutOfReachError
from exactprob.moments.univariate import coefficients, remainder, roots, value_at

FAILURES = (ZeroDivisionError, NotRealError, OutOfReachError)  # of one branch of the search
_MOST_STEPS = 40
_MOST_TERMS = 400


class PolynomialSystem(NamedTuple):
    equations: Sequence[Number]  # each is 0
    unknowns: Sequence[Symbol]  # one that is left free is taken to be 0
    nonzero: Sequence[Number]
    steps: int = 0  # that led to it

    def candidates(self, tracer: Tracer) -> Iterator[dict[Symbol, Number]]:
        limits.time_left()
        tops = list(dict.fromkeys(e.numerator for e in self.equations if e != 0))
        is_short = all(isinstance(top, Formula) and len(top.top) <= _MOST_TERMS for top in tops)
        if 0 in self.nonzero or not is_short or self.steps > _MOST_STEPS:
            return
        live = [top for top in tops if self._is_open(top)]
        if not live:
            yield dict.fromkeys(self.unknowns, 0)
            return
        pairs = ((e, name) for e in live for name in self.unknowns if has(e, name))
        equation, name = min(pairs, key=lambda pair: self._effort(*pair))
        others = [e for e in live if e is not equation]
        factors = [factor for factor, _ in factorised(equation)[1] if self._is_open(factor)]
        for factor in factors:
            if any(divide(value, factor) in (1, -1) for value in self.nonzero):
                continue
            with suppress(*FAILURES):
                if len(factors) > 1:
                    yield from self._next([factor, *others]).candidates(tracer)
                else:
                    yield from self._next(others)._using(factor, name, tracer)

    def _next(self, equations: Sequence[Number]) -> PolynomialSystem:
        return self._replace(equations=equations, steps=self.steps + 1)

    def _is_open(self, value: Number) -> bool:
        return not symbols_of([value]).isdisjoint(self.unknowns)

    def _effort(self, equation: Number, name: Symbol) -> tuple[int, bool, int]:
        *lower, leading = coefficients(equation, name)
        return len(lower), self._is_open(leading), self.unknowns.index(name)

    def _using(
        self, equation: Formula, name: Symbol, tracer: Tracer
    ) -> Iterator[dict[Symbol, Number]]:
        """The candidates, with one more equation that is solved for this unknown."""
        *lower, leading = polynomial = coefficients(equation, name)
        rest = self._replace(unknowns=[other for other in self.unknowns if other is not name])
        if len(lower) == 1:
            yield from rest._with(name, divide(-lower[0], leading), tracer)
        elif not rest._is_open(equation):
            for root in roots(equation, name, tracer) if len(lower) == 2 else ():
                yield from rest._with(name, root, tracer)
        elif any(has(e, name) for e in self.equations):
            others = [coefficients(e, name) for e in self.equations]
            if max(map(len, others)) >= len(polynomial):
                smaller = [value_at(remainder(other, polynomial), symbol(name)) for other in others]
                yield from self._replace(equations=[equation, *smaller]).candidates(tracer)
        elif len(lower) == 2:
            for values in rest.candidates(tracer):
                with suppress(*FAILURES):
                    yield from (
                        values | {name: x} for x in roots(equation.at(values), name, tracer)
                    )
        if self._is_open(leading):
            flat = [leading, value_at(lower, symbol(name)), *self.equations]
            yield from self._replace(equations=flat).candidates(tracer)

    def _with(self, name: Symbol, value: Number, tracer: Tracer) -> Iterator[dict[Symbol, Number]]:
        equations, nonzero = (
            [replaced(e, {name: value}) for e in part] for part in (self.equations, self.nonzero)
        )
        for values in self._replace(equations=equations, nonzero=nonzero).candidates(tracer):
            with suppress(*FAILURES):
                yield values | {name: replaced(value, values)}
