"""A decision tree, rolled back (Raiffa 1968).

Its levels follow time: what a decision sees, then the decision, and last the chances that settle the
payoff. From the leaves back, a chance node is worth the mean of its branches, and a decision its best.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.decisions import policies, turns
from exactprob.decisions.policies import Situation
from exactprob.inference.posterior import summands
from exactprob.model.actions import Decision
from exactprob.model.expression import RANDOM, Expr
from exactprob.model.functions import total
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import State, in_order
from exactprob.model.traversal import walk
from exactprob.model.variables import name_row
from exactprob.results.pictures import Caption, DecisionTree, Fork
from exactprob.working.diagram_content import goal, is_defined


class _Path(NamedTuple):
    mass: Number  # if every action were taken equally often
    value: Number


def decision_tree(knowledge: Knowledge, caption: Caption) -> DecisionTree:
    """The fullest tree that fits: with payoffs, or else with means for more and more of it."""
    ledger, seen = knowledge.ledger(), turns.sights(knowledge, {})
    order = policies.of_equal_value(
        policies.for_whole_domain(knowledge, ledger), ledger.domain
    ).order
    levels = [*turns.past(order[-1], order, seen), order[-1]]
    levels = [part for part in levels if part.flags & RANDOM]
    sources = walk(knowledge.utilities, lambda node: is_defined(node) and node not in set(levels))
    chances = [
        n for n in sources if n.flags & RANDOM and not is_defined(n) and n not in set(levels)
    ]
    finite = sorted((node for node in chances if node.states), key=lambda node: node.key)
    limits.require(
        _size(levels), limits.TREE_PATHS, "this tree has {} paths", "draw the influence diagram"
    )
    word, quantity = goal(total(knowledge.utilities))
    sign = -1 if word == "minimise" else 1
    for tail in (finite, []):
        if _size([*levels, *tail]) <= limits.TREE_PATHS:
            roller = _Roller(len(tail), len(tail) == len(chances), sign, ledger)
            root = roller.fork([*levels, *tail], _paths([*levels, *tail], quantity, ledger))
            if not tail or _leaves(root) <= limits.DRAWN_LEAVES:
                break
    for depth in range(len(order) + 1, 0, -1):
        if _leaves(root) > limits.DRAWN_LEAVES:
            root = _pruned(root, depth)
    limits.require(
        _leaves(root), limits.DRAWN_LEAVES, "this tree has {} leaves", "draw the influence diagram"
    )
    name = repr(quantity) if len(repr(quantity)) <= 60 else "utility"
    title = f"Decision tree to {word} E({name})"
    provisos = ledger.domain.conditions()
    return DecisionTree(Caption(title, caption.values, provisos, knowledge.notes), root)


def _size(levels: Sequence[Expr]) -> int:
    return math.prod(len(part.states or (None,)) for part in levels)


def _paths(levels: Sequence[Expr], quantity: Expr, ledger: Ledger) -> dict[Situation, _Path]:
    sums, masses = policies.totals(levels, summands(quantity), ledger)
    return {key: _Path(mass, divide(sums[key], mass)) for key, mass in masses.items()}


class _Roller(NamedTuple):
    last: int  # the levels after the last decision
    is_whole: bool  # whether the levels settle the payoff
    sign: int  # -1 if less is better
    ledger: Ledger

    def fork(self, levels: Sequence[Expr], paths: Mapping[Situation, _Path]) -> Fork:
        if not levels:
            return Fork("", None, "payoff" if self.is_whole else "mean", paths[()].value)
        level, *rest = levels
        branches: dict[State, dict[Situation, _Path]] = {}
        for (state, *later), path in paths.items():
            branches.setdefault(state, {})[tuple(later)] = path
        if not isinstance(level, Decision):
            merged = (
                _without_first(paths) if len(levels) <= self.last or len(branches) == 1 else None
            )
            if merged:
                return self.fork(rest, merged)
        states = [
            s for s in in_order(dict.fromkeys([*(level.states or ()), *branches])) if s in branches
        ]
        forks = {
            s: self.fork(rest, branches[s])._replace(label=name_row([level], [s])) for s in states
        }
        if isinstance(level, Decision):
            return self._decided(forks)
        shares = {
            state: self.ledger.divide(_mass(branches[state]), _mass(paths)) for state in states
        }
        mean = sum(shares[state] * forks[state].value for state in states)
        return Fork("", None, "chance", mean, [forks[s]._replace(chance=shares[s]) for s in states])

    def _decided(self, forks: Mapping[State, Fork]) -> Fork:
        options = {action: fork.value * self.sign for action, fork in forks.items()}
        path, best = policies.best_of(options, (), self.ledger)[0]
        policies.require_whole_domain(path)
        children = [fork._replace(is_rejected=action not in best) for action, fork in forks.items()]
        return Fork("", None, "decision", forks[best[0]].value, children)


def _mass(paths: Mapping[Situation, _Path]) -> Number:
    return sum(path.mass for path in paths.values())


def _without_first(paths: Mapping[Situation, _Path]) -> dict[Situation, _Path] | None:
    """The paths without their first level, if that makes no difference to their values."""
    merged: dict[Situation, _Path] = {}
    for key, path in paths.items():
        mass, value = merged.get(key[1:], _Path(0, path.value))
        if value != path.value:
            return None
        merged[key[1:]] = _Path(mass + path.mass, value)
    return merged


def _leaves(fork: Fork) -> int:
    return sum(map(_leaves, fork.children)) or 1


def _pruned(fork: Fork, decisions: int) -> Fork:
    """With a mean for what follows a rejected action, or comes after so many decisions."""
    if fork.children and (fork.is_rejected or not decisions):
        return fork._replace(kind="mean", children=())
    left = decisions - 1 if fork.kind == "decision" else decisions
    return fork._replace(children=[_pruned(child, left) for child in fork.children])
