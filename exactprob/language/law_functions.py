"""The laws on the right of `~` that are known by formulas: the named ones, and a user's own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from exactprob.errors import InputError
from exactprob.language.comparisons import inside
from exactprob.language.reader import Builtin, Reader
from exactprob.language.syntax import ForClause, Node, loop_of, plain
from exactprob.model import functions, laws_by_formula, operations as ops
from exactprob.model.expression import RANDOM, Apply, Expr, all_of, any_of, apply
from exactprob.model.laws_by_formula import Formulated
from exactprob.model.quantities import unknown_law
from exactprob.model.traversal import fixed_value
from exactprob.model.variables import variable

_FORMULAS: dict[str, Formulated] = {"density": "density", "mass": "mass", "cdf": "cdf"}


def named(reader: Reader, node: Node) -> Expr:
    """A law of the registry, by its name."""
    bare, keywords = _parameters(node)
    name = node.text.casefold()
    if name == "normal" and "cov" in keywords:
        return _joint_normal(reader, node, bare, keywords)
    if name == "normal" and bare and bare[0].kind in ("tuple", "interval"):
        raise node.error(
            "several normal variables are written normal((0, 1), cov = [[4, 1], [1, 9]])"
        )
    numbers = [reader.number(part) for part in bare]
    return laws_by_formula.named_law(
        name, numbers, {k: reader.number(v) for k, v in keywords.items()}
    )


def _parameters(node: Node) -> tuple[list[Node], dict[str, Node]]:
    bare: list[Node] = []
    keywords: dict[str, Node] = {}
    for part in plain(node, "...", 0, 10**9):
        if part.kind == "keyword":
            if part.text in keywords:
                raise part.error(f"{part.text} is given twice")
            keywords[part.text] = part.parts[0]
        elif keywords:
            raise part.error("a parameter without a name goes before those with names")
        else:
            bare.append(part)
    return bare, keywords


def _require_drawing(reader: Reader, node: Node) -> None:
    if not reader.drawing:
        raise node.error(
            f"a distribution needs a name of its own, given with `~`: X ~ {node.text}(...)"
        )


def _joint_normal(
    reader: Reader, node: Node, bare: Sequence[Node], keywords: dict[str, Node]
) -> Expr:
    _require_drawing(reader, node)
    matrix = keywords.pop("cov")
    others = [*bare, *keywords.values()]
    is_vector = len(others) == 1 and others[0].kind in ("tuple", "interval", "group")
    if not is_vector or matrix.kind != "matrix" or set(keywords) - {"mean"}:
        raise node.error(
            "several normal variables are written normal((0, 1), cov = [[4, 1], [1, 9]])"
        )
    rows = [[reader.number(entry) for entry in row.parts] for row in matrix.parts]
    return laws_by_formula.multivariate_normal([reader.number(m) for m in others[0].parts], rows)


def _gamma(reader: Reader, node: Node) -> Expr:
    if _is_gamma_function(node):
        return functions.Gamma(reader.number(node.parts[0]))
    return named(reader, node)


def _is_gamma_function(node: Node) -> bool:
    return node.is_call("gamma") and len(node.parts) == 1 and node.parts[0].kind != "keyword"


def require_law(body: Node) -> None:
    """Refuse the Gamma function where a law should stand, as in X ~ gamma(3)."""
    if _is_gamma_function(body):
        raise body.error(
            f"{body.text} with one argument is the function; the law is written "
            "gamma(3, rate = 1), and a number is named with `=`"
        )
    if body.kind == "if":
        for branch in (*body.parts[1::2], body.parts[-1]):
            require_law(branch)
    elif body.parts and (body.kind == "group" or body.is_call("repeat", "chain")):
        require_law(body.parts[-1])


def _drawn_jointly(law: Expr, places: Sequence[int]) -> Expr:
    members = laws_by_formula.members_of(variable(law), len(places))
    return apply(ops.TUPLE, *(members[place] for place in places))


def _dirichlet(reader: Reader, node: Node) -> Expr:
    _require_drawing(reader, node)
    shapes = [reader.number(part) for part in plain(node, "1, 2, 3", 2, 10**9)]
    return _drawn_jointly(laws_by_formula.dirichlet_law(shapes), range(len(shapes)))


def _unknown(reader: Reader, node: Node) -> Expr:
    _require_drawing(reader, node)
    bare, keywords = _parameters(node)
    if bare or set(keywords) - {"mean", "sd", "var"}:
        raise node.error("this law is written unknown(mean = 10, sd = 2), or with var")
    return unknown_law(**{key: reader.number(value) for key, value in keywords.items()})


def is_formula(node: Node) -> bool:
    """Whether it is a law such as density(2*x for x in [0, 1])."""
    return node.is_call(*_FORMULAS) and [part.kind for part in node.parts] == ["for"]


def _formula(reader: Reader, node: Node) -> Expr:
    if not is_formula(node):
        if not reader.drawing and not node.is_call("mass"):
            raise node.error(
                f"{node.text}( ) is a whole question, and cannot be part of anything else"
            )
        example = "k/6 for k in 1..3" if node.is_call("mass") else "x/2 for x in [0, 2]"
        raise node.error(f"this law is written X ~ {node.text}({example})")
    _require_drawing(reader, node)
    kind, names, build = _read(reader, node)
    law = laws_by_formula.given_law(kind, names, build)
    return law if len(names) == 1 else _drawn_jointly(law, _places(names, reader.subjects))


def _places(bound: Sequence[str], variables: Sequence[str]) -> list[int]:
    """Which range each variable has. X has that of x wherever it stands, and the rest go in order."""
    if len(variables) != len(bound):
        return list(range(len(bound)))
    free = {name.casefold(): place for place, name in enumerate(bound)}
    if len(free) < len(bound):
        free = {name: place for place, name in enumerate(bound)}
    own = [free.pop(name.partition("[")[0].casefold(), None) for name in variables]
    others = iter(free.values())
    return [next(others) if place is None else place for place in own]


def is_law(reader: Reader, node: Node) -> bool:
    """Whether a formula totals 1 as it stands, so that all its symbols are parameters."""
    law = laws_by_formula.given_law(*_read(reader, node))
    found = None if law.flags & RANDOM else fixed_value(law)
    return not (isinstance(found, ops.Undefined) and found.error is InputError)


def normaliser(reader: Reader, node: Node, unknown: str) -> Apply:
    """The unknown constant in a law's formula, not yet worked out."""
    kind, names, _ = _read(reader, node)

    def build(*values: Expr) -> tuple[Expr, Expr]:
        return _read(reader.within(unknown, values[-1]), node)[2](*values[:-1])

    return laws_by_formula.normaliser(kind, names, unknown, build)


