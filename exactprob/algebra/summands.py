"""A formula as a textbook sees it: a sum of products such as n*p*(1 - p)^(n - 1)."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from exactprob.algebra.formula import (
    Call,
    Dummy,
    Formula,
    Number,
    Symbol,
    Values,
    calls_in,
    collect,
    divide,
    is_constant,
    product,
    quotient,
    replaced,
    symbol,
    symbols_of,
    without,
)
from exactprob.algebra.gamma import Gamma
from exactprob.algebra.powers import Exp, Power, exp, power


class Summand(NamedTuple):
    """scale * exp(exponent) * each base to its power * each other call to its power."""

    scale: Number
    exponent: Number
    powers: Mapping[Number, Number]
    others: Mapping[Call, int]

    def value(self) -> Number:
        powers = product(power(base, exponent) for base, exponent in self.powers.items())
        others = product(symbol(call) ** times for call, times in self.others.items())
        return self.scale * exp(self.exponent) * powers * others

    def absorbed(self) -> "Summand":
        """With each base's whole powers moved from the scale into its exponent."""
        scale, powers = self.scale, {}
        for base, exponent in self.powers.items():
            scale, times = without(scale, base)
            powers[base] = exponent + times
        return self._replace(scale=scale, powers=powers)


def summands(value: Number, is_wanted: Callable[[Call], bool]) -> list[Summand] | None:
    """A summand for each product of the wanted calls. None if a sum of them is a divisor."""
    calls = [call for call in calls_in(value) if is_wanted(call)]
    if not isinstance(value, Formula) or not calls:
        return [Summand(value, 0, {}, {})]
    places = [value.atoms.index(call) for call in calls]
    common, most = value.bottom.term_content().degrees(), value.bottom.degrees()
    if any(common[place] != most[place] for place in places):
        return None
    below = [int(most[place]) for place in places]
    bottom = value.bottom.subs(dict.fromkeys(places, 1))
    # Not in normal form, which could change the very atoms that are being collected.
    numerator = Formula(value._basis, value.top, bottom)
    found = []
    for above, scale in collect(numerator, calls).items():
        exponent: Number = 0
        powers: dict[Number, Number] = {}
        others: dict[Call, int] = {}
        for call, up, down in zip(calls, above, below, strict=True):
            if up == down:
                continue
            if isinstance(call, Exp):
                exponent += call.exponent * (up - down)
            elif isinstance(call, Power):
                powers[call.base] = powers.get(call.base, 0) + call.exponent * (up - down)
            else:
                others[call] = up - down
        found.append(Summand(scale, exponent, powers, others))
    return found


def summands_in(value: Number, name: Symbol) -> list[Summand] | None:
    """Summands whose scales are rational functions of this symbol."""
    return summands(value, lambda call: name in call.symbols)


def coefficients(value: Number, name: Symbol | Call) -> list[Number] | None:
    """Those of a polynomial in one atom, from the constant up. None if it is no such polynomial."""
    if not isinstance(value, Formula) or name not in value.parts:
        return [value]
    if any(name in call.parts for call in value.calls):
        return None
    place = value.atoms.index(name)
    if value.bottom.degrees()[place]:
        return None
    if len(value.atoms) == 1:
        bottom = int(value.bottom.leading_coefficient())
        by_power = {int(p): divide(int(c), bottom) for (p,), c in value.top.terms()}
        return [by_power.get(k, 0) for k in range(max(by_power) + 1)]
    if value.top.degrees()[place] == 1:
        parts = value.top.subs({place: 0}), value.top.derivative(place)
        return [quotient(value.atoms, part, value.bottom) for part in parts]
    found = collect(value, [name])
    return [found.get((k,), 0) for k in range(max(found)[0] + 1)]


def line(value: Number, name: Symbol | Call) -> tuple[Number, Number] | None:
    """The slope and the offset, if the value is linear in an atom."""
    found = coefficients(value, name)
    if found is None or len(found) > 2:
        return None
    return found[1] if len(found) == 2 else 0, found[0]


def polynomial(parts: list[Number], x: Number) -> Number:
    """The polynomial with these coefficients, at x."""
    total: Number = 0
    for part in reversed(parts):
        total = total * x + part
    return total


def substitute(value: Number, values: Values) -> Number:
    """The value of the formula as it is printed, even where its normal form is 0/0.

    n*p*(1 - p)^(n - 1) is held with 1 - p below, and 1/(n - k)! with a pole there at k > n.
    """
    try:
        return replaced(value, values)
    except ZeroDivisionError:
        if not any(isinstance(call, Power | Gamma) for call in calls_in(value)):
            raise
    nudge = Dummy("nudge")
    inner = [c.args[-1] for c in calls_in(value) if isinstance(c, Power | Gamma)]
    counts = [name for name in values if name in symbols_of(inner)]
    if counts:  # these go in first, a little to one side, so that poles can cancel
        near = {n: values[n] + symbol(nudge) * (rank + 1) ** 2 for rank, n in enumerate(counts)}
        with suppress(ZeroDivisionError):
            rest = {name: new for name, new in values.items() if name not in counts}
            return substitute(_past_poles(replaced(value, near), nudge), rest)
    parts = summands(value, lambda call: isinstance(call, Power) and not is_constant(call.base))
    if parts is None:
        raise ZeroDivisionError
    return sum(
        replaced(scale, values)
        * product(power(replaced(b, values), replaced(e, values)) for b, e in powers.items())
        for scale, _, powers, _ in map(Summand.absorbed, parts)
    )


def _past_poles(value: Number, nudge: Symbol) -> Number:
    """The value as the nudge goes to 0, with each pole of a Gamma function brought out first."""
    lifted: dict[Call, Number] = {}
    for call in calls_in(value):
        at_zero = replaced(call.args[0], {nudge: 0}) if isinstance(call, Gamma) else None
        if isinstance(at_zero, int) and at_zero <= 0:
            lifted[call] = call.rewritten([Gamma(call.args[0] + 1 - at_zero)])
    return replaced(replaced(value, lifted), {nudge: 0})
