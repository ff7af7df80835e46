"""Where and when a chain stops, by conditioning on its next step."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from exactprob.algebra.formula import Number, divide
from exactprob.inference.processes import markov
from exactprob.model import collections as bags, operations as ops
from exactprob.model.expression import TRUE, Expr, constant
from exactprob.model.loops import image
from exactprob.model.processes import (
    BEFORE,
    Chain,
    Comes,
    LongRun,
    StateAt,
    Stop,
)
from exactprob.model.states import State
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import (
    Equation,
    LinearSystem,
    Listing,
    Step,
    calc,
    say,
    signed_sum,
    times,
)
from exactprob.working import long_runs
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
from exactprob.working.combinations import summed
from exactprob.working.courses import (
    MOST_STATES,
    Course,
    absorbed,
    course_of,
    few_states,
    in_order,
    readings,
)
from exactprob.working.known_laws import one_trial
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_UNKNOWNS = 40
_MOST_ELIMINATED = 5
_ORDERS = (ops.COMPARISONS["<"], ops.COMPARISONS[">"])
_FIRST_EQUATIONS = 3  # of a system that is too large to print


class _Worths(NamedTuple):
    """Each state's worth is what a visit gains, plus the mean worth of the next state."""

    course: Course
    letter: str
    rows: dict[Any, dict[Any, Number]]  # of the states that are not ends
    gains: dict[Any, Number]
    worth: dict[Any, Number]

    def unknown(self, state: Any) -> str:
        return f"{self.letter}({self.course.label(state)})"

    @property
    def ends(self) -> list[Any]:
        return in_order(state for state in self.worth if state not in self.rows)

    def system(self, equations: list[tuple[Any, Any]], shown: Iterable[Any] = ()) -> LinearSystem:
        solution = {self.unknown(state): value for state, value in self.worth.items()}
        return LinearSystem(equations, solution, list(map(self.unknown, shown)))

    def solving(self, problem: Problem) -> list[Step]:
        order = in_order(self.rows)
        ends: list[tuple[Any, Any]] = [(self.unknown(s), self.worth[s]) for s in self.ends]
        inner = [(self.unknown(state), self._next_step(state)) for state in order]
        if len(order) > MOST_STATES:
            return [
                self.system([*ends, *inner[:_FIRST_EQUATIONS]]),
                f"Each of the {len(inner)} states has an equation of this form. The solution:",
                Listing(["unknown", "value"], [[self.unknown(s), self.worth[s]] for s in order]),
            ]
        if len(ends) > _MOST_ELIMINATED and len({value for _, value in ends}) == 1:
            first, *_, last = (unknown for unknown, _ in ends)
            alike = say(f"Once it has stopped, from {first} to {last}, each is ", ends[0][1], ".")
            return [self.system(inner), alike, self.system([], order)]
        if not 1 < len(order) <= _MOST_ELIMINATED:
            return [self.system([*ends, *inner], order)]
        return [self.system([*ends, *inner]), *self._eliminating(problem, order)]

    def _next_step(self, state: Any) -> Any:
        gained = [self.gains[state]] if self.gains[state] != 0 else []
        row = self.rows[state]
        return calc("+", *gained, *(times(row[t], self.unknown(t)) for t in in_order(row)))

    def _backwards(self) -> list[Any]:
        """Each state after those that it leads to, where no path comes back."""
        onward = {s: [t for t in row if t in self.rows and t != s] for s, row in self.rows.items()}
        return list(TopologicalSorter(onward).static_order())

    def _slopes(self, problem: Problem, kept: Any) -> dict[Any, Number]:
        """How much of one state's worth goes into that of each."""
        others = {s: row for s, row in self.rows.items() if s != kept}
        slopes: dict[Any, Number] = {kept: 1}
        for state in others:
            visits = markov.visits(others, {state: 1}, problem.knowledge.ledger())
            slopes[state] = sum(count * others[s].get(kept, 0) for s, count in visits.items())
        return slopes

    def _eliminating(self, problem: Problem, order: list[Any]) -> list[Step]:
        """Every unknown as a + b × one of them, which leaves one equation in that."""
        for kept in sorted(order, key=lambda state: state not in self.course.starts):
            slopes = self._slopes(problem, kept)
            returns = {t: p * slopes.get(t, 0) for t, p in self.rows[kept].items()}
            if any(chance != 0 for t, chance in returns.items() if t != kept):
                break
        else:
            return [
                "Working back from the ends, each equation has one new unknown.",
                self.system([], self._backwards()),
            ]
        others = [state for state in order if state != kept]

        def in_terms(state: Any, slope: Number) -> tuple[str, Any]:
            terms = [
                (self.worth[state] - slope * self.worth[kept], None),
                (slope, self.unknown(kept)),
            ]
            return self.unknown(state), signed_sum([term for term in terms if term[0] != 0])

        row, gained = self.rows[kept], [self.gains[kept]] if self.gains[kept] != 0 else []
        known = {s: self.worth[s] for s in self.ends} | {
            s: in_terms(s, slopes[s])[1] for s in slopes
        }
        put_in = calc(
            "+", *gained, *(times(row[t], known[t]) for t in in_order(row) if known[t] != 0)
        )
        which = "other equations give" if len(others) > 1 else "other equation gives"
        return [
            f"In terms of {self.unknown(kept)}, the {which}:",
            self.system([in_terms(state, slopes[state]) for state in others]),
            f"Substituting in the equation for {self.unknown(kept)}:",
            self.system(
                [(self.unknown(kept), put_in), in_terms(kept, sum(returns.values()))],
                [kept, *others],
            ),
        ]

    def concluded(
        self, title: str, chances: dict[Any, Number] | None = None, gain: int = 0
    ) -> Equation:
        """The mean worth of the start, or of some other states."""
        starts = chances or self.course.starts
        gained = [gain] if gain else []
        numbers = calc("+", *gained, *(times(p, self.worth[s]) for s, p in starts.items()))
        general = calc("+", *gained, *(times(p, self.unknown(s)) for s, p in starts.items()))
        if len(starts) == 1 and not gain:
            return Equation("so", title, self.worth[only(starts)], general)
        rule = "one step, and then the time left" if gain else "averaging over the start"
        return Equation(rule, title, numbers, general)


