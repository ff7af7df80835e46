"""What operators and functions do to plain values. Both engines compute through `compute`."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactprob.algebra import branches, conditions, gamma, powers, rounding, special
from exactprob.algebra.conditions import RELATIONS, Condition, Truth, formulas_in
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Number, divide, simplest, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.to_sympy import as_sympy
from exactprob.errors import (
    ExactProbError,
    InputError,
    MisuseError,
    OpenSymbolError,
    UndefinedError,
    listing,
)
from exactprob.model.states import OTHER, Computed, Either, Kind, spell_state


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
    function: Callable[..., Computed]
    kind: Kind = Kind.NUMBER
    associative: bool = False  # takes any number of operands, two at a time
    endless: bool = False  # always gives a `ClosedForm`
    closed_form: bool = False  # may give a `ClosedForm`, if a count is symbolic or huge
    strict: bool = True  # undefined as soon as any operand is
    tells_apart: bool = False  # turns on which members of a tuple are equal
    gives: Kind = Kind.NUMBER  # what is drawn from it, if it makes a law
    needs: Callable[..., Truth] | None = None  # of its operands, to have a real value
    vet: Callable[..., None] | None = None  # as `Expr.vet`, given the node first
    describe: Callable[..., str] | None = None  # likewise

    def __post_init__(self) -> None:
        assert _BY_NAME.setdefault(self.name, self) is self

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)


def _named(name: str) -> Op:
    return _BY_NAME[name]


def compute(op: Op, values: Sequence[Computed], ledger: Ledger) -> Computed:
    """The operation's value: a state, `Undefined`, or a condition that the domain leaves open."""
    if op.associative and len(values) > 2:
        result = values[0]
        for value in values[1:]:
            result = compute(op, (result, value), ledger)
        return result
    if op.strict:
        for value in values:
            if type(value) is Undefined:
                return value
    if ledger.keeps_conditions and (found := _by_cases(op, values, ledger)) is not None:
        return found
    is_open = op in _CHOOSING and Formula in map(type, values) and symbols_of(values)
    if is_open and all(isinstance(v, Number) for v in values):
        a, b = values if len(values) == 2 else (values[0], -values[0])
        first = ledger.simplify(conditions.compare(a, "<=" if op is MINIMUM else ">=", b))
        if isinstance(first, bool):
            return a if first else b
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
        ledger.tell_apart(values[0])
    elif op is DIVIDE:
        ledger.nonzero(values[1])
    elif op is POWER and not isinstance(values[1], Formula) and values[1] < 0:
        ledger.nonzero(values[0])
    if op.needs and ledger.keeps_conditions and symbols_of(values):
        result = ledger.where_defined(op.needs(*values), result)
    if type(result) is Either and not ledger.keeps_conditions:
        return _open(result.test)
    if type(result) is Fraction:
        return simplest(result)
    return ledger.simplify(result) if isinstance(result, Condition) else result


def _by_cases(op: Op, values: Sequence[Computed], ledger: Ledger) -> Computed | None:
    """An operation on a value that turns on a condition is done once for each case."""
    for place, value in enumerate(values[:1] if op is IF else values):
        if isinstance(value, Condition) and op not in (AND, OR, NOT, IF):
            value = Either(value, True, False)
        elif op.closed_form and isinstance(value, Formula):  # p may be 0 or 1 in some piece
            value = _as_either(value)
        if type(value) is Either:
            cases = (
                [*values[:place], v, *values[place + 1 :]] for v in (value.then, value.otherwise)
            )
            return _choose(value.test, *(compute(op, case, ledger) for case in cases))
    return None


def _as_either(value: Formula) -> Computed:
    *cases, (_, found) = branches.cases_of(value)
    either: Computed = found
    for guard, piece in reversed(cases):
        either = Either(guard, piece, either)
    return either


def outcome(op: Op, values: Sequence[Computed], ledger: Ledger) -> Computed:
    """Like `compute`, for a random variable, whose value cannot be left to turn on a symbol."""
    result = compute(op, values, ledger)
    is_open = isinstance(result, Condition) and not ledger.keeps_conditions
    return _open(result) if is_open else result


def _open(condition: Truth) -> Undefined:
    assert not isinstance(condition, bool)
    names = sorted(map(str, symbols_of(formulas_in(condition))))
    return Undefined(
        OpenSymbolError,
        f"the outcome turns on whether {as_sympy(condition)}; settle that with `assume`, "
        f"or add `with {names[0]} = ...` to the question",
        condition,
    )


def _connective(
    join: Callable[[Sequence[Truth]], Truth], decisive: bool
) -> Callable[..., Computed]:
    """`X != 0 and 1/X > 2` is false at X = 0: one decisive operand settles it."""

    def connect(a: Computed, b: Computed) -> Computed:
        if a is decisive or b is decisive:
            return decisive
        for test, other in ((a, b), (b, a)):
            if isinstance(test, Condition) and type(other) is Undefined and not other.condition:
                return Either(test, *((True, other) if decisive else (other, False)))
        if type(a) is Undefined or b is (not decisive):
            return a
        return b if type(b) is Undefined else join((a, b))

    return connect


