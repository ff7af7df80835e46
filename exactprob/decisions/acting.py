"""Ordinary questions about a model with decisions in it.

A decision after the bar is taken, not observed. Any other follows the best policy, given those.
Where several policies are best, or the decisions could come in several orders, all must agree.
Where the best policy turns on symbols, a term comes in pieces, one for each policy.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from exactprob.algebra.branches import piecewise
from exactprob.algebra.conditions import every
from exactprob.algebra.formula import symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.pieces import in_pieces
from exactprob.decisions import policies, ties, turns
from exactprob.decisions.policies import DecisionRule, Guards, Policy, Situation
from exactprob.decisions.turns import Sights, decisions_in
from exactprob.errors import InputError, listing
from exactprob.inference.evaluate import evaluate, number_or_truth, settled
from exactprob.inference.finite import Evidence, evidence
from exactprob.inference.posterior import summands, weigh
from exactprob.inference.updates import intervened, interventions
from exactprob.model import operations as ops
from exactprob.model.actions import NO_CAUSES, Decision, Update
from exactprob.model.expression import (
    ACTION,
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Expr,
    all_of,
    as_number,
    constant,
    operands,
)
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Measure, Term
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Table, Unknown, name_row

FOLLOWS_POLICY = "decisions that the question does not fix follow the best policy"


def acted(roots: Sequence[Expr], knowledge: Knowledge, ledger: Ledger) -> list[Expr]:
    """Some targets and, last, their condition, with every decision made."""
    path, found = next(_policies_for(roots, knowledge, ledger, None))
    policies.require_whole_domain(path)
    return _under(found, roots, None, knowledge, ledger)


def _policies_for(
    roots: Sequence[Expr], knowledge: Knowledge, ledger: Ledger, told: Sights | None
) -> Iterator[tuple[Guards, list[Policy]]]:
    """The best policies in each part of the domain; none, if the condition leaves nothing to decide."""
    taken, given = _taken(roots[-1])
    if knowledge.utilities and decisions_in(_with_taken([*roots[:-1], given], taken, ledger)):
        ledger.note(FOLLOWS_POLICY)
        # The policy is not told of a `do` on a chance variable, any more than of an observation.
        yield from policies.in_each_order(knowledge, ledger, taken, told)
    else:
        yield (), []


def _under(
    found: Sequence[Policy],
    roots: Sequence[Expr],
    symbol: str | None,
    knowledge: Knowledge,
    ledger: Ledger,
) -> list[Expr]:
    """What is asked of the targets is the measure with this `symbol`, or else their distribution."""
    *targets, given = roots
    taken, given = _taken(given)
    if not found:
        return _with_taken([*targets, given], taken, ledger)
    if symbol == "E" and given is TRUE and utility_sign(targets[0], knowledge):
        policies.of_equal_value(found, ledger.domain)
    else:
        _require_agreement(targets, given, symbol, found, ledger)
    return intervened(rewritten([*targets, given], found[0].replaced), ledger)


def each_acted(
    targets: Sequence[Expr], given: Expr, knowledge: Knowledge, ledger: Ledger
) -> tuple[dict[int, Expr], Expr]:
    """Like `acted`, for each target's own distribution, by place. One that a tie changes is left out."""
    taken, rest = _taken(given)
    *made, given = _with_taken([*targets, rest], taken, ledger)
    if not (knowledge.utilities and decisions_in([*made, given])):
        return dict(enumerate(made)), given
    ledger.note(FOLLOWS_POLICY)
    found = policies.for_whole_domain(knowledge, ledger, taken)
    *made, given = intervened(rewritten([*targets, rest], found[0].replaced), ledger)
    kept = {}
    for place, target in enumerate(targets):
        with suppress(ties.TieError):
            _require_agreement([target], rest, None, found, ledger)
            kept[place] = made[place]
    return kept, given


def _require_agreement(
    targets: Sequence[Expr],
    given: Expr,
    symbol: str | None,
    found: Sequence[Policy],
    ledger: Ledger,
) -> None:
    first, *others = (_subject(targets, given, symbol, policy, ledger) for policy in found)
    for policy, other in zip(found[1:], others, strict=True):
        if not ties.agree(first.means(ledger), other.means(ledger)):
            raise turns.unordered(found[0].order, policy.order)


