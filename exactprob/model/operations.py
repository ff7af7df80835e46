"""What operators and functions do to plain values. Both engines compute through `compute`."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactprob.algebra import branches, conditions, gamma, powers, rounding
from exactprob.algebra.conditions import RELATIONS, Condition, Truth, formulas_in
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, divide, simplest, symbols_of
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.algebra.writing import as_sympy
from exactprob.errors import (
    ExactProbError,
    InputError,
    MisuseError,
    OpenSymbolError,
    UndefinedError,
    listing,
)
from exactprob.model.states import Kind, State, spell_state


@dataclass(frozen=True)
class Undefined:
    """The value of 1/0 and the like. It is an error only if it turns out to be possible."""

    error: type[ExactProbError]
    message: str
    condition: Condition | None = None  # that was left open, if that is the trouble

    def fail(self) -> ExactProbError:
        if self.condition is not None:
            return OpenSymbolError(self.message, condition=self.condition)
        return self.error(self.message)


_BY_NAME: dict[str, "Op"] = {}


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    function: Callable[..., State]
    kind: Kind = Kind.NUMBER
    associative: bool = False  # takes any number of operands, two at a time
    endless: bool = False  # always gives a `ClosedForm`
    closed_form: bool = False  # may give a `ClosedForm`, if a count is symbolic or huge
    strict: bool = True  # undefined as soon as any operand is
    tells_apart: bool = False  # turns on which members of a tuple are equal
    vet: Callable[..., None] | None = None  # as `Expr.vet`, given the node first
    describe: Callable[..., str] | None = None  # likewise

    def __post_init__(self) -> None:
        assert _BY_NAME.setdefault(self.name, self) is self

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)


def _named(name: str) -> Op:
    return _BY_NAME[name]


def compute(op: Op, values: Sequence[State], domain: Domain) -> State:
    """The operation's value: a state, `Undefined`, or a condition that the domain leaves open."""
    if op.associative and len(values) > 2:
        result = values[0]
        for value in values[1:]:
            result = compute(op, (result, value), domain)
        return result
    if op.strict:
        for value in values:
            if type(value) is Undefined:
                return value
    if (
        op in _CHOOSING
        and symbols_of(values)
        and not any(isinstance(v, str | tuple) for v in values)
    ):
        a, b = values if len(values) == 2 else (values[0], -values[0])
        first = domain.simplify(conditions.compare(a, "<=" if op is MINIMUM else ">=", b))
        if isinstance(first, bool) or domain.must_choose(a, b):
            return _choose(first, a, b)
    try:
        result = op.function(*values)
    except ZeroDivisionError:
        return Undefined(UndefinedError, "division by zero")
    except (InputError, UndefinedError) as error:
        return Undefined(type(error), error.message, getattr(error, "condition", None))
    except (TypeError, AttributeError):
        shown = listing(spell_state(v) for v in values if isinstance(v, str | tuple))
        if not shown:
            raise
        return Undefined(
            MisuseError,
            f"{op.name} takes numbers, not the label {shown}; in a set, ({shown}) would mean its value",
        )
    if op.tells_apart:
        domain.tell_apart(values[0])
    elif op is DIVIDE:
        domain.nonzero(values[1])
    elif op is POWER and not isinstance(values[1], Formula) and values[1] < 0:
        domain.nonzero(values[0])
    if type(result) is Fraction:
        return simplest(result)
    return domain.simplify(result) if isinstance(result, Condition) else result


def outcome(op: Op, values: Sequence[State], domain: Domain) -> State:
    """Like `compute`, for a random variable, whose value cannot be left to turn on a symbol."""
    result = compute(op, values, domain)
    return _open(result) if isinstance(result, Condition) else result


def _open(condition: Condition) -> Undefined:
    names = sorted(map(str, symbols_of(formulas_in(condition))))
    return Undefined(
        OpenSymbolError,
        f"the outcome turns on whether {as_sympy(condition)}; settle that with `assume`, "
        f"or add `with {names[0]} = ...` to the question",
        condition,
    )


def _connective(join: Callable[[Sequence[Truth]], Truth], decisive: bool) -> Callable[..., State]:
    """`X != 0 and 1/X > 2` is false at X = 0: one decisive operand settles it."""

    def connect(a: State, b: State) -> State:
        if a is decisive or b is decisive:
            return decisive
        if type(a) is Undefined or b is (not decisive):
            return a
        return b if type(b) is Undefined else join((a, b))

    return connect


