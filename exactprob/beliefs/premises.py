"""All the facts of a model, read once and split into groups that cannot bear on one another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from exactprob import limits
from exactprob.algebra.conditions import Condition, Truth, compare, conjuncts
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Rational, Symbol, divide
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs import certify, loosening
from exactprob.beliefs.credal_sets import CredalSet, WorldWeights
from exactprob.beliefs.event_probabilities import WHOLE, Mass, masses_in, unknowns_in
from exactprob.beliefs.linear_claims import Belief, groups, read, symbols_in
from exactprob.beliefs.parametric import needs_values
from exactprob.beliefs.refutation import clashing, ranked, refuted
from exactprob.beliefs.symbolic import conditions_for
from exactprob.beliefs.worlds import Codes, ListedWorlds, Worlds
from exactprob.errors import InputError, LimitError, OutOfReachError, listing
from exactprob.model.expression import Expr
from exactprob.model.knowledge import Knowledge
from exactprob.model.variables import Unknown
from exactprob.results.grounds import Example, Grounds, Tie, Ties, World
from exactprob.results.kinds import Depends, IncoherentError, Verdict

_read: WeakKeyDictionary[Knowledge, Premises] = WeakKeyDictionary()


def premises_of(knowledge: Knowledge) -> Premises:
    if knowledge not in _read:
        ledger = knowledge.ledger()
        beliefs = [read(fact, ledger) for fact in knowledge.facts]
        _read[knowledge] = Premises(beliefs, ledger.domain)
    return _read[knowledge]


class Premises:
    def __init__(self, beliefs: list[Belief], domain: Domain) -> None:
        self.beliefs, self.domain = beliefs, domain
        self.groups = list(groups(self.beliefs))
        self._verdict: Verdict | Depends | None = None
        self._clashing: list[list[Belief]] = []  # the groups that the verdict found at fault
        self._pools: dict[tuple[Unknown, ...], list[Codes]] = {}

    def require_numbers(self, why: str) -> None:
        if names := symbols_in(self.beliefs):
            raise needs_values(listing(names), why)

    def widened(self, margin: Rational | None) -> Premises:
        """With each price free to move by the margin, or with none, by its own rounding."""
        return Premises(self._widened(self.beliefs, margin, with_ends=True), self.domain)

    def _widened(
        self, beliefs: Iterable[Belief], margin: Rational | None, with_ends: bool
    ) -> list[Belief]:
        return [
            read(loosening.widened(b, margin, with_ends=with_ends), Ledger(self.domain))
            if b.prices
            else b
            for b in beliefs
        ]

    def is_only_rounding(self) -> bool:
        """Whether the facts clash, and are shown to cohere within the rounding of their prices.

        Prices that meet only at the very ends, as 0.3 and 0.4 do at 0.35, do not count.
        """
        blamed = set(self.verdict().grounds.conflict)
        if not self._clashing or symbols_in(self.beliefs):
            return False
        parts = [[b for b in self.beliefs if b.fact in blamed], *self._clashing]
        try:
            with limits.time_limit(limits.time_left() / 2):
                loosened = (self._widened(part, None, with_ends=False) for part in parts)
                return not any(clashing(CredalSet(part)) for part in loosened)
        except (OutOfReachError, LimitError):
            return False

    def by(self, columns: Sequence[str]) -> Iterator[tuple[dict[str, str], Premises]]:
        """A sheet's prices for each set of values in these columns, with what else bears on them."""
        known = {belief.fact: belief for belief in self.beliefs}
        shared = list(groups(belief for belief in self.beliefs if not belief.fact.quotes))
        where = {u: i for i, group in enumerate(shared) for b in group for u in b.unknowns}
        always = {i for i, group in enumerate(shared) if any(b.logic is None for b in group)}
        for values, facts in loosening.by_columns(list(known), columns):
            own = [known.get(fact) or read(fact, Ledger(self.domain)) for fact in facts]
            touched = always | {where[u] for b in own for u in b.unknowns if u in where}
            others = [belief for i in sorted(touched) for belief in shared[i]]
            yield values, Premises([*others, *own], self.domain)

    def ties(self) -> Ties | None:
        """Which rows of a sheet bear on one another. None if there is no sheet."""
        tied, alone = [], set()
        for group in self.groups:
            lines = sorted({quote.line for belief in group for quote in belief.fact.quotes})
            terms = {quote.term for belief in group for quote in belief.fact.quotes}
            if len(lines) > 1 or (lines and len(terms) > 1):
                names = dict.fromkeys(repr(u) for belief in group for u in belief.unknowns)
                tied.append(Tie(lines, list(names)))
            else:
                alone.update(lines)
        alone.difference_update(*(tie.lines for tie in tied))
        return Ties(sorted(tied), sorted(alone)) if tied or alone else None

    def about(self, *roots: Expr) -> list[Belief]:
        """The beliefs that bear on these expressions."""
        named = set(unknowns_in(*roots))
        touched = (g for g in self.groups if any(named.intersection(b.unknowns) for b in g))
        return [belief for group in touched for belief in group]

    def space(self, beliefs: Sequence[Belief], also: Iterable[Mass] = ()) -> CredalSet:
        """A space that starts from the worlds that an earlier search over its variables found."""
        space = CredalSet(beliefs, also=also)
        if not isinstance(space.worlds, ListedWorlds):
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
        refutations: list[Verdict] = []
        for group in self.groups:
            try:
                space = self.space(group)
                _require_possible_conditions(space)
                if symbols_in(group):
                    symbolic.append(group)
                elif few := clashing(space):
                    refutations.append(refuted(few))
                    self._clashing.append(group)
                elif not refutations:
                    examples += _checked_examples(space)
                    null_conditions += [repr(mass.event) for mass in space.exempt]
            except (OutOfReachError, LimitError):
                if not refutations:
                    raise
                self._clashing.clear()
                unchecked = (
                    "some other statements were out of reach, and may hold a larger conflict"
                )
                return _largest(refutations).noting(unchecked)
        if refutations:
            return _largest(refutations)
        result = Verdict(True, Grounds(examples, null_conditions))
        return conditions_for(symbolic, Ledger(self.domain), result) if symbolic else result


def _largest(refutations: Sequence[Verdict]) -> Verdict:
    first, *others = ranked(refutations)
    return replace(first, grounds=first.grounds._replace(others=[v.grounds for v in others]))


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
