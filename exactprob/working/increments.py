"""Counts of Poisson processes at fixed times.

Cut the time at each moment that is named, and the arrivals by process and by whether a thinning kept
them. The pieces are independent Poissons, and each count is a set of them.
"""

import itertools
from functools import cmp_to_key
from typing import Any

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number, divide
from exactprob.laws.discrete import Binomial, Poisson
from exactprob.model import operations as ops
from exactprob.model.collections import Element
from exactprob.model.expression import RANDOM, TRUE, Expr, constant, operands
from exactprob.model.processes import (
    Arrivals,
    StateAt,
)
from exactprob.model.traversal import rewritten
from exactprob.results.working import (
    Equation,
    Listing,
    Step,
    calc,
    call,
    joined,
    say,
    worked_out,
)
from exactprob.working import by_law, means
from exactprob.working.anatomy import (
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import combination
from exactprob.working.courses import (
    readings,
)
from exactprob.working.known_laws import arrival_rate
from exactprob.working.law_formulas import described
from exactprob.working.problem import Goal, Problem
from exactprob.working.thinning import shifted
from exactprob.working.wording import said

_MOST_TERMS = 6

_Piece = tuple[Expr, int]  # a process less those of its thinnings that are named, in one stretch
_Count = frozenset[_Piece]


class _Pieces:
    def __init__(self, problem: Problem, *expressions: Expr) -> None:
        self.problem = problem
        reads = [r for e in expressions if e is not TRUE for r in readings(spelled_out(e), StateAt)]
        require(all(isinstance(read.args[0], Arrivals) for read in reads))
        self.processes = dict.fromkeys(read.args[0] for read in reads)
        # A random rate would tie the pieces together.
        require(all(d.is_process or isinstance(d, Element) for d in draws_in(*self.processes)))
        # Two thinnings of one process may overlap.
        sources = [source for process in self.processes for source in process.args[2:]]
        require(len(set(sources)) == len(sources) and all(len(s.args) == 2 for s in sources))
        moments = dict.fromkeys([0, *(number_of(read.args[1]) for read in reads)])
        self.times = sorted(moments, key=cmp_to_key(self._order))

    def _order(self, one: Number, other: Number) -> int:
        is_sooner = self.problem.region().decide(compare(one, "<=", other))
        require(is_sooner or self.problem.region().decide(compare(one, ">=", other)))
        return -1 if is_sooner else 1

    def thinnings(self, process: Expr) -> list[Expr]:
        return [other for other in self.processes if process in set(other.args[2:])]

    def of(self, value: Expr) -> _Count:
        scales, shift = combination(self.problem, spelled_out(value))
        require(shift == 0 and all(isinstance(read, StateAt) for read in scales))
        weights: dict[_Piece, Number] = {}
        for read, scale in scales.items():
            kinds = [read.args[0], *self.thinnings(read.args[0])]
            for piece in itertools.product(kinds, range(self.times.index(number_of(read.args[1])))):
                weights[piece] = weights.get(piece, 0) + scale
        require(set(weights.values()) <= {0, 1})
        return frozenset(piece for piece, weight in weights.items() if weight == 1)

    def rate(self, process: Expr) -> Number:
        return arrival_rate(process) - sum(map(arrival_rate, self.thinnings(process)))

    def mean(self, count: _Count) -> Number:
        return sum(self.rate(kind) * (self.times[i + 1] - self.times[i]) for kind, i in count)

    def written(self, count: _Count) -> Expr:
        """As the user would type it."""
        terms: list[tuple[int, Expr]] = []
        for process in self.processes:
            sources = [s for s in process.args[2:] if s in self.processes]
            weights = [
                int((process, i) in count) - sum((source, i) in count for source in sources)
                for i in range(len(self.times))
            ]
            for i in reversed(range(1, len(self.times))):
                if scale := weights[i - 1] - weights[i]:
                    terms.append((scale, StateAt(process, constant(self.times[i]))))
        require(terms and all(scale in (1, -1) for scale, _ in terms))
        terms.sort(key=lambda term: term[0] != 1)
        total = terms[0][1]
        for scale, read in terms[1:]:
            total = total + read if scale == 1 else total - read
        return total


def _tests(pieces: _Pieces, event: Expr) -> dict[_Count, Expr]:
    """The comparisons of counts with numbers that make up an event."""
    tests = [] if event is TRUE else operands(ops.AND, spelled_out(event))
    require(
        all(op_of(t) in ops.COMPARISONS.values() and not t.args[1].flags & RANDOM for t in tests)
    )
    found = {pieces.of(test.args[0]): test for test in tests}
    require(len(found) == len(tests))
    return found


def _beyond(pieces: _Pieces, known: dict[_Count, Expr], asked: dict[_Count, Expr]) -> list[Expr]:
    """The asked tests as tests of separate counts: each known count is taken out of the larger ones."""
    fixed: dict[_Count, Number] = {}
    found: list[Expr] = []
    used: _Count = frozenset()
    tests = [
        pair
        for group in (known, asked)
        for pair in sorted(group.items(), key=lambda pair: len(pair[0]))
    ]
    for place, (count, test) in enumerate(tests):
        inside = [part for part in fixed if part <= count]
        rest = count.difference(*inside)
        require(rest and not rest & used)
        own = (
            shifted(test, pieces.written(rest), sum(fixed[part] for part in inside))
            if inside
            else test
        )
        used |= rest
        if op_of(test) is ops.EQUAL:
            fixed[rest] = number_of(own.args[1])
        if place >= len(known):
            found.append(own)
    return found


def separately(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    pieces = _Pieces(problem, target, given)
    known, asked = _tests(pieces, given), _tests(pieces, target)
    require(len(known) + len(asked) > 1)
    parts = _beyond(pieces, known, asked)
    numbers, general = calc("*", *map(problem.chance, parts)), calc("*", *map(name, parts))
    return [Equation(_apart(pieces), name(target, given), numbers, general)]


def _apart(pieces: _Pieces) -> str:
    if len(pieces.processes) == 1:
        return "counts over separate stretches of time are independent"
    if len(pieces.times) == 2:
        return "counts of different kinds are independent"
    return "counts of different kinds, or over separate stretches of time, are independent"


def overlapping(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Two counts that share some arrivals, by the number shared."""
    pieces = _Pieces(problem, target, given)
    tests = _tests(pieces, target)
    require(
        given is TRUE and len(tests) == 2 and all(op_of(t) is ops.EQUAL for t in tests.values())
    )
    (one, m), (other, n) = ((count, number_of(test.args[1])) for count, test in tests.items())
    parts = [one - other, one & other, other - one]
    require(all(parts) and type(m) is int and type(n) is int and 0 <= min(m, n) < _MOST_TERMS)
    names = [said(pieces.written(part)) for part in parts]
    masses = [described(Poisson(pieces.mean(part))).mass for part in parts]
    rows = []
    for k in range(min(m, n) + 1):
        counts = (m - k, k, n - k)
        formula = calc("*", *(mass(c) for mass, c in zip(masses, counts, strict=True) if mass))
        rows.append([*counts, formula, worked_out(formula)])
    means = joined([pieces.mean(part)] for part in parts)
    return [
        say(
            f"The two counts share {names[1]}. The three parts are independent Poissons, with the means ",
            *means,
            ".",
        ),
        Listing([*names, "formula", "probability"], rows),
        Equation("adding these", name(target), calc("+", *(row[-1] for row in rows))),
    ]


def _seen(pieces: _Pieces, given: Expr) -> tuple[_Count, Number]:
    count, test = only(_tests(pieces, given).items())
    require(op_of(test) is ops.EQUAL)
    return count, number_of(test.args[1])


def _sharing(pieces: _Pieces, part: _Count, whole: _Count, n: Number) -> tuple[Step, Number]:
    share = calc("/", pieces.mean(part), pieces.mean(whole))
    words = (
        "Given their number, the ",
        n,
        f" arrivals in {said(pieces.written(whole))} are independent",
    )
    if len(pieces.processes) == 1:
        lengths = (
            sum(pieces.times[i + 1] - pieces.times[i] for _, i in count) for count in (part, whole)
        )
        how, share = ", and uniform in time. Each is in {} with probability ", calc("/", *lengths)
    else:
        how = ". Each is in {} with a probability that is the ratio of the mean counts, "
    share = share if share.parts[1] != 1 else share.parts[0]
    if n == 1:
        how = (
            "That one arrival is uniform in time, so it"
            if len(pieces.processes) == 1
            else "That one arrival"
        )
        return say(
            f"{how} is in {said(pieces.written(part))} with probability ", share, "."
        ), worked_out(share)
    return say(*words, how.format(said(pieces.written(part))), share, "."), worked_out(share)


def among_those_seen(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """An earlier or a thinned count, given a whole one."""
    pieces = _Pieces(problem, target, given)
    whole, n = _seen(pieces, given)
    subject, event = only(itertools.islice(by_law.subjects(target), 1))
    part = pieces.of(subject)
    require(part < whole)
    intro, share = _sharing(pieces, part, whole, n)
    law = described(Binomial(n, share))
    if n == 1:
        misses, hits = (number_of(rewritten([event], {subject: constant(k)})[0]) for k in (0, 1))
        require(misses != hits)
        return [intro, Equation("", name(target, given), share if hits else calc("-", 1, share))]
    return [
        intro,
        *law.stated(subject, given),
        *by_law.under_law(problem, law, subject, event, name(target, given), given),
    ]


def shared_out(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Several counts, given one that holds them all."""
    pieces = _Pieces(problem, target, given)
    whole, n = _seen(pieces, given)
    tests = _beyond(pieces, {}, _tests(pieces, target))
    require(len(tests) > 1 and all(op_of(test) is ops.EQUAL for test in tests))
    counts = {pieces.of(test.args[0]): number_of(test.args[1]) for test in tests}
    require(all(part < whole for part in counts))
    if rest := whole.difference(*counts):
        counts[rest] = n - sum(counts.values())
    require(all(type(k) is int and k >= 0 for k in counts.values()))
    shares = {part: divide(pieces.mean(part), pieces.mean(whole)) for part in counts}
    orders = calc(
        "/", call("factorial", n), calc("*", *(call("factorial", k) for k in counts.values()))
    )
    rows = [[said(pieces.written(part)), k, shares[part]] for part, k in counts.items()]
    numbers = calc("*", orders, *(calc("^", shares[part], k) for part, k in counts.items()))
    return [
        "Given their number, the arrivals fall into these parts independently, in proportion to their means:",
        Listing(["part", "arrivals", "chance for each"], rows),
        Equation("the multinomial formula", name(target, given), numbers),
    ]


def _mixed(problem: Problem, value: Expr) -> tuple[Step, Number]:
    """The law of a count that draws on several processes, and its mean."""
    pieces = _Pieces(problem, value)
    count = pieces.of(value)
    require(len(pieces.processes) > 1 and count)
    kinds = [kind for kind in pieces.processes if any(piece[0] is kind for piece in count)]
    stretches = only({frozenset(i for piece, i in count if piece is kind) for kind in kinds})
    length = sum(pieces.times[i + 1] - pieces.times[i] for i in stretches)
    rates = [pieces.rate(kind) for kind in kinds]
    if len(kinds) > 1:
        words = ["Independent Poisson processes merge into one, whose rate is ", calc("+", *rates)]
    else:
        kept = number_of(only(pieces.thinnings(kinds[0])).args[1])
        rate = calc("*", arrival_rate(kinds[0]), calc("-", 1, kept))
        words = ["The arrivals that are not kept are a Poisson process too, whose rate is ", rate]
    mean = pieces.mean(count)
    law = f". So {said(value)}, over a time of ", length, ", is Poisson, with mean ", mean, "."
    return say(*words, " = ", sum(rates), *law), mean


def of_several(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    subject, event = only(itertools.islice(by_law.subjects(target), 1))
    intro, mean = _mixed(problem, subject)
    law = described(Poisson(mean))
    return [intro, *by_law.under_law(problem, law, subject, event, name(target), TRUE)]


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    title = Goal("E", value, given).name
    if given is TRUE:
        intro, found = _mixed(problem, value)
        return [intro, Equation("", title, found)]
    pieces = _Pieces(problem, value, given)
    count, (seen, n) = pieces.of(value), _seen(pieces, given)
    steps: list[Step] = []
    shared: list[Any] = [n] if seen <= count else []
    if count & seen and not shared:
        intro, share = _sharing(pieces, count & seen, seen, n)
        steps, shared = [intro], [calc("*", n, share)]
    if count <= seen:
        return [*steps, Equation("the mean of this binomial", title, calc("+", *shared))]
    rest = Goal("E", pieces.written(count - seen))
    numbers, general = (calc("+", *shared, part) for part in (problem.use(rest), rest.name))
    return [*steps, Equation(_apart(pieces), title, numbers, general)]


def variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    intro, found = _mixed(problem, value)
    return [intro, Equation("a Poisson's variance is its mean", Goal("Var", value).name, found)]


def covariance(problem: Problem, goal: Goal) -> list[Step]:
    require(goal.given is TRUE)
    pieces = _Pieces(problem, goal.target, goal.other)
    one, other = pieces.of(goal.target), pieces.of(goal.other)
    if not one & other:
        return [Equation(_apart(pieces), goal.name, 0)]
    shared = Goal("Var", pieces.written(one & other))
    splits = [
        f"{said(value)} is {said(shared.target)} plus {said(pieces.written(count - (one & other)))}"
        for value, count in ((goal.target, one), (goal.other, other))
        if count != one & other
    ]
    require(splits)
    rule = "only the shared part adds to the covariance"
    return [
        f"{', and '.join(splits)}. These parts are independent, as they count different arrivals.",
        Equation(rule, goal.name, problem.use(shared), shared.name),
    ]


def of_product(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    factors = operands(ops.MULTIPLY, definition_of(value))
    require(given is TRUE and len(factors) == 2)
    pieces = _Pieces(problem, value)
    require(all(map(pieces.of, factors)))
    return means.by_covariance(problem, value, given)
