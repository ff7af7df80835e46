"""Questions asked straight of Python variables, with a number for an answer."""

from decimal import Decimal
from typing import Any, cast, overload

from exactprob.algebra.conditions import Condition
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import Exact
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.significant import to_digits
from exactprob.algebra.to_sympy import as_sympy
from exactprob.api.answer import Answer, guarded
from exactprob.api.model import DistributionDict, Model, in_digits
from exactprob.errors import MisuseError, UndefinedError
from exactprob.inference import digits_first
from exactprob.inference.evaluate import evaluate, where_true
from exactprob.inference.twins import has_counterfactuals
from exactprob.model.expression import Expr, Operand, is_event
from exactprob.model.measures import (
    Given,
    Independent,
    Mean,
    Measure,
    Odds,
    Prob,
    Variance,
    as_condition,
    is_slip,
)
from exactprob.model.quantities import has_stated_moments
from exactprob.questions.base import Question

_EMPTY = Model()


def P(event: Expr, given: Given = None, *, digits: int | None = None) -> Any:
    """The probability of an event, or the whole distribution of a variable.

    `given` is an event, a list of events, or a mapping of variables to states. With `digits`, a
    probability is a `Decimal` with that many proved significant digits.

    >>> a, b = ep.die(6), ep.die(6)
    >>> ep.P(a + b == 7, given=a > 2)
    Fraction(1, 6)
    """
    if isinstance(event, Expr) and event.flags and not is_event(event) and not is_slip(event):
        return distribution(event, given=given, digits=digits)
    term = Prob(event, given)
    return _value(term) if digits is None else _digits(term, digits)


@overload
def E(value: Operand, given: Given = None, *, digits: None = None) -> Exact: ...
@overload
def E(value: Operand, given: Given = None, *, digits: int) -> Decimal: ...
def E(value: Operand, given: Given = None, *, digits: int | None = None) -> Exact | Decimal:
    """The expected value, exactly or to so many proved `digits`.

    >>> roll = ep.die(6)
    >>> ep.E(roll), ep.E(roll, given=roll > 3)
    (Fraction(7, 2), Fraction(5, 1))
    """
    term = Mean(value, given)
    return _value(term) if digits is None else _digits(term, digits)


def Var(value: Operand, given: Given = None) -> Exact:
    """The variance: the mean squared distance from the mean.

    >>> ep.Var(ep.die(6))
    Fraction(35, 12)
    """
    return _value(Variance(value, given))


def odds(event: Expr, given: Given = None) -> Exact:
    """The odds in favour, P(event) / P(not event), as one number: 3 for "3 to 1 on".

    >>> ep.odds(ep.die(6) > 2)
    Fraction(2, 1)
    """
    return _value(Odds(event, given))


@overload
def distribution(
    *targets: Expr, given: Given = None, digits: None = None
) -> DistributionDict[Exact]: ...
@overload
def distribution(*targets: Expr, given: Given = None, digits: int) -> DistributionDict[Decimal]: ...
def distribution(
    *targets: Expr, given: Given = None, digits: int | None = None
) -> DistributionDict[Any]:
    """Each state of a variable with its probability; for several, each tuple of states.

    >>> ep.distribution(ep.binomial(2, 0.5))
    {0: Fraction(1, 4), 1: Fraction(1, 2), 2: Fraction(1, 4)}
    """
    if not all(isinstance(target, Expr) for target in targets):
        raise MisuseError("expected random variables; to use names, ask a Model")
    return _EMPTY.distribution(*targets, given=as_condition(given), digits=digits)


def independent(*members: Expr, given: Given = None) -> Any:
    """Whether some events or variables are mutually independent.

    The result is True or False; or, where that depends on symbols, the sympy condition for True.

    >>> a, b = ep.die(6), ep.die(6)
    >>> ep.independent(a == 1, a + b == 7), ep.independent(a, a + b)
    (True, False)
    """
    truth = where_true(Independent(*members, given=given), Ledger())
    return as_sympy(truth) if isinstance(truth, Condition) else truth


def ask(question: Question | Expr, **options: Any) -> Answer:
    """Answer a question about Python variables, with no model. The options are those of `Model.ask`.

    >>> ep.ask(ep.Median(ep.die(5))).value
    Fraction(3, 1)
    """
    return _EMPTY.ask(question, **options)


def _digits(term: Expr, digits: int) -> Decimal:
    rounding = to_digits(digits)
    found = digits_first.measure(term, Ledger(), rounding) if isinstance(term, Measure) else None
    return in_digits(_value(term) if found is None else found, digits)


def _value(term: Expr) -> Exact:
    if has_stated_moments([term]) or has_counterfactuals([term]):
        answer = ask(term)
        if answer.kind != "value":
            raise UndefinedError(f"this is left open; ep.ask gives its range:\n{answer!r}")
        return cast(Exact, answer.value)
    return cast(Exact, guarded(*with_provisos(Domain(), evaluate, term)))
