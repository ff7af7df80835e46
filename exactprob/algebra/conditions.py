"""Conditions on symbols: comparisons with zero, joined by "and" and "or"."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from exactprob.algebra.balls import Infinity, proved_sign, sign_of
from exactprob.algebra.formula import Formula, Number, Replacements, Sympy, collect, quotient
from exactprob.algebra.gamma import whole
from exactprob.algebra.integer_polynomials import ring
from exactprob.algebra.rounding import floor
from exactprob.algebra.summands import substitute
from exactprob.errors import NotRealError
from exactprob.libraries import sympy

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Sign:
    """The condition `formula relation 0`."""

    formula: Formula
    relation: str


@dataclass(frozen=True, slots=True)
class Whole:
    """The condition that a formula is an integer."""

    formula: Formula


@dataclass(frozen=True, slots=True)
class Junction:
    """The condition that every part holds, or that some part does."""

    every: bool
    parts: tuple[Condition, ...]


Condition: TypeAlias = Sign | Whole | Junction
Truth: TypeAlias = bool | Condition


def compare(left: Number, relation: str, right: Number = 0) -> Truth:
    """True or False if the comparison has no symbols, and otherwise the condition for it."""
    if isinstance(left, Formula) or isinstance(right, Formula):
        left, right = left - right, 0
    if isinstance(left, Formula):
        if Infinity() in left.atoms:
            by_power = collect(left, [Infinity()])
            return compare(by_power[max(by_power)], relation)
        if left.symbols:
            return Sign(left, relation)
        left = sign_of(left)
    return bool(RELATIONS[relation](left, right))


def is_zero(value: Number) -> bool:
    """Whether it is zero whatever the symbols are. Radicals can hide a zero."""
    if isinstance(value, Formula):
        return not value.symbols and proved_sign(value) is None and sign_of(value) == 0
    return not value


def is_whole(value: Number) -> Truth:
    if isinstance(value, Formula) and value.symbols:
        return Whole(value)
    return whole(value) is not None


def every(truths: Iterable[Truth]) -> Truth:
    return _join(True, truths)


def some(truths: Iterable[Truth]) -> Truth:
    return _join(False, truths)


def _join(is_every: bool, truths: Iterable[Truth]) -> Truth:
    parts: dict[Condition, None] = {}
    for truth in truths:
        if isinstance(truth, bool):
            if truth != is_every:
                return truth
        elif isinstance(truth, Junction) and truth.every == is_every:
            parts.update(dict.fromkeys(truth.parts))
        else:
            parts[truth] = None
    if len(parts) > 1:
        return Junction(is_every, tuple(parts))
    return next(iter(parts), is_every)


def negate(truth: Truth) -> Truth:
    match truth:
        case Sign(formula, relation):
            return Sign(formula, OPPOSITE[relation])
        case Whole(formula):
            return compare(floor(formula), "!=", formula)
        case Junction(is_every, parts):
            return _join(not is_every, map(negate, parts))
    return not truth


def conjuncts(truth: Truth) -> tuple[Condition, ...]:
    if isinstance(truth, bool):
        return ()
    return truth.parts if isinstance(truth, Junction) and truth.every else (truth,)


def formulas_in(truth: Truth) -> Iterator[Formula]:
    if isinstance(truth, Junction):
        for part in truth.parts:
            yield from formulas_in(part)
    elif not isinstance(truth, bool):
        yield truth.formula


def signs_in(truth: Truth) -> Iterator[Sign]:
    if isinstance(truth, Sign):
        yield truth
    elif isinstance(truth, Junction):
        for part in truth.parts:
            yield from signs_in(part)


def mapped(truth: Truth, change: Callable[[Formula], Number]) -> Truth:
    """The condition with each of its formulas changed. Where one is undefined, it fails."""
    try:
        match truth:
            case Sign(formula, relation):
                return compare(change(formula), relation)
            case Whole(formula):
                return is_whole(change(formula))
            case Junction(is_every, parts):
                return _join(is_every, (mapped(part, change) for part in parts))
    except (ZeroDivisionError, NotRealError):
        return False
    return truth


def truth_at(truth: Truth, values: Replacements) -> Truth:
    """What remains of a condition when these symbols are replaced."""
    return mapped(truth, lambda formula: substitute(formula, values))


def relation_of(truth: Truth, write: Callable[[Number], Sympy]) -> Sympy:
    """The condition for sympy, given the way to write its formulas."""
    written: Sympy = sympy.true if truth else sympy.false
    match truth:
        case Sign():
            left, relation, right = sides(truth)
            relation = "==" if relation == "=" else relation
            written = sympy.Rel(write(left), write(right), relation, evaluate=False)
        case Whole(formula):
            written = sympy.Contains(write(formula), sympy.S.Integers, evaluate=False)
        case Junction(is_every, parts):
            written = (sympy.And if is_every else sympy.Or)(*(relation_of(p, write) for p in parts))
    return written


def sides(condition: Sign) -> tuple[Number, str, Number]:
    """The comparison with no minus signs, as in p <= 1/2 or u = s + i."""
    formula, relation = condition.formula, condition.relation
    if not formula.bottom.is_constant() and relation not in ("=", "!="):
        return formula, relation, 0
    top = formula.top.primitive()[1]
    left = ring(len(formula.atoms)).from_dict({m: c for m, c in top.terms() if c > 0})
    right = left - top
    if relation == "!=" and len(top) > 2:
        return quotient(formula.atoms, top if len(left) >= len(right) else -top), relation, 0
    if left.is_constant() or (not right.is_constant() and len(right) < len(left)):
        left, relation, right = right, MIRRORED[relation], left
    scale = int(left.leading_coefficient()) if len(left) == 1 and right.is_constant() else 1
    return quotient(formula.atoms, left, scale), relation, quotient(formula.atoms, right, scale)


def paired(conditions: Sequence[Condition]) -> list[Condition]:
    """The conditions, with each a <= b that has its b <= a written as a = b."""
    weak = [c for c in conditions if isinstance(c, Sign) and c.relation in ("<=", ">=")]
    at_most: dict[Condition, Formula] = {
        c: c.formula if c.relation == "<=" else -c.formula for c in weak
    }
    merged: list[Condition] = []
    for condition in conditions:
        formula = at_most.get(condition)
        if formula is None or -formula not in at_most.values():
            merged.append(condition)
        elif Sign(-formula, "=") not in merged:
            merged.append(Sign(formula, "="))
    return merged
