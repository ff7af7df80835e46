"""A document as Markdown, and as HTML with MathML, which needs nothing from outside."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from exactprob.display.document import Block, Cell, Code, Grid, Line, notation_of
from exactprob.display.text import cell_text, harmless
from exactprob.display.typesetting import RELATION_SIGNS, Medium, Typesetter, with_braces

_MARKS = re.compile(r"[\\`*_\[\]<>|#$&~!]|(?<=:)/|(?<=www)\.|@")
_LEVELS = {"title": 1, "heading": 2}
_RELATION = re.compile(r"(?<= )[<>!]=(?= )")
_STYLE = """<style>
.exactprob p { margin: .35em 0; overflow-wrap: anywhere; overflow: auto hidden }
.exactprob .answer { font-weight: 600; font-size: 1.1em; margin-top: 1.2em }
.exactprob .note { opacity: .7 }
.exactprob .equation { margin-left: 1.5em }
.exactprob .continued { margin-left: 3em }
.exactprob table { border-collapse: collapse; margin: .6em 0 .6em 1.5em }
.exactprob td, .exactprob th { padding: .2em .8em; text-align: left; border-bottom: 1px solid #8884 }
.exactprob pre { background: #8881; padding: 1em; white-space: pre-wrap; overflow-wrap: anywhere }
.exactprob .wide { overflow-x: auto }
.exactprob math {
  font-family: "STIX Two Math", "Cambria Math", "Latin Modern Math", math;
  font-size: 1.1em; font-weight: normal; math-style: normal; padding: .15em 0
}
.exactprob mtd { text-align: left; text-align: -webkit-left; padding: .2em 1em .2em .1em }
.exactprob .title { font-size: 1.6em; margin-top: 1.6em }
.exactprob .heading { font-size: 1.15em }
.exactprob h1, .exactprob h2 { overflow-wrap: anywhere; break-after: avoid }
.exactprob img { max-width: 100% }
</style>"""
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
{style}
<body class="exactprob"
  style="font: 1.1em Cambria, Georgia, serif; max-width: 50em; margin: 2em auto; padding: 0 1em">
{body}
</body>
</html>"""


def markdown(blocks: Sequence[Block]) -> str:
    def text(cell: Cell) -> str:
        return _MARKS.sub(r"\\\g<0>", cell_text(cell))

    parts = []
    for block in blocks:
        if isinstance(block, Grid) and block.rows:
            header = list(map(text, block.header)) or [""] * len(block.rows[0])
            rows = [header, ["---"] * len(header), *(map(text, row) for row in block.rows)]
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        elif isinstance(block, Code):
            parts.append("\n".join(f"    {harmless(line)}".rstrip() for line in block.lines))
        elif isinstance(block, Line) and block.role in _LEVELS:
            parts.append(f"{'#' * _LEVELS[block.role]} {text(block.spans)}")
        elif isinstance(block, Line):
            mark = {"answer": "**", "note": "*"}.get(block.role, "")
            parts.append(mark + text(block.spans).strip() + mark)
    return "\n\n".join(parts) + "\n"


def html(blocks: Sequence[Block]) -> str:
    return "\n".join(line for block in with_braces(blocks) for line in _elements(block))


def fragment(body: str) -> str:
    """HTML with its styles, for a notebook. The classes keep MathJax from reading names as TeX."""
    return f'{_STYLE}<div class="exactprob tex2jax_ignore mathjax_ignore">{body}</div>'


def page(title: str, body: str) -> str:
    return _PAGE.format(title=escape(title), style=_STYLE, body=body)


def image(svg: bytes) -> str:
    from base64 import b64encode

    return f'<img alt="a picture of the answer" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'


def _elements(block: Block) -> Iterator[str]:
    if isinstance(block, Code):
        yield "<pre>" + "\n".join(escape(harmless(line)) for line in block.lines) + "</pre>"
    elif isinstance(block, Line):
        tag = f"h{_LEVELS[block.role]}" if block.role in _LEVELS else "p"
        yield f'<{tag} class="{block.role}">{_html(block.spans)}</{tag}>'
    else:
        yield '<div class="wide"><table>'
        for tag, rows in (("th", [block.header] if block.header else []), ("td", block.rows)):
            for row in rows:
                yield "<tr>" + "".join(f"<{tag}>{_html(c)}</{tag}>" for c in row) + "</tr>"
        yield "</table></div>"


def _html(cell: Cell) -> str:
    setter = Typesetter(_MathML())
    return "".join(
        f'<math displaystyle="true">{piece}</math>' if isinstance(piece, str) else _text(piece.text)
        for span in cell
        for piece in setter.pieces(notation_of(span))
    )


def _text(text: str) -> str:
    return escape(_RELATION.sub(lambda match: RELATION_SIGNS[match[0]], harmless(text)))


class _MathML(Medium):
    """Only the elements of MathML Core, which every browser has."""

    def number(self, digits: str) -> str:
        return f"<mn>{digits}</mn>"

    def letter(self, name: str) -> str:
        return f"<mi>{_text(name)}</mi>"

    def upright(self, name: str) -> str:
        return f'<mi mathvariant="normal">{_text(name)}</mi>'

    def words(self, text: str) -> str:
        return "<mtext>" + _text(text).replace(" ", "&#160;") + "</mtext>"

    def sign(self, sign: str) -> str:
        if sign == " ":
            return '<mspace width="0.15em"></mspace>'
        return f'<mo form="infix">{escape(sign)}</mo>'

    def mark(self, sign: str) -> str:
        return f'<mo stretchy="false" lspace="0" rspace="0">{sign}</mo>'

    def row(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def fenced(self, brackets: str, inner: str) -> str:
        return self.row(f"<mo>{brackets[0]}</mo>", inner, f"<mo>{brackets[1]}</mo>")

    def fraction(self, top: str, bottom: str) -> str:
        return f"<mfrac>{top}{bottom}</mfrac>"

    def binomial(self, top: str, bottom: str) -> str:
        return self.fenced("()", f'<mfrac linethickness="0">{top}{bottom}</mfrac>')

    def root(self, inner: str) -> str:
        return f"<msqrt>{inner}</msqrt>"

    def raised(self, base: str, exponent: str) -> str:
        return f"<msup>{base}{exponent}</msup>"

    def lowered(self, base: str, index: str) -> str:
        return f"<msub>{base}{index}</msub>"

    def ranged(self, sign: str, low: str, high: str) -> str:
        tag = "munderover" if sign == "∑" else "msubsup"
        return f"<{tag}><mo>{sign}</mo>{low}{high}</{tag}>"

    def limited(self, base: str, low: str, high: str) -> str:
        return f"<msubsup>{base}{low}{high}</msubsup>"

    def cases(self, rows: Sequence[tuple[str, str]]) -> str:
        lines = "".join(f"<mtr><mtd>{v}</mtd><mtd>{guard}</mtd></mtr>" for v, guard in rows)
        return self.row("<mo>{</mo>", f'<mtable displaystyle="true">{lines}</mtable>')
