"""Each fact sorted by what it takes: logic, prices, linear rows, or polynomials.

A implies B            logic: it rules out some worlds
    P(A | B) >= 0.3        a price: the row P(A and B) - 0.3*P(B) >= 0, unless P(B) is 0
    P(A) + P(B) = 1        a linear row
    independent(A, B)      a polynomial: P(A and B) = P(A)*P(B)
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactprob.algebra.conditions import (
    MIRRORED,
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
    some,
)
from exactprob.algebra.formula import Formula, Number, Symbol, collect, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.event_probabilities import WHOLE, Mass, is_plain, masses_in, unknowns_in
from exactprob.beliefs.translation import Reading
from exactprob.errors import located
from exactprob.model.expression import MEASURE, RANDOM, STATED, TRUE, Apply, Const, Expr
from exactprob.model.knowledge import Fact
from exactprob.model.measures import Measure, Prob
from exactprob.model.variables import Unknown

Form: TypeAlias = dict[Mass, Number]  # a linear combination; WHOLE carries the constant

_SIDES = {"=": 1, ">=": 1, ">": 1, "<=": -1, "<": -1}


class Price(NamedTuple):
    measure: Measure
    value: Number
    side: int  # 1 if the row says "at least" or "exactly", -1 if "at most"


@dataclass(frozen=True, eq=False)
class LinearClaim:
    """`form relation 0`, which asks nothing where its condition has probability 0."""

    form: Form
    relation: str  # "=", ">=" or ">"
    condition: Mass = WHOLE
    fact: Fact | None = None
    price: Price | None = None


@dataclass(eq=False)
class Belief:
    fact: Fact
    unknowns: Sequence[Unknown]
    logic: Expr | None = None  # an event that is certain
    reading: Reading | None = None  # logic and the plainest prices have none
    rows: list[LinearClaim] = field(default_factory=list)
    prices: Sequence[LinearClaim] = ()  # its rows if it is a price, even an irrational one
    rest: Truth = True  # what is not linear
    needs: Truth = True  # of the symbols, for it to mean anything

    @property
    def is_price(self) -> bool:
        return bool(self.rows) and self.rest is True and all(row.price for row in self.rows)

    def in_masses(self) -> Reading | None:
        """Its reading, made now if it was not needed before. None for logic."""
        if self.logic is not None:
            return None
        return self.reading or Reading(self.fact.claim, Ledger())

    def masses(self) -> list[Mass]:
        in_rows = [mass for row in self.rows or self.prices for mass in (*row.form, row.condition)]
        return in_rows + (self.reading.masses() if self.reading else [])


def read(fact: Fact, ledger: Ledger) -> Belief:
    claim = fact.claim
    belief = Belief(fact, unknowns_in(claim))
    if claim.flags & RANDOM and not claim.flags & MEASURE:
        if claim.flags & STATED and is_plain(claim):
            belief.logic = claim
            return belief
        claim = Prob(claim) == 1
    if row := _plain_price(fact):
        belief.rows = [row]
        belief.prices = belief.rows
        return belief
    own = Ledger(ledger.domain)  # to tell this fact's divisors from the others'
    with located(fact.place):
        reading = belief.reading = Reading(claim, own)
        reading.require_whole_domain("this statement")
    ledger.narrow(every(own.domain.constraints))
    belief.needs = every(own.domain.divisor_conditions())
    prices = _prices(reading, fact, own)
    belief.prices, rows = prices or (), prices or _same_condition(reading, fact)
    if rows is None or not all(is_linear_number(c) for row in rows for c in row.form.values()):
        belief.rest = reading.truth
        if belief.rest is True:  # P(A)/P(A) = 1 still says that P(A) is not 0
            belief.rest = every(compare(d, "!=") for d in reading.divisors if masses_in(d))
    else:
        belief.rows = rows
    return belief


def _plain_price(fact: Fact) -> LinearClaim | None:
    """`P(A) <= 0.3` needs no algebra, which counts in a sheet of thousands."""
    claim = fact.claim
    if not (isinstance(claim, Apply) and claim.op.name in _SIDES):
        return None
    term, number = claim.args
    if not (isinstance(term, Measure) and term.symbol == "P" and term.given is TRUE):
        return None
    if not (isinstance(number, Const) and type(number.value) in (int, Fraction)):
        return None
    if not (term.flags & STATED and is_plain(term.target)):
        return None
    return price_row(Price(term, number.value, _SIDES[claim.op.name]), claim.op.name, fact)


def is_linear_number(value: Number) -> bool:
    """Whether a linear program can take it: sqrt(2) is left to z3."""
    return not isinstance(value, Formula) or value.is_plain


def linear(value: Number) -> Form | None:
    """The value as a linear combination of masses, if it is one."""
    masses = masses_in(value)
    if masses_in(value.denominator):
        return None
    terms = collect(value, masses)
    if max(map(sum, terms)) > 1:
        return None
    return {masses[p.index(1)] if any(p) else WHOLE: c for p, c in terms.items() if c != 0}


def combined(*terms: tuple[Number, Form]) -> Form:
    total: Form = {}
    for scale, form in terms:
        for mass, coefficient in form.items():
            total[mass] = total.get(mass, 0) + scale * coefficient
    return total


def form_at(form: Form, values: Mapping[Symbol, Number]) -> Form:
    return {mass: c.at(values) if isinstance(c, Formula) else c for mass, c in form.items()}


def row_of(
    form: Form, relation: str, condition: Mass = WHOLE, fact: Fact | None = None
) -> LinearClaim:
    if relation in ("<", "<="):
        form, relation = combined((-1, form)), MIRRORED[relation]
    return LinearClaim(form, relation, condition, fact)


def signs_of(truth: Truth) -> list[Sign] | None:
    """The truth as comparisons that must all hold, if that is its shape."""
    parts = conjuncts(truth)
    signs = [part for part in parts if isinstance(part, Sign) and part.relation != "!="]
    return signs if parts and len(signs) == len(parts) else None


def _prices(reading: Reading, fact: Fact, ledger: Ledger) -> list[LinearClaim] | None:
    """Rows for a statement that bounds one probability, directly or through its odds."""
    if len(reading.terms) != 1 or reading.cells:
        return None
    [measure] = reading.terms
    if measure.symbol != "P":
        return None
    if not (measure.flags & STATED and is_plain(measure.target) and is_plain(measure.given)):
        return None
    # Read it again with the probability as one plain unknown, where nothing can cancel.
    alone = Mass(Unknown("price"))
    signs = signs_of(reading.with_term(measure, alone.number))
    rows = []
    for sign in signs or ():
        top, bottom = linear(sign.formula.numerator), linear(sign.formula.denominator)
        if top is None or bottom is None or alone not in top:
            return None
        # Where its factor is 0, as in a*P(A) = a/2, a statement can hold whatever the probability.
        slope, offset = compare(top[alone], "!="), compare(top.get(WHOLE, 0), "!=")
        if not ledger.domain.decide(some([slope, offset]) if sign.relation == "=" else slope):
            return None
        price, side = ledger.divide(-top.get(WHOLE, 0), top[alone]), 1
        if sign.relation != "=":
            # The comparison turns round if the slope over the bottom is negative on [0, 1].
            ends = [
                top[alone] * (bottom.get(WHOLE, 0) + end * bottom.get(alone, 0)) for end in (0, 1)
            ]
            rising, falling = (
                ledger.domain.decide(every(compare(e, r) for e in ends)) for r in (">=", "<=")
            )
            if not (rising or falling):
                return None
            side = 1 if bool(rising) == (">" in sign.relation) else -1
        rows.append(price_row(Price(measure, price, side), sign.relation, fact))
    return rows or None


def price_row(price: Price, relation: str, fact: Fact) -> LinearClaim:
    measure, value, side = price
    event, condition = Mass(measure.target, measure.given), Mass(measure.given)
    form = combined((side, {event: 1}), (-side * value, {condition: 1}))
    return LinearClaim(form, relation.replace("<", ">"), condition, fact, price)


def _same_condition(reading: Reading, fact: Fact) -> list[LinearClaim] | None:
    """Rows for a statement that is linear in terms that all have one condition."""
    signs, givens = signs_of(reading.truth), {Mass(term.given) for term in reading.terms}
    if signs is None or len(givens) != 1 or reading.cells or any(map(masses_in, reading.divisors)):
        return None
    [condition] = givens
    if not is_plain(condition.event):
        return None
    rows = []
    for sign in signs:
        form = linear(sign.formula * condition.number)
        if form is None:
            return None
        rows.append(row_of(form, sign.relation, condition, fact))
    return rows


def as_number(form: Form) -> Number:
    return sum(coefficient * mass.number for mass, coefficient in form.items())


def groups(beliefs: Iterable[Belief]) -> Iterator[list[Belief]]:
    """The beliefs in groups that share no variable, and so cannot bear on one another."""
    beliefs = list(beliefs)
    holders: dict[Unknown, list[int]] = {}
    for position, belief in enumerate(beliefs):
        for unknown in belief.unknowns:
            holders.setdefault(unknown, []).append(position)
    seen: set[int] = set()
    for start in range(len(beliefs)):
        if start not in seen:
            seen.add(start)
            members = [start]
            for member in members:
                for unknown in beliefs[member].unknowns:
                    new = [other for other in holders.pop(unknown, ()) if other not in seen]
                    seen.update(new)
                    members += dict.fromkeys(new)
            yield [beliefs[member] for member in sorted(members)]


def symbols_in(beliefs: Iterable[Belief], *values: Number) -> list[Symbol]:
    formulas = [*values]
    for belief in beliefs:
        formulas += [c for row in belief.rows for c in row.form.values()]
        formulas += formulas_in(every([belief.rest, belief.needs]))
    return sorted((n for n in symbols_of(formulas) if not isinstance(n, Mass)), key=str)
