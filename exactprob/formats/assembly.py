"""From a file's nodes to a model, with the checks that every format gets."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

import numpy as np

from exactprob import limits
from exactprob.algebra.exact import decimal_parts, read_decimal, spell
from exactprob.errors import InputError, Place, located
from exactprob.formats.nodes import FileNode, FileNodes
from exactprob.inference.factors import Array
from exactprob.model.actions import Decision
from exactprob.model.expression import Expr, look_up
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge
from exactprob.model.noisy_max import highest_of
from exactprob.model.variables import Draw, Entries, Table


def is_rounding(total: Fraction, entries: int, places: int) -> bool:
    """Whether a row's total is near enough to 1, given its finest decimal place."""
    by_digits = min(Fraction(entries, 2 * 10**places), Fraction(1, 100))
    return abs(total - 1) <= max(Fraction(1, 10**6), by_digits)


def rescaled_note(count: int, file: str) -> str:
    if count == 1:
        return f"1 rounded row of {file} was divided by its own total"
    return f"{count:,} rounded rows of {file} were divided by their own totals"


def assemble(nodes: FileNodes, file: str) -> Knowledge:
    if not nodes:
        raise InputError("this file declares no variables", Place(file))
    for node in nodes.values():
        with located(node.place):
            _check(node, nodes)
    built: dict[str, Expr] = {}
    tables: dict[str, Table] = {}  # all but the utilities, on which no table depends
    rescaled = 0
    for node in _parents_first(nodes):
        parents = [built[parent] for parent in node.parents]
        with located(node.place):
            if node.kind == "chance":
                rows, row_total, count = _rows(node, nodes)
                given = [tables[parent] for parent in node.parents]
                built[node.name] = tables[node.name] = _chance(node, given, rows, row_total)
                rescaled += count
            elif node.kind == "decision":
                decision = Decision(node.name, tuple(node.states), tuple(parents))
                built[node.name] = tables[node.name] = decision
            else:
                built[node.name] = _utility(node, parents, nodes)
    summed = {parent for node in nodes.values() for parent in node.parents}
    utilities = [
        built[n] for n, node in nodes.items() if node.kind == "utility" and n not in summed
    ]
    notes = list(nodes.notes)
    if rescaled:
        notes.append(rescaled_note(rescaled, file))
    return Knowledge(
        {name: built[name] for name in nodes}, notes=tuple(notes), utilities=tuple(utilities)
    )


def _parents_first(nodes: FileNodes) -> list[FileNode]:
    try:
        return [
            nodes[n] for n in TopologicalSorter({n: nodes[n].parents for n in nodes}).static_order()
        ]
    except CycleError as error:
        loop = error.args[1]
        raise InputError(
            f"the network has a cycle: {' -> '.join(loop)}", nodes[loop[0]].place
        ) from None


def _is_weighted_sum(node: FileNode, nodes: FileNodes) -> bool:
    kinds = {nodes.named(parent, node.place).kind for parent in node.parents}
    return node.kind == "utility" and kinds == {"utility"}


def _check(node: FileNode, nodes: FileNodes) -> None:
    if not node.states and node.kind != "utility":
        raise InputError(f"{node.name} has no states")
    for what, names in (("state", node.states), ("parent", node.parents)):
        node.require_distinct(what, names)
    if _is_weighted_sum(node, nodes):
        needed = len(node.parents)
    elif any(nodes[parent].kind == "utility" for parent in node.parents):
        raise InputError(f"{node.name} depends on a utility, which is not supported")
    else:
        needed = nodes.row_count(node) * (1 if node.kind == "utility" else len(node.states))
    if node.kind != "decision" and node.numbers is None:
        raise InputError(f"{node.name} has no table")
    if node.numbers is not None and len(node.numbers) != needed:
        message = f"the table of {node.name} has {len(node.numbers)} numbers, and needs {needed}"
        if len(node.numbers) > needed:
            message += "; a decimal comma must be a point"
        raise InputError(message)


def _chance(node: FileNode, parents: Sequence[Table], rows: Array, row_total: int) -> Table:
    states = tuple(node.states)
    if node.levels is None:
        shape = [*(len(parent.states) for parent in parents), len(states)]
        return Table(node.name, states, tuple(parents), Entries(rows.reshape(shape), row_total))
    *effects, leak = np.split(rows, list(itertools.accumulate(len(p.states) for p in parents)))
    causes = [Table(f"{node.name} from leak", states, (), Entries(leak[0], row_total))]
    causes += [
        Table(f"{node.name} from {p!r}", states, (p,), Entries(e, row_total))
        for p, e in zip(parents, effects, strict=True)
    ]
    return highest_of(causes, [states[level] for level in node.levels], states, node.name)


def _utility(node: FileNode, parents: Sequence[Expr], nodes: FileNodes) -> Expr:
    values = list(map(read_decimal, node.numbers or ()))
    if _is_weighted_sum(node, nodes):
        return Draw(
            total(parent * weight for parent, weight in zip(parents, values, strict=True)),
            node.name,
        )
    keys = itertools.product(*nodes.parent_states(node))
    return Draw(look_up(node.name, parents, dict(zip(keys, values, strict=True))), node.name)


def _rows(node: FileNode, nodes: FileNodes) -> tuple[Array, int, int]:
    """Integer rows with one total, that total, and how many rounded rows had to be rescaled.

    The rows (0.25, 0.75) and (0.33, 0.66) become (3, 9) and (4, 8), with the total 12.
    """
    numbers, width = node.numbers or (), len(node.states)

    def refuse(row: int, fault: str) -> InputError:
        place = node.row_place(row) if node.row_place else None
        return InputError(f"{nodes.row_name(node, row)} {fault}", place)

    parts = {}  # each distinct number's digits, and how many of them are decimals
    for text in dict.fromkeys(numbers):
        try:
            digits, _ = parts[text] = decimal_parts(text)
        except InputError:
            raise refuse(numbers.index(text) // width, f"has {text[:40]!r} for a number") from None
        if digits < 0:
            raise refuse(numbers.index(text) // width, f"has the negative entry {text}")
    places = max([finest for _, finest in parts.values()])
    _require_room(len(numbers), places * math.log2(10))
    scaled = {text: digits * 10 ** (places - own) for text, (digits, own) in parts.items()}
    shared = math.gcd(10**places, *scaled.values())
    scaled, one = {text: value // shared for text, value in scaled.items()}, 10**places // shared
    rows = np.array(list(map(scaled.__getitem__, numbers)), dtype=object).reshape(-1, width)
    sums = rows.sum(axis=1)
    off = np.flatnonzero(sums != one).tolist()
    for row in off:
        if abs(sums[row] - one) * 10**6 > one and not (node.weights and sums[row]):
            typed = numbers[row * width : (row + 1) * width]
            finest = max(own for _, own in map(parts.__getitem__, typed))
            if not is_rounding(row_total := Fraction(sums[row], one), width, finest):
                raise refuse(
                    row, f"totals {spell(row_total)}, which is too far from 1 to be rounding"
                )
    if not off:
        return rows, one, 0
    common = np.gcd.reduce(rows, axis=1)
    rows, sums = rows // common[:, None], sums // common
    one = math.lcm(*set(sums.tolist()))
    _require_room(len(numbers), one.bit_length())
    return rows * (one // sums)[:, None], one, 0 if node.weights else len(off)


def _require_room(cells: int, bits: float) -> None:
    what = "as exact numbers, this table needs {} bytes"
    limits.require(cells * bits / 8, limits.TABLE_BYTES, what, "round it to fewer digits")
