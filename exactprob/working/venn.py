"""Stated probabilities of two or three events, worked out region by region."""

import itertools
from typing import Any

from exactprob.algebra.formula import Number
from exactprob.model import operations as ops
from exactprob.model.expression import (
    TRUE,
    Expr,
    constant,
)
from exactprob.model.measures import Measure
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten
from exactprob.questions.shapes import letters
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Listing,
    Step,
    calc,
    signed_sum,
)
from exactprob.working.anatomy import (
    both,
    case_of,
    name,
    named_in,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.problem import Goal, Problem, goal_of
from exactprob.working.wording import listed, said

_MOST_EVENTS = 3
Memberships = tuple[bool, ...]  # of each event, in one region


class _Diagram:
    def __init__(self, problem: Problem, target: Expr, given: Expr) -> None:
        claims = [fact.claim for fact in problem.knowledge.facts]
        require(all(op_of(c) is ops.EQUAL and isinstance(c.args[0], Measure) for c in claims))
        require(all((goal := goal_of(c.args[0])) and goal.symbol == "P" for c in claims))
        self.stated = [(claim.args[0], number_of(claim.args[1])) for claim in claims]
        parts = [*(part for term, _ in self.stated for part in term.args), target, given]
        self.events = list(named_in(*map(spelled_out, parts)))
        require(1 < len(self.events) <= _MOST_EVENTS)
        require(all(event.kind is Kind.EVENT for event in self.events))
        self.problem = problem
        self.regions = list(itertools.product((True, False), repeat=len(self.events)))

    def inside(self, *parts: Expr) -> list[Memberships]:
        event = spelled_out(both(*parts))
        settings = (dict(zip(self.events, map(constant, r), strict=True)) for r in self.regions)
        pairs = zip(self.regions, settings, strict=True)
        return [region for region, states in pairs if number_of(rewritten([event], states)[0])]

    def chance(self, region: Memberships) -> Number:
        return self.problem.peek(Goal("P", both(*map(case_of, self.events, region))))

    def called(self, region: Memberships) -> str:
        held = [said(event) for event, holds in zip(self.events, region, strict=True) if holds]
        if not held:
            return "neither" if len(region) == 2 else "none of them"
        return listed(held) if all(region) else f"{listed(held)} only"


def by_regions(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    diagram = _Diagram(problem, target, given)
    sides = [diagram.inside(target, given), *([] if given is TRUE else [diagram.inside(given)])]
    require(sides[0])
    steps = _filled_in(diagram, {region for side in sides for region in side}) or _solved(diagram)
    numbers = calc("/", *(calc("+", *map(diagram.chance, side)) for side in sides))
    names = ["; ".join(map(diagram.called, side)) for side in sides]
    rule = (
        f"the event is made up of {'these regions' if sides[0][1:] else 'one region'} ({names[0]})"
    )
    if given is not TRUE:
        rule = f"the regions in both the event and the condition, over those in {said(given)}"
    return [*steps, Equation(rule, name(target, given), numbers)]


def _filled_in(diagram: _Diagram, wanted: set[Memberships]) -> list[Step]:
    """Each region as a stated probability less the regions found before, if that is enough."""
    known = [
        (said(t), diagram.inside(t.args[0]), p) for t, p in diagram.stated if t.args[1] is TRUE
    ]
    known = [*sorted(known, key=lambda fact: len(fact[1])), ("the total", diagram.regions, 1)]
    rows: dict[Memberships, list[Any]] = {}
    uses: dict[Memberships, list[Memberships]] = {}
    while not wanted <= rows.keys():
        usable = [fact for fact in known if len(set(fact[1]) - rows.keys()) == 1]
        if not usable:
            return []
        source, inside, value = usable[0]
        region = only(set(inside) - rows.keys())
        taken = [(-1, diagram.chance(other)) for other in inside if other != region]
        uses[region] = inside
        formula = signed_sum([(1, value), *taken])
        rows[region] = [diagram.called(region), source, formula, diagram.chance(region)]
    for region in reversed(rows):
        if region in wanted:
            wanted = wanted.union(uses[region])
    return [
        "Fill in the Venn diagram, taking from each probability the regions already known:",
        Listing(
            ["region", "from", "formula", "probability"], [rows[r] for r in rows if r in wanted]
        ),
    ]


def _solved(diagram: _Diagram) -> list[Step]:
    """The regions as unknowns, with an equation for each statement."""
    free = letters("abcdefgh", diagram.problem.knowledge, [])
    unknown = {region: str(letter) for region, letter in zip(diagram.regions, free, strict=False)}

    def total(*parts: Expr) -> Any:
        return calc("+", *(unknown[region] for region in diagram.inside(*parts)))

    equations = [(total(TRUE), 1)]
    for term, value in diagram.stated:
        right = value if term.args[1] is TRUE else calc("*", value, total(term.args[1]))
        equations.append((total(*term.args), right))
    solution = {letter: diagram.chance(region) for region, letter in unknown.items()}
    return [
        "Name the probability of each region of the Venn diagram:",
        Listing(
            ["region", "probability"],
            [[diagram.called(r), letter] for r, letter in unknown.items()],
        ),
        "They total 1, and each statement gives an equation:",
        LinearSystem(equations, solution, list(solution)),
    ]
