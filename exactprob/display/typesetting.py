"""A notation set in two dimensions, for any medium that can stack one thing on another.

Neither LaTeX nor a browser breaks a line inside a fraction or between tall brackets. So a formula
is set as pieces, between which a line may break, and a part that is too wide for a line is first
written along it: a wide fraction as (a + b + ...)/(c + d + ...).
"""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from exactprob.algebra.notation import Notation, along_a_line, bracketed, operands, phrase, words
from exactprob.display.document import Block, Cases, Cell, Line, notation_of

ROOM = 64  # characters of mathematics that fit on a line
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))
RELATION_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_SIGNS = RELATION_SIGNS | {"-": "−"}
_FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉"}
_INDEXED = re.compile(r"\b([fFM])_(\w+|\(\w+\))(?=\()")  # the density of X is written f_X(x)
_CHOOSE = ("choose", "C")


class Medium(ABC):
    """The few shapes that formulas are made of. Each takes parts that are already set."""

    @abstractmethod
    def number(self, digits: str) -> str: ...
    @abstractmethod
    def letter(self, name: str) -> str: ...
    @abstractmethod
    def upright(self, name: str) -> str: ...
    @abstractmethod
    def words(self, text: str) -> str: ...
    @abstractmethod
    def sign(self, sign: str) -> str:
        """A sign between two things. A space is the slight gap between two factors."""

    @abstractmethod
    def mark(self, sign: str) -> str:
        """A sign that needs no space and does not stretch."""

    @abstractmethod
    def row(self, *parts: str) -> str: ...
    @abstractmethod
    def fenced(self, brackets: str, inner: str) -> str: ...
    @abstractmethod
    def fraction(self, top: str, bottom: str) -> str: ...
    @abstractmethod
    def binomial(self, top: str, bottom: str) -> str: ...
    @abstractmethod
    def root(self, inner: str) -> str: ...
    @abstractmethod
    def raised(self, base: str, exponent: str) -> str: ...
    @abstractmethod
    def lowered(self, base: str, index: str) -> str: ...
    @abstractmethod
    def ranged(self, sign: str, low: str, high: str) -> str: ...
    @abstractmethod
    def limited(self, base: str, low: str, high: str) -> str: ...
    @abstractmethod
    def cases(self, rows: Sequence[tuple[str, str]]) -> str: ...


def width(whole: Notation) -> int:
    """Roughly, in characters."""
    parts = list(map(width, whole.parts))
    match whole.kind:
        case "fraction":
            return max(parts) + 1
        case "cases":
            return max(parts[::2]) + max([*parts[1::2], 7]) + 6
        case "sum" | "relation" | "list" | "integral" | "series":
            return sum(parts) + 2 * len(parts)
        case "product":
            return sum(parts) + len(parts) * len(whole.text) // 2
    return sum(parts) + len(whole.text) + (whole.kind in ("call", "negative"))


def cell_width(cell: Cell) -> int:
    return sum(width(notation_of(span)) for span in cell)


def with_braces(blocks: Sequence[Block]) -> list[Block]:
    """With the pieces of a value behind one brace, on the line that leads up to them, if they fit."""
    joined: list[Block] = []
    for block in blocks:
        lead = joined[-1] if joined else None
        if isinstance(block, Cases) and isinstance(lead, Line):
            cells = [_as_phrase(cell) for row in block.rows for cell in row]
            guards = [phrase(*cell.parts[1:]) for cell in cells[1:-1:2]]  # without their "if"
            cells[1:-1:2] = guards
            cases = Notation("cases", "", tuple(cells[:-1]))
            if width(cases) <= ROOM and len(block.rows) <= _MOST_BRACED:
                joined[-1] = Line([*lead.spans, " ", cases], lead.role)
                continue
        joined.append(block)
    return joined


_MOST_BRACED = 12  # rows, since a page cannot break between them


def _as_phrase(cell: Cell) -> Notation:
    return phrase(*map(notation_of, cell))


