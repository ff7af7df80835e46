"""Simplifying a formula by what a domain knows: sqrt(x^2*y) is x*sqrt(y) where x is positive."""

from exactprob.algebra.balls import Held
from exactprob.algebra.branches import Abs, Branching, Max
from exactprob.algebra.conditions import compare
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Rational,
    calls_in,
    collect,
    divide,
    factorised,
    product,
    raised,
    replaced,
    symbol,
)
from exactprob.algebra.gamma import Factorial, Gamma
from exactprob.algebra.powers import Exp, Log, Power, log, pi, power
from exactprob.algebra.rounding import Floor, floor
from exactprob.algebra.special import Asin, Cos, Sin
from exactprob.algebra.summands import summands


def refine(value: Number, domain: Domain) -> Number:
    """A value that is equal all over the domain."""
    changes = {
        c: new for c in calls_in(value) if c.symbols and (new := _refined(c, domain)) is not None
    }
    value = replaced(value, changes) if changes else value
    # Exponents over different denominators are different atoms, until they are added up.
    if sum(map(_has_long_denominator, calls_in(value))) > 1:
        parts = summands(value, lambda call: isinstance(call, Exp))
        value = sum(part.value() for part in parts) if parts else value
    return value


def _has_long_denominator(call: Call) -> bool:
    return (
        isinstance(call, Exp)
        and isinstance(call.exponent, Formula)
        and len(call.exponent.bottom) > 1
    )


def _refined(call: Call, domain: Domain) -> Number | None:
    if isinstance(call, Held):
        return None
    if isinstance(call, Branching):
        return _chosen(call, domain)
    args = tuple(refine(arg, domain) for arg in call.args)
    if args != call.args:
        return refine(call.of(*args), domain)
    new: Number | None = None
    if isinstance(call, Power):
        new = _power(call.base, call.exponent, domain)
    elif isinstance(call, Log):
        factors, rest = _by_sign(args[0], domain)
        new = log(rest) + sum(log(factor) * times for factor, times in factors)
    elif isinstance(call, Floor):
        new = _floor(args[0], domain)
    elif type(call) is Gamma and domain.is_whole(args[0]):
        new = Factorial.of(*args)
    elif isinstance(call, Sin | Cos):
        new = _wave(call, domain)
    elif isinstance(call, Asin):
        new = _angle(args[0], domain)
    return None if new is None or new == symbol(call) else new


def _chosen(call: Branching, domain: Domain) -> Number | None:
    options = call.cases
    if isinstance(call, Abs):
        [x] = call.args
        options = [(compare(x, ">="), x), (compare(x, "<="), -x)]
    elif isinstance(call, Max):
        beaten: list[Number] = []
        for arg in call.args:
            rivals = (other for other in call.args if other != arg and other not in beaten)
            if any(domain.plainly(compare(rival, call.beats + "=", arg)) for rival in rivals):
                beaten.append(arg)
        return (
            call.of(*(refine(a, domain) for a in call.args if a not in beaten)) if beaten else None
        )
    return next((refine(value, domain) for guard, value in options if domain.plainly(guard)), None)


def _by_sign(value: Number, domain: Domain) -> tuple[list[tuple[Number, int]], Number]:
    """The factors that are never negative, with their powers, and what is left."""
    scale, factors = factorised(value)
    rest: Number = scale
    found: list[tuple[Number, int]] = []
    for factor, times in factors:
        signs = domain.signs(factor)
        if -1 not in signs:
            found.append((factor, times))
        elif 1 not in signs:
            found.append((-factor, times))
            rest *= raised(-1, times)
        elif times % 2 == 0:
            found.append((Abs.of(factor), times))
        else:
            rest *= factor**times
    if not isinstance(rest, Formula) and rest < 0:  # the value is negative, or only ever 0
        return [], value
    return found, rest


def _power(base: Number, exponent: Number, domain: Domain) -> Number | None:
    if base == 0:
        return 0 if domain.signs(exponent) == {1} else None
    if not isinstance(base, Formula):
        return 1 if base == -1 and domain.is_whole(divide(exponent, 2)) else None
    if domain.is_whole(exponent):  # then the factors' signs do not matter
        _, parts = factorised(base)
        if len(parts) < 2 and parts[0][1] == 1 and not _is_power(parts[0][0]):
            return None
    factors, rest = _by_sign(base, domain)
    if [rest] == [base] or (rest == 1 and factors == [(base, 1)] and not _is_power(base)):
        return None
    return power(rest, exponent) * product(_of_factor(f, exponent * t, domain) for f, t in factors)


def _is_power(value: Number) -> bool:
    return isinstance(value, Formula) and isinstance(value.as_atom, Power)


def _of_factor(factor: Number, exponent: Number, domain: Domain) -> Number:
    inner = factor.as_atom if isinstance(factor, Formula) else None
    if isinstance(inner, Power) and (inner.is_radical or -1 not in domain.signs(inner.base)):
        return power(inner.base, inner.exponent * exponent)
    return power(factor, exponent)


def _floor(value: Number, domain: Domain) -> Number | None:
    if domain.is_whole(value):
        return value
    if (whole_part := _whole_terms(value, domain)) != 0:
        return whole_part + refine(floor(value - whole_part), domain)
    low, high, _, high_closed = domain.span(value)
    if low is not None and high is not None:
        whole: Rational = low // 1
        if high < whole + 1 or (high == whole + 1 and not high_closed):
            return whole
    return None


def _whole_terms(value: Number, domain: Domain) -> Number:
    """Those that can be taken out of a floor."""
    if not (isinstance(value, Formula) and value.bottom.is_constant()):
        return 0
    terms = (
        scale * product(symbol(atom) ** p for atom, p in zip(value.atoms, powers, strict=True))
        for powers, scale in collect(value, value.atoms).items()
    )
    return sum(term for term in terms if isinstance(term, Formula) and domain.is_whole(term))


def _wave(call: Sin | Cos, domain: Domain) -> Number | None:
    turns = divide(call.args[0], pi())
    if not domain.is_whole(turns):
        return None
    return 0 if isinstance(call, Sin) else power(-1, turns)


def _angle(sine: Number, domain: Domain) -> Number | None:
    """asin(sin(x)) is x only in the half turn around 0."""
    inner = sine.as_atom if isinstance(sine, Formula) else None
    if not isinstance(inner, Sin | Cos):
        return None
    [x], quarter = inner.args, divide(pi(), 2)
    for angle in (x, pi() - x) if isinstance(inner, Sin) else (quarter - x, quarter + x):
        if domain.plainly(compare(angle, "<=", quarter)) and domain.plainly(
            compare(angle, ">=", -quarter)
        ):
            return angle
    return None
