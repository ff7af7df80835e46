"""Normal variables with linear means, by their means and covariances.

Observing a linear combination is one step of Kalman's filter. A variable is forgotten as soon as
nothing more depends on it, so a long chain costs the same at each step.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import compare, formulas_in
from exactprob.algebra.formula import Formula, Number, Symbol, divide, symbol
from exactprob.algebra.summands import substitute
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Factor, Integrand, requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.inference.endless.linear import Affine, Direction, affine, basis, directions
from exactprob.laws.continuous import Normal


class PendingIntegral(NamedTuple):
    """An integrand, and formulas that are still to be observed as 0."""

    integrand: Integrand
    gaps: Sequence[Number]

    def formulas(self) -> list[Number]:
        return [*self.integrand.formulas(), *self.gaps]

    def compared(self) -> list[Number]:
        """The parts that are more than polynomial weights, so that moments will not do."""
        terms = [term for factor in self.integrand.factors for term in factor.terms]
        weights = [weight for _, weight in terms if isinstance(weight, Formula)]
        return [
            *self.gaps,
            *(formula for guard, _ in terms for formula in formulas_in(guard)),
            *(symbol(call) for weight in weights for call in weight.calls),
            *(weight.denominator for weight in weights),
            *(formula for law in self.integrand.laws.values() for formula in law.formulas()),
        ]

    def at(
        self, values: Mapping[Symbol, Number], laws: Mapping[Symbol, Family]
    ) -> "PendingIntegral":
        """With some variables replaced, and with these laws in place of any that they had."""
        changed = self.integrand.at(values) if values else self.integrand
        kept = {name: law for name, law in changed.laws.items() if name not in laws}
        integrand = Integrand(changed.factors, {**laws, **kept}, changed.free)
        return PendingIntegral(integrand, [substitute(gap, values) for gap in self.gaps])


class _Filter:
    def __init__(self, steps: Mapping[Symbol, tuple[Affine, Number]], forms: list[Affine]) -> None:
        self.steps, self.seen = steps, set[Symbol]()
        self.means: dict[Symbol, Number] = {}
        self.covariances: dict[Symbol, Direction] = {}
        users = (*forms, *(mean for mean, _ in steps.values()))
        self.uses = Counter(name for form in users for name in form.slopes)

    def law(self, form: Affine) -> tuple[Number, Number, Direction]:
        """Its mean, its variance, and its covariance with each variable that is still needed."""
        self._bring_in(form.slopes)
        mean = form.offset + sum(slope * self.means[name] for name, slope in form.slopes.items())
        shared: Direction = {}
        for name, slope in form.slopes.items():
            for other, covariance in self.covariances[name].items():
                shared[other] = shared.get(other, 0) + slope * covariance
        variance = sum(slope * shared.get(name, 0) for name, slope in form.slopes.items())
        self.uses.subtract(form.slopes.keys())
        for name in form.slopes:
            if not self.uses[name]:
                for other in self.covariances.pop(name).keys() - {name}:
                    del self.covariances[other][name]
                shared.pop(name, None)
        return mean, variance, shared

    def _bring_in(self, names: Iterable[Symbol]) -> None:
        new = [name for name in names if name not in self.seen]
        self.seen.update(new)
        for name in new:
            parents = [parent for parent in self.steps[name][0].slopes if parent not in self.seen]
            self.seen.update(parents)
            new += parents
        for name in sorted(new, key=lambda name: name.sort_key):
            limits.time_left()
            form, noise = self.steps[name]
            self.means[name], variance, shared = self.law(form)
            for other, covariance in shared.items():
                self.covariances[other][name] = covariance
            self.covariances[name] = {**shared, name: variance + noise}

    def observe(self, surprise: Number, variance: Number, shared: Direction) -> None:
        for name, covariance in shared.items():
            limits.time_left()
            gain, row = divide(covariance, variance), self.covariances[name]
            self.means[name] += gain * surprise
            for other, more in shared.items():
                row[other] = row.get(other, 0) - gain * more


def conditioned(
    problem: PendingIntegral, observed: Sequence[Number], region: Region, is_relative: bool
) -> tuple[int, PendingIntegral]:
    """How many observations were used up, and the problem in as few normals as it needs.

    If `is_relative`, their density is left out, because it would cancel.
    """
    integrand, variables = problem.integrand, problem.integrand.variables.keys()
    steps: dict[Symbol, tuple[Affine, Number]] = {}
    for name, law in integrand.laws.items():
        if isinstance(law, Normal) and variables.isdisjoint(getattr(law.var, "symbols", ())):
            mean = affine(law.mean, variables)
            if mean and mean.slopes.keys() <= steps.keys():
                steps[name] = mean, law.var
    if not steps or (len(steps) == 1 and not observed):
        return 0, PendingIntegral(integrand, [*observed, *problem.gaps])
    forms = {gap: affine(gap, variables) for gap in observed}
    linear = {g: form for g, form in forms.items() if form and form.slopes.keys() <= steps.keys()}
    others = {name: law for name, law in integrand.laws.items() if name not in steps}
    gaps = [*(gap for gap in observed if gap not in linear), *problem.gaps]
    rest = PendingIntegral(Integrand(integrand.factors, others, integrand.free), gaps)
    # What is compared goes first, so that the others can be averaged given it.
    first = basis(directions(rest.compared(), steps, variables), region)
    rest = rest.at({n: 2 * symbol(n) - _value(row) for n, row in first.items() if len(row) > 1}, {})
    second = basis(directions(rest.formulas(), steps.keys() - first.keys(), variables), region)
    wanted = {
        name: Affine(rows[name], 0) for rows in (first, second) for name in steps if name in rows
    }
    known = _Filter(steps, [*linear.values(), *wanted.values()])
    order, factors = 0, list[Factor]()
    for form in linear.values():
        centre, variance, shared = known.law(form)
        if variance == 0:  # the earlier observations have settled it
            factors += requiring(compare(centre, "="))
            continue
        order += 1
        factors += [] if is_relative else [weighing(Normal(centre, variance).density(0))]
        known.observe(-centre, variance, shared)
    values: dict[Symbol, Number] = {name: 0 for name in steps if name not in wanted}
    laws: dict[Symbol, Family] = {}
    for name, form in wanted.items():  # each now stands for its whole form, given those before it
        centre, variance, shared = known.law(form)
        if variance == 0:
            values[name] = centre
        else:
            laws[name] = Normal(centre, variance)
            known.observe(symbol(name) - centre, variance, shared)
    rest = rest.at(values, laws)
    return order, PendingIntegral(rest.integrand.times(*factors), rest.gaps)


def _value(row: Direction) -> Number:
    return sum(slope * symbol(name) for name, slope in row.items())
