"""What every network file comes down to, and the checks that they all get."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactprob import limits
from exactprob.errors import InputError, Place, located, suggestion
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import require_cells
from exactprob.model.variables import Entries, Table
from exactprob.numbers.exact import decimal_parts, spell

_ALWAYS_TOLERATED = Fraction(1, 10**6)
_NEVER_TOLERATED = Fraction(1, 100)


@dataclass
class Node:
    """One variable as a file states it."""

    name: str
    place: Place
    states: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    # As typed: own state fastest, then the last parent, and the first parent slowest.
    numbers: Sequence[str] | None = None
    row_place: Callable[[int], Place] | None = None


class Nodes(dict[str, Node]):
    def declare(self, node: Node) -> Node:
        if self.setdefault(node.name, node) is not node:
            raise InputError(f"{node.name} is declared twice", node.place)
        return node

    def named(self, name: str, place: Place) -> Node:
        if name not in self:
            raise InputError(f"{name} is not declared{suggestion(name, self)}", place)
        return self[name]

    def parent_states(self, node: Node) -> list[list[str]]:
        states = [self.named(parent, node.place).states for parent in node.parents]
        with located(node.place):
            require_cells(math.prod(map(len, states)) * len(node.states))
        return states

    def row_name(self, node: Node, row: int) -> str:
        key = next(itertools.islice(itertools.product(*self.parent_states(node)), row, None))
        return f"the row ({', '.join(key)}) of {node.name}" if key else f"the table of {node.name}"


def child_fastest(numbers: Sequence[str], states: int) -> list[str]:
    """The standard order, from a table in which the variable's own state changes slowest."""
    rows = max(len(numbers) // max(states, 1), 1)
    if rows * states != len(numbers):
        return list(numbers)  # `assemble` reports the wrong count
    return [number for row in range(rows) for number in numbers[row::rows]]


def assemble(nodes: Nodes, file: str) -> Knowledge:
    if not nodes:
        raise InputError("this file declares no variables", Place(file))
    for node in nodes.values():
        _check(node, nodes)
    try:
        order = list(TopologicalSorter({n: nodes[n].parents for n in nodes}).static_order())
    except CycleError as error:
        loop = error.args[1]
        raise InputError(
            f"the network has a cycle: {' -> '.join(loop)}", nodes[loop[0]].place
        ) from None
    tables: dict[str, Table] = {}
    rescaled = 0
    for node in map(nodes.__getitem__, order):
        parents = tuple(tables[parent] for parent in node.parents)
        with located(node.place):
            rows, total, count = _rows(node, nodes)
        shape = [*(len(parent.states) for parent in parents), len(node.states)]
        entries = Entries(rows.reshape(shape), total)
        tables[node.name] = Table(node.name, tuple(node.states), parents, entries)
        rescaled += count
    note = f"{rescaled:,} rounded rows of {file} were divided by their own totals"
    if rescaled == 1:
        note = f"1 rounded row of {file} was divided by its own total"
    return Knowledge({name: tables[name] for name in nodes}, notes=(note,) if rescaled else ())


def _check(node: Node, nodes: Nodes) -> None:
    with located(node.place):
        if not node.states:
            raise InputError(f"{node.name} has no states")
        for what, names in (("state", node.states), ("parent", node.parents)):
            if len(set(names)) < len(names):
                twice = next(name for name in names if names.count(name) > 1)
                raise InputError(f"{node.name} has the {what} {twice} twice")
        limits.require(len(node.parents), 60, f"{node.name} has {{}} parents", "use fewer")
        needed = math.prod(map(len, nodes.parent_states(node))) * len(node.states)
        if node.numbers is None:
            raise InputError(f"{node.name} has no table")
        if len(node.numbers) != needed:
            raise InputError(
                f"the table of {node.name} has {len(node.numbers)} numbers, and needs {needed}"
                + "; a decimal comma must be a point" * (len(node.numbers) > needed)
            )


def _rows(node: Node, nodes: Nodes) -> tuple[NDArray[Any], int, int]:
    """Integer rows with one total, that total, and how many rounded rows had to be rescaled."""
    numbers, width = node.numbers or (), len(node.states)

    def refuse(row: int, fault: str) -> InputError:
        place = node.row_place(row) if node.row_place else None
        return InputError(f"{nodes.row_name(node, row)} {fault}", place)

    parts = {}
    for text in dict.fromkeys(numbers):
        try:
            parts[text] = decimal_parts(text)
        except InputError:
            raise refuse(numbers.index(text) // width, f"has {text[:40]!r} for a number") from None
        if parts[text][0] < 0:
            raise refuse(numbers.index(text) // width, f"has the negative entry {text}")
    places = max(finest for _, finest in parts.values())
    _require_room(len(numbers), places * math.log2(10))
    scaled = {text: digits * 10 ** (places - own) for text, (digits, own) in parts.items()}
    rows = np.array(list(map(scaled.__getitem__, numbers)), dtype=object).reshape(-1, width)
    one, sums = 10**places, rows.sum(axis=1)
    off = np.flatnonzero(sums != one).tolist()
    for row in off:
        if abs(sums[row] - one) * _ALWAYS_TOLERATED.denominator > one:
            finest = max(parts[text][1] for text in numbers[row * width : (row + 1) * width])
            total = Fraction(sums[row], one)
            if abs(total - 1) > min(Fraction(width, 2 * 10**finest), _NEVER_TOLERATED):
                raise refuse(row, f"totals {spell(total)}, which is too far from 1 to be rounding")
    if off:
        common = np.gcd.reduce(rows, axis=1)
        rows, sums = rows // common[:, None], sums // common
        one = math.lcm(*set(sums.tolist()))
        _require_room(len(numbers), one.bit_length())
        return rows * (one // sums)[:, None], one, len(off)
    shared = math.gcd(one, *scaled.values())
    return rows // shared if shared > 1 else rows, one // shared, 0


def _require_room(cells: int, bits: float) -> None:
    what = "as exact numbers, this table needs {} bytes"
    limits.require(cells * bits / 8, limits.MEMORY_BYTES // 4, what, "round it to fewer digits")
