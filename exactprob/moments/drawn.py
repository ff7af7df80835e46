"""Averaging out the draws of a model, for given values of the stated variables."""

from collections.abc import Mapping
from contextlib import suppress

from exactprob.algebra.branches import either, undefined
from exactprob.algebra.conditions import Condition, Whole, compare, conjuncts, formulas_in, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, has_dummy, replaced, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, Open, with_provisos
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import InputError, OutOfReachError, UndefinedError
from exactprob.inference.evaluate import evaluate
from exactprob.libraries import sympy
from exactprob.model.constraints import constraints_of
from exactprob.model.expression import RANDOM, Apply, Const, Expr, constant
from exactprob.model.measures import Mean
from exactprob.model.operations import Undefined, compute
from exactprob.model.states import Computed
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw
from exactprob.moments.degrees import stand_ins


def plain_value(value: Expr, ledger: Ledger) -> Computed:
    """An expression with nothing random left in it. A comparison stays open."""
    values: dict[Expr, Computed] = {}
    arithmetic = Open(ledger.domain)
    for node in walk([value]):
        if isinstance(node, Const):
            values[node] = node.value
        elif isinstance(node, Apply):
            values[node] = compute(node.op, [values[arg] for arg in node.args], arithmetic)
        elif isinstance(node, Draw) and node.is_definition:
            values[node] = values[node.law]
        else:
            raise OutOfReachError(f"{node!r} has a distribution, and cannot be part of this")
    if isinstance(found := values[value], Undefined):
        raise found.fail()
    for divisor in arithmetic.domain.divisors:
        if not has_dummy([divisor]):
            ledger.nonzero(divisor)
    return found


def mean_given(
    value: Expr, given: Expr, reals: Mapping[Expr, Symbol], ledger: Ledger, demands: list[Condition]
) -> Number:
    """`demands` gets what the draws need of the real variables, such as a rate above 0."""
    [plain] = rewritten([value], {node: constant(symbol(name)) for node, name in reals.items()})
    if not plain.flags & RANDOM:
        found: Number = plain_value(plain, ledger) + 0
        return found
    # The engine takes its own kind of dummy for a draw, and sympy's for a parameter.
    names = {node: sympy.Dummy(repr(node)) for node in reals}
    [value] = rewritten([value], {node: constant(symbol(name)) for node, name in names.items()})
    term = Mean(rewritten([value], stand_ins(value))[0], given)
    own = [Whole(symbol(name)) for name in names.values()]
    domain = ledger.domain.narrowed(*(c for c in constraints_of([term]) if c in own))
    found, provisos = with_provisos(domain, evaluate, term)
    counts = [name for name in names.values() if provisos.is_count(name)]
    back = {names[node]: symbol(reals[node]) for node in reals}
    for condition in (*provisos.constraints, *provisos.divisor_conditions()):
        is_needed = condition not in provisos.constraints or condition in provisos.supposed
        if symbols_of(formulas_in(condition)).isdisjoint(back):
            (ledger.suppose if is_needed else ledger.narrow)(condition)
        elif is_needed or not provisos.taken_whole.isdisjoint(back):
            raise OutOfReachError(
                f"this has a formula only where {as_sympy(truth_at(condition, back))}"
            )
        elif all(condition != compare(symbol(name), ">=", 1) for name in counts):
            demands += conjuncts(truth_at(condition, back))
    for name in counts:
        found = _also_at_zero(found, term, name, provisos)
        demands += conjuncts(compare(back[name], ">="))
    ledger.note(*provisos.notes)
    return replaced(found, back)


def _also_at_zero(formula: Number, term: Expr, count: Symbol, domain: Domain) -> Number:
    """The engine takes a symbolic count to be at least 1, and a stated one may be 0."""
    others = Domain(c for c in domain.constraints if count not in symbols_of(formulas_in(c)))
    try:
        at_zero = evaluate(rewritten([term], {}, {count: 0})[0], Ledger(others))
    except (InputError, UndefinedError):
        at_zero = symbol(undefined())
    with suppress(ZeroDivisionError):
        if replaced(formula, {count: 0}) == at_zero:
            return formula
    return either(compare(symbol(count), "<", 1), at_zero, formula)