def _worths(
    problem: Problem,
    course: Course,
    letter: str,
    gain: Callable[[Any], Number],
    final: Callable[[Any], Number],
    discount: Number = 1,
) -> _Worths:
    weights = few_states(course.starts, course.moves, course.is_end, _MOST_UNKNOWNS)
    rates = {s: sum(row.values()) if course.is_timed else 1 for s, row in weights.items()}
    chances = {s: {t: divide(w, rates[s]) for t, w in row.items()} for s, row in weights.items()}
    live = {
        s: {t: discount * p for t, p in row.items()} for s, row in markov.escaping(chances).items()
    }
    require(live)
    gains = {s: divide(gain(s), rates[s]) for s in live}
    reached = [*course.starts, *(t for row in live.values() for t in row)]
    worth = {t: 0 if t in chances else final(t) for t in reached if t not in live}
    direct = {s: gains[s] + sum(p * worth.get(t, 0) for t, p in live[s].items()) for s in live}
    for state in live:
        visits = markov.visits(live, {state: 1}, problem.knowledge.ledger())
        worth[state] = sum(count * direct[s] for s, count in visits.items())
    return _Worths(course, letter, live, gains, worth)


def _race(problem: Problem, event: Expr, given: Expr) -> tuple[Course, Callable[[Any], bool]]:
    """The course that an event is about, and whether the event holds if that ends in some state."""
    if isinstance(event, Comes):
        return course_of(problem, [event.args[1]], given), lambda state: True
    sign = op_of(event)
    if sign in _ORDERS and all(isinstance(arg, Stop) for arg in event.args):
        course = course_of(problem, event.args, given)
        later = event.args[1] if sign is ops.COMPARISONS["<"] else event.args[0]
        return course, lambda state: not course.fires(later.args[1], state)
    reads = readings(event, StateAt | LongRun)
    read = only({read.args[0]: read for read in reads}.values())
    require(read.args[0].args[0] is not constant(BEFORE))

    def holds(state: Any) -> bool:
        return bool(number_of(rewritten([event], dict.fromkeys(reads, constant(state)))[0]))

    if isinstance(read, LongRun):
        return absorbed(problem, read.args[0], given), holds
    require(isinstance(stop := definition_of(read.args[1]), Stop))
    return course_of(problem, [stop], given), holds


def _chance_of_ending(
    problem: Problem, course: Course, wins: Callable[[Any], bool], title: str
) -> list[Step]:
    found = _worths(problem, course, "h", lambda s: 0, lambda s: int(wins(s)))
    won, lost = (
        [s for s in found.ends if found.worth[s] == v and course.is_end(s)] for v in (1, 0)
    )
    aim = f"of reaching {course.named(won)}" + (f" before {course.named(lost)}" if lost else "")
    is_short = 0 < len(won) <= _MOST_ELIMINATED and len(lost) <= _MOST_ELIMINATED
    intro = f"Let h(s) be {f'the probability {aim}' if is_short else 'this probability'}{course.meaning}."
    return [
        f"{intro} Conditioning on the next step:",
        *found.solving(problem),
        found.concluded(title),
    ]


