"""Statements that tie a model's own variables to stated events.

`P(Positive | Sick) = 0.9` says that Positive depends on Sick, so the two cannot be weighed apart.
Each such variable becomes a stated one, and one more fact gives them the model's distribution.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from exactprob import limits
from exactprob.algebra.formula import Number
from exactprob.beliefs.event_probabilities import event_for, unknowns_in
from exactprob.beliefs.unnamed_states import widened
from exactprob.errors import Place
from exactprob.inference.finite import evidence
from exactprob.inference.posterior import joint
from exactprob.model.expression import STATED, Expr, all_of, constant
from exactprob.model.knowledge import Fact, Knowledge
from exactprob.model.measures import Prob
from exactprob.model.states import State, in_order
from exactprob.model.traversal import rewrite, rewritten, walk
from exactprob.model.variables import Draw, Unknown, Variable

MODEL_LINE = 0  # the line of the added fact, which no file has


def _is_draw(node: Expr) -> bool:
    return (
        isinstance(node, Variable)
        and not isinstance(node, Unknown)
        and not (isinstance(node, Draw) and node.is_definition)
    )


def bridged(knowledge: Knowledge, roots: Sequence[Expr]) -> tuple[Knowledge, dict[Expr, Expr]]:
    """The knowledge in the stated variables that these roots need, and what each node has become."""
    everything = [*(fact.claim for fact in knowledge.facts), *roots]
    wider = rewrite(everything, widened(everything))
    if not wider:
        return _tied(knowledge, roots)
    facts = tuple(replace(f, claim=wider.get(f.claim, f.claim)) for f in knowledge.facts)
    knowledge, stated = _tied(replace(knowledge, facts=facts), [wider.get(r, r) for r in roots])
    tied = rewrite(wider.values(), stated)
    return knowledge, stated | {old: tied.get(new, new) for old, new in wider.items()}


def _tied(knowledge: Knowledge, roots: Sequence[Expr]) -> tuple[Knowledge, dict[Expr, Expr]]:
    """The knowledge with those variables stated, and what each of them has become."""
    mixed = [fact for fact in knowledge.facts if fact.claim.flags & STATED]
    named = [n for n in walk([f.claim for f in mixed], lambda n: not _is_draw(n)) if _is_draw(n)]
    if not named:
        return knowledge, {}
    # Nothing says how a stated event relates to their ancestors either.
    ancestry = set(walk(named))
    touched = walk(
        [*roots, *named], lambda n: not _is_draw(n) or n not in ancestry or n.flags & STATED
    )
    draws = [node for node in touched if _is_draw(node) and node in ancestry]
    causes = unknowns_in(*draws)
    free = [draw for draw in draws if not draw.flags & STATED]
    cases = _cases(causes, draws, knowledge)
    outcomes = [key for cells in cases.values() for key in cells]
    states = [
        in_order(dict.fromkeys([*(draw.states or ()), *(key[axis] for key in outcomes)]))
        for axis, draw in enumerate(draws)
    ]
    limits.require(
        len(cases) * math.prod(map(len, states)),
        limits.TIED_CASES,
        "these statements involve {} cases of the model",
        "write them as rows of a network",
    )
    stated: dict[Expr, Expr] = {
        d: Unknown(repr(d), tuple(among)) for d, among in zip(draws, states, strict=True)
    }
    # P(draws | causes, free draws) is the model's. It is multiplied out, since `share` may be 0.
    claims = []
    for cause, cells in cases.items():
        for key in itertools.product(*states):
            chosen = dict(zip(draws, key, strict=True))
            context = [event_for(stated[draw], chosen[draw]) for draw in free]
            share = _share(cells, draws, free, chosen)
            claims.append(Prob(all_of(context)) == constant(share))
            setting = [*context, *map(event_for, causes, cause)]
            whole = all_of([*setting, *(event_for(stated[draw], chosen[draw]) for draw in draws)])
            claims.append(
                Prob(whole) * constant(share) == Prob(all_of(setting)) * constant(cells.get(key, 0))
            )
    model = Fact(
        all_of(claims),
        Place(mixed[0].place.file, MODEL_LINE),
        f"the distribution of {', '.join(map(repr, draws))}",
    )
    new = rewrite([fact.claim for fact in mixed], stated)
    facts = tuple(
        replace(fact, claim=new.get(fact.claim, fact.claim)) if fact in mixed else fact
        for fact in knowledge.facts
    )
    return replace(knowledge, facts=(model, *facts)), stated


def _share(
    cells: dict[tuple[State, ...], Number],
    draws: Sequence[Expr],
    free: Sequence[Expr],
    chosen: dict[Expr, State],
) -> Number:
    """The probability that the free draws take their chosen states."""
    axes = [axis for axis, draw in enumerate(draws) if draw in set(free)]
    return sum(
        p for key, p in cells.items() if all(key[axis] == chosen[draws[axis]] for axis in axes)
    )


def _cases(
    causes: Sequence[Unknown], draws: Sequence[Expr], knowledge: Knowledge
) -> dict[tuple[State, ...], dict[tuple[State, ...], Number]]:
    """The draws' joint distribution for each setting of the stated variables that they depend on."""
    count = math.prod(len(cause.states) for cause in causes)
    limits.require(
        count, limits.TIED_CASES, "the model depends on {} stated cases", "involve fewer events"
    )
    found = {}
    for setting in itertools.product(*(cause.states for cause in causes)):
        fixed = rewritten(draws, dict(zip(causes, map(constant, setting), strict=True)))
        found[setting] = joint(fixed, evidence(constant(True)), knowledge.ledger())
    return found
