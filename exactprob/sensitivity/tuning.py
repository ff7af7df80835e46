"""The changes to one parameter that would meet a target, smallest first.

Size is the Chan-Darwiche distance, which for one entry with the rest of its row in proportion is
the change in that entry's log odds (Chan and Darwiche, "When do numbers really matter?", 2002).
"""

import math

from exactprob import limits
from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import Formula, Number, divide, symbol
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.algebra.powers import Log
from exactprob.algebra.solutions import Range
from exactprob.algebra.to_sympy import to_sympy
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference.evaluate import where_true
from exactprob.inference.roots import where
from exactprob.libraries import sympy
from exactprob.model.expression import Apply, Expr, constant
from exactprob.model.measures import Term
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw
from exactprob.results.kinds import Result, Tabulated
from exactprob.results.rows import LazyRows, TuningRow
from exactprob.sensitivity.parameters import Analysis, Parameter, require_matched


def tune(goal: Expr, ledger: Ledger) -> Result:
    if where_true(goal, ledger) is True:
        return Tabulated([], notes=["the target is already met"])
    terms = [
        node for node in walk([goal], lambda n: isinstance(n, Apply)) if isinstance(node, Term)
    ]
    try:
        analyses = {term: Analysis(term, ledger) for term in terms}
    except OutOfReachError as error:
        raise OutOfReachError(
            f"`tune` changes the entries of tables, but {error.message}; "
            "put a symbol in its definition, and use `solve`"
        ) from None
    found = []
    parameters = {p.identity: p for analysis in analyses.values() for p in analysis.ranked()}
    require_matched(goal, [parameter.table for parameter in parameters.values()])
    for parameter in parameters.values():
        limits.time_left()
        found += [_nearest(parameter, span) for span in _allowed(goal, analyses, parameter)]
    found.sort(key=lambda option: option[0])
    untabled = [node for node in walk([goal]) if isinstance(node, Draw) and not node.is_definition]
    if untabled and not found:
        raise OutOfReachError(
            f"no change to a table entry meets the target, but {untabled[0]!r} has no table; "
            "put a symbol in its definition, and use `solve`"
        )
    notes = [] if found else ["no change to a single parameter meets the target"]
    return Tabulated(LazyRows(len(found), lambda index: _row(*found[index][1:])), notes=notes)


def _allowed(goal: Expr, analyses: dict[Term, Analysis], parameter: Parameter) -> list[Range]:
    x, arithmetic = symbol("x"), Passive()
    responses = {term: analysis.response(parameter) for term, analysis in analyses.items()}
    values: dict[Expr, Expr] = {
        t: constant(arithmetic.divide(a * x + b, c * x + d))
        for t, (a, b, c, d) in responses.items()
    }
    met = where_true(rewritten([goal], values)[0], arithmetic)
    defined = [compare(divisor, "!=") for divisor in arithmetic.domain.divisors]
    if any(formula.atoms != x.atoms for formula in arithmetic.domain.divisors):
        raise InputError("`tune` needs a model and a target with plain numbers")
    return where(every([met, compare(x, ">="), compare(x, "<=", 1), *defined]), x.bare_symbols[0])


def _nearest(
    parameter: Parameter, allowed: Range
) -> tuple[tuple[float, float], Parameter, Range, Number]:
    old, (low, high, _, _) = parameter.value, allowed
    assert low is not None and high is not None
    new = low if compare(old, "<=", low) else high
    ratio = _odds_ratio(old, new)
    return (
        (math.inf if ratio is None else round(_log(ratio), 10), round(abs(_float(new) - old), 12)),
        parameter,
        allowed,
        new,
    )


def _odds_ratio(old: Number, new: Number) -> Number | None:
    """The larger odds over the smaller; None if that is infinite."""
    small, large = (old, new) if compare(old, "<=", new) else (new, old)
    if old == new:
        return 1
    return None if small == 0 or large == 1 else divide(large * (1 - small), small * (1 - large))


def _float(value: Number) -> float:
    return float(to_sympy(value) if isinstance(value, Formula) else value)


def _log(value: Number) -> float:
    if isinstance(value, Formula):
        return math.log(_float(value))
    return math.log(value.numerator) - math.log(value.denominator)


def _row(parameter: Parameter, allowed: Range, new: Number) -> TuningRow:
    ratio = _odds_ratio(parameter.value, new)
    distance = sympy.oo
    if ratio is not None:
        distance = 0 if ratio == 1 else symbol(Log(ratio))
    return TuningRow(parameter.describe(), new, distance, allowed)