def _choose(test: Computed, then: Computed, otherwise: Computed) -> Computed:
    if isinstance(test, Condition):
        if isinstance(then, bool | Condition) and isinstance(otherwise, bool | Condition):
            cases = (test, then), (conditions.negate(test), otherwise)
            return conditions.some(map(conditions.every, cases))
        if isinstance(then, Number) and isinstance(otherwise, Number):
            return branches.either(test, then + 0, otherwise + 0)
        return Either(test, then, otherwise)
    if type(test) is Undefined:
        return test
    return then if test else otherwise


def _is_open(state: Computed) -> bool:
    if isinstance(state, tuple):
        return any(map(_is_open, state))
    return isinstance(state, Formula | Condition)


def _comparison(relation: str) -> Op:
    plain = RELATIONS[relation]

    def test(a: Computed, b: Computed) -> Computed:
        if isinstance(a, str | tuple) or isinstance(b, str | tuple):
            if relation not in ("=", "!="):
                raise TypeError
            if isinstance(a, tuple) and isinstance(b, tuple) and _is_open((a, b)):
                same = len(a) == len(b) and conditions.every(map(EQUAL.function, a, b))
                return same if relation == "=" else conditions.negate(same)
        elif isinstance(a, Formula) or isinstance(b, Formula):
            return conditions.compare(a, relation, b)
        elif isinstance(a, Condition) or isinstance(b, Condition):
            both = conditions.some(
                [conditions.every([a, b]), conditions.every(map(NOT.function, (a, b)))]
            )
            return both if relation == "=" else conditions.negate(both)
        return plain(a, b)

    return Op(relation, test, Kind.EVENT)


def _number(state: Computed) -> Computed:
    if isinstance(state, Condition):
        return branches.indicator(state)
    return state + 0


def _look_up(pairs: "Lookup", *key: Computed) -> Computed:
    try:
        return pairs.entries[key]
    except KeyError:
        raise InputError(f"{pairs.name} has no row for {spell_state(key)}") from None


@dataclass(frozen=True, eq=False)
class Lookup:
    """A function given by its table."""

    name: str
    entries: dict[tuple[Computed, ...], Computed]


def _item(whole: Computed, position: Computed) -> Computed:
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


def _has_power(base: Number, exponent: Number) -> Truth:
    if isinstance(exponent, Formula):  # a negative number to a whole power is left to the formula
        return True
    if exponent.denominator == 1:
        return exponent >= 0 or conditions.compare(base, "!=")
    return conditions.compare(base, ">=" if exponent > 0 else ">")


def _is_sine(value: Number) -> Truth:
    return conditions.every(
        [conditions.compare(value, ">=", -1), conditions.compare(value, "<=", 1)]
    )


ADD = Op("+", operator.add, associative=True)
MULTIPLY = Op("*", _times, associative=True)
NEGATE = Op("-", operator.neg)
DIVIDE = Op("/", divide, needs=lambda top, bottom: conditions.compare(bottom, "!="))
POWER = Op("^", powers.power, needs=_has_power)
REMAINDER = Op(
    "mod", rounding.remainder, needs=lambda top, bottom: conditions.compare(bottom, "!=")
)
MAXIMUM = Op("max", branches.larger, associative=True)
MINIMUM = Op("min", branches.smaller, associative=True)
ABSOLUTE = Op("abs", branches.absolute)
FLOOR = Op("floor", rounding.floor)
CEILING = Op("ceil", rounding.ceiling)
ROOT = Op("sqrt", powers.sqrt, needs=lambda value: conditions.compare(value, ">="))
EXPONENTIAL = Op("exp", _exponential)
LOGARITHM = Op("log", _logarithm, needs=lambda value, base=None: conditions.compare(value, ">"))
FACTORIAL = Op("factorial", gamma.factorial)
CHOOSE = Op("choose", gamma.choose)
HARMONIC = Op("harmonic", gamma.harmonic)
SINE = Op("sin", special.Sin.of)
COSINE = Op("cos", special.Cos.of)
TANGENT = Op("tan", special.tan)
ARCSINE = Op("asin", special.Asin.of, needs=_is_sine)
ARCCOSINE = Op("acos", special.acos, needs=_is_sine)
ARCTANGENT = Op("atan", special.Atan.of)
GAMMA = Op("Gamma", gamma.gamma)
ERF = Op("erf", special.Erf.of)
PHI = Op("Phi", special.normal_cdf)
INVERSE_PHI = Op("InversePhi", special.normal_quantile)
_CHOOSING = frozenset((MAXIMUM, MINIMUM, ABSOLUTE))
NUMBER = Op("arithmetic", _number)
# Of a stated variable whose unnamed values have no probability, so that any named one serves for them.
NAMED_NUMBER = Op("named number", lambda state, named: _number(named if state == OTHER else state))

AND = Op("and", _connective(conditions.every, False), Kind.EVENT, associative=True, strict=False)
OR = Op("or", _connective(conditions.some, True), Kind.EVENT, associative=True, strict=False)
NOT = Op("not", conditions.negate, Kind.EVENT)
COMPARISONS = {relation: _comparison(relation) for relation in RELATIONS}
EQUAL = COMPARISONS["="]

IF = Op("if", _choose, Kind.MIXED, strict=False)
TUPLE = Op("tuple", lambda *parts: parts, Kind.TUPLE)
ITEM = Op("item", _item, Kind.MIXED)
LOOK_UP = Op("lookup", _look_up, Kind.MIXED)
