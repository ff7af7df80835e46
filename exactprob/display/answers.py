"""What an answer says, as a document."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import Condition, Sign, Whole, every, formulas_in, paired
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Formula, SympySet, symbol, symbols_of
from exactprob.algebra.from_sympy import from_sympy
from exactprob.display.amounts import amount, equals, grid, rough, size_if_long, state
from exactprob.display.beliefs import evidence
from exactprob.display.decimals import decimal
from exactprob.display.document import Block, Cell, Inline, Line, Style, brackets
from exactprob.display.grids import table
from exactprob.display.piece_lines import set_out
from exactprob.libraries import Deferred, sympy
from exactprob.model.states import spell_state
from exactprob.results.grounds import ON_A_SOLVERS_WORD
from exactprob.results.kinds import (
    Approximated,
    Depends,
    Distribution,
    Estimated,
    Extremum,
    Failure,
    Found,
    Interval,
    Mode,
    Ranking,
    Result,
    Shape,
    Solution,
    Tabulated,
    Value,
    Verdict,
    points_of,
)
from exactprob.results.working import joined

if TYPE_CHECKING:
    from exactprob.display import captions
else:
    captions = Deferred("exactprob.display.captions")


_MOST_RANGES = 16


def document(question: str, result: Result, style: Style, is_argued: bool = False) -> list[Block]:
    """Where the working argues for a range, its certificates are kept for `--full`."""
    blocks = list(_body(question, result, style))
    if style.full or not (is_argued and isinstance(result, Interval)):
        blocks += evidence(result, style)
    blocks += captions.phase_lines(result.plot, style) if result.plot else []
    conditions, symbols, domain = result.scope
    is_exactly_when = isinstance(result, Depends)
    # "For any t" would sit ill beside a proviso on t, and says nothing of a law's own variable.
    spoken_for = {*symbols_of(formulas_in(every(conditions)))}
    spoken_for.update(result.names if isinstance(result, Shape) else ())
    free = [name for name in symbols if name not in map(str, spoken_for)]
    ranges = _ranges(() if is_exactly_when else free, domain)
    for point in points_of(result):
        cells = [[symbol(name), *equals(value, style)] for name, value in point.items()]
        blocks.append(Line(["reached at ", *joined(cells)], "note"))
    if ranges:
        if len(ranges) > _MOST_RANGES:
            ranges[_MOST_RANGES:] = [[f"and so on for {len(ranges):,} in all"]]
        blocks.append(Line(["for ", *joined(ranges)], "note"))
    if conditions and not is_exactly_when:
        blocks.append(Line(["provided that ", *joined([[c] for c in conditions])], "note"))
    notes = [note for note in result.notes if not (is_argued and note == ON_A_SOLVERS_WORD)]
    return blocks + [Line(["note: ", note], "note") for note in notes]


def _body(question: str, result: Result, style: Style) -> Iterator[Block]:
    match result:
        case Mode():
            for setting in result.settings:
                said = ", ".join(
                    f"{name} = {spell_state(value)}" for name, value in setting.items()
                )
                chance = [", with probability ", *amount(result.probability, style)]
                if setting is result.settings[0]:
                    yield Line([question, ": ", said, *chance], "answer")
                else:
                    yield Line(["or ", said])
        case Value():
            yield from _value(question, result, style)
            if isinstance(result, Approximated) and result.exact is not None:
                yield Line(["exact value", *equals(result.exact, style)])
            yield from table(result, style)
        case Estimated():
            yield Line(
                [
                    question,
                    " is about ",
                    *rough(result.value, style),
                    ", with 95% confidence in ",
                    *rough(result.interval, style),
                ],
                "answer",
            )
        case Interval():
            show = rough if result.is_enclosure else amount
            yield Line([question, " is in ", *show(result.value, style)], "answer")
            if result.inner:
                yield Line(["it reaches both ends of ", *rough(result.inner, style)])
        case Verdict():
            word = {True: "yes", False: "no", None: "undecided"}[result.value]
            yield Line([question, ": ", word], "answer")
            if result.path:
                yield Line([f"This path is open: {result.path}"])
        case Depends():
            yield Line(
                [question, ": yes exactly when ", every(paired(result.scope.conditions))], "answer"
            )
        case Distribution():
            yield Line([question, ":"], "answer")
            rows = [[state(key), amount(p, style)] for key, p in result.value.items()]
            yield from grid([], rows, style)
        case Tabulated():
            is_ranked = isinstance(result, Ranking) and result.value is not None and result.rows
            now = [", now ", *rough(result.value, style)] if is_ranked else []
            yield Line([question, *now, ":"], "answer")
            yield from table(result, style)
        case Solution():
            yield Line([question, ": ", *_solutions(result.value, style)], "answer")
        case Failure():
            yield Line([question, ": ", str(result.error)], "answer")


def _value(question: str, result: Value, style: Style) -> Iterator[Block]:
    value = result.value
    cases = cases_of(value) if isinstance(value, Formula) else []
    if len(cases) > 1 and (style.full or not size_if_long(value)):
        yield Line([question, ":" if _ends_in_claim(result) else " ="], "answer")
        yield set_out(cases, style)
        return
    sign, *spans = equals(value, style)
    runs_on = sign == " = " and _ends_in_claim(result)  # as in "... > 1/2 = 23"
    yield Line([question, ": " if runs_on else sign, *spans], "answer")


def _ends_in_claim(result: Value) -> bool:
    return isinstance(result, Found) or (isinstance(result, Extremum) and result.is_constrained)


def _solutions(solutions: SympySet, style: Style) -> list[Inline]:
    """A set of numbers, and its decimals if some are irrational. Long ones show only those."""
    cells, ends = [], []
    for part in solutions.args if isinstance(solutions, sympy.Union) else [solutions]:
        points = (
            [part.start, part.end]
            if isinstance(part, sympy.Interval)
            else sorted(part.args, key=sympy.default_sort_key)
        )
        if not (part.is_Interval or part.is_FiniteSet) or not all(p.is_number for p in points):
            return [solutions]
        near = [decimal(from_sympy(p), style.digits) if not p.is_infinite else None for p in points]
        inside = ", ".join(n[0] if n else str(p) for n, p in zip(near, points, strict=True))
        opening, closing = "{", "}"
        if isinstance(part, sympy.Interval):
            opening, closing = brackets(not part.left_open, not part.right_open)
        cells.append([opening + inside + closing])
        ends += points
    is_plain = all(end.is_Rational or end.is_infinite for end in ends)
    if not style.full and any(size_if_long(from_sympy(end)) for end in ends if not end.is_infinite):
        return ["≈ ", *joined(cells, " or "), " (--full shows it exactly)"]
    return [solutions] if is_plain else [solutions, " ≈ ", *joined(cells, " or ")]


def _ranges(names: Sequence[str], constraints: Sequence[Condition]) -> list[Cell]:
    """The domain as a person would write it: 0 <= p <= 1, whole n >= 1."""
    domain = Domain(constraints)
    whole = {c.formula for c in domain.others if isinstance(c, Whole)}
    cells: list[Cell] = []
    for atom, (low, high, low_closed, high_closed) in domain.spans.items():
        cell: list[Inline] = ["whole "] if symbol(atom) in whole else []
        whole.discard(symbol(atom))
        if low is not None and high is not None:
            cell += [low, " <= " if low_closed else " < "]
        cell.append(symbol(atom))
        if high is not None:
            cell += [" <= " if high_closed else " < ", high]
        elif low is not None:
            cell += [" >= " if low_closed else " > ", low]
        cells.append(cell)
    cells += [["whole ", formula] for formula in whole]
    box = Domain(c for c in constraints if c not in domain.others)
    others = (c for c in domain.others if not isinstance(c, Whole))
    cells += [[c] for c in others if not (isinstance(c, Sign) and box.decide(c))]
    bounded = {str(atom) for atom in domain.spans}
    return cells + [
        ["any ", symbol(name)] for name in names if name not in bounded and not domain.others
    ]
