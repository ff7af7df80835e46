"""Branching processes: each member of a generation leaves an independent number of children.

With f(z) = E(z^children), generation n has the generating function f(f(...f(z))). The line dies out
with the least probability q that has f(q) = q. Taking the members one at a time makes a walk that
steps by the number of children less 1, and the total size is that walk's time to reach 0.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

from exactprob import limits
from exactprob.algebra.balls import Infinity, infinity
from exactprob.algebra.cases import split
from exactprob.algebra.conditions import Truth, compare, every, formulas_in, some
from exactprob.algebra.formula import (
    Dummy,
    Number,
    divide,
    has,
    raised,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import whole
from exactprob.algebra.ledger import with_provisos
from exactprob.algebra.powers import power, require_bits, size_in_bits
from exactprob.algebra.summands import coefficients, substitute
from exactprob.calculus.regions import Region
from exactprob.errors import InputError, OutOfReachError
from exactprob.inference import posterior
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes import transforms
from exactprob.inference.processes.descents import Descent, Tilt, least_fixed_point
from exactprob.inference.processes.passage import WholeTotal, unchanged
from exactprob.inference.processes.path_totals import Orders
from exactprob.inference.processes.populations import Evolved, level_or_not, lines_of
from exactprob.inference.processes.records import drawn, guarded, in_order, read
from exactprob.inference.processes.transitions import STATE, Steps
from exactprob.inference.processes.watches import (
    STATISTICS,
    Contribution,
    offset_of,
    source_of,
    statistics_of,
)
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Element, Rule, Sample, outside, unnamed
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    SYMBOLIC,
    TRUE,
    Apply,
    Const,
    Expr,
    apply,
    as_number,
    calculate,
    constant,
    operands,
)
from exactprob.model.laws import Law, as_law, check_count
from exactprob.model.operations import Undefined
from exactprob.model.processes import Chain, Comes, LongRun, StateAt, Stop, with_running
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw

_Z = Dummy("z")
_DIED_EARLIER = Undefined(
    OutOfReachError, "beside a later generation, write Z[4] = 0 for having died out by time 4"
)


def is_branching(process: Expr) -> bool:
    """Whether the step is a sum of independent terms, one for each member, and maybe newcomers."""
    if not isinstance(process, Chain) or process.kind is not Kind.NUMBER:
        return False
    _, now, step = process.args
    terms = [term for term in operands(ops.ADD, unnamed(step)) if _uses(term, now)]
    draws = [
        n for n in walk(terms) if isinstance(n, Draw | Sample) and n is unnamed(n) and _uses(n, now)
    ]
    return bool(draws) and all(_is_per_member(term, now) for term in terms)


def _law_in(node: Expr) -> Expr:
    """A draw's law, without the mark that it is made anew at each step."""
    law = node.law if isinstance(node, Draw) else node
    return law.args[0] if isinstance(law, Apply) and law.op is laws.ANEW else node


def _uses(node: Expr, now: Expr) -> bool:
    marks: dict[Expr, Sequence[Expr]] = {
        n: n.args[:1] for n in walk([node]) if isinstance(n, Apply) and n.op is laws.ANEW
    }
    return now in set(walk([node], None, marks))


def _is_shared(node: Expr, now: Expr) -> bool:
    """Whether it is the same at every step."""
    return now not in set(walk([node]))


def _is_per_member(term: Expr, now: Expr) -> bool:
    term = unnamed(term)
    if term is now:
        return True
    if isinstance(term, Apply) and term.op in (ops.MULTIPLY, ops.DIVIDE, ops.NUMBER):
        own = [arg for arg in term.args if not _is_shared(arg, now)]
        is_scaled = len(own) == 1 and (term.op is not ops.DIVIDE or own[0] is term.args[0])
        return is_scaled and _is_per_member(own[0], now)
    if isinstance(term, Apply) and term.op is bags.SUM and isinstance(source_of(term), Sample):
        size, source = source_of(term).args
        rest = [source, *Contribution(term).rule.outside]
        if any(map(_is_urn, walk([source]))):  # its members are not independent
            return False
    elif isinstance(law := _law_in(term), Apply) and law.op in (laws.POISSON, laws.BINOMIAL):
        size, *rest = law.args
    else:
        return False
    return _is_per_member(size, now) and all(_is_shared(part, now) for part in rest)