def _read(
    reader: Reader, node: Node
) -> tuple[Formulated, list[str], Callable[..., tuple[Expr, Expr]]]:
    """A formula's kind and variables, and what builds it and its support from their values."""
    kind, loop = _FORMULAS[node.text.casefold()], loop_of(node.parts[0])
    names = [name.text for name, _ in loop.ranges]
    _require_order(loop)

    def build(*values: Expr) -> tuple[Expr, Expr]:
        inner, support = reader.without_draws(), []
        for (name, source), value in zip(loop.ranges, values, strict=True):
            support.append(_in_range(inner, kind, value, source))
            inner = inner.within(name.text, value)
        if loop.test.kind != "absent":
            support.append(inner.event(loop.test))
        return inner.number(loop.body), all_of(support)

    return kind, names, build


def _require_order(loop: ForClause) -> None:
    for index, (name, source) in enumerate(loop.ranges):
        later = [other.text for other, _ in loop.ranges[index + 1 :]]
        if name.text in later:
            raise name.error(f"{name.text} has two ranges")
        for word in source.free():
            if word.kind == "name" and word.text in (*later, name.text):
                raise word.error(
                    f"a range can use only the names before it, and {word.text} is not one; "
                    "write the ranges in order, as in for x in [0, 1], y in [0, x]"
                )


def _in_range(reader: Reader, kind: Formulated, value: Expr, source: Node) -> Expr:
    if kind != "mass":
        if source.kind not in ("interval", "tuple") or len(source.parts) != 2:
            raise source.error(
                f"a {kind} is given on an interval, such as [0, 1] or (0, oo); "
                "for whole numbers, write mass( )"
            )
        return inside(reader, value, source)
    if source.kind == "..":
        return inside(reader, value, source._replace(kind="interval", text="[]"))
    if source.kind == "set" and all(p.kind == "number" and p.text.isdigit() for p in source.parts):
        return any_of(value == reader.number(part) for part in source.parts)
    raise source.error(
        "a mass function is given on a range of whole numbers, such as 0..5 or 1..oo; "
        "for an interval, write density( )"
    )


def candidates(body: Node) -> Iterator[tuple[Node, set[str]]]:
    """Each formula in a definition, with the words that the definition has nowhere else."""
    words = [node for node in body.free() if node.kind == "name"]
    for call in filter(is_formula, body.descendants()):
        loop = loop_of(call.parts[0])
        own = set(loop.body.free())
        elsewhere = {word.text for word in words if word not in own}
        # An X beside the bound x is a slip, and no constant.
        elsewhere.update(name.text.upper() for name, _ in loop.ranges)
        yield call, {word.text for word in words if not word.is_infinity} - elsewhere


BUILTINS: dict[str, Builtin] = {
    "gamma": _gamma,
    "dirichlet": _dirichlet,
    "unknown": _unknown,
    **dict.fromkeys(_FORMULAS, _formula),
}
