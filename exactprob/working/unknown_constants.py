"""The unknown constants of a density, a mass function or a cdf that the user wrote out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from exactprob.algebra.conditions import (
    Truth,
    Whole,
    compare,
    every,
)
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Open
from exactprob.algebra.summands import substitute
from exactprob.calculus.asymptotics import Endpoint, tends_to
from exactprob.calculus.elimination import multiplied
from exactprob.calculus.integrands import Factor
from exactprob.calculus.integration import Stretch
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.model import operations as ops
from exactprob.model.collections import Element
from exactprob.model.expression import TRUE, constant as as_expression
from exactprob.model.laws_by_formula import before_normalising
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten
from exactprob.results.kinds import Origin
from exactprob.results.working import Equation, LinearSystem, Step
from exactprob.working.anatomy import (
    UnsuitedError,
    draws_in,
    named_in,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.nested_integrals import (
    Patch,
    parts_of,
    relettered,
    total,
)
from exactprob.working.problem import Goal, Problem, goal_of, is_same


def _cells(
    problem: Problem, constant: str, value: Callable[[list[Formula]], tuple[Truth, Number]]
) -> list[Patch]:
    """The law as it was typed, where a guard holds and times a factor. Both are of its point."""
    _, law = before_normalising(problem.knowledge.normalisers[constant])
    *names, unknown = law.names
    letters = {name: symbol(str(name)) for name in law.names}
    wholes = [Whole(symbol(name)) for name in names if law.is_whole]
    region = Region([*problem.region().constraints, *wholes], [] if law.is_whole else names)
    region = region.narrowed(compare(symbol(unknown), ">"))
    guard, factor = value(list(map(symbol, names)))
    outside = problem.region().narrowed(compare(letters[unknown], ">"))
    return [
        relettered(Patch(names, part.beyond(region), weight, region), letters, outside)
        for part, weight in multiplied(
            [Factor([(every([law.support, guard]), law.weight * factor)])], region
        )
    ]


def normalising(problem: Problem, constant: str) -> list[Step]:
    """How the total probability fixes the unknown constant of a law."""
    kind, law = before_normalising(problem.knowledge.normalisers[constant])
    found = number_of(problem.knowledge.names[constant])
    cells = _cells(problem, constant, lambda _: (True, 1))
    if kind == "cdf":
        cell, (x, _, high, _) = _last_piece(cells)
        end = "oo" if high is None else spell_plainly(high)
        reached = tends_to(cell.weight, x, Endpoint(high, -1), cell.region)
        whole = Equation("a cdf has to reach 1 at the end of its range", f"F({end})", reached)
    else:
        rule = (
            "the probabilities have to add up to 1"
            if law.is_whole
            else "the density has to integrate to 1"
        )
        whole = total(parts_of(cells), "", "")
        whole = whole._replace(
            rule=f"{rule}. {whole.rule[:1].upper()}{whole.rule[1:]}" if whole.rule else rule
        )
    require(is_same(substitute(whole.value, {only(symbol(constant).symbols): found}), 1))
    rule = f"so {spell_plainly(whole.value)} = 1, which gives"
    return [whole, Equation("so" if whole.value == symbol(constant) else rule, constant, found)]


def _last_piece(cells: Sequence[Patch]) -> tuple[Patch, Stretch]:
    ranges = [
        (cell, s) for cell in cells for _, s in stretches(cell.guard, cell.names[0], cell.region)
    ]
    return only(
        (cell, s)
        for cell, s in ranges
        if s.high is None or not any(other.low == s.high for _, other in ranges)
    )


def stated_together(origin: Origin | None) -> list[Step]:
    """Two or more constants, from the total probability and from stated means or probabilities."""
    if origin is None or origin.unsolved is None:
        raise UnsuitedError("the statements have fixed no symbol")
    unsolved = origin.unsolved[1]
    constant, problem = (
        only(unsolved.normalisers),
        Problem(replace(unsolved, facts=(), assumptions=())),
    )
    kind, law = before_normalising(unsolved.normalisers[constant])
    require(kind != "cdf" and len(law.names) == 2 and unsolved.facts)
    only(draws_in(*unsolved.roots()))
    parts = parts_of(_cells(problem, constant, lambda _: (True, 1)))
    steps = [total(parts, "", "the total probability")]
    equations: list[tuple[Any, Any]] = [(steps[0].value, 1)]
    for claim in (fact.claim for fact in unsolved.facts):
        goal = goal_of(claim.args[0]) if op_of(claim) is ops.EQUAL else None
        if goal is None or goal.symbol not in ("P", "E") or goal.given is not TRUE:
            raise UnsuitedError("this statement is no single integral")
        steps.append(
            total(parts_of(_cells(problem, constant, partial(_weighing, goal))), "", goal.name)
        )
        equations.append((steps[-1].value, number_of(claim.args[1])))
    names = sorted(map(str, symbols_of(side for side, _ in equations)))
    asked = (unsolved.names.get(name, as_expression(symbol(name))) for name in names)
    solution = dict(zip(names, map(Problem(unsolved).value, asked), strict=True))
    return [
        *steps,
        "Setting each equal to its known value:",
        LinearSystem(equations, solution, names),
    ]


def _weighing(goal: Goal, point: list[Formula]) -> tuple[Truth, Number]:
    target = spelled_out(goal.target)
    variable = only(named_in(target))
    [plain] = rewritten([target], {variable: Element(Kind.NUMBER, None)})
    found = Function(plain)(point, Open())
    require(not isinstance(found, ops.Undefined))
    return (found, 1) if goal.symbol == "P" else (True, found)
