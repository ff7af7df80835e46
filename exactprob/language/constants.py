"""Whether `pi` and `e` are the constants, or symbols that a file happens to spell so.

Books also write pi for a prior and e for an error rate or a cost. One reading holds for a whole file.
"""

from collections.abc import Iterator, Sequence

from exactprob.language.syntax import Node, Statement
from exactprob.model import functions
from exactprob.model.expression import Expr

_PI = ("pi", "π")
WORDS = (*_PI, "e")
# The first argument of each function that is a probability.
_CHANCES = {"bernoulli": 0, "geometric": 0, "binomial": 1, "negative_binomial": 1, "noisy_or": 1}


def value_of(word: str) -> Expr:
    return functions.pi() if word in _PI else functions.exp(1)


def constants_in(statements: Sequence[Statement]) -> set[str]:
    """The words that are constants in this file, unless it defines them."""
    model = [s for s in statements if not s.is_question]
    nodes = [node for s in model for part in s.parts for node in part.free()]
    used = _names(nodes).intersection(WORDS)
    if not used:
        return set(WORDS)
    symbols = {node.text for s in statements for node in _declared(s)} | _in_chances(model, nodes)
    if "e" in used and not any(map(_suits_e, nodes)):  # as among the payoffs a, b, c, d and e
        symbols.add("e")
    return set(WORDS) - symbols


def _names(nodes: Sequence[Node] | Iterator[Node]) -> set[str]:
    return {node.text for node in nodes if node.kind == "name"}


def _declared(statement: Statement) -> Iterator[Node]:
    """The names that a line narrows, varies, gives a value or solves for."""
    if statement.form == "assume":
        for claim in statement.parts[0].parts:
            names = [node for node in claim.free() if node.kind == "name" and not node.is_infinity]
            if names and (names[0] in claim.parts or len(_names(names)) == 1):
                yield names[0]  # the t of `assume 0 < t < pi`
    elif statement.form == "vary":
        yield from statement.parts[1].free()
    elif statement.is_question:
        bound = [node for part in statement.parts[1:] if part.kind == "list" for node in part.parts]
        if statement.form in ("smallest", "largest"):
            bound.append(statement.parts[0])
        elif statement.form == "limit":
            bound.append(statement.parts[1])
        for node in (*bound, *statement.bindings):
            yield node.parts[0] if node.parts else node


def _in_chances(model: Sequence[Statement], nodes: Sequence[Node]) -> set[str]:
    """The names that make up a probability in a way that a number above 2 is unlikely to."""
    stack: list[Node] = []
    for node in nodes:
        if node.is_call(*_CHANCES):
            stack += node.parts[_CHANCES[node.text.casefold()] :]
        elif node.kind == "pair":
            stack.append(node.parts[1])
        elif node.kind in ("compare", "in") and any(
            inner.is_call("p", "pr") for inner in node.descendants()
        ):
            stack += node.parts
    bodies = {t.text: s.parts[1] for s in model if s.form == "=" for t in s.parts[0].parts}
    found: set[str] = set()
    while stack:
        node = stack.pop()
        if node.kind == "name":
            found.add(node.text)
            if node.text in bodies:
                stack.append(bodies.pop(node.text))
        else:
            stack += _undiminished(node)
    return found


def _undiminished(node: Node) -> Sequence[Node]:
    """The parts that count at their full size: the e of 1 - e or e/2, not of 1/e, e^-2 or e/4."""
    if node.kind == "product":
        divisors = _divisors(node)
        if any(part.kind == "number" and float(part.text) >= 4 for part in divisors):
            return ()
        above = [part for part in node.parts if part not in divisors]
        below = _names([inner for part in divisors for inner in part.free()])
        return () if below.intersection(WORDS) else above
    if node.kind == "^":
        return node.parts[:1] if node.parts[1].kind == "number" else ()
    if node.kind == "if":
        return (*node.parts[1::2], node.parts[-1])
    return node.parts if node.kind in ("sum", "group", "negative", "interval", "keyword") else ()


def _divisors(product: Node) -> list[Node]:
    signed = zip(product.text.split(), product.parts[1:], strict=True)
    return [part for sign, part in signed if sign == "/"]


def _suits_e(node: Node) -> bool:
    """Whether it holds e as a base, a divisor or an end, or in a logarithm or a law's formula."""
    if node.kind == "^":
        return node.parts[0].kind == "name" and node.parts[0].text == "e"
    if node.kind == "product":
        return "e" in _names(_divisors(node))
    is_apt = node.kind == "interval" or node.is_call("log", "ln", "density", "cdf", "mass")
    return is_apt and "e" in _names(node.free())
