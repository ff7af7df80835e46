"""The cells of a forecast sheet as events: plain words, with logic only where the sheet bears it out.

`Rain and Wind` is a conjunction if `Rain` has a row of its own, but `Trinidad and Tobago` is one name
if neither word comes up elsewhere. Thresholds on one quantity are tied by the logic of their order:
`GDP > 3%` implies `GDP > 2%`.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from exactprob.algebra.formula import Rational
from exactprob.errors import ExactProbError, InputError, Place
from exactprob.formats.sheets import GROUPED, Sheet
from exactprob.language import tokens
from exactprob.language.expressions import Parser
from exactprob.language.tokens import written_name

_OR_SO = (
    r"(?! (?:more|less|fewer|above|below|over|under|higher|lower|later|earlier|better|worse)\b)"
)
_CONNECTIVE = re.compile(rf"(\b(?:and|or{_OR_SO}|not)\b|[()&])", re.IGNORECASE)
_TERM = re.compile(r"Pr?\s*\(((?:[^()]|\([^()]*\))*)\)")
_AMOUNT = r"([$€£]?)([-−]?\d{1,30}(?:[ .,]\d{1,30}){0,9})\s*([^<>≤≥]*)"
_THRESHOLD = re.compile(rf"([^<>≤≥]+?)\s*([<>]=?|[≤≥])\s*{_AMOUNT}")
_BETWEEN = re.compile(r"([-−$€£\d][^<>≤≥]*?)\s*(<=?|≤)\s*([^<>≤≥=]+?)\s*((?:<|≤)[^<>≤≥]+)")
_LOGIC = {"name", "string", "number", "group", "set", "in", "compare"}
_LOGIC |= {"and", "or", "not", "implies", "iff"}


def _parts(cell: str) -> list[str]:
    """Connectives and the names between them. `2 < X < 3` is two thresholds."""
    found: list[str] = []
    for part in filter(None, map(str.strip, _CONNECTIVE.split(cell))):
        if between := _BETWEEN.fullmatch(part):
            low, relation, subject, upper = between.groups()
            above = ">" if relation == "<" else ">="
            found += ["(", f"{subject} {above} {low}", "and", f"{subject} {upper}", ")"]
        else:
            found.append(part)
    return found


def _names(cell: str) -> list[str]:
    return [part for part in _parts(cell) if not _CONNECTIVE.fullmatch(part)]


def with_bar_read(event: str, condition: str) -> tuple[str, str]:
    """An event cell may hold its own condition: `B | A`, `B given A` or `P(B | A)`."""
    term = _TERM.fullmatch(event)
    inside = term[1] if term else event
    sides = [side.strip() for side in re.split(r"[|∣]| given ", inside)]
    is_prose = not (term or re.search("[|∣]", inside) or all(map(_is_logic, sides)))
    if len(sides) > 2 or not all(sides) or is_prose:
        return event, condition
    conditions = list(filter(None, (*sides[1:], condition)))
    if len(conditions) == 2:
        return sides[0], f"({conditions[0]}) and ({conditions[1]})"
    return sides[0], "".join(conditions)


class _Cut(NamedTuple):
    """Where a threshold divides its scale. Cuts sort from the lowest up."""

    amount: Rational
    is_strict: bool  # the amount itself lies below the cut
    line: int
    above: str  # the event that the quantity is above the cut


class Events:
    """Reads each cell in the light of the others, and keeps the names that it finds in them."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._whole = {cell.casefold() for cell in cells}
        self._uses = Counter(name for cell in self._whole for name in set(_names(cell)))
        self.lines: dict[str, int] = {}  # where each name first stands
        self.unsplit: dict[str, None] = {}  # cells with a connective that were taken for one name

    def read(self, cell: str, line: int) -> str:
        names = _names(cell)
        text = " ".join(written_name(part) if part in names else part for part in _parts(cell))
        if _is_logic(cell) and not re.search(rf"\bor\b(?!{_OR_SO})", cell):
            text = f"({cell})" if "," in cell else cell
        elif not (self._are_events(names) and _is_logic(text)):
            if len(names) > 1:
                self.unsplit[cell] = None
            names, text = [cell], written_name(cell)
        for name in names:
            self.lines.setdefault(name, line)
        return text

    def _are_events(self, names: list[str]) -> bool:
        """One of them has a row of its own or is a threshold, or else they all come up again."""
        alone = (name.casefold() in self._whole or _THRESHOLD.fullmatch(name) for name in names)
        return any(alone) or all(self._uses[name.casefold()] > 1 for name in names)

    def thresholds(self, sheet: Sheet) -> Iterator[tuple[int, str]]:
        """The logic that ties together events such as `GDP > 2%` and `GDP <= 3%`."""
        scales: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}
        for name in self.lines:
            if match := _THRESHOLD.fullmatch(name):
                subject, relation, currency, number, unit = match.groups()
                scale = subject.casefold(), currency, unit.casefold()
                scales.setdefault(scale, []).append((name, relation, number))
        for events in (events for events in scales.values() if len(events) > 1):
            cuts = sorted(
                self._cut(name, relation, number, sheet) for name, relation, number in events
            )
            for low, high in itertools.pairwise(cuts):
                is_same = low.amount == high.amount and low.is_strict == high.is_strict
                yield high.line, f"{high.above} {'iff' if is_same else 'implies'} {low.above}"

    def _cut(self, name: str, relation: str, number: str, sheet: Sheet) -> _Cut:
        line, above = self.lines[name], written_name(name)
        if relation in ("<", "<=", "≤"):
            above = f"not {above}"
        return _Cut(_amount(number, sheet, line), relation in (">", "<=", "≤"), line, above)


def _amount(number: str, sheet: Sheet, line: int) -> Rational:
    if sheet.separator == ";" and "." in number and GROUPED.fullmatch(number):
        raise InputError(f"{number} could have decimals or thousands", Place(sheet.file, line))
    is_grouped = (
        re.fullmatch(r"[-−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number) and sheet.separator != ";"
    )
    return sheet.number(number.replace(",", "") if is_grouped else number, line)


def _is_logic(text: str) -> bool:
    lines = list(tokens.token_lines(text, ""))
    if len(lines) != 1 or "#" in text:
        return False
    parser = Parser(lines[0])
    try:
        root = parser.expression()
    except ExactProbError:
        return False
    nodes = list(root.descendants())
    ordered = any(n.kind == "compare" and n.text not in ("=", "!=") for n in nodes)
    listed = all(n.parts[1].kind == "set" for n in nodes if n.kind == "in")
    plain = all(node.kind in _LOGIC for node in nodes) and root.kind != "number"
    return parser.next.kind == "end" and plain and listed and not ordered
