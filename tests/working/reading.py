"""Reading printed working as numbers, by code that shares nothing with the product."""

import functools
import random
import re
from decimal import Decimal

import mpmath
import numpy as np
import sympy
from scipy import special
from scipy.integrate import quad

_RANGE = re.compile(r"(.*) for (\w+) from (.*) to (.*)", re.DOTALL)
_NUMBER = re.compile(r"(?<![\w.])\d+(\.\d+)?")
_LIMITS = re.compile(r"(.*), \((\w+), (.*), (.*)\)", re.DOTALL)
_POINTS = 24
_TERMS = 60
_DIGITS = 7


def _integral(body, low, high):
    if mpmath.isinf(low):
        above = _integral(body, 0, high) if mpmath.isinf(high) else 0
        return above + _integral(lambda x: body(-x), 0 if mpmath.isinf(high) else -high, -low)
    if mpmath.isinf(high):  # on a log scale, since nothing is known of the integrand's own
        return _integral(lambda u: body(low + mpmath.exp(u)) * mpmath.exp(u), -33, 33)
    if low < 0 < high:  # which may be singular there
        return _integral(body, low, 0) + _integral(body, 0, high)
    options = {"epsabs": 0, "epsrel": 1e-8, "limit": 60, "full_output": True}
    return mpmath.mpf(
        quad(lambda x: float(body(mpmath.mpf(x))), float(low), float(high), **options)[0]
    )


def _sum(body, low, high):
    if mpmath.isinf(high):  # a light tail is simply added up, and a heavy one extrapolated
        terms = [body(low + k) for k in range(_TERMS)]
        is_done = abs(terms[-1]) <= 1e-11 * abs(mpmath.fsum(terms))
        return (
            mpmath.fsum(terms) if is_done else mpmath.nsum(body, [low, high], maxterms=2 * _TERMS)
        )
    with mpmath.workdps(15 + max(int(high - low), 0) // 2):  # the terms may alternate
        return mpmath.fsum(body(mpmath.mpf(k)) for k in range(int(low), int(high) + 1))


def _between(body, low, high):
    """At an infinite end or a pole, the value is a limit."""

    def at(end, inward):
        with mpmath.workdps(100):
            if not mpmath.isinf(end):
                return body(end + inward * mpmath.mpf(10) ** -60)
            return body(mpmath.sign(end) * mpmath.mpf(10) ** 40)

    return at(high, -1) - at(low, 1)


FUNCTIONS = {
    "_integral": _integral,
    "_sum": _sum,
    "_between": _between,
    "_number": functools.cache(lambda digits: mpmath.mpf(f"{Decimal(digits):.30e}")),
    "oo": mpmath.inf,
    "pi": mpmath.pi,
    "E": mpmath.e,
    "C": mpmath.binomial,
    "choose": mpmath.binomial,
    "Phi": mpmath.ncdf,
    "Gamma": mpmath.gamma,
    "abs": abs,
    "Abs": abs,
    "InversePhi": lambda p: mpmath.sqrt(2) * mpmath.erfinv(2 * p - 1),
}
for _name in ("exp", "log", "sqrt", "factorial", "binomial", "gamma", "erf", "erfinv", "harmonic"):
    FUNCTIONS[_name] = getattr(mpmath, _name)
for _name in ("sin", "cos", "tan", "asin", "acos", "atan", "floor"):
    FUNCTIONS[_name] = getattr(mpmath, _name)


def _closing(text, start):
    depth = 0
    for place in range(start, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if not depth:
            return place
    raise ValueError(text)


def _ranged(word, text):
    body, letter, low, high = _RANGE.fullmatch(text).groups()
    return f"_{word}(lambda {letter}: {body}, {low}, {high})"


def _with_factorials(text):
    while (end := text.find("!")) > 0:
        if text[end - 1] == ")":
            mirrored = text[:end][::-1].translate(str.maketrans("()", ")("))
            start = end - 1 - _closing(mirrored, 0)
        else:
            start = re.search(r"\w+$", text[:end]).start()
        text = f"{text[:start]}factorial({text[start:end]}){text[end + 1 :]}"
    return text


def as_python(text):
    if text.startswith("["):
        text = f"({text})"
    text = text.replace("([", "between([")
    while starts := list(re.finditer(r"(?<!_)\b(integral|sum|between)\(", text)):
        start = starts[-1]
        end = _closing(text, start.end() - 1)
        piece = text[start.start() : end + 1]
        is_whole = piece == text or start[1] == "between"
        if not is_whole and not _free_letters(piece) and "_" not in piece:  # a constant, read once
            inner = f"({float(value_at(piece, {})):.30f})"
        else:
            inner = _ranged(start[1], text[start.end() : end].replace("[", "(").replace("]", ")"))
        text = text[: start.start()] + inner + text[end + 1 :]
    if found := re.fullmatch(r"derivative\((.*), (\w+)\)", text):
        text = f"_slope(lambda {found[2]}: {found[1]}, {found[2]})"
    text = _with_factorials(text).replace("×", "*").replace("^", "**")
    return _NUMBER.sub(lambda number: f"_number('{number[0]}')", text)


def _letters(text):
    return set(re.findall(r"\b[A-Za-z]\w*\b(?!\()", text)) - {*FUNCTIONS, "for", "from", "to"}


def value_at(text, point):
    while found := list(re.finditer(r"\b(Integral|Sum)\(", text)):  # as sympy spells them
        start = found[-1]
        end = _closing(text, start.end() - 1)
        body, letter, low, high = _LIMITS.fullmatch(text[start.end() : end]).groups()
        ranged = f"{start[1].lower()}({body} for {letter} from {low} to {high})"
        if (
            start[1] == "Integral"
            and body.startswith("Piecewise")
            and _letters(body) <= {letter, "True"}
        ):
            step = sympy.lambdify(sympy.Symbol(letter), sympy.sympify(body), "math")
            ends = (float(value_at(limit, point)) for limit in (low, high))
            ranged = f"{quad(step, *ends, epsabs=1e-13, epsrel=1e-12, limit=200)[0]:.15f}"
        text = text[: start.start()] + ranged + text[end + 1 :]
    if re.search(r"\b(Piecewise|Crossing|CRootOf|betainc\w*|\w+gamma)\(", text):
        names = {name: sympy.Symbol(name) for name in _letters(text) - {"True"}}
        held = sympy.sympify(text, names).subs(
            {names[k]: v for k, v in point.items() if k in names}
        )
        return mpmath.mpmathify(held.evalf(_DIGITS + 3))
    if text.startswith("integral(integral(") and "[" not in text:
        return _on_a_grid(text, point)
    return eval(as_python(text), FUNCTIONS | {"_slope": mpmath.diff} | point)


def _is_triple(text):

    return "integral(integral(integral(" in text


def _on_a_grid(text, point):
    """Nested integrals by the double exponential rule, with an axis of the arrays for each."""
    t, width = np.linspace(-3.6, 3.6, 91 if _is_triple(text) else 601, retstep=True)
    open_ones = []

    def integral(body, low, high):
        shape = (-1, *[1] * len(open_ones))
        u, du = (np.pi / 2 * f(t).reshape(shape) for f in (np.sinh, np.cosh))
        if np.all(np.isinf(low)) and np.all(np.isinf(high)):
            x, dx = np.sinh(u), np.cosh(u)
        elif np.all(np.isinf(high)) or np.all(np.isinf(low)):
            x, dx = low + np.exp(u) if np.all(np.isinf(high)) else high - np.exp(u), np.exp(u)
        else:
            x, dx = low + (high - low) * special.expit(2 * u), (high - low) / 2 / np.cosh(u) ** 2
        open_ones.append(body)
        heights = body(x)
        open_ones.pop()
        return np.nan_to_num(heights * dx * du * width, posinf=0, neginf=0).sum(axis=0)

    names = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "pi", "sin", "cos", "abs")}
    names |= {
        "Phi": special.ndtr,
        "Gamma": special.gamma,
        "factorial": special.factorial,
        "oo": np.inf,
    }
    names |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan}
    names |= {"_integral": integral, "_number": float} | {k: float(v) for k, v in point.items()}
    with np.errstate(all="ignore"):
        return float(eval(as_python(text), names))


