"""One integral or sum, done as a first course does it.

The engine gives the value. Here it is reached term by term, by parts, or from a standard integral
or series.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactprob.algebra.conditions import Sign, Truth, conjuncts, every
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    calls_in,
    collect,
    derivative,
    divide,
    factorised,
    has,
    product,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import Regularised
from exactprob.algebra.powers import Log, exp, pi, power
from exactprob.algebra.refining import refine
from exactprob.algebra.special import Wave
from exactprob.algebra.summands import coefficients, line, substitute, summands_in
from exactprob.calculus.antiderivatives import antiderivative
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.integration import Stretch, integrate
from exactprob.calculus.regions import Region
from exactprob.calculus.summation import add_up
from exactprob.laws.continuous import Beta, GammaLaw, Normal
from exactprob.results.working import Calc, calc, call, times
from exactprob.working.anatomy import require
from exactprob.working.law_formulas import bell, gamma_of
from exactprob.working.problem import is_one_formula

_MOST_TERMS = 8  # of an antiderivative or a sum that is written out
_MOST_MULTIPLIED_OUT = 2  # the power of 1 - x, above which the beta integral is the shorter way
Method = tuple[str, list[Any]]  # its name, and the forms that it leads through


class Evaluation(NamedTuple):
    """An integral or a sum, the forms that it takes in turn, and its value."""

    sign: Calc
    forms: Sequence[Any]
    value: Number
    method: str = ""
    at_the_ends: Any = None  # F(b) - F(a), where neither is 0
    converges: Sequence[Any] = ()  # the words for where it does, if not everywhere


def ranged(body: Any, stretch: Stretch, region: Region) -> Calc:
    word = "integral" if stretch.name in region.continuous else "series"
    return _over(word, body, stretch)


def _over(word: str, body: Any, stretch: Stretch) -> Calc:
    return Calc(word, (body, symbol(stretch.name), stretch.low, stretch.high))


def evaluated(weight: Number, stretch: Stretch, region: Region, is_alone: bool) -> Evaluation:
    """A standard integral is quoted only where it stands alone, so that like parts look alike."""
    is_integral = stretch.name in region.continuous
    weight = refine(weight, stretch.inside(region, "<" if is_integral else "<="))
    outcomes = list((integrate if is_integral else add_up)(weight, stretch, region, True))
    finite = [(part, value) for part, value in outcomes if is_one_formula(value)]
    require(finite)
    part, value = finite[-1]
    converges: list[Any] = []
    if len(finite) == 1 < len(outcomes) and (needs := part.beyond(region)) is not True:
        is_geometric = not is_integral and geometric(weight, stretch.name, 0, part)
        converges = (
            [_ratio(weight, stretch.name, part), " < 1"]
            if is_geometric
            else [_apart_from_points(needs)]
        )
    if not is_integral:
        stretch = _trimmed(weight, stretch)
    sign = ranged(weight, stretch, region)
    standard = None if is_integral else _series(weight, stretch, part)
    if is_integral and is_alone:
        standard = _standard(weight, stretch, part)
    if standard is not None:
        return Evaluation(sign, standard[1], value, standard[0], None, converges)
    if not is_integral:
        return Evaluation(sign, [], value, converges=converges)
    return _by_antiderivative(weight, stretch, part, value)._replace(converges=converges)


def _apart_from_points(needs: Truth) -> Truth:
    sides = [c for c in conjuncts(needs) if not (isinstance(c, Sign) and c.relation == "!=")]
    return every(sides) if sides else needs


def terms_in(value: Number, x: Symbol) -> list[Number]:
    """Its terms when it is multiplied out in x, by falling powers unless that starts with a minus."""
    if not isinstance(value, Formula) or not isinstance(top := value.numerator, Formula):
        return [value]
    bottom = value.denominator
    if isinstance(bottom, Formula) and len(collect(bottom, _atoms_with(bottom, x))) > 1:
        return [value]
    atoms = _atoms_with(top, x)
    terms = [
        divide(scale * product(symbol(a) ** k for a, k in zip(atoms, powers, strict=True)), bottom)
        for powers, scale in sorted(collect(top, atoms).items(), reverse=True)
    ]
    return terms[::-1] if _is_taken(terms[0]) and not _is_taken(terms[-1]) else terms


def _atoms_with(value: Formula, x: Symbol) -> list[Any]:
    return [atom for atom in value.atoms if has(symbol(atom), x)]


def _is_taken(term: Number) -> bool:
    if isinstance(term, Formula):
        return all(scale < 0 for scale in term.top.coeffs())
    return term < 0


def added(terms: Sequence[Number]) -> Any:
    total: Any = terms[0]
    for term in terms[1:]:
        total = calc("-", total, -term) if _is_taken(term) else calc("+", total, term)
    return total


def diverging(weight: Number, stretch: Stretch, region: Region) -> list[Calc]:
    """An infinite sum or integral, with its antiderivative if it has one."""
    weight = refine(weight, stretch.inside(region, "<="))
    sign = ranged(weight, stretch, region)
    if sign.op == "series":
        return [sign]
    found, rest = antiderivative(weight, stretch.name, stretch.inside(region))
    return [sign, _over("between", found, stretch)] if rest == 0 else [sign]


def _by_antiderivative(
    weight: Number, stretch: Stretch, region: Region, value: Number
) -> Evaluation:
    x, sign = stretch.name, _over("integral", weight, stretch)
    found, rest = antiderivative(weight, x, stretch.inside(region))
    terms = [term for term in terms_in(found, x) if has(term, x)]
    is_special = any(isinstance(part, Regularised) for part in calls_in(found))
    if rest != 0 or is_special or not 0 < len(terms) <= _MOST_TERMS:
        return Evaluation(sign, [], value)
    method, forms, parts = "", list[Any](), terms_in(weight, x)
    if (whole := _of_a_power(weight, x)) is not None:
        terms = [whole]
    elif (by_parts := _by_parts(weight, stretch)) is not None:
        method, forms = by_parts
    elif 1 < len(parts) <= _MOST_TERMS:
        forms = [_over("integral", added(parts), stretch)]
        if sum(times for factor, times in factorised(weight)[1] if has(factor, x)) == 1:
            termwise = forms.pop()  # there was nothing to multiply out
            sign = sign if isinstance(weight, Formula) and weight.denominator == 1 else termwise
    forms.append(_over("between", added(terms), stretch))
    start = tends_to(sum(terms), x, Endpoint(stretch.low, 1), region)
    ends = None
    if is_one_formula(start) and 0 not in (start, value + start):
        if not symbols_of([start, value]):
            ends = calc("-", value + start, start)
        elif len(terms) == 1 and not (symbols_of([start]) and symbols_of([value + start])):
            ends = added(sorted([value + start, -start], key=_is_taken))
    return Evaluation(sign, forms, value, method or _other_method(weight, found, x), ends)


def _other_method(weight: Number, found: Number, x: Symbol) -> str:
    """By parts for a logarithm or for x times a sine, and a substitution for x × exp(-x^2)."""
    parts = summands_in(weight, x) or []
    for part in parts:
        for inner in part.others:
            if isinstance(inner, Log) or (isinstance(inner, Wave) and has(part.scale, x)):
                return "integrating by parts" if coefficients(part.scale, x) else ""
    exponent = parts[0].exponent if len(parts) == 1 else 0
    if line(exponent, x) is None and not has(divide(found, exp(exponent)), x):
        return f"substituting for {spell_plainly(-exponent)}"
    return ""


def _of_a_power(weight: Number, x: Symbol) -> Number | None:
    """The antiderivative of a multiple of (a*x + b)^n, which nobody would multiply out."""
    varying = [(factor, n) for factor, n in factorised(weight)[1] if has(factor, x)]
    if len(varying) != 1 or abs(varying[0][1]) < 2 or not (found := line(varying[0][0], x)):
        return None
    return divide(weight * varying[0][0], found[0] * (varying[0][1] + 1))


def _by_parts(weight: Number, stretch: Stretch) -> Method | None:
    """Polynomials times exponentials. With one of the first degree, the step is shown."""
    x, degrees = stretch.name, []
    parts = summands_in(weight, x) or []
    for part in parts:
        scales, rate = coefficients(part.scale, x), line(part.exponent, x)
        if part.powers or part.others or scales is None or rate is None:
            return None
        degrees.append(len(scales) - 1 if rate[0] != 0 else 0)
    if not any(degrees):
        return None
    if degrees != [1]:
        return "integrating by parts" + (" twice" if degrees == [2] else ""), []
    [part] = parts
    v = divide(exp(part.exponent), derivative(part.exponent, x))
    rest = _over("integral", -derivative(part.scale, x) * v, stretch)
    return "integrating by parts", [calc("+", _over("between", part.scale * v, stretch), rest)]


def _standard(weight: Number, stretch: Stretch, region: Region) -> Method | None:
    """The gamma, beta and normal integrals."""
    x, low, high, _ = stretch
    if not has(weight, x):
        return None
    inside = stretch.inside(region)
    if (low, high) == (0, None):
        return _gamma_integral(weight, x, inside)
    if (low, high) == (0, 1):
        return _beta_integral(weight, x, inside)
    return _normal_integral(weight, stretch, inside) if (low, high) == (None, None) else None


def log_slope(weight: Number, x: Symbol, region: Region) -> Number:
    """The derivative of its logarithm, which tells the shape of a density whatever its scale."""
    return refine(divide(derivative(weight, x), weight), region)


def _gamma_integral(weight: Number, x: Symbol, region: Region) -> Method | None:
    total, shapes = None, []
    terms = terms_in(weight, x)
    for term in terms:
        law = GammaLaw.guess(symbol(x), log_slope(term, x, region), 0, None)
        if law is None or len(terms) > _MOST_TERMS:
            return None
        scale = refine(term * exp(law.rate * symbol(x)) * power(symbol(x), 1 - law.shape), region)
        is_taken = total is not None and _is_taken(scale)
        below = law.rate if law.shape == 1 else calc("^", law.rate, law.shape)
        part = times(-scale if is_taken else scale, calc("/", gamma_of(law.shape), below))
        total = part if total is None else calc("-" if is_taken else "+", total, part)
        shapes.append(law.shape)
    if all(shape == 1 for shape in shapes):
        return None
    top = "n!" if all(isinstance(shape, int) for shape in shapes) else "Gamma(n + 1)"
    return f"since x^n × exp(-λ × x) integrates over (0, oo) to {top}/λ^(n + 1)", [total]


def _beta_integral(weight: Number, x: Symbol, region: Region) -> Method | None:
    law = Beta.guess(symbol(x), log_slope(weight, x, region), 0, 1)
    if law is None or law.a == 1 or law.b - 1 in range(_MOST_MULTIPLIED_OUT + 1):
        return None
    scale = refine(weight * power(symbol(x), 1 - law.a) * power(1 - symbol(x), 1 - law.b), region)
    area = calc("/", calc("*", gamma_of(law.a), gamma_of(law.b)), gamma_of(law.a + law.b))
    method = "since x^m × (1 - x)^n integrates over (0, 1) to m! × n!/(m + n + 1)!"
    is_whole = isinstance(law.a, int) and isinstance(law.b, int)
    return method if is_whole else "by the beta integral", [times(scale, area)]


def _normal_integral(weight: Number, stretch: Stretch, region: Region) -> Method | None:
    x = symbol(stretch.name)
    law = Normal.guess(x, log_slope(weight, stretch.name, region), None, None)
    if law is None:
        return None
    height = calc("/", bell(law, x), call("sqrt", 2 * pi() * law.var))
    scale = refine(divide(weight, law.density(x)), region)
    method = "completing the square, which leaves a normal density with the integral 1"
    return method, [times(scale, _over("integral", height, stretch))]


def _trimmed(weight: Number, stretch: Stretch) -> Stretch:
    """Without first terms that are 0, as their formula may hold the factorial of -1."""
    for _ in range(_MOST_TERMS):
        if not isinstance(stretch.low, int) or substitute(weight, {stretch.name: stretch.low}) != 0:
            break
        stretch = stretch._replace(low=stretch.low + 1)
    return stretch


def _series(term: Number, stretch: Stretch, region: Region) -> Method | None:
    k, low, high, _ = stretch
    if isinstance(low, int) and isinstance(high, int) and 0 < high - low < _MOST_TERMS:
        return "", [added([substitute(term, {k: value}) for value in range(low, high + 1)])]
    if low is None or high is not None:
        return None
    if closed := geometric(term, k, low, region):
        return GEOMETRIC_SERIES, closed
    ratio = _ratio(term, k, region)
    if not has(z := ratio * (symbol(k) + 1 - low), k):
        first, j = substitute(term, {k: low}), symbol(k) - low
        series = _over("series", calc("/", calc("^", z, j), call("factorial", j)), stretch)
        return "by the series for exp", [times(first, series), times(first, call("exp", z))]
    if low == 1 and not has(r := divide(ratio * symbol(k), symbol(k) + 1), k):
        closed = [calc("/", substitute(term, {k: 1}), calc("^", calc("-", 1, r), 2))]
        return "since a + 2 × a × r + 3 × a × r^2 + ... is a/(1 - r)^2", closed
    return None


GEOMETRIC_SERIES = "a geometric series, whose first term a and ratio r give a/(1 - r)"


def _ratio(term: Number, index: Symbol, region: Region) -> Number:
    return refine(divide(substitute(term, {index: symbol(index) + 1}), term), region)


def geometric(term: Number, index: Symbol, first: Number, region: Region) -> list[Calc]:
    """a/(1 - r), if the endless sum of these terms is a geometric series."""
    ratio = _ratio(term, index, region)
    if index in symbols_of([ratio]) or ratio == 1:
        return []
    return [calc("/", substitute(term, {index: first}), calc("-", 1, ratio))]
