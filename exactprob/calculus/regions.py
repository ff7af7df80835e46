"""Domains in which some symbols are continuous variables, so that a single value does not count."""

from collections.abc import Iterable, Iterator

from exactprob.algebra.balls import Held
from exactprob.algebra.branches import Branching
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Sign, Truth, compare, every, negate, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Symbol,
    Values,
    collect,
    derivative,
    factorised,
    symbol,
)
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.powers import Exp, Log, Power
from exactprob.algebra.rounding import Floor
from exactprob.algebra.special import Asin, Atan, Erf, Wave
from exactprob.errors import OutOfReachError

_SMOOTH = (Exp, Power, Log, Erf, Wave, Asin, Atan)


class NoClosedFormError(OutOfReachError):
    """No rule gives this sum or integral. Another order may, or it can be held."""

    def __init__(
        self, message: str = "no closed form was found for a sum or integral in this"
    ) -> None:
        super().__init__(message)


class Region(Domain):
    def __init__(
        self, constraints: Iterable[Truth] = (), continuous: Iterable[Symbol] = ()
    ) -> None:
        super().__init__(constraints)
        self.continuous = frozenset(continuous)

    def reduced(self, condition: Sign) -> Truth:
        """Without the points at which a continuous formula is 0, unless it is 0 throughout."""
        formula, relation = condition.formula, condition.relation
        if relation in ("<", ">") or self.continuous.isdisjoint(formula.symbols):
            return condition
        if any(self._varies(part) and self._may_be_flat(part) for part in formula.parts):
            return condition
        vanishes = self._vanishes(formula)
        if relation in ("=", "!="):
            return vanishes if relation == "=" else negate(vanishes)
        return some([vanishes, Sign(formula, relation[0])])

    def plainly(self, truth: Truth) -> bool | None:
        if isinstance(truth, Sign) and truth.relation not in ("<", ">"):
            has_cases = any(isinstance(part, Branching) for part in truth.formula.parts)
            reduced = truth if has_cases else self.reduced(truth)
            if reduced != truth and (verdict := super().plainly(reduced)) is not None:
                return verdict
        return super().plainly(truth)

    def _vanishes(self, value: Number) -> Truth:
        """Where it is 0 whatever the continuous variables are."""
        if not isinstance(value, Formula):
            return value == 0
        varying = [a for a in value.atoms if a in self.continuous or self._varies(a)]
        return every(compare(c, "=") for c in collect(value.numerator, varying).values())

    def _may_be_flat(self, atom: object) -> bool:
        """Whether a formula with it can be 0 on a stretch, though its coefficients are not.

        So can asin(sin(x)) - x, and exp(c*x) - 1 at c = 0.
        """
        if isinstance(atom, Asin | Atan) and any(isinstance(p, Wave) for p in atom.parts):
            return True
        if isinstance(atom, _SMOOTH) and not self.continuous.issuperset(atom.symbols):
            if any(isinstance(part, Branching | Floor | Held) for part in atom.parts):
                return False  # the cases come first
            slopes = (derivative(symbol(atom), x) for x in self.continuous & atom.symbols)
            return super().plainly(every(map(self._vanishes, slopes))) is not False
        return isinstance(atom, Floor)

    def _varies(self, atom: object) -> bool:
        return isinstance(atom, Call) and not self.continuous.isdisjoint(atom.symbols)

    def beyond(self, wider: Domain) -> Truth:
        """What has been added since it was narrowed from a wider domain."""
        return every(self.constraints[len(wider.constraints) :])

    def sign(self, value: Number) -> int:
        """The value's one sign, apart from 0."""
        signs = self.signs(value) - {0}
        if len(signs) > 1:
            raise NoClosedFormError
        return min(signs, default=0)

    def zeros(self, value: Number) -> Iterator[tuple["Region", Values]]:
        """The parts where a value is 0, each with what one symbol must be there."""
        left = self
        for factor, times in factorised(value)[1]:
            zero = compare(factor, "=")
            if times > 0 and isinstance(zero, Sign):
                for part in split(zero, left):
                    yield from left._pinned(part, factor)
                left = next(split(negate(zero), left), left.narrowed(negate(zero)))

    def _pinned(self, part: "Region", factor: Formula) -> Iterator[tuple["Region", Values]]:
        if not self.continuous.isdisjoint(factor.symbols):  # some coefficients vanish together
            equations = [
                c for c in part.constraints[len(self.constraints) :] if isinstance(c, Sign)
            ]
            if not equations:
                raise NoClosedFormError
            for smaller, values in self.zeros(equations[0].formula):
                yield smaller.narrowed(*equations), values
            return
        zero = Sign(factor, "=")
        for name in sorted(factor.symbols, key=lambda name: (not bound_in(zero, name), str(name))):
            try:
                solved = isolate(zero, name, self)
            except UnsolvedError:
                continue
            for root in split(solved, self):
                new = [*root.constraints[len(self.constraints) :], zero]
                bounds = (
                    bound_in(c, name) for c in new if isinstance(c, Sign) and c.relation == "="
                )
                if (found := next(filter(None, bounds), None)) is None:
                    raise NoClosedFormError
                yield root, {name: found[1]}
            return
        raise NoClosedFormError
