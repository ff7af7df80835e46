"""Netica's DNET format."""

import itertools

from exactprob import limits
from exactprob.errors import InputError, Place, listing, located
from exactprob.formats.braced_blocks import BracedBlock, read_blocks
from exactprob.formats.nodes import FileNode, FileNodes, NodeKind, certain, unsupported
from exactprob.formats.scanner import C_COMMENT, Scanner

_KINDS: dict[str, NodeKind] = {"nature": "chance", "decision": "decision", "utility": "utility"}


def read(text: str, file: str) -> FileNodes:
    nets = read_blocks(Scanner(text, file, C_COMMENT))
    if [net.word for net in nets] != ["bnet"]:
        raise InputError("expected one `bnet` block", nets[-1].place if nets else Place(file))
    nodes, observed = FileNodes(), []
    blocks = [block for block in nets[0].blocks if block.word in ("node", "define")]
    # Constants are captions, or feed equations whose tables the file also has.
    constants = {block.head[-1] for block in blocks if _kind(block) == "constant"}
    for block in blocks:
        if block.word == "define" or len(block.head) != 2:
            raise unsupported("inheritance between nodes", block.place)
        if block.head[1] not in constants:
            nodes.declare(_node(block, constants))
            if "evidence" in block.fields or "likelihood" in block.fields:
                observed.append(block.head[1])
    if observed:
        nodes.notes.append(f"the findings saved in the file ({listing(observed)}) are not applied")
    return nodes


def _kind(block: BracedBlock) -> str:
    return "".join(block.words("kind")).lower() or "nature"


def _node(block: BracedBlock, constants: set[str]) -> FileNode:
    name, kind, parents = block.head[1], _kind(block), block.words("parents")
    if kind not in _KINDS:
        raise unsupported(f"the kind {kind.upper()} of {name}", block.place)
    if {"delays", "persist"} & block.fields.keys():
        raise unsupported(f"the time delay of {name}", block.place)
    if constants.intersection(parents):
        raise unsupported(f"a constant as a parent of {name}", block.place)
    states = [] if kind == "utility" else _states(block)
    node = FileNode(name, block.place, states, parents, _KINDS[kind])
    results = block.words("functable")
    if kind == "decision":  # a stored policy is a cached result, like `belief`
        return node
    if "probs" in block.fields:
        node.numbers = block.words("probs")
    elif results and kind == "utility":
        node.numbers = results
    elif results:
        positions = {f"#{index}": state for index, state in enumerate(node.states)}
        node.numbers = certain(node, [positions.get(result, result) for result in results])
    elif "equation" in block.fields:
        raise unsupported(
            f"the equation of {name}, without its table (use Equation to Table),", block.place
        )
    return node


def _states(block: BracedBlock) -> list[str]:
    levels, count = block.words("levels"), "".join(block.words("numstates"))
    if block.words("discrete")[:1] in (["FALSE"], ["false"]):
        if not levels:
            raise unsupported(f"the continuous node {block.head[1]}", block.place)
        levels = [f"{low} to {high}" for low, high in itertools.pairwise(levels)]
    size = int(count[:12]) if count.isdecimal() else 0
    with located(block.place):
        limits.require(size, limits.STATES, "this node has {} states", "use fewer")
    return (
        block.words("states") or block.words("statetitles") or levels or list(map(str, range(size)))
    )
