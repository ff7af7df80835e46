"""Working, as a document and as data."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from exactprob.algebra.balls import approximate
from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell, terminating
from exactprob.algebra.formula import Formula, Number, symbols_of
from exactprob.algebra.notation import Notation, NotationKind, phrase
from exactprob.display.amounts import equals, grid, rough
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Digits, Inline, Line, Style, notation_of
from exactprob.display.piece_lines import guard_cell
from exactprob.display.text import cell_text, span_text
from exactprob.results.working import (
    SCORE,
    SCORE_PLACES,
    Calc,
    Equation,
    LinearSystem,
    Listing,
    Premise,
    Sentence,
    Step,
    Synopsis,
)

_MOST_PLACES = 8
_LONG_DENOMINATOR = 10**7
_LONG_NUMERATOR = 1000
_LONG_SIDE = 36  # characters, from which the left side of an equation has a line to itself
_LONG_TERMS = 30
_LONG_PASSAGE = 4  # steps
_RANGED: dict[str, NotationKind] = {
    "integral": "integral",
    "series": "series",
    "between": "between",
}
_INFINITY = Notation("name", "oo")


def worked(
    steps: Sequence[Step],
    style: Style,
    above: set[str] | None = None,
    has_decimals: bool | None = None,
) -> Iterator[Block]:
    """`above` has the steps that the same document has shown, and takes in these."""
    in_tenths = _is_decimal(steps, has_decimals)
    steps = [s for i, s in enumerate(steps) if not (isinstance(s, Premise) and s in steps[:i])]
    if above is not None:
        steps = _without_repeats(steps, above)

    def cell(part: Any) -> Cell:
        if isinstance(part, Condition):
            return guard_cell(part)
        if _is_long(part) and not style.full:
            return ["..."] if isinstance(part, Calc) else rough(part, style)
        return [_shown(part, in_tenths)]

    for before, step in zip([None, *steps], steps, strict=False):
        if isinstance(step, Listing):
            rows = [list(map(cell, row)) for row in step.rows]
            yield from grid([[title] for title in step.header], rows, style)
        elif isinstance(step, Equation):
            is_headed = isinstance(before, Equation) and before.rule == step.rule
            yield from _equation(step._replace(rule="") if is_headed else step, in_tenths, style)
        elif isinstance(step, LinearSystem):
            for left, right in step.equations:
                yield Line([_shown(left, in_tenths), " = ", _shown(right, in_tenths)], "equation")
            if step.shown:
                yield Line(["The solution:"], "note")
            for unknown in step.shown:
                yield Line([unknown, *_value(step.solution[unknown], style, in_tenths)], "equation")
        elif isinstance(step, Sentence):
            yield Line([span for part in step.parts for span in cell(part)])
        else:
            yield Line([step.text if isinstance(step, Synopsis) else step])


def _without_repeats(steps: Sequence[Step], above: set[str]) -> list[Step]:
    """With its results cited in place of each run of passages that have been shown."""
    passages = list(
        _passages([s for s in steps if not (isinstance(s, Premise) and _key(s) in above)])
    )
    is_old: list[bool] = []
    for passage in reversed(passages):  # one without a result goes with the next
        has_result = bool(_results(passage[-1])) or any(is_old[:1])
        is_old.insert(0, has_result and above.issuperset(map(_key, passage)))
    new = [step for p, old in zip(passages, is_old, strict=True) if not old for step in p]
    used = [leaf for s in new if isinstance(s, Equation) for leaf in _leaves(s.numbers)]
    kept: list[Step] = []
    cited: list[tuple[str, Number]] = []
    for index, passage in enumerate(passages):
        first = passage[0]
        if not is_old[index]:
            is_table = isinstance(first, Listing) and first.header and first.header[0]
            if isinstance(first, Listing) and is_table and _key(first) in above:
                passage = [f"The table of {first.header[0]} is above.", *passage[1:]]
            elif len(passage) > _LONG_PASSAGE and above.issuperset(map(_key, passage[:-1])):
                passage = ["The argument is the one above.", passage[-1]]
            kept += passage
            continue
        is_last = not any(is_old[index + 1 : index + 2])
        cited += (pair for pair in _results(passage[-1]) if is_last or pair[1] in used)
        # A law, or the range that a piece is for, also governs the lines that follow.
        goes_on = is_last and any(isinstance(p[0], Equation) for p in passages[index + 1 :][:1])
        kept += (
            step
            for step in passage
            if isinstance(step, Sentence)
            and (goes_on or any(isinstance(part, Condition) for part in step.parts))
        )
        if is_last:
            parts = [
                part
                for name, value in cited
                for part in (", ", name, " " if _is_long(value) else " = ", value)
            ]
            citation = Sentence(["From above", *parts, "."])
            is_needed = index == len(passages) - 1 or any(value in used for _, value in cited)
            if is_needed or _key(citation) not in above:
                kept.append(citation)
            above.add(_key(citation))
            cited = []
    above.update(map(_key, steps))
    return kept


def _passages(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """Each calculation, with the words and the tables that lead up to it."""
    passage: list[Step] = []
    for step in steps:
        if isinstance(step, Listing) and passage and isinstance(passage[-1], Listing):
            yield passage
            passage = []
        passage.append(step)
        if isinstance(step, Equation | LinearSystem):
            yield passage
            passage = []
    if passage:
        yield passage


def _results(step: Step) -> list[tuple[str, Number]]:
    if isinstance(step, LinearSystem):
        return [(unknown, step.solution[unknown]) for unknown in step.shown]
    return [(step.name, step.value)] if isinstance(step, Equation) and step.name else []


def _key(step: Step) -> str:
    """Text, since each question may be answered in another process."""
    return str(next(as_data([step])))


def _equation(step: Equation, in_tenths: bool, style: Style) -> Iterator[Block]:
    in_tenths = in_tenths or step.general == SCORE
    value = _value(step.value, style, in_tenths)
    is_looked_up = step.general == SCORE or _is_from_a_table(step.numbers)
    if in_tenths and not style.full and isinstance(step.numbers, Calc):
        is_looked_up = is_looked_up or _is_no_short_decimal(step.value)
    if (
        is_looked_up
        and isinstance(step.value, Fraction | Formula)
        and (near := decimal(step.value, style.digits))
    ):
        value = [" = " if near[1] else " ≈ ", near[0]]
    sides: list[tuple[str, Any]] = [(" = ", step.name)] if step.name else []
    arithmetic = [step.numbers] if isinstance(step.numbers, Calc) else []
    for form in (*([] if step.general is None else [step.general]), *step.forms, *arithmetic):
        if (looked_up := _as_in_a_table(form)) is not None:
            sides.append((" ≈ ", _shown(looked_up, in_tenths)))
        elif in_tenths and form is step.numbers and not style.full and _is_no_short_decimal(form):
            sides.append(
                (" ≈ ", _shown(_rounded(form, style, _is_no_short_decimal) or form, in_tenths))
            )
        elif style.full or not _is_long(form):
            sides.append((" = ", _shown(form, in_tenths)))
        elif (rounded := _rounded(form, style, _is_long)) is not None:
            sides.append((" ≈ ", _shown(rounded, in_tenths)))
    sides = [next(same) for _, same in itertools.groupby(sides, lambda side: span_text(side[1]))]
    if len(sides) > 1 and span_text(sides[-1][1]).replace(" / ", "/") == span_text(value[1]):
        sides.pop()
    if not sides:
        return
    if step.rule:
        yield Line([f"{step.rule[0].upper()}{step.rule[1:]}:"], "note")
    first = 2 if step.name or len(span_text(sides[0][1])) < _LONG_SIDE else 1
    lines: list[list[Inline]] = [[sides[0][1], *(span for side in sides[1:first] for span in side)]]
    lines += ([sign.lstrip(), side] for sign, side in sides[first:])
    lines[-1] += value
    yield Line(lines[0], "equation")
    yield from (Line(line, "continued") for line in lines[1:])


def _is_no_short_decimal(part: Any) -> bool:
    """Whether it holds irrational numbers or long decimals, and no symbols."""
    leaves = list(_leaves(part))
    decimals = (leaf for leaf in leaves if isinstance(leaf, Fraction) and terminating(leaf))
    has_surds = any(isinstance(leaf, Formula) for leaf in leaves)
    return not symbols_of(leaves) and (has_surds or not all(map(_digits, decimals)))


def _is_from_a_table(part: Any) -> bool:
    """Whether it holds a value of Phi, and so is exact already and wants only its digits."""
    return isinstance(part, Calc) and (part.op == "Phi" or any(map(_is_from_a_table, part.parts)))


def _as_in_a_table(part: Any) -> Any:
    """With each z-score that is no short decimal rounded. None if it has none."""
    if not isinstance(part, Calc):
        return None
    if part.op == "Phi" and isinstance(z := part.parts[0], Fraction | Formula):
        if symbols_of([z]) or (isinstance(z, Fraction) and 10**SCORE_PLACES % z.denominator == 0):
            return None
        return Calc("Phi", (Digits(f"{float(approximate(z)):.{SCORE_PLACES}f}"),))
    changed = list(map(_as_in_a_table, part.parts))
    if all(inner is None for inner in changed):
        return None
    return Calc(part.op, tuple(new or old for new, old in zip(changed, part.parts, strict=True)))


def _value(value: Number, style: Style, in_tenths: bool) -> list[Inline]:
    """A long fraction is given by its digits alone; the answer has it in full."""
    if in_tenths and isinstance(value, Fraction) and _digits(value):
        return [" = ", _shown(value, in_tenths)]
    near = decimal(value, style.digits) if _is_long(value) and not style.full else None
    return equals(value, style) if near is None else [" = " if near[1] else " ≈ ", near[0]]


def _rounded(part: Any, style: Style, is_unwieldy: Callable[[Any], bool]) -> Any:
    """With digits in place of each long number. None if one of them has no digits."""
    if isinstance(part, Calc):
        parts = [_rounded(inner, style, is_unwieldy) for inner in part.parts]
        return None if any(p is None for p in parts) else Calc(part.op, tuple(parts))
    if not (is_unwieldy(part) or _is_long(part)):
        return part
    near = decimal(part, style.digits + 1)
    return near and Digits(near[0])


def _leaves(part: Any) -> Iterator[Any]:
    if isinstance(part, Calc):
        for inner in part.parts:
            yield from _leaves(inner)
    else:
        yield part


def _is_long(part: Any) -> bool:
    for leaf in _leaves(part):
        if isinstance(leaf, Fraction) and not _digits(leaf):
            if leaf.denominator > _LONG_DENOMINATOR and abs(leaf.numerator) > _LONG_NUMERATOR:
                return True
        elif isinstance(leaf, Formula) and len(leaf.top) > _LONG_TERMS:
            return True
    return False


def _digits(value: Fraction) -> str | None:
    return terminating(value) if 10**_MOST_PLACES % value.denominator == 0 else None


def _has_an_integral(part: Any) -> bool:
    return isinstance(part, Calc) and (
        part.op == "integral" or any(map(_has_an_integral, part.parts))
    )


def _is_decimal(steps: Sequence[Step], has_decimals: bool | None) -> bool:
    """Whether it reads best in decimals. If it is not known how it was typed, its first numbers tell."""
    equations = [step for step in steps if isinstance(step, Equation)]
    if any(_has_an_integral(form) for step in equations for form in step.forms):
        return False
    if has_decimals is not None:
        return has_decimals
    sums = [step.numbers for step in equations]
    tables = (step.rows for step in steps if isinstance(step, Listing))
    sums += (Calc("+", tuple(cell for row in rows for cell in row)) for rows in tables)
    each = ([leaf for leaf in _leaves(numbers) if isinstance(leaf, Fraction)] for numbers in sums)
    fractions: list[Fraction] = next(filter(None, each), [])
    return all(map(_digits, fractions)) and any(f.denominator % 5 == 0 for f in fractions)


def as_data(steps: Sequence[Step], has_decimals: bool | None = None) -> Iterator[dict[str, Any]]:
    in_tenths = _is_decimal(steps, has_decimals)

    def text(part: Any, in_tenths: bool = in_tenths) -> str:
        return cell_text(
            guard_cell(part) if isinstance(part, Condition) else [_shown(part, in_tenths)]
        )

    for step in steps:
        if isinstance(step, Equation):
            data: dict[str, Any] = {"rule": step.rule, "name": step.name}
            if step.general is not None:
                data["general"] = text(step.general)
            if step.forms:
                data["forms"] = list(map(text, step.forms))
            yield data | {"numbers": text(step.numbers), "value": spell(step.value)}
        elif isinstance(step, Listing):
            rows = [[text(cell, False) for cell in row] for row in step.rows]
            yield {"header": list(step.header), "rows": rows}
        elif isinstance(step, LinearSystem):
            yield {
                "equations": [list(map(text, sides)) for sides in step.equations],
                "solution": {unknown: spell(value) for unknown, value in step.solution.items()},
            }
        elif isinstance(step, Synopsis):
            yield {"method": step.text}
        else:
            yield {"text": "".join(map(text, step.parts)) if isinstance(step, Sentence) else step}


def _shown(part: Any, in_tenths: bool) -> Any:
    if not isinstance(part, Calc):
        digits = in_tenths and isinstance(part, Fraction) and _digits(part)
        return Digits(digits) if digits else part
    if part.op in ("integral", "between"):  # formulas have fractions, and their limits should match
        in_tenths = False
    parts = tuple(_shown(inner, in_tenths or part.op == "Phi") for inner in part.parts)
    if part == SCORE:
        return "z"
    if part.op == "words":
        return phrase(*map(notation_of, parts))
    if part.op == "negative":
        return Notation("negative", "", tuple(map(notation_of, parts)))
    if part.op not in _RANGED:
        return Calc(part.op, parts)
    body, variable = map(notation_of, parts[:2])
    low = Notation("negative", "", (_INFINITY,)) if parts[2] is None else notation_of(parts[2])
    high = _INFINITY if parts[3] is None else notation_of(parts[3])
    return Notation(_RANGED[part.op], "", (body, variable, low, high))
