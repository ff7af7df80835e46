"""The Bayesian Interchange Format, and DSC, which differs only in its punctuation."""

import re

from exactprob.errors import InputError
from exactprob.formats import probability_blocks
from exactprob.formats.nodes import FileNode, FileNodes
from exactprob.formats.probability_blocks import CLOSE, PROBABILITY, PROPERTY, ProbabilityBlock
from exactprob.formats.scanner import C_COMMENT, STRING, Scanner, pattern, unquote

_NAME = rf'{STRING}|[^\s{{}}"]+'
_TYPE = pattern(
    rf'type\s*(?::|is\b)?\s*discrete\s*\[\s*(\d{{1,9}})\s*\]\s*=?\s*\{{((?:{STRING}|[^}}"])*+)\}}\s*;?'
)
_NETWORK = pattern(rf'network\b(?:{STRING}|[^{{"])*+\{{')
_VARIABLE = pattern(rf"variable\s*({_NAME})\s*\{{")
_TITLE = pattern(rf"(?:belief|diagnostic|trouble)?\s*network\b[ \t]*(?:{STRING}|\w*)")
_NODE = pattern(rf"node\s*({_NAME})\s*\{{")
_ATTRIBUTE = pattern(rf'(?!type\b)\w+(?:{STRING}|[^;}}"])*+;')
# Troubleshooting advice and layout, which say nothing about the probabilities.
_ASIDE = pattern(
    rf'(?:(?:properties|service|partitions)\b[^{{]*+)?\{{(?:{STRING}|[^{{}}"]|\{{[^{{}}]*+\}})*+\}}'
)


def read_bif(text: str, file: str) -> FileNodes:
    scanner, nodes, blocks = Scanner(text, file, C_COMMENT), FileNodes(), []
    while not scanner.at_end():
        if match := scanner.take(PROBABILITY):
            blocks.append(ProbabilityBlock(scanner, match))
        elif match := scanner.take(_VARIABLE):
            _declare(scanner, match, nodes, PROPERTY)
        else:
            scanner.expect(_NETWORK, "`network`, `variable` or `probability`")
            while not scanner.take(CLOSE):
                scanner.expect(PROPERTY, "`property` or `}`")
    probability_blocks.fill_all(blocks, nodes)
    if any(node.levels for node in nodes.values()):  # only Microsoft's dialect has noisy-MAX
        _drop_unassessed(nodes)
    return nodes


def _drop_unassessed(nodes: FileNodes) -> None:
    """That dialect saves a variable that was drawn, but never connected or given numbers."""
    used = {parent for node in nodes.values() for parent in node.parents}
    for name in [n for n, node in nodes.items() if node.numbers is None and n not in used]:
        nodes.notes.append(f"{name} has no table and no arcs, so it is left out")
        del nodes[name]


def read_dsc(text: str, file: str) -> FileNodes:
    scanner, nodes, blocks = Scanner(text, file, C_COMMENT), FileNodes(), []
    scanner.take(_TITLE)
    while not scanner.at_end():
        if match := scanner.take(PROBABILITY):
            blocks.append(ProbabilityBlock(scanner, match, by_index=True))
        elif match := scanner.take(_NODE):
            _declare(scanner, match, nodes, _ATTRIBUTE)
        else:
            scanner.expect(_ASIDE, "`node` or `probability`")
    return probability_blocks.fill_all(blocks, nodes)


def _declare(
    scanner: Scanner, head: re.Match[str], nodes: FileNodes, other: re.Pattern[str]
) -> None:
    node = nodes.declare(FileNode(unquote(head[1]), scanner.place(head.start())))
    while not scanner.take(CLOSE):
        if match := scanner.take(_TYPE):
            node.states = probability_blocks.states(match[2], int(match[1]))
            node.require_distinct("state", node.states)  # before any row is looked up by state
            if len(node.states) != int(match[1]):
                message = (
                    f"{node.name} is said to have {match[1]} states, but lists {len(node.states)}"
                )
                raise InputError(message, scanner.place(match.start()))
        else:
            scanner.expect(
                other, "`type discrete [n] {...};` or `}` (only discrete variables are supported)"
            )
