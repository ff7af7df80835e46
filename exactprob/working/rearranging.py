"""Solving one equation or inequality by undoing it from the outside in.

Each move knows a shape, such as a + b × r^x, and leaves a simpler relation: 1 - 0.9^n >= 0.95 becomes
0.9^n <= 0.05, and then n >= log(0.05) / log(0.9).
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.algebra.balls import is_held
from exactprob.algebra.conditions import MIRRORED, compare
from exactprob.algebra.exact import terminating
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    factorised,
    has,
    symbol,
    symbols_of,
)
from exactprob.algebra.powers import exp, log, power, sqrt
from exactprob.algebra.special import Erf, InverseErf, normal_cdf, normal_quantile
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.regions import Region
from exactprob.results.working import (
    Step,
    calc,
    call,
    joined,
    say,
)
from exactprob.working import by_law
from exactprob.working.anatomy import UnsuitedError, only, require

_PLACES = 3
_MOST_MOVES = 4


class Claim(NamedTuple):
    """A formula in the unknown, compared with one without it."""

    left: Number
    sign: str
    right: Number

    def isolating(self, part: Number, scale: Number, region: Region) -> "Claim":
        """Where the left side is a constant plus this multiple of a part."""
        right = divide(self.right - (self.left - scale * part), scale)
        return Claim(part, _turned(self.sign, scale, region), right)

    def words(self, left: Any = None) -> list[Any]:
        return [self.left if left is None else left, f" {self.sign} ", near(self.right)]


def near(value: Number) -> Any:
    """A number that comes from a table of the normal cdf is known to the reader by its digits."""
    is_looked_up = isinstance(value, Formula) and any(
        isinstance(p, InverseErf) for p in value.parts
    )
    return by_law.in_digits(value, _PLACES) if is_looked_up and not symbols_of([value]) else value


def in_decimals(value: Number | None) -> Any:
    return (isinstance(value, Fraction) and terminating(value)) or value


def _turned(sign: str, scale: Number, region: Region) -> str:
    if sign == "=" or region.decide(compare(scale, ">")):
        return sign
    require(region.decide(compare(scale, "<")))
    return MIRRORED[sign]


def rearranged(claim: Claim, x: Symbol, region: Region) -> tuple[list[Step], Claim]:
    """The moves, as far as they go, and the relation that they leave."""
    if has(claim.right, x):
        claim = Claim(claim.left - claim.right, claim.sign, 0)
    steps: list[Step] = []
    for _ in range(_MOST_MOVES):
        for move in () if claim.left == symbol(x) else _MOVES:
            with suppress(UnsuitedError):
                said_now, claim = move(claim, x, region)
                steps += said_now
                break
    return steps, claim


_Move = tuple[list[Step], Claim]


def _solved(claim: Claim) -> list[Any]:
    """Its words, with digits if the bound is hard to read off."""
    words = claim.words()
    if isinstance(words[-1], str):
        return [claim.left, " ≈ " if claim.sign == "=" else words[1], words[-1]]
    is_plain = symbols_of([claim.right]) or isinstance(claim.right, int)
    is_short = isinstance(claim.right, Fraction) and 10**_PLACES % claim.right.denominator == 0
    return (
        words if is_plain or is_short else [*words, f" ≈ {by_law.in_digits(claim.right, _PLACES)}"]
    )


def _linear(claim: Claim, x: Symbol, region: Region) -> _Move:
    found = line(claim.left, x)
    if found is None or found[0] == 0:
        raise UnsuitedError("it is not linear")
    after = claim.isolating(symbol(x), found[0], region)
    return [say("So ", *_solved(after), ".")], after


def _normal(claim: Claim, x: Symbol, region: Region) -> _Move:
    parts = claim.left.parts if isinstance(claim.left, Formula) else ()
    erf = only(part for part in parts if isinstance(part, Erf) and x in part.symbols)
    found = line(claim.left, erf)
    if found is None or any(has(part, x) for part in found):
        raise UnsuitedError("the unknown is also outside Phi")
    z = erf.args[0] * sqrt(2)
    area = claim.isolating(normal_cdf(z), 2 * found[0], region)
    require(not symbols_of([area.right]) and compare(area.right * (1 - area.right), ">") is True)
    if compare(area.right, "<", Fraction(1, 2)) is True:
        z, area = -z, Claim(1 - area.left, MIRRORED[area.sign], 1 - area.right)
    after = Claim(z, area.sign, normal_quantile(area.right))
    level = in_decimals(area.right)
    return [
        *(
            []
            if area == claim
            else [say("That is, ", call("Phi", z), f" {area.sign} ", level, ".")]
        ),
        say(
            "A table gives Phi(",
            near(after.right),
            ") ≈ ",
            level,
            ", so ",
            *_solved(after),
            ".",
        ),
    ], after


def _exponential(claim: Claim, x: Symbol, region: Region) -> _Move:
    """a + b × exp(r × u), where u is x or 1/x. Its slope by u is a multiple of the slope's own."""
    for inner in (symbol(x), divide(1, symbol(x))):
        slope = divide(derivative(claim.left, x), derivative(inner, x))
        require(slope != 0)
        rate = divide(derivative(slope, x), slope * derivative(inner, x))
        if rate != 0 and not has(rate, x):
            return _by_logarithms(claim, x, region, inner, rate)
    raise UnsuitedError("it is no exponential")


