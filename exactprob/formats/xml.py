"""The XML formats: XMLBIF in both its dialects, and GeNIe's XDSL."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field
from xml.parsers import expat

from exactprob import limits
from exactprob.errors import InputError, LimitError, Place, located
from exactprob.formats.nodes import (
    FileNode,
    FileNodes,
    NodeKind,
    certain,
    child_fastest,
    unsupported,
)
from exactprob.formats.readers import other_format

_ILLEGAL_PROLOG = r"\A(\s*)<\?XML VERSION"  # JavaBayes wrote it in capitals
_BAD_TOKEN = expat.errors.codes[expat.errors.XML_ERROR_INVALID_TOKEN]
_OTHER_FORMATS = {  # by the outermost tag
    "probmodelxml": "OpenMarkov's ProbModelXML",
    "analysisnotebook": "Microsoft's XBN",
    "pomdpx": "POMDPX",
    "pmml": "PMML",
    "graphml": "GraphML",
    "html": "a web page",
}
_KINDS: dict[str, NodeKind] = {
    "nature": "chance",
    "discrete": "chance",
    "chance": "chance",
    "decision": "decision",
    "utility": "utility",
}


@dataclass
class XmlElement:
    tag: str
    attributes: dict[str, str]
    place: Place
    children: list["XmlElement"] = field(default_factory=list)
    chunks: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", "".join(self.chunks).strip())

    def all(self, *tags: str) -> list["XmlElement"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.all(*tags)]

    def words(self, tag: str) -> list[str]:
        return " ".join(self.texts(tag)).replace(",", " ").split()


def _tree(source: str | bytes, file: str) -> XmlElement:
    parser, stack = expat.ParserCreate(), [XmlElement("", {}, Place(file))]
    parser.buffer_text = True

    def here() -> Place:
        return Place(file, parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        values = {k.lower(): unicodedata.normalize("NFC", v) for k, v in attributes.items()}
        stack.append(XmlElement(tag.lower(), values, here()))
        stack[-2].children.append(stack[-1])
        if len(stack) > limits.NESTING:
            with located(here()):
                limits.require(
                    len(stack), limits.NESTING, "elements are nested {} deep", "flatten them"
                )

    def entity(name: str, *_: object) -> None:
        raise LimitError(
            f"the entity {name} could expand without limit; write its text in its place", here()
        )

    parser.StartElementHandler, parser.EntityDeclHandler = start, entity
    parser.EndElementHandler = lambda tag: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].chunks.append(text)
    if isinstance(source, str):
        source = re.sub(_ILLEGAL_PROLOG, r"\1<?xml version", source.lstrip("\ufeff")).lstrip()
    else:
        source = re.sub(_ILLEGAL_PROLOG.encode(), rb"\1<?xml version", source).lstrip()
    try:
        parser.Parse(source, True)
    except expat.ExpatError as error:
        hint = ""
        if error.code == _BAD_TOKEN:
            hint = "; if it is not in its declared encoding, name that with --encoding"
        place = Place(file, error.lineno, error.offset + 1)
        raise InputError(
            f"this is not valid XML: {expat.ErrorString(error.code)}{hint}", place
        ) from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"cannot read its declared encoding ({error}); name it with --encoding", Place(file)
        ) from None
    return stack[0].children[0]


def read(source: str | bytes, file: str) -> FileNodes:
    root = _tree(source, file)
    if root.tag == "smile":
        return _xdsl(root)
    if root.tag in _OTHER_FORMATS:
        raise other_format(_OTHER_FORMATS[root.tag], root.place)
    if root.tag != "bif" or len(root.all("network")) != 1:
        raise InputError("expected <BIF> with one <NETWORK>, or <smile>", root.place)
    return _xmlbif(root.all("network")[0])


def _xmlbif(network: XmlElement) -> FileNodes:
    nodes = FileNodes()
    for element in network.all("variable"):
        name = "".join(element.texts("name"))
        kind = _KINDS.get(element.attributes.get("type", "nature").lower())
        if kind is None or any(text != "discrete" for text in element.texts("type")):
            raise unsupported(f"the type of {name}", element.place)
        states = [] if kind == "utility" else element.texts("outcome", "value")
        nodes.declare(FileNode(name, element.place, states, kind=kind))
    defined: set[str] = set()
    for element in network.children:
        if element.tag in ("definition", "probability"):
            for child in element.all("entry", "default"):
                raise unsupported(f"<{child.tag.upper()}>", child.place)
            node = nodes.named(" ".join(element.texts("for")), element.place)
            repeats = node.kind == "decision" and node.parents == element.texts("given")
            if node.name in defined and not repeats:
                raise InputError(f"{node.name} has two tables", element.place)
            defined.add(node.name)
            node.place, node.parents = element.place, element.texts("given")
            if element.words("table") and node.kind != "decision":
                numbers, old = element.words("table"), element.tag == "probability"
                node.numbers = child_fastest(numbers, len(node.states)) if old else numbers
        elif element.tag not in ("variable", "name", "property"):
            raise unsupported(f"<{element.tag.upper()}>", element.place)
    return nodes


def _xdsl(root: XmlElement) -> FileNodes:
    for element in root.all("dynamic"):
        raise unsupported("a dynamic network", element.place)
    nodes, elements = (
        FileNodes(),
        [child for group in root.all("nodes") for child in group.children],
    )
    for element in elements:
        name = element.attributes.get("id", "")
        node = nodes.declare(
            FileNode(name, element.place, _xdsl_states(element), element.words("parents"))
        )
        node.give_values(element.words("points"))
        if element.tag == "cpt":
            node.numbers = element.words("probabilities") or None
        elif element.tag == "deterministic":
            node.numbers = certain(node, element.words("resultingstates")) or None
        elif element.tag == "decision":
            node.kind = "decision"
        elif element.tag in ("utility", "mau", "maux"):
            node.kind, node.formulas = "utility", element.texts("expression")
            node.numbers = element.words("utilities") + element.words("weights") or None
        elif element.tag != "noisymax":
            raise unsupported(f"the <{element.tag}> node {node.name}", element.place)
    for element in elements:
        if element.tag == "noisymax":
            _noisy_max(nodes[element.attributes.get("id", "")], element, nodes)
    writers = (part for group in root.all("extensions") for part in group.all("genie"))
    if any(writer.attributes.get("app", "").lower().startswith("agrum") for writer in writers):
        nodes.undo_agrum_order()
    return nodes


def _xdsl_states(element: XmlElement) -> list[str]:
    """A state that has an interval or a point needs no name."""
    names = [state.attributes.get("id", "") for state in element.all("state")]
    spans = [f"{low} to {high}" for low, high in itertools.pairwise(element.words("intervals"))]
    others = spans or element.words("points")
    if names and len(names) != len(others):
        return names
    return [name or other for name, other in itertools.zip_longest(names, others, fillvalue="")]


def _noisy_max(node: FileNode, element: XmlElement, nodes: FileNodes) -> None:
    """GeNIe lists each parent's states by strength, and the child's last state means "off"."""
    width = len(node.states)
    node.levels = range(width)[::-1]
    strengths, numbers = iter(element.words("strengths")), element.words("parameters")
    rows = iter([numbers[start : start + width] for start in range(0, len(numbers), width or 1)])
    node.numbers = []
    for parent, states in zip(node.parents, nodes.parent_states(node), strict=True):
        listed = list(map(str, range(len(states))))
        order = (
            list(itertools.islice(strengths, len(states))) if element.all("strengths") else listed
        )
        if set(order) != set(listed):
            raise InputError(
                f"the strengths of {node.name} must list each state of {parent} once", node.place
            )
        own = dict(zip(map(int, order), rows, strict=False))
        node.numbers += [number for index in sorted(own) for number in own[index]]
    node.numbers += [number for row in rows for number in row]
