"""The arrival times of Poisson processes."""

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number
from exactprob.laws.continuous import GammaLaw
from exactprob.model import operations as ops
from exactprob.model.expression import TRUE, Expr, constant
from exactprob.model.processes import Arrivals, StateAt, Stop
from exactprob.results.working import (
    Calc,
    Equation,
    Step,
    calc,
    call,
    raised,
    say,
    times,
    worked_out,
)
from exactprob.working import by_law
from exactprob.working.anatomy import (
    are_unrelated,
    definition_of,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import combination
from exactprob.working.known_laws import arrival_rate
from exactprob.working.law_formulas import described
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said

_MOST_TERMS = 8


def _arrival(value: Expr) -> tuple[Expr, Expr]:
    """The process, and the number of the arrival whose time this is."""
    stop = definition_of(value)
    require(isinstance(stop, Stop) and isinstance(stop.args[0], Arrivals))
    process, event, earliest = stop.args
    require(earliest is constant(0) and op_of(event) in (ops.EQUAL, ops.COMPARISONS[">="]))
    require(event.args[0] is process)
    return process, event.args[1]


def _seen(given: Expr) -> tuple[Expr, Number, Number]:
    """The process, the time and the count of an observation."""
    require(op_of(given) is ops.EQUAL and isinstance(read := definition_of(given.args[0]), StateAt))
    require(isinstance(read.args[0], Arrivals))
    return read.args[0], number_of(read.args[1]), number_of(given.args[1])


def _afresh(time: Number, count: Number, rate: Number, title: str) -> list[Step]:
    gap = calc("/", 1, rate)
    waited = ["one more arrival"] if count == 1 else [count, " more arrivals"]
    return [
        say(
            "The process starts afresh at time ",
            time,
            ". It needs ",
            *waited,
            ", and each gap has the mean ",
            gap,
            ".",
        ),
        Equation("", title, calc("+", time, times(count, gap))),
    ]


def as_a_count(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = definition_of(target)
    is_late = op_of(event) in (ops.COMPARISONS[">"], ops.COMPARISONS[">="])
    require(is_late or op_of(event) in (ops.COMPARISONS["<"], ops.COMPARISONS["<="]))
    process, k = _arrival(event.args[0])
    count = StateAt(process, constant(number_of(event.args[1])))
    same = (count == 0 if k is constant(1) else count < k) if is_late else count >= k
    which, when = said(k), said(count.args[1])
    if is_late and k is constant(1):
        rule = f"the first arrival comes after time {when} just when there are none by then"
    elif is_late:
        rule = f"arrival number {which} comes after time {when} just when the count by then is below {which}"
    else:
        rule = f"arrival number {which} comes by time {when} just when the count by then is at least {which}"
    return [Equation(rule, name(target, given), problem.chance(same, given), name(same, given))]


def later_arrival(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """After the first arrival, a Poisson sum is simpler than the integral of a gamma density."""
    event = definition_of(target)
    require(given is TRUE and op_of(event) in ops.COMPARISONS.values())
    k = number_of(_arrival(event.args[0])[1])
    require(isinstance(k, int) and k > 1)
    return as_a_count(problem, target, given)


def between_arrivals(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    gap, event = only(list(by_law.subjects(target))[-1:])
    scales, shift = combination(problem, gap)
    require(given is TRUE and shift == 0 and sorted(map(str, scales.values())) == ["-1", "1"])
    process = only({_arrival(time)[0] for time in scales})
    gaps = sum(sign * number_of(_arrival(time)[1]) for time, sign in scales.items())
    require(compare(gaps, ">") is True)
    law = described(GammaLaw(gaps, arrival_rate(process)))
    span = ["one of them"] if gaps == 1 else ["the sum of ", gaps, " of them"]
    return [
        say("The gaps between arrivals are independent and exponential, and this is ", *span, "."),
        *law.stated(gap, given),
        *by_law.under_law(problem, law, gap, event, name(target), given),
    ]


def mean_given_a_count(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    seen, time, n = _seen(given)
    title = Goal("E", value, given).name
    process, number = _arrival(value)
    k = number_of(number)
    require(process is seen)
    rate = arrival_rate(process)
    if compare(k, "<=", n) is True:
        return [
            say(
                "Given the count, the ",
                n,
                " arrivals are independent and uniform up to time ",
                time,
                ".",
            ),
            Equation(
                "they cut it into gaps with equal means",
                title,
                times(k, calc("/", time, calc("+", n, 1))),
            ),
        ]
    require(compare(k, ">", n) is True)
    return _afresh(time, k - n, rate, title)


def around_a_time(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The mean time of an arrival just after a fixed time, or of the last before it."""
    process, number = _arrival(value)
    scales, later = combination(problem, number)
    read, scale = only(scales.items())
    require(given is TRUE and scale == 1 and isinstance(read, StateAt) and read.args[0] is process)
    time, rate, title = number_of(read.args[1]), arrival_rate(process), Goal("E", value).name
    if later != 0:
        require(compare(later, ">") is True)
        return _afresh(time, later, rate, title)
    s = problem.letter("sux", value)
    back = calc("/", calc("-", 1, call("exp", -rate * time)), rate)
    tail = Calc("integral", (call("exp", -rate * s), s, 0, time))
    return [
        Equation(
            f"looking back, there is no arrival within {s} with probability exp(-rate × {s})",
            "the mean time since the last",
            back,
            forms=[tail],
        ),
        Equation("", title, calc("-", time, worked_out(back))),
    ]


def race(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Which of two Poisson processes first reaches its count."""
    event = spelled_out(target)
    require(given is TRUE and op_of(event) in (ops.COMPARISONS["<"], ops.COMPARISONS[">"]))
    stops = event.args if op_of(event) is ops.COMPARISONS["<"] else event.args[::-1]
    (first, m), (second, n) = ((process, number_of(k)) for process, k in map(_arrival, stops))
    require(are_unrelated(stops) and type(m) is int and type(n) is int)
    rates = arrival_rate(first), arrival_rate(second)
    share, trials = calc("/", rates[0], calc("+", *rates)), m + n - 1
    p, winner = worked_out(share), said(first)
    merged = f"Merge the two processes. Each arrival, independently, belongs to {winner} with probability "
    intro = say(merged, share, " = ", p, ".")
    if n == 1:
        rule = "the first arrival must" if m == 1 else f"the first {m} arrivals must all"
        return [intro, Equation(f"{rule} belong to {winner}", name(target), raised(p, m))]
    require(n <= _MOST_TERMS)
    terms = (
        times(calc("choose", trials, k), calc("^", p, k), calc("^", 1 - p, trials - k))
        for k in range(m, trials + 1)
    )
    rule = f"{winner} gets to {m} first just when at least {m} of the first {trials} arrivals are its own"
    return [intro, Equation(rule, name(target), calc("+", *terms))]
