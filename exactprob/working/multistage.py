"""Experiments in stages, where earlier draws set what a later one is drawn from."""

from collections.abc import Callable

from exactprob.model.collections import Sample
from exactprob.model.expression import RANDOM, TRUE, Expr, constant, is_negation
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import Equation, Step
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    are_unrelated,
    counts_behind,
    draws_in,
    is_settled_by,
    name,
    named_in,
    number_of,
    only,
    op_of,
    pins,
    require,
    spelled_out,
)
from exactprob.working.counting import counting
from exactprob.working.positions import one_place
from exactprob.working.problem import Problem
from exactprob.working.wording import contents_said, said

View = Callable[[Problem, Expr, Expr], list[Step]]


def in_each_case(view: View) -> View:
    """The view in the simpler model that a condition on the causes leaves."""

    def in_one_case(problem: Problem, target: Expr, given: Expr) -> list[Step]:
        require(given is not TRUE)
        test, holds = (given.args[0], False) if is_negation(given) else (given, True)
        states = pins(given) if is_settled_by(target, given) else {test: constant(holds)}
        if counts := counts_behind(target) or tests_in_urns(target):
            require(named_in(spelled_out(target)).isdisjoint(ancestry(given)))
            states = {n: constant(only(problem.outcomes([n], given, 1))) for n in counts}
        [simpler] = rewritten([target], states)
        require(are_unrelated([simpler, given]))
        *steps, last = view(problem, simpler, TRUE)
        if problem.asked or not isinstance(last, Equation):
            raise UnsuitedError("the numbers that it uses would be named without their condition")
        last = last._replace(name=name(target, given))
        sources = [text for draw in draws_in(simpler) if (text := _contents(draw))]
        case = ", ".join([said(given), *sources])
        if steps:
            is_told = view is counting  # which says what it chooses from
            return [
                f"Given {said(given)}:" if is_told or not sources else f"Given {case}.",
                *steps,
                last,
            ]
        rule = (
            f"given {case}"
            if view is one_place
            else f"given {case}. {last.rule[:1].upper()}{last.rule[1:]}"
        )
        return [last._replace(rule=rule if sources else last.rule, general=None)]

    return in_one_case


def tests_in_urns(event: Expr) -> list[Expr]:
    """The events that set an urn's contents, as in {red: 2 + (Moved = red)}."""
    urns = [draw.args[1] for draw in named_in(spelled_out(event)) if isinstance(draw, Sample)]
    nodes = walk(urns, lambda node: op_of(node) is not None and node.kind is not Kind.EVENT)
    return [node for node in nodes if node.kind is Kind.EVENT and node.flags & RANDOM]


def _contents(draw: Expr) -> str | None:
    held = contents_said(number_of(draw.args[1])) if isinstance(draw, Sample) else None
    return held and f"{said(draw)} is drawn from {held}"
