"""Which reader a file needs."""

import re
from importlib import import_module

from exactprob.formats.assembly import assemble
from exactprob.model.knowledge import Knowledge

SUFFIXES = {
    ".prob": "prob",
    ".csv": "csv",
    ".tsv": "csv",
    ".bif": "bif",
    ".dsc": "dsc",
    ".uai": "uai",
}
SUFFIXES |= {".net": "net", ".hugin": "net", ".oobn": "net", ".dne": "dne", ".dnet": "dne"}
SUFFIXES |= dict.fromkeys((".xml", ".xmlbif", ".bifxml", ".xbif", ".xdsl"), "xml")

# For text with no name, the first of these that is found.
_SIGNS = {
    "xml": r"\A[\s\ufeff]*<",
    "uai": r"\A(?:[\s\ufeff]|#.*\n)*+(?:BAYES|MARKOV)\s",
    "csv": r'\A\W*event"? *[,;\t][^~\n]*\b(?:prob|odds|price)[^~\n]*$',
    "dne": r"^[\ufeff \t]*bnet\s+\w+\s*\{",
    "net": r"^[ \t]*potential\s*\([^)]*\)\s*\{",
    "dsc": r"^[ \t]*node\s+\S+\s*\{",
    "bif": r"^[\ufeff \t]*(?:variable\s+\S[^\n{]{0,200}\s*|network\b[^\n{~=]{0,200})\{",
}
_READERS = {
    "bif": ("bif", "read_bif"),
    "dsc": ("bif", "read_dsc"),
    "net": ("hugin", "read"),
    "dne": ("netica", "read"),
    "uai": ("uai", "read"),
    "xml": ("xml", "read"),
}


def format_of(suffix: str, text: str) -> str:
    """The format that a file's ending names or, failing that, its content shows."""
    if suffix in SUFFIXES:
        return SUFFIXES[suffix]
    return next((n for n, sign in _SIGNS.items() if re.search(sign, text, re.M | re.I)), "prob")


def read_network(source: str | bytes, file: str, format: str) -> Knowledge:
    module, function = _READERS[format]  # loaded on demand: a .prob file needs none of them
    read = getattr(import_module(f"exactprob.formats.{module}"), function)
    return assemble(read(source, file), file)
