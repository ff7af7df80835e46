"""Interventions and Jeffrey's rule, turned into a changed model and plain observations."""

from collections.abc import Sequence

from exactprob.algebra.conditions import is_zero
from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, UndefinedError, listing
from exactprob.inference.posterior import probability
from exactprob.inference.twins import (
    Twins,
    has_counterfactuals,
    open_mechanism,
    set_to,
    settings_in,
)
from exactprob.model import operations as ops
from exactprob.model.actions import Decision, Update
from exactprob.model.distributions import bernoulli
from exactprob.model.expression import ACTION, Expr, all_of, constant, operands, plain_state
from exactprob.model.functions import total
from exactprob.model.traversal import rewritten, walk


def interventions(given: Expr) -> tuple[dict[Expr, Expr], list[Expr]]:
    """What `do` puts in place of each variable, and the rest of the condition."""
    values, rest = settings_in(given)
    return {node: set_to(node, value) for node, value in values.items()}, rest


def intervened(roots: Sequence[Expr], ledger: Ledger) -> list[Expr]:
    """Some targets and, last, their condition, in the model that its `do`s have changed."""
    *targets, given = roots
    replaced, rest = interventions(given)
    if has_counterfactuals(roots):
        twins = Twins()
        found = twins.resolved([*targets, *rest], settings_in(given)[0])
        for variable in twins.open_in(found):
            raise open_mechanism(variable, "for a range, ask for one P, E or Var")
    else:
        found = rewritten([*targets, *rest], replaced)
    causes = [node for node in replaced if not isinstance(node, Decision)]
    for part in rest:
        above = set(walk([part])) if causes else set()
        if acts := [repr(cause) for cause in causes if cause in above]:
            note = f"{part!r} is seen after `do` sets {listing(acts)}, not before"
            ledger.note(f"{note}; to ask what would have been, use `under`")
    return [*found[: len(targets)], all_of(found[len(targets) :])]


def updated(roots: Sequence[Expr], ledger: Ledger) -> list[Expr]:
    """Some targets and, last, their condition, with no updates left in it."""
    *targets, given = intervened(roots, ledger)
    parts = operands(ops.AND, given)
    seen = [part for part in parts if not isinstance(part, Update)]
    for node in walk([*targets, *seen], lambda node: node.flags & ACTION):
        if isinstance(node, Update):
            raise InputError(f"{node.how}( ) stands after the bar, on its own or joined by commas")
        if isinstance(node, Decision):
            raise InputError(
                f"this depends on the decision {node!r}; fix it after the bar, or give the model a utility"
            )
    revisions = [part for part in parts if isinstance(part, Update)]
    for update in revisions:
        seen.append(_as_observation(update, all_of(seen), ledger))
    for update in revisions[:-1]:
        _require_kept(update, all_of(seen), ledger)
    return [*targets, all_of(seen)]


def _require_kept(update: Update, given: Expr, ledger: Ledger) -> None:
    """Two uses of Jeffrey's rule can undo each other, and then their order would decide."""
    for event, chance in zip(update.args[1::2], update.args[2::2], strict=True):
        if not is_zero(probability(event, given, ledger) - plain_state(chance)):
            raise InputError(
                f"another `jeffrey` changes the distribution that {update!r} gives, so their order "
                "would decide the answer; give one `jeffrey` for the pair, or use `likelihood`"
            )


def _as_observation(update: Update, given: Expr, ledger: Ledger) -> Expr:
    """An observation whose likelihood is each state's new probability over its present one."""
    ratios: dict[Expr, Number] = {}
    for event, chance in zip(update.args[1::2], update.args[2::2], strict=True):
        wanted = getattr(chance, "value", None)
        if wanted is None:
            raise InputError("the new probabilities of `jeffrey` are plain numbers or symbols")
        now = probability(event, given, ledger)
        if is_zero(now) and not is_zero(wanted):
            raise UndefinedError(f"Jeffrey's rule cannot raise {event!r} from probability 0")
        ratios[event] = 0 if is_zero(now) else ledger.divide(wanted, now)
    whole = sum(ratios.values())
    return bernoulli(
        total(event * constant(ledger.divide(ratio, whole)) for event, ratio in ratios.items())
    )