def _by_logarithms(claim: Claim, x: Symbol, region: Region, inner: Number, rate: Number) -> _Move:
    base, grown = exp(rate), exp(rate * inner)
    scale = divide(derivative(claim.left, x), derivative(grown, x))
    require(not has(scale, x) and not has(claim.left - scale * grown, x))
    plain = claim.isolating(grown, scale, region)
    require(region.decide(compare(plain.right, ">")))
    after = Claim(inner, _turned(plain.sign, rate, region), divide(log(plain.right), rate))
    is_power = not isinstance(base, Formula) or base.is_plain
    how = "Taking logarithms"
    if after.sign != plain.sign:
        how += ", and reversing the inequality on dividing by a negative number"
    logarithm = call("log", plain.right)
    bound = calc("/", logarithm, call("log", base) if is_power else rate)
    if inner != symbol(x) and after.sign == "=":
        after, bound = Claim(symbol(x), "=", divide(1, after.right)), calc("/", rate, logarithm)
    elif rate == -1:
        bound = call("log", divide(1, plain.right))
    digits = "" if symbols_of([after.right]) else f" ≈ {by_law.in_digits(after.right, _PLACES)}"
    power_of = calc("^", base, inner) if is_power else grown
    return [
        *([] if plain == claim else [say("That is, ", *plain.words(power_of), ".")]),
        say(f"{how}, ", after.left, f" {after.sign} ", bound, f"{digits}."),
    ], after


def _power(claim: Claim, x: Symbol, region: Region) -> _Move:
    """a + b × (x + c)^k, for which the first derivative over the second is (x + c)/(k - 1)."""
    slope = derivative(claim.left, x)
    require(has(slope, x))
    found = line(divide(slope, derivative(slope, x)), x)
    if found is None or not isinstance(found[0], int | Fraction) or found[0] in (0, -1):
        raise UnsuitedError("it is no power")
    k, base = 1 + divide(1, found[0]), symbol(x) + divide(found[1], found[0])
    if region.decide(compare(base, "<=")):
        base = -base
    require(region.decide(compare(base, ">=")))
    grown = power(base, k)
    scale = divide(slope, derivative(grown, x))
    require(not has(scale, x))
    plain = claim.isolating(grown, scale, region)
    require(region.decide(compare(plain.right, ">")))
    root = power(plain.right, divide(1, k))
    after = Claim(base, plain.sign if k > 0 else MIRRORED[plain.sign], root)
    steps: list[Step] = (
        [] if plain == claim or k == -1 else [say("That is, ", *_solved(plain), ".")]
    )
    return [
        *steps,
        say("Squaring, " if k == Fraction(1, 2) else "So ", *_solved(after), "."),
    ], after


def _product(claim: Claim, x: Symbol, region: Region) -> _Move:
    """An equation by its factors, of which some may never be 0."""
    gap = claim.left - claim.right
    require(claim.sign == "=" and isinstance(gap, Formula))
    factors = [f for f, k in factorised(gap)[1] if k > 0 and has(f, x)]
    live = [f for f in factors if region.decide(compare(f, "!=")) is not True]
    require(live and live != [gap])
    words = [
        "Rearranging and factorising, " if len(factors) > 1 else "That is, ",
        calc("*", *factors),
        " = 0",
    ]
    if len(live) < len(factors):
        words += [". Only ", calc("*", *live), " can be 0 here"]
    lines = [line(factor, x) for factor in live]
    if len(live) > 1 and all(lines):
        roots = [divide(-found[1], found[0]) for found in lines if found]
        words += [", so ", *joined(([f"{x} = ", root] for root in roots), " or ")]
    return [say(*words, ".")], Claim(live[0] if len(live) == 1 else 0, "=", 0)


_MOVES = (_linear, _normal, _exponential, _power, _product)


def solving(
    claims: Sequence[Claim], unknowns: Sequence[Symbol], region: Region, point: Sequence[Number]
) -> list[Step]:
    """One relation in one unknown, or two equations in two. `point` is the solution, if there is just one."""
    if len(claims) == len(unknowns) == 1:
        steps, last = rearranged(claims[0], unknowns[0], region)
        if last.left == symbol(unknowns[0]) or not point:
            return steps
        if is_held(point[0]) and not symbols_of(point):
            return [
                f"Solving that numerically, {unknowns[0]} ≈ {by_law.in_digits(point[0], _PLACES)}."
            ]
        return [
            *steps,
            say(f"The one root that the model allows is {unknowns[0]} = ", point[0], "."),
        ]
    if not (len(claims) == len(unknowns) == len(point) == 2 and all(c.sign == "=" for c in claims)):
        return []
    values = dict(zip(unknowns, point, strict=True))
    for (one, other), (x, y) in itertools.product(
        itertools.permutations(claims), itertools.permutations(unknowns)
    ):
        found = line((one.left - one.right).numerator, x)
        if found is None or found[0] == 0:
            continue
        inner = divide(-found[1], found[0])
        rest = Claim(substitute(other.left, {x: inner}), "=", substitute(other.right, {x: inner}))
        which = "first" if one is claims[0] else "second"
        return [
            say(f"The {which} gives {x} = ", inner, ". Then the other is ", *rest.words(), "."),
            *solving([rest], [y], region, [values[y]]),
            say("Putting that back, ", *_solved(Claim(symbol(x), "=", values[x])), "."),
        ]
    return []
