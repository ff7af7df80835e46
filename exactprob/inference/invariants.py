"""What every answer has to meet. One that does not is a fault of ours, and is never shown."""

from collections.abc import Collection

from exactprob.algebra.balls import require_digits
from exactprob.algebra.conditions import Truth, compare
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number
from exactprob.errors import InternalError


def probability(value: Number, domain: Domain) -> Number:
    require_digits(value)
    if _fails(compare(value, ">=", 0), domain) or _fails(compare(value, "<=", 1), domain):
        raise InternalError("a probability came out below 0 or above 1")
    return value


def variance(value: Number, domain: Domain) -> Number:
    require_digits(value)
    if _fails(compare(value, ">=", 0), domain):
        raise InternalError("a variance came out negative")
    return value


def distribution(weights: Collection[Number], total: Number, domain: Domain) -> None:
    """The weights of all the outcomes, in proportion to their probabilities."""
    if _fails(compare(sum(weights), "=", total), domain):
        raise InternalError("a distribution does not total 1")
    if not isinstance(total, Formula) and total != 0:
        for weight in weights:
            if not isinstance(weight, Formula) and (weight < 0 if total > 0 else weight > 0):
                raise InternalError("a probability came out below 0 or above 1")


def _fails(requirement: Truth, domain: Domain) -> bool:
    """With symbols, only a failure that is plain to see counts: a guard has to be quick."""
    if isinstance(requirement, bool):
        return not requirement
    return domain.plainly(requirement) is False and not domain.is_empty()
