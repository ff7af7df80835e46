"""Which reader a file needs."""

import re
import unicodedata
from importlib import import_module

from exactprob.errors import InputError, Place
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
WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_SUFFIXES = {
    ".dsl": "GeNIe's old DSL format",
    ".pgmx": "OpenMarkov's ProbModelXML",
    ".neta": "Netica's binary format",
    ".hkb": "Hugin's binary format",
    ".xbl": "BayesiaLab's format",
    ".xbn": "Microsoft's XBN",
    ".bayes": "Bayes Server's format",
    ".elv": "Elvira's format",
    ".erg": "Ergo's format",
    ".fg": "libDAI's factor graph format",
    ".evid": "a file of UAI evidence",
    ".pkl": "a Python pickle",
    **dict.fromkeys((".cmp", ".cmpx"), "AgenaRisk's format"),
    **dict.fromkeys((".o3prm", ".jgum", ".bgum"), "one of aGrUM's own formats"),
    **dict.fromkeys((".rda", ".rds", ".rdata"), "R's data format"),
}
# What is often found under a network's ending, or under none. No program starts like these.
_OTHER_SIGNS = {
    "a Git LFS pointer to a file that was not fetched": r"version https://git-lfs",
    "a Pajek graph": r"\*(?:vertices|network)\s",
    "GeNIe's old DSL format": r"net\s+\w+\s*\{\s*(?:HEADER\s*=|node\s)",
    "JSON": r'\{\s*"[^"\n]*"\s*:\s*[\[{"]',
}

_NO_DEFINITION = r"(?!\s*[~=,]|\s+in\s*\{)"  # `node ~ {...}` and the like are programs
# For text with no name, the first of these that is found.
_SIGNS = {
    "xml": r"\A[\s\ufeff]*<",
    "uai": rf"\A(?:[\s\ufeff]|#.*\n)*+(?:BAYES|MARKOV|[VHE]-CREDAL){_NO_DEFINITION}\s",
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


def other_format(name: str, place: Place) -> InputError:
    return InputError(
        f"this is {name}, which is not supported; the network formats are BIF, XMLBIF, Hugin NET, "
        "GeNIe XDSL, Netica DNE, UAI and DSC",
        place,
    )


def require_known_suffix(suffix: str, file: str) -> None:
    if suffix in _OTHER_SUFFIXES:
        raise other_format(_OTHER_SUFFIXES[suffix], Place(file))


def format_of(suffix: str, text: str, file: str) -> str:
    """The format that a file's ending names or, failing that, its content shows."""
    named = SUFFIXES.get(suffix)
    if named is not None and named not in _READERS:
        return named
    for name, sign in _OTHER_SIGNS.items():
        if re.match(rf"[\s\ufeff]*+{sign}", text, re.I):
            raise other_format(name, Place(file))
    if named is not None:  # Weka gives XMLBIF the ending .bif
        return "xml" if re.match(_SIGNS["xml"], text) else named
    return next((n for n, sign in _SIGNS.items() if re.search(sign, text, re.M | re.I)), "prob")


def read_network(source: str | bytes, file: str, format: str) -> Knowledge:
    # These are loaded on demand: a .prob file needs none of them.
    from exactprob.formats.assembly import assemble

    module, function = _READERS[format]
    read = getattr(import_module(f"exactprob.formats.{module}"), function)
    # An accent may be a character of its own, and names may mix the two.
    if isinstance(source, str):
        source = unicodedata.normalize("NFC", source)
    return assemble(read(source, file), file)
