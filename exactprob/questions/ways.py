"""How many of the equally likely outcomes are in an event."""

import math

from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.gamma import factorial
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces
from exactprob.errors import InputError
from exactprob.inference.counting.uses import Uses, plain_count, segments, uses_in
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.posterior import samples
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import RANDOM, Apply, Const, Expr, as_event, constant
from exactprob.model.functions import choose
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import equally_likely, law_of
from exactprob.model.loops import Loop
from exactprob.model.measures import Given, Prob, as_condition
from exactprob.model.states import Computed
from exactprob.model.traversal import fixed_value, walk
from exactprob.model.variables import Draw, Table
from exactprob.questions.base import AboutVariables, bar
from exactprob.results.kinds import Result, Value


class Ways(AboutVariables):
    """The number of selections in an event, over the draws that it names.

    Things of one kind are told apart. Order counts for a shuffle, a repeat, and an indexed draw.

    >>> hand = ep.draw(5, ep.deck)
    >>> ep.ask(ep.Ways(ep.count(ep.rank(hand), 14) == 4)).value
    Fraction(48, 1)
    """

    def __init__(self, event: Expr, given: Given = None) -> None:
        self._fill(targets=(as_event(event),), given=as_condition(given))

    def __repr__(self) -> str:
        return f"ways({self.targets[0]!r}{bar(self.given)})"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        event, given = settled([self.targets[0], self.given], ledger)
        roots = samples.without_loops([event, given], Ledger(ledger.domain))
        uses, outcomes, readings = uses_in(roots), constant(1), dict[str, None]()
        for node in walk([event, given]):
            if isinstance(node, Sample):
                count, reading = _selections(node, uses.get(node))
                outcomes, readings[reading] = outcomes * count, None
            elif _is_drawn(node):
                outcomes *= _values(node, _law_of(node))
        ways, among = (evaluate(Prob(e) * outcomes, ledger) for e in (event & given, given))
        how = "".join(f"; {reading}" for reading in readings)
        among = in_pieces(among, ledger.domain)
        notes = [f"out of {spell_plainly(among)}{how}", *_alike(uses, ways, among)]
        return Value(ways, notes=notes)


def _is_drawn(node: Expr) -> bool:
    if isinstance(node, Table):
        return not node.derived
    if isinstance(node, Draw):
        return not node.is_definition
    return bool(node.flags & RANDOM) and not isinstance(node, Apply | Const | Loop)


def _law_of(node: Expr) -> Computed:
    if isinstance(node, Table) and not node.args:
        return law_of((s, p) for s, p in zip(node.states, node.row(()), strict=True) if p != 0)
    return fixed_value(node.law) if isinstance(node, Draw) and not node.law.flags & RANDOM else None


def _values(node: Expr, law: Computed) -> Expr:
    if (count := equally_likely(law)) is None:
        raise InputError(
            f"the outcomes of {node!r} are not a fixed, equally likely set, so they cannot be "
            "counted; ask for P( )"
        )
    return constant(count)


def _selections(sample: Sample, uses: Uses | None) -> tuple[Expr, str]:
    size, source = sample.args
    if (size.flags | source.flags) & RANDOM:
        return _values(sample, None), ""
    if not is_urn(source):
        return _values(sample, fixed_value(source)) ** size, "order counts"
    things = sum(fixed_value(source).counts)
    unordered = choose(constant(things), size)
    ordered = unordered * constant(factorial(fixed_value(size)))
    by_place = (ops.ITEM, bags.FIRST)
    if uses is None or any(use.op in by_place and use.keep is None for use in uses.values()):
        return ordered, "order counts"
    if all(use.covers(fixed_value(size)) for use in uses.values()):
        is_shuffle = fixed_value(size) == things
        return (ordered, "order counts") if is_shuffle else (unordered, "order does not count")
    if sample.name or (count := plain_count(size)) is None:
        return ordered, "order counts"
    hands = constant(1)  # a deal
    for first, last in segments(list(uses.values()), count):
        hands, things = (
            hands * choose(constant(things), last - first + 1),
            things - (last - first + 1),
        )
    return hands, "order within a hand does not count"


def _alike(uses: dict[Sample, Uses | None], ways: Number, among: Number) -> list[str]:
    """The orders of a word's letters are also counted with equal letters not told apart."""
    [sample, *others] = uses or [None]
    if sample is None or others or not isinstance(sample.args[1], Const):
        return []
    counts = getattr(sample.args[1].value, "counts", ())
    if plain_count(sample.args[0]) != sum(counts) or set(counts) <= {1}:
        return []
    swaps = math.prod(map(math.factorial, counts))
    return [
        f"with things of one kind not told apart, it is {spell_plainly(divide(ways, swaps))} "
        f"out of {spell_plainly(divide(among, swaps))}"
    ]
