"""What all questions share: they are data, and they are put to some knowledge."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

from exactprob.algebra.conditions import Condition, Sign, formulas_in
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Sympy, symbols_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.beliefs.bridges import bridged
from exactprob.beliefs.unlisted import require_listed
from exactprob.decisions.acting import acted, is_intervention, terms_acted
from exactprob.errors import InputError, listing, suggestion
from exactprob.limits import OutOfTimeError
from exactprob.model import operations as ops
from exactprob.model.expression import ACTION, STATED, TRUE, Expr, Values, operands
from exactprob.model.graph import rewrite, walk
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Term
from exactprob.questions import stated
from exactprob.results.kinds import (
    Depends,
    Origin,
    Result,
    Scope,
    Solution,
    Verdict,
    grounds_of,
    rows_of,
)
from exactprob.results.rows import LazyRows


class Question:
    """Something to pass to `Model.ask`."""

    trusts_facts = True  # False if it is the facts themselves that are in question
    plans = False  # if so, it is about the decisions or the graph, and they are left as they are
    keeps_symbols = False  # if so, it gets their `values` and puts them in when it is ready
    values: Values = MappingProxyType({})
    bound: tuple[Sympy, ...] = ()  # the symbols that it solves for, or ranges over
    needs_formulas = False  # if so, each stated probability in it is first replaced by its value
    is_verdict = False  # if so, running out of time is "undecided" and not an error

    def answer(self, knowledge: Knowledge, domain: Domain) -> Result:
        raise NotImplementedError

    def about(self, knowledge: Knowledge) -> Self:
        """The question with anything filled in that it leaves to the model."""
        return self

    def acted(self, knowledge: Knowledge, domain: Domain) -> Self:
        """The question with every decision made."""
        twin = self.rewritten(terms_acted(self.expressions(), knowledge, domain), {})
        given = vars(twin).get("given")
        roots = [
            *(e for e in twin.expressions() if e is not given),
            TRUE if given is None else given,
        ]
        if not any(root.flags & ACTION for root in roots):
            return twin
        *others, given = acted(roots, knowledge, domain)
        twin = twin.rewritten(dict(zip(roots, others, strict=False)), {}, deep=False)
        vars(twin).update({"given": given} if "given" in vars(twin) else {})
        return twin

    def expressions(self) -> list[Expr]:
        parts = (p for v in vars(self).values() for p in (v if isinstance(v, tuple) else [v]))
        return [part for part in parts if isinstance(part, Expr)]

    def rewritten(self, replaced: Mapping[Expr, Expr], values: Values, deep: bool = True) -> Self:
        changed = rewrite(
            self.expressions() if deep else (), replaced, {} if self.keeps_symbols else values
        )

        def new(part: Any) -> Any:
            if type(part) is tuple:
                return tuple(map(new, part))
            return changed.get(part, part) if isinstance(part, Expr) else part

        twin = copy.copy(self)
        vars(twin).update({name: new(part) for name, part in vars(self).items()})
        twin.values = {**self.values, **values}
        return twin


@dataclass(frozen=True)
class Asked:
    """A question with the values that it fixes for symbols, and the words it was asked in."""

    question: Question
    values: Values
    text: str


def question_of(result: Result) -> Question | None:
    """The question that gave a result, if that is still at hand."""
    question = result.origin.question if result.origin else None
    return question if isinstance(question, Question) else None


def put(question: Question, knowledge: Knowledge, values: Values | None = None) -> Result:
    """Answer a question, and say what the answer needs of its symbols."""
    question = question.about(knowledge)
    if values:
        _require_symbols(values, knowledge, question)
        if not question.keeps_symbols:
            for name in values.keys() & set(question.bound):
                raise InputError(f"{name} is what the question is about, so it cannot have a value")
            knowledge = knowledge.changed(values)
    if values or knowledge.successors:
        question = question.rewritten(knowledge.successors, values or {})
    if question.bound:
        _require_symbols(question.bound, knowledge, question)
    domain, origin = knowledge.domain(), (question, knowledge)
    is_changed = False
    try:
        if knowledge.facts:
            knowledge, stated_now = bridged(knowledge, question.expressions())
            if any(part.flags & STATED for part in question.expressions()):
                question = question.rewritten(stated_now, {})
            require_listed(question.expressions(), knowledge)
        needed = (
            stated.accept(knowledge, domain) if knowledge.facts and question.trusts_facts else []
        )
        if fixed := stated.fixed_symbols(needed, domain):
            notes = (f"the statements make {n} = {spell(v)}" for n, v in fixed.items())
            return put(question, knowledge, fixed).noting(*notes)
        if not question.plans and any(part.flags & ACTION for part in question.expressions()):
            is_changed = _sets_variables(question)
            question = question.acted(knowledge, domain)
            origin = question, origin[1]
        if question.needs_formulas:
            question = question.rewritten(
                stated.formulas(question.expressions(), knowledge, domain, needed), {}
            )
        result = question.answer(knowledge, domain)
    except OutOfTimeError as error:
        if not question.is_verdict:
            raise
        return Verdict(None, notes=[error.message], out_of_time=True)
    result = _scoped(result, needed, domain).noting(*domain.notes, *knowledge.notes)
    return replace(result, origin=Origin(*origin, is_changed))


def _scoped(result: Result, needed: Sequence[Condition], domain: Domain) -> Result:
    """The result with its symbols, their domain, and the conditions that it needs of them."""
    conditions = list(result.scope.conditions)
    # "Yes exactly when" cannot hold what was only supposed, so there it narrows the domain.
    is_exactly_when = isinstance(result, Depends)
    if needed or domain.divisors or domain.supposed:
        own = domain.divisor_conditions() if is_exactly_when else domain.conditions()
        conditions = list(dict.fromkeys(map(_one_spelling, [*needed, *conditions, *own])))
    rows = rows_of(result)
    cells = [] if isinstance(rows, LazyRows) else [row.columns() for row in rows]
    names = symbols_of(_formulas([result.value, cells, conditions, grounds_of(result).books]))
    if isinstance(result, Solution):
        names |= result.value.free_symbols
    if not names:
        return result.provided(conditions) if conditions else result
    said = conditions if is_exactly_when else [*conditions, *domain.supposed]
    unsaid = [condition for condition in domain.about(names) if condition not in said]
    return replace(result, scope=Scope(conditions, sorted(map(str, names)), unsaid))


def _sets_variables(question: Question) -> bool:
    terms = (node for node in walk(question.expressions()) if isinstance(node, Term))
    conditions = [*(term.given for term in terms), vars(question).get("given", TRUE)]
    parts = (part for given in conditions for part in operands(ops.AND, given))
    return any(map(is_intervention, parts))


def _one_spelling(condition: Condition) -> Condition:
    if (
        isinstance(condition, Sign)
        and condition.relation == "!="
        and condition.formula.top.leading_coefficient() < 0
    ):
        return Sign(-condition.formula, "!=")
    return condition


def _require_symbols(values: Iterable[Sympy], knowledge: Knowledge, question: Question) -> None:
    known = {*knowledge.symbols.values(), *symbols_in(question.expressions())}
    for name in set(values) - known:
        names = sorted(map(str, known))
        hint = suggestion(str(name), names) or f"; the symbols are {listing(names)}" * bool(names)
        raise InputError(f"{name} is not a symbol of the model or the question{hint}")


def _formulas(part: Any) -> Iterator[Formula]:
    if isinstance(part, Formula):
        yield part
    elif isinstance(part, Condition):
        yield from formulas_in(part)
    elif isinstance(part, list | tuple | dict):
        for inner in part.items() if isinstance(part, dict) else part:
            yield from _formulas(inner)