def hitting(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    return _chance_of_ending(
        problem, *_race(problem, spelled_out(target), given), name(target, given)
    )


def _time_left(problem: Problem, course: Course) -> tuple[list[Step], _Worths]:
    found = _worths(problem, course, "t", lambda s: 1, lambda s: 0)
    aim = f"to reach {course.named(found.ends)}" if len(found.ends) <= _MOST_ELIMINATED else "left"
    measure = "time" if course.is_timed else "number of steps"
    stay = " A stay lasts 1 over the total rate out, on average." if course.is_timed else ""
    intro = f"Let t(s) be the mean {measure} {aim}{course.meaning}.{stay} Conditioning on the next step:"
    return [intro, *found.solving(problem)], found


def waiting(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    stop, title = definition_of(value), Goal("E", value, given).name
    require(isinstance(stop, Stop))
    if stop.args[2] is not constant(1):
        steps, found = _time_left(problem, course_of(problem, [stop], given))
        return [*steps, found.concluded(title)]
    process, event, _ = stop.args
    require(isinstance(process, Chain) and process.args[0] is not constant(BEFORE))
    course = course_of(problem, [Stop(process, event, constant(0))], given)
    start = only(course.starts)
    with suppress(UnsuitedError):
        return _by_its_share(problem, course, process, title)
    first = course.moves(start)
    steps, found = _time_left(problem, course._replace(starts=first))
    return [*steps, found.concluded(title, gain=1)]


def _by_its_share(problem: Problem, course: Course, process: Expr, title: str) -> list[Step]:
    """The mean time between visits to the start."""
    steps, shares, names = long_runs.balance(problem, LongRun(process))
    start = only(state for state in shares if course.is_end(state))
    require(start in course.starts)
    numbers, general = (calc("/", 1, share[start]) for share in (shares, names))
    rule = "the mean time between visits to a state is 1 over its share"
    return [*steps, Equation(rule, title, numbers, general)]


def spread_of_wait(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    stop = definition_of(value)
    require(isinstance(stop, Stop))
    course = course_of(problem, [stop], given)
    steps, means = _time_left(problem, course)
    squares = _worths(
        problem, course, "u", lambda s: 2 * means.worth[s] - int(not course.is_timed), lambda s: 0
    )
    added = "2 × t(s) over the total rate out" if course.is_timed else "2 × t(s) - 1"
    start = only(course.starts)
    return [
        *steps,
        f"Let u(s) be its mean square. Squaring the next step plus the rest adds {added}:",
        *squares.solving(problem),
        Equation(
            "the mean square, less the squared mean",
            Goal("Var", value, given).name,
            calc("-", squares.worth[start], calc("^", means.worth[start], 2)),
            calc("-", squares.unknown(start), calc("^", means.unknown(start), 2)),
        ),
    ]


def generating(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    power = spelled_out(value)
    require(op_of(power) is ops.POWER and isinstance(power.args[1], Stop))
    z, course = number_of(power.args[0]), course_of(problem, power.args[1:], given)
    require(not course.is_timed)
    found = _worths(problem, course, "g", lambda s: 0, lambda s: 1, z)
    return [
        f"Let g(s) be this mean{course.meaning}. Each step brings a factor {said(power.args[0])}:",
        *found.solving(problem),
        found.concluded(Goal("E", value, given).name),
    ]


def final_total(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An event about the running total at which a series stops."""
    event = spelled_out(target)
    total = only(node for node in walk([event], op_of) if op_of(node) is bags.SUM)
    require(op_of(path := total.args[0]) is bags.SLICE)
    process, first, last = path.args
    stop = definition_of(last)
    require(first is constant(1) and isinstance(stop, Stop) and stop.args[0] is process)
    require(summed(only(n for n in walk([stop.args[1]], op_of) if op_of(n) is bags.SUM)) is process)

    def wins(totals: tuple[Number]) -> bool:
        return bool(number_of(rewritten([event], {total: constant(totals[0])})[0]))

    return _chance_of_ending(problem, course_of(problem, [stop], given), wins, name(target))


def along_a_path(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The mean of a sum up to a stop."""
    path, images = summed(value), list[Expr]()
    while path is not None and op_of(path) is bags.EACH:
        images.insert(0, path)
        path = path.args[0]
    if path is None or op_of(path) is not bags.SLICE:
        raise UnsuitedError("this is no sum along a path")
    process, first, last = path.args
    stop, title = definition_of(last), Goal("E", value, given).name
    require(isinstance(stop, Stop))

    def term(member: Expr) -> Expr:
        for each in images:
            member = image(each, member)
        return member

    if first is constant(1):
        require(given is TRUE)
        goals = [Goal("E", last), Goal("E", term(one_trial(process)))]
        numbers, general = calc("*", *map(problem.use, goals)), calc("*", *(g.name for g in goals))
        return [
            Equation(
                f"by Wald's identity, as {said(last)} is a stopping time", title, numbers, general
            )
        ]
    require(first is constant(0))
    course = course_of(problem, [stop], given)

    def gain(state: State) -> Number:
        found: Number = number_of(term(constant(state))) + 0
        return found

    found = _worths(problem, course, "m", gain, gain)
    what = "number of such visits" if set(found.gains.values()) <= {0, 1} else "of this sum"
    intro = f"Let m(s) be the mean {what}{course.meaning}. Conditioning on the next step:"
    return [intro, *found.solving(problem), found.concluded(title)]
