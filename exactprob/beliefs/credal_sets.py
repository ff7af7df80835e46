"""The set of distributions that some statements allow.

A conditional price asks nothing of a distribution in which its condition is null. But it must still
cohere with the other prices on null conditions, so those are tested again among themselves, layer
by layer (Gilio 1995; Coletti and Scozzafava 2002). Any other statement with a null condition goes down
with them, once its terms on positive conditions have been replaced by their values.

Take P(A) = 0, P(B | A) = 0.7 and P(not B | A) = 0.7. The first layer meets them all, by giving A no
weight. The second spreads a weight of 1 over the worlds of A, where the last two cannot both hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from exactprob.algebra.conditions import Truth, compare, every, some, truth_at
from exactprob.algebra.formula import Number, without
from exactprob.beliefs import certify, nonlinear
from exactprob.beliefs.event_probabilities import WHOLE, Mass, masses_in
from exactprob.beliefs.linear_claims import (
    Belief,
    Form,
    LinearClaim,
    as_number,
    combined,
    is_linear_number,
    linear,
    read,
    row_of,
    signs_of,
)
from exactprob.beliefs.linear_programs import Constraint, ProgramSolution, weakly
from exactprob.beliefs.parametric import Tracer
from exactprob.beliefs.partitions import partition_of
from exactprob.beliefs.translation import Reading
from exactprob.beliefs.worlds import Codes, Worlds, worlds_for
from exactprob.errors import OpenSymbolError, OutOfReachError, UndefinedError, listing
from exactprob.model.expression import STATED, Expr, any_of, constant
from exactprob.model.knowledge import Fact
from exactprob.model.measures import Measure, Term
from exactprob.model.traversal import rewritten, walk

WorldWeights = dict[Codes, Number]


class Layer(NamedTuple):
    weights: WorldWeights
    null: set[Mass]  # the conditions that have to be 0 in it
    deferred: Mapping[Belief, Belief] = MappingProxyType({})  # as the next layer is to test them


class CredalSet:
    """Call `solve` first. After it, `rows` and `rest` describe the set with no null escapes."""

    def __init__(
        self, beliefs: Sequence[Belief], tracer: Tracer | None = None, also: Iterable[Mass] = ()
    ) -> None:
        self.beliefs, self.tracer = beliefs, tracer or Tracer()
        self.logic = [belief.logic for belief in beliefs if belief.logic is not None]
        masses = [mass for belief in beliefs for mass in belief.masses()]
        self.worlds: Worlds = worlds_for([*masses, *also], self.logic)
        self.rows = [row for belief in beliefs for row in belief.rows]
        self.rest: Truth = True
        self.layers: list[Layer] = []
        self.exempt: list[Mass] = []  # conditions that the premises force to 0
        self.rivals: list[Mass] = []  # conditions that can each be positive, but not all at once
        self._pinned: dict[tuple[Number, Number], Number | None] = {}

    def solve(self) -> bool:
        """Whether the statements cohere."""
        hard = [belief for belief in self.beliefs if belief.rest is not True]
        untested: list[Belief] = []
        while True:
            if not self._layered():
                return False
            untested += [belief for belief in hard if self._null_conditions(belief)]
            hard = [belief for belief in hard if belief not in untested]
            easier = {belief: self._rows_for(belief) for belief in hard}
            hard = [belief for belief, rows in easier.items() if rows is None]
            new = [row for rows in easier.values() for row in rows or ()]
            if not new:
                break
            self.rows += new
            self._pinned = {ratio: v for ratio, v in self._pinned.items() if v is not None}
        if hard and not self._polynomial(hard):
            return False
        null = self.layers[0].null
        exempt = [condition for belief in untested for condition in self._null_conditions(belief)]
        exempt += [row.condition for row in self.rows if row.condition in null]
        self.exempt = list(dict.fromkeys(exempt))
        self.rows = self._firm(null)
        return not untested or self._defer(untested)

    def _defer(self, untested: Sequence[Belief]) -> bool:
        """Whether these cohere with the prices on null conditions, given that one of those happens."""
        deferred = {belief: self._remainder(belief) for belief in untested}
        null = self.layers[0].null
        priced = [b for b in self.beliefs if any(row.condition in null for row in b.rows)]
        logic = [belief for belief in self.beliefs if belief.logic is not None]
        some_null = any_of(mass.event for mass in self.exempt)
        happens = Belief(untested[0].fact, (), logic=some_null)
        below = CredalSet(
            [*logic, happens, *priced, *deferred.values()], self.tracer, self.worlds.masses
        )
        if not below.solve():
            return False
        self.layers = [self.layers[0]._replace(deferred=deferred), *below.layers]
        return True

    def _remainder(self, belief: Belief) -> Belief:
        """What a statement says of its terms on null conditions."""
        reading, null = belief.reading, self._null_conditions(belief)
        assert reading is not None
        values: dict[Expr, Expr] = {}
        for term in walk([belief.fact.claim], lambda node: not isinstance(node, Term)):
            if isinstance(term, Term) and term.flags & STATED and Mass(term.given) not in null:
                value = self._fixed(term, reading)
                if value is None:
                    raise OutOfReachError(
                        f"the condition ({null[0].event!r}) has probability 0, so this statement "
                        f"can be tested only if the others fix {term!r}; state that too",
                        belief.fact.place,
                    )
                values[term] = constant(value)
        try:
            [claim] = rewritten([belief.fact.claim], values)
            return read(replace(belief.fact, claim=claim), reading.ledger)
        except OpenSymbolError:
            raise
        except UndefinedError:  # it divides by zero, so nothing meets it
            return read(replace(belief.fact, claim=constant(False)), reading.ledger)

    def _fixed(self, term: Term, reading: Reading) -> Number | None:
        """The term's value, if the linear rows leave it only one."""
        if not isinstance(term, Measure):
            return None
        condition = Mass(term.given)
        top = linear(reading.terms[term] * condition.number)
        return None if top is None else self._only_value(top, {condition: 1})

    def require_settled(self) -> None:
        """Solve, for a question that ranges over the distributions with positive conditions."""
        certify.require(self.solve())
        self.require_no_rivals()

    def require_no_rivals(self) -> None:
        if self.rivals:
            raise UndefinedError(
                f"one of the conditions {listing(repr(mass.event) for mass in self.rivals)} must have "
                "probability 0, but the statements do not say which"
            )

    def _firm(self, null: set[Mass]) -> list[LinearClaim]:
        """The rows with no escapes: these conditions are 0, and all the others are positive."""
        conditions = dict.fromkeys(row.condition for row in self.rows if row.condition != WHOLE)
        rows = [
            LinearClaim(r.form, r.relation, WHOLE, r.fact)
            for r in self.rows
            if r.condition not in null
        ]
        return rows + [LinearClaim({c: 1}, "=" if c in null else ">") for c in conditions]

    def _layered(self) -> bool:
        """Whether the linear rows cohere, in every layer."""
        if (partition := partition_of(self.worlds, self.rows)) and not self.tracer.point:
            weights = partition.weights()
            return weights is not None and self._stack(Layer(weights, set()))
        first = self._layer(self.rows, {WHOLE: 1})
        return first is not None and self._stack(first)

    def _stack(self, first: Layer) -> bool:
        """Set the layers: this one, and those for the rows that it leaves untested."""
        self.layers, rows = [first], self.rows
        while rows := [row for row in rows if row.condition in self.layers[-1].null]:
            layer = self._layer(rows, {row.condition: 1 for row in rows})
            if layer is None:
                return False
            self.layers.append(layer)
        return True

    def _layer(self, rows: Sequence[LinearClaim], norm: Form) -> Layer | None:
        """A solution with as few null conditions as there can be."""
        null: set[Mass] = set()
        conditions = dict.fromkeys(row.condition for row in rows if row.condition != WHOLE)
        while WHOLE not in null:
            wanted = [row for row in rows if row.condition not in null]
            wanted += [LinearClaim({c: 1}, "=" if c in null else ">", c) for c in conditions]
            found = self.strictly(wanted, norm)
            if found.weights is None:
                break
            if self.succeeded(found, wanted):
                return Layer(found.weights, null)
            # The multipliers prove that the strict rows that they use can only be 0.
            null |= {
                row.condition
                for row, y in zip(wanted, found.multipliers, strict=False)
                if row.relation == ">" and self.tracer.holds(y, ">")
            }
        return None

    def strictly(self, rows: Sequence[LinearClaim], norm: Form | None = None) -> ProgramSolution:
        """Look for a solution in which the strict rows hold by some margin."""
        constraints = [Constraint(r.form, r.relation == "=", r.relation == ">") for r in rows]
        if any(constraint.margin for constraint in constraints):
            constraints.append(Constraint(norm or {WHOLE: 1}, margin=True))
        return self.tracer.maximise(self.worlds, constraints, norm or {WHOLE: 1}, positive=True)

    def succeeded(self, found: ProgramSolution, rows: Sequence[LinearClaim]) -> bool:
        if found.weights is None or found.t is None:
            return False
        return all(row.relation != ">" for row in rows) or self.tracer.holds(found.t, ">")

    def find(self, extra: Sequence[LinearClaim] = ()) -> WorldWeights | None:
        """A distribution that meets the linear rows and these."""
        rows = [*self.rows, *extra]
        found = self.strictly(rows)
        return found.weights if self.succeeded(found, rows) else None

    def highest(
        self, top: Form, bottom: Form, extra: Sequence[LinearClaim] = ()
    ) -> ProgramSolution:
        """The least upper bound of top/bottom where bottom > 0, by the linear rows alone.

        Scaling the weights so that the bottom is 1 makes it linear (Charnes and Cooper 1962).
        """
        constraints = weakly([*self.rows, *extra])
        return self.tracer.maximise(
            self.worlds, [*constraints, Constraint(top, margin=True)], bottom
        )

    def _is_null(self, mass: Number) -> bool:
        form = linear(mass)
        rows = self._firm(self.layers[0].null)
        wanted = [*rows, LinearClaim(form or {}, ">")]
        return not self.succeeded(self.strictly(wanted), wanted)

    def _null_conditions(self, belief: Belief) -> list[Mass]:
        conditions = belief.reading.conditions if belief.reading else {}
        return [Mass(e) for c, e in conditions.items() if _is_linear(c) and self._is_null(c)]

    def _rows_for(self, belief: Belief) -> list[LinearClaim] | None:
        assert belief.reading is not None
        return self.as_rows(belief.rest, belief.reading, belief.fact)

    def as_rows(
        self, truth: Truth, reading: Reading, fact: Fact | None = None
    ) -> list[LinearClaim] | None:
        """Linear rows that say the same, given what the linear rows already fix.

        Once P(A) is known, `independent(A, B)` is linear.
        """
        needs = self.needs(reading)
        if needs is None:
            return None
        positive = [as_number(row.form) for row in needs]
        for values in self.pinnings(reading):
            truth = truth_at(truth, values)
            rows = self._cleared(truth, positive, reading.cells, fact)
            if rows is not None:
                return rows + needs
        return None

    def needs(self, reading: Reading) -> list[LinearClaim] | None:
        """Rows that keep a reading's conditions and divisors away from 0, if they can be linear."""
        rows = []
        parts = [f for d in reading.divisors for f in d.factors() if masses_in(f)]
        for value in dict.fromkeys([*reading.conditions, *parts]):
            if not _is_linear(value):
                return None
            form = linear(value) or {}
            if value not in reading.conditions and len(form) > 1:
                signs = [
                    sign for sign in (1, -1) if not self._can_exceed_0(combined((-sign, form)))
                ]
                if not signs:
                    return None
                form = combined((signs[0], form))
            rows.append(LinearClaim(form, ">"))
        return rows

    def _can_exceed_0(self, form: Form) -> bool:
        return self.tracer.holds(self.highest(form, {WHOLE: 1}).t or 0, ">")

    def pinnings(self, reading: Reading) -> Iterable[dict[Mass, Number]]:
        """First nothing, and then one by one each mass that the linear rows tie down."""
        yield {}
        ratios = [*reading.ratios, *((mass.number, 1) for mass in reading.masses())]
        for top, bottom in dict.fromkeys(ratios):
            masses = masses_in(top)
            is_one_mass = len(masses) == 1 and top == masses[0].number
            if not is_one_mass or top == bottom or not _is_linear(bottom):
                continue
            [mass] = masses
            if (top, bottom) not in self._pinned:
                self._pinned[top, bottom] = self._only_value({mass: 1}, linear(bottom) or {})
            if (value := self._pinned[top, bottom]) is not None:
                yield {mass: value * bottom}

    def _only_value(self, top: Form, bottom: Form) -> Number | None:
        """The ratio, if its least and greatest values are the same."""
        high = self.highest(top, bottom).t
        if high is None:
            return None
        minus_low = self.highest(combined((-1, top)), bottom).t
        if minus_low is None or not self.tracer.holds(high + minus_low, "="):
            return None
        return high

    def _cleared(
        self, truth: Truth, positive: Sequence[Number], cells: Sequence[Number], fact: Fact | None
    ) -> list[LinearClaim] | None:
        """The truth as rows, if dividing out its positive factors leaves it linear."""
        if isinstance(truth, bool):
            return [] if truth else [LinearClaim({WHOLE: -1}, ">=", WHOLE, fact)]
        rows = []
        for sign in signs_of(truth) or ():
            core: Number = sign.formula
            if not _is_linear(core):
                core = stripped(core, positive)
            if not _is_linear(core) and sign.relation == "=":
                core = stripped(core, cells)  # what is left is 0 anyway where a cell is null
            if not _is_linear(core):
                return None
            rows.append(row_of(linear(core) or {}, sign.relation, WHOLE, fact))
        return rows or None

    def _polynomial(self, hard: Sequence[Belief]) -> bool:
        """Whether these statements, which stay nonlinear, can hold together with the rows."""
        self.rest = every(every([b.rest, defined(b.reading)]) for b in hard if b.reading)
        if self.tracer.point:
            raise self.tracer.refusal("these statements are not linear, and have symbols")
        null = self.layers[0].null
        found = nonlinear.find(self.worlds, self.truth(self._firm(null)))
        conditions = {row.condition for row in self.rows} - null - {WHOLE}
        if found is None and conditions:  # perhaps it takes more null conditions
            found = self._with_more_null(conditions, null)
        return found is not None and self._stack(Layer(found.weights, null))

    def _with_more_null(self, conditions: set[Mass], null: set[Mass]) -> nonlinear.Witness | None:
        """A solution that keeps each condition positive in turn if it can. The rest join `null`."""
        loosest = kept = every([self.rest, *map(_or_null, self.rows)])
        found = nonlinear.find(self.worlds, loosest)
        if found is None:
            return None
        for condition in conditions:
            positive = compare(condition.number, ">")
            stricter = every([kept, positive])
            if better := nonlinear.find(self.worlds, stricter):
                kept, found = stricter, better
            else:
                null.add(condition)
                if nonlinear.find(self.worlds, every([loosest, positive])):
                    self.rivals = sorted(conditions, key=repr)
        return found

    def truth(self, rows: Sequence[LinearClaim] | None = None) -> Truth:
        """The whole set as one condition on masses."""
        rows = self.rows if rows is None else rows
        return every([self.rest, *(compare(as_number(row.form), row.relation) for row in rows)])


def defined(reading: Reading) -> Truth:
    """That a reading's conditions are positive and its divisors are not 0."""
    positive = [compare(condition, ">") for condition in reading.conditions]
    return every([*positive, *(compare(d.numerator, "!=") for d in reading.divisors)])


def _or_null(row: LinearClaim) -> Truth:
    return some([compare(as_number(row.form), row.relation), compare(row.condition.number, "=")])


def _is_linear(value: Number) -> bool:
    form = linear(value)
    return form is not None and all(map(is_linear_number, form.values()))


def stripped(value: Number, positive: Iterable[Number]) -> Number:
    """The value without these factors, which keeps its sign."""
    for factor in dict.fromkeys(positive):
        value, _ = without(value, factor)
    return value
