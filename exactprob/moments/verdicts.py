"""Whether statements about real variables can all hold."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from exactprob import limits
from exactprob.algebra.conditions import Condition, Sign, conjuncts, every, formulas_in
from exactprob.algebra.formula import symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.errors import OutOfReachError, listing
from exactprob.model.knowledge import Fact
from exactprob.moments.covariances import Covariances
from exactprob.moments.marginal import Marginal, linear_side
from exactprob.moments.stated_moments import Cluster, Statements, variables_of
from exactprob.moments.unknown_means import averages_in
from exactprob.moments.witnesses import JointMasses, as_example, independent_product, meets
from exactprob.results.grounds import Grounds
from exactprob.results.kinds import IncoherentError, Verdict

_DISAGREE = "the algebra of means, variances and independent factors"
_DUAL = "that a function which is never negative has no negative mean"


class Finding(NamedTuple):
    """What is known of one cluster, or of all."""

    is_coherent: bool | None  # where the needs are met
    needs: Sequence[Condition] = ()  # of the symbols
    witnesses: Sequence[JointMasses] = ()
    rule: str | None = None  # that is broken; None if that is a solver's word


def examine(statements: Statements) -> Finding:
    rest = every(statements.rest)
    needs = [claim for claim in conjuncts(rest) if not variables_of(claim)]
    if rest is False or statements.ledger.domain.decide(every(needs)) is False:
        return Finding(False, rule=_DISAGREE)
    findings = []
    for cluster in statements.clusters():
        findings.append(_of_cluster(statements, cluster))
        if findings[-1].is_coherent is False:
            return findings[-1]
    needs += [need for finding in findings for need in finding.needs]
    return Finding(
        (all(f.is_coherent for f in findings) and not statements.is_partly_read) or None,
        [
            need
            for need in dict.fromkeys(needs)
            if statements.ledger.domain.decide(need) is not True
        ],
        [witness for finding in findings for witness in finding.witnesses],
    )


def _of_cluster(statements: Statements, cluster: Cluster) -> Finding:
    second = Covariances(statements, cluster)
    needs: list[Condition] = []
    for truth, rule in second.requirements():
        if not averages_in(formulas_in(truth)):
            if statements.ledger.domain.decide(truth) is False:
                return Finding(False, rule=rule)
            needs += conjuncts(truth)
    marginals = [Marginal(statements, cluster, variable) for variable in cluster.reals]
    examples = []
    for marginal in marginals:
        if not marginal.has_symbols():
            if (example := marginal.example()) is None:
                return Finding(False, rule=_DUAL)
            examples.append(example)
    if examples and meets(witness := independent_product(examples), statements, cluster):
        return Finding(True, needs, [witness])
    truth = second.truth()
    if symbols_of(formulas_in(truth)).difference(averages_in(formulas_in(truth))):
        return Finding(_is_enough(second) or None, needs)
    values = second.completed(truth, limits.WITNESS_SECONDS)
    if not isinstance(values, dict):
        return Finding(values)
    found = second.witness(values)
    if found:
        return Finding(True, needs, [found])
    return Finding((second.is_all() and second.is_possible(values)) or None, needs)


def _is_enough(second: Covariances) -> bool:
    """Whether, with symbols, the requirements that name no free average say everything."""
    cluster, statements = second.cluster, second.statements
    if averages_in(formulas_in(statements.reduced(every(cluster.claims)))):
        return False
    stated = averages_in(formulas_in(every(cluster.claims)))
    is_fixed = not averages_in(statements.averages.reduced(symbol(a)) for a in stated)
    if len(cluster.variables) == 1 and all(average.is_low_order for average in stated):
        [x] = statements.averages.coordinates(cluster.variables[0])
        is_interval = all(linear_side(c, x) is not None and _is_weak(c) for c in cluster.supports)
        has_mean = any(not average.is_central for average in stated)
        return is_fixed and is_interval and (has_mean or not cluster.supports)
    entries = [entry for row in second.matrix for entry in row]
    # A covariance that is left open can be 0. One that is not may need an open variance to be above 0.
    between = (row[j] for i, row in enumerate(second.matrix) for j in range(i))
    can_be_apart = all(entry == 0 or averages_in([entry]) for entry in between)
    return second.is_all() and is_fixed and (can_be_apart or not averages_in(entries))


def _is_weak(support: Condition) -> bool:
    return isinstance(support, Sign) and support.relation in ("<=", ">=")


def verdict(statements: Statements, finding: Finding) -> Verdict:
    if finding.is_coherent is False:
        return _refuted(statements, finding)
    examples = [as_example("coherent", witness) for witness in finding.witnesses]
    if finding.is_coherent:
        return Verdict(True, Grounds(examples))
    return Verdict(None, notes=["no conflict was found, and no distribution either"])


def _refuted(statements: Statements, finding: Finding) -> Verdict:
    """With as few of the statements as still conflict."""
    kept: list[Fact] = list(statements.facts)
    for fact in reversed(statements.facts):
        others = [other for other in kept if other is not fact]
        with suppress(OutOfReachError):
            fewer = Statements(others, Ledger(statements.ledger.domain))
            fewer.learn_demands(statements.draws)
            without = examine(fewer)
            if without.is_coherent is False:
                kept, finding = others, without
    notes = [] if finding.rule else ["that no covariances meet these is z3's word"]
    return Verdict(False, Grounds(conflict=kept, rule=finding.rule), notes=notes)


def require_coherent(statements: Statements) -> Finding:
    finding = examine(statements)
    if finding.is_coherent is False:
        refuted = verdict(statements, finding)
        lines = listing(fact.place.line or "the model" for fact in refuted.grounds.conflict)
        is_one = len(refuted.grounds.conflict) == 1
        blame = f"line {lines} cannot hold" if is_one else f"lines {lines} contradict each other"
        raise IncoherentError(
            f"the statements are incoherent, so nothing follows: {blame}", refuted
        )
    return finding
