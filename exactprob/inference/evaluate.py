"""The value of any arithmetic or comparison over P, E and Var."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from exactprob.algebra.branches import either, undefined
from exactprob.algebra.conditions import (
    Condition,
    Truth,
    Whole,
    conjuncts,
    every,
    formulas_in,
)
from exactprob.algebra.formula import Dummy, Formula, Number, Symbol, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.algebra.powers import Power
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.errors import (
    EndlessError,
    MisuseError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference import invariants, posterior
from exactprob.inference.extended_reals import (
    NOT_REAL,
    applied,
    defined_part,
    finite_part,
    usable_operands,
    where_operands_are_real,
    where_real,
)
from exactprob.inference.finite import compiled, evidence
from exactprob.inference.polynomials import TooLongError
from exactprob.inference.updates import updated
from exactprob.libraries import Deferred
from exactprob.model import operations as ops
from exactprob.model.expression import (
    ACTION,
    LAZY,
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Const,
    Expr,
    Values,
    all_of,
    constant,
)
from exactprob.model.knowledge import symbols_in
from exactprob.model.loops import IndexRange, Loop, ranges_around, with_terms_listed
from exactprob.model.measures import Independence, Mean, Measure, QuantileTerm, Regression, Term
from exactprob.model.operations import Op, Undefined
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk

_MEASURES = {"P": posterior.probability, "E": posterior.expectation, "Var": posterior.variance}


if TYPE_CHECKING:
    from exactprob.inference import independence, nested_formulas, quantiles
else:
    independence = Deferred("exactprob.inference.independence")
    nested_formulas = Deferred("exactprob.inference.nested_formulas")
    quantiles = Deferred("exactprob.inference.quantiles")


def evaluate(quantity: Expr, ledger: Ledger) -> Number:
    return cast(Number, number_or_truth(quantity, ledger))


def where_true(claim: Expr, ledger: Ledger) -> Truth:
    """True, false, or a condition on the symbols."""
    return cast(Truth, number_or_truth(claim, ledger))


def number_or_truth(expression: Expr, ledger: Ledger) -> Number | Truth:
    """Which of the two it is, the expression's `kind` says."""
    return cast(Number | Truth, finite_part(extended(expression, ledger), ledger))


def extended(expression: Expr, ledger: Ledger) -> Computed:
    """Like `number_or_truth`, where a mean may also be infinite."""
    if expression.flags & RANDOM:
        ask = "P" if expression.kind is not Kind.NUMBER else "E"
        raise MisuseError(f"{expression!r} is random; did you mean {ask}({expression!r})?")
    if expression.flags & STATED:
        raise MisuseError(
            "this question needs a model, such as a network block; here there are only statements "
            "(in Python, ask the Model that holds them: model.ask(ep.Prob(a)))"
        )
    if expression.flags & LAZY:
        [expression] = with_terms_listed([expression])
    values: dict[Expr, Computed] = {}
    real: dict[Expr, Truth] = {}  # where a node's roots and logarithms are, if not everywhere
    for node in walk([expression], lambda node: isinstance(node, Apply)):
        if isinstance(node, Const):
            values[node] = node.value
        elif isinstance(node, Apply):
            args = usable_operands(node.op, [values[arg] for arg in node.args], ledger)
            values[node] = applied(node.op, args, ledger)
            inner = where_operands_are_real(
                node.op, args, [real.get(arg, True) for arg in node.args]
            )
            real[node] = every([inner, where_real(node, args, ledger.domain)])
        elif isinstance(node, Loop):
            raise OutOfReachError(f"this needs plain numbers for the range of `{node!r}`")
        else:
            values[node] = _term(node, ledger)
    value = values[expression]
    if isinstance(value, Undefined):
        raise value.fail()
    if (needs := plainest(real.get(expression, True), ledger.domain)) is False:
        raise UndefinedError(NOT_REAL)
    ledger.suppose(needs)
    if isinstance(value, Condition) and any(map(has_pieces, formulas_in(value))):
        return plainest(value, ledger.domain)
    if has_pieces(value):
        return defined_part(in_pieces(value, ledger.domain), ledger)
    return (
        refine(value, ledger.domain) if isinstance(value, Formula) and _has_root(value) else value
    )


def _has_root(value: Formula) -> bool:
    return any(isinstance(call, Power) and call.is_radical and call.symbols for call in value.calls)


def _term(term: Expr, ledger: Ledger) -> Computed:
    args = settled(term.args, ledger)
    if isinstance(term, Independence):
        return independence.independence(Independence(term.count, tuple(args)), ledger)
    if isinstance(term, QuantileTerm):
        return quantiles.quantile(args[0], evaluate(args[1], ledger), evidence(args[2]), ledger)
    assert isinstance(term, Measure)
    try:
        value = _MEASURES[term.symbol](args[0], args[1], ledger)
    except TooLongError:
        if term.symbol == "Var":
            return evaluate(Mean(args[0] ** 2, args[1]) - Mean(*args) ** 2, ledger)
        return _nested(Measure(term.symbol, *args))
    if term.symbol == "P":
        return invariants.probability(value, ledger.domain)
    return invariants.variance(value, ledger.domain) if term.symbol == "Var" else value


