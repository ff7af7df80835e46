"""The likeliest outcome, and the median."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Self

from exactprob import limits
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Dummy, Formula, Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import EndlessError, InputError, LimitError, OutOfReachError
from exactprob.inference.evaluate import evaluate, settled, where_true
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.likeliest import MOST_TIES, best_states, likeliest
from exactprob.inference.posterior import joint
from exactprob.inference.updates import interventions
from exactprob.model.actions import Update, setting
from exactprob.model.expression import (
    LAZY,
    STATED,
    Expr,
    Operand,
    as_number,
    lift,
    members,
    spread,
)
from exactprob.model.functions import if_
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Given, Prob, Quantile, as_condition
from exactprob.model.states import State
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Draw
from exactprob.networks.d_separation import named_variables
from exactprob.questions.base import AboutVariables, bar
from exactprob.questions.shapes import density
from exactprob.results.kinds import Mode, Result, Value

_LATER = "(later)"


class Likeliest(AboutVariables):
    """The mode: the most probable values of the targets together.

    With no targets, it is of every variable that is not observed.

    >>> answer = ep.ask(ep.Likeliest(ep.die(6) + ep.die(6)))
    >>> answer.value, answer.probability
    (7, Fraction(1, 6))
    """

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

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        *targets, given = settled([*self.targets, self.given], ledger)
        found = evidence(given)
        if not targets:
            raise InputError("name the variables to explain, as in likeliest(X, Y | Z = z)")
        try:
            settings, chance = likeliest(targets, found, ledger)
        except OutOfReachError:
            if len(targets) > 1 or not targets[0].flags & LAZY:
                raise
            listed = _among_the_first(targets[0], found, ledger)
            if listed is None:
                return _peak(targets[0], given, ledger)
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


def _first_values(value: Expr, given: Evidence, ledger: Ledger) -> Iterator[dict[State, Number]]:
    """Ever more of the distribution of a count with no end. `_LATER` stands for the rest."""
    for last in (16, 64, 256, limits.FIRST_VALUES):
        cells = joint([if_(value <= last, value, _LATER)], given, ledger)
        yield {state: chance for (state,), chance in cells.items()}


def _among_the_first(
    value: Expr, given: Evidence, ledger: Ledger
) -> tuple[list[tuple[State, ...]], Number] | None:
    """The mode of a count with no end: a value that is likelier than all the unlisted together."""
    with suppress(EndlessError):
        for cells in _first_values(value, given, ledger):
            best = best_states(cells, ledger.domain)
            if _LATER not in best:
                return [(state,) for state in best], cells[best[0]]
        raise LimitError(f"{value!r} is too spread out to find its mode by listing values")
    return None


def _peak(value: Expr, given: Expr, ledger: Ledger) -> Result:
    """Where a density is highest."""
    from exactprob.inference.peaks import peaks  # a finite question need not load the calculus

    x = Dummy("x")
    first, *others = peaks(density([value], given, [x], ledger), x, ledger.domain)
    return Value(
        first, notes=["the peak of its density", *(f"it ties with {spell(o)}" for o in others)]
    )


class Median(AboutVariables):
    """The least value that has half the probability at or below it.

    >>> ep.ask(ep.Median(ep.exponential(rate=1))).value
    log(2)
    """

    def __init__(self, value: Operand, *, given: Given = None) -> None:
        self._fill(targets=(as_number(value),), given=as_condition(given))

    def __repr__(self) -> str:
        return f"median({self.targets[0]!r}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        value, given = settled(self.expressions(), ledger)
        if (value.flags | given.flags) & STATED:
            raise InputError("a median needs a model, and not only statements")
        middle = evaluate(Quantile(value, Fraction(1, 2), given), ledger)
        result = Value(middle)
        with suppress(OutOfReachError):
            if not isinstance(middle, Formula) and all(
                where_true(claim, Ledger(ledger.domain)) is True
                for claim in (
                    Prob(value == middle, given) > 0,
                    2 * Prob(value <= middle, given) == 1,
                    Quantile(-value, Fraction(1, 2), given) + middle < 0,  # a gap follows it
                )
            ):
                return result.noting(
                    "exactly half lies above it, so anything up to the next value is one too"
                )
        return result
