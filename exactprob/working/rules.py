"""The elementary rules: each works out one probability from simpler ones."""

import itertools
from dataclasses import replace

from exactprob.laws.discrete import Binomial
from exactprob.model import operations as ops
from exactprob.model.collections import SUM, Sample
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    STATED,
    TRUE,
    Expr,
    apply,
    constant,
    is_negation,
    operands,
)
from exactprob.model.measures import Measure
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Table
from exactprob.results.working import Equation, Step, calc, signed_sum, worked_out
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    are_unrelated,
    both,
    counts_behind,
    definition_of,
    draws_in,
    is_defined,
    is_settled_by,
    name,
    named_in,
    only,
    op_of,
    opposite,
    opposite_comparison,
    pins,
    require,
    spelled_out,
    with_states,
)
from exactprob.working.by_law import subjects, under_law
from exactprob.working.known_laws import event_counted, known_law
from exactprob.working.law_formulas import described
from exactprob.working.multistage import tests_in_urns
from exactprob.working.positions import is_place, parts_of
from exactprob.working.problem import Goal, Problem, is_same
from exactprob.working.reliability import are_independent
from exactprob.working.wording import said

_MOST_WORLDS = 400
_MOST_PARTS = 6
_FEW_ALIKE = 4
_MOST_ALIKE = 100
_MOST_INDEPENDENT = 12


def difference(problem: Problem, rule: str, target: Expr, given: Expr, *parts: Expr) -> list[Step]:
    """The target as the sum of some chances, less the last. TRUE stands for 1."""
    numbers = [1 if part is TRUE else problem.chance(part, given) for part in parts]
    names = [1 if part is TRUE else name(part, given) for part in parts]
    sums = (calc("-", calc("+", *terms[:-1]), terms[-1]) for terms in (numbers, names))
    return [Equation(rule, name(target, given), *sums)]


