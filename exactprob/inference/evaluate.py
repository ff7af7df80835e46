"""The value of any arithmetic or comparison over P, E and Var."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.branches import cases_of, either, piecewise, undefined
from exactprob.algebra.conditions import (
    Condition,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    negate,
    some,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Dummy, Formula, Number, Symbol, has, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.pieces import has_pieces, in_pieces, plainest
from exactprob.algebra.powers import Power
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.errors import (
    EndlessError,
    InfiniteError,
    MisuseError,
    OutOfReachError,
    UndefinedError,
)
from exactprob.inference import invariants, posterior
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
    operands,
)
from exactprob.model.knowledge import symbols_in
from exactprob.model.loops import IndexRange, Loop, ranges_around, with_terms_listed
from exactprob.model.measures import Independence, Mean, Measure, QuantileTerm, Regression, Term
from exactprob.model.operations import Op, Undefined, compute
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk

_MEASURES = {"P": posterior.probability, "E": posterior.expectation, "Var": posterior.variance}
_NOT_REAL = "this takes a root or a logarithm of a negative number"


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
    return cast(Number | Truth, _finite(extended(expression, ledger), ledger))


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
            args = _operands(node.op, [values[arg] for arg in node.args], ledger)
            values[node] = _applied(node.op, args, ledger)
            inner = _used(node.op, args, [real.get(arg, True) for arg in node.args])
            real[node] = every([inner, _real(node, args, ledger.domain)])
        elif isinstance(node, Loop):
            raise OutOfReachError(f"this needs plain numbers for the range of `{node!r}`")
        else:
            values[node] = _term(node, ledger)
    value = values[expression]
    if isinstance(value, Undefined):
        raise value.fail()
    if (needs := plainest(real.get(expression, True), ledger.domain)) is False:
        raise UndefinedError(_NOT_REAL)
    ledger.suppose(needs)
    if isinstance(value, Condition) and any(map(has_pieces, formulas_in(value))):
        return plainest(value, ledger.domain)
    if has_pieces(value):
        return _defined(in_pieces(value, ledger.domain), ledger)
    return (
        refine(value, ledger.domain) if isinstance(value, Formula) and _has_root(value) else value
    )


def _has_root(value: Formula) -> bool:
    return any(isinstance(call, Power) and call.is_radical and call.symbols for call in value.calls)


def _operands(op: Op, args: list[Computed], ledger: Ledger) -> list[Computed]:
    """Without the pieces on which the operation has no value."""
    if not any(isinstance(operand, Formula) for operand in args):
        return args
    is_order = op in ops.COMPARISONS.values() and not all(map(_may_be_infinite, args))
    if not (is_order or op is ops.IF or _keeps_infinity(op, args)):
        args = [_finite(operand, ledger) for operand in args]
    if op is ops.DIVIDE and has_pieces(args[1]):
        error = UndefinedError("division by zero")
        bottom = _only_where(args[1], lambda piece: piece != 0, error, ledger)
        args = [in_pieces(args[0], ledger.domain) if has_pieces(args[0]) else args[0], bottom]
    for operand in args if op in ops.COMPARISONS.values() else ():
        _note_edges(operand, ledger)
    return args


def _keeps_infinity(op: Op, args: list[Computed]) -> bool:
    """Whether it has a value at an infinite mean, as E(X) - 2 has, and E(X) - E(X) has not."""
    finite = [operand for operand in args if not _may_be_infinite(operand)]
    if len(finite) != len(args) - 1 or not all(isinstance(operand, Number) for operand in args):
        return False
    if op is ops.DIVIDE:
        return _may_be_infinite(args[0])
    return op in (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.MINIMUM, ops.MAXIMUM, ops.ROOT)


def _applied(op: Op, args: list[Computed], ledger: Ledger) -> Computed:
    if not (any(map(_may_be_infinite, args)) and _keeps_infinity(op, args)):
        return compute(op, args, ledger)
    [place] = (index for index, operand in enumerate(args) if _may_be_infinite(operand))
    others = [*args[:place], *args[place + 1 :]]

    def at(guard: Truth, piece: Number) -> Number:
        if not has(piece, Infinity()):
            value = compute(op, [*args[:place], piece, *args[place + 1 :]], ledger)
            if isinstance(value, Undefined):
                raise value.fail()
            return cast(Number, value)
        is_above = piece != -infinity()
        if op is ops.ROOT and not is_above:
            raise UndefinedError(_NOT_REAL)
        if op is (ops.MINIMUM if is_above else ops.MAXIMUM):
            return cast(Number, compute(op, others, ledger) if len(others) > 1 else others[0])
        if op in (ops.MULTIPLY, ops.DIVIDE):
            scale = math.prod(others)
            needs = plainest(some([negate(guard), compare(scale, "!=")]), ledger.domain)
            if needs is False:
                raise InfiniteError("this mean is infinite")
            ledger.suppose(needs)
            return either(compare(scale, ">"), piece, -piece)
        return -piece if op is ops.NEGATE else piece

    cases = cases_of(in_pieces(args[place], ledger.domain))
    return piecewise([(guard, at(guard, piece)) for guard, piece in cases])


def _used(op: Op, args: list[Computed], real: list[Truth]) -> Truth:
    """Where the operands that decide its value are real. `c > 0 and log(c) < 1` is so everywhere."""
    if all(needs is True for needs in real):
        return True
    if op is ops.IF and isinstance(args[0], Truth):
        taken = some([every([args[0], real[1]]), every([negate(args[0]), real[2]])])
        return every([real[0], taken])
    if op in (ops.AND, ops.OR) and all(isinstance(operand, Truth) for operand in args):
        decisive = args if op is ops.OR else list(map(negate, args))
        return some([every(real), *map(every, zip(real, decisive, strict=True))])
    return every(real)


def _note_edges(value: Computed, ledger: Ledger) -> None:
    """Algebra on (1 - p)^n takes 1 - p to be positive, so p = 1 has to be asked about by itself."""
    for part in value.parts if isinstance(value, Formula) else ():
        if (
            isinstance(part, Power)
            and symbols_of([part.exponent])
            and 0 in ledger.domain.signs(part.base)
        ):
            ledger.nonzero(part.base)


def _real(node: Apply, args: list[Computed], domain: Domain) -> Truth:
    """Where a root or a logarithm has a real value."""
    is_open = any(isinstance(operand, Formula) and operand.symbols for operand in args)
    if not (node.op.needs and is_open and all(isinstance(operand, Number) for operand in args)):
        return True
    inner = node.args[0]
    is_spread = all(
        isinstance(n, Measure) and n.symbol == "Var" for n in operands(ops.MULTIPLY, inner)
    )
    if node.op is ops.ROOT and is_spread:
        return True
    needs = node.op.needs(*args)
    return True if isinstance(needs, Sign) and needs.relation == "!=" else domain.simplify(needs)


def _may_be_infinite(value: Computed) -> bool:
    return isinstance(value, Formula) and has(value, Infinity())


def _finite(value: Computed, ledger: Ledger) -> Computed:
    if not _may_be_infinite(value):
        return value
    error = InfiniteError("this mean is infinite")
    return _only_where(value, lambda piece: not has(piece, Infinity()), error, ledger)


def _defined(value: Number, ledger: Ledger) -> Number:
    if not has(value, undefined()):
        return value
    error = UndefinedError(_NOT_REAL)
    return _only_where(value, lambda piece: not has(piece, undefined()), error, ledger)


def _only_where(
    value: Number, is_kept: Callable[[Number], bool], error: UndefinedError, ledger: Ledger
) -> Number:
    """The value without some of its pieces. The answer then holds only on the others."""
    kept = [case for case in cases_of(in_pieces(value, ledger.domain)) if is_kept(case[1])]
    if not kept:
        raise error
    ledger.suppose(plainest(some(guard for guard, _ in kept), ledger.domain))
    return in_pieces(piecewise(kept), ledger.domain)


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
    return _finite(_term(term, ledger), ledger)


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
