"""Walking and rewriting expression graphs, without recursion: a chain may be 100,000 long."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from exactprob.algebra.ledger import Ledger, Passive
from exactprob.errors import UndefinedError
from exactprob.model.expression import SYMBOLIC, Apply, Const, Expr, Values
from exactprob.model.operations import compute, outcome
from exactprob.model.states import Computed


def walk(
    roots: Iterable[Expr],
    enter: Callable[[Expr], object] | None = None,
    operands: Mapping[Expr, Sequence[Expr]] | None = None,
) -> Iterator[Expr]:
    """Each node once, after its operands.

    Nodes that `enter` declines are treated as leaves, and `operands` overrides some nodes' own.
    """
    seen: set[Expr] = set()
    stack: list[tuple[Expr | None, Iterator[Expr]]] = [(None, iter(roots))]
    while stack:
        for node in stack[-1][1]:
            if node not in seen:
                seen.add(node)
                if node.args and (enter is None or enter(node)):
                    below = operands.get(node, node.args) if operands else node.args
                    stack.append((node, iter(below)))
                    break
                yield node
        else:
            finished = stack.pop()[0]
            if finished is not None:
                yield finished


def rewrite(
    roots: Iterable[Expr],
    replaced: Mapping[Expr, Expr],
    values: Values | None = None,
    edits: Mapping[Expr, Expr] | None = None,
) -> dict[Expr, Expr]:
    """What each node becomes, for those that change.

    A `replaced` node goes, with all that is below it. An edited one keeps its place and operands.
    """
    changed, edits = dict(replaced), edits or {}
    if not (replaced or values or edits):
        return changed

    def enter(node: Expr) -> bool:
        return node not in replaced and bool(replaced or edits or node.flags & SYMBOLIC)

    for node in filter(enter, walk(roots, enter)):
        touched = node in edits or (values and node.flags & SYMBOLIC)
        if touched or any(arg in changed for arg in node.args):
            args = tuple([changed.get(arg, arg) for arg in node.args])
            try:
                changed[node] = edits.get(node, node).rebuilt(args, values or {})
            except ZeroDivisionError:
                raise UndefinedError(f"with these values, {node!r} divides by zero") from None
    return changed


def rewritten(
    roots: Sequence[Expr], replaced: Mapping[Expr, Expr], values: Values | None = None
) -> list[Expr]:
    changed = rewrite(roots, replaced, values)
    return [changed.get(root, root) for root in roots]


class Function:
    """An expression as a function of the variables that it names."""

    def __init__(self, expression: Expr) -> None:
        nodes = list(walk([expression], lambda node: isinstance(node, Apply)))
        self.expression = expression
        self.steps = [node for node in nodes if isinstance(node, Apply)]
        self.constants: dict[Expr, Computed] = {n: n.value for n in nodes if isinstance(n, Const)}
        self.inputs = [node for node in nodes if not isinstance(node, Apply | Const)]

    def __call__(self, inputs: Iterable[Computed], ledger: Ledger) -> Computed:
        values = self.constants.copy()
        values.update(zip(self.inputs, inputs, strict=True))
        for step in self.steps:
            values[step] = outcome(step.op, [values[arg] for arg in step.args], ledger)
        return values[self.expression]

    def over(
        self, columns: Iterable[Sequence[Computed]], size: int, ledger: Ledger
    ) -> list[Computed]:
        """Its value in each row of a table that has a column for each input."""
        values: dict[Expr, Sequence[Computed]] = {n: [v] * size for n, v in self.constants.items()}
        values.update(zip(self.inputs, columns, strict=True))
        for step in self.steps:
            rows = zip(*[values[arg] for arg in step.args], strict=True)
            values[step] = [outcome(step.op, row, ledger) for row in rows]
        return list(values[self.expression])


def fixed_value(expression: Expr) -> Computed:
    """The value of an expression with nothing random in it. Conditions on symbols are left open."""
    values: dict[Expr, Computed] = {}
    for node in walk([expression]):
        if isinstance(node, Const):
            values[node] = node.value
        elif isinstance(node, Apply):
            values[node] = compute(node.op, [values[arg] for arg in node.args], Passive())
        else:
            values[node] = values[node.args[0]]  # a name for an expression
    return values[expression]