def complement(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = definition_of(target)
    require(is_negation(event) or op_of(event) is ops.COMPARISONS["!="])
    return difference(problem, "the complement", target, given, TRUE, opposite_comparison(event))


def product(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.AND, definition_of(target))
    require(1 < len(parts) <= _MOST_PARTS)
    if not target.flags & STATED:  # causes first, as the model states them
        parts.sort(key=lambda part: len(ancestry(part)))
    links = [(part, both(given, *parts[:index])) for index, part in enumerate(parts)]
    require(all(problem.is_possible(known) for _, known in links[-1:]))
    links = [(part, _relevant(part, known)) for part, known in links]
    before = {TRUE, *operands(ops.AND, given)}
    is_apart = all(before.issuperset(operands(ops.AND, known)) for _, known in links)
    numbers = calc("*", *(problem.chance(*link) for link in links))
    general = calc("*", *(name(*link) for link in links))
    rule = "independence" if is_apart else "the product rule"
    return [Equation(rule, name(target, given), numbers, general)]


def _relevant(event: Expr, given: Expr) -> Expr:
    """The condition without the parts that tell nothing more about the event."""
    if (event.flags | given.flags) & STATED:
        return given
    parts = operands(ops.AND, given)
    if is_settled_by(event, given):
        fixed = pins(given)
        reached = set(walk([event], lambda node: node not in fixed))
        return both(*(part for part in parts if not reached.isdisjoint(named_in(part))))
    roots = {
        variable: state for variable, state in pins(given).items() if len(ancestry(variable)) == 1
    }
    for part in [part for part in parts if roots.keys().isdisjoint(pins(part))]:
        rest = [other for other in parts if other is not part]
        if are_unrelated(rewritten([part, apply(ops.TUPLE, event, *rest)], roots)):
            parts = rest
    for part in [part for part in parts if pins(part)]:
        rest = [other for other in parts if other is not part]
        if are_unrelated([part, apply(ops.TUPLE, event, *rest)]):
            parts = rest
    return both(*parts)


def independent_parts(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An `and` or an `or` of events that are independent, given the condition."""
    event = definition_of(target)
    op = op_of(event)
    require(op in (ops.AND, ops.OR) and is_settled_by(event, given))
    require(given is TRUE or not event.flags & STATED)
    require(named_in(event).isdisjoint(pins(given)))  # what is known is put in first
    parts = operands(op or ops.AND, event)
    require(
        len(parts) <= _MOST_INDEPENDENT and are_independent(problem, rewritten(parts, pins(given)))
    )
    links = [(part, _relevant(part, given)) for part in parts]
    chances, names = [problem.chance(*link) for link in links], [name(*link) for link in links]
    if op is ops.AND:
        rule = "independence" if given is TRUE else f"independence, given {said(given)}"
        numbers, general = calc("*", *chances), calc("*", *names)
    else:
        rule = "the complement is that none of these happens, and they are independent"
        numbers, general = (
            calc("-", 1, calc("*", *(calc("-", 1, p) for p in each))) for each in (chances, names)
        )
    return [Equation(rule, name(target, given), numbers, general if len(parts) <= 4 else None)]


def alike_trials(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """All or any of many independent events with one probability."""
    event = definition_of(target)
    op = op_of(event)
    require(given is TRUE and op in (ops.AND, ops.OR))
    parts = operands(op or ops.AND, event)
    is_repeat = len(set(map(said, parts))) == 1
    require((is_repeat or len(parts) > _FEW_ALIKE) and len(parts) <= _MOST_ALIKE)
    require(are_independent(problem, parts))
    require(is_repeat or len({problem.peek(Goal("P", part)) for part in parts}) == 1)
    chance, n = problem.chance(parts[0]), len(parts)
    rule = f"the {n} events are independent, and each has probability {name(parts[0])}"
    numbers = calc("^", chance, n)
    if op is ops.OR:
        rule += ". The complement is that none happens"
        numbers = calc("-", 1, calc("^", calc("-", 1, chance), n))
    # Nameless draws look alike.
    require(is_same(worked_out(numbers), problem.peek(Goal("P", target))))
    return [Equation(rule, name(target), numbers)]


def alike_count(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """How many happen, of some independent events with one probability."""
    event = definition_of(target)
    require(given is TRUE and op_of(event) in ops.COMPARISONS.values())
    count, bound = event.args
    parts = [event_counted(term) for term in operands(ops.ADD, definition_of(count))]
    events = [part for part in parts if part is not None]
    require(2 < len(events) == len(parts) <= _MOST_ALIKE and not bound.flags & RANDOM)
    require(are_independent(problem, events))
    require(len({problem.peek(Goal("P", part)) for part in events}) == 1)
    law = described(Binomial(len(events), problem.chance(events[0])))
    law = replace(law, reason=[" counts independent events that are equally likely"])
    return [*law.stated(count, TRUE), *under_law(problem, law, count, event, name(target), TRUE)]


def irrelevant(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    kept = _relevant(target, given)
    require(
        len(operands(ops.AND, kept)) < len(operands(ops.AND, given))
        or (kept is TRUE and given is not TRUE)
    )
    chance = problem.chance(target, kept)
    return [Equation("independence", name(target, given), chance, name(target, kept))]


def substituted(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Put in the states that the condition, or another part of an `and`, gives to variables."""
    event, parts = spelled_out(target), operands(ops.AND, target)
    if given is not TRUE:
        require(not named_in(event).isdisjoint(pins(given)) and is_settled_by(event, given))
        simpler = with_states(event, pins(given))
        given_now = _relevant(simpler, given)
    else:
        fixing = [part for part in parts if pins(part)][:1]
        require(fixing and len(parts) == 2)
        other = spelled_out(only(part for part in parts if part is not fixing[0]))
        require(len(named_in(other)) > 1 and not named_in(other).isdisjoint(pins(fixing[0])))
        simpler, given_now = both(*fixing, with_states(other, pins(fixing[0]))), TRUE
    general = name(simpler, given_now) if simpler.flags & RANDOM else None
    chance = problem.chance(simpler, given_now)
    return [Equation("putting in what is known", name(target, given), chance, general)]


def with_a_part_known(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A system of named parts, once the state of one of them is known."""
    event = spelled_out(target)
    require(given is not TRUE and op_of(event) in (ops.AND, ops.OR))
    require(
        all(isinstance(v, Table) and v.own_name and v.kind is Kind.EVENT for v in named_in(event))
    )
    return substituted(problem, target, given)


def about_one_value(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The definition, where the event and the condition are about the same named law."""
    require(given is not TRUE and not (target.flags | given.flags) & STATED)
    subject = [subject for subject, _ in subjects(both(target, given))][-1:]
    known_law(problem, only(subject), TRUE)
    return definition(problem, target, given)


def within_a_table(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The definition, where the event and the condition are about one typed table."""
    table = only(draws_in(target, given))
    require(isinstance(table, Table) and not table.args and len(set(table.row(()))) > 1)
    return definition(problem, target, given)


def common_cause(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The definition, for one effect given another, such as a second test given the first."""
    event, known = spelled_out(target), spelled_out(given)
    above = ancestry(*(arg for variable in named_in(event) for arg in variable.args))
    require(given is not TRUE and above.isdisjoint(named_in(known)))
    require(set(parts_of(event)).isdisjoint(parts_of(known)))
    require(any(not are_unrelated([cause, given]) for cause in causes(problem, target, TRUE)))
    require(len(causes(problem, both(target, given), TRUE)) == 1)
    joint = both(given, target)  # in the order that they happen
    numbers = calc("/", problem.chance(joint), problem.chance(given))
    general = calc("/", name(joint), name(given))
    return [Equation("conditional probability", name(target, given), numbers, general)]


def addition(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.OR, definition_of(target))
    require(1 < len(parts) <= _MOST_PARTS)
    pairs = [both(*pair) for pair in itertools.combinations(parts, 2)]
    if not target.flags & STATED and not any(problem.is_possible(pair, given) for pair in pairs):
        numbers = calc("+", *(problem.chance(part, given) for part in parts))
        general = calc("+", *(name(part, given) for part in parts))
        return [Equation("these are exclusive, so they add", name(target, given), numbers, general)]
    if len(parts) == 2:
        return difference(problem, "the addition rule", target, given, *parts, both(*parts))
    require(len(parts) == 3)
    signed = [*((1, part) for part in parts), *((-1, pair) for pair in pairs), (1, both(*parts))]
    numbers = signed_sum([(sign, problem.chance(event, given)) for sign, event in signed])
    general = signed_sum([(sign, name(event, given)) for sign, event in signed])
    return [Equation("inclusion and exclusion", name(target, given), numbers, general)]


def none_of(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.OR, definition_of(target))
    require(len(parts) > 2)
    none = both(*map(opposite_comparison, parts))
    return difference(problem, "the complement", target, given, TRUE, none)


def definition(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is not TRUE and problem.is_possible(given))
    joint, rule = both(target, given), "conditional probability"
    is_model = not (target.flags | given.flags) & STATED
    if _implies(target, given) or (
        is_model and problem.peek(Goal("P", joint)) == problem.peek(Goal("P", target)) != 0
    ):
        joint, rule = target, f"{rule}, where the event implies the condition"
    numbers = calc("/", problem.chance(joint), problem.chance(given))
    general = calc("/", name(joint), name(given))
    return [Equation(rule, name(target, given), numbers, general)]


def _implies(event: Expr, other: Expr) -> bool:
    """Whether it does so by logic alone, where both are made of a few named events."""
    escape = spelled_out(both(event, opposite(other)))
    events = list(named_in(escape))
    if len(events) > _MOST_PARTS or not all(e.kind is Kind.EVENT for e in events):
        return False
    settings = itertools.product((TRUE, constant(False)), repeat=len(events))
    return all(
        rewritten([escape], dict(zip(events, states, strict=True)))[0] is constant(False)
        for states in settings
    )


def implying(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The definition, where the condition is made from the event and follows from it."""
    require(named_in(target) <= named_in(spelled_out(given)))
    require(problem.peek(Goal("P", both(target, given))) == problem.peek(Goal("P", target)))
    return definition(problem, target, given)


def total(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Split on a cause."""
    for cause in causes(problem, target, given)[:4]:
        try:
            problem.asked = []
            cases = problem.cases(cause, given)
            if given is not TRUE and are_unrelated([cause, given]):
                problem.asked = [Goal("P", case) for case in cases]
            parts = [calc("*", p, problem.chance(target, both(given, c))) for c, p in cases.items()]
        except UnsuitedError:
            continue
        if len(cases) > 1:
            names = (calc("*", name(c, given), name(target, both(given, c))) for c in cases)
            general = calc("+", *names) if len(cases) < 4 else None
            rule = f"total probability, over {said(cause)}"
            return [Equation(rule, name(target, given), calc("+", *parts), general)]
    raise UnsuitedError("there is no cause to split on")


def causes(problem: Problem, target: Expr, given: Expr) -> list[Expr]:
    """What the target's variables directly depend on. For a sample, that is the test made of it."""
    if target.flags & STATED:
        own = named_in(target)
        terms = (
            n for n in walk([f.claim for f in problem.knowledge.facts]) if isinstance(n, Measure)
        )
        found = list(
            named_in(*(term.given for term in terms if set(named_in(term.target)) & set(own)))
        )
    else:
        own = named_in(spelled_out(target))
        laws = [arg for variable in own for arg in variable.args]
        tests = (law.args[0] for law in laws if op_of(law) is ops.IF and law.args[0].flags & LAZY)
        found = [
            *(v for v in named_in(*laws) if not v.flags & LAZY),
            *(t for t in tests if own.isdisjoint(named_in(t))),
        ]
        found += counts_behind(target)[:1]
        earlier = [part for part in parts_of(*tests_in_urns(target)) if is_place(part)]
        found = [
            p for p in earlier if len(p.states or ()) <= _MOST_PARTS and p.args[0] not in own
        ] + found
    known = {
        *named_in(given),
        *parts_of(given),
        *operands(ops.AND, given),
        *map(opposite, operands(ops.AND, given)),
    }
    return [v for v in dict.fromkeys(found) if v not in own and v not in known]


def first_of_two(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Split on a finite variable that the event names beside others."""
    draws = sorted(draws_in(target), key=lambda v: len(v.states or range(_MOST_WORLDS)))
    require(given is TRUE and len(draws) > 1 and isinstance(draws[0], Table))
    first, *others = draws
    cases = problem.cases(first)
    require(len(cases) <= _MOST_PARTS and not first.args)
    events = {c: rewritten([spelled_out(target)], pins(c))[0] for c in cases}
    require(all(first not in ancestry(other) for other in others))
    parts = (calc("*", p, problem.chance(events[c])) for c, p in cases.items())
    names = (calc("*", name(c), name(target, c)) for c in cases)
    general = calc("+", *names) if len(cases) < 4 else None
    return [
        Equation(f"total probability, over {said(first)}", name(target), calc("+", *parts), general)
    ]


def overlapping(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The addition rule, for a few events about one draw that can happen together."""
    parts = operands(ops.OR, definition_of(target))
    require(given is TRUE and 1 < len(parts) <= 3 and len(parts_of(spelled_out(target))) == 1)
    if isinstance(parts_of(spelled_out(target))[0], Sample):  # otherwise the complement is shorter
        require(all(op_of(part) is ops.EQUAL and op_of(part.args[0]) is SUM for part in parts))
        return addition(problem, target, given)
    require(any(problem.is_possible(both(*pair)) for pair in itertools.combinations(parts, 2)))
    return addition(problem, target, given)


def any_cause(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An effect that any one of some independent mechanisms brings about, as in a noisy-OR."""
    require(target.kind is Kind.EVENT and is_defined(target) and is_settled_by(target, given))
    mechanisms = [draw for draw in draws_in(target) if draw not in ancestry(given)]
    require(given is not TRUE and 1 < len(mechanisms) <= _MOST_INDEPENDENT)
    require(all(isinstance(m, Table) and not m.args and m.kind is Kind.EVENT for m in mechanisms))
    active = [
        m
        for m in mechanisms
        if problem.is_possible(m) and problem.peek(Goal("P", target, both(given, m))) == 1
    ]
    require(active and problem.peek(Goal("P", target, both(given, *map(opposite, active)))) == 0)
    numbers, general = (
        calc("-", 1, calc("*", *(calc("-", 1, p) for p in each)))
        for each in ([problem.peek(Goal("P", m)) for m in active], list(map(name, active)))
    )
    if len(active) == 1:
        chance = problem.peek(Goal("P", active[0]))
        return [Equation("only one cause is left", name(target, given), chance, name(active[0]))]
    rule = "it fails only if each cause that is present fails, and they act independently"
    return [Equation(rule, name(target, given), numbers, general)]