def _points(letters):
    """Unremarkable values, since it is not known which letters are counts or probabilities."""
    chance = random.Random(1)
    for attempt in range(_POINTS if letters else 1):
        counts = "ijkmn" if attempt < 3 else [c for c in letters if chance.random() < 0.5]
        yield {
            letter: mpmath.mpf(
                chance.randint(3, 6) * (3 if letter == "n" else 1)
                if letter in counts
                else chance.uniform(0.55, 0.95) / (1, 2, 1, 2, 5000)[attempt % 5]
            )
            for letter in sorted(letters)
        }


def assert_equal(one, other):
    """Two formulas that agree at a point chosen at random are the same formula."""
    if one == other:
        return
    tolerance = 1e-3 if one.startswith("integral(integral(") else 10**-_DIGITS
    for point in _points(_free_letters(one) | _free_letters(other)):
        try:
            a, b = value_at(one, point), value_at(other, point)
        except (ZeroDivisionError, ValueError, OverflowError, TypeError):
            continue
        is_telling = a != 0 or not point or other == "0"
        if is_telling and abs(a - b) <= tolerance * (max(abs(a), abs(b)) if b else 1e-5):
            return
    raise AssertionError(f"{one} is not {other}")


def _free_letters(text):
    return _letters(text) - {
        *re.findall(r" for (\w+) from ", text),
        *re.findall(r", \((\w+), ", text),
    }


def with_solution(text, solution):
    names = "|".join(map(re.escape, sorted(solution, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)({names})(?!\w)", lambda found: f"({solution[found[0]]})", text)


def assert_sound(step):
    """Every equality that a step prints with numbers on both sides."""
    for form in [step["numbers"], *step.get("forms", ())] if "rule" in step else ():
        if " at which " not in form:  # a root that is known only by its equation
            assert_equal(form, step["value"])
    for sides in step.get("equations", ()):
        assert_equal(*(with_solution(side, step["solution"]) for side in sides))
    header = step.get("header", [])
    for row in step.get("rows", ()) if header else ():
        cells = dict(zip(header, row, strict=True))
        for left, right in _WORKED_COLUMNS:
            if {*left, right} <= cells.keys() and all(cells[column] for column in left):
                assert_equal(" × ".join(f"({cells[column]})" for column in left), cells[right])


# Columns of a table whose product is another column.
_WORKED_COLUMNS = [
    (("prior", "likelihood"), "product"),
    (("product",), "probability"),
    (("formula",), "probability"),
    (("ways",), "which is"),
    (("orders",), "which is"),
    (("orders × the chance of each",), "which is"),
    (("independence needs",), "which is"),
]
