"""The Python forms of the laws that are known by formulas. Every call is a fresh draw."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias, cast

from exactprob.errors import MisuseError
from exactprob.model import laws_by_formula
from exactprob.model.expression import Expr, Operand, all_of, as_number, members
from exactprob.model.laws_by_formula import Formulated
from exactprob.model.variables import variable

# An end of a range: a number, an infinite float, or a function of the earlier variables.
SupportEnd: TypeAlias = Operand | Callable[..., Operand]
Ends: TypeAlias = tuple[SupportEnd, SupportEnd]
VariableNames: TypeAlias = Sequence[str] | None


def _draw(law: str, name: str | None, bare: Sequence[Operand], **named: Operand | None) -> Expr:
    given = {key: value for key, value in named.items() if value is not None}
    return variable(laws_by_formula.named_law(law, bare, given), name)


def exponential(
    rate: Operand | None = None, *, mean: Operand | None = None, name: str | None = None
) -> Expr:
    """A waiting time with the density rate * exp(-rate*x). Give its rate, or its mean, 1/rate.

    >>> ep.P(ep.exponential(rate=2) > 1), ep.P(ep.exponential(mean=2) > 1)
    (exp(-2), exp(-1/2))
    """
    return _draw("exponential", name, [], rate=rate, mean=mean)


def normal(
    mean: Operand, *, sd: Operand | None = None, var: Operand | None = None, name: str | None = None
) -> Expr:
    """A normal variable, with its mean and either its standard deviation `sd` or its variance `var`.

    >>> round(float(ep.P(ep.normal(100, sd=15) < 115)), 4)
    0.8413
    """
    return _draw("normal", name, [mean], sd=sd, var=var)


def lognormal(
    mu: Operand, *, sd: Operand | None = None, var: Operand | None = None, name: str | None = None
) -> Expr:
    """A variable whose logarithm is normal. `mu`, and `sd` or `var`, are those of the logarithm.

    >>> ep.E(ep.lognormal(1, sd=2))
    exp(3)
    """
    return _draw("lognormal", name, [mu], sd=sd, var=var)


def gamma(
    shape: Operand,
    *,
    rate: Operand | None = None,
    scale: Operand | None = None,
    name: str | None = None,
) -> Expr:
    """A Gamma variable, with a density in proportion to x**(shape - 1) * exp(-rate*x).

    Give either its rate or its scale, which is 1/rate. For the function, see `Gamma`.

    >>> ep.E(ep.gamma(3, rate=2)), ep.E(ep.gamma(3, scale=2))
    (Fraction(3, 2), Fraction(6, 1))
    """
    return _draw("gamma", name, [shape], rate=rate, scale=scale)


def chi_squared(df: Operand, *, name: str | None = None) -> Expr:
    """The sum of the squares of `df` independent standard normal variables.

    >>> ep.Var(ep.chi_squared(3))
    Fraction(6, 1)
    """
    return _draw("chi_squared", name, [df])


def student_t(df: Operand, *, name: str | None = None) -> Expr:
    """Student's t, with `df` degrees of freedom.

    >>> ep.Var(ep.student_t(5))
    Fraction(5, 3)
    """
    return _draw("student_t", name, [df])


def fisher_f(m: Operand, n: Operand, *, name: str | None = None) -> Expr:
    """Fisher's F, with m degrees of freedom in the numerator and n in the denominator.

    >>> ep.E(ep.fisher_f(4, 6))
    Fraction(3, 2)
    """
    return _draw("fisher_f", name, [m, n])


def cauchy(centre: Operand, scale: Operand, *, name: str | None = None) -> Expr:
    """A Cauchy variable. Its quartiles are centre - scale and centre + scale.

    >>> ep.P(ep.cauchy(0, 2) > 2)
    Fraction(1, 4)
    """
    return _draw("cauchy", name, [centre, scale])


def laplace(centre: Operand, scale: Operand, *, name: str | None = None) -> Expr:
    """A variable with the density exp(-|x - centre|/scale)/(2*scale).

    >>> ep.Var(ep.laplace(0, 3))
    Fraction(18, 1)
    """
    return _draw("laplace", name, [centre, scale])


def logistic(centre: Operand, scale: Operand, *, name: str | None = None) -> Expr:
    """A variable with the cdf 1/(1 + exp(-(x - centre)/scale)).

    >>> ep.P(ep.logistic(0, 1) <= ep.log(3))
    Fraction(3, 4)
    """
    return _draw("logistic", name, [centre, scale])


def pareto(minimum: Operand, shape: Operand, *, name: str | None = None) -> Expr:
    """A Pareto variable: at least `minimum`, and above x with probability (minimum/x)**shape.

    >>> ep.P(ep.pareto(1, 3) > 2)
    Fraction(1, 8)
    """
    return _draw("pareto", name, [minimum, shape])


def weibull(shape: Operand, scale: Operand, *, name: str | None = None) -> Expr:
    """A Weibull variable: positive, and above x with probability exp(-(x/scale)**shape).

    >>> ep.P(ep.weibull(2, 3) > 6)
    exp(-4)
    """
    return _draw("weibull", name, [shape, scale])


def rayleigh(scale: Operand, *, name: str | None = None) -> Expr:
    """A Rayleigh variable: positive, and above x with probability exp(-x**2/(2*scale**2)).

    >>> ep.P(ep.rayleigh(1) > 2)
    exp(-2)
    """
    return _draw("rayleigh", name, [scale])


def triangular(low: Operand, peak: Operand, high: Operand, *, name: str | None = None) -> Expr:
    """A variable whose density rises in a line from low to the peak, and falls to high.

    >>> ep.P(ep.triangular(0, 1, 4) < 1)
    Fraction(1, 4)
    """
    return _draw("triangular", name, [low, peak, high])


def multinormal(
    means: Sequence[Operand], *, cov: Sequence[Sequence[Operand]], names: VariableNames = None
) -> tuple[Expr, ...]:
    """Jointly normal variables, from their means and the rows of their covariance matrix.

    >>> x, y = ep.multinormal([0, 0], cov=[[4, 1], [1, 9]])
    >>> ep.Var(x + y)
    Fraction(15, 1)
    """
    return _each_named(members(laws_by_formula.multivariate_normal(means, cov)) or (), names)


def dirichlet(*shapes: Operand, names: VariableNames = None) -> tuple[Expr, ...]:
    """Random shares that total 1, with a Dirichlet law. Their means are in proportion to the shapes.

    >>> x, y, z = ep.dirichlet(1, 2, 3)
    >>> ep.E(y)
    Fraction(1, 3)
    """
    drawn = variable(laws_by_formula.dirichlet_law(shapes))
    return _each_named(laws_by_formula.members_of(drawn, len(shapes)), names)


def density(
    formula: Callable[[Expr], Operand],
    ends: Ends,
    *,
    normalise: bool = False,
    name: str | None = None,
) -> Expr:
    """A continuous variable with this density between two ends.

    An end may be `math.inf`. With `normalise`, the formula is scaled so that its integral is 1.

    >>> ep.E(ep.density(lambda x: 2 * x, (0, 1)))
    Fraction(2, 3)
    """
    return variable(_law("density", formula, [ends], normalise), name)


def mass(
    formula: Callable[[Expr], Operand],
    ends: Ends,
    *,
    normalise: bool = False,
    name: str | None = None,
) -> Expr:
    """A whole number between two ends, both included, with this probability mass function.

    An end may be `math.inf`. With `normalise`, the formula is scaled so that it totals 1.

    >>> ep.E(ep.mass(lambda k: k / 10, (1, 4)))
    Fraction(3, 1)
    """
    return variable(_law("mass", formula, [ends], normalise), name)


def cdf(
    formula: Callable[[Expr], Operand],
    ends: Ends,
    *,
    normalise: bool = False,
    name: str | None = None,
) -> Expr:
    """A variable with this cumulative distribution function, P(X <= x), between two ends.

    A jump is a value with a probability of its own.

    >>> ep.E(ep.cdf(lambda x: x**3, (0, 1)))
    Fraction(3, 4)
    """
    return variable(_law("cdf", formula, [ends], normalise), name)


def joint_density(
    formula: Callable[..., Operand],
    *ends: Ends,
    normalise: bool = False,
    names: VariableNames = None,
) -> tuple[Expr, ...]:
    """Variables with this joint density, and a pair of ends for each.

    An end may be a function of all the earlier variables, as on this triangle.

    >>> x, y = ep.joint_density(lambda x, y: 24 * x * y, (0, 1), (0, lambda x: 1 - x))
    >>> ep.E(x)
    Fraction(2, 5)
    """
    return _jointly(_law("density", formula, ends, normalise), len(ends), names)


def joint_mass(
    formula: Callable[..., Operand],
    *ends: Ends,
    normalise: bool = False,
    names: VariableNames = None,
) -> tuple[Expr, ...]:
    """Whole numbers with this joint mass function. The ends are as for `joint_density`.

    >>> x, y = ep.joint_mass(lambda x, y: (x + y) / 12, (1, 2), (1, 2))
    >>> ep.P(x == 1)
    Fraction(5, 12)
    """
    return _jointly(_law("mass", formula, ends, normalise), len(ends), names)


def _jointly(law: Expr, size: int, names: VariableNames) -> tuple[Expr, ...]:
    drawn = variable(law)
    return _each_named(laws_by_formula.members_of(drawn, size) if size > 1 else [drawn], names)


def _each_named(parts: Sequence[Expr], names: VariableNames) -> tuple[Expr, ...]:
    if names is None:
        return tuple(parts)
    if len(names) != len(parts):
        raise MisuseError(f"there are {len(parts)} variables, but {len(names)} names")
    return tuple(map(variable, parts, names))


def _law(
    kind: Formulated, formula: Callable[..., Operand], ranges: Sequence[Ends], normalise: bool
) -> Expr:
    are_pairs = all(isinstance(ends, tuple | list) and len(ends) == 2 for ends in ranges)
    names = list(inspect.signature(formula).parameters) if callable(formula) else []
    if not (ranges and are_pairs) or len(names) < len(ranges):
        raise MisuseError(
            f"a {kind} takes a function, and then the two ends of each of its variables, "
            f"as in {kind}(lambda x: ..., (0, 1))"
        )
    names = names[: len(ranges)]

    def scaled(*values: Expr) -> tuple[Expr, Expr]:
        *point, factor = values
        return factor * as_number(formula(*point)), _support(point, ranges)

    factor = as_number(1)
    if normalise:
        factor = laws_by_formula.normalised(
            laws_by_formula.normaliser(kind, names, "factor", scaled)
        )
    return laws_by_formula.given_law(kind, names, lambda *point: scaled(*point, factor))


def _support(point: Sequence[Expr], ranges: Sequence[Ends]) -> Expr:
    bounds = []
    for index, (value, ends) in enumerate(zip(point, ranges, strict=True)):
        low, high = (_end_at(end, point[:index]) for end in ends)
        if not _is_infinite(low, -math.inf):
            bounds.append(value >= low)
        if not _is_infinite(high, math.inf):
            bounds.append(value <= high)
    return all_of(bounds)


def _is_infinite(end: Operand, infinity: float) -> bool:
    return not isinstance(end, Expr) and bool(end == infinity)


def _end_at(end: SupportEnd, earlier: Sequence[Expr]) -> Operand:
    # A sympy symbol can be called too, but it is a number.
    if callable(end) and not hasattr(end, "free_symbols"):
        return end(*earlier)
    return cast("Operand", end)