def _is_urn(node: Expr) -> bool:
    if isinstance(node, Const):
        return isinstance(node.value, bags.Urn)
    return isinstance(node, Apply) and node.op in (bags.URN, bags.NUMBERED)


class _Offspring:
    """The laws of one member's children, and of each generation's newcomers."""

    def __init__(self, steps: Steps) -> None:
        self.steps, self.scope = steps, steps.scope
        self.change = cache(self._change)
        self._cumulants = cache(self._cumulant)
        self.newcomers = self._pgf(0)
        self.pgf = divide(self._pgf(1), self.newcomers)
        self.mean = self._cumulants(1, 1) - self._cumulants(0, 1)
        self.names = symbols_of([self.pgf, self.newcomers]) - {_Z}

    def _mean(self, value: Expr, *known: Truth) -> Number:
        domain = self.scope.outer.domain.narrowed(*known)
        found, provisos = with_provisos(domain, posterior.expectation, value, TRUE)
        self.scope.narrow(
            every(c for c in provisos.constraints if _Z not in symbols_of(formulas_in(c)))
        )
        return found

    def _pgf(self, members: int) -> Number:
        step, z = self.steps.step_from(members), symbol(_Z)
        is_count = (step >= 0) & (step == calculate(ops.FLOOR, step))
        if self._mean(as_number(is_count)) != 1:
            raise InputError("each member of a branching process has a whole number of children")
        return self._mean(constant(z) ** step, compare(z, ">"), compare(z, "<", 1))

    def _cumulant(self, members: int, order: int) -> Number:
        """Of the generation after one of this size."""
        moments = [self._mean(self.steps.step_from(members) ** k) for k in range(1, order + 1)]
        if any(has(moment, Infinity()) for moment in moments):
            raise OutOfReachError("this needs the number of children to have finite moments")
        lower = (
            math.comb(order - 1, k - 1) * self._cumulants(members, k) * moments[order - k - 1]
            for k in range(1, order)
        )
        return moments[-1] - sum(lower)

    def _change(self, order: int) -> Number:
        """E(next^order) as a polynomial in the present size. Cumulants are linear in that."""
        found: Number = int(order == 0)
        for k in range(1, order + 1):
            base = self._cumulants(0, k)
            cumulant = base + (self._cumulants(1, k) - base) * symbol(STATE)
            found += math.comb(order - 1, k - 1) * cumulant * self.change(order - k)
        return found

    @cached_property
    def excess(self) -> Number | None:
        """The mean number of children beyond the first, given one, if the number is then geometric."""
        if self.newcomers != 1 or self.pgf == 1:
            return None
        found = divide(self.mean, 1 - self.pgf) - divide(1, 1 - symbol(_Z))
        return None if has(found, _Z) else found

    def grown(self, time: Number, is_level: bool) -> tuple[Number, Number]:
        """The mean and the excess of one member's line after some time."""
        assert self.excess is not None
        if is_level:
            return 1, self.excess * time
        mean = power(self.mean, time)
        return mean, self.excess * divide(mean - 1, self.mean - 1)

    def generation(self, start: Number, time: int, z: Number) -> Number:
        """E(z^size) after some time."""
        found: Number = 1
        for _ in range(time):
            limits.time_left()
            require_bits(size_in_bits(z))
            found, z = found * substitute(self.newcomers, {_Z: z}), substitute(self.pgf, {_Z: z})
        return found * power(z, start)

    def after(self, start: Number, time: Number) -> Law:
        scope = self.scope
        scope.narrow(every([*check_count(start, "the start"), *check_count(time, "the time")]))
        if time == 0:
            return as_law(start)
        steps, outcomes = whole(time), list[tuple[Truth, Number, Number]]()
        levels = (
            [(True, False)] if steps and self.excess is None else level_or_not(self.mean - 1, scope)
        )
        for guard, is_level in levels:
            if self.excess is None:
                outcomes.append((guard, self._evolved(start, time, is_level), 1))
                continue
            lines = lines_of(start, *self.grown(time, is_level), scope)
            outcomes += [(every([guard, where]), size, chance) for where, size, chance in lines]
        return guarded(outcomes)

    def _evolved(self, start: Number, time: Number, is_level: bool) -> Number:
        def change(order: int) -> Number:
            excess = (raised(self.mean, order) - 1) * raised(symbol(STATE), order)
            return self.change(order) - (excess if is_level else 0)

        names, steps, high = self.names | symbols_of([start, time]), whole(time), None
        region = self.scope.region(map(symbol, names))
        pgf = None if steps is None else partial(self.generation, start, steps)
        parts = [coefficients(value, _Z) for value in (self.pgf, self.newcomers)]
        if steps and isinstance(start, int) and parts[0] and parts[1]:
            high = start
            for _ in range(steps):
                high = high * (len(parts[0]) - 1) + len(parts[1]) - 1
        law = WholeTotal(
            Evolved(change, False, start, time, region, pgf), 0, unchanged(names), 0, high
        )
        return self.scope.variable(law, "size")

    def ending(self, start: Number) -> Law:
        """The generations until there are none, and the members of all of them."""
        if self.newcomers != 1:
            raise OutOfReachError(
                "with newcomers, only the sizes of given generations are within reach"
            )
        scope, outcomes = self.scope, list[tuple[Truth, Computed, Number]]()
        scope.narrow(every(check_count(start, "the start")))
        names = self.names | symbols_of([start])
        everywhere = scope.region(map(symbol, names))
        is_barren = replaced(self.pgf, {_Z: 0})
        if self.pgf == symbol(_Z):
            raise OutOfReachError("each member has just one child, so the size never changes")
        if is_barren == 0:
            outcomes.append((compare(start, ">"), (infinity(), infinity()), 1))
        # It may end, unless there is always 1 child.
        may_end = some([compare(is_barren, ">"), compare(self.mean, ">", 1)])
        if is_barren != 0 and not everywhere.decide(may_end):
            scope.suppose(compare(is_barren, ">"))
        outcomes.append((compare(start, "="), (0, 0), 1))
        for sign in "<=>" if is_barren != 0 else "":
            for region in split(
                every([compare(self.mean, sign, 1), compare(start, ">")]), everywhere
            ):
                root = least_fixed_point(self.pgf, _Z, region) if sign == ">" else 1
                line = _Lineage(self, start, root, sign == "=", region)
                totals = tuple(
                    scope.variable(WholeTotal(line, i, unchanged(names), 1), "size") for i in (0, 1)
                )
                guard = region.beyond(everywhere)
                outcomes += [
                    (guard, totals, line.chance),
                    (guard, (infinity(), infinity()), 1 - line.chance),
                ]
        return guarded(
            outcome for outcome in outcomes if outcome[0] is not False and outcome[2] != 0
        )


