"""The gambler's ruin: a walk by steps of 1 up to a barrier, by its difference equation."""

import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.algebra.refining import refine
from exactprob.model import operations as ops
from exactprob.model.expression import TRUE, Expr, constant, operands
from exactprob.model.knowledge import symbols_in
from exactprob.model.processes import (
    Chain,
    Comes,
    StateAt,
    Stop,
    with_running,
)
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Step,
    calc,
    raised,
    say,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.courses import (
    Course,
    course_of,
    one_reading,
    starts_of,
)
from exactprob.working.problem import Goal, Problem
from exactprob.working.walks import drift_of, spread_of, steps_of
from exactprob.working.wording import said

_FARTHEST_BARRIER = 200


class _Game(NamedTuple):
    """A walk by steps of 1, or of 0, up to a barrier."""

    start: Number
    up: Number
    down: Number
    ends: list[Number]  # the lower first

    @property
    def ratio(self) -> Number:
        return divide(self.down, self.up)

    def next_step(
        self,
        letter: str,
        s: Formula,
        gain: Any,
        formula: Callable[[Number], Any],
        at_ends: Sequence[Number],
    ) -> LinearSystem:
        """The difference equation and its boundary values, with a formula that meets them."""
        points = {f"{letter}({s} + 1)": s + 1, f"{letter}({s})": s, f"{letter}({s} - 1)": s - 1}
        chances = zip((self.up, 1 - self.up - self.down, self.down), points, strict=True)
        terms = [times(p, unknown) for p, unknown in chances if p != 0]
        ends = {f"{letter}({said(constant(end))})": end for end in self.ends}
        equation = f"{letter}({s})", calc("+", *([gain] if gain else []), *terms)
        solution = {key: worked_out(formula(at)) for key, at in (points | ends).items()}
        return LinearSystem([equation, *zip(ends, at_ends, strict=True)], solution, ())

    def concluded(self, letter: str, title: str, formula: Callable[[Number], Any]) -> Equation:
        return Equation("so", title, formula(self.start), f"{letter}({said(constant(self.start))})")

    def roots(self, problem: Problem, s: Formula) -> tuple[list[Any], Callable[[Number], Any]]:
        """The words that solve the equation without its constant term, and the general solution."""
        x, a, b = (problem.letter(wanted, constant(s)) for wanted in ("xzw", "acu", "bdv"))
        quadratic = signed_sum(
            [(self.up, calc("^", x, 2)), (-1, times(self.up + self.down, x)), (self.down, None)]
        )
        words = [calc("^", x, s), " gives ", quadratic, " = 0, "]
        if self.up == self.down:
            return [
                *words,
                "with the double root 1",
            ], lambda at: calc("+", a, times(b, at)) if at != 0 else a

        def general(at: Number) -> Any:
            return calc("+", a, calc("*", b, raised(self.ratio, at)) if at != 0 else b)

        return [*words, "with the roots 1 and ", self.ratio], general

    def fixing(self, general: Callable[[Number], Any], at_ends: Sequence[int]) -> list[Any]:
        low, high = map(general, self.ends)
        return [
            "The boundary values say that ",
            low,
            f" = {at_ends[0]} and ",
            high,
            f" = {at_ends[1]}. ",
        ]

    def share(self, s: Number) -> Any:
        """The probability of reaching the upper barrier first."""
        low, high = self.ends
        if self.up == self.down:
            return calc("/", s - low, high - low)
        top, bottom = (calc("-", 1, calc("^", self.ratio, at - low)) for at in (s, high))
        return calc("/", top, bottom)


def _game(problem: Problem, stops: Sequence[Expr], given: Expr) -> _Game:
    process = stops[0].args[0]
    require(isinstance(process, Chain) and all(stop.args[2] is constant(0) for stop in stops))
    # A chain that was typed as a table is solved by its own equations.
    require(
        any(op_of(n) is ops.ADD and process.args[1] in set(n.args) for n in walk([process.args[2]]))
    )
    start = only(starts_of(problem, process, given))
    tests = [test for stop in stops for test in operands(ops.OR, stop.args[1])]
    if type(start) is int and not symbols_in(tests):
        return _between_barriers(course_of(problem, stops, given), start, problem, process)
    require(len(tests) <= 2 and all(op_of(t) is ops.EQUAL and t.args[0] is process for t in tests))
    ends = [number_of(test.args[1]) for test in tests]
    if problem.region().decide(compare(ends[0], ">", ends[-1])):
        ends.reverse()
    return _with_steps(problem, start, steps_of(problem, process), ends)


