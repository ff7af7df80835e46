"""Ask random questions, with numbers or symbols for their parameters, and judge the answers."""

import math
import random
import re
import warnings
from string import Template
from typing import NamedTuple

import sympy
from mpmath import factorial, inf, mpf

import exactprob as ep
from exactprob.errors import ExactProbError, InternalError, OpenSymbolError, UndefinedError

from . import compositions, formulas, functions, laws, structures
from .printing import command_output
from .quadrature import TERMS, UnsureError, integral
from .questions import UNDEFINED

TOPICS = {
    topic.__name__: topic
    for topic in (
        laws.shapes,
        laws.moments,
        laws.divergence,
        formulas.given,
        formulas.joint,
        formulas.joint_counts,
        functions.means_of_one,
        functions.events_of_one,
        functions.means_of_two,
        functions.events_of_two,
        functions.spellings,
        functions.transforms,
        compositions.composed_counts,
        compositions.composed_reals,
        compositions.folds,
        structures.hierarchies,
        structures.normals,
        structures.sums,
        structures.squares,
        structures.samples,
        structures.random_sums,
        structures.stopping_times,
    )
}
VERDICTS = ("right", "unjudged", "refused", "crashed", "wrong")
HELD = (sympy.Integral, sympy.Sum)
POINTS = 6  # at which a formula is evaluated


class Trial(NamedTuple):
    topic: str
    program: str
    verdict: str
    detail: str = ""

    def __str__(self):
        return f"{self.verdict} ({self.topic}): {'; '.join(self.program.splitlines())}\n    {self.detail}"


def trials(count, seed, topic=None, seconds=3):
    names = [topic] if topic else list(TOPICS)
    for index in range(count):
        name = names[index % len(names)]
        rng = random.Random(f"{name} {seed} {index // len(names)}")
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            question = TOPICS[name](rng)
            program, points = _written(question, rng)
            verdict = _judged(program, question, points, seconds)
        yield Trial(name, program, *verdict)


def _written(question, rng):
    """The program, and the values of the parameters at which to judge its answer."""
    values = {name: rng.choice(choices) for name, choices in question.choices.items()}
    share = rng.choice([0, 0.7])
    symbols = {
        name: choices
        for name, choices in question.choices.items()
        if f"${name}" in question.program and rng.random() < share
    }
    words = {name: name if name in symbols else _typed(value) for name, value in values.items()}
    assumed = "".join(f"assume {name} > 0\n" for name in symbols if min(symbols[name]) > 0)
    varied = symbols | question.free
    points = [
        values | {name: rng.choice(choices) for name, choices in varied.items()}
        for _ in range(POINTS)
    ]
    distinct = {tuple(point.values()): point for point in points}
    return assumed + Template(question.program).substitute(words), distinct.values()


def _typed(number):
    return str(number) if number >= 0 and number.denominator == 1 else f"({number})"


def _judged(program, question, points, seconds):
    try:
        answer = ep.solve(program, time_limit=seconds)[-1]
    except ExactProbError as refusal:
        return "crashed" if isinstance(refusal, InternalError) else "refused", str(refusal)
    except Exception as fault:
        return "crashed", repr(fault)
    error = answer.error
    if isinstance(error, InternalError):
        return "crashed", str(error)
    if error and (isinstance(error, OpenSymbolError) or not isinstance(error, UndefinedError)):
        return "refused", str(error)
    verdict = "unjudged", ""
    for point in points:
        try:
            expected = question.oracle(**{name: float(value) for name, value in point.items()})
            if expected is None:
                continue
            found = UNDEFINED if error else _number(program, answer, point)
        except UnsureError:
            continue
        except InternalError as fault:
            return "crashed", str(fault)
        except ExactProbError as refusal:
            return "refused", str(refusal)
        except (TypeError, ValueError, ArithmeticError) as fault:
            return "crashed", f"{answer.value} at {point}: {fault!r}"
        if not _agree(found, expected, question.tolerance):
            place = ", ".join(f"{name} = {value}" for name, value in point.items())
            detail = f"expected {expected}, found {found} at {place}: {error or answer.value}"
            # To give no value where there is one is a refusal, unless it is called undefined.
            return "refused" if math.isnan(found) and not error else "wrong", detail
        verdict = "right", ""
    return verdict


def _agree(found, expected, tolerance):
    if math.isnan(expected):
        return math.isnan(found)
    return math.isclose(found, expected, rel_tol=2e-6, abs_tol=tolerance)


def _number(program, answer, point):
    """The answer at a point. It is UNDEFINED outside the conditions that the answer states."""
    exact = {sympy.Symbol(name): sympy.Rational(value) for name, value in point.items()}
    if any(condition.subs(exact) == sympy.false for condition in answer.conditions):
        return UNDEFINED
    value = sympy.sympify(answer.value)
    if value.free_symbols - set(exact):
        return UNDEFINED
    if value.has(*HELD) and not value.free_symbols:
        return _digits(program)
    value = value.subs(exact)
    if value.has(*HELD):
        value = _approximated(value)
    number = value.evalf(20)
    if number in (sympy.nan, sympy.zoo):
        return UNDEFINED
    number = complex(number)
    return number.real if abs(number.imag) < 1e-12 else UNDEFINED


def _digits(program):
    """The decimal that the command line prints for a value with no closed form."""
    printed = command_output(program, "--digits", "9", "--time-limit", "3")
    decimal = re.search(r"(?:≈|~=) ([-+.\de]+)", printed)
    if not decimal:
        raise ExactProbError(f"no digits: {printed.strip()}")
    return float(decimal[1])


def _approximated(value):
    """The value with a number for each integral and sum in it."""
    parts, numbers = value.atoms(*HELD), {}
    if any(
        held.free_symbols or len(held.limits) > 1 or held.function.has(sympy.Piecewise, *HELD)
        for held in parts
    ):
        raise UnsureError
    for held in parts:
        name, low, high = held.limits[0]
        term = sympy.lambdify(name, held.function, [{"factorial": _factorial}, "mpmath"])
        if isinstance(held, sympy.Integral):
            numbers[held] = integral(
                lambda x, term=term: float(term(mpf(x))), float(low), float(high), range(-12, 13, 3)
            )
            continue
        terms = [term(mpf(k)) for k in range(max(low, -TERMS), min(high, TERMS) + 1)]
        if high > TERMS and abs(terms[-1]) > 1e-14:
            raise UnsureError
        numbers[held] = sum(terms)
    return value.xreplace(sympy.sympify(numbers))


def _factorial(k):
    """As in sympy, 1/(-1)! is 0."""
    return inf if k < 0 and k == int(k) else factorial(k)
