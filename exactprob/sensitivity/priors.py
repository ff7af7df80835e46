"""Symbols that have a prior. A formula in them is a random variable, which the calculus can average."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial

from exactprob.algebra.conditions import Sign, formulas_in
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, Number, Symbol, collect, product, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.summands import substitute
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import InputError, OutOfReachError, listing
from exactprob.inference.evaluate import evaluate
from exactprob.model.expression import SYMBOLIC, Apply, Const, Expr, compare, constant
from exactprob.model.measures import Mean, Prob
from exactprob.model.operations import Op
from exactprob.model.traversal import walk
from exactprob.model.variables import Table

Priors = Mapping[Symbol, Expr]  # a random variable for each symbol

_AT = Op("under the priors", lambda function, *values: function(*values))


def as_random(value: Number, priors: Priors) -> Expr:
    """A formula with a draw in place of each symbol that has a prior."""
    names = sorted(symbols_of([value]).intersection(priors), key=str)
    if not names:
        return constant(value)
    return Apply(_AT, (constant(partial(_at, value, names)), *map(priors.__getitem__, names)))


def _at(value: Number, names: Sequence[Symbol], *values: Number) -> Number:
    return substitute(value, dict(zip(names, values, strict=True)))


def is_polynomial(value: Number, names: Iterable[Symbol]) -> bool:
    if not isinstance(value, Formula):
        return True
    inside = symbols_of([value.denominator]).union(*(call.symbols for call in value.calls))
    return inside.isdisjoint(names)


def averaged(value: Number, priors: Priors, ledger: Ledger) -> Number:
    """The mean over these priors. A polynomial needs only their moments, however many they are."""
    names = sorted(symbols_of([value]).intersection(priors), key=str)
    if not is_polynomial(value, names):
        return evaluate(Mean(as_random(value, priors)), ledger)

    @cache
    def moment(name: Symbol, order: int) -> Number:
        return evaluate(Mean(priors[name] ** order), Ledger()) if order else 1

    terms = collect(value, names).items()
    return sum(size * product(map(moment, names, powers)) for powers, size in terms)


def require_valid(priors: Priors, domain: Domain) -> None:
    """No prior may give weight to values for which the model makes no sense."""
    for condition in domain.constraints:
        names = symbols_of(formulas_in(condition))
        if not names <= priors.keys():
            continue
        if isinstance(condition, Sign):
            holds = compare(as_random(condition.formula, priors), condition.relation, 0)
            if evaluate(Prob(holds), Ledger()) == 1:
                continue
        raise InputError(
            f"the model needs {as_sympy(condition)}, and the prior on "
            f"{listing(sorted(map(str, names)))} can break that; choose one that stays inside"
        )


def in_one_table(names: Collection[Symbol], roots: Sequence[Expr]) -> set[Symbol]:
    """The symbols in which every outcome's probability is linear, so that the mean can stand in."""
    seen: set[Symbol] = set()
    linear = set(names)
    for node in walk(roots, lambda node: node.flags & SYMBOLIC):
        if isinstance(node, Const):
            linear -= symbols_of(node.value if isinstance(node.value, tuple) else [node.value])
        elif isinstance(node, Table) and node.entries.formulas:
            entries = set(node.entries.weights.flat)
            here = symbols_of(entries)
            linear -= here & seen
            linear -= {
                n for entry in entries for n in symbols_of([entry]) if not is_affine(entry, n)
            }
            seen |= here
    return linear


def is_affine(value: Number, name: Symbol) -> bool:
    return is_polynomial(value, [name]) and max(collect(value, [name])) <= (1,)


def mean_of(name: Symbol, priors: Priors) -> Number:
    return averaged(symbol(name), priors, Ledger())


def scratch(domain: Domain) -> Ledger:
    """What a formula needs of symbols that are averaged out is no part of the answer."""
    return Ledger(domain)


def formula_of(term: Expr, priors: Priors, ledger: Ledger) -> Number:
    """What it needs of the symbols that have no prior goes in the ledger."""
    value, provisos = with_provisos(ledger.domain, evaluate, term)
    if provisos.supposed:
        raise OutOfReachError(f"{term!r} has a formula for only some values of its parameters")
    for need in provisos.divisor_conditions():
        if need.formula.symbols.isdisjoint(priors):
            ledger.nonzero(need.formula)
    return value
