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

_NO_DEFINITION = r"(?![ \t]*[~=,]|\s+in\s*\{)"  # `node ~ {...}` and the like are programs
# For text with no name, the first of these that is found.
_SIGNS = {
    "xml": r"\A[\s\ufeff]*<",
    "uai": rf"\A(?:[\s\ufeff]|#.*\n)*+(?:BAYES|MARKOV){_NO_DEFINITION}\s",
    "csv": r'\A\W*event"? *[,;\t][^~\n]*\b(?:prob|odds|price)[^~\n]*$',
    "dne": rf"^[\ufeff \t]*bnet{_NO_DEFINITION}\s+\w+\s*\{{",
    "net": r"^[ \t]*potential\s*\([^)]*\)\s*\{",
    "dsc": rf"^[ \t]*node{_NO_DEFINITION}\s+\S+\s*\{{",
    "bif": rf"^[\ufeff \t]*(?:variable{_NO_DEFINITION}\s+\S[^\n{{]{{0,200}}\s*"
    rf"|network\b{_NO_DEFINITION}[^\n{{~=]{{0,200}})\{{",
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
