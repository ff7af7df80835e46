"""Questions about real variables that are known only by statements.

A term that the statements fix is replaced by its value, and the question then goes on as any other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from exactprob.algebra.conditions import (
    OPPOSITE,
    Condition,
    Truth,
    compare,
    conjuncts,
    every,
    some,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, has_dummy, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.algebra.to_sympy import as_sympy
from exactprob.beliefs.unnamed_states import require_listed, widened
from exactprob.errors import InputError, MisuseError, OutOfReachError
from exactprob.inference.evaluate import evaluate
from exactprob.model import operations as ops
from exactprob.model.actions import NO_CAUSES
from exactprob.model.expression import (
    ACTION,
    RANDOM,
    STATED,
    Apply,
    Expr,
    all_of,
    apply,
    constant,
    operands,
)
from exactprob.model.knowledge import Fact, Knowledge
from exactprob.model.measures import Measure, Term
from exactprob.model.quantities import UnknownLaw, has_stated_moments
from exactprob.model.states import Kind
from exactprob.model.traversal import rewrite, walk
from exactprob.moments import moment_ranges, verdicts
from exactprob.moments.degrees import stand_ins_given
from exactprob.moments.stated_moments import Statements, about_moments, implied_facts
from exactprob.moments.unknown_means import stated_in
from exactprob.moments.witnesses import Bounded, as_example
from exactprob.questions.answered import Answered
from exactprob.questions.approximations import Approximating
from exactprob.questions.base import AboutFormula, Question
from exactprob.questions.coherence import Coherent, Conflicts, Prove, Repair
from exactprob.questions.searches import Smallest
from exactprob.questions.sensitivity import Solve
from exactprob.questions.values import ByCase, ValueOf
from exactprob.results.grounds import Grounds
from exactprob.results.kinds import Depends, Interval, Result, Verdict, grounds_of

NOT_TIGHT = "these bounds hold, but they are not proved tight: the true range may be narrower"
_UNPROVED = "no conflict was found among the statements, but no distribution that meets them either"
_SYMBOLIC_ENDS = "an end may be only approached; give the symbols values to see"
_GUARANTEE = "the claim is taken to hold where it holds for every distribution with these moments"
_LOOSE_GUARANTEE = "that rests on a bound which is not proved tight, so other values may do as well"


_Reader = Callable[[Ledger], Statements]


class Restated(NamedTuple):
    question: Question
    knowledge: Knowledge  # without the facts about moments
    needed: list[Condition]  # of the symbols, for those facts to hold


def restated(question: Question, knowledge: Knowledge, ledger: Ledger) -> Restated:
    question, knowledge = _with_new_states(question, knowledge)
    roots = question.expressions()
    own = about_moments(knowledge.facts, roots)
    rest = replace(knowledge, facts=tuple(fact for fact in knowledge.facts if fact not in own))
    claims = [fact.claim for fact in own]
    everything = [*roots, *claims]
    _require_spreads(everything, ledger)
    events = tuple(fact for fact in own if not has_stated_moments([fact.claim]))
    is_asked = has_stated_moments(roots) or not set(stated_in(roots)).isdisjoint(stated_in(claims))
    require_listed(everything if is_asked else claims, replace(knowledge, facts=events))
    # A later stage reads them afresh, so that what they need goes in that stage's ledger.
    read = partial(_read, [*implied_facts(everything), *own], [*knowledge.names.values(), *roots])
    if isinstance(question, Coherent) and question.within is None and not question.by:
        return Restated(_Coherent(read), rest, [])
    statements = read(ledger)
    if own and isinstance(question, Coherent | Conflicts | Repair):
        raise OutOfReachError(f"`{question!r}` is for stated probabilities, and not for moments")
    finding = verdicts.require_coherent(statements)
    ledger.narrow(every(finding.needs))
    if is_asked:
        if finding.is_coherent is None:
            ledger.note(_UNPROVED)
        question = _without_moments(question, statements, read)
    supposed = Domain(ledger.domain.supposed)
    return Restated(question, rest, [c for c in finding.needs if not supposed.plainly(c)])


def _read(facts: list[Fact], roots: list[Expr], ledger: Ledger) -> Statements:
    statements = Statements(facts, ledger)
    statements.learn_demands(roots)
    return statements


def _with_new_states(question: Question, knowledge: Knowledge) -> tuple[Question, Knowledge]:
    """A question may name a value of a stated variable that no statement does."""
    everything = [*(fact.claim for fact in knowledge.facts), *question.expressions()]
    wider = rewrite(everything, widened(everything))
    facts = tuple(replace(f, claim=wider.get(f.claim, f.claim)) for f in knowledge.facts)
    return question.mapped(lambda part: wider.get(part, part)), replace(knowledge, facts=facts)


def _require_spreads(roots: list[Expr], ledger: Ledger) -> None:
    """As with any law, a spread that is a symbol is above 0."""
    for law in walk(roots, lambda node: node.flags & STATED):
        for spread in law.args[1:] if isinstance(law, UnknownLaw) else ():
            size = 1 if spread.flags & (RANDOM | STATED) else evaluate(spread, ledger)
            if symbols_of([size]) and not has_dummy([size]):
                ledger.narrow(compare(size, ">"))


def _without_moments(question: Question, statements: Statements, read: _Reader) -> Question:
    roots = question.expressions()
    if any(root.flags & ACTION for root in roots):
        raise InputError(NO_CAUSES)
    if isinstance(question, Approximating):
        return question.by_moments(lambda term, ledger: constant(_fixed(term, read(ledger))))
    if isinstance(question, ByCase) and not stated_in(roots):
        term = Measure(question.symbol, question.targets[0], question.given)
        return question.rewritten(stand_ins_given(term, question.by), {})
    if not isinstance(question, ValueOf | Prove | AboutFormula):
        raise OutOfReachError(
            "stated moments do not give a whole distribution; ask for P, E, Var, cov or corr, "
            "or for `approx`"
        )
    for root in roots:
        if root.flags & RANDOM:
            ask = "E" if root.kind is Kind.NUMBER else "P"
            raise MisuseError(f"{root!r} is random; did you mean {ask}({root!r})?")
    if isinstance(question, ValueOf) and question.expression.kind is Kind.NUMBER:
        found = moment_ranges.bounds(question.expression, statements)
        if (value := _single(found.span)) is not None:
            return ValueOf(constant(value))
        return Answered(_interval(found))
    if isinstance(question, ValueOf | Prove):
        return Answered(_decided(question, statements))
    if isinstance(question, Smallest | Solve):
        return question.mapped(lambda claim: _guaranteed(claim, statements))
    terms = [n for n in walk(roots, lambda n: not isinstance(n, Term)) if isinstance(n, Term)]
    values: dict[Expr, Expr] = {
        t: constant(_fixed(t, statements)) for t in terms if t.flags & STATED
    }
    return question.rewritten(values, {})


def _single(span: Range) -> Number | None:
    is_one = span.low is not None and span.high is not None and compare(span.low, "=", span.high)
    return span.low if is_one is True else None


def _fixed(term: Expr, statements: Statements) -> Number:
    value = _single(moment_ranges.bounds(term, statements).span)
    if value is None:
        raise OutOfReachError(
            f"the statements leave {term!r} open; ask for it alone to see its range"
        )
    return value


def _interval(found: Bounded) -> Interval:
    span, notes = found.span, list(found.notes)
    if not found.is_tight:
        span = Range(span.low, span.high, span.low is not None, span.high is not None)
        return Interval(span, is_enclosure=True, notes=[*notes, NOT_TIGHT])
    if symbols_of(span[:2]) and len(found.witnesses) < 2:
        notes.append(_SYMBOLIC_ENDS)
    for role, end, is_reached in (("low", *span[0::2]), ("high", *span[1::2])):
        if end is not None and not is_reached:
            notes.append(f"the {role} end is only approached: no distribution reaches it")
    examples = [as_example(role, witness) for role, witness in found.witnesses.items()]
    return Interval(span, grounds=Grounds(examples, proof=found.proof), notes=notes)


def _gap(claim: Expr, statements: Statements) -> tuple[Bounded, str]:
    """The range of the left side of a comparison less its right side, and the relation."""
    if not (isinstance(claim, Apply) and claim.op in ops.COMPARISONS.values()):
        raise OutOfReachError(
            "a claim about stated moments is a comparison, or several joined by `and`"
        )
    left, right = claim.args
    if right.flags & STATED:
        return moment_ranges.bounds(left - right, statements), claim.op.name
    found, level = moment_ranges.bounds(left, statements), evaluate(right, statements.ledger)
    low, high = (None if end is None else end - level for end in found.span[:2])
    return found._replace(span=found.span._replace(low=low, high=high)), claim.op.name


def _throughout(span: Range, relation: str) -> Truth:
    """When every value in a range has this relation to 0."""
    if relation == "=":
        return every(_throughout(span, side) for side in ("<=", ">="))
    if relation == "!=":
        return some(_throughout(span, side) for side in ("<", ">"))
    end, is_attained = span[0::2] if ">" in relation else span[1::2]
    return end is not None and compare(end, relation if is_attained else f"{relation[0]}=")


def _decided(question: ValueOf | Prove, statements: Statements) -> Result:
    ledger = statements.ledger
    gaps = [_gap(claim, statements) for claim in operands(ops.AND, question.expression)]
    spans = [(_interval(found).value, relation) for found, relation in gaps]
    always = ledger.simplify(every(_throughout(*pair) for pair in spans))
    never = ledger.simplify(some(_throughout(span, OPPOSITE[r]) for span, r in spans))
    notes = list(dict.fromkeys(note for found, _ in gaps for note in found.notes))
    if always is True or never is True:
        return Verdict(always is True, notes=notes)
    if not all(found.is_tight for found, _ in gaps):
        return Verdict(None, notes=["the bounds that are known do not settle it"])
    if always is not False:
        is_fixed = all(_single(span) is not None for span, _ in spans)
        if isinstance(question, ValueOf):
            notes += [] if is_fixed else [_GUARANTEE]
            return Depends(notes=notes).provided(list(conjuncts(ledger.plainest(always))))
        return Verdict(False, notes=[f"it is sure only where {as_sympy(always)}"])
    if isinstance(question, Prove):
        return Verdict(False, notes=notes)
    why = "allow both answers" if len(gaps) == 1 else "do not settle its parts"
    return Verdict(None, notes=[*notes, f"the statements {why}"])


def _guaranteed(claim: Expr, statements: Statements) -> Expr:
    """The claim on the symbols under which this one holds for every distribution."""
    parts = []
    for part in operands(ops.AND, claim):
        if not part.flags & STATED:
            parts.append(part)
            continue
        found, relation = _gap(part, statements)
        end = _single(found.span)
        if end is None:
            if relation in ("=", "!="):
                raise OutOfReachError(f"the statements leave {part!r} open; write <= or >=")
            statements.ledger.note(_GUARANTEE)
            if not found.is_tight:
                statements.ledger.note(_LOOSE_GUARANTEE)
            end = found.span.low if ">" in relation else found.span.high
        parts.append(
            constant(False)
            if end is None
            else apply(ops.COMPARISONS[relation], constant(end), constant(0))
        )
    return all_of(parts)


class _Coherent(Coherent):
    """The verdict on the moments, joined with that on any stated probabilities."""

    read: _Reader

    def __init__(self, read: _Reader) -> None:
        super().__init__()
        self._fill(read=read)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        statements = self.read(ledger)
        finding = verdicts.examine(statements)
        own = verdicts.verdict(statements, finding)
        others = super().answer(knowledge, ledger) if knowledge.facts else Verdict(True)
        if own.value is False or (own.value is None and others.value is not False):
            needs = [f"they need {as_sympy(need)}" for need in finding.needs]
            return own.noting(*needs)
        if others.value is False or (isinstance(others, Verdict) and others.value is None):
            return others
        grounds = grounds_of(others)
        if conditions := [*finding.needs, *others.scope.conditions]:
            return Depends(grounds, notes=others.notes).provided(conditions)
        examples = [*own.grounds.examples, *grounds.examples]
        return Verdict(True, grounds._replace(examples=examples), notes=others.notes)
