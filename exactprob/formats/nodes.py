"""What every network file comes down to: named nodes, with their numbers as they were typed."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from exactprob import limits
from exactprob.algebra.exact import numeral
from exactprob.errors import InputError, Place, located, suggestion
from exactprob.model.laws import require_cells
from exactprob.model.states import NumberedLabels, State
from exactprob.model.variables import Entries

NodeKind: TypeAlias = Literal["chance", "decision", "utility"]


@dataclass
class FileNode:
    name: str
    place: Place
    states: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    kind: NodeKind = "chance"
    # Own state fastest, then the last parent, and the first parent slowest. A row of zeros is
    # unknown, and so is a utility that is empty.
    numbers: Sequence[str] | None = None
    row_place: Callable[[int], Place] | None = None
    weights: bool = False  # the format lets a row have any total
    # For a noisy-MAX: its states from "off" upward. Then `numbers` has a row for each state of
    # each parent in turn, and last the leak.
    levels: Sequence[int] | None = None
    entries: Entries | None = None  # in place of `numbers`, if the rows are exact already
    # For a utility of utilities, in place of weights: one for each row of its other parents.
    formulas: Sequence[str] = ()
    typed_states: tuple[State, ...] = ()  # if the states are more than their names

    def give_values(self, values: Sequence[str]) -> None:
        """Let each state count as its number in arithmetic."""
        numbers = [number for number in map(numeral, values) if number is not None]
        if not numbers or not len(numbers) == len(values) == len(self.states):
            return
        # Labels that are numbers would be taken for the values.
        if None not in map(numeral, self.states) and len(set(numbers)) == len(numbers):
            self.states = list(values)
        else:
            self.typed_states = NumberedLabels(self.states, numbers)

    def require_distinct(self, what: str, names: Sequence[str]) -> None:
        if len(set(names)) < len(names):
            twice = Counter(names).most_common()[0][0]
            raise InputError(f"{self.name} has the {what} {twice} twice", self.place)


class FileNodes(dict[str, FileNode]):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []
        self.is_directed = True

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

    def undo_agrum_order(self) -> None:
        """aGrUM writes the first parent fastest, even in formats that have it slowest."""
        turned = [node for node in self.values() if len(node.parents) > 1 and node.numbers]
        for node in turned:
            shape = [*map(len, self.parent_states(node)), len(node.states)]
            last = len(node.parents)
            node.numbers = reordered(node.numbers or (), shape, [*range(last)[::-1], last])
        if turned:
            self.notes.append(
                "pyAgrum saved this file, so its tables are read with the first parent fastest"
            )

    def row_name(self, node: FileNode, row: int) -> str:
        if node.levels is not None:
            pairs = zip(node.parents, self.parent_states(node), strict=True)
            causes = [f"{parent} = {state}" for parent, states in pairs for state in states]
            return f"the row of {node.name} for {[*causes, 'the leak'][row]}"
        key = next(itertools.islice(itertools.product(*self.parent_states(node)), row, None))
        return f"the row ({', '.join(key)}) of {node.name}" if key else f"the table of {node.name}"


def reordered(numbers: Sequence[str], shape: Sequence[int], written: Iterable[int]) -> list[str]:
    """The standard order, from a table whose axes are `written` from slowest to fastest."""
    if math.prod(shape) != len(numbers):
        return list(numbers)  # the wrong count is reported later
    axes = list(written)
    table = np.array(numbers, dtype=object).reshape([shape[axis] for axis in axes])
    return list(table.transpose(np.argsort(axes)).flat)


def child_fastest(numbers: Sequence[str], states: int) -> list[str]:
    """The standard order, from a table in which the variable's own state changes slowest."""
    return reordered(numbers, [len(numbers) // max(states, 1), states], [1, 0])


def certain(node: FileNode, results: Sequence[str | None]) -> list[str]:
    """The table of a deterministic node, from the state that each row gives, if it is known."""
    for result in set(results) - {*node.states, None}:
        raise InputError(f"{node.name} has no state {result}", node.place)
    with located(node.place):
        require_cells(len(results) * len(node.states))
    return ["1" if state == result else "0" for result in results for state in node.states]


def unsupported(what: str, place: Place) -> InputError:
    return InputError(f"{what} is not supported", place)
