"""Domains in which some symbols are continuous variables, so that a single value does not count."""

from collections.abc import Iterable, Iterator

from exactprob.algebra.branches import Branching
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Sign, Truth, compare, every, negate, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Call, Formula, Number, Symbol, Values, collect, factorised
from exactprob.algebra.inequalities import UnsolvedError, bound_in, isolate
from exactprob.algebra.rounding import Floor
from exactprob.algebra.special import Asin, Atan, Wave
from exactprob.errors import OutOfReachError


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
        if any(_may_be_flat(part) and self._varies(part) for part in formula.parts):
            return condition
        varying = [a for a in formula.atoms if a in self.continuous or self._varies(a)]
        vanishes = every(compare(c, "=") for c in collect(formula.numerator, varying).values())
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


def _may_be_flat(atom: object) -> bool:
    """Whether a formula with it can be 0 on a stretch but not throughout, as asin(sin(x)) - x is."""
    is_folded = isinstance(atom, Asin | Atan) and any(isinstance(p, Wave) for p in atom.parts)
    return is_folded or isinstance(atom, Floor)
