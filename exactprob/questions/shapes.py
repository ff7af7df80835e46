"""A whole law as a formula: its density, its cdf, its mass function, its generating function."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from exactprob.algebra.branches import cases_of, piecewise
from exactprob.algebra.conditions import (
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    every,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import NumberLike, exact, spell_plainly
from exactprob.algebra.formula import Formula, Number, Symbol, symbol
from exactprob.algebra.inequalities import bound_in
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces, plainest
from exactprob.algebra.summands import substitute
from exactprob.calculus.regions import Region
from exactprob.errors import MisuseError, NotRealError, UndefinedError
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import averages
from exactprob.model.expression import Expr, Operand, as_number, constant
from exactprob.model.functions import exp
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.measures import Given, Mean, Prob, as_condition
from exactprob.questions.base import AboutVariables, bar
from exactprob.results.kinds import Result, Shape


def letters(wanted: str, knowledge: Knowledge, parts: Sequence[Expr]) -> Iterator[Symbol]:
    """Symbols with these names if they are free, and otherwise with others."""
    taken = {*knowledge.symbols, *map(str, symbols_in(parts))}
    spare = (f"{wanted[0]}{number}" for number in range(1, 1000))
    for name in (*wanted, *spare):
        if name not in taken:
            yield from symbol(name).symbols


class _Shape(AboutVariables):
    word: ClassVar[str]

    def __init__(self, value: Operand, *, given: Given = None) -> None:
        self._fill(targets=(as_number(value),), given=as_condition(given))

    def __repr__(self) -> str:
        return f"{self.word}({', '.join(map(repr, self.targets))}{bar(self.given)})"

    def _letter(self, wanted: str, knowledge: Knowledge) -> Symbol:
        return next(letters(wanted, knowledge, self.expressions()))


class Density(_Shape):
    """The density of a continuous value, or of several jointly: a formula in x, or `at` a point.

    >>> ep.ask(ep.Density(ep.real(0, 1) + ep.real(0, 1), at=0.5)).value
    Fraction(1, 2)
    """

    word = "density"
    at: Number | None

    def __init__(
        self, *values: Operand, at: NumberLike | Formula | None = None, given: Given = None
    ) -> None:
        targets = tuple(map(as_number, values))
        if not targets or any(not target.flags for target in targets):
            raise MisuseError(
                "a density is of random values; for one point, write Density(x, at=1)"
            )
        point = None if at is None else exact(at)
        self._fill(targets=targets, given=as_condition(given), at=point)

    def __repr__(self) -> str:
        if self.at is None:
            return super().__repr__()
        return f"density({self.targets[0]!r} = {self.at}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        *targets, given = settled(self.expressions(), ledger)
        spelled = "xtuv" if len(targets) == 1 else "xyzuvw"
        names = [
            n
            for n, _ in zip(letters(spelled, knowledge, self.expressions()), targets, strict=False)
        ]
        found = density(targets, given, names, ledger)
        if self.at is not None:
            return Shape(in_pieces(_at(found, names[0], self.at), ledger.domain), "density", ())
        result = Shape(found, "density", tuple(names))
        return (
            result.noting(*named(found, targets[0], given, names[0], ledger.domain))
            if len(names) == 1
            else result
        )


def density(
    targets: Sequence[Expr], given: Expr, names: Sequence[Symbol], ledger: Ledger
) -> Number:
    posterior = averages.Posterior(targets, evidence(given), ledger)
    pieces = [c for c in cases_of(posterior.density(list(map(symbol, names)), names)) if c[1] != 0]
    closed = [(_closed_below(guard, names[-1], value), value) for guard, value in pieces]
    elsewhere = plainest(negate(some(guard for guard, _ in closed)), ledger.domain)
    return piecewise([*closed, (elsewhere, 0)])


def _closed_below(guard: Truth, x: Symbol, value: Number) -> Truth:
    """A single point does not matter to a density, so each piece is given its lower end."""
    if isinstance(guard, Junction):
        return (every if guard.every else some)(
            _closed_below(part, x, value) for part in guard.parts
        )
    if isinstance(guard, Sign) and (bound := bound_in(guard, x)):
        try:
            substitute(value, {x: bound[1]})
        except (ZeroDivisionError, NotRealError):
            return guard
        relation = {">": ">=", "<=": "<"}.get(bound[0], bound[0])
        return relation == "!=" or compare(symbol(x), relation, bound[1])
    return guard


def _at(density: Number, x: Symbol, point: Number) -> Number:
    """At the upper end of its range, a density is taken from below."""
    try:
        found = substitute(density, {x: point})
        for guard, value in cases_of(density) if found == 0 else ():
            if truth_at(_closure(guard), {x: point}) is True and value != 0:
                return substitute(value, {x: point})
    except ZeroDivisionError:
        raise UndefinedError(f"the density has no finite value at {spell_plainly(point)}") from None
    return found


def _closure(guard: Truth) -> Truth:
    if isinstance(guard, Junction):
        return (every if guard.every else some)(map(_closure, guard.parts))
    is_strict = isinstance(guard, Sign) and guard.relation in ("<", ">")
    return (
        Sign(guard.formula, guard.relation + "=")
        if is_strict and isinstance(guard, Sign)
        else guard
    )


def named(formula: Number, target: Expr, given: Expr, x: Symbol, domain: Domain) -> list[str]:
    """A note on which named law has this density or mass function, if any has."""
    from exactprob.laws.recognition import named_law  # a finite question need not load it

    law = named_law(formula, x, Region(domain.constraints, [] if domain.is_count(x) else [x]))
    if law is None:
        return []
    name, parameters = law.described()
    texts = [
        spell_plainly(value) if key.isdigit() or key in "[]" else f"{key} = {spell_plainly(value)}"
        for key, value in parameters.items()
    ]
    inside = f"[{', '.join(texts)}]" if "[" in parameters else ", ".join(texts)
    condition = f"given {given!r}, " if given.flags else ""
    return [f"{condition}{target!r} is {name}({inside})"]


def mass_formula(target: Expr, given: Expr, knowledge: Knowledge, ledger: Ledger) -> Result:
    """P(N = k), for a count with too many values to list."""
    k = next(letters("kjim", knowledge, [target, given]))
    ledger.narrow(Whole(symbol(k)))
    found = evaluate(Prob(target == constant(symbol(k)), given), ledger)
    result = Shape(found, "mass", (k,), notes=[f"the probability that {target!r} = {k}"])
    return result.noting(*named(found, target, given, k, ledger.domain))


class Cdf(_Shape):
    """The cumulative distribution function P(value <= x), as a formula in x.

    >>> larger = ep.maximum(ep.real(0, 1), ep.real(0, 1))
    >>> ep.ask(ep.Cdf(larger)).at({"x": 0.5})
    Fraction(1, 4)
    """

    word = "cdf"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        x = self._letter("xtuv", knowledge)
        below = Prob(self.targets[0] <= constant(symbol(x)), self.given)
        return Shape(evaluate(below, ledger), "cdf", (x,))


class Mgf(_Shape):
    """The moment generating function E(exp(t*value)), as a formula in t, and where it is finite.

    >>> ep.ask(ep.Mgf(ep.exponential(rate=3))).at({"t": 1})
    Fraction(3, 2)
    """

    word = "mgf"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        t = self._letter("tsuv", knowledge)
        mean = Mean(exp(constant(symbol(t)) * self.targets[0]), self.given)
        return Shape(evaluate(mean, ledger), "mgf", (t,))
