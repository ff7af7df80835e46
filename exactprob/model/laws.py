"""Finite distributions as plain values, so that `if` can choose between them like any other."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from exactprob import limits
from exactprob.algebra.conditions import Condition, Whole, compare, conjuncts, every
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Dummy, Formula, Number, divide, has_dummy, symbol
from exactprob.algebra.gamma import natural, whole
from exactprob.algebra.powers import size_in_bits
from exactprob.errors import InputError, OpenSymbolError
from exactprob.laws import continuous, discrete
from exactprob.laws.named import LAWS, Named
from exactprob.model.closed_forms import ByFormula
from exactprob.model.operations import Op
from exactprob.model.states import ClosedForm, Computed, Kind, spell_state

_LISTED_POWERS = 100  # trials, up to which a binomial with a random p is a list of polynomials


@dataclass(frozen=True)
class Law:
    """State i has probability weights[i]/total. A weight is an int or a formula."""

    states: tuple[Computed, ...]
    weights: tuple[Number, ...]
    total: int
    constraints: tuple[Condition, ...] = ()  # what its symbols must meet
    is_computed: bool = False  # from parameters, as a binomial is: no mass can move by itself

    def chances(self) -> list[tuple[Computed, Number]]:
        pairs = zip(self.states, self.weights, strict=True)
        return [(state, divide(weight, self.total)) for state, weight in pairs]


AnyLaw: TypeAlias = Law | ClosedForm


def as_law(value: Computed) -> Law:
    return value if isinstance(value, Law) else Law((value,), (1,), 1)


def equally_likely(law: Computed) -> Number | None:
    """How many values a law has, if they are equally likely."""
    if isinstance(law, ByFormula) and isinstance(law.family, discrete.Integers) and not law.atoms:
        return law.family.high - law.family.low + 1
    return len(law.states) if isinstance(law, Law) and len(set(law.weights)) == 1 else None


def stack(laws: Sequence[Law]) -> tuple[tuple[Computed, ...], NDArray[Any], int]:
    """All their states, a row of weights for each law, and the total that every row has."""
    states = tuple(dict.fromkeys(state for law in laws for state in law.states))
    require_cells(len(laws) * len(states))
    column = {state: index for index, state in enumerate(states)}
    total = math.lcm(*(law.total for law in laws))
    rows = np.zeros((len(laws), len(states)), dtype=object)
    for row, law in zip(rows, laws, strict=True):
        scale = total // law.total
        weights = law.weights if scale == 1 else [weight * scale for weight in law.weights]
        row[[column[state] for state in law.states]] = weights
    return states, rows, total


def require_cells(count: int) -> None:
    remedy = "use fewer states or parents, or build it up through named steps"
    limits.require(count, limits.CELLS, "this needs a table of {} entries", remedy)


def require_states(count: int) -> int:
    limits.require(count, limits.STATES, "this variable has {} states", "use fewer")
    return count


def check_probability(value: Number) -> tuple[Condition, ...]:
    """Refuse a number outside [0, 1]; for a formula, give the conditions that keep it inside."""
    inside = every([compare(value, ">="), compare(value, "<=", 1)])
    if inside is False:
        hint = f"; did you mean {value}%?" if type(value) is int and 1 < value <= 100 else ""
        raise InputError(f"a probability lies between 0 and 1, but this is {spell(value)}{hint}")
    return conjuncts(inside)


def count(value: Number, what: str, least: int = 0) -> int:
    if isinstance(value, Formula) and value.symbols:
        name = min(map(str, value.symbols))
        raise OpenSymbolError(
            f"{what} is {value}, and must be a number here; ask `... with {name} = 5?`"
        )
    return natural(value, what, least)


def check_count(value: Number, what: str, least: int = 0) -> tuple[Condition, ...]:
    """Refuse what cannot be a count. In a formula for one, each symbol is a positive integer."""
    if not (isinstance(value, Formula) and value.symbols):
        natural(value, what, least)
        return ()
    own = [
        c
        for name in sorted(value.symbols, key=str)
        if not isinstance(name, Dummy)
        for c in (Whole(symbol(name)), compare(symbol(name), ">=", 1))
    ]
    drawn = [Whole(value)] if has_dummy([value]) else []
    return conjuncts(every([*own, *drawn, compare(value, ">=", least)]))


_Constrained = TypeVar("_Constrained", "Law", ByFormula)


def with_constraints(law: _Constrained, constraints: Iterable[Condition]) -> _Constrained:
    return replace(law, constraints=(*law.constraints, *constraints))


def law_of(pairs: Iterable[tuple[Computed, Number]], constraints: Iterable[Condition] = ()) -> Law:
    """The law with these probabilities. States that turn out equal are merged."""
    merged: dict[Computed, Number] = {}
    for state, probability in pairs:
        merged[state] = merged[state] + probability if state in merged else probability
    total = math.lcm(*(p.denominator for p in merged.values() if not isinstance(p, Formula)))
    weights = (
        p * total if isinstance(p, Formula) else p.numerator * (total // p.denominator)
        for p in merged.values()
    )
    return Law(tuple(merged), tuple(weights), total, tuple(dict.fromkeys(constraints)))


def listed(*pairs: Computed) -> Law:
    """From states and their probabilities, alternating."""
    states, probabilities = pairs[::2], pairs[1::2]
    constraints = [c for p in probabilities for c in check_probability(p)]
    total = sum(probabilities)
    if compare(total, "=", 1) is not True:
        remedy = "to rescale them, use weights({...})"
        if isinstance(total, Formula) and total.symbols:
            remedy = f"write the last as {spell(1 - total + probabilities[-1])}; {remedy}"
        raise InputError(f"the probabilities total {spell(total)}, not 1; {remedy}")
    return law_of(zip(states, probabilities, strict=True), constraints)


def _weighted(*pairs: Computed) -> Law:
    states, weights = pairs[::2], pairs[1::2]
    total = sum(weights)
    for state, weight in zip(states, weights, strict=True):
        if compare(weight, ">=") is False:
            raise InputError(f"the weight of {spell_state(state)} is negative: {spell(weight)}")
    valid = every([*(compare(weight, ">=") for weight in weights), compare(total, ">")])
    if valid is False:
        raise InputError("the weights are all 0")
    shares = (divide(weight, total) for weight in weights)
    return law_of(zip(states, shares, strict=True), conjuncts(valid))


def _uniform(*states: Computed) -> Law:
    counts: dict[Computed, int] = {}
    for state in states:
        counts[state] = counts.get(state, 0) + 1
    return Law(tuple(counts), tuple(counts.values()), len(states))


def _integers(low: Number, high: Number) -> AnyLaw:
    size, first = high - low + 1, whole(low)
    constraints = check_count(size, "the size of the range", least=1)
    if first is None and not isinstance(low, Formula):
        raise InputError(f"a range runs between whole numbers, not from {spell(low)}")
    if isinstance(size, Formula) or first is None or size > limits.STATES // 2:
        if isinstance(low, Formula):
            constraints += (Whole(low),)
        return ByFormula(discrete.Integers(low, high), (), constraints)
    return Law(tuple(range(first, first + int(size))), (1,) * int(size), int(size))


def _die(sides: Number) -> AnyLaw:
    check_count(sides, "the number of sides", least=1)
    return _integers(1, sides)


def _bernoulli(p: Number) -> Law:
    return law_of([(True, p), (False, 1 - p)], check_probability(p))


def _named(record: type[Named], form: tuple[str, ...], *values: Number) -> AnyLaw:
    pairs = list(zip(form, values, strict=True))
    counts = [
        c for key, n in pairs[: record.counts] for c in check_count(n, f"the number of {key}")
    ]
    needs = every([*counts, record.needs(**dict(pairs))])
    if needs is False:
        given = ", ".join(f"{key} = {spell(value)}" for key, value in pairs)
        raise InputError(f"{record.rule}, but here {given}")
    law = record(*record.forms()[form](*values))
    if law.certain is not None:
        return Law((law.certain,), (1,), 1, conjuncts(needs))
    return ByFormula(law, (), conjuncts(needs))


def _binomial(trials: Number, p: Number) -> AnyLaw:
    if isinstance(trials, Fraction) and 0 < trials < 1:
        raise InputError("binomial takes the number of trials first, and then the probability")
    constraints = check_probability(p) + check_count(trials, "the number of trials")
    most = _LISTED_POWERS if has_dummy([p]) else limits.LISTED_COUNT
    if isinstance(trials, Formula) or trials > most:
        if p in (0, 1):
            return Law((p * trials,), (1,), 1, constraints)
        return ByFormula(discrete.Binomial(trials, p), (), constraints)
    n = int(trials)
    size = n * n * (1 + size_in_bits(p)) * (n if isinstance(p, Formula) else 1) // 8
    limits.require(size, limits.TABLE_BYTES, "this binomial needs {} bytes", "use fewer trials")
    hit, scale = (p, 1) if isinstance(p, Formula) else (p.numerator, p.denominator)
    miss = scale - hit
    if isinstance(miss, Formula) or not miss:
        weights = [math.comb(n, k) * hit**k * miss ** (n - k) for k in range(n + 1)]
    else:
        weights = list(_binomial_weights(n, cast(int, hit), int(miss)))
    return Law(tuple(range(n + 1)), tuple(weights), scale**n, constraints, is_computed=n > 1)


def _binomial_weights(trials: int, hit: int, miss: int) -> Iterator[Number]:
    """Each from the one before, which takes no product of two long numbers."""
    weight = miss**trials
    for k in range(trials + 1):
        limits.time_left()
        yield weight
        weight = weight * (hit * (trials - k)) // (miss * (k + 1))


LISTED = Op("listed", listed, Kind.LAW)
WEIGHTED = Op("weights", _weighted, Kind.LAW)
UNIFORM = Op("uniform", _uniform, Kind.LAW)
INTEGERS = Op("integers", _integers, Kind.LAW, closed_form=True)
DIE = Op("die", _die, Kind.LAW, closed_form=True)
BERNOULLI = Op("bernoulli", _bernoulli, Kind.LAW, gives=Kind.EVENT)
BINOMIAL = Op("binomial", _binomial, Kind.LAW, closed_form=True)
# An operation for each way to write each named law.
NAMED = {
    (name, form): Op(
        f"{name} by {', '.join(form)}", partial(_named, record, form), Kind.LAW, endless=True
    )
    for name, record in LAWS.items()
    for form in record.forms()
}
NAMED["binomial", ("trials", "p")], NAMED["integers", ("low", "high")] = BINOMIAL, INTEGERS
NEGATIVE_BINOMIAL = NAMED[discrete.NegativeBinomial.name, ("successes", "p")]
POISSON = NAMED[discrete.Poisson.name, ("mean",)]
INTERVAL = NAMED[continuous.Uniform.name, ("low", "high")]
BETA = NAMED[continuous.Beta.name, ("a", "b")]
# A draw that is made again at each step of a chain: it depends on the step's state, if only in name.
ANEW = Op("anew", lambda law, state: law, Kind.LAW)
