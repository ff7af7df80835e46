"""Ordinary questions about a model with decisions in it.

A decision after the bar is taken, not observed. Any other follows the best policy, given those.
"""

from collections.abc import Sequence

from exactprob.decisions import policies
from exactprob.errors import InputError
from exactprob.inference.updates import interventions
from exactprob.model import operations as ops
from exactprob.model.choices import NO_CAUSES, Decision, Update, setting
from exactprob.model.expression import ACTION, STATED, Expr, all_of, operands
from exactprob.model.graph import rewritten, walk
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Term
from exactprob.model.variables import Unknown
from exactprob.numbers.domain import Domain

FOLLOWS_POLICY = "decisions that the question does not fix follow the best policy"


def acted(
    roots: Sequence[Expr], knowledge: Knowledge, domain: Domain, told: policies.Told | None = None
) -> list[Expr]:
    """Some targets and, last, their condition, with every decision made."""
    *targets, given = roots
    parts = [(part, setting(part)) for part in operands(ops.AND, given)]
    given = all_of(
        Update("do", pair) if pair and isinstance(pair[0], Decision) else part
        for part, pair in parts
    )
    fixed, rest = interventions(given)
    found = rewritten([*targets, all_of(rest)], fixed)
    if any(isinstance(n, Unknown) for n in fixed) and any(n.flags & STATED for n in found):
        raise InputError(NO_CAUSES)
    if not (knowledge.utilities and policies.decisions_in(found)):
        return found
    domain.notes[FOLLOWS_POLICY] = None
    # The policy is not told of a `do` on a chance variable, any more than of an observation.
    taken: dict[Expr, Expr] = {
        node: value for node, value in fixed.items() if isinstance(node, Decision)
    }
    others = [
        p for p in operands(ops.AND, given) if not (is_intervention(p) and p.args[0] in taken)
    ]
    policy = policies.solve(knowledge, domain, taken, told)
    *targets, given = rewritten([*targets, all_of(others)], policy.replaced)
    fixed, rest = interventions(given)
    return rewritten([*targets, all_of(rest)], fixed)


def is_intervention(part: Expr) -> bool:
    """Whether this part of a condition sets a variable, where the others observe one."""
    if isinstance(part, Update):
        return part.how == "do"
    return isinstance((setting(part) or [None])[0], Decision)


def terms_acted(roots: Sequence[Expr], knowledge: Knowledge, domain: Domain) -> dict[Expr, Expr]:
    """What each term among these becomes."""
    nodes = walk(roots, lambda node: node.flags & ACTION and not isinstance(node, Term))
    terms = [node for node in nodes if isinstance(node, Term) and node.flags & ACTION]
    return {term: term.rebuilt(tuple(acted(term.args, knowledge, domain)), {}) for term in terms}
