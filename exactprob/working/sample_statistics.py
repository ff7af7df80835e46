"""Statistics of a sample: its order statistics, its spread, and its distance from the origin."""

import math
from fractions import Fraction
from typing import Any

from exactprob.algebra.conditions import Truth, compare, every
from exactprob.algebra.formula import Formula, Number, divide, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.algebra.powers import exp
from exactprob.algebra.refining import refine
from exactprob.calculus.elimination import multiplied
from exactprob.calculus.integrands import requiring, weighing
from exactprob.calculus.regions import Region
from exactprob.laws.continuous import Normal, Uniform
from exactprob.laws.derived import Ranked
from exactprob.laws.discrete import Integers
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Element, Sample, is_urn
from exactprob.model.expression import TRUE, Expr, constant, operands
from exactprob.model.loops import image
from exactprob.model.sampling import item
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Draw
from exactprob.results.working import (
    Calc,
    Equation,
    Step,
    calc,
    call,
    joined,
    say,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working import by_law
from exactprob.working.anatomy import (
    UnsuitedError,
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import combination, summed
from exactprob.working.known_laws import numbers_in
from exactprob.working.law_formulas import family_of
from exactprob.working.nested_integrals import (
    THEN,
    Patch,
    between,
    limits_of,
    parts_of,
    total as total_of,
)
from exactprob.working.order_statistics import (
    cdf_of,
    one_draw,
    rank_name,
    rank_of,
    ranked_density,
    shared_out,
)
from exactprob.working.positions import is_place
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_CORNERS = 8


def _integrated(
    problem: Problem,
    goal: Goal,
    letters: dict[Expr, Formula],
    density: Number,
    support: Truth,
    function_name: str,
) -> list[Step]:
    """The goal as an integral, where it turns only on some quantities with this joint density."""
    stand_ins: dict[Expr, Expr] = {node: Element(Kind.NUMBER, None) for node in letters}
    function = Function(rewritten([spelled_out(goal.target)], stand_ins)[0])
    values = {stand_ins[node]: letter for node, letter in letters.items()}
    require(all(node in values for node in function.inputs))
    found = function([values[node] for node in function.inputs], Open())
    require(not isinstance(found, ops.Undefined))
    names = [only(letter.symbols) for letter in letters.values()]
    region = Region(problem.region().constraints, names)
    if goal.symbol == "P":
        factors, body = [*requiring(every([support, found])), weighing(density)], function_name
    else:
        factors = [*requiring(support), weighing(found * density)]
        body = calc("*", found, function_name)
    cells = [
        Patch(names, part.beyond(region), w, region) for part, w in multiplied(factors, region)
    ]
    parts = parts_of(cells)
    region_words = limits_of(parts, "The event") if goal.symbol == "P" else []
    return [*region_words, total_of(parts, "" if region_words else THEN, goal.name, body)]


def _ordered(problem: Problem, goal: Goal) -> list[Step]:
    nodes = walk([spelled_out(goal.target)], lambda node: op_of(node) and not rank_of(node))
    ranked = {node: found for node in nodes if (found := rank_of(node))}
    require(goal.given is TRUE and 0 < len(ranked) <= 2)
    sample = only({found[0] for found in ranked.values()})
    n, law = number_of(sample.args[0]), family_of(sample.args[1])
    require(not law.is_whole)
    order = list(ranked)
    if (
        order[1:]
        and problem.region().decide(compare(ranked[order[0]][1], "<", ranked[order[1]][1]))
        is not True
    ):
        order.reverse()
        require(problem.region().decide(compare(ranked[order[0]][1], "<", ranked[order[1]][1])))
    points = [problem.letter(wanted, goal.target) for wanted in ("xuw", "yvz")][: len(order)]
    support = every(
        [*map(law.support, points), not points[1:] or compare(points[0], "<", points[1])]
    )
    region = Region(problem.region().constraints, symbols_of(points)).narrowed(support)
    letters = dict(zip(order, points, strict=True))
    if len(order) == 1:
        one = Ranked(law, n, ranked[order[0]][1])
        called = rank_name(one, points[0])
        steps = ranked_density(one, said(order[0]), points[0], problem.region(), called)
        assert isinstance(steps[-1], Equation)
        return [*steps, *_integrated(problem, goal, letters, steps[-1].value, support, called)]
    (x, y), (i, j) = points, (ranked[node][1] for node in order)
    low, high = (cdf_of(law, point, problem.region()) for point in points)
    heights = [refine(law.density(point), region) for point in points]
    counts = i - 1, j - i - 1, n - j
    names = f"F({x})", calc("-", f"F({y})", f"F({x})"), calc("-", 1, f"F({y})")
    formula = shared_out(n, list(zip(counts, (low, high - low, 1 - high), strict=True)), heights)
    general = shared_out(n, list(zip(counts, names, strict=True)), [f"f({x})", f"f({y})"])
    density = refine(worked_out(formula), region)
    at = f"For {said(order[0])} to be at {x} and {said(order[1])} at {y} > {x}, one draw is at each, with "
    return [
        *one_draw(law, x, problem.region()),
        say(at, counts[0], " below them, ", counts[1], " between and ", counts[2], " above."),
        Equation("their joint density", f"g({x}, {y})", density, general, [formula]),
        *_integrated(problem, goal, letters, density, support, f"g({x}, {y})"),
    ]


def _polar(problem: Problem, goal: Goal) -> list[Step]:
    """The distance from the origin of two like normals."""
    root = only(n for n in walk([spelled_out(goal.target)], op_of) if op_of(n) is ops.ROOT)
    squares = operands(ops.ADD, root.args[0])
    require(all(op_of(s) is ops.POWER and s.args[1] is constant(2) for s in squares))
    draws = {square.args[0] for square in squares}
    require(goal.given is TRUE and len(draws) == len(squares) == 2)
    require(all(isinstance(draw, Draw) for draw in draws))
    law, other = (family_of(draw.args[0]) for draw in draws)
    if not isinstance(law, Normal) or law.mean != 0 or law != other:
        raise UnsuitedError("their joint density is not round")
    r = problem.letter("rst", goal.target)
    height = exp(divide(-r * r, 2 * law.var))
    density = divide(r * height, law.var)
    return [
        say(
            f"At a distance {r} from the origin, the joint density is ",
            calc("/", height, times(2, "pi", law.var)),
            ".",
        ),
        say(
            f"The circle there has length 2 × pi × {r}. So {said(root)} has the density g({r}) = ",
            density,
            f", for {r} > 0.",
        ),
        *_integrated(problem, goal, {root: r}, density, compare(r, ">", 0), f"g({r})"),
    ]


def order_probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _ordered(problem, Goal("P", target, given))


def order_mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _ordered(problem, Goal("E", value, given))


def polar_probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _polar(problem, Goal("P", target, given))


def polar_mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    return _polar(problem, Goal("E", value, given))


def _about_the_mean(problem: Problem, value: Expr) -> Expr:
    """The sample, if this adds its squared deviations from its own mean."""
    squares = summed(value)
    if squares is None or op_of(squares) is not bags.EACH:
        raise UnsuitedError("this is no sum of squares")
    sample = squares.args[0]
    require(isinstance(sample, Sample) and not is_urn(sample.args[1]))
    square = image(squares, first := item(sample, 1))
    require(op_of(square) is ops.POWER and square.args[1] is constant(2))
    scales, shift = combination(problem, square.args[0], is_deep=True)
    require(shift == 0 and scales.pop(first, 0) == 1)
    total, scale = only(scales.items())
    require(summed(total) is sample and scale * number_of(sample.args[0]) == -1)
    return sample


def squared_deviations(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    sample = _about_the_mean(problem, value)
    n, one = number_of(sample.args[0]), Goal("Var", item(sample, 1))
    numbers, general = (
        calc("-", calc("*", n, v), calc("*", n, calc("/", v, n)))
        for v in (problem.peek(one), one.name)
    )
    return [
        "The squared deviations from the sample's mean add up to those from the true mean, less the "
        "sample's size times the squared error of its mean.",
        Equation("linearity of expectation", Goal("E", value).name, numbers, general),
    ]


def chi_squared(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    subject, event = only(list(by_law.subjects(target))[-1:])
    scales, shift = combination(problem, subject)
    squares, scale = only(scales.items())
    sample = _about_the_mean(problem, squares)
    law, n = family_of(sample.args[1]), number_of(sample.args[0])
    if (
        not isinstance(law, Normal)
        or given is not TRUE
        or shift != 0
        or compare(scale, ">") is not True
    ):
        raise UnsuitedError("this is no normal sample's variance")
    factor, x = divide(1, scale * law.var), problem.letter("xtu", event)
    guard = every([by_law.guard_of(event, subject, divide(x, factor)), compare(x, ">")])
    ranges = by_law.ranges_of(guard, x, Region(problem.region().constraints, x.symbols))
    spans = (between(low or None, "χ^2", high, "<") for _, low, high, _ in ranges)
    general = calc("words", "P(", *joined(spans, " or "), ")")
    return [
        say(
            "The sample is normal, so χ^2 = ",
            times(calc("/", divide(1, scale), law.var), said(subject)),
            " is chi-squared with ",
            calc("-", n, 1),
            " = ",
            n - 1,
            " degrees of freedom.",
        ),
        Equation(
            "from a table of that law", name(target), problem.peek(Goal("P", target)), general
        ),
    ]


def total_of_dice(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A tail of the total of many like dice, by inclusion and exclusion."""
    event = definition_of(target)
    relation = op_of(event)
    if relation is None or relation.name not in ("<", "<=", ">", ">=", "=") or given is not TRUE:
        raise UnsuitedError("this is no comparison")
    sample, bound = summed(event.args[0]), number_of(event.args[1])
    if not isinstance(sample, Sample) or not isinstance(law := family_of(sample.args[1]), Integers):
        raise UnsuitedError("these are not dice")
    n, sides = number_of(sample.args[0]), law.high - law.low + 1
    if not (type(n) is int and type(sides) is int and type(bound) is int):
        raise UnsuitedError("the sum would have no end that can be written")
    spare = bound - int(relation.name in ("<", ">=")) - n * number_of(constant(law.low))
    require(0 <= spare <= n * (sides - 1))
    j, bars = problem.letter("jkim", target), n - int(relation.name == "=")

    def term(over: Number) -> Any:
        return calc(
            "*",
            calc("^", -1, over),
            calc("choose", n, over),
            calc("choose", spare + bars - sides * over, bars),
        )

    ways = sum(worked_out(term(over)) for over in range(spare // sides + 1))
    share, is_upper = calc("/", ways, calc("^", sides, n)), ">" in relation.name
    how = "exactly" if relation.name == "=" else "at most"
    return [
        f"Count the ways to share {how} {spare} spare pips among the {n} dice, by stars and bars.",
        Equation(
            f"inclusion and exclusion, over the {j} dice that get too many",
            "ways",
            ways,
            forms=[Calc("series", (term(j), j, 0, spare // sides))],
        ),
        Equation(
            "the complement" if is_upper else "equally likely outcomes",
            name(target),
            calc("-", 1, share) if is_upper else share,
        ),
    ]


def distance_apart(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The mean distance between two different numbers from a range."""
    node = definition_of(value)
    require(given is TRUE and op_of(node) is ops.ABSOLUTE)
    scales, shift = combination(problem, node.args[0], is_deep=True)
    places = [definition_of(part) for part in scales]
    require(
        shift == 0
        and sorted(map(str, scales.values())) == ["-1", "1"]
        and all(map(is_place, places))
    )
    sample = only({place.args[0] for place in places})
    require(is_urn(sample.args[1]))
    low, high = numbers_in(sample)
    n, d, goal = high - low + 1, problem.letter("dkj", value), Goal("E", value)
    chance = calc("/", calc("*", 2, n - d), calc("*", n, n - 1))
    form = Calc("series", (calc("*", d, chance), d, 1, n - 1))
    return [
        say(
            "Of the ",
            calc("*", n, n - 1),
            " ordered pairs, ",
            calc("*", 2, n - d),
            f" are {d} apart.",
        ),
        Equation("each value times its probability", goal.name, problem.peek(goal), forms=[form]),
    ]


def total_of_uniforms(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    require(given is TRUE and op_of(event) in (ops.COMPARISONS["<"], ops.COMPARISONS["<="]))
    sample, bound = summed(event.args[0]), number_of(event.args[1])
    if not isinstance(sample, Sample) or not isinstance(law := family_of(sample.args[1]), Uniform):
        raise UnsuitedError("these are not uniforms")
    n = number_of(sample.args[0])
    t = divide(bound - n * law.low, law.high - law.low)
    if not (isinstance(t, int | Fraction) and type(n) is int and 0 < t <= min(n, _MOST_CORNERS)):
        raise UnsuitedError("the terms cannot be listed")
    corners = [((-1) ** j * math.comb(n, j), calc("^", t - j, n)) for j in range(math.ceil(t))]
    rule = "the volume of a simplex" + (
        ", less its corners outside the cube" if corners[1:] else ""
    )
    return [Equation(rule, name(target), calc("/", signed_sum(corners), call("factorial", n)))]
