"""The likeliest outcome, and the density of a continuous value."""

from collections.abc import Iterable
from typing import Any

from exactprob.errors import InputError, OutOfReachError, UndefinedError
from exactprob.inference.density import density, density_at
from exactprob.inference.evaluate import settled
from exactprob.inference.finite import evidence
from exactprob.inference.likeliest import MOST_TIES, likeliest
from exactprob.libraries import sympy
from exactprob.model import operations as ops
from exactprob.model.choices import Update, setting
from exactprob.model.expression import (
    LAZY,
    Expr,
    Operand,
    as_number,
    lift,
    members,
    operands,
    spread,
)
from exactprob.model.graph import rewritten
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Given, as_condition
from exactprob.model.results import Result
from exactprob.model.variables import Table
from exactprob.networks.graph import named_variables
from exactprob.numbers.conditions import compare
from exactprob.numbers.domain import Domain
from exactprob.numbers.exact import NumberLike, exact, spell
from exactprob.numbers.formula import Formula, Number, symbol, to_sympy
from exactprob.questions.base import Question
from exactprob.questions.values import bar
from exactprob.sensitivity.optimum import extremes_of


class Likeliest(Question):
    """The most probable joint setting of the targets; with none, of every variable not observed."""

    def __init__(self, *targets: Expr | Iterable[Expr], given: Given = None) -> None:
        self.targets = tuple(m for t in spread(targets) for m in members(lift(t)) or [lift(t)])
        self.given = as_condition(given)

    def __repr__(self) -> str:
        return f"likeliest({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def about(self, knowledge: Knowledge) -> "Likeliest":
        if self.targets:
            return self
        given = rewritten([self.given], knowledge.successors)[0]
        parts = (
            part.args[0] if isinstance(part, Update) else part for part in operands(ops.AND, given)
        )
        fixed = {pair[0] for pair in map(setting, parts) if pair}
        named = (v for v in named_variables(knowledge) if v.states or isinstance(v, Table))
        return Likeliest([v for v in named if v not in fixed], given=self.given)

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
            return _peak(targets[0], given, domain)
        names = list(map(repr, targets))
        result = Result(
            "value", settings[0] if len(targets) > 1 else settings[0][0], probability=chance
        )
        result.settings = [
            dict(zip(names, setting, strict=True)) for setting in settings[:MOST_TIES]
        ]
        if len(settings) > 1:
            count = len(settings) if len(settings) <= MOST_TIES else f"more than {MOST_TIES}"
            result.notes.append(f"{count} settings tie")
        return result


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
    return Result(
        "value", first, ["the peak of its density", *(f"it ties with {spell(o)}" for o in others)]
    )


class Density(Question):
    """The density of a continuous value: at a point, or as a formula in x."""

    def __init__(
        self, value: Operand, at: NumberLike | None = None, *, given: Given = None
    ) -> None:
        self.value, self.given = as_number(value), as_condition(given)
        self.at = None if at is None else exact(at)

    def __repr__(self) -> str:
        return (
            f"density({self.value!r}{'' if self.at is None else f' = {self.at}'}{bar(self.given)})"
        )

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        x = sympy.Symbol(next(name for name in ("x", "t", "x_") if name not in knowledge.symbols))
        pieces = density(self.value, self.given, x, domain)
        if self.at is not None:
            return Result("value", density_at(pieces, x, self.at))
        cases = [
            (to_sympy(height), sympy.And(low is None or x >= low, high is None or x <= high))
            for low, high, height in pieces
        ]
        return Result("value", symbol(sympy.Piecewise(*cases, (0, True))))
