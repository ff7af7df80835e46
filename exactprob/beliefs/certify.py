"""The few lines of exact arithmetic that check a certificate before it is shown.

They go back to the statements' own expressions, and use nothing that a solver computed.
"""

from collections.abc import Iterable, Mapping, Sequence

from exactprob.algebra.conditions import compare, truth_at
from exactprob.algebra.formula import Formula, Number, Symbol
from exactprob.algebra.ledger import Ledger
from exactprob.beliefs.event_probabilities import Mass
from exactprob.beliefs.linear_claims import Belief
from exactprob.errors import InternalError
from exactprob.model.expression import Apply, Const, Expr
from exactprob.model.operations import outcome
from exactprob.model.states import Computed, State
from exactprob.model.traversal import walk
from exactprob.results.grounds import Bet, Payoff

WeightedWorlds = Sequence[tuple[Mapping[Expr, State], Number]]


def happenings(events: Sequence[Expr], worlds: Iterable[Mapping[Expr, State]]) -> list[list[bool]]:
    """For each world, whether each event happens in it."""
    nodes, ledger, table = list(walk(events)), Ledger(), []
    for world in worlds:
        values: dict[Expr, Computed] = dict(world)
        for node in nodes:
            if isinstance(node, Apply):
                values[node] = outcome(node.op, [values[arg] for arg in node.args], ledger)
            elif node not in values:
                values[node] = node.value if isinstance(node, Const) else values[node.args[0]]
        table.append([values[event] for event in events])
    return table


def masses_under(distribution: WeightedWorlds, masses: Sequence[Mass]) -> dict[Symbol, Number]:
    table = happenings([mass.event for mass in masses], (world for world, _ in distribution))
    return {
        mass: sum(p for (_, p), row in zip(distribution, table, strict=True) if row[index])
        for index, mass in enumerate(masses)
    }


def check_distribution(
    distribution: WeightedWorlds, beliefs: Sequence[Belief], symbols: Mapping[Symbol, Number]
) -> list[Belief]:
    """Check every belief whose conditions are positive, and return the others."""
    logic = [belief.logic for belief in beliefs if belief.logic is not None]
    require(all(map(all, happenings(logic, (world for world, _ in distribution)))))
    require(all(compare(p, ">") is True for _, p in distribution))
    require(compare(sum(p for _, p in distribution), "=", 1) is True)
    masses = list(dict.fromkeys(mass for belief in beliefs for mass in belief.masses()))
    values, untested = {**symbols, **masses_under(distribution, masses)}, []
    for belief in beliefs:
        if belief.logic is None:
            used = belief.reading.conditions if belief.reading else ()
            conditions = [c.at(values) for c in used if isinstance(c, Formula)]
            if any(compare(condition, "=") is True for condition in conditions):
                untested.append(belief)
            elif belief.is_price:  # this way, odds may be infinite
                for row in belief.rows:
                    total = sum(c * values[mass] for mass, c in row.form.items())
                    require(truth_at(compare(total, row.relation), values) is True)
            else:
                require(
                    belief.reading is not None and truth_at(belief.reading.truth, values) is True
                )
    return untested


def payoff(bets: Sequence[Bet], happens: Sequence[bool | None]) -> Payoff:
    gains = [
        0 if won is None else bet.stake * (int(won) - bet.price)
        for bet, won in zip(bets, happens, strict=True)
    ]
    return Payoff(list(happens), gains)


def require(holds: bool) -> None:
    if not holds:
        raise InternalError("a solver's answer failed its exact check")