def _between_barriers(course: Course, start: int, problem: Problem, process: Expr) -> _Game:
    require(not course.is_end(start))
    sides = (range(start, start + way * _FARTHEST_BARRIER, way) for way in (-1, 1))
    ends = [end for side in sides for end in itertools.islice(filter(course.is_end, side), 1)]
    if len(ends) == 1:
        return _with_steps(problem, start, steps_of(problem, process), ends)
    require(ends)
    steps = {after - start: p for after, p in course.moves(start).items()}
    inside = range(ends[0] + 1, ends[1])
    require(all(course.moves(s) == {s + d: p for d, p in steps.items()} for s in inside))
    return _with_steps(problem, start, steps, ends)


def _with_steps(
    problem: Problem, start: Number, steps: dict[Number, Number], ends: Sequence[Number]
) -> _Game:
    require({1, -1} <= set(steps) <= {1, 0, -1})
    is_fair = problem.region().decide(compare(steps[1], "=", steps[-1]))
    require(is_fair is not None)  # the two cases have different formulas
    if is_fair:
        each = refine(divide(1 - steps.get(0, 0), 2), problem.region())
        return _Game(start, each, each, list(ends))
    return _Game(start, steps[1], steps[-1], list(ends))


def _barrier_reached(problem: Problem, event: Expr, given: Expr) -> tuple[_Game, list[bool]]:
    """The game that an event is about, and whether the event holds at each barrier."""
    if isinstance(event, Comes):
        return _game(problem, event.args[1:], given), [True]
    if op_of(event) in (ops.COMPARISONS["<"], ops.COMPARISONS[">"]) and all(
        isinstance(a, Stop) for a in event.args
    ):
        game = _game(problem, event.args, given)
        sooner = event.args[0] if op_of(event) is ops.COMPARISONS["<"] else event.args[1]
        tests = [with_running(sooner.args[1], {sooner.args[0]: constant(end)}) for end in game.ends]
    else:
        reads = one_reading(event, StateAt)
        require(isinstance(stop := definition_of(reads[0].args[1]), Stop))
        game = _game(problem, [stop], given)
        tests = [rewritten([event], dict.fromkeys(reads, constant(end)))[0] for end in game.ends]
    return game, [problem.region().decide(number_of(test)) is True for test in tests]


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    game, wins = _barrier_reached(problem, spelled_out(target), given)
    s, title = problem.letter("skj", target), name(target, given)
    if wins == [True]:
        return _ever(problem, game, s, Goal("P", target, given))
    require(sorted(wins) == [False, True])
    low, high = game.ends

    def formula(at: Number) -> Any:
        if wins[1]:
            return game.share(at)
        return (
            calc("/", high - at, high - low)
            if game.up == game.down
            else calc("-", 1, game.share(at))
        )

    won, lost = (said(constant(end)) for end in ((high, low) if wins[1] else (low, high)))
    words, general = game.roots(problem, s)
    return [
        f"Let h({s}) be the probability of reaching {won} before {lost}, starting from {s}. "
        "Conditioning on the next step:",
        game.next_step("h", s, 0, formula, list(map(int, wins))),
        say(f"Trying h({s}) = ", *words, f". So h({s}) = ", general(s), "."),
        say(
            *game.fixing(general, list(map(int, wins))),
            f"That gives the gambler's ruin formula h({s}) = ",
            formula(s),
            ".",
        ),
        game.concluded("h", title, formula),
    ]


