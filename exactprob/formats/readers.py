"""Which reader a file needs."""

import re

from exactprob.formats import bif
from exactprob.formats.nodes import assemble
from exactprob.model.knowledge import Knowledge

_SUFFIXES = {".prob": "prob", ".bif": "bif", ".csv": "csv", ".tsv": "csv"}
_SIGNS = {
    "csv": re.compile(r'\A\W*event"? *[,;\t][^~\n]*\b(prob|odds|price)[^~\n]*$', re.I | re.M),
    "bif": re.compile(r"^[ \t]*variable\s+\S[^\n{]{0,200}\s*\{|^\W*network\b[^\n{~=]*\{", re.M),
}


def format_of(suffix: str, text: str) -> str:
    """The format that a file's ending names or, failing that, its content shows."""
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    return next((name for name, sign in _SIGNS.items() if sign.search(text)), "prob")


def read_network(text: str, file: str, format: str) -> Knowledge:
    return assemble({"bif": bif.read}[format](text, file), file)
