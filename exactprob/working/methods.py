"""For a calculation that is too long to write out: the method that was used, and on what sizes."""

from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import LAZY, RANDOM, STATED, Expr, constant
from exactprob.model.loops import Loop
from exactprob.model.measures import Term
from exactprob.model.processes import Arrivals, LongRun, Stop
from exactprob.model.traversal import fixed_value, walk
from exactprob.results.working import Synopsis
from exactprob.working.anatomy import draws_in
from exactprob.working.problem import Goal
from exactprob.working.wording import said


def outline(goal: Goal) -> Synopsis:
    roots = [goal.target, goal.other, goal.given]
    return Synopsis(f"{goal.name} is too long to work out here. {method(roots, goal.symbol)}")


def method(roots: list[Expr], symbol: str = "P") -> str:
    terms = [node for node in walk(roots) if isinstance(node, Term)]
    roots = [*roots, *(part for term in terms for part in term.args)]
    if any(root.flags & STATED for root in roots):
        return "It has this value in every distribution that meets the statements."
    return f"It comes from {_source(roots, symbol)}."


def _source(roots: list[Expr], symbol: str) -> str:
    draws, nodes = list(draws_in(*roots)), list(walk(roots))
    if processes := [draw for draw in draws if draw.is_process]:
        return _of_process(processes[0], nodes)
    samples = " and ".join([_sized(draw) for draw in draws if isinstance(draw, Sample)][:3])
    if samples and symbol != "P" and any(isinstance(node, Loop) for node in nodes):
        return f"linearity, over single terms and pairs of terms in {samples}"
    if samples:
        return f"the exact distribution of what is asked about {samples}"
    if endless := ", ".join(said(draw) for draw in draws if draw.flags & LAZY):
        return f"summing or integrating out {endless}, one at a time, over each part of the region"
    largest = max((len(draw.states or ()) for draw in draws), default=0)
    tables = f"the tables of {len(draws):,} variables, of up to {largest:,} values each"
    return f"multiplying {tables}, and summing them out one at a time"


def _sized(sample: Sample) -> str:
    how = "draws without replacement" if is_urn(sample.args[1]) else "independent draws"
    size = sample.args[0]
    if size is constant(1):
        return f"{said(sample)} (one draw)"
    plain = size if size.flags & RANDOM else constant(fixed_value(size))
    return f"{said(sample)} ({said(plain)} {how})"


def _of_process(process: Expr, nodes: list[Expr]) -> str:
    called = said(process)
    if isinstance(process, Arrivals):
        return f"the independent Poisson counts of {called}, and the gaps between its arrivals"
    if any(isinstance(node, LongRun) for node in nodes):
        return f"the balance equations of {called}"
    if any(isinstance(node, Stop) for node in nodes):
        return f"the first-step equations of {called}, with an unknown for each state it can reach"
    return f"carrying the distribution of {called} forward from its start"
