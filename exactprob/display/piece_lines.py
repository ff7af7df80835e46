"""A value in pieces, set out one piece to a line."""

from collections.abc import Sequence

from exactprob.algebra.branches import Case
from exactprob.algebra.conditions import Junction, Sign, Truth, formulas_in
from exactprob.algebra.formula import Formula, Symbol, symbol, symbols_of
from exactprob.algebra.inequalities import bound_in
from exactprob.display.amounts import amount, has_no_closed_form, size_if_long
from exactprob.display.document import Cases, Cell, Inline, Style
from exactprob.results.working import joined


def set_out(cases: Sequence[Case], style: Style) -> Cases:
    """The last piece is "otherwise". Where no piece applies, the answer's conditions say so."""
    guards: list[Cell] = [["if ", *guard_cell(guard)] for guard, _ in cases[:-1]]
    values = [
        amount(value, style) if has_no_closed_form(value) or size_if_long(value) else [value]
        for _, value in cases
    ]
    return Cases([], list(zip(values, [*guards, ["otherwise"]], strict=True)))


def guard_cell(truth: Truth) -> Cell:
    """With two bounds on one symbol as a chain: 0 <= x < 1."""
    if not isinstance(truth, Junction):
        return [truth]
    if not truth.every:
        return joined([guard_cell(part) for part in truth.parts], ", or ")
    left: list[Truth] = list(truth.parts)
    names = sorted(symbols_of(formulas_in(truth)), key=str, reverse=True)
    # Bounds that are numbers pair off first, as in 0 < x < 1 and x < y < 2.
    chains = [
        chain
        for only_numbers in (True, False)
        for name in (names[::-1] if only_numbers else names)
        if (chain := _take_chain(left, name, only_numbers))
    ]
    rest: list[Cell] = [
        ["(", *guard_cell(p), ")"] if isinstance(p, Junction) else [p] for p in left
    ]
    return joined([*chains, *rest], " and ")


def _take_chain(parts: list[Truth], name: Symbol, only_numbers: bool) -> list[Inline]:
    """A lower and an upper bound on the symbol, which are removed from the parts."""
    ends = {}
    for part in parts:
        bound = bound_in(part, name) if isinstance(part, Sign) else None
        if bound and not (only_numbers and isinstance(bound[1], Formula) and bound[1].symbols):
            ends[bound[0][0]] = (part, *bound)
    if not ("<" in ends and ">" in ends):
        return []
    (below, above_it, low), (above, below_it, high) = ends[">"], ends["<"]
    parts.remove(below)
    parts.remove(above)
    return [low, f" {above_it.replace('>', '<')} ", symbol(name), f" {below_it} ", high]
