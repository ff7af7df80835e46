"""Latent symbols: each stands for a value that is left open, and is averaged out at the end."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import (
    RELATIONS,
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
)
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    Sympy,
    collect,
    divide,
    has,
    symbol,
    symbols_of,
    without,
)
from exactprob.algebra.gamma import whole
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.powers import Exp, Power, power
from exactprob.algebra.refining import refine
from exactprob.algebra.writing import as_sympy
from exactprob.errors import InfiniteError, OpenSymbolError, OutOfReachError
from exactprob.inference.lowering.betas import beta_mean
from exactprob.inference.lowering.polytopes import Polytope
from exactprob.model.expression import MOST_LISTED


class Latent(NamedTuple):
    owner: str  # the variable, for messages
    moment: Callable[[int, Number], Number]  # E(T^order * base^T)
    facts: Sequence[Truth] = ()  # what is known of a whole number
    size: int = 0  # how many values it has, if that is a known number
    shapes: tuple[Number, Number] | None = None  # of a Beta distribution, if it is continuous
    has_open_end: bool = False  # whether its last value is a symbol


class Latents(Domain):
    """The question's domain, together with its latent symbols and one region of the continuous ones."""

    def __init__(self, base: Domain) -> None:
        self.base = base
        self.latents: dict[Sympy, Latent] = {}
        self.periodic: set[object] = set()  # such chains, of those whose long run is asked about
        self.sides: Sequence[Number] = ()
        self._polytopes: dict[tuple[Sympy, ...], Polytope] = {}

    def enter(self, sides: Sequence[Number]) -> None:
        self.sides, self._polytopes = sides, {}

    def fresh(self, build: Callable[[Formula], Latent], whole: bool = True) -> Formula:
        value = symbol(Dummy("count" if whole else "value"))
        self.latents[value.atoms[0]] = build(value)
        return value

    def among(self, *values: object) -> list[Sympy]:
        return [name for name in self.latents if name in symbols_of(values)]

    def is_continuous(self, *values: object) -> bool:
        return any(self.latents[name].shapes for name in self.among(*values))

    def narrow(self, truth: Truth) -> None:
        for condition in conjuncts(truth):
            names = self.among(*formulas_in(condition))
            if not names:
                self.base.narrow(condition)
            elif isinstance(condition, Sign) and self.decide(condition) is not True:
                owner = self.latents[names[0]].owner
                raise OpenSymbolError(
                    f"{owner} can be out of range for a distribution that uses it",
                    condition=condition,
                )

    def nonzero(self, value: Number) -> None:
        if not self.among(value):
            self.base.nonzero(value)

    def suppose(self, truth: Truth) -> None:
        if self.among(*formulas_in(truth)):
            self.narrow(truth)
        else:
            self.base.suppose(truth)

    def suppose_whole(self, value: Formula) -> None:
        self.base.suppose_whole(value)

    def must_choose(self, *values: object) -> bool:
        return bool(self.among(*values))

    def decide(self, truth: Truth) -> bool | None:
        names = self.among(*formulas_in(truth))
        if not names:
            return self.base.decide(truth)
        if not any(self.latents[name].shapes for name in names):
            facts: list[Truth] = []
            named = symbols_of(formulas_in(truth))
            for name in reversed(self.latents):  # a later one's facts may name an earlier one
                if name in named:
                    facts += self.latents[name].facts
                    named |= symbols_of(formulas_in(every(self.latents[name].facts)))
            return Domain([*self.base.about(named), *facts]).decide(truth)
        if not isinstance(truth, Sign) or self.crossing(truth) is not None:
            return None
        value: Number = truth.formula
        for factor in self._factors(
            truth.formula
        ):  # each keeps one sign here, so put that in its place
            sign = min(self._polytope(factor).signs(factor), default=1)
            value, times = without(value, factor)
            value *= sign ** abs(times)
        return bool(RELATIONS[truth.relation](self.sign(value), 0))

    def crossing(self, truth: Truth) -> Number | None:
        """A hyperplane along which this region must be cut before the condition is settled."""
        for factor in (f for formula in formulas_in(truth) for f in self._factors(formula)):
            if len(self._polytope(factor).signs(factor)) > 1:
                return factor
        return None

    def _factors(self, value: Formula) -> list[Formula]:
        parts = (value.numerator, value.denominator)
        factors = [
            f
            for part in parts
            if isinstance(part, Formula)
            for f in part.factors()
            if self.among(f)
        ]
        for factor in factors:
            names = self.among(factor)
            straight = all(a in names or not self.among(symbol(a)) for a in factor.atoms)
            if not (
                straight
                and all(self.latents[n].shapes for n in names)
                and max(map(sum, collect(factor, names))) == 1
            ):
                raise self.refusal(names, "a comparison has to be linear in continuous variables")
        return factors

    def sign(self, value: Number) -> int:
        if not isinstance(value, Formula):
            return (value > 0) - (value < 0)
        for sign, relation in ((0, "="), (1, ">="), (-1, "<=")):
            if self.decide(compare(value, relation)):
                return sign
        condition = compare(value, ">=")
        raise OpenSymbolError(
            f"the answer turns on whether {as_sympy(condition)}; settle that with `assume`",
            condition=condition,
        )

    def _polytope(self, *more: Number) -> Polytope:
        names = tuple(self.among(*self.sides, *more))
        if names not in self._polytopes:
            self._polytopes[names] = Polytope(names, self.sides, self.sign)
        return self._polytopes[names]

    def refusal(self, names: Sequence[Sympy], why: str) -> OutOfReachError:
        owners = " and ".join(dict.fromkeys(self.latents[name].owner for name in names))
        size = max(self.latents[name].size for name in names)
        what, remedy = "this would list {} values", "ask for a mean, or about a single comparison"
        limits.require(size, MOST_LISTED, what, remedy)
        return OutOfReachError(f"no exact answer is within reach for this use of {owners}: {why}")

    def average(self, value: Number) -> Number:
        """The mean over every latent symbol, counting the continuous ones only in this region."""
        cut = self.among(*self.sides)
        for name in reversed(self.latents):  # a later one's moments may hold an earlier one
            if name not in cut and name in symbols_of([value]):
                value = self._averaged(value, name)
        if not cut:
            return self._without_zero_powers(value)
        for name in cut:
            self._terms(value, name, exponentials=False)
            value = value * self._density(name)
        return self._polytope().integral(value)

    def _without_zero_powers(self, value: Number) -> Number:
        """A fair coin's (1 - 2p)^n is 0^n, which is just 0."""
        return refine(value, self.base)

    def _averaged(self, value: Number, name: Sympy) -> Number:
        latent = self.latents[name]
        a, b = map(whole, latent.shapes) if latent.shapes else (None, None)
        if a and b and isinstance(value, Formula) and not value.is_plain:
            mean = beta_mean(value, name, a, b, self)
            if mean is not None:
                return mean
        terms = self._terms(value, name, exponentials=not latent.shapes)
        return sum(_weighed(c, latent, *growth) for growth, c in terms.items())

    def _terms(
        self, value: Number, name: Sympy, exponentials: bool
    ) -> dict[tuple[int, Number], Number]:
        """The value as a sum of coefficient * T^order * base^T."""
        atoms = (
            [a for a in value.atoms if has(symbol(a), name)] if isinstance(value, Formula) else []
        )
        bases = [
            None if atom == name else _base(atom, name) if exponentials else 0 for atom in atoms
        ]
        top, bottom = (collect(part, atoms) for part in (value.numerator, value.denominator))
        (below, divisor), *others = bottom.items()
        if others or 0 in bases or (None in bases and below[bases.index(None)]):
            raise self.refusal(
                [name],
                "its mean is known only for polynomials in it, of a fixed degree"
                + " and powers such as 2^X" * exponentials,
            )
        terms: dict[tuple[int, Number], Number] = {}
        for powers, coefficient in top.items():
            order = powers[bases.index(None)] if None in bases else 0
            base = math.prod(
                [
                    power(b, p - q)
                    for b, p, q in zip(bases, powers, below, strict=True)
                    if b is not None
                ]
            )
            terms[order, base] = terms.get((order, base), 0) + divide(coefficient, divisor)
        return terms

    def _density(self, name: Sympy) -> Number:
        a, b = (whole(shape) for shape in self.latents[name].shapes or ())
        if a is None or b is None:
            raise self.refusal(
                [name], "a Beta distribution can be compared only if its shapes are whole"
            )
        return a * math.comb(a + b - 1, a) * symbol(name) ** (a - 1) * (1 - symbol(name)) ** (b - 1)


def _weighed(coefficient: Number, latent: Latent, order: int, base: Number) -> Number:
    try:
        return coefficient * latent.moment(order, base) if order or base != 1 else coefficient
    except ZeroDivisionError:
        raise OutOfReachError("this mean has no single formula; give its symbols values") from None
    except InfiniteError:
        if compare(coefficient, ">") is True:
            raise
        raise OutOfReachError("this mean has an infinite part that may be negative") from None


def _base(atom: Sympy, name: Sympy) -> Number:
    """b if the atom is b^name, and otherwise 0."""
    if not isinstance(atom, Exp | Power) or has(atom.exponent / symbol(name), name):
        return 0
    return 0 if isinstance(atom, Power) and has(atom.base, name) else atom.at({name: 1})
