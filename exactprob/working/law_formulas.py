"""The named laws as a textbook states them: their parameters, their mass and their moments."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactprob.algebra.formula import Formula, Number, divide, symbols_of
from exactprob.algebra.powers import exp, pi, power, sqrt
from exactprob.calculus.families import Family
from exactprob.laws.continuous import Beta, Exponential, GammaLaw, LogNormal, Normal, Uniform
from exactprob.laws.discrete import Binomial, Geometric, Integers, NegativeBinomial, Poisson
from exactprob.model.closed_forms import ByFormula
from exactprob.model.expression import TRUE, Expr
from exactprob.model.laws import Law
from exactprob.results.working import (
    Calc,
    Premise,
    Step,
    calc,
    call,
    say,
    signed_sum,
    times,
)
from exactprob.working.anatomy import UnsuitedError, number_of, require
from exactprob.working.wording import said

Moment = tuple[str, Any]  # a formula in letters, and the same with the numbers in
_MOST_TRIALS = 5000


@dataclass(frozen=True)
class KnownLaw:
    title: Sequence[Any]  # the words and numbers after "X is"
    family: Family | None = None
    mass: Callable[[Any], Any] | None = None
    ends: tuple[Number, Number | None] = (0, None)  # of a count
    mean: Moment | None = None
    variance: Moment | None = None
    reason: Sequence[Any] = ()
    earlier: Sequence[Step] = ()
    density: Callable[[Formula], Any] | None = None  # with its constant not yet worked out

    def stated(self, quantity: Expr, given: Expr) -> list[Step]:
        start = [] if given is TRUE else [f"Given {said(given)}, "]
        subject = [said(quantity), *self.reason, ", so it"] if self.reason else [said(quantity)]
        words = [*start, *subject, " is ", *self.title, "."]
        return [*self.earlier, say(*words) if start else Premise(words)]


def lettered(letter: str, value: Number) -> list[Any]:
    """A parameter under its usual letter, unless it has letters of the user's own."""
    return [value] if symbols_of([value]) else [f"{letter} = ", value]


def binomial(n: Number, p: Number) -> KnownLaw:
    return KnownLaw(
        [
            "binomial, with ",
            *lettered("n", n),
            " trials, each with probability ",
            *lettered("p", p),
        ],
        Binomial(n, p),
        lambda k: calc("*", calc("choose", n, k), calc("^", p, k), calc("^", 1 - p, n - k)),
        (0, n),
        ("n × p", calc("*", n, p)),
        ("n × p × (1 - p)", calc("*", n, p, 1 - p)),
    )


def hypergeometric(n: Number, marked: Number, total: Number, kind: str | None = None) -> KnownLaw:
    def mass(k: Number) -> Any:
        ways = calc("*", calc("choose", marked, k), calc("choose", total - marked, n - k))
        return calc("/", ways, calc("choose", total, n))

    share, rest = calc("/", marked, total), calc("/", total - marked, total)
    is_plain = all(isinstance(size, int) for size in (n, marked, total))
    sizes: list[Any] = [n, marked, n - total + marked]
    return KnownLaw(
        [
            "hypergeometric: ",
            *lettered("n", n),
            " are drawn from ",
            *lettered("N", total),
            ", of which ",
            *lettered("K", marked),
            f" are {kind}" if kind else " are of the kind that is counted",
        ],
        None,
        mass,
        (max(0, sizes[2]), min(sizes[:2])) if is_plain else (0, n),
        ("n × K/N", calc("*", n, share)),
        (
            "n × (K/N) × (1 - K/N) × (N - n)/(N - 1)",
            calc("*", n, share, rest, calc("/", total - n, total - 1)),
        ),
    )


def waiting(r: Number, p: Number) -> KnownLaw:
    if r == 1:
        return KnownLaw(
            ["geometric, with success probability ", *lettered("p", p)],
            NegativeBinomial(1, p),
            lambda k: calc("*", calc("^", 1 - p, k - 1), p),
            (1, None),
            ("1/p", calc("/", 1, p)),
            ("(1 - p)/p^2", calc("/", 1 - p, calc("^", p, 2))),
        )
    return KnownLaw(
        [
            "negative binomial: the trials up to success number ",
            *lettered("r", r),
            ", with success probability ",
            *lettered("p", p),
        ],
        NegativeBinomial(r, p),
        lambda k: calc("*", calc("choose", k - 1, r - 1), calc("^", p, r), calc("^", 1 - p, k - r)),
        (r, None),
        ("r/p", calc("/", r, p)),
        ("r × (1 - p)/p^2", calc("/", calc("*", r, 1 - p), calc("^", p, 2))),
    )


def largest(r: Number, total: Number) -> KnownLaw:
    spread = calc("/", calc("*", r, total - r, total + 1), calc("*", calc("^", r + 1, 2), r + 2))
    return KnownLaw(
        [
            "the largest of ",
            *lettered("r", r),
            " different numbers from 1 to ",
            *lettered("N", total),
            ". It is k when the others are among the k - 1 below",
        ],
        None,
        lambda k: calc("/", calc("choose", k - 1, r - 1), calc("choose", total, r)),
        (r, total),
        ("r × (N + 1)/(r + 1)", calc("/", calc("*", r, total + 1), r + 1)),
        ("r × (N - r) × (N + 1)/((r + 1)^2 × (r + 2))", spread),
    )