class Typesetter:
    def __init__(self, medium: Medium, room: int = ROOM) -> None:
        self.medium, self.room = medium, room

    def pieces(self, whole: Notation) -> Iterator[str | Notation]:
        """What is set, in pieces that each fit a line. Words are left for the page to set."""
        whole = _with_ranged_after(whole)
        if whole.kind == "words":
            yield from self._with_indices(whole.text)
        elif whole.kind == "phrase":
            for part in whole.parts:
                yield from self.pieces(part)
        elif width(whole) <= (self.room // 3 if whole.kind in ("sum", "product") else self.room):
            yield self.set(whole)
        else:
            yield from self._broken(whole)

    def _with_indices(self, text: str) -> Iterator[str | Notation]:
        first, *rest = _INDEXED.split(text)
        yield words(first)
        for letter, index, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            yield self.medium.lowered(self.medium.letter(letter), self._symbol(index))
            yield words(after)

    def _broken(self, whole: Notation) -> Iterator[str | Notation]:
        medium, parts = self.medium, operands(whole)
        match whole.kind:
            case "number":
                yield from map(medium.number, textwrap.wrap(whole.text, 10))
            case "name":
                yield words(whole.text)
            case "cases":
                yield from self.pieces(along_a_line(whole))
            case "integral" | "series":
                before, body, after = self._ranged(whole)
                yield from (before, *self.pieces(body), after)
            case "between":
                yield from (medium.mark("["), *self.pieces(whole.parts[0]))
                yield self._limited(medium.mark("]"), whole)
            case "list" | "call":
                opening, closing = list(whole.text if whole.kind == "list" else "()")
                name = self._name(whole.text) if whole.kind == "call" else ""
                yield name + medium.mark(opening)
                yield from self._run(parts, [medium.sign(",")] * (len(parts) - 1))
                yield medium.mark(closing)
            case "negative":
                yield medium.mark("−")
                yield from self.pieces(parts[0])
            case "factorial":
                yield from (*self.pieces(parts[0]), medium.mark("!"))
            case "fraction" | "power":
                yield from self._run(parts, [medium.mark("^" if whole.kind == "power" else "/")])
            case _:
                yield from self._run(*self._chain(whole))

    def _run(self, parts: Sequence[Notation], signs: Sequence[str]) -> Iterator[str | Notation]:
        for sign, part in zip(["", *signs], parts, strict=True):
            pieces = list(self.pieces(part))
            if pieces and isinstance(pieces[0], str):
                pieces[0] = sign + pieces[0]
            elif sign:
                pieces.insert(0, sign + self.medium.words(""))  # so that it has space on both sides
            yield from pieces

    def _chain(self, whole: Notation) -> tuple[list[Notation], list[str]]:
        """The parts of a sum, a product or a relation, and the signs between them."""
        pairs = zip(whole.parts, operands(whole), strict=True)
        # An antiderivative between limits has brackets of its own.
        parts = [bare if bare.kind == "between" else part for bare, part in pairs]
        if whole.kind == "sum":
            signs = list(whole.text)
        elif whole.text == "*":
            signs = ["⋅" if _starts_with_digit(part) else " " for part in parts[1:]]
        else:
            signs = [whole.text.strip()] * (len(parts) - 1)
        return parts, [self.medium.sign(_SIGNS.get(sign, sign)) for sign in signs]

    def set(self, whole: Notation) -> str:
        """As one piece."""
        medium, whole = self.medium, _with_ranged_after(whole)
        match whole.kind:
            case "number":
                return medium.number(whole.text)
            case "name":
                return self._symbol(whole.text)
            case "words":
                pieces = self._with_indices(whole.text)
                each = [p if isinstance(p, str) else medium.words(p.text) for p in pieces]
                return medium.row(*each) if each[1:] else each[0]
            case "between":
                return self._limited(medium.fenced("[]", self.set(whole.parts[0])), whole)
            case "negative":
                return medium.row(medium.mark("−"), self.set(operands(whole)[0]))
            case "factorial":
                return medium.row(self.set(operands(whole)[0]), medium.mark("!"))
            case "fraction":
                return medium.fraction(*map(self.set, whole.parts))
            case "power":
                base = operands(whole)[0]
                if base.kind == "call" and base.text == "exp":
                    base = bracketed(base)
                return medium.raised(self.set(base), self._small(whole.parts[1]))
            case "call":
                return self._call(whole.text, whole.parts)
            case "list":
                return self._fenced(whole.text, whole.parts)
            case "phrase":
                return medium.row(*map(self.set, whole.parts))
            case "integral" | "series":
                before, body, after = self._ranged(whole)
                return medium.row(before, self.set(body), after)
            case "cases":
                guards = [
                    *(phrase("if ", guard) for guard in whole.parts[1::2]),
                    words("otherwise"),
                ]
                rows = zip(map(self.set, whole.parts[::2]), map(self.set, guards), strict=True)
                return medium.cases(list(rows))
        return self._row(*self._chain(whole))

    def _limited(self, base: str, whole: Notation) -> str:
        """With the limits of an antiderivative."""
        _, name, low, high = whole.parts
        start = self._small(Notation("relation", "=", (name, low)))
        return self.medium.limited(base, start, self._small(high))

    def _row(self, parts: Sequence[Notation], signs: Sequence[str]) -> str:
        pairs = zip(["", *signs], parts, strict=True)
        return self.medium.row(*(sign + self.set(part) for sign, part in pairs))

    def _small(self, whole: Notation) -> str:
        """An exponent, where a stacked fraction would be too small to read."""
        if whole.kind == "negative" and whole.parts[0].kind == "fraction":
            return self.medium.row(self.medium.mark("−"), self._small(whole.parts[0]))
        if whole.kind == "fraction":
            return self._row(operands(whole), [self.medium.mark("/")])
        return self.set(whole)

    def _symbol(self, name: str) -> str:
        """With a Greek letter for its name, and final digits as an index: theta1."""
        stem = name.rstrip("0123456789")
        index, stem = name[len(stem) :], stem.removesuffix("_")
        if index and (len(stem) == 1 or stem in GREEK):
            return self.medium.lowered(self._symbol(stem), self.medium.number(index))
        return (
            self.medium.upright("∞") if name == "oo" else self.medium.letter(GREEK.get(name, name))
        )

    def _name(self, function: str) -> str:
        if function == "InversePhi":
            return self.medium.raised(self._name("Phi"), self.medium.number("−1"))
        return self.medium.upright(GREEK.get(function, function))

    def _call(self, name: str, parts: Sequence[Notation]) -> str:
        medium, first = self.medium, parts[0]
        if name in _FENCES:
            return medium.fenced(_FENCES[name], self.set(first))
        if name in _CHOOSE:
            return medium.binomial(*map(self.set, parts))
        if name == "sqrt":
            return medium.root(self.set(first))
        if name == "exp" and first == Notation("number", "1"):
            return medium.upright("e")
        if name == "exp" and width(first) <= ROOM // 4:
            return medium.raised(medium.upright("e"), self._small(first))
        if name == "harmonic" and len(parts) == 1:
            return medium.lowered(medium.letter("H"), self._small(first))
        return medium.row(self._name(name), self._fenced("()", parts))

    def _fenced(self, brackets: str, parts: Sequence[Notation]) -> str:
        medium = self.medium
        inner = self._row(parts, [medium.sign(",")] * (len(parts) - 1))
        if any(map(_is_tall, parts)):
            return medium.fenced(brackets, inner)
        return medium.row(medium.mark(brackets[0]), inner, medium.mark(brackets[1]))

    def _ranged(self, whole: Notation) -> tuple[str, Notation, str]:
        """What comes before the body of an integral or a series, the body, and what comes after."""
        medium, (body, name, low, high) = self.medium, whole.parts
        body = bracketed(body) if body.kind in ("sum", "negative") else body
        if whole.kind == "series":
            start = self.set(Notation("relation", "=", (name, low)))
            return medium.ranged("∑", start, self._small(high)), body, ""
        step = medium.row(medium.sign(" "), medium.letter("d"), self.set(name))
        return medium.ranged("∫", self._small(low), self._small(high)), body, step


def _with_ranged_after(whole: Notation) -> Notation:
    """A constant times an integral or a series, with the constant as a fraction of its own."""
    if whole.kind != "fraction" or _is_tall(whole.parts[1]):
        return whole
    top, bottom = whole.parts
    *factors, last = top.parts if top.kind == "product" else [top]
    if last.kind not in ("integral", "series"):
        return whole
    above = top._replace(parts=tuple(factors)) if factors else Notation("number", "1")
    return Notation("product", "*", (whole._replace(parts=(above, bottom)), last))


def _starts_with_digit(part: Notation) -> bool:
    """Whether it would run into the factor before it, as in 2 3^n or 2 1/2."""
    if part.kind in ("power", "product", "factorial"):
        return _starts_with_digit(part.parts[0])
    return part.kind in ("number", "fraction")


def _is_tall(whole: Notation) -> bool:
    is_stacked = whole.kind in ("fraction", "integral", "series", "between", "cases")
    is_binomial = whole.kind == "call" and whole.text in _CHOOSE
    return is_stacked or is_binomial or any(map(_is_tall, whole.parts))
