"""All the facts of a model, read once and split into groups that cannot bear on one another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from exactprob import limits
from exactprob.algebra.conditions import Condition, Truth, compare, conjuncts
from exactprob.algebra.formula import Number, Symbol, divide
from exactprob.beliefs import certify, conflicts
from exactprob.beliefs.credal_sets import CredalSet, WorldWeights
from exactprob.beliefs.dutch_books import book
from exactprob.beliefs.event_probabilities import WHOLE, Mass, masses_in, unknowns_in
from exactprob.beliefs.linear_claims import Belief, groups, read, symbols_in
from exactprob.beliefs.parametric import Tracer
from exactprob.beliefs.symbolic import conditions_for
from exactprob.beliefs.worlds import Codes, SearchedWorlds, Worlds
from exactprob.errors import InputError, listing
from exactprob.model.expression import Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.variables import Unknown
from exactprob.results.grounds import Example, Grounds, World
from exactprob.results.kinds import Depends, IncoherentError, Verdict

_read: WeakKeyDictionary[Knowledge, Premises] = WeakKeyDictionary()


def premises_of(knowledge: Knowledge) -> Premises:
    if knowledge not in _read:
        _read[knowledge] = Premises(knowledge)
    return _read[knowledge]


class Premises:
    def __init__(self, knowledge: Knowledge) -> None:
        self.domain = knowledge.domain()
        self.beliefs = [read(fact, self.domain) for fact in knowledge.facts]
        self.groups = list(groups(self.beliefs))
        self._verdict: Verdict | Depends | None = None
        self._pools: dict[tuple[Unknown, ...], list[Codes]] = {}

    def about(self, *roots: Expr) -> list[Belief]:
        """The beliefs that bear on these expressions."""
        named = set(unknowns_in(*roots))
        touched = (g for g in self.groups if any(named.intersection(b.unknowns) for b in g))
        return [belief for group in touched for belief in group]

    def space(self, beliefs: Sequence[Belief], also: Iterable[Mass] = ()) -> CredalSet:
        """A space that starts from the worlds that an earlier search over its variables found."""
        space = CredalSet(beliefs, also=also)
        if isinstance(space.worlds, SearchedWorlds):
            space.worlds.pool = self._pools.setdefault(tuple(space.worlds.circuit.variables), [])
        return space

    def price_ranges(self) -> list[Condition]:
        """That some probability meets each symbolic price. A lower bound may well be below 0."""
        bounds: list[Truth] = []
        for row in (row for belief in self.beliefs for row in belief.rows):
            if row.price and (row.relation == "=" or row.price.side < 0):
                bounds.append(compare(row.price.value, ">=", 0))
            if row.price and row.price.side > 0:
                bounds.append(compare(row.price.value, "<=", 1))
        return [condition for bound in bounds for condition in conjuncts(bound)]

    def verdict(self) -> Verdict | Depends:
        """Whether the facts cohere."""
        if self._verdict is None:
            self._verdict = self._judge()
        return self._verdict

    def require_coherent(self) -> list[Condition]:
        """What the symbols must meet for the facts to cohere."""
        verdict = self.verdict()
        if isinstance(verdict, Verdict) and verdict.value is False:
            lines = listing(fact.place.line or "the model" for fact in verdict.grounds.conflict)
            blame = (
                f"lines {lines} contradict each other"
                if len(verdict.grounds.conflict) > 1
                else f"line {lines} cannot hold"
            )
            raise IncoherentError(
                f"the statements are incoherent, so nothing follows: {blame}", verdict
            )
        return list(verdict.scope.conditions)

    def _judge(self) -> Verdict | Depends:
        symbolic = []
        examples: list[Example] = []
        null_conditions: list[str] = []
        for group in self.groups:
            space = self.space(group)
            _require_possible_conditions(space)
            if symbols_in(group):
                symbolic.append(group)
                continue
            few = conflicts.suspects(space)
            if few and conflicts.clashes(few):
                return _refuted(few)
            if not space.solve():
                return _refuted(group)
            examples += _checked_examples(space)
            null_conditions += [repr(mass.event) for mass in space.exempt]
        result = Verdict(True, Grounds(examples, null_conditions))
        return conditions_for(symbolic, self.domain, result) if symbolic else result


def _require_possible_conditions(space: CredalSet) -> None:
    """A condition that logic rules out is a slip in the statement, not a belief."""
    for belief in space.beliefs:
        for value, event in belief.reading.conditions.items() if belief.reading else ():
            masses = masses_in(value)
            if (
                len(masses) == 1
                and not space.worlds.allows(masses[0])
                and space.worlds.allows(WHOLE)
            ):
                raise InputError(
                    f"the condition ({event!r}) is logically impossible", belief.fact.place
                )


def distribution(worlds: Worlds, weights: WorldWeights) -> certify.WeightedWorlds:
    total = sum(weights.values())
    order = sorted(weights, reverse=True)
    return [(worlds.circuit.states(world), divide(weights[world], total)) for world in order]


def example(
    role: str, found: certify.WeightedWorlds, symbols: dict[Symbol, Number] | None = None
) -> Example:
    worlds = [World({repr(v): state for v, state in states.items()}, p) for states, p in found]
    return Example(
        role, worlds, {str(name): value for name, value in symbols.items()} if symbols else None
    )


def _checked_examples(space: CredalSet) -> list[Example]:
    examples = []
    untested = list(space.beliefs)
    logic = [belief for belief in untested if belief.logic is not None]
    for depth, layer in enumerate(space.layers):
        found = distribution(space.worlds, layer.weights)
        left = certify.check_distribution(found, untested, {})
        untested = logic + [layer.deferred.get(b, b) for b in left if b.rows or b.rest is not True]
        if space.worlds.circuit.variables:
            examples.append(example("given null" if depth else "coherent", found))
    certify.require(len(untested) == len(logic))
    return examples


def _refuted(beliefs: list[Belief]) -> Verdict:
    notes = []
    try:
        with limits.time_limit(limits.time_left() / 2):  # leave time for the book
            while (
                (few := conflicts.suspects(CredalSet(beliefs)))
                and len(few) < len(beliefs)
                and conflicts.clashes(few)
            ):
                beliefs = few
            beliefs = conflicts.minimal(beliefs)
    except limits.OutOfTimeError:
        notes.append("time ran out before the conflict was shown to be minimal")
    found = book(beliefs, Tracer())
    grounds = Grounds(
        conflict=[belief.fact for belief in beliefs],
        rule=conflicts.rule_broken(beliefs, found),
        books=[found] if found else [],
    )
    if found and isinstance(CredalSet(beliefs).worlds, SearchedWorlds):
        notes.append("there are too many outcomes to list; that all of them lose is z3's word")
    elif not found and any(belief.rest is not True and belief.unknowns for belief in beliefs):
        notes.append("there is no book for statements that are not prices; this is a solver's word")
    return Verdict(False, grounds, notes=notes)
