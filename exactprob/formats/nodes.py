"""What every network file comes down to: named nodes, with their numbers as they were typed."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from exactprob import limits
from exactprob.errors import InputError, Place, located, suggestion
from exactprob.model.laws import require_cells

NodeKind: TypeAlias = Literal["chance", "decision", "utility"]


@dataclass
class FileNode:
    name: str
    place: Place
    states: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    kind: NodeKind = "chance"
    # Own state fastest, then the last parent, and the first parent slowest.
    numbers: Sequence[str] | None = None
    row_place: Callable[[int], Place] | None = None
    weights: bool = False  # the format lets a row have any total
    # For a noisy-MAX: its states from "off" upward. Then `numbers` has a row for each state of
    # each parent in turn, and last the leak.
    levels: Sequence[int] | None = None

    def require_distinct(self, what: str, names: Sequence[str]) -> None:
        if len(set(names)) < len(names):
            twice = Counter(names).most_common()[0][0]
            raise InputError(f"{self.name} has the {what} {twice} twice", self.place)


class FileNodes(dict[str, FileNode]):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def declare(self, node: FileNode) -> FileNode:
        if self.setdefault(node.name, node) is not node:
            raise InputError(f"{node.name} is declared twice", node.place)
        return node

    def named(self, name: str, place: Place) -> FileNode:
        if name not in self:
            raise InputError(f"{name} is not declared{suggestion(name, self)}", place)
        return self[name]

    def parent_states(self, node: FileNode) -> list[list[str]]:
        states = [self.named(parent, node.place).states for parent in node.parents]
        if node.levels is None and node.kind != "decision":
            with located(node.place):
                limits.require(len(states), limits.PARENTS, "a table has {} parents", "use fewer")
                require_cells(math.prod(map(len, states)) * max(len(node.states), 1))
        return states

    def row_count(self, node: FileNode) -> int:
        sizes = list(map(len, self.parent_states(node)))
        return math.prod(sizes) if node.levels is None else sum(sizes) + 1

    def row_name(self, node: FileNode, row: int) -> str:
        if node.levels is not None:
            pairs = zip(node.parents, self.parent_states(node), strict=True)
            causes = [f"{parent} = {state}" for parent, states in pairs for state in states]
            return f"the row of {node.name} for {[*causes, 'the leak'][row]}"
        key = next(itertools.islice(itertools.product(*self.parent_states(node)), row, None))
        return f"the row ({', '.join(key)}) of {node.name}" if key else f"the table of {node.name}"


def child_fastest(numbers: Sequence[str], states: int) -> list[str]:
    """The standard order, from a table in which the variable's own state changes slowest."""
    rows = max(len(numbers) // max(states, 1), 1)
    if rows * states != len(numbers):
        return list(numbers)  # the wrong count is reported later
    return [number for row in range(rows) for number in numbers[row::rows]]


def certain(node: FileNode, results: Sequence[str]) -> list[str]:
    """The table of a deterministic node, from the state that each row gives."""
    for result in set(results) - set(node.states):
        raise InputError(f"{node.name} has no state {result}", node.place)
    with located(node.place):
        require_cells(len(results) * len(node.states))
    return ["1" if state == result else "0" for result in results for state in node.states]


def unsupported(what: str, place: Place) -> InputError:
    return InputError(f"{what} is not supported", place)
