"""The value of any arithmetic or comparison over P, E and Var."""

from collections.abc import Sequence

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.errors import MisuseError
from exactprob.inference import guards, posterior
from exactprob.inference.finite import compiled, evidence
from exactprob.inference.independence import independence
from exactprob.inference.nested import nested, write_out
from exactprob.inference.polynomials import TooLongError
from exactprob.inference.updates import updated
from exactprob.model.expression import (
    ACTION,
    MEASURE,
    RANDOM,
    STATED,
    Apply,
    Const,
    Expr,
    Values,
    constant,
)
from exactprob.model.graph import rewritten, walk
from exactprob.model.knowledge import symbols_in
from exactprob.model.measures import Independence, Mean, Measure, Term
from exactprob.model.operations import Undefined, compute
from exactprob.model.states import Kind, State

_MEASURES = {"P": posterior.probability, "E": posterior.expectation, "Var": posterior.variance}


def evaluate(expression: Expr, domain: Domain) -> State:
    """A number, or a truth, which may be a condition on the symbols."""
    if expression.flags & RANDOM:
        ask = "P" if expression.kind is not Kind.NUMBER else "E"
        raise MisuseError(f"{expression!r} is random; did you mean {ask}({expression!r})?")
    if expression.flags & STATED:
        raise MisuseError(
            "this question needs a model, such as a network block; here there are only statements "
            "(in Python, ask the Model that holds them: model.ask(ep.Prob(a)))"
        )
    values: dict[Expr, State] = {}
    for node in walk([expression], lambda node: isinstance(node, Apply)):
        if isinstance(node, Const):
            values[node] = node.value
        elif isinstance(node, Apply):
            values[node] = compute(node.op, [values[arg] for arg in node.args], domain)
        else:
            values[node] = _term(node, domain)
    if isinstance(values[expression], Undefined):
        raise values[expression].fail()
    return values[expression]


def _term(term: Expr, domain: Domain) -> State:
    args = settled(term.args, domain)
    if isinstance(term, Independence):
        return independence(Independence(term.count, tuple(args)), domain)
    assert isinstance(term, Measure)
    try:
        value = _MEASURES[term.symbol](args[0], args[1], domain)
    except TooLongError:
        if term.symbol == "Var":
            return evaluate(Mean(args[0] ** 2, args[1]) - Mean(*args) ** 2, domain)
        return _nested(Measure(term.symbol, *args))
    if term.symbol == "P":
        return guards.probability(value, domain)
    return guards.variance(value, domain) if term.symbol == "Var" else value


def _nested(term: Measure) -> Number:
    def at(values: Values) -> Number:
        return evaluate(rewritten([term], {}, values)[0], Domain())  # type: ignore[no-any-return]

    def listing() -> list[str]:
        network = compiled([term.target], evidence(term.given), Domain())
        key, states = network.variable(term.target)
        return write_out(network.factors, network.sizes, key, states)

    return nested(sorted(symbols_in([term]), key=str), at, listing)


def settled(roots: Sequence[Expr], domain: Domain) -> Sequence[Expr]:
    """Some targets and, last, their condition, ready for inference.

    Inner terms, as in E((X - E(X))^2), are worked out, and `do` and `jeffrey` are carried out.
    """
    if any(root.flags & MEASURE for root in roots):
        nodes = walk(roots, lambda node: node.flags & MEASURE and not isinstance(node, Term))
        roots = rewritten(
            roots, {n: constant(_term(n, domain)) for n in nodes if isinstance(n, Term)}
        )
    return updated(roots, domain) if any(root.flags & ACTION for root in roots) else roots
