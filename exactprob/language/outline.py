"""What can be read off a statement's syntax, before any name has a value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from exactprob.language import network_blocks
from exactprob.language.syntax import Node, Statement, arguments
from exactprob.model.expression import (
    Expr,
)

ARITHMETIC = ("sum", "product", "negative", "^", "percent", "..")
_TAKE_ANYTHING = {
    *("p", "pr", "odds", "table", "independent", "exclusive", "likeliest", "ways"),
    *("chain", "jumps", "until"),
    *("count", "any", "all", "first", "distinct", "groups", "most", "last"),
    *("do", "under", "likelihood", "jeffrey", "marginals", "separated", "blanket", "best", "worth"),
}


@dataclass(eq=False)
class Definition:
    """The statement, or the rows of a network, that some names come from."""

    statement: Statement
    names: list[str]
    rows: list[network_blocks.BlockLine] = field(default_factory=list)
    local: dict[str, Expr] = field(default_factory=dict)  # the values of its `for` names
    family: str | None = None  # X, if this is X[3]


def assumptions_in(statement: Statement) -> list[Statement]:
    """An `assume`, or the one that stands in `vary ... as p in [a, b]`."""
    if statement.form == "vary" and "absent" not in (part.kind for part in statement.parts[1:3]):
        inside = Node("in", statement.place, "", statement.parts[1:3])
        return [statement._replace(parts=(Node("list", statement.place, "", (inside,)),))]
    return [statement] if statement.form == "assume" else []


def one_price_each(statement: Statement) -> list[Statement]:
    """`P(X) = {a: 0.3, b: 0.7}` as a statement for each state."""
    claim = statement.parts[0]
    if claim.kind != "compare" or claim.text != "=" or claim.parts[1].kind != "map":
        return [statement]
    term, table = claim.parts
    if not term.is_call("p", "pr") or not term.parts:
        return [statement]
    split = []
    for state, price in (pair.parts for pair in table.parts):
        event = claim._replace(parts=(term.parts[0], state))
        priced = claim._replace(parts=(term._replace(parts=(event, *term.parts[1:])), price))
        split.append(statement._replace(parts=(priced,)))
    return split


def has_labels(choice: Node) -> bool:
    return any(part.kind == "string" for part in choice.parts)


def names_used(definition: Definition) -> Iterator[str]:
    """The names that surely must be built first. Words that may be states are left out."""
    if definition.rows:
        stack = [node for row in definition.rows for node in (*row.conditions, row.value)]
    else:
        stack = (
            list(definition.statement.parts[1:2]) if definition.statement.form in ("~", "=") else []
        )
    local = {
        n.text
        for root in definition.statement.parts
        for n in root.descendants()
        if n.kind == "local"
    }
    while stack:
        node = stack.pop()
        if node.is_call("chain", "jumps"):  # in which its own name means the present state
            local.update(definition.names)
        if node.is_word:
            yield from {node.text} - local
        elif node.kind == "pair" or (node.kind == "compare" and node.text in ("=", "!=")):
            maybe_state = node.parts[1 if node.kind == "compare" else 0]
            stack += [p for p in node.parts if p is not maybe_state or p.kind not in _STATE_LIKE]
        else:
            stack += [p for p in node.parts if node.kind != "set" or p.kind not in _STATE_LIKE]


_STATE_LIKE = ("name", "string", "tuple")


def words_used(statement: Statement) -> Iterator[str]:
    """The words of a statement, without the names that it defines."""
    parts = statement.parts[1:] if statement.form in ("~", "=") else statement.parts
    return (node.text for part in parts for node in part.free() if node.is_word)


def varied_words(statement: Statement) -> list[str]:
    """The words before the bar in the entry that a `vary` changes."""
    before, _ = arguments(statement.parts[0])
    return [node.text for part in before for node in part.descendants() if node.is_word]


def independent_numbers(statements: Sequence[Statement]) -> Iterator[Node]:
    """The names in `independent( )` that are never events, where one of those is used as a number."""
    roots = [part for statement in statements for part in statement.parts]
    nodes = [node for root in roots for node in root.descendants()]
    calls = [
        [p for p in arguments(n).before if p.is_word] for n in nodes if n.is_call("independent")
    ]
    numeric = Counter(word for root in roots for word in numeric_words(root))
    listed = Counter(word.text for words in calls for word in words)
    others = Counter(n.text for n in nodes if n.is_word) - numeric - listed
    for words in calls:
        unsure = [word for word in words if word.text not in others]
        if any(word.text in numeric for word in unsure):
            yield from unsure


def numeric_words(root: Node) -> Iterator[str]:
    """The words that stand where only a number can."""
    free = {node.place for node in root.free() if node.kind == "name"}
    for node in root.descendants():
        ordered = node.kind == "compare" and ("<" in node.text or ">" in node.text)
        function = node.kind == "call" and not node.is_call(*_TAKE_ANYTHING)
        if (
            ordered
            or function
            or node.kind in ARITHMETIC
            or node.kind in ("pair", "keyword", "row")
        ):
            operands = node.parts[node.kind == "pair" :]
            yield from (
                part.text for part in operands if part.kind == "name" and part.place in free
            )
