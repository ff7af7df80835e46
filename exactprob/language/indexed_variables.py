"""Indexed variables: the line `X[i, j] ~ ... for i in 1..n for j in i+1..n`."""

from collections.abc import Sequence

from exactprob import limits
from exactprob.errors import InputError
from exactprob.language.reader import Reader
from exactprob.language.sets import is_general, ranges_of, whole_numbers
from exactprob.language.syntax import ForClause, Node, Statement, loop_of
from exactprob.model.comprehensions import require_no_draws
from exactprob.model.expression import TRUE, Const, Expr, constant
from exactprob.model.loops import IndexedDraws, IndexedLoop
from exactprob.model.states import Kind

_FEW_MEMBERS = 15  # of a table of draws, whose joint distribution can still be listed


def member_name(family: str, indices: Sequence[int]) -> str:
    return f"{family}[{', '.join(map(str, indices))}]"


def fixed(reader: Reader, node: Node) -> int:
    index = reader.number(node)
    if not isinstance(index, Const) or type(index.value) is not int:
        raise node.error("an index is a fixed whole number")
    return index.value


def _loop(statement: Statement) -> ForClause:
    return loop_of(Node("for", statement.place, "", statement.parts[1:]))


def settings(reader: Reader, statement: Statement) -> list[dict[str, Expr]]:
    """Each list of values that the line's `for` names take."""
    if len(statement.parts) == 2:
        return [{}]
    _, ranges, test = _loop(statement)
    found: list[tuple[Reader, dict[str, Expr]]] = [(reader, {})]
    for name, source in ranges:
        spans = [(inner, local, whole_numbers(inner, source)) for inner, local in found]
        count = sum(max(span.stop - span.start, 0) for _, _, span in spans)
        limits.require(count, limits.VARIABLES, "this makes {} variables", "use `repeat`")
        found = [
            (inner.within(name.text, index), local | {name.text: index})
            for inner, local, span in spans
            for index in map(constant, span)
        ]
    tests = [TRUE if test.kind == "absent" else inner.event(test) for inner, _ in found]
    if any(passes.flags for passes in tests):
        raise test.error("which variables there are cannot turn on a symbol or on chance")
    return [local for (_, local), passes in zip(found, tests, strict=True) if passes is TRUE]


def is_kept_whole(reader: Reader, statement: Statement) -> bool:
    """Whether the line gives one collection, and no variable for each member.

    That is so for a general range, and for a large table of independent draws.
    """
    if len(statement.parts) == 2:
        return False
    body, pairs, test = _loop(statement)
    for _, source in pairs:
        if source.kind != "..":
            raise source.error("expected a range, such as 1..6")
    targets, names = statement.parts[0].parts, [name.text for name, _ in pairs]
    is_plain = all([part.text for part in target.parts] == names for target in targets)
    is_plain = is_plain and test.kind == "absent"
    is_recursive = any(node.text == targets[0].text for node in body.descendants())
    ranges = ranges_of(reader, pairs)[1]
    if not is_general(ranges):
        is_table = len(pairs) > 1 and statement.form == "~" and _is_one_law(body)
        size = len(whole_numbers(reader, pairs[0][1])) if is_table else 0
        return is_plain and not is_recursive and size * (size - 1) // 2 > _FEW_MEMBERS
    if is_recursive:
        raise InputError("over a general range, a member cannot rest on another; use `chain`")
    if not is_plain:
        raise InputError(
            f"over a general range, write {targets[0].text}[{', '.join(names)}], with no `if`"
        )
    return True


def _is_one_law(body: Node) -> bool:
    return body.kind in ("call", "map") and not any(n.kind == "index" for n in body.descendants())


def kept_whole(reader: Reader, statement: Statement, name: str) -> Expr:
    body, pairs, _ = _loop(statement)
    inner, ranges = ranges_of(reader, pairs)
    member = inner.anything(body)
    require_no_draws(member, ranges)
    if member.kind is Kind.LAW and statement.form == "~":
        return IndexedDraws(name, member, ranges).as_loop()
    return IndexedLoop(inner.value(body), ranges)
