"""The notation in which a textbook would write a value. Importing this file imports sympy."""

import itertools
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy

from exactprob.algebra.formula import Formula, Sympy
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.notation import (
    Notation,
    NotationKind,
    bracketed,
    linked,
    numeral,
    phrase,
    words,
)
from exactprob.algebra.printer import Printer, inert
from exactprob.algebra.readable import readable

_NAMES = {
    "binomial": "choose",
    "gamma": "Gamma",
    "Abs": "abs",
    "Max": "max",
    "Min": "min",
    "ceiling": "ceil",
}
_ONE = numeral("1")
_LONGEST_FACTORIAL = 12  # that is multiplied out


def written(value: Formula | Sympy) -> Notation:
    """A formula; or from sympy, a set of solutions, an infinity or an exported formula."""
    return _formula(value) if isinstance(value, Formula) else _described(inert(value))


@lru_cache(maxsize=256)
def _formula(value: Formula) -> Notation:
    whole = readable(value)
    shown = _described(inert(whole))
    return shown.parts[0] if type(whole).__name__ == "Crossing" else shown


def _described(part: Any) -> Notation:
    if getattr(part, "is_Relational", False):
        return Notation("relation", part.rel_op.replace("==", "="), _each(part.args))
    match part:
        case sympy.Rational():
            return numeral(Printer().doprint(part))
        case sympy.Symbol():
            return Notation("name", part.name)
        case sympy.Add():
            return _sum(part)
        case sympy.Mul() | sympy.Pow():
            return _product(part)
        case sympy.Sum() | sympy.Integral():
            kind: NotationKind = "series" if isinstance(part, sympy.Sum) else "integral"
            body = _described(part.function)
            for limit in part.limits:
                body = Notation(kind, "", (body, *_each(limit)))
            return body
        case sympy.Piecewise():
            return Notation(
                "cases", "", _each(side for case in part.args for side in case.args)[:-1]
            )
        case sympy.And():
            claims = [
                _described(c) if c.is_Relational else bracketed(_described(c)) for c in part.args
            ]
            return linked(claims, " and ")
        case sympy.Or():
            return linked(list(_each(part.args)), " or ")
        case sympy.Function() | sympy.Max() | sympy.Min():
            return _call(part)
        case sympy.Set():
            return _set(part)
    return _constant(part)


def _each(parts: Iterable[Any]) -> tuple[Notation, ...]:
    return tuple(map(_described, parts))


def _constant(part: Any) -> Notation:
    if part is sympy.E:
        return Notation("call", "exp", (_ONE,))
    if part is sympy.S.NegativeInfinity:
        return Notation("negative", "", (_constant(sympy.oo),))
    text = Printer().doprint(part).replace("**", "^")
    return Notation("name", text) if part is sympy.oo or part is sympy.pi else words(text)


def _sum(total: Any) -> Notation:
    if (bottom := _common_denominator(total)) > 1:  # (n + 1)/2
        return _product(
            sympy.Mul(sympy.Rational(1, bottom), _scaled(total, bottom), evaluate=False)
        )
    first, *rest = _each(_in_order(total))
    signs = "".join("-" if term.kind == "negative" else "+" for term in rest)
    sizes = (term.parts[0] if term.kind == "negative" else term for term in rest)
    return Notation("sum", signs, (first, *sizes))


def _in_order(total: Any) -> list[Any]:
    """A polynomial by its degrees, if that starts with a plus; else positive terms first."""
    terms = total.as_ordered_terms()
    letters = {term.as_coeff_Mul()[1].as_base_exp()[0] for term in terms if not term.is_Rational}
    if len(letters) == 1 and letters.pop().is_Symbol and total.is_polynomial():
        rising = sorted(
            terms, key=lambda t: 0 if t.is_Rational else t.as_coeff_Mul()[1].as_base_exp()[1]
        )
        for order in (rising[::-1], rising):
            if not _is_negative(order[0]):
                return order
    return sorted(terms, key=_is_negative)


def _is_negative(term: Any) -> bool:
    return bool(term.as_coeff_Mul(rational=True)[0].is_negative)


def _common_denominator(total: Any) -> int:
    """That of all its terms, if each is a fraction and one of them has it already. Otherwise 1."""
    bottoms = [int(term.as_coeff_Mul(rational=True)[0].q) for term in total.args]
    factors = (factor for term in total.args for factor in sympy.Mul.make_args(term))
    if min(bottoms) == 1 or any(f.is_Pow and _is_negative(f.args[1]) for f in factors):
        return 1
    return max(bottoms) if math.lcm(*bottoms) == max(bottoms) else 1


def _scaled(total: Any, scale: int) -> Any:
    return sympy.Add(*(term * scale for term in total.args))


def _product(product: Any) -> Notation:
    scale, powers = sympy.S.One, []
    for factor in sorted(product.as_ordered_factors(), key=_place):
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        if factor.is_Rational:
            scale *= factor
            continue
        if base.is_Add and exponent in (1, -1):
            bottom = _common_denominator(base) * (-1 if all(map(_is_negative, base.args)) else 1)
            if bottom != 1:
                base, scale = _scaled(base, bottom), scale / bottom**exponent
        powers.append((base, exponent))
    for index, (base, exponent) in enumerate(powers):  # j^n - (j - 1)^n needs no minus before it
        if scale < 0 and exponent == 1 and _is_difference_of_powers(base):
            powers[index], scale = (_scaled(base, -1), exponent), -scale
    scale, powers = _with_root_pi(scale, _with_ratios(powers))
    above = [_power(base, exponent) for base, exponent in powers if not _is_divisor(exponent)]
    below = [_power(base, -exponent) for base, exponent in powers if _is_divisor(exponent)]
    whole = _times(abs(scale.p), above)
    if below or scale.q > 1:
        whole = Notation("fraction", "/", (whole, _times(scale.q, below)))
    return Notation("negative", "", (whole,)) if scale < 0 else whole


