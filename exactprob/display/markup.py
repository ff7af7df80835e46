"""A document as Markdown, and as HTML that needs nothing from outside."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from html import escape

from exactprob.algebra.exact import spell
from exactprob.display.document import Block, Cell, Grid
from exactprob.display.text import cell_text, span_text

_MARKS = re.compile(r"[\\`*_\[\]<>|#$&~!]|(?<=:)/|(?<=www)\.|@")
_STYLE = """<style>
.exactprob p { margin: .35em 0; overflow-wrap: anywhere }
.exactprob .answer { font-weight: 600; font-size: 1.1em; margin-top: 1.2em }
.exactprob .note { opacity: .7 }
.exactprob .equation { margin-left: 1.5em }
.exactprob .continued { margin-left: 3em }
.exactprob table { border-collapse: collapse; margin: .6em 0 .6em 1.5em }
.exactprob td, .exactprob th { padding: .2em .8em; text-align: left; border-bottom: 1px solid #8884 }
.exactprob pre { background: #8881; padding: 1em; white-space: pre-wrap }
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
<body class="exactprob" style="font-family: system-ui, sans-serif; max-width: 56em; margin: 2em auto">
<h1>{title}</h1>
<pre>{source}</pre>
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
        elif not isinstance(block, Grid):
            mark = {"answer": "**", "note": "*"}.get(block.role, "")
            parts.append(mark + text(block.spans).strip() + mark)
    return "\n\n".join(parts) + "\n"


def html(blocks: Sequence[Block]) -> str:
    return "\n".join(line for block in blocks for line in _elements(block))


def fragment(body: str) -> str:
    """HTML with its styles, for a notebook. The classes keep MathJax from reading names as TeX."""
    return f'{_STYLE}<div class="exactprob tex2jax_ignore mathjax_ignore">{body}</div>'


def page(title: str, source: str, body: str) -> str:
    return _PAGE.format(title=escape(title), style=_STYLE, source=escape(source), body=body)


def image(svg: bytes) -> str:
    from base64 import b64encode

    return f'<img alt="a picture of the answer" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'


def _elements(block: Block) -> Iterator[str]:
    if not isinstance(block, Grid):
        yield f'<p class="{block.role}">{_html(block.spans)}</p>'
        return
    yield "<table>"
    for tag, rows in (("th", [block.header] if block.header else []), ("td", block.rows)):
        yield from (
            "<tr>" + "".join(f"<{tag}>{_html(c)}</{tag}>" for c in row) + "</tr>" for row in rows
        )
    yield "</table>"


def _html(cell: Cell) -> str:
    return "".join(
        f"<sup>{spell(span.numerator)}</sup>/<sub>{spell(span.denominator)}</sub>"
        if isinstance(span, Fraction) and 1 < span.denominator < 10**6 and span > 0
        else escape(span_text(span))
        for span in cell
    )
