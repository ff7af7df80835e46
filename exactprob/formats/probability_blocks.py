"""The `probability (C | A, B) { ... }` blocks of BIF and DSC, whose rows name their parents' states."""

import itertools
import re
from collections.abc import Sequence

from exactprob.errors import InputError, located
from exactprob.formats.nodes import FileNode, FileNodes, child_fastest, unsupported
from exactprob.formats.scanner import STRING, Scanner, pattern, unquote
from exactprob.model.states import match_state

PROBABILITY = pattern(rf'probability\s*\(((?:{STRING}|[^{{"])*+)\{{')
# Some writers leave the semicolon off a property, so the end of its line closes it too.
PROPERTY = pattern(rf'property\b((?:{STRING}|[^;\n"])*+);?')
CLOSE = pattern(r"\}\s*;?")
_WORD = re.compile(rf'{STRING}|[^\s,|"]+')
_ROW = pattern(rf'\(((?:[^)"]++|{STRING})*+)\)\s*:?([^;(){{}}]*+);')
_WHOLE = pattern(r"(table\b|default\b|(?=[-+.\d]))\s*:?([^;(){}]*+);")
_FUNCTION = pattern(r"(?:property\s+)?function\s*:?\s*(\w+)\s*;")


def words(text: str) -> list[str]:
    if '"' in text:
        return [unquote(word) for word in _WORD.findall(text)]
    return text.replace(",", " ").replace("|", " ").split()


def states(text: str, count: int) -> list[str]:
    """Some writers leave spaces in bare states, and then only the commas part them."""
    found = words(text)
    return found if len(found) == count or '"' in text else [w.strip() for w in text.split(",")]


class ProbabilityBlock:
    """One table. It is filled in last, since its variables may be declared below it."""

    def __init__(self, scanner: Scanner, head: re.Match[str], by_index: bool = False) -> None:
        self.scanner, self.place, self.by_index = scanner, scanner.place(head.start()), by_index
        self.names = words(head[1].rstrip().removesuffix(")"))
        self.rows: list[re.Match[str]] = []
        self.whole: dict[str, list[str]] = {}
        self.noisy = False
        if not self.names:
            raise InputError("this table names no variable", self.place)
        while True:
            if match := scanner.take(_ROW):
                self.rows.append(match)
            elif scanner.take(CLOSE):
                return
            elif match := scanner.take(_WHOLE):
                word = match[1].lower() or "table"
                if word in self.whole:
                    raise InputError(f"`{word}` is given twice", scanner.place(match.start()))
                self.whole[word] = words(match[2])
            elif match := scanner.take(_FUNCTION):
                if match[1].lower() != "max":
                    raise unsupported(f"the function `{match[1]}`", self.place)
                self.noisy = True
            else:
                scanner.expect(PROPERTY, "a row such as `(a, b) 0.2, 0.8;`, or `}`")

    def fill(self, nodes: FileNodes) -> None:
        node = nodes.named(self.names[0], self.place)
        if node.numbers is not None:
            raise InputError(f"{node.name} has two tables", self.place)
        node.place, node.parents = self.place, self.names[1:]
        node.levels = range(len(node.states)) if self.noisy else None
        among, width = nodes.parent_states(node), len(node.states)
        labels = [list(map(str, range(len(s)))) for s in among] if self.by_index else among
        index, rows = self._causes(labels, width) if self.noisy else self._cases(labels)
        if "table" in self.whole:
            node.numbers = child_fastest(self.whole["table"], width)
            if not self.rows or len(node.numbers) != len(rows) * width:
                return
            rows = [node.numbers[row * width : (row + 1) * width] for row in range(len(rows))]
        # Most writers part the states by a comma and a space, which is the quickest to try.
        keys = [
            key
            if (key := tuple(match[1].split(", "))) in index and '"' not in match[1]
            else tuple(states(match[1], len(among)))
            for match in self.rows
        ]
        if self.by_index and len(keys) == len(index) and len(set(keys)) == 1 and not self.noisy:
            keys = list(index)  # GeNIe writes every index as 0, with the rows in standard order
        starts: dict[int, int] = {}
        for key, match in zip(keys, self.rows, strict=True):
            row = index[key] if key in index else self._find(key, node, labels, index, match)
            if starts.setdefault(row, match.start()) != match.start():
                message = f"{nodes.row_name(node, row)} is given twice"
                raise InputError(message, self.scanner.place(match.start()))
            rows[row] = match[2].replace(",", " ").split()
        node.row_place = lambda row: (
            self.scanner.place(starts[row]) if row in starts else self.place
        )
        node.numbers = []
        for row, numbers in enumerate(rows):
            if numbers is None and not self.noisy:
                numbers = ["0"] * width  # unknown
            if numbers is None or len(numbers) != width:
                fault = _wrong_length(numbers, width)
                raise InputError(f"{nodes.row_name(node, row)} {fault}", node.row_place(row))
            node.numbers += numbers

    def _cases(
        self, labels: Sequence[Sequence[str]]
    ) -> tuple[dict[tuple[str, ...], int], list[Sequence[str] | None]]:
        """The position of each row by its parents' states, and what each holds until it is given."""
        index = {key: row for row, key in enumerate(itertools.product(*labels))}
        return index, [self.whole.get("default")] * len(index)

    def _causes(
        self, labels: Sequence[Sequence[str]], width: int
    ) -> tuple[dict[tuple[str, ...], int], list[Sequence[str] | None]]:
        """A noisy-MAX has a row for each cause acting alone. With all in their first state, it leaks."""
        absent = tuple(among[0] for among in labels if among)
        index: dict[tuple[str, ...], int] = {}
        rows: list[Sequence[str] | None] = []
        for axis, among in enumerate(labels):
            for state in among:
                index[(*absent[:axis], state, *absent[axis + 1 :])] = len(rows)
                rows.append(["1", *["0"] * (width - 1)] if state == among[0] else None)
        return index | {absent: len(rows)}, [*rows, None]

    def _find(
        self,
        key: tuple[str, ...],
        node: FileNode,
        labels: Sequence[Sequence[str]],
        index: dict[tuple[str, ...], int],
        match: re.Match[str],
    ) -> int:
        with located(self.scanner.place(match.start())):
            if len(key) != len(labels):
                raise InputError(
                    f"{node.name} has {len(labels)} parents, but this row names {len(key)}"
                )
            key = tuple(map(str, map(match_state, key, labels, node.parents)))
            if key not in index:
                raise InputError(
                    f"a row of the noisy-MAX {node.name} has one cause present, or none"
                )
            return index[key]


def _wrong_length(numbers: Sequence[str] | None, width: int) -> str:
    if numbers is None:
        return "is missing"
    hint = "; a decimal comma must be a point" if len(numbers) > width else ""
    return f"has {len(numbers)} numbers, not {width}{hint}"


def fill_all(blocks: Sequence[ProbabilityBlock], nodes: FileNodes) -> FileNodes:
    for block in blocks:
        block.fill(nodes)
    if any(block.noisy for block in blocks):
        nodes.notes.append(
            "each row of a `function max` table is read as that cause's own effect, without the leak"
        )
    return nodes