def _with_root_pi(scale: Any, powers: list[tuple[Any, Any]]) -> tuple[Any, list[tuple[Any, Any]]]:
    """sqrt(2)/(2*sqrt(pi)) as 1/sqrt(2*pi), which is how a normal density is known."""
    two, root_pi = (sympy.Integer(2), sympy.S.Half), (sympy.pi, -sympy.S.Half)
    if two not in powers or root_pi not in powers:
        return scale, powers
    rest = [pair for pair in powers if pair not in (two, root_pi)]
    if scale.q % 2:
        return scale, [(2 / sympy.pi, sympy.S.Half), *rest]
    return 2 * scale, [(2 * sympy.pi, -sympy.S.Half), *rest]


def _is_divisor(exponent: Any) -> bool:
    return all(map(_is_negative, sympy.Add.make_args(exponent)))


def _place(factor: Any) -> int:
    """Binomial coefficients go first, and a sum or an integral last, where its end is clear."""
    if isinstance(factor, sympy.binomial):
        return -1
    return int(isinstance(factor, sympy.Sum | sympy.Integral))


def _is_difference_of_powers(total: Any) -> bool:
    is_difference = total.is_Add and any(map(_is_negative, total.args))
    return is_difference and any(power.exp.free_symbols for power in total.atoms(sympy.Pow))


def _with_ratios(powers: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """m^(1 - n)*(m - 1)^n as m*((m - 1)/m)^n."""
    for (top, up), (bottom, down) in itertools.permutations(powers, 2):
        are_near = top.free_symbols and (top - bottom).is_Rational
        if (
            are_near
            and down.is_Add
            and not (up.is_Add or _is_negative(up))
            and (up + down).is_Integer
        ):
            ratio = sympy.Mul(top, sympy.Pow(bottom, -1, evaluate=False), evaluate=False)
            rest = [pair for pair in powers if pair not in ((top, up), (bottom, down))]
            return [*rest, (bottom, up + down), (ratio, up)]
    return powers


def _times(count: int, factors: list[Notation]) -> Notation:
    if count != 1 or not factors:
        factors = [_coefficient(count), *factors]
    return Notation("product", "*", tuple(factors)) if len(factors) > 1 else factors[0]


def _coefficient(count: int) -> Notation:
    """A long one that is a factorial, as in the birthday problem, is written as that."""
    n, factorial = 1, 1
    while factorial < count:
        n += 1
        factorial *= n
    if factorial == count and n > _LONGEST_FACTORIAL:
        return Notation("factorial", "", (numeral(str(n)),))
    return _described(sympy.Integer(count))


def _power(base: Any, exponent: Any) -> Notation:
    if exponent == 1:
        return _described(base)
    if exponent == sympy.S.Half:
        return Notation("call", "sqrt", _each([base]))
    return Notation("power", "", _each([base, exponent]))


def _call(call: Any) -> Notation:
    name, parts = call.func.__name__, _each(call.args)
    if name == "factorial":
        return Notation("factorial", "", parts)
    if name != "Crossing":
        return Notation("call", _NAMES.get(name, name), parts)
    x, low, high, left, right = parts
    is_anywhere = all(end.is_infinite for end in call.args[1:3])
    within = phrase() if is_anywhere else phrase(" in ", Notation("list", "()", (low, high)))
    equation = Notation("relation", "=", (left, right))
    return bracketed(phrase("the ", x, within, " at which ", equation))


def _set(values: Any) -> Notation:
    if isinstance(values, sympy.Union | sympy.Complement):
        return linked(list(_each(values.args)), " or " if values.is_Union else " except ")
    if isinstance(values, sympy.Intersection) and sympy.S.Integers in values.args:
        spans = _each(span for span in values.args if span is not sympy.S.Integers)
        return phrase("the whole numbers in ", linked(list(spans), " and "))
    if isinstance(values, sympy.Interval):
        brackets = ("(" if values.left_open else "[") + (")" if values.right_open else "]")
        return Notation("list", brackets, (_member(values.start), _member(values.end)))
    if isinstance(values, sympy.Range):
        return words(_run(values))
    if isinstance(values, sympy.FiniteSet):
        members = sorted(values.args, key=sympy.default_sort_key)
        return Notation("list", "{}", tuple(map(_member, members)))
    return words("no solution") if values is sympy.EmptySet else _constant(values)


def _member(point: Any) -> Notation:
    """Written as it would be if it were the whole answer: with Phi, and not erf."""
    if isinstance(point, sympy.Tuple):
        return Notation("list", "()", tuple(map(_member, point)))
    with suppress(ZeroDivisionError):  # an infinity
        if isinstance(value := from_sympy(point), Formula):
            return _formula(value)
    return _described(point)


def _run(numbers: Any) -> str:
    """Consecutive whole numbers, as 6, 7, ..."""
    first, last = numbers.inf, numbers.sup
    if not (first.is_finite or last.is_finite):
        return "..., -1, 0, 1, ..."
    if not first.is_finite:
        return f"..., {last - 1}, {last}"
    return f"{first}, {first + 1}, ..." + (f", {last}" if last.is_finite else "")
