"""The mean, spread and law of an answer whose parameters have priors."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from exactprob import limits
from exactprob.algebra.balls import approximate, require_digits
from exactprob.algebra.conditions import Condition
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Dummy, Formula, Number, Symbol, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.summands import substitute
from exactprob.decisions.acting import follows_policy, term_acted
from exactprob.errors import InputError, LimitError, OutOfReachError, UndefinedError, listing
from exactprob.inference.evaluate import evaluate, extended, number_or_truth
from exactprob.inference.finite import Evidence
from exactprob.inference.posterior import summands, weigh
from exactprob.inference.updates import interventions
from exactprob.model import operations as ops
from exactprob.model.actions import Update
from exactprob.model.distributions import named
from exactprob.model.expression import (
    ACTION,
    MEASURE,
    RANDOM,
    TRUE,
    Apply,
    Const,
    Expr,
    Operand,
    as_number,
    constant,
    operands,
)
from exactprob.model.functions import if_, total
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Mean, Measure, Quantile, QuantileTerm, Term
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Table
from exactprob.questions.base import (
    AboutExpression,
)
from exactprob.questions.by_cells import Around
from exactprob.questions.sensitivity import at_present, require_no_new_ties
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Interval, Result, Verdict
from exactprob.sensitivity.float_bounds import FloatEnds, as_range, enclosed
from exactprob.sensitivity.model_rows import inside
from exactprob.sensitivity.monotone import direction
from exactprob.sensitivity.parameters import terms_in
from exactprob.sensitivity.prior_grids import PriorGrid, grid_for
from exactprob.sensitivity.priors import (
    Priors,
    as_random,
    averaged,
    formula_of,
    in_one_table,
    is_affine,
    is_polynomial,
)


def are_answers(roots: Sequence[Expr], priors: Priors) -> bool:
    """Whether they are random only through the priors."""
    is_fixed = not any(root.flags & RANDOM for root in roots)
    return is_fixed and not symbols_in(roots).isdisjoint(priors)


def is_of_policy(part: Expr, knowledge: Knowledge) -> bool:
    """Whether it is an answer that the parameters move through the best policy, like P(D = a)."""
    return not part.flags & RANDOM and follows_policy(part, knowledge)


def parts_of(term: Term) -> list[Expr]:
    """Its subjects and its findings, any of which may be about answers, as in E(P(A) | B)."""
    return [*term.args[:-1], *operands(ops.AND, term.given)]


def _randomised(roots: Sequence[Expr], priors: Priors, ledger: Ledger) -> dict[Expr, Expr]:
    """A random variable for each term and each formula in these."""
    nodes = walk(roots, lambda node: not isinstance(node, Term))
    return {
        node: as_random(formula_of(node, priors, ledger), priors)
        for node in nodes
        if isinstance(node, Term | Const) and not symbols_in([node]).isdisjoint(priors)
    }


def in_utility_only(priors: Priors, knowledge: Knowledge) -> set[Symbol]:
    """The symbols that change no probability, and in which the utility is linear."""
    nodes = list(walk(knowledge.roots()))
    chance = [n for n in nodes if isinstance(n, Table) or n.kind in (Kind.LAW, Kind.EVENT)]
    linear = set(priors).difference(symbols_in(chance))
    for term in summands(total(knowledge.utilities)) if linear else ():
        if not symbols_in([term]).isdisjoint(linear):
            try:
                values = [
                    value for (value,) in weigh([term], Evidence({}), knowledge.ledger()).cells
                ]
            except OutOfReachError:
                values = []
            changing = symbols_in([term]) & linear
            linear -= {n for n in changing if not (values and all(is_affine(v, n) for v in values))}
    return linear


class LawOfAnswers(Around):
    """A question about the law of some answers, such as their density."""

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        return self._with_terms_acted(knowledge, ledger)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        changes = _randomised(self.expressions(), knowledge.priors, ledger)
        labelled = {node: named(value, repr(node)) for node, value in changes.items()}
        return self.inner.rewritten(labelled, {}).answer(knowledge, ledger)


class OverPriors(AboutExpression):
    """Arithmetic over terms, each with the priors averaged out."""

    def __init__(self, expression: Expr) -> None:
        self._fill(expression=expression)

    def __repr__(self) -> str:
        return repr(self.expression)

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        """Whoever decides does not know the parameters, except inside a function of them."""
        priors = knowledge.priors
        made: dict[Expr, Expr] = {}
        for term in terms_in(self.expression):
            part = ledger
            is_function = are_answers(term.args, priors) or is_of_policy(term.args[0], knowledge)
            if not is_function and follows_policy(term, knowledge):
                linear = in_one_table(priors, knowledge.roots()) | in_utility_only(
                    priors, knowledge
                )
                if others := symbols_in(knowledge.roots()).intersection(priors) - linear:
                    raise OutOfReachError(
                        f"the expected utility is not linear in {listing(sorted(map(str, others)))}, "
                        "so no best policy is found for its prior; fix each decision after the bar"
                    )
                means = {name: knowledge.present[name] for name in linear}
                part = at_present(means, ledger.domain)
                if not (term.args[0] in set(knowledge.utilities) and term.given is TRUE):
                    require_no_new_ties(term, knowledge, means, part)
            made[term] = term_acted(term, knowledge, part) if term.flags & ACTION else term
            ledger.note(*part.domain.notes)
        return self.rewritten(made, {})

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        priors = knowledge.priors
        numbers: dict[Expr, Expr] = {}
        ranges: dict[Symbol, FloatEnds] = {}
        for term in terms_in(self.expression):
            if symbols_in([term]).isdisjoint(priors):
                continue
            route = _of_answers if are_answers(term.args, priors) else _of_variables
            if isinstance(found := route(term, priors, ledger), tuple):
                name = Dummy("term")
                ranges[name], found = found, symbol(name)
            numbers[term] = constant(found)
        [rest] = rewritten([self.expression], numbers)
        if not ranges:
            return ValueOf(rest).answer(knowledge, ledger)
        box = Domain(c for n, ends in ranges.items() for c in inside(symbol(n), as_range(ends)))
        formula = number_or_truth(rest, Ledger(box))
        if isinstance(formula, bool):
            return Verdict(formula)
        if isinstance(formula, Condition) or not symbols_of([formula]) <= ranges.keys():
            raise OutOfReachError("this has no closed form, and its proved bounds do not settle it")
        note = "this has no closed form; it is proved to lie in this range"
        return Interval(as_range(enclosed(formula, ranges)), is_enclosure=True, notes=[note])


def value_over_priors(term: Expr, knowledge: Knowledge, ledger: Ledger) -> Number:
    """Of a probability, mean or variance of variables, with any actions taken."""
    [taken] = terms_in(OverPriors(term).acted(knowledge, ledger).expression)
    return _of_variables(taken, knowledge.priors, ledger)


def _of_variables(term: Term, priors: Priors, ledger: Ledger) -> Number:
    """Findings bear on the parameters too, so top and bottom are each averaged before dividing."""
    formulas: dict[Expr, Expr] = {
        inner: constant(formula_of(inner, priors, ledger))
        for part in parts_of(term)
        if are_answers([part], priors)
        for inner in terms_in(part)
    }
    target, *_, given = args = rewritten(term.args, formulas)
    is_revised = any(isinstance(part, Update) for part in interventions(given)[1])
    if not isinstance(term, Measure) or is_revised or any(arg.flags & MEASURE for arg in args):
        raise OutOfReachError(
            f"{term!r} cannot be averaged over the priors; give their symbols values"
        )

    def weight(value: Operand) -> Number:
        return averaged(formula_of(Mean(if_(given, value, 0)), priors, ledger), priors, ledger)

    if (mass := weight(1)) == 0:
        raise UndefinedError(
            f"the condition ({term.given!r}) has probability 0, so the answer is undefined"
        )
    mean = ledger.divide(weight(as_number(target)), mass)
    return ledger.divide(weight(target**2), mass) - mean * mean if term.symbol == "Var" else mean


def _of_answers(term: Term, priors: Priors, ledger: Ledger) -> Number | FloatEnds:
    """Exactly if the calculus can, and otherwise between bounds."""
    subject = subject_of(term, priors, ledger)
    is_moment = isinstance(term, Measure) and term.symbol != "P"
    if subject is not None and is_moment and is_polynomial(subject, priors):
        mean = averaged(subject, priors, ledger)
        is_mean = isinstance(term, Measure) and term.symbol == "E"
        return mean if is_mean else averaged(subject * subject, priors, ledger) - mean * mean
    if isinstance(term, QuantileTerm) and (side := _direction(subject, priors, ledger.domain)):
        assert isinstance(subject, Formula)
        [name] = subject.symbols
        place = evaluate(Quantile(side * priors[name], term.args[1]), ledger)
        return substitute(subject, {name: side * place})
    random = rewritten([term], _randomised(term.args, priors, ledger))[0]
    grid = None if subject is None else grid_for(subject, priors, ledger.domain)
    if grid is None:
        try:
            return _with_digits(random, ledger)
        except (LimitError, OutOfReachError):
            limits.time_left()
            raise OutOfReachError(
                "no closed form or proved bound is within reach for this; `estimate` can sample it"
            ) from None
    if len(grid.names) == 1 or not is_moment:  # the mean of a ratio in several is seldom in reach
        with (
            suppress(LimitError, OutOfReachError),
            limits.time_limit(min(limits.EXACT_SECONDS, limits.time_left() / 2)),
        ):
            return _with_digits(random, ledger)
    return _on_grid(term, grid, ledger)


def _direction(value: Number | None, priors: Priors, domain: Domain) -> int | None:
    """1 or -1, for a continuous formula in one prior that keeps its order, or reverses it."""
    if not (isinstance(value, Formula) and len(value.symbols) == 1):
        return None
    [name] = value.symbols
    return direction(value, name, domain) if name in priors else None


def _with_digits(term: Expr, ledger: Ledger) -> Number:
    value: Number = extended(term, ledger)
    require_digits(value)
    return value


def subject_of(term: Term, priors: Priors, ledger: Ledger) -> Number | None:
    """The formula whose law a term is about. For a comparison, that is the gap between its sides."""
    target = term.args[0]
    if term.given is not TRUE or not isinstance(term, Measure | QuantileTerm):
        return None
    if not (isinstance(term, Measure) and term.symbol == "P"):
        return formula_of(target, priors, ledger)
    if isinstance(target, Apply) and target.op in _BELOW:
        return formula_of(target.args[0] - target.args[1], priors, ledger) * _BELOW[target.op]
    return None


_BELOW = {
    ops.COMPARISONS[sign]: side for sign, side in (("<", 1), ("<=", 1), (">", -1), (">=", -1))
}


def _on_grid(term: Term, grid: PriorGrid, ledger: Ledger) -> FloatEnds:
    if isinstance(term, Measure):
        return {"P": lambda: grid.below(0), "E": grid.mean, "Var": grid.variance}[term.symbol]()
    return grid.quantile(share_of(term, ledger))


def share_of(quantile: Term, ledger: Ledger) -> float:
    share = approximate(evaluate(quantile.args[1], ledger))
    if not 0 < share < 1:
        raise InputError("this quantile's share has to lie strictly between 0 and 1")
    return share
