"""How stated facts bear on the everyday questions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from exactprob.algebra.balls import is_held
from exactprob.algebra.conditions import (
    Condition,
    compare,
    conjuncts,
    every,
    formulas_in,
    paired,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.linear_equations import fixed_by, undone
from exactprob.algebra.solutions import few_points
from exactprob.algebra.solver import Solver
from exactprob.beliefs.bounds import bounds
from exactprob.beliefs.premises import premises_of
from exactprob.beliefs.spelling import misspellings
from exactprob.beliefs.translation import Reading
from exactprob.errors import OpenSymbolError, OutOfReachError
from exactprob.libraries import Deferred
from exactprob.model.expression import STATED, Expr, constant, state_at
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure, Prob
from exactprob.model.states import Kind
from exactprob.model.traversal import walk
from exactprob.results.grounds import Grounds
from exactprob.results.kinds import Depends, Interval, Result, Value, Verdict

if TYPE_CHECKING:
    from exactprob.beliefs import proofs
    from exactprob.inference import roots as solving
else:
    proofs = Deferred("exactprob.beliefs.proofs")
    solving = Deferred("exactprob.inference.roots")


def accept(knowledge: Knowledge, ledger: Ledger) -> list[Condition]:
    """Narrow the domain to where the facts cohere, and say what that asks beyond [0, 1]."""
    premises = premises_of(knowledge)
    needed = paired(premises.require_coherent())
    ledger.narrow(every([*premises.domain.constraints, *premises.price_ranges()]))
    needed = [condition for condition in needed if ledger.domain.decide(condition) is not True]
    ledger.narrow(every(needed))
    return needed


def fixed_symbols(needed: Sequence[Condition], domain: Domain) -> dict[Symbol, Number]:
    """The symbols that the facts leave with just one value."""
    names = symbols_of(formulas_in(every(needed)))
    truth = every(domain.about(names))
    formulas = list(formulas_in(truth))
    if len(symbols_of(formulas)) == 1 and any(call.symbols for f in formulas for call in f.calls):
        [name] = names
        with suppress(OutOfReachError):
            points = few_points(solving.where(truth, name), domain.is_count(name), 1)
            # A root with no closed form says less than the condition that defines it.
            return {name: points[0]} if points and not is_held(points[0]) else {}
    if any(formula.calls for formula in formulas) and (fixed := fixed_by(map(undone, needed))):
        return fixed
    # What the solver cannot know of exp(m) only allows more values, so a lone one is right.
    solver = Solver(domain.about(names)) if names else None
    if not (solver and solver.satisfiable(5)):
        return {}
    values = {name: solver.value(symbol(name)) for name in names}
    others = {n: solver.translate(compare(symbol(n), "!=", v)) for n, v in values.items()}
    return {n: v for n, v in values.items() if solver.satisfiable(5, others[n]) is False}


def stated_value(expression: Expr, knowledge: Knowledge, ledger: Ledger) -> Result:
    premises = premises_of(knowledge)
    if expression.kind is not Kind.EVENT:
        result = bounds(expression, premises, ledger)
        return result.noting(*misspellings(knowledge)) if isinstance(result, Interval) else result
    always = proofs.prove(expression, premises, ledger)
    never = None if always.value else proofs.prove(~expression, premises, ledger)
    if never is None or never.value:
        return Verdict(never is None, notes=(never or always).notes)
    if (truth := _by_formulas(expression, knowledge, ledger)) is not None:
        return Depends().provided(list(conjuncts(truth)))
    examples = [
        *(e._replace(role="holds") for e in never.grounds.examples),
        *always.grounds.examples,
    ]
    notes = ["the statements allow both answers", *misspellings(knowledge)]
    return Verdict(None, Grounds(examples), notes=notes)


def _by_formulas(claim: Expr, knowledge: Knowledge, ledger: Ledger) -> Condition | None:
    """The claim as a condition on the symbols, if the facts fix every probability in it."""
    if not knowledge.symbols:
        return None
    reading = Reading(claim, ledger)
    values: dict[Symbol, Number] = {}
    for mass in reading.masses():
        try:
            found = bounds(Prob(mass.event), premises_of(knowledge), ledger)
        except OpenSymbolError:
            return None
        if not isinstance(found, Value) or found.scope.conditions:
            return None
        values[mass] = found.value
    for divisor in (*reading.conditions, *reading.divisors):
        ledger.nonzero(state_at(divisor, values))
    truth = ledger.plainest(truth_at(reading.truth, values))
    return None if isinstance(truth, bool) else truth


def formulas(
    roots: Sequence[Expr], knowledge: Knowledge, ledger: Ledger
) -> tuple[dict[Expr, Expr], list[Condition]]:
    """The value that the facts give each stated term, and what that needs of the symbols."""
    needed: list[Condition] = []
    found: dict[Expr, Expr] = {}
    for term in walk(roots, lambda node: not isinstance(node, Measure)):
        if isinstance(term, Measure) and term.flags & STATED:
            result = bounds(term, premises_of(knowledge), ledger)
            if not isinstance(result, Value):
                raise OutOfReachError(
                    f"the statements leave {term!r} open; ask for it alone to see its range"
                )
            ledger.narrow(every(result.scope.conditions))
            needed += result.scope.conditions
            found[term] = constant(result.value)
    return found, needed
