"""The unknown constant of a table, as in {0: c, 1: 2*c}, which its total fixes."""

from collections.abc import Sequence

from exactprob.algebra.conditions import compare, every
from exactprob.algebra.formula import (
    Number,
    calls_in,
    divide,
    is_constant,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import few_points, where
from exactprob.algebra.summands import line
from exactprob.inference.evaluate import evaluate
from exactprob.language.reader import Reader
from exactprob.language.syntax import Node
from exactprob.model.expression import SYMBOLIC, constant
from exactprob.model.states import Kind


def words_in_chances(table: Node) -> list[str]:
    """Those that stand in its probabilities and are none of its states, in order."""
    states = {word.text for pair in table.parts for word in pair.parts[0].free()}
    words = (word for pair in table.parts for word in pair.parts[1].free() if word.kind == "name")
    return list(dict.fromkeys(word.text for word in words if word.text not in states))


def solved_entry(reader: Reader, table: Node, unknown: Sequence[str]) -> tuple[str, Number] | None:
    """One unknown and its value, perhaps in the others, if the total is 1 only there."""
    for word in unknown:
        reader = reader.within(word, constant(symbol(word)))
    entries = [reader.without_draws().anything(pair.parts[1]) for pair in table.parts]
    if any(entry.flags & ~SYMBOLIC or entry.kind is not Kind.NUMBER for entry in entries):
        return None
    chances = [evaluate(entry, Ledger()) for entry in entries]
    excess = sum(chances) - 1
    for name in sorted(symbols_of([excess]), key=str, reverse=True):
        if str(name) not in unknown:
            continue
        if (found := line(excess, name)) and is_constant(found[0]):
            value = divide(-found[1], found[0])
            signs = (compare(replaced(chance, {name: value}), ">=") for chance in chances)
            return None if every(signs) is False else (str(name), value)
        if len(symbols_of(chances)) == 1 and not any(list(calls_in(c)) for c in chances):
            valid = every([compare(excess, "="), *(compare(chance, ">=") for chance in chances)])
            if points := few_points(where(valid), False, 1):
                return (str(name), points[0]) if len(points) == 1 else None
    return None
