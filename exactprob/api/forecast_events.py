"""The cells of a forecast sheet as events: plain words, with logic only where the sheet bears it out.

`Rain and strong wind` is a conjunction if `Rain` has a row of its own, but `Research and development
is cut` is one name if neither part comes up elsewhere.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from exactprob.api.ladders import Ladders
from exactprob.api.sheet_quantities import denied_gist, gist, subjects
from exactprob.errors import ExactProbError
from exactprob.formats.sheets import Sheet
from exactprob.formats.spellings import bare, key_of, one_spelling
from exactprob.formats.threshold_words import PHRASE
from exactprob.language import tokens
from exactprob.language.expressions import Parser
from exactprob.language.tokens import written_name

_CONNECTIVE = re.compile(r"\b(?:and|or|not)\b|[()]|&", re.IGNORECASE)
_INITIALS = re.compile(r"\b[A-Z]{1,2}&[A-Z]\b(?= \w)")  # as in S&P 500
_ASIDE = re.compile(r"\b(?!(?:and|or|not|in)\b)\w+ \([^()]*\)", re.IGNORECASE)  # as in Rain (Oslo)
_TERM = re.compile(r"Pr?\s*\(((?:[^()]|\([^()]*\))*)\)")
_STATE = re.compile(r"([^=<>!≤≥]+?) ?(!?=)=? ?([^=<>!≤≥]+)")
_LOGIC = {"name", "string", "number", "negative", "group", "set", "in", "compare"}
_LOGIC |= {"and", "or", "not", "implies", "iff"}


def _parts(cell: str) -> list[str]:
    """Connectives and the names between them."""
    phrases = [m.span() for pattern in (PHRASE, _INITIALS, _ASIDE) for m in pattern.finditer(cell)]
    found, start = [], 0
    for match in _CONNECTIVE.finditer(cell):
        if not any(low <= match.start() < high for low, high in phrases):
            found += [cell[start : match.start()].strip(), match[0]]
            start = match.end()
    return list(filter(None, [*found, cell[start:].strip()]))


def _names(parts: Sequence[str]) -> list[str]:
    """A connective that stands alone is a name."""
    return [part for part in parts if len(parts) == 1 or not _CONNECTIVE.fullmatch(part)]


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


class Events:
    """Reads each cell in the light of the others. `cells` gives the line where each first stands."""

    def __init__(
        self,
        cells: Mapping[str, int],
        sheet: Sheet,
        whole: Iterable[str] = (),
        scope: str = "",
        may_guess: bool = True,
    ) -> None:
        """The cells in `whole` are never split. The `scope` goes before every name."""
        self._scope = scope
        self._rows = {key_of(cell) for cell in cells}
        self._gists = {gist(cell): bare(cell) for cell in cells if len(_parts(cell)) == 1}
        self._uses = Counter(name for cell in self._rows for name in set(_names(_parts(cell))))
        self._subjects = {
            key for cell in cells if len(_parts(cell)) == 1 for key in subjects(bare(cell))
        }
        self.unsplit: dict[str, None] = {}  # cells with a connective that were taken for one name
        self._parts = {cell: [bare(cell)] for cell in whole}
        self._parts |= {cell: self._split(bare(cell)) for cell in cells if cell not in self._parts}
        names = [(name, n) for cell, n in cells.items() for name in _names(self._parts[cell])]
        words = (word for name, _ in names for word in _words(name))
        self._spelled = one_spelling([*(name for name, _ in names), *words])
        self.lines: dict[str, int] = {}  # where each name first stands
        for name, line in names:
            self.lines.setdefault(self._spelled[name], line)
        self.ladders = Ladders(self.lines, sheet, scope, may_guess)

    def read(self, cell: str) -> str:
        """The event in the language."""
        parts = self._parts[cell]
        if len(parts) == 1:
            return self._written(parts[0])
        written = (p.casefold() if _CONNECTIVE.fullmatch(p) else self._written(p) for p in parts)
        return " ".join(written).replace("( ", "(").replace(" )", ")")

    def topics(self, cell: str) -> set[object]:
        """What it has in common with any cell that it is tied to."""
        found: set[object] = set()
        for name in (self._spelled[name] for name in _names(self._parts[cell])):
            if name in self.ladders.tied:
                found.add(self.ladders.family[name])
            elif state := _STATE.fullmatch(name):
                found.add(key_of(state[1]))
            else:
                found.update(map(key_of, _words(name) or [name]))
        return found

    def _split(self, cell: str) -> list[str]:
        if cell[:3].casefold() == "no " and key_of(cell[3:]) in self._rows and not subjects(cell):
            return ["not", cell[3:]]
        if (denied := denied_gist(cell)) and denied in self._gists and not subjects(cell):
            return ["not", self._gists[denied]]
        parts = _parts(cell)
        names = _names(parts)
        if len(parts) == 1 or not _is_logic(
            " ".join("A" if p in names else p.lower() for p in parts)
        ):
            return [cell]
        if len(names) == 1 or _is_logic(cell) or self._are_events(names):
            return [bare(part) for part in parts]
        self.unsplit[cell] = None
        return [cell]

    def _are_events(self, names: list[str]) -> bool:
        """One of them has a row of its own or a quantity that has, or else they all come up again."""
        if any(key_of(name) in self._rows or subjects(name) & self._subjects for name in names):
            return True
        return all(self._uses[key_of(name)] > 1 or subjects(name) for name in names) and (
            all(map(subjects, names)) or not any(map(subjects, names))
        )

    def _written(self, name: str) -> str:
        name = self._spelled[name]
        if name in self.ladders.tied:
            return self.ladders.written(name)
        if _is_logic(name) and not name.isidentifier() and not self._scope:
            [line] = tokens.token_lines(name, "")
            for token in reversed(line):
                if token.kind == "name" and token.text in self._spelled:
                    name = name[: token.start] + self._spelled[token.text] + name[token.end :]
            return f"({name})" if "," in name or not _STATE.fullmatch(name) else name
        if state := _STATE.fullmatch(name):
            subject, value = (self._spelled[word] for word in state.group(1, 3))
            is_number = re.fullmatch(r"-?\d+(\.\d+)?", value)
            return f"{self.ladders.written(subject)} {state[2]} {value if is_number else written_name(value)}"
        return self.ladders.written(name)

    def codes(self) -> Iterator[tuple[int, str]]:
        """Names such as AA and Aa, each defined as an event of its own."""
        counts = Counter(name.casefold() for name in self.lines if len(name) > 1)
        for number, (name, line) in enumerate(self.lines.items(), 1):
            if counts[name.casefold()] > 1 and name.isidentifier():
                own = self.ladders.written(f"{name} (event {number})")
                yield from (
                    (line, f"events {own}"),
                    (line, f"{self.ladders.written(name)} = {own}"),
                )


def _words(name: str) -> list[str]:
    """The names and states inside a cell such as `Weather = sunny`."""
    state = _STATE.fullmatch(name)
    inside = re.findall(r"[^\W\d]\w*", name) if _is_logic(name) else []
    return [*(state.group(1, 3) if state else ()), *inside]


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
    signed = any(n.kind == "negative" and n.parts[0].kind != "number" for n in nodes)
    plain = (
        all(node.kind in _LOGIC for node in nodes)
        and root.kind not in ("number", "negative")
        and not signed
    )
    return parser.next.kind == "end" and plain and listed and not ordered