def possible(
    targets: Sequence[Expr],
    given: Expr,
    knowledge: Knowledge,
    ledger: Ledger,
    told: Sights | None = None,
) -> list[Situation]:
    """The outcomes of the targets that some best policy can give, together with the condition."""
    taken, given = _taken(given)
    ways = [taken]
    if knowledge.utilities and decisions_in(_with_taken([*targets, given], taken, ledger)):
        ways = [p.replaced for p in policies.for_whole_domain(knowledge, ledger, taken, told)]
    found: list[Situation] = []
    for replaced in ways:
        *made, condition = settled(rewritten([*targets, given], replaced), ledger)
        found += weigh(made, evidence(condition), ledger).chances()
    return list(dict.fromkeys(found))


def implied_actions(decisions: Sequence[Decision], given: Expr, ledger: Ledger) -> list[Expr]:
    """The actions without which a condition cannot hold, as a test's result needs the test."""
    if any(isinstance(node, Update | Term) for node in walk([given])):
        return []
    found = []
    for decision in set(decisions).intersection(decisions_in([given])):
        actions = list(weigh([decision], evidence(given), ledger).chances())
        if len(actions) == 1:
            found.append(decision == constant(actions[0][0]))
    return sorted(found, key=repr)


def _with_taken(roots: Sequence[Expr], taken: dict[Expr, Expr], ledger: Ledger) -> list[Expr]:
    found = intervened(rewritten(roots, taken), ledger)
    fixed, _ = interventions(roots[-1])
    if any(isinstance(n, Unknown) for n in fixed) and any(n.flags & STATED for n in found):
        raise InputError(NO_CAUSES)
    return found


def _taken(given: Expr) -> tuple[dict[Expr, Expr], Expr]:
    """What stands for each decision that a condition takes, and the rest of the condition."""
    parts = operands(ops.AND, given)
    acts = (part for part in parts if isinstance(part, Update) and part.how == "do")
    settings = [act for act in acts if isinstance(act.args[0], Decision)]
    chosen = [part for part in parts if is_chosen(part)]
    rest = all_of(part for part in parts if part not in {*settings, *chosen})
    return interventions(all_of(*settings, *_settings(all_of(chosen))))[0], rest


def _settings(event: Expr) -> list[Expr]:
    """The one way of deciding that makes an event happen, if nothing else bears on it."""
    if event is TRUE:
        return []
    decisions = decisions_in([event])
    ways = list(weigh(decisions, evidence(event), Ledger()).chances())
    if not ways:
        raise InputError(f"no choice of actions makes {event!r} true")
    if len(ways) > 1:
        options = "; ".join(name_row(decisions, way) for way in ways[:2])
        raise InputError(
            f"an action after the bar is taken, not observed, and {event!r} does not say which; "
            f"write one action for {listing(map(repr, decisions))}, such as: {options}"
        )
    return [Update("do", (d, constant(a))) for d, a in zip(decisions, ways[0], strict=True)]


def is_chosen(expression: Expr) -> bool:
    """Whether the decisions alone settle its value."""
    if not expression.flags & ACTION:
        return False
    nodes = walk([expression], lambda node: node.flags & RANDOM)
    return all(_adds_no_chance(node) for node in nodes if node.flags & (RANDOM | MEASURE | ACTION))


def _adds_no_chance(node: Expr) -> bool:
    if isinstance(node, Table):
        return isinstance(node, Decision) or (node.derived and bool(node.args))
    return isinstance(node, Apply) or (isinstance(node, Draw) and node.is_definition)


def is_intervention(part: Expr) -> bool:
    """Whether this part of a condition sets a variable, where the others observe one."""
    return part.how == "do" if isinstance(part, Update) else is_chosen(part)


def utility_sign(target: Expr, knowledge: Knowledge) -> int:
    """1 if it is what is maximised, -1 if it is what is minimised, and otherwise 0."""
    goal = [term for utility in knowledge.utilities for term in summands(utility)]
    for sign, side in ((1, target), (-1, -target)):
        if sorted(term.key for term in summands(side)) == sorted(term.key for term in goal):
            return sign
    return 0


