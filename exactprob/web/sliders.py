"""Sliders: the exact values at which each may stop, and values for all that the model allows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import Condition, every, formulas_in, truth_at
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import exact, spell
from exactprob.algebra.formula import Number, Symbol, symbol, symbols_of
from exactprob.api.answer import Answer
from exactprob.api.sources import Posed
from exactprob.display.decimals import decimal
from exactprob.errors import ExactProbError, InputError, OpenSymbolError
from exactprob.language.asking import translate_question
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.questions.plots import Plot
from exactprob.questions.stages import put
from exactprob.results.kinds import Depends, Failure, Result, Shape
from exactprob.web.draft import Message

_STEPS = 100  # at most, along one slider
_DIGITS = 12
_ROUNDED = 5  # stops, of which a slider starts at the roundest
_START = 3  # where a slider with no end starts, if it may
_WIDTH, _COUNTS = 10, 30  # how far a slider runs where its domain has no end


def movable(posed: Posed, result: Result) -> list[str]:
    """The symbols of an answer that `with` could fix."""
    if isinstance(result, Failure) and not isinstance(result.error, OpenSymbolError):
        return []
    with suppress(ExactProbError):
        asked = translate_question(posed.statement, posed.knowledge)
        names = set(result.scope.symbols)
        if isinstance(result, Failure):
            names = {*posed.knowledge.symbols, *map(str, symbols_in(asked.question.expressions()))}
        taken = [*asked.values, *(result.names if isinstance(result, Shape) else ())]
        if isinstance(asked.question, Plot):
            names.update(map(str, asked.question.bound))
        else:
            taken += asked.question.unknowns()
        return sorted(names - set(map(str, taken)))
    return []


def answer_at(posed: Posed, texts: Mapping[str, str]) -> Answer:
    """The answer with these symbols fixed. That of a plot is the value at its mark."""
    asked = translate_question(posed.statement, posed.knowledge)
    question, values = asked.question, {**values_of(texts), **asked.values}
    if isinstance(question, Plot) and question.unknowns():
        values = {**posed.knowledge.present, **values}
        return Answer(question.title, put(question.subject, posed.knowledge, values))
    return Answer(asked.text, put(question, posed.knowledge, values))


def named(name: str) -> Symbol:
    return symbol(name).bare_symbols[0]


def number(text: str) -> Fraction:
    try:
        return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text} is not a number such as 0.25, 1/3 or 5%") from None


def values_of(texts: Mapping[str, str]) -> dict[Symbol, Number]:
    return {named(name): exact(number(text)) for name, text in texts.items()}


def needs(result: Result) -> list[Condition]:
    """What an answer asks of its symbols. Where a verdict turns, both sides are worth a visit."""
    return [*result.scope.domain, *(() if isinstance(result, Depends) else result.scope.conditions)]


def panel(
    model: Knowledge, names: Iterable[str], needed: Iterable[Condition], wanted: Mapping[str, str]
) -> list[Message]:
    """A slider for each name. It keeps to the model's domain, and to all that is `needed` and fits."""
    domain = model.domain
    for condition in dict.fromkeys(needed):
        if not (narrower := domain.narrowed(condition)).is_empty():
            domain = narrower
    found = []
    for name in sorted(set(names)):
        start = model.present.get(named(name))  # the number that `vary` replaced
        value = Fraction(start) if isinstance(start, int | Fraction) else None
        with suppress(KeyError, InputError):
            value = number(wanted[name])
        found.append(_slider(name, domain, value))
    return found


def _slider(name: str, domain: Domain, value: Fraction | None) -> Message:
    stops, span = _stops(named(name), domain, value), domain.span(symbol(name))
    if value is None and stops:
        aim = _START if span.low is None or span.high is None else (stops[0] + stops[-1]) / 2
        near = sorted(stops, key=lambda stop: abs(stop - aim))[:_ROUNDED]
        value = min(near, key=lambda stop: stop.denominator)
    return {"name": name, "stops": list(map(_written, stops)), "value": _written(value or 0)}


def _stops(name: Symbol, domain: Domain, held: Fraction | None) -> list[Fraction]:
    """Round numbers across the domain. Where that has no end, they reach well past `held`."""
    span, is_count = domain.span(symbol(name)), domain.is_count(name)
    width, reach = _COUNTS if is_count else _WIDTH, 2 * (held or Fraction(0))
    high = max(max(_rational(span.low or 0), Fraction(0)) + width, reach)
    if span.high is not None:
        high = _rational(span.high)
    low = min(Fraction(0) if is_count and high > 0 else min(high, Fraction(0)) - width, reach)
    if span.low is not None:
        low = _rational(span.low)
    step = _round_step((high - low) / _STEPS or Fraction(1))
    if is_count:
        step = max(step, Fraction(1))
    between = (k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1))
    own = every(c for c in domain.constraints if symbols_of(formulas_in(c)) == {name})
    stops = sorted({low, *between, high})
    return [stop for stop in stops if truth_at(own, {name: exact(stop)}) is not False]


def _rational(end: Number) -> Fraction:
    return Fraction(end if isinstance(end, int | Fraction) else f"{approximate(end):.6g}")


def _round_step(least: Fraction) -> Fraction:
    """1, 2 or 5 times a power of ten."""
    power = Fraction(10) ** math.floor(math.log10(least.numerator) - math.log10(least.denominator))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def settled(sliders: Sequence[Message], domain: Domain) -> dict[str, str]:
    """Values that the domain allows together. Each slider gives way to those before it."""
    found = {}
    for each in sliders:
        name, wanted = named(each["name"]), number(each["value"])
        stops = sorted(map(number, each["stops"]), key=lambda stop: abs(stop - wanted))
        value = _first_allowed(name, [wanted, *stops], domain)
        found[each["name"]], domain = _written(value), domain.at({name: exact(value)})
    return found


def _first_allowed(name: Symbol, values: Iterable[Fraction], domain: Domain) -> Fraction:
    for value in values:
        rest = truth_at(every(domain.constraints), {name: exact(value)})
        if rest is not False and not Domain([rest]).is_empty():
            return value
    raise InputError(f"no stop of the slider for {name} fits the model; type a value beside it")


def _written(value: Fraction | int) -> str:
    """As a decimal, if that is exact."""
    near = decimal(exact(value), _DIGITS)
    return near[0] if near and near[1] else spell(exact(value))