def _ever(problem: Problem, game: _Game, s: Formula, goal: Goal) -> list[Step]:
    end, is_sure = only(game.ends), problem.peek(goal) == 1
    is_above = problem.region().decide(compare(end, ">", game.start))

    def formula(at: Number) -> Any:
        if is_sure:
            return 1
        return (
            calc("^", divide(1, game.ratio), end - at)
            if is_above
            else calc("^", game.ratio, at - end)
        )

    words, general = game.roots(problem, s)
    return [
        f"Let h({s}) be the probability of ever reaching {said(constant(end))} from {s}. "
        "Conditioning on the next step:",
        game.next_step("h", s, 0, formula, [1]),
        say(f"Trying h({s}) = ", *words, f". So h({s}) = ", general(s), "."),
        say(
            f"A hitting probability is the least solution that is never negative, which is h({s}) = ",
            formula(s),
            ".",
        ),
        game.concluded("h", goal.name, formula),
    ]


def _lasting(problem: Problem, value: Expr, given: Expr) -> _Game:
    require(isinstance(stop := definition_of(value), Stop))
    return _game(problem, [stop], given)


def duration(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    game, title = _lasting(problem, value, given), Goal("E", value, given).name
    low, high, s = game.ends[0], game.ends[-1], problem.letter("skj", value)
    drift, is_fair = game.up - game.down, game.up == game.down
    if len(game.ends) == 1:
        require(not is_fair)
        mean, gap = drift_of({1: game.up, -1: game.down}), high - game.start
        rule = f"the steps up to then total {said(constant(gap))}, so by Wald's identity"
        return [mean, Equation(rule, title, calc("/", gap, drift), calc("/", gap, mean.name))]

    def formula(at: Number) -> Any:
        if is_fair:
            return times(divide(1, game.up + game.down), calc("*", at - low, high - at))
        gained = calc("*", high - low, game.share(at))
        if compare(drift, ">") is True:
            return calc("/", calc("-", gained, at - low), drift)
        return calc("/", calc("-", at - low, gained), -drift)

    words, general = game.roots(problem, s)

    def particular(at: Number) -> Number:
        return divide(-(at**2), game.up + game.down) if is_fair else divide(at, -drift)

    def whole(at: Number) -> Any:
        if at == 0:
            return general(at)
        if is_fair or compare(drift, ">") is True:
            return calc("-", general(at), -particular(at))
        return calc("+", general(at), particular(at))

    return [
        f"Let t({s}) be the mean number of steps to reach {said(constant(low))} or {said(constant(high))}, "
        f"starting from {s}. Conditioning on the next step:",
        game.next_step("t", s, 1, formula, [0, 0]),
        say("For the homogeneous equation, which lacks the 1, trying ", *words, "."),
        say(
            f"Trying a multiple of {s}{'^2' if is_fair else ''} in the whole equation gives the solution ",
            particular(s),
            f". So t({s}) = ",
            whole(s),
            ".",
        ),
        say(*game.fixing(whole, [0, 0]), f"That gives t({s}) = ", formula(s), "."),
        game.concluded("t", title, formula),
    ]


def spread_of_passage(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    game = _lasting(problem, value, given)
    require(given is TRUE and len(game.ends) == 1 and game.up != game.down)
    steps: dict[Number, Number] = {1: game.up, -1: game.down}
    drift, spread = drift_of(steps), spread_of(steps)
    numbers, general = (
        calc("/", calc("*", time, v), calc("^", m, 2))
        for time, v, m in (
            (problem.mean(value), spread.value, drift.value),
            (Goal("E", value).name, spread.name, drift.name),
        )
    )
    return [
        drift,
        spread,
        Equation("by Wald's second identity", Goal("Var", value).name, numbers, general),
    ]


def spread_of_fair_game(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    game = _lasting(problem, value, given)
    require(len(game.ends) == 2 and game.up == game.down == Fraction(1, 2))
    (low, high), s = game.ends, problem.letter("skj", value)

    def formula(at: Number) -> Any:
        squares = calc("-", calc("+", calc("^", at - low, 2), calc("^", high - at, 2)), 2)
        return calc("/", calc("*", at - low, high - at, squares), 3)

    problem.mean(value, given)
    return [
        say(
            f"Let v({s}) be the variance of the time left. One step moves its mean by ",
            low + high - 2 * s,
            ", up or down. By total variance:",
        ),
        game.next_step("v", s, calc("^", low + high - 2 * s, 2), formula, [0, 0]),
        say(f"The solution is v({s}) = ", formula(s), "."),
        game.concluded("v", Goal("Var", value, given).name, formula),
    ]
