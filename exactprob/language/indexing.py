"""Square brackets: a member of a collection, an indexed variable, or a process at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection

from exactprob.algebra.exact import spell
from exactprob.algebra.formula import has_dummy, symbol
from exactprob.language.indexed_variables import member_name
from exactprob.language.reader import Reader
from exactprob.language.sets import whole_numbers
from exactprob.language.syntax import Node
from exactprob.model import operations as ops, processes, sampling
from exactprob.model.collections import indices_of, unnamed
from exactprob.model.expression import (
    Const,
    Expr,
    apply,
    constant,
    members,
)
from exactprob.model.functions import if_
from exactprob.model.loops import IndexedLoop, IndexRange, Loop, symbols_in
from exactprob.model.states import Computed, Kind


def subscript(reader: Reader, node: Node, want: Kind | None) -> Expr:
    base, *places = node.parts
    if len(places) != 1:
        return _by_several(reader, node)
    [place] = places
    if base.is_word and (indices := reader.names.indices(base.text)):
        return _indexed(
            reader, node, indices, lambda i: reader.names.exactly(f"{base.text}[{spell(i)}]")
        )
    whole = reader.value(base)
    if isinstance(whole, processes.Process) and place.kind != "..":
        return processes.long_run(whole) if place.is_infinity else whole[reader.number(place)]
    if isinstance(loop := unnamed(whole), IndexedLoop):
        return _of_family(reader, node, loop)
    if whole.kind is not Kind.TUPLE and place.kind != ".." and processes.running_in(whole):
        if place.is_infinity:
            return processes.long_run(whole)
        return processes.at_time(whole, reader.number(place))
    if whole.kind is not Kind.TUPLE and not whole.is_process and processes.running_in(whole):
        if not all(isinstance(one, processes.Chain) for one in processes.running_in(whole)):
            raise node.error(f"{whole!r} runs in continuous time, so its states cannot be listed")
        times = whole_numbers(reader, place)
        return apply(ops.TUPLE, *(processes.at_time(whole, time) for time in times))
    if own := indices_of(whole):
        by_index = {index: sampling.item(whole, at) for at, index in enumerate(own, 1)}
        return _indexed(reader, node, own, by_index.get)
    if place.kind == "..":
        return sampling.part(whole, *map(reader.number, place.parts))
    return sampling.item(whole, reader.number(place))


def _by_several(reader: Reader, node: Node) -> Expr:
    base, *places = node.parts
    numbers = [reader.number(place) for place in places if place.kind != ".."]
    indices = [n.value for n in numbers if isinstance(n, Const) and type(n.value) is int]
    is_fixed = len(indices) == len(places) > 0
    if is_fixed and (found := reader.names.exactly(member_name(base.text, indices))) is not None:
        return found
    whole = unnamed(reader.value(base))
    if isinstance(whole, IndexedLoop):
        return _of_family(reader, node, whole)
    if not (
        members(whole) and any(name.startswith(f"{base.text}[") for name in reader.names.known())
    ):
        raise node.error("one index stands in square brackets, as in Rolls[1] or Rolls[1..3]")
    if is_fixed:
        raise node.error(f"there is no {member_name(base.text, indices)}")
    raise node.error(f"{base.text} is picked by fixed whole numbers")


def _of_family(reader: Reader, node: Node, family: IndexedLoop) -> Expr:
    base, *places = node.parts
    if len(places) != len(family.ranges):
        names = ", ".join(str(one.name) for one in family.ranges)
        raise node.error(f"a member of {base.text} is written {base.text}[{names}]")
    if len(places) == 1 and places[0].kind == "..":
        among = IndexRange.over("i", *map(reader.number, places[0].parts))
        return Loop(family.at([among.at]), [among])
    return family.at([reader.number(place) for place in places])


def _indexed(
    reader: Reader, node: Node, indices: Collection[int], find: Callable[[int], Expr | None]
) -> Expr:
    base, place = node.parts

    def member(index: Computed) -> Expr:
        found = find(index)
        if found is None:
            span = f"{min(indices)} to {max(indices)}"
            raise place.error(
                f"there is no {base.text}[{spell(index)}]; its indices run from {span}"
            )
        return found

    if place.kind == "..":
        return apply(ops.TUPLE, *map(member, whole_numbers(reader, place)))
    index = reader.number(place)
    if isinstance(index, Const) and not index.flags:
        return member(index.value)
    if has_dummy(map(symbol, symbols_in([index]))):
        raise place.error(f"{base.text} has fixed indices, so this `for` needs a fixed range")
    no_member = constant(ops.Lookup(base.text, {}))  # any other index is an error
    result = apply(ops.LOOK_UP, no_member, index, declared=member(min(indices)).signature)
    for option in indices:
        result = if_(index == option, member(option), result)
    return result
