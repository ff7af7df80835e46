"""From which whole number on a condition keeps one truth value.

A sum of terms c·n^k·r^n ends up with the sign of the term that has the greatest r, and then the
greatest k. Divide the others by it. Once each quotient is falling, and together they are below 1,
they can never catch up. In 2^n - 10n the quotient 10n/2^n falls from n = 1, and is below 1 at
n = 8, so the sum is positive from 8 on. Ball arithmetic proves both comparisons.
"""

from functools import cmp_to_key
from typing import Any, NamedTuple

from exactprob import limits
from exactprob.algebra.balls import Point
from exactprob.algebra.conditions import RELATIONS, Junction, Sign, Truth, compare
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    collect,
    divide,
    is_constant,
    product,
    raised,
    symbol,
)
from exactprob.algebra.powers import Exp, Power
from exactprob.errors import NotRealError
from exactprob.libraries import flint


class Eventually(NamedTuple):
    start: int
    holds: bool


class _Summand(NamedTuple):
    ratio: Number
    degree: int


def tail(truth: Truth, name: Symbol) -> Eventually | None:
    """None if no such number is found among those that a search could try."""
    if isinstance(truth, bool):
        return Eventually(1, truth)
    if isinstance(truth, Junction):
        parts = [tail(part, name) for part in truth.parts]
        known = [part for part in parts if part is not None]
        if deciding := [part for part in known if part.holds != truth.every]:
            return min(deciding)
        return max(known) if len(known) == len(parts) else None
    if not isinstance(truth, Sign):
        is_whole = truth.formula.atoms == (name,) and truth.formula.bottom.is_one()
        return Eventually(1, True) if is_whole else None
    top = _final_sign(truth.formula.numerator, name)
    bottom = _final_sign(truth.formula.denominator, name)
    if top is None or bottom is None:
        return None
    return Eventually(max(top[0], bottom[0]), RELATIONS[truth.relation](top[1] * bottom[1], 0))


def finite_limit(value: Formula, name: Symbol) -> Number | None:
    """The limit of a quotient of such sums, if its denominator grows at least as fast as all else."""
    if value.symbols != {name}:
        return None
    top, bottom = _terms(value.numerator, name), _terms(value.denominator, name)
    if not (top and bottom):
        return None
    lead = max(bottom, key=cmp_to_key(_order))
    if any(term != lead and _order(term, lead) >= 0 for term in (*top, *bottom)):
        return None
    return divide(top.get(lead, 0), bottom[lead])


def _order(a: _Summand, b: _Summand) -> int:
    """Positive if the first term grows faster in size, and 0 if they grow alike."""
    gap = a.ratio * a.ratio - b.ratio * b.ratio
    if compare(gap, "="):
        return a.degree - b.degree
    return 1 if compare(gap, ">") else -1


def _final_sign(value: Number, name: Symbol) -> tuple[int, int] | None:
    """A number from which a polynomial in the atoms keeps one sign, and that sign."""
    terms = _terms(value, name)
    if not terms:
        return None

    lead = max(terms, key=cmp_to_key(_order))
    scale = terms.pop(lead)
    if not compare(lead.ratio, ">"):
        return None
    others = [
        (
            _size(coefficient) / _size(scale),
            term.degree - lead.degree,
            flint.arb(1)
            if term.ratio in (lead.ratio, -lead.ratio)
            else _size(term.ratio) / _size(lead.ratio),
        )
        for term, coefficient in terms.items()
    ]
    start = 1
    while start <= limits.SEARCH_TRIES:
        n = flint.arb(start)
        falling = all(degree <= 0 or (1 + 1 / n) ** degree * r < 1 for _, degree, r in others)
        if falling and sum(c * n**degree * r**start for c, degree, r in others) < 1:
            return start, 1 if compare(scale, ">") else -1
        start += 1 + start // 4
    return None


def _terms(value: Number, name: Symbol) -> dict[_Summand, Number] | None:
    """The coefficient of each n^k·r^n, or None if the value is not a sum of those."""
    atoms = value.atoms if isinstance(value, Formula) else ()
    powers = [atom for atom in atoms if atom != name and not is_constant(symbol(atom))]
    ratios = []
    for atom in powers:
        if not isinstance(atom, Exp | Power) or not is_constant(atom.exponent / symbol(name)):
            return None
        if isinstance(atom, Power) and not is_constant(atom.base):
            return None
        try:
            ratios.append(atom.at({name: 1}))
        except NotRealError:
            return None
    terms: dict[_Summand, Number] = {}
    for (degree, *times), coefficient in collect(value, [name, *powers]).items():
        ratio = product(map(raised, ratios, times))
        terms[_Summand(ratio, degree)] = terms.get(_Summand(ratio, degree), 0) + coefficient
    return {term: c for term, c in terms.items() if compare(c, "!=")}


def _size(value: Number) -> Any:
    """A ball round the absolute value."""
    with flint.ctx.workprec(128):
        return abs(Point()(value))
