"""The UAI competition format: sizes, scopes and tables, with no names."""

from exactprob import limits
from exactprob.errors import InputError, located
from exactprob.formats.nodes import FileNode, FileNodes, unsupported
from exactprob.formats.scanner import Scanner, pattern

_KIND = pattern(r"[a-z]+")
_COUNT = pattern(r"\d{1,12}(?!\S)")
_NUMBER = pattern(r"\S+")


def read(text: str, file: str) -> FileNodes:
    scanner, nodes = Scanner(text, file, r"#[^\n]*+"), FileNodes()

    def count(what: str) -> int:
        return int(scanner.expect(_COUNT, what)[0].strip("\ufeff \t\n"))

    kind = scanner.expect(_KIND, "`BAYES`")[0].strip("\ufeff \t\n")
    if kind.upper() != "BAYES":
        raise unsupported(f"a network of type {kind}", scanner.place(0))
    for index in range(count("the number of variables")):
        place, size = scanner.place(), count("a number of states")
        with located(place):  # each state needs a number later in the file
            limits.require(
                size,
                min(limits.STATES, len(text)),
                "this variable has {} states",
                "list a table for it",
            )
        nodes.declare(FileNode(str(index), place, list(map(str, range(size)))))
    order = []
    for _ in range(count("the number of tables")):
        place = scanner.place()
        scope = [str(count("a variable")) for _ in range(count("the size of a scope"))]
        *parents, own = scope or [""]
        node = nodes.named(own, place)
        order.append(node)
        if node.numbers is not None:
            raise InputError(f"variable {own} is last in two scopes", place)
        node.parents, node.numbers = parents, ()
    for node in order:
        node.place = scanner.place()
        size = count("the size of a table")
        node.numbers = [scanner.expect(_NUMBER, "a probability")[0].strip() for _ in range(size)]
    if not scanner.at_end():
        raise scanner.unexpected("the end of the file")
    return nodes
