"""Working for questions that build on probabilities and means: quantiles, modes, decisions."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

from exactprob.algebra.balls import is_held
from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import compare, truth_at
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    derivative,
    divide,
    symbol,
    symbols_of,
)
from exactprob.algebra.powers import sqrt
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.calculus.regions import Region
from exactprob.decisions.turns import decisions_in
from exactprob.errors import InputError
from exactprob.laws.continuous import Normal
from exactprob.model import operations as ops
from exactprob.model.expression import ACTION, LAZY, MEASURE, STATED, TRUE, Expr, constant
from exactprob.model.measures import Mean, QuantileTerm
from exactprob.model.states import spell_state
from exactprob.questions.decisions import BestAction, BestPolicy, Worth
from exactprob.questions.modes import Likeliest
from exactprob.questions.searches import Best
from exactprob.questions.shapes import Cdf, Density
from exactprob.questions.stages import put
from exactprob.questions.values import ValueOf
from exactprob.results.kinds import Origin, Shape, Value, rows_of
from exactprob.results.rows import ActionRow
from exactprob.results.working import (
    SCORE_PLACES,
    Calc,
    Equation,
    Listing,
    Step,
    calc,
    call,
    joined,
    say,
    worked_out,
)
from exactprob.working import by_law, cdf_method, transformations
from exactprob.working.anatomy import (
    UnsuitedError,
    both,
    case_of,
    draws_in,
    named_in,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.derivation import Derivation
from exactprob.working.known_laws import known_law
from exactprob.working.problem import Goal, Problem, goal_of, goals_in, is_one_formula, is_same
from exactprob.working.rearranging import Claim, solving
from exactprob.working.wording import said

_MOST_WORLDS = 16
_NEAR = 2
_MOST_OBSERVED = 20  # draws, each with a factor in the likelihood


def quantile(problem: Problem, value: Expr, share: Number, given: Expr) -> list[Step]:
    term = QuantileTerm(value, constant(share), given)
    found, title = problem.value(term), said(term)
    try:
        law = known_law(problem, value, given)
    except UnsuitedError:
        law = None
    stated = law.stated(value, given) if law else []
    if law and isinstance(law.family, Normal):
        return [*stated, *normal_quantile(law.family, share, found, title)]
    if not is_held(found) and problem.peek(Goal("P", value == constant(found), given)) != 0:
        sides = [value < constant(found), value <= constant(found)]
        below, reached = (problem.chance(side, given) for side in sides)
        return [
            *stated,
            say(
                "The cdf first reaches ",
                share,
                " at ",
                found,
                ", where it rises from ",
                below,
                " to ",
                reached,
                ".",
            ),
            Equation("", title, found),
        ]
    with suppress(UnsuitedError):
        require(given is TRUE)
        return cdf_method.quantile(problem, value, share, found, title)
    shape = put(Cdf(value, given=given), problem.knowledge)
    assert isinstance(shape, Shape)
    x, cdf = shape.names[0], shape.value
    pieces = [piece for guard, piece in cases_of(cdf) if truth_at(guard, {x: found}) is True]
    require(len(pieces) == 1)
    bar = "" if given is TRUE else f" | {said(given)}"
    return [
        *stated,
        say(f"P({said(value)} <= {x}{bar}) = ", pieces[0], "."),
        say("Solve ", pieces[0], " = ", share, f" for {x}:"),
        Equation("", title, found),
    ]


def normal_quantile(law: Normal, share: Number, found: Number, title: str) -> list[Step]:
    sd = sqrt(law.var)
    z = divide(found - law.mean, sd)
    if symbols_of([z, found]):
        general = f"μ + σ × z, where Phi(z) = {said(constant(share))}"
        return [
            Equation(
                "undoing the standardising", title, calc("+", law.mean, calc("*", sd, z)), general
            )
        ]
    digits, shown = (
        by_law.in_digits(z, SCORE_PLACES),
        call("sqrt", law.var) if isinstance(sd, Formula) else sd,
    )
    near = calc(
        "+", law.mean, calc("*", shown, f"({digits})" if digits.startswith("-") else digits)
    )
    return [
        say("A table of the standard normal cdf gives Phi(z) = ", share, f" at z ≈ {digits}."),
        say("Undoing the standardising, μ + σ × z ≈ ", near, "."),
        Equation("", title, found),
    ]


def parameters(origin: Origin | None) -> list[Step]:
    """The equations by which statements fix the parameters of a law, and then the question."""
    question, knowledge = origin.unsolved if origin and origin.unsolved else (None, None)
    if origin is None or not isinstance(question, ValueOf) or knowledge is None:
        raise UnsuitedError("the statements have fixed no symbol")
    require(not knowledge.normalisers)  # a typed density's constants have their own working
    tests = [fact.claim for fact in knowledge.facts]
    require(all(op_of(test) is ops.EQUAL and not test.flags & (STATED | ACTION) for test in tests))
    fixed = origin.values or {}
    model = Problem(replace(knowledge, facts=())).around(fixed, both(*tests))
    claims = [Claim(model.value(test.args[0]), "=", model.value(test.args[1])) for test in tests]
    unknowns = sorted(symbols_of(side for c in claims for side in (c.left, c.right)), key=str)
    require(unknowns and set(unknowns) <= fixed.keys())
    try:
        steps = _from_two_tails(model, tests)
    except UnsuitedError:
        derivation = Derivation(model)
        steps = [step for test in tests for goal in goals_in(test) for step in derivation.of(goal)]
        needed = joined((claim.words() for claim in claims), " and ")
        point = [fixed[unknown] for unknown in unknowns]
        values = joined(([f"{x} = ", fixed[x]] for x in unknowns), " and ")
        steps.append(say("So the statements say that ", *needed, "."))
        steps += solving(claims, unknowns, model.region(), point) or [
            say("Solving, ", *values, ".")
        ]
    if not question.expression.flags & MEASURE:
        return steps
    goal = goal_of(cast(ValueOf, origin.question).expression)
    require(goal)
    return [*steps, *Derivation(Problem(origin.knowledge)).of(cast(Goal, goal))]


class _Tail(NamedTuple):
    """The equation mean + sd × z = end."""

    mean: Number
    sd: Number
    z: Number
    end: Number


def _from_two_tails(model: Problem, tests: list[Expr]) -> list[Step]:
    """Eliminate the mean of a normal between two of its quantiles."""
    goals = [goal for test in tests if (goal := goal_of(test.args[0]))]
    require(len(goals) == len(tests) == 2)
    stated = [
        _stated_tail(model, g, number_of(t.args[1])) for g, t in zip(goals, tests, strict=True)
    ]
    tails = [tail for _, tail in stated]
    require(not symbols_of([tail.end for tail in tails]))
    low, high = tails if compare(tails[0].end, "<", tails[1].end) is True else tails[::-1]
    require((low.mean, low.sd) == (high.mean, high.sd) and low.end != high.end)
    sd = divide(high.end - low.end, high.z - low.z)
    top, bottom, spread, centre = (
        by_law.in_digits(value, SCORE_PLACES) for value in (high.z, low.z, sd, low.end - sd * low.z)
    )
    return [
        *(step for steps, _ in stated for step in steps),
        say(
            "Subtracting one equation from the other, ",
            low.sd,
            " ≈ (",
            calc("-", high.end, low.end),
            f") / ({top} - ({bottom})) ≈ {spread}.",
        ),
        say(
            "Putting that back, ", low.mean, " ≈ ", low.end, f" - ({bottom}) × {spread} ≈ {centre}."
        ),
    ]


def _stated_tail(model: Problem, goal: Goal, share: Number) -> tuple[list[Step], _Tail]:
    """A tail of a normal, as a linear equation in its mean and standard deviation."""
    require(goal.symbol == "P" and goal.given is TRUE and not symbols_of([share]))
    subject, event = only(by_law.subjects(goal.target))
    law = known_law(model, subject, TRUE).family
    if not isinstance(law, Normal):
        raise UnsuitedError("this is no normal")
    x = model.letter("xtu", event)
    region = Region(model.region().constraints, x.symbols)
    _, low, high, _ = only(by_law.ranges_of(by_law.guard_of(event, subject, x), x, region))
    end = only(side for side in (low, high) if side is not None)
    below = share if low is None else 1 - share
    sd = refine(sqrt(law.var), region)
    z = refine(
        divide(model.value(QuantileTerm(subject, constant(below), TRUE)) - law.mean, sd), region
    )
    require(not symbols_of([z]))
    digits = by_law.in_digits(z, SCORE_PLACES)
    score = calc("/", calc("-", end, law.mean), sd)
    return (
        [
            say(f"{goal.name} = ", share, " says that ", call("Phi", score), " = ", below, "."),
            say(
                f"A table gives z ≈ {digits} for that, so ",
                calc("+", law.mean, calc("*", sd, z)),
                " = ",
                end,
                ".",
            ),
        ],
        _Tail(law.mean, sd, z, end),
    )


def at_values(problem: Problem, term: Expr, values: dict[Symbol, Number]) -> Number:
    result = put(ValueOf(term), problem.knowledge, values)
    require(isinstance(result, Value) and is_one_formula(result.value))
    return cast(Number, result.value)


def actions(problem: Problem, question: BestAction) -> list[Step]:
    """Each action's expected utility, as each payoff times its probability."""
    utility = sum(problem.knowledge.utilities[1:], problem.knowledge.utilities[0])
    decision, known = question.decision, question.given
    chances = [v for v in named_in(spelled_out(utility)) if v is not decision]
    is_table = (
        0 < len(chances) <= 2
        and not any(decisions_in([v]) for v in chances)
        and all(v.states for v in chances)
    )
    is_table = is_table and math.prod(len(v.states or ()) for v in chances) <= _MOST_WORLDS
    steps: list[Step] = []
    rows: dict[Any, list[Any]] = {}
    for action in decision.states or ():
        given = both(known, decision == action)
        if is_table:
            worlds = problem.outcomes([*chances, utility], given, _MOST_WORLDS)
            pairs = [(key[-1], p) for key, p in worlds.items()]
            for key, p in worlds.items():
                rows.setdefault(key[:-1], [*map(spell_state, key[:-1]), p]).append(key[-1])
        else:
            pairs = list(problem.outcomes([utility], given, _MOST_WORLDS).items())
        numbers = calc("+", *(calc("*", *pair) for pair in pairs)) if pairs[1:] else pairs[0][0]
        rule = "" if steps else "each payoff times its probability"
        steps.append(Equation(rule, said(Mean(utility, given)), numbers))
    if is_table:
        bar = "" if known is TRUE else f", given {said(known)}"
        payoffs = [f"payoff of {spell_state(action)}" for action in decision.states or ()]
        steps.insert(
            0, Listing([*map(said, chances), f"probability{bar}", *payoffs], list(rows.values()))
        )
        if len(chances) == 1 and not known.flags & ACTION:
            problem.asked += (
                Goal("P", case_of(chances[0], key[0]), known) for key in list(rows)[:-1]
            )
    return [*steps, "The best action is the one with the highest expected utility."]


