"""The likeliest outcome, the median, and the density of a continuous value."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import NumberLike, exact, spell
from exactprob.algebra.formula import Formula, Number, symbol
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.writing import to_sympy
from exactprob.errors import InputError, LimitError, OutOfReachError, UndefinedError
from exactprob.inference.density import density, density_at
from exactprob.inference.evaluate import settled
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.likeliest import MOST_TIES, best_states, likeliest
from exactprob.inference.posterior import joint
from exactprob.inference.updates import interventions
from exactprob.libraries import sympy
from exactprob.model.choices import Update, setting
from exactprob.model.expression import (
    LAZY,
    STATED,
    SYMBOLIC,
    Expr,
    Operand,
    as_number,
    lift,
    members,
    spread,
)
from exactprob.model.functions import if_
from exactprob.model.graph import rewritten
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Given, as_condition
from exactprob.model.states import State
from exactprob.model.variables import Draw
from exactprob.networks.graph import named_variables
from exactprob.questions.base import AboutVariables, frozen
from exactprob.questions.values import bar
from exactprob.results.kinds import Mode, Result, Value
from exactprob.sensitivity.optimum import extremes_of

_LATER = "(later)"


@frozen
class Likeliest(AboutVariables):
    """The most probable joint setting of the targets; with none, of every variable not observed."""

    def __init__(self, *targets: Expr | Iterable[Expr], given: Given = None) -> None:
        self._fill(
            targets=tuple(m for t in spread(targets) for m in members(lift(t)) or [lift(t)]),
            given=as_condition(given),
        )

    def __repr__(self) -> str:
        return f"likeliest({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def about(self, knowledge: Knowledge) -> Self:
        if self.targets:
            return self
        given = rewritten([self.given], knowledge.successors)[0]
        done, seen = interventions(given)
        observed = (setting(part) for part in seen if not isinstance(part, Update))
        fixed = {*done, *(pair[0] for pair in observed if pair)}
        # A definition with no listed states follows from the variables that it is made of.
        named = (
            v
            for v in named_variables(knowledge)
            if v.states or not (isinstance(v, Draw) and v.is_definition)
        )
        return type(self)([v for v in named if v not in fixed], given=self.given)

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        *targets, given = settled([*self.targets, self.given], domain)
        found = evidence(given)
        if not targets:
            raise InputError("name the variables to explain, as in likeliest(X, Y | Z = z)")
        try:
            settings, chance = likeliest(targets, found, domain)
        except OutOfReachError:
            if len(targets) > 1 or not targets[0].flags & LAZY:
                raise
            listed = _among_the_first(targets[0], found, domain)
            if listed is None:
                return _peak(targets[0], given, domain)
            settings, chance = listed
        names = list(map(repr, targets))
        result = Mode(
            settings[0] if len(targets) > 1 else settings[0][0],
            [dict(zip(names, setting, strict=True)) for setting in settings[:MOST_TIES]],
            chance,
        )
        if len(settings) > 1:
            count = len(settings) if len(settings) <= MOST_TIES else f"more than {MOST_TIES}"
            return result.noting(f"{count} settings tie")
        return result


def _first_values(value: Expr, given: Evidence, domain: Domain) -> Iterator[dict[State, Number]]:
    """Ever more of the distribution of a count with no end. `_LATER` stands for the rest."""
    for last in (16, 64, 256, 500):
        cells = joint([if_(value <= last, value, _LATER)], given, domain)
        yield {state: chance for (state,), chance in cells.items()}


def _among_the_first(
    value: Expr, given: Evidence, domain: Domain
) -> tuple[list[tuple[State, ...]], Number] | None:
    """The mode of a count with no end: a value that is likelier than all the unlisted together."""
    with suppress(OutOfReachError):
        for cells in _first_values(value, given, domain):
            best = best_states(cells, domain)
            if _LATER not in best:
                return [(state,) for state in best], cells[best[0]]
        raise LimitError(f"{value!r} is too spread out to find its mode by listing values")
    return None


def _peak(value: Expr, given: Expr, domain: Domain) -> Result:
    """Where a density is highest."""
    x = sympy.Dummy("x")
    peaks: list[tuple[Any, list[Number]]] = []
    for low, high, height in density(value, given, x, domain):
        if not isinstance(height, Formula) or height.symbols != {x} or low is None or high is None:
            peaks.append((height, []))
            continue
        top = extremes_of(
            height, Domain([compare(symbol(x), ">=", low), compare(symbol(x), "<=", high)])
        )[1]
        peaks.append((top.value, [point[x] for point in top.points]))
    highest = [
        places
        for top, places in peaks
        if all(compare(top, ">=", other) is True for other, _ in peaks)
    ]
    if not highest or not all(highest):
        raise UndefinedError(f"the density of {value!r} has no single peak")
    first, *others = dict.fromkeys(place for places in highest for place in places)
    return Value(
        first, notes=["the peak of its density", *(f"it ties with {spell(o)}" for o in others)]
    )


@frozen
class _AboutValue(AboutVariables):
    @property
    def value(self) -> Expr:
        return self.targets[0]


@frozen
class Median(_AboutValue):
    """The least value of a discrete variable that has half the probability at or below it."""

    def __init__(self, value: Operand, *, given: Given = None) -> None:
        self._fill(targets=(as_number(value),), given=as_condition(given))

    def __repr__(self) -> str:
        return f"median({self.value!r}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        if any(part.flags & (STATED | SYMBOLIC) for part in self.expressions()):
            raise InputError("a median needs a model with plain numbers")
        value, given = settled([self.value, self.given], domain)
        for cells in _distributions(value, evidence(given), domain):
            states = sorted(s for s, p in cells.items() if s != _LATER and p != 0)
            below = itertools.accumulate(map(cells.__getitem__, states))
            for state, mass in zip(states, below, strict=True):
                if compare(2 * mass, ">=", 1):
                    tie = "exactly half lies above it, so anything up to the next value is one too"
                    return Value(state, notes=[tie] if 2 * mass == 1 else [])
        raise OutOfReachError("this median is too large to find by listing values")


def _distributions(value: Expr, given: Evidence, domain: Domain) -> Iterator[dict[State, Number]]:
    try:
        yield {state: p for (state,), p in joint([value], given, domain).items()}
    except OutOfReachError:
        try:
            yield from _first_values(value, given, domain)
        except OutOfReachError:
            raise OutOfReachError(
                f"for this median, `solve P({value!r} <= m) = 1/2 for m`"
            ) from None


@frozen
class Density(_AboutValue):
    """The density of a continuous value: at a point, or as a formula in x."""

    at: Number | None

    def __init__(
        self, value: Operand, at: NumberLike | None = None, *, given: Given = None
    ) -> None:
        self._fill(
            targets=(as_number(value),),
            given=as_condition(given),
            at=None if at is None else exact(at),
        )

    def __repr__(self) -> str:
        return (
            f"density({self.value!r}{'' if self.at is None else f' = {self.at}'}{bar(self.given)})"
        )

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        x = sympy.Symbol(next(name for name in ("x", "t", "x_") if name not in knowledge.symbols))
        pieces = density(self.value, self.given, x, domain)
        if self.at is not None:
            return Value(density_at(pieces, x, self.at))
        cases = [
            (to_sympy(height), sympy.And(low is None or x >= low, high is None or x <= high))
            for low, high, height in pieces
        ]
        return Value(symbol(sympy.Piecewise(*cases, (0, True))))
