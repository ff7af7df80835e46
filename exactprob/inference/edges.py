"""The values of a symbol that a formula leaves out, though the model may be well defined there.

Solving a chain divides by the chance of leaving a state. A question about all values of the symbol
must not lose those at which that is 0, so each is worked out by itself.
"""

from exactprob.errors import InfiniteError, InputError, UndefinedError
from exactprob.inference.evaluate import evaluate
from exactprob.model.expression import LAZY, Expr
from exactprob.model.graph import rewritten
from exactprob.model.knowledge import symbols_in
from exactprob.model.states import State
from exactprob.numbers.conditions import Sign, Truth, compare, every, some, truth_at
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Number, symbol
from exactprob.numbers.solutions import where


def edges(term: Expr, domain: Domain) -> dict[Number, State] | None:
    """After `evaluate`: each point that was left out, with the term's value, None if undefined.

    None means that the points cannot be listed, so the answer must keep its conditions.
    """
    if not term.flags & LAZY:  # then a divisor is a condition, and the term is undefined at 0
        return {}
    needs = domain.divisor_conditions()
    names = tuple(symbols_in([term]))
    if needs and (len(names) > 1 or any(need.formula.atoms != names for need in needs)):
        return None
    found: dict[Number, State] = {}
    for point, *_ in where(some(Sign(need.formula, "=") for need in needs)):
        assert point is not None
        values = {names[0]: point}
        if truth_at(every(domain.constraints), values) is True:
            try:
                found[point] = evaluate(rewritten([term], {}, values)[0], Domain())
            except InfiniteError:
                return None
            except (InputError, UndefinedError):
                found[point] = None
    return found


def truth_of_claim(claim: Expr, domain: Domain) -> Truth:
    """Where a claim holds, those points included."""
    truth: Truth = evaluate(claim, domain)
    points = edges(claim, domain)
    if not points or (None in points.values() and len(points) == 1):
        return truth
    [name] = symbols_in([claim])
    domain.divisors.clear()
    for point, holds in points.items():
        if holds is None:
            domain.nonzero(symbol(name) - point)
        elif holds and truth_at(truth, {name: point}) is not True:
            truth = some([truth, compare(symbol(name), "=", point)])
        elif not holds and truth_at(truth, {name: point}) is True:
            truth = every([truth, compare(symbol(name), "!=", point)])
    return domain.simplify(truth)