def neighbours(problem: Problem, question: Best, point: dict[Symbol, Number]) -> list[Step]:
    """The best value among those searched, beside the ones next to it."""
    n, among = only(question.bound), only(question.ranges)
    rows = []
    for count in among:
        is_near = abs(count - number_of(constant(point[n]))) <= _NEAR
        if (
            is_near
            and put(
                ValueOf(question.where),
                problem.knowledge,
                {n: count} if question.where.flags else None,
            ).value
        ):
            rows.append([count, at_values(problem, question.expression, {n: count})])
    return [
        f"Of the values of {n} that were tried, these are the best and its neighbours:",
        Listing([str(n), said(question.expression)], rows),
    ]


def as_a_formula(problem: Problem, claim: Expr) -> list[Step]:
    """A comparison with the value of each side put in."""
    op = op_of(claim)
    require(op in ops.COMPARISONS.values() and claim.flags & MEASURE)
    assert op is not None
    left, right = map(problem.value, claim.args)
    return [say("So the claim is that ", left, f" {op.name} ", right, ".")]


def worth(problem: Problem, question: Worth, gain: Number) -> list[Step]:
    blind = cast(Number, put(BestPolicy(), problem.knowledge).value)
    require(is_one_formula(blind) and is_one_formula(gain))
    news = ", ".join(map(said, question.variables))
    steps: list[Step] = [
        Equation("acting as well as possible without it", "the expected utility", blind)
    ]
    decisions = list(decisions_in(problem.knowledge.utilities))
    told = Equation(
        f"acting as well as possible, knowing {news}", "the expected utility", blind + gain
    )
    if len(decisions) == len(question.variables) == 1:
        with suppress(InputError, UnsuitedError):
            steps[:0] = actions(problem, BestAction(decisions[0]))[:-1]
            rows = []
            for case, chance in problem.cases(question.variables[0]).items():
                best = _best_row(problem, decisions[0], case)
                rows.append([said(case), chance, spell_state(best.action), best.utility])
            numbers = calc("+", *(calc("*", row[1], row[3]) for row in rows))
            require(worked_out(numbers) == told.value)
            steps.append(
                Listing(["if told", "probability", "best action", "expected utility"], rows)
            )
            told = told._replace(numbers=numbers)
    if not isinstance(told.numbers, Calc):
        problem.asked = []
    return [*steps, told, Equation("the difference", "", calc("-", told.value, blind))]


