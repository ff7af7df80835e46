"""The UAI competition format: sizes, scopes and tables, with no names.

In a table, the last variable of the scope changes fastest. pyAgrum and pgmpy each write another
order, so their files are told by their layout.
"""

import re
from collections.abc import Sequence
from fractions import Fraction

from exactprob import limits
from exactprob.algebra.exact import numeral
from exactprob.errors import InputError, Place, located
from exactprob.formats.markov_networks import Potential, direct
from exactprob.formats.nodes import FileNode, FileNodes, reordered, unsupported
from exactprob.formats.scanner import Scanner, pattern
from exactprob.formats.table_rows import BadEntryError, integer_weights, is_rounded_one

_KIND = pattern(r"([a-z][\w-]*)")
_COUNT = pattern(r"(\d{1,12})(?!\S)")
_NUMBER = pattern(r"(\S+)")
_AGRUM_SCOPE = re.compile(r"\d+(?: \d+)+   # \S.*")
_NAMED_SCOPE = re.compile(r"[\d\s]+#\s*[^\s(|]+\s*")
_AGRUM_MARKOV = re.compile(r"#\s*nbr\s+Factors")
_PGMPY = re.compile(r"BAYES\n\d+\n[\d ]+\n\d+\n(?:[\d ]+\n)++(?:\n\d+\n[^\n]+)++")


def read(text: str, file: str) -> FileNodes:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    scanner, nodes = Scanner(text, file, r"#[^\n]*+"), FileNodes()

    def count(what: str) -> int:
        return int(scanner.expect(_COUNT, what)[1])

    kind = scanner.expect(_KIND, "`BAYES` or `MARKOV`")[1]
    if kind.upper() not in ("BAYES", "MARKOV"):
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
        if not size:
            raise InputError(f"{index} has no states", place)
        nodes.declare(FileNode(str(index), place, list(map(str, range(size)))))
    scopes = []
    for _ in range(count("the number of tables")):
        place = scanner.place()
        names = [str(count("a variable")) for _ in range(count("the size of a scope"))]
        scopes.append((place, [nodes.named(name, place).name for name in names]))
    tables = []
    for _, names in scopes:
        place, size = scanner.place(), count("the size of a table")
        numbers = [scanner.expect(_NUMBER, "a probability")[1] for _ in range(size)]
        tables.append(Potential(names, numbers, place))
    if not scanner.at_end():
        raise scanner.unexpected("the end of the file")
    if kind.upper() == "MARKOV":
        if _AGRUM_MARKOV.search(text) and any(len(table.variables) > 1 for table in tables):
            raise InputError(
                "pyAgrum saved this Markov network, and does not record the order of a factor's "
                "variables; in Python, give the network itself to ep.load",
                Place(file),
            )
        return direct(nodes, tables, Place(file))
    _fill(nodes, tables)
    lines = text.split("\n")
    if not _reorder_if_by_agrum(nodes, [lines[place.line - 1] for place, _ in scopes], file):
        _reorder_if_by_pgmpy(nodes, text, file)
    return nodes


def _fill(nodes: FileNodes, tables: Sequence[Potential]) -> None:
    for variables, numbers, place in tables:
        if not variables:
            raise InputError("this table names no variable", place)
        *parents, own = variables
        node = nodes[own]
        if node.numbers is not None:
            raise InputError(f"variable {own} is last in two scopes", place)
        if len(node.states) == 1 and any(numeral(text) not in (1, None) for text in numbers):
            raise InputError(
                f"variable {own} has one state, whose probability is not always 1, so findings are "
                "folded into these tables; to take their product, change BAYES to MARKOV",
                place,
            )
        node.place, node.parents, node.numbers = place, parents, numbers


def _reorder_if_by_agrum(nodes: FileNodes, scope_lines: Sequence[str], file: str) -> bool:
    """aGrUM ends each scope with the variable's name. Row totals cannot expose its order."""
    if all(len(node.parents) < 2 for node in nodes.values()):
        return False
    if all(map(_AGRUM_SCOPE.fullmatch, scope_lines)):
        nodes.undo_agrum_order()
        return True
    if all(map(_NAMED_SCOPE.fullmatch, scope_lines)):
        raise InputError(
            "each scope ends in a name, as in pyAgrum's files, whose tables have the first parent "
            "fastest, not the last; if pyAgrum saved this, save it as BIF, and otherwise delete "
            "those comments",
            Place(file),
        )
    return False


def _reorder_if_by_pgmpy(nodes: FileNodes, text: str, file: str) -> None:
    """pgmpy has the first variable of a scope fastest, and the child slowest."""
    children = [node for node in nodes.values() if node.parents]
    is_standard = all(_rows_total_one(node.numbers or (), len(node.states)) for node in children)
    has_layout = bool(_PGMPY.fullmatch(text))
    if is_standard and not has_layout:
        return
    turned = {}
    for node in children:
        shape = [*map(len, nodes.parent_states(node)), len(node.states)]
        turned[node.name] = reordered(node.numbers or (), shape, range(len(shape))[::-1])
        if not _rows_total_one(turned[node.name], len(node.states)):
            return
    if all(node.numbers == turned[node.name] for node in children):
        return
    if is_standard:
        raise InputError(
            "this is laid out as pgmpy saves it, with the child slowest in each table, but its "
            "rows also total 1 in the standard order; if pgmpy saved it, save it as BIF, and "
            "otherwise add a comment line, such as `# standard order`",
            Place(file),
        )
    if not _PGMPY.fullmatch(text.strip()):
        raise InputError(
            "these rows total 1 only if the child changes slowest, as pgmpy writes them, "
            "and UAI needs it fastest; save the network as BIF",
            Place(file),
        )
    for node in children:
        node.numbers = turned[node.name]
    nodes.notes.append("pgmpy saved this file, so its tables are read with the child slowest")


def _rows_total_one(numbers: Sequence[str], width: int) -> bool:
    """Roughly, and leaving aside rows of zeros: the exact check comes later."""
    if not numbers or len(numbers) % width:
        return False
    try:
        weights, one = integer_weights(numbers)
    except BadEntryError:
        return False
    totals = set(weights.reshape(-1, width).sum(axis=1).tolist()) - {0}
    return all(is_rounded_one(Fraction(total, one), [0]) for total in totals)
