"""A document as LaTeX. It needs only the packages in `PREAMBLE`."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from exactprob.algebra.conditions import Sign, sides
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import Formula, Sympy
from exactprob.algebra.from_sympy import is_nested
from exactprob.algebra.readable import readable
from exactprob.display.document import Block, Cases, Cell, Digits, Grid, Inline, needs_brackets
from exactprob.display.text import harmless, span_text
from exactprob.libraries import sympy
from exactprob.results.working import Calc

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}
\raggedright"""
ENDING = r"\end{document}"

_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {c: f"\\texttt{{\\char{ord(c)}}}" for c in '\\^~"`'}
_ESCAPES |= {c: f"${c}$" for c in "<>|"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_ESCAPES |= {"≈": r"$\approx$", "×": r"$\times$", "<=": r"$\le$", ">=": r"$\ge$", "!=": r"$\ne$"}
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_GREEK = {
    letter: f"\\{name} "
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True)
}
_ESCAPES |= {letter: f"${command}$" for letter, command in _GREEK.items()}
# Plain pdflatex stops at letters that its fonts lack, so those are spelled by their code.
_SPECIAL = re.compile(r"[<>!]=|[^ a-zA-Z0-9À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def latex(blocks: Sequence[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Cases):
            lines[-1] = lines[-1].removesuffix(r"\par")
            rows = (" & ".join(rf"\text{{{_cell(c)}}}" for c in row) for row in block.rows)
            lines += [r"$\begin{cases}", " \\\\[1ex]\n".join(rows), r"\end{cases}$\par"]
        else:
            lines += _block(block)
    return "\n".join(lines)


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Grid):
        width = len(block.header or (block.rows or [[[]]])[0])
        yield rf"\begin{{longtable}}[l]{{{'l' * width}}}"
        if block.header:
            yield " & ".join(map(_cell, block.header)) + r" \\ \hline"
        yield from (" & ".join(map(_cell, row)) + r" \\[1ex]" for row in block.rows)
        yield r"\end{longtable}"
    else:
        form = {
            "answer": r"\bigskip\textbf{%s}",
            "note": r"\emph{%s}",
            "equation": r"\quad %s",
            "continued": r"\qquad %s",
        }
        yield form.get(block.role, "%s") % _cell(block.spans) + r"\par"


def _cell(cell: Cell) -> str:
    return "".join(
        escaped(span) if isinstance(span, str) else rf"$\displaystyle {_math(span)}$"
        for span in cell
    )


def escaped(text: str) -> str:
    def spelled(match: re.Match[str]) -> str:
        sign = match[0]
        return _ESCAPES.get(sign, sign if sign.isascii() else f"(U+{ord(sign):04X})")

    return _SPECIAL.sub(spelled, harmless(text))


def _math(span: Inline) -> str:
    if isinstance(span, Calc):
        stacked = span.op in ("/", "choose")
        parts = [
            rf"\left({_math(part)}\right)"
            if not stacked and needs_brackets(span, index, stacked=True)
            else _math(part)
            for index, part in enumerate(span.parts)
        ]
        form = {"/": r"\frac{%s}{%s}", "choose": r"\binom{%s}{%s}", "^": "{%s}^{%s}"}.get(span.op)
        if form:
            return form % tuple(parts)
        return (r" \times " if span.op == "*" else f" {span.op} ").join(parts)
    if isinstance(span, Digits):
        return span.text
    if isinstance(span, int | Fraction):
        top, bottom = spell(abs(span.numerator)), spell(span.denominator)
        sign = "-" if span < 0 else ""
        return sign + (top if bottom == "1" else rf"\frac{{{top}}}{{{bottom}}}")
    if isinstance(span, Formula) and not is_nested(span):
        return _formula(readable(span))
    if isinstance(span, Sign):
        left, relation, right = sides(span)
        return f"{_math(left)} {_ESCAPES.get(relation, relation).strip('$')} {_math(right)}"
    return rf"\text{{{escaped(span_text(span))}}}"


def _formula(formula: Sympy) -> str:
    names = {s: _GREEK.get(str(s)) or _italic(str(s)) for s in formula.atoms(sympy.Symbol)}
    stand_ins = {}
    for call in formula.atoms(sympy.Function("Crossing"), sympy.Function("InversePhi")):
        stand_ins[call] = stand_in = sympy.Dummy()
        if call.func.__name__ == "InversePhi":
            names[stand_in] = rf"{{\Phi^{{-1}}\left({_formula(call.args[0])}\right)}}"
        elif call.func.__name__ == "Crossing":
            name, low, high, left, right = map(_formula, call.args)
            which = rf"\text{{the }} {name} \in ({low}, {high}) \text{{ at which }}"
            names[stand_in] = rf"\left({which} {left} = {right}\right)"
        else:
            del stand_ins[call]
    from exactprob.algebra.printer import inert  # it imports sympy

    return str(sympy.latex(inert(formula.xreplace(stand_ins)), symbol_names=names))


def _italic(name: str) -> str:
    return rf"\textit{{{escaped(name)}}}"
