"""Working from stated probabilities: a chain of rules that starts only from what was given."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import symbols_of
from exactprob.algebra.solutions import Range
from exactprob.beliefs.event_probabilities import Mass
from exactprob.errors import InputError, UndefinedError
from exactprob.model import operations as ops
from exactprob.model.expression import (
    MEASURE,
    STATED,
    TRUE,
    Apply,
    Expr,
    all_of,
    any_of,
    constant,
    is_negation,
    operands,
)
from exactprob.model.measures import Independence, Measure, Prob
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Variable
from exactprob.results.working import Equation, LinearSystem, Step, calc, say, worked_out
from exactprob.working import bayes, rules
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    definition_of,
    name,
    named_in,
    number_of,
    only,
    op_of,
    opposite,
    require,
    spelled_out,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.reliability import are_independent
from exactprob.working.wording import said

_DEEPEST = 3
ProbabilityRule = Callable[[Problem, Expr, Expr], list[Step]]


def is_given(problem: Problem, target: Expr, given: Expr) -> bool:
    claims = (fact.claim for fact in problem.knowledge.facts)
    sides = (c.args for c in claims if isinstance(c, Apply) and c.op is ops.EQUAL)
    terms = (
        term for term, value in sides if isinstance(term, Measure) and not value.flags & MEASURE
    )
    return _key(target, given) in (_key(t.target, t.given) for t in terms if t.symbol == "P")


def _key(target: Expr, given: Expr) -> tuple[object, ...]:
    return frozenset(map(Mass, operands(ops.OR, target))), Mass(given)


def derived(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The shallowest such chain."""
    tries = (_chain(problem, target, given, depth) for depth in range(1, _DEEPEST + 1))
    steps = next(filter(None, tries), [])
    problem.asked = []  # the chain has accounted for them
    return [step for index, step in enumerate(steps) if step not in steps[:index]]


def _chain(problem: Problem, target: Expr, given: Expr, depth: int) -> list[Step]:
    for rule in _rules(problem, target, given) if depth else ():
        problem.asked = []
        try:
            last = rule(problem, target, given)
        except (UnsuitedError, UndefinedError, InputError):
            continue
        earlier: list[Step] = []
        for used in {_key(g.target, g.given): (g.target, g.given) for g in problem.asked}.values():
            if not is_plain(problem, *used):
                if not (steps := _chain(problem, *used, depth - 1)):
                    break
                earlier += steps
            elif not is_given(problem, *used):
                with suppress(UnsuitedError):
                    earlier += left_over(problem, *used)
        else:
            return [*earlier, *last]
    return []


def is_plain(problem: Problem, target: Expr, given: Expr) -> bool:
    """Whether it is stated, or is what the stated chances of a variable's other states leave."""
    if is_given(problem, target, given):
        return True
    variable, *more = named_in(target) or [target]
    if more or not variable.states:
        return False
    if not variable.flags & STATED:
        return given is TRUE and not variable.args
    cases = problem.events(variable)
    stated = [is_given(problem, case, given) for case in cases if problem.is_possible(case, given)]
    return any(stated) and stated.count(False) <= 1


