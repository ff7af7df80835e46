"""The stages that every question passes through. `put` lists them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

from exactprob.algebra.conditions import Condition, Sign, formulas_in
from exactprob.algebra.exact import require_symbols, spell_plainly
from exactprob.algebra.formula import Formula, Symbol, symbols_of
from exactprob.algebra.ledger import Ledger, resumed
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.significant import Rounding
from exactprob.inference.twins import has_counterfactuals
from exactprob.libraries import Deferred
from exactprob.limits import OutOfTimeError
from exactprob.model.expression import ACTION, STATED, Values
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.quantities import has_stated_moments
from exactprob.questions.base import AboutFormula, Question
from exactprob.results.kinds import (
    Depends,
    Origin,
    Result,
    Solution,
    Validity,
    grounds_of,
    rows_of,
)
from exactprob.results.rows import LazyRows

if TYPE_CHECKING:
    from exactprob.beliefs import model_constraints, unnamed_states
    from exactprob.questions import (
        counterfactuals,
        interval_entries,
        moments,
        stated,
        uncertain,
    )
else:
    stated = Deferred("exactprob.questions.stated")
    model_constraints = Deferred("exactprob.beliefs.model_constraints")
    unnamed_states = Deferred("exactprob.beliefs.unnamed_states")
    counterfactuals = Deferred("exactprob.questions.counterfactuals")
    moments = Deferred("exactprob.questions.moments")
    interval_entries = Deferred("exactprob.questions.interval_entries")
    uncertain = Deferred("exactprob.questions.uncertain")


class _Case(NamedTuple):
    """A question on its way to an answer."""

    question: Question
    knowledge: Knowledge
    provisos: Provisos
    origin: Origin
    needed: Sequence[Condition] = ()  # of the symbols, for the statements to hold
    notes: Sequence[str] = ()


def put(
    question: Question,
    knowledge: Knowledge,
    values: Values | None = None,
    rounding: Rounding | None = None,
) -> Result:
    """Answer a question, and say what the answer needs of its symbols.

    With a `rounding`, only digits are wanted, and the result may have `Decimal`s for its numbers.
    """
    case = _with_open_entries(question.about(knowledge), knowledge, values or {})
    try:
        case = _under_statements(case)
        case = _with_fixed_symbols(case)
        case = _with_actions_taken(case)
        case = _with_stated_formulas(case)
        result, provisos = resumed(case.provisos, _answer, case.question, case.knowledge, rounding)
    except OutOfTimeError as error:
        return case.question.out_of_time(error)
    return _qualified(result, case._replace(provisos=provisos))


def _with_open_entries(question: Question, knowledge: Knowledge, values: Values) -> _Case:
    """Interval entries make an answer a range, and entries with priors are averaged over."""
    if knowledge.intervals or knowledge.priors:
        question = question.rewritten(knowledge.successors, {})
    notes: Sequence[str] = ()
    if knowledge.priors:
        question, means, notes = uncertain.under_priors(question, knowledge, values)
        values = {**means, **values}
    if knowledge.intervals:
        question = interval_entries.over_intervals(question, knowledge, values)
    return _with_values(question, knowledge, values)._replace(notes=notes)


def _with_values(question: Question, knowledge: Knowledge, values: Values) -> _Case:
    """Put in the values of symbols, and the present version of each variable."""
    if values:
        _require_symbols(values, knowledge, question)
        question, knowledge = question.with_values(values, knowledge)
    elif knowledge.successors:
        question = question.rewritten(knowledge.successors, {})
    if question.unknowns():
        _require_symbols(question.unknowns(), knowledge, question)
    return _Case(
        question,
        knowledge,
        Provisos(knowledge.constraints),
        Origin(question, knowledge, written=question, values=values),
    )


def _under_statements(case: _Case) -> _Case:
    """Tie any stated probabilities to the model, and narrow the domain to where they cohere."""
    roots = [*(fact.claim for fact in case.knowledge.facts), *case.question.expressions()]
    if any(root.flags & ACTION and root.flags & STATED for root in roots) or has_counterfactuals(
        roots
    ):
        (question, knowledge), provisos = resumed(
            case.provisos, counterfactuals.restated, case.question, case.knowledge
        )
        case = case._replace(question=question, knowledge=knowledge, provisos=provisos)
    if has_stated_moments(roots):
        (question, knowledge, needed), provisos = resumed(
            case.provisos, moments.restated, case.question, case.knowledge
        )
        case = case._replace(
            question=question, knowledge=knowledge, provisos=provisos, needed=needed
        )
    if not case.knowledge.facts:
        return case
    question = case.question
    knowledge, stated_now = model_constraints.bridged(case.knowledge, question.expressions())
    if any(part.flags & STATED for part in question.expressions()):
        question = question.rewritten(stated_now, {})
    unnamed_states.require_listed(question.expressions(), knowledge)
    more, provisos = resumed(case.provisos, question.accept_statements, knowledge)
    return case._replace(
        question=question, knowledge=knowledge, provisos=provisos, needed=[*case.needed, *more]
    )


def _with_fixed_symbols(case: _Case) -> _Case:
    """A symbol that the statements leave with one value gets it, as if by `with`."""
    if not case.needed:
        return case
    fixed = case.question.settable(stated.fixed_symbols(case.needed, case.provisos))
    if not fixed:
        return case
    notes = [
        f"the statements make {name} = {spell_plainly(value)}" for name, value in fixed.items()
    ]
    unsolved = case.origin.question, case.origin.knowledge
    case = _under_statements(_with_values(case.question, case.knowledge, fixed))
    return case._replace(notes=notes, origin=case.origin._replace(unsolved=unsolved))


def _with_actions_taken(case: _Case) -> _Case:
    """Carry out each `do`, and make each decision."""
    if not any(part.flags & ACTION for part in case.question.expressions()):
        return case
    question, provisos = resumed(case.provisos, case.question.acted, case.knowledge)
    if question is case.question:
        return case._replace(provisos=provisos)
    origin = case.origin._replace(question=question, is_changed=case.question.sets_variables())
    return case._replace(question=question, provisos=provisos, origin=origin)


def _with_stated_formulas(case: _Case) -> _Case:
    """For a question about a formula, replace each stated probability by its value."""
    if not isinstance(case.question, AboutFormula):
        return case
    (found, needed), provisos = resumed(
        case.provisos, stated.formulas, case.question.expressions(), case.knowledge
    )
    return case._replace(
        question=case.question.rewritten(found, {}),
        provisos=provisos,
        needed=[*case.needed, *needed],
    )


def _answer(
    question: Question, knowledge: Knowledge, rounding: Rounding | None, ledger: Ledger
) -> Result:
    is_stated = any(part.flags & STATED for part in question.expressions())
    if rounding and not is_stated and (digits := question.answer_in_digits(rounding, ledger)):
        return digits
    return question.answer(knowledge, ledger)


def _qualified(result: Result, case: _Case) -> Result:
    """The result with all that it rests on."""
    notes = (*result.notes, *case.provisos.notes, *case.knowledge.notes, *case.notes)
    validity = _validity(result, case.needed, case.provisos)
    return replace(result, scope=validity, notes=notes, origin=case.origin)


def _validity(result: Result, needed: Sequence[Condition], provisos: Provisos) -> Validity:
    """A result's symbols, their domain, and the conditions that it needs of them."""
    conditions = list(result.scope.conditions)
    # "Yes exactly when" cannot hold what was only supposed, so there it narrows the domain.
    is_exactly_when = isinstance(result, Depends)
    if needed or provisos.divisors or provisos.supposed:
        own = provisos.divisor_conditions() if is_exactly_when else provisos.conditions()
        conditions = list(dict.fromkeys(map(_one_spelling, [*needed, *conditions, *own])))
    rows = rows_of(result)
    cells = [] if isinstance(rows, LazyRows) else [row.columns() for row in rows]
    names = symbols_of(_formulas([result.value, cells, conditions, grounds_of(result).books]))
    if isinstance(result, Solution):
        names |= cast(set[Symbol], result.value.free_symbols)
    if not names:
        return Validity(conditions)
    said = conditions if is_exactly_when else [*conditions, *provisos.supposed]
    unsaid = [condition for condition in provisos.about(names) if condition not in said]
    return Validity(conditions, sorted(map(str, names)), unsaid)


def _one_spelling(condition: Condition) -> Condition:
    if (
        isinstance(condition, Sign)
        and condition.relation == "!="
        and condition.formula.top.leading_coefficient() < 0
    ):
        return Sign(-condition.formula, "!=")
    return condition


def _require_symbols(values: Iterable[Symbol], knowledge: Knowledge, question: Question) -> None:
    known = {*knowledge.symbols.values(), *symbols_in(question.expressions())}
    require_symbols(values, known)


def _formulas(whole: object) -> Iterator[Formula]:
    pending = [whole]
    for part in pending:
        if isinstance(part, dict):
            pending += [*part, *part.values()]
        elif isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, Formula):
            yield part
        elif isinstance(part, Condition):
            yield from formulas_in(part)
