"""A count over neighbouring draws, such as of two heads in a row, as a sum along a chain.

The chain's state holds the latest few draws, so its transforms give formulas in the number of draws.
"""

from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import symbol
from exactprob.algebra.ledger import Ledger
from exactprob.inference.counting.uses import position
from exactprob.model import operations as ops
from exactprob.model.collections import Element, Sample, is_urn, unnamed
from exactprob.model.expression import LAZY, RANDOM, Apply, Expr, apply, constant
from exactprob.model.functions import total
from exactprob.model.laws import check_count
from exactprob.model.loops import Loop, symbols_in
from exactprob.model.processes import built_chain
from exactprob.model.sampling import each, part
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import variable


def along_a_chain(loop: Loop, ledger: Ledger) -> Expr | None:
    """None unless each term reads independent draws at fixed distances from its index."""
    [among], nodes = loop.ranges, list(walk([loop.body]))
    samples = [node for node in nodes if isinstance(node, Sample)]
    if len(samples) != 1 or any(end.flags & RANDOM for end in (*loop.args[1:], *samples[0].args)):
        return None
    size, source = samples[0].args
    if is_urn(source) or source.flags & LAZY:
        return None
    offsets: dict[Expr, int] = {}
    for node in nodes:
        if isinstance(node, Apply) and node.op is ops.ITEM and unnamed(node.args[0]) is samples[0]:
            place = position(node.args[1])
            if place is None or not isinstance(offset := place - symbol(among.name), int):
                return None
            offsets[node] = offset
    [rest] = rewritten([loop.body], {pick: Element(*pick.signature) for pick in offsets})
    if not offsets or among.name in symbols_in([rest]) or samples[0] in set(walk([rest])):
        return None
    first, last = min(offsets.values()), max(offsets.values())
    low, high = fixed_value(among.low), fixed_value(among.high)
    ledger.narrow(every(check_count(fixed_value(size), "the number of draws")))
    fits = [
        compare(low + first, ">=", 1),
        compare(high + last, "<=", fixed_value(size)),
        compare(high, ">=", low - 1),
    ]
    if not ledger.domain.plainly(every(fits)):
        return None
    return _total(loop, source, {pick: offset - first for pick, offset in offsets.items()})


def _total(loop: Loop, source: Expr, places: dict[Expr, int]) -> Expr:
    """The state is the latest term, and then the draws that the next term shares with it."""
    shared, [among] = max(places.values()), loop.ranges

    def moved(now: Expr) -> Expr:
        drawn = variable(source)
        kept = (Apply(ops.ITEM, (now, constant(2 + at)), drawn.signature) for at in range(shared))
        window = [*kept, drawn]
        [term] = rewritten([loop.body], {pick: window[at] for pick, at in places.items()})
        return apply(ops.TUPLE, term, *window[1:])

    start = apply(ops.TUPLE, constant(0), *(variable(source) for _ in range(shared)))
    path = part(built_chain(start, moved, None), 1, among.high - among.low + 1)
    return total(
        each(path, lambda state: Apply(ops.ITEM, (state, constant(1)), (Kind.NUMBER, None)))
    )