def height(problem: Problem, question: Density, title: str) -> list[Step]:
    """A density at one point, from its formula."""
    shape = put(Density(*question.targets, given=question.given), problem.knowledge)
    assert isinstance(shape, Shape)
    steps = transformations.on_the_way(problem, question.targets, question.given, shape)
    return [*steps, Equation("at that point", title, put(question, problem.knowledge).value)]


def policy(problem: Problem) -> list[Step]:
    """The best action for each thing that the one decision may know."""
    decision = only(decisions_in(problem.knowledge.utilities))
    if not decision.seen:
        return actions(problem, BestAction(decision))
    steps: list[Step] = []
    terms = []
    for case, chance in problem.cases(only(decision.seen)).items():
        steps += actions(problem, BestAction(decision, given=case))[:-1]
        best = _best_row(problem, decision, case)
        steps.append(f"So given {said(case)}, the best is {spell_state(best.action)}.")
        terms.append(calc("*", chance, best.utility))
    return [*steps, Equation("averaging over what is known", "", calc("+", *terms))]


def _best_row(problem: Problem, decision: Expr, case: Expr) -> ActionRow:
    choice = put(BestAction(decision, given=case), problem.knowledge)
    rows = (row for row in rows_of(choice) if isinstance(row, ActionRow))
    return only(row for row in rows if row.action == choice.value)