def left_over(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """What the stated chances of a variable's other states leave."""
    variable = only(named_in(target))
    cases = [case for case in problem.events(variable) if problem.is_possible(case, given)]
    others = [case for case in cases if not problem.is_possible(both(case, target))]
    require(others and all(is_given(problem, case, given) for case in others))
    numbers = calc("+", *(problem.peek(Goal("P", case, given)) for case in others))
    general = calc("+", *(name(case, given) for case in others))
    step = Equation(
        "the complement", name(target, given), calc("-", 1, numbers), calc("-", 1, general)
    )
    require(step.value == problem.peek(Goal("P", target, given)))
    return [step]


def _rules(problem: Problem, target: Expr, given: Expr) -> Iterator[ProbabilityRule]:
    yield from (_by_independence, rules.complement)
    is_denial = all(map(is_negation, definition_of(target).args))
    if is_denial:
        yield _de_morgan
    yield from (_exclusive, _exactly_one, _distributed, rules.addition, rules.definition)
    if bayes.is_diagnostic(target, given):
        yield from (bayes.direct, bayes.table)
    yield from (
        rules.product,
        _reversed_product,
        _overlap,
        _remainder,
        _other_remainder,
        rules.total,
    )
    yield _impossible
    if not is_denial:
        yield _de_morgan
    if given is TRUE and isinstance(target, Variable):
        terms = (
            n for n in walk([f.claim for f in problem.knowledge.facts]) if isinstance(n, Measure)
        )
        beside = (named_in(*term.args) for term in terms)
        others = {v: None for names in beside if target in names for v in names if v is not target}
        for other in (event for event in others if event.kind is Kind.EVENT):
            for rule in (_from_the_union, _from_the_overlap, _from_its_parts, _from_the_total):
                yield partial(rule, other)


def _pair(target: Expr) -> list[Expr]:
    parts = operands(ops.AND, target)
    require(len(parts) == 2)
    return parts


def _overlap(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    a, b = _pair(target)
    return rules.difference(problem, "the addition rule", target, given, a, b, any_of(a, b))


def _remainder(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    a, b = sorted(_pair(target), key=is_negation)
    require(is_negation(b))
    return _less(problem, target, given, a, b)


def _other_remainder(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An overlap, where the rest of one of the two events is stated."""
    pairs = itertools.permutations(_pair(target))
    found = [(a, b) for a, b in pairs if is_given(problem, both(a, opposite(b)), given)]
    return _less(problem, target, given, *only(found[:1]))


def _less(problem: Problem, target: Expr, given: Expr, a: Expr, b: Expr) -> list[Step]:
    rule = (
        f"{said(a)} happens either with {said(opposite(b) if is_negation(b) else b)} or without it"
    )
    return rules.difference(problem, rule, target, given, a, both(a, opposite(b)))


def _de_morgan(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = definition_of(target)
    require(op_of(event) in (ops.AND, ops.OR))
    join, op = (any_of, ops.AND) if op_of(event) is ops.AND else (all_of, ops.OR)
    rest = join(map(opposite, operands(op, event)))
    return rules.difference(
        problem, "the complement, by De Morgan's law", target, given, TRUE, rest
    )


def _impossible(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Two events of which one statement says that they exclude each other."""
    pair = _pair(target)
    claims = (walk([fact.claim]) for fact in problem.knowledge.facts)
    require(any(set(pair) <= set(nodes) for nodes in claims))
    require(not problem.is_possible(target))
    return [Equation("they are exclusive", name(target, given), 0)]


def _distributed(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    one, either = sorted(_pair(target), key=lambda part: op_of(part) is ops.OR)
    require(op_of(either) is ops.OR and len(either.args) == 2)
    parts = [both(one, part) for part in either.args]
    rule = f"the event is {said(any_of(parts))}, so by the addition rule"
    return rules.difference(problem, rule, target, given, *parts, both(*parts))


def _exactly_one(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    events = list(named_in(event))
    require(len(events) == 2 and all(part.kind is Kind.EVENT for part in events))
    for states in itertools.product((True, False), repeat=2):
        [holds] = rewritten([event], dict(zip(events, map(constant, states), strict=True)))
        require(holds is constant(sum(states) == 1))
    rule = "exactly one means at least one, but not both"
    return rules.difference(problem, rule, target, given, any_of(events), both(*events))


def _exclusive(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = operands(ops.OR, definition_of(target))
    require(len(parts) > 1)
    require(not any(problem.is_possible(both(*pair)) for pair in itertools.combinations(parts, 2)))
    pairs = (both(*pair) for pair in itertools.combinations(parts, 2))
    require(not any(is_given(problem, pair, TRUE) for pair in pairs))
    numbers = calc("+", *(problem.chance(part, given) for part in parts))
    general = calc("+", *(name(part, given) for part in parts))
    return [Equation("these are exclusive, so they add", name(target, given), numbers, general)]


def _from_the_union(other: Expr, problem: Problem, target: Expr, given: Expr) -> list[Step]:
    union, rule = any_of(other, target), "the addition rule, rearranged"
    require(is_given(problem, union, given) or is_given(problem, both(~other, ~target), given))
    if not are_independent(problem, [other, target]):
        if not problem.is_possible(both(other, target)):
            return rules.difference(problem, "they are exclusive", target, given, union, other)
        return rules.difference(problem, rule, target, given, union, both(other, target), other)
    p, (a, u) = name(target), (problem.chance(event) for event in (other, union))
    intro = (
        f"By the addition rule and independence, {name(union)} = {name(other)} + {p} - "
        f"{name(other)} × {p}:"
    )
    left = calc("-", calc("+", a, p), calc("*", a, p))
    return _solved(intro, p, (left, u), calc("/", calc("-", u, a), calc("-", 1, a)))


def _from_the_total(other: Expr, problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(all(is_given(problem, other, case) for case in (target, opposite(target))))
    p, whole = name(target), problem.chance(other)
    with_it, without = (problem.chance(other, case) for case in (target, opposite(target)))
    require(with_it != without)
    left = calc("+", calc("*", with_it, p), calc("*", without, calc("-", 1, p)))
    numbers = calc("/", calc("-", whole, without), calc("-", with_it, without))
    return _solved(
        f"Total probability for {name(other)}, over {said(target)}:", p, (left, whole), numbers
    )


def _solved(intro: str, unknown: str, equation: tuple[Any, Any], root: Any) -> list[Step]:
    system = LinearSystem([equation], {unknown: worked_out(root)}, ())
    return [intro, system, Equation("solving", unknown, root)]


def _from_the_overlap(other: Expr, problem: Problem, target: Expr, given: Expr) -> list[Step]:
    joint = both(other, target)
    divisor = (other, TRUE if are_independent(problem, [other, target]) else target)
    require(is_given(problem, *divisor) and problem.is_possible(*divisor))
    numbers = calc("/", problem.chance(joint), problem.chance(*divisor))
    rule = "independence" if divisor[1] is TRUE else "the product rule, rearranged"
    return [Equation(rule, name(target), numbers, calc("/", name(joint), name(*divisor)))]


def _from_its_parts(other: Expr, problem: Problem, target: Expr, given: Expr) -> list[Step]:
    parts = [both(target, other), both(target, opposite(other))]
    require(any(is_given(problem, part, TRUE) for part in parts))
    numbers, general = (calc("+", *map(of, parts)) for of in (problem.chance, name))
    return [Equation(f"splitting it by {said(other)}", name(target), numbers, general)]


def _reversed_product(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return rules.product(problem, both(*reversed(_pair(target))), given)


def _by_independence(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A product of the parts' chances, or a condition dropped, where a statement allows it."""
    claims = [f.claim for f in problem.knowledge.facts if isinstance(f.claim, Independence)]
    parts, conditions = operands(ops.AND, target), operands(ops.AND, given)
    for claim in claims:
        context = named_in(*claim.each, claim.given)
        kept = both(*(part for part in conditions if named_in(part) <= context))
        apart = [*parts, *(part for part in conditions if not named_in(part) <= context)]
        mentions = [v for part in apart for v in named_in(part)]
        is_split = len(apart) > 1 and len(set(mentions)) == len(mentions)
        covered = is_split and set(mentions) <= set(claim.members)
        if covered and named_in(kept) == context:
            numbers = calc("*", *(problem.chance(part, kept) for part in parts))
            general = calc("*", *(name(part, kept) for part in parts))
            step = Equation("independence", name(target, given), numbers, general)
            require(step.value == problem.value(Prob(target, given)))
            return [step]
    raise UnsuitedError("no statement makes these independent")


def overlap_bounds(problem: Problem, goal: Goal, span: Range) -> list[Step]:
    """The least and the most that two events can overlap, from their own probabilities."""
    op = op_of(goal.target)
    require(goal.symbol == "P" and goal.given is TRUE and op in (ops.AND, ops.OR))
    require(len(goal.target.args) == 2)
    names, chances = list(map(name, goal.target.args)), list(map(problem.chance, goal.target.args))
    require(not symbols_of(chances))
    ordered = sorted(zip(chances, names, strict=True), key=lambda pair: Fraction(spell(pair[0])))
    is_over = compare(sum(chances), ">", 1) is True
    if op is ops.AND:
        rule = f"by the addition rule, since {name(any_of(*goal.target.args))} is at most 1"
        low = Equation(
            rule, "the lower bound", *(calc("-", calc("+", *p), 1) for p in (chances, names))
        )
        if not is_over:
            low = Equation("the two can be exclusive, as their sum is at most 1", low.name, 0)
        high = Equation("it lies inside each of the two events", "the upper bound", *ordered[0])
    else:
        low = Equation("it contains each of the two events", "the lower bound", *ordered[1])
        rule = "by the addition rule, it is largest when they are exclusive"
        high = Equation(rule, "the upper bound", calc("+", *chances), calc("+", *names))
        if is_over:
            high = Equation("the two can cover everything, as their sum is over 1", high.name, 1)
    require((low.value, high.value) == (span.low, span.high))
    return [low, high]


def in_ratio(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A statement that an effect is k times as likely with its cause as without it."""
    claims = (f.claim for f in problem.knowledge.facts if op_of(f.claim) is ops.EQUAL)
    larger, scaled = only(c.args for c in claims if all(side.flags & MEASURE for side in c.args))
    require(op_of(scaled) is ops.MULTIPLY and len(scaled.args) == 2 and isinstance(larger, Measure))
    factor, smaller = sorted(scaled.args, key=lambda part: isinstance(part, Measure))
    require(isinstance(smaller, Measure) and smaller.args[0] is larger.args[0])
    effect, cases, k = larger.args[0], [larger.args[1], smaller.args[1]], number_of(factor)
    require(not problem.is_possible(both(*cases)))
    priors = list(map(problem.chance, cases))
    require(sum(priors) == 1)
    x = problem.letter("xyt")
    intro = say(f"Let {said(smaller)} = {x}, so that {said(larger)} = ", k * x, ".")
    terms = [calc("*", priors[0], k * x), calc("*", priors[1], x)]
    shares = [calc("*", priors[0], k), priors[1]]
    if given is effect:
        at = only(at for at, case in enumerate(cases) if case is target)
        numbers, form = (calc("/", each[at], calc("+", *each)) for each in (shares, terms))
        return [
            intro,
            Equation(
                f"Bayes' rule, in which {x} cancels", name(target, given), numbers, forms=[form]
            ),
        ]
    require(target is effect and given in set(cases) and is_given(problem, effect, TRUE))
    whole = problem.chance(effect)
    root = calc("/", whole, calc("+", *shares))
    steps = [
        intro,
        *_solved(
            f"Total probability for {name(effect)}:", str(x), (calc("+", *terms), whole), root
        ),
    ]
    numbers = calc("*", k, worked_out(root)) if given is cases[0] else worked_out(root)
    return [*steps, Equation("so", name(target, given), numbers)]
