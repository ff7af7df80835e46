"""The same facts, read more loosely or in part: within a margin, or for one group of a sheet's rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactprob.algebra.exact import terminating
from exactprob.algebra.formula import Formula, Number, Rational
from exactprob.beliefs.linear_claims import Belief
from exactprob.errors import InputError, listing
from exactprob.model.expression import all_of, compare, constant
from exactprob.model.knowledge import Fact
from exactprob.model.quotes import BOOKMAKER, Quote, Rounded, best_of, rounded


def quoting(fact: Fact, quotes: Sequence[Quote], *, loosened: bool = False) -> Fact:
    """A sheet's fact, as just these of its quotes would state it."""
    best = best_of(quotes, loosened=loosened)
    return replace(
        fact,
        claim=compare(fact.claim.args[0], best.relation, constant(best.price.value)),
        place=fact.place._replace(line=best.line),
        text=best.text,
        quotes=(best, *(quote for quote in quotes if quote is not best)),
    )


def widened(belief: Belief, margin: Rational | None, *, with_ends: bool = True) -> Fact:
    """With each price free to move by the margin, or with none, by its own rounding."""
    fact = belief.fact
    if not belief.prices or not fact.place.line:
        return fact
    prices = [(row.relation, row.price) for row in belief.prices if row.price]
    if len(fact.quotes) > 1 and margin is None:
        fact = quoting(fact, fact.quotes, loosened=True)
        prices = [(r, price._replace(value=fact.quotes[0].price.value)) for r, price in prices]
    bounds = []
    for relation, (measure, value, side) in prices:
        low, high = _ends(fact, value) if margin is None else (value - margin, value + margin)
        strict = relation == ">" if low == high else not with_ends
        if side > 0:
            bounds.append(compare(measure, ">" if strict else ">=", constant(low)))
        if side < 0 or relation == "=":
            bounds.append(compare(measure, "<" if strict else "<=", constant(high)))
    return replace(fact, claim=all_of(bounds))


def _ends(fact: Fact, value: Number) -> tuple[Number, Number]:
    if isinstance(value, Formula):
        return value, value
    written: Sequence[Rounded] | None = [q.price for q in fact.quotes[:1]] or fact.typed
    if written is None:  # Python keeps no trailing zeros, so the shortest decimal has to serve
        written = [rounded(value, len((terminating(value) or "").partition(".")[2]))]
    return next(((p.low, p.high) for p in written if p.value == value), (value, value))


def heading(name: str, facts: Sequence[Fact]) -> str:
    """The column that a name means, whatever its letter case and spacing."""
    headings = dict.fromkeys(h for fact in facts for quote in fact.quotes[:1] for h in quote.cells)
    if not headings:
        raise InputError(f"{name} would have to be a column of a sheet, and no sheet is in use")
    alike = [h for h in headings if _letters(h) == _letters(name)]
    if (
        not alike
        and _letters(name) == BOOKMAKER
        and any(q.bookmaker for f in facts for q in f.quotes)
    ):
        return BOOKMAKER
    if name not in headings and len(alike) != 1:
        raise InputError(f"there is no column {name}; there are {listing(headings)}")
    return name if name in headings else alike[0]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def by_columns(
    facts: Sequence[Fact], columns: Sequence[str]
) -> Iterator[tuple[dict[str, str], list[Fact]]]:
    """For each set of values in these columns, its prices, with the facts that belong to no row."""
    headings = [heading(name, facts) for name in columns]
    parts: dict[tuple[str, ...], dict[Fact, list[Quote]]] = {}
    for fact in facts:
        for quote in fact.quotes:
            key = tuple(quote.cell(h) for h in headings)
            parts.setdefault(key, {}).setdefault(fact, []).append(quote)
    for key in sorted(parts, key=lambda k: min(q.line for qs in parts[k].values() for q in qs)):
        own = [f if len(qs) == len(f.quotes) else quoting(f, qs) for f, qs in parts[key].items()]
        yield dict(zip(headings, key, strict=True)), own
