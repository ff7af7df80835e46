"""Variable elimination, factor by factor, as the engine itself carries it out."""

import itertools
import math
from collections.abc import Sequence

from exactprob.algebra.formula import divide
from exactprob.inference.eliminate import eliminate, is_cheap, prepare
from exactprob.inference.factors import Scope, Sizes, TableFactor, contract
from exactprob.inference.finite import evidence
from exactprob.inference.network import Network
from exactprob.inference.plan import quick_plan
from exactprob.model.expression import ACTION, LAZY, STATED, TRUE, Expr
from exactprob.model.states import spell_state
from exactprob.model.variables import Table
from exactprob.results.working import Listing, Step
from exactprob.working import rules
from exactprob.working.anatomy import named_in, require
from exactprob.working.problem import Problem

_MOST_TABLES = 12
_MOST_CELLS = 16


def elimination(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    condition, variables = evidence(given), named_in(target)
    require(not (target.flags | given.flags) & (ACTION | LAZY | STATED))
    kept = [*variables, *named_in(*condition.events)]
    require(all(isinstance(variable, Table) for variable in kept))
    network = Network(kept, condition.findings, problem.knowledge.ledger())
    require(len(network.tables) > 2)
    keep = tuple(dict.fromkeys(v.key for v in kept if v not in condition.findings))
    plan = quick_plan(network.factors, network.sizes, keep)
    is_small = len(network.tables) <= _MOST_TABLES and is_cheap(plan, network.factors)
    numeric = all(factor[2] < math.inf for factor in network.factors)
    steps = _trace(network, keep) if is_small and numeric else _summary(network, keep)
    if condition.findings and is_small and numeric:
        steps.insert(1, "Keep only the rows that agree with the evidence.")
    steps += rules.definition(problem, target, given) if given is not TRUE else []
    problem.asked = []  # the factors account for them
    return steps


def _summary(network: Network, keep: Scope) -> list[Step]:
    job = prepare(network.factors, network.sizes, keep)
    largest = max(step.cells for step in job.plan.steps)
    return [
        f"{len(network.tables):,} tables bear on this. They were multiplied and summed out in "
        f"{len(job.plan.steps):,} steps, of which the largest had {largest:,} products."
    ]


def _trace(network: Network, keep: Scope) -> list[Step]:
    tables = {table.key: table for table in network.tables}
    known = {
        id(factor): (_title(table), total)
        for factor, table, total in zip(
            network.factors, network.tables, network.totals, strict=True
        )
    }
    made: list[TableFactor] = []
    steps: list[Step] = [
        f"The joint distribution is {' × '.join(title for title, _ in known.values())}."
    ]

    def step(factors: Sequence[TableFactor], scope: Scope, cells: int, sizes: Sizes) -> TableFactor:
        made.append(result := contract(factors, scope, cells, sizes))
        titles, totals = zip(*(known[id(factor)] for factor in factors), strict=True)
        names, total = [repr(tables[v]) for v in scope], math.prod(totals)
        known[id(result)] = title, _ = f"f{len(made)}({', '.join(names)})", total
        gone = dict.fromkeys(repr(tables[v]) for f in factors for v in f[0] if v not in scope)
        verb = f"Sum {', '.join(gone)} out of" if gone else "Multiply"
        steps.append(f"{verb} {' × '.join(titles)} to get {title}:")
        if result[1].size <= _MOST_CELLS:
            cases = itertools.product(*(map(spell_state, tables[v].states) for v in scope))
            pairs = zip(cases, result[1].ravel().tolist(), strict=True)
            steps.append(
                Listing([*names, f"f{len(made)}"], [[*c, divide(w, total)] for c, w in pairs])
            )
        return result

    eliminate(network.factors, network.sizes, keep, step)
    return steps


def _title(table: Table) -> str:
    parents = ", ".join(map(repr, table.args))
    return f"P({table!r} | {parents})" if parents else f"P({table!r})"
