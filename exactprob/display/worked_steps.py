"""Working, as a document and as data."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactprob.algebra.exact import spell, terminating
from exactprob.algebra.formula import Formula
from exactprob.display.amounts import amount, equals, grid
from exactprob.display.document import Block, Digits, Line, Style
from exactprob.display.text import span_text
from exactprob.results.working import Calc, Equation, Listing, Step

_MOST_PLACES = 8
_LONG_BITS = 100
_LONG_TERMS = 30


def worked(steps: Sequence[Step], style: Style) -> Iterator[Block]:
    shown = partial(_shown, decimal=_is_decimal(steps))

    for step in steps:
        if isinstance(step, Listing):
            rows = [
                [
                    amount(c, style) if _is_long(c) and not isinstance(c, Calc) else [shown(c)]
                    for c in row
                ]
                for row in step.rows
            ]
            yield from grid([[title] for title in step.header], rows, style)
        elif isinstance(step, Equation):
            sides = [] if step.general is None else [step.general]
            if isinstance(step.numbers, Calc) and (style.full or not _is_long(step.numbers)):
                sides.append(shown(step.numbers))
            yield Line([f"{step.rule[0].upper()}{step.rule[1:]}:"], "note")
            if len(sides) > 1:
                yield Line([step.name, " = ", sides.pop(0)], "equation")
                yield Line(["= ", sides[0], *equals(step.value, style)], "continued")
            else:
                yield Line(
                    [
                        step.name,
                        *(s for side in sides for s in (" = ", side)),
                        *equals(step.value, style),
                    ],
                    "equation",
                )
        else:
            yield Line([step])


def _leaves(part: Any) -> Iterator[Any]:
    if isinstance(part, Calc):
        for inner in part.parts:
            yield from _leaves(inner)
    else:
        yield part


def _is_long(part: Any) -> bool:
    for leaf in _leaves(part):
        if isinstance(leaf, Fraction) and leaf.denominator.bit_length() > _LONG_BITS:
            return True
        if isinstance(leaf, Formula) and len(leaf.top) > _LONG_TERMS:
            return True
    return False


def _digits(value: Fraction) -> str | None:
    return terminating(value) if 10**_MOST_PLACES % value.denominator == 0 else None


def _is_decimal(steps: Sequence[Step]) -> bool:
    """Whether the problem was posed in tenths and hundredths, and so reads best in them."""
    first = next((step for step in steps if isinstance(step, Equation)), None)
    fractions = [leaf for leaf in _leaves(first and first.numbers) if isinstance(leaf, Fraction)]
    return all(map(_digits, fractions)) and any(f.denominator % 5 == 0 for f in fractions)


def as_data(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    decimal = _is_decimal(steps)
    for step in steps:
        if isinstance(step, Equation):
            general = {} if step.general is None else {"general": span_text(step.general)}
            numbers = {
                "numbers": span_text(_shown(step.numbers, decimal)),
                "value": spell(step.value),
            }
            yield {"rule": step.rule, "name": step.name} | general | numbers
        elif isinstance(step, Listing):
            yield {
                "header": list(step.header),
                "rows": [list(map(span_text, row)) for row in step.rows],
            }
        else:
            yield {"text": step}


def _shown(part: Any, decimal: bool) -> Any:
    if isinstance(part, Calc):
        return Calc(part.op, tuple(_shown(inner, decimal) for inner in part.parts))
    digits = decimal and isinstance(part, Fraction) and _digits(part)
    return Digits(digits) if digits else part
