"""Names that look like slips for one another. In a statement, a slip quietly makes a new event."""

import itertools
import re
from collections.abc import Iterable, Iterator

from exactprob.model.knowledge import Knowledge
from exactprob.model.states import OTHER
from exactprob.model.variables import Unknown

_SHORTEST = 4


def misspellings(knowledge: Knowledge) -> list[str]:
    pairs = list(_alike(knowledge.names))
    for node in knowledge.names.values():
        if isinstance(node, Unknown):
            pairs += _alike(s for s in node.states if isinstance(s, str) and s != OTHER)
    return [f"{a} and {b} are different names; is one a misspelling?" for a, b in pairs[:5]]


def _alike(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Names one letter apart or with two letters swapped: dropping a letter makes them equal."""
    sharing: dict[str, list[str]] = {}
    for name in names:
        word = name.casefold()
        for stem in {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}:
            if len(stem) >= _SHORTEST - 1:
                sharing.setdefault(stem, []).append(name)
    pairs = (pair for group in sharing.values() for pair in itertools.combinations(group[:12], 2))
    for a, b in dict.fromkeys(pairs):
        numbered = re.sub(r"\d", "", a) == re.sub(r"\d", "", b)
        if max(len(a), len(b)) >= _SHORTEST and not numbered:
            yield a, b
