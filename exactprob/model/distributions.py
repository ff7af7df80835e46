"""The ways to make a random variable. Every call is a fresh draw.

A parameter may itself be random: `die(sides)` depends on `sides` and on nothing else.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, MisuseError
from exactprob.model import laws, operations as ops
from exactprob.model.expression import (
    Const,
    Expr,
    Operand,
    all_of,
    apply,
    as_number,
    calculate,
    lift,
    members,
    require_some,
)
from exactprob.model.operations import Op, Undefined
from exactprob.model.states import State, as_state, match_state
from exactprob.model.traversal import Function
from exactprob.model.variables import Table, Unknown, inside_step, name_row, table_of, variable


def die(sides: Operand = 6, *, name: str | None = None) -> Expr:
    """A roll of a fair die, numbered from 1. Each call is a new, independent roll.

    >>> ep.P(ep.die(6) + ep.die(6) == 7)
    Fraction(1, 6)
    """
    return variable(calculate(laws.DIE, sides), name)


def bernoulli(p: Operand, *, name: str | None = None) -> Expr:
    """An event of probability p. It counts as 1 or 0 in arithmetic.

    >>> rain = ep.bernoulli(0.2)
    >>> ep.P(~rain), ep.E(10 * rain)
    (Fraction(4, 5), Fraction(2, 1))
    """
    return variable(calculate(laws.BERNOULLI, p), name)


def binomial(trials: Operand, p: Operand, *, name: str | None = None) -> Expr:
    """The number of successes in independent trials, each a success with probability p.

    >>> ep.P(ep.binomial(4, 0.5) == 2)
    Fraction(3, 8)
    """
    return variable(calculate(laws.BINOMIAL, trials, p), name)


def uniform(values: Iterable[Operand], *, name: str | None = None) -> Expr:
    """One of these values, all equally likely. Repeats count. For an interval, see `real`.

    >>> ep.P(ep.uniform(["red", "red", "blue"]) == "red")
    Fraction(2, 3)
    """
    if isinstance(values, range) and values.step == 1:
        return variable(calculate(laws.INTEGERS, values.start, values.stop - 1), name)
    if isinstance(values, Mapping | str) or not isinstance(values, Iterable):
        raise MisuseError(f"uniform takes a list or a range of values, not {values!r}")
    return variable(apply(laws.UNIFORM, *map(lift, require_some(list(values), "uniform"))), name)


def geometric(p: Operand, *, name: str | None = None) -> Expr:
    """The number of trials up to and including the first success: 1, 2, 3, ...

    Each trial succeeds with probability p, so the mean is 1/p. Subtract 1 to count the failures.

    >>> ep.P(ep.geometric(0.5) == 3)
    Fraction(1, 8)
    """
    return negative_binomial(1, p, name=name)


def negative_binomial(successes: Operand, p: Operand, *, name: str | None = None) -> Expr:
    """The number of trials up to and including this many successes.

    Each trial succeeds with probability p. For the number of failures, subtract `successes`.

    >>> ep.P(ep.negative_binomial(2, 0.5) == 3)
    Fraction(1, 4)
    """
    return variable(calculate(laws.NEGATIVE_BINOMIAL, successes, p), name)


def poisson(mean: Operand, *, name: str | None = None) -> Expr:
    """A Poisson count, which is k with probability exp(-mean) * mean**k / k!, for k = 0, 1, 2, ...

    >>> ep.P(ep.poisson(3) == 1)
    3*exp(-3)
    """
    return variable(calculate(laws.POISSON, mean), name)


def integer(low: Operand, high: Operand, *, name: str | None = None) -> Expr:
    """A whole number from low to high, both included, all equally likely. The ends may be symbols.

    >>> ep.P(ep.integer(0, 9) >= 7)
    Fraction(3, 10)
    """
    return variable(calculate(laws.INTEGERS, low, high), name)


def real(low: Operand, high: Operand, *, name: str | None = None) -> Expr:
    """A continuous variable that is uniform on the interval from low to high.

    >>> ep.P(ep.real(0, 10) < 2.5)
    Fraction(1, 4)
    """
    return variable(calculate(laws.INTERVAL, low, high), name)


def beta(a: Operand, b: Operand, *, name: str | None = None) -> Expr:
    """A Beta variable on [0, 1], often the prior for a probability.

    Its density is in proportion to x**(a - 1) * (1 - x)**(b - 1), and its mean is a/(a + b).

    >>> bias = ep.beta(2, 3)
    >>> ep.E(bias), ep.E(bias, given=ep.bernoulli(bias))
    (Fraction(2, 5), Fraction(1, 2))
    """
    return variable(calculate(laws.BETA, a, b), name)


def categorical(probabilities: Mapping[Any, Operand], *, name: str | None = None) -> Expr:
    """A variable that takes each key with its probability. The probabilities must total exactly 1.

    >>> sky = ep.categorical({"sun": 0.5, "cloud": 0.3, "rain": 0.2})
    >>> ep.P(sky != "rain")
    Fraction(4, 5)
    """
    return variable(paired(laws.LISTED, _items(probabilities)), name)


def weights(sizes: Mapping[Any, Operand], *, name: str | None = None) -> Expr:
    """A variable that takes each key with a probability in proportion to its weight.

    >>> ep.P(ep.weights({"red": 3, "blue": 5}) == "red")
    Fraction(3, 8)
    """
    return variable(paired(laws.WEIGHTED, _items(sizes)), name)


def joint(
    probabilities: Mapping[tuple[Any, ...], Operand], *, names: Sequence[str] | None = None
) -> tuple[Expr, ...]:
    """Variables from their joint table. Each key is a tuple with a value for each variable.

    >>> x, y = ep.joint({(0, 0): 0.5, (0, 1): 0.25, (1, 1): 0.25})
    >>> ep.P(x == 1, given=y == 1)
    Fraction(1, 2)
    """
    name = f"({', '.join(names)})" if names else None
    return components(categorical(probabilities, name=name), names)


def events(names: str | Iterable[str]) -> tuple[Expr, ...]:
    """Events with no probabilities of their own, to state facts about.

    >>> a, b = ep.events("A B")
    >>> model = ep.Model(facts=[ep.Prob(a) == 0.5, ep.Prob(b, given=a) == 0.4])
    >>> model.ask(ep.Prob(a & b)).value
    Fraction(1, 5)
    """
    words = names.replace(",", " ").split() if isinstance(names, str) else names
    return tuple(map(Unknown, words))


def unknown(name: str, states: Iterable[Any]) -> Expr:
    """A variable with these states and no distribution of its own, to make statements about."""
    return Unknown(name, tuple(dict.fromkeys(map(as_state, require_some(list(states), name)))))


def named(expression: Operand, name: str) -> Expr:
    """The same value, as a variable of its own that a model can list.

    >>> both = ep.named(ep.die(6) + ep.die(6), "Total")
    >>> ep.Model([both]).ask("P(Total = 12)").value
    Fraction(1, 36)
    """
    return variable(lift(expression), name)


def conditional(
    parents: Expr | Sequence[Expr], rows: Mapping[Any, Any], *, name: str | None = None
) -> Expr:
    """A variable from its conditional table.

    Each key is a state of the parent, or a tuple with a state of each parent. Each row maps the
    variable's states to probabilities, or is a single probability if the variable is an event.

    >>> sick = ep.bernoulli(0.01)
    >>> positive = ep.conditional(sick, {True: 0.99, False: 0.01})
    >>> ep.P(sick, given=positive)
    Fraction(1, 2)
    """
    single = isinstance(parents, Expr)
    parents = [parents] if isinstance(parents, Expr) else list(parents)
    states = [_states_of(parent) for parent in parents]
    keyed: dict[tuple[State, ...], Expr] = {}
    for key, row in _items(rows):
        given = (key,) if single or not isinstance(key, tuple) else key
        if len(given) != len(parents):
            raise InputError(
                f"the row {key!r} should give a state for each of {len(parents)} parents"
            )
        triples = zip(given, states, parents, strict=True)
        key = tuple(match_state(as_state(s), among, repr(parent)) for s, among, parent in triples)
        if key in keyed:
            raise InputError(f"the row for {name_row(parents, key)} is given twice")
        keyed[key] = (
            paired(laws.LISTED, _items(row))
            if isinstance(row, Mapping)
            else calculate(laws.BERNOULLI, row)
        )
    return from_rows(name, parents, states, keyed)


def _states_of(parent: Expr) -> Sequence[State]:
    if not isinstance(parent, Expr) or parent.states is None:
        raise MisuseError(
            f"a parent must be a variable with listed states, which {parent!r} is not; "
            "ep.if_ chooses a distribution by any event"
        )
    return parent.states


def from_rows(
    name: str | None,
    parents: Sequence[Expr],
    states: Sequence[Sequence[State]],
    rows: Mapping[tuple[State, ...], Expr],
) -> Expr:
    """A variable from a law for each combination of its parents' states."""
    if len(set(parents)) < len(parents):
        raise InputError(f"{name or 'the variable'} has the same parent twice")
    for key in itertools.product(*states):
        if key not in rows:
            others = math.prod(map(len, states)) - len(rows) - 1
            more = f" (and {others:,} more missing)" if others > 0 else ""
            raise InputError(f"{name or 'the table'} has no row for {name_row(parents, key)}{more}")
    ordered = [(key, rows[key]) for key in itertools.product(*states)]
    tables = [parent for parent in parents if isinstance(parent, Table)]
    if len(tables) == len(parents) and not inside_step():
        ledger = Ledger()
        values = [_fixed(law, ledger) for _, law in ordered]
        if None not in values:
            return table_of(name, tables, values, ledger)
    law = ordered[-1][1]
    for key, row in reversed(ordered[:-1]):
        reached = all_of(parent == state for parent, state in zip(parents, key, strict=True))
        law = apply(ops.IF, reached, row, law)
    return variable(law, name)