def _finite_term(term: Expr, ledger: Ledger) -> Computed:
    return finite_part(_term(term, ledger), ledger)


def _nested(term: Measure) -> Number:
    def at(values: Values) -> Number:
        return evaluate(rewritten([term], {}, values)[0], Ledger())

    def weighed() -> nested_formulas.Weighed:
        network = compiled([term.target], evidence(term.given), Ledger())
        key, states = network.variable(term.target)
        return nested_formulas.Weighed(network.factors, network.sizes, key, states)

    return symbol(nested_formulas.NestedFormula(sorted(symbols_in([term]), key=str), at, weighed))


def settled(roots: Sequence[Expr], ledger: Ledger) -> Sequence[Expr]:
    """Some targets and, last, their condition, ready for inference.

    Inner terms, as in E((X - E(X))^2), are worked out, and `do` and `jeffrey` are carried out.
    """
    if any(root.flags & MEASURE for root in roots):
        worked: dict[Expr, Expr] = {}
        roots = with_terms_listed(roots)
        for node in walk(
            roots, lambda n: n.flags & MEASURE and not isinstance(n, Term | Regression)
        ):
            if isinstance(node, Term | Regression) and (ranges := ranges_around(node, roots)):
                worked[node] = _by_index(node, ranges, ledger)
            elif isinstance(node, Term):
                worked[node] = constant(_finite_term(node, ledger))
            elif isinstance(node, Regression):
                worked[node] = _as_function(node, ledger)
        roots = rewritten(roots, worked)
    return updated(roots, ledger) if any(root.flags & ACTION for root in roots) else roots


def _by_index(term: Expr, ranges: Sequence[IndexRange], ledger: Ledger) -> Expr:
    """The P(X = i) of a `for` over i, as a function of the indices, which a constant would hide."""
    refusal = OutOfReachError(
        f"no one formula was found for {term!r} over its whole `for`; give the range plain numbers"
    )
    if not isinstance(term, Term):
        raise refusal
    indices = {one.name: one.at for one in ranges}
    inside = [c for one in ranges for c in (Whole(symbol(one.name)), *conjuncts(one.bounds()))]
    known = ledger.domain.narrowed(*inside)
    formula, provisos = with_provisos(known, _finite_term, term)
    for condition in provisos.demands():
        if condition in known.constraints:
            continue
        if symbols_of(formulas_in(condition)).isdisjoint(indices):
            ledger.suppose(condition)
        elif known.decide(condition) is not True:
            raise refusal
    names = sorted(symbols_of([formula]), key=str)
    places = (indices.get(name, constant(symbol(name))) for name in names)
    return Apply(_AT, (constant(partial(_at, formula, names)), *places))


def given_each(
    term: Measure, by: Sequence[Expr], names: Sequence[Symbol], ledger: Ledger
) -> Number:
    """The term, given that each variable has its symbol's value. The domain learns their ranges."""
    seen = []
    for variable, name in zip(by, names, strict=True):
        if posterior.averages.Posterior([variable], evidence(TRUE), ledger).is_whole():
            ledger.narrow(Whole(symbol(name)))
        seen.append(variable == constant(symbol(name)))
    value: Number = extended(Measure(term.symbol, term.target, all_of(*seen, term.given)), ledger)
    return value


def _as_function(regression: Regression, ledger: Ledger) -> Expr:
    """E(Y | X) as an expression in X: a table if X has few values, and otherwise a formula."""
    term, by = regression.args[0], settled([*regression.args[1:], TRUE], ledger)[:-1]
    assert isinstance(term, Measure)
    with suppress(EndlessError):
        *parts, given = settled([*by, term.given], ledger)
        value = Apply(_NO_VALUE, (by[0],))
        for case, chance in posterior.joint(parts, evidence(given), ledger).items():
            if chance != 0:
                seen = [part == constant(state) for part, state in zip(by, case, strict=True)]
                mean = extended(
                    Measure(term.symbol, term.target, all_of(*seen, term.given)), ledger
                )
                value = Apply(ops.IF, (all_of(seen), constant(mean), value))
        return value
    names = [Dummy(repr(part)) for part in by]
    formula, provisos = with_provisos(ledger.domain, given_each, term, by, names)
    for condition in provisos.demands():
        if symbols_of(formulas_in(condition)).isdisjoint(names):
            ledger.suppose(condition)
        elif condition in provisos.supposed:
            formula = either(condition, formula, symbol(undefined()))
    return Apply(_AT, (constant(partial(_at, formula, names)), *by))


def _at(formula: Number, names: Sequence[Symbol], *values: Number) -> Number:
    return substitute(formula, dict(zip(names, values, strict=True)))


_AT = Op("conditional", lambda function, *values: function(*values))
_NO_VALUE = Op("no value", lambda _: Undefined(UndefinedError, "a condition has probability 0"))
