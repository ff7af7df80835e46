"""The elementary rules: each works out one probability from simpler ones."""

import math

from exactprob.model import operations as ops
from exactprob.model.expression import LAZY, STATED, TRUE, Apply, Const, Expr, is_negation, operands
from exactprob.model.measures import Measure
from exactprob.model.states import Kind, spell_state
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw
from exactprob.results.working import Equation, Listing, Step, calc
from exactprob.working.problem import (
    Problem,
    UnsuitedError,
    ancestry,
    both,
    name,
    named_in,
    opposite,
    require,
)

_MOST_WORLDS = 400
_MOST_ROWS = 24
_MOST_PARTS = 6


def difference(problem: Problem, rule: str, target: Expr, given: Expr, *parts: Expr) -> list[Step]:
    """The target as the sum of some chances, less the last. TRUE stands for 1."""
    numbers = [1 if part is TRUE else problem.chance(part, given) for part in parts]
    names = [1 if part is TRUE else name(part, given) for part in parts]
    sums = (calc("-", calc("+", *terms[:-1]), terms[-1]) for terms in (numbers, names))
    return [Equation(rule, name(target, given), *sums)]


def complement(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(is_negation(target))
    return difference(problem, "the complement", target, given, TRUE, opposite(target))


def product(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.AND, target)
    require(1 < len(parts) <= _MOST_PARTS)
    links = [(part, both(given, *parts[:index])) for index, part in enumerate(parts)]
    numbers = calc("*", *(problem.chance(*link) for link in links))
    general = calc("*", *(name(*link) for link in links))
    return [Equation("the product rule", name(target, given), numbers, general)]


def addition(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.OR, target)
    require(len(parts) > 1)
    if len(parts) > 2:
        none = both(*map(opposite, parts))
        return difference(problem, "the complement", target, given, TRUE, none)
    return difference(problem, "the addition rule", target, given, *parts, both(*parts))


def definition(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is not TRUE)
    joint = both(target, given)
    numbers = calc("/", problem.chance(joint), problem.chance(given))
    general = calc("/", name(joint), name(given))
    return [Equation("conditional probability", name(target, given), numbers, general)]


def total(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Split on a cause."""
    for cause in _causes(problem, target, given)[:4]:
        try:
            cases = problem.cases(cause, given)
            parts = [calc("*", p, problem.chance(target, both(given, c))) for c, p in cases.items()]
        except UnsuitedError:
            continue
        if len(cases) > 1:
            names = (calc("*", name(c, given), name(target, both(given, c))) for c in cases)
            general = calc("+", *names) if len(cases) < 4 else None
            rule = f"total probability, over {cause!r}"
            return [Equation(rule, name(target, given), calc("+", *parts), general)]
    raise UnsuitedError("there is no cause to split on")


def _causes(problem: Problem, target: Expr, given: Expr) -> list[Expr]:
    own = named_in(target)
    if target.flags & STATED:
        terms = (
            n for n in walk([f.claim for f in problem.knowledge.facts]) if isinstance(n, Measure)
        )
        found = named_in(*(term.given for term in terms if set(named_in(term.target)) & set(own)))
    else:
        drawn = [
            v
            for v in own
            if not (isinstance(v, Draw) and v.is_definition and v.kind is Kind.NUMBER)
        ]
        found = named_in(*(arg for variable in drawn for arg in variable.args))
    return [v for v in found if v not in own and v not in named_in(given) and not v.flags & LAZY]


def joint(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The rows of a small joint table that count."""
    variables = [v for v in ancestry(target, given) if not _is_defined(v)]
    require(variables and not any(v.flags & LAZY for v in variables))
    require(math.prod(len(v.states or range(_MOST_WORLDS + 1)) for v in variables) <= _MOST_WORLDS)
    worlds = problem.outcomes([*variables, target, given], TRUE, _MOST_WORLDS)
    rows = {key[:-1]: p for key, p in worlds.items() if key[-1] and (key[-2] or given is not TRUE)}
    hits = [p for key, p in rows.items() if key[-1]]
    header = [*map(repr, variables), "probability"]
    if len(set(worlds.values())) == 1 and len(worlds) > 2:
        among = len(worlds) if given is TRUE else len(rows)
        where = "" if given is TRUE else f" in which {given!r}"
        shown = [list(map(spell_state, key[:-1])) for key in rows if key[-1]]
        listed = [Listing(header[:-1], shown)] if 0 < len(shown) <= _MOST_ROWS else []
        return [
            f"There are {among} equally likely outcomes{where}, and {target!r} holds in {len(hits)}.",
            *listed,
            Equation("equally likely outcomes", name(target, given), calc("/", len(hits), among)),
        ]
    require(len(rows) <= _MOST_ROWS)
    table = [
        [*map(spell_state, key[:-1]), p, "counts" if key[-1] else ""] for key, p in rows.items()
    ]
    if given is TRUE:
        return [
            f"The rows of the joint table in which {target!r} holds:",
            Listing(header, [row[:-1] for row in table]),
            Equation("additivity", name(target), calc("+", *hits)),
        ]
    numbers = calc("/", calc("+", *hits), calc("+", *rows.values()))
    general = calc("/", name(both(target, given)), name(given))
    return [
        f"The rows of the joint table in which {given!r} holds; those with {target!r} count:",
        Listing([*header, ""], table),
        Equation("conditional probability", name(target, given), numbers, general),
    ]


def _is_defined(variable: Expr) -> bool:
    return bool(getattr(variable, "derived", False) or getattr(variable, "is_definition", False))


def values(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Add up the values of one quantity for which a comparison holds."""
    require(isinstance(target, Apply) and target.op in ops.COMPARISONS.values())
    quantity, bound = target.args
    require(
        isinstance(bound, Const) and not quantity.flags & STATED and quantity.kind is Kind.NUMBER
    )
    chances = problem.outcomes([quantity], both(given), 200)
    counted = {
        x: p for x, p in chances.items() if problem.is_possible(target, both(given, quantity == x))
    }
    others = [p for x, p in chances.items() if x not in counted]
    require(len(counted) > 1 and min(len(counted), len(others)) <= _MOST_ROWS)
    by_rest = len(others) < len(counted)
    shown = [[x, p] for x, p in chances.items() if (x in counted) != by_rest]
    numbers = calc("-", 1, calc("+", *others)) if by_rest else calc("+", *counted.values())
    return [
        f"The values that {'do not ' * by_rest}count:",
        Listing([repr(quantity), "probability"], shown),
        Equation("the complement" if by_rest else "additivity", name(target, given), numbers),
    ]