class _Lineage:
    """The number of generations and the number of members, given that the line dies out."""

    size, is_timed = 2, False

    def __init__(
        self, offspring: _Offspring, start: Number, root: Number, is_level: bool, region: Region
    ) -> None:
        self.offspring, self.start, self.root, self.is_level = offspring, start, root, is_level
        self.chance, self.region = power(root, start), region
        self._descent = Descent([Tilt(root, self._jump)], None, lambda _: 1)

    def _jump(self, order: int) -> Number:
        if order == 1 and self.is_level:
            return 0
        return substitute(
            transforms.tilted(self.offspring.pgf / symbol(_Z), _Z, order), {_Z: self.root}
        )

    def moment(self, orders: Orders) -> Number:
        if orders[0] and self.is_level:
            # With a finite variance, it lasts beyond n with a chance near c/n.
            self.offspring.change(2)
            return infinity()
        if orders[0]:
            raise _only_masses()
        found = self._descent.moment(orders[1:], self.start)
        return found if has(found, Infinity()) else divide(found, self.chance)

    def transform(self, point: Sequence[Number]) -> Number:
        raise _only_masses()

    def mass(self, index: int, value: int) -> Number:
        if index == 0:
            by, before = (self.offspring.generation(self.start, n, 0) for n in (value, value - 1))
            return divide(by - before, self.chance) if value else 0
        start = laws.count(self.start, "the start")
        if value < start:
            return 0
        # The hitting time theorem
        ways = transforms.taylor(raised(self.offspring.pgf, value), _Z, value - start + 1)[-1]
        return divide(start * ways, value * self.chance)

    def formula(self, index: int, value: Number) -> tuple[int, Number]:
        if index or self.offspring.excess is None:
            raise _only_masses()
        grown = (self.offspring.grown(time, self.is_level) for time in (value, value - 1))
        by, before = (power(1 - divide(mean, 1 + excess), self.start) for mean, excess in grown)
        return 2, divide(by - before, self.chance)


