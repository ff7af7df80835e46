"""A document as LaTeX. It needs only the packages in `PREAMBLE`."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from exactprob.display.document import Block, Cell, Code, Grid, notation_of
from exactprob.display.text import harmless
from exactprob.display.typesetting import (
    GREEK,
    RELATION_SIGNS,
    ROOM,
    Medium,
    Typesetter,
    cell_width,
    with_braces,
)

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\lineskip}{0.7ex}
\begin{document}
\raggedright"""
ENDING = r"\end{document}"

_TEXT_WIDTH = 88  # characters
_NARROWEST = 14  # characters in a column that has to be narrowed
_ROLES = {
    "title": r"\section*{\raggedright %s}",
    "heading": r"\subsection*{%s}",
    "answer": r"\medskip\textbf{%s}\par",
    "note": r"\emph{%s}\par",
    "equation": r"\hangindent=3em\quad %s\par",
    "continued": r"\hangindent=3em\qquad %s\par",
}
_COMMANDS = {letter: rf"\{name} " for name, letter in GREEK.items()} | {
    "ε": r"\varepsilon ",
    "φ": r"\varphi ",
    "≈": r"\approx ",
    "×": r"\times ",
    "⋅": r"\cdot ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "≠": r"\ne ",
    "∞": r"\infty ",
    "∂": r"\partial ",
    "∑": r"\sum",
    "∫": r"\int",
    "√": r"\surd ",
    "∩": r"\cap ",
    "∪": r"\cup ",
    "∈": r"\in ",
    "¬": r"\neg ",
    "→": r"\to ",
    "±": r"\pm ",
    "²": "^2",
    "³": "^3",
    "⌊": r"\lfloor ",
    "⌋": r"\rfloor ",
    "⌈": r"\lceil ",
    "⌉": r"\rceil ",
    "−": "-",
}
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {c: f"\\texttt{{\\char{ord(c)}}}" for c in '\\^~"`'}
_ESCAPES |= {c: f"${c}$" for c in "<>|"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_ESCAPES |= {sign: f"${command}$" for sign, command in _COMMANDS.items()}
_ESCAPES |= {typed: _ESCAPES[sign] for typed, sign in RELATION_SIGNS.items()}
_ESCAPES |= {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "£": r"\pounds{}"}
_IN_FORMULAS = _COMMANDS | {"{": r"\{", "}": r"\}", " ": r"\,", "^": r"\mathbin{\hat{}}"}
# Plain pdflatex stops at letters that its fonts lack, so those are spelled by their code.
_SPECIAL = re.compile(r"[<>!]=|[^ a-zA-Z0-9À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def latex(blocks: Sequence[Block]) -> str:
    return "\n".join(line for block in with_braces(blocks) for line in _block(block))


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Grid):
        yield from _tables(block)
    elif isinstance(block, Code):
        yield r"{\ttfamily\frenchspacing\setlength{\parskip}{0pt}"
        yield from (rf"\hangindent=3em\quad {_verbatim(line)}\par" for line in block.lines)
        yield "}"
    else:
        yield _ROLES.get(block.role, r"%s\par") % _cell(block.spans)


def _tables(grid: Grid) -> Iterator[str]:
    """Wide columns are narrowed. If they still do not fit, the rest follow beside the first again."""
    rows = [row for row in (grid.header, *grid.rows) if row]
    widths = [max(map(cell_width, column)) for column in zip(*rows, strict=True)]
    room = max([*widths, _NARROWEST])
    while room > _NARROWEST and sum(min(w, room) + 3 for w in widths) > _TEXT_WIDTH:
        room = min(room - 1, _TEXT_WIDTH)
    groups: list[list[int]] = []
    for column in range(len(widths)):
        if not groups:
            groups.append([])
        elif sum(min(widths[c], room) + 3 for c in [*groups[-1], column]) > _TEXT_WIDTH:
            groups.append([0])
        groups[-1].append(column)
    for group in groups:
        shapes = ("l" if widths[c] <= room else f"p{{{room / 2}em}}" for c in group)
        yield rf"\begin{{longtable}}[l]{{{''.join(shapes)}}}"
        for row in rows:
            cells = (rf"\raggedright {_cell(row[c], min(room, ROOM))}" for c in group)
            end = (
                r"\hline\noalign{\smallskip}\endhead"
                if row is grid.header
                else r"\noalign{\medskip}"
            )
            yield " & ".join(cells) + r"\tabularnewline" + end
        yield r"\end{longtable}"


def _cell(cell: Cell, room: int = ROOM) -> str:
    setter = Typesetter(_Latex(), room)
    return "".join(
        rf"$\displaystyle {{}}{piece}$\allowbreak{{}}"
        if isinstance(piece, str)
        else _breakable(piece.text, room)
        for span in cell
        for piece in setter.pieces(notation_of(span))
    )


def _breakable(text: str, room: int) -> str:
    """Text whose words may break if they are longer than a line."""
    return " ".join(
        r"\allowbreak{}".join(map(escaped, textwrap.wrap(word, room * 2 // 3)))
        for word in harmless(text).split(" ")
    )


def _verbatim(line: str) -> str:
    def spelled(sign: str) -> str:
        if sign in " ~":
            return r"$\sim$" if sign == "~" else "\\ "
        return f"\\char{ord(sign)}{{}}" if sign in '\\^~"#$%&_{}<>|`' else escaped(sign)

    stretches = re.findall(r".{1,20}", harmless(line.expandtabs()))
    return r"\penalty5000{}".join("".join(map(spelled, stretch)) for stretch in stretches)


def escaped(text: str) -> str:
    def spelled(match: re.Match[str]) -> str:
        sign = match[0]
        return _ESCAPES.get(sign, sign if sign.isascii() else f"(U+{ord(sign):04X})")

    return _SPECIAL.sub(spelled, harmless(text))


class _Latex(Medium):
    def number(self, digits: str) -> str:
        return digits.replace("−", "-")

    def letter(self, name: str) -> str:
        if len(name) == 1 and name.isascii() and name.isalpha():
            return name
        return _COMMANDS.get(name) or rf"\textnormal{{\textit{{{escaped(name)}}}}}"

    def upright(self, name: str) -> str:
        return _COMMANDS.get(name) or self.words(name)

    def words(self, text: str) -> str:
        return rf"\textnormal{{{escaped(text)}}}"

    def sign(self, sign: str) -> str:
        return _IN_FORMULAS.get(sign, sign)

    def mark(self, sign: str) -> str:
        return f"{{{self.sign(sign)}}}"

    def row(self, *parts: str) -> str:
        return "".join(parts)

    def fenced(self, brackets: str, inner: str) -> str:
        opening, closing = map(self.sign, brackets)
        return rf"{{\left{opening}{inner}\right{closing}}}"

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def binomial(self, top: str, bottom: str) -> str:
        return rf"\binom{{{top}}}{{{bottom}}}"

    def root(self, inner: str) -> str:
        return rf"\sqrt{{{inner}}}"

    def raised(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def lowered(self, base: str, index: str) -> str:
        return f"{{{base}}}_{{{index}}}"

    def ranged(self, sign: str, low: str, high: str) -> str:
        return f"{self.sign(sign)}_{{{low}}}^{{{high}}}"

    def limited(self, base: str, low: str, high: str) -> str:
        return f"{{{base}}}_{{{low}}}^{{{high}}}"

    def cases(self, rows: Sequence[tuple[str, str]]) -> str:
        lines = (rf"\displaystyle {value} & {guard}" for value, guard in rows)
        return r"\begin{cases}" + r"\\[1.5ex]".join(lines) + r"\end{cases}"
