"""Recognising that a quantity has a named law, and saying why."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number, divide, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.calculus.families import Family
from exactprob.laws.continuous import GammaLaw, Normal
from exactprob.laws.discrete import Integers, Poisson
from exactprob.laws.named import Named
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Element, Sample, is_urn
from exactprob.model.expression import (
    RANDOM,
    STATED,
    TRUE,
    Const,
    Expr,
    apply,
    constant,
    operands,
)
from exactprob.model.laws import ANEW, NAMED, Law, equally_likely
from exactprob.model.loops import Loop, image
from exactprob.model.processes import BEFORE, Arrivals, Chain, StateAt, Stop, trial_of, with_running
from exactprob.model.sampling import item
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Draw, Table, Variable, variable
from exactprob.results.working import (
    Calc,
    Equation,
    Premise,
    calc,
    call,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    definition_of,
    draws_in,
    is_settled_by,
    named_in,
    number_of,
    only,
    op_of,
    opposite,
    opposite_comparison,
    pins,
    require,
)
from exactprob.working.combinations import combination, is_a_mean, summed
from exactprob.working.law_formulas import (
    KnownLaw,
    binomial,
    described,
    family_of,
    hypergeometric,
    largest,
    listed_family,
    waiting,
)
from exactprob.working.normal_laws import (
    given_a_normal,
    is_gaussian,
    linear_in,
    of_sample_mean,
    of_squares,
)
from exactprob.working.posteriors import posterior
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import kind_said, membership, said


def known_law(problem: Problem, quantity: Expr, given: Expr) -> KnownLaw:
    """Its law, where the condition only fixes some of its causes or has no bearing on it."""
    require(not (quantity.flags | given.flags) & STATED)
    if given is not TRUE:
        require(quantity not in pins(given))
        if isinstance(quantity, Draw) and op_of(quantity.law) is ops.IF:
            test, then, otherwise = quantity.law.args
            if given in {test, opposite(test), opposite_comparison(test)}:
                return described(family_of(then if given is test else otherwise))
        if not is_settled_by(quantity, given):
            with suppress(UnsuitedError):
                require(not is_coordinate(quantity))
                return posterior(problem, quantity, given)
            return _given_the_total(problem, quantity, given) or given_a_normal(
                problem, quantity, given
            )
        if not isinstance(quantity, Table):
            [quantity], given = rewritten([quantity], pins(given)), TRUE
    node = definition_of(quantity)
    if isinstance(node, Table):
        return _of_table(node, given)
    if isinstance(node, Draw) and node.law.flags & RANDOM:
        require(is_gaussian(problem, node))
        return described(Normal(problem.mean(quantity), problem.variance(quantity)))
    if isinstance(node, Draw):
        return described(family_of(node.law))
    if isinstance(node, Stop):
        return _of_stop(problem, node)
    if (collection := summed(node)) is not None:
        return _of_overlap(collection) or _of_sample(problem, collection)
    if op_of(node) is bags.LARGEST:
        return _of_last(problem, node.args[0])
    if op_of(node) is ops.ITEM and isinstance(sample := node.args[0], Sample):
        require(not node.args[1].flags & RANDOM)
        source = sample.args[1]
        return described(Integers(*numbers_in(sample)) if is_urn(source) else family_of(source))
    if op_of(node) is bags.DISTINCT:
        return _occupied(problem, node.args[0])
    if op_of(node) is ops.CEILING:
        return _rounded_up(problem, node.args[0])
    if isinstance(node, StateAt) and node.args[1].flags & RANDOM:
        return _before_another(problem, node)
    if op_of(node) in (ops.MINIMUM, bags.SMALLEST):
        return _of_earliest(problem, node)
    return of_squares(node) or _of_arrivals(problem, node) or _of_combination(problem, quantity)


def _given_the_total(problem: Problem, count: Expr, given: Expr) -> KnownLaw | None:
    """One of some independent Poisson counts, given their total."""
    if op_of(given) is not ops.EQUAL or not isinstance(count, Draw):
        return None
    parts = operands(ops.ADD, definition_of(given.args[0]))
    if count not in set(parts) or len(parts) < 2 or not are_unrelated(parts):
        return None
    families = {part: known_law(problem, part, TRUE).family for part in parts}
    means = {part: law.mean for part, law in families.items() if isinstance(law, Poisson)}
    if len(means) < len(parts):
        return None
    share = calc("/", means[count], calc("+", *means.values()))
    earlier = [
        step for part, law in means.items() for step in described(Poisson(law)).stated(part, TRUE)
    ]
    reason = [" gets each of the events in that total independently, with probability ", share]
    return replace(
        binomial(number_of(given.args[1]), worked_out(share)), reason=reason, earlier=earlier
    )


def _of_table(table: Table, given: Expr) -> KnownLaw:
    fixed = pins(given)
    require(all(parent in fixed for parent in table.args))
    row = table.entries.weights[tuple(p.index[number_of(fixed[p])] for p in table.args)].tolist()
    possible = {state: p for state, p in zip(table.states, row, strict=True) if p != 0}
    return described(listed_family(list(possible), list(possible.values())))


def member_of(collection: Expr) -> tuple[Sample, Expr]:
    """The sample that a collection is an image of, and what becomes of its first member."""
    node = definition_of(collection)
    if isinstance(node, Sample):
        return node, item(node, 1)
    if op_of(node) is bags.SLICE and isinstance(whole := definition_of(node.args[0]), Sample):
        size = constant(number_of(node.args[2]) - number_of(node.args[1]) + 1)
        return (run := Sample(size, whole.args[1], whole.name)), item(run, 1)
    require(op_of(node) is bags.EACH and not any(arg.flags & RANDOM for arg in node.args[1:]))
    sample, member = member_of(node.args[0])
    return sample, image(node, member)


def is_coordinate(value: Expr) -> bool:
    """Whether it names one part of a multivariate normal, whose moments were typed."""
    node = definition_of(value)
    if not (isinstance(value, Variable) and isinstance(node, Draw)):
        return False
    draws = draws_in(node)
    return all(isinstance(d, Draw) and not d.own_name and _is_normal(d.law) for d in draws)


def _is_normal(law: Expr) -> bool:
    if isinstance(law, Const):
        return isinstance(law.value, ByFormula) and isinstance(law.value.family, Normal)
    return op_of(law) is NAMED["normal", ("mean", "var")]


def event_counted(value: Expr) -> Expr | None:
    """The event, if this value is 1 where that happens and 0 elsewhere."""
    inner = value.args[0] if op_of(value) is ops.NUMBER else value
    return inner if inner.kind is Kind.EVENT else None


def _of_sample(problem: Problem, collection: Expr) -> KnownLaw:
    sample, member = member_of(collection)
    n, source = number_of(sample.args[0]), sample.args[1]
    require(not source.flags & RANDOM)
    if (event := event_counted(member)) is not None:
        if is_urn(source):
            total = sum(number_of(source).counts)
            return hypergeometric(
                n, problem.peek(Goal("P", event)) * total, total, kind_said(event)
            )
        is_listed = isinstance(number_of(source), Law)
        p = problem.peek(Goal("P", event)) if is_listed else problem.chance(event)
        return replace(binomial(n, p), reason=[" counts successes in independent trials"])
    require(member is item(sample, 1) and not is_urn(source))
    one = family_of(source)
    whole = one.times(n) if isinstance(one, Named) else None
    if whole is None:
        raise UnsuitedError("the sum has no named law")
    earlier = [Premise([f"Each member of {said(sample)} is ", *described(one).title, "."])]
    reason = [" adds ", n, " of them, all independent"]
    law = replace(described(whole), reason=reason, earlier=earlier)
    if not isinstance(one, Normal):
        return law
    total = said(apply(bags.SUM, collection))
    centre = Equation("the means add", f"E({total})", calc("*", n, one.mean))
    spread = Equation("and so do the variances", f"Var({total})", calc("*", n, one.var))
    return replace(law, earlier=[*earlier, centre, spread])


def numbers_in(sample: Expr) -> tuple[Number, Number]:
    """The ends of the range of whole numbers that it is drawn from."""
    source = number_of(sample.args[1])
    if isinstance(source, bags.NumberedUrn):
        return source.low, source.high
    require(isinstance(source, bags.Urn) and set(source.counts) == {1})
    require(all(type(state) is int for state in source.states))
    low, high = min(source.states), max(source.states)
    require(high - low + 1 == len(source.states))
    return low, high


def _of_overlap(collection: Expr) -> KnownLaw | None:
    """How many things two draws from one urn have in common."""
    maps = []
    while op_of(collection) is bags.EACH:
        maps.append(collection)
        collection = collection.args[0]
    if not isinstance(collection, Sample) or not is_urn(collection.args[1]):
        return None
    one = Element(*bags.element_of(collection).signature, "x")
    body: Expr = one
    for each in reversed(maps):
        body = image(each, body)
    event = event_counted(body)
    if event is None or (inside := membership(event)) is None or inside[0] is not one:
        return None
    other, source = inside[1], number_of(collection.args[1])
    require(isinstance(other, Sample) and are_unrelated([collection, other]))
    require(number_of(other.args[1]) == source)
    require(isinstance(source, bags.NumberedUrn) or set(source.counts) == {1})
    law = hypergeometric(
        number_of(collection.args[0]), number_of(other.args[0]), sum(source.counts)
    )
    return replace(law, reason=[f" has the same law whichever things are in {said(other)}"])


def _of_last(problem: Problem, collection: Expr) -> KnownLaw:
    """The largest of some different numbers, or the place of the last of some things in a shuffle."""
    if isinstance(collection, Loop):
        among, body = only(collection.ranges), collection.body
        require(op_of(body) is ops.IF and body.args[1] is among.at and body.args[2] is constant(0))
        sample = only(draws_in(body))
        require(isinstance(sample, Sample) and is_urn(sample.args[1]) and among.low is constant(1))
        uses = [n for n in walk([body.args[0]]) if {sample, among.at} & set(n.args)]
        require(
            all(
                op_of(n) is ops.ITEM and n.args[0] is sample and n.args[1] is among.at for n in uses
            )
        )
        total = sum(number_of(sample.args[1]).counts)
        require(number_of(among.high) == number_of(sample.args[0]) == total)
        r = problem.peek(Goal("P", collection.at([constant(1)]) == 1)) * total
        require(r != 0)
    else:
        require(isinstance(collection, Sample) and is_urn(collection.args[1]))
        (low, total), r = numbers_in(collection), number_of(collection.args[0])
        require(low == 1)
    return largest(r, total)


def _occupied(problem: Problem, sample: Expr) -> KnownLaw:
    """How many values appear in a Poisson number of draws."""
    require(isinstance(sample, Sample) and sample.args[0].flags & RANDOM)
    size, kinds = (
        known_law(problem, sample.args[0], TRUE).family,
        equally_likely(number_of(sample.args[1])),
    )
    if not isinstance(size, Poisson) or kinds is None:
        raise UnsuitedError("the counts of the values are not independent")
    each = divide(size.mean, kinds)
    reason = [
        " counts the values that appear, each an independent Poisson number of times with mean ",
        each,
    ]
    return replace(binomial(kinds, 1 - worked_out(call("exp", -each))), reason=reason)


def _rounded_up(problem: Problem, value: Expr) -> KnownLaw:
    law = known_law(problem, value, TRUE).family
    if not isinstance(law, GammaLaw) or law.shape != 1:
        raise UnsuitedError("only an exponential rounds to a named law")
    p = calc("-", 1, call("exp", -law.rate))
    reason = [" counts units of a memoryless time, which ends in each with probability ", p]
    return replace(waiting(1, worked_out(p)), reason=reason)


def _before_another(problem: Problem, read: Expr) -> KnownLaw:
    """The arrivals of one Poisson process up to the first of another."""
    process, time = read.args
    law = known_law(problem, time, TRUE).family
    if not isinstance(law, GammaLaw) or law.shape != 1 or not are_unrelated([process, time]):
        raise UnsuitedError("this time is not memoryless")
    p = divide(law.rate, law.rate + arrival_rate(process))
    return KnownLaw(
        ["the number of failures before a success, each try succeeding with probability ", p],
        None,
        lambda k: calc("*", calc("^", 1 - p, k), p),
        reason=[f" counts the races that an arrival wins against {said(time)}"],
    )


def _of_earliest(problem: Problem, node: Expr) -> KnownLaw:
    if op_of(node) is bags.SMALLEST:
        sample, member = member_of(node.args[0])
        require(member is item(sample, 1))
        families, copies = [family_of(sample.args[1])], number_of(sample.args[0])
    else:
        parts = operands(ops.MINIMUM, node)
        require(are_unrelated(parts))
        families, copies = [known_law(problem, part, TRUE).family or Family() for part in parts], 1
    rates = [law.rate for law in families if isinstance(law, GammaLaw) and law.shape == 1]
    require(len(rates) == len(families))
    total = times(copies, calc("+", *rates))
    reason = [" is the least of independent exponentials, whose rates add up to ", total]
    return replace(described(GammaLaw(1, worked_out(total))), reason=reason)


def arrival_rate(process: Expr) -> Number:
    require(isinstance(process, Arrivals))
    _, rate, *thinned = process.args
    found: Number = number_of(rate) * (arrival_rate(thinned[0]) if thinned else 1)
    return found


def _of_arrivals(problem: Problem, node: Expr) -> KnownLaw | None:
    """A count over one stretch of time."""

    scales, shift = combination(problem, node)
    reads = [part for part in scales if isinstance(part, StateAt)]
    if shift != 0 or len(reads) < len(scales) or len({read.args[0] for read in reads}) != 1:
        return None
    require(sorted(map(str, scales.values())) in (["1"], ["-1", "1"]))
    length = sum(scales[read] * number_of(read.args[1]) for read in reads)
    if isinstance(process := reads[0].args[0], Arrivals) and process.args[1].flags & RANDOM:
        return _at_a_changing_rate(problem, node, process, reads)
    rate = arrival_rate(reads[0].args[0])
    _, kept, *source = reads[0].args[0].args
    reason: list[str | Number] = [" counts arrivals at rate ", rate]
    if source:
        reason = [f" keeps the arrivals of {said(source[0])} with probability ", number_of(kept)]
        reason += [", which thins the rate from ", arrival_rate(source[0]), " to ", rate, ","]
    reason += [" over a time of ", length]
    return replace(described(Poisson(rate * length)), reason=reason)


def _at_a_changing_rate(
    problem: Problem, count: Expr, process: Expr, reads: Sequence[Expr]
) -> KnownLaw:
    rate = Function(process.args[1])
    require(len(process.args) == 2 and all(node is process.args[0] for node in rate.inputs))
    ends = [number_of(read.args[1]) for read in reads]
    require(not symbols_of(ends))
    t, low, high = problem.letter("tsu"), min(ends) if reads[1:] else 0, max(ends)
    during = problem.region().narrowed(compare(t, ">", low), compare(t, "<", high))
    _, height = only(by_branch(rate([t], Open()), during))
    mean = problem.peek(Goal("E", count))
    area = Equation(
        "integrating the rate",
        "the mean count",
        mean,
        forms=[Calc("integral", (height, t, low, high))],
    )
    return replace(described(Poisson(mean)), earlier=[area])


def one_trial(process: Expr) -> Expr:
    """A variable for one draw of a `repeat(oo, ...)`."""
    require(isinstance(process, Chain))
    law, title = trial_of(process), f"{said(process)}[1]"
    if law is not None and not law.flags & RANDOM:
        return variable(law, title)
    require(law is None and process.args[0] is constant(BEFORE))
    draws = (d for d in walk([process.args[2]]) if isinstance(d, Draw) and op_of(d.law) is ANEW)
    fresh: dict[Expr, Expr] = {
        d: variable(d.law.args[0]) for d in draws if not d.law.args[0].flags & RANDOM
    }
    [trial] = rewritten([definition_of(process.args[2])], fresh)
    require(draws_in(trial) <= set(fresh.values()) and process.args[1] not in set(walk([trial])))
    return variable(trial, title)


def _of_stop(problem: Problem, stop: Stop) -> KnownLaw:
    process, event, earliest = stop.args
    require(earliest is constant(0))
    is_level = op_of(event) in (ops.EQUAL, ops.COMPARISONS[">="])
    if isinstance(process, Arrivals):
        require(is_level and are_unrelated(merged := operands(ops.ADD, event.args[0])))
        k, rates = number_of(event.args[1]), calc("+", *map(arrival_rate, merged))
        rate = worked_out(rates)
        reason = [" is the time of arrival number ", k, " at rate ", rates]
        return replace(described(GammaLaw(k, rate)), reason=reason)
    trial, successes = one_trial(process), 1
    if is_level and (hits := summed(event.args[0])) is not None:
        successes, event = number_of(event.args[1]), _at_latest(hits, process)
        require(event_counted(event) is not None)
        event = event.args[0] if op_of(event) is ops.NUMBER else event
    require(all(op_of(n) not in _OF_PATHS for n in walk([event], lambda n: not n.is_process)))
    success = with_running(event, {process: trial})
    require(len(named_in(success)) == 1)
    law = waiting(successes, problem.chance(success))
    return replace(law, reason=[" counts independent trials"])


_OF_PATHS = (bags.SUM, bags.EACH, bags.LAST, bags.DISTINCT, bags.LARGEST, bags.SMALLEST, bags.MOST)


def _at_latest(hits: Expr, process: Expr) -> Expr:
    if hits is process:
        return process
    require(op_of(hits) is bags.EACH)
    return image(hits, _at_latest(hits.args[0], process))


def _of_combination(problem: Problem, node: Expr) -> KnownLaw:
    scales, shift = combination(problem, node, is_deep=True)
    require(scales and not (shift == 0 and list(scales.values()) == [1]))
    if not are_unrelated(list(scales)):
        require(is_gaussian(problem, node))
        mean, variance = problem.mean(node), problem.variance(node)
        return replace(
            described(Normal(mean, variance)),
            reason=[" is a linear combination of jointly normal variables"],
        )
    if shift == 0 and len(scales) == 1 and (law := of_sample_mean(node, *only(scales.items()))):
        return law
    inner = definition_of(node)
    averages = (part for part in walk([inner], op_of) if part is not inner and is_a_mean(part))
    for average in averages:  # each is a term of its own
        added, n = average.args[0], number_of(average.args[1])
        scales = dict((average, a * n) if p is added else (p, a) for p, a in scales.items())
    parts = {part: known_law(problem, part, TRUE) for part in scales}
    earlier = [step for part, law in parts.items() for step in law.stated(part, TRUE)]
    families = [law.family for law in parts.values()]
    normals = [family for family in families if isinstance(family, Normal)]
    if len(normals) == len(families):
        return linear_in(node, dict(zip(parts, normals, strict=True)), scales, shift, earlier)
    require(shift == 0 and set(scales.values()) == {1})
    total = families[0]
    for family in families[1:]:
        total = total.plus(family) if isinstance(total, Named) and family else None
    if total is None:
        raise UnsuitedError("the sum has no named law")
    counts = [family.mean for family in families if isinstance(family, Poisson)]
    alike = "rate" if isinstance(total, GammaLaw) else "success probability"
    why: list[Any] = [f" adds independent variables with the same {alike}"]
    if counts:
        why = [" adds independent Poisson counts, whose means add up to ", calc("+", *counts)]
    return replace(described(total), reason=why, earlier=earlier)