def _only_masses() -> OutOfReachError:
    return OutOfReachError(
        "no formula was found for this; a line's length and size have probabilities at given "
        "values, and its size has moments"
    )


def lowered(
    process: Expr, readings: Sequence[Expr], nodes: Sequence[Expr], scope: StandIns
) -> dict[Expr, Expr]:
    """What replaces each reading, if they are generations at given times or about dying out."""
    start, now, step = process.args
    law = _law_in(unnamed(step))
    only_falls = isinstance(law, Apply) and law.op is laws.BINOMIAL and law.args[0] is now
    if (
        only_falls
        and not start.flags & (SYMBOLIC | LAZY)
        and any(isinstance(n, Stop) for n in readings)
    ):
        return {}  # as a finite chain it can answer more
    inputs = [node for node in outside(step, now) if node.flags & RANDOM]

    @cache
    def offspring(*values: Computed) -> _Offspring:
        return _Offspring(Steps(process, dict(zip(inputs, values, strict=True)), scope))

    def then(method: Callable[..., Computed], *parts: Expr) -> Expr:
        size = len(inputs)
        return drawn(lambda *v: method(offspring(*v[:size]), *v[size:]), *inputs, *parts)

    times = [
        n for n in readings if isinstance(n, StateAt) and offset_of(n.args[1], process)[0] is None
    ]
    size, at, replaced = start, constant(0), {}
    for node in in_order(times, scope):
        if node.args[1] is not at:
            size, at = then(_Offspring.after, size, node.args[1] - at), node.args[1]
        replaced[node] = read(lambda value: value, size, node)
    ending = then(_Offspring.ending, size)
    for node in (node for node in readings if node not in replaced):
        if isinstance(node, Stop) and _is_extinction(node):
            length = at + read(lambda pair: pair[0], ending, node)
            earlier = read(lambda _: _DIED_EARLIER, ending, node)
            replaced[node] = apply(ops.IF, size > 0, length, earlier) if times else length
        elif isinstance(node, LongRun):  # a line that does not die out grows without end
            replaced[node] = read(
                lambda pair: pair[0] if pair[0] == infinity() else 0, ending, node
            )
        elif isinstance(node, Comes):
            replaced[node] = read(lambda pair: pair[0] != infinity(), ending, node)
        elif not (times or isinstance(node, Stop)) and (sums := _whole_sums(node, nodes)):
            replaced |= {
                n: read(lambda pair: pair[1], ending, n) - skipped for n, skipped in sums.items()
            }
        else:
            return {}
    return replaced


def _is_extinction(stop: Expr) -> bool:
    size = Element(Kind.NUMBER, None)
    rule = Rule(size, with_running(stop.args[1], {stop.args[0]: size}))
    is_plain = all(
        isinstance(n, Apply | Const) or n is size or n is not unnamed(n) for n in walk([rule.body])
    )
    if rule.outside or not is_plain or stop.args[2] is not constant(0):
        return False
    if any(isinstance(n, Apply) and n.op in STATISTICS for n in walk([rule.body])):
        return False
    alive = Region([compare(symbol(STATE), ">=", 1)])
    return rule(0) is True and alive.decide(rule.openly(symbol(STATE))) is False


def _whole_sums(path: Expr, nodes: Sequence[Expr]) -> dict[Expr, Expr]:
    """If a path runs to its end and is only summed, each such sum with what it leaves out."""
    if not isinstance(path, Apply):
        return {}
    process, first, last = path.args
    stop, steps = offset_of(last, process)
    skipped = {constant(0): constant(0), constant(1): process.args[0]}.get(first)
    sums = statistics_of(path, nodes)
    is_plain = all(node.op is bags.SUM and unnamed(node.args[0]) is path for node in sums)
    if (
        stop is None
        or skipped is None
        or not is_plain
        or not (steps is constant(0) or steps is constant(-1))
    ):
        return {}
    return dict.fromkeys(sums, skipped)