def _subject(
    targets: Sequence[Expr], given: Expr, symbol: str | None, policy: Policy, ledger: Ledger
) -> ties.Subject:
    """What the question needs under this policy, once no tie is found to change it."""
    parts = operands(ops.AND, given)
    revisions = [part for part in parts if isinstance(part, Update) and part.how == "jeffrey"]
    if revisions:  # the answer follows from the joint distribution before them
        targets = [*targets, *(update.args[0] for update in revisions)]
        given, symbol = all_of(part for part in parts if part not in set(revisions)), None
    elif symbol:
        value = as_number(targets[0])
        targets = [value, value * value] if symbol == "Var" else [value]
    watched = [part for rule in policy.rules for part in (rule.decision, *rule.past)]
    *made, given = settled(rewritten([*watched, *targets, given], policy.replaced), ledger)
    now = dict(zip(watched, made, strict=False))
    subject = ties.Subject(made[len(watched) :], given, symbol is not None)
    at_stake = set(walk([*subject.targets, given]))
    is_changed = bool(interventions(all_of(parts))[0])  # then a case ruled out may arise
    for rule in reversed(policy.rules):
        if now[rule.decision] in at_stake:
            known, past = ([now[part] for part in among] for among in (rule.known, rule.past))
            _suppose_no_new_ties(rule, known, ledger)
            if is_changed or any(len(actions) > 1 for actions in rule.best.values()):
                ties.require_indifferent(subject, now[rule.decision], known, past, ledger)
                at_stake |= set(walk(past))
    return subject


def _suppose_no_new_ties(rule: DecisionRule, known: Sequence[Expr], ledger: Ledger) -> None:
    """A lead that turns on symbols may vanish at the edge of their domain, in a case that arises."""
    if not symbols_of(worth for options in rule.worth.values() for worth in options.values()):
        return
    for key in weigh(known, Evidence({}), ledger).chances():
        options = rule.worth.get(key, {})
        for worth in options.values():
            ledger.nonzero(options[rule.best[key][0]] - worth)


def terms_acted(roots: Sequence[Expr], knowledge: Knowledge, ledger: Ledger) -> dict[Expr, Expr]:
    """What each term among these becomes."""
    return {
        term: term_acted(term, knowledge, ledger) for term in _terms(roots) if term.flags & ACTION
    }


def term_acted(
    term: Expr, knowledge: Knowledge, ledger: Ledger, told: Sights | None = None
) -> Expr:
    """A term inside it is a number with a condition of its own, so that is worked out first."""
    inner = terms_acted(term.args, knowledge, ledger)
    numbers: dict[Expr, Expr] = {
        old: constant(number_or_truth(inner.get(old, old), ledger)) for old in _terms(term.args)
    }
    args = rewritten(term.args, numbers)
    symbol = term.symbol if isinstance(term, Measure) else None
    pieces = []
    for path, found in _policies_for(args, knowledge, ledger, told):
        part = Ledger(ledger.domain.narrowed(*path)) if path else ledger
        made = term.rebuilt(tuple(_under(found, args, symbol, knowledge, part)), {})
        if not path:
            return made
        if term.kind is not Kind.NUMBER:
            policies.require_whole_domain(path)
        pieces.append((every(path), evaluate(made, part)))
        ledger.suppose(every(part.domain.supposed))
        for need in part.domain.divisor_conditions():
            ledger.nonzero(need.formula)
    return constant(in_pieces(piecewise(pieces), ledger.domain))


def follows_policy(expression: Expr, knowledge: Knowledge) -> bool:
    """Whether some term in it leaves a decision to the best policy."""
    for term in _terms([expression]):
        taken, given = _taken(term.given)
        plain = _with_taken([*term.args[:-1], given], taken, Ledger())
        if knowledge.utilities and decisions_in(plain):
            return True
    return False


def tie_breaks(term: Expr, knowledge: Knowledge, ledger: Ledger) -> list[Expr]:
    """A measure under each best policy that differs from the even-handed one in a single case."""
    if not isinstance(term, Measure):
        return []
    taken, given = _taken(term.given)
    found: list[Expr] = []
    for policy in policies.for_whole_domain(knowledge, ledger, taken):
        parts = rewritten([term.target, given], policy.replaced)
        at_stake = set(walk(parts))
        for rule in policy.rules:
            follower = policy.replaced[rule.decision]
            for other in policies.tie_breakers(rule, policy) if follower in at_stake else ():
                args = intervened(rewritten(parts, {follower: other}), ledger)
                found.append(Measure(term.symbol, *args))
    return found


def _terms(roots: Sequence[Expr]) -> list[Term]:
    nodes = walk(roots, lambda node: node.flags & MEASURE and not isinstance(node, Term))
    return [node for node in nodes if isinstance(node, Term)]
