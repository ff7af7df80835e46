"""The range of an answer when its parameters lie in intervals."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactprob.errors import LimitError
from exactprob.inference.edges import edges
from exactprob.inference.eliminate import eliminate
from exactprob.inference.evaluate import evaluate
from exactprob.inference.factors import Factor
from exactprob.inference.finite import compiled, evidence
from exactprob.model.expression import Expr
from exactprob.model.measures import Measure
from exactprob.model.results import Result
from exactprob.numbers.conditions import compare
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Formula, Number
from exactprob.numbers.solutions import Range
from exactprob.sensitivity.optimum import Extreme, extremes_of

ENCLOSURE = "an enclosure: every value lies inside it, but its ends may be further out than any"


def range_of(term: Expr, domain: Domain) -> Result:
    value = evaluate(term, domain)
    if not isinstance(value, Formula) or not value.symbols:
        return Result("value", value)
    try:
        if value.is_nested:
            raise LimitError("this formula has too many symbols for its range to be found")
        low, high = extremes_of_term(term, value, domain)
    except LimitError:
        if not isinstance(term, Measure) or term.symbol != "P":
            raise
        return Result("interval", _by_entries(term, domain), [ENCLOSURE], enclosure=True)
    exact = low.exact and high.exact
    span = Range(
        low.value,
        high.value,
        bool(low.points) or not low.exact,
        bool(high.points) or not high.exact,
    )
    points = [end.points[0] for end in (low, high) if end.points]
    return Result("interval", span, [] if exact else [ENCLOSURE], enclosure=not exact, at=points)


def extremes_of_term(term: Expr, formula: Formula, domain: Domain) -> list[Extreme]:
    """Over just the values at which the term is defined, whether or not its formula is."""
    ends, points = list(extremes_of(formula, domain)), edges(term, domain)
    if points is not None:
        domain.divisors.clear()
    for (point, value), side in itertools.product((points or {}).items(), (0, 1)):
        end, place = ends[side], {formula.atoms[0]: point}
        if value is not None and end.value is not None:
            if compare(value, "=", end.value):
                ends[side] = end._replace(points=[*end.points, place])
            elif compare(value, "<>"[side], end.value):
                ends[side] = Extreme(value, [place])
    return ends


def _by_entries(term: Measure, domain: Domain) -> Range:
    """No weight is negative, so with each entry at its least, every outcome is at its least."""
    network = compiled([term.target], evidence(term.given), domain)
    key, states = network.variable(term.target)
    least, most = (
        dict(
            zip(
                states,
                eliminate(_at_end(network.factors, domain, side), network.sizes, (key,)),
                strict=True,
            )
        )
        for side in (0, 1)
    )
    domain.divisors.clear()

    def share(yes: Number, no: Number, if_none: int) -> Number:
        return Fraction(yes, yes + no) if yes + no else if_none  # type: ignore[arg-type]

    return Range(
        share(least.get(True, 0), most.get(False, 0), 0),
        share(most.get(True, 0), least.get(False, 0), 1),
    )


def _at_end(factors: Sequence[Factor], domain: Domain, side: int) -> list[Factor]:
    def end(entry: Number) -> Number:
        value = extremes_of(entry, domain)[side].value if isinstance(entry, Formula) else entry
        if value is None or isinstance(value, Formula):
            raise LimitError("no bound was found; give each symbol a closed range")
        return value

    return [
        (scope, np.array(list(map(end, table.flat)), dtype=object).reshape(table.shape), bits)
        if bits == math.inf
        else (scope, table, bits)
        for scope, table, bits in factors
    ]
