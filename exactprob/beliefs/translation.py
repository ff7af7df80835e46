"""A claim or a question, rewritten in terms of masses.

P(A | B) > 1/2 becomes M(A and B)/M(B) > 1/2, with a note that M(B) has to be positive. A mean is a sum
of masses, one for each case. `abs`, `max` and `if` give several values, each with its guard.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import (
    Condition,
    Junction,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    negate,
    sides,
    some,
)
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Call, Formula, Number, divide, symbol, symbols_of
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.algebra.powers import Power
from exactprob.algebra.real_roots import RealRoot
from exactprob.beliefs.event_probabilities import (
    Mass,
    event_for,
    is_plain,
    masses_in,
    states_of,
    unknowns_in,
)
from exactprob.errors import InputError, NotRealError, OutOfReachError, UndefinedError, listing
from exactprob.inference.evaluate import number_or_truth
from exactprob.inference.posterior import expectation, summands
from exactprob.libraries import Deferred
from exactprob.model import operations as ops
from exactprob.model.actions import NO_CAUSES
from exactprob.model.expression import (
    ACTION,
    LAZY,
    MEASURE,
    RANDOM,
    STATED,
    SYMBOLIC,
    TRUE,
    Apply,
    Const,
    Expr,
    all_of,
    as_number,
    constant,
)
from exactprob.model.functions import if_
from exactprob.model.knowledge import symbols_in
from exactprob.model.measures import Independence, Measure, Term
from exactprob.model.operations import Undefined, compute
from exactprob.model.processes import Process
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Unknown

if TYPE_CHECKING:
    from exactprob.inference import boundary_cases
else:
    boundary_cases = Deferred("exactprob.inference.boundary_cases")


def _is_algebraic(call: Call) -> bool:
    parts = (call, *call.parts)
    return all(isinstance(p, RealRoot) or (isinstance(p, Power) and p.is_radical) for p in parts)


def _require_algebraic(value: object) -> None:
    """The solvers can only approximate a number such as log(2), so they could never settle a tie."""
    for atom in value.atoms if isinstance(value, Formula) and masses_in(value) else ():
        if isinstance(atom, Call) and not atom.symbols and not _is_algebraic(atom):
            raise InputError(
                f"statements cannot use the irrational {spell(symbol(atom))}; give a decimal, or a symbol"
            )


def _written(condition: Condition) -> str:
    if isinstance(condition, Junction):
        return f"({(' and ' if condition.every else ' or ').join(map(_written, condition.parts))})"
    if isinstance(condition, Whole):
        return f"{spell(condition.formula)} is whole"
    left, relation, right = sides(condition)
    return f"{spell(left)} {relation} {spell(right)}"


class GuardedValue(NamedTuple):
    """A value, and where it is the one that applies. `abs`, `max` and `if` make several."""

    guard: Truth
    value: Computed


class Reading:
    """One claim or question in terms of masses, with what it needs in order to be defined."""

    def __init__(
        self, expression: Expr, ledger: Ledger, is_ruled_out: Callable[[Expr], bool] | None = None
    ) -> None:
        self.ledger = ledger
        self._is_ruled_out = is_ruled_out or self._is_contradiction
        self.conditions: dict[Number, Expr] = {}  # each must be positive
        self.ratios: list[tuple[Number, Number]] = []  # the top and bottom of each probability
        self.cells: list[Number] = []  # conditions that are allowed to be null
        self.terms: dict[Measure, Number] = {}
        self._arithmetic = Passive()
        self._expression = expression
        is_about_model = expression.flags & (LAZY | SYMBOLIC | STATED | RANDOM) == LAZY | SYMBOLIC
        if is_about_model and expression.kind is Kind.EVENT:
            self.pieces = [GuardedValue(True, boundary_cases.truth_of_claim(expression, ledger))]
        else:
            self.pieces = self._pieces(self._term)
        self.divisors = list(self._arithmetic.domain.divisors)
        for factor in (factor for divisor in self.divisors for factor in divisor.factors()):
            if not masses_in(factor):
                ledger.nonzero(factor)
        for part in (part for piece in self.pieces for part in piece):
            for value in formulas_in(part) if isinstance(part, Condition) else [part]:
                _require_algebraic(value)

    @property
    def truth(self) -> Truth:
        return some(every(piece) for piece in self.pieces)

    def masses(self) -> list[Mass]:
        values = [*self.conditions, *self.cells, *self.terms.values(), *self.divisors]
        truths = [part for piece in self.pieces for part in piece if isinstance(part, Condition)]
        values += itertools.chain(*self.ratios, *map(formulas_in, truths))
        return list(dict.fromkeys(mass for value in values for mass in masses_in(value)))

    def require_whole_domain(self, what: str) -> None:
        """Refuse to conclude anything from a formula that leaves out some values of its symbols."""
        left_out = [c for c in self.ledger.domain.conditions() if c in self.ledger.domain.supposed]
        expression = self._expression
        # Solving a chain divides by chances that may be 0. Only a lone symbol's zeros are worked out.
        if any(isinstance(node, Process) for node in walk([expression])) and (
            expression.flags & STATED or len(symbols_in([expression])) > 1
        ):
            left_out += self.ledger.domain.divisor_conditions()
        if left_out:
            names = listing(sorted(map(str, symbols_of(formulas_in(every(left_out))))))
            raise OutOfReachError(
                f"{what} rests on a formula that holds only where "
                f"{' and '.join(map(_written, left_out))}; "
                f"say so with `assume`, or fix {names} by adding `with` to the question"
            )

    def with_term(self, term: Expr, value: Number) -> Truth:
        """The claim if one of its terms had this value."""
        pieces = self._pieces(lambda other: value if other is term else self._term(other))
        return some(every(piece) for piece in pieces)

    def _pieces(self, value_of: Callable[[Term], Computed]) -> list[GuardedValue]:
        found: dict[Expr, list[GuardedValue]] = {}
        for node in walk([self._expression], lambda node: isinstance(node, Apply)):
            if isinstance(node, Apply):
                found[node] = self._applied(node.op, [found[arg] for arg in node.args])
            elif isinstance(node, Const):
                found[node] = [GuardedValue(True, node.value)]
            elif isinstance(node, Term):
                found[node] = [GuardedValue(True, value_of(node))]
            else:
                raise InputError(f"{node!r} is random, and here it must stand inside P( ) or E( )")
        return found[self._expression]

    def _applied(self, op: ops.Op, args: list[list[GuardedValue]]) -> list[GuardedValue]:
        if op in (ops.MAXIMUM, ops.MINIMUM) and len(args) > 2:
            return self._applied(op, [self._applied(op, args[:-1]), args[-1]])
        limits.require(
            math.prod(map(len, args)), limits.STATED_CASES, "this has {} cases", "split it up"
        )
        pieces = []
        for combination in itertools.product(*args):
            guards, values = zip(*combination, strict=True)
            for guard, value in self._branches(op, values):
                if isinstance(value, Undefined):
                    raise value.fail()
                if (both := every([*guards, guard])) is not False:
                    pieces.append(GuardedValue(both, value))
        return pieces

    def _branches(self, op: ops.Op, values: Sequence[Computed]) -> list[GuardedValue]:
        if op is ops.IF:
            return [GuardedValue(values[0], values[1]), GuardedValue(negate(values[0]), values[2])]
        if any(map(masses_in, values)):
            if op in (ops.ABSOLUTE, ops.MAXIMUM, ops.MINIMUM):
                a, b = values if len(values) == 2 else (values[0], -values[0])
                first = compare(a, "<=" if op is ops.MINIMUM else ">=", b)
                return [GuardedValue(first, a), GuardedValue(negate(first), b)]
            whole_power = op is ops.POWER and type(values[1]) is int
            if op not in _POLYNOMIAL and op.kind is not Kind.EVENT and not whole_power:
                raise InputError(f"`{op.name}` of a stated probability is out of reach")
        return [GuardedValue(True, compute(op, values, self._arithmetic))]

    def _term(self, term: Term) -> Computed:
        if not term.flags & STATED:
            return number_or_truth(term, self.ledger)
        if term.flags & ACTION:
            raise InputError(NO_CAUSES)
        if any(arg.flags & MEASURE for arg in term.args):
            raise InputError(f"in {term!r}, a stated probability cannot stand inside another")
        bottom = self._mass(term.given)
        if bottom == 0:
            if any(isinstance(n, Draw) and n.states is None for n in walk([term.given])):
                raise OutOfReachError(
                    f"the condition ({term.given!r}) has probability 0, and stated probabilities "
                    "cannot be weighed by a density; draw the events with `~` instead"
                )
            raise InputError(f"the condition ({term.given!r}) is logically impossible")
        if masses_in(bottom):
            self.conditions[bottom] = term.given
        if isinstance(term, Independence):
            return every(self._independence(term))
        assert isinstance(term, Measure)
        if term.symbol == "P":
            top = self._mass(term.target, term.given)
            self.ratios.append((top, bottom))
        else:
            top = self._sum(term.target, term.given)
        if term.symbol == "Var":
            top = self._sum(term.target**2, term.given) - divide(top * top, bottom)
        self.terms[term] = divide(top, bottom)
        return self.terms[term]

    def _mass(self, *events: Expr) -> Number:
        mass = Mass(*events)
        return mass.number if is_plain(mass.event) else self._sum(constant(1), mass.event)

    def _sum(self, value: Expr, given: Expr) -> Number:
        """E(value where given holds, else 0): a mass for each case, times the model's mean there."""
        plain = is_plain(given)
        total: Number = 0
        for term in summands(value):
            inside = as_number(term if plain else if_(given, term, 0))
            unknowns = unknowns_in(inside)
            for states in _cases(unknowns):
                fixed: dict[Expr, Expr] = dict(zip(unknowns, map(constant, states), strict=True))
                cell = map(event_for, unknowns, states)
                try:
                    mean = expectation(rewritten([inside], fixed)[0], TRUE, self.ledger)
                except (UndefinedError, NotRealError):  # an error only if the case can happen
                    if self._is_ruled_out(all_of(*cell, given)):
                        continue
                    raise
                if mean != 0:
                    total += mean * Mass(*cell, given if plain else TRUE).number
        return total

    def _is_contradiction(self, event: Expr) -> bool:
        unknowns = unknowns_in(event)
        cases = (
            rewritten([as_number(event)], dict(zip(unknowns, map(constant, states), strict=True)))[
                0
            ]
            for states in _cases(unknowns)
        )
        return all(expectation(case, TRUE, self.ledger) == 0 for case in cases)

    def _independence(self, claim: Independence) -> Iterator[Truth]:
        """The product rule in each case, multiplied out so that a null case asks nothing."""
        each, members = (list(map(_outcomes, part)) for part in (claim.each, claim.members))
        count = math.prod(map(len, each + members))
        limits.require(
            count, limits.STATED_CASES, "this independence has {} cases", "use fewer variables"
        )
        for case in itertools.product(*each):
            cell = self._mass(*case, claim.given)
            self.cells.append(cell)
            margins = {e: self._mass(e, *case, claim.given) for m in members for e in m[:-1]}
            self.ratios += [(margin, cell) for margin in margins.values()]
            # Each last state follows from the others, once every subset of members is covered.
            for size in range(2, claim.count + 1):
                for subset in itertools.combinations(members, size):
                    for events in itertools.product(*(member[:-1] for member in subset)):
                        joint = self._mass(*events, *case, claim.given) * cell ** (size - 1)
                        yield compare(joint, "=", math.prod([margins[e] for e in events]))


_POLYNOMIAL = (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.DIVIDE, ops.NUMBER)


def _cases(unknowns: Sequence[Unknown]) -> Iterator[tuple[Computed, ...]]:
    count = math.prod(len(unknown.states) for unknown in unknowns)
    limits.require(count, limits.STATED_CASES, "this has {} cases to weigh", "involve fewer events")
    return itertools.product(*(unknown.states for unknown in unknowns))


def _outcomes(variable: Expr) -> list[Expr]:
    return [event_for(variable, state) for state in states_of(variable)]
