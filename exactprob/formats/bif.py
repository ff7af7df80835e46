"""The Bayesian Interchange Format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import itertools
import re

from exactprob.errors import InputError, located
from exactprob.formats.nodes import Node, Nodes, child_fastest
from exactprob.formats.scanner import C_COMMENT, STRING, Scanner, pattern, unquote
from exactprob.model.states import match_state

_WORD = re.compile(rf'{STRING}|[^\s,|"]+')
_NAME = rf'{STRING}|[^\s{{}}"]+'
_NETWORK = pattern(rf'network\b(?:{STRING}|[^{{"])*+\{{')
_VARIABLE = pattern(rf"variable\s*({_NAME})\s*\{{")
_TYPE = pattern(rf'type\s+discrete\s*\[\s*(\d{{1,9}})\s*\]\s*\{{((?:{STRING}|[^}}"])*+)\}}\s*;?')
_PROBABILITY = pattern(rf'probability\s*\(((?:{STRING}|[^{{"])*+)\{{')
# Some writers leave the semicolon off a property, so the end of its line closes it too.
_PROPERTY = pattern(rf'property\b((?:{STRING}|[^;\n"])*+);?')
_ROW = pattern(rf'\(((?:[^)"]++|{STRING})*+)\)([^;(){{}}]*+);')
_WHOLE = pattern(r"(table|default)\b([^;(){}]*+);")
_CLOSE = pattern(r"\}\s*;?")


def read(text: str, file: str) -> Nodes:
    scanner, nodes, tables = Scanner(text, file, C_COMMENT), Nodes(), []
    while not scanner.at_end():
        start = scanner.position
        if match := scanner.take(_PROBABILITY):
            tables.append(_Table(scanner, _words(match[1].rstrip().removesuffix(")")), start))
        elif match := scanner.take(_VARIABLE):
            _variable(scanner, nodes.declare(Node(unquote(match[1]), scanner.place(start))))
        else:
            scanner.expect(_NETWORK, "`network`, `variable` or `probability`")
            while not scanner.take(_CLOSE):
                scanner.expect(_PROPERTY, "`property` or `}`")
    for table in tables:
        table.fill(nodes)
    return nodes


def _words(text: str) -> list[str]:
    if '"' in text:
        return [unquote(word) for word in _WORD.findall(text)]
    return text.replace(",", " ").replace("|", " ").split()


def _variable(scanner: Scanner, node: Node) -> None:
    while not scanner.take(_CLOSE):
        if match := scanner.take(_TYPE):
            node.states = _states(match[2], int(match[1]))
            if len(node.states) != int(match[1]):
                message = (
                    f"{node.name} is said to have {match[1]} states, but lists {len(node.states)}"
                )
                raise InputError(message, scanner.place(match.start()))
        else:
            scanner.expect(_PROPERTY, "`type discrete [n] {...};`, `property` or `}`")


def _states(text: str, count: int) -> list[str]:
    """Some writers leave spaces in bare states, and then only the commas part them."""
    words = _words(text)
    return words if len(words) == count or '"' in text else [w.strip() for w in text.split(",")]


class _Table:
    """A probability block. It is filled in last, since its variables may be declared below it."""

    def __init__(self, scanner: Scanner, names: list[str], start: int) -> None:
        self.scanner, self.names, self.place = scanner, names, scanner.place(start)
        self.rows: list[re.Match[str]] = []
        self.whole: dict[str, list[str]] = {}
        if not names:
            raise InputError("this table names no variable", self.place)
        while True:
            if match := scanner.take(_ROW):
                self.rows.append(match)
            elif scanner.take(_CLOSE):
                return
            elif match := scanner.take(_WHOLE):
                if self.whole.setdefault(match[1].lower(), words := _words(match[2])) is not words:
                    raise InputError(f"`{match[1]}` is given twice", scanner.place(match.start()))
            else:
                note = scanner.expect(_PROPERTY, "a row such as `(a, b) 0.2, 0.8;`, `table` or `}`")
                if note[1].split()[:1] == ["function"]:
                    raise InputError(f"`property{note[1]}` is not supported", self.place)

    def fill(self, nodes: Nodes) -> None:
        node = nodes.named(self.names[0], self.place)
        if node.numbers is not None:
            raise InputError(f"{node.name} has two tables", self.place)
        node.place, node.parents = self.place, self.names[1:]
        among, width = nodes.parent_states(node), len(node.states)
        index = {key: row for row, key in enumerate(itertools.product(*among))}
        rows: list[list[str] | None] = [self.whole.get("default")] * len(index)
        if "table" in self.whole:
            node.numbers = child_fastest(self.whole["table"], width)
            if not self.rows or len(node.numbers) != len(index) * width:
                return
            rows = [node.numbers[row * width : (row + 1) * width] for row in range(len(index))]
        starts: dict[int, int] = {}
        for match in self.rows:
            key = tuple(_states(match[1], len(among)))
            row = index[key] if key in index else index[self._respelled(key, node, among, match)]
            if starts.setdefault(row, match.start()) != match.start():
                message = f"{nodes.row_name(node, row)} is given twice"
                raise InputError(message, self.scanner.place(match.start()))
            rows[row] = match[2].replace(",", " ").split()
        node.row_place = lambda row: (
            self.scanner.place(starts[row]) if row in starts else self.place
        )
        for row, numbers in enumerate(rows):
            if numbers is None or len(numbers) != width:
                fault = (
                    "is missing" if numbers is None else f"has {len(numbers)} numbers, not {width}"
                )
                fault += "; a decimal comma must be a point" * (len(numbers or ()) > width)
                raise InputError(f"{nodes.row_name(node, row)} {fault}", node.row_place(row))
        node.numbers = list(itertools.chain.from_iterable(rows))  # type: ignore[arg-type]

    def _respelled(
        self, key: tuple[str, ...], node: Node, among: list[list[str]], match: re.Match[str]
    ) -> tuple[str, ...]:
        with located(self.scanner.place(match.start())):
            if len(key) != len(among):
                raise InputError(
                    f"{node.name} has {len(among)} parents, but this row names {len(key)}"
                )
            return tuple(map(match_state, key, among, node.parents))
