"""Systems of independent parts: in series, in parallel, and with parts that paths share."""

import itertools
from collections.abc import Callable, Sequence

from exactprob.model import operations as ops
from exactprob.model.expression import STATED, TRUE, Expr, all_of, any_of
from exactprob.model.measures import Independence
from exactprob.model.traversal import walk
from exactprob.results.working import Equation, Opening, Step, calc
from exactprob.working.anatomy import (
    are_unrelated,
    name,
    named_in,
    op_of,
    opposite,
    require,
    spelled_out,
)
from exactprob.working.problem import Problem
from exactprob.working.wording import said

_MOST_PARTS = 10
_MOST_PATHS = 32
Path = frozenset[Expr]  # parts that are together enough for the event


def are_independent(problem: Problem, parts: Sequence[Expr]) -> bool:
    """By the model, or by a statement."""
    if not any(part.flags & STATED for part in parts):
        return are_unrelated(parts)
    mentions = [variable for part in parts for variable in named_in(spelled_out(part))]
    claims = (f.claim for f in problem.knowledge.facts if isinstance(f.claim, Independence))
    return len(set(mentions)) == len(mentions) and any(
        claim.given is TRUE and not claim.each and set(mentions) <= set(claim.members)
        for claim in claims
    )


def shared_parts(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Regroup it so that each part comes once. If that cannot be done, condition on a part."""
    event = spelled_out(target)
    nodes = list(walk([event], _is_joined))
    parts = [node for node in nodes if not _is_joined(node)]
    mentions = sum(not _is_joined(arg) for node in nodes if _is_joined(node) for arg in node.args)
    require(given is TRUE and len(parts) <= _MOST_PARTS and mentions > len(parts))
    require(are_independent(problem, parts))
    paths = _paths(event)
    if (regrouped := _regrouped(paths)) is not None:
        rule = "regrouping, so that each part comes once"
        return [Equation(rule, name(target), problem.chance(regrouped), name(regrouped))]

    def branches(part: Expr) -> list[list[Path]]:
        return [_least([path - {part} for path in paths]), [p for p in paths if part not in p]]

    usable = [part for part in parts if all(b and all(b) for b in branches(part))]
    require(usable)
    pivot = min(usable, key=lambda part: max(map(_awkwardness, branches(part))))
    cases = [pivot, opposite(pivot)]
    events = [_written(branch) for branch in branches(pivot)]
    numbers, general = (
        calc("+", *(calc("*", of(case), of(e)) for case, e in zip(cases, events, strict=True)))
        for of in (problem.chance, name)
    )
    return [
        Opening(
            [
                f"Condition on {said(pivot)}. If it holds, the event is {said(events[0])}. "
                f"If not, the event is {said(events[1])}."
            ]
        ),
        Equation(f"total probability, over {said(pivot)}", name(target), numbers, general),
    ]


def _is_joined(node: Expr) -> bool:
    return op_of(node) in (ops.AND, ops.OR)


def _least(paths: list[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if not any(other < path for other in paths)]


def _paths(event: Expr) -> list[Path]:
    if not _is_joined(event):
        return [frozenset([event])]
    paths = _paths(event.args[0])
    for more in map(_paths, event.args[1:]):
        is_either = op_of(event) is ops.OR
        paths = _least(paths + more if is_either else [a | b for a in paths for b in more])
        require(len(paths) <= _MOST_PATHS)
    return paths


def _awkwardness(paths: list[Path]) -> tuple[bool, int]:
    def depth(event: Expr) -> int:
        return 1 + max(map(depth, event.args)) if _is_joined(event) else 0

    return _regrouped(paths) is None, depth(_written(paths))


def _in_order(parts: Path) -> list[Expr]:
    return sorted(parts, key=lambda part: part.key)


def _written(paths: list[Path]) -> Expr:
    regrouped = _regrouped(paths)
    return any_of(all_of(_in_order(path)) for path in paths) if regrouped is None else regrouped


def _regrouped(paths: list[Path]) -> Expr | None:
    """The event in series and parallel, if it has that form."""
    parts = _in_order(frozenset().union(*paths))
    if len(parts) == 1:
        return parts[0]

    def meet(a: Expr, b: Expr) -> bool:
        return any({a, b} <= path for path in paths)

    join: Callable[[list[Expr]], Expr] = any_of
    pieces = [[path for path in paths if path <= group] for group in _linked(parts, meet)]
    if len(pieces) == 1:
        groups = _linked(parts, lambda a, b: not meet(a, b))
        join, pieces = all_of, [_least([path & group for path in paths]) for group in groups]
        rebuilt = {frozenset().union(*choice) for choice in itertools.product(*pieces)}
        if len(pieces) == 1 or rebuilt != set(paths):
            return None
    events = [event for piece in pieces if (event := _regrouped(piece)) is not None]
    return join(events) if len(events) == len(pieces) else None


def _linked(parts: list[Expr], is_link: Callable[[Expr, Expr], bool]) -> list[Path]:
    """The connected components."""
    groups: list[Path] = []
    for part in parts:
        near = [group for group in groups if any(is_link(part, other) for other in group)]
        groups = [*(group for group in groups if group not in near), frozenset([part]).union(*near)]
    return sorted(groups, key=lambda group: _in_order(group)[0].key)