def _choose(test: State, then: State, otherwise: State) -> State:
    if isinstance(test, Condition):
        return _open(test)
    if type(test) is Undefined:
        return test
    return then if test else otherwise


def _comparison(relation: str) -> Op:
    plain = RELATIONS[relation]

    def test(a: State, b: State) -> State:
        if isinstance(a, str | tuple) or isinstance(b, str | tuple):
            if relation not in ("=", "!="):
                raise TypeError
        elif isinstance(a, Formula) or isinstance(b, Formula):
            return conditions.compare(a, relation, b)
        elif isinstance(a, Condition) or isinstance(b, Condition):
            both = conditions.some(
                [conditions.every([a, b]), conditions.every(map(NOT.function, (a, b)))]
            )
            return both if relation == "=" else conditions.negate(both)
        return plain(a, b)

    return Op(relation, test, Kind.EVENT)


def _number(state: State) -> State:
    if isinstance(state, Condition):
        return _open(state)
    return state + 0


def _look_up(pairs: "Lookup", *key: State) -> State:
    try:
        return pairs.entries[key]
    except KeyError:
        raise InputError(f"{pairs.name} has no row for {spell_state(key)}") from None


@dataclass(frozen=True, eq=False)
class Lookup:
    """A function given by its table."""

    name: str
    entries: dict[tuple[State, ...], State]


def _item(whole: State, position: State) -> State:
    is_plain = type(position) is int and position > 0
    index = position if is_plain else gamma.natural(position, "a position", least=1)
    if not isinstance(whole, tuple) or index > len(whole):
        raise InputError(f"{spell_state(whole)} has no item {index}")
    return whole[index - 1]


def _times(a: Number, b: Number) -> Number:
    if type(a) is not int or a.bit_length() > 64:
        powers.require_bits(powers.size_in_bits(a) + powers.size_in_bits(b))
    return a * b


def _exponential(value: Number) -> Number:
    if not isinstance(value, Formula):
        powers.require_bits(min(max(value, -value), 10**300) * 1.5)
    return powers.exp(value)


def _logarithm(value: Number, base: Number | None = None) -> Number:
    if not isinstance(value, Formula) and value <= 0:
        raise InputError(f"only a positive number has a logarithm, not {spell(value)}")
    return powers.log(value) if base is None else divide(powers.log(value), _logarithm(base))


ADD = Op("+", operator.add, associative=True)
MULTIPLY = Op("*", _times, associative=True)
NEGATE = Op("-", operator.neg)
DIVIDE = Op("/", divide)
POWER = Op("^", powers.power)
REMAINDER = Op("mod", rounding.remainder)
MAXIMUM = Op("max", branches.larger, associative=True)
MINIMUM = Op("min", branches.smaller, associative=True)
ABSOLUTE = Op("abs", branches.absolute)
FLOOR = Op("floor", rounding.floor)
CEILING = Op("ceil", rounding.ceiling)
ROOT = Op("sqrt", powers.sqrt)
EXPONENTIAL = Op("exp", _exponential)
LOGARITHM = Op("log", _logarithm)
FACTORIAL = Op("factorial", gamma.factorial)
CHOOSE = Op("choose", gamma.choose)
HARMONIC = Op("harmonic", gamma.harmonic)
_CHOOSING = frozenset((MAXIMUM, MINIMUM, ABSOLUTE))
NUMBER = Op("arithmetic", _number)

AND = Op("and", _connective(conditions.every, False), Kind.EVENT, associative=True, strict=False)
OR = Op("or", _connective(conditions.some, True), Kind.EVENT, associative=True, strict=False)
NOT = Op("not", conditions.negate, Kind.EVENT)
COMPARISONS = {relation: _comparison(relation) for relation in RELATIONS}
EQUAL = COMPARISONS["="]

IF = Op("if", _choose, Kind.MIXED, strict=False)
TUPLE = Op("tuple", lambda *parts: parts, Kind.TUPLE)
ITEM = Op("item", _item, Kind.MIXED)
LOOK_UP = Op("lookup", _look_up, Kind.MIXED)
