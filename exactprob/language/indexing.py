"""Square brackets: a member of a collection, an indexed variable, or a process at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection

from exactprob.language.reader import Reader
from exactprob.language.sets import whole_numbers
from exactprob.language.syntax import Node
from exactprob.model import operations as ops
from exactprob.model import processes, sampling
from exactprob.model.collections import indices_of
from exactprob.model.expression import (
    Const,
    Expr,
    apply,
    constant,
)
from exactprob.model.functions import if_
from exactprob.model.states import Computed, Kind


def subscript(reader: Reader, node: Node, want: Kind | None) -> Expr:
    if len(node.parts) != 2:
        raise node.error("one index stands in square brackets, as in Rolls[1] or Rolls[1..3]")
    base, place = node.parts
    if base.is_word and (indices := reader.names.indices(base.text)):
        return _indexed(reader, node, indices, lambda i: reader.names.exactly(f"{base.text}[{i}]"))
    whole = reader.value(base)
    if isinstance(whole, processes.Process) and place.kind != "..":
        return processes.long_run(whole) if place.is_infinity else whole[reader.number(place)]
    if own := indices_of(whole):
        by_index = {index: sampling.item(whole, at) for at, index in enumerate(own, 1)}
        return _indexed(reader, node, own, by_index.get)
    if place.kind == "..":
        return sampling.part(whole, *map(reader.number, place.parts))
    return sampling.item(whole, reader.number(place))


def _indexed(
    reader: Reader, node: Node, indices: Collection[int], find: Callable[[int], Expr | None]
) -> Expr:
    base, place = node.parts

    def member(index: Computed) -> Expr:
        found = find(index)
        if found is None:
            span = f"{min(indices)} to {max(indices)}"
            raise place.error(f"there is no {base.text}[{index}]; its indices run from {span}")
        return found

    if place.kind == "..":
        return apply(ops.TUPLE, *map(member, whole_numbers(reader, place)))
    index = reader.number(place)
    if isinstance(index, Const) and not index.flags:
        return member(index.value)
    no_member = constant(ops.Lookup(base.text, {}))  # any other index is an error
    result = apply(ops.LOOK_UP, no_member, index, declared=member(min(indices)).signature)
    for option in indices:
        result = if_(index == option, member(option), result)
    return result