def described(family: Family) -> KnownLaw:
    match family:
        case Binomial(n, p):
            return binomial(n, p)
        case Geometric() | NegativeBinomial():
            return waiting(family.successes, family.p)
        case Poisson(m):
            return KnownLaw(
                ["Poisson, with mean ", *lettered("λ", m)],
                family,
                lambda k: calc(
                    "/", calc("*", call("exp", -m), calc("^", m, k)), call("factorial", k)
                ),
                mean=("λ", m),
                variance=("λ", m),
            )
        case Integers(a, b):
            return KnownLaw(
                [
                    "equally likely to be any whole number from ",
                    *lettered("a", a),
                    " to ",
                    *lettered("b", b),
                ],
                family,
                ends=(a, b),
                mean=("(a + b)/2", calc("/", calc("+", a, b), 2)),
                variance=(
                    "((b - a + 1)^2 - 1)/12",
                    calc("/", calc("-", calc("^", b - a + 1, 2), 1), 12),
                ),
            )
    return _continuous(family)


def gamma_of(shape: Number) -> Calc:
    return call("factorial", shape - 1) if isinstance(shape, int) else call("Gamma", shape)


def bell(law: Normal, x: Formula) -> Calc:
    """The normal density, without its constant."""
    is_shifted = law.mean != 0 and not isinstance(law.mean, Formula)
    square = calc(
        "/",
        calc("^", signed_sum([(1, x), (-law.mean, None)]) if is_shifted else x - law.mean, 2),
        2 * law.var,
    )
    return call("exp", Calc("negative", (square,)))


def _continuous(family: Family) -> KnownLaw:
    law = KnownLaw([], family)
    mean: Moment
    variance: Moment
    match family:
        case Normal(m, v):
            title = ["normal, with mean ", *lettered("μ", m), " and variance ", *lettered("σ^2", v)]
            if isinstance(sd := sqrt(v), int | Fraction) and sd != 1:
                title += [" (σ = ", sd, ")"]
            return replace(
                law,
                title=["standard normal"] if (m, v) == (0, 1) else title,
                mean=("μ", m),
                variance=("σ^2", v),
                density=lambda x: calc("/", bell(family, x), call("sqrt", times(2, pi(), v))),
            )
        case LogNormal(m, v):
            title = ["lognormal: its logarithm is ", *_continuous(Normal(m, v)).title]
            mean = "exp(μ + σ^2/2)", call("exp", calc("+", m, calc("/", v, 2)))
            grown = call("exp", calc("+", calc("*", 2, m), v))
            variance = (
                "(exp(σ^2) - 1) × exp(2 × μ + σ^2)",
                calc("*", calc("-", call("exp", v), 1), grown),
            )
        case Uniform(a, b):
            title = ["uniform, from ", *lettered("a", a), " to ", *lettered("b", b)]
            mean = "(a + b)/2", calc("/", calc("+", a, b), 2)
            variance = "(b - a)^2/12", calc("/", calc("^", calc("-", b, a), 2), 12)
        case GammaLaw(shape=1, rate=rate) | Exponential(shape=1, rate=rate):
            title = ["exponential, with rate ", *lettered("λ", rate)]
            if isinstance(rate, Fraction) and rate < 1:
                title += [" (mean ", 1 / rate, ")"]
            mean, variance = (
                ("1/λ", calc("/", 1, rate)),
                ("1/λ^2", calc("/", 1, calc("^", rate, 2))),
            )
            if isinstance(rate, Fraction) and rate.numerator == 1:
                mean, variance = (
                    ("1/λ", rate.denominator),
                    ("1/λ^2", calc("^", rate.denominator, 2)),
                )
        case GammaLaw(shape=a, rate=rate):
            title = ["gamma, with shape ", *lettered("α", a), " and rate ", *lettered("λ", rate)]
            scale = calc("/", calc("^", rate, a), gamma_of(a))
            law = replace(law, density=lambda x: calc("*", scale, power(x, a - 1), exp(-rate * x)))
            mean, variance = (
                ("α/λ", calc("/", a, rate)),
                ("α/λ^2", calc("/", a, calc("^", rate, 2))),
            )
        case Beta(a, b):
            title = ["beta, with ", *lettered("a", a), " and ", *lettered("b", b)]
            scale = calc("/", gamma_of(a + b), calc("*", gamma_of(a), gamma_of(b)))
            law = replace(law, density=lambda x: times(scale, power(x, a - 1), power(1 - x, b - 1)))
            mean = "a/(a + b)", calc("/", a, calc("+", a, b))
            below = calc("*", calc("^", a + b, 2), a + b + 1)
            variance = "a × b/((a + b)^2 × (a + b + 1))", calc("/", calc("*", a, b), below)
        case _:
            raise UnsuitedError("this law has no formulas that a reader would know")
    return replace(law, title=title, mean=mean, variance=variance)


def family_of(law: Expr) -> Family:
    value = number_of(law)
    if isinstance(value, Law):
        require(len(value.states) <= _MOST_TRIALS + 1)
        return listed_family(value.states, [p for _, p in value.chances()])
    require(isinstance(value, ByFormula) and not value.atoms)
    family: Family = value.family
    return family


def listed_family(states: Sequence[Any], chances: Sequence[Number]) -> Family:
    """The chances need only be in the right proportions."""
    n = len(states) - 1
    require(2 <= n <= _MOST_TRIALS and all(type(state) is int for state in states))
    require(list(states) == list(range(states[0], states[0] + n + 1)))
    if len(set(chances)) == 1:
        return Integers(states[0], states[-1])
    require(states[0] == 0 and chances[0] != 0 and chances[1] != 0)
    p = divide(chances[1], chances[1] + n * chances[0])
    up, down = (p.numerator, p.denominator - p.numerator) if isinstance(p, Fraction) else (p, 1 - p)
    pairs = enumerate(itertools.pairwise(chances))
    require(
        all(after * ((k + 1) * down) == before * ((n - k) * up) for k, (before, after) in pairs)
    )
    return Binomial(n, p)