def peak(problem: Problem, question: Likeliest, found: Number, title: str) -> list[Step]:
    """The mode of a density, where its slope is 0."""
    value = only(question.targets)
    require(value.flags & LAZY and is_one_formula(found))
    require(len(draws_in(question.given)) <= _MOST_OBSERVED)
    shape = put(Density(value, given=question.given), problem.knowledge)
    if not isinstance(shape, Shape) or shape.form != "density":
        raise UnsuitedError("this has no density")
    x = shape.names[0]
    pieces = [(g, f) for g, f in cases_of(shape.value) if f != 0]
    guard, height = only(pieces)
    slope = refine(derivative(height, x), Region(problem.region().constraints, [x]).narrowed(guard))
    steps: list[Step] = [
        say(
            f"{said(value)} has the density f({x}) = ",
            height,
            *([] if guard is True else [", for ", guard]),
            ".",
        )
    ]
    if question.given is not TRUE:
        steps[:0] = transformations.on_the_way(problem, [value], question.given, shape)
    steps.append(
        Equation(
            "differentiating", f"f'({x})", slope, forms=[Calc("derivative", (height, symbol(x)))]
        )
    )
    if is_same(substitute(slope, {x: found}), 0):
        return [
            *steps,
            Equation(
                "the density is highest where this is 0, and turns from rising to falling",
                title,
                found,
            ),
        ]
    return [*steps, Equation("the density is highest at an end of its range", title, found)]