def _fixed(law: Expr, ledger: Ledger) -> Any:
    """The law's value, if it names no variable."""
    if isinstance(law, Const):
        return law.value
    function = Function(law)
    value = None if function.inputs else function((), ledger)
    if isinstance(value, Undefined):
        raise value.fail()
    return value


def paired(op: Op, pairs: Iterable[tuple[Operand, Operand]]) -> Expr:
    """A law from states and their probabilities or weights."""
    parts = [part for state, size in pairs for part in (lift(state), as_number(size))]
    return apply(op, *require_some(parts, "a distribution"))


def components(whole: Expr, names: Sequence[str] | None) -> tuple[Expr, ...]:
    """A variable for each position of a random tuple."""
    if names and (listed := members(whole)) is not None and len(listed) == len(names):
        return tuple(map(variable, listed, names))
    lengths = {len(state) if isinstance(state, tuple) else 0 for state in whole.states or [None]}
    size = len(names) if names else max(lengths)
    if lengths != {size} or not size:
        raise InputError(f"each key of this joint table must be a tuple of {size or 'some'} states")
    return tuple(
        variable(apply(ops.ITEM, whole, lift(index + 1)), names[index] if names else None)
        for index in range(size)
    )


def _items(mapping: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    if not isinstance(mapping, Mapping):
        raise MisuseError(f"expected a dict such as {{'a': 0.3, 'b': 0.7}}, not {mapping!r}")
    return mapping.items()
