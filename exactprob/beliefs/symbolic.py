"""Coherence of prices that are symbols: the conditions, and the book that enforces each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from exactprob.algebra.conditions import Condition, compare, conjuncts, every, negate, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs import conflicts
from exactprob.beliefs.credal_sets import CredalSet
from exactprob.beliefs.critical_regions import Prover, describe
from exactprob.beliefs.dutch_books import book
from exactprob.beliefs.linear_claims import Belief, symbols_in
from exactprob.beliefs.parametric import CriticalRegion, SymbolValues, Tracer, cover
from exactprob.errors import OpenSymbolError
from exactprob.results.grounds import Book, Grounds
from exactprob.results.kinds import Depends, Verdict


class Clash(NamedTuple):
    conflict: list[Belief]
    book: Book | None


def conditions_for(
    groups: Sequence[list[Belief]], ledger: Ledger, otherwise: Verdict
) -> Verdict | Depends:
    """The verdict on groups with symbols. If they always cohere, it is `otherwise`."""
    required: list[Condition] = []
    enforcing: list[Book] = []
    for group in groups:
        if not group[0].unknowns:  # a statement about the model's own variables
            truth = ledger.simplify(every([ledger.plainest(group[0].rest), group[0].needs]))
            if truth is False:
                return Verdict(False, Grounds(conflict=[group[0].fact]))
            required += conjuncts(truth)
            continue
        required += conjuncts(every(belief.needs for belief in group))
        regions = cover(symbols_in(group), ledger.domain, partial(_clash, group))
        good = [region for region in regions if region.result is None]
        bad = [region for region in regions if region.result is not None]
        if not good:
            return _refuted(bad)
        bad.sort(key=lambda region: len(region.result.conflict))
        no_loss = [_no_loss(region, ledger) for region in bad if region.result.book]
        conditions = describe(good, bad, ledger, [c for truth in no_loss for c in conjuncts(truth)])
        books = list(_enforcing(conditions, bad, ledger.domain))
        if len(books) < len(conditions):  # one book may serve, once each price is itself in range
            lone = (r for r in bad if r.result.book and len(r.result.conflict) == 1)
            ranges = [c for region in lone for c in conjuncts(_no_loss(region, ledger))]
            prover, anywhere = Prover(ledger.domain), some(region.where for region in good)
            needed = (c for c in ranges if not prover.possible(anywhere, negate(c)))
            conditions = list(dict.fromkeys([*needed, *conditions]))
            books = list(_enforcing(conditions, bad, ledger.domain))
        required += conditions
        enforcing += books
    if ledger.domain.narrowed(*required).is_empty():
        return Verdict(False, Grounds(conflict=[b.fact for group in groups for b in group]))
    return Depends(Grounds(books=enforcing)).provided(required) if required else otherwise


def _clash(group: list[Belief], tracer: Tracer) -> Clash | None:
    if CredalSet(group, tracer).solve():
        return None
    conflict = conflicts.minimal(group, partial(_clashes_at, tracer.point))
    found = book(CredalSet(conflict, tracer))
    if found is None:
        tracer.path.clear()  # the conflict alone reaches further than the whole group did
        CredalSet(conflict, tracer).solve()
    return Clash(conflict, found)


def _clashes_at(point: SymbolValues, beliefs: list[Belief]) -> bool:
    try:
        return not CredalSet(beliefs, Tracer(point)).solve()
    except OpenSymbolError:  # without the lines that made them linear, so those lines stay
        return False


def _no_loss(region: CriticalRegion, ledger: Ledger) -> Condition | bool:
    return ledger.plainest(compare(region.result.book.loss, "<="))


def _refuted(bad: Sequence[CriticalRegion]) -> Verdict:
    facts = list(dict.fromkeys(belief.fact for region in bad for belief in region.result.conflict))
    conflict, found = bad[0].result
    rule = conflicts.rule_broken(CredalSet(conflict), found) if len(bad) == 1 else None
    books = []
    for region in (region for region in bad if region.result.book):
        unless = negate(region.where) if len(bad) > 1 else None
        books.append(region.result.book._replace(unless=unless))
    return Verdict(False, Grounds(conflict=facts, rule=rule, books=books))


def _enforcing(
    conditions: Sequence[Condition], bad: Sequence[CriticalRegion], domain: Domain
) -> Iterator[Book]:
    """For each condition, a book that wins wherever it alone fails."""
    prover = Prover(domain)
    for condition in conditions:
        fails = every([negate(condition), *(other for other in conditions if other != condition)])
        fails = fails if prover.possible(fails) else negate(condition)
        for region in bad:
            if region.result.book and not prover.possible(fails, negate(region.where)):
                yield region.result.book._replace(unless=condition)
                break
